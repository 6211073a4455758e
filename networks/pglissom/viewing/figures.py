"""The panels that the viewing experiments share. Every example is a condition's first trial."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from math import isqrt

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from networks.pglissom.metric_descriptions import METRIC_DESCRIPTIONS
from networks.pglissom.plots import SILENT_COLOUR, UNGROUPED_COLOUR, plot_layer
from networks.pglissom.viewing import measures, picture_figures
from networks.pglissom.viewing.displays import BACKGROUND
from networks.pglissom.viewing.parameters import ViewingParameters
from networks.pglissom.wiring import PIXEL_POSITIONS, RETINA_SIDE
from spiking.plots import style
from spiking.plots.report import Panel, Report, format_metric
from spiking.result import Recording, Run

ERROR_BAR_CAPTION = "Error bars are standard errors over trials."
_FRAME_COUNT, _PLOTTED_STEP_COUNT = 60, 240  # about one cycle of bursts, and four
_NO_REGION_COLOUR = "#BBBBBB"
_INPUT_LEAD = "Elements in the display: {input.elements}. Groups that fire together: {input.groups}."


def create_viewing_report(run: Run, parameters: ViewingParameters, lead: str, summary: Panel) -> Report:
    """Return the report of a viewing experiment.

    Parameters
    ----------
    lead
        Its first sentences, with metric names in braces.
    summary
        Its first panel. For a user's own display, the groups replace it and ``lead``.
    """
    if run.input:
        caption = (
            "Left, elements that fire together share a colour; grey ones joined no group, and pale ones were "
            "silent. Right, the correlation between each pair, averaged over trials."
        )
        lead = _INPUT_LEAD
        summary = Panel("input", "Groups found by synchrony", caption, partial(plot_groups, run, parameters))
    for name, value in run.metrics.items():
        lead = lead.replace(f"{{{name}}}", format_metric(value))
    silent_share = max(map(measures.compute_silent_share, run.conditions.values()))
    lead += f" At most {silent_share:.1%} of a condition's elements were silent."
    panels = picture_figures.create_panels(run, parameters) if "picture" in run.input else [summary]
    if run.form == "rate":
        lead += " This is the rate form: activity is summed rate, and once it settles it has no correlation."
    else:
        caption = "GMAP's spikes over the first display, step by step, coloured as below."
        panels.append(Panel("firing", "The map firing", caption, partial(animate_spikes, run, parameters)))
    caption = (
        "The first trial of each condition, and the activity of each element's region of GMAP, all on one "
        "scale. Colours mark the contours, or with your own input the groups found. A ring marks a position "
        "that is recorded but not drawn."
    )
    panels.append(
        Panel(
            "activity", "Displays and multi-unit activity", caption, partial(plot_activity, run, parameters)
        )
    )
    title = f"Grouping by synchrony: {'your display' if run.input else summary.name}"
    return Report(title, lead, panels, METRIC_DESCRIPTIONS)


def get_label_colours(labels: np.ndarray) -> list[str]:
    palette = style.COLOURS[:-1]  # the last is grey
    return [UNGROUPED_COLOUR if label == BACKGROUND else palette[label % len(palette)] for label in labels]


def compute_mua_peak(activities: Iterable[np.ndarray]) -> float:
    """Return the largest plotted value of these elements x steps arrays, or 1 if all are 0."""
    return float(max(mua[:, :_PLOTTED_STEP_COUNT].max() for mua in activities)) or 1.0


def plot_mua(axes: Axes, mua: np.ndarray, first_step: int, colours: Sequence[str], peak: float) -> None:
    """Draw a row for each element, from the top. ``peak`` spikes per step fill a row."""
    steps = first_step + np.arange(min(_PLOTTED_STEP_COUNT, mua.shape[1]))
    for element, (counts, colour) in enumerate(zip(mua[:, : len(steps)], colours, strict=True)):
        height = 0.9 * counts / peak
        axes.fill_between(steps, element, element - height, step="mid", color=colour, linewidth=0.3)
    axes.set(xlim=steps[[0, -1]], ylim=(len(mua) - 0.8, -1), yticks=range(0, len(mua), 1 + len(mua) // 25))
    axes.tick_params(axis="y", labelsize=7, length=0)


def plot_activity(run: Run, parameters: ViewingParameters) -> Figure:
    row_count = len(run.conditions)
    figure = style.figure(0.4 + row_count * (4 if run.input else 1.8))
    rows = figure.subplots(row_count, 2, squeeze=False, width_ratios=[1, 2 if run.input else 4.5])
    peak = compute_mua_peak(recording.arrays["mua"][0] for recording in run.conditions.values())
    for (name, recording), (display_axes, mua_axes) in zip(run.conditions.items(), rows, strict=True):
        colours = _get_element_colours(run, parameters, recording)
        _plot_display(display_axes, recording, colours)
        display_axes.set_ylabel(name)
        plot_mua(mua_axes, recording.arrays["mua"][0], parameters.analysed_steps.start, colours, peak)
        mua_axes.set_ylabel("Element")
    mua_axes.set_xlabel(f"Step (a full row is {peak:.3g} spikes per step)")
    return figure


def animate_spikes(run: Run, parameters: ViewingParameters) -> FuncAnimation:
    recording = next(iter(run.conditions.values()))
    colours = _get_element_colours(run, parameters, recording)
    spikes = recording.spikes["gmap"].during(parameters.get_window(0))
    steps, side = np.rint(spikes.times / parameters.si("step")), isqrt(spikes.size)
    figure = style.figure(4.2, 8.0)
    display_axes, layer_axes = figure.subplots(1, 2)
    _plot_display(display_axes, recording, colours)
    display_axes.set_title("Retina")
    cell_colours = to_rgba_array([*colours, _NO_REGION_COLOUR])[recording.arrays["regions"][0]]
    image = plot_layer(layer_axes, cell_colours.reshape(side, side, 4))
    layer_axes.set(xlim=display_axes.get_xlim(), ylim=display_axes.get_ylim(), title="GMAP")
    figure.draw_without_rendering()
    figure.set_layout_engine(None)  # or every frame would be laid out again, and drawn twice

    def draw_frame(step: int) -> list[Axes]:
        cell_colours[:, 3] = np.isin(range(spikes.size), spikes.cells[steps == step])
        image.set_data(cell_colours.reshape(side, side, 4))
        layer_axes.set_title(f"GMAP, step {step}")
        return [layer_axes]

    return FuncAnimation(figure, draw_frame, parameters.analysed_steps[:_FRAME_COUNT], interval=120)


def plot_groups(run: Run, parameters: ViewingParameters) -> Figure:
    recording = run["input"]
    figure = style.figure(4.5)
    display_axes, matrix_axes = figure.subplots(1, 2)
    _plot_display(display_axes, recording, _get_element_colours(run, parameters, recording))
    for index, (x, y, _) in enumerate(recording.arrays["elements"][0]):
        display_axes.annotate(str(index), (x, y), (5, 5), textcoords="offset points", fontsize=8)
    correlations = measures.compute_nanmean(measures.compute_correlations(recording), axis=0)
    image = matrix_axes.imshow(correlations, cmap="RdBu_r", vmin=-1, vmax=1)
    matrix_axes.set(xlabel="Element", ylabel="Element", facecolor=UNGROUPED_COLOUR)
    matrix_axes.locator_params(integer=True)
    figure.colorbar(image, ax=matrix_axes, label="Correlation", shrink=0.8)
    return figure


def compute_means_and_errors(samples: Sequence[np.ndarray]) -> tuple[list[float], list[float]]:
    return (
        [float(measures.compute_nanmean(values)) for values in samples],
        [measures.compute_standard_error(values) for values in samples],
    )


def plot_bars(
    axes: Axes, names: Sequence[str], series: Mapping[str, Sequence[np.ndarray]], quantity: str
) -> None:
    """Draw one or two series of bars. Each has the trials' values for each of ``names``."""
    width, colours = 0.8 / len(series), (style.BLUE, style.VERMILION)
    for index, (label, samples) in enumerate(series.items()):
        means, errors = compute_means_and_errors(samples)
        positions = np.arange(len(names)) + (index - (len(series) - 1) / 2) * width
        axes.bar(positions, means, width, yerr=errors, color=colours[index], label=label, capsize=3)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set_xticks(range(len(names)), names)
    axes.set_ylabel(quantity)
    if len(series) > 1:
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)


