"""Constants that the rate models' equations, wiring and calibration share."""

MAX_STEP_S = {"reduced": 0.002, "refitted": 0.002, "derived": 0.001, "shunting": 0.0005}
"""Each model's longest step. At 2 ms the lag of one step makes the shunting model oscillate."""
SAMPLE_INTERVAL_S = 0.004
RESPONSE_TIME_S = 0.010
"""The time constant with which a cell's rate follows its inputs."""
MAX_REDUCED_SIDE = 15
"""The calibration's time grows with the fourth power of the side."""

LEVEL_COUNT = 20
"""Points on an isolated cell's f-I curve."""

SIGNALS = ("size", "slow", "fast")
SIZE_HZ = 10.0
"""From about this rate a cell counts in full towards a volley's size."""
FAST_HZ, WIDTH_HZ = 55.0, 7.0
"""The midpoint and width of the transition from a slow rate to a fast one."""
TERM_COUNT = 4
"""In a reduced cell's transfer function."""
