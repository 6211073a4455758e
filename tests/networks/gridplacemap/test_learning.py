"""The spiking form against the authors' update, and what ``gridplacemap.learn`` stores."""

import signal

import numpy as np
import pandas as pd
import pytest

import spiking
from networks.gridplacemap import path_lowering
from networks.gridplacemap.experiments import training
from networks.gridplacemap.experiments.learn.figures import create_report
from networks.gridplacemap.experiments.learn.parameters import LearnParameters
from networks.gridplacemap.experiments.scores import get_path_and_arena
from networks.gridplacemap.populations import GRID_MAPS, LEVELS, MAPS
from networks.gridplacemap.stimuli import create_exploration_epoch
from spiking.analysis.spatial.grids import fit_lattice
from spiking.analysis.spatial.rate_maps import compute_rate_maps
from spiking.errors import InputError
from spiking.network import Epoch
from spiking.simulation.simulator import Simulator, Trial
from spiking.workflows.prepare import prepare_job

LEARN = "gridplacemap.learn"
SHORT = {"duration": "3 s", "bin_size": "20 cm"}
RECORDER = "mec35.V:3,7@10ms"


def simulate_authors_update(stripe_spikes, weights, step_count, learning_rate, dt=0.002):
    """The update of ModelDB 148035 in NumPy, in mV and s. Return the weights and each map spike's step."""
    w = [weights[level].copy() for level in LEVELS]
    a, g, x, q = np.zeros((4, 670))
    v, fired, spikes = np.full(400, -65.0), np.zeros(670, bool), []
    levels = list(zip(w, (slice(0, 270), slice(270, 570)), (slice(270, 570), slice(570, 670)), strict=True))
    stripe_steps = np.rint(stripe_spikes.times / dt)
    for step in range(step_count):
        a[fired] = x[fired] = q[fired] = 1
        drive = np.concatenate([(g[pre].reshape(len(m), 1, -1) @ m).ravel() for m, pre, _ in levels])
        others = q[270:].reshape(4, 100).sum(axis=1).repeat(100) - q[270:]
        block = 3.708 / (1 + np.exp(-0.0174 * v))
        v += dt * (0.5 * (-65 - v) - 25 * block * drive * v + 12.5 * others * (-70 - v))
        for m, pre, post in levels if learning_rate else ():
            x_pre, x_post = x[pre].reshape(len(m), -1, 1), x[post].reshape(len(m), 1, -1)
            m += dt * learning_rate * x_post * (x_pre - m * x_pre.sum(axis=1, keepdims=True))
        g += dt * (-g / 0.05 + 1000 * a * (1 - g))
        a, q, x = 0.6 * a, 0.8 * q, 0.96 * x
        fired = np.r_[np.zeros(270, bool), v >= -50]
        fired[stripe_spikes.cells[stripe_steps == step]] = True
        v[v >= -50] = -60
        spikes += [(step, cell) for cell in np.flatnonzero(fired[270:])]
    return dict(zip(LEVELS, w, strict=True)), spikes


def simulate_from_random_weights(epoch=None, **parameters):
    """Return the initial weights, the learned ones and the spikes. The default epoch is a whole trial."""
    network = spiking.build_network("gridplacemap", **parameters)
    path = network.details.trajectories.create_trajectory(0, network.job.rng("turn"))
    with Trial(Simulator(network), seed=1) as trial:
        trial.run(epoch or create_exploration_epoch(path))
        return network.details.weights, trial.learned(), trial.recording().spikes


def list_map_spikes(spikes):
    return sorted(
        (round(time / 0.002), 100 * index + cell)
        for index, name in enumerate(MAPS)
        for cell, time in zip(spikes[name].cells, spikes[name].times, strict=True)
    )


@pytest.fixture(scope="module")
def uninterrupted_run():
    return spiking.run(LEARN, trials=4, record=RECORDER, **SHORT)


