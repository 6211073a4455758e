"""The inputs of every measure as ``Spikes`` and ``Trace``, and the binning of spikes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike

from spiking.analysis.conversion import convert_spikes, convert_trace, convert_window, has_sample_times
from spiking.analysis.resolution import estimate_resolution
from spiking.errors import InputError
from spiking.result import NamedItems, Recording, Run
from spiking.signals import TIME_RESOLUTION, Rates, Spikes, Trace, Window, merge_spikes, subtract_intervals

MAX_BINS = 200_000_000
RATE_BIN = 0.001
"""The bin, in seconds, of the population rate on which spectra of spikes are computed."""
_BLOCK_SPIKES = 30_000


class SpikeMonitorLike(Protocol):
    """A Brian2 ``SpikeMonitor``, described structurally so that analysis does not import Brian2."""

    def spike_trains(self) -> Mapping[int, ArrayLike]: ...


class StateMonitorLike(Protocol):
    """A Brian2 ``StateMonitor``."""

    @property
    def record_variables(self) -> Sequence[str]: ...


class SegmentLike(Protocol):
    """A Neo ``Segment``. Neo's spike trains and analog signals are arrays."""

    @property
    def spiketrains(self) -> Sequence[ArrayLike]: ...


type Train = Spikes | ArrayLike
type SpikeSource = (
    Train
    | Sequence[Train]
    | Mapping[str, Train]
    | Mapping[int, Train]
    | Run
    | Recording
    | SpikeMonitorLike
    | SegmentLike
)
"""The inputs of `as_spikes`."""
type TraceSource = Trace | ArrayLike | Run | Recording | StateMonitorLike
"""The inputs of `as_trace`."""
type SignalSource = SpikeSource | TraceSource


def as_spikes(source: SpikeSource, window: Window | None = None) -> Spikes:
    """Return the spikes inside a window, sorted by time.

    Parameters
    ----------
    source
        ``Spikes``; a run or one of its conditions (all populations pooled); a Brian2 ``SpikeMonitor``; one
        array of times or Neo ``SpikeTrain``; a list or dictionary of those, one for each cell; or a tuple
        ``(cells, times)`` with integer cells; a pynapple ``Ts`` or ``TsGroup``; or a pandas object with a
        time column and optionally a cell column. Plain numbers are seconds.
    window
        Start and stop in seconds, or a pynapple ``IntervalSet``. Required for arrays, tables and monitors,
        which carry no observation window.

    Returns
    -------
    Spikes
        The spikes from the window's start up to, and excluding, its stop.

    Raises
    ------
    InputError
        If ``source`` is not spikes, a time is not finite, or ``window`` is missing or outside the recording.
    """
    spikes = _convert_spikes(source, window is not None)
    if window is None and not np.isfinite(spikes.window).all():
        raise InputError(
            "window is None, and the spikes carry no observation window. Give window=(start, stop) in "
            "seconds."
        )
    window, gaps = _validate_window(spikes.window if window is None else window, spikes.window)
    spikes = replace(spikes, gaps=(*spikes.gaps, *gaps))
    if not np.isfinite(times := spikes.times).all():
        raise InputError("Some spike times are NaN or infinite. Remove them.")
    cropped = replace(spikes, cells=spikes.cells[:0], times=times[:0]).during(window)
    if not cropped.observed_duration:
        raise InputError(
            f"No time from {window[0]:g} to {window[1]:g} s was observed. Choose another window."
        )
    if (times[1:] >= times[:-1]).all():
        selection: slice | np.ndarray = slice(*np.searchsorted(times, np.subtract(window, TIME_RESOLUTION)))
    else:
        spikes = spikes.during(window)
        selection = np.argsort(spikes.times, kind="stable")
    cells, times = spikes.cells[selection], spikes.times[selection]
    if spikes.gaps and not (is_observed := _is_inside(times, cropped.intervals)).all():
        cells, times = cells[is_observed], times[is_observed]
    return replace(cropped, cells=cells, times=times)


