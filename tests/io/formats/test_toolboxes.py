"""CellExplorer and FieldTrip structures, in MAT files of both versions, and SONATA files."""

import itertools

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from spiking.errors import InputError
from spiking.io.recording import read_recording

RNG = np.random.default_rng(0)
TRAINS = [np.sort(RNG.uniform(0, 2, count)).round(4) for count in (30, 1, 0, 12)]
SAMPLES = RNG.normal(size=(4, 3, 100))
"""(trials, channels, time) at 200 Hz."""
AXIS = np.arange(-20, 80) / 200


def convert_to_version_7(value):
    if isinstance(value, dict):
        return {name: convert_to_version_7(member) for name, member in value.items()}
    return np.fromiter(map(convert_to_version_7, value), object) if isinstance(value, list) else value


def write_version_73(path, variables):
    reference_numbers = itertools.count()

    def write_value(parent, name, value):
        if isinstance(value, dict):
            item, kind = parent.create_group(name), "struct"
            for field, member in value.items():
                write_value(item, field, member)
        elif isinstance(value, list):
            members = [write_value(references, str(next(reference_numbers)), member) for member in value]
            item = parent.create_dataset(name, data=[[each.ref] for each in members], dtype=h5py.ref_dtype)
            kind = "cell"
        elif isinstance(value, str):
            item, kind = parent.create_dataset(name, data=np.array([[ord(c)] for c in value], "u2")), "char"
        elif not np.size(value):
            item, kind = parent.create_dataset(name, data=np.array([0, 0], "u8")), "double"
            item.attrs["MATLAB_empty"] = 1
        else:
            item, kind = parent.create_dataset(name, data=np.atleast_2d(value).T), "double"
        item.attrs["MATLAB_class"] = np.bytes_(kind)
        return item

    with h5py.File(path, "w", userblock_size=512) as file:
        references = file.create_group("#refs#")
        for name, value in variables.items():
            write_value(file, name, value)


@pytest.fixture(params=["7", "7.3"])
def read_mat(request, tmp_path):
    file_numbers = itertools.count()

    def save_and_read(content, **options):
        path = tmp_path / f"{next(file_numbers)}.mat"
        if request.param == "7":
            savemat(path, convert_to_version_7(content))
        else:
            write_version_73(path, content)
        (dataset,) = read_recording(path, **options)
        return dataset

    return save_and_read


def assert_trains(spikes, trains):
    assert spikes.size == len(trains)
    for cell, train in enumerate(trains):
        np.testing.assert_allclose(spikes.times[spikes.cells == cell], train, atol=1e-9)


def create_raw_structure(trials=SAMPLES, axes=(AXIS,) * 4):
    return {
        "label": ["Fz", "Cz", "Pz"][: len(trials[0])],
        "fsample": 200.0,
        "trial": [*trials],
        "time": [*axes],
    }


def test_cellexplorer_times_are_seconds(read_mat):
    ids = np.arange(1.0, 5)
    spikes = {"UID": ids, "times": TRAINS, "shankID": ids, "cluID": ids + 1, "region": ["CA1", "CA3"] * 2}
    dataset = read_mat({"spikes": spikes}, time_unit="s")
    assert_trains(dataset.spikes, TRAINS)
    assert dataset.spikes.labels == ("1", "2", "3", "4")
    assert_trains(read_mat({"spikes": spikes}, variables=["CA3"]).spikes, TRAINS[1::2])
    assert_trains(read_mat({"spikes": {"UID": 1.0, "times": TRAINS[:1]}}).spikes, TRAINS[:1])
    assert_trains(read_mat({"cell_metrics": {"UID": ids, "spikes": {"times": TRAINS}}}).spikes, TRAINS)
    with pytest.raises(InputError, match="--time-unit ms does not apply to CellExplorer"):
        read_mat({"spikes": spikes}, time_unit="ms")


@pytest.mark.parametrize("channel_count", [1, 3])
def test_fieldtrip_raw_is_a_field(read_mat, channel_count):
    dataset = read_mat({"data": create_raw_structure(SAMPLES[:1, :channel_count], [AXIS])})
    assert dataset.spikes is None and dataset.trials == 1
    assert dataset.field.window == pytest.approx((-0.1, 0.4))
    np.testing.assert_array_equal(dataset.field.values, SAMPLES[0, :channel_count])


def test_fieldtrip_epochs_are_laid_end_to_end(read_mat):
    data = create_raw_structure() | {"trialinfo": np.array([[1.0], [2], [2], [1]])}
    timelock = {"label": data["label"], "trial": SAMPLES, "time": AXIS, "dimord": "rpt_chan_time"}
    for structure in (timelock, data):
        dataset = read_mat({"data": structure})
        assert dataset.trials == 4
        np.testing.assert_array_equal(dataset.field.values, np.hstack(SAMPLES))
        np.testing.assert_allclose(
            dataset.field.trials, np.arange(4)[:, None] / 2 + [-0.1, 0.4, 0], atol=1e-12
        )
    np.testing.assert_allclose(dataset.events.get_windows("2"), [(0.5, 0.9), (1, 1.4)])
    field = read_mat({"data": data}, window=(0, 0.25), variables=["Pz"]).field
    np.testing.assert_array_equal(field.values, SAMPLES[:, 2, 20:70].reshape(1, -1))
    np.testing.assert_allclose(field.trials, np.arange(4)[:, None] / 4 + [0, 0.25, 0], atol=1e-12)
    with pytest.raises(InputError, match=r"outside the trials' own time axis, -0.1 to 0.4 s"):
        read_mat({"data": data}, window=(0, 1))


