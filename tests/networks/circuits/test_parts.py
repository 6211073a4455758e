import numpy as np
import pytest

import spiking
from networks.circuits.parts import (
    Circuit,
    CircuitParameters,
    Epoch,
    Layer,
    Projection,
    Simulator,
    Trial,
    gate,
    mean_hz,
    others,
    shunting,
)
from spiking.errors import InputError
from spiking.parameters import chosen

STIMULUS = np.array([0.25, 1, 4])


class InVolts(CircuitParameters):
    rest: float = chosen(-65, "mV", "", within=(-100, 0))


class CollidingNames(CircuitParameters):
    v: float = chosen(0.5, "", "")
    drive: float = chosen(0.5, "", "")
    signal: float = chosen(0.5, "", "")


def test_manual_example_reaches_equilibrium(example):
    assert example["rates"] == pytest.approx(100 * np.array([0.8, 2, 3.2]) / 7, rel=0.02)


def test_pools_match_explicit_all_to_all_network(example):
    parameters = CircuitParameters(irregularity=0)
    trial = Trial(Simulator(example["circuit"], parameters))
    potentials = np.random.default_rng(1).random((parameters.pool, 6))
    v = potentials.T.reshape(2, -1).copy()
    traces = (
        trial.run(Epoch(0.1, {"inputs.I": STIMULUS, "cells.v": potentials}), Epoch(0.1)).recording().traces
    )

    dt, tau, cell_count = parameters.si("dt"), parameters.si("tau_synapse"), 3 * parameters.pool
    pool_weights = np.full(
        (parameters.pool, parameters.pool), 4 / (parameters.pool * parameters.peak_rate * tau)
    )
    synapses = np.array([np.kron(np.eye(3), pool_weights), np.kron(others(3), pool_weights)])
    stimulus, y, x = np.repeat(STIMULUS, parameters.pool), np.ones(cell_count), np.zeros(cell_count)
    g, fired = np.zeros((2, cell_count)), []
    for _ in range(400):
        v += dt * parameters.peak_rate * np.array([stimulus * y, x])
        y += (1 / (1 + stimulus) - y) * -np.expm1(-dt * (1 + stimulus) / 0.2)
        x += (g[0] / (1 + g.sum(0)) - x) * -np.expm1(-dt * (1 + g.sum(0)) / 0.05)
        fired.append(spikes := v >= 1)
        v -= spikes
        g += synapses @ spikes[0] - g * dt / tau
    expected = np.reshape(fired, (20, 20, 2, 3, parameters.pool)).sum(1).mean(-1) / 0.01
    assert expected[:, 1].min(1).max() > 0
    np.testing.assert_allclose(traces["inputs"].values, expected[:, 0].T, atol=1e-3)
    np.testing.assert_allclose(traces["field"].values, expected[:, 1].T, atol=1e-3)


def test_nodes_communicate_only_by_spikes(example):
    silenced = {"inputs.I": STIMULUS, "cells.v": np.tile([-1e9, -1e9, -1e9, 0.9, 0.9, 0.9], 100)}
    trial = Trial(example["simulator"]).run(Epoch(0.2, silenced))
    assert trial.state["axons.drive"][:3].min() > 0.2
    assert not trial.state["field.x"].any()


def test_recorded_spikes_are_grouped_by_node_and_match_irregularity(example):
    spikes = example["recording"].spikes["inputs"].during((1, 3))
    assert spikes.rates().values.reshape(3, 10).mean(1) == pytest.approx([20, 50, 80], rel=0.05)
    intervals = np.concatenate([np.diff(spikes.select_cells(cell).times) for cell in range(10, 20)])
    assert intervals.std() / intervals.mean() == pytest.approx(0.3, abs=0.03)


def test_spikes_depend_only_on_seed(example):
    epochs = [Epoch(0.1, {"inputs.I": STIMULUS})]
    first, other, repeated = (
        example["simulator"].present(epochs, s).spikes["field"].times for s in (1, 2, 1)
    )
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)


def test_trials_do_not_reuse_input_spike_times_on_other_cells():
    trials = spiking.run(
        "circuits.working-memory", task="recall", trials=2, duration="50 ms", tau_recall="100 ms"
    ).conditions.values()
    first, second = (np.sort(trial.spikes["items"].times)[:200] for trial in trials)
    assert np.mean(first == second) < 0.1


def test_law_replaces_whole_symbols_and_parenthesises_expressions():
    equation = shunting(x="V", A=1, B="top", C=0, excitation="I + Ax", tau="5*ms")
    assert equation == "dV/dt = (-V + (top - V)*(I + Ax) - V*inhibition)/(5*ms) : 1"
    assert gate(A="B", B="A", D=0.1) == "dy/dt = (B*(A - y) - 0.1*S*y)/tau : 1"


