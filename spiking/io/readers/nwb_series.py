"""An NWB TimeSeries, of which only the requested samples and channels are loaded."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from math import prod

import h5py
import numpy as np

from spiking.io.readers.dataset import Clock
from spiking.io.readers.nwb_file import get_member, get_text_attribute
from spiking.io.readers.variables import check_size
from spiking.io.readers.windows import find_sample_range
from spiking.signals import TIME_RESOLUTION, Trace, Window

UNIT_SYMBOLS = {
    "volts": "V",
    "amperes": "A",
    "meters": "m",
    "centimeters": "cm",
    "millimeters": "mm",
    "pixels": "px",
    "n.a.": "",
}


class Series:
    """The samples of a series, with time as the first axis."""

    def __init__(self, path: str, group: h5py.Group, clock: Clock) -> None:
        self.path, self.group, self.clock = path, group, clock
        self.data = get_member(group, "data")
        if not self.data.ndim or self.data.dtype.kind not in "biuf":
            raise clock.create_error(f"the data of {path!r} are not numeric samples. Choose another series.")
        self.channel_count = prod(self.data.shape[1:])
        unit = get_text_attribute(self.data, "unit")
        self.unit = UNIT_SYMBOLS.get(unit, unit)
        self.timestamps = get_member(group, "timestamps") if "timestamps" in set(group) else None
        if self.timestamps is None:
            self.start = float(group["starting_time"][()])
            self.rate = float(group["starting_time"].attrs["rate"])
            if not (0 < self.rate < np.inf and np.isfinite(self.start)):
                raise clock.create_error(
                    f"{path!r} has rate={self.rate:g} Hz and starting_time={self.start:g} s. Correct them."
                )
        elif len(self.timestamps) != len(self.data):
            raise clock.create_error(
                f"{path!r} has {len(self.timestamps)} timestamps for data of shape {self.data.shape}. Save "
                "it with time as the first axis."
            )

    def find_samples(self, window: Window | None) -> range:
        """Return the indices of the samples in ``window``."""
        if window is None:
            return range(len(self.data))
        if self.timestamps is None:
            return find_sample_range(self.start, len(self.data), self.rate, window)
        return range(*(bisect_left(self.timestamps, edge - TIME_RESOLUTION) for edge in window))

    def count_values(self, sample_count: int, channels: Sequence[int] = ()) -> int:
        """Return the number of values that reading ``channels`` loads."""
        return sample_count * (len(channels) if channels and self.data.ndim == 2 else self.channel_count)

    def read_times(self, samples: range) -> np.ndarray:
        if self.timestamps is None:
            return self.start + np.arange(samples.start, samples.stop) / self.rate
        return np.asarray(self.timestamps[samples.start : samples.stop], dtype=float)

    def read_values(self, samples: range, channels: Sequence[int] = ()) -> np.ndarray:
        """Return values in ``unit``, with shape (samples, channels)."""
        self._check_request(len(samples), channels)
        rows, columns = slice(samples.start, samples.stop), list(channels) or slice(None)
        if channels and self.data.ndim == 2:  # HDF5 takes indices in ascending order only
            distinct_channels, order = np.unique(channels, return_inverse=True)
            stored = self.data[rows, distinct_channels][:, order]
        else:
            stored = self.data[rows].reshape(len(samples), self.channel_count)[:, columns]
        values = np.asarray(stored, dtype=float)
        values *= float(self.data.attrs.get("conversion", 1))
        if "channel_conversion" in self.group:
            values *= self.group["channel_conversion"][()][columns]
        values += float(self.data.attrs.get("offset", 0))
        return values

    def read_trace(self, window: Window | None, channels: Sequence[int]) -> Trace | None:
        """Return the samples in ``window``, with NaN in pauses; None if there are fewer than two."""
        if len(samples := self.find_samples(window)) < 2:
            return None
        self._check_request(len(samples), channels)
        if self.timestamps is None:
            self.clock.with_rate(self.rate, repr(self.path))
            start = self.start + samples.start / self.rate
            return Trace(self.read_values(samples, channels).T, start, 1 / self.rate, self.unit)
        times = self.clock.convert_to_seconds(self.read_times(samples), "s", f"the timestamps of {self.path}")
        # A window may start or stop inside a pause, but is not extended past the series.
        start = window[0] if window and samples.start > 0 else times[0]
        stop = window[1] if window and samples.stop < len(self.data) else times[-1]
        if (median_step := np.median(np.diff(times))) > 0:
            self._check_request(int((stop - start) / median_step), channels)
        trace = self.clock.create_trace(
            self.read_values(samples, channels).T, times, self.unit, repr(self.path)
        )
        padding = [
            max(int(duration / trace.step), 0)
            for duration in (times[0] - start + TIME_RESOLUTION, stop - times[-1] - TIME_RESOLUTION)
        ]
        if not any(padding):
            return trace
        values = np.pad(trace.values, ((0, 0), padding), constant_values=np.nan)
        return replace(trace, values=values, start=trace.start - padding[0] * trace.step)

    def _check_request(self, sample_count: int, channels: Sequence[int]) -> None:
        self.clock.check_channels(channels, self.channel_count, repr(self.path))
        check_size(self.path, (self.count_values(sample_count, channels),))
