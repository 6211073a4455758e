"""All-pairs measures against Elephant, and the error rates of the tests, in results/analysis-benchmark.md.

OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python scripts/benchmarks/analysis.py [SECTION ...]

It regenerates the sections that are named (speed, rhythm, synchrony, spectral), or else all.
"""

import platform
import re
import sys
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
import quantities as pq
from calls import format_markdown_table, measure_cpu_time, measure_peak_memory
from elephant import spike_train_correlation as elephant
from elephant.conversion import BinnedSpikeTrain
from error_rates import SEEDS, format_spectral_section, format_synchrony_section

from spiking import analysis
from spiking.result import Recording, Run
from spiking.signals import Spikes

CELL_COUNT, SPIKE_COUNT, DURATION = 1000, 1_000_000, 200
PAIR_COUNT, SAMPLED_PAIR_COUNT = CELL_COUNT * (CELL_COUNT - 1) // 2, 100
TARGET_SPEEDUP = 10
RESULT_PATH = Path(__file__).parents[2] / "results" / "analysis-benchmark.md"


def draw_poisson_spikes(spike_count, duration):
    rng = np.random.default_rng(1)
    times = np.sort(rng.uniform(0, duration, spike_count))
    return Spikes(rng.integers(CELL_COUNT, size=spike_count), times, (0, duration), CELL_COUNT)


def time_elephant_correlation(trains):
    return measure_cpu_time(
        lambda: elephant.correlation_coefficient(BinnedSpikeTrain(trains, bin_size=5 * pq.ms))
    )


def time_elephant_sttc(trains):
    return extrapolate_from_pairs(trains[: SAMPLED_PAIR_COUNT + 1], elephant.spike_time_tiling_coefficient)


def time_elephant_correlograms(trains):
    def compute_histogram(a, b):
        return elephant.cross_correlation_histogram(a, b, [-50, 50], method="memory")[0].magnitude.ravel()

    return extrapolate_from_pairs(
        [BinnedSpikeTrain(t, bin_size=1 * pq.ms) for t in trains[: SAMPLED_PAIR_COUNT + 1]], compute_histogram
    )


def extrapolate_from_pairs(trains, measure_pair):
    """Return the time for all pairs, scaled from the first cell's pairs, and those pairs' values."""
    seconds, values = measure_cpu_time(lambda: [measure_pair(trains[0], other) for other in trains[1:]])
    return seconds * PAIR_COUNT / SAMPLED_PAIR_COUNT, np.array(values)


def generate_speed_rows():
    spikes = draw_poisson_spikes(SPIKE_COUNT, DURATION)
    longer = draw_poisson_spikes(10 * SPIKE_COUNT, 10 * DURATION)
    denser = draw_poisson_spikes(10 * SPIKE_COUNT, DURATION)
    trains = list(Run("", 0, "spiking", {}, {"": Recording({"": spikes})}).to_neo().segments[0].spiketrains)
    for name, measure, time_elephant in (
        ("Tiling coefficient, ±5 ms", analysis.sttc_matrix, time_elephant_sttc),
        (
            "Correlograms, ±50 ms by 1 ms",
            lambda s: analysis.correlogram_matrix(s)[1],
            time_elephant_correlograms,
        ),
        ("Count correlation, 5 ms bins", analysis.correlation_matrix, time_elephant_correlation),
    ):
        own_seconds, matrix = measure_cpu_time(measure, spikes)
        elephant_seconds, reference = time_elephant(trains)
        compared = matrix if matrix.shape == reference.shape else matrix[0, 1 : SAMPLED_PAIR_COUNT + 1]
        yield (
            name,
            f"{own_seconds:.2g}",
            f"{elephant_seconds:,.0f}" if elephant_seconds > 10 else f"{elephant_seconds:.2g}",
            f"{elephant_seconds / own_seconds:,.0f}×"
            if elephant_seconds / own_seconds >= TARGET_SPEEDUP
            else f"{elephant_seconds / own_seconds:.1f}× (**misses**)",
            f"{np.abs(compared - reference).max():.1g}",
            f"{measure_peak_memory(measure, spikes):.0f}",
            *(f"{measure_cpu_time(measure, larger)[0] / own_seconds:.1f}×" for larger in (longer, denser)),
        )


def analyze_modulated_spikes(rng, hz, depth):
    """Find the rhythm of 40 cells at 5 Hz for 20 s."""
    times = rng.uniform(0, 20, rng.poisson(8000))
    is_retained = rng.uniform(0, 2, len(times)) < 1 + depth * np.cos(2 * np.pi * hz * times)
    return analysis.find_rhythm((rng.integers(40, size=is_retained.sum()), times[is_retained]), (0, 20))


def analyze_coloured_noise(rng, exponent, seconds):
    white = np.fft.rfft(rng.normal(size=2000 * seconds))
    noise = np.fft.irfft(white * np.maximum(np.arange(len(white)), 1) ** (-exponent / 2))
    return analysis.find_rhythm(noise[: 1000 * seconds], sampling_rate=1000)


