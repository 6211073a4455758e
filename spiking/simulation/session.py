"""One live process of a compiled program. ``device/include/spiking_program.h`` is the other side."""

import os
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from spiking.compilation.process import BinaryProcess
from spiking.errors import InputError, SimulationError, create_unknown_name_error
from spiking.io.storage.writing import report_storage_errors
from spiking.progress import track_progress
from spiking.result import Arrays

if TYPE_CHECKING:
    from spiking.simulation.program import Program

type Seed = int | Sequence[int]

MAX_RECORDED_BYTES = 4e9
_KEEP_SIZE = _KEEP_SEED = -1


class NonFiniteError(SimulationError):
    """Element ``index`` of ``variable`` was NaN or infinite when the run ended."""

    def __init__(self, variable: str, index: int) -> None:
        super().__init__(variable, index)
        self.variable, self.index = variable, index

    def __str__(self) -> str:
        return (
            f"The simulation became unstable: {self.variable}[{self.index}] is not finite. "
            "Use a smaller time step or less extreme parameters."
        )


@dataclass(frozen=True, eq=False)
class Assignment:
    """Sets ``array[indices] = values[k]`` before the step nearest to ``times[k]``.

    ``times`` ascend. ``values`` has a row for each time, with one column or one for each index.
    """

    array: str
    indices: ArrayLike
    times: ArrayLike
    values: ArrayLike


@dataclass(frozen=True, eq=False)
class Probe:
    """Samples ``array[indices]`` before a step, and after that step's assignments."""

    array: str
    indices: ArrayLike
    rows: ArrayLike | None = None
    """The output row to which each element is added. By default each has its own."""
    is_average: bool = False
    """Give the mean over each interval's steps, so that fast changes do not alias."""


