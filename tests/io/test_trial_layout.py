"""Trials, gaps and time resolution of tables and arrays."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from spiking.analysis.resolution import estimate_resolution
from spiking.errors import InputError
from spiking.io.recording import read_recording

SAMPLES = np.random.default_rng(3).normal(size=(4, 2, 50)).round(4)  # trial, channel, time
AXIS = np.arange(-10, 40) / 100


@pytest.fixture
def read_columns(tmp_path):
    def save_and_read(content, suffix=".csv", **options):
        path = tmp_path / f"a{suffix}"
        if suffix == ".csv":
            pd.DataFrame(content).to_csv(path, index=False)
        else:
            savemat(path, content)
        return read_recording(path, **options)

    return save_and_read


def draw_trials(starts, durations, cell_count=10):
    """Return the columns of independent Poisson cells at 10 Hz."""
    rng = np.random.default_rng(4)
    trials = np.repeat(np.arange(len(starts)), rng.poisson(10 * cell_count * durations))
    times = starts[trials] + durations[trials] * rng.random(len(trials))
    return {"trial": trials, "cell": rng.integers(cell_count, size=len(trials)), "time_s": times}


@pytest.mark.parametrize("durations", [np.ones(40), np.linspace(0.5, 2, 40)], ids=["equal", "unequal"])
@pytest.mark.parametrize("period", [0, 5], ids=["own clocks", "session clock"])
def test_trial_windows_give_unbiased_rate(read_columns, durations, period):
    columns = draw_trials(period * np.arange(40), durations)
    columns["epoch"] = columns.pop("trial")
    (dataset,) = read_columns(columns)
    spikes = dataset.spikes
    starts, stops, onsets = np.transpose(spikes.trials)
    assert (dataset.trials, len(spikes.gaps)) == ((1, 39) if period else (40, 0))
    assert spikes.observed_duration == pytest.approx(durations.sum(), rel=0.015)
    np.testing.assert_allclose(stops - starts, durations, atol=0.1)
    np.testing.assert_array_equal(np.searchsorted(starts, spikes.times, "right") - 1, columns["epoch"])
    if not period:
        np.testing.assert_allclose(
            np.sort(spikes.times - onsets[columns["epoch"]]), np.sort(columns["time_s"])
        )


def test_trials_of_one_spike_have_own_clocks(read_columns):
    latencies = np.random.default_rng(7).random(40)
    (dataset,) = read_columns({"trial": range(40), "time_s": latencies}, window=(0, 1))
    np.testing.assert_allclose(dataset.spikes.times, np.arange(40) + latencies)


def test_adjacent_trials_have_no_gaps(read_columns):
    (dataset,) = read_columns(draw_trials(np.arange(40.0), np.ones(40), cell_count=1))
    assert len(dataset.spikes.trials) == 40 and dataset.spikes.gaps == ()


def test_transient_response_does_not_shorten_trials(read_columns):
    response, baseline = (
        draw_trials(np.zeros(40), np.full(40, 0.2)),
        draw_trials(np.zeros(40), np.full(40, 0.02)),
    )
    baseline["time_s"] *= 100
    (dataset,) = read_columns({name: np.r_[response[name], baseline[name]] for name in response})
    np.testing.assert_allclose([stop - start for start, stop, _ in dataset.spikes.trials], 2, atol=0.1)


@pytest.mark.parametrize("has_trial_column", [True, False])
def test_interleaved_conditions_exclude_each_other(read_columns, has_trial_column):
    columns = draw_trials(2.0 * np.arange(40), np.full(40, 2.0))
    columns["condition"] = np.array(["A", "B"])[columns["trial"] % 2]
    if not has_trial_column:
        del columns["trial"]
    datasets = read_columns(columns)
    assert [(d.condition, len(d.spikes.trials)) for d in datasets] == [("A", 20), ("B", 20)]
    datasets += read_columns(columns, session_trials="ignore")
    assert [d.spikes.observed_duration for d in datasets] == pytest.approx([40] * 4, rel=0.01)


@pytest.mark.parametrize(("period", "cell_count"), [(5, 1), (0.8, 10)], ids=["sparse", "overlapping"])
def test_unknown_trial_windows_are_asked_for(read_columns, period, cell_count):
    columns = draw_trials(period * np.arange(40), np.ones(40), cell_count)
    with pytest.raises(InputError, match="--events FILE"):
        read_columns(columns)
    assert read_columns(columns, columns={"ignore": "trial"})[0].spikes.trials == ()


def test_caller_may_accept_or_ignore_sparse_trials(read_columns):
    columns = draw_trials(5.0 * np.arange(40), np.ones(40), cell_count=1)
    estimated, continuous = (
        read_columns(columns, session_trials=mode)[0].spikes for mode in ("estimate", "ignore")
    )
    assert estimated.observed_duration == pytest.approx(40, rel=0.1)
    assert (continuous.trials, continuous.gaps) == ((), ())


def test_cell_array_of_trials_needs_axes(read_columns):
    trains = np.empty((2, 3), object)
    trains[:] = [
        [np.array([0.1, 0.2]), np.empty(0), np.array([0.5])],
        [np.array([0.3]), np.empty(0), np.empty(0)],
    ]
    with pytest.raises(InputError, match="--axes cell,trial,time"):
        read_columns({"spike_times_s": trains}, ".mat")
    (dataset,) = read_columns(
        {"spike_times_s": trains}, ".mat", axes=["cell", "trial", "time"], window=(0, 1)
    )
    assert dataset.spikes.trials == ((0, 1, 0), (1, 2, 1), (2, 3, 2))
    assert dataset.spikes.cells.tolist() == [0, 0, 1, 0]
    np.testing.assert_allclose(dataset.spikes.times, [0.1, 0.2, 0.3, 2.5])


@pytest.mark.parametrize("window", [None, (0, 0.2)])
@pytest.mark.parametrize(
    ("columns", "suffix", "axes"),
    [
        ({"lfp": SAMPLES, "time_s": AXIS}, ".mat", ["trial", "channel", "time"]),
        ({"lfp": SAMPLES.transpose(1, 2, 0), "time_s": AXIS}, ".mat", ["channel", "time", "trial"]),
        ({"E1": SAMPLES[:, 0], "E2": SAMPLES[:, 1], "time_s": AXIS}, ".mat", ["trial", "time"]),
        (
            {"trial": np.repeat(range(4), 50), "time_s": np.tile(AXIS, 4)}
            | {"Fz": SAMPLES[:, 0].ravel(), "Cz": SAMPLES[:, 1].ravel()},
            ".csv",
            [],
        ),
    ],
)
def test_field_trials_are_laid_end_to_end(read_columns, columns, suffix, axes, window):
    (dataset,) = read_columns(columns, suffix, axes=axes, window=window)
    start, stop = window or (-0.1, 0.4)
    onsets = (stop - start) * np.arange(4)
    assert dataset.trials == 4
    np.testing.assert_allclose(dataset.field.trials, np.c_[onsets + start, onsets + stop, onsets], atol=1e-9)
    np.testing.assert_array_equal(dataset.field.values, np.hstack(SAMPLES[..., 10:30] if window else SAMPLES))


def test_field_trials_may_be_columns_or_have_conditions(read_columns):
    (dataset,) = read_columns({"time_s": AXIS} | {f"Trial {k}": SAMPLES[k, 0] for k in range(4)})
    np.testing.assert_array_equal(dataset.field.values, [SAMPLES[:, 0].ravel()])
    content = {"lfp": SAMPLES[:, 0], "condition": [1, 2, 1, 2], "fs": 100}
    with pytest.raises(InputError, match="--axes trial,time"):
        read_columns(content, ".mat")
    _, second = read_columns(content, ".mat", axes=["trial", "time"])
    assert (second.condition, second.trials) == ("2", 2)
    np.testing.assert_array_equal(second.field.values, [SAMPLES[1::2, 0].ravel()])


def test_unequal_field_trials_stay_on_session_clock(read_columns):
    times = np.r_[AXIS, 2 + AXIS[:30]]
    (dataset,) = read_columns({"trial": [1] * 50 + [2] * 30, "time_s": times, "lfp": SAMPLES.ravel()[:80]})
    np.testing.assert_allclose(dataset.field.intervals, [(-0.1, 0.4), (1.9, 2.2)])
    np.testing.assert_allclose(np.array(dataset.field.trials)[:, :2], dataset.field.intervals)


def test_missing_rows_and_values_are_unobserved(read_columns):
    values = SAMPLES[0, 0].copy()
    values[30:35] = np.nan
    rows = np.r_[:10, 20:50]
    (dataset,) = read_columns({"time_s": AXIS[rows], "lfp": values[rows]})
    values[10:20] = np.nan
    np.testing.assert_array_equal(dataset.field.values, [values])
    np.testing.assert_allclose(dataset.field.intervals, [(-0.1, 0), (0.1, 0.2), (0.25, 0.4)], atol=1e-9)


def test_counts_keep_bin_width_and_gaps(read_columns):
    rng = np.random.default_rng(5)
    counts = rng.poisson(0.1, (3, 400)).astype(float)
    counts[:, 40:80] = np.nan
    spikes = read_columns({"x": counts}, ".mat", sampling_rate=40)[0].spikes
    assert (spikes.resolution, spikes.gaps, len(spikes)) == (0.025, ((1, 2),), np.nansum(counts))
    dense_counts = rng.poisson(3, (3, 400))
    with pytest.raises(InputError, match="counts=NAME"):
        read_columns({"x": dense_counts}, ".mat", sampling_rate=40)
    for options in ({"axes": ["cell", "time"]}, {"columns": {"counts": "x"}}):
        (dataset,) = read_columns({"x": dense_counts}, ".mat", sampling_rate=40, **options)
        np.testing.assert_allclose(dataset.spikes.rates().values, dense_counts.sum(axis=1) / 10)


@pytest.mark.parametrize(("step", "decimals", "cell_count"), [(0.025, 9, 1), (0.001, 9, 5), (1 / 30, 3, 20)])
def test_grid_of_spike_times_is_resolution(read_columns, step, decimals, cell_count):
    columns = draw_trials(np.array([7200.0]), np.array([30.0]), cell_count)
    columns["time_s"] = (step * (columns["time_s"] // step)).round(decimals)
    assert read_columns(columns)[0].spikes.resolution == pytest.approx(step, rel=1e-3)


def test_rhythm_is_not_resolution():
    rng = np.random.default_rng(6)
    cycles = np.flatnonzero(rng.random(1000) < 0.5)
    assert estimate_resolution(0 * cycles, cycles / 40 + rng.normal(0, 2e-4, len(cycles))) == 0
    assert estimate_resolution(np.arange(1000) % 5, np.arange(1000) // 5 / 40) == 0
    assert estimate_resolution(0 * cycles, np.sort(rng.uniform(0, 25, len(cycles)))) == 0
