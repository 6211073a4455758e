"""The classic networks of scripts/baselines/classic, and the peers that run each of them."""

from typing import NamedTuple

GENN, ANNARCHY, NEST = "GeNN, CPU", "ANNarchy, fast-math", "NEST"
PEER_SCRIPTS = {GENN: "run_genn.py", ANNARCHY: "run_annarchy.py", NEST: "run_nest.py"}


class Network(NamedTuple):
    title: str
    peers: tuple[str, ...]
    """The peers with a port in scripts/baselines/peers."""
    note: str = "no port"
    """Why the other peers are absent."""


TUNING_NETWORKS = {
    "brunel": Network("Brunel 2000", (GENN, ANNARCHY, NEST)),
    "vogels-2011": Network("Vogels 2011", (GENN, ANNARCHY, NEST)),
    "vogels-abbott": Network("Vogels-Abbott 2005", (GENN, ANNARCHY)),
    "wang-2002": Network("Wang 2002", (GENN,)),
    "brunel-wang-2001": Network("Brunel-Wang 2001", (GENN,)),
    "stdp": Network("Song 2000, STDP", (GENN,)),
    "short-term-plasticity": Network("Tsodyks-Markram synapses", (GENN,)),
    "compartmental": Network("Branched active cell", (), "no cable solver for these channels"),
}
HELD_OUT_NETWORKS = {
    "potjans-diesmann": Network("Held out: Potjans-Diesmann 2014, a tenth", (GENN,)),
    "synfire": Network("Held out: synfire chain", (GENN,)),
    "izhikevich-2006": Network("Held out: Izhikevich 2006", (GENN,)),
    "wang-buzsaki": Network("Held out: Wang-Buzsaki 1996, gap junctions", (GENN, ANNARCHY)),
}
NETWORKS = TUNING_NETWORKS | HELD_OUT_NETWORKS
