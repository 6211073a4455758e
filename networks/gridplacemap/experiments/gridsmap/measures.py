"""The counts of hexagonal and square grids."""

from networks.gridplacemap.experiments.scores import (
    compute_mean,
    compute_median,
    compute_run_metrics,
    count_square_cells,
    get_grid_spacings,
    get_last_recording,
    get_scores,
)
from networks.gridplacemap.gridsmap.parameters import GridsMapParameters
from spiking.result import Run
from spiking.signals import Metrics


def compute_metrics(run: Run, parameters: GridsMapParameters) -> Metrics:
    recording = get_last_recording(run)
    spacings, gridness = get_grid_spacings(recording, "mec"), get_scores(recording, "mec", "gridness")
    return compute_run_metrics(run, parameters) | {
        "mec.grid_cells": len(spacings),
        "mec.square_cells": count_square_cells(recording, "mec"),
        "mec.spacing_cm": compute_median(spacings),
        "mec.gridness": compute_mean(gridness[-1]),
        "mec.first_gridness": compute_mean(gridness[0]),
        "mec.mean_rate_hz": compute_mean(recording.rates["mec"].values),
    }
