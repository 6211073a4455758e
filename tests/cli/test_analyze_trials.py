import json
from functools import partial
from html import unescape

import numpy as np
import pytest

from spiking.analysis.trials import responses
from spiking.errors import InputError
from spiking.result import Recording, Run
from spiking.signals import Epochs, Spikes, Trace
from spiking.workflows.analyze_recording import analyze_recording

GAMMA = dict.fromkeys(("theta", "alpha", "beta", "gamma"), (32, 48))
ONSETS = 3.0 * np.arange(12)


@pytest.fixture(autouse=True)
def _use_few_permutations(monkeypatch):
    monkeypatch.setattr(responses, "run_cluster_test", partial(responses.run_cluster_test, permutations=100))


def write_table(path, header, rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


def draw_spike_rows(rates, origins):
    """Rows of trial, cell and time: 4 Poisson cells in trials of 1 s."""
    rng = np.random.default_rng(1)
    return [
        (trial, cell, origin + time)
        for trial, (rate, origin) in enumerate(zip(rates, origins, strict=True))
        for cell in range(4)
        for time in np.sort(rng.random(rng.poisson(rate)))
    ]


def test_events_give_responses_contrast_figures_and_arrays(cli, tmp_path):
    rng, time = np.random.default_rng(1), 0.005 * np.arange(-80, 160)
    labels = ["_<script>", "$\\x$"] * 15
    evoked = 3 * np.exp(-((time - 0.15) ** 2) / 0.01) * np.cos(2 * np.pi * 12 * time)
    burst = np.exp(-((time - 0.5) ** 2) / 0.02) * np.cos(2 * np.pi * (40 * time + rng.random((30, 1))))
    burst[1::2] /= 2
    values = rng.normal(size=(2, burst.size)) + np.outer([0, 1], evoked + 4 * burst)
    bins = np.repeat(np.arange(burst.size), rng.poisson(2 * (1 + burst.ravel())))
    times = np.sort(0.005 * (bins + rng.random(len(bins))))
    recording = Recording(
        {"e": Spikes(rng.integers(20, size=len(bins)), times, (0, 36), 20)},
        traces={"lfp": Trace(values, 0, 0.005)},
    )
    Run("lab.model", 1, "spiking", {}, {"only": recording}).save(tmp_path / "run")
    rows = [*zip(0.4 + 1.2 * np.arange(30), labels, strict=True), (36.4, labels[0])]
    options = [
        "--events",
        write_table(tmp_path / "events.csv", "onset_s,label", rows),
        "--out",
        tmp_path / "out",
    ]
    output = cli("analyze", tmp_path / "run", "--variable", "e", "--variable", "lfp", *options)
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    metrics = summary["metrics"]
    expected = {"trials": 30, "trials.count": 30, "trials.excluded": 1, "trials.channel": 1}
    expected |= {"contrast.first": labels[1], "contrast.field.direction": "lower"}
    assert {name: metrics[name] for name in expected} == expected
    assert (metrics["field.evoked_hz"], metrics["field.evoked_s"]) == pytest.approx((12, 0.15), rel=0.2)
    for name in ("field.induced_increase", "spike_field.coherence", "contrast.field.peak"):
        assert (metrics[f"{name}_hz"], metrics[f"{name}_s"]) == pytest.approx((40, 0.5), rel=0.2)
    assert metrics["field_field.coherence"] is None and "Excluded 1 trial" in output
    assert summary["parameters"]["events"] == "events.csv"
    for name in ("psth", "evoked-field", "field-power", "spikes-contrast", "trial-coherence"):
        assert (tmp_path / "out" / f"{name}.png").exists()
    with np.load(tmp_path / "out" / "trials.npz") as arrays:
        assert arrays["labels"].tolist() == labels
        assert np.nanmax(arrays["field.induced_db"]) == metrics["field.induced_increase_db"]
    page = (tmp_path / "out" / "report.html").read_text()
    assert "<script" not in page and "label._<script>.trials" in unescape(page)


def test_events_are_the_observation_windows_of_spikes_saved_only_in_trials(tmp_path):
    rows = [row[1:] for row in draw_spike_rows([10, 30, 20] * 4, ONSETS)]
    file = write_table(tmp_path / "a.csv", "cell,time_s", rows)
    events = Epochs(("a", "b", "c") * 4, ONSETS, ONSETS + 1)
    result = analyze_recording(file, events=events, labels=["b", "a"], bands=GAMMA)
    assert result.metrics["mean_rate_hz"] == pytest.approx(len(rows) / 48)
    assert (result.trials.trials.window, result.metrics["trials.count"]) == ((0, 1), 8)
    assert (result.metrics["contrast.first"], result.metrics["contrast.psth.direction"]) == ("b", "higher")
    with pytest.raises(InputError, match="Unknown label 'd'"):
        analyze_recording(file, events=events, labels="d")
    with pytest.raises(InputError, match=r"0 of 12 events .* lie at 1000 to"):
        analyze_recording(file, events=Epochs(events.labels, ONSETS + 1000, ONSETS + 1001))
    with pytest.raises(InputError, match="has no trials"):
        analyze_recording(file, baseline=(-1, 0))


def test_conditions_with_own_clocks_are_contrasted_and_events_label_trials_in_order(tmp_path):
    rows = draw_spike_rows([10, 30] * 6, np.zeros(12))
    file = write_table(
        tmp_path / "a.csv", "condition,trial,cell,time_s", [("ab"[r[0] % 2], *r) for r in rows]
    )
    by_condition = analyze_recording(file, bands=GAMMA).metrics
    file = write_table(tmp_path / "b.csv", "trial,cell,time_s", rows)
    events = Epochs(("a", "b") * 6, np.zeros(12), np.zeros(12))
    for metrics in (by_condition, analyze_recording(file, events=events, bands=GAMMA).metrics):
        assert (metrics["label.a.trials"], metrics["contrast.psth.direction"]) == (6, "lower")
        assert metrics["label.b.response_rate_hz"] == pytest.approx(30, rel=0.15)
    with pytest.raises(InputError, match="own clock, and the events cannot be matched"):
        analyze_recording(file, events=Epochs(events.labels, ONSETS, ONSETS + 1))


def test_interleaved_conditions_need_events_for_their_onsets(tmp_path):
    rows = [("ab"[row[0] % 2], *row) for row in draw_spike_rows([10, 30] * 6, ONSETS)]
    file = write_table(tmp_path / "a.csv", "condition,trial,cell,time_s", rows)
    assert analyze_recording(file, bands=GAMMA).trials is None
    metrics = analyze_recording(file, events=Epochs(("trial",) * 12, ONSETS, ONSETS + 1), bands=GAMMA).metrics
    assert metrics["b.mean_rate_hz"] == pytest.approx(sum(row[0] == "b" for row in rows) / 24)
    assert (metrics["trials.excluded"], metrics["contrast.psth.direction"]) == (0, "lower")


def test_labelled_epochs_of_a_run_are_trials_only_if_a_label_repeats(tmp_path):
    _, cells, times = np.array(
        sorted(draw_spike_rows([5, 40, 5, 10] * 3, range(12)), key=lambda row: row[2])
    ).T
    spikes = {"e": Spikes(cells.astype(int), times, (0, 12), 4)}
    for name, labels in [
        ("repeated", ("", "deviant", "", "standard") * 3),
        ("single", ("", "bar") + ("",) * 10),
    ]:
        recording = Recording(spikes, epochs=Epochs(labels, np.arange(12.0), np.arange(1.0, 13)))
        Run("lab.model", 1, "spiking", {}, {"only": recording}).save(tmp_path / name)
    assert analyze_recording(tmp_path / "single", bands=GAMMA).trials is None
    result = analyze_recording(tmp_path / "repeated", bands=GAMMA)
    assert (result.trials.trials.window, result.trials.contrast_labels) == (
        (-0.5, 1),
        ("deviant", "standard"),
    )
    assert result.metrics["label.deviant.response_rate_hz"] == pytest.approx(40, rel=0.15)
    assert "A contrast of 3 against 3 trials cannot be significant." in result.notes
