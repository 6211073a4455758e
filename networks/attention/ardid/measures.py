"""Memory, attentional gain and coherence in ``attention.ardid``."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from networks.attention.ardid.equations import DIRECTIONS_DEG, wrap_degrees
from networks.attention.ardid.parameters import CONDITIONS, TUNING_DIRECTIONS_DEG, Ardid
from spiking.analysis import BANDS, Coherence, coherence, find_rhythm, population_rate
from spiking.cells import compute_column_rates
from spiking.result import Recording, Run
from spiking.signals import Metrics, Spikes, Trial, Window

ONSET_S, PRESENTATION_ONSET_S = 0.2, 0.05
"""Left out of a steady test, and of each presentation of a tuning curve."""
SCALING_OFFSETS_DEG = (0, 90, 180)
MEMORY_WINDOW = (-0.2, 0.0)
TUNING_HALF_WIDTH_DEG, COHERENCE_HALF_WIDTH_DEG = 17, 30
COHERENCE_SEGMENT_S, COHERENCE_HALF_BAND_HZ = 0.2, 5
COHERENCE_PAIRS = {
    "aligned": ("attended", 0),
    "opposite_cells": ("attended", 180),
    "opposite_stimulus": ("tuning-attended", 0),
    "unattended": ("unattended", 0),
}
"""The condition, and the preferred direction of the MT cells that are compared with PFC's cued cells."""

METRIC_DESCRIPTIONS = {
    "*.memory_hz": "Rate of PFC's most active 7 columns in the last 0.2 s of the delay.",
    "memory_error_deg": "From the cue to PFC's population vector at that time: the mean of the cued trials.",
    "gain.*": "MT's rate with the cue over that without, in cells that prefer this many degrees from it.",
    "scaling.spread": "The largest of the scaling gains minus the smallest.",
    "scaling.additive_spread": "That spread if attention added the same rate whatever the stimulus.",
    "scaling.*": "The gain of the cued cells, for a stimulus this many degrees away.",
    "pair.cued_gain": "With two opposite stimuli, the gain of the cells that prefer the cued one.",
    "pair.other_gain": "That of the cells that prefer the other.",
    "pfc.peak_hz": "The frequency of PFC's significant rhythm during the cued tests.",
    "mt.interval_cv": "Median coefficient of variation of the intervals of MT's cued cells.",
    "coherence.*": "Coherence magnitude of PFC's cued cells with MT's, within 5 Hz of PFC's gamma maximum.",
}


def get_test_window(parameters: Ardid) -> Window:
    return ONSET_S, parameters.duration


def compute_metrics(run: Run, parameters: Ardid) -> Metrics:
    window = get_test_window(parameters)
    mt = {name: compute_column_rates(recording, window)["mt.e"] for name, recording in run.conditions.items()}
    metrics: dict[str, Any] = {}
    for name in ("unattended", "attended"):
        pfc = compute_column_rates(run[name], MEMORY_WINDOW)["pfc.e"]
        metrics[f"{name}.memory_hz"] = max(_average_near(pfc, direction) for direction in DIRECTIONS_DEG)
    profiles = np.array(
        [compute_column_rates(each, MEMORY_WINDOW)["pfc.e"] for each in _list_cued_trials(run)]
    )
    vectors = profiles @ np.exp(1j * np.radians(DIRECTIONS_DEG))
    metrics["memory_error_deg"] = np.abs(np.angle(vectors, deg=True)).mean()
    with np.errstate(divide="ignore", invalid="ignore"):
        for offset in (0, 90, 180):
            metrics[f"gain.{offset}"] = _average_near(mt["attended"], offset) / _average_near(
                mt["unattended"], offset
            )
        if parameters.conditions == "all":
            metrics |= _measure_scaling(run)
            # The uncued pair is symmetric, so both of its peaks estimate one rate.
            uncued = np.mean([_average_near(mt["pair"], direction) for direction in (0, 180)])
            metrics["pair.cued_gain"] = _average_near(mt["pair-attended"], 0) / uncued
            metrics["pair.other_gain"] = _average_near(mt["pair-attended"], 180) / uncued
    return metrics | (_measure_synchrony(run, window) if run.form == "spiking" else {})


