"""GeNN ports of classic/tuning.py. Units are mV, ms, nS and pF.

State that all synapses of a cell share is kept once for that cell, which is GeNN's fastest form.
"""

import math
from itertools import product

import numpy as np
import pygenn
from genn_model import Model, create_synapse, format_poisson_code, format_refractory_code


def simulate_brunel(duration_scale):
    model = Model()
    code = format_refractory_code(
        format_poisson_code(2) + f"v = (v + input + 0.1*count)*{math.exp(-0.1 / 20)};"
    )
    populations = [
        model.add_cells(
            count, {"v": 0.0, "refractory": 0.0}, code, "v > 20.0", "v = 10.0; refractory = 20.0;", ["input"]
        )
        for count in (10_000, 2500)
    ]
    for (source, weight), target in product(zip(populations, (0.1, -0.5), strict=True), populations):
        model.connect(source, target, "input", weight, 0.1, delay_ms=1.5)
    return model.simulate(duration_scale * 500)


def add_conductance_cells(model, count):
    code = f"""
    ge += exc; gi += inh;
    {format_refractory_code("v += (10.0*(-60.0 - v) - ge*v + gi*(-80.0 - v) + 200.0)*(0.1/200.0);")}
    ge *= 0.98; gi *= 0.99;
    """
    variables = {"v": model.rng.uniform(-60, -50, count), "ge": 0.0, "gi": 0.0, "refractory": 0.0}
    return model.add_cells(
        count, variables, code, "v > -50.0", "v = -60.0; refractory = 49.0;", ["exc", "inh"]
    )


def simulate_vogels_2011(duration_scale):
    model = Model()
    excitatory, inhibitory = (add_conductance_cells(model, count) for count in (8000, 2000))
    decay = math.exp(-0.1 / 20)
    plastic = create_synapse(
        {"w": 0.0},
        pre={"x_source": 0.0},
        post={"x_target": 0.0},
        pre_dynamics_code=f"x_source *= {decay};",
        post_dynamics_code=f"x_target *= {decay};",
        pre_spike_code="x_source += 1.0;",
        post_spike_code="x_target += 1.0;",
        pre_spike_syn_code="w = fmin(fmax(w + 0.01*(x_target - 0.12), 0.0), 100.0); addToPost(w);",
        post_spike_syn_code="w = fmin(w + 0.01*x_source, 100.0);",
    )
    model.connect(excitatory, excitatory, "exc", 0.3, 0.02)
    model.connect(excitatory, inhibitory, "exc", 0.3, 0.02)
    model.connect(inhibitory, inhibitory, "inh", 3.0, 0.02)
    model.connect(inhibitory, excitatory, "inh", plastic, 0.02)
    return model.simulate(duration_scale * 1000)


def simulate_vogels_abbott(duration_scale):
    model = Model()
    excitatory, inhibitory = (add_conductance_cells(model, count) for count in (3200, 800))
    for target in (excitatory, inhibitory):
        model.connect(excitatory, target, "exc", 6.0, 0.02)
        model.connect(inhibitory, target, "inh", 67.0, 0.02)
    return model.simulate(duration_scale * 10_000)


def add_cortical_cells(model, count, is_pyramidal, conductances_ns, tau_gaba, input_code):
    """Add cells whose ``input_code`` sets ``count`` to the number of external spikes in a step."""
    g_leak, g_external, g_ampa, g_nmda, g_gaba = map(float, conductances_ns)
    voltage_code = f"""
    v -= (({g_leak} + {g_gaba}*s_gaba)*(v + 70.0) + ({g_external}*s_external + {g_ampa}*s_ampa)*v
          + {g_nmda}*nmda*v/(1.0 + exp(-0.062*v)/3.57))*{0.1 / (500 if is_pyramidal else 200)};
    """
    code = f"""
    {input_code}
    s_external += count; s_ampa += ampa; s_gaba += gaba;
    {format_refractory_code(voltage_code)}
    s_external *= 0.95; s_ampa *= 0.95; s_gaba *= {1 - 0.1 / tau_gaba};
    """
    variables = dict.fromkeys(["s_external", "s_ampa", "s_gaba", "refractory"], 0.0)
    variables["v"] = model.rng.uniform(-55, -50, count)
    reset = "v = -55.0; refractory = 9.0;"
    if is_pyramidal:
        variables |= {"s": 0.0, "x": 0.0}
        code += "s += 0.05*x*(1.0 - s) - 0.001*s; x *= 0.95;"
        reset = "v = -55.0; refractory = 19.0; x += 1.0;"
    return model.add_cells(count, variables, code, "v > -50.0", reset, ["ampa", "nmda", "gaba"], is_pyramidal)


def create_weighted_synapse(weights):
    return create_synapse({"w": weights.ravel()}, pre_spike_syn_code="addToPost(w);")


def create_summed_synapse(weights=None):
    """Return a synapse that adds the source's ``s`` at each step, times the optional ``weights``."""
    if weights is None:
        return create_synapse(source_variables=["s"], synapse_dynamics_code="addToPost(s_pre);")
    return create_synapse(
        {"w": weights.ravel()}, source_variables=["s"], synapse_dynamics_code="addToPost(w*s_pre);"
    )


