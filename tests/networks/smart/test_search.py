"""Reset, search and vigilance, and the measures that find them in the spikes."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import spiking
from networks.smart import categories
from networks.smart.assemblies import get_assembly_cells, get_categories
from networks.smart.experiments.stability.measures import list_own_category_hits
from networks.smart.experiments.stability.parameters import Stability
from networks.smart.experiments.stability.protocol import draw_presentations
from networks.smart.lowering import BasalisLoop
from networks.smart.stimuli import create_bar, create_oriented_bars, draw_image_pair
from spiking.errors import InputError
from spiking.network import Epoch, Protocol, StateRecorder
from spiking.signals import Spikes
from spiking.simulation.simulator import Simulator
from spiking.workflows.prepare import prepare_job


def create_volleys(times_by_category):
    """Return one second of layer 4, in which each assembly fires at its times."""
    pairs = [
        (cell, time)
        for category, times in times_by_category.items()
        for time in times
        for cell in get_assembly_cells(9, category)
    ]
    cells, times = np.reshape(pairs, (-1, 2)).T
    return Spikes(cells.astype(int), times, (0, 1), 81)


@pytest.mark.parametrize("side", [9, 10, 11, 15])
def test_assemblies_tile_the_sheet_around_the_centre(side):
    centre = (side + 1) * (side // 2)
    assert get_assembly_cells(side, centre + 1).tolist() == [
        centre + side * row + column for row in (-1, 0, 1) for column in (-1, 0, 1)
    ]
    labels = get_categories(side)
    assert (labels[labels] == labels).all() and np.bincount(labels).max() == 9


@pytest.mark.parametrize(
    ("rate", "rival_rate", "expected"), [(20, 5, 13), (20, 6, None), (9, 0, None), (0, 0, None)]
)
def test_winner_is_active_and_four_times_as_fast(rate, rival_rate, expected):
    layer_4 = create_volleys({13: np.linspace(0, 0.9, rate), 70: np.linspace(0, 0.9, rival_rate)})
    assert categories.find_winner(layer_4, (0, 1)) == expected


def test_reset_latency_ignores_stray_spikes_and_needs_a_whole_pause():
    volleys = create_volleys({40: [0.21, 0.26, 0.5], 13: [0.3]})
    layer_4 = Spikes(np.r_[volleys.cells, 40], np.r_[volleys.times, 0.31], (0, 1), 81)
    assert categories.compute_reset_latency(layer_4, 40, (0.2, 0.55)) == pytest.approx(0.06)
    assert np.isnan(categories.compute_reset_latency(layer_4, 40, (0.2, 0.3)))


def test_volley_requires_a_quarter_of_cells_within_20_ms():
    spikes = create_volleys({10: [0.1, 0.3], 13: [0.115, 0.305], 16: [0.13, 0.31]})
    assert categories.compute_volley_latency(spikes, (0.05, 1)) == pytest.approx(0.26)
    assert np.isnan(categories.compute_volley_latency(spikes, (0.05, 0.2)))


@pytest.mark.parametrize(("pixel_count", "overlap", "side"), [(3, 1, 9), (15, 5, 9), (15, 0, 15), (8, 8, 10)])
def test_random_images_have_given_size_and_overlap(pixel_count, overlap, side):
    a, b = draw_image_pair(np.random.default_rng(1), pixel_count, overlap, side)
    assert (a.sum(), b.sum(), (a * b).sum()) == (pixel_count, pixel_count, overlap)


@pytest.mark.parametrize("overrides", [{"pixels": 2}, {"overlap": 6}, {"pixels": 4, "overlap": 5}])
def test_impossible_images_are_rejected(overrides):
    with pytest.raises(InputError, match=f"{[*overrides][-1]}="):
        spiking.run("smart.search", **overrides)


def test_stability_sequence_has_four_bars_and_no_immediate_repeat():
    names = [each.image_name for each in draw_presentations(np.random.default_rng(1), Stability.resolve())]
    assert len(names) == 40 and all(a != b for a, b in pairwise(names))
    coverage = sum(create_oriented_bars(9)[name] for name in set(names))
    assert (coverage[4, 4], np.count_nonzero(coverage)) == (4, 17)


def test_category_belongs_to_the_bar_that_learned_it_first():
    winners = {
        "vertical": 13,
        "rising": 13,
        "falling": None,
        "vertical-2": 13,
        "falling-2": None,
        "rising-2": 13,
    }
    assert list_own_category_hits(winners) == [True, False, False, True, False, False]


def test_similar_image_gets_own_category_and_first_is_recalled(tmp_path):
    metrics = spiking.run("smart.search", overlap=3, out=tmp_path / "run").metrics
    assert metrics["a.category"] == metrics["a-again.category"] != metrics["b.category"]
    assert min(metrics["a.template_correlation"], metrics["b.template_correlation"]) > 0.9
    assert 0.8 < metrics["lowest_weight_kept"] <= metrics["weight_kept"] < 1
    assert metrics["b.reset_latency_ms"] < metrics["b.search_ms"]
    assert "resets the winner after" in (tmp_path / "run" / "report.html").read_text()


def test_weights_erode_without_gate_and_depletion(tmp_path):
    overrides = {
        "presentations": 2,
        "duration": "0.8 s",
        "resonance_gate": False,
        "l6i_depletion": 0,
    }
    metrics = spiking.run("smart.stability", **overrides, out=tmp_path / "run").metrics
    assert metrics["lowest_weight_kept"] < 0.8


@pytest.mark.parametrize(
    ("overrides", "is_replaced"),
    [
        ({}, True),
        ({"lesion": "v1.nonspecific:v1.l5"}, False),
        ({"l6i_depletion": 0}, False),
        ({"acetylcholine": 0}, False),
    ],
)
def test_search_requires_arousal_depletion_and_vigilance(overrides, is_replaced):
    protocol = Protocol([Epoch(0.5, {"image": create_bar(overlap)}) for overlap in (5, 3)], -0.5)
    job = prepare_job("smart.vigilance", overrides)
    layer_4 = job.create_simulator().present(protocol, job.stream("switch")).spikes["v1.l4e"]
    before, after = (categories.find_winner(layer_4, window) for window in ((-0.15, 0), (0.35, 0.5)))
    assert before is not None and (before != after) == is_replaced


def test_acetylcholine_raises_vigilance(tmp_path):
    metrics = spiking.run(
        "smart.vigilance", levels=2, basalis_gain=0, lead="300ms", out=tmp_path / "run"
    ).metrics
    assert metrics["ach-1.resets"] > metrics["ach-0.resets"]
    assert metrics["ach-1.overlap-5.reset_latency_ms"] is None


def test_nonspecific_spikes_release_acetylcholine_in_the_closed_loop():
    network = replace(
        spiking.build_network("smart.vigilance", acetylcholine=0), details=BasalisLoop(0.15, 0.1)
    )
    recording = Simulator(network, [StateRecorder("v1.l5", "ACh", [0], 1e-3)]).present(
        [Epoch(0.1, {"image": create_bar()})]
    )
    elapsed = (
        recording.traces["v1.l5.ACh"].times[:, None]
        - recording.spikes["v1.nonspecific"].select_cells([0]).times
    )
    assert elapsed.size
    expected = 0.15 * (np.exp(-elapsed / 0.1) * (elapsed > 1e-9)).sum(1)
    np.testing.assert_allclose(recording.traces["v1.l5.ACh"].values[0], expected, atol=1e-3)
