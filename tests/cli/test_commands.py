"""The commands, on a model that a laboratory's own package registers."""

import csv
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import spiking
from spiking.workflows.prepare import prepare_job

pytestmark = pytest.mark.usefixtures("toy_lab")
RATES = ("run", "toy.clocks", "--form", "rate")


def read_summary(directory):
    return json.loads(Path(directory, "summary.json").read_text())


def read_files(directory):
    return {file.name: file.read_bytes() for file in Path(directory).iterdir()}


def test_list_and_show_describe_an_installed_model(cli):
    assert "Cells fire like clocks." in next(row for row in cli("list").splitlines() if "toy.clocks" in row)
    stdout = cli("show", "toy.clocks")
    for expected in ("drive = 10 Hz   [0 to 1000 Hz]", "(published: A sum)", "toy.false", "300 MB of memory"):
        assert expected in stdout
    result = cli("show", "toy.clocks", "Drive")
    assert "drive = " in result and "gain = " in result and "duration" not in result


def test_help_imports_nothing_heavy():
    script = "import sys; from spiking.cli.app import main; main(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "sweep" in loaded
    assert not {"numpy", "brian2", "matplotlib"} & set(loaded)


def test_run_writes_its_files_and_exports_exact_spikes(cli):
    assert "runs/toy.clocks/report.html" in cli("run", "toy.clocks", "--seed", 3, "--set", "duration=500ms")
    result = read_summary("runs/toy.clocks")
    assert (result["experiment"], result["seed"], result["parameters"]["duration"]) == (
        "toy.clocks",
        3,
        "0.5 s",
    )
    assert result["metrics"]["rate_hz"] == 10
    assert result["timing"].keys() == {"build_s", "loop_s", "cached"}
    assert "data:image/png;base64" in Path("runs/toy.clocks/report.html").read_text()
    assert "Changed from the defaults: duration = 0.5 s." in Path("runs/toy.clocks/report.html").read_text()
    cli("export", "runs/toy.clocks", "--to", "csv")
    header, *rows = csv.reader(Path("runs/toy.clocks/spikes.csv").read_text().splitlines())
    assert header == ["condition", "population", "cell", "time_s"]
    spikes = spiking.run("toy.clocks", seed=3, duration="0.5 s")["plain"].spikes["cells"]
    assert [int(row[2]) for row in rows] == spikes.cells.tolist()
    assert [float(row[3]) for row in rows] == pytest.approx(spikes.times, abs=1e-9)
    assert np.diff(spikes.select_cells([0]).times) == pytest.approx(0.1, abs=1.1e-4)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("run toy.clock", "Did you mean 'toy.clocks'?"),
        ("show tyo.clocks", "Did you mean 'toy.clocks'?"),
        ("run toy", "one of its experiments: toy.clocks, toy.learn, toy.integrators."),
        ("show toy.clocks drvie", "Did you mean 'drive'?"),
        ("run toy.clocks --set duratoin=1s", "Did you mean 'duration'?"),
        ("run toy.clocks --set duration=5mV", "'5mV': it has the wrong kind of unit; use s"),
        ("run toy.clocks --set duration=500", "it needs a unit, such as '500 s'"),
        ("run toy.clocks --set duration=0,5s", "decimal point"),
        ("run toy.clocks --set duration=1e9s", "past the limit; give a value from 0.01 to 100000000 s"),
        ("run toy.clocks --set duration=1e8s", "36.0 GB, past the limit of 4.0 GB"),
        ("run toy.learn --set trials=1e9", "past the limit; give a value from 1 to 1000"),
        ("run toy.clocks --set gain=2ms", "without a unit"),
        ("run toy.clocks --set duration", "Write NAME=VALUE"),
        ("run toy.clocks --set gain=1 --set gain=2", "twice"),
        ("run toy.clocks --size full --set size=quick", "twice"),
        ("run toy.clocks --set seed=2", "its own option"),
        ("run toy.clocks --seed -1", "seed=-1"),
        ("run toy.clocks --seed one", "one"),
        ("run toy.clocks --figures jpg", "svg"),
        ("run toy.learn --form rate", "Choose from: spiking"),
        ("run toy.learn --input a.png", "takes no input file"),
        ("run toy.clocks --input a.png", "'a.png' does not exist"),
        ("run toy.clocks --config a.toml", "'a.toml': No such file"),
        ("run toy.clocks --from nowhere", "'nowhere' holds no finished run"),
        ("run toy.clocks --record cells.x", "toy.clocks does not describe its network"),
        ("run toy.integrators --set scale.nmda.weight=0", "Unknown receptor or projection 'nmda'"),
        ("run toy.integrators --set scale.kick.weight=2ms", "scale.kick.weight='2ms'"),
        ("run toy.integrators --record x", "Write POPULATION.VARIABLE"),
        ("run toy.integrators --record a.v:0", "Unknown variable of a 'v'"),
        ("run toy.integrators --protocol a.toml", "'a.toml' does not exist"),
        ("run toy.integrators --trials 3", "repeats a protocol"),
        ("show toy.integrators gaba --projections", "Unknown receptor or projection 'gaba'"),
        ("export nowhere", "'nowhere' holds no finished run"),
        ("reproduce tooy", "Did you mean 'toy'?"),
        ("reproduce toy --seeds 5-1", "'5-1' is not a list of integers"),
        ("reproduce toy --seeds 1-999999999", "limit of 10000 values"),
        ("reproduce toy --jobs 0", "jobs=0"),
    ],
)
def test_bad_input_gets_one_line_and_starts_nothing(refusal, toy_lab, arguments, expected):
    assert expected in refusal(*arguments.split())
    assert not toy_lab.read_steps()
    assert not list(Path().glob("runs/*"))


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_config_accepts_bom_and_crlf_and_set_overrides_it(cli, encoding, newline):
    text = '# µ\ndrive = "0.02 kHz"\ngain = 3\nsize = "full"\n'
    Path("p.toml").write_text(text, encoding=encoding, newline=newline)
    cli(*RATES, "--config", "p.toml", "--set", "gain=2", "--out", "a")
    assert read_summary("a")["metrics"]["rate_hz"] == pytest.approx(40)
    assert read_summary("a")["parameters"]["duration"] == "2 s"


