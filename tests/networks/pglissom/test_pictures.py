"""The front end for pictures, its tiles and their groups, against geometry and known answers."""

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from PIL import Image, ImageDraw
from scipy.spatial.distance import cdist

import spiking
from networks.pglissom.experiments.shapes import drawings
from networks.pglissom.experiments.shapes.figures import plot_drawings
from networks.pglissom.experiments.shapes.measures import score_drawing
from networks.pglissom.experiments.shapes.parameters import ShapesParameters
from networks.pglissom.stimuli import RETINA_CENTRE, render_gaussians
from networks.pglissom.viewing import measures, picture_figures, tiles
from networks.pglissom.viewing.displays import BACKGROUND, NO_ELEMENT, create_contour_condition
from networks.pglissom.viewing.parameters import ViewingParameters
from networks.pglissom.viewing.reader import read_input
from networks.pglissom.viewing.tables import create_tables
from networks.pglissom.wiring import MAPPED_RANGE
from spiking.analysis.spatial.orientation import wrap_orientation
from spiking.errors import InputError
from spiking.result import Recording


@pytest.fixture
def read_picture(tmp_path):
    def read(image, **parameters):
        image.save(tmp_path / "picture.png")
        return read_input(tmp_path / "picture.png", ViewingParameters(**parameters))

    return read


def draw_circle(radius, mode="L", background="white", **style):
    image = Image.new(mode, (400, 200), background)
    ImageDraw.Draw(image).circle((250, 100), radius, **style)
    return image


@pytest.mark.parametrize(("background", "foreground"), [("white", "black"), ("black", "white")])
@pytest.mark.parametrize(("width", "stroke"), [(400, 8), (1200, 1)])
def test_line_in_image_yields_collinear_elements(read_picture, background, foreground, width, stroke):
    image = Image.new("RGB", (width, 400), background)
    ImageDraw.Draw(image).line((width / 2 - 150, 350, width / 2 + 150, 50), foreground, stroke)
    arrays = read_picture(image)
    x, y, angle = (arrays["picture_elements"] - [*arrays["picture_size"] / 2, 0]).T
    assert len(x) >= 2
    np.testing.assert_allclose(x, y, atol=0.3)
    np.testing.assert_allclose(np.degrees(angle), 45, atol=3)


@pytest.mark.parametrize(
    ("radius", "style"),
    [
        (30, {"fill": "grey"}),
        (80, {"fill": "grey"}),
        (80, {"outline": "black", "mode": "RGBA", "background": (0, 0, 0, 0)}),
    ],
)
def test_circle_of_any_size_yields_one_ring_of_tangents_at_the_same_scale(read_picture, radius, style):
    arrays = read_picture(draw_circle(radius, **style))
    zoom, elements = arrays["picture_size"][0] / 400, arrays["picture_elements"]
    positions = elements[:, :2] @ [1, 1j] - zoom * (250.5 + 99.5j)
    assert 13 < radius * zoom < 23
    np.testing.assert_allclose(np.abs(positions), radius * zoom, atol=0.5)
    assert np.abs(wrap_orientation(np.angle(1j * positions) - elements[:, 2])).max() < np.radians(3)
    np.testing.assert_allclose(np.diff(np.sort(np.angle(positions))) * radius * zoom, 8.5, atol=2.5)


@pytest.mark.parametrize("seed", range(3))
def test_display_of_the_retinas_size_yields_its_own_elements(tmp_path, seed):
    parameters = ViewingParameters(trials=1)
    [expected] = create_contour_condition(parameters, default_rng(seed), 2, 3).elements
    image = render_gaussians(expected, 7, 0.5).toarray().max(axis=0).reshape(46, 46)
    np.save(tmp_path / "display.npy", image[::-1])
    elements = read_input(tmp_path / "display.npy", parameters)["picture_elements"] - [0.5, 0.5, 0]
    assert len(elements) == 9
    nearest = elements[cdist(expected[:, :2], elements[:, :2]).argmin(axis=1)]
    np.testing.assert_allclose(nearest[:, :2], expected[:, :2], atol=0.7)
    assert np.abs(wrap_orientation(nearest[:, 2] - expected[:, 2])).max() < np.radians(10)


