"""All-to-all connections stored as a matrix, for weighted sums and instar learning on every time step.

``Synapses`` looks up both cells of each synapse on each step. A matrix needs no look-ups, vectorises,
and can skip the rows of inactive cells.
"""

from typing import Any, Literal

from brian2 import NeuronGroup, Quantity, get_device

from spiking.device.kernels import create_kernel_function

_TRANSMISSION = """
static inline double transmit() {{
    constexpr int blocks = {blocks}, rows = {rows}, columns = {columns};
    const double threshold = brian::{negligible}[0];
    for (int block = 0; block < blocks; block++) {{
        const double *signal = brian::{signal} + block * rows, *w = brian::{w} + block * rows * columns;
        double sum[columns] = {{}};
        for (int first = 0; first < rows; first += 64) {{
            const uint64_t count = std::min(64, rows - first);
            uint64_t active_mask = 0;  // a bit for each row; NaN counts as active, so it propagates
            for (uint64_t k = 0; k < count; k++)
                active_mask |= uint64_t(!(fabs(signal[first + k]) <= threshold)) << k;
            for (; active_mask; active_mask &= active_mask - 1) {{
                const int i = first + __builtin_ctzll(active_mask);
                const double scaled = {source_gain} * signal[i];
                for (int j = 0; j < columns; j++) sum[j] += scaled * w[i * columns + j];
            }}
        }}
        for (int j = 0; j < columns; j++) brian::{into}[block * columns + j] = {target_gain} * sum[j];
    }}
    return 0;
}}
"""

_LEARNING = """
static inline double learn(double dt) {{
    constexpr int blocks = {blocks}, rows = {rows}, columns = {columns};
    static double traces[blocks * rows], gates[blocks * columns];
    static double step_count, previous_dt;
    if (dt != previous_dt) {{  // a process can change dt between its runs, so recount the sums in new steps
        const double ratio = previous_dt / dt;
        for (double &sum : traces) sum *= ratio;
        for (double &sum : gates) sum *= ratio;
        step_count *= ratio, previous_dt = dt;
    }}
    for (int i = 0; i < blocks * rows; i++) traces[i] += brian::{trace}[i];
    for (int j = 0; j < blocks * columns; j++) gates[j] += brian::{gate}[j];
    if (++step_count < brian::{interval}[0] / dt - 0.5) return 0;

    const double scale = brian::{learning_rate}[0] * dt / step_count;
    for (int block = 0; block < blocks && scale; block++) {{
        const double *trace = traces + block * rows;
        double total = 0, growth[columns], decay[columns];
        for (int i = 0; i < rows; i++) total += {source_gain} != 0 || {source_plastic} != 0 ? trace[i] : 0;
        for (int j = 0; j < columns; j++) {{
            growth[j] = {target_plastic} != 0 ? scale * gates[block * columns + j] : 0;
            decay[j] = 1 - growth[j] * total;
        }}
        for (int i = 0; i < rows; i++) {{
            if ({source_plastic} == 0) continue;
            double *row = brian::{w} + (block * rows + i) * columns;
            const double source_trace = trace[i];
            for (int j = 0; j < columns; j++) row[j] = row[j] * decay[j] + growth[j] * source_trace;
        }}
    }}
    std::fill_n(traces, blocks * rows, 0.0);
    std::fill_n(gates, blocks * columns, 0.0);
    return step_count = 0;
}}
"""

_SUM_OF_OTHERS = """
static inline double sum_others() {{
    for (int block = 0; block < {blocks}; block++) {{
        const double *__restrict signal = brian::{signal} + block * {size};
        double *__restrict output = brian::{into} + block * {size}, total = 0;
        for (int k = 0; k < {size}; k++) total += signal[k];
        for (int j = 0; j < {size}; j++) output[j] = total - signal[j];
    }}
    return 0;
}}
"""


class _KernelGroup(NeuronGroup):
    """A group that calls C++ kernels on entire arrays, before the state updates of other groups."""

    def __init__(self, size: int, model: str, name: str) -> None:
        super().__init__(size, f"{model}\ndone : 1 (shared)", name=name)

    def _schedule_kernel(self, name: str, code: str, arguments: list[str], **schedule: Any) -> None:
        self.namespace[name] = create_kernel_function(name, code, len(arguments))
        statement = f"done = {name}({', '.join(arguments)})"
        self.run_regularly(statement, when="groups", name=f"{self.name}_{name}", **schedule)


def _get_array_names(group: NeuronGroup, **variables: str) -> dict[str, Any]:
    return {role: get_device().get_array_name(group.variables[name]) for role, name in variables.items()}


def _compute_block_size(group: NeuronGroup, blocks: int) -> int:
    if len(group) % blocks:
        raise ValueError(f"blocks must divide the {len(group)} cells of {group.name!r}; got blocks={blocks}.")
    return len(group) // blocks


