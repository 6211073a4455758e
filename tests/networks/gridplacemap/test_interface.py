"""Edits, inputs and recorders, against exact answers and controls."""

import brian2
import numpy as np
import pytest
from brian2.devices.device import all_devices

import spiking
import spiking.device
from networks.gridplacemap import path_lowering
from networks.gridplacemap.populations import LEVELS, MAPS
from spiking.errors import InputError
from spiking.network import Epoch, StateRecorder
from spiking.signals import Trace
from spiking.simulation.simulator import Simulator, Trial

MODELS = {
    "spiking": ("gridplacemap", {}),
    "reduced": ("gridplacemap", {"form": "rate"}),
    "shunting": ("gridplacemap", {"form": "rate", "rate_model": "shunting"}),
    "spectral": ("gridplacemap.spectral-spacing", {}),
}


def build_network(model="spiking", **parameters):
    name, options = MODELS[model]
    return spiking.build_network(name, **options, **parameters)


def simulate_rates(network):
    recording = spiking.simulate(network, [Epoch("1 s")])["trial-1"]
    return {name: rates.values for name, rates in recording.rates.items()}


def simulate_reference(network, stripe_spikes, dt):
    """Integrate any network without learning, in mV and s. Return each map's spikes as steps and cells."""
    projections = [
        (each, 1000 * each.weight * each.matrix.toarray()) for each in network.projections.values()
    ]
    gates = [np.zeros((2, len(matrix))) for _, matrix in projections]
    fired = {name: [] for name in network.populations}
    potentials, spikes = {name: np.full(100, -65.0) for name in MAPS}, {name: [] for name in MAPS}
    for step in range(round(stripe_spikes.window[1] / dt)):
        currents = {name: 0.5 * (-65 - v) for name, v in potentials.items()}
        for (projection, matrix), (a, g) in zip(projections, gates, strict=True):
            a[fired[projection.source]], v = 1, potentials[projection.target]
            if projection.receptor == "nmda":
                currents[projection.target] += g @ matrix * 3.708 / (1 + np.exp(-0.0174 * v)) * -v
                g += dt * (-g / projection.decay + 1000 * a * (1 - g))
            else:
                currents[projection.target] += a @ matrix * (-70 - v)
            a -= dt * a / (projection.rise or projection.decay)
        fired["stripe"] = stripe_spikes.cells[np.rint(stripe_spikes.times / dt) == step]
        for name, v in potentials.items():
            v += dt * currents[name]
            fired[name] = np.flatnonzero(v >= -50)
            v[fired[name]] = -60
            spikes[name] += [(step, cell) for cell in fired[name]]
    return spikes


@pytest.mark.usefixtures("exact_transmission")
def test_edited_network_matches_reference_and_compiles_nothing():
    intact, rng = build_network(learning_rate=0), np.random.default_rng(0)
    factors = {
        "stripe:mec20.weight": 0.7,
        "stripe:mec35.decay": 0.6,
        "stripe:mec50.rise": 1.5,
        "mec20:place.decay": 1.3,
        "mec35:place.weight": 1.2,
        "mec35:mec35.weight": 0.5,
        "place:place.decay": 1.4,
    }
    network = (
        intact.scale(factors)
        .remove_projection("mec50:place")
        .shuffle_projection("stripe:mec35")
        .replace_projection("mec20:mec20", connectivity=rng.random((100, 100)) < 0.8)
        .add_projection("place:mec50", "nmda", weight="0.01 mS/cm2", decay="20 ms")
        .add_projection("stripe:place", "gaba", weight=0.001, connectivity=rng.random((270, 100)) < 0.1)
    )
    run = spiking.simulate(network, [Epoch("0.5 s")])
    spikes, dt = run["trial-1"].spikes, Simulator(network).lowering.arrays["defaultclock.dt"]
    for name, expected in simulate_reference(network, spikes["stripe"], dt).items():
        actual = zip(np.rint(spikes[name].times / dt), spikes[name].cells, strict=True)
        assert len(expected) > 50 and list(actual) == expected
    assert run.versions["builds"] == spiking.simulate(intact, [Epoch("20 ms")]).versions["builds"]


@pytest.mark.parametrize(
    ("model", "factors", "parameters"),
    [
        (
            "spiking",
            {"gaba.weight": 2, "nmda.decay": 2},
            {"inhibition": "0.025 mS/cm2", "nmda_decay": "100 ms"},
        ),
        (
            "reduced",
            {"nmda.weight": 2, "gaba.decay": 0.5},
            {"excitation": "0.05 mS/cm2", "gaba_decay": "5 ms"},
        ),
        (
            "reduced",
            {"gaba.weight": 2, "nmda.decay": 2},
            {"inhibition": "0.025 mS/cm2", "nmda_decay": "100 ms"},
        ),
        (
            "shunting",
            {"nmda.weight": 2, "gaba.weight": 4},
            {"shunting_excitation": 200, "shunting_inhibition": 12},
        ),
        ("spectral", {"gaba.weight": 2}, {"inhibition": 3}),
    ],
)
def test_scaling_receptor_equals_changing_parameter(model, factors, parameters):
    network = build_network(model)
    scaled = simulate_rates(network.scale(factors))
    np.testing.assert_equal(scaled, simulate_rates(build_network(model, **parameters)))
    first_map = list(network.populations)[1]
    assert not np.allclose(scaled[first_map], simulate_rates(network)[first_map], rtol=0.01, atol=0)


