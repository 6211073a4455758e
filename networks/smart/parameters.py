"""The one parameter set of every SMART network. All else keeps its value from ``tables.py``."""

import re
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from pydantic import field_validator

from networks.smart.tables import ARCHIVED_SIDE, AREA_2_PATHWAYS, PATHWAYS
from spiking.errors import create_unknown_name_error
from spiking.parameters import Parameters, calibrated, chosen, published

ARCHIVE = "Grossberg and Versace 2008, model archive (ModelDB 112923)"
DENSITY_UNIT = "mS/cm2"
MAX_SIDE, MAX_LEARNING_SIDE = 40, 30
SPIKE_BYTES_PER_CELL_S = 150
"""12 bytes for each spike, at a mean rate of 12.5 Hz."""
SNAPSHOT_INTERVAL_S = 0.05
"""Between the copies of the weights that a learning experiment keeps."""

Gate = Literal["none", "pre", "post", "dual-and", "dual-or"]


def declare_departure(
    value: float, archived: float, unit: str, maximum: float, meaning: str, reason: str, *, minimum: float = 0
) -> Any:
    """Declare a calibrated parameter whose published value is ``archived``."""
    return calibrated(value, unit, meaning, reason=reason, was=archived, within=(minimum, maximum))


def declare_coupling(value: float, cells: str, reason: str) -> Any:
    return declare_departure(
        value, 1, "", 1000, f"Factor on the axial conductance of {cells}.", reason, minimum=0.1
    )


def declare_addition(value: float, meaning: str, reason: str) -> Any:
    """Declare the conductance of a pathway that the archive lacks."""
    return declare_departure(value, 0, DENSITY_UNIT, 50, f"Added: {meaning}", reason)


def declare_added_decay(value: float, reason: str) -> Any:
    return calibrated(value, "ms", "Decay time of that added pathway.", reason=reason, within=(1, 1000))


def declare_background(value: float, layer: str) -> Any:
    meaning = f"Standard deviation of the background current in the excitatory cells of {layer}."
    return calibrated(value, "pA", meaning, reason="Keeps them at 0.5 to 4 Hz at rest.", within=(0, 2000))


def parse_names(value: Any, kind: str, choices: Sequence[str]) -> list[str]:
    """Return the names in a list or in joined text, once each and in the order of ``choices``."""
    text = "+".join(map(str, value)) if isinstance(value, list | tuple) else str(value or "")
    names = [
        name.strip().lower() for name in re.split("[+,]", text) if name.strip().lower() not in ("", "none")
    ]
    for name in names:
        if name not in choices:
            raise create_unknown_name_error(kind, name, choices)
    return [name for name in choices if name in names]


