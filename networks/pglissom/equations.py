"""PGLISSOM's cells, connections and learning rule, in discrete time steps.

The dynamics are those of Choe (2001) and Choe & Miikkulainen (2004). Every variable is a pure number.
A ``Projection`` adds ``w*y_pre`` to an input, and learns by w <- (w + alpha V_post V_pre)/sum(the same).
The rate form differs from the spiking one only in how a cell turns ``v`` into its output, ``y``.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from brian2 import Clock, EventMonitor, Network, NeuronGroup, ms

from networks.pglissom.synapses import MATRIX_SOURCES
from networks.pglissom.wiring import LAYERS, RETINA_SIDE, WEIGHT_SOURCES
from spiking.device.projection import Projection, add_reductions

CELL = """
I_A : 1              # afferent input, constant during a presentation
I_ext : 1            # its effect after the gain and any lesion, plus the drive
I_E : 1              # leaky sums of lateral excitation,
I_I : 1              # of lateral inhibition
I_C : 1              # and of input from the same column of the other layer
I_P : 1 (shared)     # leaky sum of the layer's mean output: GMAP's pooled inhibition
v : 1                # squashed input
base : 1 (shared)    # the threshold at rest
r : 1                # leaky sum of the cell's own output, which raises its threshold
ready : 1            # the first step after the absolute refractory period
y : 1                # output in this step: a spike, or spikes per step
V : 1                # mean output during this presentation, which lasts `steps`
drive : 1            # a protocol's additive input
afferent_lesion : 1  # 1 removes the afferent input
"""
CONSTANTS = """
gain_a gain_e gain_i gain_c gain_p keep_e keep_i keep_c keep_p keep_r delta beta fraction base_floor
tau kappa noise spread steps first_step is_onset is_reset
"""
RETINA = """
image : 1
V : 1
is_onset : 1 (shared, constant)
"""

# keep = exp(-decay rate). Outputs join the sums later in the step, and so act in the next one.
INTEGRATE = """
u = I_ext + gain_e*I_E + gain_c*I_C - gain_i*I_I{pooled_inhibition}
v = clip((u - delta)/(beta - delta), 0, 1)
I_E *= keep_e
I_I *= keep_i
I_C *= keep_c
r = keep_r*r + y
y = 0
"""
EXTERNAL_INPUT = "I_ext = gain_a*I_A*(1 - afferent_lesion) + drive"
THRESHOLD = "base = clip(fraction*largest_v(), base_floor, inf)"
POOL = "I_P = keep_p*I_P + total_y()/N"

# Only the few cells that can fire draw a random number.
CAN_FIRE = "v > base - noise and first_step + t_in_timesteps >= ready"
SPIKE = "y = int(v + noise*(2*rand() - 1) > base + tau*r)"
AFTER_OUTPUT = """
ready = first_step + t_in_timesteps + kappa + 1
V += y/steps
"""

# is_onset is 1 in the first step of a presentation, and is_reset in a step that starts from a cleared state.
CLEAR = "\n".join(
    [f"{name} *= 1 - is_reset" for name in ("I_P", "I_E", "I_I", "I_C", "r", "ready", "y")]
    + [f"{name} *= 1 - is_onset" for name in ("I_A", "V")]
)


def build_objects(sides: Mapping[str, int], image_count: int) -> Network:
    """Return the unwired spiking network."""
    layers = {name: create_layer(name, sides[name], CAN_FIRE, SPIKE) for name in LAYERS}
    return connect_layers(layers, image_count, monitored_variables=[])


def create_layer(
    name: str, side: int, condition: str, output: str, constants: str = CONSTANTS, **namespace: Any
) -> NeuronGroup:
    """Return a layer whose cells set ``y`` by the statement ``output`` if they meet ``condition``."""
    cells = NeuronGroup(
        side**2,
        CELL + "".join(f"\n{constant} : 1 (shared, constant)" for constant in constants.split()),
        threshold="y > 0",
        reset=AFTER_OUTPUT,
        events={"onset": "spread*is_reset > 0", "candidate": condition},
        namespace=namespace,
        name=name,
    )
    cells.set_event_schedule("candidate", "before_thresholds", order=1)
    cells.run_on_event("candidate", output, when="before_thresholds", order=2)
    # Random initial thresholds keep the onset of an image from synchronising the cells.
    cells.set_event_schedule("onset", "after_start")
    cells.run_on_event("onset", "r = spread*rand()", when="after_start", order=1)
    add_reductions(cells, largest="v", total="y")
    if name == "gmap":
        cells.run_regularly(POOL, when="after_resets", name=f"{name}_pool")
    integrate = INTEGRATE.format(pooled_inhibition=" - gain_p*I_P" if name == "gmap" else "")
    cells.run_regularly(integrate, when="groups", name=f"{name}_integrate")
    cells.run_regularly(THRESHOLD, when="before_thresholds", name=f"{name}_base")
    return cells


def connect_layers(
    layers: Mapping[str, NeuronGroup], image_count: int, monitored_variables: Sequence[str]
) -> Network:
    """Add the retina, the projections and a source of up to ``image_count`` sparse images.

    ``input_clock`` must tick in every step in which an input changes, and ``output_clock`` in every step that
    is recorded. Learning takes place at the end of each step in which a projection's ``alpha`` is not 0.
    """
    input_clock, output_clock = Clock(1 * ms, name="input_clock"), Clock(1 * ms, name="output_clock")
    clear, load_image, select_pixels, sum_afferents, sum_external = (
        {"clock": input_clock, "when": "start", "order": order} for order in range(5)
    )
    retina = NeuronGroup(
        RETINA_SIDE**2, RETINA, events={"onset": "is_onset*V > 0"}, clock=input_clock, name="retina"
    )
    retina.run_regularly("V = image", name="retina_clear", **clear)
    retina.set_event_schedule("onset", select_pixels["when"], select_pixels["order"])
    # Cell k has its event in tick k, and its weights are the nonzero pixels of image k.
    source = NeuronGroup(
        image_count, "", events={"onset": "i == t_in_timesteps"}, clock=input_clock, name="image_source"
    )
    source.set_event_schedule("onset", "before_start")
    pixels = Projection(source, retina, "pixels")
    pixels.transmit("V", event="onset", **load_image)

    network = Network(source, pixels, retina)
    for name, cells in layers.items():
        cells.run_regularly(CLEAR, name=f"{name}_clear", **clear)
        cells.run_regularly(EXTERNAL_INPUT, name=f"{name}_external", **sum_external)
        monitor = EventMonitor(cells, "spike", list(monitored_variables), when="end", name=f"{name}_output")
        monitor._clock = output_clock  # EventMonitor has no argument for it
        network.add(cells, monitor)
    for name, source_name in MATRIX_SOURCES.items():
        layer, symbol = name.split("_")
        network.add(projection := Projection(network[source_name], layers[layer], name))
        if symbol == "A":
            projection.transmit("I_A", "V", event="onset", **sum_afferents)
        else:
            projection.transmit(f"I_{symbol}", "y", when="after_resets")
        if name in WEIGHT_SOURCES:
            projection.learn("V", clock=layers[layer].clock, when="end")
    return network
