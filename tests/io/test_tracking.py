import json
import pickle
from datetime import UTC, datetime, timedelta

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from spiking.errors import InputError
from spiking.io.tracking import PathOptions, read_path

T = np.arange(200) / 50
X, Y = 150 + 30 * np.cos(T), -20 + 10 * np.sin(T)


def write_table(directory, header, *columns, separator=",", name="path.csv"):
    rows = [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
    (directory / name).write_text("\n".join([header, *rows] if header else rows) + "\n")
    return directory / name


def assert_expected_path(file, **options):
    path = read_path(file, PathOptions(**options))
    np.testing.assert_allclose(path.xy, np.column_stack([X, Y]), atol=0.02)
    np.testing.assert_allclose(path.times - path.times[0], T, atol=1e-6)
    return path


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Time (s),X (m),Y (m)", (T, X / 100, Y / 100)),
        ("time_s,x_cm,y_cm", (T, X, Y)),
        ("Y [mm],X [mm],TIMESTAMP [ms]", (10 * Y, 10 * X, 1000 * T + 5e6)),
        ("frame,t,x velocity (cm),y velocity (cm),Pos X (cm),Pos Y (cm)", (50 * T, T, Y, X, X, Y)),
        ("Seconds,x_px,y_px,x_cm,y_cm", (T, Y, X, X, Y)),
    ],
)
def test_units_are_read_from_header(tmp_path, header, columns):
    assert_expected_path(write_table(tmp_path, header, *columns))


def test_semicolons_and_decimal_commas_are_read(tmp_path):
    columns = ([str(value).replace(".", ",") for value in column] for column in (T, X, Y))
    assert_expected_path(write_table(tmp_path, "Rat 7\n\nTime (s);X (cm);Y (cm)", *columns, separator=";"))


def test_last_or_requested_condition_is_read(tmp_path):
    columns = ["trial-1"] * 200 + ["trial-6"] * 200, np.r_[T, T], np.r_[Y, X], np.r_[X, Y]
    file = write_table(tmp_path, "condition,time_s,x_cm,y_cm", *columns)
    assert_expected_path(file)
    assert read_path(file, PathOptions(condition="trial-1")).xy[0] == pytest.approx([Y[0], X[0]])


@pytest.mark.parametrize("individuals", ["", "individuals,rat,rat,rat,rat,rat,rat\n"])
def test_deeplabcut_marker_is_read(tmp_path, individuals):
    header = f"scorer{',DLC_resnet50' * 6}\n{individuals}bodyparts{',tail' * 3}{',head' * 3}\n"
    likelihood = np.where(np.arange(200) % 20 == 5, 0.1, 0.99)
    offset = np.where(likelihood < 0.5, 8, 0)  # too small to count as a jump
    columns = range(200), Y, X, np.ones(200), 4 * X + offset, 4 * Y, likelihood
    file = write_table(tmp_path, header + "coords" + ",x,y,likelihood" * 2, *columns)
    path = assert_expected_path(file, marker="head", pixels_per_cm=4, frame_rate=50)
    assert path.repairs["lost"] == 10 and "head" in path.source
    for options, message in (
        (PathOptions(marker="head", frame_rate=50), "pixels.*--pixels-per-cm"),
        (PathOptions(marker="head", frame_rate=50, position_unit="cm"), "in px, not cm"),
        (PathOptions(marker="head", pixels_per_cm=4), "--frame-rate"),
        (PathOptions(pixels_per_cm=4, frame_rate=50), "'tail', 'head'.*--marker"),
        (PathOptions(marker="nose"), "Unknown marker"),
    ):
        with pytest.raises(InputError, match=message):
            read_path(file, options)


def test_bonsai_layouts_are_read(tmp_path):
    start = datetime(2020, 5, 1, 23, 59, 58, tzinfo=UTC)
    dates = [(start + timedelta(seconds=t)).isoformat(timespec="microseconds") for t in T]
    x, y = (np.where(np.arange(200) == 7, np.nan, 2 * axis) for axis in (X, Y))
    untimed_file = write_table(tmp_path, "X Y ", x, y, [""] * 200, separator=" ")
    assert assert_expected_path(untimed_file, pixels_per_cm=2, frame_rate=50).repairs["lost"] == 1
    assert_expected_path(
        write_table(tmp_path, "", dates, x, y, y, x, [0] * 200, separator=" "), pixels_per_cm=2
    )
    assert_expected_path(write_table(tmp_path, "Item1,Item2.X,Item2.Y", dates, x, y), pixels_per_cm=2)


