"""Features of ``cpp_standalone``, tested against analytic solutions."""

import json
import shutil
import subprocess

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms

from spiking.compilation.toolchain import get_toolchain

PARALLEL_SCRIPT = """
import json, multiprocessing, sys
sys.modules["pylab"] = None  # Brian2 then skips the slow import of Matplotlib
import brian2 as b2
import spiking.device
from brian2.devices import device_module

class Simulation:
    def __init__(self):
        equations = "dx/dt = (exp(v) + exprel(2*v) - x)/tau : 1\\ntau : second (constant)\\nv : 1"
        self.cells = b2.NeuronGroup(3, equations, method="exponential_euler", name="cells")
        self.network = b2.Network(self.cells)
        self.network.run(10 * b2.ms)
        b2.device.build(run=False)
        self.device = b2.get_device()

    def run(self, tau_ms):
        device_module.active_device = self.device
        self.device.run(results_directory=f"results_{tau_ms}", run_args={self.cells.tau: tau_ms * b2.ms})
        return float(self.cells.x[0])

if __name__ == "__main__":
    cpp = b2.prefs.codegen.cpp  # as in conftest.open_simulator
    cpp.include_dirs, cpp.library_dirs, cpp.runtime_library_dirs = [], [], []
    cpp.extra_compile_args_gcc = [*cpp.extra_compile_args_gcc, "-O0"]
    b2.set_device("spiking", build_on_run=False)
    with multiprocessing.Pool(2) as pool:
        print(json.dumps(pool.map(Simulation().run, [5, 10, 20])))
"""


def create_function(name, code, **compiler_options):
    function = b2.Function(None, arg_units=[], return_unit=1, stateless=False)
    function.implementations.add_implementation("cpp", code, name=name, compiler_kwds=compiler_options)
    return function


def test_pickled_device_runs_in_a_multiprocessing_pool(start_script, tmp_path):
    (tmp_path / "parallel.py").write_text(PARALLEL_SCRIPT)
    script = "import runpy; runpy.run_path('parallel.py', run_name='__main__')"
    process = start_script(script)
    output, errors = process.communicate(timeout=300)
    assert process.returncode == 0, errors
    np.testing.assert_allclose(json.loads(output), 2 * (1 - np.exp(-10 / np.array([5, 10, 20]))), rtol=1e-11)


def test_user_headers_includes_and_sources_behave_as_in_separate_units(simulate, tmp_path):
    (tmp_path / "counter.h").write_text("static int call_count = 0;\ndouble pause_20_ms();\n")
    (tmp_path / "unguarded.h").write_text("static int global_call_count = 0;\n")
    source = tmp_path / "pause.cpp"
    source.write_text("#include <unistd.h>\ndouble pause_20_ms() { return usleep(20000); }\n")
    (tmp_path / "pause.o").write_text("the user's own build")
    b2.prefs.codegen.cpp.headers = ['"unguarded.h"']
    b2.prefs.codegen.cpp.include_dirs = [str(tmp_path)]
    namespace = {
        "count_calls": create_function(
            "count_calls",
            "double count_calls() { return pause_20_ms() + ++call_count; }",
            headers=['"counter.h"'],
            sources=[str(source)],
        ),
        "count_all": create_function("count_all", "double count_all() { return ++global_call_count; }"),
        "get_target": create_function(
            "get_target", "#include <cfloat>\ndouble get_target() { return FLT_RADIX; }"
        ),
    }
    namespace["get_target"].stateless = True

    def define_model():
        equations = "dx/dt = (get_target() - x)/ms : 1\na : 1\nb : 1\nc : 1"
        cell = b2.NeuronGroup(1, equations, method="exponential_euler", namespace=namespace)
        cell.run_regularly("a = count_calls() + 100*count_all()")
        cell.run_regularly("b = count_calls() + 100*count_all()")
        cell.run_regularly("c += 1")
        b2.device.insert_code("main", "global_call_count = 50;")
        b2.run(1 * ms)
        return lambda: [float(getattr(cell, name)[0]) for name in "xabc"]

    assert simulate(define_model, optimize=False) == pytest.approx(
        [2 * (1 - np.exp(-1)), 1010, 1010, 10], rel=1e-12
    )
    assert b2.device._last_run_time >= 20 * 0.02  # wall time: the pauses take no CPU time
    b2.device.delete()
    assert source.exists() and (tmp_path / "pause.o").read_text() == "the user's own build"
    assert not (tmp_path / "project").exists()


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_uncompiled_project_builds_with_make(simulate, tmp_path):
    def define_model():
        equations = "dx/dt = (2 - x)/tau : 1\ntau : second"
        cells = b2.NeuronGroup(2, equations, method="exponential_euler")
        cells.tau = [0, 1] * ms
        b2.run(1 * ms)
        return lambda: cells

    cells = simulate(define_model, compile=False)
    subprocess.run(["make", "--silent", "OPTIMISATIONS=-std=c++17"], cwd=tmp_path / "project", check=True)
    b2.device.run()
    np.testing.assert_allclose(cells.x[:], [2, 2 * (1 - np.exp(-1))], rtol=1e-12)


def test_gsl_integrates_to_its_error_bound(simulate):
    command = [*get_toolchain().command, "-E", "-xc++", "-"]
    if subprocess.run(command, input=b"#include <gsl/gsl_odeiv2.h>", capture_output=True).returncode:
        pytest.skip("the GSL headers (libgsl-dev) are not installed")

    def define_model():
        cells = b2.NeuronGroup(
            2,
            "dx/dt = -(exp(-x) + 0.5*exp(-x))/tau : 1",
            method="gsl",
            method_options={"absolute_error": 1e-12},
            namespace={"tau": 15 * ms},
        )
        cells.x = [1, 2]
        b2.run(5 * ms)
        return lambda: cells.x[:]

    np.testing.assert_allclose(
        simulate(define_model, optimize=False), np.log(np.exp([1, 2]) - 0.5), rtol=1e-10
    )
