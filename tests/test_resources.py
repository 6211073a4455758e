import os

import pytest

from spiking.simulation.resources import read_memory_limit

PHYSICAL_BYTES = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


@pytest.mark.parametrize(
    ("membership", "limits", "expected"),
    [
        (None, {}, PHYSICAL_BYTES),
        ("0::/", {"memory.max": "max"}, PHYSICAL_BYTES),
        ("0::/", {"memory.max": 5000}, 5000),
        ("0::/job/step", {"job/memory.max": 3000, "job/step/memory.max": "max", "other/memory.max": 1}, 3000),
        ("4:memory:/job\n1:cpu:/", {"memory/job/memory.limit_in_bytes": 2000}, 2000),
        ("4:memory:/docker/id", {"memory/memory.limit_in_bytes": 1000}, 1000),
        ("4:memory:/", {"memory/memory.limit_in_bytes": 2**63 - 4096}, PHYSICAL_BYTES),
    ],
    ids=["none", "v2 unlimited", "v2 container", "v2 parent", "v1 job", "v1 container", "v1 unlimited"],
)
def test_memory_limit_follows_cgroup(tmp_path, membership, limits, expected):
    files = {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}
    for name, content in (files | ({"proc/self/cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert read_memory_limit(tmp_path) == expected
