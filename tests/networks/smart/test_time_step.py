"""The steps that SMART chooses, and results that must not depend on them."""

import numpy as np
import pytest

import spiking
from networks.smart import MODEL
from networks.smart.experiments.cells.parameters import Cells
from networks.smart.parameters import Circuit
from networks.smart.stimuli import create_bar
from networks.smart.time_step import choose_learning_step, choose_time_step, refine_time_step
from spiking.network import Epoch
from spiking.simulation.simulator import Simulator


@pytest.mark.parametrize(
    ("overrides", "steps_per_100_us"),
    [
        ({}, 4),
        ({"preset": "archive"}, 4),
        ({"dt": "0.05 ms"}, 4),
        ({"dt": "0.0125 ms"}, 8),
        ({"dt": "0.015 ms"}, 7),
        ({"relay_coupling": 1000}, 112),
        ({"l4_coupling": 1000}, 40),
        ({"l23_coupling": 30}, 8),
        ({"nonspecific_coupling": 3}, 12),
        ({"l5_coupling": 60}, 40),
        ({"l6ii_coupling": 300}, 12),
        ({"template": "10 mS/cm2"}, 16),
        ({"trn_t_current": "200 mS/cm2"}, 8),
    ],
)
def test_time_step_follows_stiffest_parameter(overrides, steps_per_100_us):
    assert choose_time_step(Circuit.resolve(overrides)) == pytest.approx(0.1 / steps_per_100_us)


@pytest.mark.parametrize("experiment", MODEL.experiments, ids=lambda experiment: experiment.name)
def test_defaults_keep_reference_step(experiment):
    assert choose_time_step(experiment.parameters.resolve()) == 0.025


@pytest.mark.parametrize(
    ("pathway", "overrides", "steps_per_100_us"),
    [
        ("v1.l4e:v1.l4i", {"l4e_to_l4i": "1.7 mS/cm2"}, 8),
        ("v1.trn:v1.relay", {"trn_to_relay": "0.24 mS/cm2"}, 4),
    ],
)
def test_scaled_weight_refines_step_like_its_parameter(pathway, overrides, steps_per_100_us):
    scaled = spiking.build_network("smart").scale({f"{pathway}.weight": 2})
    assert refine_time_step(scaled) == spiking.build_network("smart", **overrides).time_step
    assert refine_time_step(scaled) == pytest.approx(1e-4 / steps_per_100_us)


def test_cell_channels_refine_step():
    assert choose_time_step(Cells.resolve({"dendritic_sodium": "500 mS/cm2"})) == 0.00625


@pytest.mark.parametrize(
    ("overrides", "expected_ms"),
    [({}, 0.5), ({"bottom_up_rate": "0.5 1/ms"}, 0.1), ({"relay_to_l4e_slowing": 0.1}, 0.05)],
)
def test_learning_step_resolves_rate_and_waveform(overrides, expected_ms):
    network = spiking.build_network("smart.learning", **overrides)
    plastic = [projection for projection in network.projections.values() if projection.plastic]
    assert choose_learning_step(network.parameters, plastic) == pytest.approx(expected_ms)


def test_strong_relay_coupling_does_not_slow_the_relay():
    """At a fixed step, stronger coupling would add capacitance and so delay the first spike."""
    latencies = []
    for coupling in (100, 400):
        network = spiking.build_network("smart", relay_coupling=coupling, noise=0, background=0, variation=0)
        recording = Simulator(network).present([Epoch("10 ms", {"image": create_bar()})])
        latencies.append(recording.spikes["v1.relay"].times[0])
    assert 0.9 * latencies[0] < latencies[1] <= latencies[0]


def test_step_that_does_not_divide_interval_leaves_voltages_smooth():
    """With 6 or 7 steps of 0.015 ms in a sample of 0.1 ms, a resting voltage would jump by 11 mV."""
    run = spiking.run("smart.cells", dt="0.015 ms", duration="50 ms", noise=0)
    resting = run["cells"].traces["aroused.l5.soma"].during((-0.1, -0.05)).values
    assert np.ptp(resting) < 1e-4
