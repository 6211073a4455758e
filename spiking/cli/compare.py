"""``spiking compare``"""

from spiking.cli import options
from spiking.io.storage.directory import get_default_directory
from spiking.io.storage.files import REPORT
from spiking.workflows.compare import compare_job
from spiking.workflows.prepare import prepare_job


def command(
    experiment: options.ExperimentName,
    /,
    *,
    seed: options.Seed = 1,
    trials: int | None = None,
    learning_seeds: int | None = None,
    settings: options.Settings = None,
    config: options.Config = None,
    size: options.Size = None,
    start: options.Start = None,
    input: options.Input = None,
    protocol: options.ProtocolFile = None,
    jobs: options.Jobs = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    figures: options.Figures = "png",
) -> None:
    """Run both forms with the same weights, and compare the rates with spike counts, cell by cell.

    Parameters
    ----------
    trials
        Spiking trials to average. By default, the experiment's own number.
    learning_seeds
        Also let each form learn on its own, at this many seeds.
    """
    from spiking.plots.reports.comparison import format_verdict

    overrides = options.collect_overrides(settings, config, size)
    job = prepare_job(experiment, overrides, seed=seed, input=input, start=start, protocol=protocol)
    directory = out or get_default_directory(f"compare-{job.experiment.name}")
    comparison = compare_job(job, trials, learning_seeds, jobs, directory, overwrite, figures)
    by_population = tuple(f"{name}." for name in comparison.by_population)
    options.print_metrics(
        {
            name: value
            for name, value in comparison.metrics.items()
            if not name.startswith(by_population) or name.endswith(".r_squared")
        }
    )
    print("", format_verdict(comparison), f"Report: {(directory / REPORT).absolute()}", sep="\n")
