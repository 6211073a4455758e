"""Results at the ends of the parameter ranges do not depend on ``dt``."""

import numpy as np
import pytest

import spiking
from networks.circuits import POOL_MODEL
from networks.circuits.dipole.equations import circuit as create_dipole
from networks.circuits.dipole.parameters import Dipole
from networks.circuits.parts import CircuitParameters, Epoch, Simulator, lowering, mean_hz
from spiking.errors import InputError

STIFF_SETTINGS = {
    "shunting": {"duration": "30 ms", "tau": "1 s"},
    "competition": {"tau": "10 ms", "A": 2, "B": 2, "K": 0.1, "duration": "0.1 s"},
    "dipole": {"tau": "0.1 s", "A": 3, "D": 2, "cue": 5, "arousal": 5, "duration": "1 s"},
    "working-memory": {"tau": "5 ms", "tau_chunk": "20 ms", "duration": "50 ms", "task": "words"},
    "timing": {"fastest": 1, "D": 1, "cue": 50, "interval": "100 ms", "trials": 1},
    "bipole": {
        "tau": "10 ms",
        "tau_inhibitory": "1 ms",
        "collinear": 1,
        "duration": "20 ms",
        "task": "pop-out",
    },
    "attention": {"tau": "100 ms", "duration": "30 ms", "delay": "10 ms", "task": "tuning"},
}


def get_epoch_rates(run, layer):
    """Return the mean rate of each node in each labelled epoch, or in each condition that has no labels."""
    return np.array(
        [
            recording.traces[layer].during(window).values.mean(1, dtype=float)
            for recording in run.conditions.values()
            for window in recording.epochs.values() or [recording.traces[layer].window]
        ]
    )


@pytest.mark.parametrize("name", STIFF_SETTINGS)
def test_rates_at_largest_dt_match_quarter_step(name, monkeypatch):
    actual = spiking.run(f"circuits.{name}", form="rate", dt="1 ms", **STIFF_SETTINGS[name])
    reference_step = actual.metrics["time_step_ms"] / 4000
    monkeypatch.setattr(CircuitParameters, "compute_time_step", lambda *_: reference_step)
    reference = spiking.run(f"circuits.{name}", form="rate", **STIFF_SETTINGS[name])
    layers = [key for key in next(iter(actual.conditions.values())).traces if "." not in key]
    assert any(get_epoch_rates(reference, layer).max() > 1 for layer in layers)
    for layer in layers:
        expected = get_epoch_rates(reference, layer)
        assert get_epoch_rates(actual, layer) == pytest.approx(expected, abs=0.03 * max(expected.max(), 1))


@pytest.mark.parametrize("experiment", POOL_MODEL.experiments, ids=lambda experiment: experiment.name)
@pytest.mark.parametrize("form", ["spiking", "rate"])
def test_default_step_is_not_reduced(experiment, form):
    parameters = experiment.parameters.resolve()
    assert parameters.compute_time_step(form) == pytest.approx(parameters.si("dt"))


def test_fast_synapse_reduces_spiking_step_to_divisor_of_bin():
    parameters = CircuitParameters(tau_synapse="1.5 ms", dt="1 ms")
    assert parameters.compute_time_step("rate") == pytest.approx(1e-3)
    assert parameters.compute_time_step("spiking") == pytest.approx(0.01 / 34)


def record_fast_dipole(dt):
    """Return a recording in which the gates' exact rates are 4000 Hz and 2000 Hz."""
    parameters = Dipole(D=0, B=2, arousal=5, peak_rate="200 Hz", dt=dt)
    epochs = [Epoch(0.1, {"inputs.J": [5, 0]}), Epoch(0.2, label="steady")]
    return Simulator(create_dipole(parameters), parameters).present(epochs)


@pytest.mark.parametrize("dt", ["1 ms", "0.05 ms"])
def test_pool_fires_more_than_once_per_step(dt):
    recording = record_fast_dipole(dt)
    assert mean_hz(recording, "gates") == pytest.approx([4000, 2000], rel=0.01)
    spikes = recording.spikes["gates"].during((0.1, 0.3))
    assert spikes.rates().values.reshape(2, -1).mean(1) == pytest.approx([4000, 2000], rel=0.02)
    assert np.diff(spikes.select_cells(0).times).min() > 0


def test_too_many_recorded_spikes_are_refused(monkeypatch):
    monkeypatch.setattr(lowering, "MAX_RECORDED_SPIKES", 1000)
    with pytest.raises(InputError, match="Lower `recorded`"):
        record_fast_dipole("1 ms")
