"""``spiking export``"""

from pathlib import Path
from typing import Literal

from spiking.cli import options
from spiking.workflows.export import export


def command(
    run: Path,
    /,
    *,
    to: Literal["csv", "nwb"] = "csv",
    out: Path | None = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a saved run in another format.

    Parameters
    ----------
    run
        The directory of a finished run.
    to
        The format.
    out
        Where the files go. By default, beside the run.
    """
    print(*export(run, to, out=out, overwrite=overwrite), sep="\n")
