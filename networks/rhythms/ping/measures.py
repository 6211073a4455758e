from networks.rhythms.ping.parameters import Ping
from networks.rhythms.shared.measures import compute_rhythm_metrics
from networks.rhythms.shared.protocol import CONDITION, get_population_rates
from spiking.analysis.dynamics import measure_dynamics
from spiking.result import Run
from spiking.signals import Metrics


def compute_metrics(run: Run, parameters: Ping) -> Metrics:
    rates = get_population_rates(run[CONDITION])
    swapped = measure_dynamics({name: rates[name] for name in ("i", "e")})
    return compute_rhythm_metrics(run) | {"e.lag_ms": 1000 * swapped["e"].lag_s}
