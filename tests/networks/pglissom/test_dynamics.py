"""The compiled equations against the published recurrences, written with NumPy."""

from dataclasses import replace

import numpy as np
import pytest

import spiking
from networks.pglissom import wiring
from networks.pglissom.experiments.train import protocol as training
from networks.pglissom.experiments.train.parameters import TrainingParameters
from networks.pglissom.experiments.train.stimuli import render_training_images
from networks.pglissom.lowering import MAX_IMAGE_COUNT, get_initial_weights
from networks.pglissom.rate.transfer import TABLE_INPUTS, compute_adaptation_slope, measure_transfer_tables
from spiking.network import Epoch
from spiking.workflows.prepare import prepare_job

NOISE_FREE = {"smap_noise": 0, "gmap_noise": 0, "spread": 0}


def simulate_reference(weights, images, settings):
    """Return each step's spikes and the last weights. Traces belong to the source cells."""
    w = {name: matrix.toarray() for name, matrix in weights.items()}
    is_connected = {name: matrix > 0 for name, matrix in w.items()}
    spikes = {layer: [] for layer in settings}
    for x in images.toarray():
        zeros = {layer: np.zeros(len(w[f"{layer}_E"])) for layer in settings}
        s_e, s_i, s_c, r, count = (dict(zeros) for _ in range(5))
        last_spike = {layer: cells - 1000 for layer, cells in zeros.items()}
        afferent = {layer: x @ w[f"{layer}_A"] for layer in settings}
        for t in range(settings["gmap"]["steps"]):
            y = {}
            for layer, other in [("smap", "gmap"), ("gmap", "smap")]:
                c = settings[layer]
                inhibition = s_i[layer] @ w["smap_I"] if layer == "smap" else s_i[layer].mean()
                u = c["gain_a"] * afferent[layer] + c["gain_c"] * s_c[other] @ w[f"{layer}_C"]
                u += c["gain_e"] * s_e[layer] @ w[f"{layer}_E"] - c["gain_i"] * inhibition
                v = np.clip((u - c["delta"]) / (c["beta"] - c["delta"]), 0, 1)
                threshold = max(c["floor"], c["fraction"] * v.max()) + c["tau"] * r[layer]
                y[layer] = (v > threshold) & (t - last_spike[layer] > c["kappa"])
            for layer, c in settings.items():
                for trace, kind in [(s_e, "e"), (s_i, "i"), (s_c, "c"), (r, "r")]:
                    trace[layer] = y[layer] + trace[layer] * np.exp(-c[f"decay_{kind}"])
                last_spike[layer] = np.where(y[layer], t, last_spike[layer])
                count[layer] = count[layer] + y[layer]
                spikes[layer].append(y[layer])
        rate = {"retina": x} | {layer: n / settings[layer]["steps"] for layer, n in count.items()}
        for name, source in wiring.WEIGHT_SOURCES.items():
            alpha = settings[name[:4]].get(f"alpha_{name[-1].lower()}", 0)
            w[name] += alpha * np.outer(rate[source], rate[name[:4]]) * is_connected[name]
            w[name] /= w[name].sum(axis=0)
    return spikes, w


def render_images(count):
    return render_training_images(count, 1000, 0.45, TrainingParameters(), np.random.default_rng(0))


def present_images(network, images):
    duration = network.parameters.steps * network.time_step
    return spiking.simulate(network, [Epoch(duration, {"image": x, "reset": 1}) for x in images.toarray()])


def get_spike_steps(run, layer, step=1e-3):
    spikes = run["trial-1"].spikes[layer]
    return np.c_[np.rint(spikes.times / step), spikes.cells]


def test_training_matches_reference_through_protocol_and_image_source(small_parameters):
    network = spiking.build_network("pglissom.train", gmap_gain_i=0.3, smap_alpha_e=0.03, **small_parameters)
    initial_weights, images = get_initial_weights(network), render_images(40)
    expected_spikes, expected_weights = simulate_reference(initial_weights, images, network.details)
    run = present_images(network, images)
    for layer, expected in expected_spikes.items():
        assert np.sum(expected) > 2000
        np.testing.assert_array_equal(get_spike_steps(run, layer), np.argwhere(expected))
    for arrays in (run.weights, training.learn_images(network.job, network, images, "")):
        for name, learned in wiring.deserialize_weights(arrays).items():
            assert np.abs(expected_weights[name] - initial_weights[name]).max() > 1e-3
            np.testing.assert_allclose(learned.toarray(), expected_weights[name], atol=1e-12)


