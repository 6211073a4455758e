"""Stores the calibration of SMART's reduced rate model. Run it if the default circuit or fit changes."""

import spiking
from networks.smart.rate.calibration import calibrate_network
from networks.smart.rate.coefficients import save_packaged_coefficients

if __name__ == "__main__":
    network = spiking.build_network("smart", form="rate", rate_model="refitted")
    save_packaged_coefficients(network, calibrate_network(network))
