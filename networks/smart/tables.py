"""SMART's cells and projections, with the values of the authors' model archive (ModelDB 112923).

The numbers follow the transcription by the smart-robustness project (github.com/OgnjenX/smart-robustness).
``overrides.py`` changes some of them, by parameters that say why.
"""

import math
from dataclasses import dataclass, replace

from networks.smart.constants import UM
from networks.smart.learning_law import LearningLaw

ARCHIVED_SIDE = 9
"""Cells along a sheet's edge, for the sizes below."""

ASSEMBLY_SIDE = 3
"""Columns along the edge of a category's assembly."""

LEARNED_WEIGHTS = ("bottom_up", "top_down")
ADDED_KINDS = ("l5i", "error", "veto", "l4f")

HEIGHTS = {  # of each cell's compartments in um, soma first (the article's Fig. 18)
    "l6i": (50, 150),
    "l6ii": (50, 150, 300),
    "l5": (150, 425, 850),
    "l4i": (475, 525),
    "l4e": (575, 702.5),
    "l23e": (850, 1087.5),
    "l23i": (1125, 1175),
}

# Each cell is a chain of compartments. Sizes in um, axial resistivity in kOhm cm, densities in mS/cm2.
# The last four kinds are not in the archive: they are its layer 2/3 interneuron, with another leak.
_COMPARTMENTS = """
cell         site  diameter length resistivity g_L   g_Na g_K  g_T
relay        soma  50       60     -           0.01  100  100  0.1
relay        prox  5        80     8           0.01  0    0    0.1
relay        dist  4        80     8.2         0.1   0    0    0.1
interneuron  soma  20       20     -           0.01  50   30   0
interneuron  prox  10       100    60          0.01  0    0    0
trn          soma  50       50     -           0.1   100  80   100
trn          prox  10       50     10          0.1   0    0    100
trn          dist  10       50     10          0.1   0    0    100
nonspecific  soma  80       80     -           0.09  50   30   0.1
nonspecific  prox  15       100    10          0.1   0    0    250
nonspecific  dist  15       100    10          0.1   0    0    250
matrix       soma  80       80     -           0.09  50   30   0.1
matrix       prox  15       100    10          0.1   0    0    250
matrix       dist  15       100    10          0.1   0    0    250
l4e          soma  50       50     -           0.01  50   30   0
l4e          prox  10       250    40          0.01  0    0    0
l4i          soma  20       20     -           0.01  50   30   0
l4i          prox  10       50     100         0.01  0    0    0
l23e         soma  50       50     -           0.05  50   30   0
l23e         prox  20       225    100         0.05  0    0    0
l23i         soma  20       20     -           0.01  50   30   0
l23i         prox  10       50     60          0.01  0    0    0
l5           soma  100      150    -           0.1   50   30   0
l5           prox  60       400    6           0.03  0    0    0
l5           dist  60       500    6           0.03  50   30   0
l6i          soma  80       100    -           0.15  50   30   0
l6i          prox  50       100    80          0.9   0    0    0
l6ii         soma  60       100    -           0.1   50   30   0
l6ii         prox  8        100    25          0.1   0    0    0
l6ii         dist  8        200    25          0.01  0    0    0
l5i          soma  20       20     -           0.1   50   30   0
l5i          prox  10       50     60          0.1   0    0    0
error        soma  20       20     -           0.03  50   30   0
error        prox  10       50     60          0.03  0    0    0
veto         soma  20       20     -           0.1   50   30   0
veto         prox  10       50     60          0.1   0    0    0
l4f          soma  20       20     -           0.1   50   30   0
l4f          prox  10       50     60          0.1   0    0    0
"""

