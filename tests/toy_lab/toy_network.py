"""Small networks with exact answers."""

from brian2 import (
    Network,
    NeuronGroup,
    SpikeGeneratorGroup,
    SpikeMonitor,
    StateMonitor,
    Synapses,
    TimedArray,
    ms,
)


def build_chain(size=3):
    """Scripted spikes raise counters through delayed synapses, and each counter also integrates a drive."""
    drive = TimedArray([0.0, 0.0], dt=10 * ms, name="drive")
    source = SpikeGeneratorGroup(size, [0], [0] * ms, name="source")
    equations = "dx/dt = (gain + drive(t))/second : 1\ngain : 1 (shared, constant)\nnoise : 1"
    cells = NeuronGroup(
        size,
        equations,
        threshold="x > 1",
        reset="x = 0",
        method="euler",
        name="cells",
        namespace={"drive": drive},
    )
    cells.noise = "rand()"
    links = Synapses(source, cells[1:], "w : 1", on_pre="x += w", name="links")
    links.connect(i=0, j=0)
    trace = StateMonitor(cells, "x", record=True, dt=1 * ms, name="trace")
    return Network(source, cells, links, trace, SpikeMonitor(cells, name="spikes"))


def build_integrators(size):
    equations = "dx/dt = drive : 1\ndrive : Hz\njitter : 1 (shared, constant)"
    cells = NeuronGroup(
        size,
        equations,
        threshold="x > 1 - 1e-9",
        reset="x += jitter*rand() - 1",
        method="euler",
        name="cells",
    )
    synapses = Synapses(cells, cells, "w : 1", on_pre="x += w", name="synapses")
    return Network(cells, synapses, SpikeMonitor(cells, name="spikes"))
