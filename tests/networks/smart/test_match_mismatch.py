"""``smart.match-mismatch`` on one network. ``spiking reproduce smart`` judges it on ten."""

from dataclasses import replace

import numpy as np
import pytest

import spiking
from networks.smart.experiments.claims import count_missed_requirements
from networks.smart.experiments.match_mismatch.figures import create_report
from networks.smart.experiments.match_mismatch.measures import (
    compute_coincidence_fraction,
    compute_interval_cv,
    count_locked_cells,
)
from networks.smart.experiments.match_mismatch.parameters import MatchMismatch
from networks.smart.stimuli import create_bar
from spiking.errors import InputError, SimulationError
from spiking.network import Epoch, Protocol
from spiking.network.table import Table
from spiking.signals import Spikes
from spiking.simulation.simulator import Simulator

NAME = "smart.match-mismatch"

QUIET = {"noise": 0, "background": 0, "variation": 0}


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("smart") / "run"


@pytest.fixture(scope="module")
def run(output_directory):
    return spiking.run(NAME, out=output_directory)


def test_relay_requires_input_and_expectation(run):
    assert dict(run["match"].epochs) == {"rest": (-0.08, -0.03), "expectation": (-0.03, 0), "image": (0, 1.5)}
    assert run["input-only"].epochs["image"] == (0, 0.4)
    assert run.metrics["expectation-only.expected_hz"] < 3
    assert np.flatnonzero(run["match"].rates["v1.relay"].values > 10).tolist() == [38, 39, 40, 41, 42]
    assert np.flatnonzero(run["mismatch"].rates["v1.relay"].values > 10).tolist() == [40]


def test_error_cells_fire_under_unexpected_pixels_only(run):
    assert not (run["match"].rates["v1.error"].values > 3).any()
    assert np.flatnonzero(run["mismatch"].rates["v1.error"].values > 3).tolist() == [22, 31, 49, 58]


def test_match_has_gamma_in_its_assembly_and_mismatch_has_beta(run):
    assert count_missed_requirements(run.metrics) == 0
    assert (run.metrics["match.band"], run.metrics["mismatch.band"]) == ("gamma", "beta")
    active = np.flatnonzero(run["match"].rates["v1.l4e"].values >= 10)
    assert active.tolist() == [30, 31, 32, 39, 40, 41, 48, 49, 50]


def test_report_states_measured_rhythms(run, output_directory):
    page = (output_directory / "report.html").read_text()
    assert f"9 active cells and gamma at {run.metrics['match.l4e_peak_hz']:.0f} Hz" in page


def test_recorded_voltage_has_the_cell_spikes(run):
    voltage, spikes = (
        run["match"].traces["v1.l4e"].values[0],
        run["match"].spikes["v1.l4e"].select_cells([40]),
    )
    assert ((voltage[:-1] < -0.02) & (voltage[1:] >= -0.02)).sum() == pytest.approx(len(spikes), abs=1)
    assert (run["match"].traces["lfp"].unit, len(run["match"].traces["lfp"].values)) == ("uV", 54)


def test_locked_cells_exclude_an_independent_one():
    rng, cycles = np.random.default_rng(1), np.arange(0.01, 1.99, 1 / 42)
    trains = [*(cycles + rng.normal(0, 0.002, (4, len(cycles)))), rng.uniform(0, 2, len(cycles))]
    spikes = Spikes(np.repeat(np.arange(5), len(cycles)), np.concatenate(trains), (0, 2), 5)
    assert count_locked_cells(spikes) == 4


def test_spectrograms_share_colour_scale(run):
    panel = next(
        panel
        for panel in create_report(run, MatchMismatch.resolve(run.parameters)).panels
        if panel.name == "spectrograms"
    )
    match, mismatch = (axes.collections[0].get_clim() for axes in panel.draw().axes[:2])
    assert match == mismatch


