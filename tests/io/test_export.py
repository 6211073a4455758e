"""A run in NWB and Neo, opened by the libraries that read them."""

import csv
from dataclasses import replace

import h5py
import numpy as np
import pytest
import quantities as pq

from spiking import analysis
from spiking.cli.app import main
from spiking.errors import InputError
from spiking.io.recording import read_recording
from spiking.network import Epoch, Protocol
from spiking.result import Recording, Run
from spiking.signals import Epochs, Rates, Spikes, Trace

pynwb = pytest.importorskip("pynwb")

# Cell 1 of "e" is silent, and spikes span only a part of each window.
E = Spikes(np.array([0, 2, 0, 2, 0]), np.array([0.3, 0.4, 0.5, 0.6, 0.7]), (-0.5, 1.5), 3)
LATER = Spikes(np.array([1, 1]), np.array([0.25, 0.75]), (0, 1), 2)
FIELD = Trace(np.sin(np.arange(200.0)), 0, 0.005, "mV")
PATH = Trace(np.arange(20.0).reshape(2, 10), 0.05, 0.1, "cm")
SPIKING = Run(
    "lab.model",
    7,
    "spiking",
    {"duration": "1.5 s"},
    {
        "first": Recording({"e": E}, traces={"lfp": FIELD, "position": PATH}),
        "maps only": Recording(arrays={"map": np.eye(2)}),
        "second": Recording({"e": LATER, "i": LATER}, traces={"lfp": FIELD, "position": PATH}),
    },
)
RATE = replace(
    SPIKING,
    form="rate",
    conditions={
        "first": Recording(rates={"e": Rates(np.array([1.0, 2.5]), (0.1, 1.1))}),
        "second": Recording(rates={"e": Rates(np.array([3.0, 0.0]), (0.1, 1.1))}, traces={"position": PATH}),
    },
)

# More cells than samples, a spike before time 0, a long window, and inputs that are images.
WIDE = replace(
    SPIKING,
    protocol=Protocol([Epoch("1 s", {"image": np.eye(3), "retina": np.eye(33)}, label="bar")]),
    conditions={
        name: Recording(
            {"e": Spikes(np.array([0, 8]), np.array([-0.25, 0.5]), (-0.5, 300), 9)},
            rates={"sheet": Rates(np.arange(1100.0), (0, 1))},
            traces={"v": Trace(np.arange(18.0).reshape(9, 2), 0, 0.5, "V"), "lfp": FIELD},
            epochs=Epochs(("bar",), np.array([0.0]), np.array([1.0])),
        )
        for name in ("trial-1", "trial-2")
    },
)
SINGLE = replace(SPIKING, conditions={"first": SPIKING["first"]})
RUNS = {"spiking": SPIKING, "rate": RATE, "wide": WIDE, "single": SINGLE}


def export_nwb(run, directory):
    run.save(directory)
    assert main(["export", str(directory), "--to", "nwb"]) == 0
    return directory / "run.nwb"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return {name: export_nwb(run, tmp_path_factory.mktemp(name)) for name, run in RUNS.items()}


@pytest.mark.parametrize("form", ["spiking", "rate"])
def test_file_is_valid_nwb(files, form):
    assert pynwb.validate(path=str(files[form])) == []


@pytest.mark.parametrize("name", RUNS)
def test_nwbinspector_finds_no_critical_issue_or_violation(files, name):
    from nwbinspector import Importance, inspect_nwbfile_object

    with pynwb.NWBHDF5IO(files[name]) as file:
        nwb = file.read()
        messages = inspect_nwbfile_object(nwb, importance_threshold=Importance.BEST_PRACTICE_VIOLATION)
        assert [(message.check_function_name, message.message) for message in messages] == []
        subject = nwb.subject
        assert (subject.sex, subject.age, subject.species.rpartition("/")[2]) == ("U", "P0D/", "NCBITaxon_1")


