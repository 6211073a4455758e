import numpy as np
import pytest

from spiking.errors import InputError
from spiking.io.events import read_events

POINTS = [("event", 1, 1), ("event", 2.5, 2.5)]
WINDOWS = [("a", 1, 1.5), ("b", 2.5, 3.5)]


@pytest.mark.parametrize(
    ("name", "text", "time_unit", "expected"),
    [
        ("a.csv", "t_s,label\n1,e\u0301\n2,\u00e9\n", None, [("\u00e9", 1, 1), ("\u00e9", 2, 2)]),
        ("a.txt", "1\n2.5\n", "s", POINTS),
        ("a.csv", "Stimulus onset (ms)\n2500\n1000\n", "s", POINTS),
        ("a.csv", "trial,flash_s\n1,1\n2,2.5\n", None, POINTS),
        ("a.csv", "trial,start_s,stop_s,condition\n1,1,1.5,a\n2,2.5,3.5,b\n", None, WINDOWS),
        ("a.csv", "Colour;Time (s);Duration (ms)\na;1;500\nb;2,5;1000\n", None, WINDOWS),
        ("a.csv", "start_time,stop_time,label,remark\n1000,1500,a,x\n2500,3500,b,y\n", "ms", WINDOWS),
        (
            "sub-01_events.tsv",
            "onset\tduration\ttrial_type\tresponse_time\n1\t0.5\ta\tn/a\n2.5\tn/a\tb\t0.3\n",
            "ms",
            [("a", 1, 1.5), ("b", 2.5, 2.5)],
        ),
    ],
)
def test_events_are_read_from_each_layout(tmp_path, name, text, time_unit, expected):
    (tmp_path / name).write_text(text)
    events = read_events(tmp_path / name, time_unit=time_unit)
    labels, starts, stops = zip(*expected, strict=True)
    assert events.labels == labels
    np.testing.assert_allclose([events.starts, events.stops], [starts, stops])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("onset_s,label\n1,match\n2,Match\n3,match\n", "line 3, column 'label': 'Match' is spelt 'match'"),
        ("onset\n1\n2.5\n", "--time-unit"),
        ("1.5 2.5\n3.5 4.5\n", "any of column 1, column 2"),
        ("start_s,stop_s\n1,2\n4,3\n", "line 3: stop=3 s is before start=4 s"),
        ("start_s,label\n1,a\nsoon,b\n3,a\n4,b\n", "line 3, column 'start_s': 'soon'"),
    ],
)
def test_invalid_events_are_rejected(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_events(tmp_path / "a.csv")
