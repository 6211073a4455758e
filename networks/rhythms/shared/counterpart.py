"""What ``spiking compare`` needs of a reference network."""

from spiking.experiment import Counterpart, deferred

EXACT_COUNTERPART = Counterpart(
    deferred("networks.rhythms.shared.protocol:compute_closed_loop_response"),
    trials=1,
    alternatives={
        "wilson_cowan": deferred("networks.rhythms.quadratic.protocol:compute_wilson_cowan_response")
    },
    caveat="The reduction is exact only for quadratic cells, coupled all to all, with Lorentzian drive.",
)
DERIVED_COUNTERPART = Counterpart(
    deferred("networks.rhythms.shared.protocol:compute_derived_response"),
    trials=2,
    caveat="The rate form is derived from isolated cells under stationary input, so it assumes asynchrony.",
)
