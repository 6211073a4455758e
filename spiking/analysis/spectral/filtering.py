"""One frequency band of a signal, filtered separately in each continuous span."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, signal

from spiking.analysis.spectral.segments import BLOCK_VALUES, find_row_spans
from spiking.analysis.spectral.spectra import Band, get_band_edges
from spiking.errors import InputError
from spiking.signals import Spikes, Trace

_MIN_CYCLES = 3
_MIN_SAMPLES = 16
_MAX_BLOCKS = 30
_CHUNK_SAMPLES = 250_000


@dataclass(frozen=True, eq=False)
class BandSignal:
    """A band of ``trace``. ``spans`` index its rows end to end, and each is long enough to be filtered."""

    trace: Trace
    band: Band
    spans: np.ndarray

    @classmethod
    def from_trace(cls, trace: Trace, band: str | Band, *others: Spikes) -> BandSignal:
        """Keep the spans of at least three cycles that are continuous in ``trace`` and ``others``."""
        low, high = get_band_edges(band)
        if high >= 0.5 / trace.step:
            raise InputError(
                f"The band {low:g}-{high:g} Hz must lie below half the sampling rate of "
                f"{1 / trace.step:g} Hz."
            )
        spans = find_row_spans(trace, *others)
        min_length = max(_MIN_CYCLES / low / trace.step, _MIN_SAMPLES)
        return cls(trace, (low, high), spans[np.diff(spans).ravel() >= min_length])

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.spans).ravel()

    @property
    def reason(self) -> str:
        """Why the phase is undefined, or an empty string."""
        if not len(self.spans):
            return f"the window holds fewer than {_MIN_CYCLES} continuous cycles of {self.band[0]:g} Hz"
        values = self.trace.values.ravel()
        return "" if any(np.ptp(values[first:end]) for first, end in self.spans) else "the signal is constant"

    def compute_analytic_signal(self) -> np.ndarray:
        """Return the analytic signal after a zero-phase, second-order Butterworth filter; NaN outside spans.

        To bound the memory, a long span is filtered in chunks whose margins exceed the impulse response.
        """
        low, high = self.band
        sections = signal.butter(2, self.band, "bandpass", fs=1 / self.trace.step, output="sos")
        values = self.trace.values.ravel()
        margin = int(30 / min(low, high - low) / self.trace.step)
        length = max(_CHUNK_SAMPLES, 8 * margin)
        analytic = np.full(len(values), np.nan, complex)
        for first, end in self.spans:
            for start in range(first, end, length):
                left_margin, stop = min(start - first, margin), min(start + length, end)
                filtered = signal.sosfiltfilt(sections, values[start - left_margin : min(stop + margin, end)])
                transformed = signal.hilbert(filtered, fft.next_fast_len(len(filtered)))
                analytic[start:stop] = transformed[left_margin : left_margin + stop - start]
        return analytic

    def interpolate_phases(
        self, times: np.ndarray, rows: np.ndarray | int = 0, delay: float = 0.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the phase and block index at each of the ``times`` that lies in a span of its row.

        Each sample is taken to belong ``delay`` seconds after its nominal time.
        """
        sample_count, step = self.trace.values.shape[-1], self.trace.step
        analytic, rank_ends = self.compute_analytic_signal(), np.cumsum(self.lengths)
        rows = np.broadcast_to(rows, times.shape)
        phases, blocks = [np.empty(0)], [np.empty(0, int)]
        for start in range(0, len(times), BLOCK_VALUES):
            offsets = (times[start : start + BLOCK_VALUES] - self.trace.start) / step
            row_starts = rows[start : start + BLOCK_VALUES] * sample_count
            own_indices = row_starts + np.clip(offsets + 1e-5, 0, sample_count - 1).astype(int)
            span_indices = self.spans[:, 0].searchsorted(own_indices, "right") - 1
            is_inside = (span_indices >= 0) & (own_indices < self.spans[span_indices, 1])
            span_indices = span_indices[is_inside]
            first, end = self.spans[span_indices].T
            positions = (row_starts + offsets - delay / step)[is_inside]
            indices = np.clip(positions.astype(int), first, end - 2)
            # Advancing along the shorter arc keeps a spike between phases near π and -π near π.
            advance = np.angle(analytic[indices + 1] * analytic[indices].conj())
            phases.append(np.angle(analytic[indices] * np.exp(1j * advance * (positions - indices))))
            blocks.append(self.assign_blocks(indices - end + rank_ends[span_indices]))
        return np.concatenate(phases), np.concatenate(blocks)

    def assign_blocks(self, ranks: np.ndarray) -> np.ndarray:
        """Return the block index of each sample, given its rank within the spans. A block has two cycles."""
        total = self.lengths.sum()
        count = int(np.clip(total * self.trace.step * self.band[0] / 2, 1, _MAX_BLOCKS))
        return np.minimum(ranks * count // total, count - 1)