def test_interval_cv_is_median_over_cells():
    intervals = np.array([[0.1, 0.1, 0.1, 0.1], [0.05, 0.15, 0.05, 0.15], [0.01, 0.19, 0.01, 0.19]])
    times = np.cumsum(np.c_[np.zeros(3), intervals], axis=1).ravel()
    assert compute_interval_cv(Spikes(np.repeat(np.arange(3), 5), times, (0, 1), 3)) == pytest.approx(0.5)


def test_condition_is_independent_of_other_conditions(run):
    alone = spiking.run(NAME, conditions="input-only", record="v1.lfp")
    np.testing.assert_array_equal(
        alone["input-only"].spikes["v1.l5"].times, run["input-only"].spikes["v1.l5"].times
    )


def test_input_takes_effect_one_step_after_onset():
    """A current of 10 uA fires the cell in the first step that it flows, which follows its onset."""
    simulator = Simulator(spiking.build_network(NAME, **QUIET))
    for onset in (0.003, 0.003025, 0.0071):
        epochs = [Epoch(onset + 0.002), Epoch(1e-4, {"v1.l6ii.current": 1e-5 * np.eye(81)[3]})]
        spikes = simulator.present(Protocol(epochs, -0.002)).spikes["v1.l6ii"]
        assert spikes.cells.tolist() == [3]
        assert spikes.times[0] == pytest.approx(onset + 25e-6, abs=1e-9)


def test_non_finite_state_names_population():
    network = spiking.build_network(NAME)
    unlimited = replace(network.inputs["v1.l4e.current"], limits=(0, np.inf))
    simulator = Simulator(replace(network, inputs=Table("input", [unlimited])))
    with np.errstate(over="ignore"), pytest.raises(SimulationError, match=r"of v1\.l4e\[7\] is not finite"):
        simulator.present([Epoch(0.001, {unlimited.name: 1e308 * np.eye(81)[7]})])


def test_input_image_runs_with_and_without_expectation(tmp_path):
    np.savetxt(tmp_path / "bar.csv", create_bar(1), delimiter=",")
    run = spiking.run(NAME, input=tmp_path / "bar.csv", duration="200ms", conditions="expectation-only")
    assert np.flatnonzero(run["image-only"].rates["v1.relay"].values > 15).tolist() == [22, 31, 40, 49, 58]
    assert run.metrics["image.unexpected_hz"] < run.metrics["image-only.unexpected_hz"]


def test_archive_preset_silences_relay():
    run = spiking.run(NAME, preset="archive", duration="200ms", conditions="match")
    assert run.metrics["match.trn_hz"] > 30
    assert run.metrics["match.relay_hz"] < 10


def test_coincidence_fraction_counts_spikes_in_window():
    spikes = Spikes(np.array([0, 1, 0, 1]), np.array([0.1, 0.102, 0.2, 0.203]), (0, 1), 2)
    assert compute_coincidence_fraction(spikes) == 0.5


def test_faster_reticular_inhibition_raises_gamma(run):
    fast = spiking.run(NAME, duration="600ms", conditions="match", trn_to_relay_decay="5ms").metrics
    assert fast["match.peak_hz"] > run.metrics["match.peak_hz"] + 5


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.random.default_rng(1).uniform(0, 1, (90, 90)), "81 lit pixels|grey ones"),
        (np.arange(81).reshape(9, 9) < 16, "16 lit pixels"),
        (np.arange(81).reshape(9, 9) < 2, "2 lit pixels"),
        (create_bar() + 0.5 * np.eye(9)[::-1] * np.tri(9, k=-7), "5 lit pixels, 1 grey"),
        (create_bar() + 0.2, "sum to 13"),
    ],
)
def test_image_that_cannot_be_judged_is_rejected(image, message, tmp_path):
    np.save(tmp_path / "image.npy", image.astype(float))
    with pytest.raises(InputError, match=message):
        spiking.run(NAME, input=tmp_path / "image.npy")


def test_rerun_names_removed_parameter(run):
    with pytest.raises(InputError, match="no longer has: relay_to_l23i"):
        spiking.rerun(replace(run, parameters={**run.parameters, "relay_to_l23i": "1 mS/cm2"}))
