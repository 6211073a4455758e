import numpy as np
import pytest
from brian2.core.variables import AuxiliaryVariable, Constant, Subexpression
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import exprel

from spiking.device.exponentials import share_exponentials

VARIABLES = {
    "v": AuxiliaryVariable("v"),
    "w": AuxiliaryVariable("w"),
    "t": AuxiliaryVariable("t", scalar=True),
    "slope": Constant("slope", 0.5),
    "u": Subexpression("u", owner=None, expr="v + 1", device=None),
}


def evaluate_code(code):
    namespace = {"exp": np.exp, "exprel": exprel, "_inverse_exprel": lambda x, exp_x: x / (exp_x - 1)}
    namespace |= {"v": np.linspace(-3.05, 3.05, 8), "w": np.linspace(1, 2, 8), "t": 0.3, "slope": 0.5}
    exec(code, namespace)
    return namespace


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["exp({})", "2/exprel({})", "w*exprel({})", "exprel({})/3", "exp({})**0.5"]),
            st.sampled_from(
                ["v", "-v", "(v - w)", "(w - v + slope)", "(v + 7)", "slope*v", "v*w", "(v - t)"]
            ),
            st.sampled_from([1, 4, 5, 7.8, 18, 40]),
            st.sampled_from(["x", "x", "x", "v", "w"]),
        ),
        min_size=2,
        max_size=6,
    )
)
def test_rewritten_code_matches_original(statements):
    code = "x = 0\n" + "\n".join(
        f"{target} += 0.001*{function.format(f'{argument}/{divisor}')}"
        for function, argument, divisor, target in statements
    )
    expected, actual = evaluate_code(code), evaluate_code(share_exponentials(code, VARIABLES))
    for name in "xvw":
        np.testing.assert_allclose(actual[name], expected[name], rtol=1e-10)


def test_commensurate_exponentials_share_one_call():
    code = share_exponentials("x = exp(-v/4) + exp(v/5 + slope) + exp(-v/18)", VARIABLES)
    assert [line.count("v") - line.count("inverse") for line in code.splitlines() if "exp(" in line] == [1, 0]


@pytest.mark.parametrize(
    "code",
    [
        "x = exp(v - 800) + exp(2 * v - 1600)",  # exp(v) alone would overflow
        "x = exp(v - 95) + exp(v - 94)",  # likewise at v = 800
        "x = exp(v - t) + exp(2 * (v - t))",  # the offset is not known
        "x = exp(slope * v) + exp(v)",  # a new slope would recompile
        "x = exp(v) + exp(v / 1000)",  # the power would amplify rounding
        "x = exp(u)\nv = 1\ny = exp(2 * u)",  # u changes in between
    ],
)
def test_code_is_unchanged_where_sharing_is_unsafe(code):
    assert share_exponentials(code, VARIABLES) == code
