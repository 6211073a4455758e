"""SMART's edits, inputs and recorders, against exact answers."""

import brian2
import numpy as np
import pytest

import spiking
from networks.smart import MODEL
from networks.smart.lowering import SpikingLowering
from networks.smart.stimuli import create_bar
from networks.smart.wiring import SPARE_PROJECTION_COUNT
from spiking.errors import InputError
from spiking.network import Epoch, StateRecorder
from spiking.signals import Trace
from spiking.simulation.simulator import Simulator

STEP_S = 25e-6
PULSE = Epoch("1 ms", {"v1.l6ii.current": 12e-9 * np.eye(81)[3]})

QUIET = {"noise": 0, "background": 0, "variation": 0}


@pytest.fixture(scope="module")
def network():
    return spiking.build_network("smart", **QUIET)


def record_variables(network, epochs, population, variables, cells):
    """Return the recording, and each variable as cells x steps."""
    recorders = [StateRecorder(population, name, cells, STEP_S) for name in variables]
    recording = Simulator(network, recorders).present(epochs)
    return recording, {each.variable: recording.traces[each.name].values for each in recorders}


@pytest.mark.parametrize("factors", [{}, {"weight": 0.5, "delay": 2, "rise": 3, "decay": 1.5}])
def test_added_and_scaled_projection_gives_dual_exponential(network, factors):
    values = {"weight": 0.02, "delay": 0.002, "rise": 0.001, "decay": 0.004}
    edited = network.remove_projection("*:v1.l4i").add_projection(
        "v1.l6ii:v1.l4i", "gaba", site="soma", **values
    )
    edited = edited.scale({f"v1.l6ii:v1.l4i.{name}": factor for name, factor in factors.items()})
    weight, delay, rise, decay = (value * factors.get(name, 1) for name, value in values.items())
    recording, traces = record_variables(edited, [PULSE, Epoch("20 ms")], "v1.l4i", ["g_gaba_soma"], [3, 4])
    [spike_time] = recording.spikes["v1.l6ii"].times
    # The receptor is stepped, summed and sampled in successive steps.
    t = np.maximum(STEP_S * (np.arange(840) - 2) - spike_time - delay, 0)
    shape = np.exp(-t / decay) - np.exp(-t / rise)
    np.testing.assert_allclose(
        traces["g_gaba_soma"], [10 * weight * shape / shape.max(), 0 * t], rtol=1e-4, atol=1e-12
    )


def test_scaled_decay_matches_parameter(network):
    epochs = [Epoch("60 ms", {"image": create_bar()})]
    default, scaled, expected = (
        Simulator(each).present(epochs).spikes["v1.relay"].times.tolist()
        for each in (
            network,
            network.scale({"v1.trn:v1.relay.decay": 5 / 7}),
            spiking.build_network("smart", **QUIET, trn_to_relay_decay="5 ms"),
        )
    )
    assert default != scaled == expected


def test_edits_keep_structure_until_spare_pools_are_used(network):
    structure = SpikingLowering(network).structure
    edited = network.scale({"gaba.decay": 1.5, "nmda.weight": 0}).shuffle_projection("v1.relay:*")
    assert SpikingLowering(edited.remove_projection("v1.trn:*")).structure == structure
    for _ in range(SPARE_PROJECTION_COUNT):
        edited = edited.add_projection("v1.l5:v1.trn", "ampa", weight="0.1 mS/cm2")
    assert SpikingLowering(edited).structure == structure
    enlarged = SpikingLowering(edited.add_projection("v1.l5:v1.trn", "nmda", weight=0.1))
    assert enlarged.structure["pool_count"] > enlarged.arrays["nmda_prox.i"].max() >= structure["pool_count"]


def test_dendritic_currents_sum_to_capacitive_current():
    """Integrates C dV/dt over a reticular cell's two dendrites, which have equal areas and every receptor."""
    currents = ["I_ampa", "I_nmda", "I_gap", "I_gaba_prox"]
    # The sum is of first order in the step, so the spikes' upstrokes need a short one.
    network = spiking.build_network("smart", dt="0.0125 ms", **QUIET)
    epochs = [Epoch("30 ms", {"image": create_bar(), "v1.l6ii.current": 5e-9 * np.eye(81)[40]})]
    variables = [*currents, "I_gaba", "I_gaba_soma", "v_soma", "v_prox", "v_dist"]
    _, traces = record_variables(network, epochs, "v1.trn", variables, [41])
    dendrite = network.populations["v1.trn"].details.compartments["prox"]
    v = traces["v_prox"] + traces["v_dist"]
    axial = 1 / (100 * 25e-6 / np.pi * (1 / 25e-6**2 + 1 / 5e-6**2)) * (traces["v_soma"] - traces["v_prox"])
    inflow = sum(traces[name] for name in currents) + axial + dendrite.area * (-2 * 0.069 - v)
    charge = dendrite.area * 0.01 * (v - v[0, 0])
    np.testing.assert_allclose(STEP_S * inflow.cumsum()[:-1], charge[0, 1:], atol=0.03 * np.abs(charge).max())
    np.testing.assert_allclose(traces["I_gaba"], traces["I_gaba_soma"] + traces["I_gaba_prox"])
    assert traces["I_ampa"].max() > 0 > traces["I_gaba"].min()
    assert traces["I_gap"][0, 0] == pytest.approx(0, abs=1e-20) and traces["I_gap"].any()


