"""Networks of cells given by their equations, and the rate form that is derived from any of them.

Nothing here imports Brian2 until a program is compiled. docs/derived-rates.md shows how to use it.
"""

from spiking.cells.connectivity import ColumnConnectivity
from spiking.cells.description import Cell, Depression, Drive, Input, Receptor, Saturation, Uniform
from spiking.cells.kinetics import compute_waveform_area
from spiking.cells.network import create_cell_network, create_population, derive_rate_form
from spiking.cells.responses import compute_column_rates, compute_response, predict_open_loop

__all__ = [
    "Cell",
    "ColumnConnectivity",
    "Depression",
    "Drive",
    "Input",
    "Receptor",
    "Saturation",
    "Uniform",
    "compute_column_rates",
    "compute_response",
    "compute_waveform_area",
    "create_cell_network",
    "create_population",
    "derive_rate_form",
    "predict_open_loop",
]