def simulate_wang_2002(duration_scale):
    model = Model()
    background = format_poisson_code(0.24)
    stimulus = """
    if (id < 480 && t > 500.0 && t < 1500.0 && gennrand_uniform() < (id < 240 ? 50.24e-4 : 29.76e-4))
        count += 1.0;
    """
    pyramidal = add_cortical_cells(model, 1600, True, (25, 2.1, 0.05, 0.165, 1.3), 5, background + stimulus)
    interneurons = add_cortical_cells(model, 400, False, (20, 1.62, 0.04, 0.13, 1.0), 5, background)
    pools = model.add_cells(3, {"s": 0.0}, "s = total;", inputs=["total"])
    pool_indices = np.minimum(np.arange(1600) // 240, 2)
    depressed = 1 - 0.15 * 0.7 / 0.85
    weights = np.array([[1.7, depressed, 1], [depressed, 1.7, 1], [depressed, depressed, 1]])[:, pool_indices]
    model.connect(pyramidal, pools, "total", create_summed_synapse(), (np.arange(1600), pool_indices))
    model.connect(pools, pyramidal, "nmda", create_summed_synapse(weights))
    model.connect(pools, interneurons, "nmda", create_summed_synapse())
    model.connect(pyramidal, pyramidal, "ampa", create_weighted_synapse(weights[pool_indices]), delay_ms=0.5)
    model.connect(pyramidal, interneurons, "ampa", 1.0, delay_ms=0.5)
    for target in (pyramidal, interneurons):
        model.connect(interneurons, target, "gaba", 1.0, delay_ms=0.5)
    return model.simulate(duration_scale * 2000)


def simulate_brunel_wang_2001(duration_scale):
    model = Model()
    background = format_poisson_code(0.24)
    cue = "if (id < 80 && gennrand_uniform() < 0.04) count += 1.0;"
    pyramidal = add_cortical_cells(model, 800, True, (25, 2.08, 0.104, 0.327, 1.25), 10, background + cue)
    interneurons = add_cortical_cells(model, 200, False, (20, 1.62, 0.081, 0.258, 0.973), 10, background)
    i, j = np.indices((800, 800))
    weights = np.where(j < 400, np.where(i // 80 == j // 80, 2.1, 1 - 0.1 * 1.1 / 0.9), 1.0)
    model.connect(pyramidal, pyramidal, "ampa", create_weighted_synapse(weights))
    model.connect(pyramidal, pyramidal, "nmda", create_summed_synapse(weights))
    model.connect(pyramidal, interneurons, "ampa", 1.0)
    model.connect(pyramidal, interneurons, "nmda", create_summed_synapse())
    for target in (pyramidal, interneurons):
        model.connect(interneurons, target, "gaba", 1.0)
    return model.simulate(duration_scale * 60)


def simulate_stdp(duration_scale):
    model = Model()
    inputs = model.genn.add_neuron_population(
        "inputs", 1000, "Poisson", {"rate": 15.0}, {"timeStepToSpike": 0.0}
    )
    code = "ge += exc; v += (-74.0 - v - ge*v)*0.01; ge *= 0.98;"
    cell = model.add_cells(1, {"v": -60.0, "ge": 0.0}, code, "v > -54.0", "v = -60.0;", ["exc"])
    plastic = create_synapse(
        {"w": pygenn.init_var("Uniform", {"min": 0.0, "max": 0.01})},
        pre={"P": 0.0},
        post={"M": 0.0},
        pre_spike_code="P = P*exp((st_pre - t)/20.0) + 1e-4;",
        post_dynamics_code=f"M *= {math.exp(-0.1 / 20)};",
        post_spike_code="M -= 1.05e-4;",
        pre_spike_syn_code="addToPost(w); w = fmax(w + M, 0.0);",
        post_spike_syn_code="w = fmin(w + P*exp((st_pre - t)/20.0), 0.01);",
    )
    model.connect(inputs, cell, "exc", plastic)
    return model.simulate(duration_scale * 20_000)


def simulate_short_term_plasticity(duration_scale):
    model = Model()
    excitatory, inhibitory = (add_conductance_cells(model, count) for count in (3200, 800))
    for source, target, input_name, weight, utilization, depression, facilitation in [
        (excitatory, excitatory, "exc", 3.0, 0.5, 1100.0, 50.0),
        (excitatory, inhibitory, "exc", 1.0, 0.05, 125.0, 1200.0),
        (inhibitory, excitatory, "inh", 20.0, 0.25, 700.0, 20.0),
        (inhibitory, inhibitory, "inh", 20.0, 0.32, 144.0, 60.0),
    ]:
        synapse = create_synapse(
            pre={"u": 0.0, "x": 1.0, "last": 0.0},
            pre_spike_code=f"""
            x = 1.0 - (1.0 - x*(1.0 - u))*exp((last - t)/{depression});
            u *= exp((last - t)/{facilitation});
            u += {utilization}*(1.0 - u);
            last = t;
            """,
            pre_spike_syn_code=f"addToPost({weight}*u*x);",
        )
        model.connect(source, target, input_name, synapse, 0.05, delay_ms=1.0)
    return model.simulate(duration_scale * 2000)
