import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from spiking.errors import InputError
from spiking.result import Recording, Run
from spiking.signals import Spikes, Trace
from spiking.workflows.score_spatial import score_spatial

TIMES = 0.01 + 0.02 * np.arange(10_000)
XY = np.abs(np.outer([15.0, 9.27], TIMES) % 120 - 60)


def draw_place_cell_spikes(centre):
    in_field = np.hypot(*(XY.T - centre).T) < 8
    times = TIMES[in_field & (np.random.default_rng(0).random(len(TIMES)) < 0.3)]
    return Spikes(np.zeros(len(times), np.int32), times, (0, 200), 1)


@pytest.fixture
def run_spatial(cli, tmp_path):
    def run_command(*arguments):
        cli("spatial", *arguments, "--shuffles", 20, "--out", tmp_path / "out", "--overwrite")
        return json.loads((tmp_path / "out" / "summary.json").read_text())["metrics"]

    return run_command


def test_recorded_grid_cell_is_scored(run_spatial, shared_data, tmp_path):
    """The summary must include the coverage and the repairs."""
    metrics = run_spatial(shared_data / "11207-21060501+02_t6c1.mat")
    cells = pd.read_csv(tmp_path / "out" / "cells.csv")
    assert list(cells)[:4] == ["cell", "gridness", "spacing_cm", "information_bits"]
    assert cells["kind"][0] == "grid" and cells["spacing_cm"][0] == pytest.approx(52, abs=1.5)
    assert metrics["path.lost"] == 2 and metrics["path.coverage"] == pytest.approx(0.77, abs=0.03)