def test_pixels_of_a_small_picture_are_not_edges(read_picture):
    arrays = read_picture(Image.fromarray(np.eye(9, dtype=bool)))
    assert arrays["picture_size"].max() < 70
    assert np.median(np.degrees(arrays["picture_elements"][:, 2])) == pytest.approx(-45, abs=2)


@pytest.mark.parametrize("size", [(90, 60), (1, 1), (2000, 1)])
@pytest.mark.parametrize("colour", ["white", "black"])
def test_blank_image_is_refused(read_picture, colour, size):
    with pytest.raises(InputError, match="blank"):
        read_picture(Image.new("L", size, colour))


def test_texture_is_refused_as_too_dense_and_its_crop_is_not(read_picture):
    stripes = Image.fromarray(np.tile(np.arange(400) // 8 % 2 * 255, (400, 1)).astype(np.uint8))
    with pytest.raises(InputError, match=r"picture.png' is too dense .* [56]\.\d retinal pixels apart"):
        read_picture(stripes)
    angles = read_picture(stripes.crop((0, 0, 40, 40)))["picture_elements"][:, 2]
    np.testing.assert_allclose(np.abs(angles), np.pi / 2, atol=0.01)


def test_picture_with_too_many_steps_is_refused(read_picture):
    with pytest.raises(InputError, match=r"tiles of steps=20000, past the limit .* picture_scale=300"):
        read_picture(draw_circle(80, fill="grey"), picture_scale=300, trials=1, steps=20_000)


@pytest.mark.parametrize("seed", range(3))
def test_tiles_hold_exactly_the_elements_of_their_squares(seed):
    elements = default_rng(seed).uniform(0, [60, 40, np.pi], (80, 3))
    arrays = tiles.create_tiles(elements)
    for display, indices, centre in zip(*arrays.values(), strict=True):
        expected = np.flatnonzero((np.abs(elements[:, :2] - centre) < tiles.TILE_SIDE / 2).all(axis=1))
        np.testing.assert_array_equal(indices[indices != NO_ELEMENT], expected)
        shown = display[: len(expected)]
        np.testing.assert_allclose(shown + np.append(centre - RETINA_CENTRE, 0), elements[expected])
        assert MAPPED_RANGE[0] < shown[:, :2].min() < shown[:, :2].max() < MAPPED_RANGE[1]
        assert render_gaussians(display, 50, 10)[len(expected) :].nnz == 0
    assert np.bincount(arrays["element_indices"].ravel() + 1)[1:].max() == tiles.OVERLAP_COUNT**2
    assert NO_ELEMENT not in arrays["element_indices"][0]
    assert len(tiles.create_tiles(elements[:1], min_count=30)["elements"]) == 36


def test_groups_cross_tiles_only_through_shared_elements():
    early, late = (np.arange(100) % 2 == phase for phase in range(2))
    silent = 0 * early
    displays = [
        *[([0, 1, 5], [early, early, late])] * 4,
        *[([1, 2, 6], [late, late, silent])] * 4,
        *[([3, 4, NO_ELEMENT], [early, early, silent])] * 4,  # the phase of 0 and 1, in other tiles
        *[([2, 3, NO_ELEMENT], [early, early, silent])] * 3,  # too few tiles
    ]
    indices, mua = map(np.array, zip(*displays, strict=True))
    recording = Recording(arrays={"mua": mua, "element_indices": indices})
    assert measures.group_tiled_elements(recording, 8, 0.5).tolist() == [0, 0, 0, 1, 1, 2, measures.SILENT, 4]
    assert measures.compute_silent_share(recording) == pytest.approx(4 / 38)


def test_pair_correlation_is_the_mean_of_fishers_z_over_tiles_where_both_fire():
    correlations = np.tanh([0.2, 0.4, 1.2, 0.6, np.nan])[:, None, None] * np.ones((2, 2))
    pairs, means = tiles.average_over_tiles(correlations, np.array([[7, 3]] + [[3, 7]] * 4))
    assert pairs.tolist() == [[3, 7]]
    assert means == pytest.approx([np.tanh(0.6)])


def test_merged_tiles_number_elements_picture_by_picture():
    pictures = [default_rng(count).uniform(0, 10, (count, 3)) for count in (2, 3)]
    merged = tiles.merge_tiles([tiles.create_tiles(each) for each in pictures], [2, 3])
    assert merged["element_indices"].tolist() == [[0, 1, NO_ELEMENT]] * 9 + [[2, 3, 4]] * 9
    assert render_gaussians(merged["elements"][:9, 2], 7, 0.5).nnz == 0


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ([0, 0, 1, 1, 2], (1, 1)),
        ([0, 0, 0, 0, 2], (1, 0.5)),
        ([0, 3, 1, 1, 1], (0.5, 2 / 3)),
        ([measures.SILENT, measures.SILENT, 0, 0, 1], (0, 0)),
    ],
)
def test_drawing_scores_detect_merged_split_and_silent_shapes(groups, expected):
    assert score_drawing(np.array(groups), np.array([0, 0, 1, 1, BACKGROUND])) == pytest.approx(expected)