def test_signals_with_more_columns_than_samples_keep_their_values(files):
    with pynwb.NWBHDF5IO(files["wide"]) as file:
        nwb = file.read()
        assert nwb.epochs.onset[:].tolist() == [1, 303] and nwb.units["spike_times"][0][0] == 0.75
        image, rates = nwb.stimulus["image"], nwb.processing["rates"]["e"]
        assert (image.data[:] == np.eye(3).ravel()).all() and (image.starting_time, image.rate) == (1, 9)
        assert (rates.data[:] == WIDE["trial-1"].rates["e"].values).all()
        assert rates.timestamps[[0, 8, 9, 17]] == pytest.approx([0.5, 301, 302.5, 603])
        table = nwb.processing["traces"]["v"]
        assert table.timestamps[:].tolist() == [1, 1.5, 303, 303.5]
        np.testing.assert_equal(table.data[:2].T, WIDE["trial-1"].traces["v"].values)
        np.testing.assert_equal(nwb.processing["rates"]["sheet"].data[0], np.arange(1100))
        np.testing.assert_equal(nwb.processing["stimulus"]["retina"].data[0], np.eye(33).ravel())


def test_neo_opens_several_conditions(files):
    from neo.io import NWBIO

    (segment,) = NWBIO(str(files["spiking"])).read_block().segments
    assert [train.magnitude.tolist() for train in segment.spiketrains][:2] == [[0.3, 0.5, 0.7], [3.25, 3.75]]
    (epochs,) = segment.epochs
    assert (epochs.labels.ravel().tolist(), epochs.times.magnitude.tolist()) == (
        ["first", "second"],
        [-0.5, 3],
    )
    (field,) = segment.irregularlysampledsignals
    assert (field.units, field.shape) == (pq.mV, (400, 1))
    assert len(NWBIO(str(files["wide"])).read_block().segments[0].spiketrains) == 9


def test_layout_of_released_export_is_read(files, tmp_path):
    """It has an observation interval for each condition, and neither invalid times nor a resolution."""
    (path := tmp_path / "run.nwb").write_bytes(files["spiking"].read_bytes())
    with h5py.File(path, "r+") as file:
        units = file["units"]
        del file["intervals/invalid_times"], units["obs_intervals"], units["obs_intervals_index"]
        del units["spike_times"].attrs["resolution"]
        units["obs_intervals"] = [[-0.5, 1.5], [3, 4]] * 2 + [[-0.5, 1.5], [3, 4], [3, 4]]
        units["obs_intervals_index"] = [2, 4, 5, 6, 7]
    for actual, expected in zip(read_recording(path), read_recording(files["spiking"]), strict=True):
        np.testing.assert_equal(vars(actual.spikes), vars(expected.spikes))
        assert actual.spikes.is_simulated and not actual.spikes.gaps


def test_window_across_conditions_has_a_gap(files):
    (dataset,) = read_recording(files["spiking"], window=(1, 3.5))
    assert (dataset.spikes.size, dataset.spikes.gaps) == (2, ((1.5, 3),))
    assert read_recording(files["wide"])[1].events["bar"] == (303, 304)


@pytest.mark.filterwarnings("ignore")  # pynapple warns of every silent cell
def test_pynapple_reads_spike_windows_and_rates(files):
    data = pytest.importorskip("pynapple").load_file(str(files["spiking"]))
    epochs, units = data["epochs"], data["units"]
    assert (list(epochs.condition), epochs.values.tolist()) == (["first", "second"], [[-0.5, 1.5], [3, 4]])
    assert (list(units.population), list(units.cell)) == (["e", "e", "e", "i", "i"], [0, 1, 2, 0, 1])
    assert list(units.restrict(epochs[0]).rates[:3]) == [1.5, 0, 1]
    assert list(units.restrict(epochs[1]).rates) == [0, 2, 0, 0, 2]
    assert list(units.rate_hz) == pytest.approx([1, 2 / 3, 1, 0, 2])
    position = data["position"].restrict(epochs[1])
    np.testing.assert_allclose(position.t - epochs.onset[1], PATH.times)
    np.testing.assert_allclose(position["y"], PATH.values[1])


def test_pynapple_reads_rate_form_windows_and_rates(files):
    data = pytest.importorskip("pynapple").load_file(str(files["rate"]))
    np.testing.assert_allclose(data["epochs"].values, [[0.1, 1.1], [3.1, 4.1]])
    for epoch, rates in zip(data["epochs"], ([1, 2.5], [3, 0]), strict=True):
        assert data["e"].restrict(epoch).values.tolist() == [rates, rates]


