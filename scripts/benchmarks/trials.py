"""Error rates and scaling of the event-related measures. Prints Markdown.

OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python scripts/benchmarks/trials.py > results/trials-benchmark.md
"""

import platform
from collections import Counter

import numpy as np
from calls import format_markdown_table, measure_cpu_time, measure_peak_memory

from spiking import analysis
from spiking.analysis.trials.summary import PEAK_ALPHA, compute_trial_metrics
from spiking.signals import Epochs, Spikes, Trace

SEEDS = range(1001, 1201)
DETECTION_SEEDS = SEEDS[:20]
WINDOW = (-0.3, 0.4)
STEP = 0.004
BANDS = {"beta and gamma": (16, 64)}


def draw_trials(
    seed, counts=(25, 15), cell_count=10, rate_step=0.0, gamma=0.0, is_locked=False, window=WINDOW, step=STEP
):
    """Return trials of 1/f noise and of Poisson cells at 5 Hz, with a gain that varies between trials.

    After the onset, the first label's rate rises by the fraction ``rate_step``. Its field gains a 40 Hz burst
    with ``gamma`` times the noise's deviation, which modulates its rate to the same depth.
    """
    rng, count, duration = np.random.default_rng(seed), sum(counts), window[1] - window[0]
    times = window[0] + step * np.arange(round(duration / step))
    spectrum = np.fft.rfft(rng.normal(size=count * len(times)))
    noise = np.fft.irfft(
        spectrum / np.sqrt(1 + np.fft.rfftfreq(count * len(times), step)), count * len(times)
    )
    labels = rng.permutation(np.repeat(["a", "b"], counts))
    is_first, gains = labels[:, None] == "a", rng.lognormal(0, 0.2, (count, 1))
    phases = 2 * np.pi * (40 * times + rng.random((count, 1)) * (not is_locked))
    burst = gamma * is_first * np.exp(-0.5 * ((times - 0.2) / 0.08) ** 2) * np.cos(phases)
    field = gains * (noise.reshape(count, -1) / noise.std() + burst)
    rates = 5 * gains * (1 + burst + rate_step * is_first / (1 + np.exp(-(times - 0.1) / 0.03)))
    bins = np.repeat(np.arange(rates.size), rng.poisson(cell_count * step * rates.ravel()))
    spike_times = np.sort(step * (bins + rng.random(len(bins))))
    spikes = Spikes(rng.integers(cell_count, size=len(bins)), spike_times, (0, count * duration), cell_count)
    onsets = duration * np.arange(count) - window[0]
    events = Epochs(tuple(labels.tolist()), onsets, onsets)
    return analysis.cut_trials(spikes, Trace(field.reshape(1, -1), 0, step), events=events, window=window)


def count_findings(seeds, **options):
    """Return the number of seeds in which each test is significant."""
    counts = Counter()
    for seed in seeds:
        metrics = compute_trial_metrics(analysis.analyze_trials(draw_trials(seed, **options), bands=BANDS))
        findings = {
            f"contrast.{name}": metrics[f"contrast.{name}.clusters"] for name in ("field", "spikes", "psth")
        }
        findings |= {name: metrics[f"psth.{name}_p_value"] < PEAK_ALPHA for name in ("response", "peak")}
        findings |= {"coherence": metrics["spike_field.coherence_p_value"] < PEAK_ALPHA}
        for name in ("field", "spikes"):
            findings[f"{name}.itc"] = metrics[f"{name}.itc_p_value"] < PEAK_ALPHA
            p_values = [
                metrics[f"{name}.induced_{direction}_p_value"] for direction in ("increase", "decrease")
            ]
            findings[f"{name}.induced"] = min(p_values) < PEAK_ALPHA
        counts.update({name: int(bool(value)) for name, value in findings.items()})
    return counts


