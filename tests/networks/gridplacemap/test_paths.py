"""Synthetic arenas, a user's path, and the origin of the stripe cells."""

from dataclasses import replace

import numpy as np
import pytest

import spiking
from networks.gridplacemap import motion, stimuli
from networks.gridplacemap.experiments.learn import measures
from networks.gridplacemap.experiments.scores import get_last_recording
from networks.gridplacemap.motion import Enclosure, simulate_foraging
from spiking.analysis.spatial.rate_maps import correlate_maps
from spiking.analysis.spatial.trajectory import STEP
from spiking.errors import InputError
from spiking.signals import Trace
from spiking.workflows.prepare import prepare_job

LEARN = "gridplacemap.learn"

pytestmark = pytest.mark.usefixtures("one_theta_cell")


@pytest.fixture
def one_theta_cell(monkeypatch):
    """Analyse the spike timing of one cell in each map. That of all cells takes most of a short run."""
    analyze_theta = measures.measure_theta_modulation
    monkeypatch.setattr(
        measures, "measure_theta_modulation", lambda spikes: analyze_theta(spikes.select_cells(0))
    )


def write_path(file, xy):
    table = np.column_stack([STEP * np.arange(len(xy)), xy])
    np.savetxt(file, table, delimiter=",", header="time_s,x_cm,y_cm", comments="")
    return file


@pytest.mark.parametrize(("arena", "height"), [("circle", 60), ("rectangle", 30), ("track", 10)])
def test_synthetic_path_covers_arena(arena, height):
    job = prepare_job(
        LEARN, {"arena": arena, "arena_width": "60 cm", "arena_height": "30 cm", "duration": "200 s"}
    )
    trajectories = stimuli.create_trajectory_source(job)
    xy = trajectories.create_trajectory(0, job.rng("path")).xy
    assert trajectories.arena.extent == (
        -30,
        30,
        -height / 2,
        height / 2,
    ) and trajectories.origin.tolist() == [0, 0]
    assert np.all(np.abs(xy) <= [30, height / 2]) and np.all(np.ptp(xy, axis=0) > [48, 0.8 * height])
    assert arena != "circle" or np.hypot(*xy.T).max() <= 30


def test_synthetic_path_depends_on_trial_and_seed():
    parameters = {"arena": "circle", "duration": "4 s", "bin_size": "20 cm"}
    uninterrupted, other_seed = (spiking.run(LEARN, trials=2, seed=seed, **parameters) for seed in (1, 2))
    continued = spiking.run(LEARN, trials=1, start=spiking.run(LEARN, trials=1, **parameters), **parameters)
    first, second, other, resumed = (
        recording.traces["position"].values
        for recording in (
            uninterrupted["trial-1"],
            get_last_recording(uninterrupted),
            get_last_recording(other_seed),
            get_last_recording(continued),
        )
    )
    assert np.abs(first - second).max() > 10 and np.abs(second - other).max() > 10
    np.testing.assert_array_equal(resumed, second)


def test_free_motion_matches_model_statistics():
    xy = simulate_foraging(Enclosure(1e7, 1e7), 100_000, np.random.default_rng(0))
    velocity = np.diff(xy @ [1, 1j]) / STEP
    turn_rate = np.degrees(np.angle(velocity[1:] / velocity[:-1])) / STEP
    assert turn_rate.std() == pytest.approx(120, rel=0.02)
    assert correlate_maps(turn_rate[4:], turn_rate[:-4]) == pytest.approx(np.exp(-1), abs=0.02)
    assert np.abs(velocity).mean() == pytest.approx(motion.SPEED_SCALE * np.sqrt(np.pi / 2), rel=0.04)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_wall_repulsion_matches_ratinabox(monkeypatch):
    """Without noise, both turn out of a corner along the same curve."""
    from ratinabox.Agent import Agent
    from ratinabox.Environment import Environment

    class NoiselessGenerator:
        def uniform(self, low, high, size=None):
            return np.array([0.35, 0.38]) if size else 0.4

        def normal(self, mean, sd, shape):
            return np.zeros(shape)

    monkeypatch.setattr(np.random, "normal", lambda loc=0, scale=1, size=None: np.zeros(size or ()))
    agent = Agent(Environment(), {"dt": STEP, "speed_mean": motion.SPEED_SCALE / 100})
    agent.pos, agent.velocity = np.array([0.85, 0.88]), 0.12 * np.array([np.cos(0.4), np.sin(0.4)])
    for _ in range(200):
        agent.update()
    xy = simulate_foraging(Enclosure(100, 100), 201, NoiselessGenerator())
    assert np.all(xy.max(axis=0) > np.maximum(44, xy[-1] + 0.5))  # it met both walls and turned back
    np.testing.assert_allclose(xy[1:], 100 * np.array(agent.history["pos"]) - 50, atol=0.3)


@pytest.mark.parametrize(
    ("arena", "width", "height", "shape"),
    [("track", 200, 100, (4, 80)), ("rectangle", 400, 20, (8, 160)), ("rectangle", 20, 400, (160, 8))],
)
def test_narrow_arenas_run(arena, width, height, shape):
    sizes = {"arena_width": f"{width} cm", "arena_height": f"{height} cm"}
    run = spiking.run(LEARN, arena=arena, trials=1, duration="10 s", **sizes)
    assert (
        get_last_recording(run).arrays["place.maps"].shape == (100, *shape)
        and run.metrics["place.information_bits"] > 0
    )


