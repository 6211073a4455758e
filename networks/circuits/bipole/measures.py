"""Completion, flanker effects and saliency, as rates of layer 2/3."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from networks.circuits.bipole import protocol
from networks.circuits.bipole.equations import HORIZONTAL, SHAPE, create_kernels
from networks.circuits.bipole.parameters import Bipole, BipoleCells
from networks.circuits.bipole.protocol import CONTOUR_ROWS, FIRST_EDGE, INDUCERS, LAST_EDGE, MIDDLE
from networks.circuits.parts import mean_hz
from networks.circuits.shared.measures import (
    compute_relative_error,
    get_time_step_ms,
)
from spiking.analysis import find_rhythm, multi_unit_correlation
from spiking.result import Recording, Run
from spiking.signals import Metrics, Spikes, merge_spikes


def compute_sheet_rates(recording: Recording, layer: str = "layer23") -> np.ndarray:
    """Return rates in Hz by orientation, row and column."""
    return mean_hz(recording, layer).reshape(SHAPE)


def compute_centre_rate(recording: Recording, layer: str = "layer23") -> float:
    return float(compute_sheet_rates(recording, layer)[HORIZONTAL, MIDDLE, MIDDLE])


def compute_edge_middle_rates(recording: Recording) -> np.ndarray:
    """Return the rate, in Hz, of the middle node of each of the square's four edges."""
    horizontal, vertical = compute_sheet_rates(recording)
    return np.concatenate(
        [horizontal[[FIRST_EDGE, LAST_EDGE], MIDDLE], vertical[MIDDLE, [FIRST_EDGE, LAST_EDGE]]]
    )


def solve_interneurons(behind: np.ndarray, ahead: np.ndarray, parameters: Bipole) -> np.ndarray:
    """Return the equilibria as 2 sides x nodes. With one flank at 0, the inhibition equals the other."""
    own, other = np.array([behind, ahead]), np.array([ahead, behind])
    half = (1 + parameters.mutual * (other - own)) / 2
    return own / (half + np.sqrt(half**2 + parameters.mutual * own))


def compute_bipole_equilibrium(
    direct: np.ndarray, behind: np.ndarray, ahead: np.ndarray, parameters: Bipole
) -> np.ndarray:
    """Return the output of layer 2/3 at equilibrium under constant inputs."""
    inhibition = solve_interneurons(behind, ahead, parameters).sum(0)
    excitation = 2 * direct + behind + ahead
    return 2 * ((excitation - inhibition) / (1 + excitation + inhibition) - parameters.threshold).clip(0)


def select_contour_spikes(recording: Recording, row: int, columns: Sequence[int]) -> Spikes:
    """Return the steady spikes of the horizontal nodes of layer 2/3 at these positions."""
    spikes = recording.spikes["layer23"].during(recording.epochs["steady"])
    return spikes.select_cells(np.arange(spikes.size).reshape(*SHAPE, -1)[HORIZONTAL, row, columns])


def compute_metrics(run: Run, parameters: Bipole) -> Metrics:
    errors = _compare_closed_forms(run, parameters) if parameters.task in ("all", "grouping") else {}
    return _measure_findings(run, parameters) | errors | {"time_step_ms": get_time_step_ms(run, parameters)}


def compute_cell_metrics(run: Run, parameters: BipoleCells) -> Metrics:
    has_contours = "contours" in run.conditions and run.form == "spiking"
    return _measure_findings(run, parameters) | (_measure_synchrony(run["contours"]) if has_contours else {})


def _measure_synchrony(recording: Recording) -> Metrics:
    metrics: Metrics = {}
    inducers = [
        [select_contour_spikes(recording, row, columns) for columns in INDUCERS] for row in CONTOUR_ROWS
    ]
    for number, pair in enumerate(inducers, 1):
        rhythm, correlation = find_rhythm(merge_spikes(pair)), multi_unit_correlation(pair[0], pair[1])
        metrics |= {
            f"contour-{number}.peak_hz": rhythm.peak_hz,
            f"contour-{number}.rhythm_p": rhythm.p_value,
            f"contour-{number}.correlation": correlation.value,
            f"contour-{number}.correlation_p": correlation.p_value,
        }
    across = [multi_unit_correlation(a, b, surrogates=0).value for a, b in product(*inducers)]
    return metrics | {"across.correlation": float(np.mean(across))}


