import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from spiking.errors import InputError
from spiking.io.recording import read_recording

RNG = np.random.default_rng(1)
TIMES = np.sort(RNG.choice(np.arange(100, 40_000), 60, replace=False)) / 10_000
CELLS = RNG.permutation(np.repeat([0, 1, 2], [12, 20, 28]))
TRAINS = [TIMES[np.equal(CELLS, cell)] for cell in range(3)]
PADDED = np.array([np.pad(train, (0, 28 - len(train)), constant_values=np.nan) for train in TRAINS])
FIELD = RNG.normal(size=200).round(4)
AXIS = np.arange(200) / 500
SECONDS_OPTION, RATE_OPTION = {"time_unit": "s"}, {"sampling_rate": 500}


def format_spike_rows(header, line, order=slice(None)):
    pairs = zip(CELLS[order], TIMES[order], strict=True)
    return header + "".join(
        line.format(k=k, c=c, s=t, ms=round(1000 * t, 1), us=round(1e6 * t)) + "\n"
        for k, (c, t) in enumerate(pairs)
    )


def format_train_lines(trains, separator=" ", name=""):
    return "".join(name.format(k) + separator.join(map(str, train)) + "\n" for k, train in enumerate(trains))


def format_sample_rows(header, line):
    return header + "".join(
        line.format(k=k, t=t, v=v) + "\n" for k, (t, v) in enumerate(zip(AXIS, FIELD, strict=True))
    )


@pytest.fixture
def read_dataset(tmp_path):
    def save_and_read(content, name="a.csv", **options):
        path = tmp_path / name
        if isinstance(content, str):
            path.write_text(content, encoding="utf-8")
        elif isinstance(content, np.ndarray):
            np.save(path := tmp_path / "a.npy", content)
        elif name.endswith(".mat"):
            savemat(path, content)
        else:
            np.savez(path := tmp_path / "a.npz", **content)
        return read_recording(path, **options)[0]

    return save_and_read


