"""The rate forms against closed-form values and against an independent solver."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import spiking
from networks.circuits.parts import mean_hz
from networks.circuits.timing.parameters import Timing


def test_shunting_floor_subtracts_one_fifth_of_input():
    run = spiking.run("circuits.shunting", form="rate", C=0.25)
    shares = np.array([1, 3, 6, 4, 2]) / 16
    exact = 100 * 1.25 * 30 / 31 * (shares - 0.2).clip(0)
    assert mean_hz(run["intensity-30"], "field") == pytest.approx(exact, rel=1e-3)
    assert run.metrics["uniform_share"] == pytest.approx(0, abs=1e-6)


def test_sigmoid_field_normalises_unquenched_nodes(get_default_run):
    stored = mean_hz(get_default_run("circuits.competition", "rate")["sigmoid"], "field", "stored")
    assert stored == pytest.approx(80 * np.array([0, 0, 12, 22, 30, 13, 11, 0]) / 88, rel=1e-3, abs=1e-3)


def test_dipole_rebound_matches_closed_form():
    run = spiking.run("circuits.dipole", form="rate", A=2, B=1.5, arousal=3, cue=1)
    net = run["offset"].traces["opponents.net"].during((3.29, 3.31)).values
    assert [net[0, 0], net[1, 1]] == pytest.approx([0.2, 0.3], rel=1e-3)


def test_new_item_scales_stored_items_uniformly(get_default_run):
    recording = get_default_run("circuits.working-memory", "rate")["long-list"]
    fifth, sixth = (mean_hz(recording, "items", f"after-{n}")[:5] for n in (5, 6))
    assert sixth / fifth == pytest.approx(1 / (0.73 + fifth.sum() / 1500), rel=1e-3)


def test_timed_response_matches_independent_solver():
    parameters, r = Timing(), Timing().fastest / np.arange(1, 81)

    def compute_gated_signal(state):
        x, y, _ = state.reshape(3, 80, -1)
        return x**parameters.n / (parameters.b**parameters.n + x**parameters.n) * y

    def compute_derivative(_, state, learning, reward):
        (x, y, z), g = state.reshape(3, 80), compute_gated_signal(state)[:, 0]
        return np.ravel(
            [
                r * (-x + (1 - x) * parameters.cue),
                parameters.C * (1 - y) - parameters.D * g,
                learning * g * (reward - z),
            ]
        )

    def integrate_state(state, span, *drive, **options):
        return solve_ivp(compute_derivative, span, state, args=drive, rtol=1e-7, atol=1e-11, **options).y

    initial_state = np.repeat([0.0, 1, 0], 80)
    z = integrate_state(
        integrate_state(initial_state, (0, 590), parameters.E, 0)[:, -1], (590, 610), parameters.E, 1
    )[160:, -1]
    exact = z @ compute_gated_signal(
        integrate_state(initial_state, (0, 2400), 0, 0, t_eval=np.arange(0.5, 2400))
    )
    actual = spiking.run("circuits.timing", form="rate", trials=1, dt="0.05ms")["middle"].traces["response"]
    binned = 600 * parameters.peak_rate * exact.reshape(-1, 10).mean(1)
    assert np.abs(actual.values[0] - binned).max() < 1e-3 * binned.max()


def test_memory_ring_retains_cue_through_long_delay():
    run = spiking.run("circuits.attention", form="rate", task="tuning", delay="5s")
    assert np.flatnonzero(mean_hz(run["tuning-direction"], "memory")).tolist() == [3, 4, 5]
    assert not mean_hz(run["tuning-ignored"], "memory").any()
