"""Field potentials against the physics of a point source, and the experiments that record them."""

import numpy as np
import pytest
from scipy.integrate import quad

import spiking
from networks.smart import field
from networks.smart.constants import MS, UM
from networks.smart.experiments.laminar.protocol import compute_charge_error
from networks.smart.experiments.two_areas.measures import (
    compute_surrogate_p_value,
    measure_spike_synchrony,
    select_nearby_pair,
)
from networks.smart.stimuli import create_bar
from spiking.errors import InputError
from spiking.network import Epoch, FieldRecorder, StateRecorder
from spiking.signals import Spikes, Trace
from spiking.simulation.simulator import Simulator
from spiking.workflows.prepare import prepare_job

QUIET = {"noise": 0, "background": 0, "variation": 0}


@pytest.fixture(scope="module")
def laminar(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("laminar") / "run"
    return spiking.run("smart.laminar", duration="0.4s", record="v1.lfp", out=output_directory)


@pytest.fixture(scope="module")
def two_areas(tmp_path_factory):
    return spiking.run("smart.two-areas", duration="0.7s", out=tmp_path_factory.mktemp("areas") / "run")


@pytest.mark.parametrize("offset", [0, 30, -700])
def test_kernel_equals_mean_inverse_distance(offset):
    expected = quad(lambda r: 1 / np.hypot(r, offset), 10, 1000)[0] / 990 / UM
    assert field.compute_mean_inverse_distance(np.array(offset * UM)) == pytest.approx(expected)


def test_passive_dendrite_current_equals_leak_plus_capacitive_current():
    """The current is computed from the axial side; this checks it from the membrane's."""
    network = spiking.build_network("smart", **QUIET)
    recorders = [StateRecorder("v1.l6i", f"v_{site}_mean", [5], MS) for site in ("soma", "prox")]
    recording = Simulator(network, recorders).present(
        [Epoch(0.03, {"v1.l6i.current": 2e-10 * np.eye(81)[5]})]
    )
    cell_type = network.populations["v1.l6i"].details
    v, dendrite = (
        np.array([recording.traces[each.name].values[0] for each in recorders]),
        cell_type.compartments["prox"],
    )
    expected = dendrite.area * (10 * dendrite.g_L * (v[1] + 0.07) + 0.01 * np.gradient(v[1], MS))
    np.testing.assert_allclose(
        field.compute_membrane_currents(cell_type, v)[1, 5:-1], expected[5:-1], rtol=0.02
    )


def test_field_recorder_matches_experiment_in_volts(laminar):
    """The experiment computes its field from each cell's voltages, and the recorder from their sums."""
    recorded, expected = laminar["match"].traces["v1.lfp"], laminar["match"].traces["lfp"]
    assert set(laminar["match"].traces) == {"v1.lfp", "lfp"}
    assert (recorded.unit, expected.unit, recorded.start) == ("V", "uV", expected.start)
    np.testing.assert_allclose(1e6 * recorded.values[:, :-1], expected.values, rtol=1e-6, atol=1e-8)


def test_recorders_do_not_change_spikes():
    network = spiking.build_network("smart")
    plain, recorded = (
        Simulator(network, recorders).present([Epoch(0.05, {"image": create_bar()})]).spikes["v1.trn"]
        for recorders in ([], [FieldRecorder("v1"), StateRecorder("v1.trn", "v_soma")])
    )
    assert len(plain)
    np.testing.assert_array_equal(plain.times, recorded.times)


def test_csd_sink_is_at_driven_layer(laminar):
    assert laminar["match"].traces["lfp"].values.shape[0] == 54
    assert laminar.metrics["drive-l23e.sink_um"] == pytest.approx(850, abs=12)
    assert laminar.metrics["drive-l5.sink_um"] == pytest.approx(150, abs=12)


def test_currents_balance_and_beta_is_deep(laminar):
    assert (
        laminar.metrics["mismatch.net_current"] < 1e-12 < laminar.metrics["mismatch.net_current_as_printed"]
    )
    assert max(laminar.metrics["mismatch.beta_superficial"], laminar.metrics["mismatch.beta_middle"]) < 1


def test_charge_error_rejects_random_voltages(laminar):
    assert laminar.metrics["charge_error"] < 0.05 < laminar.metrics["charge_error_as_printed"]
    cell_type = spiking.build_network("smart").populations["v1.l4e"].details
    voltages = np.random.default_rng(1).uniform(-0.07, -0.05, (2, 81, 5))
    assert compute_charge_error(cell_type, voltages, field.compute_membrane_currents) > 0.5


def test_spike_synchrony_requires_two_coherent_cells():
    rng, cycles = np.random.default_rng(1), np.arange(0.01, 2, 1 / 44)

    def measure_pair(neighbour_times):
        times = np.r_[cycles, neighbour_times]
        cells = np.repeat([0, 8], [len(cycles), len(neighbour_times)])  # adjacent across the sheet's edge
        return measure_spike_synchrony(select_nearby_pair(Spikes(cells, times, (0, 2), 81)))["synchrony_hz"]

    assert measure_pair(cycles + rng.normal(0, 0.001, len(cycles))) == pytest.approx(44, abs=0.5)
    assert np.isnan(measure_pair(rng.uniform(0, 2, 80)))
    assert np.isnan(measure_pair([]))


def test_surrogates_find_shared_slow_noise_and_not_independent_noise():
    shared, first, second = np.random.default_rng(1).normal(size=(3, 20_000))
    p_values = [
        compute_surrogate_p_value(
            Trace(first + gain * shared, 0, MS), Trace(second + gain * np.roll(shared, 20), 0, MS), (2, 20)
        )
        for gain in (0.7, 0)
    ]
    assert p_values[0] == 1 / 200 and p_values[1] > 0.05


def test_v1_drives_v2_and_nearby_cells_share_gamma(two_areas):
    metrics = two_areas.metrics
    assert metrics["cells"] == 1021 + 812
    assert min(metrics["cortical-route.v2_spikes"], metrics["pulvinar-route.v2_spikes"]) >= 50
    assert metrics["feedback.l5_hz"] < 4
    assert metrics["feedback.depolarisation_mv"] > 1
    assert 30 <= metrics["match.l4_spike_synchrony_hz"] <= 70
    assert metrics["mismatch.l4_spike_synchrony_hz"] is None


def test_area_2_lesion_requires_two_areas():
    assert prepare_job("smart.two-areas", {"lesion": "v1.l5:v2.relay"}).parameters.lesioned_pathways == [
        "v1.l5:v2.relay"
    ]
    with pytest.raises(InputError, match="pathway"):
        prepare_job("smart.laminar", {"lesion": "v1.l5:v2.relay"})
