import brian2 as b2
import numpy as np
import pytest

import spiking
from spiking import Trace
from spiking.errors import InputError, SimulationError
from spiking.job import Job
from spiking.network import Epoch, FieldRecorder, Protocol, StateRecorder
from spiking.simulation.simulator import Simulator, Trial

DRIVE = StateRecorder("a", "drive", interval="1 ms")


def record_drive(network, *epochs):
    return spiking.simulate(network, epochs, record=DRIVE)["trial-1"].traces["a.drive"].values


def test_recorded_variable_follows_its_equation_on_the_protocols_clock(network):
    protocol = Protocol([Epoch("10 ms"), Epoch("20 ms", {"a.drive": [10, 20, 30]}, "ramp")], start="-10 ms")
    record = [StateRecorder("a", "x", cells=[2, 0], interval="0.5 ms"), "a.square:1"]
    recording = spiking.simulate(network, protocol, record=record)["trial-1"]
    x, square = recording.traces["a.x"], recording.traces["a.square"]
    assert (x.start, x.step, x.values.shape, square.values.shape) == (-0.01, 0.0005, (2, 60), (1, 300))
    np.testing.assert_allclose(x.values, np.outer([30, 10], x.times.clip(0)), atol=1e-12)
    np.testing.assert_allclose(square.values[0], (20 * square.times.clip(0)) ** 2, atol=1e-12)
    assert recording.epochs["ramp"] == (0, 0.02) and recording.spikes["a"].window == (-0.01, 0.02)


@pytest.mark.parametrize(
    "value", [20, "0.02 kHz", 20 * b2.Hz, [20, 20, 20], ["20 Hz"] * 3, np.full(3, 0.02) * b2.kHz]
)
def test_constant_input_has_one_meaning_in_every_notation(network, value):
    assert record_drive(network, Epoch("2 ms", {"a.drive": value})).tolist() == [[20, 20]] * 3


def test_input_returns_to_its_default_unless_the_epoch_holds_it(network):
    epochs = Epoch("1 ms", {"a.drive": 5}), Epoch("1 ms", hold=True), Epoch("1 ms"), Epoch("1 ms", hold=True)
    assert record_drive(network, *epochs)[0].tolist() == [5, 5, 0, 0]


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        (Trace(np.array([1, 2]), 0.001, 0.001), [0, 1, 2, 0]),
        (Trace(np.array([0.001, 0.002, 0.003]), 0, 0.002, "kHz"), [1, 1, 2, 2]),
        (Trace(np.arange(6).reshape(3, 2), 0, 0.001), [4, 5, 0, 0]),
        (b2.TimedArray([7, 8] * b2.Hz, dt=2 * b2.ms), [7, 7, 8, 8]),
    ],
)
def test_time_series_is_timed_from_its_epoch_and_ends_with_it(network, series, expected):
    drive = record_drive(
        network, Epoch("1 ms", {"a.drive": 9}), Epoch("4 ms", {"a.drive": series}), Epoch("1 ms")
    )
    assert drive[2].tolist() == [9, *expected, 0]


def test_ten_thousand_epochs_land_on_their_steps(network):
    buffer, epochs = np.zeros(3), []
    for index in range(10_000):
        buffer[:] = index % 7
        epochs.append(Epoch("1 ms", {"a.drive": buffer}, "odd" if index % 2 else ""))
    recording = spiking.simulate(network, epochs, record=DRIVE)["trial-1"]
    np.testing.assert_array_equal(recording.traces["a.drive"].values[1], np.arange(10_000) % 7)
    assert recording.epochs["odd-5000"] == recording.epochs.get_windows("odd")[-1] == (9.999, 10)
    with pytest.raises(KeyError, match="5000 epochs have the label 'odd'"):
        recording.epochs["odd"]


def test_field_sample_is_the_mean_over_its_interval(network):
    epochs = [Epoch("1.5 ms", {"a.drive": 10, "b.drive": 2}), Epoch("1.5 ms")]
    field = spiking.simulate(network, epochs, record=FieldRecorder("all"))["trial-1"].traces["all.lfp"]
    assert field.values.tolist() == [[36, 18, 0]] and field.unit == "V"


