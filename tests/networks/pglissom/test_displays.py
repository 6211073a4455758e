"""Stimuli, readers and measures against geometry and known answers."""

import numpy as np
import pytest
from numpy.random import default_rng
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist

from networks.pglissom import stimuli, wiring
from networks.pglissom.experiments.completion import protocol as completion
from networks.pglissom.experiments.completion.parameters import CompletionParameters
from networks.pglissom.experiments.connections import statistics
from networks.pglissom.experiments.detection import protocol as detection
from networks.pglissom.experiments.detection.measures import compute_evidence, score_choices
from networks.pglissom.experiments.detection.parameters import DetectionParameters
from networks.pglissom.experiments.hemifields import protocol as hemifields
from networks.pglissom.experiments.hemifields.parameters import HemifieldsParameters
from networks.pglissom.experiments.integration import protocol as integration
from networks.pglissom.experiments.segmentation import protocol as segmentation
from networks.pglissom.experiments.segmentation.measures import (
    MAX_ACROSS,
    compute_discrimination,
    compute_worst_cases,
)
from networks.pglissom.experiments.segmentation.parameters import SegmentationParameters
from networks.pglissom.experiments.train.measures import compute_map_metrics
from networks.pglissom.experiments.train.parameters import TrainingParameters
from networks.pglissom.experiments.train.stimuli import render_training_images
from networks.pglissom.viewing import measures
from networks.pglissom.viewing.parameters import ViewingParameters
from networks.pglissom.viewing.protocol import assign_regions
from networks.pglissom.viewing.reader import read_input
from spiking.analysis.spatial.orientation import wrap_orientation
from spiking.errors import InputError
from spiking.result import Recording


def compute_misalignment(first, second):
    """Return the angle in degrees between the first element's axis and the direction to the second."""
    return np.degrees(np.abs(wrap_orientation(np.arctan2(*(second - first)[..., 1::-1].T).T - first[..., 2])))


def test_straight_and_curved_gaussians_match_closed_forms():
    x, y = (wiring.PIXEL_POSITIONS - [20, 25]).T
    along, across = x * np.cos(0.5) + y * np.sin(0.5), y * np.cos(0.5) - x * np.sin(0.5)
    expected = np.exp(-(along**2) / 7 - across**2 / 0.5)
    np.testing.assert_allclose(
        stimuli.render_gaussians(np.array([[20, 25, 0.5]]), 7, 0.5).toarray()[0],
        expected * (expected >= 0.01),
        atol=1e-5,
    )
    bright = stimuli.render_gaussians(np.array([[20, 10, 0]]), 1e6, 0.5, 0.1).toarray()[0] > 0.9
    assert bright.sum() > 20
    np.testing.assert_allclose(np.hypot(*(wiring.PIXEL_POSITIONS[bright] - [20, 20]).T), 10, atol=0.25)


def test_upper_share_sets_fraction_of_images_in_upper_half():
    def compute_upper_fraction(share):
        images = render_training_images(
            1500, 1000, 0.45, TrainingParameters(upper_share=share), default_rng(0)
        )
        return (images @ (wiring.PIXEL_POSITIONS[:, 1] > stimuli.RETINA_CENTRE) > 0).mean()

    assert compute_upper_fraction(0.2) / compute_upper_fraction(1) == pytest.approx(0.2, abs=0.04)


def test_jitter_rotates_only_contour_elements_and_preserves_spacing():
    conditions = integration.create_conditions(ViewingParameters(), default_rng(0))
    straight = conditions["jitter-0"].elements
    assert min(pdist(layout[:, :2]).min() for layout in straight) > 9 - 1e-9
    for jitter in integration.JITTERS_DEG:
        elements = conditions[f"jitter-{jitter}"].elements
        np.testing.assert_allclose(compute_misalignment(elements[:, :2], elements[:, 1:3]), jitter, atol=1e-6)
        np.testing.assert_array_equal(elements[:, 3:], straight[:, 3:])


def test_kanizsa_side_ends_are_collinear_with_side_middle():
    conditions = completion.create_conditions(CompletionParameters(trials=3), default_rng(0))
    for name, angle in [("kanizsa", 0), ("kanizsa-rotated", 90)]:
        ends = conditions[name].elements[:, completion.SIDE_END_INDICES]
        np.testing.assert_allclose(compute_misalignment(ends[:, :, 0], ends[:, :, 1]), angle, atol=1e-5)
        middles = conditions[name].elements[:, completion.SIDE_MIDDLE_INDICES]
        np.testing.assert_allclose(ends.mean(axis=2)[..., :2], middles[..., :2])


def test_hemifield_curves_are_smooth_mirror_images():
    conditions = hemifields.create_conditions(HemifieldsParameters(trials=5, turn_deg=30), default_rng(0))
    lower, upper = (conditions[f"{half}-curved"].elements for half in ("lower", "upper"))
    np.testing.assert_allclose(compute_misalignment(upper[:, :2], upper[:, 1:3]), 15)
    images = [stimuli.render_gaussians(e[0], 7, 0.5).sum(axis=0).reshape(46, 46) for e in (lower, upper)]
    np.testing.assert_allclose(images[0][::-1], images[1], atol=1e-4)