def test_fieldtrip_trials_on_one_clock_keep_their_gaps(read_mat):
    data = create_raw_structure(axes=[AXIS + 0.1 + second for second in range(4)])
    field = read_mat({"data": data}, window=(0.25, 2.25)).field
    np.testing.assert_allclose(field.intervals, [(0.25, 0.5), (1, 1.5), (2, 2.25)])
    np.testing.assert_allclose(field.trials, [(0.25, 0.5, 0), (1, 1.5, 1), (2, 2.25, 2)], atol=1e-12)
    np.testing.assert_array_equal(field.during((1, 1.5)).values, SAMPLES[1])


def test_fieldtrip_timestamps_need_a_rate(read_mat):
    spike = {"label": list("abcd"), "timestamp": [np.rint(40_000 * train) for train in TRAINS]}
    with pytest.raises(InputError, match="--sampling-rate"):
        read_mat({"spike": spike})
    assert_trains(read_mat({"spike": spike}, sampling_rate=40_000).spikes, TRAINS)
    assert_trains(
        read_mat({"spike": spike | {"hdr": {"Fs": 1000.0, "TimeStampPerSample": 40.0}}}).spikes, TRAINS
    )


def test_fieldtrip_spikes_share_the_trials_of_the_field(read_mat):
    spike = {
        "label": ["a", "b"],
        "time": [np.array([-0.05, 0.1, 0.2]), np.array([0.3])],
        "trial": [np.array([1.0, 1, 4]), np.array([2.0])],
        "trialtime": np.tile([-0.1, 0.4], (4, 1)),
    }
    for content in ({"spike": spike}, {"spike": spike, "data": create_raw_structure()}):
        dataset = read_mat(content)
        assert_trains(dataset.spikes, [[-0.05, 0.1, 1.7], [0.8]])
        assert dataset.trials == 4 and dataset.spikes.observed_duration == pytest.approx(2)
    assert dataset.spikes.trials == dataset.field.trials
    assert_trains(read_mat({"spike": spike}, window=(0, 0.25)).spikes, [[0.1, 0.95], []])


def test_several_structures_need_a_variable(read_mat):
    first, second = create_raw_structure(), create_raw_structure(-SAMPLES)
    for content, name in (({"a": first, "b": second}, "b"), ({"data": [first, second]}, "data{2}")):
        with pytest.raises(InputError, match="Choose one with --variable"):
            read_mat(content)
        np.testing.assert_array_equal(read_mat(content, variables=[name]).field.values, -np.hstack(SAMPLES))
    content = {"data": first, "spike_times_s": TRAINS[0]}
    assert "Not read: spike_times_s" in "".join(read_mat(content).notes)
    assert_trains(read_mat(content, variables=["spike_times_s"]).spikes, TRAINS[:1])


def test_inconsistent_fieldtrip_trial_is_rejected(read_mat):
    with pytest.raises(InputError, match=r"trial 4 of data has shape \(3, 100\)"):
        read_mat({"data": create_raw_structure(axes=[AXIS, AXIS, AXIS, AXIS[1:]])})


@pytest.mark.parametrize(
    ("group", "index_name", "is_time_first"),
    [("ecp", "channel_id", True), ("/", "channel_id", False), ("report/v1", "mapping/node_ids", True)],
)
def test_sonata_time_is_start_stop_and_step(tmp_path, group, index_name, is_time_first):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        report, time_name = (
            file.require_group(group),
            "time" if index_name == "channel_id" else "mapping/time",
        )
        report.update({"data": SAMPLES[0].T if is_time_first else SAMPLES[0], index_name: [0, 1, 2]})
        report[time_name] = [100.0, 300, 2]
        report["data"].attrs["units"], report[time_name].attrs["units"] = "mV", "ms"
    (dataset,) = read_recording(path)
    assert dataset.spikes is None and (dataset.field.unit, dataset.field.step) == ("mV", 0.002)
    np.testing.assert_array_equal(dataset.field.values, SAMPLES[0])
    field = read_recording(path, window=(0.2, 0.3), channels=[2, 0])[0].field
    np.testing.assert_array_equal(field.values, SAMPLES[0, [2, 0], 50:])


def test_sonata_populations_keep_their_own_node_ids(tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file.update({"spikes/e/timestamps": [30.0, 10, 20], "spikes/e/node_ids": [0, 0, 7]})
        file.update({"spikes/i/timestamps": [0.5], "spikes/i/node_ids": [0]})
        file["spikes/i/timestamps"].attrs["units"] = "seconds"
    spikes = read_recording(path)[0].spikes
    assert_trains(spikes, [[0.01, 0.03], [0.02], [0.5]])
    assert spikes.labels == ("e 0", "e 7", "i 0") and spikes.is_simulated
    assert_trains(read_recording(path, variables=["e"])[0].spikes, [[0.01, 0.03], [0.02]])
    with h5py.File(path := tmp_path / "old.h5", "w") as file:
        file.update({"spikes/timestamps": [10.0, 20], "spikes/gids": [3, 3]})
    assert_trains(read_recording(path)[0].spikes, [[0.01, 0.02]])
