"""``spiking list``"""

from spiking.registry import list_experiments


def command() -> None:
    """Name the experiments."""
    experiments = list_experiments()
    width = max((len(experiment.name) for experiment in experiments), default=0)
    for experiment in experiments:
        print(f"{experiment.name:<{width}}  {experiment.summary}")
