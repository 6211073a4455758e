"""Measures on one band of a signal: locking of spikes to its phase, coupling to it, and its bursts."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from spiking.analysis.inputs import (
    SignalSource,
    SpikeSource,
    TraceSource,
    align_spikes_with_field,
    as_signal,
    as_spikes,
    population_rate,
)
from spiking.analysis.spectral.filtering import BandSignal
from spiking.analysis.spectral.spectra import Band, get_band_edges
from spiking.analysis.statistics import (
    SURROGATE_COUNT,
    Estimate,
    compute_jackknife_interval,
    create_undefined_estimate,
    run_surrogate_test,
)
from spiking.signals import TIME_RESOLUTION, Spikes, Window

_PHASE_BINS = 18


@dataclass(frozen=True, eq=False, kw_only=True)
class Locking(Estimate):
    """``value`` is the pairwise phase consistency, which does not depend on the number of spikes."""

    plv: float = np.nan
    """The length of the mean phase vector. Few spikes inflate it, so report it with ``spikes``."""
    phase: float = np.nan
    """The preferred phase in radians: 0 at the field's peak, ±π at its trough."""
    phases: np.ndarray = field(repr=False)

    @property
    def ppc(self) -> float:
        return self.value

    @property
    def spikes(self) -> int:
        return len(self.phases)


@dataclass(frozen=True, eq=False, kw_only=True)
class Coupling(Estimate):
    """``value`` is the modulation index, from 0 to 1."""

    amplitudes: np.ndarray = field(repr=False)
    """The fast band's mean amplitude in 18 bins of the slow band's phase, from -π to π."""


@dataclass(frozen=True, eq=False)
class Bursts:
    """The result of `find_bursts`. ``onsets`` and ``durations`` are in seconds."""

    onsets: np.ndarray
    durations: np.ndarray
    rate: Estimate
    """In bursts per second of the time that was searched."""
    duration: Estimate
    """The mean, in seconds."""


def compute_pairwise_phase_consistency(phases: ArrayLike) -> float:
    """Return the mean cosine of the difference over all pairs of phases (Vinck et al. 2010).

    It equals (|sum exp(i phase)|² - n) / (n (n - 1)), and is not biased by the number of phases n.

    Parameters
    ----------
    phases
        Phases in radians.

    Returns
    -------
    float
        The consistency; NaN for fewer than two phases.
    """
    return float(_compute_ppc(_sum_phase_vectors(phases), np.size(phases)))


