"""The NWB reader. One file is written by pynwb; the others by h5py, in the same layout, which is faster."""

import fcntl
import tracemalloc
from datetime import UTC, datetime

import h5py
import numpy as np
import pytest

from spiking.errors import InputError
from spiking.io.recording import read_recording
from spiking.signals import Trial

TRAINS = [np.sort(np.random.default_rng(seed).uniform(0, 10, 100)) for seed in range(3)]
SAMPLES = np.arange(3000, dtype=np.int16).reshape(1000, 3)


def write_nwb(path, *parts):
    """Each part has datasets by path, and attributes as ``path@name``."""
    with h5py.File(path, "w") as file:
        file.attrs["nwb_version"] = "2.9.0"
        for name, value in (item for part in parts for item in part.items()):
            if "@" in name:
                file[name.partition("@")[0]].attrs[name.partition("@")[2]] = value
            else:
                file[name] = value
    return path


def create_units(trains=TRAINS, **columns):
    table = {"id": np.arange(len(trains)), **columns}
    for name, rows in {"spike_times": trains, "obs_intervals": columns.get("obs_intervals")}.items():
        if rows:
            table |= {name: np.concatenate(rows), f"{name}_index": np.cumsum([len(row) for row in rows])}
    return {f"units/{name}": values for name, values in table.items()}


def create_series(path="acquisition/lfp", data=SAMPLES, timestamps=None):
    clock = {"starting_time": 0.0, "starting_time@rate": 100.0}
    members = {"data": data, "data@unit": "volts", "electrodes": [0, 1, 2]}
    members |= clock if timestamps is None else {"timestamps": timestamps}
    return {f"{path}/{name}": value for name, value in members.items()}


def create_intervals(name, windows, **columns):
    starts, stops = np.transpose(windows).astype(float)
    table = {"start_time": starts, "stop_time": stops, **columns}
    return {f"intervals/{name}/{column}": values for column, values in table.items()}


def read_dataset(path, **options):
    (dataset,) = read_recording(path, **options)
    return dataset


def get_trains(spikes):
    return [spikes.times[spikes.cells == cell].tolist() for cell in range(spikes.size)]


def test_file_from_pynwb_is_read(tmp_path):
    pynwb = pytest.importorskip("pynwb")
    nwb = pynwb.NWBFile("test", "1", datetime(2020, 1, 1, tzinfo=UTC))
    nwb.units = pynwb.misc.Units(name="units", resolution=1 / 30_000)
    for train in [*TRAINS, []]:
        nwb.add_unit(spike_times=train, obs_intervals=[[0.0, 12.0]])
    nwb.add_invalid_time_interval(10.5, 11.0)
    nwb.add_trial_column("stimulus", "Its name.")
    nwb.add_trial(1.0, 2.0, stimulus="bar")
    group = nwb.create_electrode_group("shank", "", "V1", nwb.create_device("probe"))
    for _ in range(3):
        nwb.add_electrode(group=group, location="V1")
    contacts = nwb.create_electrode_table_region([0, 1, 2], "all")
    scaling = {"conversion": 1e-3, "offset": 0.5, "channel_conversion": np.array([1.0, 2.0, 4.0])}
    series = pynwb.ecephys.ElectricalSeries(
        name="LFP", data=SAMPLES, electrodes=contacts, rate=500.0, **scaling
    )
    nwb.add_acquisition(series)
    with pynwb.NWBHDF5IO(tmp_path / "a.nwb", "w") as file:
        file.write(nwb)
    dataset = read_dataset((tmp_path / "a.nwb").rename(path := tmp_path / "a.h5"))
    spikes, field = dataset.spikes, dataset.field
    assert get_trains(spikes) == [*(train.tolist() for train in TRAINS), []]
    assert (spikes.window, spikes.gaps, spikes.resolution) == ((0, 12), ((10.5, 11),), 1 / 30_000)
    assert (field.step, field.unit, dataset.events["bar"]) == (0.002, "V", (1, 2))
    assert spikes.trials == field.trials == (Trial(1, 2, 1),) and not spikes.is_simulated
    np.testing.assert_allclose(field.values.T, series.get_data_in_units())
    selected = read_dataset(path, variables=["LFP"], channels=[2, 0], window=(0.5, 1))
    assert selected.spikes is None and selected.field.start == 0.5
    np.testing.assert_allclose(selected.field.values, field.values[[2, 0], 250:500])