def test_array_layouts_are_read(tmp_path):
    savemat(tmp_path / "moser.mat", {"t": T, "x1": X, "y1": Y, "x2": Y, "y2": X, "ts": T[::9]})
    savemat(tmp_path / "moser2.mat", {"post": T, "posx": X, "posy": Y})
    np.savez(tmp_path / "ratinabox.npz", t=T, pos=np.column_stack([X, Y]) / 100)
    np.savez(tmp_path / "named.npz", time_ms=1000 * T, position_mm=10 * np.array([X, Y]))
    for file in tmp_path.iterdir():
        assert_expected_path(file)
    np.savez(tmp_path / "in_cm.npz", t=T, pos=np.column_stack([X, Y]))
    assert_expected_path(tmp_path / "in_cm.npz", position_unit="cm")


def test_nwb_position_is_read(tmp_path):
    pynwb = pytest.importorskip("pynwb")
    file = pynwb.NWBFile("a rat", "1", datetime(2020, 1, 1, tzinfo=UTC))
    common = {"reference_frame": "corner", "rate": 50.0, "starting_time": 12.0}
    series = pynwb.behavior.SpatialSeries
    heading = pynwb.behavior.CompassDirection(series(name="heading", data=T, unit="radians", **common))
    position = pynwb.behavior.Position(
        series(name="led", data=np.column_stack([X, Y]), conversion=0.01, **common)
    )
    file.create_processing_module("behavior", "tracking").add([heading, position])
    with pynwb.NWBHDF5IO(tmp_path / "rat.nwb", "w") as io:
        io.write(file)
    assert assert_expected_path(tmp_path / "rat.nwb").times[0] == 12


@pytest.mark.parametrize(
    ("header", "columns", "message"),
    [
        ("Time (s),X,Y", (T, X, Y), "positions no unit"),
        ("Time (s),X (px),Y (px)", (T, X, Y), "in pixels"),
        ("Time (s),X (in),Y (in)", (T, X, Y), "unknown unit 'in'"),
        ("Time (s),X (m),Y (cm)", (T, X, Y), "different units"),
        ("Time,X (cm),Y (cm)", (1000 * T, X, Y), "times no unit"),
        ("Time,X (cm),Y (cm)", ([f"{t} s" for t in T], X, Y), "'0.0 s' is not"),
        ("Time (s),speed,angle", (T, X, Y), "no x and y columns"),
        ("", (T, X, Y), "no x and y columns"),
    ],
)
def test_missing_metadata_is_rejected(tmp_path, header, columns, message):
    with pytest.raises(InputError, match=message):
        read_path(write_table(tmp_path, header, *columns))


def test_deeplabcut_columns_pair_by_body_part_in_any_order(tmp_path):
    header = [["scorer", *"nnnn"], ["bodyparts", "head", "head", "tail", "tail"], ["coords", *"xyxy"]]
    rows = header + [[k, k, 7, 3, 50] for k in range(60)]
    (tmp_path / "a.csv").write_text("".join(",".join(map(str, row[::-1])) + "\n" for row in rows))
    path = read_path(tmp_path / "a.csv", PathOptions(pixels_per_cm=1, frame_rate=50, marker="head"))
    np.testing.assert_allclose(path.xy, [[k, 7] for k in range(60)], atol=1e-9)


PIXELS = {"pixels_per_cm": 2, "frame_rate": 50}
FRAMES = np.arange(200)
POSES = {  # x and y in pixels, by animal and body part
    (animal, part): 2 * np.array([X, Y]) + offset
    for animal, part, offset in (
        ("rat", "head_top", 50),
        ("rat", "tail", 100),
        ("rät 2", "head_top", 150),
        ("rät 2", "tail", 0),
    )
}


def write_sleap_table(directory):
    rows = [
        (animal, k, 0.9, *POSES[animal, "head_top"][:, k], 1, *POSES[animal, "tail"][:, k], 1)
        for k in FRAMES
        for animal in ("rat", "rät 2")
    ]
    header = "track,frame_idx,instance.score,head_top.x,head_top.y,head_top.score,tail.x,tail.y,tail.score"
    return write_table(directory, header, *zip(*rows, strict=True))


def write_long_table(directory):
    rows = [(k, *names, *xy[:, k]) for k in FRAMES for names, xy in POSES.items()]
    return write_table(directory, "frame,individual,bodypart,x,y", *zip(*rows, strict=True))


def write_sleap_analysis(directory, axes=None):
    tracks = np.reshape(list(POSES.values()), (2, 2, 2, -1))  # track, node, xy, frame
    with h5py.File(directory / "a.h5", "w") as file:
        file["track_names"], file["node_names"] = [b"rat", "rät 2".encode()], [b"head_top", b"tail"]
        file["tracks"] = tracks.transpose(3, 0, 1, 2) if axes else tracks.transpose(0, 2, 1, 3)
        file["tracks"].attrs.update({"dims": json.dumps(axes)} if axes else {})
    return directory / "a.h5"


