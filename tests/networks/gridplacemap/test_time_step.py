"""Rates at the ends of the parameters' ranges, at the selected time step and at a much shorter one."""

import numpy as np
import pytest

import spiking
from networks.gridplacemap import time_step
from networks.gridplacemap.experiments.learn.parameters import LearnParameters
from networks.gridplacemap.mean_field import estimate_rates
from spiking.errors import InputError
from spiking.network import Epoch
from spiking.workflows.prepare import prepare_job

LEARN = "gridplacemap.learn"


def simulate_rates(network, epoch):
    recording = spiking.simulate(network, [epoch])["trial-1"]
    return {name: rates.values.mean() for name, rates in recording.rates.items() if name != "stripe"}


def assert_rates_converged(monkeypatch, network, epoch, tolerance):
    actual, select_step = simulate_rates(network, epoch), time_step.select_step
    monkeypatch.setattr(time_step, "select_step", lambda *arguments: select_step(*arguments) / 4)
    expected = simulate_rates(network, epoch)
    assert min(expected.values()) > 0 and actual == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"capacitance": "0.5 uF/cm2"},
        {"gaba_decay": "4 ms"},
        {"nmda_decay": "500 ms"},
        {"inhibition": 0},
    ],
    ids=str,
)
def test_untrained_spiking_rates_converge(monkeypatch, overrides):
    """At a fixed 2 ms, the place cells' rate is 1.7 to 68 times too high in the first four cases."""
    network = spiking.build_network(LEARN, learning_rate=0, **overrides)
    assert_rates_converged(monkeypatch, network, Epoch("4 s"), 0.15)


@pytest.mark.parametrize(
    ("form", "edit", "inputs"),
    [
        ("spiking", lambda network: network.scale({"place:place.decay": 0.1, "stripe:mec35.weight": 2}), {}),
        ("spiking", lambda network: network.scale({"mec20:mec20.weight": 8, "mec35:place.rise": 0.2}), {}),
        ("spiking", lambda network: network.remove_projection("gaba"), {"mec50.current": "8 uA/cm2"}),
        ("rate", lambda network: network.scale({"mec20:mec20.weight": 20, "stripe:mec35.decay": 0.02}), {}),
    ],
)
def test_edited_rates_converge(monkeypatch, form, edit, inputs):
    network = edit(spiking.build_network(LEARN, form=form, learning_rate=0))
    assert_rates_converged(monkeypatch, network, Epoch("2 s", inputs), 0.15)


def test_trained_spiking_rates_converge(monkeypatch, trained_run):
    """At a fixed 2 ms, these wide stripes give mec20 four times its rate."""
    network = spiking.build_network(LEARN, stripe_width=0.3, start=trained_run)
    assert_rates_converged(monkeypatch, network, Epoch("4 s"), 0.15)


@pytest.mark.parametrize(
    ("experiment", "overrides"),
    [
        ("learn", {"inhibition": "0.05 mS/cm2", "capacitance": "0.5 uF/cm2", "rate_lag": "4 ms"}),
        ("learn", {"inhibition": 0}),
        ("learn", {"rate_model": "shunting", "shunting_inhibition": 30}),
        ("learn", {"rate_model": "shunting", "learning_rate": "0.1 Hz", "shunting_speedup": 100}),
        (
            "spectral-spacing",
            {"inhibition": 5, "threshold": 0, "leak": 0, "self_excitation": 30}
            | {"depletion": 0.2, "habituation_rate": 0.05, "learning_rate": "0.025 Hz"},
        ),
        ("spectral-spacing", {"depletion": 2, "habituation_rate": 0.4}),
    ],
    ids=str,
)
def test_rate_forms_converge(monkeypatch, experiment, overrides):
    network = spiking.build_network(f"gridplacemap.{experiment}", form="rate", **overrides)
    assert_rates_converged(monkeypatch, network, Epoch("2 s"), 0.05)


@pytest.mark.parametrize(("dt", "expected"), [("2 ms", 0.002), ("0.5 ms", 0.0005)])
def test_trained_default_network_runs_at_dt(trained_run, dt, expected):
    network = spiking.build_network(LEARN, dt=dt, start=trained_run)
    intervals = network.lowering(network).arrays
    assert intervals["defaultclock.dt"] == expected and intervals["hippocampal_inputs.interval"] == 0.1


def test_mean_field_estimates_trained_rates(trained_run):
    expected = [trained_run.metrics[f"{name}.mean_rate_hz"] for name in ("mec20", "place")]
    np.testing.assert_allclose(estimate_rates(LearnParameters.resolve(), 1), expected, rtol=0.2)


def test_excess_spike_estimate_is_refused():
    with pytest.raises(InputError, match="past the limit"):
        prepare_job(LEARN, {"inhibition": 0, "excitation": "0.1 mS/cm2", "threshold": "-58 mV"})