def test_neighbouring_groups_get_different_colours():
    elements = np.c_[np.arange(40), np.zeros((40, 2))]
    colours = np.array(picture_figures.assign_colours(elements, np.arange(40) // 2))
    assert (colours[::2] == colours[1::2]).all()
    assert (colours[2::2] != colours[:-2:2]).all()


@pytest.mark.parametrize("seed", range(3))
def test_random_drawings_fit_the_page_and_keep_their_strokes_apart(seed):
    for create_drawing in (drawings.create_circle_in_clutter, drawings.create_two_shapes):
        outlines, clutter = create_drawing(default_rng(seed))
        first, others = outlines[0], np.concatenate(outlines[1:] + clutter)
        assert np.abs(first[:, None] - others).min() > 0.05
        assert np.abs(np.r_[first, others].view(float) - 0.5).max() < 0.5


def test_learned_excitation_joins_drawn_shapes_and_shuffled_excitation_does_not(trained_run):
    learned, shuffled = (
        spiking.run("pglissom.shapes", start=trained_run, trials=1, steps=150, shuffle=shuffle)
        for shuffle in ("none", "equal-distance")
    )
    for name in learned.conditions:
        assert learned.metrics[f"{name}.coverage"] > shuffled.metrics[f"{name}.coverage"] + 0.2
    assert len(plot_drawings(learned, ShapesParameters.resolve(learned.parameters)).axes) == 2


def test_lines_longer_than_a_tile_are_grouped_drawn_and_exported(trained_run, tmp_path):
    image = np.zeros((60, 120))
    image[15, 10:110] = image[45, 10:110] = 1
    settings = {"input": image, "picture_scale": 60, "trials": 1, "steps": 150}
    spiking.run("pglissom.segmentation", start=trained_run, **settings).save(tmp_path / "run")
    run = spiking.load(tmp_path / "run")
    elements, mua = (
        pd.DataFrame(rows, columns=header)
        for header, rows in map(create_tables(run).get, ["elements.csv", "mua.csv"])
    )
    assert run.metrics["input.groups"] == 2
    extents = elements.groupby("group").y_px.agg(["min", "max"]).sort_values("min")
    np.testing.assert_allclose(extents, [[14.5, 14.5], [44.5, 44.5]], atol=0.5)
    assert set(mua.element) == set(elements.element)
    assert mua.spikes.sum() == run["input"].arrays["mua"].sum()
    panels = picture_figures.create_panels(run, ViewingParameters())
    assert all(panel.draw().axes[0].images for panel in panels)
