"""The report of ``pglissom.synchrony``."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from networks.pglissom.experiments.synchrony.parameters import SynchronyParameters
from networks.pglissom.experiments.synchrony.protocol import TWO_GROUP_CONDITIONS
from networks.pglissom.metric_descriptions import METRIC_DESCRIPTIONS
from spiking.plots import style
from spiking.plots.report import Panel, Report, format_metric
from spiking.result import Run

_PLOTTED_STEP_COUNT = 120


def create_report(run: Run, parameters: SynchronyParameters) -> Report:
    synchrony = {name: format_metric(run.metrics[f"{name}.synchrony"]) for name in run.conditions}
    across = [format_metric(run.metrics[f"{name}.across"]) for name in TWO_GROUP_CONDITIONS]
    lead = (
        f"Synchrony is {synchrony['fast-excitation']} with fast excitation and "
        f"{synchrony['slow-excitation']} with slow; {synchrony['fast-inhibition']} with fast inhibition and "
        f"{synchrony['slow-inhibition']} with slow. Two identical groups correlate at {across[0]} without "
        f"noise and {across[1]} with it. Under heavy noise, synchrony is {synchrony['noisy']}, and "
        f"{synchrony['noisy-refractory']} with an absolute refractory period."
    )
    caption = "The end of each condition's first trial. The two conditions of a row differ in one value."
    panel = Panel("rasters", "Spikes of the small networks", caption, partial(plot_rasters, run, parameters))
    return Report("What decides synchrony", lead, [panel], METRIC_DESCRIPTIONS)


def plot_rasters(run: Run, parameters: SynchronyParameters) -> Figure:
    figure = style.figure(7.0)
    grid = figure.subplots(4, 2, sharex=True, sharey=True)
    for (name, recording), axes in zip(run.conditions.items(), grid.flat, strict=True):
        spikes = recording.spikes["cells"].during(parameters.get_window(0))
        steps = np.rint(spikes.times / parameters.si("step"))
        axes.plot(steps, spikes.cells, "s", color="black", markersize=1.3)
        axes.set_title(f"{name}: synchrony {format_metric(run.metrics[f'{name}.synchrony'])}")
        axes.set_xlim(
            max(parameters.steps - _PLOTTED_STEP_COUNT, parameters.analysed_steps.start), parameters.steps
        )
    figure.supxlabel("Step", fontsize=10)
    figure.supylabel("Cell", fontsize=10)
    return figure
