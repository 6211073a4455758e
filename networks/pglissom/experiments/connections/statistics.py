"""Which cells GMAP's learned excitation connects.

A synapse is described in the frame of its target's receptive field: the source's field lies at a distance
and a ``direction`` from the target's preferred axis, and prefers an orientation ``turn`` away. Parallel
fields have turn = 0, and fields on one circle have turn = 2 x direction.
"""

from dataclasses import dataclass
from math import isqrt

import numpy as np
from scipy.ndimage import uniform_filter
from scipy.sparse import csr_array

from networks.pglissom import wiring
from networks.pglissom.stimuli import MIDLINE_MARGIN, RETINA_CENTRE
from spiking.analysis.spatial.orientation import compute_preference, wrap_orientation
from spiking.network.connectivity import get_source_indices
from spiking.result import Arrays
from spiking.signals import Metrics

ANGLE_TOLERANCE = np.pi / 8
"""22.5°, which includes a quarter of random orientations."""
OBLIQUE_RANGE = np.radians([10, 45])
"""Directions off the target's axis. Nearer to it, a circle hardly differs from a straight line."""
HISTOGRAM_EDGES = np.linspace(-90, 90, 20)
"""An odd number of bins, so that one is centred on 0."""
HISTOGRAM_CENTRES = (HISTOGRAM_EDGES[1:] + HISTOGRAM_EDGES[:-1]) / 2
FIELD_BIN_CENTRES = np.arange(-21, 22, 3)
"""Of the association field, in pixels."""
EXAMPLE_COUNT = 3


@dataclass(frozen=True)
class SynapseGeometry:
    """Each array has one value for each synapse."""

    source: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    distance: np.ndarray
    direction: np.ndarray
    turn: np.ndarray

    def select_synapses(self, mask: np.ndarray) -> SynapseGeometry:
        return SynapseGeometry(*(values[mask] for values in vars(self).values()))

    def compute_weight_share(self, mask: np.ndarray) -> float:
        """Return the fraction of the total weight that the synapses in ``mask`` have."""
        return float(self.weight[mask].sum() / self.weight.sum()) if len(self.weight) else np.nan


def compute_geometry(lateral: csr_array, gmap: np.ndarray) -> SynapseGeometry:
    """Describe the synapses of ``lateral``, given the complex orientation map ``gmap``."""
    preferences = compute_preference(gmap).ravel()
    source, target = get_source_indices(lateral), lateral.indices
    positions = wiring.compute_positions(len(gmap)) @ [1, 1j]
    offset = (positions[source] - positions[target]) * np.exp(-1j * preferences[target])
    turn = wrap_orientation(preferences[source] - preferences[target])
    return SynapseGeometry(source, target, lateral.data, np.abs(offset), np.angle(offset), turn)


def fit_turn_slope(synapses: SynapseGeometry) -> float:
    """Return the k for which turn = k x direction fits best: 0 for parallel fields, 2 for co-circular ones.

    It is the weighted regression through the origin, over sources within 45° of the target's axis.
    """
    direction = wrap_orientation(synapses.direction)
    weighted = synapses.weight * direction * (np.abs(direction) < np.pi / 4)
    return float(weighted @ synapses.turn / (weighted @ direction)) if weighted.any() else np.nan


def compute_cocircular_share(synapses: SynapseGeometry) -> float:
    """Return the share of weight that turns with a circle through both fields. Chance is 0.5.

    It counts the sources in ``OBLIQUE_RANGE``.
    """
    oblique = synapses.select_synapses(_is_oblique(synapses))
    circle_error, mirrored_error = (
        np.abs(wrap_orientation(oblique.turn - sign * 2 * oblique.direction)) for sign in (1, -1)
    )
    return oblique.compute_weight_share(circle_error < mirrored_error)


def compute_links_by_half(synapses: SynapseGeometry, side: int) -> dict[str, float]:
    """Return the number and weight of co-circular and collinear synapses per cell, in each half of GMAP.

    Both cells lie in that half, at least ``MIDLINE_MARGIN`` from the midline. The source's preference is
    within ``ANGLE_TOLERANCE`` of the circle through both fields, and its direction decides the kind.
    """
    direction = np.abs(wrap_orientation(synapses.direction))
    is_on_circle = np.abs(wrap_orientation(synapses.turn - 2 * synapses.direction)) < ANGLE_TOLERANCE
    kinds = {"cocircular": _is_oblique(synapses), "collinear": direction <= OBLIQUE_RANGE[0]}
    heights = wiring.compute_positions(side)[:, 1] - RETINA_CENTRE
    metrics = {}
    for half, is_inside in {"lower": heights < -MIDLINE_MARGIN, "upper": heights > MIDLINE_MARGIN}.items():
        is_counted = is_on_circle & is_inside[synapses.source] & is_inside[synapses.target]
        for kind, mask in kinds.items():
            weights = synapses.weight[is_counted & mask]
            metrics[f"{half}.{kind}_links"] = float(len(weights) / is_inside.sum())
            metrics[f"{half}.{kind}_weight"] = float(weights.sum() / is_inside.sum())
    return metrics