@pytest.mark.parametrize(("slope", "share"), [(2, 1), (-2, 0), (1, 1)])
def test_cocircularity_matches_known_fields(slope, share):
    direction = default_rng(0).uniform(-0.7, 0.7, 500) + np.pi * default_rng(1).integers(0, 2, 500)
    ones = np.ones(500)
    synapses = statistics.SynapseGeometry(
        ones, ones, ones, ones, direction, slope * wrap_orientation(direction)
    )
    assert statistics.fit_turn_slope(synapses) == pytest.approx(slope)
    assert statistics.compute_cocircular_share(synapses) == share


def test_links_count_only_within_one_half_and_on_one_circle():
    lower, midline, upper = 0, 7 * 16, 255
    rows = [
        (lower, lower, 0.5, 30, 60),  # co-circular
        (lower, lower, 0.25, 150, -60),  # co-circular, behind the target
        (lower, lower, 1, 30, -60),  # mirrored
        (upper, upper, 0.125, 2, 0),  # collinear
        (upper, upper, 1, 90, 0),  # side by side
        (lower, upper, 1, 30, 60),
        (midline, lower, 1, 30, 60),
    ]
    source, target, weight, direction, turn = map(np.array, zip(*rows, strict=True))
    synapses = statistics.SynapseGeometry(source, target, weight, weight, *np.radians([direction, turn]))
    metrics = statistics.compute_links_by_half(synapses, 16)
    assert {name: 7 * 16 * value for name, value in metrics.items() if value} == pytest.approx(
        {
            "lower.cocircular_links": 2,
            "lower.cocircular_weight": 0.75,
            "upper.collinear_links": 1,
            "upper.collinear_weight": 0.125,
        }
    )


def test_four_contours_keep_their_spacing_and_can_be_left_out():
    four = segmentation.create_conditions(SegmentationParameters(trials=2), default_rng(0))["four-contours"]
    assert np.bincount(four.contour).tolist() == [3] * 4
    assert min(pdist(layout[:, :2]).min() for layout in four.elements) > 9 - 1e-9
    conditions = segmentation.create_conditions(
        SegmentationParameters(trials=1, max_contours=2), default_rng(0)
    )
    assert list(conditions) == ["two-contours"]


def test_interval_without_contour_has_same_positions_and_uniform_orientations():
    conditions = detection.create_conditions(DetectionParameters(trials=40), default_rng(0))
    elements = conditions[detection.NO_CONTOUR].elements
    np.testing.assert_array_equal(elements[..., :2], conditions["jitter-50"].elements[..., :2])
    assert compute_misalignment(elements[:, :2], elements[:, 1:3]).mean() == pytest.approx(45, abs=8)


def test_observer_finds_any_synchronous_triple_and_scores_ties_as_chance():
    silent, pair, triple = np.full((1, 6, 6), np.nan), np.eye(6)[None], np.eye(6)[None]
    pair[0, :2, :2] = 1
    triple[np.ix_([0], [1, 3, 5], [1, 3, 5])] = 0.6
    assert compute_evidence(np.r_[silent, pair, triple]) == pytest.approx([0, 1 / 3, 0.6])
    assert score_choices(np.r_[triple, pair, silent], np.r_[pair, triple, silent]).tolist() == [1, 0, 0.5]


def test_cell_driven_by_two_elements_has_no_region():
    weights = csr_array([[1, 0.6, 0.4, 0], [0, 0.9, 0, 1]])
    assert assign_regions(weights, csr_array(np.eye(2)), 0.5).tolist() == [0, -1, -1, 1]


def test_silent_and_steady_regions_have_no_correlation_and_silence_is_reported():
    alternating = np.arange(100) % 2
    mua = np.array(
        [[alternating, alternating, 1 - alternating, 0 * alternating, 1 + 0 * alternating, 1 - alternating]]
    )
    recording = Recording(
        arrays={"mua": mua, "contour": np.array([0, 0, 1, 1, 1, 1]), "shown": np.ones(6, bool)}
    )
    assert measures.compute_trial_correlations(recording, "within") == pytest.approx([1])
    assert measures.compute_trial_correlations(recording, "across") == pytest.approx([-1])
    assert measures.compute_silent_share(recording) == pytest.approx(1 / 6)
    assert measures.cluster_elements(recording, 0.5).tolist() in ([0, 0, 1, -1, -1, 1], [1, 1, 0, -1, -1, 0])


def test_contours_of_equal_rate_are_discriminated_by_timing_only():
    alternating = np.arange(100) % 2
    arrays = {"contour": np.array([0, 0, 1, 1]), "regions": np.arange(4)[None]}
    for mua, timing in [
        ([alternating, alternating, 1 - alternating, 1 - alternating], 1),
        (np.ones((4, 100)), 0.5),
    ]:
        metrics = compute_discrimination(Recording(arrays=arrays | {"mua": np.array([mua])}))
        assert metrics["equal_rate_layouts"] == 1
        assert (metrics["told_apart_by_timing"], metrics["told_apart_by_rate"]) == (timing, 0.5)


