"""GeNN ports of classic/held_out.py. Units are mV, ms, pA and pF."""

import math
import sys
from pathlib import Path

import numpy as np
import pygenn
from genn_model import POISSON_CODE, Model, create_synapse, format_refractory_code

sys.path.append(str(Path(__file__).absolute().parents[1] / "classic"))
import column


def simulate_potjans_diesmann(duration_scale):
    model = Model()
    populations, rng = column.POPULATION_INDICES, model.rng
    means = column.BACKGROUND_COUNTS[populations] * 8e-4
    voltage_decay, current_decay = math.exp(-0.1 / 10), math.exp(-0.1 / 0.5)
    gain = (voltage_decay - current_decay) / (250 * (1 / 0.5 - 1 / 10))
    code = f"""
    {POISSON_CODE.format(mean="mean", zero_probability="zero_probability")}
    I += input + 87.8*count;
    {format_refractory_code(f"v = -65.0 + (v + 65.0)*{voltage_decay} + I*{gain};")}
    I *= {current_decay};
    """
    variables = {"v": rng.normal(-58, 10, len(means)), "I": 0.0, "refractory": 0.0}
    variables |= {"mean": means, "zero_probability": np.exp(-means)}
    cells = model.add_cells(
        len(means), variables, code, "v > -50.0", "v = -65.0; refractory = 19.0;", ["input"]
    )
    sources, targets = column.draw_synapses()
    is_inhibitory = populations[sources] % 2
    weights = math.sqrt(10) * 87.8 * rng.normal(1, 0.1, len(sources)) * (1 - 5 * is_inhibitory)
    weights[(populations[sources] == 2) & (populations[targets] == 0)] *= 2
    delays = np.round(np.clip(rng.normal(15, 7.5, len(sources)) / (1 + is_inhibitory), 1, 100))
    synapse = pygenn.init_weight_update("StaticPulseDendriticDelay", {}, {"g": weights, "d": delays})
    model.connect(cells, cells, "input", synapse, (sources, targets)).max_dendritic_delay_timesteps = 101
    return model.simulate(duration_scale * 500)