def as_trace(source: TraceSource, window: Window | None = None, sampling_rate: float | None = None) -> Trace:
    """Return the samples inside a window.

    Parameters
    ----------
    source
        A ``Trace``; a Neo ``AnalogSignal``; a Brian2 ``StateMonitor`` of one variable; a run or condition
        with one trace; a pynapple ``Tsd`` or ``TsdFrame``; a pandas object with a row for each sample; or an
        array with time as its last axis.
    window
        Start and stop in seconds, or a pynapple ``IntervalSet``. By default, the whole signal.
    sampling_rate
        In Hz. Required for a signal given as an array.

    Returns
    -------
    Trace
        The samples as float64. An unobserved sample is NaN.

    Raises
    ------
    InputError
        If a sample is infinite, none is observed, there are fewer than two, or ``window`` is outside the
        recording.
    """
    trace = _convert_trace(source, sampling_rate)
    if window is not None:
        start, stop = trace.window
        window, gaps = _validate_window(window, (start - trace.step, stop + trace.step))
        trace = trace.during(window)
        if gaps:
            trace = replace(trace, values=np.where(_is_inside(trace.times, gaps), np.nan, trace.values))
    if trace.values.ndim == 0 or trace.values.shape[-1] < 2:
        raise InputError(
            f"The signal has shape {trace.values.shape}: fewer than two samples. Choose a longer window."
        )
    if not np.isfinite(trace.values).all():
        _validate_observed_samples(trace)
    return replace(trace, values=np.asarray(trace.values, dtype=float))


def get_continuous_intervals(signal: Spikes | Trace) -> np.ndarray:
    """Return the observed intervals, cut at every trial boundary, as sorted rows of (start, stop).

    No segment, filter or surrogate may cross from one row to the next. Observed time between trials has rows
    of its own.
    """
    observed_intervals = signal.intervals
    edges = np.sort(np.append(observed_intervals, [trial[:2] for trial in signal.trials]))
    intervals = np.column_stack([edges[:-1], edges[1:]])[np.diff(edges) > TIME_RESOLUTION]
    return intervals[_is_inside(intervals.mean(1), observed_intervals)]


def is_sampled(source: object, sampling_rate: float | None = None) -> bool:
    """Return whether ``source`` is a sampled signal, as opposed to spikes."""
    if isinstance(source, Run | Recording):
        return not _get_only_recording(source).spikes and not _get_only_recording(source).rates
    if hasattr(source, "spike_trains"):
        return False
    return isinstance(source, Trace) or sampling_rate is not None or has_sample_times(source)


def as_signal(
    source: SignalSource, window: Window | None = None, sampling_rate: float | None = None
) -> Trace:
    """Return a sampled signal as a trace, and spikes as their population rate."""
    if is_sampled(source, sampling_rate):
        return as_trace(cast("TraceSource", source), window, sampling_rate)
    return population_rate(cast("SpikeSource", source), window)


def split_spike_trains(spikes: Spikes, origin: float = 0.0) -> list[np.ndarray]:
    """Return each cell's sorted times, relative to ``origin``. Silent cells are included."""
    order = np.argsort(spikes.cells.astype(np.min_scalar_type(spikes.size)), kind="stable")
    ends = np.cumsum(np.bincount(spikes.cells, minlength=spikes.size))
    return [np.sort(train, kind="stable") for train in np.split(spikes.times[order] - origin, ends)[:-1]]


def get_rows(trace: Trace) -> np.ndarray:
    """Return the trace's values with shape (rows, samples)."""
    return trace.values.reshape(-1, trace.values.shape[-1])


def align_spikes_with_field(
    spikes: SpikeSource, field: TraceSource, window: Window | None, sampling_rate: float | None
) -> tuple[Spikes, Trace, np.ndarray]:
    """Return the spikes and the field over their common window, and each spike's row in the field."""
    spikes = _convert_spikes(spikes, window is not None)
    if window is None:
        start, stop = _convert_trace(field, sampling_rate).window
        window = max(start, spikes.window[0]), min(stop, spikes.window[1])
        if window[0] >= window[1]:
            raise InputError(
                f"The spikes ({spikes.window[0]:g} to {spikes.window[1]:g} s) and the field ({start:g} to "
                f"{stop:g} s) share no time. Put them on the same clock."
            )
    spikes, trace = as_spikes(spikes, window), as_trace(field, window, sampling_rate)
    if (row_count := len(get_rows(trace))) not in (1, spikes.size):
        raise InputError(
            f"The field has {row_count} rows and there are {spikes.size} trains. Give one channel, or a row "
            "and a train for each trial."
        )
    return spikes, trace, spikes.cells.astype(np.intp) * (row_count > 1)


