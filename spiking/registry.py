"""Finds the installed models and their experiments."""

import sys
from collections import Counter
from functools import lru_cache
from importlib.metadata import EntryPoints, entry_points
from pathlib import Path
from traceback import extract_tb

from spiking.errors import InputError, SpikingError, create_unknown_name_error
from spiking.experiment import Experiment, Model

ENTRY_POINTS = "spiking.experiments"


def _find_entry_points() -> EntryPoints:
    """Scan the installed packages again only if a directory of ``sys.path`` has changed."""
    directories = [path for path in map(Path, sys.path) if path.exists()]
    return _scan_entry_points(tuple((path.absolute(), path.stat().st_mtime_ns) for path in directories))


@lru_cache(maxsize=1)
def _scan_entry_points(search_path_stamp: object) -> EntryPoints:
    return entry_points(group=ENTRY_POINTS)


def list_model_names() -> list[str]:
    return sorted(_find_entry_points().names)


def find_model(name: str) -> Model:
    if name not in list_model_names():
        raise create_unknown_name_error("model", name, list_model_names())
    try:
        return _find_entry_points()[name].load()
    except Exception as error:
        frame = extract_tb(error.__traceback__)[-1]
        raise SpikingError(
            f"The model {name!r} did not load ({type(error).__name__}: {error}; {frame.filename}, line "
            f"{frame.lineno}). Correct its package, or uninstall it."
        ) from error


def list_experiments() -> list[Experiment]:
    return [experiment for name in list_model_names() for experiment in find_model(name).experiments]


def find_experiment(name: str) -> Experiment:
    if not isinstance(name, str):
        raise InputError(
            f"experiment must be a name from 'spiking list'; got an object of type {type(name).__name__}."
        )
    model_name, model_names = name.partition(".")[0], list_model_names()
    candidates = find_model(model_name).experiments if model_name in model_names else list_experiments()
    for experiment in candidates:
        if experiment.name == name:
            return experiment
    names = [experiment.name for experiment in candidates]
    if name in model_names:
        raise InputError(f"{name!r} is a model. Name one of its experiments: {', '.join(names)}.")
    raise create_unknown_name_error("experiment", name, names)


def find_default_experiment(name: str) -> Experiment:
    """Return the experiment ``name``, or the default one of the model ``name``."""
    if name not in list_model_names():
        return find_experiment(name)
    model = find_model(name)
    return find_experiment(model.default_experiment) if model.default_experiment else model.experiments[0]


def describe_provenance(experiment: Experiment) -> str:
    """Say whether a model is calibrated, and cite it. The experiments that train its weights count too."""
    model_name = experiment.name.partition(".")[0]
    if model_name not in list_model_names():
        return ""
    model = find_model(model_name)
    related = [other for other in model.experiments if other.name in experiment.starts_from] + [experiment]
    origins = {
        name: each.parameters.get_metadata(name).origin
        for each in related
        for name in each.parameters.model_fields
    }
    counts = Counter(origins.values())
    citation = experiment.citation or model.citation
    sentences = [
        "This model is calibrated: defaults were tuned until it produced its effects."
        if counts["calibrated"]
        else "This model is not calibrated.",
        f"Its parameters: {counts['published']} published, {counts['calibrated']} calibrated, "
        f"{counts['chosen']} chosen.",
        *([f"It is based on {citation}."] if citation else []),
    ]
    return " ".join(sentences)