def select_cells(recording: Recording, population: str, direction_deg: float, window: Window) -> Spikes:
    """Return the spikes of the 11 columns around ``direction_deg``."""
    spikes = recording.spikes[population]
    is_near = np.abs(wrap_degrees(DIRECTIONS_DEG - direction_deg)) <= COHERENCE_HALF_WIDTH_DEG
    return spikes.during(window).select_cells(np.flatnonzero(is_near.repeat(spikes.size // len(is_near))))


def compute_coherences(run: Run, window: Window) -> dict[str, Coherence]:
    """Return the coherence of each of ``COHERENCE_PAIRS`` whose condition was simulated."""
    coherences = {}
    for name, (condition, direction) in COHERENCE_PAIRS.items():
        if (recording := run.conditions.get(condition)) is None:
            continue
        windows = _list_presentations(recording, 180) if name == "opposite_stimulus" else [window]
        trials = tuple(Trial(start, stop, start) for start, stop in windows)
        pfc, mt = (
            replace(select_cells(recording, population, near, (windows[0][0], windows[-1][1])), trials=trials)
            for population, near in (("pfc.e", 0), ("mt.e", direction))
        )
        coherences[name] = coherence(pfc, mt, segment=COHERENCE_SEGMENT_S)
    return coherences


def compute_tuning_curves(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """Return the rates of MT's cells at 0 degrees for each of ``SCALING_OFFSETS_DEG``, cued and uncued.

    Without a cue the ring is symmetric, so the cells at each stimulus's direction estimate one curve.
    """

    def compute_curve(recording: Recording, preferences: Sequence[int]) -> np.ndarray:
        rates: dict[int, list[np.float64]] = defaultdict(list)
        for direction in TUNING_DIRECTIONS_DEG:
            windows = _list_presentations(recording, direction)
            profile = np.mean([compute_column_rates(recording, each)["mt.e"] for each in windows], 0)
            for preference in preferences:
                rates[abs(wrap_degrees(direction - preference))].append(_average_near(profile, preference))
        return np.array([np.mean(rates[offset]) for offset in SCALING_OFFSETS_DEG])

    return compute_curve(run["tuning-attended"], [0]), compute_curve(run["tuning"], TUNING_DIRECTIONS_DEG)


def _list_cued_trials(run: Run) -> list[Recording]:
    return [recording for name, recording in run.conditions.items() if CONDITIONS[name][0]]


def _average_near(rates: np.ndarray, direction_deg: float) -> np.float64:
    return rates[np.abs(wrap_degrees(DIRECTIONS_DEG - direction_deg)) <= TUNING_HALF_WIDTH_DEG].mean()


def _measure_scaling(run: Run) -> dict[str, float]:
    attended, unattended = compute_tuning_curves(run)
    gains = attended / unattended
    return {f"scaling.{offset}": gain for offset, gain in zip(SCALING_OFFSETS_DEG, gains, strict=True)} | {
        "scaling.spread": np.ptp(gains),
        "scaling.additive_spread": np.ptp((attended[0] - unattended[0]) / unattended),
    }


def _list_presentations(recording: Recording, direction_deg: int) -> list[Window]:
    windows = recording.epochs.get_windows(f"{direction_deg} deg")
    return [(start + PRESENTATION_ONSET_S, stop) for start, stop in windows]


def _measure_synchrony(run: Run, window: Window) -> dict[str, float]:
    # The peak is some 20 Hz wide, which one trial alone cannot always tell from the background.
    rates = [population_rate(each.spikes["pfc.e"].during(window)) for each in _list_cued_trials(run)]
    rhythm = find_rhythm(replace(rates[0], values=np.array([each.values for each in rates])), trials=True)
    frequencies = rhythm.spectrum.frequencies
    in_gamma = (frequencies >= BANDS["gamma"][0]) & (frequencies <= BANDS["gamma"][1])
    peak_hz = frequencies[in_gamma][np.argmax(rhythm.spectrum.power[in_gamma])] if in_gamma.any() else np.nan
    spikes = select_cells(run["attended"], "mt.e", 0, window)
    order = np.argsort(spikes.cells, kind="stable")
    trains = np.split(spikes.times[order], np.flatnonzero(np.diff(spikes.cells[order])) + 1)
    variations = [np.diff(train).std() / np.diff(train).mean() for train in trains if len(train) > 5]
    metrics = {
        "pfc.peak_hz": rhythm.peak_hz,
        "mt.interval_cv": float(np.median(variations)) if variations else np.nan,
    }
    for name, each in compute_coherences(run, window).items():
        in_band = each.magnitude[np.abs(each.frequencies - peak_hz) <= COHERENCE_HALF_BAND_HZ]
        metrics[f"coherence.{name}"] = in_band.mean() if len(in_band) else np.nan
    return metrics
