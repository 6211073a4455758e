"""The manual's pages on the open interface, run as written."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import spiking

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture(autouse=True)
def _use_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_blocks(page, language, section=""):
    text = (DOCS / f"{page}.md").read_text()
    text = text.partition(section)[2].partition("\n## ")[0] if section else text
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def run_python_blocks(page, section=""):
    names = {}
    for block in read_blocks(page, "python", section):
        exec(block, names)
    return names


def test_oddball_is_short_and_shows_what_its_page_says():
    [code] = read_blocks("oddball", "python")
    assert len(code.splitlines()) < 30
    runs = run_python_blocks("oddball")["runs"]
    placebo, drug = (
        np.array([runs[name].metrics[f"{label}.v1.nonspecific.rate_hz"] for label in ("standard", "deviant")])
        for name in ("placebo", "drug")
    )
    assert placebo[1] > 2 * placebo[0] and drug == pytest.approx(placebo, rel=0.15)
    assert (
        runs["drug"].metrics["standard.v1.relay.rate_hz"]
        < runs["placebo"].metrics["standard.v1.relay.rate_hz"]
    )
    trial = runs["drug"]["trial-1"]
    deviant, standard = (
        len(set(trial.spikes["v1.l5"].during(trial.epochs[label]).cells))
        for label in ("deviant", "standard-2")
    )
    assert deviant > 2 * standard and Path("oddball.png").exists()


def test_networks_page_runs(cli):
    names = run_python_blocks("networks")
    voltage, spikes = names["voltage"].values[0], names["run"]["trial-1"].spikes["v1.l5"].select_cells([40])
    assert ((voltage[:-1] < -0.02) & (voltage[1:] >= -0.02)).sum() == len(spikes) > 0
    first_spike_s = names["trial"].recording().spikes["v1.l4e"].times[0]
    assert 0 < names["latency_s"] - first_spike_s <= 0.002 < first_spike_s
    Path("pulses.toml").write_text(*read_blocks("networks", "toml"))
    for line in read_blocks("networks", "sh")[0].splitlines():
        cli(*shlex.split(line)[1:], *["--jobs", 1] * ("sweep" in line))
    metrics = spiking.load("runs/smart.match-mismatch").metrics
    assert metrics["pulse.v1.relay.rate_hz"] > metrics["gap.v1.relay.rate_hz"]


def test_sweep_of_a_delay_shifts_the_first_spike_by_that_delay():
    first_spikes = run_python_blocks("sweeps", "## Your own network")["sweep"].table["first_spike_s"]
    assert first_spikes[1] - first_spikes[0] == pytest.approx(0.009, abs=0.001)


def test_fitting_page_lowers_its_cost():
    metrics = run_python_blocks("fitting")["fit"].metrics
    assert metrics["test.cost"] < metrics["start.cost"] / 2