def _sum_phase_vectors(phases: ArrayLike) -> np.complex128:
    """Return the sum of exp(i phase), computed in blocks that stay in the processor's cache."""
    blocks = np.array_split(np.ravel(phases), np.size(phases) // 2**14 + 1)
    return np.sum([np.exp(1j * block).sum() for block in blocks])


def compute_phase_locking_value(phases: ArrayLike) -> float:
    """Return the length of the mean phase vector, |mean exp(i phase)|.

    For n phases, its square is biased upwards by about 1/n.

    Parameters
    ----------
    phases
        Phases in radians.

    Returns
    -------
    float
        A value from 0 to 1; NaN for fewer than two phases.
    """
    return float(abs(_sum_phase_vectors(phases)) / count) if (count := np.size(phases)) > 1 else np.nan


def phase_locking(
    spikes: SpikeSource,
    field: TraceSource,
    band: str | Band,
    window: Window | None = None,
    *,
    sampling_rate: float | None = None,
) -> Locking:
    """Measure the pairwise phase consistency (Vinck et al. 2010) of spikes with one band of a field.

    The phase is that of the band-pass filtered field's analytic signal. The test and the interval treat
    blocks of time, not spikes, as independent, so bursts do not inflate the significance.

    Parameters
    ----------
    spikes
        Spike trains, in any form that `as_spikes` accepts.
    field
        A sampled signal: one channel, or a row for each train if those are trials.
    band
        A name such as ``"gamma"``, or the low and high frequency in Hz.
    window
        Start and stop in seconds. By default, the time that the spikes and the field share.
    sampling_rate
        In Hz. Required for a signal given as an array.

    Returns
    -------
    Locking
        NaN, with a ``reason``, for fewer than two spikes, a constant field, fewer than three cycles, or a
        band above half the spikes' resolution. Spikes in a gap of the field are left out.
    """
    spikes, trace, rows = align_spikes_with_field(spikes, field, window, sampling_rate)
    band_signal = BandSignal.from_trace(trace, band, spikes)
    if reason := _get_resolution_reason(spikes, band) or band_signal.reason:
        return Locking(np.nan, reason=reason, phases=np.empty(0))
    return _estimate_locking(*band_signal.interpolate_phases(spikes.times, rows))


def population_locking(spikes: SpikeSource, band: str | Band, window: Window | None = None) -> Locking:
    """Measure the locking of spikes to the rhythm of the other cells, where there is no field.

    Alternate cells form two halves, and each half's phases are taken from the other's rate. A rate that
    included the spike itself would give spurious locking. Noise in the rate biases the value downwards, and a
    narrow band reduces that bias.

    Parameters
    ----------
    spikes
        Spike trains, in any form that `as_spikes` accepts.
    band
        A name such as ``"gamma"``, or the low and high frequency in Hz.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.

    Returns
    -------
    Locking
        As for `phase_locking`; NaN, with a ``reason``, if fewer than two cells fired.
    """
    spikes = as_spikes(spikes, window)
    active = np.flatnonzero(spikes.rates().values)
    if len(active) < 2:
        return Locking(np.nan, reason="fewer than two cells fired", phases=np.empty(0))
    if reason := _get_resolution_reason(spikes, band):
        return Locking(np.nan, reason=reason, phases=np.empty(0))
    halves = spikes.select_cells(active[::2]), spikes.select_cells(active[1::2])
    samples = []
    for target, reference in (halves, halves[::-1]):
        rate = population_rate(reference)
        if (band_signal := BandSignal.from_trace(rate, band)).reason:
            return Locking(np.nan, reason=band_signal.reason, phases=np.empty(0))
        # A bin's count belongs to its middle or, if the times lie on a grid, to their mean offset in it.
        delay = rate.step / 2
        if spikes.resolution:
            delay = float(np.mean((reference.times - rate.start + TIME_RESOLUTION) % rate.step))
        times = target.times[target.times >= rate.start + delay - 2 * TIME_RESOLUTION]
        samples.append(band_signal.interpolate_phases(times, delay=delay))
    locking = _estimate_locking(*map(np.concatenate, zip(*samples, strict=True)))
    # The two halves are not independent, so the log p-value is halved.
    return replace(locking, p_value=float(np.sqrt(locking.p_value)))


def phase_amplitude_coupling(
    source: SignalSource,
    phase_band: str | Band = "theta",
    amplitude_band: str | Band = "gamma",
    window: Window | None = None,
    *,
    sampling_rate: float | None = None,
    surrogates: int = SURROGATE_COUNT,
) -> Coupling:
    """Compute the modulation index (Tort et al. 2010) of a fast band's amplitude by a slow band's phase.

    The index is 1 - H / ln(18), where H is the entropy of the normalised mean amplitude in 18 phase bins. A
    sharp waveform raises it through its harmonics. Surrogates rotate the phase of each block of time by an
    independent random angle, which is valid even for a perfectly regular slow rhythm.

    Parameters
    ----------
    source
        Spikes, which are reduced to their population rate, or a sampled signal.
    phase_band
        The slow band, by name or in Hz.
    amplitude_band
        The fast band, which must be at least twice as wide as the slow frequency.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.
    sampling_rate
        In Hz. Required for a signal given as an array.
    surrogates
        The maximum number of surrogates. With 0, the p-value is NaN.

    Returns
    -------
    Coupling
        NaN, with a ``reason``, for a silent or constant signal, or fewer than three cycles.
    """
    trace = as_signal(source, window, sampling_rate)
    slow = BandSignal.from_trace(trace, phase_band)
    fast = BandSignal.from_trace(trace, amplitude_band)
    if reason := slow.reason or fast.reason:
        return Coupling(np.nan, reason=reason, amplitudes=np.full(_PHASE_BINS, np.nan))
    cycle_fractions = np.angle(slow.compute_analytic_signal()) / (2 * np.pi) + 0.5
    amplitude = np.abs(fast.compute_analytic_signal())
    if not (is_valid := ~(np.isnan(cycle_fractions) | np.isnan(amplitude))).all():
        cycle_fractions, amplitude = cycle_fractions[is_valid], amplitude[is_valid]
    blocks = slow.assign_blocks(np.arange(len(amplitude)))
    flat_bins = blocks * _PHASE_BINS + (cycle_fractions * _PHASE_BINS).astype(int) % _PHASE_BINS
    size = (blocks[-1] + 1) * _PHASE_BINS
    totals = np.reshape([np.bincount(flat_bins, w, size) for w in (amplitude, None)], (2, -1, _PHASE_BINS))

    def compute_profile(angles: np.ndarray) -> np.ndarray:
        rotated_bins = (np.arange(_PHASE_BINS) + angles[:, None]) % _PHASE_BINS
        sums, counts = np.take_along_axis(totals, rotated_bins[None], axis=2).sum(1)
        return sums / np.where(counts > 0, counts, np.nan)

    def compute_modulation_index(amplitudes: np.ndarray) -> float:
        return float(1 - special.entr(amplitudes / amplitudes.sum()).sum() / np.log(_PHASE_BINS))

    amplitudes = compute_profile(np.zeros(totals.shape[1], int))
    if np.isnan(value := compute_modulation_index(amplitudes)):
        return Coupling(np.nan, reason="some phases were never sampled", amplitudes=amplitudes)
    p_value = run_surrogate_test(
        value,
        lambda rng: compute_modulation_index(
            compute_profile(rng.integers(_PHASE_BINS, size=totals.shape[1]))
        ),
        surrogates,
    )
    return Coupling(value, p_value, amplitudes=amplitudes)


def find_bursts(
    source: SignalSource,
    band: str | Band,
    window: Window | None = None,
    *,
    sampling_rate: float | None = None,
    threshold: float = 2.0,
    min_cycles: float = 2.0,
) -> Bursts:
    """Find the episodes in which a band's amplitude exceeds ``threshold`` times its median.

    A burst lasts while the amplitude stays above half its own peak and three quarters of the threshold. A
    steady rhythm has no bursts. Filtered noise has some, so first test for a rhythm with `find_rhythm`.

    Parameters
    ----------
    source
        Spikes, which are reduced to their population rate, or a sampled signal.
    band
        A name such as ``"gamma"``, or the low and high frequency in Hz.
    window
        Start and stop in seconds. Required for spikes that do not carry their window.
    sampling_rate
        In Hz. Required for a signal given as an array.
    threshold
        The minimum peak amplitude, as a multiple of the median.
    min_cycles
        The minimum duration, in cycles of the band's centre frequency.

    Returns
    -------
    Bursts
        For a silent or constant signal, the rate and the duration are NaN, with a ``reason``.
    """
    trace = as_signal(source, window, sampling_rate)
    if (band_signal := BandSignal.from_trace(trace, band)).reason:
        undefined = create_undefined_estimate(band_signal.reason)
        return Bursts(np.empty(0), np.empty(0), undefined, undefined)
    amplitudes = np.abs(band_signal.compute_analytic_signal()).reshape(-1, trace.values.shape[-1])
    row_indices, firsts = np.divmod(band_signal.spans[:, 0], amplitudes.shape[1])
    medians = {index: np.nanmedian(amplitudes[index]) for index in set(row_indices)}
    bursts = []
    for row_index, first, length in zip(row_indices, firsts, band_signal.lengths, strict=True):
        amplitude, min_peak = amplitudes[row_index, first : first + length], threshold * medians[row_index]
        edges = np.flatnonzero(np.diff(amplitude > 0.75 * min_peak, prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2):
            if (peak := amplitude[start:stop].max()) > min_peak:
                above_half_peak = first + start + np.flatnonzero(amplitude[start:stop] >= peak / 2)
                bursts.append((above_half_peak[0], above_half_peak[-1] + 1 - above_half_peak[0]))
    onsets, durations = np.reshape(bursts, (-1, 2)).T * trace.step
    is_long = durations >= min_cycles / np.mean(get_band_edges(band))
    onsets, durations, burst_count = trace.start + onsets[is_long], durations[is_long], int(is_long.sum())
    total_duration = float(band_signal.lengths.sum() * trace.step)
    # Garwood's exact interval for a Poisson count.
    limits = np.nan_to_num(special.gammaincinv([burst_count, burst_count + 1], [0.025, 0.975]))
    limits /= total_duration
    rate = Estimate(burst_count / total_duration, interval=(float(limits[0]), float(limits[1])))
    if not burst_count:
        return Bursts(onsets, durations, rate, create_undefined_estimate("there were no bursts"))
    mean = float(durations.mean())
    margin = float(
        special.stdtrit(burst_count - 1, 0.975) * durations.std() / np.sqrt(max(burst_count - 1, 1))
    )
    return Bursts(onsets, durations, rate, Estimate(mean, interval=(mean - margin, mean + margin)))


def _get_resolution_reason(spikes: Spikes, band: str | Band) -> str:
    if (high := get_band_edges(band)[1]) * spikes.resolution < 0.5:
        return ""
    return f"spike times with a resolution of {spikes.resolution:g} s have no phase at {high:g} Hz"


def _compute_ppc(total: complex | np.ndarray, count: int | np.ndarray) -> np.ndarray:
    return (np.abs(total) ** 2 - count) / np.where(count > 1, count * (count - 1.0), np.nan)


def _estimate_locking(phases: np.ndarray, blocks: np.ndarray) -> Locking:
    if len(phases) < 2:
        return Locking(np.nan, reason="fewer than two spikes", phases=phases)
    counts = np.bincount(blocks)
    sums = (np.bincount(blocks, np.cos(phases)) + 1j * np.bincount(blocks, np.sin(phases)))[counts > 0]
    total, counts = sums.sum(), counts[counts > 0]
    ppc = float(_compute_ppc(total, len(phases)))
    # Rayleigh's test on the blocks' sums: the probability of this resultant under random rotations.
    p_value = float(np.exp(-(abs(total) ** 2) / max((np.abs(sums) ** 2).sum(), 1e-300)))
    interval = compute_jackknife_interval(ppc, _compute_ppc(total - sums, len(phases) - counts))
    plv, phase = float(abs(total)) / len(phases), float(np.angle(total))
    return Locking(ppc, p_value, interval, plv=plv, phase=phase, phases=phases)
