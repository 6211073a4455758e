"""SMART's match condition as a Brian2 user would write it: an object for each population and projection.

It takes the tables and kernels from the package, but none of its equations, so it also checks them.
Usage: smart_textbook.py DEVICE DIRECTORY SECONDS
"""

import json
import os
import sys
from itertools import pairwise

import brian2 as b2
import numpy as np
from brian2 import cm, ms, msiemens, mV, nA, second, um
from devices import select_device

from networks.smart import overrides
from networks.smart.assemblies import get_assembly_cells
from networks.smart.experiments.match_mismatch.parameters import MatchMismatch
from networks.smart.kernels import compute_weights
from networks.smart.stimuli import create_bar

PARAMETERS = MatchMismatch.resolve()
RNG = np.random.default_rng(1)
DENSITY = msiemens / cm**2
REVERSAL = {"ampa": 0, "nmda": 0, "gaba": -70}

SPIKE_GATES = """
dm_X/dt = (0.32*4/exprel((13 - u_X)/4)*(1 - m_X) - 0.28*5/exprel((u_X - 40)/5)*m_X)/ms : 1
dh_X/dt = (0.128*exp((17 - u_X)/18)*(1 - h_X) - 4/(1 + exp((40 - u_X)/5))*h_X)/ms : 1
dn_X/dt = (0.032*5/exprel((15 - u_X)/5)*(1 - n_X) - 0.5*exp((10 - u_X)/40)*n_X)/ms : 1
u_X = (v_X - E_L)/mV : 1
"""
T_GATES = """
dmT_X/dt = (1/(1 + exp(-(v_X/mV + 63)/7.8)) - mT_X)/((2.44 + 0.02506*exp(-0.0984*v_X/mV))*ms) : 1
dhT_X/dt = (1/(1 + exp((v_X/mV + 83.5)/6.3)) - hT_X)/((19.15 + 0.07171*exp(-0.1054*v_X/mV))*ms) : 1
"""


def compute_wall_area(compartment):
    return np.pi * compartment.diameter * compartment.length * um**2


def format_kinetics(name, rise, decay):
    """Return the equations of ``g_name``, which has a peak of 1 for each unit added to ``x_name``."""
    times = np.linspace(0, decay, 100_001)
    shape = times * np.exp(-times / decay)
    if rise != decay:
        shape = (np.exp(-times / decay) - np.exp(-times / rise)) / (1 / rise - 1 / decay)
    # Exponential Euler holds x through each step, which would overstate a fast rise.
    hold_factor = (1 - np.exp(-PARAMETERS.dt / rise)) * rise / PARAMETERS.dt
    return (
        f"dx_{name}/dt = -x_{name}/({rise}*ms) : 1\n"
        f"dg_{name}/dt = {hold_factor / shape.max()}*x_{name}/ms - g_{name}/({decay}*ms) : 1\n"
    )


