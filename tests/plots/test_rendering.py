"""``write_png`` against Matplotlib's ``savefig``, and the labels of logarithmic axes."""

import numpy as np
from matplotlib.ticker import MaxNLocator
from PIL import Image

from spiking.plots.rendering import write_png
from spiking.plots.style import PowerOfTenFormatter, figure, use_project_style


class CountingLocator(MaxNLocator):
    call_count = 0

    def __call__(self):
        self.call_count += 1
        return super().__call__()


def create_figure():
    """The layout resizes these axes, which share limits, have a fixed aspect or show an offset."""
    page = figure(3, 6)
    image_axes, line_axes = page.subplots(1, 2, sharey=True)
    page.colorbar(image_axes.imshow(np.eye(8) * 1e-7))
    line_axes.plot(1e5 + np.arange(8), np.arange(8))
    line_axes.set(title="Title", xlabel="Time (s)")
    line_axes.xaxis.set_major_locator(locator := CountingLocator("auto"))
    line_axes.secondary_yaxis("right", ylabel="Layer")
    page.align_labels()
    return page, locator


def test_pixels_equal_savefig_with_fewer_tick_computations(tmp_path):
    with use_project_style():
        (reference, reference_locator), (page, locator) = create_figure(), create_figure()
        reference.savefig(tmp_path / "expected.png")
        write_png(page, tmp_path / "actual.png")
    with Image.open(tmp_path / "actual.png") as actual, Image.open(tmp_path / "expected.png") as expected:
        np.testing.assert_array_equal(actual, expected.convert("RGB"))
        assert actual.info["dpi"] == expected.info["dpi"]
    assert locator.call_count <= 3 < reference_locator.call_count / 3
    assert page.dpi == reference.dpi
    page.axes[1].set_xticks([1e5])  # no cached tick outlives the draw
    assert len(page.axes[1].get_xticklabels()) == 1


def test_powers_of_ten_are_plain_text():
    assert list(map(PowerOfTenFormatter(), (1e-12, 1, 300))) == ["10⁻¹²", "10⁰", "3×10²"]
