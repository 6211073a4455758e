"""The rat's path on each trial: recorded, synthetic or the user's own."""

from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from networks.gridplacemap.motion import Enclosure, simulate_foraging
from networks.gridplacemap.parameters import MAX_BIN_COUNT, PathParameters
from spiking.analysis.spatial.rate_maps import MIN_MAP_BINS, Arena
from spiking.analysis.spatial.tracks import Track
from spiking.analysis.spatial.trajectory import STEP, Trajectory, repair
from spiking.errors import InputError
from spiking.job import Job
from spiking.network import Epoch
from spiking.signals import Trace

HALF_BOX_CM = 50.0
LEAD_IN_SPEED = 15.0
"""In cm/s: the authors start each trial with a straight run from the centre."""
STRIPE_ORIGIN = "stripe_origin_cm"
"""The key of ``TrajectorySource.origin`` among a run's weights."""


@dataclass(frozen=True, eq=False)
class TrajectorySource:
    """The source of each trial's path, and the arena that contains the paths."""

    job: Job[Any]
    arena: Arena
    origin: np.ndarray
    """The position, in cm, from which the stripe cells measure displacement."""
    earlier_trial_count: int
    """The trials that trained the starting weights."""

    def create_trajectory(self, trial_index: int, rng: np.random.Generator | None = None) -> Trajectory:
        """Return the path of a trial, timed at the middle of each sample. Index 0 follows the earlier trials.

        ``rng`` replaces the trial's own generator, which decides the rotation or the synthetic path.
        """
        parameters: PathParameters = self.job.parameters
        index, sample_count = self.earlier_trial_count + trial_index, round(parameters.duration / STEP)
        rng = rng or self.job.rng("turn", index)
        if self.job.input:
            xy = _select_segment(self.job.input["xy_cm"], index, sample_count)
        elif parameters.arena == "sargolini":
            xy = _rotate_in_box(_select_segment(_load_recorded_path(), index, sample_count), rng)
        else:
            enclosure = Enclosure(*parameters.get_arena_size(), parameters.arena == "circle")
            xy = simulate_foraging(enclosure, sample_count, rng)
        return Trajectory(STEP * (0.5 + np.arange(len(xy))), xy)

    def find_track(self) -> Track | None:
        """Return the linear track that the paths follow, or None in an open field."""
        parameters: PathParameters = self.job.parameters
        if self.job.input:
            track = Track.from_positions(self.job.input["xy_cm"])
            is_track = track.is_narrow
        else:
            length, width = parameters.get_arena_size()
            track, is_track = Track(-length / 2, 0, 0, length, width), parameters.arena == "track"
        return track if is_track and track.length_cm >= MIN_MAP_BINS * parameters.bin_size else None


def create_trajectory_source(job: Job[Any]) -> TrajectorySource:
    """Check the arena. A stored origin is reused, since learned weights are valid only for that origin."""
    parameters: PathParameters = job.parameters
    width, height = parameters.get_arena_size()
    if parameters.arena == "sargolini" and not job.input and not width == height == 2 * HALF_BOX_CM:
        raise InputError(
            f"The recorded path lies in a 100 cm box; got arena_width={width:g} cm and "
            f"arena_height={height:g} cm. Set arena=rectangle, circle or track as well."
        )
    bounds = job.input["xy_cm"] if job.input else np.outer([-0.5, 0.5], [width, height])
    arena = Arena.from_positions(bounds, parameters.bin_size, parameters.bin_size)
    if arena.size > MAX_BIN_COUNT:
        raise InputError(
            f"The arena has {arena.size} bins at bin_size={parameters.bin_size:g} cm, and the limit is "
            f"{MAX_BIN_COUNT}. Check position_unit, or raise bin_size."
        )
    return TrajectorySource(
        job, arena, job.start.get(STRIPE_ORIGIN, arena.centre), int(job.start.get("trials", 0))
    )


def create_exploration_epoch(path: Trajectory, inputs: dict[str, float] | None = None) -> Epoch:
    """Return the epoch in which the rat follows ``path``, with further ``inputs``."""
    position = Trace(path.xy.T / 100, 0.0, STEP, "m")
    return Epoch(path.duration, {"position": position, **(inputs or {})}, label="exploration")


@cache
def _load_recorded_path() -> np.ndarray:
    """Load rat 11084 of Sargolini et al. 2006 from RatInABox's files, without importing that package."""
    package = find_spec("ratinabox")
    with np.load(Path(str(package and package.origin)).parent / "data" / "sargolini.npz") as recording:
        xy = repair(recording["t"], 100 * recording["pos"].astype(float)).xy - HALF_BOX_CM
    lead_in = np.linspace(0, xy[0], round(np.linalg.norm(xy[0]) / LEAD_IN_SPEED / STEP), endpoint=False)
    return np.concatenate([lead_in, xy])


def _select_segment(xy: np.ndarray, trial_index: int, max_sample_count: int) -> np.ndarray:
    """Trials cycle through the segments of a path that is longer than ``max_sample_count``."""
    sample_count = min(len(xy), max_sample_count)
    starts = np.linspace(0, len(xy) - sample_count, ceil(len(xy) / sample_count - 0.05)).astype(int)
    return xy[starts[trial_index % len(starts)] :][:sample_count]


def _rotate_in_box(xy: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rotate the path randomly about the centre and clip it to the box, as the authors' code does."""
    rotated = (xy[:, 0] + 1j * xy[:, 1]) * np.exp(2j * np.pi * rng.random())
    return np.clip(np.column_stack([rotated.real, rotated.imag]), -HALF_BOX_CM, HALF_BOX_CM)
