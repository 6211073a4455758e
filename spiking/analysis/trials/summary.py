"""The metrics, sentences and arrays of a ``TrialAnalysis``. docs/trials.md lists them."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from spiking.analysis.trials.baseline import compute_change_p_values, select_baseline
from spiking.analysis.trials.clusters import CLUSTER_ALPHA, ClusterTest
from spiking.analysis.trials.responses import SignalMaps, TrialAnalysis
from spiking.analysis.trials.time_frequency import CoherenceMap, TrialPower
from spiking.signals import Metrics, Window

PEAK_ALPHA = 0.01
"""The corrected level at which a peak of a map or of the PSTH is reported."""
MAX_LISTED_LABELS = 50
SIGNAL_NAMES = {"field": "the field", "spikes": "the population rate"}


def compute_trial_metrics(analysis: TrialAnalysis, channels: Sequence[int] = ()) -> Metrics:
    """Return the counts, the significant peaks and the largest clusters. Other peaks are NaN.

    ``channels`` are the file's indices of the field's channels, if only some were read.
    """
    trials = analysis.trials
    metrics: Metrics = {"trials.count": len(trials), "trials.excluded": trials.excluded_count}
    metrics |= {"trials.start_s": trials.window[0], "trials.stop_s": trials.window[1]}
    if trials.field and trials.field.values.shape[1] > 1:
        metrics["trials.channel"] = channels[analysis.channel_index] if channels else analysis.channel_index
    if analysis.psth:
        metrics |= _measure_psth(analysis)
    for name, maps in analysis.maps.items():
        metrics |= _measure_maps(name, maps)
    for name, coherence in analysis.coherences.items():
        metrics |= _find_peak(f"{name}.coherence", "", coherence.magnitude, coherence.p_values, coherence)
    if 1 < len(counts := Counter(trials.labels)) <= MAX_LISTED_LABELS:
        for label, count in sorted(counts.items()):
            metrics[f"label.{label}.trials"] = count
            if analysis.psth:
                rates = analysis.psth.trials.values[trials.find_indices(label)]
                metrics[f"label.{label}.response_rate_hz"] = _average(rates[:, analysis.psth.times > 0])
    if analysis.contrast_labels:
        metrics |= dict(zip(("contrast.first", "contrast.second"), analysis.contrast_labels, strict=True))
    for name, test, axes in _iterate_tests(analysis):
        cluster_count = int(np.count_nonzero(test.p_values <= CLUSTER_ALPHA))
        values = {"p_value": test.p_value, "clusters": cluster_count} | _measure_cluster(test, axes, 0)
        metrics |= {f"contrast.{name}.{key}": value for key, value in values.items()}
    return metrics


def format_trial_conclusion(analysis: TrialAnalysis) -> str:
    """Return sentences that state the significant responses, and the result of the contrast."""
    metrics = {name: value for name, value in compute_trial_metrics(analysis).items() if value == value}

    def format_peak(key: str) -> str:
        return f"at {metrics[f'{key}_hz']:g} Hz and {metrics[f'{key}_s']:g} s"

    findings = []
    if float(metrics.get("psth.response_p_value", 1) or 0) < PEAK_ALPHA:
        before, after = metrics["psth.baseline_rate_hz"], metrics["psth.response_rate_hz"]
        findings.append(f"the rate changes from {before:.3g} Hz in the baseline to {after:.3g} Hz")
    if "psth.peak_s" in metrics:
        rate, time = metrics["psth.peak_rate_hz"], metrics["psth.peak_s"]
        findings.append(f"the PSTH peaks at {time:g} s, at {rate:.3g} Hz")
    for name in analysis.maps:
        if f"{name}.itc" in metrics:
            itc, peak = metrics[f"{name}.itc"], format_peak(f"{name}.itc")
            findings.append(f"{SIGNAL_NAMES[name]} is phase-locked {peak} (inter-trial coherence {itc:.2f})")
        keys = [f"{name}.induced_{direction}" for direction in ("increase", "decrease")]
        if changes := [
            f"{metrics[f'{k}_db']:+.1f} dB {format_peak(k)}" for k in keys if f"{k}_db" in metrics
        ]:
            findings.append(
                f"the induced power of {SIGNAL_NAMES[name]} changes by {', and by '.join(changes)}"
            )
    pooled = " of all labels" * (len(set(analysis.trials.labels)) > 1)
    responses = "; ".join(findings) or "no response is significant"
    text = f"Across {len(analysis.trials):,} trials{pooled}, {responses}."
    for name, test, axes in _iterate_tests(analysis):
        first, second = metrics["contrast.first"], metrics["contrast.second"]
        subject = f"The power of {SIGNAL_NAMES[name]}" if name in SIGNAL_NAMES else "The PSTH"
        effects: dict[str, str] = {}
        for index in np.flatnonzero(test.p_values <= CLUSTER_ALPHA):
            cluster = _measure_cluster(test, axes, int(index))
            frequency = f"{cluster['peak_hz']:g} Hz and " if "hz" in axes else ""
            effect = f"{cluster['direction']} around {frequency}{cluster['peak_s']:g} s"
            effects.setdefault(str(cluster["direction"]), f"{effect} (p = {test.p_values[index]:.2g})")
        result = ", and ".join(effects.values()) or f"not significantly different (p = {test.p_value:.2g})"
        text += f" {subject}, for {first!r} against {second!r}, is {result}."
    return text


def collect_trial_arrays(analysis: TrialAnalysis) -> dict[str, np.ndarray]:
    """Return every curve and map by name, as ``trials.npz`` holds them."""
    arrays = {"onsets": analysis.trials.onsets, "labels": np.array(analysis.trials.labels)}

    def add_attributes(prefix: str, source: object, names: str) -> None:
        if source is not None:
            arrays.update({f"{prefix}.{name}": getattr(source, name) for name in names.split()})

    add_attributes("psth", analysis.psth, "times mean low high")
    add_attributes("evoked_field", analysis.evoked_field, "times mean low high")
    for name, maps in analysis.maps.items():
        add_attributes(name, maps.power, "frequencies times total evoked induced induced_p_values")
        add_attributes(name, maps.power, "total_db induced_db evoked_ratio")
        add_attributes(f"{name}.itc", maps.itc, "magnitude phase p_values")
        add_attributes(f"contrast.{name}", maps.contrast, "first second")
    for name, coherence in analysis.coherences.items():
        add_attributes(name, coherence, "frequencies times magnitude phase p_values")
    add_attributes("contrast.psth", analysis.psth_contrast, "first second")
    for name, test, _ in _iterate_tests(analysis):
        add_attributes(f"contrast.{name}", test, "t_values cluster_indices masses p_values")
    return arrays


def _iterate_tests(analysis: TrialAnalysis) -> Iterator[tuple[str, ClusterTest, dict[str, np.ndarray]]]:
    """Yield each contrast's name, its test, and the coordinates of each axis by unit."""
    if analysis.psth and analysis.psth_contrast:
        yield "psth", analysis.psth_contrast.test, {"s": analysis.psth.times}
    for name, maps in analysis.maps.items():
        if maps.contrast:
            yield name, maps.contrast.test, {"hz": maps.power.frequencies, "s": maps.power.times}