def test_function_matches_command(run_spatial, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (
        f"{condition},{cell},{1000 * time}\n"
        for condition, cell, centre in (("a", "n1", (20, 40)), ("a", "n2", (30, 10)), ("b", "n1", (50, 50)))
        for time in draw_place_cell_spikes(centre).times
    )
    Path("spikes.csv").write_text("condition,cell,time\n" + "".join(rows))
    np.savetxt("path.csv", 2 * XY.T, delimiter=",", header="x,y", comments="")
    options = {"path": "path.csv", "condition": "a", "time_unit": "ms", "pixels_per_cm": 2, "frame_rate": 50}
    options |= {"bin_size": 4, "smoothing": 3, "min_speed": 17, "seed": 7}
    result = score_spatial("spikes.csv", shuffles=20, **options)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["path.csv", "spikes.csv"]
    flags = (f"--{name.replace('_', '-')}={value}" for name, value in options.items())
    assert result.metrics == run_spatial("spikes.csv", *flags)
    assert result.metrics["place_cells"] == 2 and result.metrics["path.duration_s"] < 195
    written_table = pd.read_csv("out/cells.csv")
    pd.testing.assert_frame_equal(result.table, written_table, rtol=1e-12)


def test_run_and_nwb_export_give_equal_scores(cli, tmp_path):
    pytest.importorskip("pynwb")
    conditions = {
        name: Recording(
            {"ca1": draw_place_cell_spikes(centre)}, traces={"position": Trace(xy, 0.01, 0.02, "cm")}
        )
        for name, centre, xy in (("first", (20, 40), XY), ("second", (30, 10), XY[::-1]))
    }
    Run("lab.model", 1, "spiking", {}, conditions).save(tmp_path / "run")
    cli("export", tmp_path / "run", "--to", "nwb")
    direct, exported = (
        score_spatial(tmp_path / file, condition="first", shuffles=20).metrics
        for file in ("run", "run/run.nwb")
    )
    assert direct["kind"] == "place" and direct["peak_rate_hz"] == pytest.approx(15, rel=0.3)
    for name in ("spikes", "path.duration_s", "information_bits", "peak_rate_hz"):
        assert exported[name] == pytest.approx(direct[name])


def test_invalid_input_is_rejected_without_output(refusal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("spikes.csv", draw_place_cell_spikes((20, 40)).times, header="time_s", comments="")
    for name, header, start in (("px", "X (px),Y (px)", 0), ("late", "X (cm),Y (cm)", 900)):
        table = np.column_stack([start + TIMES, *XY])
        np.savetxt(f"{name}.csv", table, delimiter=",", header=f"Time (s),{header}", comments="")
    assert "--pixels-per-cm" in refusal("spatial", "spikes.csv", "--path", "px.csv")
    assert "one clock" in refusal("spatial", "spikes.csv", "--path", "late.csv")
    assert "no x and y" in refusal("spatial", "spikes.csv")
    assert "leaves no path" in refusal("spatial", "spikes.csv", "--path", "late.csv", "--min-speed", 99)
    assert not (tmp_path / "runs").exists()


def test_unobserved_time_is_not_occupancy(tmp_path):
    spikes, table = draw_place_cell_spikes((20, 40)), np.column_stack([TIMES, *XY])
    is_observed = (TIMES < 50) | (TIMES > 130)
    for name, rows in (("whole", table), ("cut", table[is_observed])):
        np.savetxt(tmp_path / f"{name}.csv", rows, delimiter=",", header="time_s,x_cm,y_cm", comments="")
    with h5py.File(tmp_path / "a.nwb", "w") as file:
        file.attrs["nwb_version"] = "2.9.0"
        file["units/id"], file["units/spike_times"], file["units/spike_times_index"] = (
            [0],
            spikes.times,
            [len(spikes)],
        )
        file["intervals/invalid_times/start_time"], file["intervals/invalid_times/stop_time"] = (
            [50.0],
            [130.0],
        )
    times = spikes.times[(spikes.times < 50) | (spikes.times > 130)]
    np.savetxt(tmp_path / "a.csv", np.c_[times, times + 7], delimiter=",", header="a_s,b_s", comments="")
    options = {"shuffles": 20, "window": (0, 200)}
    with_gap = score_spatial(tmp_path / "a.nwb", path=tmp_path / "whole.csv", **options)
    expected = score_spatial(
        tmp_path / "a.csv", path=tmp_path / "cut.csv", columns={"spikes": "a_s"}, shuffles=20
    )
    pd.testing.assert_frame_equal(with_gap.table.drop(columns="cell"), expected.table.drop(columns="cell"))
    assert with_gap.metrics["path.duration_s"] == expected.metrics["path.duration_s"] == 120
    assert f"Excluded {len(spikes) - len(times)} spike(s)" in "".join(with_gap.notes)
    with pytest.raises(InputError, match="Unknown condition"):
        score_spatial(tmp_path / "a.nwb", path=tmp_path / "whole.csv", condition="dark", **options)


def test_oblique_track_is_scored_by_direction_and_decoded(run_spatial, refusal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    phases = (20 * TIMES + 30 * np.sin(TIMES / 7)) % 200
    distances = 100 - np.abs(phases - 100)
    table = np.column_stack([TIMES, 0.6 * distances, 0.8 * distances])
    np.savetxt("path.csv", table, delimiter=",", header="time_s,x_cm,y_cm", comments="")
    rows = np.column_stack([phases // 20, TIMES])[::3]
    np.savetxt("spikes.csv", rows, "%d,%.3f", header="cell,time_s", comments="")
    metrics = run_spatial("spikes.csv", "--path", "path.csv", "--decode")
    cells, decoding = pd.read_csv("out/cells.csv"), pd.read_csv("out/decoding.csv")
    assert metrics["track.angle_deg"] == pytest.approx(53.13, abs=0.01) and metrics["place_cells"] == 10
    np.testing.assert_allclose(cells["directionality"], [1] * 5 + [-1] * 5, atol=0.05)
    assert metrics["decoding.median_error_cm"] == pytest.approx(decoding["error_cm"].median())
    assert metrics["decoding.median_error_cm"] < 5 < 20 < metrics["decoding.chance_error_cm"]
    result = score_spatial(
        "spikes.csv", path="path.csv", shuffles=20, layout="open", decode=True, bin_size=10
    )
    assert "track.angle_deg" not in result.metrics and "decoded_y_cm" in result.decoding
    assert "--decode" in refusal("spatial", "spikes.csv", "--path", "path.csv", "--decode-window", 1)
