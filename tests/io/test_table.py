import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spiking.errors import InputError
from spiking.io.tables.layout import split_name_and_unit
from spiking.io.tables.table import read_table

CLEAN = "cell,time_s\n1,0.5\n2,1.25\n1,1234.5\n"
VALUES = [[1, 0.5], [2, 1.25], [1, 1234.5]]


@pytest.fixture
def parse_text(tmp_path):
    def write_and_read(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "a.csv")

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,,\n"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1\u00a0234"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace("\n2", "\n\n,\n# pause\n2"),
        CLEAN.replace("time_s", "time\n,s"),
        CLEAN.replace("\n2", "\ncell,time_s\n2"),
        CLEAN + "Total,1236.25\n",
        "Rat 12, day 3\n\n" + CLEAN,
        "sep=,\n" + CLEAN,
        "# made: today\n# " + CLEAN,
        '"cell","time_s"\n"1","0,5"\n"2","1,25"\n"1","1234,5"\n',
        "Session 3 of 4\nCell Time (s)\n1 0.5\n2 1.25\n1 1234.5",
    ],
)
def test_each_dialect_gives_same_table(parse_text, text):
    table = parse_text(text)
    assert table.to_matrix().tolist() == VALUES
    assert (table.find_columns("cell"), table.find_columns("time"), table.get_unit(1)) == ([0], [1], "s")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_each_encoding_gives_same_table(parse_text, encoding):
    table = parse_text(CLEAN.replace("time_s", "Time (µs)"), encoding)
    assert (table.find_columns("cell"), table.get_unit(1), table.to_matrix().tolist()) == ([0], "us", VALUES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cell,t\n1,abc\n2,1.5\n3,2.5\n4,3\n", "line 2, column 't': 'abc'"),
        ("1,abc\n2,1.5\n3,2.5\n4,3\n", "line 1, column 2: 'abc'"),
        ("cell,t\na,oops\nb,1.5\na,2.5\nb,3\n", "line 2, column 't': 'oops'"),
        ("cell,t\n1,0.5\n\n# note\n2,\n3,2.5\n", "line 5, column 't': the value is missing"),
        ("cell,t\n1,0.5\n2,inf\n3,2.5\n", "line 3, column 't': 'inf'"),
        ('cell,t\n"a\nb",0.5\nc,1\nc,x\nc,2\nc,3\nc,4\n', "line 5, column 't': 'x'"),
        ("t\n0.5\n#DIV/0!\n2.5\n3.5\n", "line 3: '#DIV/0!'"),
        ("t\nabout 0.5\n1.5\n2.5\n", "line 2: 'about 0.5'"),
        ("cell\tt\n1\t\n2\t\n", "line 2, column 't': the value is missing"),
        ("t\n0.5x\n1.5\n2.5\n", "line 2: '0.5x'"),
        ("cell,t\n1,0,5\n2,1,25\n", "line 2: '1,0,5' has 3 fields"),
        ("cell,t\n1,0.5\n2,1,2,5\n3,4.5\n4,5.5\n5,6.5\n", "line 3: '2,1,2,5' has 4 fields"),
        ("cell\tt\n1\t950\n2\t1,250\n", "decimals or thousands"),
        ("12,5\n13,7\n15,1\n", "decimal comma, or two columns"),
        ("cell,t\n", "no rows of numbers"),
        ("", "no rows of numbers"),
        ("PK\3\4\0\0binary", "not plain text"),
    ],
)
def test_invalid_table_is_rejected_with_location(parse_text, text, message):
    with pytest.raises(InputError, match=message):
        table = parse_text(text)
        table.read_numbers(table.width - 1)


def test_single_column_with_decimal_commas_is_read(parse_text):
    assert parse_text("time_s\n0,5\n1,25\n").read_numbers(0).tolist() == [0.5, 1.25]
    assert parse_text("0,05\n1,25\n").read_numbers(0).tolist() == [0.05, 1.25]
    assert parse_text("3,120\n1,130\n2,135\n").width == 2


def test_multiple_header_rows_and_missing_values_are_read(parse_text):
    table = parse_text("scorer,net,net\nbodyparts,nose,nose\ncoords,x,y\n0,,\n1,2.5,NaN\n2,3.5,4\n3,1,1\n")
    assert [row[0] for row in table.header_rows] == ["scorer", "bodyparts", "coords"]
    np.testing.assert_equal(table.read_numbers(2, missing=True), [np.nan, np.nan, 4, 1])


def test_numbered_channels_and_dates_are_read(parse_text):
    assert parse_text("time,1,2\n0,5,6\n1,7,8\n").names == ("time", "1", "2")
    table = parse_text("NaN NaN 2020-01-01T10:00:00\n1 2 2020-01-01T10:00:01\n3 4 2020-01-01T10:00:02\n")
    assert (table.names, len(table), table.read_strings(2)[0]) == ((), 3, "2020-01-01T10:00:00")
    assert [table.is_numeric(k) for k in range(3)] == [True, True, False]


def test_ragged_lines_are_read(parse_text):
    rows = parse_text("Trains\n1 2 3\n# skipped\n4.5\n6 7\n").parse_row_numbers()
    assert [row.tolist() for row in rows] == [[1, 2, 3], [4.5], [6, 7]]


@pytest.mark.parametrize(
    "header", ["spike_time_ms", "Spike Time (msec)", "spikeTimeMs", "SPIKE TIME [MS]", "spike time in ms"]
)
def test_unit_is_split_from_name(header):
    assert split_name_and_unit(header) == ("spike time", "ms")


@given(
    st.integers(3, 6).flatmap(
        lambda n: st.lists(st.lists(st.floats(-1e7, 1e7), min_size=n, max_size=n), min_size=1, max_size=8)
    ),
    st.sampled_from([",.", ";.", ";,", "\t,", "\t.", " ."]),
)
def test_headerless_matrix_round_trips(tmp_path_factory, rows, marks):
    path = tmp_path_factory.mktemp("table") / "m.txt"
    lines = [marks[0].join(f"{value:.6f}".replace(".", marks[1]) for value in row) for row in rows]
    path.write_text("\n".join(lines))
    np.testing.assert_allclose(read_table(path).to_matrix(), rows, atol=1e-6)
