"""Circuits of conductance-based cells. Every simulation here shares the program of ``shunting-cells``."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import spiking
from networks.circuits import CELL_CLAIMS, CELL_EXPERIMENTS, POOL_MODEL
from networks.circuits.bipole import protocol as bipole_protocol
from networks.circuits.competition.cells import RAMP
from networks.circuits.parts import CellCircuit, CellLayer, CellProjection, Epoch, mean_hz
from networks.circuits.parts.cells import CELL
from spiking.cells import derive_rate_form
from spiking.cells.recording import bin_column_rates
from spiking.errors import InputError
from spiking.network import Protocol
from spiking.result import Recording
from spiking.signals import Spikes
from spiking.simulation.simulator import Simulator

PAGE = Path(__file__).parents[3] / "docs" / "circuits" / "cells.md"
EXPERIMENTS = {experiment.name.partition(".")[2]: experiment for experiment in CELL_EXPERIMENTS}


@pytest.fixture(scope="module")
def cell_example():
    variables = {}
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1], variables)
    return variables


def assert_report_is_complete(run, experiment):
    report = experiment.report(run, experiment.parameters.resolve(run.parameters))
    assert all(panel.draw().axes for panel in report.panels[:2])
    assert "conductance-based" in report.title and "law of large numbers" not in report.lead
    assert [name for name in run.metrics if not any(fnmatchcase(name, key) for key in report.meanings)] == []


def run_with_known_spikes(monkeypatch, name, create_times, **parameters):
    """Run an experiment's protocol and measures on spikes from ``create_times(layer, node, protocol)``."""

    def present(simulator, epochs, seed):
        protocol = Protocol(epochs).resolve(derive_rate_form(simulator.network).inputs)
        spikes, traces = {}, {}
        for layer, population in simulator.network.populations.items():
            node_count = population.details.column_count
            trains = [create_times(layer, node, protocol) for node in range(node_count)]
            cells = np.repeat(np.arange(node_count), [len(train) for train in trains])
            order = np.argsort(times := np.concatenate(trains))
            spikes[layer] = Spikes(cells[order], times[order], (0, protocol.duration), node_count)
            traces[layer] = bin_column_rates(spikes[layer], node_count, 0.01)
        return Recording(spikes, traces=traces, epochs=protocol.events)

    monkeypatch.setattr(Simulator, "present", present)
    run = spiking.run(f"circuits.{name}", pool=1, **parameters)
    assert_report_is_complete(run, EXPERIMENTS[name])
    return run.metrics


def compute_reference_rate(stimulus_ns):
    """Integrate a noiseless cell with the default properties, in mV, ms, nS and pA."""

    def compute_slopes(_, state, is_active):
        v, dendrite, a = state
        soma = 5 * (-60 - v) + 4 * (dendrite - v) + 2.5 * a * (-90 - v) + 10
        current = 2 * (-60 - dendrite) + 4 * (v - dendrite) - stimulus_ns * dendrite
        return is_active * soma / 100, current / 60, -a / 20

    def compute_threshold_distance(_, state, is_active):
        return state[0] + 55

    compute_threshold_distance.terminal, state = True, [-60, -60, 0]
    for _ in range(12):
        state = solve_ivp(compute_slopes, (0, 1), state, args=[0], rtol=1e-6).y[:, -1]
        path = solve_ivp(
            compute_slopes, (0, 500), state, args=[1], rtol=1e-6, events=compute_threshold_distance
        )
        state = [-60, path.y[1, -1], path.y[2, -1] + 1]
    return 1000 / (1 + path.t[-1])


def test_noiseless_cell_matches_independent_integration(cell_example):
    circuit, stimuli = cell_example["circuit"], np.array([1, 2, 6, 20, 100])
    layers = {**circuit.layers, "field": replace(circuit.layers["field"], noise=0)}
    network = spiking.build_network(replace(circuit, layers=layers), pool=40, scale={"surround.weight": 0})
    protocol = [Epoch(0.2, {"field.stimulus": 1e-9 * stimuli}), Epoch(1, label="steady")]
    actual = mean_hz(spiking.simulate(network, protocol)["trial-1"], "field")
    assert actual == pytest.approx([compute_reference_rate(each) for each in stimuli], rel=0.02, abs=0.6)


