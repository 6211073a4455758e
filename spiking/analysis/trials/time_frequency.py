"""Morlet transforms of trials, and their maps of power, inter-trial coherence and coherence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from spiking.analysis.inputs import MAX_BINS, RATE_BIN
from spiking.analysis.trials.baseline import compute_change_p_values, correct_p_values, select_baseline
from spiking.analysis.trials.cutting import TrialSet, validate_trial_window
from spiking.analysis.trials.psth import round_up_step
from spiking.errors import InputError
from spiking.signals import TIME_RESOLUTION, Trace, Window

FREQUENCY_RANGE = (4.0, 100.0)
EDGE_DEVIATIONS = 2.5
"""A wavelet's half-width in standard deviations. Less than 0.03% of its energy lies beyond, on each side."""
_SUPPORT_DEVIATIONS = 5
_MIN_GROUP_TRIALS = 3
_MAX_NYQUIST_FRACTION = 0.7
"""A wavelet of 7 cycles at this fraction of the Nyquist frequency ends 3 standard deviations below it."""


@dataclass(frozen=True, eq=False)
class TimeFrequency:
    """The result of `compute_time_frequency`."""

    frequencies: np.ndarray
    times: np.ndarray
    coefficients: np.ndarray
    """With shape (trials, frequencies, times); NaN at the edges. The squared magnitude is in unit²/Hz."""
    half_widths: np.ndarray
    """Of each frequency's wavelet, in seconds. Times closer than this to an edge are NaN."""
    poisson_power: np.ndarray | None = None
    """For spikes, the part of each squared magnitude that their number alone would give."""

    def iterate_frequencies(self) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Yield each frequency's index, its mask of valid times, and its (trials, times) coefficients."""
        for index, is_valid in enumerate(~np.isnan(self.coefficients[0])):
            if is_valid.any():
                yield index, is_valid, self.coefficients[:, index, is_valid].astype(complex)

    def has_grid_of(self, other: TimeFrequency) -> bool:
        """Return whether both transforms have the same trial count, frequencies and times."""
        return (
            self.coefficients.shape == other.coefficients.shape
            and np.allclose(self.frequencies, other.frequencies)
            and np.allclose(self.times, other.times)
        )

    def create_maps(self, count: int) -> np.ndarray:
        """Return ``count`` maps of NaN with shape (frequencies, times)."""
        return np.full((count, *self.coefficients.shape[1:]), np.nan)


@dataclass(frozen=True, eq=False)
class TrialPower:
    """Power with shape (frequencies, times). ``total`` is ``evoked + induced``.

    A field's is in unit²/Hz. That of spikes is a multiple of the power of Poisson spikes at the same rate,
    since a higher rate alone raises the power at every frequency.
    """

    frequencies: np.ndarray
    times: np.ndarray
    total: np.ndarray
    evoked: np.ndarray
    """The power of the trial average."""
    induced: np.ndarray
    """The mean power of the trials minus their average."""
    baseline_total: np.ndarray
    """The baseline's mean, with shape (frequencies, 1). NaN where no wavelet fits it."""
    baseline_induced: np.ndarray
    induced_p_values: np.ndarray
    """Of a change from the baseline in either direction, corrected for the whole map."""

    @property
    def total_db(self) -> np.ndarray:
        """The total power relative to its baseline."""
        return convert_to_decibels(self.total / self.baseline_total)

    @property
    def induced_db(self) -> np.ndarray:
        """The induced power relative to its baseline."""
        return convert_to_decibels(self.induced / self.baseline_induced)

    @property
    def evoked_ratio(self) -> np.ndarray:
        """The evoked power over the baseline's total power, since its own baseline is only residual noise."""
        return self.evoked / self.baseline_total


@dataclass(frozen=True, eq=False)
class CoherenceMap:
    """A magnitude from 0 to 1 with shape (frequencies, times)."""

    frequencies: np.ndarray
    times: np.ndarray
    magnitude: np.ndarray
    phase: np.ndarray
    """In radians: the mean phase, or for two signals the first one's lead."""
    p_values: np.ndarray
    """Corrected for the whole map."""


