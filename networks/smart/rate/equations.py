"""SMART's two rate models. Both have the spiking form's cells, synapses and stimuli, and no spikes."""

from brian2 import Hz, Network, NeuronGroup, StateMonitor, Synapses, TimedArray, second

from networks.smart.constants import RECEPTOR_SITES
from networks.smart.equations import CONSTANTS, DENSITY_UNIT, declare_variables
from networks.smart.learning_law import GATE_TERMS
from networks.smart.rate.constants import (
    FAST_HZ,
    LEVEL_COUNT,
    RESPONSE_TIME_S,
    SAMPLE_INTERVAL_S,
    SIGNALS,
    SIZE_HZ,
    TERM_COUNT,
    WIDTH_HZ,
)
from networks.smart.tables import LEARNED_WEIGHTS

# Each model defines F, the steady rate under a cell's inputs.
CELL = """
dr/dt = (F - r)/response : Hz
depletion : 1 (constant)
recovery : second (constant)
E_L : volt (constant)
g_input : siemens/meter**2
E_input : volt
I_inject : amp/meter**2
"""

# The dendrites obey the shunting equation, under each synapse's mean conductance. The soma is held at its
# threshold, and the excess current I sets the rate, by an isolated cell's f-I curve.
SHUNTING = """
dv_dist/dt = (g_L_dist*(E_L - v_dist) + g_excitatory_dist*(E_glutamate - v_dist)
              + g_gaba_dist*(E_GABA - v_dist) + g_dist_prox*(v_prox - v_dist)) / C_m : volt
dv_prox/dt = (g_L_prox*(E_L - v_prox) + g_excitatory_prox*(E_glutamate - v_prox)
              + g_gaba_prox*(E_GABA - v_prox) + g_input*(E_input - v_prox)
              + g_prox_soma*(threshold - v_prox) + g_prox_dist*(v_dist - v_prox)) / C_m : volt
g_excitatory_dist = (g_ampa_dist + g_top_down
                     + g_nmda_dist/(1 + 0.33*exp(-v_dist/(16.7*mV)))) : siemens/meter**2 (constant over dt)
g_excitatory_prox = (g_ampa_prox + g_bottom_up
                     + g_nmda_prox/(1 + 0.33*exp(-v_prox/(16.7*mV)))) : siemens/meter**2 (constant over dt)
I = (g_L_soma*(E_L - threshold) + g_gaba_soma*(E_GABA - threshold) + g_soma_prox*(v_prox - threshold)
     + I_inject) : amp/meter**2

# The curve is tabulated against the square root of I, in which it is nearly straight.
level = sqrt(clip(I/I_max, 0, 1))*(LEVEL_COUNT - 1) : 1
F = ((1 + floor(level) - level)*curve(floor(level)*second, population)
     + (level - floor(level))*curve(ceil(level)*second, population))*Hz : Hz (constant over dt)
dz/dt = (1 - z)/recovery - depletion*z*r : 1  # the transmitter that is available
released = z*r : Hz (constant over dt)
threshold : volt (constant)
I_max : amp/meter**2 (constant)
population : integer (constant)
"""

# The mean of gated STDP over independent trains, with the presynaptic waveform s and the postsynaptic
# signal f each taken as on or off. The gate f makes it an instar, and the gate s an outstar.
LEARNING = """
dw/dt = rate*((gate_1 + gate_s + gate_f + gate_sf)*s*f*w_max
              + (gate_1 + gate_s*s + gate_f*f + gate_sf*s*f)*(w_0 - w)) : 1 (clock-driven)
s = clip(waveform_area*r_pre, 0, 1) : 1
ramps = T_1*r_post : 1
f = clip(spike_width*r_post + clip(ramps, 0, 1)/2 + (1 - 1/clip(ramps, 1, inf))/2, 0, 1) : 1
g_PATHWAY_post = g_unit*waveform_area*w*released_pre : siemens/meter**2 (summed)
g_unit : siemens/meter**2 (shared, constant)
rate : Hz (shared, constant)
waveform_area : second (shared, constant)
T_1 : second (shared, constant)
""" + "".join(
    f"{name} : 1 (shared, constant)\n" for name in ("w_0", "w_max", *(f"gate_{term}" for term in GATE_TERMS))
)
SPIKE_WIDTH_S = 0.0005

