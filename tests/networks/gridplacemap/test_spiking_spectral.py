"""The spiking form of the Spectral Spacing model."""

import numpy as np
import pytest

import spiking
from spiking.errors import InputError
from spiking.network import Epoch

SEPTUM = "gridplacemap.septum"
DT = 0.002


def build_network(**parameters):
    return spiking.build_network(SEPTUM, form="spiking", **parameters)


def simulate_reference(w, stripe_spikes, mu, gaba_decay):
    """Integrate the manual's equations. Return the spikes as (step, cell), and the learned weights."""
    v, u, excitation, q, x = np.zeros((5, 100))
    z, (pulses, stripe_x), spikes = np.ones(100), np.zeros((2, 72)), []
    for step in range(round(stripe_spikes.window[1] / DT)):
        weighted_pulses, others = pulses @ w, q.reshape(4, 25).sum(axis=1).repeat(25) - q
        w = w + DT * 0.025 * x * (stripe_x[:, None] - w * stripe_x.sum())
        f = 17.5 * np.maximum(v, 0) ** 2
        u = u + DT * (v - u) / 0.04
        v = v + DT * 10 * mu * (-3 * v + (1 - v) * (excitation + f * z) - (0.5 + v) * 1.5 * others)
        z = z + DT * 0.5 * (1 - z - 0.2 * z * f**2)
        excitation = excitation + DT * (weighted_pulses - excitation) / 0.008
        has_fired = u >= 0.14
        u[has_fired] = 0
        q, x = q * (1 - DT / gaba_decay) + 0.1 * has_fired, 0.8 * x + 0.1 * has_fired
        inputs = np.bincount(stripe_spikes.cells[np.rint(stripe_spikes.times / DT) == step], minlength=72)
        pulses, stripe_x = inputs / (50 * DT), 0.8 * stripe_x + inputs / (50 * 0.01)
        spikes += [(step, cell) for cell in np.flatnonzero(has_fired)]
    return spikes, w


@pytest.mark.parametrize(("mu", "decay_factor"), [(1, 1), (0.25, 0.5)])
def test_spikes_and_weights_match_reference(mu, decay_factor):
    network = build_network(weight_interval=0).scale({"gaba.decay": decay_factor})
    run = spiking.simulate(network, [Epoch("2 s", {"mec.response_rate": mu})])
    start, spikes = network.projections["stripe:mec"].matrix.toarray(), run["trial-1"].spikes
    expected, weights = simulate_reference(start, spikes["stripe"], mu, 0.01 * decay_factor)
    assert len(expected) > 500
    assert sorted(zip(np.rint(spikes["mec"].times / DT), spikes["mec"].cells, strict=True)) == expected
    np.testing.assert_allclose(run.weights["entorhinal"][0] - start, weights - start, atol=1e-12)


def test_without_spikes_nothing_inhibits_or_learns():
    network = build_network(soma_threshold=1)
    run = spiking.simulate(network, [Epoch("1 s")], record=["mec.V", "mec.I"])
    traces = run["trial-1"].traces
    assert traces["mec.V"].values.max() > 0.5 and not traces["mec.I"].values.any()
    assert (run.weights["entorhinal"][0] == network.projections["stripe:mec"].matrix.toarray()).all()


def test_mean_excitation_equals_rate_form_input():
    protocol = [Epoch("40 s", {"position": [0.03, 0.11]})]
    means = [
        spiking.simulate(
            spiking.build_network(SEPTUM, form=form, learning_rate=0), protocol, record=["mec.E:0-9"]
        )["trial-1"]
        .traces["mec.E"]
        .values.mean(axis=1)
        for form in ("spiking", "rate")
    ]
    np.testing.assert_allclose(*means, rtol=0.03)


def test_other_wiring_is_refused():
    with pytest.raises(InputError, match="wiring of 'mec:mec'"):
        spiking.simulate(build_network().shuffle_projection("mec:mec"), [Epoch("1 s")])
