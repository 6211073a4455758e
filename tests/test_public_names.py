"""Names that users' programs depend on, and names that no import checks."""

import dataclasses
import gc
import re
from pathlib import Path
from pkgutil import resolve_name

import pytest

from spiking.cli.app import COMMANDS
from spiking.experiment import DeferredFunction
from spiking.registry import list_experiments

ROOT = Path(__file__).parents[1]

# What a released README, manual or example shows. Removing a name needs an upgrade step in CHANGELOG.md.
DOCUMENTED_NAMES = {
    "spiking": "run rerun sweep compare load analysis Run Spikes Trace build_network simulate fit "
    "describe export reproduce list_experiments analyze_recording score_spatial",
    "spiking:Run": "experiment seed form parameters conditions metrics weights versions timing "
    "save to_neo plot",
    "spiking:Spikes": "cells times window size during rates",
    "spiking:Rates": "values window unit",
    "spiking:Trace": "values start step unit times window during",
    "spiking.analysis": "band_power coherence correlation_matrix correlogram_matrix cross_correlogram "
    "current_source_density find_bursts find_rhythm golomb_chi mean_correlation multi_unit_activity "
    "multi_unit_correlation multitaper phase_amplitude_coupling phase_locking population_locking "
    "population_rate rate_agreement repair score_cells spectral_granger spectrogram spike_field_coherence "
    "sttc sttc_matrix welch",
    "spiking.analysis:Agreement": "r_squared slope bias_hz error_hz ceiling floor_hz",
    "spiking.analysis:Estimate": "value p_value interval reason",
    "spiking.analysis:Locking": "plv ppc phases p_value",
    "spiking.analysis:Rhythm": "peak_hz band p_value reason",
    "spiking.analysis.overview": "overview",
    "spiking.analysis.overview:Overview": "metrics",
    "spiking.claims": "Check Claim Setup above below",
    "spiking.claims:Claim": "id kind statement source checks control",
    "spiking.claims:Setup": "but",
    "spiking.comparison": "COLUMNS",
    "spiking.comparison:Comparison": "metrics by_population rows save",
    "spiking.device.dense": "DenseSynapses",
    "spiking.device.projection": "Projection",
    "spiking.errors": "SimulationError",
    "spiking.experiment": "Counterpart Experiment Model Outcome deferred",
    "spiking.experiment:Experiment": "name summary parameters forms measure report read_input starts_from "
    "tables counterpart citation",
    "spiking.experiment:Model": "title citation",
    "spiking.io.recording": "read_recording",
    "spiking.io.tracking": "read_path",
    "spiking.job:Job": "parameters seed form input start but program stream rng blocks trained",
    "spiking.network": "Epoch Protocol StateRecorder FieldRecorder",
    "spiking.network:Network": "populations projections inputs scale remove_projection add_projection "
    "replace_projection shuffle_projection to_brian2",
    "spiking.simulation.simulator": "Simulator Trial",
    "spiking.workflows.fit_result:Fit": "parameters metrics",
    "spiking.parameters": "Parameters published calibrated chosen",
    "spiking.parameters:Parameters": "result_bytes si",
    "spiking.plots.report": "Panel Report",
    "spiking.plots.rhythm": "plot_phase_histogram plot_raster plot_spectrum",
    "spiking.plots.style": "figure",
    "spiking.result:Recording": "spikes rates traces epochs",
    "spiking.signals": "Metrics",
    "spiking.workflows.sweep:Sweep": "table save get_run robustness",
    "networks.circuits.parts": "Circuit CircuitParameters Epoch Layer Projection Simulator Trial choice gate "
    "instar mean_hz others shunting",
    "networks.circuits.parts:Simulator": "present",
    "networks.circuits.parts:Trial": "run learned recording",
}


@pytest.mark.parametrize("owner_name", DOCUMENTED_NAMES)
def test_documented_names_exist(owner_name):
    owner = resolve_name(owner_name)
    fields = {field.name for field in dataclasses.fields(owner)} if dataclasses.is_dataclass(owner) else ()
    names = DOCUMENTED_NAMES[owner_name].split()
    assert [name for name in names if name not in fields and not hasattr(owner, name)] == []


def test_functions_referenced_by_strings_resolve():
    assert list_experiments()  # their registration composes further names
    sources = [
        path.read_text() for package in ("spiking", "networks") for path in ROOT.glob(f"{package}/**/*.py")
    ]
    literal = re.findall(r'"((?:spiking|networks)\.[\w.]+:\w+)"', "\n".join(sources))
    gc.unfreeze()  # gc.get_objects() omits the objects that conftest.py froze
    composed = [each.deferred_name for each in gc.get_objects() if type(each) is DeferredFunction]
    gc.freeze()
    composed = [name for name in composed if name.startswith(("spiking.", "networks."))]
    assert "networks.smart.equations:build_objects" in literal
    assert "networks.circuits.art.protocol:simulate" in composed
    for name in {*literal, *composed, *(f"spiking.cli.{command}:command" for command in COMMANDS)}:
        assert callable(resolve_name(name)), name


@pytest.mark.parametrize("package", ["spiking", "spiking.analysis"])
def test_lazy_exports_resolve(package):
    module = resolve_name(package)
    assert [name for name in module.__all__ if not hasattr(module, name)] == []
