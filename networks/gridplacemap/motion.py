"""Random foraging in a walled arena: RatInABox's motion model (George et al. 2024) and its default constants.

RatInABox takes about 1 ms for a step and advances its noise by Euler's method. Each trial needs 30,000 new
steps, so this is a scalar loop, with exact Ornstein-Uhlenbeck updates.
"""

from cmath import rect
from dataclasses import dataclass
from math import exp, expm1, log1p, pi, radians, sqrt
from statistics import NormalDist

import numpy as np

from spiking.analysis.spatial.trajectory import STEP

SPEED_SCALE = 12.0
"""The Rayleigh scale in cm/s, which gives about the recorded rat's mean speed of 15 cm/s."""
SPEED_TIME_CONSTANT = 0.7
TURN_RATE_SD = radians(120)
TURN_TIME_CONSTANT = 0.08
REPULSION_RANGE_CM = 10.0
SPRING_GAIN, DRIFT_GAIN = 0.75, 1.5
"""The weights of a wall's two effects, at RatInABox's thigmotaxis of 0.5."""

_NORMAL = NormalDist()


@dataclass(frozen=True)
class Enclosure:
    """A rectangle, or a circle of diameter ``width``, centred on (0, 0). Lengths are in cm."""

    width: float
    height: float
    is_circle: bool = False

    def find_walls(self, position: complex, max_distance: float) -> list[tuple[float, complex]]:
        """Return the distance (negative outside) and inward normal of each wall within ``max_distance``."""
        x, y, radius = position.real, position.imag, abs(position)
        if self.is_circle:
            walls = [(self.width / 2 - radius, -position / (radius or 1))]
        else:
            walls = [
                (self.width / 2 - abs(x), -1 + 0j if x > 0 else 1 + 0j),
                (self.height / 2 - abs(y), -1j if y > 0 else 1j),
            ]
        return [wall for wall in walls if wall[0] < max_distance]

    def sample_position(self, rng: np.random.Generator) -> complex:
        while True:
            position = complex(*rng.uniform(-0.5, 0.5, 2) * (self.width, self.height))
            if not self.find_walls(position, 0):
                return position


def simulate_foraging(enclosure: Enclosure, sample_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return ``sample_count`` positions (x, y in cm), ``STEP`` seconds apart."""
    repulsion_range = min(REPULSION_RANGE_CM, enclosure.width / 4, enclosure.height / 4)
    turn_decay, speed_decay = exp(-STEP / TURN_TIME_CONSTANT), exp(-STEP / SPEED_TIME_CONSTANT)
    noise_sd = TURN_RATE_SD * sqrt(1 - turn_decay**2), sqrt(1 - speed_decay**2)
    position, velocity = enclosure.sample_position(rng), rect(SPEED_SCALE, rng.uniform(0, 2 * pi))
    turn_rate, positions = 0.0, []
    for turn_noise, speed_noise in rng.normal(0, noise_sd, (sample_count, 2)).tolist():
        positions.append(position)
        turn_rate = turn_decay * turn_rate + turn_noise
        speed = _convert_to_speed(speed_decay * _convert_to_z_score(abs(velocity)) + speed_noise)
        velocity *= rect(speed / abs(velocity), turn_rate * STEP)
        drift = 0j
        for distance, normal in enclosure.find_walls(position, repulsion_range):
            depth = min(1 - distance / repulsion_range, 1)
            velocity += SPRING_GAIN * SPEED_SCALE**2 / repulsion_range * depth * STEP * normal
            drift += DRIFT_GAIN * SPEED_SCALE * (1 - sqrt(1 - depth**2)) * normal
        next_position = position + (velocity + drift) * STEP
        if crossed_walls := enclosure.find_walls(next_position, 0):
            for _, normal in crossed_walls:
                velocity -= 2 * min((velocity / normal).real, 0) * normal
            velocity *= SPEED_SCALE / 2 / abs(velocity)
        else:
            position = next_position
    return np.column_stack([np.real(positions), np.imag(positions)])


def _convert_to_z_score(speed: float) -> float:
    """Return the standard normal value at the same quantile as the Rayleigh-distributed ``speed``."""
    return _NORMAL.inv_cdf(min(max(-expm1(-((speed / SPEED_SCALE) ** 2) / 2), 1e-9), 1 - 1e-9))


def _convert_to_speed(z_score: float) -> float:
    return SPEED_SCALE * sqrt(-2 * log1p(-_NORMAL.cdf(z_score)))
