"""SMART's equations (Grossberg and Versace 2008, section 4), for any number of cells and areas.

All cells form one group, whose classes differ only in their constants; a cell with two compartments leaves
the third uncoupled. Conductances are densities. ``wiring.py`` supplies the constants, the connections
and the initial state.
"""

from brian2 import Clock, Network, NeuronGroup, SpikeMonitor, Synapses, cm, ms, mV, uF

from networks.smart.constants import (
    AHP_PEAK,
    COMPARTMENTS,
    GAP_SITES,
    RECEPTOR_SITES,
    REVERSAL_MV,
    SLOW_AHP_PEAK,
)

CONSTANTS = {
    "C_m": 1 * uF / cm**2,
    "E_Na": 50 * mV,
    "E_Ca": 180 * mV,
    "E_Ca_reticular": 120 * mV,
    "E_glutamate": REVERSAL_MV["ampa"] * mV,
    "E_GABA": REVERSAL_MV["gaba"] * mV,
    "E_AHP": -70 * mV,
    "AHP_rise": 5 * ms,
    "AHP_decay": 20 * ms,
    "AHP_peak": AHP_PEAK,
    "sAHP_rise": 80 * ms,
    "sAHP_decay": 100 * ms,
    "sAHP_peak": SLOW_AHP_PEAK,
    "noise_step": 0.2 * ms,
    "tau_background": 5 * ms,
    "max_relay_pause": 40 * ms,
}

MEMBRANE = """
dv_soma/dt = (g_L_soma*(E_L - v_soma) + g_Na*m**3*h*(E_Na - v_soma) + g_K*n**4*(E_K - v_soma)
              + g_T_soma*(E_Ca - v_soma) + g_Ts_soma*(E_Ca_reticular - v_soma)
              + g_AHP*(AHP_late - AHP_early)/AHP_peak*(E_AHP - v_soma)
              + g_sAHP*(sAHP_rest + (sAHP_late - sAHP_early)/sAHP_peak)*(1 - ACh)*(E_K - v_soma)
              + g_gaba_soma*(E_GABA - v_soma) + I_inject + I_background
              + g_soma_prox*(v_prox - v_soma)) / C_m : volt

dv_prox/dt = (g_L_prox*(E_L - v_prox) + g_T_prox*(E_Ca - v_prox) + g_Ts_prox*(E_Ca_reticular - v_prox)
              + (g_ampa_prox + g_nmda_prox)*(E_glutamate - v_prox)
              + g_gaba_prox*(E_GABA - v_prox) + g_input*(E_input - v_prox)
              + gap_drive_prox - g_gap_prox*v_prox
              + g_prox_soma*(v_soma - v_prox) + g_prox_dist*(v_dist - v_prox)) / C_m : volt

dv_dist/dt = (g_L_dist*(E_L - v_dist) + g_Na_dist*(E_Na - v_dist) + g_K_dist*(E_K - v_dist)
              + g_T_dist*(E_Ca - v_dist) + g_Ts_dist*(E_Ca_reticular - v_dist)
              + (g_ampa_dist + g_nmda_dist)*(E_glutamate - v_dist)
              + g_gaba_dist*(E_GABA - v_dist)
              + gap_drive_dist - g_gap_dist*v_dist
              + g_dist_prox*(v_prox - v_dist)) / C_m : volt

dAHP_early/dt = -AHP_early/AHP_rise : 1
dAHP_late/dt = -AHP_late/AHP_decay : 1
dsAHP_early/dt = -sAHP_early/sAHP_rise : 1
dsAHP_late/dt = -sAHP_late/sAHP_decay : 1
"""

# Traub and Miles' sodium and potassium gates, in the voltage above rest. {s} marks those of a dendrite.
SPIKE_GATES = """
u{s} = ({v} - {E_L})/mV : 1
alpha_m{s} = 0.32*4/exprel((13 - u{s})/4)/ms : Hz (constant over dt)
beta_m{s} = 0.28*5/exprel((u{s} - 40)/5)/ms : Hz (constant over dt)
alpha_h{s} = 0.128*exp((17 - u{s})/18)/ms : Hz (constant over dt)
beta_h{s} = 4/(1 + exp((40 - u{s})/5))/ms : Hz (constant over dt)
alpha_n{s} = 0.032*5/exprel((15 - u{s})/5)/ms : Hz (constant over dt)
beta_n{s} = 0.5*exp((10 - u{s})/40)/ms : Hz (constant over dt)
dm{s}/dt = alpha_m{s}*(1 - m{s}) - beta_m{s}*m{s} : 1 {flags}
dh{s}/dt = alpha_h{s}*(1 - h{s}) - beta_h{s}*h{s} : 1 {flags}
dn{s}/dt = alpha_n{s}*(1 - n{s}) - beta_n{s}*n{s} : 1 {flags}
"""