def test_transmitter_recovers_exponentially(network):
    recording, traces = record_variables(network, [PULSE, Epoch("20 ms")], "v1.l6ii", ["z"], [3])
    elapsed = recording.traces["v1.l6ii.z"].times - recording.spikes["v1.l6ii"].times
    np.testing.assert_allclose(traces["z"][0], 1 - 0.5 * np.exp(-elapsed / 0.1) * (elapsed > 1e-9))


def test_every_variable_is_recordable_and_gates_start_at_steady_state():
    network = spiking.build_network("smart", preset="archive")
    recorders = [
        StateRecorder(name, variable, [0], STEP_S)
        for name, each in network.populations.items()
        for variable in each.variables
    ]
    traces = Simulator(network, recorders).present([Epoch(2 * STEP_S)]).traces
    assert all(trace.values.shape == (1, 2) and np.isfinite(trace.values).all() for trace in traces.values())
    for name in (
        "v1.l5.m",
        "v1.l5.h",
        "v1.l5.n_dist",
        "v1.relay.mT_dist",
        "v1.relay.hT_soma",
        "v1.trn.mT_prox",
        "v1.trn.hT_prox",
    ):
        first, second = traces[name].values[0]
        assert 0 < first == pytest.approx(second, rel=1e-12), name


def test_time_series_and_many_epochs_land_on_their_steps(network):
    currents = 1e-12 * np.arange(1, 301)
    as_epochs = [Epoch(2 * STEP_S, {"v1.matrix.current": current}) for current in currents]
    as_trace = [Epoch(600 * STEP_S, {"v1.matrix.current": Trace(currents, 0, 2 * STEP_S)})]
    for epochs in (as_epochs, as_trace):
        _, traces = record_variables(network, epochs, "v1.matrix", ["I_inject"], [0])
        np.testing.assert_allclose(traces["I_inject"][0], np.r_[0, currents.repeat(2)[:-1]])


def test_image_sets_relay_reversal_and_nonspecific_conductance(network):
    movie = Trace(np.dstack([create_bar(), 0.5 * create_bar(1)]), 0, 2 * STEP_S)
    recorders = [
        StateRecorder("v1.relay", "E_input", [38, 22], STEP_S),
        StateRecorder("v1.nonspecific", "g_input", [0], STEP_S),
    ]
    traces = Simulator(network, recorders).present([Epoch(6 * STEP_S, {"image": movie})]).traces
    pixels = np.array([[1, 1, 0, 0, 0], [0, 0, 0.5, 0.5, 0]])
    np.testing.assert_allclose(traces["v1.relay.E_input"].values[:, 1:], -0.06 + 0.14e-3 * 120 * pixels)
    np.testing.assert_allclose(traces["v1.nonspecific.g_input"].values[0, 1:], 6 * 5 * pixels.sum(0))


@pytest.mark.parametrize(
    ("selector", "values", "message"),
    [
        ("v1.relay:v1.trn", {"weight": -1}, "must not be negative"),
        ("v1.relay:v1.trn", {"connectivity": -np.eye(81)}, "must not be negative"),
        ("v1.relay:v1.trn", {"receptor": "gap"}, "receptor='gap' does not suit"),
        ("v1.trn:v1.trn:gap-dist", {"receptor": "ampa"}, "receptor='ampa' does not suit"),
    ],
)
def test_unrepresentable_edit_is_rejected(network, selector, values, message):
    with pytest.raises(InputError, match=message):
        spiking.simulate(network.replace_projection(selector, **values), [Epoch("1 ms")])


def test_gap_junction_requires_compartment_in_both_cells(network):
    with pytest.raises(InputError, match=r"v1\.l4e have no such compartment"):
        SpikingLowering(network.add_projection("v1.l4e:v1.trn", "gap", weight=0.01, site="dist"))


@pytest.mark.parametrize("experiment", MODEL.experiments, ids=lambda experiment: experiment.name)
def test_every_experiment_takes_scale_factors(experiment):
    for form in experiment.forms:
        network = spiking.build_network(experiment.name, form=form, scale={"nmda.weight": 0})
        assert network.form == form
        assert not any(projection.weight for projection in network.select_projections("nmda"))


@pytest.fixture
def numpy_target():
    target, dt = brian2.prefs.codegen.target, brian2.defaultclock.dt_
    brian2.prefs.codegen.target = "numpy"
    yield
    brian2.prefs.codegen.target, brian2.defaultclock.dt = target, dt * brian2.second


def test_brian2_objects_match_simulation(network, numpy_target):
    """The simulation lags by one step, since its input takes effect one step after the onset."""
    edited = network.scale({"v1.l6ii:v1.trn.delay": 0.1})
    objects = edited.to_brian2()
    cells, indices = objects["cells"], SpikingLowering(edited).cell_indices
    cells.I_inject_[indices["v1.l6ii"][3]] = (
        12e-9 / edited.populations["v1.l6ii"].details.compartments["soma"].area
    )
    objects.run(2 * brian2.ms, namespace={})
    recording, traces = record_variables(
        edited, [Epoch("2.1 ms", PULSE.inputs)], "v1.trn", ["g_ampa_prox"], range(81)
    )
    np.testing.assert_allclose(objects["spikes"].t_[:] + STEP_S, recording.spikes["v1.l6ii"].times)
    assert traces["g_ampa_prox"][:, 81].any()
    np.testing.assert_allclose(cells.g_ampa_prox_[indices["v1.trn"]], traces["g_ampa_prox"][:, 81])
