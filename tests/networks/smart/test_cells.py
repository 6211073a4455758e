"""``smart.cells``: depletion against its recursion, and the firing modes of single cells."""

import numpy as np
import pytest

import spiking
from networks.smart.experiments.cells.measures import measure_potentials
from networks.smart.experiments.cells.protocol import DEPLETIONS


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return spiking.run("smart.cells", noise=0, out=tmp_path_factory.mktemp("cells") / "run")


@pytest.mark.parametrize("name", DEPLETIONS)
@pytest.mark.parametrize("cell", [0, 1])
def test_release_follows_depletion_recursion(run, name, cell):
    fraction, recovery = DEPLETIONS[name]
    times, amplitudes = measure_potentials(run["cells"], name, cell)
    released = [1.0]
    for interval in np.diff(times):
        released.append(1 - (1 - released[-1] * (1 - fraction)) * np.exp(-1000 * interval / recovery))
    assert len(times) >= 7
    np.testing.assert_allclose(amplitudes, released, atol=0.03)  # the potential is not quite linear


def test_relay_bursts_only_when_hyperpolarised(run):
    assert run.metrics["hyperpolarised.burst_spikes"] >= 2
    assert run.metrics["hyperpolarised.late_spikes"] == run.metrics["depolarised.burst_spikes"] == 0
    assert run.metrics["depolarised.late_spikes"] >= 5


def test_layer_5_dendrite_fires_before_soma(run):
    assert 0 < run.metrics["l5.dendritic_lead_ms"] < 2


def test_acetylcholine_reduces_adaptation(run):
    counts = np.bincount(run["cells"].spikes["adapting.l5"].cells)
    assert counts[0] < counts[1] < counts[2]
