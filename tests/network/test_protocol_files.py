"""A protocol from TOML, and its way through saving, loading, rerunning and exporting."""

import csv
from pathlib import Path

import numpy as np
import pytest

import spiking
from spiking import Trace
from spiking.errors import InputError
from spiking.io.protocol import read_input_files, read_protocol
from spiking.network import Epoch, InputPort, StateRecorder
from spiking.network.table import Table
from spiking.workflows.rerun import describe_difference

PORTS = Table(
    "input",
    [
        InputPort("image", (2, 2), file_format="image"),
        InputPort("position", (2,), "m", default=None, file_format="path"),
        InputPort("v1.trn.current", (3,), "A"),
    ],
)
PROTOCOL = """\
sequence = ["gap", "=on", "gap", "=on"]

[[epochs]]
label = "gap"
duration = "50 ms"

[[epochs]]
label = "=on"
duration = "100 ms"
inputs.a.drive = { cells = [2], values = "0.2 kHz" }
"""


def read_text(text, tmp_path, **options):
    (tmp_path / "p.toml").write_text(text, **options)
    return read_input_files(read_protocol(tmp_path / "p.toml", PORTS), PORTS, None)[0].resolve(PORTS)


def read_rows(path):
    return list(csv.reader(Path(path).read_text().splitlines()))[1:]


@pytest.mark.parametrize(
    "text",
    [
        '[[epochs]]\nduration = "2 s"\ninputs.v1.trn.current = ["0 nA", "1 nA", "0 nA"]',
        '[[epoch]]\nDuration = "2000ms"\n\n[epoch.inputs]\n"v1.trn.current" = [0, 1e-9, 0]',
        '[[Epochs]]\nduration = "2 s"\ninput.v1.trn.current = {Values = [0, 1, 0], unit = "nA"}',
        'epochs = [{duration = "2 s", inputs = {"v1.trn.current" = {cells = 1, values = "1 nA"}}}]',
    ],
)
def test_equivalent_files_give_one_protocol(text, tmp_path):
    [epoch] = read_text(text, tmp_path, encoding="utf-8-sig", newline="\r\n").epochs
    assert (epoch.duration, epoch.inputs["v1.trn.current"].tolist()) == (2, [0, 1e-9, 0])


