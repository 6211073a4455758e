import pytest

import spiking
from networks.gridplacemap.lowering import SpikingLowering


@pytest.fixture(scope="session")
def trained_run(tmp_path_factory):
    """Three trials of fast learning on the recorded path, as loaded from disk."""
    directory = tmp_path_factory.mktemp("gridplacemap") / "trained"
    spiking.run("gridplacemap.learn", trials=3).save(directory)
    return spiking.load(directory)


@pytest.fixture
def exact_transmission(monkeypatch):
    """Transmit every opening of an NMDA gate, however small."""
    monkeypatch.setattr(SpikingLowering, "negligible_signal", 0)


@pytest.fixture
def authors_time_step(monkeypatch):
    """Run the spiking form at a fixed step of 2 ms."""
    monkeypatch.setattr(SpikingLowering, "compute_stiffness", lambda *arguments: 1)