def test_closed_loop_trial_equals_one_run_and_keeps_one_process(network, monkeypatch):
    import subprocess

    noisy = spiking.build_network("toy.integrators", jitter=0.3)
    simulator = Simulator(noisy, [StateRecorder("b", "x", interval="0.3 ms"), FieldRecorder("all", "2 ms")])
    epochs = [Epoch("7.1 ms", {"a.drive": 50 * index}) for index in range(12)]
    expected = simulator.present(epochs, seed=4)
    processes, start_process = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: processes.append(start_process(*a, **k)) or processes[-1]
    )
    with Trial(simulator, seed=4) as trial:
        for index, epoch in enumerate(epochs):
            assert trial.run(epoch).state["cells.drive"][0] == 50 * index
    actual = trial.recording()
    assert len(processes) == 1 and processes[0].poll() is not None and len(expected.spikes["b"]) > 10
    np.testing.assert_array_equal(actual.spikes["b"].times, expected.spikes["b"].times)
    for name, trace in expected.traces.items():
        np.testing.assert_allclose(actual.traces[name].values, trace.values, atol=1e-12)
    with pytest.raises(SimulationError, match="has ended"):
        trial.run(epochs[0])


def test_trials_differ_in_noise_only_and_do_not_depend_on_their_number(network):
    noisy, epoch = spiking.build_network("toy.integrators", jitter=0.3), Epoch("0.2 s", {"a.drive": 50})
    three, one, other = (
        spiking.simulate(noisy, epoch, trials=n, seed=s) for n, s in [(3, 1), (1, 1), (1, 2)]
    )
    assert list(three.conditions) == ["trial-1", "trial-2", "trial-3"]
    trains = [
        tuple(each.spikes["a"].times) for run in (three, one, other) for each in run.conditions.values()
    ]
    assert trains[0] == trains[3] and len(set(trains)) == 4


def test_metrics_are_rates_by_label(network):
    on, off = Epoch("0.5 s", {"a.drive": 40}, "on"), Epoch("0.25 s", label="off")
    metrics = spiking.simulate(network, [off, on, off, on, off]).metrics
    assert (metrics["on.a.rate_hz"], metrics["off.a.rate_hz"]) == (40, 0)
    assert metrics["b.rate_hz"] == pytest.approx(10 / 1.75)


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ({"a.drvie": 1}, {}, "Unknown input 'a.drvie'. Did you mean 'a.drive'"),
        ({"a.drive": np.ones(50)}, {}, r"'a.drive' has shape \(50,\).*spiking.Trace"),
        ({"a.drive": "3 mV"}, {}, "'a.drive' cannot be '3 mV': it has the wrong kind of unit"),
        ({"a.drive": np.ones(3) * b2.mV}, {}, "wrong kind of unit"),
        ({"a.drive": [1, np.nan, 1]}, {}, "'a.drive' must hold finite numbers"),
        ({"a.drive": 2000}, {}, "reaches 2000 Hz, outside its limits"),
        ({}, {"record": "a.y"}, "Unknown variable of a 'y'"),
        ({}, {"record": "c.x"}, "Unknown population 'c'"),
        ({}, {"record": "a.x:3"}, "cell 3 of a.x: its cells are 0 to 2"),
        ({}, {"record": "a.x@0.01ms"}, "at least the time step, 0.1 ms"),
        ({}, {"record": ["a.x:0", "a.x:1"]}, "'a.x' is recorded twice"),
        ({}, {"record": "v1.lfp"}, "Unknown area with a field potential 'v1'"),
        (
            {},
            {"record": ["a.x:0", "b.x"], "trials": 20_000},
            "past the limit of 4.0 GB. Record b.x from fewer",
        ),
        ({}, {"trials": 0}, "trials=0"),
    ],
)
def test_bad_request_is_refused_by_name_before_compiling(network, monkeypatch, inputs, options, message):
    monkeypatch.delattr(Job, "program")
    with pytest.raises(InputError, match=message):
        spiking.simulate(network, [Epoch("1 s", inputs)], **options)


@pytest.mark.parametrize("duration", [0, -1, "5", "5 mV", np.nan, None, True])
def test_bad_duration_is_refused(duration):
    with pytest.raises(InputError, match="duration="):
        Epoch(duration)


def test_brian2_objects_give_the_spikes_of_simulate(network, monkeypatch):
    edited = network.scale({"kick.weight": 2, "a:b.delay": 1.5})
    expected = spiking.simulate(edited, Epoch("30 ms", {"a.drive": 200}))["trial-1"].spikes["b"]
    monkeypatch.setitem(b2.prefs, "codegen.target", "numpy")
    objects = edited.to_brian2()
    objects["cells"].drive[:3] = 200 * b2.Hz
    objects.run(30 * b2.ms, namespace={})
    assert len(expected) == 6
    np.testing.assert_allclose(objects["spikes"].t_[objects["spikes"].i >= 3], expected.times)