def create_population(cell, incoming, image):
    """Currents are in mS/cm2 x mV, and the capacitance is 1 uF/cm2."""
    currents = {
        name: [f"leak_factor*{compartment.g_L}*(E_L - v_{name})"]
        for name, compartment in cell.compartments.items()
    }
    equations = "z : 1\nreleased : 1\nlast : second\npixel : 1 (constant)\ninjected : amp (constant)\n"
    equations += "background : amp\nleak_factor : 1 (constant)\n"
    for name, compartment in cell.compartments.items():
        if compartment.g_Na:
            equations += SPIKE_GATES.replace("X", name)
            currents[name] += [
                f"{compartment.g_Na}*m_X**3*h_X*(50*mV - v_X)",
                f"{compartment.g_K}*n_X**4*(E_K - v_X)",
            ]
        if compartment.g_T:
            equations += T_GATES.replace("X", name)
            currents[name].append(f"{compartment.g_T}*mT_X**3*hT_X*(180*mV - v_X)")
    for (a, first_compartment), (b, second_compartment) in pairwise(cell.compartments.items()):
        half = sum(
            c.length * um / 2 / (np.pi * (c.diameter * um / 2) ** 2)
            for c in (first_compartment, second_compartment)
        )
        g = 1 / (second_compartment.resistivity * b2.kohm * cm * half)
        currents[a].append(f"{float(g / compute_wall_area(first_compartment) / DENSITY)}*(v_{b} - v_X)")
        currents[b].append(f"{float(g / compute_wall_area(second_compartment) / DENSITY)}*(v_{a} - v_X)")
    for number, row in incoming:
        if row.receptor == "gap":
            equations += f"gap_{number} : volt\n"
            currents[row.site].append(f"gap_{number}")
            continue
        equations += format_kinetics(number, row.rise, row.decay)
        if row.receptor == "nmda":
            equations += f"b_{number} = 1/(1 + 0.33*exp(-v_{row.site}/(16.7*mV))) : 1 (constant over dt)\n"
        block = f"*b_{number}" * (row.receptor == "nmda")
        currents[row.site].append(f"g_{number}{block}*({REVERSAL[row.receptor]}*mV - v_X)")
    reset = f"released = 1 - (1 - z)*exp((last - t)/({cell.recovery}*ms))\n"
    reset += f"z = released*{1 - cell.depletion}\nlast = t\n"
    if cell.g_AHP:
        equations += format_kinetics("ahp", 5, 20)
        currents["soma"].append(f"{cell.g_AHP}*g_ahp*(-70*mV - v_X)")
        reset += "x_ahp += 1\n"
    if g_slow := cell.g_sAHP * (1 - cell.ACh):
        equations += format_kinetics("sahp", 80, 100)
        currents["soma"].append(f"{g_slow}*({cell.sAHP_rest} + g_sahp)*(E_K - v_X)")
        reset += "x_sahp += 1"
    is_shown = "int(t >= 80*ms)"
    currents["prox"] += {
        "relay": [
            f"{PARAMETERS.input_conductance}*(E_L + {PARAMETERS.input_gain}*120*pixel*{is_shown}*mV - v_X)"
        ],
        "interneuron": [f"0.21*(E_L + 0.37*120*pixel*{is_shown}*mV - v_X)"],
        "nonspecific": [
            f"{PARAMETERS.nonspecific_input * image.sum()}*{is_shown}"
            f"*(E_L + {PARAMETERS.nonspecific_gain}*120*mV - v_X)"
        ],
        "error": [f"{PARAMETERS.error_input}*(E_L + 0.4*120*pixel*{is_shown}*mV - v_X)"],
        "matrix": [f"{0.1 * image.sum()}*{is_shown}*(-16*mV - v_X)"],
    }.get(cell.kind, [])
    currents["soma"].append("(injected*int(t >= 50*ms) + background)/soma_unit")
    for name, terms in currents.items():
        equations += f"dv_X/dt = ({' + '.join(terms)})/ms : volt\n".replace("X", name)

    constants = {
        "E_L": cell.E_L * mV,
        "E_K": cell.E_K * mV,
        "soma_unit": compute_wall_area(cell.compartments["soma"]) * DENSITY,
    }
    group = b2.NeuronGroup(
        cell.size,
        equations,
        threshold="v_soma > -20*mV",
        refractory="v_soma > -25*mV",
        reset=reset,
        method="exponential_euler",
        namespace=constants,
    )
    group.run_regularly(f"v_soma += {PARAMETERS.noise * 0.2**0.5}*mV*randn()", dt=0.2 * ms)
    decay = np.exp(-0.2 / 5)
    step = f"background = {decay}*background + {cell.background * np.sqrt(1 - decay**2)}*pA*randn()"
    group.run_regularly(step, dt=0.2 * ms)
    group.leak_factor = RNG.lognormal(0, PARAMETERS.variation, cell.size)
    rest = {"v": cell.E_L * mV, "m": 0.0146, "h": 0.9959, "n": 0.0377}
    rest |= {"mT": 1 / (1 + np.exp(-(cell.E_L + 63) / 7.8)), "hT": 1 / (1 + np.exp((cell.E_L + 83.5) / 6.3))}
    group.set_states(
        {f"{x}_{n}": v for x, v in rest.items() for n in cell.compartments if f"{x}_{n}" in group.variables}
    )
    group.z = 1
    if cell.is_sheet:
        group.pixel = image.ravel()
    return group


def create_projection(number, row, source, target, compartment):
    w = row.g * compute_weights(row, len(source), len(target)).toarray()
    if row.receptor == "gap":
        w *= compartment.diameter / (4 * compartment.length**2) * 1e4
        model = f"w : 1\ngap_{number}_post = w*(v_{row.site}_pre - v_{row.site}_post) : volt (summed)"
        synapses = b2.Synapses(source, target, model)
    else:
        w *= RNG.lognormal(0, PARAMETERS.variation, w.shape)
        on_pre = f"x_{number}_post += w*released_pre"
        synapses = b2.Synapses(source, target, "w : 1", on_pre=on_pre, delay=row.delay * ms)
    i, j = np.nonzero(w)
    synapses.connect(i=i, j=j)
    synapses.w = w[i, j]
    return synapses


def simulate(duration):
    """Return the spike count of each population."""
    b2.defaultclock.dt = PARAMETERS.dt * ms
    cells = {cell.name: cell for cell in overrides.list_cell_types(PARAMETERS)}
    rows = [
        (number, row)
        for number, row in enumerate(overrides.list_projection_rows(PARAMETERS))
        if row.g and row.w
    ]
    groups = {
        name: create_population(cell, [(n, row) for n, row in rows if row.target == name], create_bar())
        for name, cell in cells.items()
    }
    groups["v1.l6ii"].injected[get_assembly_cells(9, 40)] = PARAMETERS.expectation_current * nA
    synapses = [
        create_projection(
            n, row, groups[row.source], groups[row.target], cells[row.target].compartments[row.site]
        )
        for n, row in rows
    ]
    monitors = {name: b2.SpikeMonitor(group) for name, group in groups.items()}
    b2.Network(*groups.values(), *synapses, *monitors.values()).run(duration * second, namespace={})
    return {name: int(monitor.num_spikes) for name, monitor in monitors.items()}


if __name__ == "__main__":
    # Brian2 would start a compiler for each of its many files at once, and exhaust the memory.
    b2.prefs.devices.cpp_standalone.extra_make_args_unix = [f"-j{os.cpu_count()}"]
    select_device(sys.argv[1], sys.argv[2])
    print(json.dumps(simulate(float(sys.argv[3]))))
