"""The cell and the synapse of Wang and Buzsáki (1996), under a steady current."""

from networks.rhythms.shared import protocol
from networks.rhythms.shared.connectivity import create_random_connectivity
from networks.rhythms.shared.parameters import SAMPLE_INTERVAL_S
from networks.rhythms.wang_buzsaki.parameters import VOLTAGE_INTERVAL_S, WangBuzsaki
from spiking.cells import Cell, Input, Receptor, Saturation, Uniform, create_cell_network, create_population
from spiking.experiment import Outcome
from spiking.job import Job
from spiking.network import Network, Projection, StateRecorder

CELL = """
dv/dt = (I_app + I_offset - I_Na - I_K - I_L - g_syn*(v - E_syn))/(1*uF/cm**2) : volt
I_Na = 35*msiemens/cm**2*m**3*h*(v - 55*mV) : amp/meter**2
I_K = 9*msiemens/cm**2*n**4*(v + 90*mV) : amp/meter**2
I_L = 0.1*msiemens/cm**2*(v + 65*mV) : amp/meter**2
m = alpha_m/(alpha_m + beta_m) : 1
dh/dt = 5*(alpha_h*(1 - h) - beta_h*h)/ms : 1
dn/dt = 5*(alpha_n*(1 - n) - beta_n*n)/ms : 1
alpha_m = 1/exprel(-(v + 35*mV)/(10*mV)) : 1
beta_m = 4*exp(-(v + 60*mV)/(18*mV)) : 1
alpha_h = 0.07*exp(-(v + 58*mV)/(20*mV)) : 1
beta_h = 1/(1 + exp(-(v + 28*mV)/(10*mV))) : 1
alpha_n = 0.1/exprel(-(v + 34*mV)/(10*mV)) : 1
beta_n = 0.125*exp(-(v + 44*mV)/(80*mV)) : 1
I_app : amp/meter**2
I_offset : amp/meter**2 (constant)
E_syn : volt (constant)
"""
OPENING_RATE = "12/ms/(1 + exp(-v/(2*mV)))"
OPENED_FRACTION = 0.99
"""1 - exp(-integral of the opening rate) over an isolated cell's spike. Only the rate form uses it."""
MIN_CURRENT_RANGE = 0.025
"""In A/m^2. The transfer function is measured up to this current, or to twice the applied one."""


def build_network(job: Job[WangBuzsaki]) -> Network:
    parameters = job.parameters
    size, probability, current = (
        parameters.cell_count,
        parameters.connection_probability,
        parameters.si("current"),
    )
    cell = Cell(
        CELL,
        "v > -20*mV",
        refractory="v > -20*mV",
        method="rk2",
        constants={
            "I_offset": job.rng("currents").normal(0, parameters.si("current_sd"), size),
            "E_syn": parameters.si("E_syn"),
        },
        # Equal initial voltages would give false synchrony. The gates start at their resting values.
        initial={"v": Uniform(-0.07, -0.05), "h": 0.78, "n": 0.09},
        receptors=[Receptor("gaba", "g_syn", "siemens/meter**2")],
        inputs=[Input("current", "I_app", "A/m^2", (0, max(MIN_CURRENT_RANGE, 2 * current)), current)],
        variables={"v": "V", "h": "", "n": ""},
    )
    projection = Projection(
        "i",
        "i",
        "gaba",
        create_random_connectivity(size, probability, job.stream("wiring")),
        parameters.g_syn / (probability * size),
        "mS/cm^2",
        decay=parameters.si("tau_d"),
        details=Saturation(OPENED_FRACTION, OPENING_RATE),
    )
    return create_cell_network(
        [create_population("i", size, cell)],
        [projection],
        parameters,
        form=job.form,
        time_step=parameters.si("dt"),
        sample_interval=SAMPLE_INTERVAL_S,
    )


def simulate(job: Job[WangBuzsaki]) -> Outcome:
    voltages = [StateRecorder("i", "v", interval=VOLTAGE_INTERVAL_S)] if job.form == "spiking" else []
    return protocol.simulate(job, voltages)