def compute_time_frequency(
    trials: Trace | TrialSet,
    *,
    frequencies: ArrayLike | None = None,
    cycles: ArrayLike | None = None,
    times: ArrayLike | None = None,
) -> TimeFrequency:
    """Convolve each trial with Morlet wavelets.

    The wavelets are those of MNE's ``tfr_array_morlet``, scaled so that power is a one-sided spectral
    density. Those that an edge truncates keep a zero sum, so an offset of the signal has no effect.

    Parameters
    ----------
    trials
        A trace with a row for each trial, as from ``TrialSet.get_channel``; or a ``TrialSet``, for the
        population rate of its spikes.
    frequencies
        In Hz, below half the sampling rate. By default 4 to 100 Hz, or to 0.35 times the sampling rate.
    cycles
        2π times the frequency times the envelope's standard deviation: one value, or one for each frequency.
        By default, from 3 to 7, as near as that allows to a deviation of 40 ms or a twelfth of the trial.
    times
        In seconds, rounded to samples. By default every 10 ms, or closer for short trials or wavelets.

    Returns
    -------
    TimeFrequency
        NaN within 2.5 standard deviations of the trial's edges.

    Raises
    ------
    InputError
        If ``trials`` is not a finite matrix, a frequency is out of range, or the result is too large.
    """
    cell_count = None
    if isinstance(trials, TrialSet):
        cell_count = max(trials.cell_count, 1)
        max_frequency = np.asarray(FREQUENCY_RANGE if frequencies is None else frequencies, float).max()
        trials = trials.compute_rates(choose_sampling_step(max_frequency))
    values, step, duration = np.asarray(trials.values, float), trials.step, float(np.ptp(trials.window))
    if values.ndim != 2 or not values.size or not np.isfinite(values).all():
        raise InputError(f"trials must be finite, with shape (trials, samples); got shape {values.shape}.")
    hz = choose_frequencies(step) if frequencies is None else np.atleast_1d(np.asarray(frequencies, float))
    if not ((hz > 0) & (hz < 0.5 / step)).all():
        raise InputError(
            f"frequencies must lie between 0 and half the sampling rate, {0.5 / step:g} Hz; got "
            f"{hz.min():g} to {hz.max():g} Hz."
        )
    if cycles is None:
        cycles = np.clip(2 * np.pi * hz * min(0.04, duration / 12), 3, 7)
    cycles = np.asarray(cycles, float)
    if cycles.shape not in ((), hz.shape) or not ((cycles >= 1) & (cycles < np.inf)).all():
        raise InputError(
            f"cycles must be one number, or one for each frequency, each at least 1; got {cycles}."
        )
    deviations = cycles / (2 * np.pi * hz)
    map_times = (
        _choose_times(trials, deviations) if times is None else np.atleast_1d(np.asarray(times, float))
    )
    if (size := len(values) * len(hz) * len(map_times)) > MAX_BINS:
        raise InputError(
            f"{len(values):,} trials need {size:,} coefficients, above the limit of {MAX_BINS:,}. Choose a "
            "shorter trial window or fewer events."
        )
    centres = np.floor((map_times - trials.start) / step + 0.5 + 1e-6).astype(int)
    edge_distances = step * np.minimum(centres, values.shape[1] - 1 - centres)
    # Silent or constant stretches must be exact zeros, since their phase is undefined.
    offsets = 0 if cell_count else np.median(values, axis=1, keepdims=True)
    rows = np.vstack([values - offsets, np.ones(values.shape[1])])
    coefficients = np.full((len(values), len(hz), len(map_times)), np.nan, np.complex64)
    poisson_power = np.zeros(coefficients.shape, np.float32) if cell_count else None
    for index, (frequency, deviation) in enumerate(zip(hz, deviations, strict=True)):
        if (is_valid := edge_distances >= EDGE_DEVIATIONS * deviation).any():
            kernels = _create_kernels(step, frequency, deviation)
            sums = _convolve(rows, centres[is_valid], kernels)
            real, imaginary, envelope, energy = sums[:, :-1]
            real_sum, imaginary_sum, envelope_sum, _ = sums[:, -1]  # of the row of ones
            local_offsets = envelope / envelope_sum * (real_sum + 1j * imaginary_sum)
            coefficients[:, index, is_valid] = real + 1j * imaginary - local_offsets
            if poisson_power is not None and cell_count:
                poisson_power[:, index, is_valid] = energy / (cell_count * step)
    return TimeFrequency(hz, map_times, coefficients, EDGE_DEVIATIONS * deviations, poisson_power)


def choose_sampling_step(max_frequency: float) -> float:
    """Return the bin width for spikes, to which a wide-band field is also resampled."""
    return min(RATE_BIN, 0.1 / max_frequency)


def choose_frequencies(step: float, frequency_range: tuple[float, float] = FREQUENCY_RANGE) -> np.ndarray:
    """Return about 50 round frequencies, in the part of the range that a sampling step resolves."""
    frequency, high = frequency_range[0], min(frequency_range[1], _MAX_NYQUIST_FRACTION * 0.5 / step)
    frequencies = []
    while frequency <= high * (1 + 1e-9):
        frequencies.append(frequency)
        frequency += 2.0 ** min(np.floor(np.log2(frequency / 4)), np.rint(np.log2(high / 50)))
    return np.array(frequencies)


