"""``spiking run``"""

from spiking.cli import options
from spiking.io.storage.files import REPORT
from spiking.workflows.prepare import prepare_job
from spiking.workflows.run import execute_and_save, execute_in_default_directory


def command(
    experiment: options.ExperimentName,
    /,
    *,
    seed: options.Seed = 1,
    settings: options.Settings = None,
    config: options.Config = None,
    form: options.Form = None,
    size: options.Size = None,
    start: options.Start = None,
    input: options.Input = None,
    protocol: options.ProtocolFile = None,
    trials: int | None = None,
    record: options.Record = None,
    figures: options.Figures = "png",
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Run an experiment and write its report.

    Parameters
    ----------
    trials
        How often to repeat the --protocol.
    """
    job = prepare_job(
        experiment,
        options.collect_overrides(settings, config, size),
        seed=seed,
        form=form,
        input=input,
        start=start,
        protocol=protocol,
        record=record,
        trial_count=trials,
    )
    if out:
        directory, result = out, execute_and_save(job, out, overwrite=overwrite, figures=figures)
    else:
        directory, result = execute_in_default_directory(job, figures)
    options.print_metrics(result.metrics)
    print(f"\nReport: {(directory / REPORT).absolute()}")
