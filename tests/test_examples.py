"""The example package and the notebooks, used as a reader would use them."""

import json
import math
import os
import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest
from nbclient import NotebookClient

import spiking

EXAMPLES = Path(__file__).parents[1] / "examples"
CHECKS = {
    "run-a-simulation": """
assert 30 <= run.metrics["match.peak_hz"] <= 70 and 13 <= run.metrics["mismatch.peak_hz"] < 30
assert sweep.table["match.relay_hz"].diff().max() < 0""",
    "measure-synchrony": """
assert abs(rhythms["locked"].peak_hz - 40) < 0.5 and rhythms["random"].band is None
assert abs(locking.ppc - 0.16) < 0.03""",
    "compare-rates-with-spikes": "assert table['spiking_hz'].max() > 0 and len(comparison.trials) == 2",
}
BARS = {"run-a-simulation": ["Simulating", "Sweeping.*(33|67)%"], "compare-rates-with-spikes": ["Comparing"]}


def test_separate_package_registers_from_its_wheel(cli, tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=EXAMPLES / "own-model", check=True, capture_output=True)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    monkeypatch.syspath_prepend(tmp_path / "installed")
    monkeypatch.chdir(tmp_path)
    assert "fireflies.flash" in cli("list")
    cli("run", "fireflies.flash", "--set", "coupling=0")
    assert Path("runs/fireflies.flash/raster.png").exists()
    period = 0.002 + 0.020 * math.log(1.5 / 0.5)
    assert spiking.load("runs/fireflies.flash").metrics["rate_hz"] == pytest.approx(1 / period, rel=0.01)
    assert "1 of 1 claims pass" in cli("reproduce", "fireflies", "--jobs", 1)


def test_manual_quotes_the_example_verbatim():
    page = (EXAMPLES.parent / "docs" / "own-model.md").read_text()
    source = "".join(
        file.read_text() for file in (EXAMPLES / "own-model").glob("**/*.*") if file.suffix != ".pyc"
    )
    blocks = [block.split("\n", 1) for block in page.split("```")[1::2]]
    quoted = [code for language, code in blocks if language in ("python", "toml")]
    assert quoted
    assert [code for code in quoted if code not in source] == []


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.ipynb")), ids=lambda path: path.stem)
def test_notebook_runs_and_shows_figures_and_progress(path, tmp_path, monkeypatch):
    """Stock Brian2's standalone progress never reaches a notebook."""
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "store notebooks without their outputs"
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS[path.stem]))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    outputs = []

    class RecordingClient(NotebookClient):
        def process_message(self, message, *arguments):
            outputs.append(json.dumps(message["content"].get("data", {}), ensure_ascii=False))
            return super().process_message(message, *arguments)

    RecordingClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert any("image/png" in output for output in outputs)
    for bar in BARS.get(path.stem, ()):
        assert any(re.search(bar, output) for output in outputs)
