import csv
import itertools
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest
from scipy import stats

import spiking
from spiking.compilation.sources import Dependencies
from spiking.errors import InputError, SimulationError
from spiking.network import Epoch
from spiking.plots.reports.sweep import create_sweep_report
from spiking.workflows import sweep as sweeps
from spiking.workflows import sweep_plan

pytestmark = pytest.mark.usefixtures("toy_lab")
RATES = ("sweep", "toy.clocks", "--form", "rate")


def read_rows(directory):
    with Path(directory, "sweep.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def sweep_rates(vary, **options):
    return spiking.sweep("toy.clocks", vary, form="rate", jobs=1, **options)


def test_points_compile_once_and_match_single_runs(cli, monkeypatch, tmp_path):
    """Stock Brian2 compiles for each value and seed, and parallel runs overwrite one directory."""
    grid = "--vary", "drive=10Hz,0.02kHz", "--vary", "gain=1,2", "--seeds", "1-5"
    with monkeypatch.context() as patch:
        patch.setenv("SPIKING_CACHE", str(tmp_path / "cache"))
        cli("sweep", "toy.clocks", *grid, "--jobs", 2, "--out", "two")
    assert len(list(tmp_path.glob("cache/binaries/*/main"))) == 1
    assert json.loads(Path("two/summary.json").read_text())["timing"]["cached"] is False
    cli("sweep", "toy.clocks", *grid, "--jobs", 1, "--out", "one")
    assert Path("one/sweep.csv").read_bytes() == Path("two/sweep.csv").read_bytes()
    table = read_rows("two")
    assert list(table[0])[:4] == ["drive", "gain", "seed", "rate_hz"]
    for row, (drive, gain, seed) in zip(table, itertools.product((10, 20), (1, 2), range(1, 6)), strict=True):
        assert (float(row["drive"]), row["drive.unit"], int(row["seed"])) == (drive, "Hz", seed)
        assert (row["measured.drive"], row["error"]) == ("steady", "")
        assert float(row["rate_hz"]) == pytest.approx(drive * gain, abs=1)
        single_run = spiking.run("toy.clocks", seed=seed, drive=f"{drive} Hz", gain=gain)
        assert float(row["first_s"]) == single_run.metrics["first_s"]
    assert len({row["first_s"] for row in table[:5]}) == 5


def test_failed_point_is_recorded_and_others_continue(cli):
    stdout = cli(*RATES, "--vary", "gain=-1,1,100", "--vary", "drive=1Hz,60Hz", "--jobs", 1, "--out", "a")
    assert "3 FAILED" in stdout
    assert [row["error"][:18] for row in read_rows("a")] == ["FloatingPointError"] * 2 + [""] * 3 + [
        "drive times gain i"
    ]
    assert [row["rate_hz"] and round(float(row["rate_hz"])) for row in read_rows("a")] == [
        "",
        "",
        1,
        60,
        100,
        "",
    ]
    assert "3 failed" in Path("a/report.html").read_text()


def test_sweep_fails_if_every_run_fails():
    with pytest.raises(SimulationError, match=r"Every run.*not a number"):
        sweep_rates({"gain": [-1, -0.5]}, out="a")
    assert not Path("a").exists()


@pytest.mark.parametrize("interruption", ["kill", "Ctrl-C", "worker killed"])
def test_interrupted_sweep_resumes_without_repeating_runs(cli, toy_lab, interruption):
    command = *RATES, "--seeds", "1-6", "--jobs", 2
    for step in ("10-4", "10-5"):
        toy_lab.block_step(step)
    process = toy_lab.start_command(*command)
    workers = [psutil.Process(toy_lab.wait_for_step(step)) for step in ("10-4", "10-5")]
    toy_lab.wait_until(lambda: len(list(Path().glob("runs/*/points/*.json"))) == 3)
    if interruption == "Ctrl-C":
        os.killpg(process.pid, signal.SIGINT)
    else:
        (process if interruption == "kill" else workers[0]).kill()
    stderr = process.communicate(timeout=60)[1]  # the pipe closes only when the workers have ended too
    if interruption != "kill":
        assert stderr.splitlines()[-1].startswith(
            "Interrupted" if interruption == "Ctrl-C" else "Error: A worker"
        )
        assert "Traceback" not in stderr
    assert not list(Path().glob("runs/*/sweep.csv"))
    for step in ("10-4", "10-5"):
        toy_lab.release_step(step)
    assert "6 runs, of which 3 were already finished" in cli(*command[:-1], 1)
    assert toy_lab.read_steps()[5:] == ["10-4", "10-5", "10-6"]
    [directory] = Path("runs").iterdir()
    assert [float(row["spread_hz"]) for row in read_rows(directory)] == sweep_rates(
        {}, seeds=range(1, 7)
    ).table["spread_hz"].tolist()


def test_finished_sweep_is_reused_and_replaced_only_with_overwrite(toy_lab):
    first = sweep_rates({"gain": [1, 2]}, out="a")
    modified_ns = Path("a/sweep.csv").stat().st_mtime_ns
    assert sweep_rates({"gain": [1, 2]}, out="a").rows == first.rows
    with pytest.raises(InputError, match="already holds"):
        sweep_rates({"gain": [1, 2, 3]}, out="a")
    assert Path("a/sweep.csv").stat().st_mtime_ns == modified_ns
    assert sweep_rates({"gain": [1, 2, 3]}, out="a", overwrite=True).reused == 2
    assert len(toy_lab.read_steps()) == len(read_rows("a")) == 3


def test_failed_run_is_retried(monkeypatch):
    execute = sweep_plan.execute_job
    with monkeypatch.context() as patch:
        patch.setattr(sweep_plan, "execute_job", lambda job: execute(job) if job.seed == 1 else 1 / 0)
        assert len(sweep_rates({}, seeds=[1, 2], out="a").errors) == 1
    assert sweep_rates({}, seeds=[1, 2], out="a").reused == 1
    assert [row["error"] for row in read_rows("a")] == ["", ""]


def test_stored_points_are_invalidated_by_input_or_code_change(monkeypatch):
    monkeypatch.setattr(sweeps.Sweep, "save", lambda *arguments, **options: None)
    for pixels, rate in [(np.eye(3), 13), (np.ones((3, 3)), 19)]:
        np.save("image.npy", pixels)
        assert sweep_rates({}, input="image.npy", out="a").table["rate_hz"][0] == pytest.approx(rate)
    assert sweep_rates({}, input="image.npy", out="a").reused == 1
    monkeypatch.setattr(Dependencies, "compute_source_digest", lambda self: "edited")
    assert sweep_rates({}, input="image.npy", out="a").reused == 0


def test_parameter_that_changes_input_parsing_is_refused():
    np.save("image.npy", np.eye(3))
    with pytest.raises(InputError, match=r"'size' changes how 'image\.npy' is read"):
        sweep_rates({"gain": [1, 2], "size": ["quick", "full"]}, input="image.npy")
    assert sweep_rates({"gain": [1, 2]}, input="image.npy").table["rate_hz"].tolist() == pytest.approx(
        [13, 23]
    )


def test_duplicate_values_run_once_and_bundles_apply():
    assert sweep_rates({"duration": ["1 s", "1000ms", "2s"]}, seeds=[3, 3]).table["duration"].tolist() == [
        1,
        2,
    ]
    sweep = sweep_rates({"size": ["quick", "full"]})
    assert [point.duration for point in sweep.plan.grid.points.values()] == [1, 2]
    assert "duration" not in sweep.summary()["parameters"]


def test_varied_parameter_overrides_config_file(cli):
    Path("p.toml").write_text('gain = 9\ndrive = "2 Hz"')
    cli(*RATES, "--config", "p.toml", "--vary", "gain=1, 2", "--jobs", 1, "--figures", "svg", "--out", "a")
    assert [float(row["rate_hz"]) for row in read_rows("a")] == pytest.approx([2, 4])
    assert Path("a/lines.svg").exists()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--vary gian=1,2", "Did you mean 'gain'?"),
        ("--vary drive=1,2Hz", "drive='1': it needs a unit"),
        ("--vary drive=1Hz,2mV", "drive='2mV'"),
        ("--vary gain=1,2,", "gain=''"),
        ("--vary gain=1:2", "START:STOP:STEP"),
        ("--vary gain=1:2:0", "the step must lead"),
        ("--vary gain=2:1:1", "the step must lead"),
        ("--vary gain=0:1:1e-9", "more values than the limit"),
        ("--vary drive=1Hz:2mV:1Hz", "wrong kind of unit"),
        ("--vary scale.kick.weight=1,2", "does not describe its network"),
        ("--vary gain", "Write NAME=VALUE"),
        ("--vary gain=1 --vary gain=2", "twice"),
        ("--vary gain=1,2 --set gain=3", "both set and varied"),
        ("--vary seed=1,2", "its own option"),
        ("--vary gain=1,2 --set duration=1e9s", "past the limit"),
        ("--vary duration=1s,1e8s", "past the limit of 4.0 GB"),
        ("--vary gain=0,1,2,3,4,5,6,7,8,9,10 --seeds 1-10000", "110,000 runs, past the limit of 100,000"),
        ("--jobs 2 --scheduler tcp://127.0.0.1:0", "no effect on a cluster"),
    ],
)
def test_bad_sweep_is_refused_before_any_run(refusal, toy_lab, arguments, expected):
    assert expected in refusal(*RATES, *arguments.split())
    assert not toy_lab.read_steps()


