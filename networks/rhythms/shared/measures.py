"""The rate and the rhythm of each population."""

from networks.rhythms.shared.protocol import CONDITION, compute_mean_rate, get_population_rates
from spiking.analysis.dynamics import measure_dynamics
from spiking.analysis.overview import compute_main_metrics
from spiking.parameters import Parameters
from spiking.result import Run
from spiking.signals import Metrics, merge_spikes


def compute_rhythm_metrics(run: Run) -> Metrics:
    recording = run[CONDITION]
    rates, metrics = get_population_rates(recording), dict[str, float | int | str | None]()
    for index, (name, dynamics) in enumerate(measure_dynamics(rates).items()):
        rate_hz = compute_mean_rate(rates[name])
        metrics |= {
            f"{name}.rate_hz": rate_hz,
            f"{name}.rate_sd_hz": float(rates[name].values.std()),
            f"{name}.frequency_hz": dynamics.frequency_hz,
            f"{name}.depth": dynamics.depth,
            f"{name}.cycles_per_spike": dynamics.frequency_hz / rate_hz if rate_hz else None,
        }
        if index:
            metrics[f"{name}.lag_ms"] = 1000 * dynamics.lag_s
    if recording.spikes:
        analysis, _, _ = compute_main_metrics(merge_spikes(recording.spikes.values()), None)
        metrics |= {f"analyze.{name}": analysis[name] for name in ("peak_hz", "band", "peak_p_value")}
    return metrics


def is_edited(run: Run, parameters: Parameters) -> bool:
    """Return whether the network differs from its parameters, to which a closed form applies."""
    return bool(run.edits or parameters.scale_factors)
