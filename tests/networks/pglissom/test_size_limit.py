"""Invalid and oversized runs are refused before training or compiling."""

import numpy as np
import pytest

import spiking
from networks.pglissom.viewing import size_limit
from spiking.errors import InputError
from spiking.job import Job
from spiking.workflows.prepare import prepare_job

LONG_RUN = {"trials": 10, "steps": 20_000}
RUNAWAY_MESSAGE = r"limit .* [1-4],\d{3} cells fire in each step; reduce trials=10 or steps=20000"
INVALID_SETTINGS = [
    ({"trials": 1000}, "200,000 steps"),
    ({"spacing": 12}, "do not fit"),
    (LONG_RUN | {"gmap_gain_e": 50}, RUNAWAY_MESSAGE),
]


@pytest.fixture
def forbid_simulation(monkeypatch):
    def fail(*arguments, **keywords):
        pytest.fail("Training or compiling started before the refusal.")

    monkeypatch.setattr(Job, "trained", fail)
    monkeypatch.setattr(Job, "program", fail)


@pytest.mark.usefixtures("forbid_simulation")
class TestRefusalPrecedesSimulation:
    @pytest.mark.parametrize(("settings", "message"), INVALID_SETTINGS)
    def test_run(self, settings, message):
        with pytest.raises(InputError, match=message):
            spiking.run("pglissom.integration", **settings)

    @pytest.mark.parametrize(("settings", "message"), INVALID_SETTINGS)
    def test_compare(self, settings, message):
        with pytest.raises(InputError, match=message):
            spiking.compare("pglissom.integration", settings=settings)

    @pytest.mark.parametrize("experiment", ["segmentation", "completion", "hemifields"])
    @pytest.mark.parametrize(
        "cause", [{"gmap_gain_e": 50}, {"gmap_noise": 1}, {"scale.gmap:gmap:excitatory.weight": 120}]
    )
    def test_runaway_firing(self, experiment, cause):
        with pytest.raises(InputError, match=RUNAWAY_MESSAGE):
            spiking.run(f"pglissom.{experiment}", **LONG_RUN, **cause)

    def test_growing_training_radius(self):
        with pytest.raises(InputError, match="can only shrink"):
            spiking.run("pglissom.train", smap_radius_e=3)


@pytest.mark.parametrize("firing", ["bursts", "single-spikes"])
def test_longest_run_with_default_dynamics_is_accepted(firing):
    job = prepare_job("pglissom.completion", {"trials": 400, "firing": firing})
    size_limit.check_estimated_size(job, job.create_simulator(), condition_count=8)
    assert 0 < size_limit.estimate_firing_fractions(job.build_network())["gmap"] < 0.01


@pytest.mark.parametrize("kappa", [0, 4])
def test_estimate_matches_refractory_limit_under_saturating_input(kappa):
    network = spiking.build_network("pglissom", gmap_gain_e=100, decay_e=0.001, gmap_kappa=kappa)
    fraction = size_limit.estimate_firing_fractions(network)["gmap"]
    assert fraction == pytest.approx(1 / (kappa + 1), rel=0.02)


def test_pilot_run_refuses_firing_that_the_estimate_misses(untrained_run):
    """A bright image drives every cell, whereas the estimate assumes one element."""
    job = prepare_job(
        "pglissom.integration", LONG_RUN | {"gmap_gain_i": 0, "gmap_gain_e": 0}, start=untrained_run
    )
    size_limit.check_estimated_size(job, job.create_simulator(), condition_count=8)
    with pytest.raises(InputError, match=r"limit .* \d{3} cells fire in each step"):
        size_limit.check_measured_size(job, job.create_simulator(), np.ones((8, 46, 46)))
