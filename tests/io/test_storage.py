"""No command replaces or deletes its input, or a file that the user added or edited."""

import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

import spiking

pytestmark = pytest.mark.usefixtures("toy_lab")
RUN = ("run", "toy.clocks", "--form", "rate")
SWEEP = ("sweep", "toy.clocks", "--form", "rate", "--jobs", 1)
REPRODUCE = ("reproduce", "toy", "--only", "toy.true-drive", "--seeds", 1, "--jobs", 1)
ANALYZE = ("analyze", "cells.csv")
SPATIAL = ("spatial", "cells.csv", "--path", "path.csv", "--shuffles", 20, "--jobs", 1)


@pytest.fixture(autouse=True)
def write_recording(toy_lab):
    times = np.arange(0, 60, 0.05)
    path = np.column_stack([times, 50 + 45 * np.sin(times), 50 + 45 * np.cos(0.37 * times)])
    np.savetxt("path.csv", path, delimiter=",", header="time_s,x_cm,y_cm", comments="")
    spikes = np.column_stack([np.arange(200) % 2, np.sort(np.random.default_rng(1).uniform(0, 59, 200))])
    np.savetxt("cells.csv", spikes, fmt=["%d", "%f"], delimiter=",", header="cell,time_s", comments="")


def read_tree():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def assert_refused(refusal, toy_lab):
    """Return a function that checks that a command is refused without simulating or changing a file."""

    def check_refusal(*arguments, expected):
        before = read_tree(), toy_lab.read_steps()
        assert expected in refusal(*arguments)
        assert (read_tree(), toy_lab.read_steps()) == before

    return check_refusal


@pytest.mark.parametrize("overwrite", [(), ("--overwrite",)])
def test_output_with_the_name_of_the_input_is_refused(assert_refused, overwrite):
    assert_refused(*SPATIAL, "--out", ".", *overwrite, expected="'cells.csv' is an input")


def test_run_directory_does_not_take_another_commands_summary(cli, assert_refused):
    cli("run", "toy.clocks", "--out", "a")
    cli("export", "a")
    for command in (("analyze", "a/spikes.csv"), ("analyze", "a"), ANALYZE, SPATIAL, SWEEP):
        assert_refused(*command, "--out", "a", "--overwrite", expected="'a' holds a run")


def test_input_from_the_replaced_result_is_refused(cli, assert_refused):
    cli("run", "toy.learn", "--out", "a")
    Path("link").symlink_to("a")
    Path("image.png").symlink_to("a/words.png")
    for command in (
        ("run", "toy.learn", "--from", "a"),
        ("run", "toy.learn", "--from", "link/run.h5"),
        ("rerun", "a"),
        (*RUN, "--input", "image.png"),
    ):
        assert_refused(*command, "--out", "a", "--overwrite", expected="is an input")


@pytest.mark.parametrize(
    ("command", "names"),
    [
        (RUN, ["report.html", "words.png", "summary.json", "run.h5"]),
        (SWEEP, ["sweep.csv", "report.html"]),
        (REPRODUCE, ["claims.md"]),
        (ANALYZE, ["report.html"]),
        (SPATIAL, ["cells.csv"]),
        (("export", "saved"), ["rates.csv"]),
    ],
    ids=["run", "sweep", "reproduce", "analyze", "spatial", "export"],
)
def test_edited_or_added_file_is_not_replaced(cli, assert_refused, command, names):
    spiking.run("toy.clocks", form="rate").save("saved")
    cli(*command, "--out", "a")
    for name in names:
        path = Path("a", name)
        content, status = path.read_bytes(), path.stat()
        path.write_bytes(content[::-1])
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert_refused(*command, "--out", "a", "--overwrite", expected=f"'a/{name}' was modified")
        path.write_bytes(content)
    Path("b").mkdir()
    Path("b", names[0]).write_text("user's")
    assert_refused(*command, "--out", "b", "--overwrite", expected=f"'b/{names[0]}' was not written there")


def test_symlink_with_an_output_name_is_not_replaced(assert_refused):
    Path("report.html").symlink_to("missing.html")
    assert_refused(*RUN, "--out", ".", "--overwrite", expected="'report.html' was not written there")


