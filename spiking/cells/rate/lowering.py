"""A network of cells as the arrays of its compiled, derived rate form."""

from collections import defaultdict
from math import ceil, floor

import numpy as np

from spiking.cells.connectivity import compute_column_moments, is_common_input
from spiking.cells.description import Cell, Depression, get_cell, get_receptor
from spiking.cells.kinetics import compute_spike_area, compute_step_factors, get_depression
from spiking.cells.lowering import validate_kinetics
from spiking.cells.rate.measurement import load_transfer_functions
from spiking.cells.rate.sampling import compute_column_means
from spiking.cells.rate.transfer import TransferFunction
from spiking.cells.recording import compute_bin_durations, iterate_assignments, list_inputs
from spiking.errors import InputError
from spiking.network import Network, Projection, StateRecorder
from spiking.network.timeline import Timeline
from spiking.result import Recording
from spiking.signals import Rates, Trace
from spiking.simulation.lowering import ArrayPacker, Lowering, Measurement
from spiking.simulation.session import Probe
from spiking.simulation.simulator import Trial

IMPOSED_RATE = "imposed_rate"
"""The input that replaces the rate which a population transmits, unless it is negative."""
RATE_VARIABLES = {"rate": "Hz"}
GROUPS = ("nodes", "slots", "terminals", "pools", "features", "units")


class NodeLowering(Lowering):
    """A rate form whose group ``nodes`` integrates ``spike_count``, which the monitor ``counts`` samples."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.ports: dict[str, tuple[str, np.ndarray]] = {}
        self.nodes: dict[str, np.ndarray] = {}
        """By population, the index of each column's node."""

    def run(self, trial: Trial, timeline: Timeline) -> None:
        assignments = iterate_assignments(self.ports, timeline)
        outputs = trial.advance(
            timeline.duration, outputs=["counts.spike_count", "nodes.spike_count"], assignments=assignments
        )
        trial.context["spike_count"] = outputs.pop("nodes.spike_count")
        trial.append(outputs)

    def collect(self, trial: Trial) -> Recording:
        """Return each column's mean rate, and its rate in each bin as a trace."""
        interval, totals = self.network.details.sample_interval, trial.context["spike_count"]
        durations = compute_bin_durations(trial.window, interval)
        earlier = trial.concatenate("counts.spike_count")[:, : len(durations)]
        rates_hz = np.diff(np.column_stack([earlier, totals])) / durations
        return Recording(
            rates={name: Rates(totals[n] / durations.sum(), trial.window) for name, n in self.nodes.items()},
            traces={name: Trace(rates_hz[n], trial.start, interval, "Hz") for name, n in self.nodes.items()},
        )


