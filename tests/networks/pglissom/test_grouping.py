"""The default network, trained briefly, through the public functions and commands."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import spiking
from networks.pglissom.experiments.detection.figures import plot_accuracy
from networks.pglissom.experiments.integration.comparison.figures import create_panels
from networks.pglissom.viewing.tables import create_tables
from spiking.errors import InputError
from spiking.network import Epoch


def test_training_produces_selective_maps_and_axial_connections(trained_run):
    metrics = trained_run.metrics
    assert metrics["smap.selectivity_gain"] > 10
    assert metrics["gmap.selectivity_gain"] > 5
    assert metrics["layer_difference_deg"] < 25 < 40 < metrics["untrained.layer_difference_deg"]
    learned, shuffled = (
        spiking.run("pglissom.connections", start=trained_run, shuffle=shuffle).metrics
        for shuffle in ("none", "equal-distance")
    )
    assert learned["along_axis_share"] > 0.6
    assert shuffled["along_axis_share"] == pytest.approx(0.25, abs=0.03)
    assert shuffled["far_share"] == pytest.approx(learned["far_share"], abs=0.03)


def test_correlation_falls_with_jitter_and_mua_table_matches_spikes(trained_run):
    run = spiking.run("pglissom.integration", start=trained_run, trials=8)
    assert run.metrics["fall"] > 0.3
    header, rows = create_tables(run)["mua.csv"]
    table = pd.DataFrame(rows, columns=header)
    assert set(table.contour[table.element > 2]) == {-1}
    straight = table[(table.condition == "jitter-0") & (table.contour == 0)]
    trial_correlations = [
        np.nanmean(
            rows.pivot(index="step", columns="element", values="spikes").corr().values[[0, 0, 1], [1, 2, 2]]
        )
        for _, rows in straight.groupby("trial")
    ]
    assert np.mean(trial_correlations) == pytest.approx(run.metrics["jitter-0.within"])

    spikes, regions = run["jitter-0"].spikes["gmap"], run["jitter-0"].arrays["regions"]
    steps = np.rint(spikes.times[regions[5][spikes.cells] == 1] * 1000).astype(int)
    rows = straight[(straight.trial == 5) & (straight.element == 1)]
    assert rows.spikes.sum() > 0
    np.testing.assert_array_equal(rows.spikes, np.bincount(steps, minlength=3000)[5 * 500 + rows.step])


def test_contour_interval_is_detected_and_three_contours_separate(trained_run):
    run = spiking.run("pglissom.detection", start=trained_run, trials=12, steps=250)
    assert run.metrics["jitter-0.accuracy"] > 0.7
    assert plot_accuracy(run).axes[0].lines[0].get_ydata()[0] == run.metrics["jitter-0.accuracy"]
    metrics = spiking.run("pglissom.segmentation", start=trained_run, trials=6, max_contours=3).metrics
    assert metrics["three-contours.worst_pair"] < 0.3 < 0.5 < metrics["three-contours.within"]


def test_element_list_is_grouped_animated_and_exported(trained_run, tmp_path, cli):
    start, output_directory, elements = (tmp_path / name for name in ("trained", "output", "elements.csv"))
    trained_run.save(start)
    elements.write_text("x,y,angle_deg\n14,14,0\n22,14,0\n30,14,0\n14,31,0\n22,31,0\n30,31,0\n")
    options = "--from", start, "--input", elements, "--set", "trials=4", "--out", output_directory
    cli("run", "pglissom.segmentation", *options)
    metrics = json.loads((output_directory / "summary.json").read_text())["metrics"]
    assert {metrics["input.group-1"], metrics["input.group-2"]} == {"0 1 2", "3 4 5"}
    with Image.open(output_directory / "firing.gif") as animation:
        assert animation.n_frames == 60
    cli("export", output_directory, "--to", "csv")
    table = pd.read_csv(output_directory / "mua.csv")
    assert list(table) == ["condition", "trial", "element", "contour", "step", "spikes"]


def test_gap_completion_requires_afferent_and_lateral_input(trained_run):
    metrics = spiking.run("pglissom.completion", start=trained_run, trials=8, steps=250).metrics
    single_input_firing = metrics["gap-afferent-only.gap_firing"] + metrics["gap-lateral-only.gap_firing"]
    assert metrics["gap.gap_firing"] > 1.5 * single_input_firing
    assert metrics["gap.gap_input"] < metrics["no-gap.gap_input"] / 2


def test_reduction_predicts_spike_counts_and_controls_do_not(trained_run):
    settings = {"trials": 6, "steps": 300}
    comparison = spiking.compare("pglissom.integration", start=trained_run, trials=2, settings=settings)
    assert comparison.metrics["r_squared"] > 0.85
    assert comparison.metrics["shuffled_weights.r_squared"] < 0.6
    assert comparison.metrics["lissom.r_squared"] < 0.7
    assert all(panel.draw().axes for panel in create_panels(comparison))


def test_settled_rates_have_no_correlation_and_no_spikes(trained_run):
    run = spiking.run("pglissom.segmentation", start=trained_run, form="rate", rate_model="lissom", trials=2)
    assert run["two-contours"].rates["gmap"].values.max() > 50
    assert run.metrics["two-contours.within"] is None
    with pytest.raises(InputError, match="rate form"):
        run["two-contours"].spikes["gmap"]


def test_rate_form_reports_each_epoch_of_a_protocol(trained_run):
    network = spiking.build_network("pglissom", start=trained_run, form="rate")
    epochs = [Epoch("8 ms", label="blank"), Epoch("24 ms", {"image": np.eye(46)}, "line"), Epoch("4 ms")]
    run = spiking.simulate(network, epochs, record="gmap.y")
    output = run["trial-1"].traces["gmap.y"].values
    assert run.metrics["blank.gmap.rate_hz"] == 0
    assert run.metrics["line.gmap.rate_hz"] == pytest.approx(1000 * output[:, 9:33].mean())
    assert output.max() > 0.1


def test_decay_rate_and_noise_determine_synchrony_in_small_networks():
    metrics = spiking.run("pglissom.synchrony", trials=3).metrics
    assert metrics["fast-excitation.synchrony"] > 0.5 > 0.2 > metrics["slow-excitation.synchrony"]
    assert metrics["two-groups-no-noise.across"] == pytest.approx(1)
    assert metrics["two-groups.across"] < 0.3


def test_excitation_between_groups_keeps_them_synchronous_under_noise():
    metrics = spiking.run("pglissom.synchrony", trials=1, steps=300, groups_coupling=1).metrics
    assert metrics["two-groups.across"] > 0.5


def test_step_duration_does_not_change_rate_form_activity(trained_run):
    runs = [
        spiking.run("pglissom.segmentation", start=trained_run, form="rate", trials=1, steps=50, step=step)
        for step in ("0.01ms", "370ms")
    ]
    shortest, longest = (run["two-contours"].arrays["mua"] for run in runs)
    assert shortest.sum() > 100
    np.testing.assert_array_equal(shortest, longest)