def analyze_bursts(rng):
    """Find the rhythm of bursts of four spikes, 5 ms apart on average, at Poisson times."""
    times = rng.uniform(0, 20, (1600, 1)) + np.cumsum(0.002 + rng.exponential(0.003, (1600, 4)), 1)
    return analysis.find_rhythm(times.ravel(), (0, 20))


def analyze_beta_volleys(rng):
    centres = np.cumsum(rng.normal(1, 0.05, 100)) / rng.uniform(14, 27)
    return analysis.find_rhythm(rng.normal(np.repeat(centres, 20), 0.002), (0, 2))


def analyze_random_frequency(rng):
    hz = rng.uniform(4, 80)
    return hz, analyze_modulated_spikes(rng, hz, 0.5)


def generate_error_rows():
    aperiodic = {
        "40 Poisson trains, 20 s": lambda rng: analyze_modulated_spikes(rng, 0, 0),
        "Poisson bursts, 20 s": analyze_bursts,
        "White noise, 10 s": lambda rng: analyze_coloured_noise(rng, 0, 10),
        "1/f noise, 1 s": lambda rng: analyze_coloured_noise(rng, 1, 1),
        "1/f noise, 20 s": lambda rng: analyze_coloured_noise(rng, 1, 20),
        "1/f² noise, 20 s": lambda rng: analyze_coloured_noise(rng, 2, 20),
    }

    def run_seeds(analyze):
        return [analyze(np.random.default_rng(seed)) for seed in SEEDS]

    for name, analyze in aperiodic.items():
        yield name, "a peak is reported", sum(bool(rhythm.peaks) for rhythm in run_seeds(analyze))
    results, name = run_seeds(analyze_random_frequency), "4 to 80 Hz at 50% depth, 40 cells at 5 Hz, 20 s"
    yield name, "not found within 1.5 Hz", sum(not abs(r.peak_hz - hz) <= 1.5 for hz, r in results)
    intervals = [(hz, *r.peaks[0].interval_hz) for hz, r in results if r.peaks]
    yield "The same", "outside the 95% interval", sum(not low <= hz <= high for hz, low, high in intervals)
    wrong_band_count = sum(rhythm.band != "beta" for rhythm in run_seeds(analyze_beta_volleys))
    yield "Sharp volleys at 14 to 27 Hz, 5% jitter, 2 s", "not called beta", wrong_band_count


def format_speed_section():
    warnings.simplefilter("ignore")  # of Elephant's own deprecated calls
    packages = ", ".join(f"{name} {version(name)}" for name in ("elephant", "numpy", "scipy"))
    header = ["Measure", "Ours (s)", "Elephant (s)", "Ratio", "Largest difference", "Memory (MB)"]
    table = format_markdown_table([*header, "10× as long", "10× the rate"], generate_speed_rows())
    return f"""{SPIKE_COUNT:,} Poisson spikes in {DURATION} s, in CPU seconds on one
{platform.machine()} core, with {packages}.
The target is {TARGET_SPEEDUP}× Elephant. Each side starts from its own form of spike train. Elephant takes
tiling coefficients and correlograms a pair at a time, so its time for them is scaled from
{SAMPLED_PAIR_COUNT} pairs. Memory is the peak that the call allocates, result included. The last two columns
give the cost of ten times the spikes.

{table}

Elephant's tiling coefficient differs because its window widens with absolute time, here by up to 2 ms.
A correlogram's count differs where a spike lies under 1 ns before a bin's edge, which we take to be on it."""


def format_rhythm_section():
    return format_markdown_table(["Signal", "Error", "Seeds"], generate_error_rows())


SECTIONS = {
    "speed": (f"Every pair of {CELL_COUNT:,} cells", format_speed_section),
    "rhythm": (f"Errors of `find_rhythm` in {len(SEEDS)} seeds", format_rhythm_section),
    "synchrony": (f"Synchrony in {len(SEEDS)} seeds", format_synchrony_section),
    "spectral": (f"Rhythm, locking and coherence in {len(SEEDS)} seeds", format_spectral_section),
}
INTRODUCTION = f"""# Speed and error rates of the measures

Generated by `scripts/benchmarks/analysis.py`. Give it the name of a section
({", ".join(SECTIONS)}) to redo that section alone."""


def main(names):
    for heading, format_section in [SECTIONS[name] for name in names]:
        body = format_section()
        previous_text = RESULT_PATH.read_text(encoding="utf-8") if RESULT_PATH.exists() else ""
        bodies = dict(re.findall(r"^## ([^\n]*)\n(.*?)(?=^## |\Z)", previous_text, re.M | re.S))
        bodies[heading] = body
        sections = [f"## {name}\n\n{bodies[name].strip()}" for name, _ in SECTIONS.values() if name in bodies]
        RESULT_PATH.write_text("\n\n".join([INTRODUCTION, *sections]) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:] or SECTIONS)
