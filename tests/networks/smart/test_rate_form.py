"""The reduced and the shunting rate model, and the calibration of the reduced one."""

import numpy as np
import pytest

import spiking
from networks.smart.constants import DENSITY
from networks.smart.experiments.match_mismatch.comparison import responses
from networks.smart.rate import calibration, coefficients
from networks.smart.rate.constants import MAX_STEP_S, TERM_COUNT
from networks.smart.rate.fit import compute_signals
from networks.smart.rate.transfer_curves import compute_input_conductances
from networks.smart.rate.wiring import compute_mean_conductances, compute_pathways
from networks.smart.stimuli import create_bar
from spiking.analysis.agreement import rate_agreement
from spiking.analysis.spectral.rhythm import find_rhythm
from spiking.errors import InputError
from spiking.network import Epoch, StateRecorder
from spiking.signals import Spikes
from spiking.simulation.simulator import Simulator, Trial

NAME = "smart.match-mismatch"


@pytest.fixture(scope="module")
def network():
    """Without this check, a test would repeat a stale calibration, which takes minutes."""
    network = spiking.build_network(NAME, form="rate", rate_model="refitted")
    with np.load(coefficients.PACKAGED_FILE) as stored:
        is_current = stored["digest"] == coefficients.compute_calibration_digest(network)
    assert is_current, (
        "The default circuit or the calibration's code changed. Run scripts/calibrate_smart_rates.py."
    )
    return network


