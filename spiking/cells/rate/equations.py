"""The derived rate form of any network of cells. Its wiring and coefficients are run-time arrays.

A step passes from the nodes (one for each column) through delay lines, terminals (one for each projection and
source column) and pools (one for each projection and target column) to the transfer functions.
"""

from brian2 import Clock, Network, NeuronGroup, StateMonitor, Synapses, ms

from spiking.cells.kinetics import WAVEFORM, WAVEFORM_STEP

NODE = """
rate : Hz
spike_count : 1
imposed_rate : Hz  # transmitted in place of the rate, unless it is negative
activation : 1
squared_cv : 1
activation_offset : 1 (constant)
squared_cv_offset : 1 (constant)
scale : Hz (constant)
tau : second (constant)
"""
NODE_STEP = """
F = scale*(clip(activation + activation_offset, 0, inf) + log1p(exp(-abs(activation + activation_offset))))
rate = F + (rate - F)*exp(-dt/tau)
spike_count += rate*dt
"""
# A node fills the first slot of its delay line, and each later slot takes the value of the one before.
DELAY_LINE = "value : Hz\nprevious : Hz"
SEND = "value_post = imposed_rate_pre*int(imposed_rate_pre >= 0*Hz) + rate_pre*int(imposed_rate_pre < 0*Hz)"

# For intervals of a gamma distribution, ``unrecovered`` is the mean of exp(-interval/recovery), and z_inf
# the mean transmitter at a spike. At CV = 1 this is dz/dt = (1 - z)/recovery - depletion z rate.
TERMINAL = """
rate : Hz
squared_cv : 1
z : 1
depletion : 1 (constant)
recovery : second (constant)
"""
TERMINAL_STEP = """
shape = 1/clip(squared_cv, 0.01, 2)
unrecovered = exp(-shape*log1p(1/(shape*(rate*recovery + 1e-9))))
z_inf = (1 - unrecovered)/(1 - (1 - depletion)*unrecovered)
z = z_inf + (z - z_inf)*exp(-dt/(recovery*z_inf))
"""
# Campbell's theorem: independent events of area a give the mean sum a r and the power sum a^2 r.
WIRING = """
area : second (constant)
squared_area : second (constant)
mean_input_post = area*z_pre*rate_pre : 1 (summed)
power_input_post = squared_area*z_pre**2*rate_pre : 1 (summed)
"""
POOL = WAVEFORM + "mean_input : 1\npower_input : 1\npower : 1"
POOL_STEP = f"""
x += mean_input*dt
power = power_input + (power - power_input)*decay_factor**2
{WAVEFORM_STEP}"""

FEATURE = "given : 1\nmean : 1\npower : 1\nvalue : 1"
FEATURE_STEP = "value = given + mean + sqrt(power)"
FEATURE_SUMS = """
is_mean : 1 (constant)
mean_post = is_mean*g_pre : 1 (summed)
power_post = (1 - is_mean)*power_pre : 1 (summed)
"""
UNIT = "total : 1\noffset : 1 (constant)\nh : 1"
UNIT_STEP = "h = 1 - 2/(1 + exp(2*clip(total + offset, -20, 20)))"  # tanh, in a form that vectorises
READ_OUT = """
a : 1 (constant)
b : 1 (constant)
activation_post = a*h_pre : 1 (summed)
squared_cv_post = b*h_pre : 1 (summed)
"""


def build_objects(nodes: int, slots: int, terminals: int, pools: int, features: int, units: int) -> Network:
    """Return the unwired objects. Each argument is the size of the group of that name."""
    groups = {
        name: NeuronGroup(size, equations, name=name)
        for name, size, equations in [
            ("nodes", nodes, NODE),
            ("slots", slots, DELAY_LINE),
            ("terminals", terminals, TERMINAL),
            ("pools", pools, POOL),
            ("features", features, FEATURE),
            ("units", units, UNIT),
        ]
    }
    sources = "squared_cv_post = squared_cv_pre + squared_cv_offset_pre : 1 (summed)"
    stages = [  # the synapses, their source, target and equations, and the target's step
        ("shifts", "slots", "slots", "previous_post = value_pre : Hz (summed)", "value = previous"),
        ("axons", "nodes", "slots", "", ""),
        ("sources", "nodes", "terminals", sources, ""),
        (
            "taps",
            "slots",
            "terminals",
            "w : 1 (constant)\nrate_post = w*value_pre : Hz (summed)",
            TERMINAL_STEP,
        ),
        ("wiring", "terminals", "pools", WIRING, POOL_STEP),
        ("receptors", "pools", "features", FEATURE_SUMS, FEATURE_STEP),
        ("layer", "features", "units", "w : 1 (constant)\ntotal_post = w*value_pre : 1 (summed)", UNIT_STEP),
        ("read_out", "units", "nodes", READ_OUT, NODE_STEP),
    ]
    monitor = StateMonitor(groups["nodes"], "spike_count", True, clock=Clock(ms, name="bins"), name="counts")
    network = Network(*groups.values(), monitor)
    for index, (name, source, target, equations, step) in enumerate(stages):
        synapses = Synapses(groups[source], groups[target], equations, name=name)
        for updater in synapses.summed_updaters.values():
            updater.order = 2 * index
        if name == "axons":
            synapses.run_regularly(SEND, when="groups", order=2 * index, name="axons_step")
        if step:
            groups[target].run_regularly(step, when="groups", order=2 * index + 1, name=f"{target}_step")
        network.add(synapses)
    return network
