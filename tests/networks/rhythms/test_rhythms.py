"""Short runs on the NumPy target of Brian2, which compiles nothing. The claims test the rhythms."""

from dataclasses import replace
from functools import partial

import brian2
import numpy as np
import pytest
from scipy.integrate import solve_ivp

import spiking
from networks.rhythms.brunel.measures import solve_mean_field, solve_phase_condition
from networks.rhythms.brunel.parameters import Brunel
from networks.rhythms.qif.measures import compute_fixed_point, compute_growth_rate
from networks.rhythms.qif.parameters import Qif
from networks.rhythms.wang_buzsaki.protocol import OPENED_FRACTION
from spiking.cells.recording import bin_column_rates
from spiking.errors import InputError
from spiking.network import Epoch, Protocol
from spiking.registry import find_experiment
from spiking.result import Recording, Run
from spiking.signals import Spikes, Trace


@pytest.fixture
def run_objects(monkeypatch, request):
    monkeypatch.setitem(brian2.prefs, "codegen.target", "numpy")
    request.addfinalizer(partial(setattr, brian2.defaultclock, "dt", brian2.defaultclock.dt))

    def run_network(network, duration_ms, step_ms):
        objects = replace(network, time_step=step_ms / 1000).to_brian2()
        objects.run(duration_ms * brian2.ms, namespace={})
        return objects

    return run_network


def count_exact_spikes(eta, couplings, decays_ms, duration_ms):
    """Integrate the reduction in units of ms, for Delta = 1. Couplings are targets x sources."""

    def compute_derivatives(t, state):
        R, U, s, _ = state.reshape(4, -1)
        dU = U**2 - (10 * np.pi * R) ** 2 + eta + 10 * np.dot(couplings, s)
        return np.ravel([(0.1 / np.pi + 2 * R * U) / 10, dU / 10, (R - s) / decays_ms, R])

    start = np.repeat([0.1 / np.pi, 0, 0, 0], len(eta))
    return solve_ivp(compute_derivatives, (0, duration_ms), start, rtol=1e-7, atol=1e-9).y[-len(eta) :, -1]


def test_ping_spikes_and_reduction_follow_the_exact_equations_after_an_edit(run_objects):
    expected = count_exact_spikes([10, -5], [[0, -12], [15, 0]], [2, 4], 12)
    spiking_form, rate_form = (
        spiking.build_network("rhythms.ping", form=form, cell_count=1000).scale({"inhibition.decay": 0.8})
        for form in ("spiking", "rate")
    )
    counts = run_objects(spiking_form, 12, 0.02)["cells_0_spikes"].count[:].reshape(2, -1).mean(1)
    assert counts == pytest.approx(expected, rel=0.05)
    assert run_objects(rate_form, 12, 0.02)["nodes"].spike_count[:] == pytest.approx(expected, rel=0.005)


def test_qif_wilson_cowan_settles_at_the_fixed_point(run_objects):
    network = spiking.build_network("rhythms.qif", form="rate", rate_model="wilson-cowan")
    rate = run_objects(network, 100, 0.25)["nodes"].R_[0]
    assert rate == pytest.approx(compute_fixed_point(network.parameters), rel=1e-3)
    assert compute_fixed_point(Qif.resolve({"J": 0, "Delta": 0.05})) == pytest.approx(200 / np.pi, rel=1e-3)


@pytest.mark.parametrize(
    ("unstable", "stable"),
    [({"tau_d": "36.7 ms"}, {"tau_d": "36.9 ms"}), ({"Delta": 0.473}, {"Delta": 0.475})],
)
def test_qif_growth_rate_changes_sign_at_the_hopf_point(unstable, stable):
    assert compute_growth_rate(Qif.resolve(unstable)) > 0 > compute_growth_rate(Qif.resolve(stable))


def test_reduction_refuses_sparse_coupling():
    network = spiking.build_network("rhythms.qif", form="rate", cell_count=10)
    with pytest.raises(InputError, match="must be 'all'"):
        network.replace_projection("i:i", connectivity="one-to-one").to_brian2()
    edited = network.replace_projection("i:i", connectivity="all")
    assert edited.lowering(edited).arrays["projections.J"] == pytest.approx([-21])


