"""A failure gives the correct result or an error, never a partial result."""

import os
import re
import signal
import time
from types import SimpleNamespace

import brian2 as b2
import numpy as np
import pytest

from spiking.compilation import toolchain
from spiking.device.literals import Literals, lift_actions
from spiking.device.project import compile_project
from spiking.errors import BuildError

SCRIPT = """
import gc, os, sys
sys.modules["pylab"] = None  # Brian2 then skips the slow import of Matplotlib
from brian2 import *
import spiking.device

gc.freeze()  # otherwise each child's garbage collector copies and scans the imported modules
tau_s, *other_taus = {taus}
child_pids = []
for other_tau in other_taus:  # one process for each value, forked to share the cost of the imports
    if (pid := os.fork()) == 0:
        tau_s, child_pids = other_tau, []
        break
    child_pids.append(pid)

prefs.codegen.cpp.extra_compile_args_gcc += ["-O0"]
set_device("spiking", directory="a dïrectory with spaces")
cells = NeuronGroup(1000, "dx/dt = -x/tau : 1", method="euler", namespace={{"tau": tau_s*second}})
cells.x = 1
slow, slower = (StateMonitor(cells, "x", record=0, dt=step*second) for step in (1000, 2000))
run({duration}*second, report="stdout")
sys.stdout.write(f"result {{tau_s}} {{cells.x[0]}} {{device.binary.cached}}\\n")
for pid in child_pids:
    assert os.waitpid(pid, 0)[1] == 0
"""
# Brian2 writes these in the iteration order of a set of clocks.


def test_killed_build_concurrent_scripts_damaged_binary_and_interrupt(start_script, cache_root):
    binaries = cache_root / "binaries"
    killed = start_script(SCRIPT.format(taus=[1.0], duration=0.1))
    # The trailing slash excludes the temporary file of the dependency index, which has another key.
    while not (staging_directories := list(binaries.glob("*.partial/"))):
        assert killed.poll() is None, killed.communicate()
        time.sleep(0.02)
    os.killpg(killed.pid, signal.SIGKILL)
    killed.wait()

    # Eight processes use the same directory. One compiles, and each reads its own result.
    taus = np.arange(1.0, 9.0)
    concurrent = start_script(SCRIPT.format(taus=taus.tolist(), duration=0.1))
    output, errors = concurrent.communicate(timeout=300)
    assert concurrent.returncode == 0, errors
    _, values, is_cached = zip(*sorted(re.findall(r"result (\S+) (\S+) (\w+)", output)), strict=True)
    np.testing.assert_allclose(list(map(float, values)), (1 - 1e-4 / taus) ** 1000, rtol=1e-10)
    assert is_cached.count("True") == 7

    (binary,) = binaries.glob("*/main")
    binary.write_bytes(binary.read_bytes()[:5000])
    interrupted = start_script(SCRIPT.format(taus=[1.0], duration=1e6), PYTHONUNBUFFERED="1")
    assert "Starting simulation" in interrupted.stdout.readline()
    time.sleep(0.2)
    os.killpg(interrupted.pid, signal.SIGINT)
    output, errors = interrupted.communicate(timeout=60)
    assert interrupted.returncode == -signal.SIGINT and "result" not in output, errors

    # The three interpreters have different hash seeds, and must compute the same key.
    assert list(binaries.glob("*/main")) == [binary]
    assert staging_directories[0].name.startswith(binary.parent.name)


def test_compiler_without_fast_paths_gives_the_correct_result(simulate, cache_root, tmp_path, monkeypatch):
    wrapper = tmp_path / "plain-c++"
    wrapper.write_text(
        '#!/bin/sh\ncase "$*" in *-march=native*|*-fsched*|*__FAST_MATH__*) exit 1;; esac\n'
        f'exec {toolchain.get_toolchain().command[0]} "$@"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("CXX", str(wrapper))

    def define_model():
        cells = b2.NeuronGroup(1000, "dx/dt = -exp(-x)/second : 1", method="euler")
        cells.x = 1
        b2.run(0.1 * b2.second)
        return lambda: cells.x[0]

    assert simulate(define_model) == pytest.approx(np.log(np.e - 0.1), abs=1e-5)


def test_missing_compiler_error_gives_install_command(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CXX", raising=False)
    with pytest.raises(BuildError, match=r"No C\+\+ compiler was found.*(apt install|xcode-select)"):
        b2.set_device("spiking")
    b2.set_device("runtime")


def test_cache_key_covers_compiler_flags_and_headers(simulate, monkeypatch, tmp_path):
    def define_model():
        b2.Network(b2.NeuronGroup(1, "x : 1")).run(1 * b2.ms)
        return b2.get_device

    device = simulate(define_model, compile=False, run=False)
    monkeypatch.setattr(toolchain.Toolchain, "probe_fast_paths", lambda _: {})
    monkeypatch.setattr("spiking.compilation.cache.ensure_entry", lambda *_: tmp_path)

    def compute_key():
        return compile_project(device, tmp_path / "project").key

    keys = [compute_key()]
    device.compiler_flags.append("-O1")
    keys.append(compute_key())
    monkeypatch.setenv("CXX", f"{toolchain.get_toolchain().command[0]} -DANOTHER")
    keys.append(compute_key())
    with (tmp_path / "project" / "brianlib" / "clocks.h").open("a") as header:
        header.write("// another version\n")
    assert len({*keys, compute_key()}) == 4


def test_main_source_does_not_depend_on_clock_order():
    def lift_clocks(names):
        lines = [*(f"network.add(&{name}, NULL);" for name in names), "network.run(0.5, NULL, 10.0);"]
        actions = [("set_by_single_value", (f"_array_{name}_t", 0, "0.0")) for name in names]
        actions.append(("run_network", (SimpleNamespace(name="network"), lines)))
        literals = Literals()
        return list(lift_actions(actions, literals, {"_array_a_t", "_array_b_t"})), literals.values

    assert lift_clocks("ab") == lift_clocks("ba")
    assert lift_clocks("ab")[1] == ["0.0", "0.0", "0.5"]


def test_cache_key_covers_the_processor(monkeypatch):
    native = toolchain.get_toolchain()
    monkeypatch.setenv("SPIKING_PORTABLE", "1")
    portable = toolchain.get_toolchain()
    assert not portable.is_native
    assert (portable.identity != native.identity) == native.is_native