@pytest.mark.usefixtures("exact_transmission", "authors_time_step")
@pytest.mark.parametrize("chunk_sample_count", [9000, 37])
def test_spikes_match_authors_update_across_chunks(monkeypatch, chunk_sample_count):
    monkeypatch.setattr(path_lowering, "CHUNK_SAMPLE_COUNT", chunk_sample_count)
    initial, _, spikes = simulate_from_random_weights(duration="2 s", learning_rate=0)
    expected = simulate_authors_update(spikes["stripe"], initial, 1000, 0)[1]
    assert len(expected) > 2000 and list_map_spikes(spikes) == expected


@pytest.mark.usefixtures("authors_time_step")
def test_approximate_learning_matches_authors_update():
    initial, weights, spikes = simulate_from_random_weights(duration="10 s", size="full")
    expected, expected_spikes = simulate_authors_update(spikes["stripe"], initial, 5000, 0.001)
    assert len(list_map_spikes(spikes)) == pytest.approx(len(expected_spikes), rel=0.02)
    for level in LEVELS:
        change = np.linalg.norm(expected[level] - initial[level])
        assert np.linalg.norm(weights[level] - expected[level]) < 0.06 * change


@pytest.mark.usefixtures("authors_time_step")
def test_stripe_cells_are_poisson_at_published_rate():
    x, y = 13.0, -31.0
    spikes = simulate_from_random_weights(Epoch("100 s", {"position": [f"{x} cm", f"{y} cm"]}))[2]
    counts = np.bincount(spikes["stripe"].cells, minlength=270)
    s, d, k = np.meshgrid([20, 35, 50], np.radians(range(-90, 90, 10)), range(5), indexing="ij")
    u = (x * np.cos(d) + y * np.sin(d) - k * s / 5) % s
    expected = (100 * 1000 / s * np.exp(-(np.minimum(u, s - u) ** 2) / (2 * (0.07 * s) ** 2))).ravel()
    z = ((counts - expected) / np.sqrt(expected))[expected > 20]
    assert abs(z.mean()) < 0.3 and 0.8 < z.std() < 1.2 and counts[expected < 0.01].sum() < 2


def test_grid_and_place_cells_are_learned(trained_run):
    """The spacing is that of the fields, 2/sqrt(3) times the stripes' wavelength."""
    metrics = trained_run.metrics
    for name, spacing in zip(GRID_MAPS, [23.09, 40.41, 57.74], strict=True):
        assert metrics[f"{name}.grid_cells"] >= 60
        assert metrics[f"{name}.gridness"] > metrics[f"{name}.first_gridness"] + 0.3
        assert metrics[f"{name}.spacing_cm"] == pytest.approx(spacing, abs=2.5)
    assert metrics["place.information_bits"] > 2.5 and metrics["stripe.theta_cells"] < 5
    assert "5 times faster" in metrics["note"]
    np.testing.assert_allclose(trained_run.weights["entorhinal"].sum(axis=1), 1, atol=0.15)


def test_stored_maps_match_stored_spikes_and_path(trained_run):
    recording = trained_run["trial-3"]
    maps = compute_rate_maps(recording.spikes["mec35"], *get_path_and_arena(recording))
    np.testing.assert_allclose(maps, recording.arrays["mec35.maps"], rtol=1e-5, atol=1e-9)
    assert fit_lattice(maps[7], 2.5).gridness == pytest.approx(recording.arrays["mec35.gridness"][-1, 7])
    assert np.isnan(maps[0]).mean() == pytest.approx(1 - trained_run.metrics["path.coverage"])


def test_conditions_have_own_path_epoch_and_recording(uninterrupted_run):
    first, last = uninterrupted_run.conditions.values()
    assert not np.array_equal(first.traces["position"].values, last.traces["position"].values)
    for recording in (first, last):
        trace = recording.traces["mec35.V"]
        assert recording.epochs["exploration"] == (0, 3) and trace.window == pytest.approx((0, 3))
        assert trace.unit == "V" and trace.values.shape == (2, 300)
        assert trace.values[0, 0] == -0.065 and -0.055 < trace.values.max() < -0.05
    assert not np.array_equal(first.traces["mec35.V"].values, last.traces["mec35.V"].values)