def _get_element_colours(run: Run, parameters: ViewingParameters, recording: Recording) -> list[str]:
    if not run.input:
        return get_label_colours(recording.arrays["contour"])
    groups = measures.find_input_groups(run, parameters)
    if "picture" in run.input:
        colours = picture_figures.assign_colours(run.input["picture_elements"], groups)
        return [colours[index] for index in recording.arrays["element_indices"][0]]
    is_singleton = (groups[:, None] == groups).sum(axis=1) == 1
    colours = get_label_colours(np.where(is_singleton, BACKGROUND, groups))
    return [
        SILENT_COLOUR if group == measures.SILENT else colour
        for group, colour in zip(groups, colours, strict=True)
    ]


def _plot_display(axes: Axes, recording: Recording, colours: Sequence[str]) -> None:
    """Draw the first trial's image, with each pixel in the colour of the nearest shown element."""
    image, positions = recording.arrays["images"][0], recording.arrays["elements"][0, :, :2]
    is_shown = recording.arrays["shown"]
    distances = np.linalg.norm(PIXEL_POSITIONS[:, None] - positions[is_shown], axis=2)
    pixels = to_rgba_array(colours)[is_shown][distances.argmin(axis=1)].reshape(*image.shape, 4)
    pixels[..., 3] = np.sqrt(image)
    axes.imshow(pixels, origin="lower", interpolation="bilinear")
    axes.plot(
        *positions[~is_shown].T, "o", color="black", fillstyle="none", markersize=5, markeredgewidth=0.6
    )
    axes.set(xticks=[], yticks=[], xlim=(3, RETINA_SIDE - 4), ylim=(3, RETINA_SIDE - 4))
    axes.spines[:].set_visible(True)