def test_wang_buzsaki_spike_opens_the_stated_fraction(run_objects):
    network = spiking.build_network("rhythms.wang-buzsaki", cell_count=10, g_syn=0, current="2 uA/cm^2")
    objects = run_objects(network, 10, 0.02)
    monitor, gates = objects["cells_0_spikes"], objects["cells_0"].projection_0_gate[:]
    ages_ms = 10 - 1000 * monitor.t_[:]
    is_complete = (ages_ms > 1) & (monitor.count[:][monitor.i[:]] == 1)
    assert is_complete.sum() >= 5
    # The gate begins to decay when the spike ends, about 0.5 ms after it crosses the threshold.
    expected = OPENED_FRACTION * np.exp(-(ages_ms[is_complete] - 0.5) / 10)
    assert gates[monitor.i[:][is_complete]] == pytest.approx(expected, rel=0.03)


def test_brunel_wang_drive_has_its_mean_and_variance(run_objects):
    network = spiking.build_network("rhythms.brunel", variant="brunel-wang", cell_count=500)
    brian2.seed(0)
    conductances_ns = 1e9 * run_objects(network, 12, 0.05)["drives"].g[:]
    # Campbell's theorem, for 12 events a ms of area 4 nS ms, rise 0.5 ms and decay 2 ms.
    assert conductances_ns.mean() == pytest.approx(12 * 4, rel=0.02)
    assert conductances_ns.var() == pytest.approx(12 * 4**2 / (2 * 2.5), rel=0.2)


def test_brunel_wiring_and_closed_forms():
    network = spiking.build_network("rhythms.brunel", cell_count=500)
    input_sums = {name: each.weight * each.matrix.sum(0) for name, each in network.projections.items()}
    assert input_sums["e:i"] == pytest.approx(40 * 0.1) and input_sums["i:e"] == pytest.approx(10 * -0.6)
    # NNMT 1.3.0 gives 37.95 Hz.
    assert solve_mean_field(Brunel.resolve({"g": 5, "drive": "20 kHz"})) == pytest.approx(37.95, abs=0.01)
    assert solve_mean_field(Brunel.resolve({"drive": "0.1 kHz"})) == 0
    # With equal rise and decay of 2 ms, each delays 500 rad/s by an eighth of a cycle.
    lags = {"variant": "brunel-wang", "gaba_rise": "2 ms", "gaba_decay": "2 ms", "delay": f"{np.pi} ms"}
    assert solve_phase_condition(Brunel.resolve(lags)) == pytest.approx(250 / np.pi)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gaba_decay": "3 ms"}, "has no parameter gaba_decay"),
        ({"variant": "brunel-wang", "g": 5}, "has no parameter g"),
        ({"variant": "brunel-wang", "cell_count": 5000}, "past the limit"),
        ({"cell_count": 120}, "multiple of 50"),
    ],
)
def test_brunel_refuses_parameters_that_its_variant_cannot_use(settings, message):
    with pytest.raises(InputError, match=message):
        Brunel.resolve(settings)


@pytest.mark.parametrize(
    ("name", "populations"), [("qif", "i"), ("ping", "ei"), ("wang-buzsaki", "i"), ("brunel", "ei")]
)
def test_metrics_and_report_describe_known_volleys(name, populations):
    """Each of 20 cells fires in a volley every 25 ms, and a second population 4 ms later."""
    cells, cycles = np.indices((20, 40)).reshape(2, -1)
    times = 0.025 * cycles + np.random.default_rng(0).normal(0.01, 0.001, len(cells))
    spikes = {each: Spikes(cells, times + 0.004 * k, (0, 1), 20) for k, each in enumerate(populations)}
    traces = {each: bin_column_rates(trains, 1, 0.001) for each, trains in spikes.items()}
    traces["i.v"] = Trace(np.tile(np.sin(np.arange(1000)), (20, 1)), 0, 0.001, "V")
    recording = Recording(spikes, traces=traces, epochs=Protocol([Epoch(1, label="measured")]).events)
    experiment = find_experiment(f"rhythms.{name}")
    run, parameters = Run(experiment.name, 1, "spiking", {}, {"driven": recording}), experiment.parameters()
    run = replace(run, metrics=experiment.measure(run, parameters))
    measured = [run.metrics[key] for key in ("i.rate_hz", "i.frequency_hz", "analyze.peak_hz")]
    assert measured == pytest.approx([40] * 3, rel=0.005)
    assert run.metrics.get("i.lag_ms") == (pytest.approx(4, abs=0.05) if "e" in populations else None)
    report = experiment.report(run, parameters)
    assert "fires at 40.0 Hz, in a rhythm of 40 Hz" in report.lead
    assert all(panel.draw().axes[0].lines for panel in report.panels)
