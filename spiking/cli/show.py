"""``spiking show``"""

from spiking.cli import options
from spiking.workflows.describe import describe


def command(
    experiment: options.ExperimentName,
    word: str = "",
    /,
    *,
    projections: options.Flag = False,
    form: options.Form = None,
) -> None:
    """Describe an experiment and its parameters.

    Parameters
    ----------
    word
        List only the parameters or projections that mention it, such as `decay`.
    projections
        Describe the network: its populations, recordable variables, inputs and projections.
    """
    print(describe(experiment, word, projections=projections, form=form))
