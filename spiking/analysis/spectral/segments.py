"""The continuous spans of a signal, and the overlapping segments within them that spectra average over."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spiking.analysis.inputs import get_continuous_intervals, get_rows, validate_positive
from spiking.errors import InputError, create_unknown_name_error
from spiking.signals import Spikes, Trace

type Taper = str | np.ndarray
"""The name of a window function, or its weights."""

FREQUENCY_RESOLUTION = 1e-6
BLOCK_VALUES = 65_536
"""The number of samples that are processed at a time, so that the temporary arrays fit the CPU's cache."""

_COVERED_FRACTION = 0.8
_SAMPLE_TOLERANCE = 0.01
"""In samples. It absorbs the rounding of times on a clock that counts from 1970."""


def find_spans(trace: Trace, *others: Spikes | Trace) -> np.ndarray:
    """Return the sample indices (first, end) of each span that is continuous in ``trace`` and ``others``."""
    all_edges = []
    for signal in (trace, *others):
        offsets = (get_continuous_intervals(signal).ravel() - trace.start) / trace.step
        all_edges.append(np.clip(np.ceil(offsets - _SAMPLE_TOLERANCE), 0, trace.values.shape[-1]).astype(int))
    cuts = np.unique(np.concatenate(all_edges))
    is_shared = np.all([edges.searchsorted(cuts[:-1], "right") % 2 == 1 for edges in all_edges], axis=0)
    return np.column_stack([cuts[:-1], cuts[1:]])[is_shared]


def find_row_spans(trace: Trace, *others: Spikes | Trace) -> np.ndarray:
    """Return the spans of each row separately, as indices into ``trace.values.ravel()``.

    A trace among ``others`` has the shape of ``trace``, and is matched with it row by row.
    """

    def select_row(signal: Trace, index: int) -> Trace:
        return replace(signal, values=get_rows(signal)[index])

    spans = []
    for index in range(len(get_rows(trace))):
        rows = [select_row(other, index) if isinstance(other, Trace) else other for other in others]
        spans.append(find_spans(select_row(trace, index), *rows) + index * trace.values.shape[-1])
    return np.concatenate(spans)


def flatten_rows(trace: Trace) -> Trace:
    """Return the rows end to end, as `find_row_spans` indexes them."""
    return replace(trace, values=trace.values.ravel())


def compute_length_limit(spans: np.ndarray) -> int:
    """Return the longest segment, in samples, that fits in spans with at least 80% of the observed time."""
    lengths = np.diff(spans).ravel()
    if not len(lengths):
        return 0
    limit = np.quantile(lengths, 1 - _COVERED_FRACTION, weights=lengths, method="inverted_cdf")
    return int(lengths[lengths >= 0.9 * limit].min())  # trials that differ by rounding all fit


@dataclass(frozen=True, eq=False)
class Segments:
    """Segments of ``length`` samples, ``hop`` samples apart, none of which leaves its row of ``spans``."""

    trace: Trace
    spans: np.ndarray
    length: int
    hop: int

    @classmethod
    def from_trace(
        cls, trace: Trace, duration: float, overlap: float = 0.5, spans: np.ndarray | None = None
    ) -> Segments:
        """Take segments of ``duration`` seconds, or shorter ones if the spans require it."""
        if not 0 <= overlap < 1:
            raise InputError(f"overlap must be at least 0 and below 1; got overlap={overlap!r}.")
        spans = find_spans(trace) if spans is None else spans
        requested_length = round(validate_positive("segment", duration) / trace.step)
        if not (length := min(max(requested_length, 4), compute_length_limit(spans))):
            raise InputError("The signals have no observed time in common. Choose another window.")
        return cls(trace, spans, length, max(length - int(length * overlap), 1))

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of segments in each span."""
        return np.maximum((np.diff(self.spans).ravel() - self.length) // self.hop + 1, 0)

    @cached_property
    def starts(self) -> np.ndarray:
        """The index of each segment's first sample."""
        offsets = self.spans[:, 0] - self.hop * (np.cumsum(self.counts) - self.counts)
        return np.repeat(offsets, self.counts) + self.hop * np.arange(self.counts.sum())

    def get_frequencies(self, max_frequency: float = np.inf) -> np.ndarray:
        frequencies = np.fft.rfftfreq(self.length, self.trace.step)
        return frequencies[frequencies <= max_frequency + FREQUENCY_RESOLUTION]

    def generate_transforms(
        self, taper: Taper = "hann", max_frequency: float = np.inf
    ) -> Iterator[np.ndarray]:
        """Yield blocks of Fourier coefficients (..., segment, frequency), scaled to power density.

        Each segment's mean is subtracted first. A block fits the cache.
        """
        windows = sliding_window_view(self.trace.values, self.length, axis=-1)
        weights = create_taper(taper, self.length)
        bin_indices = np.arange(len(self.get_frequencies(max_frequency)))
        sides = np.where((bin_indices == 0) | (2 * bin_indices == self.length), 1, 2)
        scale = np.sqrt(sides * self.trace.step / (weights**2).sum())
        block_size = max(BLOCK_VALUES // windows[..., 0, :].size, 1)
        for first in range(0, len(self.starts), block_size):
            block = np.asarray(windows[..., self.starts[first : first + block_size], :], dtype=float)
            block -= block[..., :1].copy()  # makes a constant exactly 0, which the rounded mean does not
            block -= block.mean(-1, keepdims=True)
            block *= weights
            yield np.fft.rfft(block)[..., : len(bin_indices)] * scale

    def compute_powers(self, taper: Taper = "hann", max_frequency: float = np.inf) -> np.ndarray:
        blocks = self.generate_transforms(taper, max_frequency)
        return np.concatenate([compute_power(block) for block in blocks], axis=-2)

    def compute_mean_power(self, taper: Taper = "hann") -> np.ndarray:
        total_power = sum(compute_power(block).sum(-2) for block in self.generate_transforms(taper))
        return np.asarray(total_power) / len(self.starts)


def compute_power(coefficients: np.ndarray) -> np.ndarray:
    return coefficients.real**2 + coefficients.imag**2


def create_taper(taper: Taper, length: int, *, is_symmetric: bool = False) -> np.ndarray:
    """Return the weights of a taper, in its periodic form unless ``is_symmetric``."""
    if not isinstance(taper, str):
        return np.asarray(taper)
    if taper not in _WINDOW_FUNCTIONS:
        raise create_unknown_name_error("taper", taper, _WINDOW_FUNCTIONS)
    return _WINDOW_FUNCTIONS[taper](length + (not is_symmetric))[:length]


def _create_tukey_window(length: int) -> np.ndarray:
    """Return ones, with a cosine ramp over an eighth of the length at each end."""
    positions = np.linspace(0, 1, length)
    return np.sin(np.pi / 2 * np.minimum(8 * np.minimum(positions, 1 - positions), 1)) ** 2


# These avoid importing scipy.signal, which takes a second.
_WINDOW_FUNCTIONS: dict[str, Callable[[int], np.ndarray]] = {
    "hann": np.hanning,
    "hamming": np.hamming,
    "blackman": np.blackman,
    "tukey": _create_tukey_window,
    "boxcar": np.ones,
}
