import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array

import spiking
from spiking.errors import InputError
from spiking.network import Epoch
from spiking.network.connectivity import shuffle_sources

PULSE = [Epoch("10 ms", {"a.drive": [100, 0, 0]}), Epoch("20 ms")]
"""Cell 0 of a fires once, in the step at 9.9 ms."""


def measure_kick(network):
    """Return each cell's final value in b, and the delay in ms with which the first changed."""
    run = spiking.simulate(network, PULSE, record="b.x")
    x = run["trial-1"].traces["b.x"]
    onsets = x.times[x.values.any(0)]
    return (
        x.values[:, -1].tolist(),
        round(1000 * onsets[0] - 10, 6) if len(onsets) else None,
        run.versions["builds"],
    )


def test_each_edit_takes_effect_and_compiles_nothing(network):
    *original, builds = measure_kick(network)
    assert original == [[0.25, 0, 0], 2]
    for edited, *expected in [
        (network.scale({"kick.weight": 0.5, "a:*.delay": 2}), [0.125, 0, 0], 4),
        (network.scale({"kick.weight": 2, "a:b.weight": 0.25}), [0.125, 0, 0], 2),
        (network.remove_projection("a:b"), [0, 0, 0], None),
        (network.replace_projection("k*", delay="5 ms", connectivity=np.eye(3)[::-1]), [0, 0, 0.25], 5),
        (network.add_projection("a:b", "kick", weight=0.5, connectivity="all"), [0.75, 0.5, 0.5], 2),
        (network.shuffle_projection("a:b", keep_distance=True).remove_projection("a:b"), [0, 0, 0], None),
    ]:
        assert list(measure_kick(edited)) == [*expected, builds]
    assert list(measure_kick(network)) == [*original, builds]


def test_network_is_frozen_and_copies_the_users_matrix(network):
    matrix = np.eye(3)
    edited = network.replace_projection("a:b", connectivity=matrix)
    matrix[:] = 7
    assert edited.projections["a:b"].matrix.sum() == edited.edits[0].values["connectivity"].matrix.sum() == 3
    with pytest.raises(dataclasses.FrozenInstanceError):
        network.projections["a:b"].weight = 1
    with pytest.raises(TypeError):
        network.projections["a:b"] = None
    with pytest.raises(ValueError, match="read-only"):
        network.projections["a:b"].matrix.data[:] = 0


def test_tables_list_every_item(network):
    edited = network.add_projection("a:b", "kick", weight=1, delay="0.5 ms")
    assert [line.split() for line in str(edited.projections).splitlines()] == [
        ["projection", "receptor", "weight", "delay"],
        ["a:b", "kick", "0.25", "2", "ms"],
        ["a:b:added-1", "kick", "1", "0.5", "ms"],
    ]
    assert "<td>x drive square</td>" in network.populations._repr_html_()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda n: n.scale({"kikc.weight": 2}), "'kikc'. Did you mean 'kick'"),
        (lambda n: n.scale({"a:b": 2}), "Cannot scale 'a:b'. Write SELECTOR.ATTRIBUTE"),
        (lambda n: n.scale({"a:b.wieght": 2}), "Cannot scale 'a:b.wieght'"),
        (lambda n: n.scale({"kick.decay": 2}), "those projections have no decay"),
        (lambda n: n.scale({"kick.weight": -1}), "scale.kick.weight=-1"),
        (lambda n: n.scale({"kick.weight": np.nan}), "must be finite"),
        (lambda n: n.scale({"kick.delay": 1e6}), "delay of 'a:b' would be 2000 s"),
        (lambda n: n.remove_projection("b:*"), "Unknown receptor or projection 'b:"),
        (lambda n: n.shuffle_projection("b:a"), "Unknown receptor or projection 'b:a'"),
        (lambda n: n.add_projection("a:c", "kick", weight=1), "Unknown population 'c'"),
        (lambda n: n.add_projection("b:a", "nmda", weight=1), "Unknown receptor of a 'nmda'"),
        (lambda n: n.add_projection("b:a", "kick", weight=1, plastic=True), "no learning law"),
        (lambda n: n.replace_projection("a:b", connectivity=np.eye(2)), r"expected \(3, 3\)"),
        (lambda n: n.replace_projection("a:b", dealy=1), "Did you mean 'delay'"),
        (lambda n: n.replace_projection("a:b", decay="5 ms"), "has no decay"),
    ],
)
def test_bad_edit_is_refused_by_name(network, edit, message):
    with pytest.raises(InputError, match=message):
        edit(network)


@given(st.integers(0, 1000), st.booleans())
def test_shuffle_keeps_each_targets_weights_and_optionally_their_distances(seed, keeps_distance):
    rng = np.random.default_rng(seed)
    matrix, positions = random_array((36, 36), density=0.3, rng=rng).tocsr(), np.argwhere(np.ones((6, 6)))
    shuffled = shuffle_sources(matrix, rng, (positions, positions) if keeps_distance else None).toarray()
    distances = np.rint(np.linalg.norm(positions[:, None] - positions, axis=2))
    np.testing.assert_array_equal(np.sort(shuffled, axis=0), np.sort(matrix.toarray(), axis=0))
    assert not np.array_equal(shuffled, matrix.toarray())
    assert np.allclose((shuffled * distances).sum(0), (matrix.toarray() * distances).sum(0)) == keeps_distance
