"""A laboratory's own model, small enough for exact answers.

Each step of work is logged to ``$TOY_LOG``, and waits for as long as a file in ``$TOY_GATES`` has its name.
"""

import os
import time
from pathlib import Path

import numpy as np
import toy_open
from pydantic import model_validator

from spiking.claims import Check, Claim, Setup, above, at_most, between
from spiking.experiment import Experiment, Model, Outcome
from spiking.parameters import Parameters, calibrated, chosen, published
from spiking.result import Recording
from spiking.signals import Rates, Spikes

CELLS = 3


class Clocks(Parameters):
    bundles = {("size", "full"): {"duration": "2 s"}}  # noqa: RUF012

    duration: float = chosen(1, "s", "How long the cells run.", within=(0.01, 1e8))
    drive: float = published(10, "Hz", "Each cell's rate.", source="A sum", within=(0, 1000))
    gain: float = calibrated(1, "", "Factor on the drive.", reason="To see", was=2, within=(-1, 100))
    label: str = chosen("plain", "", "The condition's name.")

    @model_validator(mode="after")
    def _validate_rate(self):
        if self.drive * self.gain > 5000:
            raise ValueError("drive times gain is past the limit of 5000 Hz")
        return self

    def result_bytes(self):
        return 12 * CELLS * self.drive * self.duration


class Learning(Parameters):
    trials: int = chosen(4, "", "Blocks of learning.", within=(1, 1000))


def log_step(name):
    if log := os.environ.get("TOY_LOG"):
        with Path(log).open("a") as file:
            file.write(f"{name} {os.getpid()}\n")
    while (gates := os.environ.get("TOY_GATES")) and Path(gates, name).exists():
        time.sleep(0.02)


def compute_rate(job):
    """In Hz: the drive, plus any image's sum and any learned weight. A negative gain gives NaN."""
    parameters = job.parameters
    log_step(f"{parameters.drive:g}-{job.seed}")
    extra = sum(values.sum() for values in [*job.input.values(), *job.start.values()])
    return parameters.drive * parameters.gain + extra if parameters.gain >= 0 else np.nan


def simulate_spikes(job):
    parameters = job.parameters
    inputs = {"cells.gain": compute_rate(job), "cells.x": job.rng("phases").random(CELLS)}
    outputs = job.program("toy_network:build_chain").run(
        parameters.duration, job.stream(), inputs, ["spikes.i", "spikes.t"]
    )
    spikes = Spikes(outputs["spikes.i"], outputs["spikes.t"], (0, parameters.duration), CELLS)
    return Outcome({parameters.label: Recording({"cells": spikes})})


def simulate_rates(job):
    parameters = job.parameters
    if np.isnan(rate := compute_rate(job)):
        raise FloatingPointError("the rate is not a number")
    rates = Rates(rate + np.array([-1, 0, 1]) * job.rng().random(), (0, parameters.duration))
    return Outcome({parameters.label: Recording(rates={"cells": rates})})


def learn(job):
    def advance(block, state):
        log_step(f"block-{block}")
        state["w"] += job.rng(block).random(2)  # in place, as a model may
        return state

    return Outcome({}, job.blocks(job.parameters.trials, job.start or {"w": np.zeros(2)}, advance))


def compute_metrics(run, parameters):
    recording = run[parameters.label]
    rates = recording.rates["cells"].values
    first = recording.spikes["cells"].times[:1].sum() if recording.spikes else None
    return {"rate_hz": rates.mean(), "spread_hz": np.ptp(rates), "first_s": first, "drive": "steady"}


def create_report(run, parameters):
    from spiking.plots.report import Panel, Report
    from spiking.plots.style import escape_label, figure

    def draw():
        sheet = figure(1, 2)
        sheet.text(0.1, 0.5, escape_label(" ".join(run.conditions)))
        return sheet

    return Report("Toy", " ".join(run.conditions), [Panel("words", "Words", "The conditions.", draw)])


def read_input(path, parameters):
    from spiking.io.image import read_image

    return {"image": read_image(path, 6 if parameters.size == "full" else 3)}


def create_claim(name, setup, criterion):
    control = Check("rate undriven", RATES.but(drive=0), "rate_hz", at_most(1e-9))
    return Claim(
        f"toy.{name}", f"{name} | holds", "A sum", [Check("rate", setup, "rate_hz", criterion)], control
    )


RATES = Setup("toy.clocks", form="rate")
MODEL = Model(
    [
        Experiment(
            "toy.clocks",
            "Cells fire like clocks.",
            Clocks,
            {"spiking": simulate_spikes, "rate": simulate_rates},
            compute_metrics,
            create_report,
            read_input,
            starts_from=["toy.learn"],
        ),
        Experiment(
            "toy.learn",
            "Weights grow at random.",
            Learning,
            {"spiking": learn},
            lambda run, parameters: {"total": run.weights["w"].sum()},
            create_report,
            starts_from=["toy.learn"],
        ),
        toy_open.EXPERIMENT,
    ],
    [
        create_claim("true-drive", RATES, between(9.99, 10.01)),
        create_claim(
            "true-learning", Setup("toy.clocks", form="rate", start=Setup("toy.learn")), above(10.5)
        ),
        create_claim("false", RATES, above(11)),
        create_claim("unstable", RATES.but(gain=-1), above(0)),
    ],
    citation="A <sum> (2000)",
)