class Circuit(Parameters):
    """The cells and synapses, which every SMART experiment shares."""

    unperturbed = Parameters.unperturbed | {"learning_step", "rest", "lead", "settle", "probe", "recall"}

    pathways: ClassVar[Sequence[str]] = PATHWAYS

    preset: Literal["calibrated", "archive"] = chosen(
        "calibrated", "", "'archive' puts every calibrated value back to the published one."
    )
    lesion: str = chosen("", "", "Pathways to cut, as SOURCE:TARGET, joined by '+' or commas.")
    dt: float = chosen(
        0.025,
        "ms",
        "The longest time step. A shorter one is used if the circuit needs it.",
        within=(0.005, 0.05),
    )
    noise: float = chosen(0.1, "mV", "Each soma's random walk in 1 ms. The archive has none.", within=(0, 5))
    variation: float = chosen(
        0.1,
        "",
        "Standard deviation of the logarithm of each cell's leak and each synapse's weight, drawn from "
        "the seed.",
        within=(0, 0.5),
    )
    background: float = chosen(
        1, "", "Factor on every cell's fluctuating background current. The archive has none.", within=(0, 5)
    )

    # fmt: off
    relay_background: float = calibrated(35, "pA",
        "Standard deviation of the background current in relay cells.",
        reason="A broad expectation must not fire unlit cells.", within=(0, 2000))
    l4e_background: float = declare_background(90, "layer 4")
    l23e_background: float = declare_background(33, "layer 2/3")
    l5_background: float = declare_background(130, "layer 5")
    l6i_background: float = declare_background(130, "layer 6I")
    l6ii_background: float = declare_background(50, "layer 6II")

    # Matching in the thalamus
    uniform_kernels: bool = calibrated(True, "",
        "Whether seven archived pathways weigh a whole patch or assembly equally, in place of a Gaussian.",
        reason="With Gaussians, a match depends on the image's position, and lone spikes spread.", was=False)
    trn_t_current: float = declare_departure(0, 100, DENSITY_UNIT, 500,
        "T-type calcium in reticular cells.",
        "They otherwise burst without pause and silence the relay.")
    relay_coupling: float = declare_coupling(36, "a relay cell's proximal dendrite",
        "The image and the expectation must reach the soma.")
    relay_distal_coupling: float = declare_coupling(6.5, "its distal dendrite",
        "The expectation saturates there, so that a broad one fires no unlit cell.")
    input_conductance: float = declare_departure(2.9, 1.1, DENSITY_UNIT, 20,
        "The image's conductance on a relay cell, and the cell's main leak.",
        "Keeps unlit cells silent, even when many categories read out at once.")
    input_gain: float = declare_departure(0.14, 0.4, "mV", 1,
        "Shift of that conductance's reversal for each of a lit pixel's 120 grey levels.",
        "Weak enough that the expectation's off-surround can silence a lit cell.")
    interneuron_to_relay: float = declare_departure(0.03, 2, DENSITY_UNIT, 20,
        "Thalamic interneurons' inhibition of relay cells.",
        "At full strength it halves the weak input's rate and breaks synchrony.")
    trn_to_relay: float = declare_departure(0.12, 2.5, DENSITY_UNIT, 25,
        "Reticular inhibition of relay cells.",
        "At full strength even matched cells are silent.")
    trn_to_relay_decay: float = published(7, "ms",
        "Decay time of that inhibition, which sets the period of gamma.", source=ARCHIVE, within=(1, 100))
    relay_to_trn: float = declare_departure(0.24, 0.4, DENSITY_UNIT, 10,
        "Relay cells' excitation of the reticular nucleus.",
        "Must recruit a volley, but not before all lit cells have fired.")
    trn_to_trn: float = declare_departure(0.6, 1, "", 10,
        "Factor on the inhibition between reticular cells.",
        "Sets the size of a reticular volley.")
    template: float = declare_departure(0.27, 1, DENSITY_UNIT, 10,
        "Layer 6II's learned excitation of relay cells, for a weight of 1.",
        "At full strength the expectation alone fires them.")
    template_rise: float = declare_departure(10, 2, "ms", 100,
        "Rise time of that learned excitation.",
        "Layer 6II's opening burst would fire the relay before any inhibition.", minimum=1)
    template_decay: float = declare_departure(11, 7, "ms", 100,
        "Its decay time.",
        "Bridges the intervals between layer 6II's spikes.", minimum=1)
    narrow_feedback: float = declare_departure(0, 1, "", 10,
        "Factor on the three layer 6II projections to the relay that do not learn here.",
        "They favour the pixels under the category, whatever it has learned.")
    l6ii_to_trn: float = declare_departure(1.7, 1, "", 20,
        "Factor on layer 6II's excitation of the reticular nucleus, the expectation's off-surround.",
        "Silences unexpected cells.")
    l6ii_depletion: float = published(0.5, "",
        "Share of transmitter that a layer 6II spike uses up.", source=ARCHIVE, within=(0, 1))
    expectation_current: float = calibrated(2.2, "nA",
        "Constant current into each layer 6II cell of a category, where an experiment imposes an "
        "expectation.",
        reason="The article gives no amplitude.", within=(0, 50))
    l6ii_shunt: float = declare_departure(1, 0.354, DENSITY_UNIT, 10,
        "An unused input's leak on the layer 6II dendrite.",
        "Sets, with the background, how little layer 6II fires without its category.")

    # The mismatch signal
    error_input: float = declare_addition(0.025,
        "the image's conductance on an error cell.",
        "Slow enough that a relay spike comes first.")
    relay_to_veto: float = declare_addition(0.4,
        "a relay cell's excitation of its veto cell.",
        "One relay spike fires it.")
    veto_to_error: float = declare_addition(0.5,
        "a veto cell's inhibition of its error cell.",
        "An error cell then fires only if its pixel is lit and its relay cell is silent.")
    veto_to_error_decay: float = declare_added_decay(30,
        "Bridges a gamma cycle that the relay cell skips.")
    error_to_nonspecific: float = declare_addition(14,
        "error cells' excitation of the nonspecific cells.",
        "Divided by the image's conductance there, it gives the unexpected share of the image.")
    nonspecific_t_current: float = declare_departure(0, 250, DENSITY_UNIT, 500,
        "T-type calcium in the dendrites of the nonspecific and matrix cells.",
        "They otherwise burst at the same rate in every condition.")
    nonspecific_shunt: float = declare_departure(0, 1, DENSITY_UNIT, 10,
        "An unused input's leak on the nonspecific soma.",
        "Without its T-current the cell could not overcome it.")
    nonspecific_input: float = declare_departure(0.6, 0.12, DENSITY_UNIT, 20,
        "A nonspecific cell's input conductance for each lit pixel.",
        "Dominates the dendrite, so that the rate in match hardly depends on the image's size.")
    nonspecific_coupling: float = declare_coupling(0.22, "the nonspecific cells",
        "Their rate saturates, so that a small unexpected share already raises it.")
    nonspecific_gain: float = declare_departure(0.35, 0.2, "mV", 1,
        "Shift of that conductance's reversal for each grey level.",
        "Sets the rate in match.")
    trn_to_nonspecific: float = declare_departure(0.057, 1, "", 10,
        "Factor on reticular inhibition of the nonspecific cells.",
        "At full strength they are silent.")
    trn_to_nonspecific_decay: float = declare_departure(12, 4, "ms", 100,
        "Decay time of that inhibition.",
        "Bridges one weak reticular volley, which would otherwise cause a false reset.", minimum=1)
    l6ii_to_nonspecific: float = declare_departure(0.3, 1, "", 10,
        "Factor on layer 6II's excitation of the nonspecific cells.",
        "An expectation has nine cells, where the archive has one.")

    # Beta and vigilance in layer 5
    nonspecific_to_l5: float = declare_departure(0.18, 0.06, DENSITY_UNIT, 5,
        "Excitation of layer 5 by all 16 nonspecific cells together.",
        "Fires layer 5 at their mismatch rate, and not at their match rate.")
    l5_coupling: float = declare_coupling(6, "layer 5",
        "Its apical input must reach the soma.")
    l5_leak: float = published(1, "",
        "Factor on layer 5's leak.", source=ARCHIVE, within=(0.1, 100))
    l23e_to_l5: float = declare_departure(0.07, 0.1, DENSITY_UNIT, 10,
        "Layer 2/3's excitation of layer 5.",
        "One spike fires the layer 5 cell, which so inherits a resting rate.")
    l5_depletion: float = declare_departure(1, 0.5, "", 1,
        "Share of transmitter that a layer 5 spike uses up.",
        "The winner's steady firing then counts for little, and a volley of rested cells for much.")
    l5_recovery: float = declare_departure(200, 100, "ms", 10_000,
        "Recovery time of that transmitter.",
        "Longer than a gamma cycle, and not much longer than a beta cycle.", minimum=1)
    l5_to_l5i: float = declare_addition(0.055,
        "layer 5's excitation of its interneurons.",
        "A part of layer 5 must recruit them.")
    l5i_to_l5: float = declare_addition(0.185,
        "their inhibition of layer 5.",
        "Turns steady excitation into beta.")
    l5i_to_l5_decay: float = declare_added_decay(8.3,
        "Sets the period of beta.")
    acetylcholine: float = chosen(1, "",
        "Share of layer 5's slow after-hyperpolarisation that is blocked: the vigilance.", within=(0, 1))
    slow_ahp: float = chosen(0.1, DENSITY_UNIT,
        "The slow after-hyperpolarisation's peak after one spike. The archived network has no such current.",
        within=(0, 10))
    slow_ahp_at_rest: float = declare_departure(0.22, 0, "", 10,
        "The part of that peak which is open at rest.",
        "The reset is layer 5's first volley, which a current that only follows spikes cannot delay.")

    # Reset
    l5_to_l6i: float = declare_departure(0.032, 0.1, DENSITY_UNIT, 10,
        "Layer 5's excitation of layer 6I.",
        "A volley of layer 5 fires all of layer 6I, and scattered spikes do not.")
    l23e_to_l6i: float = declare_departure(0.2, 0.1, DENSITY_UNIT, 10,
        "Layer 2/3's excitation of layer 6I.",
        "Keeps the winner's layer 6I cells firing, and so depleted.")
    l6ii_to_l6i: float = declare_addition(0.45,
        "layer 6II's excitation of layer 6I, as the archive has it in area 2.",
        "An imposed expectation primes its own category in layer 4.")
    relay_to_l6i: float = declare_departure(0, 0.9, DENSITY_UNIT, 10,
        "Relay cells' excitation of layer 6I.",
        "It would deplete the categories that happen to lie under the image.")
    l6i_depletion: float = published(1, "",
        "Share of transmitter that a layer 6I spike uses up.", source=ARCHIVE, within=(0, 1))
    l6i_recovery: float = declare_departure(420, 400, "ms", 10_000,
        "Recovery time of that transmitter.",
        "Tuned together with the other values of the reset.", minimum=1)
    l6i_centre: float = declare_addition(0.41,
        "layer 6I's NMDA excitation of its own assembly in layer 4.",
        "Would keep a winner on through any volley, if it did not deplete.")
    l6i_centre_decay: float = declare_added_decay(41,
        "Ends before the next choice, which it would bias.")
    l6i_surround: float = declare_addition(0.047,
        "layer 6I's excitation of all layer 4 interneurons.",
        "A volley of the whole sheet fires them, and silences layer 4.")
    l6i_surround_decay: float = declare_added_decay(10,
        "Brief, so that scattered spikes do not add up.")
    l4_veto: float = declare_addition(0.035,
        "inhibition between the interneurons of different assemblies.",
        "A winner that layer 6I drives fast enough holds a volley off.")
    fast_l4_inputs: float = declare_departure(0, 1, "", 10,
        "Factor on the archived rows from layer 6I to layer 4.",
        "With them each stray layer 6I spike fires an interneuron, which inhibits the winner.")

    # Categories in area 1
    relay_to_l4f: float = declare_addition(0.027,
        "relay cells' excitation of layer 4's feedforward interneurons.",
        "They fire the more, the larger the image.")
    l4f_to_l4e: float = declare_addition(0.039,
        "those interneurons' inhibition of layer 4.",
        "A large image would otherwise fire every category at once.")
    l4f_to_l4e_decay: float = declare_added_decay(14,
        "About that of the excitation which it offsets.")
    assembly_ampa: float = declare_addition(0.026,
        "fast excitation within an assembly of layer 4.",
        "Its cells fire together.")
    assembly_nmda: float = declare_addition(0.025,
        "slow excitation within it.",
        "A winner holds on from one gamma cycle to the next.")
    l4_competition: float = declare_addition(0.12,
        "inhibition of all layer 4 cells by each interneuron.",
        "Leaves the winner about one spike in each cycle.")
    l4_competition_decay: float = declare_added_decay(9,
        "Ends within a gamma cycle.")
    rival_inhibition: float = declare_addition(0.078,
        "slow inhibition of the other assemblies.",
        "Leaves one winner.")
    rival_inhibition_decay: float = declare_added_decay(35,
        "Outlasts a gamma cycle.")
    l4i_to_l4e: float = declare_departure(0.037, 2.461, DENSITY_UNIT, 20,
        "The archived, local inhibition in layer 4.",
        "At full strength the cells of an assembly silence each other.")
    relay_to_l4i: float = declare_departure(0, 0.5, DENSITY_UNIT, 10,
        "Relay cells' excitation of layer 4 interneurons.",
        "It abolishes the assembly's gamma.")
    l4e_to_l4i: float = declare_departure(0.85, 0.1, DENSITY_UNIT, 20,
        "A layer 4 cell's excitation of its interneuron.",
        "The winner's inhibition must arrive within a millisecond.")
    l4_coupling: float = declare_coupling(100, "layer 4 cells and their interneurons",
        "Speeds their competition, and keeps their input from saturating, so that weights matter.")
    l4e_leak: float = declare_departure(0.2, 0.01, DENSITY_UNIT, 5,
        "Leak of layer 4 excitatory cells.",
        "A faster membrane follows the relay's gamma.", minimum=0.001)
    l4e_ahp: float = declare_departure(0.03, 0, DENSITY_UNIT, 5,
        "After-hyperpolarisation of layer 4 excitatory cells, with layer 5's kinetics.",
        "Locks the winner's spikes to the gamma cycle.")
    l4e_slow_ahp: float = declare_departure(0.019, 0, DENSITY_UNIT, 5,
        "Their slow after-hyperpolarisation, which acetylcholine does not block.",
        "Outlasts the silence after a reset, so that the old winner does not return.")
    l4i_leak: float = declare_departure(0.5, 0.01, DENSITY_UNIT, 5,
        "Leak of layer 4 interneurons.",
        "Gives them a threshold that one layer 6I cell cannot reach.", minimum=0.001)
    relay_to_l4e: float = declare_departure(0.0094, 0.247, DENSITY_UNIT, 5,
        "Relay cells' learned excitation of layer 4, for a weight of 1.",
        "Near threshold, so that the best-matched category fires first.")
    relay_to_l4e_slowing: float = declare_departure(2.8, 1, "", 20,
        "Factor on the rise and decay times of that excitation.",
        "A slow rise spreads out the times at which layer 4 cells reach threshold.", minimum=0.1)
    bottom_up_start: float = calibrated(3.9, "",
        "A layer 4 cell's weights before it learns. None is published; `preset=archive` uses a peak of 6.",
        reason="An unused category must lose to one that has learned the image, and beat the others.",
        within=(0, 20))
    top_down_start: float = calibrated(1.25, "",
        "A layer 6II cell's weights before it learns. None is published; `preset=archive` uses a peak of "
        "0.05.",
        reason="A category that has learned nothing must expect anything, or it silences the relay.",
        within=(0, 20))
    l4e_to_l23e: float = declare_departure(0.0088, 0.09, DENSITY_UNIT, 5,
        "Layer 4's excitation of layer 2/3.",
        "A volley of the assembly fires layer 2/3, and a lone spike does not.")
    l23_coupling: float = declare_coupling(15, "layer 2/3 pyramidal cells",
        "Lets them follow layer 4.")
    l23i_leak: float = declare_departure(0.03, 0.01, DENSITY_UNIT, 1,
        "Leak of layer 2/3 interneurons.",
        "They otherwise fire without input.", minimum=0.001)
    l23i_to_l23e: float = declare_departure(0.55, 2.461, DENSITY_UNIT, 20,
        "Inhibition of layer 2/3 pyramidal cells.",
        "Leaves the winner one spike in each cycle.")
    l23i_to_l23i: float = declare_departure(1.3, 2.461, DENSITY_UNIT, 20,
        "Inhibition between layer 2/3 interneurons.",
        "At full strength they skip cycles of a fast gamma.")
    column_to_l6ii: float = declare_addition(0.135,
        "layer 2/3's NMDA excitation of its assembly in layer 6II.",
        "A winner reads out its expectation, at a rate that saturates.")
    fast_l6ii_inputs: float = declare_departure(0.05, 1, "", 10,
        "Factor on the archived rows from layers 2/3 and 5 to layer 6II.",
        "At full strength a layer 5 volley reads out every category's expectation.")
    l6ii_coupling: float = declare_coupling(100, "layer 6II",
        "Sets the rate at which a winner reads out its expectation.")
    # fmt: on

    @field_validator("lesion", mode="before")
    @classmethod
    def _parse_lesion(cls, value: Any) -> str:
        return "+".join(parse_names(value, "pathway", cls.pathways))

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        cls.bundles = _create_presets(cls)

    @property
    def lesioned_pathways(self) -> list[str]:
        return self.lesion.split("+") if self.lesion else []


