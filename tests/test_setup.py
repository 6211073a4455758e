"""scripts/setup, with stub interpreters and a stub uv that log their arguments."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
VERSION = (ROOT / ".python-version").read_text().strip()
PYTHON_STUB = """#!/bin/bash
[ "$1" = --version ] && echo "Python {version}.1" && exit
echo "{version} $*" >> "$LOG"
if [ "$2" = venv ]; then
  mkdir -p "$3/bin"; : > "$3/pyvenv.cfg"; cp "$0" "$3/bin/python"; cp "$0" "$3/bin/pip"
fi
"""


def write_executable(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def run_setup(tmp_path):
    """A function that runs the script where ``python3`` is newer than the required version."""
    for name in ("scripts/setup", ".python-version", "pyproject.toml"):
        (tmp_path / "a clone" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / "a clone" / name)
    write_executable(tmp_path / "bin/python3", PYTHON_STUB.format(version="3.99"))
    for tool in ("bash", "cmp", "cp", "date", "dirname", "mkdir", "mktemp", "mv", "rm"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))

    def run_script():
        environment = {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path), "LOG": str(tmp_path / "log")}
        command = [tmp_path / "a clone/scripts/setup"]
        process = subprocess.run(command, env=environment, capture_output=True, text=True)
        return process, (tmp_path / "log").read_text().splitlines()

    return run_script


@pytest.mark.parametrize("location", [f"bin/python{VERSION}", f".pyenv/versions/{VERSION}.2/bin/python3"])
def test_setup_selects_required_python_and_installs_once(run_setup, tmp_path, location):
    write_executable(tmp_path / location, PYTHON_STUB.format(version=VERSION))
    process, log = run_setup()
    assert process.returncode == 0, process.stderr
    assert [line.split()[:3] for line in log] == [[VERSION, "-m", "venv"], [VERSION, "-m", "pip"]]
    assert run_setup()[1] == log


def test_setup_gets_missing_python_with_uv(run_setup, tmp_path):
    write_executable(tmp_path / "downloaded", PYTHON_STUB.format(version=VERSION))
    write_executable(
        tmp_path / "bin/uv", '#!/bin/bash\necho "uv $*" >> "$LOG"\n~/downloaded -m venv "${@: -1}"'
    )
    process, log = run_setup()
    assert process.returncode == 0, process.stderr
    assert log[0].startswith("uv venv") and f"--python {VERSION} " in log[0]
    assert log[-1].startswith(f"{VERSION} -m pip install")


def test_setup_without_python_or_uv_prints_one_line(run_setup, tmp_path):
    process, _ = run_setup()
    [message] = process.stderr.splitlines()
    assert (process.returncode, process.stdout) == (1, "")
    assert f"uv python install {VERSION}" in message
    assert not (tmp_path / "a clone/.venv").exists()


def test_setup_keeps_environment_of_other_python_as_backup(run_setup, tmp_path):
    write_executable(tmp_path / f"bin/python{VERSION}", PYTHON_STUB.format(version=VERSION))
    write_executable(tmp_path / "a clone/.venv/bin/python", PYTHON_STUB.format(version="3.11"))
    (tmp_path / "a clone/.venv/pyvenv.cfg").write_text("old")
    process, log = run_setup()
    assert process.returncode == 0, process.stderr
    assert log[-1].startswith(f"{VERSION} -m pip install")
    assert [path.read_text() for path in tmp_path.glob("a clone/.venv-*/pyvenv.cfg")] == ["old"]
