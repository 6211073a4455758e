import pytest

import spiking


@pytest.fixture
def network(toy_lab):
    """Two populations of three integrators. Each spike of a adds 0.25 to its cell in b, 2 ms later."""
    return spiking.build_network("toy.integrators")
