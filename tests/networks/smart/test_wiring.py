"""The arrays that SMART's tables become, against closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spiking
from networks.smart import overrides, tables
from networks.smart.experiments.match_mismatch.parameters import MatchMismatch
from networks.smart.kernels import MIN_WEIGHT, compute_weights
from networks.smart.lowering import SpikingLowering
from networks.smart.parameters import Circuit
from networks.smart.stimuli import create_bar, get_centre, get_expected_bar
from networks.smart.wiring import compute_receptor_step
from spiking.errors import InputError

CELL_TYPES = {cell_type.name: cell_type for cell_type in tables.CELL_TYPES}


@given(st.floats(0.1, 10), st.sampled_from([1, 1.0000001, 1.25, 7, 100]))
def test_receptor_follows_dual_exponential_with_unit_peak(rise, ratio):
    decay, dt = rise * ratio, rise / 50
    rise_factor, decay_factor, transfer = compute_receptor_step(rise, decay, dt).values()
    g, x, conductances = 0.0, 1.0, []
    for _ in range(400):
        g, x = decay_factor * g + transfer * x, rise_factor * x
        conductances.append(g)
    t = dt * np.arange(1, 401)
    expected = t * np.exp(-t / rise) if ratio < 1.01 else np.exp(-t / decay) - np.exp(-t / rise)
    np.testing.assert_allclose(conductances, expected / expected.max(), rtol=1e-3)


@pytest.mark.parametrize(
    ("name", "nanosiemens"), [("relay", 6.1), ("trn", 30), ("l4e", 1.56), ("l23e", 2.7), ("l5", 208)]
)
def test_axial_conductance_equals_two_half_cylinders(name, nanosiemens):
    compartments = CELL_TYPES[f"v1.{name}"].compartments
    assert tables.compute_axial_conductance(
        compartments["soma"], compartments["prox"]
    ) * 1e9 == pytest.approx(nanosiemens, rel=0.01)


def test_archived_area_has_812_cells_and_1950_compartments():
    archived = [each for each in tables.CELL_TYPES if each.kind not in tables.ADDED_KINDS]
    assert sum(each.size for each in archived) == 812
    assert sum(each.size * len(each.compartments) for each in archived) == 1950
    network = spiking.build_network("smart")
    assert SpikingLowering(network).cell_count == network.parameters.cell_count == 1021


def test_leak_and_weights_vary_by_ten_percent_with_the_seed():
    mean, first, again, second = (
        SpikingLowering(spiking.build_network("smart", **options)).arrays
        for options in ({"variation": 0}, {"seed": 1}, {"seed": 1}, {"seed": 2})
    )
    for name in ("cells.g_L_soma", "cells.g_L_prox", "synapses.w"):
        logarithms = [np.log(each[name] / mean[name]) for each in (first, second)]
        assert (logarithms[0].mean(), logarithms[0].std()) == pytest.approx((0, 0.1), abs=0.01)
        assert abs(np.corrcoef(logarithms)[0, 1]) < 0.1
        np.testing.assert_array_equal(first[name], again[name])


def test_plastic_and_fixed_synapses_share_their_variation():
    fixed, plastic = (spiking.build_network(name, seed=3) for name in ("smart", "smart.vigilance"))
    arrays = SpikingLowering(plastic).arrays
    expected = [fixed.projections[each.name] for each in plastic.projections.values() if each.plastic]
    np.testing.assert_allclose(
        arrays["plastic.w"] * arrays["plastic.g_unit"],
        np.concatenate([10 * each.weight * each.matrix.toarray().ravel() for each in expected]),
    )


def compute_kernel(*notes, side=9, spread=2.0):
    row = tables.ProjectionRow("a", "b", "prox", "ampa", 1, 10, spread, 1, 1, 1, notes)
    return compute_weights(row, side**2, side**2).toarray() / 10


def test_kernels_wrap_stop_at_edge_or_omit_centre():
    assert compute_kernel()[0, 8] == pytest.approx(np.exp(-1 / 8))
    assert compute_kernel("edge")[0, 8] == pytest.approx(np.exp(-64 / 8))
    np.testing.assert_allclose(compute_kernel() - compute_kernel("ring"), np.eye(81))


@pytest.mark.parametrize("side", [9, 12, 15])
@pytest.mark.parametrize("notes", [(), ("edge",)])
def test_sparse_kernel_matches_dense_gaussian(side, notes):
    positions = np.indices((side, side)).reshape(2, -1)
    offsets = np.abs(positions[:, :, None] - positions[:, None, :])
    squared_distances = ((offsets if notes else np.minimum(offsets, side - offsets)) ** 2).sum(0)
    expected = np.exp(-squared_distances / (2 * 1.5**2))
    expected[10 * expected < MIN_WEIGHT] = 0
    np.testing.assert_allclose(compute_kernel(*notes, side=side, spread=1.5), expected)


@pytest.mark.parametrize("side", [9, 15])
def test_patch_splits_into_assembly_and_rivals(side):
    patch, assembly, rivals = (
        compute_kernel(side=side, spread=name) for name in ("patch", "assembly", "rivals")
    )
    np.testing.assert_array_equal(patch, assembly + rivals)
    assert set(patch.sum(0)) == {81} and set(assembly.sum(0)) == {9}


def test_archive_preset_restores_every_row():
    parameters = Circuit.resolve({"preset": "archive"})
    assert [
        replace(row, pruned_weight=0)
        for row in overrides.list_projection_rows(parameters, is_taught=False)
        if row.g
    ] == [
        replace(row, g=row.g / 16) if row.pathway == "v1.nonspecific:v1.l5" else row
        for row in tables.PROJECTIONS
    ]
    changed = [
        each.kind
        for each in overrides.list_cell_types(parameters)
        if each.compartments != CELL_TYPES[each.name].compartments
    ]
    assert changed == ["nonspecific", "l6ii"]  # by the leaks of the archive's unused inputs


def test_initial_weights_are_not_labelled_published():
    assert not {"bottom_up_start", "top_down_start"} & Circuit.get_published_values().keys()
    assert Circuit.get_metadata("slow_ahp").origin == "chosen"


def test_lesion_removes_only_its_synapses():
    intact, cut = (
        SpikingLowering(spiking.build_network("smart", lesion=lesion))
        for lesion in ("", "v1.nonspecific:v1.l5")
    )
    assert len(intact.arrays["synapses.w"]) - len(cut.arrays["synapses.w"]) == 2 * 16 * 81
    assert cut.structure == intact.structure


@pytest.mark.parametrize(
    "text", ["v1.trn:v1.relay+v1.l5:v1.l6i", " V1.L5:V1.L6I , v1.trn:v1.relay,v1.trn:v1.relay"]
)
def test_lesion_accepts_any_order_and_case(text):
    assert Circuit.resolve({"lesion": text}).lesioned_pathways == ["v1.trn:v1.relay", "v1.l5:v1.l6i"]


def test_misspelt_lesion_or_condition_suggests_name():
    with pytest.raises(InputError, match=r"v1\.trn:v1\.nonspecific"):
        Circuit.resolve({"lesion": "v1.trn:v1.nonspecfic"})
    with pytest.raises(InputError, match="'mismatch'"):
        MatchMismatch.resolve({"conditions": "missmatch"})


@pytest.mark.parametrize("overlap", range(6))
def test_bar_has_five_pixels_and_given_overlap(overlap):
    assert create_bar(overlap).sum() == 5
    assert (create_bar(overlap) * create_bar()).sum() == overlap


def test_bars_match_article():
    assert np.flatnonzero(create_bar()).tolist() == [38, 39, 40, 41, 42]
    assert np.flatnonzero(create_bar(1)).tolist() == [22, 31, 40, 49, 58]


@pytest.mark.parametrize(("side", "centre"), [(9, 40), (15, 112), (30, 465)])
def test_bar_and_templates_are_centred(side, centre):
    assert get_centre(side) == centre
    assert (
        np.flatnonzero(create_bar(side=side)).tolist()
        == get_expected_bar(side).tolist()
        == [*range(centre - 2, centre + 3)]
    )
    projections = spiking.build_network("smart", side=side).projections
    template = projections["v1.l6ii:v1.relay:ampa-dist"].matrix[[centre]].toarray()
    np.testing.assert_array_equal(np.flatnonzero(template > 1), get_expected_bar(side))
    assert projections["v1.l6ii:v1.nonspecific:ampa-dist"].matrix[[centre]].nnz == 16


def test_synapses_grow_in_proportion_to_the_sheet():
    small, large = (spiking.build_network("smart", side=side) for side in (15, 30))
    counts = [sum(each.matrix.nnz for each in network.projections.values()) for network in (small, large)]
    assert counts[1] / counts[0] == pytest.approx(4, rel=0.02)


@pytest.mark.parametrize(
    ("experiment", "options", "message"),
    [
        ("smart", {"side": 8}, "side=8.*from 9 to 40"),
        (
            "smart",
            {"side": 16, "form": "rate", "rate_model": "refitted"},
            "side=16.*limited to side=15.*rate_model=shunting",
        ),
        ("smart.search", {"side": 31}, "side=31.*limited to side=30"),
        ("smart.cells", {"side": 15}, "Unknown parameter 'side'"),
    ],
)
def test_unsupported_side_is_rejected(experiment, options, message):
    with pytest.raises(InputError, match=message):
        spiking.build_network(experiment, **options)
