"""Checks that this machine can compile and run a model."""

import math

from spiking.compilation.toolchain import FAST_PATHS, get_toolchain
from spiking.errors import SimulationError
from spiking.simulation.program import load_program

_TOLERANCE = 1e-9


def get_fast_path_support() -> dict[str, bool]:
    """Return whether the compiler supports each optional optimisation, by name.

    Raises
    ------
    BuildError
        If there is no working C++ compiler.
    """
    supported_paths = get_toolchain().probe_fast_paths()
    return {name: name in supported_paths for name in FAST_PATHS}


def verify_simulation() -> None:
    """Compile and run an exponential decay, and compare it with the analytic solution.

    Raises
    ------
    BuildError
        If the model does not compile.
    SimulationError
        If the run fails, or its result is wrong.
    """
    program = load_program("spiking.device.probe:build_decay_network")
    values = program.run(1.0, 0, {"cells.x": 1.0}, ["cells.x"])["cells.x"]
    expected = math.exp(-1)
    if abs(values - expected).max() > _TOLERANCE:
        raise SimulationError(
            f"The test model returned x={values[0]}; expected {expected}. Set CXX to another compiler."
        )