@pytest.mark.parametrize("model", MODELS)
def test_weight_is_factor_on_matrix_of_one_projection(model):
    network = build_network(model, learning_rate=0)
    projection = network.select_projections("nmda")[4]
    scaled = simulate_rates(network.scale({f"{projection.name}.weight": 0.9}))
    replaced = simulate_rates(
        network.replace_projection(projection.name, connectivity=0.9 * projection.matrix)
    )
    for name, intact_rates in simulate_rates(network).items():
        np.testing.assert_allclose(scaled[name], replaced[name], rtol=1e-5, atol=1e-9)
        assert np.array_equal(scaled[name], intact_rates) == (name != projection.target)


@pytest.mark.parametrize("model", MODELS)
def test_only_plastic_projections_learn(model):
    network = build_network(model).replace_projection("stripe:*2*", plastic=False)
    run = spiking.simulate(network, [Epoch("2 s")])
    learned = build_network(model, start=run)
    for projection in network.select_projections("nmda"):
        has_changed = (learned.projections[projection.name].matrix != projection.matrix).nnz > 0
        assert has_changed == (projection.target not in ("mec20", "group2"))


def test_removed_input_leaves_normalisation():
    network = build_network(learning_rate="0.1 Hz", inhibition=0).remove_projection("mec20:place")
    weights = spiking.simulate(network, [Epoch("3 s")]).weights["hippocampal"][0]
    np.testing.assert_equal(weights[:100], network.details.weights["hippocampal"][0, :100])
    np.testing.assert_allclose(weights[100:].sum(axis=0), 1, atol=0.01)


def test_shuffle_stays_within_stripe_spacing():
    network = build_network()
    original, shuffled = (
        each.projections["stripe:mec35"].matrix.toarray()
        for each in (network, network.shuffle_projection("nmda"))
    )
    np.testing.assert_equal(np.sort(shuffled[90:180], axis=0), np.sort(original[90:180], axis=0))
    assert (shuffled != original)[90:180].mean() > 0.9


@pytest.mark.parametrize(
    ("model", "edit", "message"),
    [
        ("spiking", lambda network: network.scale({"nmda.delay": 2}), "have no delay"),
        ("spiking", lambda network: network.scale({"place:place.decay": 1e-5}), "place:place.*time step"),
        (
            "spiking",
            lambda network: network.replace_projection("mec20:place", weight=-1),
            "mec20:place.*negative",
        ),
        (
            "spiking",
            lambda network: network.replace_projection("gaba", receptor="nmda"),
            "mec20:mec20.*Remove it",
        ),
        (
            "spiking",
            lambda network: network.replace_projection("stripe:mec35", connectivity="all"),
            "90 to 179",
        ),
        (
            "spiking",
            lambda network: network.scale({"nmda.weight": 40, "gaba.weight": 0}),
            "smaller nmda weight",
        ),
        ("reduced", lambda network: network.scale({"nmda.rise": 2}), "have no rise"),
        (
            "reduced",
            lambda network: network.add_projection("place:mec20", "nmda", weight=0.01),
            "place:mec20",
        ),
        ("shunting", lambda network: network.scale({"gaba.decay": 2}), "have no decay"),
        ("spectral", lambda network: network.shuffle_projection("group3:group3"), "group3:group3"),
    ],
)
def test_unrepresentable_edit_is_refused_before_compiling(monkeypatch, model, edit, message):
    monkeypatch.delattr("spiking.job.load_program")
    with pytest.raises(InputError, match=message):
        spiking.simulate(edit(build_network(model)), [Epoch("600 s")])


@pytest.mark.usefixtures("authors_time_step")
def test_recorded_currents_and_input_give_potential():
    pulse = Trace(np.array([0.002, 0.0, -0.001]), 0.01, 0.02, "A/m2")
    record = [StateRecorder("mec35", name, [4, 60]) for name in ("V", "I_nmda", "I_gaba")]
    protocol = [Epoch("100 ms"), Epoch("300 ms", {"mec35.current": pulse})]
    traces = spiking.simulate(build_network(), protocol, record=record)["trial-1"].traces
    v, nmda, gaba = (traces[recorder.name].values for recorder in record)
    injected = np.repeat([0, 0.002, 0, -0.001, 0], [55, 10, 10, 10, 115])
    expected = v + 0.002 * (0.005 * (-0.065 - v) + nmda + gaba + injected) / 0.01
    assert (expected >= -0.05).any() and nmda.max() > 0 > gaba.min()
    np.testing.assert_allclose(v[:, 1:], np.where(expected >= -0.05, -0.06, expected)[:, :-1], atol=1e-12)


