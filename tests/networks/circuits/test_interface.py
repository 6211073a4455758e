"""Edits, protocols and recorders of the circuits, against closed forms."""

from functools import partial

import numpy as np
import pytest

import spiking
from networks.circuits import parts
from networks.circuits.parts import mean_hz
from spiking import Trace
from spiking.errors import InputError
from spiking.network import Epoch, Protocol, StateRecorder
from spiking.simulation import program

STIMULUS = np.array([1.0, 3, 6, 4, 2])
SURROUND = STIMULUS.sum() - STIMULUS
STEADY_PROTOCOL = [Epoch(0.3, {"inputs.I": STIMULUS}), Epoch(0.1, label="steady", hold=True)]
PAIRING = [Epoch(0.2, {"spectrum.CS": 10, "response.US": 1}, "steady")]


@pytest.fixture(scope="module")
def field():
    return spiking.build_network("circuits.shunting", form="rate", tau="20 ms")


def simulate_trial(network, protocol, **options):
    return spiking.simulate(network, protocol, **options)["trial-1"]


def compute_field_rates(excitation, inhibition):
    return 100 * excitation / (1 + excitation + inhibition)


@pytest.mark.parametrize(
    ("edit", "excitation", "inhibition"),
    [
        (lambda network: network.scale({"inhibition.weight": 0.5}), STIMULUS, SURROUND / 2),
        (lambda network: network.remove_projection("inhibition"), STIMULUS, 0),
        (
            lambda network: network.replace_projection("inhibition", connectivity="all", weight=50),
            STIMULUS,
            16,
        ),
        (
            lambda network: network.replace_projection("inhibition", receptor="excitation"),
            STIMULUS * 0 + 16,
            0,
        ),
        (
            lambda network: network.add_projection(
                "inputs:field", "excitation", weight=100, connectivity=np.eye(5, k=1)
            ),
            STIMULUS + 2 * np.append(0, STIMULUS[:-1]),
            SURROUND,
        ),
    ],
    ids=["scale", "remove", "replace", "move", "add"],
)
def test_edit_matches_closed_form_and_compiles_nothing(field, edit, excitation, inhibition, monkeypatch):
    simulate_trial(field, [Epoch(0.01)])
    monkeypatch.delattr(program, "_generate_program")
    actual = mean_hz(simulate_trial(edit(field), STEADY_PROTOCOL), "field")
    assert actual == pytest.approx(compute_field_rates(excitation, inhibition), rel=1e-5)


def test_shuffle_rewires_the_simulated_projection(field):
    shuffled = field.shuffle_projection("excitation", seed=2)
    excitation = STIMULUS / 50 @ shuffled.projections["inputs:field:excitation"].matrix
    assert not np.allclose(excitation, STIMULUS)
    actual = mean_hz(simulate_trial(shuffled, STEADY_PROTOCOL), "field")
    assert actual == pytest.approx(compute_field_rates(excitation, SURROUND), rel=1e-5)


def test_added_pathway_carries_spikes(example):
    network = spiking.build_network(example["circuit"]).add_projection("field:field", "inhibition", weight=20)
    protocol = [Epoch(1, {"inputs.I": [0.25, 1, 4]}), Epoch(1, label="steady", hold=True)]
    x = mean_hz(simulate_trial(network, protocol), "field") / 100
    assert x * (7 + 20 * x) == pytest.approx([0.8, 2, 3.2], rel=0.04)


def test_decay_edit_sets_the_signals_time_constant_and_the_step(example):
    network = spiking.build_network(example["circuit"])
    protocol = [Epoch(0.05, {"inputs.I": 1}), Epoch(0.01, label="silent")]
    for factor, step in [(2, 0.5e-3), (0.2, 0.2e-3)]:
        recording = simulate_trial(network.scale({"*.decay": factor}), protocol, record="inputs.signal@2ms")
        signal = recording.traces["inputs.signal"].during(recording.epochs["silent"]).values
        assert signal[:, 2] / signal[:, 1] == pytest.approx(
            [(1 - step / (5e-3 * factor)) ** (2e-3 / step)] * 3
        )
        assert recording.traces["inputs.signal"].during((0.03, 0.05)).values.mean() == pytest.approx(
            0.82, abs=0.08
        )
    run = spiking.run("circuits.shunting", duration="0.3 s", scale={"*.decay": 0.2})
    assert run.metrics["time_step_ms"] == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("form", "edit", "message"),
    [
        ("spiking", lambda network: network.scale({"R.delay": 2}), "have no delay"),
        ("rate", lambda network: network.scale({"R.decay": 2}), "have no decay"),
        ("spiking", lambda network: network.scale({"R.decay": 0.001}), "must be at least 0.05 ms"),
        (
            "spiking",
            lambda network: network.add_projection("gated:gated", "S", weight=1, decay="9 ms"),
            r"Select them with 'gated:\*'",
        ),
    ],
)
def test_unrepresentable_edit_is_refused_before_compiling(form, edit, message, monkeypatch):
    monkeypatch.delattr(program, "_find_current_entry")
    with pytest.raises(InputError, match=message):
        spiking.simulate(edit(spiking.build_network("circuits.timing", form=form)), PAIRING)


