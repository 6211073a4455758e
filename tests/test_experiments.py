"""What every installed experiment owes its users."""

from dataclasses import replace

import cloudpickle
import pytest

import spiking
from spiking.errors import InputError
from spiking.job import Job
from spiking.registry import find_experiment, find_model, list_experiments, list_model_names
from spiking.simulation.resources import estimate_resources
from spiking.workflows.sweep_plan import plan_sweep


@pytest.mark.parametrize("experiment", list_experiments(), ids=lambda experiment: experiment.name)
def test_experiment_has_limits_and_refuses_an_oversized_run(experiment, refusal):
    parameters = experiment.parameters
    numbers = [name for name, field in parameters.model_fields.items() if field.annotation in (int, float)]
    assert [name for name in numbers if parameters.get_metadata(name).within is None] == []
    oversized = [f"{name}=1e9{unit}" for name, unit in [("duration", "s"), ("trials", "")] if name in numbers]
    assert oversized
    for setting in oversized:
        assert "past the limit" in refusal("run", experiment.name, "--set", setting)
    for size in ("quick", "full"):
        resolved = parameters.resolve({"size": size})
        assert parameters.resolve(resolved.serialize_values()) == resolved
        assert estimate_resources(resolved).memory < 8e9


@pytest.mark.parametrize("experiment", list_experiments(), ids=lambda experiment: experiment.name)
def test_experiment_can_be_sent_to_a_worker(experiment):
    assert cloudpickle.loads(cloudpickle.dumps(experiment)).name == experiment.name


@pytest.mark.parametrize("model", list_model_names())
def test_every_claim_names_runs_that_exist(model):
    claims = find_model(model).claims
    assert [claim.id for claim in claims if claim.kind is None] == []
    assert find_model(model).citation
    assert len({claim.id for claim in claims}) == len(claims)
    for setup in (run for claim in claims for check in [*claim.checks, claim.control] for run in check.runs):
        experiment = find_experiment(setup.experiment)
        experiment.parameters.resolve(setup.given)
        assert setup.form in (None, *experiment.forms)
        assert not setup.start or setup.start.experiment in experiment.starts_from


@pytest.mark.parametrize("experiment", list_experiments(), ids=lambda experiment: experiment.name)
def test_network_is_described_and_perturbed_without_compiling(experiment, monkeypatch):
    monkeypatch.delattr(Job, "program")
    for form in experiment.forms:
        network = spiking.build_network(experiment.name, form=form)
        assert network.form == form and next(iter(network.projections)) in str(network.projections)
        with pytest.raises(InputError, match="Unknown receptor or projection 'absent'"):
            spiking.run(experiment.name, form=form, scale={"absent.weight": 2})
    plan = plan_sweep(
        experiment.name, {}, {}, [1], form=None, input=None, start=None, perturb="10%", samples=8
    )
    assert len(plan.grid.valid_points) >= 4
    for point in plan.grid.valid_points.values():
        replace(plan.job, parameters=point).build_network()
