"""``cpp_standalone`` with vector loops, unity builds, a build cache and checked execution."""

import os
import shlex
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import brian2
import numpy as np
from brian2 import Group, TimedArray, prefs
from brian2.core.variables import DynamicArrayVariable

from spiking.compilation.compiler import Binary
from spiking.compilation.process import run_binary
from spiking.compilation.toolchain import get_toolchain
from spiking.device.directories import acquire_project_directory, release_project_directory
from spiking.device.literals import NUMBERS_FILE
from spiking.device.project import compile_project
from spiking.device.sources import SourceDevice
from spiking.errors import SimulationError
from spiking.io.storage.writing import replace_file, report_storage_errors, report_write_errors
from spiking.progress import track_progress

_RUN_INFO_FILE = "last_run_info.txt"


class SpikingDevice(SourceDevice):
    """The device behind ``set_device("spiking")``, which takes the arguments of ``cpp_standalone``.

    It writes its project from its own templates, compiles it as one vectorised translation unit, caches
    the binary, and checks the input and output files of each run.

    Attributes
    ----------
    binary
        The last build, with its cache key and whether it was a cache hit. None before the first build.
    compiler_flags, linker_flags
        The flags that Brian2 selected for the last build.
    """

    def __init__(self) -> None:
        super().__init__()
        self.binary: Binary | None = None
        self.compiler_flags: list[str] = []
        self.linker_flags: list[str] = []

    def activate(self, build_on_run: bool = True, **options: Any) -> None:
        """Make this the active device. Raise ``BuildError`` if there is no C++ compiler."""
        get_toolchain()  # fail before the model is defined
        super().activate(build_on_run, **options)

    def build(self, directory: str | os.PathLike[str] | None = "output", *args: Any, **options: Any) -> None:
        """Generate, compile and run the project.

        Parameters
        ----------
        directory
            The project directory. A temporary directory is used if this is None, or if another process
            holds its lock.
        *args, **options
            As for ``CPPStandaloneDevice.build``.

        Raises
        ------
        InputError
            If the build would replace a file in a directory that is not a Brian2 project.
        BuildError
            If compilation fails.
        SimulationError
            If the run fails.
        """
        project = None if directory is None else acquire_project_directory(directory)
        settings = prefs.devices.cpp_standalone
        self.thread_count = settings.openmp_threads
        # The device's own loops need no OpenMP, and so one binary serves any number of threads.
        if self.thread_count > 0 and not self._has_foreign_code():
            settings.openmp_threads = 0
        try:
            with report_storage_errors(project or tempfile.gettempdir()):
                super().build(project, *args, **options)
        finally:
            settings.openmp_threads = self.thread_count

    def generate_makefile(
        self, writer: Any, compiler: str, compiler_flags: str, linker_flags: str, nb_threads: int, debug: bool
    ) -> None:
        linker_flags += " -pthread"
        super().generate_makefile(writer, compiler, compiler_flags, linker_flags, nb_threads, debug)
        shared_flags = ["-fopenmp"] * (nb_threads > 0) + ["-g", "-DDEBUG"] * debug
        self.compiler_flags = shlex.split(compiler_flags) + shared_flags
        self.linker_flags = shlex.split(linker_flags) + shared_flags

    def compile_source(self, directory: str, compiler: str, debug: bool, clean: bool) -> None:
        """Compile the project, or find it in the build cache, and copy the binary to ``directory``."""
        start_time = time.time()
        self.binary = compile_project(self, Path(directory))
        replace_file(Path(directory, "main"), self.binary.path.read_bytes(), executable=True)
        self.timers["compile"] = {"clean": 0.0 if clean else None, "make": time.time() - start_time}

    def run(
        self,
        directory: str | None = None,
        results_directory: str | None = None,
        with_output: bool = True,
        run_args: Any = None,
    ) -> None:
        """Run the compiled binary, and check that its results are complete.

        Parameters
        ----------
        directory
            The project directory. The default is that of the last build.
        results_directory
            The directory for the results, relative to the project directory.
        with_output
            Whether to show the binary's standard output. Otherwise it is written to ``stdout.txt``.
        run_args
            A mapping from group variables and ``TimedArray`` objects to values, or a list of
            ``"group.variable=value"`` strings.

        Raises
        ------
        SimulationError
            If the binary fails, or an input or output file is missing or truncated.
        TypeError
            If ``results_directory`` is absolute, or a key of ``run_args`` has another type.
        """
        project = Path(directory or self.project_dir).absolute()
        if results_directory is not None:
            if Path(results_directory).is_absolute():
                raise TypeError(
                    f"results_directory must be a relative path; got results_directory={results_directory!r}."
                )
            self.results_dir = f"{project / results_directory}{os.sep}"
        results_path = Path(self.results_dir)
        arguments = self._build_arguments(run_args or [], project)
        self._check_inputs(project)

        # Until this run has passed its checks, neither its files nor an earlier run's count as results.
        self.has_been_run = False
        with report_write_errors(results_path):
            results_path.mkdir(parents=True, exist_ok=True)
            (results_path / _RUN_INFO_FILE).unlink(missing_ok=True)
        settings = prefs.devices.cpp_standalone
        command = [settings.run_cmd_unix] if isinstance(settings.run_cmd_unix, str) else settings.run_cmd_unix
        start_time = time.time()
        with ExitStack() as stack:
            write_stdout = None
            if not with_output:
                stack.enter_context(report_storage_errors(results_path / "stdout.txt"))
                write_stdout = stack.enter_context((results_path / "stdout.txt").open("w")).write
            run_binary(
                [*command, "--results_dir", self.results_dir, *arguments],
                project,
                stack.enter_context(
                    track_progress("Simulating", visible=with_output and not self.report_func)
                ),
                stdout=write_stdout,
                environment={**settings.run_environment_variables, **self.run_environment_variables},
            )
        self.timers["run_binary"] = time.time() - start_time
        self._check_outputs(results_path)
        self.has_been_run = True
        self._warn_of_invalid_states()

    def delete(self, code: bool = True, data: bool = True, *args: Any, **options: Any) -> None:
        """Release the project directory and delete its generated files, as ``cpp_standalone`` does."""
        if self.project_dir is not None and code:
            release_project_directory(self.project_dir)
        super().delete(code, data, *args, **options)

    def data_files_to_delete(self) -> list[str]:
        """Return Brian2's list without the spike queues, which this device does not save."""
        return [name for name in super().data_files_to_delete() if Path(name).exists()]

    def code_files_to_delete(self) -> list[str]:
        """Return Brian2's list without the user's sources and the files that only ``make`` writes."""
        user_sources = self.writer.source_files - self.writer.generated_files
        user_files = {
            Path(name).with_suffix(suffix) for name in user_sources for suffix in (".cpp", ".o", ".d")
        }
        names = {*super().code_files_to_delete(), NUMBERS_FILE} - user_sources
        return [
            name for name in names if Path(name) not in user_files and Path(self.project_dir, name).exists()
        ]

    def _build_arguments(self, run_args: Any, project: Path) -> list[str]:
        self.run_args_arrays.clear()
        arguments = run_args
        if isinstance(run_args, Mapping):
            arguments = [self._format_argument(target, value, project) for target, value in run_args.items()]
        overridden_names = {argument.partition("=")[0] for argument in arguments}
        for variable in self.array_cache:
            with suppress(ReferenceError, AttributeError):  # the owner may have been a temporary subgroup
                if f"{variable.owner.name}.{variable.name}" in overridden_names:
                    self.array_cache[variable] = None
        for clock in self.clocks:
            self.array_cache[clock.variables["t"]] = None
        return arguments

    def _format_argument(self, target: Any, value: Any, project: Path) -> str:
        if isinstance(target, TimedArray):
            name, text, filename, values = self._prepare_timed_array_run_arg(target, value)
        elif isinstance(target, brian2.core.variables.VariableView):
            name, text, filename, values = self._prepare_variableview_run_arg(target, value)
        else:
            raise TypeError(
                f"Each key of run_args must be a group's variable or a TimedArray; got {target!r}."
            )
        if filename:
            replace_file(project / "static_arrays" / filename, np.ascontiguousarray(values).data)
            self.run_args_arrays.append(filename)
        return f"{name}={text}"

    def _check_inputs(self, project: Path) -> None:
        for name, values in self.static_arrays.items():
            _check_size(project / "static_arrays" / name, values.nbytes, "input")

    def _check_outputs(self, results_path: Path) -> None:
        for variable in self.arrays:
            if not isinstance(variable, DynamicArrayVariable):
                size = variable.size * np.dtype(variable.dtype).itemsize
                _check_size(results_path / self.get_array_filename(variable), size, "output")
        try:
            self._last_run_time, self._last_run_completed_fraction = map(
                float, (results_path / _RUN_INFO_FILE).read_text().split()
            )
        except OSError, ValueError:
            raise SimulationError(
                f"The simulation did not write {str(results_path / _RUN_INFO_FILE)!r}, "
                "so its results are incomplete."
            ) from None

    def _warn_of_invalid_states(self) -> None:
        groups = {}
        for variable in self.arrays:
            with suppress(ReferenceError):
                if isinstance(variable.owner, Group):
                    groups[variable.owner.name] = variable.owner
        for group in groups.values():
            group._check_for_invalid_states()


def _check_size(path: Path, expected_bytes: int, role: str) -> None:
    if not path.is_file() or path.stat().st_size != expected_bytes:
        raise SimulationError(
            f"The simulation's {role} file {str(path)!r} is missing or truncated; "
            f"expected {expected_bytes} bytes. Check the disk and build again."
        )