def _average(values: np.ndarray) -> float:
    return float(values.mean()) if values.size else np.nan


def _select_response(times: np.ndarray, baseline: Window | None) -> np.ndarray:
    """Return a mask of the times in which peaks are sought: after a baseline that precedes the onset."""
    return times >= (baseline[1] if baseline and baseline[1] <= 0 else -np.inf)


def _measure_psth(analysis: TrialAnalysis) -> Metrics:
    psth, baseline = analysis.psth, analysis.baseline
    assert psth is not None and analysis.psth_p_values is not None
    is_baseline = select_baseline(psth.times, baseline or analysis.trials.window, psth.trials.step / 2)
    reference, is_response = _average(psth.mean[is_baseline]), psth.times > 0
    response_p_value = np.nan
    if baseline and is_baseline.any() and is_response.any():
        means = np.column_stack([psth.trials.values[:, mask].mean(1) for mask in (is_baseline, is_response)])
        response_p_value = compute_change_p_values(means, np.array([True, False]))[1]
    p_values = np.where(_select_response(psth.times, baseline), analysis.psth_p_values, np.nan)
    p_values = np.where(psth.mean > reference, p_values, np.maximum(p_values, 1))
    is_candidate = p_values < PEAK_ALPHA
    index = np.argmax(np.where(is_candidate, psth.mean, -np.inf))
    return {
        "psth.bin_s": psth.trials.step,
        "psth.baseline_rate_hz": reference if baseline else np.nan,
        "psth.response_rate_hz": _average(psth.mean[is_response]),
        "psth.response_p_value": response_p_value,
        "psth.peak_rate_hz": psth.mean[index] if is_candidate.any() else np.nan,
        "psth.peak_s": round(psth.times[index], 9) if is_candidate.any() else np.nan,
        "psth.peak_p_value": np.fmin.reduce(p_values),
    }


