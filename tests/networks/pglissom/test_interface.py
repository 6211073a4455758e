"""Inputs, recorders and edits, on the small network's random weights."""

import numpy as np
import pytest

import spiking
from networks.pglissom import lowering, wiring
from networks.pglissom.network import GMAP_EXCITATION
from networks.pglissom.viewing.parameters import ViewingParameters
from spiking.errors import InputError
from spiking.job import Job
from spiking.network import Epoch
from spiking.signals import Trace
from spiking.simulation.simulator import Simulator, Trial
from spiking.workflows.prepare import prepare_job

BAR = np.zeros((46, 46))
BAR[20:24] = 1
POOLED_INHIBITION = "gmap:gmap:inhibitory"
DEFAULTS = ViewingParameters()


@pytest.fixture(scope="module")
def network(untrained_run):
    network = spiking.build_network("pglissom", start=untrained_run, smap_noise=0, gmap_noise=0, spread=0)
    _ = Simulator(network).program  # compiled here, so that the tests can assert that edits compile nothing
    return network


def record_traces(network, epochs, *names):
    run = spiking.simulate(network, epochs, record=names)
    assert run.timing["cached"]
    return [run["trial-1"].traces[name].values for name in names]


def record_output(network, *epochs):
    """Return GMAP's spikes as cells x steps. A sample precedes its step, so the last step is missing."""
    return record_traces(network, epochs or [Epoch("60 ms", {"image": BAR})], "gmap.y")[0][:, 1:]


def test_recorded_variables_obey_equations_with_scaled_projections(network):
    edited = network.scale({"gmap:gmap:*.decay": 2, "excitatory.weight": 0.5, "inhibitory.weight": 3})
    names = [f"gmap.{name}" for name in ("y", "v", "I_ext", "I_E", "I_C", "I_P")]
    y, v, external, excitation, columnar, pool = record_traces(
        edited, [Epoch("60 ms", {"image": BAR})], *names
    )
    assert y.sum() > 100
    lateral_input = network.projections[GMAP_EXCITATION].matrix.T @ y[:, 1:]
    np.testing.assert_allclose(excitation[:, 1:], np.exp(-3 / 2) * excitation[:, :-1] + lateral_input)
    pool_retention = np.exp(-DEFAULTS.gmap_decay_i / 2)
    np.testing.assert_allclose(pool[:, 1:], pool_retention * pool[:, :-1] + y[:, 1:].mean(axis=0))
    gains = 0.5 * DEFAULTS.gmap_gain_e, DEFAULTS.gmap_gain_c, -3 * DEFAULTS.gmap_gain_i
    u = external[:, 1:] + np.tensordot(gains, [excitation, columnar, pool], 1)[:, :-1]
    np.testing.assert_allclose(v[:, 1:], np.clip((u - 0.01) / 1.29, 0, 1), atol=1e-12)


def test_image_series_drive_and_lesion_take_effect_on_their_steps(network):
    frames, lesion = np.stack([BAR, BAR.T], axis=-1), np.arange(256) % 2
    epochs = [
        Epoch("3 ms", {"image": BAR}),
        Epoch("4 ms", {"image": BAR, "gmap.afferent_lesion": lesion}),
        Epoch(
            "9 ms", {"image": Trace(frames, 0.001, 0.003), "gmap.drive": Trace(np.array([0.2]), 0.002, 0.001)}
        ),
    ]
    [external] = record_traces(network, epochs, "gmap.I_ext")
    horizontal, vertical = (1.1 * x.ravel() @ network.projections["retina:gmap"].matrix for x in (BAR, BAR.T))
    blank = np.zeros(256)
    expected = [*[horizontal] * 3, *[horizontal * (1 - lesion)] * 4, blank]
    expected += [horizontal, horizontal + 0.2, horizontal, *[vertical] * 3, blank]
    np.testing.assert_allclose(external[:, 1:].T, expected, atol=1e-14)


def test_state_persists_across_epochs_and_chunks_until_reset(network, monkeypatch):
    expected = record_output(network)
    monkeypatch.setattr(lowering, "CHUNK_STEP_COUNT", 7)
    first = Epoch("23 ms", {"image": BAR})
    np.testing.assert_array_equal(record_output(network, first, Epoch("37 ms", {"image": BAR})), expected)
    restarted = record_output(network, first, Epoch("37 ms", {"image": BAR, "reset": 1}))[:, 23:]
    np.testing.assert_array_equal(restarted, expected[:, :36])
    assert (restarted != expected[:, 23:]).any()


def test_closed_loop_learning_matches_one_protocol(small_parameters):
    simulator = Simulator(spiking.build_network("pglissom.train", noise=0.02, **small_parameters))
    epochs = [Epoch("13 ms", {"image": BAR}), Epoch("4 ms"), Epoch("20 ms", {"image": BAR.T})]
    with Trial(simulator) as expected, Trial(simulator) as closed_loop:
        expected.run(*epochs)
        for epoch in epochs:
            weights = closed_loop.run(epoch).learned()
        np.testing.assert_equal(weights, expected.learned())
        spikes, expected_spikes = (trial.recording().spikes["smap"] for trial in (closed_loop, expected))
    assert len(spikes) > 100
    np.testing.assert_equal(vars(spikes), vars(expected_spikes))