# Voltages in mV, g_AHP in mS/cm2. Each spike consumes the fraction `depletion` of a cell's transmitter, which
# recovers with the time constant `recovery`, in ms. The last four populations are not in the archive.
_POPULATIONS = """
name            size E_L  E_K   g_AHP depletion recovery
v1.relay        81   -60  -100  0     0         100
v1.interneuron  81   -49  -90   0     0         100
v1.trn          81   -69  -100  0     0         100
v1.nonspecific  1    -64  -90   0     0         100
v1.matrix       1    -64  -90   0     0         100
v1.l4e          81   -65  -90   0     0         100
v1.l4i          81   -50  -90   0     0         100
v1.l23e         81   -65  -90   0     0         100
v1.l23i         81   -49  -90   0     0         100
v1.l5           81   -73  -90   0.4   0.5       100
v1.l6i          81   -70  -90   0     1         400
v1.l6ii         81   -64  -90   0.5   0.5       100
v1.l5i          16   -49  -90   0     0         100
v1.error        81   -60  -90   0     0         100
v1.veto         81   -60  -90   0     0         100
v1.l4f          16   -49  -90   0     0         100
"""

# g is in mS/cm2 and times are in ms. `spread` is a Gaussian's standard deviation in cells, or `all` for
# every source cell, or `same` for the one at the target's position. A `patch` is the 9 x 9 cells around the
# target, an `assembly` is the target's own, and `rivals` is the rest of the patch. A `ring` lacks its centre,
# and a kernel wraps around the sheet unless it stops at the `edge`. A `mean` keeps its total weight on a
# larger sheet, because its source fires in volleys of all cells. The archive wires layer 2/3 -> 6II from
# layer 4 interneurons, against its own label; the row here is that of the article's supplement.
# `bottom_up` and `top_down` learn; their `w` is that of a category that has learned nothing yet.
_PROJECTIONS = """
source          target          site  type      g     w spread rise decay delay  notes
v1.trn          v1.relay        soma  gaba    2.5  0.19    3.2    1     7   0.1
v1.trn          v1.relay        prox  gaba    2.5  0.18      3    1     7   0.1
v1.interneuron  v1.relay        prox  gaba      2   1.8   0.35    1     2   0.1
v1.l6ii         v1.relay        dist  nmda   0.15   0.3    1.3   10    80     2
v1.trn          v1.relay        dist  gaba    2.5  0.19      3    1     7   0.1
v1.l6ii         v1.relay        dist  ampa      1  0.05    1.3    2     7     2  wide top_down
v1.l6ii         v1.relay        dist  nmda    0.5   0.3    0.3  0.7    80     2  narrow
v1.l6ii         v1.relay        dist  ampa      1  0.05   0.35    2     7     2  narrow
v1.trn          v1.trn          soma  gaba  2.461   0.3      2    1     4   0.1  ring
v1.l6ii         v1.trn          prox  nmda    0.2   0.3    1.2  0.7    80     3  ring
v1.relay        v1.trn          prox  ampa    0.4     5    2.2    2     2   0.1
v1.trn          v1.trn          prox  gaba  2.461   0.2      2    1     4   0.1  ring
v1.l6ii         v1.trn          prox  ampa    0.3     4    1.5    4     5     4  ring
v1.trn          v1.trn          dist  gap   0.015     1      1    -     -     -  edge
v1.l23e         v1.l5           prox  ampa    0.1   2.5   0.35    2     2   0.1  edge
v1.nonspecific  v1.l5           dist  ampa   0.06  0.06    all    2     2     3
v1.nonspecific  v1.l5           dist  nmda   0.06  0.01    all    2    10     3
v1.matrix       v1.l5           dist  ampa   0.02  0.01    all    2     2     3
v1.l5           v1.l6ii         prox  ampa    0.1     2   same    2     2   0.1
v1.l6i          v1.l6ii         prox  ampa   0.09   0.1   same    2     2   0.1
v1.l23e         v1.l6ii         dist  ampa    0.1     2   same    2     2   0.1
v1.relay        v1.l6i          prox  ampa    0.9     3   0.35  0.1     2   0.5
v1.l23e         v1.l6i          prox  ampa    0.1     4   same    2     2     1
v1.l5           v1.l6i          prox  ampa    0.1     1    0.2    2     2   0.1
v1.l6i          v1.l4i          prox  ampa    0.2     2    0.5  0.1     3     1
v1.relay        v1.l4i          prox  ampa    0.5   6.5      1  0.1   0.2     3
v1.l4i          v1.l4i          prox  gaba  2.461  0.11    0.2    1     2   0.1
v1.l4i          v1.l4i          prox  gap    0.03     1    0.4    -     -     -  ring edge
v1.l4e          v1.l4i          prox  ampa    0.1     5    0.3  0.1     2   0.1
v1.l23i         v1.l23e         prox  gaba  2.461   0.3    0.8    1     7   0.1
v1.l4e          v1.l23e         prox  ampa   0.09     2    0.3    2     2     1
v1.l23e         v1.l23e         prox  ampa   0.09   0.1    1.3  0.1     2   0.1
v1.l23e         v1.l23e         prox  nmda    0.1  0.01    1.3  0.7    80   0.1
v1.relay        v1.l4e          prox  ampa  0.247     6    0.5    1     7     3  bottom_up
v1.l4i          v1.l4e          prox  gaba  2.461     2    1.5  0.1     2   0.1  ring
v1.l4e          v1.l4e          prox  ampa   0.09  0.15   same    2     2   0.1
v1.l6i          v1.l4e          prox  ampa   0.09   0.7   same    2     2     1
v1.l4e          v1.l23i         prox  ampa    0.4     1    0.3    2     2   0.1
v1.l23i         v1.l23i         prox  gaba  2.461   0.5    0.8    1     7   0.1
v1.l23e         v1.l23i         prox  ampa    0.1  1.01      1    2     2   0.1
v1.interneuron  v1.interneuron  prox  gaba  2.461  0.08    0.9    1     5   0.1
v1.interneuron  v1.interneuron  prox  gap   0.005     1    0.3    -     -     -  ring edge
v1.trn          v1.interneuron  prox  gaba    2.5   0.2    0.8    1     6   0.1  ring
v1.l6ii         v1.interneuron  prox  ampa    0.1     1    1.2    2     2     4
v1.trn          v1.nonspecific  soma  gaba  2.461  0.01    all    1     4   0.1
v1.trn          v1.nonspecific  prox  gaba    1.5  0.16    all    1     4   0.1
v1.trn          v1.nonspecific  dist  gaba  1.461  0.16    all    1     4   0.1
v1.l6ii         v1.nonspecific  dist  ampa    0.2     1    1.2    2     2     6
v1.l6ii         v1.nonspecific  dist  nmda    0.1     1    all  0.7    80     6
v1.trn          v1.matrix       soma  gaba  2.461     0    all    1     4   0.1
v1.trn          v1.matrix       prox  gaba    1.5  0.14    all    1     4   0.1
v1.trn          v1.matrix       dist  gaba  1.461  0.14    all    1     4   0.1
"""

