"""The inputs of scaling.py, and a call of each measure on them. Scale 1 is the usual size."""

from functools import cached_property

import numpy as np

import spiking
from spiking import analysis
from spiking.analysis.spatial import orientation
from spiking.result import Recording, Run
from spiking.signals import Spikes, Trace

CELLS, RATE_HZ, SECONDS = 100, 5, 600
MAP_CELLS = 40
FILES = ("spikes.csv", "few.csv", "many.csv", "grid_cells.csv", "path.csv", "lfp.npy", "saved")


class Inputs:
    """The inputs at one scale. Each is created on first use, from its own seed."""

    def __init__(self, scale, folder):
        self.scale, self.seconds, self.folder = scale, SECONDS * scale, folder

    def _draw_spikes(self, cells, seconds, rate_hz):
        rng = np.random.default_rng(1)
        times = np.sort(rng.uniform(0, seconds, 2 * cells * rate_hz * seconds)).round(4)
        times = times[rng.uniform(0, 2, len(times)) < 1 + 0.5 * np.cos(2 * np.pi * 40 * times)]
        times = times[times < seconds]
        return Spikes(rng.integers(cells, size=len(times)), times, (0, seconds), cells)

    @cached_property
    def spikes(self):
        return self._draw_spikes(CELLS, self.seconds, RATE_HZ)

    @cached_property
    def few(self):
        return self._draw_spikes(8, self.seconds, 40)

    @cached_property
    def many(self):
        return self._draw_spikes(CELLS * self.scale, SECONDS, RATE_HZ)

    @cached_property
    def halves(self):
        return [self.spikes.select_cells(range(first, CELLS, 2)) for first in (0, 1)]

    @cached_property
    def probe(self):
        noise = np.random.default_rng(2).normal(size=(4, 1000 * self.seconds))
        return Trace(noise + np.cos(2 * np.pi * 40 * np.arange(noise.shape[1]) / 1000), 0, 0.001, "uV")

    @cached_property
    def fields(self):
        return [Trace(row, 0, 0.001, "uV") for row in self.probe.values[:2]]

    @property
    def field(self):
        return self.fields[0]

    @cached_property
    def spectrum(self):
        return analysis.welch(self.fields[0])

    @cached_property
    def phases(self):
        return 2 * np.pi * 40 * self.spikes.times

    @cached_property
    def counts(self):
        return np.random.default_rng(3).poisson(
            np.arange(CELLS * self.scale) % 30, (10, 20, CELLS * self.scale)
        )

    @cached_property
    def tracked(self):
        times = np.arange(50 * self.seconds) / 50
        return times, np.abs(np.outer(times, [15.0, 9.27]) % 200 - 100)

    @cached_property
    def path(self):
        return analysis.repair(*Inputs(1, self.folder).tracked)

    @cached_property
    def arena(self):
        return analysis.Arena.from_positions(self.path.xy)

    @cached_property
    def grid_cells(self):
        rng, trains = np.random.default_rng(4), []
        for spacing in rng.uniform(25, 70, MAP_CELLS * self.scale):
            waves = np.exp(1j * (rng.uniform(0, np.pi) + np.radians([0, 60, 120]))) * 7.26 / spacing
            phases = (self.path.xy + rng.uniform(0, 100, 2)) @ [waves.real, waves.imag]
            rates = 0.5 + 20 * np.maximum(np.cos(phases).mean(axis=1), 0)
            trains.append(self.path.times[rng.random(len(rates)) < rates / 50])
        return analysis.as_spikes(trains, (0, SECONDS))

    @cached_property
    def maps(self):
        return analysis.compute_rate_maps(self.grid_cells, self.path, self.arena)

    @cached_property
    def responses(self):
        side = round(100 * self.scale**0.5)
        return np.random.default_rng(5).random((8, side, side))

    @cached_property
    def run(self):
        return Run(
            "test", 1, "spiking", {}, {"a": Recording({"e": self.spikes}, traces={"lfp": self.fields[0]})}
        )

    @property
    def saved(self):
        return self.file("saved")

    def file(self, name):
        """Return the path of a command's input file, and write it on first use."""
        if (file := self.folder / name).exists():
            return file
        if name == "saved":
            self.run.save(file)
        elif name == "lfp.npy":
            np.save(file, self.probe.values)
        elif name == "path.csv":
            table = np.c_[self.path.times, self.path.xy]
            np.savetxt(file, table, "%.2f", ",", header="time_s,x_cm,y_cm", comments="")
        else:
            spikes = getattr(self, file.stem)
            pairs = zip(spikes.cells.tolist(), spikes.times.round(4).tolist(), strict=True)
            file.write_text("cell,time_s\n" + "".join(f"{cell},{time}\n" for cell, time in pairs))
        return file


