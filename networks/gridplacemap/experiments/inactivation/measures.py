"""Gridness and firing rate in each condition, over all the cells of each entorhinal map."""

import numpy as np

from networks.gridplacemap.experiments.inactivation.parameters import CONDITIONS, InactivationParameters
from networks.gridplacemap.experiments.scores import (
    compute_mean,
    compute_run_metrics,
    get_path_and_arena,
    get_scores,
)
from networks.gridplacemap.populations import GRID_MAPS
from spiking.analysis.spatial.grids import fit_lattices
from spiking.analysis.spatial.rate_maps import compute_rate_maps
from spiking.result import Run
from spiking.signals import Metrics, Spikes

SCORES = ("gridness", "mean_rate_hz", "peak_rate_hz")


def compute_metrics(run: Run, parameters: InactivationParameters) -> Metrics:
    # With starting weights nothing learns, so no note on the learning rate applies.
    metrics = compute_run_metrics(
        run, parameters.model_copy(update={"learning_rate": 0} if run.start else {})
    )
    path, arena = get_path_and_arena(run["baseline"])
    rng = np.random.default_rng(run.seed)
    for name in GRID_MAPS:
        for condition in CONDITIONS:
            metrics |= {
                f"{condition}.{name}.{score}": compute_mean(get_scores(run[condition], name, score)[-1])
                for score in SCORES
            }
        thinned = thin_spikes(run["baseline"].spikes[name], run["inactivated"].spikes[name], rng)
        gridness = fit_lattices(compute_rate_maps(thinned, path, arena), arena.bin_cm)[:, 0]
        metrics[f"thinned.{name}.gridness"] = compute_mean(gridness)
    return metrics


def thin_spikes(spikes: Spikes, reference: Spikes, rng: np.random.Generator) -> Spikes:
    """Delete random spikes until no cell has more than it has in ``reference``."""
    order = np.lexsort((rng.random(len(spikes)), spikes.cells))
    cells = spikes.cells[order]
    ranks = np.arange(len(cells)) - cells.searchsorted(cells)
    indices = np.sort(order[ranks < np.bincount(reference.cells, minlength=spikes.size)[cells]])
    return Spikes(spikes.cells[indices], spikes.times[indices], spikes.window, spikes.size)
