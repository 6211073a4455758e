"""The lesions and parameter changes on which a rate form with frozen coefficients is judged.

They were listed before any of them was compared, and no calibration uses them.
"""

CHANGES = {
    "template cut": {"lesion": "v1.l6ii:v1.relay"},
    "off-surround cut": {"lesion": "v1.l6ii:v1.trn"},
    "reticular to nonspecific cut": {"lesion": "v1.trn:v1.nonspecific"},
    "error to nonspecific cut": {"lesion": "v1.error:v1.nonspecific"},
    "nonspecific to layer 5 cut": {"lesion": "v1.nonspecific:v1.l5"},
    "relay to layer 4 cut": {"lesion": "v1.relay:v1.l4e"},
    "GABA decay x 1.5": {"scale.gaba.decay": "1.5"},
    "NMDA weight x 0.5": {"scale.nmda.weight": "0.5"},
    "AMPA weight x 0.8": {"scale.ampa.weight": "0.8"},
    "reticular to relay x 1.5": {"trn_to_relay": "0.18 mS/cm2"},
    "input gain x 1.2": {"input_gain": "0.168 mV"},
    "acetylcholine 0.5": {"acetylcholine": "0.5"},
}
"""By description, the overrides of ``smart.match-mismatch``."""

RATE_MODEL_LIMITS = (
    "For a changed synapse the default rate model keeps the default circuit's coefficients, and follows it "
    "only roughly. A comparison keeps them for a changed cell too. See docs/smart-rates.md."
)
"""What the reports of a rate run and of a comparison say."""
