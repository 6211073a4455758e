from typing import Any

from networks.rhythms.qif.parameters import Qif
from networks.rhythms.shared.figures import create_rhythm_report
from spiking.plots.report import Report
from spiking.result import Run

MEANINGS = {
    "fixed_point_hz": "The steady rate of both rate models. Undefined after an edit.",
    "growth_rate_per_s": "Of a perturbation of that state in the exact reduction. Above 0 it oscillates.",
}


def create_report(run: Run, parameters: Qif) -> Report:
    metrics: Any = run.metrics
    finding = ""
    if metrics["fixed_point_hz"] is not None:
        stability = "unstable" if metrics["growth_rate_per_s"] > 0 else "stable"
        finding = (
            f"The steady state of {metrics['fixed_point_hz']:.1f} Hz is {stability} in the exact reduction. "
            "In Wilson-Cowan it is always stable."
        )
    return create_rhythm_report(run, "Inhibitory quadratic cells", finding, MEANINGS)
