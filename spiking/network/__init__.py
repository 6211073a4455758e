"""Descriptions of networks, their edits, stimulus protocols and recorders. Nothing here imports Brian2."""

from spiking.network.connectivity import Connectivity
from spiking.network.description import InputPort, Population, Projection
from spiking.network.network import Network
from spiking.network.protocol import Epoch, Protocol
from spiking.network.recorders import FieldRecorder, Recorder, StateRecorder

__all__ = [
    "Connectivity",
    "Epoch",
    "FieldRecorder",
    "InputPort",
    "Network",
    "Population",
    "Projection",
    "Protocol",
    "Recorder",
    "StateRecorder",
]
