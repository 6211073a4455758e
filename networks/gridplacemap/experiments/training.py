"""Learning trial by trial, with a checkpoint after each. The maps are scored as their trial ends."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from networks.gridplacemap.path_lowering import PathLowering, TrialContext, start_trial
from networks.gridplacemap.stimuli import STRIPE_ORIGIN, create_exploration_epoch
from spiking.analysis.spatial.rate_maps import Arena, compute_stability, count_spikes_per_bin
from spiking.analysis.spatial.scores import score_maps
from spiking.analysis.spatial.trajectory import STEP, Trajectory
from spiking.experiment import Outcome
from spiking.job import Job
from spiking.network import Protocol, StateRecorder
from spiking.result import Arrays, Recording
from spiking.signals import Rates, Spikes, Trace
from spiking.simulation.simulator import Simulator, check_recording_size


class BinnedCounts:
    """By population, each cell's spikes in each bin of an arena. For a rate form, their expected number."""

    def __init__(self, path: Trajectory, arena: Arena) -> None:
        self.path, self.arena, self.bins = path, arena, arena.get_bin_indices(path.xy)
        self.counts: Arrays = {}

    def add_rates(self, samples: slice, rates: Arrays) -> None:
        """Add rates, as cells x samples, for some ``samples`` of the path."""
        bins = self.bins[samples]
        shape = self.arena.size, len(bins)
        dwell_times = csr_array((np.full(len(bins), STEP), (bins, np.arange(len(bins)))), shape)
        for name, values in rates.items():
            self.counts[name] = self.counts.get(name, 0) + (dwell_times @ values.T).T.reshape(
                -1, *self.arena.shape
            )

    def add_spikes(self, spikes: Mapping[str, Spikes]) -> None:
        """Count the spikes of the maps."""
        for name, population_spikes in spikes.items():
            if name != "stripe":
                self.counts[name] = count_spikes_per_bin(population_spikes, self.path, self.arena)

    def compute_maps(self) -> Arrays:
        """Return each population's rate maps."""
        occupancy = self.arena.compute_occupancy(self.bins)
        return {name: self.arena.compute_rates(counts, occupancy) for name, counts in self.counts.items()}


def encode_arena(arena: Arena) -> np.ndarray:
    """Return a recording's ``arena`` array."""
    return np.array([*arena.corner, *arena.shape, arena.bin_cm])


def name_first_and_last(trial_count: int) -> list[str | None]:
    """Return the condition names that keep only the first trial and the last."""
    return [f"trial-{number}" if number in (1, trial_count) else None for number in range(1, trial_count + 1)]


def train_maps(
    job: Job[Any], condition_names: Sequence[str | None], inputs: Mapping[str, dict[str, float]] | None = None
) -> Outcome:
    """Run a trial for each of ``condition_names``, and keep those that have a name as conditions.

    Whatever ``score_every`` is, the first two trials are scored, and each named one with the one before it.
    ``inputs`` has further inputs of some conditions, by name.
    """
    simulator = job.create_simulator()
    trajectories, trial_count = simulator.network.details.trajectories, len(condition_names)
    if simulator.recorders:
        recorded_s = trajectories.create_trajectory(0).duration * len(list(filter(None, condition_names)))
        check_recording_size(simulator.recorders, recorded_s, job.parameters.result_bytes())
    lowering = simulator.lowering
    assert isinstance(lowering, PathLowering)
    scored_indices = [
        index
        for index in range(trial_count)
        if index < 2
        or (index + 1) % job.parameters.score_every == 0
        or any(condition_names[index : index + 2])
    ]

    track, bin_cm = trajectories.find_track(), trajectories.arena.bin_cm

    def run_trial(index: int, state: Arrays) -> Arrays:
        path, name = trajectories.create_trajectory(index), condition_names[index]
        binnings = [BinnedCounts(path, trajectories.arena)]
        if track and name:
            binnings.append(BinnedCounts(*track.linearize(path, bin_cm, bin_cm)))

        def add_rates(samples: slice, rates: Arrays) -> None:
            for binned in binnings:
                binned.add_rates(samples, rates)

        context = TrialContext(
            _select_prefix(state, "weights"), add_rates, keeps_stripe_spikes=index == trial_count - 1
        )
        seed = job.stream("spikes", trajectories.earlier_trial_count + index)
        with start_trial(simulator, seed, context, record=bool(name)) as trial:
            recording = trial.run(create_exploration_epoch(path, (inputs or {}).get(name or ""))).recording()
            state |= {f"weights/{level}": matrix for level, matrix in lowering.read_weights(trial).items()}
        for binned in binnings:
            binned.add_spikes(recording.spikes)
        _update_maps(state, binnings[0], is_scored=index in scored_indices)
        if name:
            _store_trial(state, index, recording, simulator)
        if track and name:
            state[f"{index}/track"] = np.array(astuple(track), float)
            state |= {f"{index}/{key}.track_maps": maps for key, maps in binnings[1].compute_maps().items()}
        return state

    initial_state = {f"weights/{level}": matrix for level, matrix in lowering.routing.weights.items()}
    state = job.blocks(trial_count, initial_state, run_trial)
    conditions = {
        name: _load_trial(state, scored_indices[: scored_indices.index(index) + 1], simulator)
        for index, name in enumerate(condition_names)
        if name
    }
    metadata = {
        "trials": np.array(trajectories.earlier_trial_count + trial_count),
        STRIPE_ORIGIN: trajectories.origin,
    }
    return Outcome(conditions, _select_prefix(state, "weights") | metadata)