# Not in the archive. The last word names the parameter that gives each its conductance.
_ADDED = """
source          target          site  type      g     w   spread rise decay delay  notes
v1.relay        v1.veto         prox  ampa      -     1     same  0.5     2   0.5  relay_to_veto
v1.veto         v1.error        soma  gaba      -     1     same  0.5    30   0.5  veto_to_error
v1.error        v1.nonspecific  prox  ampa      -     1      all    2    10     1  error_to_nonspecific
v1.l5           v1.l5i          prox  ampa      -     1      all  0.5     2     1  mean l5_to_l5i
v1.l5i          v1.l5           soma  gaba      -     1      all    1    11     1  l5i_to_l5
v1.relay        v1.l4f          prox  ampa      -     1      all    1     5     1  relay_to_l4f
v1.l4f          v1.l4e          soma  gaba      -     1      all    1    14   0.5  l4f_to_l4e
v1.l4e          v1.l4e          prox  ampa      -     1 assembly  0.5     2   0.5  assembly_ampa
v1.l4e          v1.l4e          prox  nmda      -     1 assembly    2    40     1  assembly_nmda
v1.l4i          v1.l4e          soma  gaba      -     1    patch  0.1     9   0.1  l4_competition
v1.l4i          v1.l4e          soma  gaba      -     1   rivals  0.2    35   0.1  rival_inhibition
v1.l4i          v1.l4i          prox  gaba      -     1   rivals  0.2    20   0.1  l4_veto
v1.l6i          v1.l4i          prox  ampa      -     1    patch    5    30     1  l6i_surround
v1.l6i          v1.l4e          prox  nmda      -     1 assembly   10    80     1  l6i_centre
v1.l6ii         v1.l6i          prox  ampa      -     3     same    2     2   0.1  l6ii_to_l6i
v1.l23e         v1.l6ii         dist  nmda      -     1 assembly   15    30   0.1  column_to_l6ii
"""

