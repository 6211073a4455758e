import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import exprel

from spiking.device.exponential_euler import (
    factor_out_divisor,
    generate_exponential_step,
    substitute_step_factor,
)

FACTORS = st.sampled_from(["2.5", "y", "exp(y)", "(1 - y)", "y**2"])
LINEAR_EXPRESSIONS = st.recursive(
    st.just("x") | FACTORS,
    lambda linear: (
        st.builds(str.format, st.sampled_from(["({} + {})", "({} - {})"]), linear, linear)
        | st.builds(str.format, st.sampled_from(["({0}*{1})", "({1}*{0})", "({0}/{1})"]), linear, FACTORS)
        | linear.map("(-{})".format)
    ),
    max_leaves=6,
)
NAMESPACE = {
    "exp": np.exp,
    "exprel": exprel,
    "_step_factor": lambda a, h: h * exprel(a * h),
    "dt": 0.01,
    "y": 0.7,
}


@given(LINEAR_EXPRESSIONS, st.booleans())
def test_step_matches_exact_solution_from_previous_state(derivative, uses_step_factor):
    b, a_plus_b = (eval(derivative, NAMESPACE | {"x": x}) for x in (0, 1))
    code = generate_exponential_step({"y": "-y", "x": derivative})
    namespace = NAMESPACE | {"x": 0.3}
    exec(substitute_step_factor(code) if uses_step_factor else code, namespace)
    a = a_plus_b - b
    assert namespace["x"] == pytest.approx(0.3 * np.exp(0.01 * a) + 0.01 * b * exprel(0.01 * a), rel=1e-9)
    assert namespace["y"] == pytest.approx(0.7 * np.exp(-0.01))
    assert "exprel" not in substitute_step_factor(code)


@pytest.mark.parametrize(
    ("derivative", "expected"),
    [
        ("y/tau - x/tau", "(-x + y)/(tau)"),
        ("y/(C*tau) - x/tau", "(-x + y/C)/(tau)"),
        ("(1 - x)/tau - x*y", "(1 - x)/tau - x*y"),
        ("1/x + y/x", "1/x + y/x"),
    ],
)
def test_only_common_divisor_is_factored_out(derivative, expected):
    assert factor_out_divisor(derivative, "x") == expected


@pytest.mark.parametrize("derivative", ["x*x", "1/x", "y/(1 + x)", "exp(x)", "x**2", "(x + 1)*(y - x)"])
def test_nonlinear_derivative_returns_none(derivative):
    assert generate_exponential_step({"x": derivative}) is None