DENDRITIC_SPIKES = """
g_Na_dist_post = gbar_Na*m_dist**3*h_dist : siemens/meter**2 (summed)
g_K_dist_post = gbar_K*n_dist**4 : siemens/meter**2 (summed)
"""

# T-type calcium, in compartment X. Reticular cells have slower kinetics of their own.
RELAY_T = """
m_inf_X = 1/(1 + exp(-(v_X_post/mV + 63)/7.8)) : 1 (constant over dt)
h_inf_X = 1/(1 + exp((v_X_post/mV + 83.5)/6.3)) : 1 (constant over dt)
tau_m_X = (2.44 + 0.02506*exp(-0.0984*v_X_post/mV))*ms : second (constant over dt)
tau_h_X = (19.15 + 0.07171*exp(-0.1054*v_X_post/mV))*ms : second (constant over dt)
g_T_X_post = gbar_X*mT_X**3*hT_X : siemens/meter**2 (summed)
"""
RETICULAR_T = """
m_inf_X = 1/(1 + exp(-(v_X_post/mV + 52)/7.4)) : 1 (constant over dt)
h_inf_X = 1/(1 + exp((v_X_post/mV + 80)/5)) : 1 (constant over dt)
tau_m_X = (1 + 0.33/(exp((v_X_post/mV + 27)/10)
                     + exp(-(v_X_post/mV + 102)/15)))*ms : second (constant over dt)
tau_h_X = (28.3 + 0.33/(exp((v_X_post/mV + 48)/4)
                        + exp(-(v_X_post/mV + 407)/50)))*ms : second (constant over dt)
g_Ts_X_post = gbar_X*mT_X**2*hT_X : siemens/meter**2 (summed)
"""
T_GATES = """
dmT_X/dt = (m_inf_X - mT_X)/tau_m_X : 1 (clock-driven)
dhT_X/dt = (h_inf_X - hT_X)/tau_h_X : 1 (clock-driven)
gbar_X : siemens/meter**2 (constant)
"""

THRESHOLD = "v_soma > -20*mV"
REFRACTORY = "v_soma > -25*mV"  # lower than the threshold, or noise could split a spike in two

# A spike releases the transmitter z that has recovered since the last one, and consumes a fraction of it.
ON_SPIKE = """
released = 1 - (1 - z)*exp(-(t - released_at)/recovery)
z = released*(1 - depletion)
released_at = t
AHP_early += 1
AHP_late += 1
sAHP_early += 1
sAHP_late += 1
"""

# A random walk of the soma, and the exact step of an Ornstein-Uhlenbeck current.
NOISE = """
v_soma += noise*sqrt(noise_step/ms)*randn()
I_background *= exp(-noise_step/tau_background)
I_background += background*sqrt(1 - exp(-2*noise_step/tau_background))*randn()
"""

MAGNESIUM_BLOCK = "/(1 + 0.33*exp(-v_{site}_post/(16.7*mV)))"

# The exact step of dx/dt = -x/rise, dg/dt = x - g/decay: a dual exponential, or an alpha function.
RECEPTOR_STEP = """
g = decay_factor*g + transfer*x
x = rise_factor*x
"""

# Gated STDP (Gorchetchnikov, Versace and Hasselmo 2005): dw/dt = rate*G*(s*f*w_max + w_0 - w).
# s is the presynaptic waveform. f is D + 1 during the postsynaptic spike, falls to D = -w_0/w_max within T_1
# and returns to 0 within T_2. Weights move on a slower clock, by the integrals F_n of f**n since its
# last tick.
POSTSYNAPTIC_SIGNAL = """
since = (since + dt)*int(v_soma_pre < -20*mV)
f = clip(1 - since/T_1, 0, 1) - w_0_post/w_max_post*clip(1 - (since - T_1)/T_2, 0, 1)
F_0_post += dt
F_1_post += f*dt
F_2_post += f**2*dt
F_3_post += f**3*dt
"""
# The gate is G = gate_1 + gate_s*s + (gate_f + gate_sf*s)*f**2.
LEARNING = """
without_f = (gate_1_post + gate_s_post*s_pre)*(s_pre*F_1_post*w_max_post + (w_0_post - w)*F_0_post)
with_f = (gate_f_post + gate_sf_post*s_pre)*(s_pre*F_3_post*w_max_post + (w_0_post - w)*F_2_post)
w += resonance_post*rate_post*(without_f + with_f)
"""

