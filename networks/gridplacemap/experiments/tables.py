"""The tables that ``spiking export --to csv`` adds."""

import numpy as np

from networks.gridplacemap.experiments.scores import get_scores
from spiking.experiment import Table
from spiking.result import Run

_CELL_SCORES = ("gridness", "spacing_cm", "information_bits", "orientation_deg", "stability", "mean_rate_hz")


def create_position_table(run: Run) -> Table:
    rows = (
        (condition, round(time, 9), round(x, 4), round(y, 4))
        for condition, recording in run.conditions.items()
        for trace in [recording.traces["position"]]
        for time, x, y in zip(trace.times.tolist(), *trace.values.tolist(), strict=True)
    )
    return ("condition", "time_s", "x_cm", "y_cm"), rows


def create_tables(run: Run) -> dict[str, Table]:
    score_rows = (
        (condition, name, cell, *values)
        for condition, recording in run.conditions.items()
        for name in recording.rates
        if f"{name}.maps" in recording.arrays
        for cell, values in enumerate(
            np.transpose([get_scores(recording, name, score)[-1] for score in _CELL_SCORES]).tolist()
        )
    )
    return {
        "positions.csv": create_position_table(run),
        "scores.csv": (("condition", "population", "cell", *_CELL_SCORES), score_rows),
    }
