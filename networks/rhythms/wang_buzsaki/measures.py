from networks.rhythms.shared.measures import compute_rhythm_metrics
from networks.rhythms.shared.protocol import CONDITION, MEASURED
from networks.rhythms.wang_buzsaki.parameters import WangBuzsaki
from spiking.analysis.synchrony.measures import golomb_chi
from spiking.result import Run
from spiking.signals import Metrics


def compute_metrics(run: Run, parameters: WangBuzsaki) -> Metrics:
    metrics, recording = compute_rhythm_metrics(run), run[CONDITION]
    if run.form == "spiking":
        voltages = recording.traces["i.v"].during(recording.epochs[MEASURED])
        metrics["chi"] = golomb_chi(voltages, surrogates=0).value
    return metrics
