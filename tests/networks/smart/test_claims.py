"""SMART's claims are complete, and their checks reject the results that they must."""

import pytest

from networks.smart import MODEL

CLAIMS = {claim.id: claim for claim in MODEL.claims}


def test_claims_have_kinds_and_unique_ids():
    assert len(CLAIMS) == len(MODEL.claims)
    assert all(claim.kind for claim in MODEL.claims)


@pytest.mark.parametrize(("mismatch_change", "expected"), [(0.1, True), (1, False)])
def test_learning_gate_check_requires_both_pathways(mismatch_change, expected):
    metrics = {"match.bottom_up_change": 10, "mismatch.bottom_up_change": 1}
    metrics |= {"match.template_change": 1, "mismatch.template_change": mismatch_change}
    check = CLAIMS["smart.match-gates-learning"].checks[0]
    assert check.evaluate(lambda setup, seed: metrics, [1])["passed"] == expected