def _update_maps(state: Arrays, binned: BinnedCounts, *, is_scored: bool) -> None:
    """Replace the previous trial's rate maps, and append a row to each score's history."""
    arena, occupancy = binned.arena, binned.arena.compute_occupancy(binned.bins)
    for population, maps in binned.compute_maps().items():
        if is_scored:
            scores = score_maps(maps, occupancy, arena.bin_cm) | {
                "mean_rate_hz": binned.counts[population].sum(axis=(1, 2)) / binned.path.duration,
                "stability": compute_stability(state.get(f"maps/{population}", np.nan * maps), maps),
            }
            for score, values in scores.items():
                key = f"history/{population}.{score}"
                state[key] = np.vstack([state[key], values]) if key in state else values[None]
        state[f"maps/{population}"] = maps.astype(np.float32)


def _store_trial(state: Arrays, index: int, recording: Recording, simulator: Simulator) -> None:
    """Put a condition into the state, so that a checkpoint holds it."""
    state |= {f"{index}/{name}.maps": maps for name, maps in _select_prefix(state, "maps").items()}
    state |= {
        f"{index}.traces/{each.name}": recording.traces[each.name].values for each in simulator.recorders
    }
    for population, spikes in recording.spikes.items():
        state[f"{index}.cells/{population}"] = spikes.cells.astype(np.int16)
        state[f"{index}.times/{population}"] = spikes.times


def _load_trial(state: Arrays, scored_indices: list[int], simulator: Simulator) -> Recording:
    """Return the last of ``scored_indices``. ``POPULATION.SCORE`` arrays are scored trials x cells."""
    index, populations = scored_indices[-1], simulator.network.populations
    trajectories = simulator.network.details.trajectories
    path, arena = trajectories.create_trajectory(index), trajectories.arena
    window = 0.0, path.duration
    cells, times, samples = (
        _select_prefix(state, f"{index}.{kind}") for kind in ("cells", "times", "traces")
    )
    history = {
        name: values[: len(scored_indices)] for name, values in _select_prefix(state, "history").items()
    }
    traces = {
        each.name: Trace(
            samples[each.name],
            0.0,
            each.interval or 0.0,
            populations[each.population].variables[each.variable],
        )
        for each in simulator.recorders
        if isinstance(each, StateRecorder)
    }
    return Recording(
        spikes={
            name: Spikes(cells[name].astype(np.int32), times[name], window, populations[name].size)
            for name in cells
        },
        rates={
            name: Rates(history[f"{name}.mean_rate_hz"][-1], window) for name in _select_prefix(state, "maps")
        },
        traces={"position": Trace(path.xy.T, STEP / 2, STEP, "cm"), **traces},
        arrays={
            **_select_prefix(state, str(index)),
            **history,
            "scored_trials": np.add(scored_indices, 1),
            "arena": encode_arena(arena),
        },
        epochs=Protocol([create_exploration_epoch(path)]).events,
    )


def _select_prefix(state: Arrays, prefix: str) -> Arrays:
    return {
        key.removeprefix(f"{prefix}/"): values
        for key, values in state.items()
        if key.startswith(f"{prefix}/")
    }