def population_rate(
    spikes: SpikeSource, window: Window | None = None, *, bin_width: float = RATE_BIN
) -> Trace:
    """Return the mean rate per cell: the spike count in each bin over (cells * ``bin_width``).

    Bins start at the window's start. A spike on an edge belongs to the later bin, and a last, partial bin is
    dropped.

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
    Trace
        The rate in Hz, with the spikes' trials. Silence gives zeros, and a bin that overlaps a gap is NaN.
    """
    spikes = as_spikes(spikes, window)
    bin_width = round_bin_width(bin_width, spikes.resolution)
    rates = np.zeros(bin_count := _count_bins(spikes, bin_width))
    for first in range(0, len(spikes), _BLOCK_SPIKES):
        bins = locate_bins(spikes.times[first : first + _BLOCK_SPIKES], spikes.window[0], bin_width)
        counts = np.bincount(bins - bins[0])[: bin_count - bins[0]]
        rates[bins[0] : bins[0] + len(counts)] += counts / (max(spikes.size, 1) * bin_width)
    return create_binned_trace(rates, spikes, bin_width, "Hz")


def compute_train_rates(spikes: Spikes, *, bin_width: float = RATE_BIN) -> Trace:
    """Return the binned rate of each train in Hz, with a row for each. Bins are as in `population_rate`."""
    bin_width = round_bin_width(bin_width, spikes.resolution)
    bins, bin_count = compute_bin_indices(spikes, bin_width, row_count := max(spikes.size, 1))
    flat_bins = spikes.cells.astype(np.int64) * (bin_count + 1) + bins
    counts = np.bincount(flat_bins, minlength=row_count * (bin_count + 1))
    return create_binned_trace(
        counts.reshape(row_count, -1)[:, :bin_count] / bin_width, spikes, bin_width, "Hz"
    )


def round_bin_width(bin_width: float, resolution: float) -> float:
    """Return the positive whole multiple of ``resolution`` that is nearest to ``bin_width``.

    Bins of any other width hold unequal numbers of possible spike times, which looks like a rhythm.
    """
    bin_width = validate_positive("bin_width", bin_width)
    multiple = max(round(bin_width / resolution), 1) * resolution if resolution else bin_width
    return bin_width if math.isclose(multiple, bin_width, rel_tol=1e-12) else multiple


def create_binned_trace(values: np.ndarray, spikes: Spikes, bin_width: float, unit: str) -> Trace:
    """Return binned ``values`` as a trace with the trials of ``spikes``. Unobserved bins are set to NaN."""
    start = spikes.window[0]
    for gap_start, gap_stop in subtract_intervals(spikes.window, spikes.intervals) - start:
        first = math.floor((gap_start + TIME_RESOLUTION) / bin_width)
        values[..., first : math.ceil((gap_stop - TIME_RESOLUTION) / bin_width)] = np.nan
    return Trace(values, start, bin_width, unit, spikes.trials, spikes.is_simulated)


def compute_bin_indices(spikes: Spikes, bin_width: float, row_count: int = 1) -> tuple[np.ndarray, int]:
    """Return each spike's bin index, and the number of whole bins.

    A spike on an edge belongs to the later bin. Spikes in a last, partial bin get the index ``bin_count``,
    which the measures exclude.
    """
    bin_count = _count_bins(spikes, validate_positive("bin_width", bin_width), row_count)
    bins = locate_bins(spikes.times, spikes.window[0], bin_width)
    return np.clip(bins, 0, bin_count, out=bins), bin_count


def validate_bin_count(bin_count: int, bin_width: float, duration: float) -> None:
    """Reject too many bins, or none because the longest continuous ``duration`` is below ``bin_width``."""
    if bin_count > MAX_BINS:
        raise InputError(
            f"{bin_count * bin_width:g} s in bins of {bin_width:g} s is more than the limit of "
            f"{MAX_BINS:,} bins. Check the time unit, or choose a shorter window."
        )
    if bin_count < 1:
        raise InputError(f"The window of {duration:g} s is shorter than bin_width={bin_width:g} s. Widen it.")


def validate_positive(name: str, value: float) -> float:
    """Return the argument ``name`` as a positive, finite float."""
    if hasattr(value, "dimensionality"):
        raise InputError(f"{name} is the quantity {value}. Give a plain number, in seconds or Hz.")
    if not 0 < float(value) < np.inf:
        raise InputError(f"{name} must be a positive number; got {value!r}.")
    return float(value)