def test_observation_pause_is_a_gap(tmp_path):
    trains = [[0.5, 50.0, 100.25], [0.75, 101.5, 102.0]]
    path = write_nwb(tmp_path / "a.nwb", create_units(trains, obs_intervals=[[[0, 1], [100, 102]]] * 2))
    dataset = read_dataset(path)
    assert get_trains(dataset.spikes) == [[0.5, 100.25], [0.75, 101.5, 102]]  # an interval includes its end
    assert dataset.spikes.gaps == ((1, 100),) and dataset.spikes.observed_duration == pytest.approx(3)
    assert "Excluded 1 spike" in "".join(dataset.notes)
    assert get_trains(read_dataset(path, window=(100, 102)).spikes) == [[100.25], [101.5]]
    with pytest.raises(InputError, match="nothing was observed"):
        read_recording(path, window=(2, 50))
    with pytest.raises(InputError, match="obs_intervals run from 0 to nan"):
        read_recording(write_nwb(path, create_units(trains, obs_intervals=[[[0, np.nan]]] * 2)))


def test_touching_intervals_are_one(tmp_path):
    path = write_nwb(tmp_path / "a.nwb", create_units(obs_intervals=[[[0, 5], [5, 10]]] * 3))
    spikes = read_dataset(path, window=(2, 8)).spikes
    assert (spikes.size, spikes.intervals.tolist()) == (3, [[2, 8]])


def test_units_observed_at_different_times_share_their_observed_time(tmp_path):
    path = write_nwb(tmp_path / "a.nwb", create_units(obs_intervals=[[[0, 10]], [[2, 10]], [[0, 9]]]))
    spikes = read_dataset(path).spikes
    assert (spikes.size, spikes.intervals.tolist()) == (3, [[2, 9]])
    assert read_dataset(path, window=(0, 8)).spikes.labels == ("0", "2")
    with pytest.raises(InputError, match=r"together for only 0 of 10 s\. Give a --window, such as 0 6"):
        read_recording(write_nwb(path, create_units(TRAINS[:2], obs_intervals=[[[0, 6]], [[6, 10]]])))


def test_invalid_times_are_unobserved_in_spikes_and_field(tmp_path):
    parts = create_units(), create_series(), create_intervals("invalid_times", [[5, 8], [4, 6]])
    dataset = read_dataset(write_nwb(tmp_path / "a.nwb", *parts), window=(0, 10))
    assert dataset.spikes.intervals.tolist() == dataset.field.intervals.tolist() == [[0, 4], [8, 10]]
    assert dataset.spikes.rates().values.tolist() == [np.sum((t < 4) | (t >= 8)) / 6 for t in TRAINS]


def test_trials_table_gives_trials_events_and_conditions(tmp_path):
    windows = np.arange(10)[:, None] + [0, 0.5]
    trials = create_intervals("trials", windows, condition=["a", "b"] * 5, cue_time=windows[:, 0] + 0.25)
    path = write_nwb(tmp_path / "a.nwb", create_units(), create_series(), trials)
    dataset = read_dataset(path)
    assert (len(dataset.spikes), dataset.spikes.gaps, dataset.events.labels) == (300, (), ("a", "b") * 5)
    assert dataset.spikes.trials == tuple(Trial(start, stop, start) for start, stop in windows)
    assert "'cue_time'" in "".join(dataset.notes)
    selected = read_dataset(path, variables=["a"], columns={"onset": "cue_time"})
    assert selected.condition == "a" and selected.events["a-2"] == (2.25, 2.5)
    assert selected.spikes.trials[1] == selected.field.trials[1] == Trial(2, 2.5, 2.25)
    for signal in (selected.spikes, selected.field):
        np.testing.assert_allclose(signal.intervals, windows[::2])
    trial_spikes = create_units([train[train % 1 < 0.5] for train in TRAINS])
    np.testing.assert_allclose(
        read_dataset(write_nwb(path, trial_spikes, trials)).spikes.intervals, windows, atol=1e-5
    )