def test_manual_example_divides_and_each_cell_has_its_own_synapses(cell_example):
    assert CELL.strip() in PAGE.read_text()
    rates, pattern = cell_example["rates"], cell_example["pattern"]
    assert rates / rates.sum() == pytest.approx(pattern, abs=0.04)
    lesioned, intact = (row["steady.field.rate_hz"] for row in cell_example["sweep"].rows)
    assert lesioned > 3 * intact
    (projection,) = cell_example["network"].projections.values()
    inputs = projection.matrix.toarray().T
    assert len(np.unique(inputs, axis=0)) == len(inputs)
    assert inputs.sum(1) * projection.weight * projection.decay == pytest.approx(4)  # nS for each Hz


def test_shunting_findings_hold_on_cells():
    run = spiking.run("circuits.shunting-cells", seed=101)
    assert run.metrics["ratio_error"] < 0.03 and run.metrics["largest_total_all_stimuli"] < 1
    assert run.metrics["shift"] == pytest.approx(np.log(4), rel=0.05)
    assert_report_is_complete(run, EXPERIMENTS["shunting-cells"])


def test_dipole_measures_read_the_epochs_after_settling(monkeypatch):
    def create_times(layer, node, protocol):
        return np.linspace(*protocol.events[["onset", "change"][node]], 4 + node, endpoint=False)

    metrics = run_with_known_spikes(monkeypatch, "dipole-cells", create_times)
    assert (metrics["onset_hz"], metrics["offset.rebound_hz"]) == pytest.approx((40, 50))


def test_quenching_threshold_is_the_least_stored_share(monkeypatch):
    def create_times(layer, node, protocol):
        return np.linspace(0, protocol.duration, 26 * (node in (3, 5, 6, 7)), endpoint=False)

    metrics = run_with_known_spikes(monkeypatch, "competition-cells", create_times)
    assert [metrics[f"ramp-1.{name}"] for name in ("threshold", "survivors", "order_errors")] == [
        RAMP[3],
        4,
        1,
    ]


def test_synchrony_is_measured_within_and_across_contours(monkeypatch):
    rng, times = np.random.default_rng(0), np.arange(0, 2.25, 1e-3)

    def create_times(layer, node, protocol):
        frequency = dict(zip(bipole_protocol.CONTOUR_ROWS, (40, 65), strict=True)).get(node // 22)
        if layer != "layer23" or frequency is None:
            return np.empty(0)
        return times[rng.random(len(times)) < 0.8 * np.sin(np.pi * frequency * times) ** 4]

    metrics = run_with_known_spikes(monkeypatch, "bipole-cells", create_times, task="synchrony")
    assert [metrics[f"contour-{k}.peak_hz"] for k in (1, 2)] == pytest.approx([40, 65], abs=1)
    assert metrics["contour-2.correlation"] > 0.5 and metrics["contour-2.correlation_p"] < 0.01
    assert abs(metrics["across.correlation"]) < 0.1


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_findings_keep_their_criteria_on_cells(name):
    package = import_module(f"networks.circuits.{name.removesuffix('-cells')}")
    originals = [claim for claim in POOL_MODEL.claims if claim.id.startswith(f"{package.EXPERIMENT.name}.")]
    restated = {claim.id: claim for claim in CELL_CLAIMS}
    for claim in originals[:-2]:  # all but exact and spikes-agree
        other = restated[f"circuits.{name}.{claim.id.rpartition('.')[2]}"]
        for expected, check in zip(
            [*claim.checks, claim.control], [*other.checks, other.control], strict=True
        ):
            assert (check.criterion, check.runs[0].given) == (expected.criterion, expected.runs[0].given)
            assert check.runs[0].experiment == f"circuits.{name}"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"source": "absent"}, "Unknown layer 'absent'"),
        ({"site": "axon"}, "Unknown site 'axon'"),
        ({"weights": np.ones((2, 3))}, r"Give \(2, 2\)"),
        ({"weights": -np.eye(2)}, "is_inhibitory=True"),
        ({"into": "inhibition"}, "gives excitation"),
    ],
)
def test_invalid_projection_is_refused(changes, message):
    projection = CellProjection("field", "field", "recurrent", np.eye(2), 1e-9)
    with pytest.raises(InputError, match=message):
        CellCircuit({"field": CellLayer(2)}, [replace(projection, **changes)])


def test_unknown_input_is_refused():
    with pytest.raises(InputError, match="'curent'"):
        CellCircuit({"field": CellLayer(2, inputs={"curent": (0, 1)})})
