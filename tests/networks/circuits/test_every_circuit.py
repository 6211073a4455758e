"""Properties of each registered circuit. ``spiking reproduce circuits`` runs all seeds and controls."""

import subprocess
import sys
from dataclasses import replace
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path

import pytest

import spiking
from networks.circuits import POOL_MODEL
from spiking.claims import Setup
from spiking.network import Epoch, StateRecorder
from spiking.plots.style import use_project_style
from spiking.workflows.rerun import describe_difference

PAGES = sorted(
    page
    for page in (Path(__file__).parents[3] / "docs" / "circuits").glob("*.md")
    if page.stem not in ("index", "cells")
)
parametrize_experiments = pytest.mark.parametrize("experiment", POOL_MODEL.experiments, ids=lambda e: e.name)


def select_claims(experiment):
    return [claim for claim in POOL_MODEL.claims if claim.id.startswith(f"{experiment.name}.")]


@parametrize_experiments
def test_rate_form_matches_closed_forms(experiment, get_default_run):
    run = get_default_run(experiment.name, "rate")
    assert run.metrics["closed_form_error"] < 0.001
    assert not any(recording.spikes for recording in run.conditions.values())


@parametrize_experiments
@pytest.mark.parametrize("form", ["spiking", "rate"])
def test_claim_checks_pass_at_defaults(experiment, form, get_default_run):
    checks = [check for claim in select_claims(experiment) for check in [*claim.checks, claim.control]]
    default_checks = [check for check in checks if check.runs == [Setup(experiment.name)]]
    results = [
        check.evaluate(lambda *_: get_default_run(experiment.name, form).metrics, [1])
        for check in default_checks
    ]
    assert len(results) >= 3
    assert [result for result in results if not result["passed"]] == []


@parametrize_experiments
def test_spike_counts_match_rate_form_and_not_lesioned_control(experiment, get_default_run):
    start = get_default_run(experiment.name, "spiking") if experiment.starts_from else None
    metrics = spiking.compare(experiment.name, trials=1, start=start).metrics
    assert metrics["lesioned.r_squared"] < 0.9 <= metrics["r_squared"]


def test_spikes_are_independent_of_earlier_runs_in_process(get_default_run):
    first = get_default_run("circuits.dipole", "spiking")
    spiking.run("circuits.competition", duration="0.1 s")
    assert describe_difference(first, spiking.run("circuits.dipole")) == ""


def test_error_decreases_with_pool_size():
    small, large = (spiking.compare("circuits.shunting", trials=1, pool=n).metrics for n in (25, 400))
    assert large["error_hz"] < small["error_hz"] / 2


@parametrize_experiments
@pytest.mark.parametrize("form", ["spiking", "rate"])
def test_report_draws_and_describes_every_metric(experiment, form, get_default_run):
    run = get_default_run(experiment.name, form)
    report = experiment.report(run, experiment.parameters.resolve())
    with use_project_style():
        figures = [panel.draw() for panel in report.panels]
    for figure in figures:
        assert figure.axes
        assert len({image.get_clim() for axes in figure.axes for image in axes.images}) <= 1
    assert ("law of large numbers" in report.lead) == (form == "spiking")
    assert [
        name for name in run.metrics if not any(fnmatchcase(name, pattern) for pattern in report.meanings)
    ] == []


@parametrize_experiments
def test_every_control_differs_from_its_checks(experiment):
    assert len(select_claims(experiment)) >= 3
    for claim in select_claims(experiment):
        assert claim.kind in ("verification", "fitted")
        assert all(replace(check, what="") != replace(claim.control, what="") for check in claim.checks)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_manual_shows_compiled_equations(page):
    module = import_module(f"networks.circuits.{page.stem.replace('-', '_')}.equations")
    blocks = [text for name, text in vars(module).items() if name.isupper() and " : 1" in str(text)]
    assert blocks
    assert [block for block in blocks if block.strip() not in page.read_text()] == []


def test_registration_imports_no_heavy_module():
    heavy_modules = "{'brian2', 'scipy', 'matplotlib', 'pandas', 'h5py'}"
    code = f"import sys, networks.circuits; print(sorted({heavy_modules} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@parametrize_experiments
@pytest.mark.parametrize("form", ["spiking", "rate"])
def test_every_listed_name_is_an_array_of_the_program(experiment, form):
    network = spiking.build_network(experiment.name, form=form)
    record = [
        StateRecorder(name, variable, [0])
        for name, each in network.populations.items()
        for variable in each.variables
    ]
    recording = spiking.simulate(
        network, [Epoch("2 ms", dict.fromkeys(network.inputs, 0.25))], record=record
    )["trial-1"]
    for name in network.inputs.keys() - {"cells.v"}:
        assert recording.traces[name].values[0, 0] == 0.25
    assert {recorder.name for recorder in record} <= recording.traces.keys()