# Area 2, whose relay is the pulvinar. Two rows follow their labels, where the archive stores other sources:
# reticular -> reticular soma, and pulvinar -> layer 2/3. Two rows of zero weight are left out.
_AREA_2 = """
source          target          site  type      g     w spread rise decay delay  notes
v2.trn          v1.trn          dist  gap    0.01     1      1    -     -     -  edge
v2.l6ii         v1.l5           dist  ampa   0.09     1    0.5    2     2   0.1
v2.trn          v2.trn          soma  gaba  2.461   0.3      2    1     4   0.1  ring
v2.l6ii         v2.trn          prox  nmda    0.2   0.3    1.2  0.7    80     3  ring
v2.relay        v2.trn          prox  ampa    0.4     5    2.2    2     2   0.1
v2.trn          v2.trn          prox  gaba  2.461   0.2      2    1     4   0.1  ring
v2.l6ii         v2.trn          prox  ampa    0.3     4    1.5    4     5     4  ring
v2.trn          v2.trn          dist  gap   0.015     1      1    -     -     -  edge
v1.trn          v2.trn          dist  gap    0.01     1      1    -     -     -  edge
v2.trn          v2.relay        soma  gaba    2.5  0.19    3.2    1     7   0.1
v2.trn          v2.relay        prox  gaba    2.5  0.18      3    1     7   0.1
v2.interneuron  v2.relay        prox  gaba      2   1.8   0.35    1     2   0.1
v1.l5           v2.relay        prox  ampa    0.2     6    0.3    2     2   0.1
v2.l6ii         v2.relay        dist  nmda   0.15   0.3    1.3   10    80     2
v2.trn          v2.relay        dist  gaba    2.5  0.19      3    1     7   0.1
v2.l6ii         v2.relay        dist  ampa      1  0.05    1.3    2     7     2  wide
v2.l6ii         v2.relay        dist  nmda    0.5   0.3    0.3  0.7    80     2  narrow
v2.l6ii         v2.relay        dist  ampa      1  0.05   0.35    2     7     2  narrow
v2.l5           v2.l6ii         prox  ampa    0.1     2   same    2     2   0.1
v2.l6i          v2.l6ii         prox  ampa   0.09   0.1   same    2     2   0.1
v2.l23e         v2.l6ii         prox  ampa    0.1     2    0.4    2     2     1
v2.l23e         v2.l5           prox  ampa   0.15   1.5   0.35    2     2   0.1  edge
v2.relay        v2.l5           dist  ampa    0.1     1    0.3    2     2     1
v2.nonspecific  v2.l5           dist  ampa   0.09  0.04    all    2     2     3
v2.nonspecific  v2.l5           dist  nmda   0.09  0.02    all    2    10     3
v2.matrix       v2.l5           dist  ampa   0.03  0.01    all    2     2     1
v2.relay        v2.l6i          prox  ampa    0.9     3   0.35  0.1     2   0.5
v2.l6ii         v2.l6i          prox  ampa    0.1     3   same    2     2   0.1
v1.l23e         v2.l6i          prox  ampa    0.1     4   same    2     2     1
v2.l4e          v2.l6i          prox  ampa    0.1     3   same    2     2     1
v2.l23i         v2.l23e         prox  gaba  2.461   0.3    0.8    1     7   0.1
v2.l23i         v2.l23e         prox  gaba  0.001  0.05      1  3.5 103.7   0.1
v2.l4e          v2.l23e         prox  ampa    0.1     4    0.3    2     2     1
v2.l23e         v2.l23e         prox  ampa   0.09   0.1    1.3  0.1     2   0.1
v2.l23e         v2.l23e         prox  nmda    0.1  0.01    1.3  0.7    80   0.1
v2.relay        v2.l23e         prox  ampa    0.1   1.2    0.3    2     2     1
v1.l23e         v2.l4e          prox  ampa  0.247     6    0.5    1     7     5
v2.l4i          v2.l4e          prox  gaba  2.461   2.5    1.5  0.1     2   0.1  ring
v2.l4e          v2.l4e          prox  ampa   0.09  0.15   same    2     2   0.1
v2.l6i          v2.l4e          prox  ampa   0.09   0.7   same    2     2     1
v2.l4e          v2.l23i         prox  ampa    0.4     1    0.3    2     2   0.1
v2.l23i         v2.l23i         prox  gaba  2.461   0.2    0.8    1     7   0.1
v2.l23i         v2.l23i         prox  gap    0.13     1    0.8    -     -     -  ring edge
v2.l23i         v2.l23i         prox  gaba    0.5  0.25    0.5  3.5 103.7   0.1
v2.l23e         v2.l23i         prox  ampa   0.09  1.01      1    2     2   0.1
v1.l5           v2.interneuron  prox  ampa    0.1     2      1    2     2   0.1
v2.interneuron  v2.interneuron  prox  gaba  2.461  0.08    0.9    1     5   0.1
v2.interneuron  v2.interneuron  prox  gap   0.005     1    0.3    -     -     -  ring edge
v2.trn          v2.interneuron  prox  gaba    2.5   0.2    0.8    1     6   0.1  ring
v2.l6ii         v2.interneuron  prox  ampa    0.1     1    1.2    2     2     4
v2.trn          v2.nonspecific  prox  gaba    1.5  0.14    all    1     4   0.1
v1.l5           v2.nonspecific  prox  ampa   0.09     2    all    2     2   0.1  mean
v2.trn          v2.nonspecific  dist  gaba  1.461  0.14    all    1     4   0.1
v2.l6ii         v2.nonspecific  dist  ampa    0.2     1    1.2    2     2     6
v2.l6ii         v2.nonspecific  dist  nmda    0.1     1    all  0.7    80     6
v2.trn          v2.matrix       prox  gaba    1.5  0.14    all    1     4   0.1
v2.trn          v2.matrix       dist  gaba  1.461  0.14    all    1     4   0.1
v1.l5           v2.matrix       dist  gaba    0.1     2    all  3.5 103.7   0.1  mean
v2.l6i          v2.l4i          prox  ampa    0.2     2    0.5  0.1     3     1
v2.relay        v2.l4i          prox  ampa    0.5   6.5      1  0.1   0.2     3
v2.l4i          v2.l4i          prox  gaba  2.461  0.11    0.2    1     2   0.1
v2.l4i          v2.l4i          prox  gap    0.03     1    0.4    -     -     -  ring edge
v2.l4e          v2.l4i          prox  ampa    0.1     5    0.3  0.1     2   0.1
"""