@pytest.mark.parametrize(
    ("content", "expected"),
    [(b"drive = 20 Hz", "in quotes"), ("gain = 1".encode("utf-16"), "UTF-8"), (b"#" * 1_000_001, "1 MB")],
    ids=["bare unit", "UTF-16", "oversized"],
)
def test_bad_config_file_is_named(refusal, content, expected):
    Path("p.toml").write_bytes(content)
    assert expected in refusal(*RATES, "--config", "p.toml")


def test_result_is_replaced_only_with_overwrite(cli, refusal, toy_lab):
    cli(*RATES)
    first = read_files("runs/toy.clocks")
    assert "runs/toy.clocks-2/" in cli(*RATES, "--seed", 2)
    assert "--overwrite" in refusal(*RATES, "--seed", 3, "--out", "runs/toy.clocks")
    with pytest.raises(spiking.SpikingError, match="already holds"):
        spiking.load("runs/toy.clocks-2").save("runs/toy.clocks")
    assert read_files("runs/toy.clocks") == first
    assert toy_lab.read_steps() == ["10-1", "10-2"]


def test_overwrite_removes_old_exports_and_keeps_user_files(cli):
    cli("run", "toy.clocks", "--figures", "svg", "--out", "a")
    cli("export", "a")
    Path("a/notes.txt").write_text("mine")
    Path("a/rates.csv").write_text("edited")
    cli(*RATES, "--seed", 3, "--out", "a", "--overwrite")
    assert spiking.load("a").seed == 3
    expected_names = {"notes.txt", "rates.csv", "report.html", "run.h5", "summary.json", "words.png"}
    assert {name for name in read_files("a") if name[0] != "."} == expected_names


def test_reports_state_calibration_and_cite_the_paper(cli):
    cli(*RATES, "--out", "run")
    cli("sweep", "toy.clocks", "--form", "rate", "--jobs", 1, "--out", "sweep")
    cli("run", "toy.learn", "--out", "learn")
    for directory in ("run", "sweep"):
        page = Path(directory, "report.html").read_text()
        assert "This model is calibrated" in page and "1 published, 1 calibrated, 4 chosen" in page
        assert "A &lt;sum&gt; (2000)" in page
    assert "This model is not calibrated" in Path("learn/report.html").read_text()


def test_unstable_run_raises_and_writes_nothing(refusal):
    assert "cells.gain[0] is not finite" in refusal("run", "toy.clocks", "--set", "gain=-1", "--out", "a")
    assert not Path("a").exists()


def test_user_text_is_escaped_in_page_figure_and_table(cli):
    label = '=1+<script>"$x^$"'
    cli(*RATES, "--set", f"label={label}", "--figures", "svg", "--out", "a")
    assert "<script>" not in Path("a/report.html").read_text()
    assert label in ElementTree.parse("a/words.svg").getroot().itertext()
    cli("export", "a")
    assert list(csv.reader(Path("a/rates.csv").read_text().splitlines()))[1][0] == f"'{label}"


