"""``spiking sweep``"""

from pathlib import Path

from spiking.cli import options
from spiking.io.storage.files import REPORT
from spiking.workflows.sweep import TABLE, run_and_save_sweep
from spiking.workflows.sweep_plan import plan_sweep


def command(
    experiment: options.ExperimentName,
    /,
    *,
    vary: options.Repeatable = None,
    perturb: str | None = None,
    samples: int | None = None,
    free: options.Repeatable = None,
    claims: str | None = None,
    seeds: str = "1",
    jobs: options.Jobs = None,
    scheduler: str | None = None,
    settings: options.Settings = None,
    config: options.Config = None,
    form: options.Form = None,
    size: options.Size = None,
    start: options.Start = None,
    input: options.Input = None,
    protocol: options.ProtocolFile = None,
    record: options.Record = None,
    keep_spikes: options.Flag = False,
    plot: options.Repeatable = None,
    figures: options.Figures = "png",
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Run an experiment over a grid of parameters and seeds. Repeat the command to resume.

    Parameters
    ----------
    vary
        NAME=A,B,C, each with its unit: duration=200ms,400ms. START:STOP:STEP is a range that includes its
        stop. Repeat the option for a grid.
    perturb
        In place of --vary: draw the parameters within this share of their values, such as 10%.
    samples
        The number of draws. By default, 64.
    free
        A parameter to draw, a pattern, or an origin such as calibrated. Repeatable. By default, nearly all.
    claims
        The claims whose checks to evaluate on each draw, as a pattern. By default all; '' is none.
    seeds
        Such as 1-10 or 1,2,5.
    scheduler
        The address of a Dask scheduler, whose workers then do the runs.
    keep_spikes
        Save every run whole, under runs/ in the result.
    plot
        A metric to draw, or a pattern such as '*.peak_hz'. Repeatable. By default, those that change most.
    """
    vary_values = options.parse_assignments("--vary", vary or (), "duration=200ms,400ms")
    configured = options.collect_overrides(None, config, None)
    overrides = {name: value for name, value in configured.items() if name not in vary_values}
    overrides |= options.collect_overrides(settings, None, size)
    plan = plan_sweep(
        experiment,
        overrides,
        vary_values,
        options.parse_seeds(seeds),
        form=form,
        input=input,
        start=start,
        protocol=protocol,
        record=record,
        keep_spikes=keep_spikes,
        perturb=perturb,
        samples=samples,
        free=free,
        claims=claims,
    )
    directory = out or Path("runs", f"sweep-{experiment}-{plan.key[:6]}")
    sweep = run_and_save_sweep(
        plan, directory, jobs, scheduler, plot=plot or (), figures=figures, overwrite=overwrite
    )
    print(f"{len(sweep.rows)} runs, of which {sweep.reused} were already finished.")
    if sweep.errors:
        print(f"{len(sweep.errors)} FAILED; the table's last column says why. The first: {sweep.errors[0]}")
    if sweep.robustness:
        print(sweep.robustness)
    print(f"Table:  {(directory / TABLE).absolute()}\nReport: {(directory / REPORT).absolute()}")