def compute_trial_power(
    transform: TimeFrequency, baseline: Window | None = None, *, labels: Sequence[str] = ()
) -> TrialPower:
    """Compute the trial-averaged total, evoked and induced power (Tallon-Baudry and Bertrand 1999).

    Without phase locking, the evoked power is the total divided by the number of trials.

    Parameters
    ----------
    transform
        From `compute_time_frequency`.
    baseline
        Start and stop in seconds from the onset. If it stops by the onset, times whose wavelet reaches past
        the onset are left out. By default, the whole trial.
    labels
        Each trial's label. If given, each label has its own average, so that a difference between their
        evoked responses does not count as induced.

    Returns
    -------
    TrialPower
        Its p-values are from a paired t-test, with Bonferroni's correction: on the cube root of a field's
        power, and on the spikes' power above the Poisson level.
    """
    baseline = (-np.inf, np.inf) if baseline is None else validate_trial_window("baseline", baseline)
    total, evoked, induced, p_values = transform.create_maps(4)
    references = np.full((2, len(transform.frequencies), 1), np.nan)
    groups = _group_trials(count := len(transform.coefficients), labels)
    for index, is_valid, coefficients in transform.iterate_frequencies():
        residuals = _subtract_averages(coefficients, groups)
        evoked_power, residual_power = np.abs(coefficients - residuals) ** 2, np.abs(residuals) ** 2
        if transform.poisson_power is None:
            scale, scores = np.ones(is_valid.sum()), np.cbrt(residual_power)
        else:
            poisson_power = transform.poisson_power[:, index, is_valid].astype(float)
            scale = 1 / np.where(poisson_power.any(0), poisson_power.mean(0), np.nan)
            scores = np.nan_to_num(
                (residual_power * count / max(count - len(groups), 1) - poisson_power) * scale
            )
        evoked[index, is_valid], induced[index, is_valid] = scale * [
            evoked_power.mean(0),
            residual_power.mean(0),
        ]
        total[index] = evoked[index] + induced[index]
        is_baseline = select_baseline(transform.times[is_valid], baseline, transform.half_widths[index])
        if is_baseline.any():
            # Where there is no spike, the reference is the Poisson level.
            powers = np.nan_to_num([total[index, is_valid], induced[index, is_valid]], nan=1)
            references[:, index, 0] = powers[:, is_baseline].mean(1)
        p_values[index, is_valid] = compute_change_p_values(scores, is_baseline)
    references[references == 0] = np.nan
    return TrialPower(
        transform.frequencies,
        transform.times,
        total,
        evoked,
        induced,
        references[0],
        references[1],
        correct_p_values(p_values),
    )


def compute_inter_trial_coherence(transform: TimeFrequency) -> CoherenceMap:
    """Compute the length of the mean unit phasor over trials (Tallon-Baudry et al. 1996).

    Without phase locking it is about 0.89 / sqrt(trials). A trial that is silent around a time adds zero.

    Parameters
    ----------
    transform
        From `compute_time_frequency`.

    Returns
    -------
    CoherenceMap
        Its p-values are from Rayleigh's test, with Bonferroni's correction. A phase that is preferred at all
        times alike, as sparse spikes produce, does not count.
    """
    magnitude, phase, p_values = transform.create_maps(3)
    count = len(transform.coefficients)
    for index, is_valid, coefficients in transform.iterate_frequencies():
        mean = np.sign(coefficients).mean(0)
        magnitude[index, is_valid], phase[index, is_valid] = np.abs(mean).clip(0, 1), np.angle(mean)
        resultant = count * np.minimum(magnitude[index, is_valid], np.abs(mean - mean.mean()))
        # Zar's approximation, which holds for few trials too.
        exponent = np.sqrt(1 + 4 * count + 4 * (count**2 - resultant**2)) - (1 + 2 * count)
        p_values[index, is_valid] = np.exp(exponent)
    return CoherenceMap(transform.frequencies, transform.times, magnitude, phase, correct_p_values(p_values))


