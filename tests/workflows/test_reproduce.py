import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from networks.smart.parameters import Circuit
from spiking.claims import Check, Claim, Setup, above, at_least, below, between
from spiking.compilation import sources
from spiking.errors import InputError
from spiking.parallel import executor
from spiking.workflows import reproduce as reproduction
from spiking.workflows.perturbation import draw_calibrated_values

ONE = Setup("one")

LAB = """
from dataclasses import replace
import toy_model as toy
from spiking.claims import Setup, above
from spiking.experiment import Model

setup = Setup("lab.clocks", {"drive": "20 Hz"}, "rate")
claim = replace(toy.create_claim("", setup, above(19)), id="lab.faster", seeds=[7], kind="fitted")
MODEL = Model([replace(toy.MODEL.experiments[0], name="lab.clocks")], [claim], title="The Lab")
"""


@pytest.fixture
def lab(toy_lab, tmp_path, monkeypatch):
    """A second model, in a directory that may be edited. It and the toy are the only ones to reproduce."""
    site = tmp_path / "site"
    for name, text in {
        "lab/__init__.py": LAB,
        "lab-0.dist-info/METADATA": "Name: lab\nVersion: 0",
        "lab-0.dist-info/entry_points.txt": "[spiking.experiments]\nlab = lab:MODEL",
    }.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text(text)
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(reproduction, "list_model_names", lambda: ["lab", "toy"])
    yield site / "lab"
    sys.modules.pop("lab", None)


@pytest.fixture
def model_file(toy_lab, tmp_path, monkeypatch):
    """An editable copy of the toy model's module, which stands for it in the key of stored results."""
    copy = Path(shutil.copy(Path(__file__).parents[1] / "toy_lab" / "toy_model.py", tmp_path))
    find_module = sources._find_module
    monkeypatch.setattr(
        sources, "_find_module", lambda name: copy if name == "toy_model" else find_module(name)
    )
    monkeypatch.setattr(executor, "_verified_code", {})
    return copy


def read_results(directory):
    return {claim["id"]: claim for claim in json.loads(Path(directory, "claims.json").read_text())}


def test_true_claims_pass_and_share_their_runs(cli, refusal, toy_lab):
    command = "reproduce", "toy", "--only", "toy.true*", "--seeds", "1-2", "--jobs", 1, "--out", "a"
    assert "2 of 2 claims pass" in cli(*command)
    drive = read_results("a")["toy.true-drive"]
    assert drive.keys() >= {"id", "statement", "source", "value", "criterion", "seeds", "passed"}
    assert (drive["value"], drive["seeds"], drive["passed"]) == (pytest.approx(10), [1, 2], True)
    assert toy_lab.read_steps().count("0-1") == 1
    table = Path("a/claims.json").read_text()
    assert "from other seeds" in refusal("reproduce", "toy", "--seeds", 3, "--out", "a")
    assert Path("a/claims.json").read_text() == table


def test_models_merge_into_one_page_without_repeating_runs(cli, toy_lab, lab):
    shared = "--jobs", 1, "--out", "a"
    cli("reproduce", "toy", "--only", "toy.false", *shared, status=1)
    assert "1 of 1 claims pass" in cli("reproduce", "lab", *shared)
    assert list(read_results("a")) == ["lab.faster", "toy.false"]
    assert "3 of 5 claims pass: 1 of 1 fitted, 2 of 4 unclassified." in cli("reproduce", *shared, status=1)
    page = Path("a/claims.md").read_text()
    assert re.search(r"^\| fitted \|[^|]+\| 1 of 1 \|  \| 1 of 1 \|$", page, re.M)
    assert re.search(r"^\| unclassified \|[^|]+\|  \| 2 of 4 \| 2 of 4 \|$", page, re.M)
    assert [read_results("a")[name]["kind"] for name in ("lab.faster", "toy.false")] == ["fitted", None]
    assert "\n## The Lab\n\nPassing: 1 of 1 fitted.\n" in page
    assert "\n## toy\n\nPassing: 2 of 4 unclassified. Failing: `toy.false`, `toy.unstable`.\n" in page
    assert "rate: **10**; MISSES above 11, on each seed (met on 0 of 10)" in page
    # Seed 7 at 10 Hz runs plain, from learned weights, and with the gain that fails.
    assert [toy_lab.read_steps().count(step) for step in ("20-7", "0-7", "10-7", "block-0")] == [1, 1, 3, 10]

    cli("reproduce", *shared, status=1)
    assert Path("a/claims.md").read_text() == page
    steps = toy_lab.read_steps()
    cli("reproduce", "lab", *shared, "--overwrite")
    assert list(read_results("a")) == ["lab.faster"] and toy_lab.read_steps() == steps


def test_stored_runs_are_invalidated_by_code_or_library_change(
    cli, refusal, toy_lab, model_file, monkeypatch
):
    command = "reproduce", "toy", "--only", "toy.true-drive", "--seeds", 1, "--jobs", 1, "--out", "a"
    cli(*command)
    model_file.write_text(model_file.read_text() + "# edited")
    assert "from other code" in refusal(*command)
    cli(*command, "--overwrite")
    monkeypatch.setattr(sources, "_get_library_version", lambda name: "3")
    cli(*command, "--overwrite")
    assert toy_lab.read_steps() == 3 * ["10-1", "0-1"]
    Path("a/claims.json").write_text("[1]")
    assert "was modified" in refusal(*command)


