"""Concatenates Brian2's many small sources into one translation unit.

Parsing the same headers for each code object is most of a stock build.
"""

from pathlib import Path
from typing import Any

from spiking.compilation.compiler import TranslationUnit

_CORE_SOURCES = ("objects.cpp", "network.cpp")
_UNUSED_SOURCES = {"brianlib/spikequeue.cpp", "synapses_classes.cpp"}


def merge_sources(device: Any, project: Path) -> list[TranslationUnit]:
    """Return the translation units of ``project``.

    The unity source is first, so that the linker keeps its versions of inline functions.
    """
    isolated_names = {
        f"code_objects/{prefix}{name}.cpp"
        for name in device.isolated_code_objects
        for prefix in ("", "before_run_", "after_run_")
    }
    names = sorted(device.writer.source_files - _UNUSED_SOURCES)
    merged_names = [
        *_CORE_SOURCES,
        *(name for name in names if name.startswith("code_objects/") and name not in isolated_names),
        *(() if device.headers else ["run.cpp"]),  # it includes them too, and they may lack include guards
        "main.cpp",
    ]
    unity_source = "\n".join(
        ["#define SPIKING_UNITY", *((project / name).read_text() for name in merged_names)]
    )
    return [
        TranslationUnit("simulation", unity_source),
        *(
            TranslationUnit(f"isolated_{index}", f'#include "{name}"\n')
            for index, name in enumerate(name for name in names if name not in merged_names)
        ),
    ]