def compute_trial_coherence(
    a: TimeFrequency, b: TimeFrequency, *, labels: Sequence[str] = ()
) -> CoherenceMap:
    """Compute the coherence of two signals across trials, at each frequency and time.

    Each signal's trial average is subtracted first, so locking to the same event is not coherence.

    Parameters
    ----------
    a, b
        Transforms of the same trials at the same frequencies and times: two channels, or spikes and a field.
    labels
        Each trial's label. If given, each label has its own average, so that a difference between their
        evoked responses does not count as coherence.

    Returns
    -------
    CoherenceMap
        Its p-values have Bonferroni's correction. NaN where a signal does not vary across trials, and for
        fewer than 3 trials.
    """
    if not a.has_grid_of(b):
        raise InputError(
            f"a and b must share their trials, frequencies and times; got shapes {a.coefficients.shape} and "
            f"{b.coefficients.shape}. Compute b with frequencies=a.frequencies and times=a.times."
        )
    magnitude, phase, p_values = a.create_maps(3)
    groups = _group_trials(count := len(a.coefficients), labels)
    for index, is_valid, first in a.iterate_frequencies() if count > len(groups) + 1 else ():
        x, y = (
            _subtract_averages(part, groups)
            for part in (first, b.coefficients[:, index, is_valid].astype(complex))
        )
        x_power, y_power = np.abs(x) ** 2, np.abs(y) ** 2
        scale = x_power.sum(0) * y_power.sum(0)
        inverse_scale = 1 / np.where(scale > 0, scale, np.nan)
        coherency = (x * y.conj()).sum(0) * np.sqrt(inverse_scale)
        magnitude[index, is_valid], phase[index, is_valid] = np.abs(coherency).clip(0, 1), np.angle(coherency)
        # Trials with high power in both signals have more weight, which lowers the effective count.
        effective_count = 1 / np.maximum((x_power * y_power).sum(0) * inverse_scale, 1 / count)
        p_values[index, is_valid] = (1 - magnitude[index, is_valid] ** 2) ** (
            effective_count - 1 - len(groups)
        ).clip(1e-9)
    return CoherenceMap(a.frequencies, a.times, magnitude, phase, correct_p_values(p_values))


def convert_to_decibels(power_ratio: np.ndarray) -> np.ndarray:
    """Return 10 log10 of a ratio. Silence gives -100 dB."""
    return 10 * np.log10(np.maximum(power_ratio, 1e-10))


def _group_trials(trial_count: int, labels: Sequence[str]) -> list[np.ndarray]:
    """Return the trial indices of each label. Labels with too few trials for an average share a group."""
    if len(labels) not in (0, trial_count):
        raise InputError(f"labels must name each of the {trial_count} trials; got {len(labels)}.")
    _, codes, counts = np.unique(list(labels) or [""] * trial_count, return_inverse=True, return_counts=True)
    codes = np.where(counts[codes] < _MIN_GROUP_TRIALS, -1, codes)
    return np.split(np.argsort(codes, kind="stable"), np.flatnonzero(np.diff(np.sort(codes))) + 1)


def _subtract_averages(coefficients: np.ndarray, groups: list[np.ndarray]) -> np.ndarray:
    residuals = coefficients.copy()
    for indices in groups:
        residuals[indices] -= coefficients[indices].mean(0)
    return residuals


def _choose_times(trials: Trace, deviations: np.ndarray) -> np.ndarray:
    duration = float(np.ptp(trials.window))
    spacing = min(duration / 50, deviations.min(initial=np.inf) / 2, 0.01)
    spacing = max(round_up_step(max(spacing, duration / 1000)), trials.step)
    start, stop = (np.array(trials.window) - trials.step / 2 - TIME_RESOLUTION) / spacing
    return np.round(spacing * np.arange(np.ceil(start), stop), 9)


def _create_kernels(step: float, frequency: float, deviation: float) -> np.ndarray:
    """Return four columns, reversed in time: a wavelet's real and imaginary parts, envelope and energy."""
    half_count = int(np.ceil(_SUPPORT_DEVIATIONS * deviation / step)) - 1
    lags = step * np.arange(half_count, -half_count - 1, -1)
    envelope = np.exp(-0.5 * (lags / deviation) ** 2)
    offset = np.exp(-2 * (np.pi * frequency * deviation) ** 2)
    wavelet = envelope * (np.exp(2j * np.pi * frequency * lags) - offset)
    wavelet *= np.sqrt(2 * step) / np.linalg.norm(wavelet)
    return np.column_stack([wavelet.real, wavelet.imag, envelope, np.abs(wavelet) ** 2])


def _convolve(rows: np.ndarray, centres: np.ndarray, kernels: np.ndarray) -> np.ndarray:
    """Return sums with shape (kernels, rows, centres). Unlike an FFT, this keeps silence exactly zero."""
    sums = np.empty((len(centres), len(rows), kernels.shape[1]))
    for centre_sums, first in zip(sums, (centres - len(kernels) // 2).tolist(), strict=True):
        segment = rows[:, max(first, 0) : first + len(kernels)]
        np.matmul(segment, kernels[max(-first, 0) :][: segment.shape[1]], out=centre_sums)
    return sums.T
