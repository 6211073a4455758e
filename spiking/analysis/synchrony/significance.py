"""Tests of coincidences against a null that keeps slow rate changes and stimulus locking.

docs/surrogates.md describes the null. Lags are circular within a jitter window, so that the coincidences of a
cell with itself are the same in every surrogate.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from spiking.analysis.statistics import run_surrogate_test
from spiking.analysis.synchrony.surrogates import (
    Draws,
    Patterns,
    Sampler,
    bin_spike_patterns,
    compute_expected_counts,
    create_pattern_sampler,
    create_sampler,
    create_unit_trend,
    subtract_locked_counts,
)
from spiking.analysis.synchrony.windows import Block, Partition, create_partition
from spiking.signals import Spikes, Trace

_TREND_FACTOR = 5 / 3
"""A step at a random time in a window, or a random walk, has 3/5 of its variance in the linear trend.

Subtracting 5/3 of the covariance of two cells' trends therefore cancels what such shared changes add.
"""
_MIN_BLOCK_DRAWS = 19
_CORRELOGRAM_PARTS = 4
_ROUND_DRAWS = 25
_BATCH_VALUES = 40_000

type _BlockTest = tuple[Sampler, Callable[[Draws], np.ndarray]]
"""A block's sampler, and its statistic with shape (independent parts, draws, lags)."""


