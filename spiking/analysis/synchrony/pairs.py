"""Measures of every pair of cells, in time that grows with spikes times cells and not with spike pairs."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from spiking.analysis.inputs import SpikeSource, as_spikes, round_bin_width, validate_positive
from spiking.analysis.synchrony.binning import bin_spikes, validate_scale
from spiking.analysis.synchrony.tiling import compute_tiling_matrix
from spiking.errors import InputError
from spiking.signals import TIME_RESOLUTION, Spikes, Window

MAX_CELLS = 5_000
MAX_CORRELOGRAM_VALUES = 250_000_000
_DENSE_BYTES = 8_000_000
_SPIKES_PER_BYTE = 120
"""The spikes per cell in one time block, chosen so that coincidence counts usually fit in a byte."""


def correlation_matrix(
    spikes: SpikeSource, window: Window | None = None, *, bin_width: float = 0.005
) -> np.ndarray:
    """Return Pearson's correlation of binned counts for every pair of up to 5,000 cells.

    Parameters
    ----------
    spikes
        Spike trains, in any form that `as_spikes` accepts.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.
    bin_width
        The bin width in seconds. It is rounded to a whole multiple of the spikes' ``resolution``.

    Returns
    -------
    numpy.ndarray
        Shape (cells, cells). A cell whose count is constant, such as a silent one, has NaN.
    """
    spikes = _validate_cell_count(as_spikes(spikes, window), MAX_CELLS)
    bin_width = round_bin_width(validate_scale(spikes, "bin_width", bin_width), spikes.resolution)
    counts = _build_count_matrix(spikes, bin_width)
    (bin_count, cell_count), totals = counts.shape, np.bincount(counts.indices, minlength=counts.shape[1])
    # A sum of products is at most the square of the highest total.
    dtype = np.int32 if totals.max(initial=0) ** 2 < 2**31 else np.int64
    products = np.zeros((1, cell_count, cell_count), dtype)
    _add_products(counts, products)
    variances = products[0].diagonal() - totals**2 / bin_count
    scales = 1 / np.sqrt(np.where(variances > 1e-6, variances, np.nan))
    correlations: np.ndarray = np.outer(totals / -bin_count, totals)
    correlations += products[0]
    correlations *= scales
    correlations *= scales[:, None]
    return np.clip(correlations, -1, 1, out=correlations)


def correlogram_matrix(
    spikes: SpikeSource, window: Window | None = None, *, bin_width: float = 0.001, max_lag: float = 0.05
) -> tuple[np.ndarray, np.ndarray]:
    """Return the cross-correlogram of every pair of cells, without edge correction.

    Parameters
    ----------
    spikes
        Spike trains, in any form that `as_spikes` accepts.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.
    bin_width
        The bin width in seconds. It is rounded to a whole multiple of the spikes' ``resolution``.
    max_lag
        The maximum lag in seconds.

    Returns
    -------
    numpy.ndarray
        The lags in seconds.
    numpy.ndarray
        ``counts[a, b, lag]``: how often cell ``b`` fired that long after cell ``a``. A silent cell has zeros.

    Raises
    ------
    InputError
        If the result would have more than 250 million counts.
    """
    spikes = as_spikes(spikes, window)
    bin_width = round_bin_width(bin_width, spikes.resolution)
    max_lag_bins = count_lag_bins(max_lag, bin_width)
    max_cells = min(int(np.sqrt(MAX_CORRELOGRAM_VALUES / (2 * max_lag_bins + 1))), MAX_CELLS)
    counts = _build_count_matrix(_validate_cell_count(spikes, max_cells), bin_width, max_lag_bins)
    correlograms = np.zeros((2 * max_lag_bins + 1, counts.shape[1], counts.shape[1]), np.int32)
    _add_products(counts, correlograms[max_lag_bins:])
    for lag in range(1, max_lag_bins + 1):
        correlograms[max_lag_bins - lag] = correlograms[max_lag_bins + lag].T
    return np.arange(-max_lag_bins, max_lag_bins + 1) * bin_width, np.moveaxis(correlograms, 0, -1)


def sttc_matrix(spikes: SpikeSource, window: Window | None = None, *, dt: float = 0.005) -> np.ndarray:
    """Return the spike time tiling coefficient (Cutts and Eglen 2014) for every pair of up to 5,000 cells.

    It is the mean of ``(P - T) / (1 - P T)`` over both directions, where T is the fraction of time within
    ``dt`` of one cell's spikes and P the fraction of the other's spikes in that time. It does not depend on
    the rates.

    Parameters
    ----------
    spikes
        Spike trains, in any form that `as_spikes` accepts.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.
    dt
        The half-width of the coincidence window in seconds.

    Returns
    -------
    numpy.ndarray
        Shape (cells, cells). A silent cell has NaN.
    """
    spikes = _validate_cell_count(as_spikes(spikes, window), MAX_CELLS)
    return compute_tiling_matrix(spikes, validate_scale(spikes, "dt", dt))


def count_lag_bins(max_lag: float, bin_width: float) -> int:
    return int(
        (validate_positive("max_lag", max_lag) + TIME_RESOLUTION) / validate_positive("bin_width", bin_width)
    )


def _validate_cell_count(spikes: Spikes, max_cells: int) -> Spikes:
    if spikes.size > max_cells:
        raise InputError(
            f"spikes has {spikes.size:,} cells, above the limit of {max_cells:,}. Use "
            "spikes.select_cells(cells)."
        )
    return spikes


def _build_count_matrix(spikes: Spikes, bin_width: float, separator_bins: int = 0) -> csr_array:
    """Return sparse counts by (bin, cell), with an entry of 1 for each spike."""
    cells, bins, _, bin_count = bin_spikes(spikes, bin_width, separator_bins)
    starts = np.zeros(bin_count + 1, np.int32)
    np.cumsum(np.bincount(bins, minlength=bin_count), out=starts[1:])
    return csr_array(
        (np.ones(len(cells), np.int32), cells.astype(np.int32), starts), (bin_count, spikes.size)
    )


def _add_products(counts: csr_array, sums: np.ndarray) -> None:
    """Add ``counts[t, a] * counts[t + lag, b]``, summed over bins t, to ``sums[lag, a, b]``.

    Unless most bins are nearly empty, adding dense rows is faster than visiting each pair of spikes. The rows
    have the narrowest type that holds the sums, which gives the most additions for each instruction.
    """
    bin_count, cell_count = counts.shape
    if 300 * counts.nnz <= bin_count * cell_count:
        for lag in range(min(len(sums), bin_count)):
            sums[lag] += (counts[: bin_count - lag].T @ counts[lag:]).toarray()
        return
    totals = np.diff(counts.indptr, append=np.full(len(sums), counts.nnz)).astype(np.int64)
    bins_per_byte = _SPIKES_PER_BYTE * cell_count * bin_count // counts.nnz
    block_size = max(min(bins_per_byte, _DENSE_BYTES // cell_count), len(sums), 256)
    dtypes: list[Any] = [np.uint8, np.uint16, np.uint64]
    for start in range(0, bin_count, block_size):
        row_count = min(block_size, bin_count - start)
        left, right = counts[start : start + row_count], counts[start : start + row_count + len(sums) - 1]
        right.resize(row_count + len(sums) - 1, cell_count + cell_count % 2)
        lag = 0
        while lag < len(sums):
            lane_dtype = np.promote_types(dtypes[0], np.uint16)  # SciPy adds bytes faster two at a time
            left.data, right.data = np.ones(left.nnz, lane_dtype), np.ones(right.nnz, dtypes[0])
            dense = right.toarray().view(lane_dtype)
            while lag < len(sums):
                product = (left.T @ dense[lag : lag + row_count]).view(dtypes[0])
                # An overflow can only lose counts, so the grand total reveals it.
                if (
                    product.sum()
                    < totals[start : start + row_count] @ totals[start + lag : start + lag + row_count]
                ):
                    dtypes.pop(0)
                    break
                np.add(sums[lag], product[:, :cell_count], out=sums[lag], casting="unsafe")
                lag += 1
