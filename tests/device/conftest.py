import gc
import os
import subprocess
import sys
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path

import brian2
import pytest
from brian2.devices.device import all_devices

import spiking.device  # noqa: F401


@contextmanager
def open_simulator(root):
    """Yield a function that simulates a model under ``root``, and restore Brian2's state afterwards.

    ``define_model()`` runs a network and returns a function that reads its results. ``optimize=False``
    compiles the same source faster, for tests that do not depend on the compiler's optimisations.
    """
    preferences = dict(brian2.prefs)
    cpp = brian2.prefs.codegen.cpp
    # The defaults contain sys.prefix, which would prevent two environments from sharing cached binaries.
    cpp.include_dirs, cpp.library_dirs, cpp.runtime_library_dirs = [], [], []
    default_flags = cpp.extra_compile_args_gcc

    def simulate(define_model, device="spiking", directory="project", optimize=True, **options):
        brian2.set_device("runtime")
        all_devices["spiking"].reinit()
        brian2.start_scope()
        gc.collect()  # frees the earlier objects' names
        if device == "numpy":
            brian2.prefs.codegen.target = "numpy"
            read_results = define_model()
            return deepcopy(read_results())  # a monitor's arrays are freed with it
        cpp.extra_compile_args_gcc = default_flags if optimize else [*default_flags, "-O0"]
        brian2.set_device("spiking", build_on_run=False)
        read_results = define_model()
        brian2.device.build(root / directory, **options)
        return read_results()

    try:
        yield simulate
    finally:
        all_devices["spiking"].reinit()
        brian2.set_device("runtime")
        brian2.prefs.update(preferences)


@pytest.fixture
def simulate(tmp_path):
    """The function of ``open_simulator``, with its projects in ``tmp_path``."""
    with open_simulator(tmp_path) as simulate_model:
        yield simulate_model


@pytest.fixture(scope="session")
def simulate_once(tmp_path_factory):
    """Like ``simulate``, for fixtures of a wider scope. The device is reset after each call."""

    def simulate_and_reset(*arguments, **options):
        with open_simulator(tmp_path_factory.mktemp("device")) as simulate_model:
            return simulate_model(*arguments, **options)

    return simulate_and_reset


@pytest.fixture
def cache_root(tmp_path, monkeypatch):
    """An empty cache."""
    monkeypatch.setenv("SPIKING_CACHE", str(tmp_path / "the cäche"))
    return tmp_path / "the cäche"


@pytest.fixture
def start_script(tmp_path):
    """A function that starts a Python script in ``tmp_path``, in a new process group."""
    processes = []

    def start_process(script, **environment):
        processes.append(
            subprocess.Popen(
                [sys.executable, "-c", script],
                cwd=tmp_path,
                env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])} | environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
        )
        return processes[-1]

    yield start_process
    for process in processes:
        process.kill()
        process.communicate()