@pytest.mark.parametrize(
    ("vary", "seeds"),
    [({"gain": 1}, [1]), ({"gain": []}, [1]), ({"gain": itertools.count()}, [1]), ({}, 3), ({}, "12")],
)
def test_non_list_or_infinite_values_are_refused(vary, seeds):
    with pytest.raises(InputError, match=r"a list of|limit"):
        sweep_rates(vary, seeds=seeds)


def test_misspelt_plot_metric_keeps_finished_runs(toy_lab):
    with pytest.raises(InputError, match="Did you mean 'rate_hz'"):
        sweep_rates({"gain": [1, 2]}, plot="rat_hz", out="a")
    assert sweep_rates({"gain": [1, 2]}, plot="r*_hz", out="a").reused == 2


def test_heat_map_cells_hold_the_means():
    sweep = sweep_rates({"gain": [3, -1, 2], "label": ["a"], "drive": ["10 Hz", "1 Hz"]}, seeds=[1, 2])
    [panel] = create_sweep_report(sweep, ["rate_hz"]).panels
    plot = panel.draw().axes[0]
    assert (plot.figure.get_supxlabel(), plot.figure.get_supylabel()) == ("gain", "drive (Hz)")
    assert [tick.get_text() for tick in plot.get_xticklabels()] == ["-1", "2", "3"]
    expected = np.array([[np.nan, 2, 3], [np.nan, 20, 30]])
    assert plot.images[0].get_array().filled(np.nan) == pytest.approx(expected, nan_ok=True)


