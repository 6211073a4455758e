import pytest

import spiking


@pytest.fixture(scope="session")
def small_parameters():
    """Training parameters of a network that NumPy can simulate. Its tests share one compiled program."""
    return {"smap_side": 18, "gmap_side": 16, "radius_c": 2.2, "smap_radius_i": 5, "smap_radius_e_start": 3}


@pytest.fixture(scope="session")
def untrained_run(small_parameters):
    """The small network's random weights."""
    return spiking.run("pglissom.train", trials=0, **small_parameters)


@pytest.fixture(scope="session")
def trained_run():
    """The default network, after 12,000 of the 40,000 images."""
    return spiking.run("pglissom.train", trials=12_000)
