import io
import os
import sys
import time

import brian2 as b2
import numpy as np
import pytest

from spiking import progress
from spiking.errors import BuildError, InputError, SpikingError
from spiking.simulation.program import Timing, load_program
from spiking.simulation.session import NonFiniteError


def disable_optimization():
    """Compile faster. A builder runs in its own process, so this affects no other test."""
    cpp = b2.prefs.codegen.cpp
    cpp.extra_compile_args_gcc = [*cpp.extra_compile_args_gcc, "-O0"]


def build_counter_network(has_monitor=True):
    """Build counters that integrate a drive, and that generated spikes increment through delayed synapses."""
    if not has_monitor:
        disable_optimization()
    drive = b2.TimedArray([0.0, 0.0], dt=10 * b2.ms, name="drive")
    source = b2.SpikeGeneratorGroup(3, [0], [0] * b2.ms, name="source")
    equations = "dx/dt = (gain + drive(t))/second : 1\ngain : 1 (shared, constant)\nnoise : 1"
    cells = b2.NeuronGroup(3, equations, method="euler", name="cells", namespace={"drive": drive})
    cells.run_regularly("noise += rand()")
    links = b2.Synapses(source, cells[1:], "w : 1", on_pre="x += w", name="links")
    monitors = [b2.StateMonitor(cells, "x", record=True, dt=1 * b2.ms, name="trace")] if has_monitor else []
    return b2.Network(source, cells, links, *monitors)


def build_network_with_unit_error():
    return b2.Network(b2.NeuronGroup(1, "dx/dt = x : 1", method="euler"))


def build_header_reader():
    """Build a cell that sleeps for 0.3 s, then stores the macro ``VALUE`` from ``value.h``."""
    disable_optimization()
    code = "#include <value.h>\n#include <time.h>\n"
    code += "double read_value() { timespec pause{0, 300000000}; return nanosleep(&pause, 0) + VALUE; }"
    function = b2.Function(None, arg_units=[], return_unit=1, stateless=False)
    function.implementations.add_implementation("cpp", code, name="read_value")
    cell = b2.NeuronGroup(1, "x : 1", namespace={"read_value": function}, name="cell")
    cell.run_regularly("x = read_value()")
    return b2.Network(cell)


@pytest.fixture(scope="module")
def program():
    return load_program("tests.device.test_program:build_counter_network")


def test_new_inputs_seeds_and_durations_reuse_the_program(program):
    timing = Timing()
    for point in range(1, 21):
        reloaded = load_program("tests.device.test_program:build_counter_network", timing=timing)
        x = reloaded.run(point / 100, point, {"cells.gain": point}, ["cells.x"])["cells.x"]
        np.testing.assert_allclose(x, point**2 / 100)
    assert timing.cached and reloaded.directory == program.directory


def test_new_stimulus_and_connectivity_apply_at_the_exact_step(program):
    wiring = {"links.i": [0, 2], "links.j": [1, 0], "links.w": [0.5, 2], "links_pre.delay": [0.002, 0]}
    for cells, steps, expected in [([0], [9], [0, 0, 0.5]), ([2, 2], [0, 29], [0, 4, 0])]:
        inputs = wiring | {"source.neuron_index": cells, "source._timebins": steps}
        trace = program.run(0.004, 1, inputs, ["trace.x"])["trace.x"]
        assert trace[:, 3].tolist() == expected and trace[2, 2] == 0
    trace = program.run(0.02, 1, {"drive.values": [0, 1000]}, ["trace.x"])["trace.x"]
    np.testing.assert_allclose(trace[0, 9:13], [0, 0, 1, 2])


def test_random_stream_depends_only_on_the_seed(program):
    def draw_noise(program, seed, inputs):
        return program.run(0.0001, seed, inputs, ["cells.noise"])["cells.noise"]

    inputs = {"cells.gain": 1, "cells.x": 2}
    first = draw_noise(program, [1, 0], inputs)
    unmonitored = load_program("tests.device.test_program:build_counter_network", {"has_monitor": False})
    np.testing.assert_array_equal(draw_noise(unmonitored, [1, 0], dict(reversed(inputs.items()))), first)
    draws = [draw_noise(program, [seed, trial], {}) for seed in range(4) for trial in range(4)]
    assert np.unique(draws).size == 48


