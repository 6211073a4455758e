"""Large projections between sparsely active groups, with normalised Hebbian learning.

``Synapses`` queues each synapse of an active cell and looks up its target. Topographic connectivity has
contiguous segments of targets, which need neither step and vectorise. Learning visits only the synapses
whose two cells are both active.
"""

from typing import Any

import numpy as np
from brian2 import Group, NeuronGroup, Synapses, get_device

from spiking.device.kernels import create_kernel_function

_SEGMENT_TABLE = """
struct SegmentTable {{
    struct Segment {{ int synapse, begin, end; }};
    std::vector<Segment> segments;
    std::vector<int> segment_offsets, synapse_offsets;  // indexed by source cell

    __attribute__((cold)) SegmentTable()
        : segment_offsets({sources} + 1), synapse_offsets({sources} + 1) {{
        const std::vector<int32_t> &pre = brian::{pre}, &post = brian::{post};
        for (int k = 0; k < int(pre.size()); k++) {{
            if (k && pre[k] < pre[k - 1]) {{
                fputs("The synapses of {name} must be sorted by source cell.\\n", stderr);
                exit(1);
            }}
            if (!k || pre[k] != pre[k - 1] || post[k] != post[k - 1] + 1) {{
                segments.push_back({{k, post[k], post[k]}});
                segment_offsets[pre[k] + 1]++;
            }}
            segments.back().end++;
            synapse_offsets[pre[k] + 1]++;
        }}
        for (int i = 0; i < {sources}; i++) {{
            segment_offsets[i + 1] += segment_offsets[i];
            synapse_offsets[i + 1] += synapse_offsets[i];
        }}
    }}
}};
"""

_TRANSMISSION = """
static void add_segment(
    double *__restrict output, double signal, const double *w, const double *scale, int n
) {{
#ifdef __AVX512F__  // masks avoid a scalar remainder loop for each segment
    typedef double Lanes __attribute__((vector_size(64)));
    for (int k = 0; k < n; k += 8) {{
        const unsigned char mask = n - k < 8 ? (1 << (n - k)) - 1 : 255;
        const auto load = [&](const double *x) {{
            return __builtin_ia32_loadupd512_mask(x + k, Lanes{{}}, mask);
        }};
        __builtin_ia32_storeupd512_mask(output + k, load(output) + signal * load(w) * load(scale), mask);
    }}
#else
    for (int k = 0; k < n; k++) output[k] += signal * w[k] * scale[k];
#endif
}}

static double transmit() {{
    static const SegmentTable table;
    const double *__restrict w = brian::{w}.data(), *__restrict scale = brian::{scale};
    const int32_t *post = brian::{post}.data(), *events = brian::{events};
    double *__restrict output = brian::{into};
    const bool is_scattered = table.segments.size() * 6 > brian::{post}.size();
    for (int n = 0; n < events[{sources}]; n++) {{
        const int i = events[n];
        const double signal = {signal};
        if (is_scattered) {{
            for (int k = table.synapse_offsets[i]; k < table.synapse_offsets[i + 1]; k++)
                output[post[k]] += signal * w[k] * scale[post[k]];
            continue;
        }}
        // Prefetching the next cell's weights hides memory latency.
        const int next_source = events[std::min(n + 1, events[{sources}] - 1)];
        int prefetch_index = table.synapse_offsets[next_source];
        for (int r = table.segment_offsets[i]; r < table.segment_offsets[i + 1]; r++) {{
            const SegmentTable::Segment segment = table.segments[r];
            const int size = segment.end - segment.begin;
            for (const int stop = prefetch_index + size; prefetch_index < stop; prefetch_index += 8)
                __builtin_prefetch(w + prefetch_index);
            add_segment(output + segment.begin, signal, w + segment.synapse, scale + segment.begin, size);
        }}
    }}
    return 0;
}}
"""

_LEARNING = """
template <class Visitor>
static inline void for_each_active(const double *activity, int size, Visitor visit) {{
    for (int first = 0; first < size; first += 16) {{
        uint64_t bits[16], any_bits = first + 16 > size;
        if (!any_bits) {{
            __builtin_memcpy(bits, activity + first, sizeof bits);
            for (const uint64_t word : bits) any_bits |= word;
        }}
        for (int i = first; any_bits && i < std::min(first + 16, size); i++)
            if (activity[i]) visit(i);
    }}
}}

static double learn() {{
    const double alpha = brian::{alpha}[0];
    if (!alpha) return 0;
    static const SegmentTable table;
    static int active_targets[{targets}], active_offsets[{targets} + 1];
    static double gain[{targets}], weight_increase[{targets}];
    const double *pre_activity = brian::{pre_activity}, *post_activity = brian::{post_activity};
    double *w = brian::{w}.data(), *scale = brian::{scale};
    int count = 0, *fill_position = active_offsets;
    for_each_active(post_activity, {targets}, [&](int j) {{
        std::fill(fill_position, active_offsets + j + 1, count);
        fill_position = active_offsets + j + 1;
        gain[count] = alpha * post_activity[j] / scale[j], weight_increase[count] = 0;
        active_targets[count++] = j;
    }});
    std::fill(fill_position, std::end(active_offsets), count);
    for_each_active(pre_activity, {sources}, [&](int i) {{
        for (int r = table.segment_offsets[i]; r < table.segment_offsets[i + 1]; r++) {{
            const SegmentTable::Segment segment = table.segments[r];
            for (int a = active_offsets[segment.begin]; a < active_offsets[segment.end]; a++) {{
                w[segment.synapse + active_targets[a] - segment.begin] += gain[a] * pre_activity[i];
                weight_increase[a] += gain[a] * pre_activity[i];
            }}
        }}
    }});
    bool is_near_overflow = false;
    for (int a = 0; a < count; a++) {{
        const int j = active_targets[a];
        is_near_overflow |= (scale[j] /= 1 + weight_increase[a] * scale[j]) < 1e-100;
    }}
    if (is_near_overflow) {{
        for (size_t k = 0; k < brian::{w}.size(); k++) w[k] *= scale[brian::{post}[k]];
        std::fill_n(scale, {targets}, 1.0);
    }}
    return 0;
}}
"""

