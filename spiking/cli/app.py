"""The ``spiking`` command. Each subcommand's module is imported only when it is called."""

import atexit
import gc
import os
import sys

from cyclopts import App, CycloptsError

from spiking.errors import SpikingError

GC_ALLOCATION_THRESHOLD = 200_000
COMMANDS = {
    "list": "Name the experiments.",
    "show": "Describe an experiment and its parameters.",
    "run": "Run an experiment and write its report.",
    "analyze": "Measure rhythm and synchrony in spikes or a field recording.",
    "spatial": "Score grid and place cells in a recording.",
    "compare": "Compare an experiment's rate form with its spike counts.",
    "sweep": "Run an experiment over a grid of parameters and seeds.",
    "fit": "Search parameters for target metrics.",
    "rerun": "Run a saved run again, and check that it comes out the same.",
    "reproduce": "Judge the models' claims over seeds.",
    "export": "Write a saved run in another format.",
    "doctor": "Check that this machine can compile and run a model.",
    "cache": "Show or empty the cache of compiled models.",
}

app = App(
    name="spiking",
    help="Spiking models of resonance and synchrony.",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for name, purpose in COMMANDS.items():
    app.command(f"spiking.cli.{name}:command", name=name, help=purpose)


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:  # the command has the process to itself
        _configure_garbage_collection()
    try:
        return app(arguments, exit_on_error=False, print_error=False) or 0
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (SpikingError, CycloptsError, OSError, MemoryError) as error:
        print("Error:", " ".join(_describe_error(error).split()), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. No result was marked complete.", file=sys.stderr)
        return 130


def _configure_garbage_collection() -> None:
    """Collect less often, and not at exit. Most objects are libraries' modules, which are never garbage."""
    gc.set_threshold(GC_ALLOCATION_THRESHOLD)
    atexit.register(gc.freeze)


def _describe_error(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "The memory ran out. Ask for a shorter run, fewer trials or fewer --jobs."
    if isinstance(error, OSError) and error.filename:
        return f"{str(error.filename)!r}: {error.strerror}. Check the name and its permissions."
    return str(error)
