import json
from html import unescape

import numpy as np
import pytest

from spiking.errors import InputError
from spiking.result import Recording, Run
from spiking.signals import Spikes
from spiking.workflows.analyze_recording import analyze_recording


def draw_modulated_spikes(hz, depth=0.5):
    """40 cells at 10 Hz for 20 s."""
    rng = np.random.default_rng(1)
    times = np.sort(rng.uniform(0, 20, 16_000))
    times = times[rng.uniform(0, 2, len(times)) < 1 + depth * np.cos(2 * np.pi * hz * times)]
    return Spikes(rng.integers(40, size=len(times)), times, (0, 20), 40)


@pytest.fixture
def run_analyze(cli, tmp_path):
    def run_command(file, *options):
        cli("analyze", file, *options, "--out", tmp_path / "out")
        return json.loads((tmp_path / "out" / "summary.json").read_text())["metrics"]

    return run_command


def test_spike_list_with_late_start_is_analyzed(run_analyze, tmp_path):
    spikes = draw_modulated_spikes(42)
    rows = (
        f"{1000 * (7200 + t):.3f};n{c}".replace(".", ",")
        for c, t in zip(spikes.cells, spikes.times, strict=True)
    )
    (tmp_path / "a.csv").write_text(
        "\ufeffRat 3\r\nTime (ms);Neuron\r\n" + "\r\n".join(rows), encoding="utf-8"
    )
    metrics = run_analyze(tmp_path / "a.csv", "--figures", "svg")
    assert (metrics["band"], metrics["cells"], metrics["spikes"]) == ("gamma", 40, len(spikes))
    assert (metrics["peak_hz"], metrics["mean_rate_hz"]) == pytest.approx((42, len(spikes) / 800), abs=0.1)
    assert metrics["ppc_low"] < 0.25**2 < metrics["ppc_high"] + 0.02
    assert metrics["correlation_p_value"] == 0.005
    for figure in ("raster", "spectrum", "spectrogram", "phase"):
        assert {file.suffix for file in (tmp_path / "out").glob(f"{figure}.*")} == {".png", ".svg"}


def test_run_conditions_with_custom_bands_match_function(run_analyze, refusal, tmp_path):
    conditions = {
        "driven": Recording({"e": draw_modulated_spikes(42)}),
        "rest": Recording({"e": draw_modulated_spikes(42, depth=0)}),
    }
    Run("lab.model", 1, "spiking", {}, conditions).save(tmp_path / "run")
    metrics = run_analyze(tmp_path / "run", "--band", "slow_gamma=35-50")
    assert (metrics["condition"], metrics["band"], metrics["rest.band"]) == ("driven", "slow_gamma", None)
    result = analyze_recording(str(tmp_path / "run"), bands={"slow_gamma": (35, 50)})
    assert result.metrics == metrics and "rhythm at 42 Hz, in the slow_gamma band" in result.conclusion
    assert result.notes == tuple(json.loads((tmp_path / "out" / "summary.json").read_text())["notes"])
    assert "holds a run" in refusal("analyze", tmp_path / "run", "--out", tmp_path / "run")


def test_axes_and_channels_reach_the_reader_and_the_summary(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("spiking.plots.report.write_report", lambda *arguments: None)
    np.save(tmp_path / "a.npy", np.random.default_rng(1).normal(size=(4, 5, 100)))
    options = "--sampling-rate", 100, "--axes", "trial,channel,time", "--channels", "1-2,4"
    cli("analyze", tmp_path / "a.npy", *options, "--out", tmp_path / "out")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert (summary["parameters"]["channels"], summary["metrics"]["channels"]) == ([1, 2, 4], 3)
    assert summary["metrics"]["trials.count"] == 4 and summary["metrics"]["trials.channel"] in (1, 2, 4)


def test_function_writes_nothing_without_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("cell,t,time\n1,7,500\n1,8,700\n2,9,900\n")
    result = analyze_recording("a.csv", time_unit="ms", variables="time", window=(0, 2))
    assert (result.metrics["spikes"], result.metrics["mean_rate_hz"]) == (3, 0.75)
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        (np.zeros(3), {}, "file must be the path"),
        ("a.csv", {"bands": {"gamma": (80, 30)}}, r"\(80, 30\)"),
        ("a.csv", {"out": 1}, "out must be the path"),
    ],
)
def test_function_rejects_invalid_arguments(file, options, message):
    with pytest.raises(InputError, match=message):
        analyze_recording(file, **options)


def test_silence_is_reported_without_rhythm(run_analyze, tmp_path):
    (tmp_path / "a.csv").write_text("cell,time_s\n")
    metrics = run_analyze(tmp_path / "a.csv")
    assert (metrics["band"], metrics["peak_hz"], metrics["spikes"]) == (None, None, 0)
    assert "too few" in metrics["peak_reason"]


def test_motor_cortex_recording_matches_known_values(shared_data):
    metrics = analyze_recording(shared_data / "sample_data_1.npy", sampling_rate=1000).metrics
    assert (metrics["band"], metrics["peak_hz"]) == ("beta", pytest.approx(17, abs=0.5))
    assert (metrics["beta_share"], metrics["gamma_share"]) == pytest.approx((0.72405, 0.13244), abs=5e-6)


def test_trials_of_spikes_and_field_match_known_values(shared_data):
    metrics = analyze_recording(shared_data / "spikes-LFP-1.mat", sampling_rate=1000).metrics
    assert metrics["spike_field.coherence_hz"] == pytest.approx(45, abs=1) and metrics["field.itc"] is None
    expected = {"peak_hz": 10, "spikes": 8876, "mean_rate_hz": 88.76, "trials": 100, "coherence_hz": 45}
    expected |= {"coherence": 0.73978, "ppc": 0.014209, "plv": 0.119665}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, abs=5e-6)


def test_names_are_escaped_in_report(run_analyze, tmp_path):
    name = "=<img src=x> \"a' $^$.csv"
    rows = (f'<script>{k % 2},"=""$\\x{k % 3}$""",{k / 7}\n' for k in range(30))
    (tmp_path / name).write_text("condition,cell,time_s\n" + "".join(rows))
    assert run_analyze(tmp_path / name)["<script>1.cells"] == 3
    page = (tmp_path / "out" / "report.html").read_text()
    assert "<script" not in page and "<img src=x" not in page
    assert name in unescape(page) and "<script>1.cells" in unescape(page)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("cell,time\n1,0.5\n1,0.7\n", [], "Give --time-unit"),
        ("cell,time_s\n1,0.5\n1,soon\n2,1\n2,2\n", [], "line 3, column 'time_s': 'soon'"),
        ("cell,time_s\n1,0.5\n1,7e8\n", [], "limit of"),
        ("cell,time_s\n1,0.5\n1,7e18\n", [], "limit of"),
        ("cell,time_s\n1,0.5\n", ["--column", "trial=epoch"], "'epoch'"),
        ("cell,time_s\n1,0.5\n", ["--channels", "3-1"], "not a list of integers"),
        ("cell,time_s\n1,0.5\n", ["--baseline", "0", "-1"], "--baseline"),
        ("cell,time_s\n1,0.5\n", ["--band", "gamma=80-30"], "'gamma=80-30' is not a band"),
        ("cell,time_s\n1,0.5\n", ["--window", "2", "1"], "2 to 1 s is not valid"),
    ],
)
def test_invalid_input_is_rejected_without_output(tmp_path, refusal, text, options, message):
    (tmp_path / "a.csv").write_text(text)
    error = refusal("analyze", tmp_path / "a.csv", *options, "--out", tmp_path / "out")
    assert message in error and not (tmp_path / "out").exists()