def test_figures_also_save_as_pdf_and_a_wrong_format_is_refused_before_the_run(toy_lab):
    with pytest.raises(spiking.SpikingError, match="png, svg, pdf"):
        spiking.run("toy.clocks", form="rate", out="a", figures="tiff")
    assert not toy_lab.read_steps()
    spiking.run("toy.clocks", form="rate", out="a", figures="pdf")
    assert Path("a/words.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT], ids=["kill", "Ctrl-C"])
def test_interrupted_learning_resumes_to_the_same_weights(cli, refusal, toy_lab, signal_number):
    """Brian2's standalone mode cannot store and restore."""
    toy_lab.block_step("block-2")
    process = toy_lab.start_command("run", "toy.learn", "--out", "a")
    toy_lab.wait_for_step("block-2")
    assert "Another run is writing" in refusal("run", "toy.learn", "--out", "a")
    os.killpg(process.pid, signal_number)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert "no finished run" in refusal("export", "a")
    assert "other settings" in refusal("run", "toy.learn", "--seed", 2, "--out", "a")
    toy_lab.release_step("block-2")
    cli("run", "toy.learn", "--out", "a")
    assert toy_lab.read_steps() == ["block-0", "block-1", "block-2", "block-2", "block-3"]
    assert spiking.load("a").weights["w"].tolist() == spiking.run("toy.learn").weights["w"].tolist()
    assert not Path("a/checkpoint.npz").exists()


def test_misspelt_control_parameter_is_rejected():
    job = prepare_job("toy.clocks", {})
    assert job.but(gain=0).parameters.gain == 0
    with pytest.raises(spiking.SpikingError, match=r"'gian'.*Did you mean 'gain'"):
        job.but(gian=0)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (lambda value: spiking.run(value), "experiment must be a name"),
        (lambda value: spiking.compare(value), "experiment must be a name"),
        (lambda value: spiking.sweep(value), "experiment must be a name"),
        (lambda value: spiking.simulate(value, []), "network must come from"),
        (lambda value: spiking.build_network(value), "experiment must be a name"),
        (lambda value: spiking.run("toy.clocks", start=value), "start must be the path"),
        (lambda value: spiking.run("toy.clocks", out=value), "out must be the path"),
        (lambda value: spiking.sweep("toy.clocks", out=value), "out must be the path"),
        (lambda value: spiking.rerun(value), "run must be the path"),
        (lambda value: spiking.load(value), "folder must be the path"),
    ],
)
@pytest.mark.parametrize("value", [np.eye(9), object()], ids=["array", "object"])
def test_argument_of_wrong_type_is_named(toy_lab, call, expected, value):
    with pytest.raises(spiking.SpikingError, match=f"{expected}.*{type(value).__name__}"):
        call(value)
    assert not toy_lab.read_steps()


def test_array_input_equals_its_file():
    np.save("image.npy", 7 * np.eye(3))
    for value in ("image.npy", 7 * np.eye(3), np.eye(3).tolist()):
        assert (
            spiking.run("toy.clocks", form="rate", input=value).input["image"].tolist() == np.eye(3).tolist()
        )
    for value, message in [
        (object(), "input must be a file, an array of numbers or a Trace"),
        ([[1], [1, 2]], "input must be a file"),
        (-np.eye(3), "'input' has the value -1"),
        (spiking.Trace(np.eye(3), 0, 1), "is not a time series"),
    ]:
        with pytest.raises(spiking.SpikingError, match=message):
            spiking.sweep("toy.clocks", input=value)


def test_missing_spikes_are_attributed_to_the_rate_form_only_in_a_rate_run():
    rate_run = spiking.run("toy.clocks", form="rate")
    spiking_run = replace(rate_run, form="spiking")
    with pytest.raises(spiking.SpikingError, match="a rate form has none"):
        rate_run["plain"].spikes["cells"]
    with pytest.raises(spiking.SpikingError, match="no spikes were recorded"):
        spiking_run["plain"].spikes["cells"]


def test_cache_key_depends_on_input_shape():
    job = prepare_job("toy.clocks", {})
    assert (
        len({replace(job, input={"x": np.ones(shape)}).compute_cache_key() for shape in [(2, 6), (3, 4)]})
        == 2
    )


def test_trained_weights_reload_into_a_test_run(cli, refusal):
    cli("run", "toy.learn", "--out", "learned")
    cli(*RATES, "--from", "learned", "--out", "a")
    assert read_summary("a")["metrics"]["rate_hz"] == pytest.approx(
        10 + read_summary("learned")["metrics"]["total"]
    )
    assert "Give a run of toy.learn" in refusal(*RATES, "--from", "a")


def test_doctor_runs_a_probe_and_cache_clear_keeps_other_files(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("SPIKING_CACHE", str(tmp_path))
    assert "gave the exact answer" in cli("doctor")
    assert "binaries     1 entries" in cli("cache")
    (tmp_path / "binaries" / "mine.txt").touch()
    assert "binaries     0 entries" in cli("cache", "clear")
    assert (tmp_path / "binaries" / "mine.txt").exists()


def test_missing_compiler_is_reported_and_saved_runs_still_open(cli, refusal, monkeypatch):
    cli("run", "toy.clocks", "--out", "a")
    monkeypatch.setenv("CXX", "no-such-compiler")
    for command in ("doctor", "run toy.clocks", "reproduce toy --jobs 1", "sweep toy.clocks --jobs 1"):
        assert "Install one with" in refusal(*command.split())
    assert "spikes.csv" in cli("export", "a")
