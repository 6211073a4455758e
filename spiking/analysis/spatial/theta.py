"""Theta modulation of single cells, from the spectrum of the spike-time autocorrelogram."""

from typing import NamedTuple

import numpy as np

from spiking.analysis.inputs import split_spike_trains
from spiking.signals import Spikes

BAND_HZ = (4.0, 12.0)
LAG_BIN = 0.002
LAG_COUNT = 250
"""The number of bins on each side of zero lag, which span 500 ms."""
MIN_THETA_INDEX = 5.0
MIN_Z_SCORE = 4.0
"""Standard errors by which the rhythm must exceed the counting noise of the autocorrelogram."""


class Theta(NamedTuple):
    """The result of `measure_theta_modulation`, with one value for each cell."""

    power_ratio: np.ndarray
    """The theta index: power within 1 Hz of the band's maximum, over the mean power from 0 to 125 Hz."""
    peak_hz: np.ndarray
    """NaN unless the cell is modulated."""
    modulated: np.ndarray


def measure_theta_modulation(spikes: Spikes) -> Theta:
    """Test each cell for theta modulation, from the spectrum of its spike-time autocorrelogram.

    A cell is modulated if its index is 5 or more, and its peak lies inside 4-12 Hz and 4 standard errors
    above the counting noise. The index alone is not sufficient: crossing a firing field adds low-frequency
    power, whose flank at 4 Hz exceeds the threshold.

    Parameters
    ----------
    spikes
        The cells' spikes.

    Returns
    -------
    Theta
        The index and the frequency are NaN for a cell that never fires twice within 500 ms, and if
        ``spikes.resolution`` is too coarse for 12 Hz.
    """
    counts = compute_lag_counts(spikes)
    mean = counts.mean(axis=1, keepdims=True)
    lags = np.arange(1, LAG_COUNT + 1) * LAG_BIN
    taper = np.hanning(2 * LAG_COUNT + 1)[LAG_COUNT + 1 :]
    frequencies = np.arange(0, 1251) / 10
    # The autocorrelogram is even, so its transform is real. A negative value is a deficit of power.
    amplitude = ((counts - mean) * taper) @ np.cos(2 * np.pi * lags[:, None] * frequencies)
    band = np.flatnonzero((frequencies >= BAND_HZ[0]) & (frequencies <= BAND_HZ[1]))
    peak = band[amplitude[:, band].argmax(axis=1)]
    is_near_peak = np.abs(frequencies - frequencies[peak, None]) <= 1 + 1e-9
    with np.errstate(invalid="ignore", divide="ignore"):
        theta_index = np.mean(amplitude**2, axis=1, where=is_near_peak) / np.mean(amplitude**2, axis=1)
        z = amplitude[np.arange(spikes.size), peak] / np.sqrt(counts @ taper**2 / 2)
    if 2 * BAND_HZ[1] * spikes.resolution > 1:  # the band is above half the rate of the time bins
        theta_index[:] = np.nan
    is_interior_peak = (peak > band[0]) & (peak < band[-1])
    modulated = is_interior_peak & (theta_index >= MIN_THETA_INDEX) & (z >= MIN_Z_SCORE)
    return Theta(theta_index, np.where(modulated, frequencies[peak], np.nan), modulated)


def shuffle_intervals(spikes: Spikes, rng: np.random.Generator) -> Spikes:
    """Permute each cell's interspike intervals, which keeps their histogram and removes their order."""
    trains = [
        np.cumsum(np.concatenate([train[:1], rng.permutation(np.diff(train))]))
        for train in split_spike_trains(spikes)
    ]
    cells = np.repeat(np.arange(spikes.size), [len(train) for train in trains])
    return Spikes(cells, np.concatenate(trains), spikes.window, spikes.size)


def compute_lag_counts(spikes: Spikes) -> np.ndarray:
    """Return, for each cell, the number of spike pairs that are 1, 2, ... ``LAG_COUNT`` bins apart."""
    counts = np.zeros((spikes.size, LAG_COUNT + 1))
    for cell_counts, train in zip(counts, split_spike_trains(spikes), strict=True):
        bins = (train - train[:1]) / LAG_BIN
        for offset in range(1, len(bins)):
            # The extra 0.001 puts all lags that lie on a bin edge in the same bin.
            lags = bins[offset:] - bins[:-offset] + 0.501
            if not len(lags := lags[lags < LAG_COUNT + 1]):
                break
            cell_counts += np.bincount(lags.astype(np.int64), minlength=LAG_COUNT + 1)
    return counts[:, 1:]
