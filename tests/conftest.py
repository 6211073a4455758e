import gc
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    """Exempt the imported libraries from garbage collection, which Brian2 triggers for each run."""
    gc.collect()
    gc.freeze()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """Under ``--dist loadfile``, give all of a model's files to one worker.

    Otherwise each worker repeats the model's session fixtures, and waits while another compiles its programs.
    """
    from xdist.scheduler import LoadFileScheduling

    class ModelScheduling(LoadFileScheduling):
        def _split_scope(self, nodeid):
            path = super()._split_scope(nodeid)
            return path.rpartition("/")[0] if path.startswith("tests/networks/") else path

    return ModelScheduling(config, log) if config.getvalue("dist") == "loadfile" else None


@pytest.fixture(scope="session")
def shared_data():
    """The directory of public recordings, which are not part of the repository."""
    directory = Path(os.environ.get("SPIKING_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not directory.is_dir():
        pytest.skip("the public recordings are absent; set SPIKING_TEST_DATA to their directory")
    return directory


@pytest.fixture
def limit_file_size():
    """A context in which this process and its children cannot write past ``byte_count``, as ``ulimit -f``."""

    @contextmanager
    def apply_limit(byte_count):
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    return apply_limit


class Lab:
    """Observes and blocks the steps of ``toy_lab/toy_model.py``, and starts processes that run it."""

    def __init__(self, directory):
        self.log, self.gates, self.processes = directory / "log", directory, []
        self.log.touch()

    def read_steps(self):
        return [line.split()[0] for line in self.log.read_text().splitlines()]

    def block_step(self, step):
        (self.gates / step).touch()

    def release_step(self, step):
        (self.gates / step).unlink()

    def wait_for_step(self, step):
        """Wait until a step begins, and return the id of its process."""
        self.wait_until(lambda: step in self.read_steps())
        return int(self.log.read_text().splitlines()[self.read_steps().index(step)].split()[1])

    def wait_until(self, condition):
        deadline = time.monotonic() + 180
        while not condition():
            assert time.monotonic() < deadline, f"still waiting, after the steps {self.read_steps()}"
            time.sleep(0.05)

    def start_python(self, *arguments, **options):
        """Start Python with these arguments, in a process group of its own that ends with the test."""
        command = [sys.executable, *map(str, arguments)]
        self.processes.append(subprocess.Popen(command, start_new_session=True, text=True, **options))
        return self.processes[-1]

    def start_command(self, *arguments):
        # A test run that was started in the background would pass on its ignored SIGINT.
        script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        script += "from spiking.cli.app import main; raise SystemExit(main())"
        return self.start_python("-c", script, *arguments, stderr=subprocess.PIPE)


@pytest.fixture
def toy_lab(tmp_path, tmp_path_factory, monkeypatch):
    """Registers the model ``toy`` as an installed package would, and works in an empty directory."""
    package = Path(__file__).parent / "toy_lab"
    lab = Lab(tmp_path_factory.mktemp("lab"))
    monkeypatch.syspath_prepend(package)
    monkeypatch.setenv("PYTHONPATH", str(package), prepend=os.pathsep)
    monkeypatch.setenv("TOY_LOG", str(lab.log))
    monkeypatch.setenv("TOY_GATES", str(lab.gates))
    monkeypatch.chdir(tmp_path)
    yield lab
    for process in lab.processes:
        with process, suppress(ProcessLookupError):
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def run_command(arguments):
    from spiking.cli.app import main  # the device's tests also run where the command line is not installed

    return main([str(argument) for argument in arguments])


@pytest.fixture
def cli(capsys):
    """A function that runs a command, checks its exit status, and returns its standard output."""

    def run_and_capture(*arguments, status=0):
        actual_status = run_command(arguments)
        output = capsys.readouterr()
        assert actual_status == status, output
        return output.out

    return run_and_capture


@pytest.fixture
def refusal(capsys):
    """A function that runs a command that must fail with one line, and returns that line."""

    def capture_error(*arguments):
        assert run_command(arguments) == 1
        [message] = capsys.readouterr().err.splitlines()
        return message

    return capture_error
