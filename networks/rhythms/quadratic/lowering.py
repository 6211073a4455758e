"""A network of quadratic cells as the arrays of one of its rate models."""

from typing import Any

import numpy as np

from spiking.cells.connectivity import compute_column_moments, is_common_input
from spiking.cells.kinetics import compute_spike_area
from spiking.cells.rate.lowering import NodeLowering
from spiking.errors import InputError
from spiking.network import Network, StateRecorder
from spiking.simulation.lowering import ArrayPacker, Measurement
from spiking.simulation.session import Probe

RATE_STEP_S = 2e-6
"""The exact rate has peaks about 0.1 ms wide."""
VARIABLES = {"exact": {"R": "Hz", "U": ""}, "wilson-cowan": {"R": "Hz"}}


class ReductionLowering(NodeLowering):
    """Reads each coupling from its projection, so that an edit changes both forms alike."""

    builder = "networks.rhythms.quadratic.equations:build_objects"

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        parameters: Any = network.parameters
        tau, packer = parameters.si("tau"), ArrayPacker()
        for index, name in enumerate(network.populations):
            self.nodes[name] = np.array([index], np.int32)
            self.ports[f"{name}.eta"] = "nodes.eta", self.nodes[name]
            # The cells' uniform initial phases are the state pi tau R = 1, U = 0.
            eta = network.inputs[f"{name}.eta"].default or 0.0
            packer.append("nodes", 1, R=1 / (np.pi * tau), eta=eta, Delta=parameters.Delta, tau=tau)
        for projection in network.projections.values():
            matrix = None if is_common_input(projection) else projection.matrix
            if matrix is not None and (matrix.nnz < np.prod(matrix.shape) or np.ptp(matrix.data)):
                raise InputError(
                    f"The connectivity of {projection.name!r} must be 'all' in the rate form, which holds "
                    "only for equal all-to-all coupling. Use the spiking form."
                )
            sign = 1 if projection.receptor == "excitation" else -1
            area = compute_spike_area(projection) * compute_column_moments(network, projection)[0].sum()
            ends = {"i": self.nodes[projection.source], "j": self.nodes[projection.target]}
            packer.append("projections", 1, **ends, J=sign * area / tau, tau_d=projection.decay or 0.0)
        self.structure = {"rate_model": parameters.rate_model, "node_count": len(self.nodes)}
        steps = {"defaultclock.dt": network.time_step, "bins.dt": network.details.sample_interval}
        self.arrays = packer.concatenate() | steps

    def lower_recorder(self, recorder: StateRecorder) -> Measurement:
        """Every cell of a recorder stands for its population."""
        nodes = self.nodes[recorder.population].repeat(len(recorder.cells or ()))
        return Measurement([Probe(f"nodes.{recorder.variable}", nodes)])
