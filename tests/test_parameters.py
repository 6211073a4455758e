import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spiking.errors import InputError
from spiking.parameters import Parameters, calibrated, chosen
from spiking.simulation import resources
from spiking.units import convert_quantity


class Cell(Parameters):
    bundles = {("size", "full"): {"trials": 30}}  # noqa: RUF012

    decay: float = calibrated(7, "ms", "", reason="", was=5, within=(0, 1e6))
    gain: float = chosen(1, "", "", within=(-10, 10))
    trials: int = chosen(3, "", "", within=(1, 10_000))

    def result_bytes(self):
        return 1e5 * self.trials


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("500ms", "s", 0.5),
        (" 0.07 s", "ms", 70),
        ("2 min", "s", 120),
        ("25*us", "ms", 0.025),
        ("25 µs", "ms", 0.025),
        ("-6e1mV", "V", -0.06),
        ("1 S/m^2", "mS/cm2", 0.1),
        ("0.2/ms", "Hz", 200),
        ("0", "nA", 0),
    ],
)
def test_units_convert_without_rounding(text, unit, expected):
    assert convert_quantity(text, unit) == expected


def test_brian2_quantities_and_numpy_numbers_are_read():
    from brian2 import ms, mV

    cell = Cell.resolve({"decay": 4 * ms, "gain": np.float32(0.5), "trials": np.int64(2)})
    assert (cell.decay, cell.si("decay"), cell.gain, cell.trials) == (4, 0.004, 0.5, 2)
    for overrides, cause in [({"decay": 4 * mV}, "wrong kind"), ({"gain": 4 * ms}, "no unit")]:
        with pytest.raises(InputError, match=cause):
            Cell.resolve(overrides)


@pytest.mark.parametrize(
    "overrides",
    [
        {"decay": "5 mS"},
        {"decay": 5},
        {"decay": "1e999 s"},
        {"decay": ["1 ms", "2 ms"]},
        {"decay": None},
        {"gain": "nan"},
        {"gain": float("nan")},
        {"gain": "1e999"},
        {"gain": "0,5"},
        {"gain": True},
        {"trials": "2.5"},
        {"size": "Huge"},
    ],
    ids=str,
)
def test_bad_value_is_quoted(overrides):
    [(name, value)] = overrides.items()
    with pytest.raises(InputError) as error:
        Cell.resolve(overrides)
    assert str(error.value).startswith(f"{name}={value!r}: ")


def test_bundle_applies_unless_overridden():
    assert Cell.resolve({"size": "full"}).trials == 30
    assert Cell.resolve({"size": "full", "trials": "1e3"}).trials == 1000


def test_overrides_exclude_bundled_values():
    assert Cell.resolve({"decay": "0.007 s"}).get_overrides() == {}
    assert Cell.resolve({"size": "full", "decay": "6ms"}).get_overrides() == {"size": "full", "decay": "6 ms"}
    assert Cell.resolve({"size": "full", "trials": 3}).get_overrides() == {"size": "full", "trials": 3}


@given(st.floats(0, 1e6), st.floats(-10, 10))
def test_serialized_values_round_trip(decay, gain):
    cell = Cell.resolve({"decay": f"{decay!r} ms", "gain": repr(gain)})
    assert (cell.decay, cell.gain) == (decay, gain)
    assert Cell.resolve(cell.serialize_values()) == cell


@given(st.sampled_from(["decay", "gain", "trials"]), st.text("0123456789.,eE+-*/^ msVµ") | st.text())
def test_arbitrary_text_is_parsed_or_refused_in_one_line(name, text):
    try:
        low, high = Cell.get_metadata(name).within
        assert low <= getattr(Cell.resolve({name: text}), name) <= high
    except InputError as error:
        assert "\n" not in str(error)


def test_run_past_the_memory_limit_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(resources, "read_memory_limit", lambda: 2e9)
    assert (
        str(resources.estimate_resources(Cell.resolve({"trials": 1000})))
        == "700 MB of memory and 205 MB of disk"
    )
    with pytest.raises(InputError, match=r"4\.3 GB of memory, past this machine's limit of 2\.0 GB"):
        resources.estimate_resources(Cell.resolve({"trials": 10_000}))
    assert resources.compute_max_workers(Cell.resolve({"trials": n}).result_bytes() for n in (1, 1000)) == 2
    assert resources.compute_max_workers([Cell.resolve({"trials": 10_000}).result_bytes()]) == 1
    with pytest.raises(InputError, match="Free some space"):
        resources.check_disk(tmp_path / "new", 1e20)
