"""The Brian2 objects of a spiking network of cells. Wiring, weights and constants are run-time arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

from brian2 import BrianObject, Clock, Network, NeuronGroup, SpikeMonitor, Synapses, ms, second

from spiking.cells.kinetics import WAVEFORM, WAVEFORM_STEP

# The transmitter of one kind of depressing synapse, which all such synapses of a source cell share.
TRANSMITTER = """
transmitter_{k} : 1
release_{k} : 1
depletion_{k} : 1 (constant)
recovery_{k} : second (constant)
release_time_{k} : second
"""
ON_RELEASE = """
release_{k} = 1 - (1 - transmitter_{k})*exp(-(t - release_time_{k})/recovery_{k})
transmitter_{k} = release_{k}*(1 - depletion_{k})
release_time_{k} = t
"""
GATE = """
d{name}_gate/dt = ({opening_rate})*(1 - {name}_gate) - {name}_gate/{name}_decay : 1
{name}_decay : second (shared, constant)
"""

DRIVE = "rate : Hz\narea : {unit} (constant)"


def format_poisson_events(max_mean: int, max_count: int) -> str:
    """Return statements that draw a step's ``events`` by inversion of one uniform number, which vectorises.

    Past ``max_mean`` events a step, a count of that mean is scaled and shifted to the right mean and
    variance. ``max_count`` leaves out a tail of about 1e-6.
    """
    statements = [
        "expected = rate*dt",
        f"capped = clip(expected, 0, {max_mean})",
        "term = exp(-capped)",
        "remainder = rand() - term",
        "count = 1.0*int(remainder > 0)",
    ]
    for k in range(1, max_count):
        statements += [f"term *= capped*{1 / k}", "remainder -= term", "count += int(remainder > 0)"]
    statements.append(f"events = expected + sqrt(clip(expected/{max_mean}, 1, inf))*(count - capped)")
    return "\n".join(statements)


def build_objects(
    groups: Sequence[Mapping[str, Any]],
    projections: Sequence[Mapping[str, Any]],
    waveform_counts: Mapping[str, int],
    instant_drive_count: int,
) -> Network:
    """Return the unwired objects.

    Parameters
    ----------
    groups
        The equations and size of each group of cells, with what reaches its receptors.
    projections
        The groups that each joins, and how it transmits.
    waveform_counts
        The sizes of ``pools``, which hold the waveforms of projections, and of ``drives``.
    instant_drive_count
        The number of pairs of a cell and a drive that has no waveform.
    """
    objects = {group["name"]: _create_cells(group, projections) for group in groups}
    network = Network([SpikeMonitor(cells, name=f"{name}_spikes") for name, cells in objects.items()])
    drive_clock = Clock(0.1 * ms, name="drive_clock")
    if size := waveform_counts["pools"]:
        objects["pools"] = NeuronGroup(size, WAVEFORM, name="pools")
        objects["pools"].run_regularly(WAVEFORM_STEP, name="pools_step")
    if size := waveform_counts["drives"]:
        # In a group's statements dt is that of the group's clock, whichever clock runs them.
        equations = WAVEFORM + DRIVE.format(unit="second")
        objects["drives"] = NeuronGroup(size, equations, clock=drive_clock, name="drives")
        step = f"{format_poisson_events(1, 8)}\nx += area*events{WAVEFORM_STEP}"
        objects["drives"].run_regularly(step, name="drives_step")
    if instant_drive_count:
        equations = f"jump : 1\n{DRIVE.format(unit='1')}"
        objects["jumps"] = NeuronGroup(instant_drive_count, equations, clock=drive_clock, name="jumps")
        objects["jumps"].run_regularly(
            f"{format_poisson_events(4, 16)}\njump = area*events", name="jumps_step"
        )
    network.add(*objects.values())
    network.add([_create_synapses(projection, objects) for projection in projections])
    for group in groups:
        network.add(_create_receptor_inputs(group, objects, drive_clock))
    return network


def _create_cells(group: Mapping[str, Any], projections: Sequence[Mapping[str, Any]]) -> NeuronGroup:
    blocks, reset = [group["equations"]], group["reset"]
    for k in range(group["transmitter_count"]):
        blocks.append(TRANSMITTER.format(k=k))
        reset += ON_RELEASE.format(k=k)
    gated = [each for each in projections if each["opening_rate"]]
    blocks += [GATE.format_map(each) for each in gated if each["source"] == group["name"]]
    for variable, receptor in group["receptors"].items():
        if receptor["is_instant"]:
            continue
        # Brian2 allows one writer for a summed variable, so each origin has a term of its own.
        origins = receptor["origins"] + [
            each["name"] for each in gated if (each["target"], each["variable"]) == (group["name"], variable)
        ]
        terms = [f"{variable}_{origin}" for origin in origins]
        blocks.append(f"{variable} = ({' + '.join(terms) or 0})*({receptor['unit']}) : {receptor['unit']}")
        blocks += [f"{term} : 1" for term in terms]
    cells = NeuronGroup(
        group["size"],
        "\n".join(blocks),
        threshold=group["threshold"],
        reset=reset or None,
        refractory=group["refractory"] or False,
        method=group["method"],
        name=group["name"],
    )
    if group["transmitter_count"]:
        cells.resetter["spike"].when = "after_thresholds"  # a synapse without delay reads this release
    if group["noise"]:
        cells.run_regularly(group["noise"], dt=group["noise_step"] * second, name=f"{cells.name}_noise")
    return cells


def _create_synapses(projection: Mapping[str, Any], objects: Mapping[str, NeuronGroup]) -> Synapses:
    name, variable, source = projection["name"], projection["variable"], objects[projection["source"]]
    model = "w : 1 (shared, constant)" if projection["is_uniform"] else "w : 1 (constant)"
    if projection["opening_rate"]:
        model += f"\n{variable}_{name}_post = w*{name}_gate_pre : 1 (summed)"
        return Synapses(source, objects[projection["target"]], model, name=name)
    amount = "w" if projection["transmitter"] is None else f"w*release_{projection['transmitter']}_pre"
    if projection["is_instant"]:
        target, on_pre = projection["target"], f"{variable}_post += {amount}*({projection['unit']})"
    else:
        target, on_pre = "pools", f"x_post += {amount}*second"
    return Synapses(source, objects[target], model, on_pre=on_pre, delay=0 * ms, name=name)


def _create_receptor_inputs(
    group: Mapping[str, Any], objects: Mapping[str, NeuronGroup], drive_clock: Clock
) -> list[BrianObject]:
    """Return the objects that bring waveforms and jumps to the cells of ``group``."""
    inputs = []
    for variable, receptor in group["receptors"].items():
        for origin in receptor["origins"]:
            model = "" if origin == "jumps" else f"{variable}_{origin}_post = g_pre : 1 (summed)"
            name = f"{group['name']}_{variable}_{origin}"
            inputs.append(Synapses(objects[origin], objects[group["name"]], model, name=name))
            if origin == "jumps":
                statement = f"{variable}_post += jump_pre*({receptor['unit']})"
                inputs[-1].run_regularly(statement, clock=drive_clock, when="synapses", name=f"{name}_step")
    return inputs
