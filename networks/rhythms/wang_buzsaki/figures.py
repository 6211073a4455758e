from functools import partial

from matplotlib.figure import Figure

from networks.rhythms.shared.figures import choose_excerpt, create_rhythm_report
from networks.rhythms.shared.protocol import CONDITION
from networks.rhythms.wang_buzsaki.parameters import WangBuzsaki
from spiking.plots.report import Panel, Report
from spiking.plots.style import BLUE, GREY, figure
from spiking.result import Run

TITLE = "Interneuron gamma"
MEANINGS = {"chi": "Golomb's χ of the voltages: 1 in perfect synchrony, and 1/√cells without any."}
_SHOWN_CELL_COUNT = 5


def create_report(run: Run, parameters: WangBuzsaki) -> Report:
    if (chi := run.metrics.get("chi")) is None:
        return create_rhythm_report(run, TITLE, "", MEANINGS)
    floor = parameters.cell_count**-0.5
    finding = f"The synchrony χ of the voltages is {chi:.2f}, where independent cells give {floor:.2f}."
    caption = "The first few cells, and the mean of all. The mean is as large as one cell only in synchrony."
    panel = Panel("voltages", "Voltages", caption, partial(_plot_voltages, run))
    return create_rhythm_report(run, TITLE, finding, MEANINGS, [panel])


def _plot_voltages(run: Run) -> Figure:
    voltages, sheet = run[CONDITION].traces["i.v"].during(choose_excerpt(run)), figure(2.8)
    axes = sheet.subplots()
    cell, *_ = axes.plot(
        voltages.times, 1000 * voltages.values[:_SHOWN_CELL_COUNT].T, color=GREY, linewidth=0.6
    )
    (mean,) = axes.plot(voltages.times, 1000 * voltages.values.mean(0), color=BLUE)
    axes.set(xlim=voltages.window, xlabel="Time (s)", ylabel="Voltage (mV)")
    sheet.legend([cell, mean], ["One cell", "Mean"], loc="outside upper right", ncols=2)
    return sheet
