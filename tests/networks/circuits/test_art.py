import numpy as np
import pytest
from artlib import ART1

import spiking
from networks.circuits.art.algorithm import cluster_patterns
from networks.circuits.art.measures import concatenate_passes, get_assignments
from networks.circuits.art.parameters import Art
from networks.circuits.art.patterns import LETTERS, NESTED
from networks.circuits.art.reader import read_patterns
from spiking.compilation.process import BinaryProcess
from spiking.errors import InputError
from spiking.simulation import session

ROWS = [[1, 0, 1, 0], [0, 1, 1, 0], [1, 1, 0, 1]]


class WeberART1(ART1):
    """artlib scales a new category by the number of features until its first update. ART 1 uses its size."""

    def new_weight(self, i, params):
        return self.update(i, np.ones(2 * self.dim_), params)


class InputRelativeART1(WeberART1):
    """artlib divides the match by the number of features, and ART 1 by the size of the input."""

    def match_criterion(self, i, w, params, cache=None):
        return np.count_nonzero(i * w[self.dim_ :]) / np.count_nonzero(i), cache


def cluster_with_artlib(patterns, parameters, model=InputRelativeART1):
    return (
        model(rho=parameters.vigilance, L=parameters.a + 1.0)
        .fit(np.asarray(patterns, np.int16))
        .labels_.tolist()
    )


@pytest.mark.parametrize("form", ["rate", "spiking"])
def test_alphabet_assignments_match_artlib(form, get_default_run):
    run = get_default_run("circuits.art", form)
    assert get_assignments(run, Art()).tolist() == cluster_with_artlib(
        concatenate_passes(run, "patterns"), Art()
    )


@pytest.mark.parametrize(("vigilance", "a"), [(0.2, 0.5), (0.5, 1), (0.75, 4), (1, 10)])
def test_assignments_of_tied_input_patterns_match_artlib(vigilance, a, tmp_path):
    patterns = np.random.default_rng(1).permuted(np.tile(np.arange(25) < 8, (16, 1)), axis=1)
    np.savetxt(path := tmp_path / "patterns.csv", patterns, "%d", ",")
    settings = {"vigilance": vigilance, "a": a, "trials": 1}
    run = spiking.run("circuits.art", form="rate", input=path, **settings)
    assert get_assignments(run, Art(**settings)).tolist() == cluster_with_artlib(patterns, Art(**settings))


@pytest.mark.parametrize("vigilance", [0.3, 0.6, 0.8])
def test_algorithm_matches_artlib_on_complement_coded_patterns(vigilance):
    half = np.random.default_rng(2).random((60, 10)) < 0.4
    patterns = np.hstack([half, ~half])
    expected = cluster_with_artlib(patterns, Art(vigilance=vigilance / 2), WeberART1)
    assert cluster_patterns(patterns, Art(vigilance=vigilance))[0].tolist() == expected


@pytest.mark.parametrize("form", ["rate", "spiking"])
def test_nested_sequence_recodes_in_every_pass_without_matching(form):
    a, b, c, _, d = (set(np.flatnonzero(pattern)) for pattern in NESTED)
    assert d < c < a and b < a and not b & c and len(d) < len(b) < len(c)
    run = spiking.run("circuits.art", form=form, patterns="nested", matching=False)
    assert get_assignments(run, Art()).reshape(4, 5)[1:].tolist() == [[0, 0, 1, 1, 1]] * 3


def test_learning_continues_from_an_earlier_run():
    settings = {"form": "rate", "patterns": "nested"}
    continuous = spiking.run("circuits.art", trials=2, **settings)
    first = spiking.run("circuits.art", trials=1, **settings)
    second = spiking.run("circuits.art", trials=1, start=first, **settings)
    assert second["pass-1"].arrays["resets"].tolist() == continuous["pass-2"].arrays["resets"].tolist()
    for name, expected in continuous.weights.items():
        np.testing.assert_array_equal(second.weights[name], expected)
    assert second.metrics["assignments"] == continuous.metrics["assignments"]
    assert second.metrics["same_as_algorithm"] == second.metrics["by_the_rule"] == 1
    with pytest.raises(
        InputError, match=r"'categories_bottom_up' have the shape \(30, 25\); expected \(9, 25\)"
    ):
        spiking.run("circuits.art", start=first, categories=9, **settings)


def test_one_process_serves_each_pass(monkeypatch):
    processes = []
    monkeypatch.setattr(
        session, "BinaryProcess", lambda *a, **k: processes.append(BinaryProcess(*a, **k)) or processes[-1]
    )
    run = spiking.run("circuits.art", form="rate", letters=2, copies=1, trials=2)
    assert len(processes) == 2 < len(run["pass-1"].epochs.labels)


def test_too_few_categories_error_gives_required_count():
    assert len({letter.tobytes() for letter in LETTERS.values()}) == 26
    with pytest.raises(InputError, match=r"categories=5: these patterns need 2\d"):
        spiking.run("circuits.art", categories=5, vigilance=1, letters=26, copies=1, noise=0)


@pytest.mark.parametrize(
    "text",
    [
        "1,0,1,0\n0,1,1,0\n1,1,0,1\n",
        "My patterns\n\na;b;c;d\r\n1,0;0,0;1,0;0,0\r\n0;1;1;0\r\n1;1;0;1\r\n",
        "animal,a,b,c,d\ncat,1,0,1,0\ndog,0,1,1,0\nowl,1,1,0,1\n",
        ",0,1,2,3\n0,1,0,1,0\n1,0,1,1,0\n2,1,1,0,1\n",
        "0,1,2,3\n1,0,1,0\n0,1,1,0\n1,1,0,1\n",
        "a,b,c,d,Remarks\n1,0,1,0,seen\n0,1,1,0,new\n1,1,0,1,seen\n",
        "a,b,c,d,Class\n1,0,1,0,1\n0,1,1,0,0\n1,1,0,1,1\n",
    ],
)
def test_read_patterns_accepts_table_variants(text, tmp_path):
    (tmp_path / "p.csv").write_text(text)
    assert read_patterns(tmp_path / "p.csv").tolist() == ROWS


def test_read_patterns_flattens_image_stack(tmp_path):
    np.save(tmp_path / "p.npy", np.reshape(ROWS, (3, 2, 2)).astype(bool))
    assert read_patterns(tmp_path / "p.npy").tolist() == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,0,1\n0,0.5,1\n", "line 2: 0.5 is not binary"),
        ("1,0,1\n0,0,0\n", "line 2: the pattern is all zeros"),
        ("1,0,1\n1,,1\n0,1,1\n", "line 2, column 2: the value is missing"),
        ("about 1,0,1,0\n0,1,1,0\n1,1,0,1\n", "neither a header nor a pattern"),
        ("0110\n1010\n", "a column for each of 2 to 256 features"),
        ("1,0,1\n" * 201, "up to 200 patterns"),
    ],
    ids=["graded", "empty", "gap", "dirty first row", "unseparated", "too many"],
)
def test_read_patterns_locates_invalid_values(text, message, tmp_path):
    (tmp_path / "p.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_patterns(tmp_path / "p.csv")
