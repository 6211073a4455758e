"""A trained network on new paths: remapping, decoding and linear tracks."""

from dataclasses import replace

import numpy as np
import pytest

import spiking
from networks.gridplacemap.experiments.decoding.measures import compute_range
from networks.gridplacemap.experiments.remapping.frames import move_stripes
from networks.gridplacemap.populations import SPACINGS_CM, create_stripe_tuning
from spiking.analysis.spatial.realignment import Frame
from spiking.analysis.spatial.trajectory import STEP
from spiking.errors import InputError
from spiking.registry import find_experiment
from spiking.signals import Trace

SMALL_ARENA = {"arena": "rectangle", "arena_width": "50 cm", "arena_height": "50 cm", "bin_size": "5 cm"}


def create_report_figures(run):
    experiment = find_experiment(run.experiment)
    report = experiment.report(run, experiment.parameters.resolve(run.parameters))
    return {panel.name: panel.draw() for panel in report.panels}


def read_table(run, name):
    header, rows = find_experiment(run.experiment).tables(run)[name]
    return dict(zip(header, zip(*rows, strict=True), strict=True))


def test_stripes_move_with_their_module_frame():
    def compute_cycles(tuning, xy):
        return (xy.real * tuning["cos_d"] + xy.imag * tuning["sin_d"]) / tuning["s"] - tuning["p"]

    tuning = create_stripe_tuning(SPACINGS_CM, 30, 5)
    moved = move_stripes(tuning, [Frame(10 - 20j), Frame(rotation_deg=90), Frame(5j, 180, 2)])
    moved_positions = np.repeat([0.4 - 0.1j, -0.1 + 0.3j, -0.6 - 0.15j], 30)
    np.testing.assert_allclose(
        compute_cycles(moved, moved_positions), compute_cycles(tuning, 0.3 + 0.1j), atol=1e-12
    )
    np.testing.assert_array_equal(moved["s"], tuning["s"])


def test_grids_realign_and_place_cells_remap(trained_run):
    options = {"test_duration": "60 s", "shift": "10 cm", "new_arena_width": "50 cm", **SMALL_ARENA}
    run = spiking.run("gridplacemap.remapping", start=trained_run, **options)
    metrics = run.metrics
    for condition in ("shifted", "rotated", "rescaled", "shifted-apart"):
        assert metrics[f"{condition}.mec35.aligned_correlation"] > 0.7
        assert metrics[f"{condition}.mec35.shift_error_cm"] < 5
    assert metrics["shifted.mec35.correlation"] < 0.5 < metrics["repeat.mec35.correlation"]
    assert metrics["shifted-apart.place.aligned_correlation"] < metrics["shifted.place.aligned_correlation"]
    assert np.hypot(*run["new-arena"].traces["position"].values).max() <= 25
    assert len(read_table(run, "correlations.csv")["cell"]) == 6 * 400
    assert list(create_report_figures(run)) == ["maps", "correlations"]


def test_position_is_decoded_on_a_new_path_with_weights_of_the_first_release(trained_run):
    weights = {name: values for name, values in trained_run.weights.items() if name != "stripe_origin_cm"}
    start = replace(trained_run, weights=weights)
    run = spiking.run("gridplacemap.decoding", start=start, test_duration="100 s", **SMALL_ARENA)
    assert max(run.metrics[f"{source}.median_error_cm"] for source in ("grid", "place")) < 6
    assert run.metrics["place.chance_error_cm"] > 15
    template_xy, test_xy = (run[name].traces["position"].values for name in ("template", "test"))
    assert np.abs(template_xy - test_xy).mean() > 10
    assert len(read_table(run, "decoding.csv")["error_cm"]) == 5 * 250
    assert list(create_report_figures(run)) == ["decoding", "single_cells"]


def test_range_ends_at_the_nearest_strong_field():
    rate_map = np.zeros((20, 30))
    assert compute_range(rate_map, 2) == 0
    for row, column, peak in ((3, 5, 10), (3, 12, 4), (15, 21, 6)):
        rate_map[row - 1 : row + 2, column - 1 : column + 2] = 0.9 * peak
        rate_map[row, column] = peak
    assert compute_range(rate_map, 2) == 2 * 20
    rate_map[10:] = 0
    assert compute_range(rate_map, 2) == pytest.approx(2 * np.hypot(16, 24))


@pytest.mark.parametrize(
    ("experiment", "parameters", "message"),
    [
        ("decoding", {"window": "250 ms"}, "multiple of 20 ms"),
        ("remapping", {"new_arena_width": "2000 cm"}, "lower new_arena_width"),
    ],
)
def test_invalid_parameters_are_refused(experiment, parameters, message):
    with pytest.raises(InputError, match=message):
        spiking.run(f"gridplacemap.{experiment}", **parameters)


@pytest.mark.parametrize("form", ["spiking", "rate"])
def test_oblique_track_has_maps_by_direction(trained_run, form):
    distances = 40 - np.abs(20 * STEP * np.arange(400) % 160 - 80)
    path = Trace(np.outer([0.6, 0.8], distances), 0, STEP, "cm")
    run = spiking.run(
        "gridplacemap.learn", form=form, start=trained_run, input=path, trials=1, bin_size="5 cm"
    )
    recording = run["trial-1"]
    assert (run.metrics["track.length_cm"], run.metrics["track.angle_deg"]) == pytest.approx(
        (80, 53.13), 1e-3
    )
    maps = recording.arrays["mec35.track_maps"]
    assert maps.shape == (100, 3, 16) and run.metrics["mec35.direction_correlation"] > 0.5
    assert maps[:, :2].mean() == pytest.approx(recording.rates["mec35"].values.mean(), rel=0.05)
    assert form == "rate" or "populations" in create_report_figures(run)
