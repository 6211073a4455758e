"""False alarms and detection rates on the recordings of recordings.py, as sections for analysis.py."""

import numpy as np
import recordings
from calls import format_markdown_table
from recordings import CELL_COUNT, DURATION, INDEPENDENT, RATE_HZ, SYNCHRONOUS

from spiking import analysis

SEEDS = range(2001, 2201)
"""No method was tuned on these."""
LEVEL = 0.05
GAMMA = (35, 45)


def split_groups(spikes):
    return [spikes.select_cells(range(first, spikes.size, 2)) for first in (0, 1)]


SYNCHRONY_MEASURES = {
    "`mean_correlation`": analysis.mean_correlation,
    "`golomb_chi`": analysis.golomb_chi,
    "`sttc`": analysis.sttc,
    "`multi_unit_correlation`": lambda spikes: analysis.multi_unit_correlation(*split_groups(spikes)),
    "`cross_correlogram`": lambda spikes: analysis.cross_correlogram(*split_groups(spikes)),
}


def count_detections(name, compute_p_values):
    """Return a table row with the number of seeds in which each p-value is significant."""
    p_values = np.array([compute_p_values(np.random.default_rng(seed)) for seed in SEEDS])
    row = [name, *("not tested" if np.isnan(p).all() else np.sum(p <= LEVEL) for p in p_values.T)]
    print(*row, sep="  ", flush=True)
    return row


def format_synchrony_table(title, scenarios):
    def create_row(name, draw):
        def compute_p_values(rng):
            spikes = draw(rng)
            return [measure(spikes).p_value for measure in SYNCHRONY_MEASURES.values()]

        return count_detections(name, compute_p_values)

    return format_markdown_table(
        [title, *SYNCHRONY_MEASURES], [create_row(*item) for item in scenarios.items()]
    )


def format_synchrony_section():
    return f"""The seeds with p ≤ {LEVEL}, under default settings. Unless stated, there are {CELL_COUNT}
cells at {RATE_HZ} Hz for {DURATION} s. The last two measures compare alternate cells as two groups. On
independent cells, chance gives 10 ± 3 seeds. [The null](../docs/surrogates.md) keeps slow rate changes and
stimulus locking.

{format_synchrony_table("False alarms", INDEPENDENT)}

{format_synchrony_table("Detections", SYNCHRONOUS)}"""


def compute_spectral_p_values(rng, spikes, rhythm=0.0):
    """Return the p-values of spikes and two fields, with 0 or 1 for whether a rhythm is reported."""
    field, other = (recordings.draw_field(rng, spikes, rhythm) for _ in range(2))
    return [
        *(float(not analysis.find_rhythm(signal).peaks) for signal in (spikes, field)),
        analysis.phase_locking(spikes, field, GAMMA).p_value,
        analysis.population_locking(spikes, GAMMA).p_value,
        analysis.spike_field_coherence(spikes, field).find_peak((4, 80))[1].p_value,
        analysis.coherence(field, other).find_peak((4, 80))[1].p_value,
    ]


def compute_mains_p_values(rng):
    """Add a line at 50 or 60 Hz, with its second harmonic, to the fields of independent cells."""
    hz = rng.choice([50, 60]) + rng.uniform(-0.05, 0.05)
    hum = recordings.draw_sinusoid(rng, hz) + 0.3 * recordings.draw_sinusoid(rng, 2 * hz)
    spikes = recordings.draw_poisson(rng)
    *p_values, _ = compute_spectral_p_values(rng, spikes, hum)
    return [*p_values, np.nan]  # the fields share the line, so they are coherent at it


def compute_rhythm_p_values(rng):
    gain = recordings.draw_rhythm(rng, 40, 0.5)
    return compute_spectral_p_values(rng, recordings.draw_poisson(rng, gain), gain - 1)


def format_spectral_section():
    scenarios = {
        name: INDEPENDENT[name]
        for name in ("Shared drift: 80% at 0.1 Hz", "Pauses, given as gaps", "Times in bins of 25 ms")
    } | {"Unequal trials, gain varies by trial": recordings.draw_unequal_trials}
    rows = [
        count_detections(name, lambda rng, draw=draw: compute_spectral_p_values(rng, draw(rng)))
        for name, draw in scenarios.items()
    ]
    rows.append(count_detections("Mains interference in the fields", compute_mains_p_values))
    rows.append(count_detections("**Detections:** 40 Hz at 50% depth", compute_rhythm_p_values))
    header = ["False alarms", "`find_rhythm`, spikes", "`find_rhythm`, field", "`phase_locking`"]
    header += ["`population_locking`", "`spike_field_coherence`", "`coherence`"]
    return f"""The same cells, and two fields of filtered noise with the same gaps and trials. For
`find_rhythm`, the seeds in which a peak is reported, at its level of 0.002. For the others, the seeds with
p ≤ {LEVEL}: locking at {GAMMA[0]} to {GAMMA[1]} Hz, and the highest coherence from 4 to 80 Hz. Two fields
that share mains interference are coherent at it, so `coherence` is not tested there.

{format_markdown_table(header, rows)}"""