# Cells that fire in volleys act by more than their mean rate. Each sends three signals: whether it takes
# part, which adds up to a volley's size, and its rate, split into that of a slow and of a fast rhythm.
REDUCED = """
z = 1/(1 + depletion*recovery*r) : 1  # its steady state, which is all that the calibration sees
is_fast = 1/(1 + exp((fast_rate - r)/fast_width)) : 1
size = z*tanh(r/size_rate) : 1 (constant over dt)
slow = z*r*(1 - is_fast)/Hz : 1 (constant over dt)
fast = z*r*is_fast/Hz : 1 (constant over dt)
drive = g_input*(E_input - E_L) + I_inject : amp/meter**2
F : Hz
"""
# F is a sum of terms: a rate times a chance of firing. Both weigh every signal and the stimulus.
TERM = """
F_term = max_rate/(1 + exp(-(rate_bias + rate_synaptic + rate_stimulus)))
         /(1 + exp(-(chance_bias + chance_synaptic + chance_stimulus))) : Hz
max_rate : Hz (constant)
"""
FACTORS = ("rate", "chance")

NAMESPACE = CONSTANTS | {
    "response": RESPONSE_TIME_S * second,
    "spike_width": SPIKE_WIDTH_S * second,
    "LEVEL_COUNT": LEVEL_COUNT,
    "size_rate": SIZE_HZ * Hz,
    "fast_rate": FAST_HZ * Hz,
    "fast_width": WIDTH_HZ * Hz,
}


def build_shunting_objects(cell_count: int, population_count: int) -> Network:
    """Return the shunting model's unwired Brian2 objects."""
    passive = "g_L_soma g_L_prox g_L_dist g_soma_prox g_prox_soma g_prox_dist g_dist_prox"
    conductances = [*passive.split(), *(f"g_{receptor}_{site}" for receptor, site in RECEPTOR_SITES)]
    conductances += [f"g_{pathway}" for pathway in LEARNED_WEIGHTS]
    curve = TimedArray([[0.0] * population_count] * LEVEL_COUNT, dt=1 * second, name="curve")
    cells = _create_cells(
        cell_count, SHUNTING + declare_variables(DENSITY_UNIT, " ".join(conductances)), curve=curve
    )
    synapses = [
        Synapses(
            cells,
            cells,
            f"w : {DENSITY_UNIT}*second (constant)\n"
            f"g_{receptor}_{site}_post = w*released_pre : {DENSITY_UNIT} (summed)",
            name=f"{receptor}_{site}",
        )
        for receptor, site in RECEPTOR_SITES
    ]
    plastic = [
        Synapses(
            cells,
            cells,
            LEARNING.replace("PATHWAY", name),
            method="exponential_euler",
            namespace=NAMESPACE,
            name=name,
        )
        for name in LEARNED_WEIGHTS
    ]
    return _create_network(cells, *synapses, *plastic)


def build_reduced_objects(cell_count: int, pool_count: int) -> Network:
    """Return the reduced model's unwired objects. A pool holds what one cell receives from one population."""
    cells = _create_cells(cell_count, REDUCED)
    pools = NeuronGroup(pool_count, "".join(f"{signal} : 1\n" for signal in SIGNALS), order=-4, name="pools")
    factor_inputs = "".join(
        f"{factor}_bias : 1\n{factor}_synaptic : 1\n{factor}_stimulus : 1\n" for factor in FACTORS
    )
    terms = NeuronGroup(TERM_COUNT * cell_count, TERM + factor_inputs, order=-2, name="terms")
    wiring = "w : 1 (constant)\n" + "".join(
        f"{signal}_post = w*{signal}_pre : 1 (summed)\n" for signal in SIGNALS
    )
    synaptic, stimulated = "", ""
    for factor in FACTORS:
        synaptic += "".join(f"{factor}_{signal} : 1 (constant)\n" for signal in SIGNALS)
        weighted_sum = " + ".join(f"{factor}_{signal}*{signal}_pre" for signal in SIGNALS)
        synaptic += f"{factor}_synaptic_post = {weighted_sum} : 1 (summed)\n"
        stimulated += f"{factor} : meter**2/amp (constant)\n"
        stimulated += f"{factor}_stimulus_post = {factor}*drive_pre : 1 (summed)\n"
    return _create_network(
        cells,
        pools,
        terms,
        Synapses(cells, pools, wiring, name="synapses"),
        Synapses(pools, terms, synaptic, name="synaptic"),
        Synapses(cells, terms, stimulated, name="stimulated"),
        Synapses(terms, cells, "F_post = F_term_pre : Hz (summed)", name="sum"),
    )


def _create_cells(count: int, equations: str, **functions: TimedArray) -> NeuronGroup:
    return NeuronGroup(
        count, CELL + equations, method="exponential_euler", namespace=NAMESPACE | functions, name="cells"
    )


def _create_network(cells: NeuronGroup, *others: object) -> Network:
    monitor = StateMonitor(cells, "r", record=True, dt=SAMPLE_INTERVAL_S * second, when="end", name="sampled")
    return Network(cells, *others, monitor)
