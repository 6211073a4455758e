"""Benchmark 3 of Brette et al. 2007 (J Comput Neurosci 23:349), written as any Brian2 user would.

Usage: brette_hh.py DEVICE DIRECTORY [SECONDS [CELLS]]
The script is the same for each device.
"""

import json
import sys

import brian2 as b2
from brian2 import cm, ms, msiemens, mV, nS, second, siemens, ufarad, um
from devices import select_device

select_device(sys.argv[1], sys.argv[2])

area = 20000 * um**2
Cm = 1 * ufarad / cm**2 * area
gl = 5e-5 * siemens / cm**2 * area
g_na = 100 * msiemens / cm**2 * area
g_kd = 30 * msiemens / cm**2 * area
El, EK, ENa, VT = -60 * mV, -90 * mV, 50 * mV, -63 * mV
taue, taui = 5 * ms, 10 * ms
Ee, Ei = 0 * mV, -80 * mV
we, wi = 6 * nS, 67 * nS

equations = """
dv/dt = (gl*(El-v) + ge*(Ee-v) + gi*(Ei-v) - g_na*(m*m*m)*h*(v-ENa) - g_kd*(n*n*n*n)*(v-EK))/Cm : volt
dm/dt = alpha_m*(1-m) - beta_m*m : 1
dn/dt = alpha_n*(1-n) - beta_n*n : 1
dh/dt = alpha_h*(1-h) - beta_h*h : 1
dge/dt = -ge*(1./taue) : siemens
dgi/dt = -gi*(1./taui) : siemens
alpha_m = 0.32*(mV**-1)*4*mV/exprel((13*mV-v+VT)/(4*mV))/ms : Hz
beta_m = 0.28*(mV**-1)*5*mV/exprel((v-VT-40*mV)/(5*mV))/ms : Hz
alpha_h = 0.128*exp((17*mV-v+VT)/(18*mV))/ms : Hz
beta_h = 4./(1+exp((40*mV-v+VT)/(5*mV)))/ms : Hz
alpha_n = 0.032*(mV**-1)*5*mV/exprel((15*mV-v+VT)/(5*mV))/ms : Hz
beta_n = .5*exp((10*mV-v+VT)/(40*mV))/ms : Hz
"""
cell_count = int(sys.argv[4]) if len(sys.argv) > 4 else 4000
cells = b2.NeuronGroup(
    cell_count, equations, threshold="v>-20*mV", refractory=3 * ms, method="exponential_euler"
)
excitation = b2.Synapses(cells[: cell_count * 4 // 5], cells, on_pre="ge += we")
inhibition = b2.Synapses(cells[cell_count * 4 // 5 :], cells, on_pre="gi += wi")
excitation.connect(p=80 / cell_count)
inhibition.connect(p=80 / cell_count)
cells.v = "El + (randn()*5 - 5)*mV"
cells.ge = "(randn()*1.5 + 4)*10*nS"
cells.gi = "(randn()*12 + 20)*10*nS"
spikes = b2.SpikeMonitor(cells)

duration = float(sys.argv[3]) if len(sys.argv) > 3 else 1.0
b2.run(duration * second)

print(json.dumps({"spikes": len(spikes.t)}))
