"""The fit of the reduced model, on a small feedback loop."""

import numpy as np
import pytest

from networks.smart.rate.fit import LOSS_STEP_COUNT, Fit, compute_signals

CELL_COUNT, STIMULUS_COUNT = 4, 24


@pytest.fixture
def loop():
    """Two populations in a feedback loop. The first fires at 40 Hz for each unit of drive above 0.5."""
    rng = np.random.default_rng(1)
    drive = rng.uniform(0, 2, (STIMULUS_COUNT, CELL_COUNT))
    excitatory = 40 * np.maximum(drive - 0.5, 0)
    w = rng.uniform(0, 1, (CELL_COUNT, CELL_COUNT))
    rates = {"e": excitatory, "i": excitatory @ w / 2}
    rest = dict.fromkeys("ei", 0 * drive)
    return Fit({"e": {"i": -w.T}, "i": {"e": w}}, {"e": 0.02, "i": 0}, rates, rest, rest | {"e": drive})


def compute_gradients_from_rest(loop, weights):
    batch = np.arange(STIMULUS_COUNT)
    return loop.compute_gradients(loop.run_loop(loop.onset, batch), batch, weights)


def test_gradients_match_finite_differences(loop):
    for transfer in loop.transfers.values():
        transfer.theta = transfer.theta.astype(float)
    loop.rates = {name: rates.astype(float) for name, rates in loop.rates.items()}
    gradients = compute_gradients_from_rest(loop, {"i": 3})[1]
    for name, transfer in loop.transfers.items():
        theta = transfer.theta
        direction = np.random.default_rng(2).normal(size=theta.shape)
        losses = []
        for shift in (1e-5, -1e-5):
            transfer.theta = theta + shift * direction
            losses.append(compute_gradients_from_rest(loop, {"i": 3})[0])
        transfer.theta = theta
        assert (gradients[name] * direction).sum() == pytest.approx((losses[0] - losses[1]) / 2e-5, rel=0.01)


def test_closed_loop_fit_reproduces_rates(loop):
    for name in "ei":
        loop.fit_open_loop(name, 150, keep_signs=True)
    loop.fit_closed_loop(["e", "i"], 100, 0.02, {})
    loss = compute_gradients_from_rest(loop, {})[0]
    spread = sum(rates.var() * rates.size for rates in loop.rates.values())
    assert 2 * loss / LOSS_STEP_COUNT < 0.05 * spread


def test_depletion_limits_signals():
    size, slow, fast = compute_signals(np.array([0, 1e6]), depletion_time=0.4)
    assert (size[0], slow[0], fast[0]) == (0, 0, 0)
    assert slow[1] + fast[1] == pytest.approx(1 / 0.4, rel=1e-4)
