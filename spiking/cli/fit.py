"""``spiking fit``"""

from pathlib import Path

from spiking.cli import options
from spiking.io.storage.files import REPORT
from spiking.workflows import fit


def command(
    experiment: options.ExperimentName,
    /,
    *,
    target: options.Repeatable = None,
    free: options.Repeatable = None,
    seeds: str = ",".join(map(str, fit.DEFAULT_SEEDS)),
    test_seeds: str = ",".join(map(str, fit.DEFAULT_TEST_SEEDS)),
    generations: int = fit.DEFAULT_GENERATIONS,
    tolerance: str = fit.DEFAULT_TOLERANCE,
    jobs: options.Jobs = None,
    scheduler: str | None = None,
    settings: options.Settings = None,
    config: options.Config = None,
    form: options.Form = None,
    size: options.Size = None,
    start: options.Start = None,
    input: options.Input = None,
    protocol: options.ProtocolFile = None,
    figures: options.Figures = "png",
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Search parameters for target metrics. Repeat the command to resume.

    Parameters
    ----------
    target
        METRIC=VALUE, or METRIC=LOW:HIGH with either end left open. Repeatable.
    free
        A parameter or scale.* factor to search, as NAME or NAME=LOW:HIGH. Repeatable.
    seeds
        Each candidate runs at all of these.
    test_seeds
        The result is reported on these, which the search never sees.
    generations
        The most that the search takes.
    tolerance
        The relative error within which a target counts as met.
    scheduler
        The address of a Dask scheduler, whose workers then do the runs.
    """
    plan = fit.plan_fit(
        experiment,
        options.collect_overrides(settings, config, size),
        options.parse_assignments("--target", target or (), "match.peak_hz=45"),
        {
            name.strip(): interval or None
            for name, _, interval in (item.partition("=") for item in free or ())
        },
        None,
        options.parse_seeds(seeds),
        options.parse_seeds(test_seeds),
        generations,
        tolerance,
        form=form,
        input=input,
        start=start,
        protocol=protocol,
    )
    directory = out or Path("runs", f"fit-{experiment}-{plan.key[:6]}")
    result = fit.run_fit(plan, jobs, scheduler, directory, overwrite=overwrite, figures=figures)
    options.print_metrics(result.metrics)
    print(f"\n{result.describe_result()}")
    print(
        f"For --config: {(directory / fit.CONFIG_FILE).absolute()}\nReport: {(directory / REPORT).absolute()}"
    )
