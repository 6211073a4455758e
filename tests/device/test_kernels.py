"""``DenseSynapses``, ``SumOfOthers`` and ``Projection`` against the equations that they implement."""

import numpy as np
import pytest
from brian2 import Network, NeuronGroup, Synapses

from spiking.device.dense import DenseSynapses, SumOfOthers
from spiking.device.projection import Projection, add_reductions
from spiking.errors import SimulationError
from spiking.simulation.program import load_program

BLOCKS, ROWS, COLUMNS = 2, 70, 5
WEIGHTS = np.random.default_rng(0).uniform(0, 0.05, BLOCKS * ROWS * COLUMNS)
SOURCES, TARGETS, DT = 37, 70, 1e-4


def create_dense_objects():
    """Return the target cells twice: connected by the kernels, and by equivalent ``Synapses``."""
    source = NeuronGroup(BLOCKS * ROWS, "u : 1\nx : 1", name="dense_source")
    source.run_regularly("u = sin(t / (30*ms) * (1 + i)) * int(i % 3 > 0); x = 1 + cos(t / (50*ms) + i)")
    cell_equations = "dv/dt = (E - v - I / 10) / (10*ms) : 1\nE : 1\nI : 1\nall_x : 1"
    dense_target, reference_target = (
        NeuronGroup(BLOCKS * COLUMNS, cell_equations, method="euler", order=2, name=name)
        for name in ("dense_target", "reference_target")
    )
    dense = DenseSynapses(
        source, dense_target, blocks=BLOCKS, signal="u", into="E", trace="x", gate="v", name="dense"
    )
    equations = """
    dw/dt = 2*Hz * v_post * (x_pre - w * all_x_post) : 1 (clock-driven)
    E_post = w * u_pre : 1 (summed)
    all_x_post = x_pre : 1 (summed)
    """
    synapses = Synapses(source, reference_target, equations, method="euler", order=1, name="synapses")
    for updater in synapses.summed_updaters.values():
        updater.order = 0
    synapses.connect(f"i // {ROWS} == j // {COLUMNS}")
    lateral_synapses = Synapses(reference_target, reference_target, "I_post = v_pre : 1 (summed)")
    lateral_synapses.connect(f"i != j and i // {COLUMNS} == j // {COLUMNS}")
    sum_of_others = SumOfOthers(dense_target, blocks=BLOCKS, signal="v", into="I")
    return (source, dense_target, reference_target, dense, synapses, lateral_synapses, sum_of_others)


def create_projection_objects():
    """Return two groups of constant activity. Each step sums the input, then updates the weights."""
    source = NeuronGroup(SOURCES, "x : 1", threshold="x > 0", name="source")
    target = NeuronGroup(
        TARGETS, "x : 1\nI : 1\nmax_input : 1 (shared)\ntotal_activity : 1 (shared)", name="target"
    )
    add_reductions(target, largest="I", total="x")
    target.run_regularly("max_input = largest_I()\ntotal_activity = total_x()", when="end")
    projection = Projection(source, target, "projection")
    projection.transmit("I", "x")
    projection.learn("x", when="end")
    return source, target, projection


def build_network():
    """Combine the two independent networks, so that they compile once."""
    return Network(*create_dense_objects(), *create_projection_objects())


@pytest.fixture(scope="module")
def program():
    return load_program("tests.device.test_kernels:build_network")


@pytest.fixture
def compute_errors(program):
    def run_comparison(**settings):
        inputs = {"dense.w": WEIGHTS, "synapses.w": WEIGHTS, "dense.learning_rate": 2.0}
        inputs |= {f"dense.{name}": value for name, value in settings.items()}
        outputs = ["dense.w", "synapses.w", "dense_target.v", "reference_target.v"]
        w, expected_w, v, expected_v = program.run(1.0, 1, inputs, outputs).values()
        weight_change = np.abs(expected_w - WEIGHTS).max()
        assert weight_change > 0.01
        return np.abs(w - expected_w).max() / weight_change, np.abs(v - expected_v).max()

    return run_comparison


def test_dense_kernels_match_synapses(compute_errors):
    assert max(compute_errors()) < 1e-10


def test_approximation_errors_are_bounded(compute_errors):
    coarse, fine = (compute_errors(interval=interval)[0] for interval in (0.002, 0.0005))
    assert 1e-8 < fine < coarse / 3 < 0.03
    assert 1e-8 < compute_errors(negligible=0.05)[1] < 0.05


def test_blocks_must_divide_group_size():
    with pytest.raises(ValueError, match=r"7 cells.*blocks=3"):
        DenseSynapses(NeuronGroup(7, "u : 1"), NeuronGroup(6, "E : 1"), signal="u", into="E", blocks=3)


@pytest.mark.parametrize("density", [0.3, 0.97, 1], ids=["scattered", "segments", "all-to-all"])
@pytest.mark.parametrize(
    ("alpha", "step_count"), [(0, 2), (0.05, 5), (50, 400)], ids=["fixed", "slow", "overflowing"]
)
def test_projection_matches_numpy_reference(program, density, alpha, step_count):
    rng = np.random.default_rng(0)
    is_connected = rng.random((SOURCES, TARGETS)) < density
    w = is_connected * rng.random(is_connected.shape)
    w /= w.sum(axis=0)
    pre, post = (rng.random(size) * (rng.random(size) < 0.4) for size in is_connected.shape)
    i, j = np.nonzero(is_connected)
    inputs = {"projection.i": i, "projection.j": j, "projection.w": w[i, j], "projection.alpha": alpha}
    outputs = ["projection.w", "projection.scale", "target.I", "target.max_input", "target.total_activity"]
    actual = program.run(step_count * DT, 1, inputs | {"source.x": pre, "target.x": post}, outputs)

    expected_input = np.zeros(TARGETS)
    for _ in range(step_count):
        expected_input += pre @ w
        w += alpha * np.outer(pre, post) * is_connected
        w /= w.sum(axis=0)
    np.testing.assert_allclose(actual["target.I"], expected_input, rtol=1e-11)
    np.testing.assert_allclose(actual["projection.w"] * actual["projection.scale"][j], w[i, j], atol=1e-12)
    assert (*actual["target.max_input"], *actual["target.total_activity"]) == pytest.approx(
        (expected_input.max(), post.sum())
    )


def test_unsorted_synapses_raise(program):
    with pytest.raises(SimulationError, match="sorted by source"):
        program.run(DT, 1, {"projection.i": [1, 0], "projection.j": [0, 0]}, [])