def create_workload(name, *specifications, **options):
    """Return a function of ``analysis`` and its argument generator.

    A string in ``specifications`` names an attribute of `Inputs`, and a leading ``*`` unpacks it.
    """

    def generate_arguments(inputs):
        for specification in specifications:
            if isinstance(specification, str):
                value = getattr(inputs, specification.lstrip("*"))
                yield from value if specification.startswith("*") else [value]
            else:
                yield specification

    return lambda *values: getattr(analysis, name)(*values, **options), generate_arguments


GAMMA = (35, 45)
SPIKE_MEASURES = """as_spikes population_rate welch multitaper spectrogram find_rhythm mean_correlation
    golomb_chi sttc correlation_matrix correlogram_matrix sttc_matrix measure_theta_modulation"""
LONGER = {
    **{name: create_workload(name, "spikes") for name in SPIKE_MEASURES.split()},
    "sttc, 8 cells at 40 Hz": create_workload("sttc", "few"),
    **{
        f"{name}, field": create_workload(name, "probe") for name in ("as_trace", "find_rhythm", "golomb_chi")
    },
    **{name: create_workload(name, "*halves") for name in ("cross_correlogram", "multi_unit_correlation")},
    **{name: create_workload(name, "*fields") for name in ("coherence", "spectral_granger")},
    **{
        name: create_workload(name, "phases")
        for name in ("compute_pairwise_phase_consistency", "compute_phase_locking_value")
    },
    **{name: create_workload(name, "spikes", GAMMA) for name in ("find_bursts", "population_locking")},
    "multi_unit_activity": create_workload("multi_unit_activity", "spikes", np.arange(CELLS).reshape(4, -1)),
    "band_power": create_workload("band_power", "spectrum", GAMMA),
    "phase_locking": create_workload("phase_locking", "spikes", "field", GAMMA),
    "spike_field_coherence": create_workload("spike_field_coherence", "spikes", "field"),
    "phase_amplitude_coupling": create_workload("phase_amplitude_coupling", "field"),
    "current_source_density": create_workload("current_source_density", "probe", np.arange(4) * 1e-4),
    "repair": create_workload("repair", "*tracked"),
    "Run.to_neo": (Run.to_neo, lambda inputs: [inputs.run]),
    "spiking.load": (spiking.load, lambda inputs: [inputs.saved]),
}
WIDER = {
    **{
        f"{name}, cells": create_workload(name, "many")
        for name in ("correlation_matrix", "correlogram_matrix", "sttc")
    },
    "rate_agreement": (analysis.rate_agreement, lambda inputs: [inputs.counts[0], inputs.counts]),
    "compute_rate_maps": create_workload("compute_rate_maps", "grid_cells", "path", "arena"),
    "compute_autocorrelograms": create_workload("compute_autocorrelograms", "maps"),
    "fit_lattice": (
        lambda maps: [analysis.fit_lattice(rate_map, 2.5) for rate_map in maps],
        lambda inputs: [inputs.maps],
    ),
    "compute_stability": create_workload("compute_stability", "maps", "maps"),
    "compute_spatial_information": create_workload("compute_spatial_information", "maps", np.ones((40, 40))),
    "score_cells, 20 shuffles": create_workload("score_cells", "grid_cells", "path", shuffles=20),
    "orientation.pinwheel_density": (
        lambda responses: orientation.compute_pinwheel_density(
            orientation.compute_orientation_map(responses, np.arange(8) * np.pi / 8)
        ),
        lambda inputs: [inputs.responses],
    ),
}
