"""The README's examples, run as written, and the manual's links."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md")), *sorted((ROOT / "results").glob("*.md"))]


def read_code_blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[0].read_text(), re.DOTALL)


def test_readme_examples_run_and_faster_inhibition_speeds_gamma(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = [
        shlex.split(line, comments=True) for block in read_code_blocks("sh") for line in block.splitlines()
    ]
    for program, *arguments in commands:
        if program == "spiking":
            cli(*arguments)
        else:
            assert (ROOT / program).exists()
    names = {}
    for block in read_code_blocks("python"):
        exec(block, names)
    fast = names["spiking"].load("runs/fast").metrics["match.peak_hz"]
    assert 30 < names["run"].metrics["match.peak_hz"] < fast - 3
    assert names["run"].versions["threads"] == 1
    assert Path("runs/fast/spikes.csv").exists() and Path("runs/first/run.h5").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    for path, heading in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
