"""Phy and Kilosort directories, NeuroScope's cluster files, and NEST's spike files."""

import numpy as np
import pytest

from spiking.errors import InputError
from spiking.io.recording import read_recording

RNG = np.random.default_rng(1)
STEPS = np.sort(RNG.choice(np.arange(100, 40_000), 60, replace=False))
TIMES = STEPS / 10_000
CELLS = RNG.permutation(np.repeat([0, 1, 2], [12, 20, 28]))
TRAINS = [TIMES[np.equal(CELLS, cell)] for cell in range(3)]


def assert_trains(dataset, trains=TRAINS):
    spikes = dataset.spikes
    assert spikes.size == len(trains) and len(spikes.during(spikes.window)) == len(spikes)
    for cell, train in enumerate(trains):
        np.testing.assert_allclose(spikes.times[spikes.cells == cell], train, atol=1e-9)


def write_phy_arrays(directory):
    np.save(directory / "spike_times.npy", np.rint(30_000 * np.r_[TIMES, 9]).astype(np.uint64)[:, None])
    np.save(directory / "spike_clusters.npy", np.r_[CELLS * 5, 99])


@pytest.mark.parametrize(
    "groups",
    [
        "cluster_id\tgroup\n0\tgood\n5\tmua\n99\tnoise\n",
        "cluster_id\tKSLabel\r0\tgood\r99.0\tNoise\r",
        '"group","cluster_id"\n"good","0"\n"noise","99"\n',
        "cluster_id\tgroup\n99\tnoise\n",
    ],
)
def test_phy_directory_is_read(tmp_path, groups):
    write_phy_arrays(tmp_path)
    (tmp_path / "cluster_group.tsv").write_text(groups)
    with pytest.raises(InputError, match="--sampling-rate"):
        read_recording(tmp_path)
    (tmp_path / "params.py").write_text("raise SystemExit\nsample_rate = 30000.\n")
    assert_trains(read_recording(tmp_path)[0])


@pytest.mark.parametrize("name", ["cluster_group.tsv", "cluster_KSLabel.tsv"])
def test_phy_groups_are_reported_and_selectable(tmp_path, name):
    write_phy_arrays(tmp_path)
    (tmp_path / "params.py").write_text("sample_rate = 30000.\n")
    (tmp_path / name).write_text("cluster_id\tKSLabel\n0\tgood\n5\tmua\n10\tmua\n99\tnoise\n")
    notes = "".join(read_recording(tmp_path / "spike_times.npy")[0].notes)
    assert "1 good, 2 mua. Excluded 1 noise" in notes
    assert_trains(read_recording(tmp_path, variables=["good"])[0], TRAINS[:1])
    assert_trains(read_recording(tmp_path, variables=["good", "10"])[0], TRAINS[::2])
    with pytest.raises(InputError, match="Choose from: spikes, good, mua, noise"):
        read_recording(tmp_path, variables=["xyz"])
    with pytest.raises(InputError, match="--channels needs a field"):
        read_recording(tmp_path, channels=[0])


def test_neuroscope_clusters_0_and_1_are_excluded(tmp_path):
    np.savetxt(file := tmp_path / "rat.res.1", np.r_[2 * STEPS, 90_000, 90_001], "%d")
    assert read_recording(file, sampling_rate=20_000)[0].spikes.size == 1
    np.savetxt(tmp_path / "rat.clu.1", np.r_[5, CELLS + 2, 0, 1], "%d")
    for path in (file, tmp_path / "rat.clu.1"):
        assert_trains(read_recording(path, sampling_rate=20_000)[0])
    assert_trains(read_recording(file, sampling_rate=20_000, variables=["mua"])[0], [[90_001 / 20_000]])
    with pytest.raises(InputError, match="--sampling-rate"):
        read_recording(file)
    np.savetxt(tmp_path / "rat.clu.1", CELLS, "%d")
    with pytest.raises(InputError, match=r"62 spikes, and 'rat.clu.1' has 59"):
        read_recording(file, sampling_rate=20_000)


@pytest.mark.parametrize(
    ("name", "header", "line", "options"),
    [
        ("a.gdf", "", "{cell}\t{ms:.3f}\t", {}),
        ("a.gdf", "", "{cell}\t{step}\t", {"sampling_rate": 10_000}),
        ("a.gdf", "", "{cell}\t{next_step}\t0.100\t", {"sampling_rate": 10_000}),
        (
            "a.dat",
            "# NEST version: 3.8\nsender\ttime_step\ttime_offset\n",
            "{cell}\t{next_step}\t0.100",
            {"sampling_rate": 10_000},
        ),
    ],
)
def test_nest_times_are_milliseconds_or_steps(tmp_path, name, header, line, options):
    pairs = zip(CELLS + 1, STEPS, strict=True)
    rows = [line.format(cell=cell, ms=step / 10, step=step, next_step=step + 1) for cell, step in pairs]
    (file := tmp_path / name).write_text(header + "\n".join(rows))
    assert_trains(read_recording(file, **options)[0])
    if options:
        with pytest.raises(InputError, match=r"NEST writes for steps. Give --sampling-rate"):
            read_recording(file)


def test_nest_whole_milliseconds_are_not_steps(tmp_path):
    for line, options in (("{}\t{}.000\n", {}), ("{}\t{}\n", {"time_unit": "ms"})):
        (file := tmp_path / "a.gdf").write_text("".join(map(line.format, CELLS + 1, STEPS, strict=True)))
        assert_trains(read_recording(file, **options)[0], [10 * train for train in TRAINS])