def test_added_figure_is_kept_and_the_new_one_is_numbered(cli):
    Path("a").mkdir()
    Path("a/words.png").write_text("user's")
    for options in ((), ("--overwrite",)):
        cli(*RUN, "--out", "a", *options)
        assert sorted(path.name for path in Path("a").glob("*.png")) == ["words-2.png", "words.png"]
        assert Path("a/words.png").read_text() == "user's"


def test_added_checkpoint_is_kept(cli, assert_refused):
    cli(*RUN, "--out", "a")
    Path("a/checkpoint.npz").write_text("user's")
    cli(*RUN, "--out", "a", "--overwrite")
    assert Path("a/checkpoint.npz").read_text() == "user's"
    assert_refused("run", "toy.learn", "--out", "a", "--overwrite", expected="'a/checkpoint.npz' was not")


def test_export_to_another_directory_outlives_results_there(cli):
    spiking.run("toy.clocks").save("a")
    cli("export", "a", "--out", "b")
    content = Path("b/spikes.csv").read_bytes()
    for _ in range(2):
        cli(*RUN, "--out", "b", "--overwrite")
    assert Path("b/spikes.csv").read_bytes() == content


def test_repeated_finished_sweep_keeps_an_edited_table(cli):
    cli(*SWEEP, "--out", "a")
    Path("a/sweep.csv").write_text("edited")
    assert "1 were already finished" in cli(*SWEEP, "--out", "a")
    assert Path("a/sweep.csv").read_text() == "edited"


def test_copied_result_can_be_overwritten(cli):
    cli(*RUN, "--out", "a")
    shutil.copytree("a", "b", copy_function=shutil.copyfile)
    cli(*RUN, "--seed", 2, "--out", "b", "--overwrite")
    assert spiking.load("b").seed == 2


def test_manifest_of_first_release_is_read(cli, assert_refused):
    cli(*RUN, "--out", "a")
    cli("export", "a")
    stamps = {path.name: [path.stat().st_size, path.stat().st_mtime_ns] for path in Path("a").glob("[!.]*")}
    Path("a/.written.json").write_text(json.dumps(stamps))
    Path("a/report.html").write_text("edited")
    assert_refused(*RUN, "--out", "a", "--overwrite", expected="'a/report.html' was modified")
    Path("a/report.html").unlink()
    cli(*RUN, "--seed", 2, "--out", "a", "--overwrite")
    assert spiking.load("a").seed == 2 and not Path("a/rates.csv").exists()


@pytest.mark.parametrize("name", ["words.png", "report.html", "summary.json"])
def test_interrupted_replacement_can_be_repeated(cli, monkeypatch, name):
    def replace_or_interrupt(source, target, replace=Path.replace):
        if Path(target).name == name:
            raise KeyboardInterrupt
        return replace(source, target)

    cli(*RUN, "--out", "a")
    command = *RUN, "--set", "label=other", "--out", "a", "--overwrite"
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_or_interrupt)
        cli(*command, status=130)
    cli(*command)
    assert list(spiking.load("a").conditions) == ["other"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (RUN, "run.h5"),
        (("run", "toy.learn"), "checkpoint.npz"),
        (("export", "saved", "--to", "nwb"), "run.nwb"),
        (("export", "saved", "--to", "csv"), "spikes.csv"),
        (ANALYZE, ".png"),
        (SWEEP, ".json"),
    ],
    ids=["run", "checkpoint", "nwb", "csv", "figure", "sweep"],
)
def test_failed_write_names_file_and_cause(refusal, limit_file_size, command, expected):
    spiking.run("toy.clocks").save("saved")
    with limit_file_size(150):
        message = refusal(*command, "--out", "a")
    assert f"Cannot write '{Path.cwd()}/a/" in message and f"{expected}': File too large" in message
    assert not [path for path in Path("a").rglob("*") if path.is_file()]


def test_failed_lock_names_file_and_cause(refusal, monkeypatch):
    def fail_to_lock(*_, **__):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(FileLock, "acquire", fail_to_lock)
    assert "a/.running': No locks available" in refusal(*RUN, "--out", "a")
