"""The frequency, modulation depth and phase lag of population rates, and how well a model predicts them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from spiking.analysis.inputs import get_rows
from spiking.analysis.spectral.rhythm import find_rhythm
from spiking.analysis.spectral.spectra import BANDS, FAST_BANDS
from spiking.errors import InputError
from spiking.signals import Trace

MIN_DEPTH = 0.1
"""A significant peak of lower modulation depth is no population rhythm: a few regular cells give it."""
MAX_FREQUENCY_ERROR, MAX_DEPTH_ERROR, MAX_LAG_ERROR_DEG = 0.1, 0.25, 20.0

_RELATIVE_HALF_WIDTH = 0.25
"""Of the band around a peak. It holds a drifting rhythm, and excludes the harmonics."""

type DynamicsVerdict = Literal["lost", "spurious", "distorted", "kept", "steady"]
VERDICTS: Sequence[DynamicsVerdict] = ("lost", "spurious", "distorted", "kept", "steady")
"""From the worst down. The first three are disagreements."""


@dataclass(frozen=True)
class Dynamics:
    """The main rhythm of one population's rate. Without one, the frequency and the lag are NaN."""

    frequency_hz: float = np.nan
    depth: float = 0.0
    """The fundamental's amplitude over the mean rate: m for 1 + m cos(2 pi f t), and 2 for sharp volleys."""
    lag_deg: float = np.nan
    """Behind the first population, from -180 to 180. NaN for that one, and unless they share the rhythm."""

    @property
    def has_rhythm(self) -> bool:
        return not np.isnan(self.frequency_hz)

    @property
    def lag_s(self) -> float:
        return self.lag_deg / 360 / self.frequency_hz


@dataclass(frozen=True)
class DynamicsAgreement:
    """A model's dynamics against those of spikes. An error is NaN unless both have a rhythm."""

    predicted: Dynamics
    observed: Dynamics

    @property
    def frequency_error(self) -> float:
        """The absolute difference, as a share of the observed frequency."""
        return abs(self.predicted.frequency_hz / self.observed.frequency_hz - 1)

    @property
    def depth_error(self) -> float:
        """The absolute difference, as a share of the observed depth."""
        is_defined = self.predicted.has_rhythm and self.observed.has_rhythm
        return abs(self.predicted.depth / self.observed.depth - 1) if is_defined else np.nan

    @property
    def lag_error_deg(self) -> float:
        return abs((self.predicted.lag_deg - self.observed.lag_deg + 180) % 360 - 180)

    @property
    def verdict(self) -> DynamicsVerdict:
        if not self.observed.has_rhythm:
            return "spurious" if self.predicted.has_rhythm else "steady"
        if not self.predicted.has_rhythm:
            return "lost"
        is_distorted = (
            self.frequency_error > MAX_FREQUENCY_ERROR
            or self.depth_error > MAX_DEPTH_ERROR
            or self.lag_error_deg > MAX_LAG_ERROR_DEG
        )
        return "distorted" if is_distorted else "kept"

    @property
    def is_disagreement(self) -> bool:
        return self.verdict not in ("kept", "steady")


def measure_dynamics(rates: Mapping[str, Trace]) -> dict[str, Dynamics]:
    """Measure the main rhythm of each population's rate, and its lag behind the first population.

    A rhythm is the main peak of `find_rhythm` from 3 to 250 Hz, if its modulation depth reaches 0.1. The
    depth is sqrt(2 P) over the mean rate, where P is the power above the background within 25% of the peak's
    frequency, so counting noise does not raise it. The lag is the phase of the cross-spectrum in that band.

    Parameters
    ----------
    rates
        By population, rates in Hz on the same time grid, without gaps. A trace's rows are averaged.

    Returns
    -------
    dict
        The `Dynamics` of each population. A silent or constant rate has no rhythm.

    Raises
    ------
    InputError
        If the traces differ in their step or length, or a sample is not finite.
    """
    means = {name: replace(trace, values=get_rows(trace).mean(0)) for name, trace in rates.items()}
    grids = {name: (len(trace.values), round(trace.step, 12)) for name, trace in means.items()}
    if len(set(grids.values())) > 1 or not all(np.isfinite(each.values).all() for each in means.values()):
        raise InputError(f"rates must be finite, and share one (sample count, step); got {grids}.")
    dynamics = {name: _measure_rhythm(trace) for name, trace in means.items()}
    for name in list(means)[1:]:
        reference = next(iter(means))
        hz = dynamics[reference].frequency_hz
        if abs(dynamics[name].frequency_hz / hz - 1) <= MAX_FREQUENCY_ERROR:
            dynamics[name] = replace(dynamics[name], lag_deg=_measure_lag(means[reference], means[name], hz))
    return dynamics


def average_dynamics(trials: Sequence[Dynamics]) -> Dynamics:
    """Return the medians and the circular mean lag of the trials with a rhythm, if most have one."""
    rhythmic = [each for each in trials if each.has_rhythm]
    if 2 * len(rhythmic) <= len(trials):
        return Dynamics(depth=float(np.median([each.depth for each in trials if not each.has_rhythm])))
    frequency_hz, depth = np.median([(each.frequency_hz, each.depth) for each in rhythmic], 0).tolist()
    lags = np.radians([each.lag_deg for each in rhythmic if not np.isnan(each.lag_deg)])
    lag_deg = float(np.angle(np.exp(1j * lags).sum(), deg=True)) if len(lags) else np.nan
    return Dynamics(frequency_hz, depth, lag_deg)


def _measure_rhythm(rate: Trace) -> Dynamics:
    rhythm = find_rhythm(rate, bands={**BANDS, **FAST_BANDS})
    if not rhythm.peaks or rate.values.mean() <= 0:
        return Dynamics()
    frequencies = rhythm.spectrum.frequencies
    excess = rhythm.periodic_density[_select_peak(frequencies, rhythm.peak_hz)]
    depth = float(np.sqrt(2 * max(excess.sum(), 0) * (frequencies[1] - frequencies[0])) / rate.values.mean())
    return Dynamics(rhythm.peak_hz if depth >= MIN_DEPTH else np.nan, depth)


def _measure_lag(reference: Trace, rate: Trace, hz: float) -> float:
    sample_count = len(rate.values)
    first, second = (
        np.fft.rfft((each.values - each.values.mean()) * np.hanning(sample_count))
        for each in (reference, rate)
    )
    in_peak = _select_peak(np.fft.rfftfreq(sample_count, rate.step), hz)
    return float(np.angle(np.vdot(second[in_peak], first[in_peak]), deg=True))


def _select_peak(frequencies: np.ndarray, hz: float) -> np.ndarray:
    """Return a mask of the band around ``hz``, which holds at least the Hann taper's main lobe."""
    return np.abs(frequencies - hz) <= max(_RELATIVE_HALF_WIDTH * hz, 2 * (frequencies[1] - frequencies[0]))
