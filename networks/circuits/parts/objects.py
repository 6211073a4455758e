"""The Brian2 objects of a circuit. Wiring, weights and constants are run-time arrays."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from brian2 import Clock, Network, NeuronGroup, StateMonitor, Synapses, linked_var, second

from networks.circuits.parts.parameters import BIN_S
from networks.circuits.parts.parsing import find_symbols, strip_comments
from networks.circuits.parts.pool import create_axons, create_pools

LINKS = "signal : 1\nsent : 1 (linked)\narriving : 1 (linked)"
SEND = "sent = clip(output, 0, inf)"
RECEIVE = {"spiking": "signal = arriving", "rate": "signal = sent"}

FIXED_SYNAPSE = """
w : 1 (constant)
{variable}_post = w*signal_pre : 1 (summed)
"""
LEARNING_SYNAPSE = """
projection_weight : 1 (shared, constant)
projection_plasticity : 1 (shared, constant)  # 0 stops learning
{variable}_post = projection_weight*w*signal_pre : 1 (summed)
"""
ADDED_SYNAPSE = "added_{receptor} : 1 (constant)"
ADD_SIGNAL = "{variable}_post += added_{receptor}*signal_pre"

# Each layer has three slots at the start of a step. Feedback is summed after those of the last layer.
_SUM_SLOT, _ADD_SLOT, _OUTPUT_SLOT = _SLOTS = range(3)


def build_objects(
    layers: Sequence[Mapping[str, Any]],
    projections: Sequence[Mapping[str, str]],
    constants: Mapping[str, str],
    pool: int,
    recorded: int,
) -> Network:
    """Return the unwired objects. ``constants`` gives each parameter's unit. ``pool=0`` is the rate form."""
    axons = create_axons(sum(layer["size"] for layer in layers), is_spiking=pool > 0)
    bins = Clock(BIN_S * second, name="bins")
    network = Network(axons, StateMonitor(axons, "spikes", True, clock=bins, name="counts"))
    if pool:
        network.add(create_pools(axons, pool, recorded))

    groups: dict[str, NeuronGroup] = {}
    for index, layer in enumerate(layers):
        name, node_indices = layer["name"], sum(map(len, groups.values())) + np.arange(layer["size"])
        incoming = [projection for projection in projections if projection["target"] == name]
        equations = _declare_constants(
            f"{_split_shared_inputs(layer['equations'], incoming)}\n{LINKS}", constants
        )
        groups[name] = group = NeuronGroup(layer["size"], equations, method=layer["method"], name=name)
        group.arriving = linked_var(axons, "signal", index=node_indices)
        group.sent = linked_var(axons, "drive" if pool else "signal", index=node_indices)
        # Brian2 otherwise warns that the result of writing through this index may depend on the order.
        group.variables[group.variables.indices["sent"]].unique = True
        exchange = f"{SEND}\n{RECEIVE['spiking' if pool else 'rate']}"
        group.run_regularly(exchange, order=len(_SLOTS) * index + _OUTPUT_SLOT, name=f"{name}_output")
        network.add(group)
        if layer["record"]:
            schedule = {"clock": bins, "when": "before_groups"}
            network.add(StateMonitor(group, layer["record"], True, name=f"{name}_samples", **schedule))

    network.add([_create_synapses(projection, groups, constants) for projection in projections])
    for name in dict.fromkeys(projection["target"] for projection in projections):
        receptors = {each["receptor"]: each for each in projections if each["target"] == name}
        network.add(_create_added_synapses(axons, groups, name, receptors))
    return network


def _create_synapses(
    projection: Mapping[str, str], groups: Mapping[str, NeuronGroup], constants: Mapping[str, str]
) -> Synapses:
    model = (LEARNING_SYNAPSE if projection["learning"] else FIXED_SYNAPSE).format_map(projection)
    learning = re.sub(
        r"(\bdw\s*/\s*dt\s*=)([^:]*)",
        r"\1 projection_plasticity*(\2)",
        strip_comments(projection["learning"]),
    )
    source, target = groups[projection["source"]], groups[projection["target"]]
    model += _declare_constants(learning, constants)
    synapses = Synapses(source, target, model, method="euler", name=projection["name"])
    updater = synapses.summed_updaters[f"{projection['variable']}_post"]
    updater.when, updater.order = "start", _get_first_slot(projection, list(groups)) + _SUM_SLOT
    return synapses


def _create_added_synapses(
    axons: NeuronGroup,
    groups: Mapping[str, NeuronGroup],
    target: str,
    receptors: Mapping[str, Mapping[str, str]],
) -> Synapses:
    """Return synapses from any node into any receptor of ``target``, so that adding some compiles nothing.

    ``receptors`` gives, for each one, a projection whose sum they increment once it is computed.
    """
    model = "\n".join(ADDED_SYNAPSE.format_map(projection) for projection in receptors.values())
    synapses = Synapses(axons, groups[target], model, name=f"{target}_added")
    statements = defaultdict(list)
    for projection in receptors.values():
        statements[_get_first_slot(projection, list(groups)) + _ADD_SLOT].append(
            ADD_SIGNAL.format_map(projection)
        )
    for order, lines in statements.items():
        synapses.run_regularly("\n".join(lines), order=order, name=f"{target}_added_{order}")
    return synapses


def _get_first_slot(projection: Mapping[str, str], layer_names: Sequence[str]) -> int:
    """A forward sum falls between its source's output and its target's. Feedback follows all outputs."""
    source_index, target_index = (layer_names.index(projection[end]) for end in ("source", "target"))
    return len(_SLOTS) * (target_index if source_index < target_index else len(layer_names))


def _declare_constants(equations: str, constants: Mapping[str, str]) -> str:
    names = sorted(find_symbols(equations) & constants.keys())
    return "\n".join([equations, *(f"{name} : {constants[name]} (shared, constant)" for name in names)])


def _split_shared_inputs(equations: str, incoming: Sequence[Mapping[str, str]]) -> str:
    """Redefine each input that several projections share as the sum of their terms."""
    for receptor in {projection["receptor"] for projection in incoming}:
        terms = [projection["variable"] for projection in incoming if projection["receptor"] == receptor]
        if len(terms) > 1:
            lines = [f"{receptor} = {' + '.join(terms)} : 1", *(f"{term} : 1" for term in terms)]
            equations = re.sub(rf"(?m)^\s*{receptor}\s*:.*", "\n".join(lines), equations)
    return equations