class SumOfOthers(_KernelGroup):
    """Sets ``into_j = sum_{k != j} signal_k`` on each step, within each block of a group.

    This is all-to-all coupling of unit weight, at the cost of one pass over the cells.

    Parameters
    ----------
    group
        The coupled cells. It must not be a subgroup.
    signal, into
        The names of the variable that is summed and of the variable that is overwritten with the sum.
    blocks
        The number of independent, equal, contiguous parts of ``group``.
    name
        The name of the Brian2 object.

    Raises
    ------
    ValueError
        If ``blocks`` does not divide the size of ``group``.
    """

    def __init__(
        self, group: NeuronGroup, *, signal: str, into: str, blocks: int = 1, name: str = "sumofothers*"
    ) -> None:
        size = _compute_block_size(group, blocks)
        super().__init__(1, "", name)
        code = _SUM_OF_OTHERS.format(
            blocks=blocks, size=size, **_get_array_names(group, signal=signal, into=into)
        )
        self._schedule_kernel("sum_others", code, [], order=-2)


class DenseSynapses(_KernelGroup):
    """Connects each block of ``source`` to the same block of ``target``, all to all.

    Before the state updates of each step, it sets::

        into_j = sum_i w_ij signal_i

    If both ``trace`` and ``gate`` are set, it also learns by::

        dw_ij/dt = learning_rate gate_j (trace_i - w_ij sum_k trace_k)

    It requires a C++ standalone device and double precision.

    Parameters
    ----------
    source, target
        The presynaptic and postsynaptic groups. They must not be subgroups.
    signal, trace
        Names of stored variables (not subexpressions) of ``source``.
    into, gate
        Names of stored variables of ``target``.
    blocks
        The number of independent, equal, contiguous parts of each group.
    refresh
        The interval between updates of ``into``. The default is every time step.
    gain
        The name of a stored variable that scales the transmission of each cell's synapses.
    plastic
        The name of a stored variable that disables learning in a cell's synapses where it is 0. A source
        cell whose ``gain`` and ``plastic`` are both 0 has no synapses, and is omitted from the sum over k.
    factors_of
        The group to which ``gain`` and ``plastic`` belong.
    name
        The name of the Brian2 object.

    Attributes
    ----------
    w
        The weights, ordered by block, then source cell, then target cell.
    learning_rate
        In Hz. The default, 0, disables learning.
    negligible
        Signals whose magnitude is at most this value are omitted from the sum. The default is 0.
    interval
        The time between weight updates, which use the means of ``gate`` and ``trace`` over that time.
        With ``interval`` and ``negligible`` at 0, the default, results equal those of ``Synapses`` with
        Euler's method.

    Raises
    ------
    ValueError
        If ``blocks`` does not divide the size of ``source`` or of ``target``.
    """

    def __init__(
        self,
        source: NeuronGroup,
        target: NeuronGroup,
        *,
        signal: str,
        into: str,
        trace: str | None = None,
        gate: str | None = None,
        blocks: int = 1,
        refresh: Quantity | None = None,
        gain: str | None = None,
        plastic: str | None = None,
        factors_of: Literal["source", "target"] = "source",
        name: str = "densesynapses*",
    ) -> None:
        rows, columns = _compute_block_size(source, blocks), _compute_block_size(target, blocks)
        model = """
        w : 1
        negligible : 1 (shared, constant)
        learning_rate : Hz (shared, constant)
        interval : second (shared, constant)
        """
        super().__init__(blocks * rows * columns, model, name)
        fields = _get_array_names(
            self, **{variable: variable for variable in ("w", "negligible", "learning_rate", "interval")}
        )
        fields |= {"blocks": blocks, "rows": rows, "columns": columns}
        fields |= dict.fromkeys(("source_gain", "source_plastic", "target_gain", "target_plastic"), "1.0")
        factors = {role: variable for role, variable in (("gain", gain), ("plastic", plastic)) if variable}
        owner, index = (source, "rows + i") if factors_of == "source" else (target, "columns + j")
        for role, array in _get_array_names(owner, **factors).items():
            fields[f"{factors_of}_{role}"] = f"brian::{array}[block * {index}]"
        cell_arrays = _get_array_names(source, signal=signal) | _get_array_names(target, into=into)
        self._schedule_kernel(
            "transmit", _TRANSMISSION.format(**fields, **cell_arrays), [], order=-2, dt=refresh
        )
        if trace and gate:
            cell_arrays = _get_array_names(source, trace=trace) | _get_array_names(target, gate=gate)
            self._schedule_kernel("learn", _LEARNING.format(**fields, **cell_arrays), ["dt"], order=-1)