@pytest.fixture(scope="module")
def run(network, tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("rate")
    spiking.run(NAME, form="rate", out=output_directory)
    return spiking.load(output_directory)


def test_packaged_calibration_is_current(network, monkeypatch):
    monkeypatch.delattr(coefficients, "load_cached_arrays")
    assert coefficients.load_coefficients(network).keys() == network.populations.keys()


def test_rate_form_keeps_matching_and_mismatch_signal_without_rhythm(run):
    metrics = run.metrics
    assert metrics["match.slowest_relay_hz"] > 30
    assert metrics["mismatch.unexpected_hz"] < 5
    assert metrics["nonspecific_ratio"] > 1.4
    assert (metrics["match.peak_hz"], metrics["mismatch.peak_hz"]) == (None, None)


@pytest.mark.parametrize("longest_step_s", [0.0005, 0.002])
def test_shunting_model_has_no_numerical_oscillation(longest_step_s, monkeypatch):
    """Both steps must give one steady state."""
    monkeypatch.setitem(MAX_STEP_S, "shunting", longest_step_s)
    metrics = spiking.run(NAME, form="rate", rate_model="shunting", conditions="match").metrics
    assert metrics["match.peak_hz"] is None
    assert metrics["match.nonspecific_hz"] == pytest.approx(44.1, abs=0.3)


def test_expectation_alone_leaves_relay_silent(run):
    assert run["expectation-only"].rates["v1.relay"].values.max() < 1


def test_spike_measures_reject_rate_output(run):
    assert not run["match"].spikes
    for call in (lambda: run["match"].spikes["v1.l4e"], lambda: find_rhythm(run["match"])):
        with pytest.raises(InputError, match="rate form has none"):
            call()


def test_shuffled_weights_and_half_gain_are_rejected(network, monkeypatch):
    """One short trial at one contrast is noisy, so the true weights fall short of the full comparison too."""
    monkeypatch.setattr(responses, "OVERLAPS_BY_CONTRAST", {1: range(6)})
    comparison = spiking.compare(NAME, trials=1, duration="0.5 s")
    halved = spiking.build_network(NAME, form="rate", duration="0.5 s", **{"scale.*.weight": 0.5})
    metrics, half_gain = comparison.metrics, responses.compute_response(halved.job, 0)
    assert not [name for name in metrics if name.startswith("learned.")]
    assert metrics["r_squared"] > 0.4
    assert (
        max(metrics["shuffled.r_squared"], rate_agreement(half_gain.rates, comparison.counts).r_squared) < 0.1
    )
    assert metrics["spiking.match.gamma_power"] > 1000 * metrics["rate.match.gamma_power"]


def test_shunting_model_learns_orientation_unless_lesioned():
    """It keeps only a part of the bar, so its weights correlate with it by about 0.6."""
    learned = spiking.run("smart.learning", form="rate").metrics
    lesioned = spiking.run("smart.learning", form="rate", lesion="v1.relay:v1.l4e").metrics
    for pathway in ("bottom_up", "top_down"):
        assert learned[f"{pathway}.orientation_before"] == pytest.approx(0, abs=1e-9)
        assert learned[f"{pathway}.orientation"] > 0.25
        assert lesioned[f"{pathway}.orientation"] == pytest.approx(0, abs=0.05)


def test_compared_images_are_not_calibration_images(network):
    shapes = {(image > 0).tobytes() for image in calibration.generate_images(9)}
    protocols = responses.create_compared_protocols(network.job).values()
    assert not shapes & {(protocol.epochs[-1].inputs["image"] > 0).tobytes() for protocol in protocols}


@pytest.mark.parametrize(
    ("overrides", "is_same"),
    [
        ({"contrast": 0.5, "overlap": 3, "duration": "2 s"}, True),
        ({"lesion": "v1.trn:v1.nonspecific"}, False),
        ({"input_gain": "0.07 mV"}, False),
        ({"expectation_current": "3 nA"}, False),
        ({"acetylcholine": 0.5}, False),
        ({"noise": "0.3 mV"}, False),
    ],
)
def test_digest_follows_circuit_parameters(network, overrides, is_same):
    other = spiking.build_network(NAME, form="rate", rate_model="refitted", **overrides)
    first, second = map(coefficients.compute_calibration_digest, (network, other))
    assert (first == second) == is_same


def test_digest_follows_edits_and_source(network, monkeypatch):
    compute_digest = coefficients.compute_calibration_digest
    expected = compute_digest(network)
    assert compute_digest(network.scale({"gaba.decay": 1})) == expected
    for key in ("gaba.decay", "gap.weight", "v1.relay:v1.trn.delay"):
        assert compute_digest(network.scale({key: 1.5})) != expected
    normalize = coefficients.normalize_source
    assert normalize('"""Text."""\nimport os\nx = (1)  # text') == normalize("x = 1") != normalize("x = 2")
    for old, new in (("BATCH_SIZE", "SIZE"), ("0.128", "0.129")):  # in the fit, and in the spiking equations
        monkeypatch.setattr(
            coefficients, "normalize_source", lambda text, old=old, new=new: normalize(text.replace(old, new))
        )
        assert compute_digest(network) != expected


def test_edited_network_is_calibrated_on_its_own_spikes(network, monkeypatch):
    """Shortens the calibration to 5 stimuli and 2 updates, and keeps its result out of the cache."""
    monkeypatch.setattr(calibration, "IMAGE_COUNT", 1)
    monkeypatch.setattr(calibration, "WINDOW", (0.02, 0.08))
    for name in ("fit_open_loop", "fit_closed_loop"):
        method = getattr(calibration.Fit, name)
        monkeypatch.setattr(
            calibration.Fit,
            name,
            lambda fit, names, _, *rest, method=method, **options: method(fit, names, 2, *rest, **options),
        )
    fitted = {}
    monkeypatch.setattr(
        coefficients, "load_cached_arrays", lambda key, compute: fitted.setdefault(key, compute())
    )
    lesioned = network.remove_projection("v1.trn:v1.nonspecific")
    simulator = Simulator(lesioned)
    assert simulator.present([Epoch("20 ms")]).rates["v1.nonspecific"].values.shape == (16,)
    assert simulator.lowering.structure == Simulator(network).lowering.structure
    [own] = fitted.values()
    assert (
        own["v1.nonspecific"].shape[1]
        == coefficients.load_coefficients(network)["v1.nonspecific"].shape[1] - 3
    )


def test_frozen_coefficients_follow_a_lesion_without_calibrating(monkeypatch):
    """Without its error cells the nonspecific thalamus is slower in mismatch, in spikes too."""
    monkeypatch.delattr(coefficients, "load_cached_arrays")
    intact = spiking.build_network(NAME, form="rate")
    protocol = responses.create_compared_protocols(intact.job)["overlap 1, contrast 1"]
    intact_hz, removed_hz, scaled_hz = (
        Simulator(each).present(protocol).rates["v1.nonspecific"].values.mean()
        for each in (
            intact,
            intact.remove_projection("v1.error:v1.nonspecific"),
            spiking.build_network(NAME, form="rate", lesion="v1.error:v1.nonspecific"),
        )
    )
    assert removed_hz == pytest.approx(scaled_hz) and removed_hz < 0.9 * intact_hz


@pytest.mark.parametrize(
    ("overrides", "is_calibrated"),
    [
        ({"acetylcholine": 0.5}, True),
        ({"side": 11, "trn_to_relay_decay": "5 ms", "lesion": "v1.l6ii:v1.trn"}, False),
    ],
)
def test_change_that_frozen_coefficients_ignore_is_calibrated(overrides, is_calibrated):
    default, frozen = (
        spiking.build_network(NAME, form="rate", rate_model=name, **overrides).lowering.__name__
        for name in ("reduced", "frozen")
    )
    assert (
        default == ("RefittedLowering" if is_calibrated else "ReducedLowering")
        and frozen == "ReducedLowering"
    )


def test_frozen_coefficients_reject_edits_that_they_cannot_follow():
    network = spiking.build_network(NAME, form="rate")
    for pathway, receptor, message in [
        ("v1.l4e:v1.trn", "ampa", "excitation of v1.trn by v1.l4e"),
        ("v1.l4f:v1.l4e", "ampa", "excitation of v1.l4e by v1.l4f"),
    ]:
        edited = network.add_projection(pathway, receptor, weight=50, rise="1 ms", decay="5 ms", site="prox")
        with pytest.raises(InputError, match=f"{message}.*rate_model=refitted"):
            Simulator(edited).present([Epoch("10 ms")])
    with pytest.raises(InputError, match="have no delay"):
        network.scale({"ampa.delay": 2})


def test_image_beyond_calibration_is_detected():
    assert calibration.is_within_calibration(create_bar()) and calibration.is_within_calibration(
        0 * create_bar()
    )
    assert not any(
        map(calibration.is_within_calibration, (2 * create_bar(), 0.1 * create_bar(), np.ones((9, 9))))
    )


def test_reduced_model_settles_at_fixed_point(network):
    inputs = {"image": create_bar(4), "v1.l6ii.current": 4e-9 * np.eye(81)[40]}
    recorders = [StateRecorder("v1.l6ii", name, [40]) for name in ("r", "F", "z", "I_inject")]
    traces = Simulator(network, recorders).present([Epoch(4, inputs)]).traces
    rates = {name: traces[name].values[:, -1] for name in network.populations}
    drives, fitted = calibration.compute_drives(network, inputs), coefficients.load_coefficients(network)
    times = {
        name: each.details.depletion * each.details.recovery / 1000
        for name, each in network.populations.items()
    }
    for name, sources in compute_pathways(network).items():
        received = [compute_signals(rates[source], times[source]) @ abs(w) for source, w in sources.items()]
        u = fitted[name][:, :-2] @ np.vstack([drives[name], *received]) + fitted[name][:, [-2]]
        factors = 0.5 + 0.5 * np.tanh(u / 2)
        expected = fitted[name][:TERM_COUNT, -1] @ (factors[:TERM_COUNT] * factors[TERM_COUNT:])
        assert rates[name] == pytest.approx(expected, abs=0.1), name
    rate = rates["v1.l6ii"][40]
    assert [traces[each.name].values[0, -1] for each in recorders] == pytest.approx(
        [rate, rate, 1 / (1 + 0.05 * rate), 4e-9], rel=1e-3
    )


def test_mean_conductance_equals_waveform_area(network):
    """Relay cells reach reticular ones by an alpha function, whose area is e x tau x its peak."""
    g = compute_mean_conductances(network)[network.projections["v1.relay:v1.trn"]][0, 0]
    assert g == pytest.approx(np.e * 0.002 * 5 * network.parameters.relay_to_trn * DENSITY, rel=1e-3)


def test_isolated_shunting_cell_matches_spiking_rate():
    """Layer 4 is left out: it adapts for longer than a stair of the f-I curve, which so reads 11% high."""
    spiking_form, rate_form = (
        spiking.build_network(
            NAME, form=form, rate_model="shunting", background=0, variation=0
        ).remove_projection("*")
        for form in ("spiking", "rate")
    )
    conductances, names = (
        compute_input_conductances(spiking_form),
        ("v1.relay", "v1.trn", "v1.l23e", "v1.l6ii"),
    )
    volts = np.r_[0.001, 0.05, 0.1, np.zeros(78)]
    areas = {name: spiking_form.populations[name].details.compartments["soma"].area for name in names}
    epochs = [Epoch(0.6, {f"{name}.current": volts * conductances[name] * areas[name] for name in names})]
    spikes, traces = (
        Simulator(spiking_form).present(epochs).spikes,
        Simulator(rate_form).present(epochs).traces,
    )
    for name in names:
        expected = calibration.compute_tapered_rates(spikes[name], (0.1, 0.6))[:3]
        assert traces[name].values[:3, -1] == pytest.approx(expected, rel=0.1, abs=1), name


def test_shunting_edits_scale_recorded_conductance():
    """An alpha function with a peak of g, at r Hz, has the mean g x e x tau x r."""
    network = spiking.build_network(NAME, form="rate", rate_model="shunting").scale({"*.weight": 0})
    network = network.add_projection(
        "v1.l4e:v1.l5", "ampa", weight="0.01 mS/cm2", rise="2 ms", decay="2 ms", site="prox"
    )
    recorders = [StateRecorder("v1.l5", name, [0]) for name in ("g_ampa_prox", "v_prox", "I_ampa")]
    area = network.populations["v1.l5"].details.compartments["prox"].area
    for factor in (1, 3):
        scaled = network.scale({"v1.l4e:v1.l5.rise": factor, "v1.l4e:v1.l5.decay": factor})
        with Trial(Simulator(scaled, recorders)) as trial:
            traces = (
                trial.run(Epoch(0.15, {"v1.l4e.current": 1e-9}))
                .run(Epoch(0.05, hold=True))
                .recording()
                .traces
            )
        g, v, current = (traces[each.name].values[0, -1] for each in recorders)
        assert traces["v1.l4e"].values.shape == (81, 50)
        assert g == pytest.approx(0.1 * np.e * factor * 0.002 * traces["v1.l4e"].values[0, -1], rel=1e-3)
        assert current == pytest.approx(-area * g * v) and current > 0


def test_rate_form_rejects_edits_it_cannot_represent():
    network = spiking.build_network("smart.learning", form="rate")
    with pytest.raises(InputError, match=r"receptor of v1\.trn 'gap'"):
        network.add_projection("v1.relay:v1.trn", "gap", weight=1)
    with pytest.raises(InputError, match="have no delay"):
        network.scale({"ampa.delay": 2})
    with pytest.raises(InputError, match=r"v1\.relay:v1\.l4e.*learns only with receptor='ampa'"):
        spiking.simulate(network.replace_projection("v1.relay:v1.l4e", receptor="nmda"), [Epoch("10 ms")])


@pytest.mark.parametrize("phase", [0, 0.007, 0.019])
def test_tapered_rate_is_independent_of_phase(phase):
    times = np.arange(phase, 1, 1 / 37)
    train = Spikes(np.zeros(len(times), int), times, (0, 1), 1)
    assert calibration.compute_tapered_rates(train, (0.06, 0.5)) == pytest.approx(37, abs=0.02)
