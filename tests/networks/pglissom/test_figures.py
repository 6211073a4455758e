"""Panels that are compared share one scale."""

import numpy as np
import pytest

from networks.pglissom.experiments.train.figures import create_report
from networks.pglissom.experiments.train.parameters import TrainingParameters
from networks.pglissom.viewing.figures import compute_mua_peak, plot_mua
from spiking.plots.style import figure


def test_activity_rows_share_one_scale():
    strong, weak = np.array([[0, 8, 0], [0, 4, 0]]), np.array([[0, 2, 0], [0, 1, 0]])
    peak = compute_mua_peak([strong, weak])
    heights = []
    for axes, mua in zip(figure(2).subplots(2), (strong, weak), strict=True):
        plot_mua(axes, mua, 0, ["black"] * 2, peak)
        heights += [np.ptp(row.get_paths()[0].vertices[:, 1]) for row in axes.collections]
    assert np.divide(heights, heights[0]) == pytest.approx([1, 1 / 2, 1 / 4, 1 / 8])


def test_untrained_report_has_no_column_spacing_and_one_weight_scale(untrained_run):
    report = create_report(untrained_run, TrainingParameters.resolve(untrained_run.parameters))
    assert untrained_run.metrics["gmap.column_spacing_px"] is None
    assert "no significant peak" in report.lead
    fields = {panel.name: panel.draw() for panel in report.panels}["fields"]
    smap, gmap = (image for axes in fields.axes for image in axes.images)
    assert smap.get_clim() == gmap.get_clim() == (0, max(smap.get_array().max(), gmap.get_array().max()))