@dataclass(frozen=True)
class Compartment:
    """A cylinder, in the units of the table."""

    diameter: float
    length: float
    resistivity: float
    """Between it and the preceding compartment."""
    g_L: float
    g_Na: float
    g_K: float
    g_T: float

    @property
    def area(self) -> float:
        """Of the cylinder's wall, in m2."""
        return math.pi * self.diameter * self.length * UM**2


@dataclass(frozen=True)
class CellType:
    """The constants of one population, in the units of the table."""

    name: str
    size: int
    E_L: float
    E_K: float
    g_AHP: float
    depletion: float
    recovery: float
    compartments: dict[str, Compartment]
    background: float = 0
    """The standard deviation of the background current, in pA."""
    leak_factors: float | tuple[float, ...] = 1
    """Multiplies every compartment's ``g_L``; one value, or one for each cell."""
    g_sAHP: float = 0
    """The slow after-hyperpolarisation, which the archive has only in a separate demonstration."""
    sAHP_rest: float = 0
    ACh: float | tuple[float, ...] = 0
    """One level of acetylcholine, or one for each cell."""

    @property
    def kind(self) -> str:
        """The name without its area."""
        return self.name.partition(".")[2]

    @property
    def is_sheet(self) -> bool:
        """Whether it has a cell for each pixel. Otherwise all of its cells lie at the centre."""
        return self.size >= ARCHIVED_SIDE**2

    @property
    def t_channel_group(self) -> str | None:
        """The Brian2 object that holds its T-type calcium channels, if it has any."""
        if not any(compartment.g_T for compartment in self.compartments.values()):
            return None
        return "reticular_t" if self.kind == "trn" else "relay_t"

    @property
    def has_dendritic_spikes(self) -> bool:
        return "dist" in self.compartments and self.compartments["dist"].g_Na > 0


