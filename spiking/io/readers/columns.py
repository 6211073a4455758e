"""A column of a table or a variable of an array file, and the tests of its name and contents."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spiking.errors import InputError
from spiking.io.readers.dataset import SECONDS_PER_UNIT, is_integral
from spiking.io.readers.variables import LazyDataset, load_array
from spiking.io.tables.layout import split_name_and_unit
from spiking.io.tables.table import Table

TIME_PATTERN = (
    r"((spike|spk|event|peak) ?)?(t|ts|times?|time ?stamps?|zeit|temps|tiempo)|spikes?|spk|st|"
    r"s|ms|us|secs?|seconds|msec|(milli|micro)seconds|(spike )?(samples?|sample (index|number))|time step"
)
ID_SUFFIX = r"s?( ?(ids?|idx|index|indices|no|nr|num|numbers?|names?|labels?))?"
TRIAL_PATTERN = rf"(trial|sweep|epoch|rep|repeat|repetition){ID_SUFFIX}"
RATE_PATTERN = r"fs|sr|srate|sfreq|fsample|samp(le|ling)? ?(rate|freq|frequency)"
UNIT_PATTERN = r"(time )?units?"

_MAX_COUNT = 30
_MAX_PREVIEW_SIZE = 1_000_000
_BLOCK_LENGTH = 1024


@dataclass(frozen=True, eq=False)
class Column:
    """One column or variable. Invalid fields are NaN in ``values``, so an unused column raises no error."""

    name: str
    source: np.ndarray | LazyDataset
    labels: tuple[str, ...] = ()
    """The names of its trains, if it holds several."""
    table: Table | None = None
    index: int = 0

    def __repr__(self) -> str:
        return repr(self.name)

    @cached_property
    def values(self) -> np.ndarray:
        return load_array(self.name, self.source)

    @cached_property
    def preview(self) -> np.ndarray:
        """The values or, of a large array, eight blocks spread along its longest axis."""
        if np.prod(self.shape, dtype=float) <= _MAX_PREVIEW_SIZE:
            return np.asarray(self.source[(slice(None),) * len(self.shape)])
        axis, index, blocks = int(np.argmax(self.shape)), [slice(_BLOCK_LENGTH)] * len(self.shape), []
        length = min(_BLOCK_LENGTH, self.shape[axis] // 8)
        for start in np.linspace(0, self.shape[axis] - length, 8, dtype=int).tolist():
            index[axis] = slice(start, start + length)
            blocks.append(self.source[tuple(index)])
        return np.concatenate(blocks, axis)

    @cached_property
    def distinct_count(self) -> int:
        return len(np.unique(self.preview))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.source.shape

    @property
    def is_numeric(self) -> bool:
        return self.source.dtype.kind in "biuf"

    @property
    def is_vector(self) -> bool:
        return len(self.shape) == 1 and self.source.dtype != object

    @cached_property
    def is_empty(self) -> bool:
        if self.table:
            return self.table.is_empty(self.index)
        is_float = self.source.dtype.kind == "f"
        return bool(is_float and np.isnan(self.preview).all() and np.isnan(self.values).all())

    @property
    def is_padded(self) -> bool:
        return self.is_numeric and bool(np.isnan(self.values[-1:]).all())

    @cached_property
    def is_discrete(self) -> bool:
        """Whether it has names, or integers from -1 up, that repeat as the numbers of cells or trials do."""
        if not self.is_vector or self.is_empty:
            return False
        if self.is_numeric and not (is_integral(self.preview) and self.preview.min(initial=0) >= -1):
            return False
        return self.distinct_count < max(len(self.preview), 4)

    @property
    def is_index_like(self) -> bool:
        """Whether it has most integers from about 0 to its maximum, as cell and row numbers do."""
        if not (self.is_numeric and (values := self.preview).size and is_integral(values)):
            return False
        return -1 <= values.min() <= 1 and 2 * self.distinct_count > max(float(values.max()), 2)

    @cached_property
    def is_train(self) -> bool:
        """Whether it is an increasing vector, apart from trailing NaN."""
        parts = (strip_padding(getattr(self, part), zeros=False) for part in ("preview", "values"))
        return self.is_vector and self.is_numeric and all(map(is_increasing, parts))

    @cached_property
    def is_even(self) -> bool:
        """Whether it could be a time axis, even one that is rounded so that times repeat."""
        if not (self.is_vector and self.is_numeric and len(self.preview) >= 8):
            return False
        values = self.preview
        # Rounded times each repeat about equally often. Integers that do so may be trial numbers.
        if is_increasing(values) and (self.is_named(TIME_PATTERN) or not is_integral(values)):
            distinct, counts = np.unique(values, return_counts=True)
            if len(distinct) >= 8 and np.mean(abs(counts - counts.mean()) < 1.5) > 0.9:
                values = distinct
        return has_even_steps(values)

    @cached_property
    def is_counts(self) -> bool:
        """Whether the values are small integers and mostly zero, as binned spikes are."""
        if not self.is_numeric or (values := self.preview[~np.isnan(self.preview)]).size < 8:
            return False
        is_sparse = 2 * np.count_nonzero(values) < values.size and (self.is_vector or values.any())
        return bool(is_sparse and 0 <= values.min() <= values.max() <= _MAX_COUNT) and is_integral(values)

    @cached_property
    def trains(self) -> np.ndarray | None:
        """A cell array's vectors, or a padded matrix's rows or columns if each is increasing."""
        if self.source.dtype == object:
            return self.values
        if len(self.shape) == 2 and self.is_numeric and self.preview.any() and not self.is_counts:
            for lines in sorted((self.preview, self.preview.T), key=len):
                if lines.shape[1] > 1 and all(is_increasing(strip_padding(line)) for line in lines):
                    all_lines = self.values if lines is self.preview else self.values.T
                    trains = np.fromiter(map(strip_padding, all_lines), dtype=object)
                    lengths = np.array([len(train) for train in trains])
                    # Many short lines without padding are the rows of a table, such as (cell, time).
                    is_table = (
                        len(trains) > all_lines.shape[1] and np.mean(lengths < all_lines.shape[1]) < 0.1
                    )
                    return None if is_table or lengths.max(initial=0) < 2 else trains
        return None

    @property
    def unit(self) -> str:
        return split_name_and_unit(self.name)[1]

    @property
    def time_unit(self) -> str:
        """The unit of its times, which a name such as "seconds" or "sample" also gives."""
        name_as_unit = split_name_and_unit(f"({self.name.strip()})")[1]
        sample_unit = "samples" if self.is_named("(spike )?sample.*|time step") else ""
        return self.unit or sample_unit or (name_as_unit if name_as_unit in SECONDS_PER_UNIT else "")

    def find_aligned(self, columns: list[Column]) -> list[Column]:
        """Return the other vectors among ``columns`` that have a value for each of this one's."""
        return [c for c in columns if c is not self and c.is_vector and c.shape == self.shape]

    def is_named(self, pattern: str) -> bool:
        """Return whether the name, or its part after a structure's dot, matches without its unit."""
        names = (self.name, self.name.split(".")[-1])
        return any(re.fullmatch(pattern, split_name_and_unit(name)[0]) for name in names)

    def read_numbers(self, *, missing: bool = False) -> np.ndarray:
        """Return the values, after checking a table's fields. With ``missing``, they may be NaN."""
        if not (self.table or self.is_numeric):
            raise InputError(f"{self.name!r} is not an array of numbers. Choose another variable.")
        return self.table.read_numbers(self.index, missing=missing) if self.table else self.values

    def read_keys(self) -> np.ndarray:
        """Return integers or names. Tetrode 1's clusters 1 and 10, written 1.1 and 1.10, are names."""
        if self.table and not is_integral(self.values):
            return self.table.read_labels(self.index)
        return self.values


def has_even_steps(values: np.ndarray) -> bool:
    """Return whether nearly all steps are equal, as those of a time axis with a few gaps or restarts are."""
    steps = np.diff(values.astype(float))
    return bool(0 < (step := np.median(steps)) < np.inf and np.mean(abs(steps - step) <= 0.51 * step) > 0.9)


def is_increasing(values: np.ndarray) -> bool:
    return bool((values[1:] >= values[:-1]).all()) and (len(values) < 2 or values[-1] > values[0])


def strip_padding(values: np.ndarray, *, zeros: bool = True) -> np.ndarray:
    """Remove the trailing NaN, 0 or -1 that pad a short train to the length of the longest."""
    padding = -1 if zeros and values.min(initial=0) == -1 and values[-1] == -1 else 0
    value_indices = np.flatnonzero(~np.isnan(values) & ((values != padding) | (not zeros)))
    return values[: value_indices[-1] + 1 if len(value_indices) else 0]
