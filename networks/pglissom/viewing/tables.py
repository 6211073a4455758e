"""The extra tables of ``spiking export --to csv``."""

from collections.abc import Iterator

import numpy as np

from networks.pglissom.viewing.displays import NO_ELEMENT
from spiking.experiment import Table
from spiking.result import Run


def create_tables(run: Run) -> dict[str, Table]:
    """Return ``mua.csv``, the spikes of each element's region in each analysed step. A rate form has none.

    A picture adds ``elements.csv``, with positions in its own pixels from its lower left corner.
    """
    header = "condition", "trial", "element", "contour", "step", "spikes"
    tables: dict[str, Table] = {"mua.csv": (header, _iterate_rows(run))} if run.form == "spiking" else {}
    if "picture" in run.input:
        tables["elements.csv"] = ("element", "x_px", "y_px", "angle_deg", "group"), _iterate_elements(run)
    return tables


def _iterate_elements(run: Run) -> Iterator[tuple[float, ...]]:
    """Yield each element of a picture, with the number of its ``input.group-N`` metric or else 0."""
    groups = {
        int(index): int(name.removeprefix("input.group-"))
        for name, members in run.metrics.items()
        if name.startswith("input.group-")
        for index in str(members).split()
    }
    zoom = run.input["source_size"].max() / run.input["picture_size"].max()
    for index, row in enumerate(run.input["picture_elements"] * [zoom, zoom, 180 / np.pi]):
        yield index, *row.round(2).tolist(), groups.get(index, 0)


def _iterate_rows(run: Run) -> Iterator[tuple[str | int, ...]]:
    for name, recording in run.conditions.items():
        mua, steps = recording.arrays["mua"], recording.arrays["analysed_steps"].tolist()
        indices = recording.arrays.get("element_indices", np.indices(mua.shape[:2])[1])
        for trial, slot in np.argwhere(indices != NO_ELEMENT).tolist():
            keys = name, trial, int(indices[trial, slot]), int(recording.arrays["contour"][slot])
            yield from ((*keys, *pair) for pair in zip(steps, mua[trial, slot].tolist(), strict=True))
