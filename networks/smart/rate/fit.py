"""Fits the reduced model's transfer functions to rates that the spiking circuit gave.

A function fitted to recorded inputs alone mistakes effects for causes: the inhibition that follows a volley
seems to excite. So that fit is only the start. The rest is gradient descent through the closed loop, which
settles as in ``equations.REDUCED``.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from networks.smart.rate.constants import FAST_HZ, SIGNALS, SIZE_HZ, TERM_COUNT, WIDTH_HZ
from spiking.result import Arrays

RATE_SCALE_HZ = 100.0
MAX_LOG_GAIN = 4.0
BATCH_SIZE, SAMPLE_COUNT = 12, 512
STEP_COUNT, STEP_SIZE = 20, 0.3
"""The steps for which the loop runs, and the length of each in time constants."""
LOSS_STEP_COUNT = 10
_BIAS, _GAIN, _AMPLITUDE = -3, -2, -1

type DensePathways = Mapping[str, Mapping[str, np.ndarray]]


def compute_signals(r: np.ndarray, depletion_time: float) -> np.ndarray:
    """Return the ``SIGNALS`` of cells at ``r`` Hz. ``depletion_time`` is depletion x recovery, in seconds."""
    fast = r * _sigmoid((r - FAST_HZ) / WIDTH_HZ)
    return np.stack([np.tanh(r / SIZE_HZ), r - fast, fast]) / (1 + depletion_time * r)


def _sigmoid(u: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * u)


class TransferFunction:
    """A population's F. ``theta`` has a row for each factor of each term: weights, bias, gain, amplitude."""

    def __init__(self, sources: Mapping[str, np.ndarray], rng: np.random.Generator) -> None:
        self.sources = {name: np.abs(w).astype(np.float32) for name, w in sources.items()}
        self.signs = np.array([1, *(np.sign(w.sum()) for w in sources.values() for _ in SIGNALS)])[:, None]
        weights = rng.lognormal(0, 0.7, (2 * TERM_COUNT, len(self.signs))) / np.sqrt(len(self.signs))
        scalars = rng.normal([0, 1.5, np.log(1.5 / TERM_COUNT)], [0.15, 0, 0], (2 * TERM_COUNT, 3))
        self.theta = np.hstack([weights, scalars]).astype(np.float32)
        self.reset_optimizer()

    def reset_optimizer(self) -> None:
        self.update_count, self.momentum, self.second_moment = 0, 0 * self.theta, 0 * self.theta

    def gather_inputs(self, sent: Arrays, drive: np.ndarray) -> np.ndarray:
        """Return the drive and the received signals, as inputs x responses."""
        received = [(sent[name] @ w).reshape(len(SIGNALS), -1) for name, w in self.sources.items()]
        return np.concatenate([drive.reshape(1, -1), *received])

    def standardize_inputs(self, inputs: np.ndarray, rates: np.ndarray) -> None:
        """Scale by each input's range, with a floor for those that stayed small, and centre on firing."""
        floors = [w.max() * typical for w in self.sources.values() for typical in (0.3, 30, 30)]
        ranges = np.maximum(inputs.max(1), np.array([inputs[0].max() or 1, *floors]))
        self.scale = (self.signs / ranges[:, None]).astype(np.float32)
        self.centre = inputs[:, rates >= min(2, rates.max())].mean(1, keepdims=True)

    def forward(self, inputs: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, ...]]:
        """Return the rates, and the intermediates that ``backward`` needs."""
        x = (inputs - self.centre) * self.scale
        u = np.exp(self.theta[:, [_GAIN]]) * (self.theta[:, :_BIAS] @ x + self.theta[:, [_BIAS]])
        factors = _sigmoid(u)
        terms = (
            RATE_SCALE_HZ
            * np.exp(self.theta[:TERM_COUNT, [_AMPLITUDE]])
            * factors[:TERM_COUNT]
            * factors[TERM_COUNT:]
        )
        return terms.sum(0), (x, u, factors, terms)

    def backward(
        self, error: np.ndarray, intermediates: tuple[np.ndarray, ...]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradients of ``error @ rates`` with respect to ``theta`` and the inputs."""
        x, u, factors, terms = intermediates
        by_amplitude = np.tile(error * terms, (2, 1))
        by_u = by_amplitude * (1 - factors)
        by_sum = by_u * np.exp(self.theta[:, [_GAIN]])
        by_amplitude[TERM_COUNT:] = 0
        by_theta = np.column_stack([by_sum @ x.T, by_sum.sum(1), (by_u * u).sum(1), by_amplitude.sum(1)])
        return by_theta, self.theta[:, :_BIAS].T @ by_sum * self.scale

    def apply_gradient(self, gradient: np.ndarray, learning_rate: float) -> None:
        """Take a step of Adam (Kingma and Ba 2015). Clip the gradient, which is huge near a bifurcation."""
        if self.update_count:
            typical = np.sqrt(self.second_moment.sum() / (1 - 0.99**self.update_count))
            gradient = gradient * min(1, 2 * typical / (np.linalg.norm(gradient) + 1e-20))
        self.update_count += 1
        self.momentum += 0.1 * (gradient - self.momentum)
        self.second_moment += 0.01 * (gradient**2 - self.second_moment)
        step = self.momentum / (1 - 0.9**self.update_count)
        step /= np.sqrt(self.second_moment / (1 - 0.99**self.update_count)) + 1e-12
        step[:, _BIAS] *= 0.3
        self.theta -= learning_rate * step
        self.theta[:, _GAIN] = np.minimum(self.theta[:, _GAIN], MAX_LOG_GAIN)

    def compute_coefficients(self) -> np.ndarray:
        """Return each factor's weights on the unscaled inputs, its bias, and its term's amplitude in Hz."""
        theta = self.theta.astype(float)
        gain = np.exp(theta[:, [_GAIN]])
        weights = gain * theta[:, :_BIAS] * self.scale.T
        amplitudes = RATE_SCALE_HZ * np.tile(np.exp(theta[:TERM_COUNT, [_AMPLITUDE]]), (2, 1))
        return np.hstack([weights, gain * theta[:, [_BIAS]] - weights @ self.centre, amplitudes])


class Step(NamedTuple):
    before: Arrays
    sent: Arrays
    intermediates: Mapping[str, tuple[np.ndarray, ...]]
    after: Arrays


class Fit:
    """The ``rates`` in Hz, those at the ``onset`` and the stimulus's ``drives`` are stimuli x cells."""

    def __init__(
        self,
        pathways: DensePathways,
        depletion_time: Mapping[str, float],
        rates: Arrays,
        onset: Arrays,
        drives: Arrays,
    ) -> None:
        self.depletion_time, self.rng = depletion_time, np.random.default_rng(0)
        self.rates, self.onset, self.final_rates, self.drives = (
            {name: x.astype(np.float32) for name, x in arrays.items()}
            for arrays in (rates, onset, onset, drives)
        )
        self.transfers = {name: TransferFunction(sources, self.rng) for name, sources in pathways.items()}
        self.sent = {name: compute_signals(r, depletion_time[name]) for name, r in self.rates.items()}
        for name, transfer in self.transfers.items():
            transfer.standardize_inputs(
                transfer.gather_inputs(self.sent, self.drives[name]), self.rates[name].ravel()
            )

    def fit_open_loop(self, name: str, update_count: int, *, keep_signs: bool) -> None:
        """Fit one population to its recorded inputs."""
        transfer, rates = self.transfers[name], self.rates[name].ravel()
        inputs = transfer.gather_inputs(self.sent, self.drives[name])
        # One winner among a sheet of silent cells would seldom be drawn by uniform sampling.
        probabilities = (1 + rates / max(float(rates.mean()), 1e-9)).astype(float)
        for update, samples in enumerate(
            self.rng.choice(len(rates), (update_count, SAMPLE_COUNT), p=probabilities / probabilities.sum())
        ):
            predicted, intermediates = transfer.forward(inputs[:, samples])
            transfer.apply_gradient(
                transfer.backward(predicted - rates[samples], intermediates)[0],
                0.05 * (1 - update / update_count),
            )
            if keep_signs:
                transfer.theta[:, :_BIAS] = np.maximum(transfer.theta[:, :_BIAS], 0)

    def fit_closed_loop(
        self, names: Sequence[str], update_count: int, learning_rate: float, weights: Mapping[str, float]
    ) -> None:
        """Fit these populations together. The others keep their recorded rates."""
        for name in names:
            self.transfers[name].reset_optimizer()
        for update in range(update_count):
            batch = self.rng.permutation(len(self.rates[names[0]]))[:BATCH_SIZE]
            # Half begin at the onset, and half where they last stopped, so that the state must be stable.
            is_resumed, onset_factor = np.arange(len(batch))[:, None] % 2, self.rng.uniform(0.5, 1)
            starts = {
                n: np.where(is_resumed, self.final_rates[n][batch], onset_factor * self.onset[n][batch])
                for n in names
            }
            history = self.run_loop(starts, batch)
            for name, gradient in self.compute_gradients(history, batch, weights)[1].items():
                self.transfers[name].apply_gradient(
                    gradient, learning_rate * min(1, 2 * (1 - update / update_count))
                )
                self.final_rates[name][batch] = history[-1].after[name]

    def compute_gradients(
        self, history: Sequence[Step], batch: np.ndarray, weights: Mapping[str, float]
    ) -> tuple[float, Arrays]:
        """Return half the squared error of the last steps, weighted by population, and its gradients."""
        names = history[0].before
        loss, by_theta = 0.0, {name: 0 * self.transfers[name].theta for name in names}
        by_rate = {name: 0 * self.rates[name][batch] for name in names}
        for age, (before, sent, intermediates, after) in enumerate(reversed(history)):
            by_sent = {name: 0 * sent[name] for name in names}
            for name in names:
                transfer = self.transfers[name]
                if age < LOSS_STEP_COUNT:
                    error = after[name] - self.rates[name][batch]
                    loss += weights.get(name, 1) * float((error**2).sum()) / 2
                    by_rate[name] += weights.get(name, 1) * error
                gradient, by_input = transfer.backward(STEP_SIZE * by_rate[name].ravel(), intermediates[name])
                by_theta[name] += gradient
                received = by_input[1:].reshape(len(transfer.sources), *sent[name].shape)
                for (source, w), by_received in zip(transfer.sources.items(), received, strict=True):
                    if source in by_sent:
                        by_sent[source] += by_received @ w.T
            for name in names:
                slopes = (compute_signals(before[name] + 0.05, self.depletion_time[name]) - sent[name]) / 0.05
                by_rate[name] = (1 - STEP_SIZE) * by_rate[name] + (by_sent[name] * slopes).sum(0)
        return loss, by_theta

    def run_loop(self, rates: Arrays, batch: np.ndarray) -> list[Step]:
        """Run the loop of the populations in ``rates``, from those rates."""
        recorded, history = {name: sent[:, batch] for name, sent in self.sent.items()}, []
        for _ in range(STEP_COUNT):
            sent = recorded | {
                name: compute_signals(r, self.depletion_time[name]) for name, r in rates.items()
            }
            intermediates, after = {}, {}
            for name, r in rates.items():
                transfer = self.transfers[name]
                steady_rates, intermediates[name] = transfer.forward(
                    transfer.gather_inputs(sent, self.drives[name][batch])
                )
                after[name] = r + STEP_SIZE * (steady_rates.reshape(r.shape) - r)
            history.append(Step(rates, sent, intermediates, after))
            rates = after
        return history