@dataclass(frozen=True)
class ProjectionRow:
    """One projection, in the units of the table."""

    source: str
    target: str
    site: str
    receptor: str
    g: float
    w: float
    spread: float | str
    rise: float
    decay: float
    delay: float
    notes: tuple[str, ...] = ()
    archived_g: float = 0
    taught_weight: float = 0
    """If not 0, the central category has learned the horizontal bar, with this weight on each pixel."""
    pruned_weight: float = 0
    """That category's weight on every other pixel."""
    law: LearningLaw | None = None

    @property
    def pathway(self) -> str:
        return f"{self.source}:{self.target}"

    @property
    def weight_name(self) -> str | None:
        """The name of its weights in a run, if they can be learned."""
        return next((note for note in self.notes if note in LEARNED_WEIGHTS), None)


def compute_axial_conductance(parent: Compartment, child: Compartment) -> float:
    """Return the conductance between the midpoints of two compartments, in siemens."""
    ohm_m = child.resistivity * 10
    return 1 / sum(
        ohm_m * (each.length * UM / 2) / (math.pi * (each.diameter * UM) ** 2 / 4) for each in (parent, child)
    )


def _split_rows(table: str) -> list[list[str]]:
    return [["0" if word == "-" else word for word in line.split()] for line in table.splitlines()[2:]]


def _parse_cell_type(name: str, size: str, *numbers: str) -> CellType:
    kind = name.partition(".")[2]
    compartments = {
        row[1]: Compartment(*map(float, row[2:])) for row in _split_rows(_COMPARTMENTS) if row[0] == kind
    }
    E_L, E_K, g_AHP, depletion, recovery = map(float, numbers)
    return CellType(name, int(size), E_L, E_K, g_AHP, depletion, recovery, compartments)


def _parse_projection(source: str, target: str, site: str, receptor: str, *fields: str) -> ProjectionRow:
    g, w, rise, decay, delay = map(float, fields[:2] + fields[3:6])
    spread = fields[2] if fields[2].isalpha() else float(fields[2])
    return ProjectionRow(source, target, site, receptor, g, w, spread, rise, decay, delay, fields[6:], g)


def _copy_to_area_2(cell_type: CellType) -> CellType:
    if cell_type.kind == "l5":
        compartments = {name: replace(each, resistivity=5) for name, each in cell_type.compartments.items()}
        cell_type = replace(cell_type, E_L=-72, compartments=compartments)
    return replace(cell_type, name=f"v2.{cell_type.kind}")


CELL_TYPES = tuple(_parse_cell_type(*row) for row in _split_rows(_POPULATIONS))
PROJECTIONS = tuple(_parse_projection(*row) for row in _split_rows(_PROJECTIONS))
ADDED_PROJECTIONS = tuple(_parse_projection(*row) for row in _split_rows(_ADDED))
AREA_2_CELL_TYPES = tuple(_copy_to_area_2(each) for each in CELL_TYPES if each.kind not in ADDED_KINDS)
AREA_2_PROJECTIONS = tuple(_parse_projection(*row) for row in _split_rows(_AREA_2))
PATHWAYS = tuple(dict.fromkeys(row.pathway for row in PROJECTIONS + ADDED_PROJECTIONS))
AREA_2_PATHWAYS = tuple(dict.fromkeys(row.pathway for row in AREA_2_PROJECTIONS))