def test_rate_cue_over_all_layouts_includes_layouts_of_unequal_rate():
    alternating = np.arange(100) % 2
    equal = [alternating, alternating, 1 - alternating, 1 - alternating]
    unequal = [alternating, alternating, 3 * alternating, 3 * alternating]
    arrays = {"contour": np.array([0, 0, 1, 1]), "regions": np.tile(np.arange(4), (2, 1))}
    metrics = compute_discrimination(Recording(arrays=arrays | {"mua": np.array([equal, unequal])}))
    assert metrics["told_apart_by_rate"] == 0.5
    assert metrics["all_layouts.told_apart_by_rate"] == 0.75


def test_worst_cases_detect_shared_phase_split_contour_and_silent_element():
    a, b, c, d = (np.arange(120) % 4 == phase for phase in range(4))
    trials = [
        [a, a, b, b, c, c],
        [a, a, b, b, b, b],
        [a, a, b, b, c, d],
        [a, a, b, b, c, 0 * c],
    ]
    recording = Recording(arrays={"mua": np.array(trials, int), "contour": np.repeat([0, 1, 2], 2)})
    worst_cases = compute_worst_cases(recording)
    assert (
        measures.compute_trial_correlations(recording, "across")[1] < MAX_ACROSS
    )  # the mean misses the shared phase
    assert worst_cases["worst_pair"] == pytest.approx([-1 / 3, 1, -1 / 3, -1 / 3])
    assert worst_cases["weakest_within"] == pytest.approx([1, 1, -1 / 3, 1])
    assert worst_cases["separated_share"].tolist() == [True, False, False, False]
    assert worst_cases["grouped_share"].tolist() == [True, False, False, False]


def test_jittered_hemifield_contours_are_the_straight_ones_with_rotated_elements():
    conditions = hemifields.create_conditions(HemifieldsParameters(trials=5), default_rng(0))
    for half in ("lower", "upper"):
        straight, jittered = (conditions[f"{half}-{shape}"].elements for shape in ("straight", "jittered"))
        np.testing.assert_allclose(compute_misalignment(jittered[:, :2], jittered[:, 1:3]), 40)
        np.testing.assert_array_equal(jittered[..., :2], straight[..., :2])
        np.testing.assert_array_equal(jittered[:, 3:], straight[:, 3:])


def test_incomplete_kanizsa_figure_keeps_both_inducers_of_only_the_intact_side():
    shown = completion.create_conditions(CompletionParameters(trials=1), default_rng(0))[
        "kanizsa-incomplete"
    ].is_shown
    assert np.flatnonzero(shown[completion.SIDE_END_INDICES].all(axis=1)).tolist() == [completion.INTACT_SIDE]


def test_half_width_matches_closed_forms():
    centres = np.linspace(-90, 90, 181)
    assert statistics.compute_half_width(centres, 100 - np.abs(centres)) == pytest.approx(45)
    assert statistics.compute_half_width(centres, 1 + 2 ** -((centres / 20) ** 2)) == pytest.approx(20)
    assert np.isnan(statistics.compute_half_width(centres, np.ones(181)))


@pytest.mark.parametrize("seed", range(3))
def test_column_spacing_requires_significant_spectral_peak(seed):
    noise = default_rng(seed).normal(size=(48, 48, 2)) @ [1, 1j]
    cycles = np.fft.fftfreq(48, 1 / 48)
    periodic = np.fft.ifft2(np.fft.fft2(noise) * np.exp(-((np.hypot(cycles[:, None], cycles) - 6) ** 2)))
    metrics = compute_map_metrics({"smap": periodic, "gmap": noise})
    assert metrics["smap.column_spacing_px"] == pytest.approx(34 / 6, rel=0.05)
    assert np.isnan(metrics["gmap.column_spacing_px"])
    assert np.isnan(metrics["gmap.pinwheel_density"])


@pytest.mark.parametrize(
    "text",
    [
        "x,y,angle_deg\n10.5,20,90\n30,12,45\n",
        "My display\nX;Y;Orientation\n10,5;20;90\n\n30;12;45\n",
        "angle_rad\ty\tx\n1.5707963\t20\t10.5\n0.7853982\t12\t30\n",
    ],
)
def test_element_list_is_independent_of_csv_dialect(tmp_path, text):
    (path := tmp_path / "list.csv").write_text(text)
    expected = [[10.5, 20, np.pi / 2], [30, 12, np.pi / 4]]
    np.testing.assert_allclose(read_input(path, ViewingParameters())["elements"], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,angle\n10,20,1.5\n", "degrees or radians"),
        ("x,y,angle_deg\n100,20,0\n", "100 lies outside"),
        ("x,y\n10,20\n", "no columns for angle"),
        ("x,y,angle_deg\n" + "10,20,0\n" * 101, "101 elements"),
    ],
)
def test_invalid_element_list_is_refused_with_cause(tmp_path, text, message):
    (path := tmp_path / "list.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_input(path, ViewingParameters())