def test_files_are_relative_to_the_protocol_and_a_step_makes_a_time_series(tmp_path):
    np.save(tmp_path / "image.npy", 255 * np.eye(2))
    (tmp_path / "rat.csv").write_text(
        "time (s),x (cm),y (cm)\n" + "".join(f"{k / 50},{k / 5},7\n" for k in range(500))
    )
    text = '[[epochs]]\nduration = "1 s"\ninputs.image = "image.npy"\ninputs.position = "rat.csv"\n'
    text += (
        'inputs.v1.trn.current = {cells = [2], values = [1, 2], unit = "nA", step = "5 ms", start = "1 ms"}'
    )
    image, position, current = read_text(text, tmp_path).epochs[0].inputs.values()
    assert image.tolist() == [[1, 0], [0, 1]]
    assert position.values[:, 250] == pytest.approx([0.5, 0.07], abs=0.005) and position.step == 0.02
    assert (current.start, current.step, current.values.tolist()) == (
        0.001,
        0.005,
        [[0, 0], [0, 0], [1e-9, 2e-9]],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no epochs"),
        ('[epochs]\nduration = "1 s"', r"Start each with the line \[\[epochs\]\]"),
        ("[[epochs]]\nduration = 100", "epoch 1: duration = 100 has no unit"),
        ('[[epochs]]\nduration = "1 s"\n[[epochs]]\nlabel = "a"', "epoch 2: it has no duration"),
        ('[[epochs]]\nduratoin = "1 s"', "Did you mean 'duration'"),
        ('[[epochs]]\nduration = "1 s"\ninputs.imgae = 1', "Did you mean 'image'"),
        ('[[epochs]]\nduration = "1 s"\ninputs.image = "no.png"', "no.png' does not exist"),
        ('[[epochs]]\nduration = "1 s"\ninputs.image = {values = 1, cells = [4]}', "indices from 0 to 3"),
        ('[[epochs]]\nduration = "1 s"\ninputs.image = {values = 1, start = "1 ms"}', "needs its step"),
        ('sequence = ["b"]\n[[epochs]]\nduration = "1 s"\nlabel = "a"', "label in the sequence"),
        (
            'sequence = ["a"]\nepochs = [{duration = "1 s", label = "a"}, {duration = "1 s"}]',
            "a label of its own",
        ),
    ],
)
def test_bad_file_is_refused_with_its_cause(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_text(text, tmp_path)


def test_command_line_edits_protocol_and_recordings_survive_rerun_and_export(toy_lab, cli):
    Path("p.toml").write_text(PROTOCOL)
    Path("c.toml").write_text("scale.kick.weight = 2")
    options = (
        "--config c.toml --set scale.a:b.delay=3 --record b.x:2@1ms --protocol p.toml --trials 2 --out a"
    )
    cli("run", "toy.integrators", *options.split())
    Path("p.toml").unlink()
    run = spiking.load("a")
    assert run.metrics["=on.a.rate_hz"] == pytest.approx(200 / 3) and len(run["trial-2"].spikes["b"]) == 19
    assert run["trial-2"].traces["b.x"].values[0, 60:62].tolist() == [0, 0.5]  # a spike at 55 ms, 6 ms later
    assert "the same spikes" in cli("rerun", "a")
    assert "scale.kick.weight = 2" in Path("a/report.html").read_text() and Path("a/recorded.png").exists()
    cli("export", "a")
    assert read_rows("a/events.csv")[-1] == ["trial-2", "'=on", "0.2", "0.3"]
    assert read_rows("a/traces.csv")[61] == ["trial-1", "b.x", "2", "0.061", "0.5", ""]
    assert read_rows("a/inputs.csv")[-1] == ["4", "a.drive", "0.2", "2", "200.0"]
    assert read_rows("a/edits.csv") == [
        ["0", "scale", "a:b", "delay", "3.0"],
        ["0", "scale", "kick", "weight", "2.0"],
    ]
    assert "a:b         kick      0.25    2 ms" in cli("show", "toy.integrators", "--projections")


def test_packaged_conditions_take_scale_factors_and_recorders(toy_lab):
    run = spiking.run("toy.integrators", scale={"kick.weight": 2}, record="a.drive:0")
    assert (run.metrics["b_hz"], run["driven"].traces["a.drive"].values.mean()) == (19, 40)
    assert describe_difference(run, spiking.rerun(run)) == ""


@pytest.fixture
def edited_run(toy_lab):
    network = (
        spiking.build_network("toy.integrators", seed=9, jitter=0.2)
        .replace_projection("a:b", connectivity=np.tri(3), delay="1 ms")
        .shuffle_projection("kick", seed=5)
        .add_projection("b:a", "kick", weight=-0.1)
        .scale({"a:b.weight": 2})
    )
    pulse = Trace(np.array([0.1, 0.3]), 0.01, 0.02, "kHz")
    epochs = [
        Epoch("60 ms", {"a.drive": pulse, "b.drive": 5}, "<b>"),
        Epoch("40 ms", {"a.drive": [1, 2, 3]}, hold=True),
    ]
    record = [StateRecorder("b", "x", cells=[2, 1]), "all.lfp"]
    return spiking.simulate(network, epochs, record=record, trials=2, seed=3)


def test_python_edits_protocol_and_recordings_survive_save_and_rerun(edited_run):
    edited_run.save("a")
    loaded = spiking.load("a")
    assert (loaded.summary(), loaded.recorders) == (edited_run.summary(), edited_run.recorders)
    assert (loaded.network_seed, dict(loaded["trial-2"].epochs)) == (9, {"<b>": (0, 0.06)})
    assert len(loaded["trial-2"].spikes["b"]) > 10
    assert (
        describe_difference(edited_run, loaded) == describe_difference(edited_run, spiking.rerun("a")) == ""
    )
    unedited = spiking.simulate(spiking.build_network("toy.integrators", jitter=0.2), loaded.protocol, seed=3)
    assert len(unedited["trial-1"].spikes["b"]) < len(loaded["trial-1"].spikes["b"])


def test_format_2_loads_and_reruns(edited_run):
    """The file is never to be written again: a change of format needs a new version, and a new file."""
    stored = spiking.load(Path(__file__).with_name("format-2.h5"))
    assert stored.summary()["edits"] == edited_run.summary()["edits"]
    assert describe_difference(edited_run, spiking.rerun(stored)) == ""


def test_nwb_and_neo_hold_events_inputs_and_traces(edited_run):
    import pynwb

    [path] = spiking.export(edited_run, "nwb", out="a")
    assert pynwb.validate(path=str(path)) == []
    with pynwb.NWBHDF5IO(path) as file:
        nwb = file.read()
        assert nwb.intervals["events"].to_dataframe().values.tolist()[2] == [2, 2.06, "<b>", "trial-2"]
        assert nwb.stimulus["a.drive"].data[:].tolist() == [[100] * 3, [300] * 3, [1, 2, 3]]
        assert nwb.stimulus["a.drive"].timestamps[:] == pytest.approx([0.01, 0.03, 0.06])
        assert "[2, 1]" in nwb.acquisition["b.x"].description and "shuffle kick" in nwb.notes
    [events] = edited_run.to_neo().segments[1].epochs
    assert (events.labels.tolist(), events.times.magnitude.tolist()) == (["<b>", ""], [0, 0.06])


def test_plot_and_notebook_view_show_the_recording(edited_run):
    axes = edited_run.plot("trial-2").axes
    assert [each.get_ylabel() for each in axes] == ["a", "b", "b.x", "all.lfp\n(V)"]
    np.testing.assert_array_equal(axes[1].lines[0].get_xdata(), edited_run["trial-2"].spikes["b"].times)
    assert [line.get_label() for line in axes[2].lines] == ["cell 2", "cell 1"]
    assert axes[0].figure._repr_png_().startswith(b"\x89PNG")
    html = edited_run._repr_html_()
    assert "&lt;b&gt;.a.rate_hz" in html and "<td><b>" not in html
