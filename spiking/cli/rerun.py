"""``spiking rerun``"""

from pathlib import Path

from spiking.cli import options
from spiking.errors import SimulationError
from spiking.workflows.rerun import repeat_run


def command(
    run: Path,
    /,
    *,
    figures: options.Figures = "png",
    out: Path | None = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Run a saved run again from what it holds. Exits with 1 unless it comes out the same.

    Parameters
    ----------
    run
        The directory of a finished run.
    out
        A directory for the new run and its report. By default it is only compared.
    """
    repeated, difference = repeat_run(run, None, out, overwrite=overwrite, figures=figures)
    if difference:
        raise SimulationError(difference)
    print(f"{repeated.experiment} at seed {repeated.seed} gave the same spikes, rates, traces and weights.")
