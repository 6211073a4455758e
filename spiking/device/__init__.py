"""Importing this package registers the tuned device, for ``set_device("spiking")``."""

from brian2.devices.device import all_devices

from spiking.device import exponential_euler, gsl, samplers
from spiking.device.code_object import SpikingCodeObject
from spiking.device.device import SpikingDevice

all_devices["spiking"] = SpikingDevice()
exponential_euler.register_state_updater()
gsl.enable_gsl(SpikingDevice)
samplers.register_samplers(SpikingCodeObject)