def test_each_condition_is_read_back(files):
    first, second = read_recording(files["spiking"])
    assert (first.condition, first.spikes.window, first.field) == ("first", (-0.5, 1.5), None)
    assert (first.spikes.cells.tolist(), first.spikes.times.tolist()) == (E.cells.tolist(), E.times.tolist())
    assert (second.spikes.window, second.spikes.rates().values.tolist()) == ((3, 4), [0, 2, 0, 2])
    (selected,) = read_recording(files["spiking"], variables=["second", "i", "lfp"])
    assert (selected.spikes.times.tolist(), selected.spikes.size) == ([3.25, 3.75], 2)
    assert (selected.field.start, selected.field.step, selected.field.unit) == (3, 0.005, "mV")
    np.testing.assert_equal(selected.field.values, [FIELD.values])


@pytest.mark.parametrize(
    ("form", "options", "message"),
    [
        ("rate", {}, "a rate form has none"),
        ("spiking", {"variables": ["secnd"]}, "Did you mean 'second'"),
        ("spiking", {"window": (2, 2.5)}, "nothing was observed"),
        ("spiking", {"window": (0, 1), "variables": ["second"]}, "lasts from 3 to 4 s"),
    ],
)
def test_unreadable_selection_is_refused(files, form, options, message):
    with pytest.raises(InputError, match=message):
        read_recording(files[form], **options)


def test_traces_with_special_names_and_mixed_shapes_export(tmp_path):
    wide = replace(FIELD, values=np.ones((3, 200)), unit="")
    conditions = {"a/b": Recording(traces={"v:soma": FIELD}), "c": Recording(traces={"v:soma": wide})}
    path = export_nwb(replace(SPIKING, conditions=conditions), tmp_path)
    assert pynwb.validate(path=str(path)) == []
    with pynwb.NWBHDF5IO(path) as file:
        shapes = {name: series.data.shape for name, series in file.read().acquisition.items()}
    assert shapes == {"a%2Fb.v%3Asoma": (200,), "c.v%3Asoma": (200, 3)}


def test_existing_and_empty_exports_are_refused(files, tmp_path, refusal):
    assert "already holds 'run.nwb'" in refusal("export", files["rate"].parent, "--to", "nwb")
    replace(SPIKING, conditions={"maps": SPIKING["maps only"]}).save(tmp_path)
    assert "nothing to export" in refusal("export", tmp_path, "--to", "nwb")


def test_names_stay_text_in_tables(tmp_path):
    replace(SPIKING, conditions={"=1+1": Recording({'<b>"a,b"': LATER})}).save(tmp_path)
    assert main(["export", str(tmp_path), "--to", "csv"]) == 0
    with (tmp_path / "spikes.csv").open() as file:
        assert list(csv.reader(file))[1] == ["'=1+1", '<b>"a,b"', "1", "0.25"]


@pytest.mark.filterwarnings("ignore")  # of Elephant's own deprecated calls
def test_elephant_accepts_the_neo_block():
    from elephant.spectral import welch_psd
    from elephant.statistics import mean_firing_rate, time_histogram

    first, _, second = SPIKING.to_neo().segments
    assert [float(mean_firing_rate(train).rescale("Hz")) for train in first.spiketrains] == [1.5, 0, 1]
    assert time_histogram(first.spiketrains, 500 * pq.ms).magnitude.ravel().tolist() == [0, 2, 3, 0]
    assert [train.name for train in second.filter(population="i")] == ["i 0", "i 1"]
    field, path = first.analogsignals
    assert (path.shape, path.units, path.t_start) == ((10, 2), pq.cm, 0.05 * pq.s)
    frequencies, power = welch_psd(field, n_segments=1)
    assert frequencies[power.argmax()] == round(200 / (2 * np.pi)) * pq.Hz
    restored = analysis.as_spikes(first)
    assert (restored.cells.tolist(), restored.times.tolist(), restored.window) == (
        E.cells.tolist(),
        E.times.tolist(),
        E.window,
    )


@pytest.mark.parametrize(
    ("unit", "units"), [("Hz", pq.Hz), ("activity", pq.dimensionless), ("", pq.dimensionless)]
)
def test_rate_form_converts_to_neo(unit, units):
    rates = Recording(rates={"e": Rates(np.array([1.0, 2.5]), (1, 3), unit)})
    (signal,) = replace(RATE, conditions={"a": rates}).to_neo().segments[0].analogsignals
    assert (signal.magnitude.tolist(), signal.units, signal.t_stop) == ([[1, 2.5]], units, 3 * pq.s)
