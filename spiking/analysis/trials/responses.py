"""Every event-related measure that applies to a set of trials."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from spiking.analysis.spectral.spectra import BANDS, Band
from spiking.analysis.trials.baseline import compute_change_p_values, correct_p_values, select_baseline
from spiking.analysis.trials.clusters import ClusterTest, run_cluster_test
from spiking.analysis.trials.cutting import TrialSet, validate_trial_window
from spiking.analysis.trials.psth import TrialAverage, average_trials, compute_psth
from spiking.analysis.trials.time_frequency import (
    CoherenceMap,
    TimeFrequency,
    TrialPower,
    choose_frequencies,
    choose_sampling_step,
    compute_inter_trial_coherence,
    compute_time_frequency,
    compute_trial_coherence,
    compute_trial_power,
)
from spiking.errors import InputError
from spiking.signals import TIME_RESOLUTION, Trace, Window

MIN_TRIALS = 2


@dataclass(frozen=True, eq=False)
class Contrast:
    """The trial means of two labels, and the test of the first against the second."""

    first: np.ndarray
    second: np.ndarray
    test: ClusterTest


@dataclass(frozen=True, eq=False)
class SignalMaps:
    """The time-frequency maps of the field or of the population rate."""

    power: TrialPower
    itc: CoherenceMap
    baseline: Window | None
    """None if power is relative to the whole trial."""
    contrast: Contrast | None
    """Its means are total power. It tests a field's amplitude, and the spikes' power over Poisson's."""


@dataclass(frozen=True, eq=False)
class TrialAnalysis:
    """The result of `analyze_trials`. A measure that does not apply is None, or absent from its mapping."""

    trials: TrialSet
    baseline: Window | None
    """None if the trials have no time before the onset, and no baseline was given."""
    contrast_labels: tuple[str, str] | None
    psth: TrialAverage | None
    psth_p_values: np.ndarray | None
    """Of each bin's change from the baseline, corrected for the number of bins."""
    psth_contrast: Contrast | None
    """It tests rates that are smoothed by a Gaussian whose deviation is a sixtieth of the trial."""
    channel_index: int
    """The field's channel whose power changes most over the trial."""
    evoked_field: TrialAverage | None
    maps: Mapping[str, SignalMaps]
    """By signal: ``"field"`` and ``"spikes"``."""
    coherences: Mapping[str, CoherenceMap]
    """``"spike_field"``, and ``"field_field"`` of the first two channels."""


def analyze_trials(
    trials: TrialSet,
    *,
    baseline: Window | None = None,
    contrast: tuple[str, str] | None = None,
    bands: Mapping[str, Band] = BANDS,
) -> TrialAnalysis:
    """Compute the PSTH, the time-frequency maps and the contrast of two labels.

    Parameters
    ----------
    trials
        From `cut_trials`.
    baseline
        Start and stop in seconds from the onset. By default, the time before the onset. If that is too short
        for half of the wavelets, power is relative to the whole trial.
    contrast
        The two labels to compare. By default, the labels in sorted order if there are exactly two.
    bands
        Bands in Hz. The maps extend from the lowest edge to 1.25 times the highest.

    Returns
    -------
    TrialAnalysis
        The maps pool all labels. There is no contrast if one of its labels has a single trial.

    Raises
    ------
    InputError
        If there are fewer than 2 trials, ``baseline`` is outside their window, or a label is unknown.
    """
    if len(trials) < MIN_TRIALS:
        raise InputError(f"trials must hold at least {MIN_TRIALS} trials; got {len(trials)}.")
    is_default_baseline = baseline is None
    baseline = _choose_baseline(trials.window, baseline)
    if contrast is None and len(distinct_labels := sorted(set(trials.labels))) == 2:
        contrast = distinct_labels[0], distinct_labels[1]
    groups = [trials.find_indices(label) for label in contrast or ()]
    if min(map(len, groups), default=0) < MIN_TRIALS:
        contrast, groups = None, []
    edges = np.array(list(bands.values()))
    frequency_range = float(edges.min()), 1.25 * float(edges.max())
    psth = psth_p_values = psth_contrast = None
    if trials.spikes is not None:
        psth = compute_psth(trials)
        is_baseline = select_baseline(psth.times, baseline or trials.window, psth.trials.step / 2)
        psth_p_values = correct_p_values(compute_change_p_values(np.sqrt(psth.trials.values), is_baseline))
        psth_contrast = _contrast_rates(psth.trials.values, groups) if groups else None
    channel_count = trials.field.values.shape[1] if trials.field else 0
    channel_index = _find_responsive_channel(trials, frequency_range) if channel_count > 1 else 0
    transforms, coherences = _transform_signals(trials, channel_index, frequency_range)
    searched_counts = {"field": channel_count, "spikes": 1}
    maps = {
        name: _compute_maps(
            transform, trials.labels, baseline, is_default_baseline, groups, searched_counts[name]
        )
        for name, transform in transforms.items()
    }
    field = _get_channel(trials, channel_index, frequency_range) if trials.field else None
    return TrialAnalysis(
        trials,
        baseline,
        contrast,
        psth,
        psth_p_values,
        psth_contrast,
        channel_index,
        _average_field(field, baseline) if field else None,
        maps,
        coherences,
    )