def _measure_maps(name: str, maps: SignalMaps) -> Metrics:
    power, itc, change = maps.power, maps.itc, maps.power.induced_db
    p_values = np.where(_select_response(power.times, maps.baseline), power.induced_p_values, np.nan)
    metrics: Metrics = {f"{name}.power_reference": "baseline" if maps.baseline else "whole trial"}
    metrics |= _find_peak(f"{name}.itc", "", itc.magnitude, itc.p_values, itc)
    metrics |= _find_peak(f"{name}.evoked", "_ratio", power.evoked_ratio, itc.p_values, power)
    for direction, is_opposite in (("increase", change <= 0), ("decrease", change >= 0)):
        directed_p_values = np.where(is_opposite, 1, p_values)
        metrics |= _find_peak(f"{name}.induced_{direction}", "_db", change, directed_p_values, power)
    return metrics


def _find_peak(
    name: str, suffix: str, values: np.ndarray, p_values: np.ndarray, grid: TrialPower | CoherenceMap
) -> Metrics:
    """Return the significant value of largest magnitude with its coordinates, and the map's p-value."""
    is_candidate = (p_values < PEAK_ALPHA) & ~np.isnan(values)
    row, column = np.unravel_index(np.argmax(np.where(is_candidate, np.abs(values), -1)), values.shape)
    peak = {suffix: values[row, column], "_hz": grid.frequencies[row], "_s": grid.times[column]}
    metrics: Metrics = {
        name + key: float(value) if is_candidate.any() else np.nan for key, value in peak.items()
    }
    return metrics | {f"{name}_p_value": float(np.fmin.reduce(p_values, axis=None))}


def _measure_cluster(test: ClusterTest, axes: dict[str, np.ndarray], index: int) -> Metrics:
    """Return a cluster's direction, peak and extent, which are undefined unless it is significant."""
    is_member = (test.cluster_indices == index) & test.get_significant_mask()
    is_significant = is_member.any()
    metrics: Metrics = {
        "direction": ("higher" if test.masses[index] > 0 else "lower") if is_significant else None
    }
    peak_index = np.argmax(np.abs(test.t_values[is_member])) if is_significant else 0
    for (unit, coordinates), indices in zip(axes.items(), np.nonzero(is_member), strict=True):
        members = np.round(coordinates[indices], 9) if is_significant else np.array([np.nan])
        low, high = ("low_hz", "high_hz") if unit == "hz" else ("start_s", "stop_s")
        metrics |= {f"peak_{unit}": members[peak_index], low: members.min(), high: members.max()}
    return metrics
