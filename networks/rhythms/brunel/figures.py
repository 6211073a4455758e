from networks.rhythms.brunel.parameters import Brunel
from networks.rhythms.shared.figures import create_rhythm_report
from spiking.plots.report import Report
from spiking.result import Run

MEANINGS = {
    "sd_over_poisson": "The SD of the first population's rate, over that of independent Poisson cells.",
    "siegert_hz": "The stationary rate by Siegert's formula. Undefined after an edit.",
    "noiseless_hz": "The same mean field without the variance of the input.",
    "phase_condition_hz": "The frequency at which inhibition lags by half a cycle. It holds near onset.",
}
_FINDINGS = {
    "siegert_hz": "Siegert's mean field predicts a rate of {:.1f} Hz.",
    "phase_condition_hz": "The synaptic lags predict a rhythm of {:.0f} Hz at its onset.",
}


def create_report(run: Run, parameters: Brunel) -> Report:
    findings = [
        text.format(hz) for name, text in _FINDINGS.items() if (hz := run.metrics.get(name)) is not None
    ]
    return create_rhythm_report(run, "Sparse synchrony", " ".join(findings), MEANINGS)