def compute_coincidence_p_value(
    signal: Spikes | Trace,
    weights: np.ndarray,
    lag_weights: Sequence[float],
    *,
    bin_width: float,
    jitter_window: float,
    surrogates: int,
) -> float:
    """Test the coincidences of all pairs of cells.

    A coincidence of cells a and b counts ``weights[a] * weights[b]`` times. One at a lag of k > 0 bins counts
    ``lag_weights[k - 1]`` times as much as one in the same bin.
    """
    if surrogates < 1:
        return np.nan

    def create_test(block: Block) -> _BlockTest:
        block_weights = lag_weights[: block.bin_count // 2]
        trend = create_unit_trend(block.bin_count)
        trend_gain = (
            1 + 2 * _get_trend_correlogram(block.bin_count)[1 : len(block_weights) + 1] @ block_weights
        )

        def compute_statistic(draws: Draws) -> np.ndarray:
            sums = draws.sums
            products = np.vecdot(sums, sums)
            for lag, weight in enumerate(block_weights, 1):
                products += 2 * weight * np.vecdot(sums[..., lag:], sums[..., :-lag])
                products += 2 * weight * np.vecdot(sums[..., :lag], sums[..., -lag:])
            products -= _TREND_FACTOR * trend_gain * (np.square(np.vecdot(sums, trend)) - draws.trend_energy)
            return _sum_parts(products, block, len(block.starts))[..., None]

        return create_sampler(signal, weights, block, bin_width), compute_statistic

    partition = create_partition(signal, bin_width, jitter_window)
    return _compute_p_value(map(create_test, partition.blocks), partition, surrogates)


def evaluate_correlogram_null(
    pair: Spikes, lags: np.ndarray, *, bin_count: int, bin_width: float, jitter_window: float, surrogates: int
) -> tuple[np.ndarray, float]:
    """Return the expected coincidences per bin of two cells, and the p-value of the highest excess."""
    partition = create_partition(pair, bin_width, jitter_window)
    expected, remaining_counts = np.zeros(len(lags)), np.bincount(pair.cells, minlength=2).astype(float)

    def generate_tests() -> Iterator[_BlockTest]:
        for block in partition.blocks:
            patterns = bin_spike_patterns(pair, block, bin_width).build_counts(block)
            means = patterns._replace(rows=compute_expected_counts(patterns, block))
            first_mean, second_mean = (_fill_windows(means.select_cell(cell), block) for cell in (0, 1))
            expected[:] += _select_lags(
                np.vecdot(np.fft.rfft(first_mean).T, np.fft.rfft(second_mean).T), block, lags
            )
            remaining_counts[:] -= first_mean.sum(), second_mean.sum()
            yield _create_correlogram_test(patterns, block, lags)

    p_value = _compute_p_value(generate_tests(), partition, surrogates)
    if len(pair.trials) > 1 and bin_count > partition.bin_count:  # the time that no aligned window covers
        expected += remaining_counts.prod() / (bin_count - partition.bin_count)
    return expected / bin_count, p_value


def _create_correlogram_test(patterns: Patterns, block: Block, lags: np.ndarray) -> _BlockTest:
    if block.is_aligned:
        patterns = subtract_locked_counts(patterns, block)
    first, trend = _fill_windows(patterns.select_cell(0), block), create_unit_trend(block.bin_count)
    spectra, trend_spectrum = np.fft.rfft(first).conj()[:, None], np.abs(np.fft.rfft(trend)) ** 2
    trends = _TREND_FACTOR * (first @ trend)[:, None]

    def compute_statistic(draws: Draws) -> np.ndarray:
        cross_spectra = np.fft.rfft(draws.sums)
        cross_spectra *= spectra
        trend_products = _sum_parts(trends * np.vecdot(draws.sums, trend), block, _CORRELOGRAM_PARTS)
        cross_spectra = _sum_parts(cross_spectra, block, _CORRELOGRAM_PARTS)
        return _select_lags(cross_spectra - trend_products[..., None] * trend_spectrum, block, lags)

    return create_pattern_sampler(patterns.select_cell(1), block), compute_statistic


def _compute_p_value(tests: Iterable[_BlockTest], partition: Partition, surrogates: int) -> float:
    """Return the p-value of the statistic, summed over blocks, at its highest lag; NaN without a window."""
    rng = np.random.default_rng(0)
    if partition.replicate_count == 1:
        batches = _generate_direct_totals(list(tests), surrogates, rng)
    else:
        batches = _generate_recombined_totals(tests, surrogates, partition.replicate_count, rng)
    maxima = (float(maximum) for totals in batches for maximum in totals.max(1))
    observed = next(maxima)
    threshold = observed - 1e-10 * abs(observed)  # sums of equal terms differ by rounding
    return (
        run_surrogate_test(threshold, lambda _: next(maxima), surrogates) if partition.bin_count else np.nan
    )


def _generate_direct_totals(
    tests: list[_BlockTest], surrogates: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield the statistic of the data, and then that of the surrogates in batches."""
    for first in range(-_ROUND_DRAWS, max(surrogates, 0), _ROUND_DRAWS):
        count, generator = (1, None) if first < 0 else (min(_ROUND_DRAWS, surrogates - first), rng)
        yield sum((_draw_statistics(test, count, generator).sum(0) for test in tests), np.zeros((count, 1)))


def _generate_recombined_totals(
    tests: Iterable[_BlockTest], surrogates: int, replicate_count: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield the values of `_generate_direct_totals` from a few draws of each block.

    The parts of the blocks are independent under the null. A surrogate takes, from each part, one of its
    draws or its data at random, which leaves the test exact.
    """
    draw_count = max(surrogates // replicate_count, _MIN_BLOCK_DRAWS) if surrogates > 0 else 0
    totals = np.zeros((max(surrogates, 0) + 1, 1))
    for test in tests:
        values = _draw_statistics(test, 1, None)
        if draw_count:
            values = np.concatenate([values, _draw_statistics(test, draw_count, rng)], axis=1)
        choices = rng.integers(draw_count + 1, size=(len(values), len(totals)))
        choices[:, 0] = 0
        totals = totals + values[np.arange(len(values))[:, None], choices].sum(0)
    yield totals


def _draw_statistics(test: _BlockTest, count: int, rng: np.random.Generator | None) -> np.ndarray:
    sampler, compute_statistic = test
    batch_size = max(_BATCH_VALUES // sampler.size, 1)
    return np.concatenate(
        [
            compute_statistic(sampler.draw(min(batch_size, count - first), rng))
            for first in range(0, count, batch_size)
        ],
        axis=1,
    )


def _fill_windows(patterns: Patterns, block: Block) -> np.ndarray:
    """Return the rows of one cell, with zeros for the windows in which it has no pattern."""
    rows = np.zeros((len(block.starts), block.bin_count))
    rows[patterns.windows] = patterns.rows
    return rows


def _sum_parts(values: np.ndarray, block: Block, max_part_count: int) -> np.ndarray:
    """Sum the first axis, of windows, into parts that are independent. Permuted trials form one part."""
    part_count = 1 if block.is_aligned else min(max_part_count, len(values))
    if part_count == len(values):
        return values
    return np.stack([values[part::part_count].sum(0) for part in range(part_count)])


def _select_lags(cross_spectra: np.ndarray, block: Block, lags: np.ndarray) -> np.ndarray:
    return np.fft.irfft(cross_spectra, block.bin_count).take(lags, axis=-1, mode="wrap")


@cache
def _get_trend_correlogram(bin_count: int) -> np.ndarray:
    return np.fft.irfft(np.abs(np.fft.rfft(create_unit_trend(bin_count))) ** 2, bin_count)