def compute_turn_histograms(synapses: SynapseGeometry) -> np.ndarray:
    """Return, for each cell that has synapses, the percentage in each bin of orientation difference."""
    cells = np.arange(synapses.target.max(initial=0) + 2)
    counts = np.histogram2d(synapses.target, np.degrees(synapses.turn), (cells, HISTOGRAM_EDGES))[0]
    counts = counts[counts.any(axis=1)]
    return 100 * counts / counts.sum(axis=1, keepdims=True)


def compute_half_width(centres: np.ndarray, histogram: np.ndarray) -> float:
    """Return the distance from 0 at which ``histogram``, folded about 0, first falls halfway to its edge.

    A linear or cosine fall gives half of the range. NaN if the centre is not above the edge.
    """
    middle = len(centres) // 2
    folded, distances = (histogram + histogram[::-1])[middle:], centres[middle:]
    if folded[0] <= folded[-1]:
        return np.nan
    level = (folded[0] + folded[-1]) / 2
    index = int(np.argmax(folded <= level))
    return float(np.interp(level, folded[[index, index - 1]], distances[[index, index - 1]]))


def compute_association_field(synapses: SynapseGeometry) -> Arrays:
    """Return the sources' total weight and mean orientation at each position around a horizontal target."""
    offsets = synapses.distance * np.exp(1j * synapses.direction)
    edges = np.append(FIELD_BIN_CENTRES - 1.5, FIELD_BIN_CENTRES[-1] + 1.5)

    def sum_by_bin(values: np.ndarray) -> np.ndarray:
        return np.histogram2d(offsets.imag, offsets.real, (edges, edges), weights=values)[0]

    cosine, sine = (
        sum_by_bin(synapses.weight * function(2 * synapses.turn)) for function in (np.cos, np.sin)
    )
    return {"field_weight": sum_by_bin(synapses.weight), "field_turn": np.arctan2(sine, cosine) / 2}


def compute_patchiness(synapses: SynapseGeometry, cell_count: int) -> float:
    """Return how strongly each cell's sources cluster in patches.

    It is the share of the weights' power that smoothing over 3 x 3 cells keeps and smoothing over about one
    column spacing removes. Scattered weights lose it in the first, and a smooth halo keeps it in the second.
    """
    fields = np.zeros((cell_count, isqrt(cell_count), isqrt(cell_count)), np.float32)
    fields.reshape(cell_count, -1)[synapses.target, synapses.source] = synapses.weight
    fine, coarse = (uniform_filter(fields, width, axes=(1, 2), mode="constant") for width in (3, 9))
    return float(np.square(fine - coarse).sum() / np.square(fields).sum()) if fields.any() else np.nan


def describe_connections(lateral: csr_array, gmap: np.ndarray, far: float) -> tuple[Arrays, Metrics]:
    """Return the arrays that the figures draw, and the statistics of synapses longer than ``far`` pixels."""
    synapses = compute_geometry(lateral, gmap)
    distant = synapses.select_synapses(synapses.distance > far)
    axis_angle = np.abs(wrap_orientation(distant.direction))
    histograms = compute_turn_histograms(synapses)
    quartiles = np.percentile(histograms, [25, 50, 75], axis=0) if len(histograms) else np.zeros((3, 19))
    median, example_cells = quartiles[1], _select_example_cells(gmap)
    arrays = {
        "histogram_quartiles": quartiles,
        "example_cells": example_cells,
        "example_weights": lateral[:, example_cells].toarray().T.reshape(-1, *gmap.shape),
        **compute_association_field(synapses),
    }
    metrics = {
        "connections": len(synapses.weight),
        "far_share": synapses.compute_weight_share(synapses.distance > far),
        "like_orientation_share": distant.compute_weight_share(np.abs(distant.turn) < ANGLE_TOLERANCE),
        "along_axis_share": distant.compute_weight_share(axis_angle < ANGLE_TOLERANCE),
        "across_axis_share": distant.compute_weight_share(axis_angle > np.pi / 2 - ANGLE_TOLERANCE),
        "patchiness": compute_patchiness(distant, gmap.size),
        "histogram_peak_deg": round(HISTOGRAM_CENTRES[median.argmax()], 1) + 0.0
        if len(histograms)
        else np.nan,
        "histogram_half_width_deg": compute_half_width(HISTOGRAM_CENTRES, median),
        "histogram_centre_percent": median[len(median) // 2],
        "histogram_edge_percent": median[[0, -1]].mean(),
        "cocircular_share": compute_cocircular_share(distant),
        "turn_slope": fit_turn_slope(distant),
        **compute_links_by_half(distant, len(gmap)),
    }
    return arrays, metrics


def _is_oblique(synapses: SynapseGeometry) -> np.ndarray:
    direction = np.abs(wrap_orientation(synapses.direction))
    return (OBLIQUE_RANGE[0] < direction) & (direction < OBLIQUE_RANGE[1])


def _select_example_cells(gmap: np.ndarray) -> np.ndarray:
    """Return the cells nearest the centre that prefer 0°, 60° and 120°, regardless of their connections."""
    offsets = wiring.create_grid(np.arange(len(gmap)) - (len(gmap) - 1) / 2)
    angles = np.pi * np.arange(EXAMPLE_COUNT)[:, None] / EXAMPLE_COUNT
    is_mismatched = np.abs(wrap_orientation(compute_preference(gmap).ravel() - angles)) > np.radians(10)
    return (np.hypot(*offsets.T) + 1e3 * is_mismatched).argmin(axis=1)
