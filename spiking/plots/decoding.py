"""The figure of decoded positions."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from spiking.analysis.spatial.decoding import Decoding
from spiking.plots.style import BLUE, GREY, figure

DECODING_MEANINGS = {
    "*.median_error_cm": "The median distance from the decoded position to the true one.",
    "*.mean_error_cm": "The mean of that distance.",
    "*.chance_error_cm": "The median error when the true positions are shifted in time.",
    "*.p_value": "The fraction of those shifts whose median error is as small. The lowest is 0.005.",
    "*.windows": "Decoded time windows.",
    "*.silent_fraction": "The fraction of them without a spike.",
}
_EXCERPT_WINDOW_COUNT = 200


def plot_decoding(
    decodings: Mapping[str, Decoding], excerpt_name: str, colours: Mapping[str, str] | None = None
) -> Figure:
    """Plot the first 200 windows of one decoding, and the cumulative errors of all.

    Parameters
    ----------
    decodings
        Decodings of one path, by name.
    excerpt_name
        The one whose positions are drawn against time.
    colours
        The colour of each, by name. By default, blue.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    colours = colours or dict.fromkeys(decodings, BLUE)
    excerpt = Decoding(*(values[:_EXCERPT_WINDOW_COUNT] for values in decodings[excerpt_name]))
    labels = ["x (cm)", "y (cm)"] if excerpt.positions.shape[1] == 2 else ["Position (cm)"]
    page = figure(4)
    panels = page.subplot_mosaic([[label, "errors"] for label in labels], width_ratios=[2, 1])
    for label, true, decoded in zip(labels, excerpt.positions.T, excerpt.decoded_positions.T, strict=True):
        panels[label].plot(excerpt.times, true, color=GREY, linewidth=1)
        panels[label].plot(excerpt.times, decoded, ".", color=colours[excerpt_name], markersize=4)
        panels[label].set_ylabel(label)
    panels[labels[-1]].set_xlabel("Time (s)")
    errors = panels["errors"]
    for name, decoding in decodings.items():
        label = f"{name}: {np.median(decoding.errors_cm):.1f} cm"
        errors.ecdf(decoding.errors_cm, color=colours[name], label=label)
    errors.set_xscale("symlog", linthresh=1, linscale=0.3)
    errors.xaxis.set_major_formatter("{x:g}")
    errors.set(xlabel="Error (cm)", ylabel="Cumulative fraction", xlim=(0, None))
    errors.legend(title="Median", loc="best", fontsize=8, title_fontsize=8)
    return page
