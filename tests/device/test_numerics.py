"""Exponentials, random numbers and time at their limits. The networks share one optimised build."""

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms, mV
from scipy.special import exprel

NEAR_ZERO = np.outer([-1, 1], np.logspace(-20, 0, 400)).ravel()
X = np.concatenate([np.linspace(-700, 700, 4001), NEAR_ZERO, [0, np.nan, np.inf, -np.inf, 800, -800]])
V = np.resize(np.concatenate([np.linspace(-150, 100, 2001), NEAR_ZERO, [0, np.nan]]), X.size)
SEPARATE_EXPONENTIALS = {"a": "exp(x)", "b": "expm1(y)", "c": "exprel(z)"}
SHARED_EXPONENTIALS = {"d": "exp(-v/18 + 1)", "h": "1/exprel(v/4)", "f": "exprel(-v/5)", "g": "exp(v/40)**2"}

DERIVATIVES = {
    "quotient": "(2 - x)/tau",
    "terms": "2/tau - x/tau",
    "product": "(1/tau)*(2 - x)*3",
    "conductance": "2*g/(3*tau) - g*x/(3*tau)",
    "constant": "(2 - x)/zero",
}
TIME_CONSTANTS = np.array([0, 1e-300, 1e-100, 1e-30, 1e-9, np.nan])

LARGE_EXPONENTS = np.concatenate([np.linspace(-800, 800, 3201), [np.nan]])
OFFSETS = {"a": -95, "b": 95, "c": -20, "d": 20, "f": 0}


def run_one_step(group, variables):
    b2.Network(group).run(b2.defaultclock.dt, namespace={})
    return lambda: group.get_states(list(variables))


def define_exponentials():
    variables = "".join(f"{name} : 1\n" for name in "abcdfghxyzv")
    equation = "dstep/dt = (x*step + 1)/dt : 1"  # from 0, one step gives exprel(x)
    group = b2.NeuronGroup(X.size, variables + equation, method="exponential_euler")
    group.x, group.y, group.z, group.v = X, X, np.clip(X, -700, 700), V
    formulas = SEPARATE_EXPONENTIALS | SHARED_EXPONENTIALS
    group.run_regularly("\n".join(f"{name} = {formula}" for name, formula in formulas.items()))
    return run_one_step(group, [*formulas, "step"])


def define_small_time_constants():
    equations = [f"d{name}/dt = {code.replace('x', name)} : 1" for name, code in DERIVATIVES.items()]
    equations += ["tau : second", "g = 1e-9 + 0*tau/second : 1"]
    group = b2.NeuronGroup(
        TIME_CONSTANTS.size, "\n".join(equations), method="exponential_euler", namespace={"zero": 0 * ms}
    )
    group.tau_ = TIME_CONSTANTS
    return run_one_step(group, DERIVATIVES)


def define_large_exponents():
    group = b2.NeuronGroup(LARGE_EXPONENTS.size, "\n".join(f"{name} : 1" for name in ["v", *OFFSETS]))
    group.v = LARGE_EXPONENTS
    group.run_regularly("\n".join(f"{name} = exp(v + {offset})" for name, offset in OFFSETS.items()))
    return run_one_step(group, OFFSETS)


def define_random_draws():
    b2.seed(7)
    group = b2.NeuronGroup(701, "x : 1\na : 1\nb : 1\nc : 1\nd : 1")
    group.x = "rand()"
    group.run_regularly("a = randn()", order=1)  # leaves half of a pair
    group.run_regularly("b = randn()\nc = randn()", order=2)
    group.run_regularly("d = rand()", order=3)
    return run_one_step(group, "xabcd")


def define_late_start():
    cell = b2.NeuronGroup(1, "dv/dt = mV/ms : volt", method="euler")
    monitor = b2.StateMonitor(cell, "v", record=0, dt=5 * ms)
    network = b2.Network(cell, monitor)
    network.t_ = 1e6
    network.run(20 * ms)
    return lambda: monitor.v[0] / mV


@pytest.fixture(scope="module")
def results(simulate_once):
    def define_networks():
        readers = {
            "exponentials": define_exponentials(),
            "small_time_constants": define_small_time_constants(),
            "large_exponents": define_large_exponents(),
            "random_draws": define_random_draws(),
            "late_start": define_late_start(),
        }
        return lambda: {name: read_results() for name, read_results in readers.items()}

    return simulate_once(define_networks)


def test_exponentials_match_numpy_and_propagate_nan_and_infinity(results, simulate):
    with np.errstate(all="ignore"):
        expected = simulate(define_exponentials, "numpy")
    actual = results["exponentials"]
    for names, tolerance in [(SEPARATE_EXPONENTIALS, 1e-15), (SHARED_EXPONENTIALS, 1e-12)]:
        for name in names:
            np.testing.assert_allclose(actual[name], expected[name], rtol=tolerance, err_msg=name)
    np.testing.assert_allclose(actual["step"], np.where(np.isinf(X), np.nan, exprel(X)), rtol=2e-13)


@pytest.mark.parametrize("name", DERIVATIVES)
def test_zero_time_constant_gives_the_steady_state(results, name):
    actual = results["small_time_constants"][name]
    expected = -2 * np.expm1(-1e-4 * 1e-9 / 3e-9) if name == "conductance" else 2
    np.testing.assert_allclose(actual[:5], [2, 2, 2, 2, expected], rtol=1e-12)
    assert np.isnan(actual[5]) == (name != "constant")


def test_large_exponents_give_finite_values(results):
    actual, v = results["large_exponents"], LARGE_EXPONENTS
    assert actual["a"][v == 800] == pytest.approx(np.exp(705), rel=1e-14)
    assert actual["b"][v == -800] == pytest.approx(np.exp(-705), rel=1e-14, abs=0)
    for name, offset in OFFSETS.items():
        in_range = ~(np.abs(v + offset) > np.log(1e298))
        np.testing.assert_allclose(actual[name][in_range], np.exp(v[in_range] + offset), rtol=1e-12)


def test_random_numbers_match_the_mersenne_twister(results):
    actual, reference = results["random_draws"], np.random.RandomState(7)
    np.testing.assert_array_equal(actual["x"], reference.random_sample(701))
    np.testing.assert_allclose(actual["a"], reference.standard_normal(701), rtol=1e-11)
    pairs = np.c_[actual["b"], actual["c"]]
    np.testing.assert_allclose(pairs, reference.standard_normal((701, 2)), rtol=1e-11)
    np.testing.assert_array_equal(actual["d"], reference.random_sample(701))


def test_step_count_above_int32_range_does_not_overflow(results):
    np.testing.assert_allclose(results["late_start"], [0, 5, 10, 15])
