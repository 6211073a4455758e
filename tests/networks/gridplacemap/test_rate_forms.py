"""The reduced, shunting and Spectral Spacing models."""

from dataclasses import replace

import numpy as np
import pytest

import spiking
from networks.gridplacemap.experiments.learn import counterpart
from networks.gridplacemap.experiments.learn.figures import create_comparison_panels
from networks.gridplacemap.experiments.scores import get_path_and_arena
from networks.gridplacemap.experiments.septum import EXPERIMENT as SEPTUM
from networks.gridplacemap.experiments.septum.parameters import CONDITIONS
from networks.gridplacemap.experiments.spectral_spacing import EXPERIMENT as SPECTRAL_SPACING
from networks.gridplacemap.experiments.spectral_spacing.parameters import GROUPS
from spiking.analysis.agreement import rate_agreement
from spiking.errors import InputError
from spiking.workflows.prepare import prepare_job

LEARN = "gridplacemap.learn"


@pytest.fixture(scope="module")
def comparison(trained_run):
    return spiking.compare(LEARN, start=trained_run, duration="150 s", trials=8, learning_seeds=0)


def test_reduced_form_predicts_spike_counts_unless_shuffled(comparison):
    metrics = comparison.metrics
    assert metrics["r_squared"] > 0.9 and metrics["slope"] == pytest.approx(1, abs=0.1)
    assert metrics["shuffled.r_squared"] < 0 < 0.4 < metrics["shunting.r_squared"] < 0.9
    create_comparison_panels(comparison)[0].draw()


def test_wrong_gain_is_rejected(comparison, trained_run):
    job = prepare_job(LEARN, {"duration": "150 s", "grid_drop": "3 mV"}, form="rate", start=trained_run)
    assert rate_agreement(counterpart.compute_response(job, 0).rates, comparison.counts).r_squared < 0.5


def test_sampled_spikes_follow_rates(comparison, monkeypatch):
    sampled_spikes = []
    monkeypatch.setattr(
        counterpart, "merge_spikes", lambda parts: sampled_spikes.extend(parts) or sampled_spikes[0]
    )
    job = replace(comparison.job, form="rate")
    time_course = counterpart.compute_response(job, 0).courses["mec20, cell 0"]
    counts = np.histogram(sampled_spikes[0].select_cells(0).times, np.arange(0, 120.1, 0.5))[0]
    assert counts.sum() == pytest.approx(0.5 * time_course.values.sum(), rel=0.25)
    assert np.corrcoef(counts, time_course.values)[0, 1] > 0.7


@pytest.mark.parametrize("model", ["reduced", "shunting"])
def test_rate_form_learns_grids(model):
    run = spiking.run(LEARN, form="rate", rate_model=model, trials=2)
    assert run.metrics["mec35.grid_cells"] > 40
    assert run.metrics["mec35.spacing_cm"] == pytest.approx(40.4, abs=2)
    assert ("note" in run.metrics) == (model == "reduced") and "mec35.theta_cells" not in run.metrics
    with pytest.raises(InputError, match="rate form has none"):
        run["trial-2"].spikes["mec35"]


def test_spectral_cells_match_reference():
    parameters = {"trials": 1, "duration": "4 s", "weight_interval": 0, "bin_size": "20 cm"}
    job = prepare_job("gridplacemap.spectral-spacing", parameters)
    run = spiking.run("gridplacemap.spectral-spacing", **parameters)
    start = job.rng("weights", "entorhinal").uniform(0, 0.1, (72, 250))
    s, d, k = (
        a.ravel() for a in np.meshgrid([20, 35], np.radians(range(-90, 90, 20)), range(4), indexing="ij")
    )
    w, v, z, total = start.copy(), np.zeros(250), np.ones(250), 0
    mu = np.linspace(1, 0.1, 10).repeat(25)
    for step, (x, y) in enumerate(get_path_and_arena(run["trial-1"])[0].xy.repeat(10, axis=0)):
        u = (x * np.cos(d) + y * np.sin(d) - k * s / 4) % s
        stripes = np.where(s == 20, 1, 0.91) * np.exp(-(np.minimum(u, s - u) ** 2) / (2 * (0.0884 * s) ** 2))
        f, output = 15 * np.maximum(v, 0) ** 2, np.maximum(v - 0.1, 0) ** 2
        others = output.reshape(10, 25).sum(axis=1).repeat(25) - output
        v = v + 0.02 * mu * (-3 * v + (1 - v) * (stripes @ w + f * z) - (0.5 + v) * 1.5 * others)
        z = z + 0.02 * 0.2 * (1 - z - z * f**2)
        w += 0.002 * 0.2 * output * (stripes[:, None] - w * stripes.sum())
        total += output * (step % 10 == 0)
    assert np.linalg.norm(run.weights["entorhinal"][0] - w) < 0.01 * np.linalg.norm(w - start)
    rates = np.concatenate([run["trial-1"].rates[group].values for group in GROUPS])
    np.testing.assert_allclose(rates, 2000 * total / 200, rtol=0.02, atol=0.01)


def test_slower_cells_learn_wider_grids():
    run = spiking.run("gridplacemap.spectral-spacing", trials=6, score_every=6)
    assert run.metrics["slow.spacing_cm"] > 1.4 * run.metrics["fast.spacing_cm"]
    assert run.metrics["slowest.grid_cells"] >= 15
    SPECTRAL_SPACING.report(run, SPECTRAL_SPACING.parameters.resolve()).panels[0].draw()


def test_grids_collapse_during_inactivation_and_recover():
    run = spiking.run("gridplacemap.septum", score_every=5)
    before, during, after = (run.metrics[f"{name}.gridness"] for name in CONDITIONS)
    assert list(run["inactivated"].arrays["scored_trials"]) == [1, 2, 5, 10, 12, 13, 14]
    assert during < 0.1 and min(before, after) > 0.3
    _, one_cell = (panel.draw() for panel in SEPTUM.report(run, SEPTUM.parameters.resolve()).panels)
    rate_maps = [axes.images[0] for axes in one_cell.axes[:3]]
    assert {image.get_clim() for image in rate_maps} == {
        (0, max(image.get_array().max() for image in rate_maps))
    }
