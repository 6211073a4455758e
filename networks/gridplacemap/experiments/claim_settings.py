"""What the claims share: their seeds, and the settings of their trainings."""

from dataclasses import replace

from spiking.claims import Claim, Setup

BOOK = "Grossberg 2021, figure"
SEEDS = range(1, 6)
FULL_SIZE = {"size": "full", "score_every": 10}
UNSEEN_SEEDS = range(6, 11)
"""For claims that were stated after the results on ``SEEDS`` were known."""
TRAINED = Setup("gridplacemap.learn")
"""The default training, which those claims share."""


def assign_seeds(*claims: Claim) -> tuple[Claim, ...]:
    return tuple(replace(claim, seeds=SEEDS) for claim in claims)