def test_reduced_rate_follows_recorded_currents():
    record = [f"place.{name}:5" for name in ("r", "I_nmda", "I_gaba")]
    protocol = [Epoch("2 s", {"position": [0.1, 0.2], "place.current": "1 uA/cm2"})]
    recording = spiking.simulate(build_network("reduced", learning_rate=0), protocol, record=record)[
        "trial-1"
    ]
    rate, nmda, gaba = (recording.traces[name.removesuffix(":5")].values[0, -1] for name in record)
    leak = 0.005 * (-0.065 - (-0.05 - 0.0051))
    assert rate > 1 and rate == pytest.approx((leak + nmda + gaba + 0.01) / (0.01 * 0.0077), rel=1e-6)
    assert recording.traces["place"].values[5, -1] == pytest.approx(rate, rel=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_every_listed_variable_is_recorded(model):
    network = build_network(model)
    stripes, first_map, *_, last_map = network.populations.values()
    record = [f"{each.name}.{name}" for each in (stripes, first_map, last_map) for name in each.variables]
    traces = spiking.simulate(network, [Epoch("4 s")], record=[f"{name}@100ms" for name in record])[
        "trial-1"
    ].traces
    assert all(np.ptp(traces[name].values) > 0 for name in record)


def test_rat_follows_own_path_until_position_is_given():
    network = build_network("shunting", duration="2 s")
    own_path = np.concatenate([network.details.trajectories.create_trajectory(index).xy for index in (0, 1)])
    line = np.linspace([0, 10], [9, 19], 10)
    protocol = [Epoch("3 s"), Epoch("0.4 s", {"position": Trace(line.T, 0, 0.02, "cm")}), Epoch("0.2 s")]
    traces = spiking.simulate(network, protocol, record="stripe.S:45")["trial-1"].traces
    expected = np.vstack([own_path[:150], line, np.tile(line[-1], (20, 1))])
    np.testing.assert_allclose(traces["position"].values.T, expected, atol=1e-12)
    cycles = expected[:, 0] / 20  # cell 45 has direction 0 and phase 0
    activity = np.exp(-((cycles - np.rint(cycles)) ** 2) / (2 * 0.07**2))
    np.testing.assert_allclose(traces["stripe.S"].values[0, 1::10], activity, atol=1e-9)


def test_closed_loop_matches_open_loop(monkeypatch):
    monkeypatch.setattr(path_lowering, "CHUNK_SAMPLE_COUNT", 7)
    simulator = Simulator(build_network())
    epochs = [Epoch("33 ms", {"position": [0.01 * index, 0]} if index > 3 else {}) for index in range(12)]
    results = []
    for batches in ([epochs], [[epoch] for epoch in epochs]):
        with Trial(simulator, seed=5, start=-0.1) as trial:
            for batch in batches:
                trial.run(*batch)
            spikes = trial.recording().spikes["place"]
            results.append((spikes.cells, spikes.times, trial.learned()))
    assert len(spikes) > 50
    np.testing.assert_equal(*results)


def test_learning_interval_spans_change_of_time_step(monkeypatch):
    """A chunk ends after 80 ms of each 100 ms interval, and the step then grows eightfold."""
    network = build_network("shunting")
    epochs = [Epoch("100 ms", {"position": [0.1, 0.2]})]
    monkeypatch.setattr(network.lowering, "compute_stiffness", lambda *arguments: 8)
    expected = spiking.simulate(network, epochs).weights["entorhinal"] - network.details.weights["entorhinal"]
    monkeypatch.setattr(path_lowering, "CHUNK_SAMPLE_COUNT", 4)
    stiffnesses = [8, 8, 1]  # for the lowering's arrays, and then for each chunk
    monkeypatch.setattr(network.lowering, "compute_stiffness", lambda *arguments: stiffnesses.pop(0))
    actual = spiking.simulate(network, epochs).weights["entorhinal"] - network.details.weights["entorhinal"]
    assert not stiffnesses and np.linalg.norm(actual - expected) < 0.02 * np.linalg.norm(expected)


def test_to_brian2_gives_wired_objects():
    network = build_network().add_projection("place:mec35", "gaba", weight="0.5 mS/cm2")
    brian2.set_device("spiking", build_on_run=False)
    try:
        objects = network.to_brian2()
        assert [len(objects[level]) for level in LEVELS] == [300, 100]
        np.testing.assert_equal(
            objects["entorhinal_inputs"].w[:], network.details.weights["entorhinal"].ravel()
        )
        np.testing.assert_equal(objects["added"].j[:], 370 + np.arange(100))
        assert objects["added"].clock.dt == objects["entorhinal"].clock.dt < 2 * brian2.ms
        np.testing.assert_allclose(objects["hippocampal"].V_[:], -0.065)
    finally:
        all_devices["spiking"].reinit()
        brian2.set_device("runtime")