def _create_presets(parameters: type[Circuit]) -> dict[tuple[str, str], dict[str, Any]]:
    # The smart-robustness project infers these from Fig. 6: the archived maximum, and the archived baseline.
    initial_weights = {"bottom_up_start": 6, "top_down_start": 0.05}
    identical_cells = {"noise": 0, "variation": 0, "background": 0}
    return {
        ("preset", "archive"): {**parameters.get_published_values(), **initial_weights, **identical_cells}
    }


Circuit.bundles = _create_presets(Circuit)


class SheetCircuit(Circuit):
    """The cells form square sheets."""

    side: int = chosen(
        ARCHIVED_SIDE,
        "",
        "Cells along the edge of each sheet. The model is calibrated at 9.",
        within=(ARCHIVED_SIDE, MAX_SIDE),
    )

    @property
    def cell_count(self) -> int:
        """Of one area."""
        return 12 * self.side**2 + 49

    @property
    def spike_bytes_per_second(self) -> float:
        """Of one area."""
        return SPIKE_BYTES_PER_CELL_S * self.cell_count


class TwoAreaCircuit(SheetCircuit):
    """Area 1 is joined to area 2 and the pulvinar."""

    pathways = (*PATHWAYS, *AREA_2_PATHWAYS)

    # fmt: off
    l5_to_pulvinar: float = declare_departure(1, 0.2, DENSITY_UNIT, 20,
        "Area 1 layer 5's excitation of the pulvinar.",
        "Must overcome the leak that pulvinar cells share with the relay.")
    feedback: float = declare_departure(0.013, 0.09, DENSITY_UNIT, 20,
        "Area 2 layer 6II's excitation of area 1's layer 5.",
        "At full strength it fires layer 5.")
    forward_delay: float = published(10, "ms",
        "Delay from area 1's layer 2/3 to area 2's layer 4; the archive has 5 ms.",
        source="Grossberg and Versace 2008, Fig. 16", within=(0.1, 50))
    # fmt: on