def test_line_plot_is_sorted_and_three_axes_give_three_maps():
    sweep = sweep_rates({"gain": np.array([2, 0.5, 1])}, seeds=[1, 2])
    dots, line = create_sweep_report(sweep, ["rate_hz"]).panels[0].draw().axes[0].lines
    assert len(dots.get_xdata()) == 6
    assert line.get_xydata() == pytest.approx(np.array([[0.5, 5], [1, 10], [2, 20]]))
    cube = sweep_rates({"gain": [1, 3], "label": ["a", "b"], "drive": "1Hz,2Hz"})
    panels = create_sweep_report(cube, []).panels
    assert [panel.name for panel in panels] == ["map-gain-label", "map-gain-drive", "map-label-drive"]
    assert panels[2].draw().axes[0].images[0].get_array().data == pytest.approx(np.array([[2, 2], [4, 4]]))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("gain", "0:1:0.25", [0, 0.25, 0.5, 0.75, 1]),
        ("gain", "0.1:0.3:0.1, 5", [0.1, 0.2, 0.3, 5]),
        ("gain", "1:0:-0.4", [1, 0.6, 0.2]),
        ("duration", "500ms:1s:0.25s", [0.5, 0.75, 1]),
        ("duration", "1:3:2s", [1, 3]),
        ("label", "a:b,1:c:2", ["a:b", "1:c:2"]),
    ],
)
def test_range_expands_to_exact_values(name, text, expected):
    assert sweep_rates({name: text}).table[name].tolist() == expected


def test_interval_matches_scipy():
    sweep = sweep_rates({"gain": [1, 2]}, seeds=range(5))
    [bars] = create_sweep_report(sweep, ["spread_hz"]).panels[0].draw().axes[0].collections
    expected = stats.ttest_1samp(sweep.table["spread_hz"][:5], 0).confidence_interval()
    assert bars.get_segments()[0][:, 1] == pytest.approx([expected.low, expected.high])


def test_user_network_keeps_its_edits_and_takes_a_user_measure():
    network = spiking.build_network("toy.integrators", kick=0.5).scale({"kick.weight": 0.5})

    def count_spikes(run):
        return len(run["trial-1"].spikes["b"])

    options = {"protocol": [Epoch("1 s", {"a.drive": 40}), Epoch("0.1 s")], "jobs": 2, "out": "a"}
    sweep = spiking.sweep(
        network, {"scale.a:b.weight": "0:2:1"}, measure=count_spikes, keep_spikes=True, **options
    )
    assert sweep.table["count_spikes"].tolist() == [0, 30, 60]
    assert len(sweep.get_run(2)["trial-1"].spikes["b"]) == 60
    assert spiking.rerun(Path("a", read_rows("a")[1]["run.path"])).metrics["b.rate_hz"] == pytest.approx(
        10 / 1.1
    )

    options |= {"jobs": 1, "overwrite": True, "keep_spikes": True}
    shutil.rmtree(Path("a", read_rows("a")[0]["run.path"]))
    assert spiking.sweep(network, {"scale.a:b.weight": "0:2:1"}, measure=count_spikes, **options).reused == 2
    other = spiking.sweep(
        network, {"scale.a:b.weight": [1]}, measure=lambda run: {"count_spikes": -1}, **options
    )
    assert (other.reused, other.table["count_spikes"].tolist()) == (0, [-1])


def test_runs_are_kept_only_on_request():
    assert sweep_rates({"gain": [1, 2]}, keep_spikes=True).get_run(1).metrics["rate_hz"] == pytest.approx(20)
    with pytest.raises(InputError, match="keep_spikes=True"):
        sweep_rates({}).get_run(0)
    with pytest.raises(InputError, match="traces would be lost"):
        spiking.sweep("toy.integrators", record="a.x")
    with pytest.raises(SimulationError, match="measure must return a number"):
        sweep_rates({}, measure=lambda run: [1, 2])