def get_deeplabcut_columns():
    return {
        ("net", *names, coordinate): values
        for names, xy in POSES.items()
        for coordinate, values in zip(("x", "y", "likelihood"), (*xy, np.ones(200)), strict=True)
    }


def write_deeplabcut_table(directory):
    columns = get_deeplabcut_columns()
    levels = zip(("scorer", "individuals", "bodyparts", "coords"), *columns, strict=True)
    return write_table(directory, "\n".join(map(",".join, levels)), FRAMES, *columns.values())


def write_deeplabcut_hdf5(directory, labels=None):
    """The layout of pandas' ``to_hdf(format="table")``."""
    columns = get_deeplabcut_columns()
    rows = np.zeros(200, [("index", "i8"), ("values_block_0", "f8", len(columns))])
    rows["index"], rows["values_block_0"] = FRAMES, np.transpose(list(columns.values()))
    with h5py.File(directory / "a.h5", "w") as file:
        table = file.create_dataset("df_with_missing/table", data=rows)
        table.parent.attrs["pandas_type"] = np.bytes_("frame_table")
        table.attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(labels or list(columns), protocol=0))
    return directory / "a.h5"


def write_deeplabcut_fixed_hdf5(directory):
    columns = get_deeplabcut_columns()
    with h5py.File(directory / "a.h5", "w") as file:
        group = file.create_group("df")
        group.attrs.update(pandas_type=np.bytes_("frame"), nblocks=1, block0_items_nlevels=4)
        group["axis1"], group["block0_values"] = FRAMES, np.transpose(list(columns.values()))
        for k, names in enumerate(zip(*columns, strict=True)):
            level, group[f"block0_items_label{k}"] = np.unique(names, return_inverse=True)
            group[f"block0_items_level{k}"] = np.strings.encode(level, "utf-8")
    return directory / "a.h5"


def write_nwb_series(directory, series, kind="SpatialSeries", unit="cm", times=T):
    with h5py.File(directory / "a.nwb", "w") as file:
        file.attrs["nwb_version"] = "2.9.0"
        for name, values in series.items():
            group = file.create_group(f"processing/behavior/{name}")
            group["data"], group["timestamps"] = np.transpose(values), times
            group.attrs["neurodata_type"], group["data"].attrs["unit"] = kind, unit
    return directory / "a.nwb"


def write_nwb_poses(directory, times=T):
    series = {f"track={animal}/{part}": xy for (animal, part), xy in POSES.items()}
    return write_nwb_series(directory, series, "PoseEstimationSeries", "pixels", times)


@pytest.mark.parametrize(
    "write_file",
    [
        write_sleap_table,
        write_long_table,
        write_sleap_analysis,
        lambda directory: write_sleap_analysis(directory, ["frame", "track", "node", "xy"]),
        write_deeplabcut_table,
        write_deeplabcut_hdf5,
        write_deeplabcut_fixed_hdf5,
        write_nwb_poses,
        lambda directory: write_nwb_poses(directory, FRAMES),
    ],
)
def test_animal_and_marker_are_chosen_by_exact_name(tmp_path, write_file):
    file = write_file(tmp_path)
    assert assert_expected_path(file, marker="rät 2.tail", **PIXELS).times[0] == 0
    assert read_path(file, PathOptions(marker="rat.head_top", **PIXELS)).xy[0, 0] == X[0] + 25
    for marker, message in (
        (None, "4 animals or markers: 'rat.head_top', 'rat.tail', 'rät 2.head_top', 'rät 2.tail'.*--marker"),
        ("tail", "2 animals or markers that match 'tail': 'rat.tail', 'rät 2.tail'"),
        ("rat", "2 animals or markers"),
        ("head", "Unknown marker"),
    ):
        with pytest.raises(InputError, match=message):
            read_path(file, PathOptions(marker=marker, **PIXELS))


def test_unnamed_sleap_instances_are_listed(tmp_path):
    with h5py.File(file := write_sleap_analysis(tmp_path), "r+") as root:
        del root["track_names"]
        root["track_names"] = []
    assert_expected_path(file, marker="instance1.tail", **PIXELS)
    with pytest.raises(InputError, match="2 animals or markers"):
        read_path(file, PathOptions(marker="tail", **PIXELS))