@pytest.mark.parametrize("firing", ["bursts", "single-spikes"])
def test_viewing_with_pruned_weights_matches_reference(untrained_run, firing):
    weights, images = wiring.deserialize_weights(untrained_run.weights), render_images(3)
    weights["gmap_E"] = wiring.select_synapses(weights["gmap_E"], weights["gmap_E"].data > 0.004)
    start = replace(untrained_run, weights=wiring.serialize_weights(weights))
    network = spiking.build_network("pglissom", start=start, firing=firing, steps=80, gain_a=2, **NOISE_FREE)
    run = present_images(network, images)
    for layer, expected in simulate_reference(weights, images, network.details)[0].items():
        assert np.sum(expected) > 200
        np.testing.assert_array_equal(get_spike_steps(run, layer), np.argwhere(expected))


def test_isolated_cell_period_matches_closed_form(untrained_run):
    network = spiking.build_network("pglissom", start=untrained_run, smap_noise=0)
    period = np.log(1 + 0.65 * np.exp(0.2) / TABLE_INPUTS) / 0.2
    period = np.maximum(period, 5)[is_driven := TABLE_INPUTS > 0.05]
    rates = measure_transfer_tables(network)["smap"][is_driven]
    assert np.all((1 / np.ceil(period) - 0.005 < rates) & (rates < 1 / np.floor(period) + 0.005))


def test_adaptation_slope_is_that_of_firing_probability_unless_it_would_overshoot():
    noise = np.linspace(-0.0125, 0.0125, 100_001)
    first, second = ((0.02 + noise > 0.012 * r).mean() for r in (1, 2))
    assert compute_adaptation_slope(0.012, 0.0125, 0.04) == pytest.approx(first - second, abs=1e-4)
    assert compute_adaptation_slope(0.65, 0.06, 0.2) == compute_adaptation_slope(0.65, 0, 0.2) == np.exp(-0.2)


@pytest.mark.parametrize("trials", [0, 1, 1000, 6001, 23_000, 40_000])
def test_blocks_cover_every_image_and_reduce_afferent_learning_from_image_23000(trials):
    parameters, blocks = TrainingParameters(), training.divide_into_blocks(trials)
    assert all(0 < count <= MAX_IMAGE_COUNT for _, count in blocks)
    alphas = [training.get_stage_settings(parameters, stage)["gmap"]["alpha_a"] for stage, _ in blocks]
    expected = parameters.gmap_alpha_a * np.where(np.arange(trials) < 23_000, 1, parameters.late_learning)
    np.testing.assert_array_equal(np.repeat(alphas, [count for _, count in blocks]), expected)


def test_interrupted_training_resumes_to_same_weights_and_traces(small_parameters, tmp_path, monkeypatch):
    job = prepare_job("pglissom.train", small_parameters | {"trials": 1100}, record="retina.V:1000@15ms")
    expected = training.simulate(job)
    labels, learn_images = [], training.learn_images

    def interrupt_second_block(job, network, images, label):
        labels.append(label)
        if labels == ["block 0", "block 1"]:
            raise KeyboardInterrupt
        return learn_images(job, network, images, label)

    monkeypatch.setattr(training, "learn_images", interrupt_second_block)
    job = replace(job, checkpoint_directory=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        training.simulate(job)
    resumed = training.simulate(job)
    assert labels == ["block 0", "block 1", "block 1"]
    for name, values in expected.weights.items():
        np.testing.assert_array_equal(resumed.weights[name], values)

    recording = resumed.conditions["trained"]
    assert dict(recording.epochs) == {"block-1": (0, 15), "block-2": (15, 16.5)}
    last_images = render_training_images(100, 1000, 0.45, job.parameters, job.rng("images", 1))
    samples = recording.traces["retina.V"].values[0]
    assert samples[1001:].any()
    np.testing.assert_array_equal(samples[1001:], last_images.toarray()[:-1, 1000])
    np.testing.assert_array_equal(samples, expected.conditions["trained"].traces["retina.V"].values[0])


def test_step_duration_changes_neither_weights_nor_spikes(small_parameters):
    results = []
    for step in ("1ms", "0.01ms", "370ms"):
        network = spiking.build_network("pglissom.train", step=step, **small_parameters)
        run = present_images(network, render_images(10))
        spike_steps = get_spike_steps(run, "gmap", network.time_step)
        assert len(spike_steps) > 100
        results.append(np.append(run.weights["gmap_E.data"], spike_steps))
    np.testing.assert_array_equal(results[1:], [results[0]] * 2)
