"""A frozen description of a model's network. Edits return copies."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from spiking.errors import InputError
from spiking.network.connectivity import Connectivity, Matrix
from spiking.network.description import InputPort, Population, Projection
from spiking.network.edits import SCALABLE_ATTRIBUTES, Edit, apply_edit, select_projections
from spiking.network.table import Table
from spiking.parameters import MAX_SEED, Parameters, validate_integer

if TYPE_CHECKING:
    import brian2

    from spiking.job import Job
    from spiking.simulation.lowering import Lowering


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Populations, the projections between them, and the inputs that a protocol can set.

    ``spiking.build_network`` returns one, and ``spiking.simulate`` runs it. A *selector* is a receptor, a
    ``"source:target"`` pair, a projection's name, or a glob of any of these. One that matches nothing is an
    error.
    """

    populations: Table[Population]
    projections: Table[Projection]
    inputs: Table[InputPort]
    parameters: Parameters
    form: str
    lowering: Callable[[Network], Lowering]
    time_step: float
    """The longest step in seconds. The lowering may choose a shorter one."""
    original_projections: Table[Projection]
    """As before any edit. A lowering sizes its program by these, so that an edit compiles nothing."""
    field_areas: Sequence[str] = ()
    """The areas whose field potential a ``FieldRecorder`` can sample."""
    bytes_per_second: float = 0.0
    """An estimate of what a trial records without any recorder."""
    details: Any = None
    """What only the model's lowering reads."""
    edits: tuple[Edit, ...] = ()
    job: Job[Any] | None = None
    """The experiment, seed and weights from which it was built, so that it can be built again."""

    @classmethod
    def create(
        cls,
        populations: Iterable[Population],
        projections: Iterable[Projection],
        inputs: Iterable[InputPort],
        **fields: Any,
    ) -> Self:
        """Describe a model's unedited network. ``fields`` are the other attributes."""
        table = Table("projection", projections)
        return cls(
            Table("population", populations),
            table,
            Table("input", inputs),
            original_projections=table,
            **fields,
        )

    def __repr__(self) -> str:
        origin = f" of {self.job.experiment.name}" if self.job else ""
        cell_count = sum(population.size for population in self.populations.values())
        return (
            f"<Network{origin} ({self.form}): {cell_count} cells in {len(self.populations)} populations, "
            f"{len(self.projections)} projections, {len(self.edits)} edits>"
        )

    def select_projections(self, selector: str) -> list[Projection]:
        """Return the projections that ``selector`` matches."""
        return select_projections(self.projections.values(), selector)

    def scale(self, factors: Mapping[str, float]) -> Self:
        """Multiply the weight, delay, rise or decay of projections.

        Parameters
        ----------
        factors
            By ``"SELECTOR.ATTRIBUTE"``, as in ``{"gaba.decay": 1.5, "v1.relay:v1.trn.delay": 2}``. A
            projection that several keys match gets the product.
        """
        if not isinstance(factors, Mapping):
            raise InputError(f"factors must be a mapping such as {{'gaba.decay': 1.5}}; got {factors!r}.")
        edits = []
        for key, factor in factors.items():
            selector, _, attribute = str(key).rpartition(".")
            if not selector:
                raise InputError(
                    f"Cannot scale {key!r}. Write SELECTOR.ATTRIBUTE, which ends with one of: "
                    f"{', '.join(SCALABLE_ATTRIBUTES)}."
                )
            edits.append(Edit("scale", selector, {attribute: factor}))
        return self.apply_edits(edits)

    def remove_projection(self, selector: str) -> Self:
        """Remove each projection that ``selector`` matches."""
        return self.apply_edits([Edit("remove", selector)])

    def add_projection(
        self,
        pathway: str,
        receptor: str,
        *,
        weight: float | str,
        connectivity: Connectivity | Matrix | str | None = None,
        **values: float | str,
    ) -> Self:
        """Add a projection that does not learn.

        Parameters
        ----------
        pathway
            ``"source:target"``.
        receptor
            One of the target population's ``receptors``.
        weight
            With its unit, or a number in the unit of the model's other weights.
        connectivity
            Relative weights as sources x targets, ``"all"`` or ``"one-to-one"``. The default is one to one
            between populations of one size, and otherwise all.
        **values
            ``delay``, ``rise``, ``decay`` and ``site``. They default to those of a projection with the same
            receptor, preferably into the same target.
        """
        if not isinstance(pathway, str) or pathway.count(":") != 1:
            raise InputError(f"pathway must be 'source:target'; got {pathway!r}.")
        matrix = {} if connectivity is None else {"connectivity": connectivity}
        return self.apply_edits(
            [Edit("add", pathway, {"receptor": receptor, "weight": weight, **matrix, **values})]
        )

    def replace_projection(self, selector: str, **values: Connectivity | Matrix | str | float) -> Self:
        """Give new values to each projection that ``selector`` matches.

        Parameters
        ----------
        **values
            Any of those of ``add_projection``, as in ``delay="5 ms"``. ``plastic=False`` stops learning.
        """
        if not values:
            raise InputError(f"replace_projection({selector!r}) needs a value, such as delay='5 ms'.")
        return self.apply_edits([Edit("replace", selector, values)])

    def shuffle_projection(
        self, selector: str, *, seed: int | Sequence[int] = 1, keep_distance: bool = False
    ) -> Self:
        """Give each target cell's weights to random source cells, which keeps their number and values.

        Parameters
        ----------
        seed
            Decides the permutations.
        keep_distance
            Permute only among sources at the same distance from the target, to within one cell.
        """
        seeds = [validate_integer("seed", each, 0, 2 * MAX_SEED + 1) for each in np.array(seed, object).flat]
        return self.apply_edits(
            [Edit("shuffle", selector, {"seed": seeds, "keep_distance": bool(keep_distance)})]
        )

    def apply_edits(self, edits: Iterable[Edit]) -> Self:
        """Apply edits in order, such as the ``edits`` of a run or of another network."""
        network = self
        for edit in edits:
            projections, parsed = apply_edit(
                edit, self.populations, network.projections, self.original_projections
            )
            network = replace(
                network, projections=Table("projection", projections), edits=(*network.edits, parsed)
            )
        return network

    def to_brian2(self) -> brian2.Network:
        """Return the wired Brian2 objects, on Brian2's current device, to extend and run by hand.

        Objects are addressed by name, as in ``objects["cells"]``. No protocol is attached.
        """
        return self.lowering(self).to_brian2()