def test_start_continues_exactly(tmp_path, uninterrupted_run):
    """Standalone Brian2 cannot store and restore what it has learned."""
    spiking.run(LEARN, trials=3, **SHORT).save(tmp_path)
    continued = spiking.run(LEARN, trials=1, start=tmp_path, **SHORT)
    np.testing.assert_equal(continued.weights, uninterrupted_run.weights)
    np.testing.assert_equal(
        continued["trial-1"].spikes["place"].times, uninterrupted_run["trial-4"].spikes["place"].times
    )
    with pytest.raises(InputError, match="same direction_step"):
        spiking.run(LEARN, start=tmp_path, direction_step="45 deg")


def test_killed_run_resumes_from_checkpoint(toy_lab, monkeypatch, uninterrupted_run):
    options = {"trials": 4, "record": RECORDER, **SHORT}
    script = f"""
import os, signal, spiking
from networks.gridplacemap.experiments import training
def kill_on_third_trial(*arguments, calls=[], start_trial=training.start_trial, **options):
    calls.append(None)
    if len(calls) == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return start_trial(*arguments, **options)
training.start_trial = kill_on_third_trial
spiking.run({LEARN!r}, out="run", **{options})"""
    assert toy_lab.start_python("-c", script).wait() == -signal.SIGKILL
    calls, start_trial = [], training.start_trial

    def count_trial(*arguments, **keywords):
        calls.append(None)
        return start_trial(*arguments, **keywords)

    monkeypatch.setattr(training, "start_trial", count_trial)
    monkeypatch.setattr("spiking.plots.report.write_report", lambda *arguments: None)
    resumed = spiking.run(LEARN, out="run", **options)
    assert len(calls) == 2 and resumed.metrics == uninterrupted_run.metrics
    np.testing.assert_equal(resumed.weights, uninterrupted_run.weights)
    for name, expected in uninterrupted_run.conditions.items():
        np.testing.assert_equal(resumed[name].spikes["mec20"].times, expected.spikes["mec20"].times)
        np.testing.assert_equal(resumed[name].traces["mec35.V"].values, expected.traces["mec35.V"].values)


@pytest.mark.parametrize("experiment", ["learn", "spectral-spacing", "septum"])
def test_weights_key_ignores_readers_measures_and_figures(experiment):
    modules = prepare_job(f"gridplacemap.{experiment}", {}).find_dependencies().files
    assert {"networks.gridplacemap.equations", "networks.gridplacemap.stimuli"} <= modules.keys()
    unrelated = ("tracking", "readers", "tables", "measures", "figures", "plots", "claims")
    assert not [name for name in modules if set(name.split(".")) & set(unrelated)]


def test_exported_tables_give_stored_scores(cli, tmp_path, trained_run):
    run = spiking.run(LEARN, trials=1, duration="40 s", start=trained_run)
    run.save(tmp_path / "run")
    cli("export", tmp_path / "run", "--to", "csv")
    positions, spikes = (pd.read_csv(tmp_path / "run" / name) for name in ("positions.csv", "spikes.csv"))
    assert list(positions) == ["condition", "time_s", "x_cm", "y_cm"] and len(positions) == 2000
    place_spikes = spikes[spikes["population"] == "place"]
    cell = place_spikes["cell"].mode()[0]
    place_spikes[place_spikes["cell"] == cell].to_csv(tmp_path / "cell.csv", index=False)
    metrics = spiking.score_spatial(
        tmp_path / "cell.csv", path=tmp_path / "run/positions.csv", shuffles=20, jobs=1
    ).metrics
    expected = run["trial-1"].arrays["place.information_bits"][-1, cell]
    assert (
        metrics["information_bits"] == pytest.approx(expected, rel=0.05) and metrics["spikes_off_path"] == 0
    )


def test_report_draws_grid_cells_on_one_colour_scale(trained_run):
    figures = {
        panel.name: panel.draw() for panel in create_report(trained_run, LearnParameters.resolve()).panels
    }
    assert list(figures) == [
        "grid_cells",
        "place_cells",
        "development",
        "first_trial",
        "stripe_cells",
        "theta",
    ]
    images = [
        image
        for name in ("grid_cells", "first_trial")
        for axes in figures[name].axes
        for image in axes.images
    ]
    limits = [image.get_clim() for image in images if image.get_clim()[0] == 0]
    assert len(limits) == 12 and len(set(limits)) == 1 and limits[0][1] > 5
