"""Linear tracks at any angle: their axis, and one-dimensional rate maps for each running direction."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from spiking.analysis.spatial.rate_maps import BIN_CM, SMOOTHING_CM, Arena
from spiking.analysis.spatial.trajectory import Trajectory

DIRECTIONS = ("forward", "backward")
MIN_RUNNING_SPEED = 2.0
"""In cm/s along the track. A slower animal runs in neither direction."""
MAX_TRACK_WIDTH_CM = 25.0
MIN_TRACK_ASPECT_RATIO = 4.0
_OUTLIER_PERCENT = 1


@dataclass(frozen=True)
class TrackArena(Arena):
    """Bins along a track, in three rows that are smoothed separately: forward, backward and stationary."""

    spatial_axes: ClassVar[tuple[int, ...]] = (-1,)

    @property
    def positions_cm(self) -> np.ndarray:
        """The distance of each column's centre along the track."""
        return self.compute_bin_centres()[: self.shape[1], 0]

    def get_rows(self, path: Trajectory) -> np.ndarray:
        """Return the row of each sample of a linearised path."""
        return self.get_bin_indices(path.xy) // self.shape[1]

    def merge_rows(self) -> Arena:
        """Return an arena of one row, which ignores the running direction."""
        return Arena(self.corner, (1, self.shape[1]), self.bin_cm, self.smoothing_cm)


@dataclass(frozen=True)
class Track:
    """A straight track. It runs forward from (``start_x_cm``, ``start_y_cm``) at ``angle_deg``."""

    start_x_cm: float
    start_y_cm: float
    angle_deg: float
    """Anticlockwise from the x axis, from -45 to 135, so forward is mainly towards higher x or y."""
    length_cm: float
    width_cm: float

    @classmethod
    def from_positions(cls, xy: np.ndarray) -> Track:
        """Return the track along the principal axis of positions in cm, with shape (samples, 2).

        Its length spans every position, and its width all but the outer 1% on each side.
        """
        positions = xy @ [1, 1j]
        offsets = positions - positions.mean()
        angle_deg = (np.angle(np.sum(offsets**2), deg=True) / 2 + 45) % 180 - 45
        axis = np.exp(1j * np.radians(angle_deg))
        along, across = (offsets / axis).real, (offsets / axis).imag
        start = positions.mean() + along.min() * axis
        width_cm = np.ptp(np.percentile(across, [_OUTLIER_PERCENT, 100 - _OUTLIER_PERCENT]))
        return cls(*map(float, (start.real, start.imag, angle_deg, np.ptp(along), width_cm)))

    @property
    def is_narrow(self) -> bool:
        """Whether it is at most 25 cm wide, and at least four times as long."""
        return self.width_cm <= min(MAX_TRACK_WIDTH_CM, self.length_cm / MIN_TRACK_ASPECT_RATIO)

    def linearize(
        self, path: Trajectory, bin_cm: float = BIN_CM, smoothing_cm: float = SMOOTHING_CM
    ) -> tuple[Trajectory, TrackArena]:
        """Return a path and an arena in the track's coordinates, for rate maps and decoding.

        Parameters
        ----------
        path
            The animal's trajectory in the room.
        bin_cm, smoothing_cm
            As for `Arena.from_positions`.

        Returns
        -------
        path : Trajectory
            Its x is the distance along the track, and its y selects the arena's row.
        arena : TrackArena
            Rate maps on it have shape (cells, 3, bins). Row 0 is forward, and row 1 is backward.
        """
        bins = Arena.from_positions(np.array([[0, 0], [self.length_cm, 0]]), bin_cm, smoothing_cm)
        angle = np.radians(self.angle_deg)
        distances = (path.xy - [self.start_x_cm, self.start_y_cm]) @ [np.cos(angle), np.sin(angle)]
        velocities = path.differentiate(distances)
        rows = np.select([velocities >= MIN_RUNNING_SPEED, velocities <= -MIN_RUNNING_SPEED], [0, 1], 2)
        return (
            replace(path, xy=np.column_stack([distances, bin_cm * rows])),
            TrackArena(bins.corner, (len(DIRECTIONS) + 1, bins.shape[1]), bin_cm, smoothing_cm),
        )