def test_removed_and_added_projections_match_equivalent_gains(network):
    intact, lesioned = record_output(network), record_output(network.remove_projection(GMAP_EXCITATION))
    assert (intact != lesioned).any()
    np.testing.assert_array_equal(lesioned, record_output(network.scale({f"{GMAP_EXCITATION}.weight": 0})))
    matrix = network.projections[GMAP_EXCITATION].matrix
    cancelled = network.add_projection(
        "gmap:gmap", "excitatory", weight=-DEFAULTS.gmap_gain_e, connectivity=matrix
    )
    np.testing.assert_array_equal(record_output(cancelled), lesioned)
    columnar = network.projections["smap:gmap"]
    restored = network.remove_projection("columnar").add_projection("smap:gmap", "columnar", weight=0.1)
    assert restored.projections["smap:gmap"].decay == columnar.decay


def test_explicit_uniform_inhibition_matches_pooled_inhibition(network):
    explicit = network.replace_projection(POOLED_INHIBITION, connectivity=np.full((256, 256), 1 / 256))
    np.testing.assert_array_equal(record_output(explicit), record_output(network))
    assert (
        record_output(network.remove_projection(POOLED_INHIBITION)).sum() > 2 * record_output(network).sum()
    )


def test_equal_distance_shuffle_preserves_weight_at_each_distance(untrained_run, network):
    control = spiking.build_network("pglissom", start=untrained_run, shuffle="equal-distance")
    original, shuffled = (each.projections[GMAP_EXCITATION].matrix.toarray() for each in (network, control))
    positions = wiring.create_grid(np.arange(16)) @ [1, 1j]
    distances = np.rint(np.abs(positions[:, None] - positions))
    for distance in np.unique(distances):
        mask = distances == distance
        np.testing.assert_allclose((shuffled * mask).sum(axis=0), (original * mask).sum(axis=0))
    assert (shuffled == original)[original > 0].mean() < 0.4


def test_only_plastic_projections_learn_and_their_weights_can_start_a_network(small_parameters):
    network = spiking.build_network("pglissom.train", **small_parameters)
    edited = network.replace_projection("retina:smap", plastic=False).remove_projection("gmap:smap")
    run = spiking.simulate(
        edited.replace_projection(GMAP_EXCITATION, connectivity="all"), Epoch("15 ms", {"image": BAR})
    )
    learned = spiking.build_network("pglissom", start=run).projections
    assert (learned["retina:smap"].matrix != network.projections["retina:smap"].matrix).nnz == 0
    assert learned["gmap:smap"].matrix.nnz == 0
    lateral = learned[GMAP_EXCITATION].matrix.toarray()
    assert np.ptp(lateral) > 1e-4
    np.testing.assert_allclose(lateral.sum(axis=0), 1)


def test_packaged_experiment_takes_scale_factors_and_recorders(untrained_run):
    settings = {"start": untrained_run, "trials": 2, "steps": 50, "gain_a": 5}
    intact = spiking.run("pglissom.completion", record="gmap.y", **settings)["gap"]
    assert dict(intact.epochs) == {"trial-1": (0, 0.05), "trial-2": (0.05, 0.1)}
    assert intact.traces["gmap.y"].values.sum() == len(intact.spikes["gmap"].during((0, 0.099))) > 0
    blocked = spiking.run("pglissom.completion", scale={"afferent.weight": 0}, **settings)["gap"]
    assert len(blocked.spikes["gmap"]) == 0


def test_to_brian2_returns_wired_objects(network):
    import brian2

    import spiking.device  # noqa: F401  (registers the device)

    brian2.BrianLogger.suppress_name("unused_brian_object")  # running them would compile another program
    brian2.set_device("spiking", build_on_run=False)
    try:
        objects = network.to_brian2()
        assert len(objects["gmap_E"]) == network.projections[GMAP_EXCITATION].matrix.nnz
        assert objects["gmap"].gain_p[:] == DEFAULTS.gmap_gain_i
    finally:
        brian2.get_device().reinit()
        brian2.set_device("runtime")


@pytest.mark.parametrize(
    ("edit", "duration", "message"),
    [
        (lambda network: network.scale({"excitatory.delay": 2}), "5 ms", "no delay"),
        (
            lambda network: network.add_projection("smap:gmap", "inhibitory", weight=1),
            "5 ms",
            "comes from gmap",
        ),
        (
            lambda network: network.add_projection("gmap:gmap", "excitatory", weight=1, decay="9 ms"),
            "5 ms",
            "one decay",
        ),
        (lambda network: network, "0.1 ms", "covers no step"),
    ],
)
def test_unrepresentable_request_is_refused_before_training(edit, duration, message, monkeypatch):
    monkeypatch.delattr(Job, "trained")
    monkeypatch.setattr(Job, "program", lambda *arguments, **keywords: pytest.fail("Compiling started."))
    with pytest.raises(InputError, match=message):
        spiking.simulate(edit(spiking.build_network("pglissom")), Epoch(duration))


@pytest.mark.parametrize("option", [{"record": "gmap.v"}, {"scale": {"excitatory.weight": 2}}])
def test_connections_refuses_options_that_need_activity(option):
    with pytest.raises(InputError, match="simulates no activity"):
        spiking.run("pglissom.connections", **option)


@pytest.mark.parametrize("form", ["spiking", "rate"])
def test_key_of_trained_weights_excludes_readers_measures_and_figures(form):
    modules = prepare_job("pglissom.train", {}, form=form).find_dependencies().files
    assert {"networks.pglissom.equations", "networks.pglissom.experiments.train.stimuli"} <= modules.keys()
    excluded = ("reader", "measures", "figures", "plots", "claim", "viewing", "spiking.analysis", "io.tables")
    assert [name for name in modules if any(word in name for word in excluded)] == []
