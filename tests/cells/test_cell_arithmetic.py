"""The parts of ``spiking.cells`` that need no compiler."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spiking
from spiking.cells import (
    Cell,
    ColumnConnectivity,
    Receptor,
    compute_waveform_area,
    create_cell_network,
    create_population,
    derive_rate_form,
)
from spiking.cells.connectivity import compute_column_moments
from spiking.cells.rate.measurement import _estimate_squared_cvs
from spiking.cells.rate.sampling import create_input_spaces
from spiking.cells.rate.transfer import Samples, fit_transfer_function
from spiking.errors import InputError
from spiking.network import Connectivity, Projection
from spiking.parameters import Parameters
from spiking.signals import Spikes


def create_network(connectivity, sizes=(24, 12), column_counts=(4, 2)):
    populations = [
        create_population(name, size, Cell("", "False", receptors=[Receptor("r", "g")], column_count=count))
        for name, size, count in zip("ab", sizes, column_counts, strict=True)
    ]
    projection = Projection("a", "b", "r", connectivity, 1, "nS", delay=0.001, decay=0.005)
    return create_cell_network(populations, [projection], Parameters())


@pytest.mark.parametrize(("rise", "decay"), [(0.001, 0.005), (0.004, 0.004), (0.01, 0.002)])
def test_waveform_area_is_the_integral_at_a_peak_of_one(rise, decay):
    t = np.linspace(0, 0.3, 300_001)
    waveform = np.abs(np.exp(-t / decay) - np.exp(-t / rise)) if rise != decay else t * np.exp(-t / decay)
    assert compute_waveform_area(rise, decay) == pytest.approx(
        np.trapezoid(waveform, t) / waveform.max(), 1e-5
    )


@given(st.sampled_from([(4, 2), (2, 2), (1, 1), (4, 1)]), st.integers(1, 6), st.integers(0, 1000))
def test_column_moments_are_those_of_the_drawn_matrix(shape, input_count, seed):
    weights = np.random.default_rng(seed).integers(0, 4, shape)
    connectivity = ColumnConnectivity(weights, (24, 12), input_count, seed)
    matrix = connectivity.matrix.toarray()
    input_counts = (matrix != 0).reshape(shape[0], -1, 12).sum(1)
    assert (input_counts == input_count * (weights != 0).repeat(12 // shape[1], 1)).all()
    for each in connectivity, Connectivity(matrix):
        network = create_network(each, column_counts=shape)
        for power, moment in enumerate(compute_column_moments(network, network.projections["a:b"]), 1):
            assert moment.toarray() == pytest.approx(input_count * weights**power)


def test_uniform_weights_are_divided_among_finer_columns():
    network = create_network(ColumnConnectivity(2, (24, 12)))
    sums, squared_sums = compute_column_moments(network, network.projections["a:b"])
    assert sums.toarray().tolist() == [[12, 12]] * 4 and squared_sums.toarray().tolist() == [[24, 24]] * 4


def test_only_an_edit_past_the_sampled_range_changes_the_measurement():
    network = create_network(ColumnConnectivity(1, (24, 12), 5))
    channels = create_input_spaces(network)["b"].channels
    for edited in network.scale({"r.weight": 2, "r.delay": 3}), network.remove_projection("r"):
        assert create_input_spaces(edited)["b"].channels == channels
    [stronger] = create_input_spaces(network.scale({"r.weight": 8}))["b"].channels
    assert stronger.event_area == pytest.approx(8 * channels[0].event_area)


def test_common_input_has_a_mean_and_no_noise():
    for input_count, expected in ((24, ["mean:g"]), (23, ["mean:g", "noise:g"])):
        space = create_input_spaces(create_network(ColumnConnectivity(1, (24, 12), input_count)))["b"]
        assert list(space.compute_features(space.draw(3, np.random.default_rng(0)))) == expected


def test_fit_recovers_a_known_function_from_poisson_counts():
    rng = np.random.default_rng(0)
    features = rng.random((3000, 2)) * [1e-7, 1e-9] + [0, 5e-9]
    rates = 10 * np.logaddexp(0, 1.5e8 * features[:, 0] - 5e9 * features[:, 1] + 22)
    samples = Samples(features, rng.poisson(rates) * 1.0, 1 / (1 + rates / 50), np.full(3000, 10))
    function = fit_transfer_function(["a", "b"], samples, 150, rng)
    assert np.sqrt(np.mean((function.compute_rates(features) - rates) ** 2)) < 0.7  # one count's error is 6


@pytest.mark.parametrize("squared_cv", [0.1, 0.5, 1])
def test_squared_cv_of_short_gamma_trains_has_little_bias(squared_cv):
    times = np.random.default_rng(0).gamma(1 / squared_cv, squared_cv / 12, (3000, 12)).cumsum(1)
    order = np.argsort(times, None)
    estimates, pair_counts = _estimate_squared_cvs(Spikes(order // 12, times.flat[order], (0, 9), 3000))
    assert estimates.mean() == pytest.approx(squared_cv, rel=0.08) and (pair_counts == 10).all()


def test_unsuitable_networks_are_refused():
    with pytest.raises(InputError, match="25 cells of 'a' do not form 4 equal columns"):
        create_network(Connectivity([]), sizes=(25, 12))
    with pytest.raises(InputError, match="no rate form can be derived"):
        derive_rate_form(spiking.build_network("circuits.art"))
    negative = create_network(ColumnConnectivity(1, (24, 12))).replace_projection("r", weight="-1 nS")
    with pytest.raises(InputError, match="must not be negative"):
        negative.lowering(negative)