def simulate_synfire(duration_scale):
    model = Model()
    voltage_code = f"v += (-62.0 - v + x)*0.01 + {2.5 * math.sqrt(0.02)}*gennrand_normal();"
    code = f"y += input; {format_refractory_code(voltage_code)} x += (y - x)*{1 / 3.3}; y *= {1 - 1 / 3.3};"
    variables = {"v": model.rng.uniform(-70, -60, 2000), "x": 0.0, "y": 0.0, "refractory": 0.0}
    cells = model.add_cells(2000, variables, code, "v > -55.0", "v = -70.0; refractory = 9.0;", ["input"])
    packet_times_ms = np.random.default_rng(1).normal(50, 1, 100)
    packets = model.add_cells(100, {"next": packet_times_ms}, "", "t >= next", "next += 100.0;", record=False)
    model.connect(packets, cells, "input", 4.9, tuple(np.indices((100, 100)).reshape(2, -1)))
    sources, offsets = np.indices((1900, 100)).reshape(2, -1)
    model.connect(cells, cells, "input", 4.9, (sources, (sources // 100 + 1) * 100 + offsets), delay_ms=1.0)
    return model.simulate(duration_scale * 6000)


def simulate_izhikevich_2006(duration_scale):
    """GeNN has one axonal delay for each projection, so each of the 20 delays has its own."""
    model = Model(dt=0.5)
    is_inhibitory = np.arange(1000) >= 800
    code = """
    if (v != -65.0) v += input;
    countdown -= 1.0;
    if (countdown <= 0.0) { v += 20.0; countdown += 2000.0*gennrand_exponential(); }
    const scalar old = v;
    v += 0.5*(0.04*v*v + 5.0*v + 140.0 - u);
    u += 0.5*a*(0.2*old - u);
    """
    variables = {"v": -65.0, "u": -13.0, "a": 0.02 + 0.08 * is_inhibitory, "d": 8.0 - 6 * is_inhibitory}
    variables["countdown"] = model.rng.exponential(2000, 1000)
    cells = model.add_cells(1000, variables, code, "v >= 30.0", "v = -65.0; u += d;", ["input"])
    update = pygenn.create_custom_update_model(
        "update",
        var_refs=[("w", "scalar"), ("change", "scalar")],
        update_code="w = fmin(fmax(w + 0.01 + change, 0.0), 10.0); change *= 0.9;",
    )

    def draw_targets(source_count, target_count):
        return np.argsort(model.rng.random((source_count, target_count)))[:, :100].ravel()

    sources, targets, delays = (
        np.arange(80_000) // 100,
        draw_targets(800, 1000),
        model.rng.integers(1, 21, 80_000),
    )
    for delay in range(1, 21):
        plastic = create_synapse(
            {"w": 6.0, "change": 0.0},
            pre_spike_syn_code="addToPost(w); change -= 0.12*exp((st_post - t)/20.0);",
            post_spike_syn_code="change += 0.1*exp((st_pre - t)/20.0);",
        )
        wiring = sources[delays == delay], targets[delays == delay]
        projection = model.connect(cells, cells, "input", plastic, wiring, delay_ms=delay)
        references = {name: pygenn.create_wu_var_ref(projection, name) for name in ("w", "change")}
        model.genn.add_custom_update(f"update{delay}", "Update", update, {}, {}, references)
    wiring = 800 + np.arange(20_000) // 100, draw_targets(200, 800)
    model.connect(cells, cells, "input", -5.0, wiring, delay_ms=1.0)
    return model.simulate(duration_scale * 60_000, custom_update_interval_ms=1000)


WANG_BUZSAKI_STAGE = """{{
    const scalar alpha_m = -0.1*(v1 + 35.0)/(exp(-0.1*(v1 + 35.0)) - 1.0);
    const scalar alpha_n = -0.01*(v1 + 34.0)/(exp(-0.1*(v1 + 34.0)) - 1.0);
    const scalar m = alpha_m/(alpha_m + 4.0*exp(-(v1 + 60.0)/18.0));
    const scalar dv = 35.0*m*m*m*h1*(55.0 - v1) + 9.0*n1*n1*n1*n1*(-90.0 - v1) + 0.1*(-65.0 - v1)
                      + g1*(-75.0 - v1) + gap + drive;
    h1 = h + {step}*5.0*(0.07*exp(-(v1 + 58.0)/20.0)*(1.0 - h1) - h1/(exp(-0.1*(v1 + 28.0)) + 1.0));
    n1 = n + {step}*5.0*(alpha_n*(1.0 - n1) - 0.125*exp(-(v1 + 44.0)/80.0)*n1);
    g1 = g - {step}*0.1*g1;
    v1 = v + {step}*dv;
}}"""


def simulate_wang_buzsaki(duration_scale):
    model = Model(dt=0.05)
    code = f"""
    g += inh;
    const scalar old = v;
    scalar v1 = v, h1 = h, n1 = n, g1 = g;
    {WANG_BUZSAKI_STAGE.format(step=0.025)}
    {WANG_BUZSAKI_STAGE.format(step=0.05)}
    v = v1; h = h1; n = n1; g = g1;
    """
    variables = {"v": model.rng.uniform(-70, -50, 1000), "h": 0.8, "n": 0.1, "g": 0.0}
    variables["drive"] = model.rng.normal(1, 0.03, 1000)
    cells = model.add_cells(1000, variables, code, "v > 0.0 && old <= 0.0", "", ["inh", "gap"])
    model.connect(cells, cells, "inh", 0.001, 0.1, delay_ms=1.0)
    junction = create_synapse(
        source_variables=["v"],
        target_variables=["v"],
        synapse_dynamics_code="addToPost(0.002*(v_pre - v_post));",
    )
    sources = np.arange(10_000) // 10
    model.connect(
        cells, cells, "gap", junction, (sources, (sources + np.tile(np.r_[-5:0, 1:6], 1000)) % 1000)
    )
    return model.simulate(duration_scale * 1000)
