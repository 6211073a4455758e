"""Refits one group of SMART's parameters with ``spiking.fit``, from their defaults.

Usage: calibrate_smart.py rest|rhythms|search OUTPUT_DIRECTORY [GENERATIONS]
The same command resumes. Copy the values of fit.toml into networks/smart/parameters.py, and then run
scripts/calibrate_smart_rates.py. Each target asks for more than the claims do, so that they keep a margin.
"""

import sys

import spiking
from networks.smart.parameters import PlasticCircuit

SEARCH_FACTOR = 1.5
"""Each parameter stays within this factor of its default, since the groups depend on each other."""

STAGES = {
    "rest": {
        "experiment": "smart.match-mismatch",
        "settings": {"rest": "3 s", "duration": "10 ms", "conditions": "input-only"},
        "free": "l4e_background l23e_background l6i_background l4e_to_l23e",
        "targets": {f"rest.{kind}_hz": (0.9, 2.8) for kind in ("l4e", "l23e", "l5", "l6i", "l6ii")},
    },
    "rhythms": {
        "experiment": "smart.match-mismatch",
        "settings": {"conditions": "match+mismatch"},
        "free": "trn_to_relay l6ii_to_trn template trn_to_nonspecific nonspecific_to_l5 l5i_to_l5_decay",
        "targets": {
            **{f"match.{kind}_peak_hz": (35, 60) for kind in ("l4e", "l23e")},
            **{f"mismatch.{kind}_peak_hz": (15, 27) for kind in ("l5", "l6i")},
            "match.slowest_relay_hz": (35, None),
            "match.nonspecific_hz": (30, 45),
            "mismatch.nonspecific_hz": (65, 80),
            "mismatch.l5_interval_cv": (0.38, None),
            "upper_gamma_ratio": (None, 0.25),
        },
    },
    "search": {
        "experiment": "smart.search",
        "settings": {"overlap": 4},
        "free": "l6i_surround l4_veto l4e_slow_ahp rival_inhibition relay_to_l4e bottom_up_start",
        "targets": {
            "new_category": 1,
            "recalled": 1,
            "lowest_weight_kept": (0.9, None),
            "b.reset_latency_ms": (None, 150),
            "b.search_ms": (None, 400),
        },
    },
}


def fit_stage(name, output_directory, generations=20, **options):
    """Return the ``Fit`` of one of ``STAGES``. ``options`` go to ``spiking.fit``."""
    stage, defaults = STAGES[name], PlasticCircuit.resolve()
    free = {
        parameter: (
            getattr(defaults, parameter) / SEARCH_FACTOR,
            getattr(defaults, parameter) * SEARCH_FACTOR,
        )
        for parameter in stage["free"].split()
    }
    return spiking.fit(
        stage["experiment"],
        stage["targets"],
        free,
        settings=stage["settings"],
        generations=int(generations),
        out=output_directory,
        **options,
    )


if __name__ == "__main__":
    print(fit_stage(*sys.argv[1:]))