def _transform_signals(
    trials: TrialSet, channel_index: int, frequency_range: Band
) -> tuple[dict[str, TimeFrequency], dict[str, CoherenceMap]]:
    """Return the transform of each signal that resolves a frequency, and the coherence of each pair."""
    signals: dict[str, Trace | TrialSet] = {}
    steps = {}
    if trials.field:
        signals["field"] = field = _get_channel(trials, channel_index, frequency_range)
        steps["field"] = field.step
    if trials.spikes is not None:
        signals["spikes"], steps["spikes"] = trials, trials.spikes.resolution or TIME_RESOLUTION
    transforms: dict[str, TimeFrequency] = {}
    for name, signal in signals.items():
        if len(frequencies := choose_frequencies(steps[name], frequency_range)):
            transform = compute_time_frequency(signal, frequencies=frequencies)
            transforms |= {name: transform} if np.isfinite(transform.coefficients[0]).any() else {}
    pairs = {}
    if len(transforms) == 2:
        grid = transforms[max(steps, key=lambda name: steps[name])]
        pairs["spike_field"] = [
            transforms[name]
            if transforms[name].has_grid_of(grid)
            else compute_time_frequency(signals[name], frequencies=grid.frequencies, times=grid.times)
            for name in ("spikes", "field")
        ]
    if trials.field and trials.field.values.shape[1] > 1 and (grid_transform := transforms.get("field")):
        pairs["field_field"] = [
            grid_transform
            if index == channel_index
            else compute_time_frequency(
                _get_channel(trials, index, frequency_range), frequencies=grid_transform.frequencies
            )
            for index in (0, 1)
        ]
    coherences = {name: compute_trial_coherence(a, b, labels=trials.labels) for name, (a, b) in pairs.items()}
    return transforms, {name: each for name, each in coherences.items() if np.isfinite(each.magnitude).any()}


def _choose_baseline(window: Window, baseline: Window | None) -> Window | None:
    if baseline is None:
        return (window[0], 0.0) if 0 < window[1] < -50 * window[0] else None
    start, stop = validate_trial_window("baseline", baseline)
    if start < window[0] - TIME_RESOLUTION or stop > window[1] + TIME_RESOLUTION:
        raise InputError(
            f"The baseline, {start:g} to {stop:g} s, extends outside the trial window, {window[0]:g} to "
            f"{window[1]:g} s. Shorten it, or widen the window."
        )
    return start, stop


def _average_field(signal: Trace, baseline: Window | None) -> TrialAverage:
    """Average the trials minus their baseline's mean, since slow drift would widen the interval."""
    is_baseline = select_baseline(signal.times, baseline or signal.window, 0)
    offsets = signal.values[:, is_baseline if is_baseline.any() else slice(None)].mean(1, keepdims=True)
    return average_trials(replace(signal, values=signal.values - offsets))