def test_every_non_finite_run_raises_and_names_its_variable(program):
    for _ in range(2):
        with pytest.raises(NonFiniteError, match=r"cells\.x\[1\]"):
            program.run(0.001, 1, {"cells.x": [0, np.inf, 0]}, [])


@pytest.mark.parametrize(
    ("duration", "inputs", "message"),
    [
        (1e6, {}, "32 GB, past the limit of 4 GB"),
        (1, {"source._timebins": [2**31], "source.neuron_index": [0]}, "past the limit of 2"),
        (1, {"cells.gian": 1}, "Did you mean 'cells.gain'"),
    ],
)
def test_oversized_or_misspelt_request_raises(program, duration, inputs, message):
    with pytest.raises(InputError, match=message):
        program.run(duration, 1, inputs, [])


def test_run_and_failed_build_leave_caller_state_unchanged(program, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    before = b2.get_device(), b2.defaultclock.dt, dict(b2.prefs), os.getcwd(), dict(os.environ)  # noqa: PTH109
    program.run(0.001, 1, {"defaultclock.dt": 1e-5}, [])
    with pytest.raises(BuildError, match="nit"):
        load_program("tests.device.test_program:build_network_with_unit_error")
    assert before == (b2.get_device(), b2.defaultclock.dt, dict(b2.prefs), os.getcwd(), dict(os.environ))  # noqa: PTH109
    assert not list(tmp_path.iterdir())


def test_cached_program_does_not_import_brian(program, start_script):
    script = "import sys; from spiking.simulation.program import load_program\n"
    script += "load_program('tests.device.test_program:build_counter_network').run(0.001, 1, {}, [])\n"
    script += "print('brian2' in sys.modules)"
    assert start_script(script).communicate() == ("False\n", "")


def test_edited_header_invalidates_program_and_loop_time_is_cpu_time(tmp_path, monkeypatch):
    monkeypatch.setenv("CPATH", str(tmp_path))
    (tmp_path / "value.h").write_text("#define VALUE 1\n")
    reader = load_program("tests.device.test_program:build_header_reader")
    start_time = time.perf_counter()
    assert reader.run(1e-4, 1, {}, ["cell.x"])["cell.x"] == [1]
    assert reader.timing.loop_s < 0.1 and time.perf_counter() - start_time > 0.3

    (tmp_path / "value.h").write_text("#define VALUE 2\n")
    reader = load_program("tests.device.test_program:build_header_reader")
    assert reader.run(1e-4, 1, {}, ["cell.x"])["cell.x"] == [2]
    # An unchanged header must not trigger code generation.
    monkeypatch.delattr("spiking.simulation.program._generate_program")
    assert load_program("tests.device.test_program:build_header_reader").directory == reader.directory


@pytest.mark.parametrize(
    ("inputs", "file_name"),
    [({"source._timebins": range(9000), "source.neuron_index": [0]}, "input"), ({}, "output")],
)
def test_failed_write_of_a_request_or_reply_names_the_cause(program, limit_file_size, inputs, file_name):
    with (
        pytest.raises(SpikingError, match=f"<simulation {file_name}>': File too large"),
        limit_file_size(20_000),
    ):
        program.run(2, 1, inputs, ["trace.x"])


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_written_to_terminal_and_log(program, monkeypatch, is_terminal):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    monkeypatch.setattr(progress, "LOG_PERIOD_S", 0)
    monkeypatch.setenv("TTY_COMPATIBLE", str(int(is_terminal)))
    monkeypatch.setenv("TERM", "xterm")
    duration = 100
    while "%" not in sys.stderr.getvalue() and duration < 1e5:  # until a run is long enough to report
        program.run(duration, 1, {}, [])
        duration *= 4
    assert "Simulating" in sys.stderr.getvalue() and ("\x1b[" in sys.stderr.getvalue()) == is_terminal
