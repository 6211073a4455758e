"""The C++ samplers that draw the results of a random function in blocks."""

import math
from itertools import accumulate
from typing import Any

from brian2 import BinomialFunction
from brian2.core.functions import DEFAULT_FUNCTIONS, Function

_SAMPLERS = {"rand": "spiking::UniformSampler()", "randn": "spiking::NormalSampler()"}
_MAX_MISSING_PROBABILITY = 1e-11
"""Brian2 draws again if a uniform number exceeds its last cumulative probability. A sampler does not."""


def register_samplers(code_object_class: Any) -> None:
    """Give ``rand``, ``randn`` and binomial functions a sampler on the device."""
    for name, sampler in _SAMPLERS.items():
        code = f"static inline double _{name}(int) {{ return brian::_random_generators[0].{name}(); }}"
        DEFAULT_FUNCTIONS[name].implementations.add_implementation(
            code_object_class, {"support_code": code, "sampler": sampler}, name=f"_{name}"
        )
    BinomialFunction.implementations[code_object_class.class_name] = _generate_binomial_code


def get_sampler(function: Function, code_object_class: type) -> str | None:
    """Return the C++ expression of the function's sampler, or None if it has none."""
    if not isinstance(function, BinomialFunction) and function not in map(DEFAULT_FUNCTIONS.get, _SAMPLERS):
        return None
    return function.implementations[code_object_class].get_code(None).get("sampler")


def _generate_binomial_code(n: int, p: float, use_normal: bool, name: str) -> tuple[dict[str, str], Any]:
    code, dependencies = BinomialFunction.implementations["cpp"](n=n, p=p, use_normal=use_normal, name=name)
    n, p = int(n), float(p)
    if use_normal:
        sampler = f"spiking::ApproximateBinomialSampler{{{n * p:.15f}, {math.sqrt(n * p * (1 - p)):.15f}}}"
        return {**code, "sampler": sampler}, dependencies
    if p > 0.5 or 1 - (cumulative := compute_binomial_cdf(n, p))[-1] > _MAX_MISSING_PROBABILITY:
        return code, dependencies
    definition = (
        f"static const spiking::InversionSampler _{name}_sampler = {{{', '.join(map(repr, cumulative))}}};"
    )
    return {
        "support_code": f"{code['support_code']}\n{definition}",
        "sampler": f"_{name}_sampler",
    }, dependencies


def compute_binomial_cdf(n: int, p: float) -> list[float]:
    """Return the probabilities of at most 0, 1, 2, ... successes, up to ten deviations above the mean.

    The constants are rounded to 15 decimals, as in Brian2's generated code.
    """
    max_count = int(min(n, n * p + 10 * math.sqrt(n * p * (1 - p) + 1)))
    probabilities, success, failure = (
        [round(math.exp(n * math.log(1 - p)), 15)],
        round(p, 15),
        round(1 - p, 15),
    )
    for count in range(1, max_count + 1):
        probabilities.append(probabilities[-1] * (n - count + 1) * success / (count * failure))
    return list(accumulate(probabilities))