_REDUCTION = """
static double {name}() {{
    const double *x = brian::{values};
    double lanes[32];  // a compiler that preserves NaN does not vectorise this reduction
    std::fill_n(lanes, 32, {initial_value});
    for (int i = 0; i + 32 <= {size}; i += 32)
        _Pragma("GCC unroll 1")
        for (int k = 0; k < 32; k++) {{ const double a = lanes[k], b = x[i + k]; lanes[k] = {operation}; }}
    double a = {initial_value};
    for (const double b : lanes) a = {operation};
    for (int i = {size} / 32 * 32; i < {size}; i++) {{ const double b = x[i]; a = {operation}; }}
    return a;
}}
"""


class Projection(Synapses):
    """Synapses without delay, sorted by source cell, whose effective weights are ``w[k]*scale[j[k]]``.

    Call ``transmit`` and ``learn`` to schedule those operations. It requires a C++ standalone device and
    double precision. A run raises ``SimulationError`` if the synapses are not sorted by source cell.

    Parameters
    ----------
    source, target
        The presynaptic and postsynaptic groups. They must not be subgroups.
    name
        The name of the Brian2 object.

    Attributes
    ----------
    w
        The unscaled weight of each synapse.
    scale
        The normalisation factor of each target cell, initially 1. Learning updates it instead of rescaling
        every weight.
    alpha
        The learning rate. The default, 0, disables learning.
    """

    def __init__(self, source: NeuronGroup, target: NeuronGroup, name: str = "projection*") -> None:
        model = "w : 1\nalpha : 1 (shared, constant)\ndone : 1 (shared)"
        super().__init__(source, target, model, clock=source.clock, name=name)
        self.variables.add_array("scale", size=len(target), values=np.ones(len(target)), index="0")

    def transmit(self, into: str, signal: str | None = None, event: str = "spike", **schedule: Any) -> None:
        """Schedule ``into_post += weight*signal_pre`` for the source cells that emit ``event``.

        Parameters
        ----------
        into
            The name of a stored variable (not a subexpression) of the target group.
        signal
            The name of a stored variable of the source group. The default is a signal of 1.
        event
            The name of an event of the source group.
        **schedule
            Keywords of ``run_regularly``. The default is ``when="synapses"``, as for ``on_pre``.
        """
        fields = {
            "into": _get_array_name(self.target, into),
            "events": _get_array_name(self.source, f"_{event}space"),
        }
        fields["signal"] = f"brian::{_get_array_name(self.source, signal)}[i]" if signal else "1"
        self._schedule_kernel("transmit", _TRANSMISSION, fields, {"when": "synapses"} | schedule)

    def learn(self, activity: str, **schedule: Any) -> None:
        """Schedule ``weight += alpha*activity_post*activity_pre``, followed by divisive normalisation.

        The initial weights onto each target cell must sum to 1, and normalisation preserves that sum.

        Parameters
        ----------
        activity
            The name of a stored variable (not a subexpression) of both groups.
        **schedule
            Keywords of ``run_regularly``.
        """
        fields = {
            "pre_activity": _get_array_name(self.source, activity),
            "post_activity": _get_array_name(self.target, activity),
        }
        self._schedule_kernel("learn", _LEARNING, fields, schedule)

    def _schedule_kernel(
        self, name: str, code: str, fields: dict[str, str], schedule: dict[str, Any]
    ) -> None:
        variables = {
            "pre": "_synaptic_pre",
            "post": "_synaptic_post",
            "w": "w",
            "scale": "scale",
            "alpha": "alpha",
        }
        fields = fields | {role: _get_array_name(self, variable) for role, variable in variables.items()}
        sizes = {"sources": len(self.source), "targets": len(self.target)}
        self.namespace[name] = create_kernel_function(
            name, (_SEGMENT_TABLE + code).format(name=self.name, **sizes, **fields)
        )
        self.run_regularly(f"done = {name}()", name=f"{self.name}_{name}", **schedule)


def add_reductions(group: NeuronGroup, *, largest: str, total: str) -> None:
    """Add the functions ``largest_X()`` and ``total_Y()`` to the namespace of ``group``.

    Parameters
    ----------
    group
        The cells to reduce over.
    largest
        The name ``X`` of the stored variable whose maximum ``largest_X()`` returns.
    total
        The name ``Y`` of the stored variable whose sum ``total_Y()`` returns.
    """
    for name, variable, initial_value, operation in [
        (f"largest_{largest}", largest, "-HUGE_VAL", "a > b ? a : b"),
        (f"total_{total}", total, "0.0", "a + b"),
    ]:
        fields = {
            "values": _get_array_name(group, variable),
            "size": len(group),
            "initial_value": initial_value,
            "operation": operation,
        }
        group.namespace[name] = create_kernel_function(name, _REDUCTION.format(name=name, **fields))


def _get_array_name(group: Group, variable: str) -> str:
    return get_device().get_array_name(group.variables[variable], access_data=False)
