"""Recordings whose coupling is known, for the error rates of analysis.py. Each is drawn from a generator."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.signal import lfilter

from spiking.signals import Spikes, Trace, Trial

CELL_COUNT, RATE_HZ, DURATION = 20, 5, 20
STEP = 0.001
TIMES = np.arange(0, DURATION, STEP)


def create_spikes(cells, times, cell_count=CELL_COUNT, **fields):
    spikes = Spikes(cells[order := np.argsort(times)], times[order], (0, DURATION), cell_count, **fields)
    return spikes.during(spikes.window)


def draw_poisson(rng, gain=1.0, cell_count=CELL_COUNT, rate_hz=RATE_HZ, **fields):
    """Draw independent cells whose rates are multiplied by ``gain`` at each of ``TIMES``."""
    times = np.repeat(TIMES, rng.poisson(cell_count * rate_hz * STEP * gain, len(TIMES)))
    cells = rng.integers(cell_count, size=len(times))
    return create_spikes(cells, times + rng.uniform(0, STEP, len(times)), cell_count, **fields)


def draw_sinusoid(rng, hz):
    return np.cos(2 * np.pi * (hz * TIMES + rng.random()))


def draw_filtered_noise(rng, time_constant, row_count=1):
    """Draw Ornstein-Uhlenbeck processes with unit variance."""
    decay = np.exp(-STEP / time_constant)
    noise = rng.normal(0, np.sqrt(1 - decay**2), (row_count, len(TIMES)))
    noise[:, 0] = rng.normal(size=row_count)
    return lfilter([1], [1, -decay], noise)


def draw_bursts(rng):
    times = rng.uniform(0, DURATION, (500, 1)) + np.cumsum(0.002 + rng.exponential(0.003, (500, 4)), 1)
    return create_spikes(np.repeat(rng.integers(CELL_COUNT, size=500), 4), times.ravel())


def draw_regular_cells(rng):
    intervals = rng.gamma(25, 1 / 25, (CELL_COUNT, 700)) / rng.uniform(4, 20, (CELL_COUNT, 1))
    return create_spikes(np.repeat(np.arange(CELL_COUNT), 700), intervals.cumsum(1).ravel() - 5)


def draw_pauses(rng):
    """Return five pauses of 0.5 to 2.5 s, and a gain that is 0 in them and 1 elsewhere."""
    starts = np.arange(5) * 4 + rng.uniform(0, 1.5, 5)
    edges = np.column_stack([starts, starts + rng.uniform(0.5, 2.5, 5)]).round(3)
    return tuple(map(tuple, edges)), edges.ravel().searchsorted(TIMES + STEP / 2) % 2 == 0


def draw_paused_cells(rng, is_declared=True):
    gaps, gain = draw_pauses(rng)
    return draw_poisson(rng, gain, gaps=gaps if is_declared else ())


def draw_trials(rng, is_equal=True):
    """Return 20 adjacent trials, each sample's trial, and its time from that trial's onset."""
    lengths = rng.uniform(1, 3, 20) if not is_equal else np.ones(20)
    edges = (np.append(0, lengths.cumsum()) * DURATION / lengths.sum()).round(3)
    indices = edges.searchsorted(TIMES + STEP / 2) - 1
    trials = tuple(Trial(start, stop, start + 0.1) for start, stop in pairwise(edges))
    return trials, indices, TIMES - edges[indices] - 0.1


def draw_unequal_trials(rng):
    trials, indices, _ = draw_trials(rng, is_equal=False)
    return draw_poisson(rng, rng.lognormal(0, 0.5, 20)[indices], trials=trials)


def draw_locked_cells(rng, is_equal=True, gain_spread=0.0, response_spread=0.0, modulation=1.0):
    """Draw cells that respond 50 ms after each onset, with 1.25 spikes within a deviation of 5 ms."""
    trials, indices, latency = draw_trials(rng, is_equal)
    gain, response_gain = (rng.lognormal(0, spread, 20)[indices] for spread in (gain_spread, response_spread))
    response = 20 * response_gain * np.exp(-0.5 * ((latency - 0.05) / 0.005) ** 2)
    return draw_poisson(rng, gain * modulation * (1 + response), trials=trials)


def draw_binned_cells(rng, resolution):
    spikes = draw_poisson(rng)
    return replace(spikes, times=spikes.times // resolution * resolution, resolution=resolution)


def draw_shared_spikes(rng, fraction, cell_count=CELL_COUNT):
    """Draw cells that each copy a ``fraction`` of one train, with a deviation of 1 ms."""
    own = draw_poisson(rng, 1 - fraction, cell_count)
    common = rng.uniform(0, DURATION, rng.poisson(RATE_HZ * DURATION))
    cells, indices = np.nonzero(rng.random((cell_count, len(common))) < fraction)
    times = np.append(own.times, rng.normal(common[indices], 0.001))
    return create_spikes(np.append(own.cells, cells), times, cell_count)


def draw_rhythm(rng, hz, depth):
    """Return a gain that oscillates around ``hz``, with a phase that diffuses."""
    phases = 2 * np.pi * (hz * TIMES + rng.random()) + rng.normal(0, 0.05, len(TIMES)).cumsum()
    return 1 + depth * np.cos(phases)


def draw_field(rng, spikes, rhythm=0.0):
    """Draw a field with a falling spectrum, and with the gaps and trials of ``spikes``."""
    values = draw_filtered_noise(rng, 0.02)[0] + rhythm
    values[spikes.intervals.ravel().searchsorted(TIMES + STEP / 2) % 2 == 0] = np.nan
    return Trace(values, 0, STEP, trials=spikes.trials)


INDEPENDENT = {
    "Two cells at 2 Hz": lambda rng: draw_poisson(rng, cell_count=2, rate_hz=2),
    "Bursts of four spikes": draw_bursts,
    "Regular cells at 4 to 20 Hz": draw_regular_cells,
    "Shared drift: 80% at 0.1 Hz": lambda rng: draw_poisson(rng, 1 + 0.8 * draw_sinusoid(rng, 0.1)),
    "Shared drift: random, over 1 s": lambda rng: draw_poisson(
        rng, np.exp(draw_filtered_noise(rng, 1)[0] / 2)
    ),
    "Pauses, given as gaps": draw_paused_cells,
    "Pauses, not given": lambda rng: draw_paused_cells(rng, is_declared=False),
    "Stimulus locking, unequal trials": lambda rng: draw_locked_cells(rng, is_equal=False),
    "Stimulus locking, gain varies by trial": lambda rng: draw_locked_cells(rng, gain_spread=0.5),
    "Stimulus locking, response varies by trial": lambda rng: draw_locked_cells(rng, response_spread=0.5),
    "Times in bins of 2 ms": lambda rng: draw_binned_cells(rng, 0.002),
    "Times in bins of 25 ms": lambda rng: draw_binned_cells(rng, 0.025),
}
SYNCHRONOUS = {
    "40 Hz at 50% depth": lambda rng: draw_poisson(rng, draw_rhythm(rng, 40, 0.5)),
    "20 Hz at 50% depth": lambda rng: draw_poisson(rng, draw_rhythm(rng, 20, 0.5)),
    "7 Hz at 50% depth": lambda rng: draw_poisson(rng, draw_rhythm(rng, 7, 0.5)),
    "5% shared spikes": lambda rng: draw_shared_spikes(rng, 0.05),
    "10% shared spikes": lambda rng: draw_shared_spikes(rng, 0.1),
    "Two cells, 30% shared spikes": lambda rng: draw_shared_spikes(rng, 0.3, 2),
    "40 Hz at 50% depth, with stimulus locking": lambda rng: draw_locked_cells(
        rng, gain_spread=0.5, modulation=draw_rhythm(rng, 40, 0.5)
    ),
}