def _measure_findings(run: Run, parameters: Bipole | BipoleCells) -> Metrics:
    metrics: Metrics = {}
    if parameters.task in ("all", "grouping"):
        metrics |= _measure_grouping(run)
    if parameters.task in ("all", "flankers"):
        faint, strong = protocol.TARGET_CONTRASTS[0], protocol.TARGET_CONTRASTS[-1]
        metrics["flankers.alone_hz"] = compute_centre_rate(run["flanked-0"])
        for name, contrast in {"faint": faint, "strong": strong}.items():
            alone, flanked = (
                compute_centre_rate(run[f"target-{contrast}"]),
                compute_centre_rate(run[f"flanked-{contrast}"]),
            )
            metrics |= {f"{name}.alone_hz": alone, f"{name}.change_hz": flanked - alone}
    if parameters.task in ("all", "pop-out"):
        for contrast in protocol.TEXTURE_CONTRASTS:
            background_hz = compute_sheet_rates(run[f"texture-{contrast}"]).max(0)
            odd_bar_hz, background_hz[MIDDLE, MIDDLE] = background_hz[MIDDLE, MIDDLE], 0
            metrics[f"texture-{contrast}.lead_hz"] = odd_bar_hz - background_hz.max()
    return metrics


def _compare_closed_forms(run: Run, parameters: Bipole) -> Metrics:
    _, behind, ahead = create_kernels()
    actual, exact, interneurons, exact_interneurons = [], [], [], []
    for name in protocol.create_displays("grouping"):
        direct, output = (mean_hz(run[name], layer) / parameters.peak_rate for layer in ("layer4", "layer23"))
        actual.append(output)
        flanks = parameters.collinear * (behind @ output), parameters.collinear * (ahead @ output)
        exact.append(compute_bipole_equilibrium(direct, *flanks, parameters))
        interneurons.append(mean_hz(run[name], "inhibitory") / parameters.peak_rate)
        exact_interneurons.append(solve_interneurons(*flanks, parameters).ravel())
    return {
        "closed_form_error": compute_relative_error(actual, exact),
        "interneuron_error": compute_relative_error(interneurons, exact_interneurons),
    }


def _measure_grouping(run: Run) -> Metrics:
    displays = protocol.create_displays("grouping")
    one_sided = [name for name in displays if name.startswith("one-flank")]
    square = protocol.create_kanizsa_square(LAST_EDGE - FIRST_EDGE) > 0
    edges = {support: compute_edge_middle_rates(run[f"kanizsa-{support}"]) for support in protocol.SUPPORTS}
    sheets = {name: compute_sheet_rates(run[name]) for name in displays}
    gaps = {
        f"kanizsa-{support}": square & (protocol.create_kanizsa_square(support) == 0) for support in edges
    }
    return {
        "one_flank_hz": max(sheets[name][displays[name] == 0].max() for name in one_sided),
        "both_flanks_hz": compute_centre_rate(run["both-flanks"]),
        "both_flanks_min_hz": sheets["both-flanks"][HORIZONTAL, MIDDLE, MIDDLE - 1 : MIDDLE + 2].min(),
        "both_flanks_layer4_hz": compute_centre_rate(run["both-flanks"], "layer4"),
        **{f"kanizsa-{support}.illusory_hz": rates.mean() for support, rates in edges.items()},
        **{f"{name}.min_gap_hz": sheets[name][gap].min() for name, gap in gaps.items()},
        "kanizsa.min_growth_hz": np.diff(list(edges.values()), axis=0).min(),
        "kanizsa.outside_hz": max(sheets[name][~square].max() for name in gaps),
    }
