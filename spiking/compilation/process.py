"""Runs a compiled model, so that any failure is an exception."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from threading import Thread

from spiking.errors import SimulationError
from spiking.progress import Advance

_PROGRESS_MARK = "\x01progress "
_REPLY_MESSAGE = "reply\n"

# The binary's file errors. Brian2's own code prints some of them and then exits with status 0.
_FILE_ERRORS = ("Error opening static array", "Error reading '", "Could not read '", "Error writing ")


class BinaryProcess:
    """A running binary. What it prints passes through Python, so that a notebook shows it."""

    def __init__(
        self,
        command: Sequence[str | Path],
        directory: Path,
        *,
        stdout: Callable[[str], object] | None = None,
        environment: Mapping[str, str] | None = None,
        descriptors: Sequence[int] = (),
        serves_requests: bool = False,
    ) -> None:
        self._write_stdout = stdout
        self._file_errors: list[str] = []
        self._last_error = ""
        self._process = subprocess.Popen(
            command,
            cwd=directory,
            env={**os.environ, **(environment or {}), "SPIKING_PROGRESS": _PROGRESS_MARK},
            stdin=subprocess.PIPE if serves_requests else None,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            pass_fds=descriptors,
        )
        self._stderr_thread = Thread(target=self._forward_stderr, daemon=True)
        self._stderr_thread.start()

    def exchange_request(self, advance: Advance) -> None:
        """Announce a request, and wait until its reply is complete."""
        assert self._process.stdin
        with suppress(BrokenPipeError):  # the exit status gives the cause
            os.write(self._process.stdin.fileno(), b"\n")
        if not self._forward_stdout(advance) or self._file_errors:
            self._process.stdin.close()
            self.wait_for_exit(advance)
            raise SimulationError("The simulation ended without a reply, so it has no result.")

    def wait_for_exit(self, advance: Advance) -> None:
        """Wait until the binary ends. Raises SimulationError unless it succeeded."""
        self._forward_stdout(advance)
        status = self._process.wait()
        self._stderr_thread.join()
        if status == -signal.SIGINT:
            raise KeyboardInterrupt
        if self._file_errors:
            raise SimulationError(
                "The simulation could not read or write its data, so it has no result: "
                f"{self._file_errors[0]}"
            )
        if status:
            cause = f"status {status}" if status > 0 else f"signal {-status} ({signal.strsignal(-status)})"
            raise SimulationError(
                f"The simulation ended with {cause}, so it has no result. {self._last_error}"
            )

    def close(self) -> None:
        with self._process:
            self._process.kill()
            self._stderr_thread.join()

    def _forward_stdout(self, advance: Advance) -> bool:
        """Return True when a reply is announced, and False at the end of the stream."""
        for line in self._process.stdout or ():
            text, mark, message = line.partition(_PROGRESS_MARK)
            if text.startswith(_FILE_ERRORS):
                self._file_errors.append(text.strip())
            elif text:
                (self._write_stdout or sys.stdout.write)(text)
            if message == _REPLY_MESSAGE:
                return True
            if mark:
                advance(float(message))
        return False

    def _forward_stderr(self) -> None:
        for line in self._process.stderr or ():
            if line.startswith(_FILE_ERRORS):
                self._file_errors.append(line.strip())
            else:
                self._last_error = line.strip()
                sys.stderr.write(line)


def run_binary(
    command: Sequence[str | Path],
    directory: Path,
    advance: Advance,
    *,
    stdout: Callable[[str], object] | None = None,
    environment: Mapping[str, str] | None = None,
) -> None:
    """Run ``command`` in ``directory`` to its end."""
    with closing(BinaryProcess(command, directory, stdout=stdout, environment=environment)) as process:
        process.wait_for_exit(advance)
