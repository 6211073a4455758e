"""The network of Brunel (2000), and the interneurons of Brunel and Wang (2003), under Poisson drive."""

from networks.rhythms.brunel.parameters import (
    CELLS_PER_INPUT,
    JUMP,
    REFRACTORY,
    RESET,
    TAU,
    THRESHOLD,
    Brunel,
)
from networks.rhythms.shared.connectivity import create_random_connectivity
from networks.rhythms.shared.parameters import SAMPLE_INTERVAL_S
from networks.rhythms.shared.protocol import DRIVE_FACTORS, simulate
from spiking.cells import (
    Cell,
    ColumnConnectivity,
    Drive,
    Receptor,
    Uniform,
    compute_waveform_area,
    create_cell_network,
    create_population,
)
from spiking.job import Job
from spiking.network import Network, Projection

__all__ = ["build_network", "simulate"]

INTERNEURON = (
    "dv/dt = (-20*nS*(v + 70*mV) - g_ampa*v - g_gaba*(v + 70*mV))/(0.2*nF) : volt (unless refractory)"
)
CONNECTION_PROBABILITY = 0.2
AMPA_RISE_S, AMPA_DECAY_S = 0.5e-3, 2e-3
AMPA_AREA, GABA_AREA = 0.4e-9 * 0.01, 4e-9 * 0.01
"""The integral of one spike's conductance in S s: 0.4 or 4 nS, times the membrane time constant."""
RATE_TIME_CONSTANT_S, RATE_STEP_S = 1e-3, 1e-4
"""Noisy leaky cells follow their input much faster than their membrane does."""


def build_network(job: Job[Brunel]) -> Network:
    parameters = job.parameters
    cell, projections = (_describe_brunel if parameters.variant == "brunel" else _describe_brunel_wang)(job)
    return create_cell_network(
        [create_population(name, size, cell) for name, size in parameters.get_sizes().items()],
        projections,
        parameters,
        form=job.form,
        time_step=parameters.si("dt"),
        rate_step=RATE_STEP_S,
        sample_interval=SAMPLE_INTERVAL_S,
    )


def _describe_brunel(job: Job[Brunel]) -> tuple[Cell, list[Projection]]:
    parameters = job.parameters
    sizes, drive = parameters.get_sizes(), parameters.si("drive")
    cell = Cell(
        f"dv/dt = -v/({TAU}*second) : volt (unless refractory)",
        f"v > {THRESHOLD}*volt",
        f"v = {RESET}*volt",
        f"{REFRACTORY}*second",
        method="exact",
        initial={"v": Uniform(0, THRESHOLD)},
        receptors=[Receptor(name, "v", "volt", is_instant=True) for name in ("excitation", "inhibition")],
        drives=[Drive("drive", "excitation", drive, JUMP, max_rate=max(DRIVE_FACTORS) * drive)],
        variables={"v": "V"},
        rate_time_constant=RATE_TIME_CONSTANT_S,
    )
    synapses = {"e": ("excitation", 1000 * JUMP), "i": ("inhibition", -1000 * JUMP * parameters.g)}
    return cell, [
        Projection(
            source,
            target,
            receptor,
            ColumnConnectivity(
                1,
                (sizes[source], sizes[target]),
                sizes[source] // CELLS_PER_INPUT,
                job.stream(source, target),
            ),
            weight,
            "mV",
            parameters.si("delay"),
        )
        for source, (receptor, weight) in synapses.items()
        for target in sizes
    ]


def _describe_brunel_wang(job: Job[Brunel]) -> tuple[Cell, list[Projection]]:
    parameters = job.parameters
    drive, rise, decay = (parameters.si(name) for name in ("drive", "gaba_rise", "gaba_decay"))
    peak = AMPA_AREA / compute_waveform_area(AMPA_RISE_S, AMPA_DECAY_S)
    cell = Cell(
        INTERNEURON,
        "v > -52*mV",
        "v = -59*mV",
        "1*ms",
        initial={"v": Uniform(-0.07, -0.052)},
        receptors=[Receptor(name, f"g_{name}") for name in ("ampa", "gaba")],
        drives=[
            Drive(
                "drive", "ampa", drive, peak, AMPA_RISE_S, AMPA_DECAY_S, max_rate=max(DRIVE_FACTORS) * drive
            )
        ],
        variables={"v": "V"},
        rate_time_constant=RATE_TIME_CONSTANT_S,
    )
    connectivity = create_random_connectivity(
        parameters.cell_count, CONNECTION_PROBABILITY, job.stream("i", "i")
    )
    weight = 1e9 * GABA_AREA / compute_waveform_area(rise, decay)
    return cell, [
        Projection("i", "i", "gaba", connectivity, weight, "nS", parameters.si("delay"), rise, decay)
    ]