@pytest.mark.parametrize("experiment", ["learn", "spectral-spacing", "septum"])
def test_excess_bin_count_is_refused(experiment):
    parameters = {
        "arena": "circle",
        "arena_width": "2000 cm",
        "bin_size": "1 cm",
        "duration": "7200 s",
        "trials": 1000,
    }
    with pytest.raises(InputError, match="4000000 bins at bin_size=1 cm"):
        prepare_job(f"gridplacemap.{experiment}", parameters)


def test_maps_are_unshifted_in_part_of_training_arena(trained_run, tmp_path):
    left_half = simulate_foraging(Enclosure(50, 100), 6000, np.random.default_rng(0)) - [25, 0]
    file = write_path(
        tmp_path / "left.csv", np.vstack([left_half, np.linspace(left_half[-1], [-50, -50], 200)])
    )
    run = spiking.run(LEARN, trials=1, learning_rate=0, start=trained_run, input=file)
    assert run.weights["stripe_origin_cm"].tolist() == [0, 0]
    maps = get_last_recording(run).arrays["mec35.maps"]
    trained = get_last_recording(trained_run).arrays["mec35.maps"][:, : maps.shape[1], : maps.shape[2]]
    assert np.nanmedian(correlate_maps(maps.reshape(100, -1), trained.reshape(100, -1))) > 0.7


@pytest.mark.parametrize(
    ("experiment", "form"), [("learn", "spiking"), ("learn", "rate"), ("spectral-spacing", "rate")]
)
def test_origin_is_stored_with_weights_and_reused(tmp_path, experiment, form):
    def run_along_line(end, start=None):
        file = write_path(tmp_path / "path.csv", np.linspace([100, 20], end, 100))
        return spiking.run(f"gridplacemap.{experiment}", form=form, trials=1, input=file, start=start)

    run_along_line([140, 40]).save(tmp_path / "trained")
    assert run_along_line([110, 30], tmp_path / "trained").weights["stripe_origin_cm"].tolist() == [120, 30]


def test_weights_without_origin_use_arena_centre(trained_run, tmp_path):
    """The first release stored no origin."""
    weights = {name: values for name, values in trained_run.weights.items() if name != "stripe_origin_cm"}
    parameters = {"trials": 1, "duration": "2 s", "bin_size": "10 cm"}
    without_origin, with_origin = (
        spiking.run(LEARN, start=start, **parameters)
        for start in (replace(trained_run, weights=weights), trained_run)
    )
    np.testing.assert_equal(without_origin.weights, with_origin.weights)
    assert "origin" not in without_origin.metrics["note"]

    file = write_path(tmp_path / "path.csv", np.linspace([100, 20], [140, 40], 100))
    run = spiking.run(LEARN, start=replace(trained_run, weights=weights), input=file, **parameters)
    assert run.weights["stripe_origin_cm"].tolist() == [120, 30] and "no stripe origin" in run.metrics["note"]


def test_input_path_is_unclipped_and_independent_of_origin_and_clock(tmp_path):
    times = np.arange(600) / 30
    xy = np.column_stack([1.4 * np.cos(times / 3), 0.4 * np.sin(times)])
    xy[100:103] = np.nan
    parameters, runs = {"trials": 1, "bin_size": "20 cm"}, []
    for unit, start, origin, scale in (("m", 0, 0, 1), ("mm", 5000, 7, 1000)):
        table = np.column_stack([start + times, scale * (xy + origin)])
        np.savetxt(
            tmp_path / "path.csv", table, delimiter=",", header=f"Time (s),X ({unit}),Y ({unit})", comments=""
        )
        runs.append(spiking.run(LEARN, input=tmp_path / "path.csv", **parameters))
    centred, shifted = (run["trial-1"] for run in runs)
    assert np.ptp(centred.traces["position"].values[0]) == pytest.approx(280, abs=0.1)
    np.testing.assert_allclose(
        shifted.traces["position"].values - 700, centred.traces["position"].values, atol=1e-6
    )
    np.testing.assert_equal(centred.spikes["stripe"].times, shifted.spikes["stripe"].times)
    assert runs[0].metrics["path.lost"] == 3


def test_trace_and_array_inputs_match_file(tmp_path):
    xy = np.linspace([100, 20], [140, 40], 100)
    xy[50] = np.nan
    expected = prepare_job(LEARN, {}, input=write_path(tmp_path / "path.csv", xy)).input
    for value, parameters in (
        (Trace(xy, 0, STEP, "cm"), {}),
        (Trace(xy.T / 100, 7, STEP, "m"), {}),
        (Trace(10 * xy.T, 0, STEP), {"position_unit": "mm"}),
        (xy, {"position_unit": "cm", "frame_rate": "50 Hz"}),
    ):
        actual = prepare_job(LEARN, parameters, input=value).input
        np.testing.assert_allclose(actual["xy_cm"], expected["xy_cm"])
        assert actual["path.lost"] == 1


@pytest.mark.parametrize(
    ("shape", "unit", "message"),
    [((2, 100), "", "one unit of length"), ((2, 100), "V", "unit='V'"), ((3, 100), "cm", "needs shape")],
)
def test_invalid_trace_input_is_refused(shape, unit, message):
    with pytest.raises(InputError, match=message):
        prepare_job(LEARN, {}, input=Trace(np.zeros(shape), 0, STEP, unit))
