"""GRIDSmap, against its equations in NumPy."""

import numpy as np
import pytest

import spiking
from networks.gridplacemap.experiments.gridsmap import EXPERIMENT
from spiking.network import Epoch


@pytest.mark.parametrize(("weight_interval", "tolerance"), [("0 ms", 1e-9), ("100 ms", 0.05)])
def test_weights_match_reference(weight_interval, tolerance):
    network = spiking.build_network(EXPERIMENT.name, weight_interval=weight_interval)
    run = spiking.simulate(network, [Epoch("4 s")])
    w = start = network.projections["stripe:mec"].matrix.toarray()
    d, k = (a.ravel() for a in np.meshgrid(np.radians(range(-90, 90, 20)), range(4), indexing="ij"))
    v, z = np.zeros(50), np.ones(50)
    for x, y in run["trial-1"].traces["position"].values.T.repeat(10, axis=0):
        u = (x * np.cos(d) + y * np.sin(d) - 5 * k) % 20
        stripes = np.exp(-(np.minimum(u, 20 - u) ** 2) / (2 * (0.0884 * 20) ** 2))[:, None]
        output = v**2
        drive, others = (stripes * w).sum(0) + 17.5 * output, output.reshape(10, 5).sum(1).repeat(5) - output
        v = v + 0.02 * (-3 * v + (1 - v) * drive * z - (1.5 + v) * 1.5 * others)
        z = z + 0.02 * 0.4 * (1 - z - 0.2 * z * drive**2)
        w = w + 0.002 * 0.025 * output * (stripes * (2 - w.sum(0)) - w * (stripes.sum() - stripes))
    assert np.linalg.norm(run.weights["entorhinal"][0] - w) < tolerance * np.linalg.norm(w - start)


def test_hexagonal_grids_are_learned():
    run = spiking.run(EXPERIMENT.name, score_every=5)
    assert run.metrics["mec.grid_cells"] > 25 and run.metrics["mec.square_cells"] < 10
    assert run.metrics["mec.spacing_cm"] == pytest.approx(23.1, abs=1)
    EXPERIMENT.report(run, EXPERIMENT.parameters.resolve()).panels[1].draw()
