"""The learning law against exact answers, and what the network learns with it."""

import numpy as np
import pytest

import spiking
from networks.smart import categories
from networks.smart.experiments.learning.protocol import PAIRING_RATE, PULSE_A
from networks.smart.learning_law import GATES
from networks.smart.overrides import TAUGHT_WEIGHTS
from networks.smart.parameters import SheetCircuit
from networks.smart.stimuli import create_bar
from networks.smart.stored_weights import convert_start
from spiking.errors import InputError
from spiking.network import Epoch
from spiking.simulation.simulator import Simulator, Trial

QUIET = {"noise": 0, "background": 0, "variation": 0}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return spiking.run("smart.learning", probe="0.4s", out=tmp_path_factory.mktemp("learning") / "run")


def compute_waveform(t, rise, decay):
    shape = np.exp(-np.maximum(t, 0) / decay) - np.exp(-np.maximum(t, 0) / rise)
    return shape / shape.max()


@pytest.mark.parametrize("step", ["0.1ms", "1ms"])
def test_presynaptic_spike_decays_weights_exactly(step):
    """With a presynaptic gate and f = 0, w - w_0 falls by exp(-rate x the integral of s)."""
    network = spiking.build_network(
        "smart.learning", top_down_rate="0.02 1/ms", learning_step=step, resonance_gate=False, **QUIET
    )
    network = network.scale({"*.weight": 0}).replace_projection(
        "v1.l6ii:v1.relay:ampa-dist", connectivity="all"
    )
    pulse = Epoch(0.001, {"v1.l6ii.current": 3 * PULSE_A * np.eye(81)[3]})
    learned = spiking.simulate(network, [pulse, Epoch(0.159)])
    assert len(learned["trial-1"].spikes["v1.l6ii"]) == 1
    integral = compute_waveform(np.arange(0, 160, 0.001), 10, 11).sum() * 0.001
    np.testing.assert_allclose(
        learned.weights["top_down"][3], 0.05 + 0.95 * np.exp(-0.02 * integral), rtol=3e-3
    )
    assert (np.delete(learned.weights["top_down"], 3, axis=0) == 1).all()


def test_ungated_depression_equals_overlap_integral(run):
    curves, t = run["pairing"].traces["change"], np.arange(0, 60, 0.001)
    for lag, change in zip(1000 * curves.times, curves.values[0], strict=True):
        if -12 < lag < -3:
            tail = -0.3 * np.clip(1 - (t - 0.8) / 25, 0, 1)  # w_max x f, after a spike 0.7 ms wide
            expected = PAIRING_RATE * 0.001 * (tail * compute_waveform(t + lag, 2.8, 7 * 2.8)).sum()
            assert change == pytest.approx(expected, rel=0.08)  # the ungated law also forgets 5% meanwhile


def test_all_gates_have_published_order_and_two_barely_depress(run):
    for gate in GATES:
        assert run.metrics[f"pairing.{gate}.trough_ms"] < 0 < run.metrics[f"pairing.{gate}.peak_ms"]
    assert [gate for gate in GATES if run.metrics[f"pairing.{gate}.depression"] < 0.05] == [
        "post",
        "dual-and",
    ]


def test_bar_orients_both_maps(run):
    assert run.metrics["category"] == run.weights["assembly"][4]
    assert run.metrics["assembly_cells"] == 9
    for name in ("bottom_up", "top_down"):
        assert run.metrics[f"{name}.orientation_before"] == pytest.approx(0, abs=1e-12)
        assert run.metrics[f"{name}.orientation"] > 0.5
        after_100_ms = categories.compute_orientation(run["training"].traces[name].values[:, 2])
        assert run.metrics[f"{name}.orientation_100ms"] == after_100_ms


def test_weights_change_in_match_only(run):
    for name in ("bottom_up", "top_down"):
        assert run.metrics[f"match.{name}_change"] > run.metrics[f"mismatch.{name}_change"] == 0


