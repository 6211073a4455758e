"""The code in a stored result's key is found from imports."""

import sys

import pytest

from spiking.compilation.sources import find_dependencies
from spiking.workflows.prepare import prepare_job

FILES = {
    "lab/__init__.py": "from lab.claims import CLAIMS",
    "lab/protocol.py": """
from typing import TYPE_CHECKING
import scipy.signal
import helper
from . import cells
if TYPE_CHECKING:
    from lab.annotations import Cell

def simulate(job):
    from lab.claims_of_cells import SIZE
    job.program("lab.equations:build"), job.program(f"{__package__}.rate_equations:build")
    return "lab.figures:create_report"
""",
    "lab/cells.py": "from sibling import LAW",
    "sibling/__init__.py": "from sibling.laws import LAW",
}
DECIDING = [
    *(
        "lab/protocol.py",
        "lab/cells.py",
        "lab/claims_of_cells.py",
        "lab/equations.py",
        "lab/rate_equations.py",
    ),
    *("lab/fitted.npz", "lab/tables/weights.csv", "helper.py", "sibling/__init__.py", "sibling/laws.py"),
]
UNRELATED = [
    *(
        "lab/__init__.py",
        "lab/claims.py",
        "lab/figures.py",
        "lab/annotations.py",
        "lab/reader.py",
        "sibling/other.py",
    ),
    *("lab/README.md", "lab/runs/a.json", "lab/.a.swp", "notes.csv"),
]


def test_key_follows_imports_and_not_file_names(tmp_path, monkeypatch):
    for name in DECIDING + UNRELATED:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(FILES.get(name, ""))
    monkeypatch.syspath_prepend(tmp_path)

    def find_code():
        return find_dependencies(["lab.protocol"], unreferenced=["lab.figures"])

    def changes_key(name):
        before = find_code().compute_source_digest()
        (tmp_path / name).write_text(FILES.get(name, "") + "\n# edited")
        return find_code().compute_source_digest() != before

    assert [name for name in DECIDING + UNRELATED if changes_key(name)] == DECIDING
    assert find_code().get_library_versions().keys() == {"scipy"}


@pytest.mark.parametrize(
    "experiment", ["pglissom.train", "gridplacemap.learn", "smart.learning", "circuits.art"]
)
def test_key_of_learned_weights_holds_the_simulator_and_no_reader_or_figure(experiment):
    code = prepare_job(experiment, {}).find_dependencies()
    assert {
        "spiking.device.loops",
        "spiking.device/include/spiking_math.h",
        "spiking.device/templates/synapses.cpp",
    } <= code.files.keys()
    assert {"brian2", "numpy"} <= code.libraries
    assert any(name.startswith("networks.") and name.endswith("equations") for name in code.files)
    unrelated = ("spiking.io.tables", "spiking.io.readers", "spiking.plots", "spiking.cli")
    assert [
        name for name in code.files if name.startswith(unrelated) or name.endswith((".figures", ".claims"))
    ] == []
    assert ("networks.circuits.parts.laws" in code.files) == (experiment == "circuits.art")


def test_main_module_is_in_no_key_since_it_differs_in_a_worker(monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "__spec__", pytest.__spec__)
    assert find_dependencies(["__main__"]).files == {}
