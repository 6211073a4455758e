"""The wiring of Potjans and Diesmann 2014 with a tenth of the cells, for Brian2 and its peers."""

import numpy as np

# Table 5 of Potjans and Diesmann 2014. The order is L2/3e, L2/3i, L4e, L4i, L5e, L5i, L6e, L6i.
SIZES = np.round(np.array([20683, 5834, 21915, 5479, 4850, 1065, 14395, 2948]) / 10).astype(int)
BOUNDS = np.cumsum([0, *SIZES])
POPULATION_INDICES = np.repeat(np.arange(8), SIZES)
BACKGROUND_COUNTS = np.array([1600, 1500, 2100, 1900, 2000, 1900, 2900, 2100])
PROBABILITIES = np.array(  # by target and source
    [
        [0.101, 0.169, 0.044, 0.082, 0.032, 0.0, 0.008, 0.0],
        [0.135, 0.137, 0.032, 0.052, 0.075, 0.0, 0.004, 0.0],
        [0.008, 0.006, 0.050, 0.135, 0.007, 0.0003, 0.045, 0.0],
        [0.069, 0.003, 0.079, 0.160, 0.003, 0.0, 0.106, 0.0],
        [0.100, 0.062, 0.051, 0.006, 0.083, 0.373, 0.020, 0.0],
        [0.055, 0.027, 0.026, 0.002, 0.060, 0.316, 0.009, 0.0],
        [0.016, 0.007, 0.021, 0.017, 0.057, 0.020, 0.040, 0.225],
        [0.036, 0.001, 0.003, 0.001, 0.028, 0.008, 0.066, 0.144],
    ]
)


def draw_synapses():
    """Return the source and target index of each synapse."""
    rng = np.random.default_rng(1)
    sources, targets = [], []
    for (target, source), probability in np.ndenumerate(PROBABILITIES):
        synapse_count = round(-np.log1p(-probability) * SIZES[source] * SIZES[target])
        sources.append(rng.integers(BOUNDS[source], BOUNDS[source + 1], synapse_count))
        targets.append(rng.integers(BOUNDS[target], BOUNDS[target + 1], synapse_count))
    return np.concatenate(sources), np.concatenate(targets)