def count_sparse_findings():
    """Return false alarms for one cell at 5 Hz in 200 trials, whose phases are least uniform."""
    counts = Counter()
    for seed in SEEDS:
        trials = draw_trials(seed, counts=(100, 100), cell_count=1)
        transform = analysis.compute_time_frequency(trials, frequencies=[10, 20, 40, 80])
        power = analysis.compute_trial_power(transform, (WINDOW[0], 0))
        counts["itc"] += (analysis.compute_inter_trial_coherence(transform).p_values < PEAK_ALPHA).any()
        counts["induced"] += (power.induced_p_values < PEAK_ALPHA).any()
    return counts


def format_error_rates():
    effects = {
        "Induced burst": {"gamma": 1.0},
        "Evoked burst": {"gamma": 1.0, "is_locked": True},
        "Rate +50%": {"rate_step": 0.5},
    }
    columns = {f"No effect, of {len(SEEDS)}": count_findings(SEEDS)}
    for name, effect in effects.items():
        counts = count_findings(DETECTION_SEEDS, cell_count=40, **effect)
        columns[f"{name}, of {len(DETECTION_SEEDS)}"] = counts
    tests = {
        "contrast.field": ("Contrast of field power", 0.05),
        "contrast.spikes": ("Contrast of spike power", 0.05),
        "contrast.psth": ("Contrast of the PSTH", 0.05),
        "field.induced": ("Induced field power against the baseline", PEAK_ALPHA),
        "spikes.induced": ("Induced spike power against the baseline", PEAK_ALPHA),
        "response": ("Mean rate against the baseline", PEAK_ALPHA),
        "peak": ("PSTH peak against the baseline", PEAK_ALPHA),
        "field.itc": ("Inter-trial coherence of the field", PEAK_ALPHA),
        "spikes.itc": ("Inter-trial coherence of the spikes", PEAK_ALPHA),
        "coherence": ("Spike-field coherence across trials", PEAK_ALPHA),
    }
    rows = [[*test, *(counts[name] for counts in columns.values())] for name, test in tests.items()]
    return format_markdown_table(["Test", "Level", *columns], rows)


def format_scaling():
    rows = []
    for count in (50, 500):
        trials = draw_trials(1, counts=(count // 2, count // 2), window=(-0.5, 1), step=0.001)
        seconds, _ = measure_cpu_time(analysis.analyze_trials, trials)
        rows.append([count, seconds, measure_peak_memory(analysis.analyze_trials, trials)])
    ratios = [
        "Ratio",
        *(f"{large / small:.1f}×" for small, large in zip(rows[0][1:], rows[1][1:], strict=True)),
    ]
    rows = [[count, f"{seconds:.1f}", f"{megabytes:.0f}"] for count, seconds, megabytes in rows]
    return format_markdown_table(["Trials", "CPU time (s)", "Memory (MB)"], [*rows, ratios])


if __name__ == "__main__":
    sparse = count_sparse_findings()
    print(f"""# Error rates and scaling of the event-related measures

Generated by `scripts/benchmarks/trials.py` on one {platform.machine()} core.

## Seeds with a significant result

Each seed has 25 and 15 trials of two labels, from -0.3 to 0.4 s, with maps from 16 to 80 Hz. The field is
1/f noise, the cells are Poisson at 5 Hz, and both share a gain that varies by 20% between trials. There are
10 cells without an effect, and 40 with one. An effect is planted in the 25 trials only. A burst is at 40 Hz,
peaks at the noise's standard deviation, and modulates the rate fully. The rise in rate adds no rhythm.

{format_error_rates()}

At a level of 0.05, chance gives 4 to 16 of 200 seeds.
For one cell in 200 trials without an effect, inter-trial coherence is significant in {sparse["itc"]} of \
{len(SEEDS)} seeds,
and induced power in {sparse["induced"]}.

## Ten times the trials

`analyze_trials` with a field, spikes and a contrast, on trials of 1.5 s at 1 kHz.

{format_scaling()}""")
