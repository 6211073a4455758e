import json
import shutil
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

import spiking
from spiking import Rates, Run, Spikes, Trace
from spiking.errors import InputError
from spiking.result import Recording
from spiking.signals import Trial
from spiking.workflows.rerun import describe_difference

STORED = Path(__file__).with_name("format-1.h5")
LATE = 10_000 + 25e-6 * np.arange(3)


def create_example():
    recording = Recording(
        spikes={
            "v1/l4": Spikes(np.array([0, 1, 0], np.int32), LATE, (9999.0, 10_001.0), 3, ("α", "=b", "<c>")),
            "silent": Spikes(np.zeros(0, np.int32), np.zeros(0), (0.0, 1.0), 1),
        },
        rates={"rate cells": Rates(np.array([2.5]), (0.0, 1.0))},
        traces={"field": Trace(np.arange(6.0).reshape(2, 3), -0.5, 0.001, "µV")},
        arrays={"image": np.eye(2, dtype=bool)},
    )
    return Run(
        "toy.clocks",
        7,
        "spiking",
        {"duration": "0.5 s"},
        {"zeta": recording, "alpha": Recording()},
        {"peak_hz": 40.5, "band": "gamma", "undefined": np.nan},
        weights={"w": np.array([0.25, 0.75]), "trials": np.array(12)},
        input={"names": np.array(["é", "b"])},
    )


def assert_is_example(run):
    expected = create_example()
    assert run.summary() == expected.summary()
    assert list(run.conditions) == ["zeta", "alpha"]
    assert describe_difference(run, expected) == ""
    assert run["zeta"].arrays["image"].tolist() == [[True, False], [False, True]]
    assert run.input["names"].tolist() == ["é", "b"]


def test_run_round_trips_with_microsecond_spike_times(tmp_path):
    create_example().save(tmp_path)
    run = spiking.load(tmp_path)
    assert_is_example(run)
    assert run["zeta"].spikes["v1/l4"].times.tolist() == LATE.tolist()
    assert json.loads((tmp_path / "summary.json").read_text())["metrics"]["undefined"] is None


def test_format_1_loads():
    """The file is never to be written again: a change of format needs a new version, and a new file."""
    assert_is_example(spiking.load(STORED))


def test_format_1_windows_become_epochs(tmp_path):
    with h5py.File(shutil.copy(STORED, tmp_path / "run.h5"), "r+") as file:
        file["conditions/alpha/arrays/window.steady"] = [1.0, 3.0]
    recording = spiking.load(tmp_path)["alpha"]
    assert dict(recording.epochs) == {"steady": (1, 3)} and "window.steady" in recording.arrays


def test_newer_format_is_refused_by_name(tmp_path):
    with h5py.File(shutil.copy(STORED, tmp_path / "run.h5"), "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(InputError, match=r"format version 99.*Upgrade"):
        spiking.load(tmp_path)


def test_damaged_file_is_reported_and_never_misread(tmp_path):
    create_example().save(tmp_path)
    original, refusal_count = (tmp_path / "run.h5").read_bytes(), 0
    distinctive_values = [
        np.float64(2.5).tobytes(),
        np.int64(12).tobytes(),
        "µV".encode(),
        b"<c>",
        LATE.tobytes(),
    ]
    offsets = [
        *(original.rindex(value) for value in distinctive_values),
        *np.random.default_rng(1).choice(len(original), 100),
    ]
    flipped = [original[:k] + bytes([original[k] ^ 1]) + original[k + 1 :] for k in offsets]
    for content in [b"", b"words", original[: len(original) // 2], original[:-1], *flipped]:
        (tmp_path / "run.h5").write_bytes(content)
        try:
            assert_is_example(spiking.load(tmp_path))
        except InputError as error:
            assert "is damaged" in str(error)
            refusal_count += 1
    assert refusal_count > 20


SAVE_LARGE = """
import dataclasses, os, resource, numpy, spiking
large = dataclasses.replace(spiking.load("a"), seed=8, weights={"w": numpy.arange(1e5)})
%s
try:
    large.save("a", overwrite=True)
except spiking.SpikingError as error:
    print(error)
"""


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))", 0, "/a/run.h5': File too large"),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))", 0, "/a/run.h5': File too large"),
        ("os.fsync = lambda file: os.kill(os.getpid(), 9)", -signal.SIGKILL, ""),
    ],
    ids=["disk fills", "disk is full", "kill"],
)
def test_failure_during_save_keeps_the_earlier_result(toy_lab, failure, status, message):
    create_example().save("a")
    process = toy_lab.start_python("-c", SAVE_LARGE % failure, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    stdout, stderr = process.communicate()
    assert (process.returncode, stderr) == (status, "")
    assert message in stdout
    assert_is_example(spiking.load("a"))
    assert json.loads(Path("a/summary.json").read_text())["seed"] == 7
    spiking.run("toy.learn", out="a", overwrite=True)
    assert not list(Path("a").glob(".unfinished*"))


def test_rerun_needs_no_input_files(toy_lab, cli):
    np.save("image.npy", np.eye(3))
    learned = spiking.run("toy.learn", seed=2)
    first = spiking.run("toy.clocks", seed=5, drive="30 Hz", input="image.npy", start=learned, out="a")
    Path("image.npy").unlink()
    spikes = spiking.rerun("a")["plain"].spikes["cells"]
    assert len(spikes) > 3 * 33
    assert spikes.times.tolist() == first["plain"].spikes["cells"].times.tolist()
    assert "the same spikes" in cli("rerun", "a", "--out", "b")
    assert spiking.load("b").seed == 5


def test_in_place_learning_keeps_start_weights(toy_lab):
    first = spiking.run("toy.learn")
    second = spiking.run("toy.learn", start=first)
    assert second.weights["w"] == pytest.approx(2 * first.weights["w"])
    assert describe_difference(second, spiking.rerun(second)) == ""


def test_rerun_reports_a_difference(toy_lab, refusal):
    run = spiking.run("toy.clocks")
    replace(run, seed=2, versions={**run.versions, "compiler": "another"}).save("a")
    with pytest.warns(UserWarning, match="spikes of cells in plain.*compiler"):
        spiking.rerun("a")
    assert "The repeated run differs" in refusal("rerun", "a")


def test_gaps_trials_and_resolution_survive_saving(tmp_path):
    trials = (Trial(0.0, 1.0, 0.25), Trial(2.0, 3.0, 2.25))
    spikes = Spikes(np.array([0]), np.array([0.5]), (0, 3), 1, (), ((1.0, 2.0),), trials, 0.001)
    run = spiking.load(Path(__file__).with_name("format-1.h5"))
    replace(run, conditions={"a": Recording(spikes={"e": spikes})}).save(tmp_path / "run")
    loaded = spiking.load(tmp_path / "run")["a"].spikes["e"]
    assert (loaded.gaps, loaded.trials, loaded.resolution) == (spikes.gaps, trials, 0.001)
    assert loaded.trials[1].onset == 2.25
