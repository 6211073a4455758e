"""The cache under concurrent builders, failed writes and the user's own files."""

import errno
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from threading import Barrier

import pytest

from spiking.compilation import cache
from spiking.device.directories import acquire_project_directory
from spiking.errors import SpikingError

KEY = cache.compute_digest(1)


def create_entry(content="complete"):
    return cache.ensure_entry("weights", KEY, lambda directory: (directory / "w").write_text(content))


def list_files(directory):
    files = [path for path in directory.rglob("*") if path.is_file() and path.suffix != ".lock"]
    return {str(path.relative_to(directory)): path.read_text() for path in files}


def test_builders_without_a_shared_lock_publish_one_complete_entry(cache_root, monkeypatch):
    (cache_root / "weights").mkdir(parents=True)
    monkeypatch.setattr(cache, "lock_entry", lambda kind, key: nullcontext())
    barrier = Barrier(2, timeout=60)

    def build_entry(builder_name):
        def write_files(directory):
            (directory / f"only_{builder_name}").write_text(builder_name)
            barrier.wait()
            (directory / "both").write_text(builder_name)
            barrier.wait()

        return list_files(cache.ensure_entry("weights", KEY, write_files))

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(build_entry, "ab")
    assert first == second
    assert first.keys() == {"both", f"only_{first['both']}", "checksums.json"}
    assert [path.name for path in (cache_root / "weights").iterdir()] == [KEY]


@pytest.mark.parametrize("damaged_file", ["w", "checksums.json"])
def test_damaged_entry_is_rebuilt_and_user_file_survives(cache_root, damaged_file):
    (create_entry() / "notes.txt").write_text("user data")
    assert (create_entry("unused") / "w").read_text() == "complete"
    (create_entry() / damaged_file).write_text("[")
    assert (create_entry("rebuilt") / "w").read_text() == "rebuilt"
    assert [path.read_text() for path in cache_root.rglob("notes.txt")] == ["user data"]


def test_clear_removes_only_what_the_cache_wrote(cache_root):
    create_entry()
    cache.write_index("weights", KEY, {"path": "digest"})
    killed_build = cache_root / "weights" / f"{KEY}.{'0' * 32}.partial"
    killed_build.mkdir()
    (killed_build / "w").write_text("comp")
    names = ["user.txt", "user.dependencies", f"{KEY}/notes.txt", f"{KEY}/plots/w", f"{'a' * 24}/data.csv"]
    for path in (cache_root / "weights" / name for name in names):
        path.parent.mkdir(exist_ok=True)
        path.write_text("user data")
    cache.clear_entries()
    assert list_files(cache_root / "weights") == dict.fromkeys(names, "user data")
    assert not list(cache.list_entries("weights"))


@pytest.mark.parametrize("error_number", [errno.ENOSPC, errno.EDQUOT, errno.EROFS])
def test_failed_write_names_the_entry_and_publishes_nothing(cache_root, error_number):
    def fail_to_write(directory):
        (directory / "w").write_text("comp")
        raise OSError(error_number, os.strerror(error_number))

    with pytest.raises(SpikingError) as raised:
        cache.ensure_entry("weights", KEY, fail_to_write)
    assert str(raised.value) == f"Cannot write '{cache_root / 'weights' / KEY}': {os.strerror(error_number)}."
    assert list_files(cache_root) == {}


def test_unusable_cache_directory_error_names_the_path(cache_root):
    cache_root.write_text("user data")
    with pytest.raises(
        SpikingError, match=re.escape(f"Cannot write '{cache_root}/weights': Not a directory.")
    ):
        create_entry()
    assert cache_root.read_text() == "user data"


def test_lock_error_names_the_file_and_the_setting(cache_root, tmp_path, monkeypatch):
    def fail_to_lock(descriptor, operation):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr("fcntl.flock", fail_to_lock)
    with pytest.raises(SpikingError, match=rf"{KEY}\.lock': No locks available\. Set SPIKING_CACHE"):
        create_entry()
    with pytest.raises(SpikingError, match=r"\.spiking\.lock': No locks available\. Set directory"):
        acquire_project_directory(tmp_path / "project")
