"""Any file gives finite spikes and fields, or raises InputError."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy.io import savemat

from spiking.errors import InputError
from spiking.io.recording import read_recording

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WORDS = "cell time_s time t ms lfp n y fs units trial condition channel sample spike_times_ms data"
NAMES = st.sampled_from(WORDS.split())
ROLES = st.sampled_from(["time", "spikes", "cell", "trial", "condition", "field", "counts", "ignore"])
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "time_unit": st.sampled_from(["s", "ms"]),
        "sampling_rate": st.just(1000.0),
        "window": st.just((0.0, 2.0)),
        "columns": st.dictionaries(ROLES, st.one_of(NAMES, st.sampled_from(["1", "2", "2,3"])), max_size=2),
        "axes": st.lists(st.sampled_from(["trial", "channel", "cell", "time"]), max_size=3, unique=True),
        "channels": st.lists(st.integers(0, 2), max_size=2),
        "variables": st.lists(NAMES, max_size=2),
    },
)
MALFORMED_FIELDS = st.sampled_from(
    ["", " ", "nan", "inf", "1e999", "1e300", "-", '"', "#", "1,5", "1.234,5", "a", "=1", "٣"]
)
FIELDS = st.one_of(
    st.integers(-2, 9).map(str), st.floats(0, 9).map(str), MALFORMED_FIELDS, NAMES, st.text(max_size=3)
)
SEPARATORS = st.sampled_from([",", ";", "\t", " ", "|"])
COLUMNS = [np.arange(12), np.arange(12) / 8, np.arange(12) % 3, np.arange(12) // 11, np.sin(np.arange(12))]
ARRAYS = st.one_of(
    st.sampled_from(COLUMNS),
    st.lists(st.sampled_from(COLUMNS), min_size=1, max_size=3).map(np.array),
    arrays.arrays(
        st.sampled_from(["f8", "f4", "i8", "u1", "?", "c16", "U2", "S2"]),
        arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=9),
    ),
)


@pytest.fixture(scope="module")
def assert_read_or_rejected(tmp_path_factory):
    directory = tmp_path_factory.mktemp("fuzz")

    def check_file(name, content, options):
        (directory / name).write_bytes(content)
        try:
            datasets = read_recording(directory / name, **options)
        except InputError as error:
            assert str(error).endswith((".", "?"))
            return
        assert datasets
        for dataset in datasets:
            assert dataset.spikes is not None or dataset.field
            if (spikes := dataset.spikes) is not None:
                assert -np.inf < spikes.window[0] < spikes.window[1] < np.inf
                assert len(spikes.during(spikes.window)) == len(spikes) == len(spikes.cells)
                assert ((spikes.cells >= 0) & (spikes.cells < spikes.size)).all()
                assert spikes.observed_duration > 0 and 0 <= spikes.resolution < np.inf
            if field := dataset.field:
                assert np.isfinite(field.values).any()
                assert field.values.ndim == 2 and not np.isinf(field.values).any() and 0 < field.step < np.inf

    return check_file


def serialize(save, *content, **named_arrays):
    save(buffer := io.BytesIO(), *content, **named_arrays)
    return buffer.getvalue()


@given(st.one_of(st.binary(max_size=60), st.text('0123456789.,; \t\n\r"#-ets_').map(str.encode)), OPTIONS)
@settings(max_examples=150)
def test_arbitrary_bytes_are_read_or_rejected(assert_read_or_rejected, content, options):
    assert_read_or_rejected("a.csv", content, options)


@given(st.lists(st.lists(FIELDS, max_size=4), max_size=8), SEPARATORS, OPTIONS)
@settings(max_examples=150)
def test_arbitrary_fields_are_read_or_rejected(assert_read_or_rejected, rows, separator, options):
    assert_read_or_rejected("a.csv", "\n".join(map(separator.join, rows)).encode(), options)


@given(
    st.lists(st.tuples(NAMES, st.sampled_from(COLUMNS)), min_size=1, max_size=4),
    st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3), FIELDS), max_size=2),
    st.booleans(),
    SEPARATORS,
    OPTIONS,
)
@settings(max_examples=200)
def test_corrupted_table_is_read_or_rejected(
    assert_read_or_rejected, columns, corruptions, omit_header, separator, options
):
    cells = np.array([[name, *map(str, values)] for name, values in columns], dtype=object).T
    for row, column, text in corruptions:
        cells[row, column % len(columns)] = text
    assert_read_or_rejected(
        "a.csv", "\n".join(map(separator.join, cells[int(omit_header) :])).encode(), options
    )


@given(st.dictionaries(NAMES, ARRAYS, max_size=3), OPTIONS)
@settings(max_examples=150)
def test_arbitrary_arrays_are_read_or_rejected(assert_read_or_rejected, content, options):
    assert_read_or_rejected("a.npz", serialize(np.savez, **content), options)
    assert_read_or_rejected(
        "a.mat", serialize(savemat, {n: v for n, v in content.items() if v.dtype.kind not in "SU"}), options
    )
    for name, values in content.items():
        assert_read_or_rejected(f"{name}.npy", serialize(np.save, values), options)


@given(st.integers(0, 800), st.binary(max_size=3), st.booleans())
@settings(max_examples=100)
def test_corrupted_numpy_file_is_read_or_rejected(assert_read_or_rejected, offset, replacement, truncate):
    intact_files = {
        "a.npy": serialize(np.save, COLUMNS[1]),
        "a.npz": serialize(np.savez, cell=COLUMNS[2], time_s=COLUMNS[1]),
    }
    for name, content in intact_files.items():
        index = offset % len(content)
        assert_read_or_rejected(
            name,
            content[:index] + replacement + content[index + len(replacement) :] * (not truncate),
            {"time_unit": "s"},
        )