def test_pickled_attribute_is_not_executed(tmp_path):
    class DirectoryCreator:
        def __reduce__(self):
            return (tmp_path / "executed").mkdir, ()

    with pytest.raises(InputError, match="without DeepLabCut's"):
        read_path(write_deeplabcut_hdf5(tmp_path, DirectoryCreator()), PathOptions(**PIXELS))
    assert not (tmp_path / "executed").exists()


def test_deeplabcut_confidence_in_nwb_marks_lost_positions(tmp_path):
    with h5py.File(file := write_nwb_poses(tmp_path), "r+") as root:
        root["processing/behavior/track=rät 2/tail/confidence"] = FRAMES % 20 != 5
        root["processing/behavior/track=rät 2/source_software"] = "DeepLabCut"
    assert assert_expected_path(file, marker="rät 2.tail", pixels_per_cm=2).repairs["lost"] == 10


def test_nwb_series_are_paired_and_named_exactly(tmp_path):
    assert_expected_path(write_nwb_series(tmp_path, {"Position/x": X, "Position/y": Y}))
    file = write_nwb_series(tmp_path, {"Position/linearized_position": X, "Position/position": [X, Y]})
    assert_expected_path(file, marker="position")
    assert not read_path(file, PathOptions(marker="linearized_position")).xy[:, 1].any()
    with pytest.raises(InputError, match="'linearized_position', 'position'"):
        read_path(file)


@pytest.mark.parametrize("header", ["frame_idx,snout.x,snout.y", "Frame,X,Y", ",x,y"])
def test_frame_numbers_give_the_times(tmp_path, header):
    frames = np.r_[10:50, 150:200]
    path = read_path(
        write_table(tmp_path, header, frames, 2 * X[frames], 2 * Y[frames]), PathOptions(**PIXELS)
    )
    np.testing.assert_allclose(np.column_stack([path.times, path.xy]), np.transpose([T, X, Y])[frames])
    assert path.repairs["untracked_s"] == pytest.approx(2.02)


@pytest.mark.parametrize(("separator", "lost_row"), [(" ", "NaN NaN "), (",", ",")])
def test_frames_lost_at_the_start_keep_their_time(tmp_path, separator, lost_row):
    header = "\n".join([f"X{separator}Y", *[lost_row] * 250])
    path = assert_expected_path(write_table(tmp_path, header, 2 * X, 2 * Y, separator=separator), **PIXELS)
    assert path.times[0] == 5


@pytest.mark.parametrize(
    ("time_format", "start"), [("%H:%M:%S.%f", 10), ("%M:%S.%f", 70), ("%H:%M:%S.%f", 86_398)]
)
def test_time_stamps_keep_their_origin(tmp_path, time_format, start):
    stamps = [(datetime(2020, 1, 1) + timedelta(seconds=start + t)).strftime(time_format) for t in T]
    file = write_table(tmp_path, "time,x_cm,y_cm", stamps, X, Y)
    assert assert_expected_path(file).times[0] == start
    assert assert_expected_path(file, path_start=2.5).times[0] == 2.5


def test_ambiguous_clocks_and_mixed_animals_are_rejected(tmp_path):
    file = write_table(tmp_path, "video time (s),ephys time (s),x_cm,y_cm", T, T + 3, X, Y)
    with pytest.raises(InputError, match=r"several clocks.*--column path_time=NAME"):
        read_path(file)
    assert assert_expected_path(file, time_column="ephys time (s)").times[0] == 3
    with pytest.raises(InputError, match="give 50 frames a second, but frame_rate=25"):
        read_path(file, PathOptions(time_column="video time (s)", frame_rate=25))
    columns = T.repeat(2), np.ravel([X, X + 20], "F"), Y.repeat(2)
    with pytest.raises(InputError, match="two distant positions"):
        read_path(write_table(tmp_path, "time_s,x_cm,y_cm", *columns))


@pytest.mark.parametrize("suffix", [".csv", ".mat"])
@pytest.mark.parametrize("clock_step", [1, 0.02], ids=["frames", "seconds"])
def test_clock_with_unknown_name_is_not_replaced_by_row_numbers(tmp_path, suffix, clock_step):
    rows = np.r_[:80, 90:200]
    columns = {"tick": clock_step * (500 + rows), "x_cm": X[rows], "y_cm": Y[rows]}
    file = write_table(tmp_path, ",".join(columns), *columns.values())
    if suffix == ".mat":
        savemat(file := tmp_path / "path.mat", columns)
    with pytest.raises(InputError, match=r"'tick' increases .* path_time=NAME"):
        read_path(file, PathOptions(frame_rate=50))
    path = read_path(file, PathOptions(frame_rate=50, time_column="tick"))
    np.testing.assert_allclose(path.times[[0, -1]], [10, 13.98], atol=0.021)
