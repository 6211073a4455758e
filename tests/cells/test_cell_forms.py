"""Both forms of a network of cells, against closed forms and SciPy."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import quad, solve_ivp
from scipy.optimize import brentq
from scipy.special import erfcx

import spiking
from spiking.cells import (
    Cell,
    ColumnConnectivity,
    Depression,
    Drive,
    Input,
    Receptor,
    Saturation,
    compute_column_rates,
    create_cell_network,
    create_population,
    derive_rate_form,
    predict_open_loop,
)
from spiking.errors import InputError
from spiking.network import Epoch, Projection, Protocol, StateRecorder
from spiking.network.table import Table
from spiking.parameters import Parameters
from spiking.simulation.simulator import Simulator, Trial

PERIOD_S, STEP_S = 0.02, 1e-4


@cache
def record_probes(time_step=STEP_S):
    """A periodic cell reaches one cell through each kind of synapse. Other cells get drives."""
    probe = Cell(
        "dv/dt = rate : 1\nrate : Hz\nsampled : 1\ndtotal/dt = g/second : 1",
        "v >= 1",
        "v = 0",
        method="euler",
        receptors=[Receptor("waveform", "g", "1"), Receptor("jump", "sampled", "1", is_instant=True)],
        inputs=[Input("rate", "rate", "Hz", (0, 100))],
        variables={"sampled": "", "total": ""},
    )
    drives = [
        Drive("a", "jump", np.repeat([200, 30_000, 90_000], 1000), 1),
        Drive("b", "waveform", 500, 2, None, 0.002),
    ]
    kinds = {
        "plain": {"rise": 0.001, "decay": 0.005, "delay": 0.003},
        "saturating": {"rise": 0.002, "decay": 0.1, "details": Saturation(1 - np.exp(-1))},
        "depressing": {"details": Depression(0.4, 0.05)},
    }
    populations = [create_population(name, 1, probe) for name in ("source", *kinds)]
    populations.append(create_population("driven", 3000, replace(probe, drives=drives)))
    projections = [
        Projection(
            "source", name, "waveform" if "decay" in kind else "jump", ColumnConnectivity(1, (1, 1)), **kind
        )
        for name, kind in kinds.items()
    ]
    recorders = [
        StateRecorder(name, variable, interval=STEP_S) for name in kinds for variable in probe.variables
    ]
    recorders += [StateRecorder("driven", variable, interval=0.1) for variable in probe.variables]
    simulator = Simulator(
        create_cell_network(populations, projections, Parameters(), time_step=time_step), recorders
    )
    recording = simulator.present([Epoch(0.301, {"source.rate": 1 / (PERIOD_S - 1e-9)})])
    assert recording.spikes["source"].times == pytest.approx(PERIOD_S * np.arange(1, 16) - time_step)
    return {name: trace.values for name, trace in recording.traces.items()}


@pytest.fixture
def traces():
    return record_probes()


def test_waveform_has_its_delay_shape_and_peak(traces):
    g = np.diff(traces["plain.total"][0])[:400] / STEP_S
    age = np.maximum((np.arange(400) + 1) * STEP_S - PERIOD_S - 0.003, 0)
    expected = np.exp(-age / 0.005) - np.exp(-age / 0.001)
    assert g == pytest.approx(expected / expected.max(), abs=0.004)


def test_saturation_follows_the_nmda_equations(traces):
    def compute_derivatives(t, state):
        x, s, _ = state
        return -x / 0.002, -s / 0.1 + 500 * x * (1 - s), s

    state = np.zeros(3)
    for _ in range(14):
        state = solve_ivp(compute_derivatives, (0, PERIOD_S), state + np.eye(3)[0], rtol=1e-8).y[:, -1]
    assert traces["saturating.total"][0, 3000] == pytest.approx(state[2], rel=0.02)


def test_depression_follows_its_recursion(traces):
    releases = [1.0]
    for _ in range(14):
        releases.append(1 - (1 - 0.6 * releases[-1]) * np.exp(-PERIOD_S / 0.05))
    assert traces["depressing.sampled"][0, 200::200] == pytest.approx(np.cumsum(releases))


@pytest.mark.parametrize("time_step", [STEP_S, STEP_S / 4])
def test_drives_have_the_poisson_mean_and_variance(time_step):
    traces = record_probes(time_step)
    counts = np.diff(traces["driven.sampled"]).reshape(3, -1)
    expected = 0.1 * np.array([200, 30_000, 90_000])
    assert counts.mean(1) == pytest.approx(expected, rel=0.015)
    assert counts.var(1) == pytest.approx(expected, rel=0.08)
    areas = np.diff(traces["driven.total"])[:, 1:] / (2 * 0.002)
    assert areas.mean() == pytest.approx(50, rel=0.01) and areas.var() == pytest.approx(49, rel=0.06)


@pytest.fixture(scope="module")
def example():
    """The names that the manual's example defines."""
    page = (Path(__file__).parents[2] / "docs" / "derived-rates.md").read_text()
    exec(*re.findall(r"```python\n(.*?)```", page, re.DOTALL), names := {})
    return names