def test_code_change_during_the_command_stops_it(refusal, toy_lab, model_file, monkeypatch):
    def edit_and_execute(job, execute=reproduction.execute_job):
        model_file.write_text("# edited")
        return execute(job)

    monkeypatch.setattr(reproduction, "execute_job", edit_and_execute)
    assert "one version" in refusal("reproduce", "toy", "--jobs", 1)
    assert len(toy_lab.read_steps()) == 1


def test_model_import_error_names_its_line(refusal, lab):
    (lab / "__init__.py").write_text("\nimport no_such_module")
    message = refusal("list")
    assert "'lab' did not load" in message and "__init__.py, line 2" in message


def test_false_claim_and_failed_run_are_listed_and_fail_the_command(cli, toy_lab):
    assert "2 of 4 claims pass" in cli("reproduce", "toy", "--seeds", 1, "--jobs", 2, "--out", "a", status=1)
    false, unstable = read_results("a")["toy.false"], read_results("a")["toy.unstable"]
    assert (false["passed"], false["value"], false["errors"]) == (False, pytest.approx(10), [])
    assert (unstable["passed"], unstable["value"]) == (False, None)
    assert "at seed 1: FloatingPointError" in unstable["errors"][0]
    table = Path("a/claims.md").read_text()
    assert table.count("**FAIL**") == 2
    assert {row.replace(r"\|", "").count("|") for row in table.splitlines() if row.startswith("| `")} == {9}
    assert "**FAIL**<br>failed runs: 1" in table


def test_killed_reproduction_resumes_within_a_learning_run(cli, toy_lab):
    command = "reproduce", "toy", "--only", "toy.true*", "--seeds", 1, "--jobs", 1
    toy_lab.block_step("block-3")
    process = toy_lab.start_command(*command)
    toy_lab.wait_for_step("block-3")
    process.kill()
    process.wait()
    before = toy_lab.read_steps()
    assert before[:2] == ["10-1", "0-1"]
    toy_lab.release_step("block-3")
    cli(*command)
    assert toy_lab.read_steps() == [*before, "block-3", "10-1"]


def test_corrupt_stored_run_is_recomputed(cli, toy_lab):
    command = "reproduce", "toy", "--only", "toy.true-drive", "--seeds", 1, "--jobs", 1, "--out", "a"
    cli(*command)
    next(Path("a/runs").glob("*/summary.json")).write_text('{"metr')
    cli(*command, "--overwrite")
    assert len(toy_lab.read_steps()) == 3
    assert [path.read_text() for path in Path("a/runs").glob("*/*.corrupt")] == ['{"metr']


def test_unknown_kind_is_rejected():
    check = Check("", ONE, "x", above(1))
    with pytest.raises(InputError, match="Did you mean 'predicted'"):
        Claim("a", "", "", [check], check, kind="prediction")


@pytest.mark.parametrize(
    ("check", "control", "passed"),
    [
        (Check("", ONE, "x", at_least(1)), below(4), True),
        (Check("", ONE, "x", above(1)), below(4), False),
        (Check("", ONE, "x", between(2, 2), on_mean=True), below(4), True),
        (Check("", ONE, "x", at_least(1)), below(3), False),
        (Check("", [ONE, ONE], lambda a, b: a["x"] / (b["x"] - 1), above(0)), below(4), False),
        (Check("", ONE, "undefined", below(1)), below(4), False),
    ],
)
def test_claim_needs_every_seed_and_its_control(check, control, passed):
    claim = Claim("", "", "", [check], Check("", ONE, "x", control))
    assert claim.evaluate(lambda setup, seed: {"x": seed, "undefined": None}, [1, 2, 3])["passed"] is passed


@pytest.mark.parametrize(("missed_seeds", "passed"), [((1, 1), True), ((1, 2), False)])
def test_min_share_requires_checks_to_hold_on_the_same_seeds(missed_seeds, passed):
    checks = [
        Check("seed", ONE, lambda m, missed=missed: m["seed"] != missed, at_least(1))
        for missed in missed_seeds
    ]
    claim = Claim("a", "", "", checks, Check("seed", ONE, "seed", below(10)), min_share=0.9)
    result = claim.evaluate(lambda setup, seed: {"seed": seed}, claim.seeds)
    assert [check["passed"] for check in [*result["checks"], result["control"]]] == [True] * 3
    assert (result["passed"], result["seeds_met"]) == (passed, 8 + passed)


def test_perturbed_setup_draws_each_calibrated_parameter_from_the_seed():
    defaults = Circuit.resolve()
    first, again, second = (
        Circuit.resolve(draw_calibrated_values(defaults, 0.1, seed)) for seed in (1, 1, 2)
    )
    assert first == again != second
    for name, field in Circuit.model_fields.items():
        value, default = getattr(first, name), field.default
        if defaults.get_metadata(name).origin == "calibrated" and field.annotation is float and default:
            assert value == pytest.approx(default, rel=0.1)
            assert value != default or default == defaults.get_metadata(name).within[1]
        else:
            assert value == default