def _count_bins(spikes: Spikes, bin_width: float, row_count: int = 1) -> int:
    duration = spikes.window[1] - spikes.window[0]
    bin_count = int((duration + TIME_RESOLUTION) / bin_width)
    validate_bin_count(row_count * bin_count, bin_width, duration)
    return bin_count


def locate_bins(times: np.ndarray, start: float, bin_width: float) -> np.ndarray:
    """Return the index of each time among bins that begin at ``start``."""
    fractional_bins = np.subtract(times, start, dtype=float)
    fractional_bins += TIME_RESOLUTION
    fractional_bins /= bin_width
    return fractional_bins.astype(np.int64)


def _validate_observed_samples(trace: Trace) -> None:
    if np.isinf(trace.values).any():
        raise InputError("The signal has infinite samples. Replace them with NaN, which means unobserved.")
    if not len(trace.intervals):
        empty_rows = np.flatnonzero(np.isnan(get_rows(trace)).all(1)).tolist()
        raise InputError(
            f"The signal has no observed sample: rows {empty_rows} are all NaN. Choose another window or "
            "other channels."
            if empty_rows
            else "The signal has no observed sample: at every time, some row is NaN. Choose fewer channels."
        )


def _is_inside(times: np.ndarray, intervals: ArrayLike) -> np.ndarray:
    """Return whether each time lies in one of the sorted, disjoint ``intervals``."""
    return (np.ravel(intervals) - TIME_RESOLUTION).searchsorted(times, "right") % 2 == 1


def _validate_window(window: Window, recording_window: Window) -> tuple[Window, tuple[Window, ...]]:
    """Return the window in seconds, and its gaps."""
    (start, stop), gaps = convert_window(window)
    if start < recording_window[0] - TIME_RESOLUTION or stop > recording_window[1] + TIME_RESOLUTION:
        raise InputError(
            f"The window {start:g} to {stop:g} s extends outside the recording, {recording_window[0]:g} to "
            f"{recording_window[1]:g} s. Choose a window inside it."
        )
    return (start, stop), gaps


def _get_only_recording(source: Run | Recording) -> Recording:
    if isinstance(source, Recording):
        return source
    first, *others = source.conditions
    if others and source.form != "rate":
        raise InputError(
            f"This run has the conditions {', '.join(source.conditions)}. Choose one, as run[{first!r}]."
        )
    return source[first]


def _convert_spikes(source: Any, has_window: bool) -> Spikes:
    if isinstance(source, Spikes):
        return source
    if isinstance(source, Run):
        source = _get_only_recording(source)
    if isinstance(source, Recording) and source.spikes:
        return merge_spikes(source.spikes.values())
    if isinstance(source, Recording):
        raise InputError(f"Cannot measure this recording: {cast(NamedItems, source.spikes).if_empty}")
    if isinstance(source, Rates):
        raise InputError("This measure needs spikes, and was given mean rates. Give a population's spikes.")
    if is_sampled(source):
        raise InputError("This measure needs spikes, and was given a sampled signal. Give spike times.")
    parts = source.values() if isinstance(source, Mapping) else source
    if isinstance(source, Mapping | Sequence) and isinstance(next(iter(parts), None), Spikes):
        return merge_spikes(parts)
    spikes = convert_spikes(source, has_window)
    if spikes.is_simulated or not np.isfinite(spikes.times).all():
        return spikes
    # A finer grid is the sampling of a recording, and leaves the times exact for the default time scales.
    resolution = estimate_resolution(spikes.cells, spikes.times)
    return replace(spikes, resolution=resolution) if resolution > 1.01 * RATE_BIN else spikes


def _convert_trace(source: Any, sampling_rate: float | None) -> Trace:
    if isinstance(source, Run | Recording):
        traces = _get_only_recording(source).traces
        if len(traces) != 1:
            raise InputError(
                f"This recording has {len(traces)} traces {list(traces)}. Give one, as .traces[name]."
            )
        source = next(iter(traces.values()))
    if isinstance(source, Trace):
        return source
    if isinstance(source, Spikes | Rates):
        raise InputError("This measure needs a sampled signal. For spikes, give population_rate(spikes).")
    return convert_trace(
        source, None if sampling_rate is None else validate_positive("sampling_rate", sampling_rate)
    )