def test_saved_weights_suppress_unexpected_cells(run, tmp_path):
    run.save(tmp_path / "learned")
    tested = spiking.run(
        "smart.match-mismatch",
        start=tmp_path / "learned",
        duration="400ms",
        conditions="input-only+match+mismatch",
    )
    np.testing.assert_array_equal(tested.start["top_down"], run.weights["top_down"])
    assert tested.metrics["unexpected_share"] < 0.3
    assert tested.metrics["match.slowest_relay_hz"] >= 30


def test_input_image_is_learned(tmp_path):
    np.save(tmp_path / "vertical.npy", create_bar(1))
    learned = spiking.run("smart.learning", input=tmp_path / "vertical.npy", duration="1s", probe="50ms")
    assert learned.metrics["bottom_up.orientation"] < -0.5


def test_gate_opens_after_resonance_delay_and_shuts_at_error_or_pause():
    """Currents fire a relay cell and one error spike, with every pathway cut."""
    network = spiking.build_network("smart.learning", resonance_delay="20 ms", **QUIET).scale({"*.weight": 0})
    relay = {"v1.relay.current": 1e-9 * np.eye(81)[0]}
    error = {"v1.error.current": 1e-9 * np.eye(81)[0]}
    epochs = [Epoch(0.015, relay), Epoch(0.015, relay), Epoch(0.02, relay), Epoch(0.002, relay | error)]
    with Trial(Simulator(network)) as trial:
        gates = [
            trial.run(epoch).state["receptors.resonance"].max()
            for epoch in [*epochs, Epoch(0.05, relay), Epoch(0.02), Epoch(0.025)]
        ]
    assert gates == pytest.approx([0, 0.5, 1, 0, 1, 1, 0], abs=0.03)


def test_single_column_weights_become_assemblies():
    """Release 0.1.0 stored categories of one column. Here two neighbours have each learned a bar."""
    rows, columns = np.divmod(np.arange(81), 9)
    broad = np.exp(-((rows[:, None] - rows) ** 2 + (columns[:, None] - columns) ** 2) / 200)
    stored = {"bottom_up": 2.5 * broad, "top_down": 1.5 * broad, "category": np.array(40)}
    bars = {40: create_bar().ravel(), 31: create_bar(1).ravel()}
    for column, bar in bars.items():
        stored["bottom_up"][:, column], stored["top_down"][column] = 0.3 + 3.6 * bar, 0.1 + 1.4 * bar
    parameters = SheetCircuit.resolve()
    converted = convert_start(stored, parameters)
    for category, bar in {40: bars[40], 13: bars[31], 70: None}.items():
        for name, weights in categories.select_assembly_weights(converted, category).items():
            naive = getattr(parameters, f"{name}_start")
            expected = naive if bar is None else np.where(bar, *TAUGHT_WEIGHTS[name])
            np.testing.assert_allclose(weights, np.broadcast_to(expected, (9, 81)))
    assert convert_start(converted, parameters) is converted


def test_orientation_of_bars_and_flat_map():
    assert [
        categories.compute_orientation(weights) for weights in (create_bar(), create_bar(1), np.ones(81))
    ] == [1, -1, 0]


def test_frozen_projection_keeps_weights_and_the_other_learns():
    network = spiking.build_network("smart.learning", resonance_gate=False)
    frozen = network.replace_projection("v1.relay:v1.l4e", plastic=False)
    learned = spiking.simulate(frozen, [Epoch("80 ms", {"image": create_bar()})])
    assert len(learned["trial-1"].spikes["v1.l4e"])
    np.testing.assert_array_equal(
        learned.weights["bottom_up"], network.projections["v1.relay:v1.l4e"].matrix.toarray()
    )
    initial = network.projections["v1.l6ii:v1.relay:ampa-dist"].matrix.toarray()
    assert np.abs(learned.weights["top_down"] - initial).max() > 1e-3
    restarted = spiking.build_network("smart", start=learned, variation=0).projections[
        "v1.l6ii:v1.relay:ampa-dist"
    ]
    np.testing.assert_array_equal(restarted.matrix.toarray(), learned.weights["top_down"])


def test_weights_of_another_side_are_rejected(run):
    with pytest.raises(InputError, match=r"side=11 .* learned at side=9"):
        spiking.build_network("smart", side=11, start=run)
