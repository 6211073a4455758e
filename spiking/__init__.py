"""Published spiking models of resonance and synchrony.

>>> run = spiking.run("smart.match-mismatch", seed=1)
>>> run.metrics["match.peak_hz"]
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Rates",
    "Run",
    "Spikes",
    "SpikingError",
    "Trace",
    "analysis",
    "analyze_recording",
    "build_network",
    "compare",
    "describe",
    "export",
    "fit",
    "list_experiments",
    "load",
    "network",
    "reproduce",
    "rerun",
    "run",
    "score_spatial",
    "simulate",
    "sweep",
]

if TYPE_CHECKING:
    from spiking import analysis, network
    from spiking.errors import SpikingError
    from spiking.io.storage.runfile import load
    from spiking.registry import list_experiments
    from spiking.result import Run
    from spiking.signals import Rates, Spikes, Trace
    from spiking.workflows.analyze_recording import analyze_recording
    from spiking.workflows.compare import compare
    from spiking.workflows.describe import describe
    from spiking.workflows.export import export
    from spiking.workflows.fit import fit
    from spiking.workflows.reproduce import reproduce
    from spiking.workflows.rerun import rerun
    from spiking.workflows.run import run
    from spiking.workflows.score_spatial import score_spatial
    from spiking.workflows.simulate import build_network, simulate
    from spiking.workflows.sweep import sweep
else:
    # Imported on first use, so that the command line starts at once.
    _LAZY_EXPORTS = {
        "errors": ("SpikingError",),
        "io.storage.runfile": ("load",),
        "registry": ("list_experiments",),
        "result": ("Run",),
        "signals": ("Rates", "Spikes", "Trace"),
        "workflows.analyze_recording": ("analyze_recording",),
        "workflows.compare": ("compare",),
        "workflows.describe": ("describe",),
        "workflows.export": ("export",),
        "workflows.fit": ("fit",),
        "workflows.reproduce": ("reproduce",),
        "workflows.rerun": ("rerun",),
        "workflows.run": ("run",),
        "workflows.score_spatial": ("score_spatial",),
        "workflows.simulate": ("build_network", "simulate"),
        "workflows.sweep": ("sweep",),
    }

    def __getattr__(name: str) -> object:
        if name in ("analysis", "network"):
            return import_module(f"{__name__}.{name}")
        for module, names in _LAZY_EXPORTS.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