def test_pause_in_timestamps_is_nan(tmp_path):
    times = np.r_[:400, 700:1300] / 100
    path = write_nwb(tmp_path / "a.nwb", create_series(timestamps=times))
    field = read_dataset(path).field
    np.testing.assert_allclose(field.intervals, [[0, 4], [7, 13]])
    np.testing.assert_equal(field.values[:, 700:], SAMPLES[400:].T)
    for window, intervals in (((5, 8), [[7, 8]]), ((3, 6), [[3, 4]])):
        field = read_dataset(path, window=window).field
        np.testing.assert_allclose([field.window, *field.intervals], [window, *intervals])


def test_external_link_is_followed_or_named(tmp_path):
    raw_path = write_nwb(tmp_path / "raw.nwb", create_series())
    link = {"acquisition/lfp": h5py.ExternalLink("raw.nwb", "/acquisition/lfp")}
    path = write_nwb(tmp_path / "a.nwb", create_units(), link, {"analysis/loop": h5py.SoftLink("/")})
    np.testing.assert_equal(read_dataset(path, variables=["lfp"]).field.values, SAMPLES.T)
    raw_path.unlink()
    assert "'raw.nwb', which is missing" in "".join(read_dataset(path).notes)
    with pytest.raises(InputError, match=r"'raw\.nwb', which is missing"):
        read_recording(path, variables=["lfp"])


def test_names_are_exact_and_nothing_is_dropped_silently(tmp_path):
    series = [create_series(name, SAMPLES + k) for k, name in enumerate(("a/lfp", "a/lfp_raw", "b/lfp"))]
    path = write_nwb(tmp_path / "a.nwb", create_units(quality=["good", "noise", "mua"]), *series)
    dataset = read_dataset(path)
    assert (dataset.spikes.labels, dataset.field) == (("0", "2"), None)
    assert "1 unit(s) labelled noise" in "".join(dataset.notes) and "'a/lfp_raw'" in "".join(dataset.notes)
    dataset = read_dataset(path, variables=["good", "b/lfp"])
    assert (dataset.spikes.labels, dataset.field.values[0, 0]) == (("0",), 2)
    for options, message in (
        ({"variables": ["lfp"]}, "any of 'a/lfp', 'b/lfp'"),
        ({"variables": ["raw"]}, "Unknown variable"),
        ({"channels": [0]}, "Choose a table of units or one series"),
        ({"variables": ["units", "b/lfp"], "channels": [3]}, "no channel 3"),
        ({"variables": ["b/lfp"], "sampling_rate": 200}, "sampling rate of 100 Hz"),
        ({"axes": ["time"]}, "--axes does not apply"),
        ({"columns": {"onset": "cue"}}, "Unknown column of the trials table"),
    ):
        with pytest.raises(InputError, match=message):
            read_recording(path, **options)


def test_only_the_window_and_channels_of_a_long_series_are_loaded(tmp_path):
    path = write_nwb(tmp_path / "a.nwb", create_units(), create_series())
    with h5py.File(path, "r+") as file:
        series = file["acquisition/lfp"]
        del series["data"]
        series["starting_time"].attrs["rate"] = 30_000.0
        series.create_dataset("data", (3600 * 30_000, 384), "i2", chunks=(1000, 384))[30_000, 7] = 5
    tracemalloc.start()
    try:
        field = read_dataset(path, window=(1, 3), channels=range(8)).field
        assert read_dataset(path).field is None
        with pytest.raises(InputError, match="--window and --channels"):
            read_recording(path, variables=["lfp"])
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    assert (field.values.shape, field.values[7, 0], field.values.sum()) == ((8, 60_000), 5, 5)


def test_file_open_for_writing_is_not_called_damaged(tmp_path):
    with (path := write_nwb(tmp_path / "a.nwb", create_units())).open("r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # the lock that HDF5 takes for writing
        with pytest.raises(InputError, match="open for writing in another process"):
            read_recording(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="damaged"):
        read_recording(path)
