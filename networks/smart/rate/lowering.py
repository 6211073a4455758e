"""Runs a SMART ``Network`` as either compiled rate model."""

from collections.abc import Sequence

import numpy as np

from networks.smart.lowering import MergedLowering
from networks.smart.rate.coefficients import align_pathways, load_coefficients, load_packaged_coefficients
from networks.smart.rate.constants import SAMPLE_INTERVAL_S
from networks.smart.rate.default_circuit import create_default_network
from networks.smart.rate.transfer_curves import create_transfer_arrays
from networks.smart.rate.variables import PLASTIC_SITES, list_reduced_variables, list_shunting_variables
from networks.smart.rate.wiring import compute_pathways, create_reduced_arrays, create_shunting_arrays
from networks.smart.wiring import compute_pool_capacity, create_cell_arrays
from spiking.errors import InputError
from spiking.network import Network
from spiking.network.timeline import Timeline
from spiking.result import Arrays, Recording
from spiking.signals import Rates, Trace
from spiking.simulation.simulator import Trial

STEADY_STD_HZ = 0.1
TOLERANCE_HZ, RELATIVE_TOLERANCE = 0.5, 0.03
_RATES = "sampled.r"


class RateLowering(MergedLowering):
    """What both rate models share: the choice of the step, and the sampled rates."""

    max_halving_count = 4

    def run(self, trial: Trial, timeline: Timeline) -> None:
        """Present ``timeline``. The first one of a trial decides the step.

        A steady state does not depend on the step. Otherwise the timeline is repeated at half the step, until
        each cell's mean and standard deviation converge, at most ``max_halving_count`` times.
        """
        if trial.has_started:
            trial.append(self.advance(trial, timeline, trial.context["time_step"], [_RATES]))
            return
        previous_moments = None
        for halving_count in range(self.max_halving_count + 1):
            trial.discard_session()
            time_step = trial.context["time_step"] = self.network.time_step / 2**halving_count
            outputs = self.advance(trial, timeline, time_step, [_RATES])
            second_half = outputs[_RATES][:, outputs[_RATES].shape[1] // 2 :]
            moments = np.array([second_half.mean(1), second_half.std(1)])
            if moments[1].max() < STEADY_STD_HZ or (
                previous_moments is not None
                and np.allclose(previous_moments, moments, RELATIVE_TOLERANCE, TOLERANCE_HZ)
            ):
                break
            previous_moments = moments
        trial.append(outputs)

    def collect(self, trial: Trial) -> Recording:
        samples = trial.concatenate(_RATES)
        traces = {
            name: Trace(samples[cells], trial.start, SAMPLE_INTERVAL_S, "Hz")
            for name, cells in self.cell_indices.items()
        }
        rates = {name: Rates(trace.values.mean(1), trial.window) for name, trace in traces.items()}
        return Recording(rates=rates, traces=traces)

    def create_shared_arrays(self, names: str) -> Arrays:
        """Return the step, and the space-separated cell constants that the spiking form has too."""
        arrays = create_cell_arrays(self.network)
        selected = {
            f"cells.{name}": arrays[f"cells.{name}"] for name in f"E_L depletion recovery {names}".split()
        }
        return selected | {"defaultclock.dt": np.array(self.network.time_step)}


class ReducedLowering(RateLowering):
    """The reduced model, with the coefficients of ``calibrated_network`` or else of the default circuit."""

    builder = "networks.smart.rate.equations:build_reduced_objects"
    list_variables = staticmethod(list_reduced_variables)
    max_halving_count = 1
    """It is fitted to steady rates, at a step of 3 ms. Resolving an oscillation costs up to 31 times more."""

    def __init__(self, network: Network, calibrated_network: Network | None = None) -> None:
        super().__init__(network)
        original_count, required_count = (
            sum(
                network.populations[target].size
                for _, target in {(each.source, each.target) for each in table.values()}
            )
            for table in (network.original_projections, network.projections)
        )
        self.structure = {
            "cell_count": self.cell_count,
            "pool_count": compute_pool_capacity(network, original_count, required_count),
        }
        if calibrated_network:
            coefficients = load_coefficients(calibrated_network)
        else:
            coefficients, calibrated_network = load_packaged_coefficients(), create_default_network(network)
        pathways = align_pathways(compute_pathways(network), compute_pathways(calibrated_network))
        self.arrays = self.create_shared_arrays("") | create_reduced_arrays(network, pathways, coefficients)


class RefittedLowering(ReducedLowering):
    """The reduced model, calibrated on the network's own spikes."""

    def __init__(self, network: Network) -> None:
        super().__init__(network, network)


class ShuntingLowering(RateLowering):
    """The shunting model, whose transfer functions are those of isolated spiking cells."""

    builder = "networks.smart.rate.equations:build_shunting_objects"
    list_variables = staticmethod(list_shunting_variables)

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        for projection in self.plastic_projections:
            receptor, site = PLASTIC_SITES[projection.details.weight_name]
            if (projection.receptor, projection.site) != (receptor, site):
                raise InputError(
                    f"In the rate form, {projection.name!r} learns only with receptor={receptor!r} and "
                    f"site={site!r}; got {projection.receptor!r} and {projection.site!r}. Add plastic=False."
                )
        self.structure = {"cell_count": self.cell_count, "population_count": len(network.populations)}
        passive = "g_L_soma g_L_prox g_L_dist g_soma_prox g_prox_soma g_prox_dist g_dist_prox"
        self.arrays = self.create_shared_arrays(f"{passive} v_prox v_dist z")
        self.arrays |= create_transfer_arrays(network) | create_shunting_arrays(network)

    def read_plastic_weights(self, trial: Trial) -> Sequence[np.ndarray]:
        return [trial.state[f"{projection.details.weight_name}.w"] for projection in self.plastic_projections]