def compute_siegert_rate(drive_hz, inhibitory_hz):
    mean = 0.02 * (0.1 * drive_hz - 30 * inhibitory_hz)
    sigma = np.sqrt(0.02 * (0.01 * drive_hz + 9 * inhibitory_hz))
    integral, _ = quad(lambda u: erfcx(-u), (10 - mean) / sigma, min((20 - mean) / sigma, 20))
    return 1 / (0.002 + 0.02 * np.sqrt(np.pi) * integral)


def test_derived_form_predicts_the_spike_counts_and_siegerts_rates(example):
    comparison = example["comparison"]
    assert comparison.metrics["r_squared"] > 0.99
    expected = [
        brentq(lambda rate, drive=drive: compute_siegert_rate(drive, rate) - rate, 0.1, 200)
        for drive in (12e3, 16e3, 20e3, 25e3, 30e3)
    ]
    assert comparison.rate.rates["cells"].ravel() == pytest.approx(expected, rel=0.05)


def test_open_loop_transmits_the_counted_rates(example):
    network = spiking.build_network(example["Inhibition"]())
    protocol = Protocol([Epoch(0.5, {"cells.drive": 20e3}), Epoch(0.5, {"cells.drive": 30e3})])
    uncoupled = Simulator(network.remove_projection("jump")).present(protocol)
    rate_form = Simulator(derive_rate_form(network))
    for recording, expected in ((Simulator(network).present(protocol), None), (uncoupled, 0)):
        counted, predicted = (
            compute_column_rates(each, (0.75, 1))["cells"]
            for each in (recording, predict_open_loop(rate_form, protocol, recording))
        )
        assert predicted == pytest.approx(counted if expected is None else expected, abs=2)
    with pytest.raises(InputError, match="outside its limits of 0 to 40000"):
        rate_form.present([Epoch(0.1, {"cells.drive": 50e3})])


@pytest.mark.parametrize("delay", [0.0005, 0.00423])
def test_derived_form_keeps_the_delay(example, delay):
    network = spiking.build_network(example["Inhibition"](), form="rate").replace_projection(
        "jump", delay=delay
    )
    with Trial(Simulator(network)) as trial:
        trial.run(Epoch(0.01, {"cells.imposed_rate": 0}))
        means = [trial.run(Epoch(STEP_S, {"cells.imposed_rate": 10})).state["pools.g"][0] for _ in range(60)]
    assert means[-1] == pytest.approx(100 * -0.3e-3 * 10)
    assert STEP_S * (1 - np.array(means) / means[-1]).sum() == pytest.approx(delay - STEP_S / 2)


def test_derived_depression_follows_the_mean_transmitter(example):
    network = spiking.build_network(example["Inhibition"](), form="rate")
    [projection] = network.projections.values()
    depressing = Table("projection", [replace(projection, details=Depression(0.5, 0.1))])
    with Trial(Simulator(derive_rate_form(replace(network, projections=depressing), network))) as trial:
        state = trial.run(Epoch(1, {"cells.drive": 20e3})).state
        rate, squared_cv, z = (state[f"terminals.{name}"][0] for name in ("rate", "squared_cv", "z"))
    transmitter, releases = 1, []
    for interval in np.random.default_rng(0).gamma(1 / squared_cv, squared_cv / rate, 20_000):
        releases.append(transmitter := 1 - (1 - 0.5 * transmitter) * np.exp(-interval / 0.1))
    assert 0.01 < squared_cv < 0.5 and z == pytest.approx(np.mean(releases), rel=0.005)


def test_drive_does_not_depend_on_the_time_step(example):
    network = spiking.build_network(example["Inhibition"]()).remove_projection("jump")
    coarse, fine = (
        Simulator(replace(network, time_step=step))
        .present([Epoch(0.3, {"cells.drive": 20e3})])
        .rates["cells"]
        for step in (STEP_S, STEP_S / 4)
    )
    assert fine.values.mean() == pytest.approx(coarse.values.mean(), rel=0.03) and fine.values.min() > 0
