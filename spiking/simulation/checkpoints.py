"""The state of an unfinished run, kept in its output directory."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spiking.io.storage.atomic import write_atomically
from spiking.io.storage.files import CHECKPOINT
from spiking.io.storage.manifest import Manifest
from spiking.io.storage.writing import report_write_errors
from spiking.result import Arrays


@dataclass(frozen=True)
class Checkpoint:
    directory: Path
    key: str
    """Of the run. A checkpoint with another key is never resumed."""

    def exists(self) -> bool:
        if not Manifest(self.directory).is_unmodified(CHECKPOINT):
            return False
        with np.load(self.directory / CHECKPOINT) as saved:
            return str(saved["_identity"]) == self.key

    def load(self) -> tuple[int, Arrays]:
        """Return the number of finished blocks, and the state after them."""
        with np.load(self.directory / CHECKPOINT) as saved:
            state = dict(saved)
        del state["_identity"]
        return int(state.pop("_done")), state

    def save(self, block_count: int, state: Arrays) -> None:
        with (
            write_atomically(self.directory, overwrite=True, in_result=False) as staging_directory,
            report_write_errors(staging_directory / CHECKPOINT) as path,
        ):
            np.savez(path, allow_pickle=False, _identity=self.key, _done=block_count, **state)
