"""A smooth interpolation of the rates that isolated cells gave for sampled inputs."""

from dataclasses import dataclass

import numpy as np

UNIT_COUNT = 16
MAX_ITERATIONS = 60
WEIGHT_PENALTY = 0.1
"""In units of log likelihood. It keeps the function smooth where samples are few."""
MIN_INTERVAL_PAIRS = 3


@dataclass(frozen=True, eq=False)
class TransferFunction:
    """rate = scale ln(1 + exp(a . h)) and CV^2 = b . h, where h = (tanh(W (features, 1)), 1)."""

    features: np.ndarray
    """Their names."""
    hidden_weights: np.ndarray
    """W, as units x (features + 1)."""
    rate_weights: np.ndarray
    irregularity_weights: np.ndarray
    scale: np.ndarray

    def compute_rates(self, features: np.ndarray) -> np.ndarray:
        """Return the rate in Hz for each row of ``features``."""
        hidden = _compute_hidden_units(_append_ones(features), self.hidden_weights)
        return self.scale * np.logaddexp(0, hidden @ self.rate_weights)


@dataclass(frozen=True, eq=False)
class Samples:
    """What isolated cells did, each under stationary input of its own."""

    features: np.ndarray
    rates: np.ndarray
    squared_cvs: np.ndarray
    interval_pair_counts: np.ndarray


def fit_transfer_function(
    names: list[str], samples: Samples, max_rate: float, rng: np.random.Generator
) -> TransferFunction:
    """Maximise the Poisson likelihood of the rates. Those far above ``max_rate`` count for little."""
    sample_weights = 1 / (1 + (samples.rates / max_rate) ** 4)
    whitening = _compute_whitening(samples.features, sample_weights * (0.01 + (samples.rates > 0)))
    inputs, scale = _append_ones(samples.features) @ whitening, max_rate / 10
    hidden_weights, rate_weights = _maximise_likelihood(
        inputs, samples.rates / scale, scale * sample_weights, rng
    )
    hidden = _compute_hidden_units(inputs, hidden_weights)
    counts = samples.interval_pair_counts
    precision = np.sqrt(counts * (counts >= MIN_INTERVAL_PAIRS)) * sample_weights
    # A ridge toward Poisson firing decides CV^2 where cells fired too seldom to show it.
    offsets = np.linalg.solve(
        hidden.T @ (precision[:, None] * hidden) + np.eye(UNIT_COUNT + 1),
        hidden.T @ (precision * (samples.squared_cvs - 1)),
    )
    offsets[-1] += 1
    return TransferFunction(
        np.array(names, str), hidden_weights @ whitening.T, rate_weights, offsets, np.array(scale)
    )


def _append_ones(rows: np.ndarray) -> np.ndarray:
    return np.column_stack([rows, np.ones(len(rows))])


def _compute_hidden_units(inputs: np.ndarray, hidden_weights: np.ndarray) -> np.ndarray:
    return _append_ones(np.tanh(inputs @ hidden_weights.T))


def _compute_whitening(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the map of (features, 1) to uncorrelated unit variables and 1.

    Cells fire only where excitation and inhibition nearly balance, and this stretches that thin slab.
    """
    mean = np.average(features, 0, weights)
    spread = np.sqrt(np.average((features - mean) ** 2, 0, weights))
    spread[spread <= 1e-9 * np.abs(mean)] = np.inf
    standardised = (features - mean) / spread * np.sqrt(weights / weights.sum())[:, None]
    variances, axes = np.linalg.eigh(standardised.T @ standardised)
    rotation = axes / np.sqrt(variances + 1e-3) / spread[:, None]
    return np.block([[rotation, np.zeros((len(mean), 1))], [-mean @ rotation, np.ones(1)]])


def _maximise_likelihood(
    inputs: np.ndarray, counts: np.ndarray, sample_weights: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Fisher scoring with Levenberg-Marquardt damping, which needs far fewer steps than gradient descent."""
    split = UNIT_COUNT * inputs.shape[1]

    def evaluate(parameters: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        hidden = _compute_hidden_units(inputs, parameters[:split].reshape(UNIT_COUNT, -1))
        means = np.logaddexp(0, hidden @ parameters[split:]) + 1e-9
        loss = (
            sample_weights @ (means - counts * np.log(means)) + WEIGHT_PENALTY * parameters @ parameters / 2
        )
        return loss, hidden, means

    parameters = rng.normal(0, 0.5 / np.sqrt(inputs.shape[1]), split + UNIT_COUNT + 1)
    damping, identity = 100.0, np.eye(len(parameters))
    loss, hidden, means = evaluate(parameters)
    for _ in range(MAX_ITERATIONS):
        slopes = parameters[split:-1] * (1 - hidden[:, :-1] ** 2)
        precision = np.sqrt(sample_weights / means)
        jacobian = np.column_stack([(slopes[:, :, None] * inputs[:, None]).reshape(-1, split), hidden])
        jacobian *= (precision * -np.expm1(-means))[:, None]
        gradient = jacobian.T @ (precision * (means - counts)) + WEIGHT_PENALTY * parameters
        information = jacobian.T @ jacobian + WEIGHT_PENALTY * identity
        while damping < 1e12:
            proposal = parameters - np.linalg.solve(information + damping * identity, gradient)
            if (result := evaluate(proposal))[0] < loss:
                parameters, (loss, hidden, means), damping = proposal, result, damping / 4
                break
            damping *= 4
    return parameters[:split].reshape(UNIT_COUNT, -1), parameters[split:]
