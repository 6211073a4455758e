"""Grossberg 2021, Figs. 12.33-12.47."""

import numpy as np

from networks.circuits.parts import Circuit, Layer, Projection, choice, gate, others, shunting
from networks.circuits.working_memory.parameters import WorkingMemory

SLOT_COUNT = 20
LETTERS = "MYSELFT"
"""The letters that the first slots represent."""
WORDS = ("MY", "ELF", "SELF", "LEFT", "FELT", "MYSELF")
SCALE = 15
"""Stored activities are small. This is the output for an activity of 1."""

ITEMS = f"""
I : 1
loading : 1  # 1 while an item is on; between items, x stands still
stored : 1  # this node's copy
recalled : 1
stored_by_others : 1
excitation = I + stored : 1
inhibition = loading*item - I + stored_by_others + 100*erasing : 1  # every other node's excitation
erasing = clip(recalled - 0.3, 0, 0.5) : 1
{shunting(B=1, C=0, tau="tau/(loading + 0.2*erasing)")}
output = {SCALE}*x : 1
"""

COPIES = f"""
loading : 1
original : 1
dx/dt = (1 - loading)*(original - x)/tau : 1
output = {SCALE}*x : 1
"""

RECALL = f"""
rehearsal : 1
primed : 1  # this item's signal
rivals : 1
evidence = 2*primed*rehearsal : 1
{choice(tau="tau_recall")}
{gate(A=0.01, B=1, D=1, S="signal", tau="100*ms")}
veto = int(y < 0.5) : 1  # a node that has fired stops itself
"""

CHUNKS = f"""
loading : 1
heard : 1  # the stored gradient, through weights that sum to 1
masked : 1  # the other chunks' signals, the larger weighing more
excitation = heard + 4*signal : 1
inhibition = 20*masked + 50*loading : 1  # each item starts the competition afresh
{shunting(A=1, B=1, C=0, tau="tau_chunk")}
output = x**2/(0.25 + x**2) : 1
"""


def compute_gradient(length: int, parameters: WorkingMemory) -> np.ndarray:
    """Return the exact activities after a list. Each item divides itself and earlier ones by one number."""
    x = np.zeros(0)
    for _ in range(length):
        x = np.append(x, parameters.item) / (parameters.A + parameters.item + x.sum())
    return x


def get_slot_indices(word: str) -> list[int]:
    return [LETTERS.index(letter) for letter in word]


def circuit(parameters: WorkingMemory) -> Circuit:
    filters = np.zeros((len(WORDS), SLOT_COUNT))
    for weights, word in zip(filters, WORDS, strict=True):
        weights[get_slot_indices(word)] = (
            compute_gradient(len(word), parameters) / compute_gradient(len(word), parameters).sum()
        )
    sizes = np.array([len(word) for word in WORDS])
    one_to_one = np.eye(SLOT_COUNT)
    return Circuit(
        {
            "items": Layer(SLOT_COUNT, ITEMS, method="euler"),
            "copies": Layer(SLOT_COUNT, COPIES, method="euler"),
            "recall": Layer(SLOT_COUNT, RECALL, initial={"y": 1}),
            "chunks": Layer(len(WORDS), CHUNKS),
        },
        [
            Projection("items", "copies", "original", one_to_one / SCALE),
            Projection("copies", "items", "stored", one_to_one / SCALE),
            Projection("copies", "items", "stored_by_others", others(SLOT_COUNT) / SCALE),
            Projection("items", "recall", "primed", one_to_one),
            Projection("recall", "recall", "rivals", others(SLOT_COUNT)),
            Projection("recall", "items", "recalled", one_to_one),
            Projection("items", "chunks", "heard", filters),
            Projection(
                "chunks",
                "chunks",
                "masked",
                others(len(WORDS)) * (sizes / sizes[:, None]) ** parameters.masking,
            ),
        ],
    )
