"""Names and unit factors that the equations and their arrays share."""

MS, MV, UM, PA = 1e-3, 1e-3, 1e-6, 1e-12
DENSITY = 10.0
"""One mS/cm2 in S/m2."""

COMPARTMENTS = ("soma", "prox", "dist")
RECEPTOR_SITES = (
    ("gaba", "soma"),
    *((receptor, site) for site in ("prox", "dist") for receptor in ("ampa", "nmda", "gaba")),
)
"""Each chemical receptor with a compartment that can have it."""
GAP_SITES = ("prox", "dist")
REVERSAL_MV = {"ampa": 0, "nmda": 0, "gaba": -70}

AHP_PEAK = 4 ** (-1 / 3) - 4 ** (-4 / 3)
"""The peak of exp(-t/20 ms) - exp(-t/5 ms)."""
SLOW_AHP_PEAK = 1.25**-4 - 1.25**-5
"""The peak of exp(-t/100 ms) - exp(-t/80 ms)."""