def assert_trains(dataset, trains=TRAINS):
    spikes = dataset.spikes
    assert spikes.size == len(trains) and len(spikes.during(spikes.window)) == len(spikes)
    for cell, train in enumerate(trains):
        np.testing.assert_allclose(spikes.times[spikes.cells == cell], train, atol=1e-9)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (format_spike_rows("cell,time_s\n", "{c},{s}"), {}),
        (format_spike_rows("cell,time_s\n", "{c},{s}", RNG.permutation(60)), SECONDS_OPTION),
        (format_spike_rows("Time (ms)\tNeuron ID\n", "{ms}\tn{c}"), {}),
        (format_spike_rows("Rat 3\n\nUnit;Timestamp [µs]\n", "{c};{us}"), {}),
        (format_spike_rows("cell;time_s\n", "{c};{s}").replace(".", ","), {}),
        (format_spike_rows(",id,when_s,amplitude,Remarks\n", "{k},{c},{s},{ms},ok"), {}),
        (format_spike_rows("id,channel,unit,spike_time\n", "{k},7,{c},{s}"), SECONDS_OPTION),
        (
            format_spike_rows(
                "# NEST version: 3.8\n# RecordingBackendASCII version: 2\nsender\ttime_ms\n", "{c}\t{ms}"
            ),
            {},
        ),
        (format_spike_rows("", "{c}\t{ms}\t"), {"name": "a.gdf"}),
        (format_spike_rows("# time unit: ms\n", "{ms} {c}"), {}),
        (format_spike_rows("", "{c},{us}"), {"time_unit": "us"}),
        (format_spike_rows("", "{c},{s}", np.argsort(CELLS, kind="stable")), SECONDS_OPTION),
        (format_spike_rows("", "n{c},{s}"), SECONDS_OPTION),
        (format_spike_rows("cell,time_s\n", "unit {c},{s}").replace(" ", "\u00a0", 1), {}),
        (format_spike_rows("who,when_s\n", "{c},{s}"), {"columns": {"cell": "who"}}),
        (format_spike_rows("", "{c},1{c},{s}"), {"columns": {"cell": "1", "ignore": "2"}, **SECONDS_OPTION}),
        (format_spike_rows("cell,t,time\n", "{c},{k},{s}"), {"columns": {"time": "time"}, **SECONDS_OPTION}),
        (format_spike_rows("cell,time_s,kind\n", "{c},{s},k{c}"), {}),
        (format_spike_rows("", "{c},{us}", np.argsort(CELLS, kind="stable")), {"sampling_rate": 1e6}),
        (format_spike_rows("", "{c}\t{us}\t"), {"name": "a.gdf", "sampling_rate": 1e6}),
        (format_spike_rows("cell,time_s\n", "{c},{s}\n{c},{s}"), {}),
        (np.c_[CELLS, CELLS % 2, TIMES], {"columns": {"cell": "1", "ignore": "2"}, **SECONDS_OPTION}),
        (format_spike_rows("a,b\n", "{s},{c}"), SECONDS_OPTION),
        (format_spike_rows("cluster,sample\n", "{c},{us}"), {"sampling_rate": 1e6}),
        (format_spike_rows("", "{c},{us}"), {"sampling_rate": 1e6}),
        (format_spike_rows("cell,t,time\n", "{c},{k},{s}"), {"variables": ["time"], **SECONDS_OPTION}),
        (format_train_lines(TRAINS), SECONDS_OPTION),
        (format_train_lines(TRAINS, ";").replace(".", ","), SECONDS_OPTION),
        (format_train_lines(TRAINS).replace(".", ","), SECONDS_OPTION),
        (format_train_lines(train[::-1] for train in TRAINS), SECONDS_OPTION),
        (format_train_lines(PADDED, ","), SECONDS_OPTION),
        (format_train_lines(TRAINS, ",", "{},"), SECONDS_OPTION),
        ("Spike times (s)\n" + format_train_lines(TRAINS, ",", "n{},"), {}),
        ("cell,spike_times_s\n" + format_train_lines(TRAINS, ",", "n{},"), {}),
        ("a_s,b_s,c_s\n" + format_train_lines(PADDED.T, ",").replace("nan", ""), {}),
        ("Unit 1,Unit 2,Unit 3\n" + format_train_lines(PADDED.T, ",").replace("nan", ""), SECONDS_OPTION),
        (np.c_[CELLS, TIMES], SECONDS_OPTION),
        (np.c_[CELLS, np.rint(1e4 * TIMES)], {"sampling_rate": 1e4}),
        (dict(zip("abc", TRAINS, strict=True)) | {"lfp": FIELD, "fs": 500}, SECONDS_OPTION),
        (np.array([TIMES, CELLS]), SECONDS_OPTION),
        (PADDED, SECONDS_OPTION),
        (np.nan_to_num(PADDED.T), SECONDS_OPTION),
        (np.nan_to_num(PADDED, nan=-1), SECONDS_OPTION),
        (format_spike_rows("who,when,remarks\n", "{c},{s},"), SECONDS_OPTION),
        ({"i": CELLS, "t": TIMES}, SECONDS_OPTION),
        (
            {"sorted": np.c_[CELLS, TIMES], "spikes": np.ones((60, 4)), "sr": 500},
            {"variables": ["sorted"], **SECONDS_OPTION},
        ),
        ({"senders": CELLS, "times_ms": 1000 * TIMES, "duration": 4}, {}),
        ({"arr_0": TIMES, "arr_1": CELLS}, SECONDS_OPTION),
        ({"p": TIMES, "q": CELLS, "r": FIELD}, {"variables": ["p", "q"], **SECONDS_OPTION}),
        ({f"unit_{k}": train for k, train in enumerate(TRAINS)}, SECONDS_OPTION),
        ({"spikes": np.fromiter(TRAINS, dtype=object), "units": "s"}, {"name": "a.mat"}),
        ({"sp": {"st": TIMES, "clu": CELLS}}, {"name": "a.mat", **SECONDS_OPTION}),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_three_cells_are_read_from_each_layout(read_dataset, content, options):
    assert_trains(read_dataset(content, **options))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (format_spike_rows("", "{s}"), SECONDS_OPTION),
        (format_spike_rows("", "{s}", RNG.permutation(60)), SECONDS_OPTION),
        (format_spike_rows("Spike time (ms)\n", "{ms}").replace(".", ","), {}),
        (format_spike_rows(",time_s\n", "{k},{s}"), {}),
        (format_spike_rows("seconds\n", "{s}"), {}),
        (format_spike_rows("", "{us},"), {"time_unit": "us"}),
        (format_spike_rows("time_s,amplitude\n", "{s},{c}.5"), {}),
        (format_train_lines([TIMES], ", "), SECONDS_OPTION),
        (TIMES, SECONDS_OPTION),
        ({"ts": TIMES, "t": AXIS, "x1": FIELD, "y1": FIELD}, {"name": "a.mat", **SECONDS_OPTION}),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_one_cell_is_read_from_each_layout(read_dataset, content, options):
    assert_trains(read_dataset(content, **options), [TIMES])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (format_sample_rows("", "{v}"), RATE_OPTION),
        (format_sample_rows("", "{v}").replace(".", ","), RATE_OPTION),
        (format_sample_rows("# Sampling rate: 500 Hz\nLFP\n", "{v}"), {}),
        (format_sample_rows("time_s,lfp_uV\n", "{t},{v}"), {}),
        (format_sample_rows("time_s,channel\n", "{t},{v}"), {}),
        (format_sample_rows(",value,Time\n", "{k},{v},{t}"), SECONDS_OPTION),
        (format_sample_rows("sample,time_s,speed,lfp\n", "{k},{t},3.5,{v}"), {}),
        (format_sample_rows("time,a,b\n", "{t},{k}.5,{v}"), {"variables": ["B"], **RATE_OPTION}),
        (format_sample_rows("", "{t} {v}"), SECONDS_OPTION),
        (format_sample_rows("", "{k} {v}"), RATE_OPTION),
        (format_train_lines([FIELD], ","), RATE_OPTION),
        (FIELD, RATE_OPTION),
        (np.c_[AXIS, -FIELD, FIELD, -FIELD], {"channels": [1], **RATE_OPTION}),
        (format_sample_rows("time_s,lfp,x\n", "{t},0.5,{v}"), {"columns": {"field": "x"}}),
        (format_sample_rows("time_s,lfp\n", "{t:.2f},{v}"), RATE_OPTION),
        (format_sample_rows("Time (s),Amplitude\n", "{t:.2f},{v}"), RATE_OPTION),
        (np.c_[AXIS.round(2), FIELD], {"time_unit": "s", **RATE_OPTION}),
        (np.c_[AXIS.round(2), FIELD], RATE_OPTION),
        ({"values": FIELD, "time": [0, 0.4, 0.002]}, {"columns": {"ignore": "time"}, **RATE_OPTION}),
        (format_sample_rows("sender\ttime_s\tV_m\n", "1\t{t}\t{v}"), {}),
        (np.c_[AXIS, FIELD], SECONDS_OPTION),
        ({"data": FIELD, "fs": 500}, {}),
        ({"data": FIELD, "fs_kHz": 0.5}, {}),
        ({"EEG": {"data": FIELD, "srate": 500, "times": 1000 * AXIS}}, {"name": "a.mat"}),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_field_is_read_from_each_layout(read_dataset, content, options):
    dataset = read_dataset(content, **options)
    assert dataset.spikes is None and dataset.field.window == pytest.approx((0, 0.4))
    np.testing.assert_allclose(dataset.field.values, [FIELD])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (format_spike_rows("cell,time\n", "{c},{s}"), {}, "Give --time-unit"),
        (format_spike_rows("cell,time_ms\n", "{c},{ms}"), SECONDS_OPTION, "is in ms, but --time-unit says s"),
        (format_spike_rows("cell,time_s\n", "{c},{s}") + "1,soon\n", {}, "line 62, column 'time_s': 'soon'"),
        (format_spike_rows("cell,time_s\n", "{c},{s}") + ",4.5\n", {}, "line 62, column 'cell'"),
        (format_spike_rows("cell,time_s\n", "{c},{s}") + "x,4.5\n", {}, "line 62, column 'cell': 'x'"),
        (format_spike_rows("", "{c},{s}") + "1\n", SECONDS_OPTION, "line 61, column 2: the value is missing"),
        (format_train_lines(TRAINS) + "1 2 x\n", SECONDS_OPTION, "line 4: 'x'"),
        (
            format_train_lines([TIMES, TIMES]) + format_train_lines([TIMES]).replace(" ", " x", 1),
            SECONDS_OPTION,
            "line 3: 'x",
        ),
        (format_spike_rows("", "{c},1{c},{s}"), SECONDS_OPTION, "not clear"),
        (format_spike_rows("cell,time_s\n", "{c},{s}"), {"variables": ["tim_s"]}, "Did you mean 'time_s'"),
        (format_sample_rows("", "{v}"), {}, "--sampling-rate"),
        (format_sample_rows("", "{v}"), SECONDS_OPTION, "--sampling-rate"),
        (format_sample_rows("time,lfp\n", "{t},{v}"), {}, "--time-unit or --sampling-rate"),
        (format_sample_rows("time_s,lfp\n", "{t},{v}"), {"sampling_rate": 1000}, "give 500 Hz"),
        (format_sample_rows("time_s,lfp\n", "{t},{v}") + "0.1,1\n", {}, "not evenly sampled"),
        (format_sample_rows("time_s,lfp\n", "{t},{v}") + "0.4,high\n", {}, "line 202, column 'lfp'"),
        (
            format_sample_rows("sender\ttime_ms\tV_m\n", "1\t{t}\t{v}\n2\t{t}\t{v}"),
            {},
            "samples and not spikes",
        ),
        (format_sample_rows("time_s,Channel 1 (mV)\n", "{t:.2f},{v}"), {}, "rounded to 0.01 s"),
        (format_sample_rows("time_s,lfp\n", "{t},{v} uV"), {}, "line 2, column 'lfp': '.* uV'"),
        (format_sample_rows("time_s,Fz\n", "{t},{v} uV"), {}, "line 2, column 'Fz': '.* uV'"),
        (format_sample_rows("time_s,lfp\n", "{t},{v}") + "9000,1\n", {}, "sample 201 is at 9000 s"),
        (format_spike_rows("who,when_s\n", "{c},{s}"), {}, "'who' could be cells, trials or conditions"),
        (format_spike_rows("block,cell,time_s\n", "{c},1,{s}"), {}, "'block' could be .* trial=NAME"),
        (format_spike_rows("stim_amplitude,cell,time_s\n", "{c},1,{s}"), {}, "'stim_amplitude' could be"),
        (format_spike_rows("time_s,x\n", "{s},{ms}"), {}, "'x' could be a field or a property"),
        (format_spike_rows("cell,t,time\n", "{c},{k},{s}"), SECONDS_OPTION, "any of 't', 'time'"),
        (format_spike_rows("", "{c},"), RATE_OPTION, "'column 2' .* is empty"),
        (format_spike_rows("", "{c}"), RATE_OPTION, "times are missing"),
        (format_spike_rows("", "{c},{us}", RNG.permutation(60)), RATE_OPTION, "not clear"),
        (format_spike_rows("cell,time_s\n", "{c},{s}") + "1,150000\n", {}, "spike at 150000 s is far"),
        (format_spike_rows("cell,time_s\n", "{c},{s}"), {"columns": {"trail": "cell"}}, "mean 'trial'"),
        (format_spike_rows("cell,time_s\n", "{c},{s}"), {"columns": {"trial": "3"}}, "Unknown column '3'"),
        (format_spike_rows("cell,time_s\n", "{c},{s}"), {"channels": [0]}, "--channels does not apply"),
        (FIELD, {"axes": ["trial", "time"], **RATE_OPTION}, "--axes does not apply"),
        (FIELD, {"channels": [1], **RATE_OPTION}, "no channel 1. Give --channels from 0 to 0"),
        (FIELD, {"window": (5, 6), **RATE_OPTION}, "outside the recording, 0 to 0.4 s"),
        (FIELD, {"window": (0.2, 6), **RATE_OPTION}, "outside the recording, 0 to 0.4 s"),
        (format_sample_rows("Time (s),Amplitude\n", "{t:.2f},{v}"), {}, "rounded to 0.01 s"),
        (
            {"values": FIELD, "time": [0, 0.4, 0.002], "channel_id": [0, 1, 2]},
            SECONDS_OPTION,
            "time range of 'values'",
        ),
        (
            {"a": TRAINS[0], "b": TRAINS[1], "reward_times": TRAINS[2]},
            SECONDS_OPTION,
            "'reward_times' could be",
        ),
        ({"segment": np.arange(200) // 50, "lfp": FIELD}, RATE_OPTION, "'segment' could be .* trial=NAME"),
        ({"spike_times_s": np.concatenate(TRAINS), "spike_times_index": [12, 32, 60]}, {}, "a cell for each"),
        (
            format_spike_rows("cell,time_s,n\n", "1,{s},{c}"),
            {"columns": {"counts": "n"}},
            "cannot be the counts",
        ),
        ({"E1": [FIELD, FIELD], "E2": [FIELD, FIELD]}, RATE_OPTION, "--axes trial,time"),
        (format_sample_rows("time_s,lfp\n", "{t} s,{v}"), {}, "line 2, column 'time_s': '0.0 s'"),
        (format_sample_rows("trial,time_s\n", "1,{t}"), {}, "time axis of a field"),
        (format_spike_rows("start_s,stop_s\n", "{s},{s}1"), {}, "any of 'start_s', 'stop_s'"),
        ("time_s,lfp\n", {}, "fewer than two samples"),
        (np.r_[FIELD, np.inf], RATE_OPTION, "infinite samples"),
        (np.r_[TIMES[:5], np.nan, TIMES], SECONDS_OPTION, "value 6"),
        ({"a": FIELD, "b": FIELD}, RATE_OPTION, "Choose with --variable"),
        (np.ones((3, 4, 5)), RATE_OPTION, "shape"),
        ("cell;time_ms\n1;980\n2;1.020\n1;1.500\n", {}, "line 3, column 'time_ms': the point in '1.020'"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_invalid_or_ambiguous_file_is_rejected(read_dataset, content, options, message):
    with pytest.raises(InputError, match=message):
        read_dataset(content, **options)


@pytest.mark.parametrize(
    "content",
    [
        *(
            format_spike_rows("", line)
            for line in ("{c},", "{c}\t", ",{c}", "{c} nan", "{c},-", "{c},0", "{c}", "{k},")
        ),
        format_spike_rows("", "{c};", np.argsort(CELLS)),
        format_spike_rows("", "e{c},{c},"),
        format_spike_rows("cell,when,size\n", "{c},,{ms}"),
        format_sample_rows("time_s,value\n", "{t},"),
        np.c_[CELLS + 1, 0 * TIMES],
        {"a": CELLS, "b": np.empty(0)},
        {"a": CELLS, "b": np.nan * TIMES},
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_missing_column_is_not_substituted(read_dataset, content):
    with pytest.raises(InputError, match=r"is empty|times are missing"):
        read_dataset(content, **SECONDS_OPTION)


def test_empty_train_is_silent_cell(read_dataset):
    assert_trains(
        read_dataset(dict(zip("abcd", [*TRAINS, []], strict=True)), **SECONDS_OPTION), [*TRAINS, []]
    )


def test_named_times_may_resemble_cell_numbers(read_dataset):
    assert len(read_dataset(format_spike_rows("time_ms\n", "{c}")).spikes) == 60
    assert (
        len(read_dataset(format_spike_rows("", "{c}"), variables=["column 1"], **SECONDS_OPTION).spikes) == 60
    )


def test_hdf5_attributes_give_units(tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file.update({"cell": CELLS, "time": 1000 * TIMES, "lfp": FIELD, "eeg": FIELD})
        file["time"].attrs["unit"], file["lfp"].attrs["fs"], file["eeg"].attrs["fs"] = "ms", 500, 250
    assert_trains(read_recording(path, variables=["time"])[0])
    assert read_recording(path, variables=["eeg"])[0].field.step == 0.004
    with pytest.raises(InputError, match="is in ms, but --time-unit says s"):
        read_recording(path, variables=["time"], **SECONDS_OPTION)


def test_unused_columns_and_options_are_named_in_notes(read_dataset):
    text = format_spike_rows("cell,time_s,amplitude,x\n", "{c},{s},{ms},{us}")
    notes = " ".join(read_dataset(text, **RATE_OPTION).notes)
    assert "Not used: 'amplitude', 'x'." in notes and "--sampling-rate is not used" in notes
    notes = " ".join(read_dataset({"lfp": FIELD, "speed": FIELD, "fs": 500, "rat": 3}).notes)
    assert "Not used: 'speed', 'rat'." in notes


def test_duplicate_spikes_are_reported(read_dataset):
    text = format_spike_rows("cell,time_s\n", "{c},{s}")
    assert "60 duplicates are excluded" in " ".join(read_dataset(text + text).notes)
    dataset = read_dataset(f"{text}{CELLS[0]},{TIMES[0]}\n")
    assert len(dataset.spikes) == 61 and "1 spike(s) duplicate" in " ".join(dataset.notes)


def test_workbook_sheets_are_chosen_or_named(tmp_path):
    workbook = pytest.importorskip("openpyxl").Workbook()
    workbook.active.append(["Recorded on Monday"])
    for name, offset in (("day 1", 0), ("day 2", 10)):
        sheet = workbook.create_sheet(name)
        for row in [["Rat 3"], [], ["Cell", "Time (s)"], *zip(CELLS, TIMES + offset, strict=True)]:
            sheet.append([None, *row])
        workbook.save(tmp_path / f"{name}.xlsx")
    (dataset,) = read_recording(tmp_path / "day 1.xlsx")
    assert_trains(dataset)
    assert "Not used: 'sheet Sheet'." in dataset.notes
    with pytest.raises(InputError, match="sheets 'day 1', 'day 2'"):
        read_recording(tmp_path / "day 2.xlsx")
    (dataset,) = read_recording(tmp_path / "day 2.xlsx", variables=["day 2"])
    assert_trains(dataset, [train + 10 for train in TRAINS])
    sheet["C9"] = "soon"
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="line 9, column 'Time"):
        read_recording(tmp_path / "a.xlsx", variables=["day 2"])


@pytest.mark.parametrize("name", ["a.npy", "a.h5", "a.mat"])
def test_only_window_and_channels_are_loaded(tmp_path, monkeypatch, name):
    values = np.random.default_rng(2).normal(size=(30_000, 4))
    if name == "a.npy":
        np.save(tmp_path / name, values)
    else:
        with h5py.File(tmp_path / name, "w") as file:
            file["lfp"] = values.T[None] if name == "a.mat" else values
    monkeypatch.setattr("spiking.io.readers.columns._MAX_PREVIEW_SIZE", 5000)
    monkeypatch.setattr("spiking.io.readers.variables.MAX_VALUES", 5000)
    (dataset,) = read_recording(tmp_path / name, window=(10, 12), channels=[3, 1], **RATE_OPTION)
    np.testing.assert_array_equal(dataset.field.values, values[5000:6000, [3, 1]].T)
    assert dataset.field.window == pytest.approx((10, 12))
    with pytest.raises(InputError, match="--window and --channels"):
        read_recording(tmp_path / name, **RATE_OPTION)


def test_header_only_file_has_no_spikes(read_dataset):
    assert len(read_dataset("cell,time_s\n").spikes) == 0


def test_spikes_and_field_are_read_together(read_dataset):
    dataset = read_dataset({"spike_times_s": TIMES, "spike_clusters": CELLS, "lfp": FIELD, "fs": 500})
    assert_trains(dataset)
    assert dataset.field.values.shape == (1, 200)


def test_channels_may_be_rows_or_columns(read_dataset):
    channels = np.array([FIELD, -FIELD, 2 * FIELD])
    for content in (channels, channels.T, format_train_lines(channels), format_train_lines(channels.T, ",")):
        np.testing.assert_allclose(read_dataset(content, **RATE_OPTION).field.values, channels)


def test_trials_are_concatenated(read_dataset):
    dataset = read_dataset(format_spike_rows("trial,time_s\n", "{c},{s}"), window=(0, 4))
    assert dataset.trials == 3 and dataset.spikes.window == (0, 12)
    assert_trains(dataset, [np.concatenate([train + 4 * k for k, train in enumerate(TRAINS)])])


def test_conditions_are_not_pooled(read_dataset):
    text = format_spike_rows("condition,population,cell,time_s\n", "match,e,{c},{s}")
    text += format_spike_rows("", "mismatch,e,{c},{ms}")
    assert_trains(read_dataset(text))
    assert_trains(read_dataset(text, variables=["mismatch"]), [1000 * train for train in TRAINS])


@given(
    st.lists(st.tuples(st.sampled_from(["a", "b 2", "7"]), st.integers(0, 10**6)), min_size=2, unique=True)
)
def test_spike_list_with_late_start_round_trips(tmp_path_factory, spikes):
    path = tmp_path_factory.mktemp("spikes") / "a.csv"
    path.write_text("time_s,cell\n" + "".join(f"{7200 + t / 1e4},n{name}\n" for name, t in spikes))
    actual = read_recording(path)[0].spikes
    pairs = [
        (actual.labels[c][1:], round((t - 7200) * 1e4))
        for c, t in zip(actual.cells, actual.times, strict=True)
    ]
    assert sorted(pairs) == sorted(spikes) and actual.window[0] >= 7200


def test_public_spike_files_match_known_values(shared_data):
    receptor = read_recording(shared_data / "grasshopper_spike_times1.txt", time_unit="us")[0].spikes
    intervals = np.diff(receptor.times)
    assert (len(receptor), intervals.min()) == (929, pytest.approx(0.0032))
    assert intervals.std() / intervals.mean() == pytest.approx(0.53311, abs=5e-6)
    trains = read_recording(shared_data / "PySpike_testdata.txt", time_unit="ms")[0].spikes
    assert (trains.size, len(trains)) == (40, 634)
    for name, count in (("11084-03020501_t2c1.mat", 771), ("11207-21060501+02_t6c1.mat", 673)):
        assert len(read_recording(shared_data / name, time_unit="s")[0].spikes) == count
    with pytest.raises(InputError, match="--time-unit"):
        read_recording(shared_data / "grasshopper_spike_times1.txt")
