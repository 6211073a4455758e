"""Hippocampal inactivation: the drift, the thinning control and the experiment."""

import numpy as np
import pytest

import spiking
from networks.gridplacemap.experiments.inactivation import EXPERIMENT
from networks.gridplacemap.experiments.inactivation.measures import thin_spikes
from networks.gridplacemap.experiments.inactivation.protocol import draw_drift
from spiking.signals import Spikes


def test_stripes_lose_coherence_at_closed_form_rate():
    displacements = np.diff(draw_drift(2, 500_000, np.random.default_rng(0))[::250], axis=0)  # over 5 s
    coherence = np.cos(2 * np.pi * displacements / 20).mean()
    assert coherence == pytest.approx(np.exp(-2 * np.pi**2 * 2**2 * 5 / 20**2), abs=0.03)


def test_thinning_keeps_subset_with_reference_counts():
    rng = np.random.default_rng(0)
    spikes, reference = (
        Spikes(rng.permutation(np.repeat(range(4), counts)), np.sort(rng.random(sum(counts))), (0, 1), 4)
        for counts in ([400, 5, 0, 30], [200, 9, 3, 0])
    )
    thinned = thin_spikes(spikes, reference, rng)
    assert np.bincount(thinned.cells, minlength=4).tolist() == [200, 5, 0, 0]
    assert set(zip(thinned.cells, thinned.times, strict=True)) <= set(
        zip(spikes.cells, spikes.times, strict=True)
    )
    assert thinned.times.mean() == pytest.approx(0.5, abs=0.07)


def test_drift_removes_grids_and_inhibition_lowers_rates(trained_run):
    run = spiking.run(EXPERIMENT.name, start=trained_run, duration="150 s", bin_size="5 cm", drift="4 cm")
    gridness = {name: run.metrics[f"{name}.mec35.gridness"] for name in [*run.conditions, "thinned"]}
    assert max(gridness["inactivated"], gridness["drift"]) < 0.1
    assert min(gridness["baseline"], gridness["recovered"], gridness["thinned"]) > 0.3
    assert run.metrics["inhibition.mec35.mean_rate_hz"] < 0.7 * run.metrics["drift.mec35.mean_rate_hz"]
    np.testing.assert_equal(run.weights, trained_run.weights)
    EXPERIMENT.report(run, EXPERIMENT.parameters.resolve()).panels[0].draw()
