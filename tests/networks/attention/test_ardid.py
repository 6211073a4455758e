import numpy as np
import pytest

import spiking
from networks.attention.ardid.equations import compute_distant_footprint, compute_local_footprint
from spiking.errors import InputError


def test_footprints_have_a_mean_of_one():
    for footprint in compute_local_footprint(), compute_distant_footprint(36), compute_distant_footprint(72):
        assert footprint.mean(0) == pytest.approx(1, abs=0.013) and np.allclose(footprint, footprint.T)


def test_cue_is_remembered_and_modulates_mt(tmp_path):
    metrics = spiking.run("attention.ardid", conditions="cue", duration="1 s", out=tmp_path / "run").metrics
    assert metrics["attended.memory_hz"] > 30 and metrics["unattended.memory_hz"] < 5
    assert metrics["gain.0"] > 1.15 and metrics["gain.180"] < 0.9
    assert (tmp_path / "run" / "coherence.png").exists()


def test_cells_must_fill_the_columns():
    with pytest.raises(InputError, match="multiple of 256"):
        spiking.run("attention.ardid", cells=1000)