class Session:
    """Runs a program several times in one process. The state carries over, and the monitors are emptied.

    Assignments and probes are served by the run loop, so they compile nothing. Their times count from the
    start of the session. ``probes`` pairs each probe with its interval in seconds.
    """

    def __init__(self, program: Program, probes: Sequence[tuple[Probe, float]] = ()) -> None:
        self.program, self.elapsed = program, 0.0
        self.samples: list[list[np.ndarray]] = [[] for _ in probes]
        """For each probe, each run's samples as rows x time."""
        self._probes, self._clock_time, self._has_run = probes, 0.0, False
        self._clock_steps: dict[str, float] = {}
        resources = ExitStack()
        self.close = weakref.finalize(self, resources.close)
        with report_storage_errors(Path(tempfile.gettempdir(), "<simulation input>")):
            self._request_descriptor, self._reply_descriptor = descriptors = [
                resources.enter_context(tempfile.TemporaryFile(buffering=0)).fileno()  # noqa: SIM115
                for _ in range(2)
            ]
        reply_name = Path(tempfile.gettempdir(), "<simulation output>")  # for error messages
        command: list[str | Path] = [program.directory / "main", *map(str, descriptors), reply_name]
        process = BinaryProcess(command, program.directory, descriptors=descriptors, serves_requests=True)
        self._process = resources.enter_context(closing(process))

    def run(
        self,
        duration: float,
        seed: Seed | None,
        inputs: Mapping[str, ArrayLike],
        outputs: Sequence[str],
        *,
        assignments: Sequence[Assignment] = (),
        restart_clock: bool = False,
    ) -> Arrays:
        """Run as ``Program.run`` does, from where the last run ended.

        A ``seed`` of None continues the random stream. ``restart_clock`` sets the equations' ``t`` to 0,
        which a new ``dt`` needs. Wiring can be given in the first run only.
        """
        steps = {name: float(np.asarray(dt)) for name, dt in inputs.items() if name.endswith(".dt")}
        self._clock_steps |= steps
        self._check_monitor_size(duration)
        start = 0.0 if restart_clock else self._clock_time
        assignments = [each for each in assignments if np.size(each.indices) and np.size(each.times)]
        probes = () if self._has_run else self._probes
        records = list(self._convert_inputs(inputs))
        with self._open_request(outputs) as request:
            _write_integers(request, True)
            times = start, duration, self.elapsed, self._clock_steps.get("defaultclock.dt", 1e-9)
            request.write(np.array(times, np.float64).data)
            state = _KEEP_SEED if seed is None else np.random.SeedSequence(seed).generate_state(1)[0]
            _write_integers(request, state, len(records))
            for name, new_size, values in records:
                _write_integers(request, self._get_layout(name)["index"], new_size, values.size)
                request.write(values.data)
            _write_integers(request, len(assignments))
            for assignment in assignments:
                self._write_assignment(request, assignment)
            _write_integers(request, len(probes))
            for probe, interval in probes:
                self._write_probe(request, probe, interval)
        self._has_run = True
        self._clock_time, self.elapsed = round(start + duration, 12), round(self.elapsed + duration, 12)
        with self._open_reply() as reply:
            self.program.timing.loop_s += float(_read_values(reply, "float64", 1)[0])
            array_index, element_index = _read_values(reply, "int64", 2)
            if array_index >= 0:
                raise NonFiniteError(list(self.program.manifest["arrays"])[array_index], int(element_index))
            for samples in self.samples:
                samples.append(_read_matrix(reply, "float64").T)
            return self._read_outputs(reply, outputs)

    def read(self, outputs: Sequence[str]) -> Arrays:
        """Return arrays as the last run left them."""
        if not self._has_run:
            raise SimulationError("The simulation has no state before its first run.")
        with self._open_request(outputs) as request:
            _write_integers(request, False)
        with self._open_reply() as reply:
            return self._read_outputs(reply, outputs)

    @contextmanager
    def _open_request(self, outputs: Sequence[str]) -> Iterator[IO[bytes]]:
        if not self.close.alive:
            raise SimulationError("The simulation has ended, so it cannot run or be read. Start a new trial.")
        indices = [self._get_layout(name)["index"] for name in outputs]
        _rewind(self._request_descriptor)
        with (
            report_storage_errors(Path(tempfile.gettempdir(), "<simulation input>")),
            os.fdopen(self._request_descriptor, "wb", closefd=False) as request,
        ):
            yield request
            _write_integers(request, len(indices), *indices)

    @contextmanager
    def _open_reply(self) -> Iterator[IO[bytes]]:
        _rewind(self._request_descriptor, self._reply_descriptor)
        try:
            with track_progress("Simulating") as advance:
                self._process.exchange_request(advance)
            _rewind(self._reply_descriptor)
            with os.fdopen(self._reply_descriptor, "rb", closefd=False) as reply:
                yield reply
        except BaseException:
            self.close()
            raise

    def _write_elements(self, request: IO[bytes], array: str, indices: ArrayLike) -> None:
        if np.asarray(indices).min() < 0:
            raise ValueError(f"The indices of {array} must not be negative.")
        _write_integers(request, self._get_layout(array)["index"])
        _write_vector(request, indices, np.int32)

    def _write_assignment(self, request: IO[bytes], assignment: Assignment) -> None:
        time_count, index_count = np.size(assignment.times), np.size(assignment.indices)
        if np.size(assignment.values) not in (time_count, time_count * index_count):
            raise ValueError(f"The values of {assignment.array} must have 1 or {index_count} columns.")
        self._write_elements(request, assignment.array, assignment.indices)
        _write_vector(request, assignment.times, np.float64)
        _write_vector(request, assignment.values, np.float64)

    def _write_probe(self, request: IO[bytes], probe: Probe, interval: float) -> None:
        self._write_elements(request, probe.array, probe.indices)
        rows = np.arange(np.size(probe.indices)) if probe.rows is None else probe.rows
        _write_vector(request, np.broadcast_to(rows, np.size(probe.indices)), np.int32)
        request.write(np.float64(interval).tobytes())
        _write_integers(request, probe.is_average)

    def _check_monitor_size(self, duration: float) -> None:
        size = sum(
            monitor["bytes_per_sample"]
            * duration
            / self._clock_steps.get(f"{monitor['clock']}.dt", monitor["dt"])
            for monitor in self.program.manifest["monitors"].values()
        )
        if size > MAX_RECORDED_BYTES:
            raise InputError(
                f"Recording for {duration:g} s would take {size / 1e9:.3g} GB, past the limit of "
                f"{MAX_RECORDED_BYTES / 1e9:g} GB. Record fewer cells, less often or for less time."
            )

    def _get_layout(self, name: str) -> dict[str, Any]:
        layouts = self.program.manifest["arrays"]
        if name not in layouts:
            raise create_unknown_name_error("array", name, layouts)
        return layouts[name]

    def _convert_inputs(self, inputs: Mapping[str, ArrayLike]) -> Iterator[tuple[str, int, np.ndarray]]:
        """Yield each array's name, new size and values in the compiled type."""
        arrays = {name: np.asarray(values) for name, values in inputs.items()}
        sizes = {name: values.size for name, values in arrays.items() if self._get_layout(name)["any_length"]}
        for synapses, wiring in self.program.manifest["synapses"].items():
            ends = [f"{synapses}.i", f"{synapses}.j"]
            if ends[0] in arrays or ends[1] in arrays:
                if self._has_run:  # the compiled code indexes the wiring once
                    raise ValueError(f"The wiring of {synapses} can be set in a session's first run only.")
                count = arrays[ends[0]].size
                for end, cell_count in zip(ends, wiring["cells"], strict=True):
                    if arrays[end].size != count or (
                        count and not 0 <= arrays[end].min() <= arrays[end].max() < cell_count
                    ):
                        raise ValueError(f"{end} must hold {count} indices below {cell_count}.")
                arrays[f"{synapses}.N"] = np.array(count)
                for name in wiring["per_synapse"]:
                    sizes[name] = count
                    arrays.setdefault(name, np.zeros(1))
        for name, values in arrays.items():
            layout = self._get_layout(name)
            if values.dtype.kind == "f" and np.isnan(values).any():
                raise NonFiniteError(name, int(np.isnan(values).argmax()))
            if (
                layout["dtype"] == "int32"
                and values.dtype != np.int32
                and np.abs(values).max(initial=0) >= 2**31
            ):
                raise InputError(f"{name} holds {np.abs(values).max():g}, past the limit of 2**31 - 1.")
            shifted = values + layout["offset"] if layout["offset"] else values
            yield name, sizes.get(name, _KEEP_SIZE), np.ascontiguousarray(shifted, layout["dtype"])

    def _read_outputs(self, reply: IO[bytes], outputs: Sequence[str]) -> Arrays:
        results = {}
        for name in outputs:
            layout = self._get_layout(name)
            values = _read_matrix(reply, layout["dtype"])
            if layout["offset"]:
                values -= layout["offset"]
            results[name] = values.T if layout["ndim"] == 2 else values.ravel()
        return results


def _rewind(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.lseek(descriptor, 0, os.SEEK_SET)


def _write_integers(file: IO[bytes], *integers: Any) -> None:
    file.write(np.array(integers, np.int64).tobytes())


def _write_vector(file: IO[bytes], values: ArrayLike, dtype: type) -> None:
    _write_integers(file, np.size(values))
    file.write(np.ascontiguousarray(values, dtype).data)


def _read_values(file: Any, dtype: str, count: int) -> np.ndarray:
    values = np.empty(count, dtype)
    file.readinto(values.view(np.uint8))
    return values


def _read_matrix(file: IO[bytes], dtype: str) -> np.ndarray:
    row_count, column_count = _read_values(file, "int64", 2).tolist()
    return _read_values(file, dtype, row_count * column_count).reshape(row_count, column_count)
