"""The output directory of Kilosort, with Phy's curation."""

import re
from pathlib import Path

import numpy as np

from spiking.io.formats.assembly import create_format
from spiking.io.formats.content import Cells, Content
from spiking.io.formats.source import Source
from spiking.io.readers.dataset import number_cells
from spiking.io.readers.variables import read_variables
from spiking.io.tables.table import NoRowsError, read_table, read_text

_TIMES_FILE = "spike_times.npy"
_CLUSTER_FILES = ("spike_clusters.npy", "spike_templates.npy")
_GROUP_FILES = ("cluster_group.tsv", "cluster_groups.csv", "cluster_KSLabel.tsv")
_SAMPLE_RATE = re.compile(r"^\s*sample_rate\s*=\s*[a-z.\d]*?\(?([1-9]\d*\.?\d*(e\+?\d)?)\)?\s*(#|$)", re.M)


def _is_phy(source: Source) -> bool:
    is_member = source.path.name in (_TIMES_FILE, "params.py") and (source.directory / "params.py").is_file()
    return (source.path.is_dir() or is_member) and (source.directory / _TIMES_FILE).is_file()


def _describe_phy(source: Source) -> Content:
    clock = source.clock

    def find_file(*names: str) -> Path | None:
        return next((source.directory / name for name in names if (source.directory / name).is_file()), None)

    def read_vector(*names: str) -> np.ndarray:
        return np.ravel(next(iter(read_variables(find_file(*names) or source.directory / names[0]).values())))

    # params.py is read as text. Importing it, as Phy does, would execute its code.
    if (settings_file := find_file("params.py")) and (match := _SAMPLE_RATE.search(read_text(settings_file))):
        clock = clock.with_rate(float(match[1]), "params.py")
    samples, clusters = read_vector(_TIMES_FILE), read_vector(*_CLUSTER_FILES)
    if len(samples) != len(clusters):
        raise clock.create_error(
            f"it has {len(samples)} spike times and {len(clusters)} cluster numbers. Export again."
        )
    rate = clock.get_rate(_TIMES_FILE)
    indices, labels = number_cells(clusters)
    groups_by_id = _read_groups(groups_file) if (groups_file := find_file(*_GROUP_FILES)) else {}
    groups = [groups_by_id.get(float(label)) or "unsorted" for label in labels]
    cells = Cells(labels, groups, lambda k: (indices, samples / rate), (), {"noise"}, rate)
    return Content(cells=cells)


def _read_groups(path: Path) -> dict[float, str]:
    try:
        table = read_table(path)
    except NoRowsError:
        return {}
    numeric_columns = [k for k in range(table.width) if table.is_numeric(k)]
    label_columns = table.find_columns("group") or [k for k in range(table.width) if k not in numeric_columns]
    ids = table.read_numbers((table.find_columns("(cluster ?)?id") or numeric_columns or [0])[0])
    labels = [label.lower() for column in label_columns[:1] for label in table.read_strings(column)]
    return dict(zip(ids.tolist(), labels, strict=False))


PHY = create_format("Phy or Kilosort", _is_phy, _describe_phy)