class DerivedLowering(NodeLowering):
    """Each column is one node. A cell of a recorder stands for its column."""

    builder = "spiking.cells.rate.equations:build_objects"

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        validate_kinetics(network)
        self._features: dict[tuple[str, str], np.ndarray] = {}
        self._packer, self._sizes = ArrayPacker(), defaultdict[str, int](int)
        for name, function in load_transfer_functions(network.details.reference or network).items():
            self._add_population(name, get_cell(network, name), function)
        delay_lines = {name: self._add_delay_line(name) for name in network.populations}
        for projection in network.projections.values():
            if projection.weight:
                self._add_projection(projection, delay_lines[projection.source])
        # Sizes are powers of 2, so that most edits and many other networks compile nothing.
        self.structure = {name: 1 << max(self._sizes[name] - 1, 63).bit_length() for name in GROUPS}
        self.arrays = {
            name: np.pad(values, (0, self.structure[group] - len(values)), constant_values=1.0)
            if (group := name.partition(".")[0]) in GROUPS
            else values
            for name, values in self._packer.concatenate().items()
        } | {"defaultclock.dt": network.time_step, "bins.dt": network.details.sample_interval}
        self.arrays.setdefault("terminals.recovery", 1.0)

    def lower_recorder(self, recorder: StateRecorder) -> Measurement:
        nodes = self.nodes[recorder.population]
        columns = np.array(recorder.cells) * len(nodes) // self.network.populations[recorder.population].size
        return Measurement([Probe("nodes.rate", nodes[columns])])

    def _allocate(
        self, group: str, shape: int | tuple[int, int], **variables: float | np.ndarray
    ) -> np.ndarray:
        """Return the indices of new elements of ``group``, which have these values."""
        indices = self._sizes[group] + np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
        self._sizes[group] += indices.size
        self._packer.append(group, shape, **variables)
        return indices

    def _connect(self, name: str, i: np.ndarray, j: np.ndarray, **variables: float | np.ndarray) -> None:
        self._packer.append(name, np.broadcast_shapes(i.shape, j.shape), i=i, j=j, **variables)

    def _add_population(self, name: str, cell: Cell, function: TransferFunction) -> None:
        count, weights = cell.column_count, function.hidden_weights
        self.nodes[name] = nodes = self._allocate(
            "nodes",
            count,
            imposed_rate=-1.0,
            activation_offset=function.rate_weights[-1],
            squared_cv_offset=function.irregularity_weights[-1],
            scale=function.scale,
            tau=cell.rate_time_constant,
        )
        self.ports[f"{name}.{IMPOSED_RATE}"] = "nodes.imposed_rate", nodes
        given, defaults = (
            np.zeros((count, len(function.features))),
            {e.name: e.default for e in list_inputs(cell)},
        )
        for index, feature in enumerate(function.features.tolist()):
            kind, _, key = feature.partition(":")
            if kind == "constant":
                given[:, index] = compute_column_means(cell, key, self.network.populations[name].size)
            elif kind == "input":
                given[:, index] = defaults[key]
        features = self._allocate("features", given.shape, given=given)
        self._features |= {(name, key): features[:, k] for k, key in enumerate(function.features.tolist())}
        for key in defaults:
            self.ports[f"{name}.{key}"] = "features.given", self._features[name, f"input:{key}"]
        units = self._allocate("units", (count, len(weights)), offset=weights[:, -1])
        self._connect("layer", features[:, None], units[:, :, None], w=weights[:, :-1])
        read_out = {"a": function.rate_weights[:-1], "b": function.irregularity_weights[:-1]}
        self._connect("read_out", units, nodes[:, None], **read_out)

    def _add_delay_line(self, name: str) -> np.ndarray:
        """Return the slots of a population, as steps of delay x columns."""
        delays = [each.delay or 0.0 for each in self.network.projections.values() if each.source == name]
        length = ceil(max(delays, default=0) / self.network.time_step) + 2
        slots = self._allocate("slots", (length, len(self.nodes[name])))
        self._connect("axons", self.nodes[name], slots[0])
        self._connect("shifts", slots[:-1], slots[1:])
        return slots

    def _add_projection(self, projection: Projection, slots: np.ndarray) -> None:
        sources, targets, step = (
            self.nodes[projection.source],
            self.nodes[projection.target],
            self.network.time_step,
        )
        sums, squared_sums = compute_column_moments(self.network, projection)
        rows, columns = squared_sums.nonzero()
        if not len(rows):
            return
        depression = get_depression(projection) or Depression(0.0, 1.0)
        terminals = self._allocate("terminals", len(sources), z=1.0, **vars(depression))
        self._connect("sources", sources, terminals)
        # Each filter of a step adds no lag, while the rate that it receives is half a step old.
        delay = max((projection.delay or 0.0) / step - 0.5, 0)
        for slot, weight in ((floor(delay), 1 - delay % 1), (floor(delay) + 1, delay % 1)):
            self._connect("taps", slots[slot], terminals, w=weight)
        pools = self._allocate(
            "pools", len(targets), **compute_step_factors(projection.rise, projection.decay, step)
        )
        area = compute_spike_area(projection)
        moments = {"area": area * sums[rows, columns], "squared_area": area**2 * squared_sums[rows, columns]}
        self._connect("wiring", terminals[rows], pools[columns], **moments)
        variable = get_receptor(self.network, projection).variable
        for kind in ("mean",) if is_common_input(projection) else ("mean", "noise"):
            if (features := self._features.get((projection.target, f"{kind}:{variable}"))) is None:
                raise InputError(
                    f"The transfer function of {projection.target!r} was measured without the {kind} of "
                    f"{variable}, which {projection.name!r} needs. Use a reference with such a projection."
                )
            self._connect("receptors", pools, features, is_mean=float(kind == "mean"))
