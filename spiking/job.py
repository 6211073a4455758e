"""One run as a model sees it: its parameters and inputs, and the means to build, compile and resume."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from spiking.compilation import cache
from spiking.compilation.sources import Dependencies
from spiking.errors import InputError
from spiking.experiment import Experiment
from spiking.io.storage.directory import check_output_directory
from spiking.io.storage.files import CHECKPOINT
from spiking.io.storage.writing import report_write_errors
from spiking.network import Network, Protocol, Recorder
from spiking.network.edits import Edit, filter_scale_factors
from spiking.network.serialization import encode_setup
from spiking.parameters import Parameters
from spiking.progress import track_progress
from spiking.registry import find_experiment
from spiking.result import Arrays
from spiking.simulation.checkpoints import Checkpoint
from spiking.simulation.keys import compute_result_key, find_function_dependencies
from spiking.simulation.program import Program, Timing, load_program
from spiking.simulation.simulator import Simulator


@dataclass
class Job[P: Parameters]:
    """What an experiment's ``simulate`` receives."""

    experiment: Experiment
    parameters: P
    seed: int = 1
    form: str = "spiking"
    input: Arrays = field(default_factory=dict)
    """What ``read_input`` made of the user's file; empty if there was none."""
    start: Arrays = field(default_factory=dict)
    """The weights of the run given with ``--from``; empty if there was none."""
    input_paths: list[Path] = field(default_factory=list)
    """The files and run directories that were read, which the output must not replace."""
    checkpoint_directory: Path | None = None
    """Where checkpoints go; None for a run that keeps none."""
    timing: Timing = field(default_factory=Timing)
    builds: dict[str, str] = field(default_factory=dict)
    """The compiler flags of each program used, by build key."""
    edits: Sequence[Edit] = ()
    """The user's edits, which ``build_network`` applies."""
    recorders: Sequence[Recorder] = ()
    """The user's recorders, which ``create_simulator`` attaches."""
    protocol: Protocol | None = None
    """The user's protocol, resolved. It replaces the experiment's conditions."""
    trial_count: int = 1
    """Of the user's protocol."""
    network_seed: int | None = None
    """Replaces ``seed`` in ``build_network``, so that one network can meet different noise."""

    def but(self, **values: Any) -> Self:
        """Return a copy with parameters changed, to plain numbers of their units. Ranges are not checked."""
        return replace(self, parameters=self.parameters.model_copy(update=values))

    def build_network(self) -> Network:
        """Return the experiment's network with the user's ``scale.*`` factors and edits."""
        if self.experiment.network is None:
            raise InputError(
                f"{self.experiment.name} does not describe its network, so it takes no edits, scale.* "
                "factors, recorders or protocol. Give its Experiment a `network` function."
            )
        origin = self if self.network_seed is None else replace(self, seed=self.network_seed)
        network = self.experiment.network(origin).scale(self.parameters.scale_factors)
        return replace(network, job=origin, edits=()).apply_edits(self.edits)

    def apply_scale_factors(self, network: Network) -> Network:
        """Scale an auxiliary network of the experiment by those ``scale.*`` factors that match it."""
        return network.scale(filter_scale_factors(self.parameters.scale_factors, network.projections))

    def create_simulator(
        self, network: Network | None = None, recorders: Iterable[Recorder] = ()
    ) -> Simulator:
        """Return a simulator of ``network``, by default that of ``build_network``.

        It has the experiment's own ``recorders``, and the user's for the populations of this network.
        """
        network = network or self.build_network()
        owners = {*network.populations, *network.field_areas}
        requested = {each.name: each for each in self.recorders if each.name.rpartition(".")[0] in owners}
        own = {each.name: each.resolve(network) for each in recorders}
        for name in own.keys() & requested.keys():
            if requested[name].resolve(network) != own[name]:
                raise InputError(f"{self.experiment.name} already records {name!r}. Leave that recorder out.")
        return Simulator(network, (requested | own).values(), self.program)

    def program(self, builder: str, **structure: Any) -> Program:
        """Return the compiled ``brian2.Network`` of ``"module:function"``, called with ``structure``."""
        compiled = load_program(builder, structure, self.timing)
        self.builds[compiled.manifest["build"]["key"]] = compiled.manifest["build"]["flags"]
        return compiled

    def stream(self, *labels: int | str) -> list[int]:
        """Return a seed for a trial or NumPy that depends on the run's seed and these labels alone."""
        return [self.seed, int(cache.compute_digest(*map(str, labels))[:16], 16)]

    def rng(self, *labels: int | str) -> np.random.Generator:
        """Return a generator seeded by ``stream``."""
        return np.random.default_rng(self.stream(*labels))

    def blocks(self, count: int, state: Arrays, advance: Callable[[int, Arrays], Arrays]) -> Arrays:
        """Pass ``state`` through ``advance`` for blocks 0 to ``count - 1``, with a checkpoint after each.

        The state must be all that a block needs from earlier ones. A job calls this once.
        """
        checkpoint = None
        if self.checkpoint_directory:
            check_output_directory(self.checkpoint_directory, [CHECKPOINT], overwrite=True)
            checkpoint = Checkpoint(self.checkpoint_directory, self.compute_cache_key())
        first_block, state = checkpoint.load() if checkpoint and checkpoint.exists() else (0, dict(state))
        with track_progress(f"Learning ({self.experiment.name})") as report_progress:
            for block in range(first_block, count):
                state = advance(block, state)
                if checkpoint:
                    checkpoint.save(block + 1, state)
                report_progress((block + 1) / count)
        return state

    def owns_checkpoint(self, directory: Path) -> bool:
        return (directory / CHECKPOINT).exists() and Checkpoint(directory, self.compute_cache_key()).exists()

    def trained(self, experiment: str, **overrides: Any) -> Arrays:
        """Return the weights from ``--from``, or those of ``experiment`` at this seed, trained once."""
        if self.start:
            return self.start
        trainer = find_experiment(experiment)
        training = Job(
            trainer, trainer.parameters.resolve(overrides), self.seed, self.form, timing=self.timing
        )
        return training.load_weights()

    def load_weights(self) -> Arrays:
        """Return the weights that this job learns. It is simulated only if the cache does not hold them."""
        return load_cached_arrays(
            self.compute_cache_key(), lambda: self.experiment.forms[self.form](self).weights
        )

    def find_dependencies(self, *functions: Callable[..., object] | None) -> Dependencies:
        """Return the code that simulates this job, and that of ``functions``."""
        experiment = self.experiment
        roots = experiment.forms[self.form], experiment.parameters, experiment.network
        return find_function_dependencies([*roots, *functions], unreferenced=[experiment.report])

    def compute_setup_key(self, code: Dependencies) -> str:
        """Return the key of all that decides this job's result, except its parameters and seed."""
        setup, _ = encode_setup(self.protocol, self.edits, self.recorders, self.network_seed)
        data = _prefix_names("input", self.input) | _prefix_names("start", self.start)
        return compute_result_key([self.experiment.name, self.form, self.trial_count, setup], data, code)

    def compute_cache_key(self) -> str:
        """Return the key of what this job simulates."""
        setup_key = self.compute_setup_key(self.find_dependencies())
        return cache.compute_digest(setup_key, self.parameters.serialize_values(), self.seed)


def load_cached_arrays(key: str, compute: Callable[[], Arrays]) -> Arrays:
    """Return the arrays that the cache holds for a ``compute_result_key``, computing them if it has none."""

    def save_arrays(directory: Path) -> None:
        arrays = compute()
        with report_write_errors(directory / "weights.npz") as path:
            np.savez(path, allow_pickle=False, **arrays)

    with np.load(cache.ensure_entry("weights", key, save_arrays) / "weights.npz") as stored:
        return dict(stored)


def _prefix_names(prefix: str, arrays: Mapping[str, np.ndarray]) -> Arrays:
    return {f"{prefix}/{name}": values for name, values in arrays.items()}
