import numpy as np
import pytest

from spiking.errors import InputError
from spiking.io.recording import read_recording
from spiking.network import Epoch, Protocol
from spiking.result import Recording, Run
from spiking.signals import Epochs, Rates, Spikes, Trace, Trial

SPIKES = Spikes(np.array([0, 2, 1, 0]), np.array([0.1, 0.4, 0.6, 0.9]), (0, 1), 3)
SAMPLES = np.random.default_rng(0).normal(size=(2, 500))
EPOCHS = Epochs(("blank", "bar"), np.array([0, 0.25]), np.array([0.25, 1]))


def test_saved_run_is_read(tmp_path):
    recording = Recording(
        {"e": SPIKES, "i": SPIKES}, traces={"lfp": Trace(SAMPLES[0], 0, 0.002)}, epochs=EPOCHS
    )
    Run("test", 1, "spiking", {}, {"a": recording, "b": recording}).save(tmp_path / "spiking")
    assert [(d.condition, d.spikes.size) for d in read_recording(tmp_path / "spiking")] == [
        ("a", 6),
        ("b", 6),
    ]
    (selected,) = read_recording(tmp_path / "spiking" / "run.h5", variables=["b", "e", "lfp"])
    assert (selected.spikes.cells == SPIKES.cells).all() and (selected.spikes.times == SPIKES.times).all()
    assert (selected.condition, selected.spikes.size, selected.field.values.shape) == ("b", 3, (1, 500))
    assert selected.events["bar"] == (0.25, 1)
    Run("test", 1, "rate", {}, {"a": Recording(rates={"e": Rates(np.ones(3), (0, 1))})}).save(
        tmp_path / "rate"
    )
    with pytest.raises(InputError, match="a rate form has none"):
        read_recording(tmp_path / "rate")


def test_trials_of_a_protocol_are_one_dataset(tmp_path):
    conditions = {
        f"trial-{number}": Recording(
            {"e": SPIKES}, traces={"v": Trace(number * SAMPLES, 0, 0.002)}, epochs=EPOCHS
        )
        for number in (1, 2, 3)
    }
    Run("test", 1, "spiking", {}, conditions, protocol=Protocol([Epoch("1 s")])).save(
        path := tmp_path / "run"
    )
    (dataset,) = read_recording(path, variables=["e", "v"])
    assert dataset.trials == 3 and dataset.spikes.trials == dataset.field.trials == (
        (0, 1, 0),
        (1, 2, 1),
        (2, 3, 2),
    )
    np.testing.assert_allclose(dataset.spikes.times, (np.arange(3)[:, None] + SPIKES.times).ravel())
    np.testing.assert_array_equal(dataset.field.values, np.hstack([SAMPLES, 2 * SAMPLES, 3 * SAMPLES]))
    assert dataset.events.get_windows("bar") == [(0.25, 1), (1.25, 2), (2.25, 3)]

    (cropped,) = read_recording(path, window=(0.25, 0.75))
    assert cropped.spikes.trials == ((0.25, 0.75, 0), (0.75, 1.25, 0.5), (1.25, 1.75, 1))
    np.testing.assert_allclose(cropped.spikes.times, [0.4, 0.6, 0.9, 1.1, 1.4, 1.6])
    assert list(cropped.events.iterate_events()) == [
        ("bar", start, start + 0.5) for start in (0.25, 0.75, 1.25)
    ]

    (single,) = read_recording(path, variables=["trial-3", "v"], channels=[1])
    assert (single.condition, single.trials, single.field.window) == ("trial-3", 1, (0, 1))
    np.testing.assert_array_equal(single.field.values, 3 * SAMPLES[1:])
    with pytest.raises(InputError, match="apply only to a trace"):
        read_recording(path, channels=[1])


def test_window_crops_gaps_and_trials_on_one_clock(tmp_path):
    trials = Trial(0, 0.45, 0), Trial(0.55, 1, 0.55)
    spikes = Spikes(SPIKES.cells, SPIKES.times, (0, 1), 3, gaps=((0.45, 0.55),), trials=trials)
    Run("test", 1, "spiking", {}, {"a": Recording({"e": spikes})}).save(path := tmp_path / "run")
    cropped = read_recording(path, window=(0.25, 0.75))[0].spikes
    assert cropped.intervals.tolist() == [[0.25, 0.45], [0.55, 0.75]]
    assert cropped.trials == ((0.25, 0.45, 0), (0.55, 0.75, 0.55)) and cropped.times.tolist() == [0.4, 0.6]
    for window, message in (((0.46, 0.54), "no observed time"), ((0, 2), "outside the recording, 0 to 1 s")):
        with pytest.raises(InputError, match=message):
            read_recording(path, window=window)