@pytest.mark.parametrize(
    ("create_invalid", "message"),
    [
        (lambda: shunting(exitation=1), "Did you mean 'excitation'"),
        (lambda: Circuit({"a": Layer(1, "x : 1")}), "'a' has no output"),
        (lambda: _create_circuit("b", "I", np.eye(2)), "Unknown layer 'b'"),
        (lambda: _create_circuit("a", "J", np.eye(2)), "Add the line 'J : 1'"),
        (lambda: _create_circuit("a", "I", np.ones((2, 3))), r"Give \(2, 2\)"),
        (lambda: Simulator(_create_circuit("a", "I", np.eye(2)), form="spikes"), "Did you mean 'spiking'"),
        (lambda: Simulator(Circuit({"a": Layer(1, "output = rest : 1")}), InVolts()), "rest is in 'mV'"),
        (
            lambda: _create_circuit("a", "I", np.eye(2), copies=2),
            "'a_I_from_a' is used by the projection from a",
        ),
        (lambda: _create_circuit("a", "I", np.eye(2), initial={"I": 1}), "A projection overwrites a.I"),
        (lambda: Circuit({"cells": Layer(1, "output = 1 : 1")}), "'cells' is used by a built-in object"),
        (lambda: Circuit({"a": Layer(1, "signal : 1\noutput = 1 : 1")}), "reserved variable 'signal'"),
        (lambda: CircuitParameters.resolve({"dt": "0.3ms"}), "should divide 10 ms"),
    ],
)
def test_invalid_circuit_is_refused_before_compiling(create_invalid, message):
    with pytest.raises(InputError, match=message):
        create_invalid()


def test_colliding_projection_names_are_refused():
    layers = {"a": Layer(1, "b_c : 1\noutput = b_c : 1"), "a_b": Layer(1, "c : 1\noutput = c : 1")}
    projections = [Projection("a", "a", "b_c", np.eye(1)), Projection("a", "a_b", "c", np.eye(1))]
    with pytest.raises(InputError, match=r"'a_b_c' is used by .* into a\.b_c and by .* into a_b\.c"):
        Circuit(layers, projections)


def test_shared_input_sums_projections_and_variables_keep_their_types():
    source = Layer(1, "I : 1\noutput = I : 1")
    typed = Layer(
        2, "J : amp (shared)\nis_on : boolean\noutput = int(is_on)*J/nA : 1", initial={"is_on": [1, 0]}
    )
    learning = "dw/dt = 0*Hz : 1 (clock-driven)"
    circuit = Circuit(
        {"a": source, "b": source, "sum": source, "typed": typed},
        [
            Projection(name, "sum", "I", np.array([[weight]]), learning)
            for name, weight in [("a", 2), ("b", 3)]
        ],
    )
    simulator = Simulator(circuit, form="rate", record=["sum.I", "typed.J"])
    trial = Trial(simulator).run(Epoch(0.02, {"a.I": 0.1, "b.I": 0.2, "typed.J": "0.5 nA"}, "steady"))
    recording = trial.recording()
    assert mean_hz(recording, "sum") == pytest.approx([100 * (2 * 0.1 + 3 * 0.2)])
    assert trial.learned() == {"sum_I_from_a": [[2]], "sum_I_from_b": [[3]]}
    assert recording.traces["sum.I"].values[0, -1] == pytest.approx(2 * 0.1 + 3 * 0.2)
    assert mean_hz(recording, "typed") == pytest.approx([50, 0])
    assert recording.traces["typed.J"].unit == "A"
    assert recording.traces["typed.J"].values[:, 0] * 1e9 == pytest.approx([0.5, 0.5])
    with pytest.raises(InputError, match=r"'typed\.is_on' is an integer or a boolean"):
        trial.run(Epoch(0.02, {"typed.is_on": spiking.Trace(np.ones(2), 0, 0.01)}))

    start = spiking.simulate(
        spiking.build_network(circuit, form="rate").replace_projection("a:sum", connectivity=[[7]]),
        [Epoch(0.01)],
    )
    assert spiking.build_network(circuit, start=start).projections["a:sum"].matrix.toarray() == [[7]]


def test_parameters_named_like_pool_variables_leave_the_spikes_unchanged(example):
    epochs = [Epoch(0.05, {"inputs.I": STIMULUS}), Epoch(0.05)]
    expected = example["simulator"].present(epochs).spikes["field"]
    actual = Simulator(example["circuit"], CollidingNames()).present(epochs).spikes["field"]
    assert len(expected) > 0
    assert np.array_equal(actual.times, expected.times)


@pytest.mark.parametrize(
    ("equations", "name"),
    [
        ("dv/dt = -v/second : 1\noutput = v : 1", "v"),
        ("drive : 1\noutput = drive : 1", "drive"),
        ("pool = 2 : 1\noutput = pool : 1", "pool"),
        ("output = signal : 1", "signal"),
    ],
)
def test_parameter_named_like_layer_variable_is_refused(equations, name):
    with pytest.raises(InputError, match=f"'{name}' is both a parameter of CollidingNames and a variable"):
        Simulator(Circuit({"a": Layer(1, equations)}), CollidingNames())


def test_invalid_epochs_are_refused_by_name(example):
    with pytest.raises(InputError, match=r"A projection overwrites 'field\.excitation'"):
        example["simulator"].present([Epoch(0.1, {"field.excitation": 1})])
    with pytest.raises(InputError, match="Did you mean 'steady'"):
        mean_hz(example["recording"], "field", "stedy")
    with pytest.raises(InputError, match=r"'inputs.I' has shape \(2,\); expected \(3,\)"):
        example["simulator"].present([Epoch(0.1, {"inputs.I": [1, 2]})])


def _create_circuit(target, into, weights, copies=1, **options):
    layer = Layer(2, "I : 1\noutput = I : 1", **options)
    return Circuit({"a": layer}, [Projection("a", target, into, weights)] * copies)