def _compute_maps(
    transform: TimeFrequency,
    labels: tuple[str, ...],
    baseline: Window | None,
    is_default_baseline: bool,
    groups: list[np.ndarray],
    searched_channel_count: int,
) -> SignalMaps:
    if baseline and is_default_baseline:
        has_baseline = [
            select_baseline(transform.times[is_valid], baseline, half_width).any()
            for is_valid, half_width in zip(
                ~np.isnan(transform.coefficients[0]), transform.half_widths, strict=True
            )
            if is_valid.any()
        ]
        baseline = baseline if np.mean(has_baseline) >= 0.5 else None
    power = compute_trial_power(transform, baseline, labels=labels)
    itc = compute_inter_trial_coherence(transform)
    return SignalMaps(
        replace(power, induced_p_values=np.minimum(power.induced_p_values * searched_channel_count, 1)),
        replace(itc, p_values=np.minimum(itc.p_values * searched_channel_count, 1)),
        baseline,
        _contrast_power(transform, groups) if groups else None,
    )


def _contrast_rates(rates: np.ndarray, groups: list[np.ndarray]) -> Contrast:
    from scipy.ndimage import gaussian_filter1d

    # Without smoothing, noise would split a weak, sustained difference into small clusters.
    smoothed = gaussian_filter1d(rates, rates.shape[1] / 60, axis=1)
    first, second = groups
    return Contrast(
        rates[first].mean(0), rates[second].mean(0), run_cluster_test(smoothed[first], smoothed[second])
    )


def _contrast_power(transform: TimeFrequency, groups: list[np.ndarray]) -> Contrast:
    means, scores = [], []
    for indices in groups:
        amplitudes = np.abs(transform.coefficients[indices])
        means.append(np.einsum("ijk,ijk->jk", amplitudes, amplitudes, dtype=float) / len(indices))
        if transform.poisson_power is None:
            scores.append(amplitudes)
        else:
            poisson_power = transform.poisson_power[indices]
            means[-1] /= np.where(poisson_power.any(0), poisson_power.mean(0, float), np.nan)
            # A difference would have a higher variance at a higher rate, which permutations detect too.
            ratios = np.where(np.isnan(amplitudes), amplitudes, 1)
            scores.append(np.divide(amplitudes**2, poisson_power, out=ratios, where=poisson_power > 0))
    return Contrast(means[0], means[1], run_cluster_test(*scores))


def _find_responsive_channel(trials: TrialSet, frequency_range: Band) -> int:
    """Return the channel whose power varies most over the trial, on a coarse map that ignores the labels."""
    assert trials.field is not None
    frequencies = choose_frequencies(trials.field.step, frequency_range)[::4]
    times, scores = np.linspace(*trials.window, 30), []
    for index in range(trials.field.values.shape[1]):
        transform = compute_time_frequency(
            _get_channel(trials, index, frequency_range), frequencies=frequencies, times=times
        )
        powers = [np.mean(np.abs(values) ** 2, axis=0) for _, _, values in transform.iterate_frequencies()]
        scores.append(sum(np.var(power / power.mean()) for power in powers if power.any()))
    return int(np.argmax(scores))


def _get_channel(trials: TrialSet, index: int, frequency_range: Band) -> Trace:
    """Return a channel's trials. A wide-band field is resampled to about 1 kHz."""
    signal, step = trials.get_channel(index), choose_sampling_step(frequency_range[1])
    if (factor := int(step / signal.step + 1e-6)) < 3 or signal.values.shape[1] < 2 * factor:
        return signal
    from scipy.signal import resample_poly

    offsets = signal.values[:, :1]
    values = resample_poly(signal.values - offsets, 1, factor, axis=1, padtype="line") + offsets
    return replace(signal, values=values, step=signal.step * factor)
