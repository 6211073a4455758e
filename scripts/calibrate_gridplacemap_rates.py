"""Fits the constants of GridPlaceMap's rate forms, and prints them for networks/gridplacemap/parameters.py.

The spikes come from synthetic paths at seeds 101 and 102, which no comparison or claim uses.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

import spiking
from networks.gridplacemap.experiments.learn.counterpart import compute_response
from networks.gridplacemap.populations import GRID_MAPS, MAPS
from spiking.workflows.prepare import prepare_job

EXPERIMENT = "gridplacemap.learn"
PATH_PARAMETERS = {"arena": "rectangle", "duration": "60 s"}
TRIAL_COUNT = 40


def create_calibration_set(seed, size):
    """Return a job with trained weights, and its mean spiking rates by population."""
    job = prepare_job(
        EXPERIMENT, PATH_PARAMETERS, seed=seed, start=spiking.run(EXPERIMENT, seed=seed, size=size)
    )
    trials = [compute_response(job, index).rates for index in range(TRIAL_COUNT)]
    return job, {name: np.mean([trial[name] for trial in trials], axis=0) for name in trials[0]}


def compute_rate_pairs(calibration_sets, populations, overrides):
    """Return the rate form's rates and the spiking rates, as two rows."""
    pairs = []
    for job, spiking_rates in calibration_sets:
        rates = compute_response(replace(job, form="rate").but(**overrides), 0).rates
        pairs += [[rates[name].ravel(), spiking_rates[name].ravel()] for name in populations]
    return np.hstack(pairs)


def fit_level(calibration_sets, kind, populations, fixed_values):
    """Return ``fixed_values`` with the fitted margin and drop of the ``"grid"`` or ``"place"`` cells."""

    def create_overrides(point):
        return fixed_values | {f"{kind}_margin": float(point[0]), f"{kind}_drop": float(point[1])}

    def compute_residuals(point):
        return np.subtract(*compute_rate_pairs(calibration_sets, populations, create_overrides(point)))

    fit = least_squares(compute_residuals, [3, 7.5], bounds=([0, 2], [10, 30]), diff_step=1e-3, ftol=1e-3)
    return create_overrides(fit.x)


def main():
    calibration_sets = [create_calibration_set(101, "full"), create_calibration_set(102, "quick")]
    values = fit_level(calibration_sets, "grid", GRID_MAPS, {})
    values = fit_level(calibration_sets, "place", ["place"], values)
    outputs, rates = compute_rate_pairs(
        calibration_sets, MAPS, {"rate_model": "shunting", "shunting_full_rate": 1.0}
    )
    for name, value in (values | {"shunting_full_rate": outputs @ rates / (outputs @ outputs)}).items():
        print(f"{name} = {value:.2f}")


if __name__ == "__main__":
    main()