# Our addition: weights change only in resonance, that is once the relay has fired for a while with no pause
# and no spike of an error cell. Neither condition depends on the size of the image.
RESONANCE = """
since_relay += dt
resonant_time = (resonant_time + dt)*int(since_relay < max_relay_pause)
"""
ON_THALAMIC_SPIKE = """
since_relay_post *= is_error
resonant_time_post = (1 - is_error)*resonant_time_post
"""
GATE = "resonance_post = clip(resonant_time_pre/resonance_delay_pre - 1, is_open_pre, 1)"

# An extension: the nucleus basalis releases acetylcholine with each spike of the nonspecific cell.
BASALIS = """
phasic *= 1 - dt/decay
ACh_post = clip(phasic, 0, 1)
"""

DENSITY_UNIT = "siemens/meter**2"


def build_objects(cell_count: int, pool_count: int, is_plastic: bool) -> Network:
    """Return the unwired Brian2 objects.

    Parameters
    ----------
    cell_count
        Of all populations.
    pool_count
        Of the receptor pools. A pool holds the receptors of one projection on one cell.
    is_plastic
        Whether to include learning and the nucleus basalis.
    """
    cells, receptors = _create_cells(cell_count), _create_receptors(pool_count)
    cells.run_regularly(NOISE, dt=CONSTANTS["noise_step"], name="membrane_noise")
    return Network(
        cells,
        *_create_local_channels(cells),
        receptors,
        *_create_chemical_synapses(cells, receptors),
        *([*_create_plasticity(cells, receptors), _create_basalis(cells)] if is_plastic else ()),
        *_create_gap_junctions(cells),
        SpikeMonitor(cells, name="spikes"),
    )


def declare_variables(unit: str, names: str, flags: str = "") -> str:
    """Return a line of equations for each of the space-separated ``names``."""
    return "".join(f"{name} : {unit} {flags}\n" for name in names.split())


def compose_cell_equations() -> str:
    """Return the equations and declarations that all cells share."""
    return (
        MEMBRANE
        + SPIKE_GATES.format(s="", v="v_soma", E_L="E_L", flags="")
        + declare_variables(DENSITY_UNIT, "g_L_soma g_L_prox g_L_dist g_Na g_K g_AHP g_sAHP", "(constant)")
        + declare_variables(DENSITY_UNIT, "g_gap_prox g_gap_dist", "(constant)")
        + declare_variables(DENSITY_UNIT, "g_soma_prox g_prox_soma g_prox_dist g_dist_prox", "(constant)")
        + declare_variables(
            DENSITY_UNIT, " ".join(f"g_{receptor}_{site}" for receptor, site in RECEPTOR_SITES)
        )
        + declare_variables(DENSITY_UNIT, " ".join(f"g_T_{site} g_Ts_{site}" for site in COMPARTMENTS))
        + declare_variables(DENSITY_UNIT, "g_Na_dist g_K_dist g_input")
        + declare_variables("amp/meter**2", "I_inject I_background gap_drive_prox gap_drive_dist")
        + declare_variables("amp/meter**2", "background", "(constant)")
        + declare_variables("volt", "E_L E_K", "(constant)")
        + declare_variables("volt", "E_input")
        + declare_variables("volt", "noise", "(shared, constant)")
        + declare_variables("1", "z released depletion sAHP_rest ACh s")
        + declare_variables("second", "released_at recovery")
    )


def compose_local_channels() -> dict[str, str]:
    """Return the equations of the channels that few cells have, as those of a self-synapse, by group."""
    dendritic = (
        SPIKE_GATES.format(s="_dist", v="v_dist_post", E_L="E_L_post", flags="(clock-driven)")
        + DENDRITIC_SPIKES
        + declare_variables(DENSITY_UNIT, "gbar_Na gbar_K", "(constant)")
    )
    return {
        "dendritic_spikes": dendritic,
        "relay_t": _repeat_for_compartments(RELAY_T + T_GATES),
        "reticular_t": _repeat_for_compartments(RETICULAR_T + T_GATES),
    }


def _create_cells(count: int) -> NeuronGroup:
    return NeuronGroup(
        count,
        compose_cell_equations(),
        threshold=THRESHOLD,
        refractory=REFRACTORY,
        reset=ON_SPIKE,
        method="exponential_euler",
        namespace=CONSTANTS,
        name="cells",
    )


def _create_local_channels(cells: NeuronGroup) -> list[Synapses]:
    """Attach the channels that few cells have as self-synapses, so that other cells skip them."""
    return [
        Synapses(cells, cells, equations, method="exponential_euler", name=name)
        for name, equations in compose_local_channels().items()
    ]


