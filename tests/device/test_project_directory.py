"""The files of a project directory: run-time inputs, failed reads and writes, and the user's own files."""

from functools import partial
from types import SimpleNamespace

import brian2 as b2
import numpy as np
import pytest
from brian2 import Hz, ms

from spiking.errors import SimulationError, SpikingError


def define_model(seed=1, duration=10 * ms, rate=0 * Hz):
    """Run the network of all these tests. Each array of ``cells`` has 8 kB, and its recording 800 kB."""
    b2.seed(seed)
    cells = b2.NeuronGroup(1000, "x : 1", name="cells")
    cells.x = np.arange(1000)
    monitor = b2.StateMonitor(cells, "x", record=True, name="monitor")
    drive = b2.TimedArray([0.0, 0.0], dt=1 * ms, name="drive")
    equations = "dv/dt = -v/(10*ms) : 1\nx : 1\ny : 1\nn : integer\nflag : boolean"
    group = b2.NeuronGroup(3, equations, method="exact", namespace={"drive": drive}, name="group")
    group.v = [1, 2, 3]
    group.run_regularly("y = drive(t)")
    synapses = b2.Synapses(group, group, "w : 1", name="synapses")
    synapses.connect(j="i")
    poisson = b2.NeuronGroup(500, "", threshold="rand() < rate*dt", namespace={"rate": rate}, name="poisson")
    spikes = b2.SpikeMonitor(poisson, name="spikes")
    b2.Network(cells, monitor, group, synapses, poisson, spikes, name="network").run(duration)
    return lambda: SimpleNamespace(
        monitor=monitor, drive=drive, group=group, synapses=synapses, spikes=spikes
    )


@pytest.fixture
def build_project(simulate):
    return partial(simulate, define_model, optimize=False)


@pytest.mark.parametrize("name", ["main.cpp", "makefile", "main", "network.h"])
def test_build_refuses_to_replace_a_user_file(build_project, tmp_path, name):
    (tmp_path / name).write_text("user data")
    with pytest.raises(SpikingError, match=f"would replace '.*/{name}'"):
        build_project(directory=".")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "user data"}


def test_each_failed_write_names_the_file_and_the_cause(build_project, tmp_path, limit_file_size):
    assert build_project().monitor.x[:, -1].tolist() == list(range(1000))

    for byte_count, file_pattern in [(2000, r"_array_cells_\w+"), (100_000, r"_dynamic_array_monitor_x_\d+")]:
        message = f"'.*/results/{file_pattern}': File too large$"
        with pytest.raises(SpikingError, match=message), limit_file_size(byte_count):
            b2.device.run()
        assert not b2.device.has_been_run

    for byte_count, file_pattern in [(2000, r"static_arrays/\w+"), (8000, r"objects\.cpp"), (60_000, "main")]:
        message = rf"^Cannot write '.*/{byte_count}/{file_pattern}': File too large\.$"
        with pytest.raises(SpikingError, match=message), limit_file_size(byte_count):
            build_project(directory=str(byte_count))

    build_project()
    (tmp_path / "project" / "results" / "random_generator_state").unlink()
    (tmp_path / "project" / "results" / "random_generator_state").mkdir()
    with pytest.raises(SpikingError, match=r"random_generator_state': Is a directory$"):
        b2.device.run()


def test_new_seed_duration_or_constant_reuses_the_binary(simulate):
    def simulate_spikes(seed, duration, rate):
        model = simulate(partial(define_model, seed, duration, rate), optimize=False)
        return model.spikes.t_[:].copy(), b2.device.binary

    times, binary = simulate_spikes(1, 100 * ms, 50 * Hz)
    other_times, other_binary = simulate_spikes(2, 300 * ms, 200 * Hz)
    repeated_times, _ = simulate_spikes(1, 100 * ms, 50 * Hz)
    assert other_binary.cached and other_binary.key == binary.key
    assert (times.size, other_times.size) == (pytest.approx(2500, rel=0.1), pytest.approx(30000, rel=0.05))
    np.testing.assert_array_equal(repeated_times, times)


def test_run_arguments_set_scalars_arrays_and_timed_arrays(build_project):
    model = build_project()
    group, synapses = model.group, model.synapses
    run_args = {
        group.x: -0.25,
        group.n: 4,
        group.flag: True,
        synapses.w: np.array([1.0, 2, 3]),
        model.drive: np.array([1.0, 7]),
    }
    b2.device.run(run_args=run_args)
    actual = [group.x[:], group.n[:], group.flag[:], synapses.w[:], group.y[:]]
    np.testing.assert_array_equal(actual, [[-0.25] * 3, [4] * 3, [1] * 3, [1, 2, 3], [7] * 3])
    with pytest.raises(SimulationError, match="missing"):
        b2.device.run(run_args=["group.x=no-such-file"])


def test_missing_or_truncated_input_raises_and_delete_keeps_user_files(build_project, tmp_path):
    group, project = build_project().group, tmp_path / "project"
    b2.device.run(run_args={group.v: [3, 2, 1]})
    np.testing.assert_allclose(group.v[:], np.array([3, 2, 1]) / np.e)

    with pytest.raises(SimulationError, match="no result"):
        b2.device.run(run_args=["group.v=missing.dat"])
    with pytest.raises(NotImplementedError):  # the previous run's values must not be returned
        group.v[:]

    input_path = next((project / "static_arrays").glob("_static_array*"))
    content = input_path.read_bytes()
    input_path.write_bytes(content[:8])
    with pytest.raises(SimulationError, match=f"truncated; expected {len(content)} bytes"):
        b2.device.run()
    input_path.write_bytes(content)

    b2.device.run()
    (project / "notes.txt").write_text("user data")
    b2.device.delete()
    remaining_files = [path.name for path in project.rglob("*") if path.is_file()]
    assert [name for name in remaining_files if "init_" not in name] == ["notes.txt"]