class PlasticCircuit(SheetCircuit):
    """Both pathways between thalamus and cortex learn."""

    # fmt: off
    bottom_up_gate: Gate = published("post", "",
        "What gates learning from the relay to layer 4.", source=ARCHIVE)
    bottom_up_rate: float = declare_departure(0.075, 0.1, "1/ms", 0.5,
        "Learning rate from the relay to layer 4.",
        "One stray spike must cost a category little of its weights.")
    bottom_up_baseline: float = published(0.3, "",
        "The weight to which unused bottom-up synapses return.", source=ARCHIVE, within=(0, 5))
    top_down_gate: Gate = published("pre", "",
        "What gates learning from layer 6II to the relay.", source=ARCHIVE)
    top_down_rate: float = declare_departure(0.007, 0.1, "1/ms", 0.5,
        "Learning rate from layer 6II to the relay.",
        "At the published rate a new image erases the template before the gate shuts.")
    top_down_max: float = declare_departure(1.85, 1.5, "", 50,
        "The greatest top-down weight.",
        "A relay cell that fires in each cycle earns most of it.", minimum=0.1)
    top_down_window: float = declare_departure(200, 20, "ms", 1000,
        "Top-down depotentiation time T1. The article's 0.1 ms, kept for bottom-up weights, gives no growth.",
        "A window longer than a gamma cycle keeps the template's strength from following the rate.",
        minimum=0.05)
    resonance_gate: bool = calibrated(True, "",
        "Added: whether weights change only while the relay fires and no error cell does.",
        reason="Without it each mismatch erodes the template before the reset.", was=False)
    resonance_delay: float = calibrated(125, "ms",
        "Time for which that must last before the gate starts to open. It is fully open after twice that.",
        reason="Outlasts the search, in which wrong categories fire.", within=(1, 10_000))
    learning_step: float = chosen(0.5, "ms",
        "The longest time between updates of the weights; shorter if the law needs it.", within=(0.05, 1))
    # fmt: on

    @field_validator("side")
    @classmethod
    def _validate_side(cls, side: int) -> int:
        if side > MAX_LEARNING_SIDE:
            raise ValueError(
                f"plastic synapses are all-to-all, so learning is limited to side={MAX_LEARNING_SIDE}"
            )
        return side

    @property
    def snapshot_bytes_per_second(self) -> float:
        """Of both pathways' weights."""
        return 8 * 2 * self.side**4 / SNAPSHOT_INTERVAL_S
