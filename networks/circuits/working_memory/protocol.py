"""Lists of six and twenty items, a rehearsal wave after the first, and each word letter by letter."""

from collections.abc import Iterable

import numpy as np

from networks.circuits.parts import Epoch
from networks.circuits.shared.protocol import compute_response, present_conditions
from networks.circuits.working_memory.equations import SLOT_COUNT, WORDS, circuit, get_slot_indices
from networks.circuits.working_memory.parameters import WorkingMemory
from spiking.experiment import Outcome, Response
from spiking.job import Job
from spiking.network import Network

SHORT_LENGTH, LONG_LENGTH = 6, 20


def build_network(job: Job[WorkingMemory]) -> Network:
    return circuit(job.parameters).build_network(job)


def simulate(job: Job[WorkingMemory]) -> Outcome:
    parameters = job.parameters
    conditions: dict[str, list[Epoch]] = {}
    if parameters.task != "words":
        rehearsal = Epoch(
            SHORT_LENGTH * (0.1 + parameters.si("tau_recall")), {"recall.rehearsal": 1}, "rehearsal"
        )
        conditions |= {
            f"recall-{k}": [*_create_list_epochs(range(SHORT_LENGTH), parameters), rehearsal]
            for k in range(1, parameters.trials + 1)
        }
    if parameters.task == "all":
        conditions["long-list"] = _create_list_epochs(range(LONG_LENGTH), parameters)
    if parameters.task != "recall":
        conditions |= {word: _create_list_epochs(get_slot_indices(word), parameters) for word in WORDS}
    return Outcome(present_conditions(job, conditions))


def held_out(job: Job[WorkingMemory], trial_index: int) -> Response:
    """Present random lists of the items that are not letters, and so belong to no chunk."""
    parameters, rng = job.parameters, job.rng("held out")
    unused_slots = np.setdiff1d(range(SLOT_COUNT), get_slot_indices("".join(WORDS)))
    conditions = {
        f"list-of-{length}": _create_list_epochs(rng.choice(unused_slots, length, replace=False), parameters)
        for length in (3, 5, 9)
    }
    return compute_response(job, conditions, trial_index, "items")


def _create_list_epochs(slots: Iterable[int], parameters: WorkingMemory) -> list[Epoch]:
    """Return an item and a gap for each slot, and then the epoch in which storage is measured."""

    def create_inputs(slot: int | None) -> dict[str, np.ndarray]:
        flags = {f"{layer}.loading": np.array(slot is not None) for layer in ("items", "copies", "chunks")}
        return {"items.I": parameters.item * (np.arange(SLOT_COUNT) == slot), **flags}

    epochs = []
    for count, slot in enumerate(slots, 1):
        epochs += [
            Epoch(parameters.duration, create_inputs(slot)),
            Epoch(parameters.duration, create_inputs(None), f"after-{count}"),
        ]
    return [*epochs, Epoch(0.3, label="stored")]