def _repeat_for_compartments(equations: str) -> str:
    return "".join(equations.replace("_X", f"_{site}") for site in COMPARTMENTS)


def _create_receptors(count: int) -> NeuronGroup:
    equations = (
        declare_variables(DENSITY_UNIT, "g x")
        + declare_variables("1", "rise_factor decay_factor transfer", "(constant)")
        + declare_variables("1", "w_0 w_max gate_1 gate_s gate_f gate_sf", "(constant)")
        + declare_variables("1", "resonance")
        + declare_variables("Hz", "rate", "(constant)")
        + declare_variables("second", "F_0 F_1 F_2 F_3")
    )
    receptors = NeuronGroup(count, equations, name="receptors")
    receptors.run_regularly(RECEPTOR_STEP, when="groups", name="receptor_step")
    return receptors


def _create_chemical_synapses(cells: NeuronGroup, receptors: NeuronGroup) -> list[Synapses]:
    synapses = Synapses(
        cells, receptors, f"w : {DENSITY_UNIT} (constant)", on_pre="x_post += w*released_pre", name="synapses"
    )
    totals = []
    for receptor, site in RECEPTOR_SITES:
        conductance = "g_pre" + MAGNESIUM_BLOCK.format(site=site) * (receptor == "nmda")
        total = f"g_{receptor}_{site}_post = {conductance} : {DENSITY_UNIT} (summed)"
        totals.append(Synapses(receptors, cells, total, name=f"{receptor}_{site}"))
    return [synapses, *totals]


def _create_plasticity(cells: NeuronGroup, receptors: NeuronGroup) -> list[NeuronGroup | Synapses]:
    """Only the cells at either end of a learning pathway carry s or f."""
    learning_clock = Clock(1 * ms, name="learning_clock")
    waveform = declare_variables("1", "g x") + declare_variables(
        "1", "rise_factor decay_factor transfer", "(constant)"
    )
    presynaptic = Synapses(cells, cells, waveform, on_pre="x += 1", name="presynaptic")
    presynaptic.run_regularly(
        RECEPTOR_STEP + "s_post = clip(g, 0, 1)", when="groups", name="presynaptic_step"
    )
    postsynaptic = Synapses(
        cells, receptors, declare_variables("second", "since T_1 T_2"), name="postsynaptic"
    )
    postsynaptic.run_regularly(POSTSYNAPTIC_SIGNAL, when="after_groups", name="postsynaptic_step")
    on_pre = "x_post += g_unit*w*released_pre"
    plastic = Synapses(cells, receptors, f"w : 1\ng_unit : {DENSITY_UNIT}", on_pre=on_pre, name="plastic")
    plastic.run_regularly(LEARNING, clock=learning_clock, name="learning")
    reset_integrals = "".join(f"F_{n}_post = 0*second\n" for n in range(4))
    postsynaptic.run_regularly(reset_integrals, clock=learning_clock, order=1, name="restart_integrals")
    return [presynaptic, postsynaptic, plastic, *_create_resonance_gate(cells, receptors, learning_clock)]


def _create_resonance_gate(
    cells: NeuronGroup, receptors: NeuronGroup, clock: Clock
) -> list[NeuronGroup | Synapses]:
    variables = declare_variables("second", "since_relay resonant_time resonance_delay") + "is_open : 1"
    gate = NeuronGroup(1, variables, namespace=CONSTANTS, name="gate")
    gate.run_regularly(RESONANCE, name="gate_timers")
    gate_input = Synapses(cells, gate, "is_error : 1", on_pre=ON_THALAMIC_SPIKE, name="gate_input")
    gate_output = Synapses(gate, receptors, name="gate_output")
    gate_output.run_regularly(GATE, clock=clock, order=-1, name="gate_step")
    return [gate, gate_input, gate_output]


def _create_basalis(cells: NeuronGroup) -> Synapses:
    equations = declare_variables("1", "phasic gain") + declare_variables("second", "decay")
    basalis = Synapses(cells, cells, equations, on_pre="phasic += gain", name="basalis")
    basalis.run_regularly(BASALIS, name="basalis_step")
    return basalis


def _create_gap_junctions(cells: NeuronGroup) -> list[Synapses]:
    """The current g (v_pre - v_post). Its second term is in ``MEMBRANE``, where it is integrated exactly."""
    equations = f"g : {DENSITY_UNIT} (constant)\ngap_drive_X_post = g*v_X_pre : amp/meter**2 (summed)"
    return [Synapses(cells, cells, equations.replace("X", site), name=f"gap_{site}") for site in GAP_SITES]