def test_weight_scales_a_learning_projection_apart_from_its_matrix():
    network = spiking.build_network("circuits.timing", form="rate")
    intact, doubled = (spiking.simulate(network.scale({"R.weight": factor}), PAIRING) for factor in (1, 2))
    assert intact.weights["response_R"].max() > 0
    np.testing.assert_array_equal(doubled.weights["response_R"], intact.weights["response_R"])
    assert mean_hz(doubled["trial-1"], "response") == pytest.approx(
        2 * mean_hz(intact["trial-1"], "response")
    )

    trained = spiking.build_network("circuits.timing", form="rate", start=intact)
    frozen = spiking.simulate(trained.replace_projection("R", plastic=False), PAIRING)
    np.testing.assert_array_equal(frozen.weights["response_R"], intact.weights["response_R"])
    assert spiking.simulate(trained, PAIRING).weights["response_R"].sum() > intact.weights["response_R"].sum()


def test_recorded_variables_obey_the_shunting_equation(field):
    record = [StateRecorder("field", name, [2, 0]) for name in ("x", "output", "signal", "inhibition")]
    traces = simulate_trial(field, [Epoch(0.02, {"inputs.I": STIMULUS})], record=record).traces
    x = traces["field.x"]
    assert x.values == pytest.approx(np.outer([6 / 17, 1 / 17], -np.expm1(-17 * x.times / 0.02)))
    assert traces["field.inhibition"].values[:, -1] == pytest.approx(SURROUND[[2, 0]])
    for name in ("field.output", "field.signal"):  # computed in the previous step
        assert traces[name].values[:, 1:] == pytest.approx(x.values[:, :-1])


def test_epochs_and_time_series_need_not_align_with_bins(field):
    ramp = Trace(np.array([10.0, 20, 30]), 0.001, 0.002)
    protocol = Protocol(
        [Epoch("3 ms", {"inputs.I": 50}), Epoch("9 ms", {"inputs.I": ramp}), Epoch("3 ms", {"inputs.I": 5})],
        start=-0.003,
    )
    recording = simulate_trial(field, protocol, record="inputs.I:0@1ms")
    expected = [50, 50, 50, 0, 10, 10, 20, 20, 30, 30, 0, 0, 5, 5, 5]
    assert recording.traces["inputs.I"].values[0].tolist() == expected
    rates = recording.traces["inputs"]
    assert rates.start == -0.003
    assert rates.values[0] == pytest.approx([2 * np.mean(expected[:10]), 2 * np.mean(expected[10:])])
    assert recording.rates["inputs"].values[0] == pytest.approx(2 * np.mean(expected))


def test_only_pure_inputs_return_to_their_initial_values():
    network = spiking.build_network("circuits.timing", form="rate")
    inputs, record = {"spectrum.r": 0, "spectrum.x": 0.5}, ["spectrum.r:0-1@10ms", "spectrum.x:0@10ms"]
    for epoch_type, expected in [(Epoch, [0.0014, 0.0007]), (parts.Epoch, [0, 0])]:
        traces = simulate_trial(network, [epoch_type(0.01, inputs), epoch_type(0.01)], record=record).traces
        assert traces["spectrum.r"].values[:, 1] == pytest.approx(expected)
        assert traces["spectrum.x"].values[0] == pytest.approx([0.5, 0.5])


def test_recorder_leaves_the_metrics_of_an_experiment_unchanged(get_default_run):
    run = spiking.run("circuits.competition", form="rate", record="field.x:3@1ms")
    assert run["linear"].traces["field.x"].values.shape == (1, 3000)
    assert run.metrics == get_default_run("circuits.competition", "rate").metrics


def test_scale_factors_reach_an_experiment_and_its_comparison():
    settings = {"duration": "0.3 s", "tau": "10 ms"}
    scaled = spiking.run("circuits.shunting", form="rate", scale={"inhibition.weight": 0}, **settings)
    assert (
        scaled.metrics
        == spiking.run("circuits.shunting", form="rate", lesion="inhibition", **settings).metrics
    )
    metrics = spiking.compare(
        "circuits.shunting", trials=1, scale={"inhibition.weight": 0}, **settings
    ).metrics
    assert metrics["lesioned.r_squared"] == pytest.approx(metrics["r_squared"])
    assert metrics["r_squared"] > 0.9


def test_manual_sweep_of_a_composed_circuit_matches_closed_form(example):
    expected = [
        compute_field_rates(np.array([0.8, 2, 3.2]), factor * np.array([5.2, 4, 2.8])).mean()
        for factor in (0, 1)
    ]
    assert [row["steady.field.rate_hz"] for row in example["sweep"].rows] == pytest.approx(expected, rel=0.03)


def test_brian2_objects_match_simulate(field, monkeypatch, request):
    import brian2

    monkeypatch.setitem(brian2.prefs, "codegen.target", "numpy")
    request.addfinalizer(partial(setattr, brian2.defaultclock, "dt", brian2.defaultclock.dt))
    network = field.add_projection("field:field", "inhibition", weight=3, connectivity="all")
    expected = simulate_trial(network, [Epoch(0.011, {"inputs.I": STIMULUS})], record="field.x@10ms")
    objects = network.to_brian2()
    objects["inputs"].I = STIMULUS
    objects.run(10 * brian2.ms, namespace={})
    assert objects["field"].x[:] == pytest.approx(expected.traces["field.x"].values[:, 1])
    objects = spiking.build_network("circuits.competition", pool=200).to_brian2()
    objects["field"].x = 0.5
    objects.run(2 * brian2.ms, namespace={})
    assert objects["axons"].state("spikes")[:].mean() == pytest.approx(0.5 * 100 * 0.002, rel=0.2)
