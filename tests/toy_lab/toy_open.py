"""The smallest model with the open interface. Its cells integrate their input perfectly."""

import numpy as np

from spiking.experiment import Experiment, Outcome
from spiking.network import Connectivity, Epoch, InputPort, Network, Population, Projection
from spiking.network.connectivity import get_source_indices
from spiking.parameters import Parameters, chosen
from spiking.result import Recording
from spiking.signals import Rates, Spikes, Trace
from spiking.simulation.lowering import ArrayPacker, Lowering, Measurement
from spiking.simulation.session import Assignment, Probe

SIZE = 3
CELLS = {"a": np.arange(SIZE), "b": SIZE + np.arange(SIZE)}


class Integrators(Parameters):
    kick: float = chosen(0.25, "", "What a spike of a adds to its cell in b.", within=(0, 2))
    jitter: float = chosen(0, "", "The largest random value after a spike.", within=(0, 0.5))


def build_network(job):
    variables = {"x": "", "drive": "Hz", "square": ""}
    positions = np.column_stack([np.arange(SIZE), np.zeros(SIZE)])
    return Network.create(
        [Population(name, SIZE, variables, {"kick": [""]}, positions) for name in CELLS],
        [Projection("a", "b", "kick", Connectivity(np.eye(SIZE)), job.parameters.kick, delay=0.002)],
        [InputPort(f"{name}.drive", (SIZE,), "Hz", limits=(-1e3, 1e3)) for name in CELLS],
        parameters=job.parameters,
        form=job.form,
        lowering=IntegratorLowering if job.form == "spiking" else RateLowering,
        time_step=1e-4,
        field_areas=["all"],
        bytes_per_second=1e3,
    )


class IntegratorLowering(Lowering):
    builder = "toy_network:build_integrators"

    def __init__(self, network):
        super().__init__(network)
        packer = ArrayPacker()
        packer.append("synapses", 0, i=0, j=0)
        for projection in network.projections.values():
            matrix = projection.matrix
            sources, targets = CELLS[projection.source], CELLS[projection.target]
            ends = {"i": sources[get_source_indices(matrix)], "j": targets[matrix.indices]}
            packer.append("synapses", matrix.nnz, **ends, w=projection.weight * matrix.data)
            packer.append("synapses_pre", matrix.nnz, delay=projection.delay)
        self.structure = {"size": 2 * SIZE}
        self.arrays = packer.concatenate() | {
            "defaultclock.dt": network.time_step,
            "cells.jitter": network.parameters.jitter,
        }

    def run(self, trial, timeline):
        assignments = [
            Assignment("cells.drive", CELLS[name.removesuffix(".drive")], series.times, series.values)
            for name, series in timeline.inputs.items()
        ]
        trial.append(
            trial.advance(timeline.duration, outputs=["spikes.i", "spikes.t"], assignments=assignments)
        )

    def collect(self, trial):
        times = trial.start + trial.concatenate("spikes.t")
        spikes = Spikes(trial.concatenate("spikes.i"), times, trial.window, 2 * SIZE)
        return Recording({name: spikes.select_cells(cells) for name, cells in CELLS.items()})

    def lower_recorder(self, recorder):
        cells = CELLS[recorder.population][list(recorder.cells)]
        if recorder.variable == "square":
            return Measurement([Probe("cells.x", cells)], np.square)
        return Measurement([Probe(f"cells.{recorder.variable}", cells)])

    def lower_field_recorder(self, recorder):
        return Measurement([Probe("cells.drive", np.arange(2 * SIZE), rows=0, is_average=True)])


class RateLowering(IntegratorLowering):
    """The exact rates of constant drives, for projections from a to b. It runs no program."""

    def run(self, trial, timeline):
        for epoch in timeline.protocol.epochs:
            drive = np.broadcast_to(epoch.inputs.get("a.drive", 0.0), SIZE)
            follower = sum(each.weight * (drive @ each.matrix) for each in self.network.projections.values())
            samples = np.ones(round(epoch.duration / 0.01))
            trial.append({"a": np.outer(drive, samples), "b": np.outer(follower + 0 * drive, samples)})

    def collect(self, trial):
        traces = {name: Trace(trial.concatenate(name), trial.start, 0.01, "Hz") for name in CELLS}
        return Recording(
            rates={n: Rates(t.values.mean(1), trial.window) for n, t in traces.items()}, traces=traces
        )


def simulate(job):
    protocol = [Epoch("1 s", {"a.drive": "40 Hz"}, "driven")]
    return Outcome({"driven": job.create_simulator().present(protocol, job.stream("driven"))})


def compute_metrics(run, parameters):
    return {"b_hz": run["driven"].rates["b"].values.mean()}


def create_report(run, parameters):
    from spiking.plots.report import Report

    return Report("Integrators", "", [])


EXPERIMENT = Experiment(
    "toy.integrators",
    "One population kicks another.",
    Integrators,
    dict.fromkeys(("spiking", "rate"), simulate),
    compute_metrics,
    create_report,
    network=build_network,
)
