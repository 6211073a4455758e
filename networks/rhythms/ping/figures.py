from networks.rhythms.ping.parameters import Ping
from networks.rhythms.shared.figures import create_rhythm_report
from spiking.plots.report import Report
from spiking.result import Run

FINDING = "The loop is our own choice of parameters for the mechanism of Börgers and Kopell (2003)."


def create_report(run: Run, parameters: Ping) -> Report:
    return create_rhythm_report(run, "Pyramidal-interneuron gamma", FINDING, {})
