"""Writing to an output directory, so that a file appears only when it is complete."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from spiking.io.storage.directory import check_output_directory
from spiking.io.storage.files import RESULT_FILES, SUMMARY, generate_numbered_names, is_figure
from spiking.io.storage.manifest import MANIFEST, Entry, Manifest
from spiking.io.storage.writing import (
    STAGING_PREFIX,
    compute_sha256,
    report_storage_errors,
    report_write_errors,
    write_json,
)


@contextmanager
def write_atomically(directory: Path, *, overwrite: bool = False, in_result: bool = True) -> Iterator[Path]:
    """Yield a staging directory, whose files move to ``directory`` only if the block succeeds.

    Files that are ``in_result`` are removed when a later result replaces this one.
    """
    with report_write_errors(directory):
        directory.mkdir(parents=True, exist_ok=True)
        staging = tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=directory)
    with report_storage_errors(directory), staging:
        yield (stage := Path(staging.name))
        manifest = Manifest(directory)
        names = [file.name for file in stage.iterdir()]
        # The directory may have changed since the command checked it.
        check_output_directory(
            directory, [name for name in names if not is_figure(name)], overwrite=overwrite
        )
        for name in filter(is_figure, names):
            _rename_conflicting_figure(stage / name, manifest, overwrite)
        _publish_stage(stage, manifest, in_result, removes_result=overwrite and SUMMARY in names)


def remove_unmodified_file(path: Path) -> None:
    if Manifest(path.parent).is_unmodified(path.name):
        path.unlink()
        write_json(path.with_name(MANIFEST), Manifest(path.parent).entries)


def _rename_conflicting_figure(figure: Path, manifest: Manifest, overwrite: bool) -> None:
    """Number a figure whose name is taken. Figure names depend on the result, so no earlier check applies."""
    for name in generate_numbered_names(figure.stem, figure.suffix):
        exists = (manifest.directory / name).exists(follow_symlinks=False)
        is_staged = name != figure.name and figure.with_name(name).exists()
        if not is_staged and (not exists or (overwrite and manifest.is_unmodified(name))):
            figure.rename(figure.with_name(name))
            return


def _publish_stage(stage: Path, manifest: Manifest, in_result: bool, removes_result: bool) -> None:
    directory, previous = manifest.directory, manifest.entries
    files = sorted(stage.iterdir(), key=lambda file: (file.name == SUMMARY, file.name in RESULT_FILES))
    for file in files:
        _sync_file(file)
    written = {file.name: Entry(sha256=[compute_sha256(file)], in_result=in_result) for file in files}
    # An earlier result's figures and exports would be mistaken for the new result's.
    outdated = manifest.get_result_names() - written.keys() if removes_result else set()
    replaced = {
        name: Entry(sha256=entry["sha256"] + previous[name]["sha256"], in_result=in_result)
        for name, entry in written.items()
        if name in previous
    }
    # Until all files have moved, either digest is valid, so that a kill leaves no file looking edited.
    write_json(directory / MANIFEST, previous | written | replaced)
    for file in files:
        file.replace(directory / file.name)
    for name in filter(manifest.is_unmodified, outdated):
        (directory / name).unlink()
    if replaced or outdated:
        remaining = {name: entry for name, entry in previous.items() if name not in outdated}
        write_json(directory / MANIFEST, remaining | written)


def _sync_file(path: Path) -> None:
    with report_write_errors(path), path.open("rb+") as file:
        os.fsync(file.fileno())
