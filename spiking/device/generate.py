"""Turns a builder's ``Network`` into a cached program. ``spiking.simulation.program`` runs it."""

import json
import sys
import sysconfig
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from brian2 import (
    EventMonitor,
    Network,
    PopulationRateMonitor,
    SpikeGeneratorGroup,
    StateMonitor,
    Synapses,
    get_device,
    prefs,
    second,
    set_device,
)
from brian2.core.variables import ArrayVariable
from brian2.synapses.synapses import SynapticPathway

import spiking.device  # noqa: F401  (registers the device)
from spiking.compilation import cache
from spiking.compilation.manifest import MANIFEST, get_file_stamp
from spiking.device.project import INCLUDE_DIRECTORY
from spiking.errors import SpikingError
from spiking.io.storage.writing import compute_sha256, replace_file

_MONITORS = (EventMonitor, PopulationRateMonitor, StateMonitor)


def generate(builder: str, structure: dict[str, Any]) -> dict[str, Any]:
    prefs.reset_to_defaults()  # a user's preference file must not change a published model
    set_device("spiking", build_on_run=False)
    device = get_device()
    device.lifts_constants = False  # whatever a user may change is an input
    device.defers_state = False  # a recorder or an input may touch any synapse during a run
    device.insert_code("main", "spiking::begin(args);")
    network = resolve_name(builder)(**structure)
    for synapses in network.sorted_objects:
        if isinstance(synapses, Synapses):
            synapses._connect_called = True  # its wiring may come at run time
    _queue_run(device, network)
    manifest, table = _describe_arrays(device, network)
    device.insert_code("after_start", table)
    device.insert_code("before_end", "return 0;")
    device.generate_main_source = _add_program_header(device)
    device.build("project", run=False)
    manifest["build"] = {
        "key": device.binary.key,
        "flags": " ".join(f for f in device.compiler_flags if f[1] != "I"),
    }

    project = Path("project")
    static_files = sorted((project / "static_arrays").iterdir())

    def store(directory: Path) -> None:
        replace_file(directory / "main", device.binary.path.read_bytes(), executable=True)
        (directory / "static_arrays").mkdir()
        for file in static_files:
            replace_file(directory / "static_arrays" / file.name, file.read_bytes())
        replace_file(directory / MANIFEST, json.dumps(manifest).encode())

    static = {file.name: compute_sha256(file) for file in static_files}
    dependencies = {path.resolve() for path in device.binary.dependencies if path.is_file()}
    return {
        "entry": cache.ensure_entry("programs", cache.compute_digest(manifest, static), store).name,
        "cached": device.binary.cached,
        "sources": _compute_source_digests(builder),
        "dependencies": {
            str(path): get_file_stamp(path) for path in dependencies if not path.is_relative_to(Path.cwd())
        },
    }


def _add_program_header(device: Any) -> Any:
    write_main = device.generate_main_source

    def write(writer: Any) -> None:
        device.headers.append('"brianlib/spiking_program.h"')
        write_main(writer)
        device.headers.pop()

    return write


def _queue_run(device: Any, network: Network) -> None:
    """Queue a run for each request. Inputs load after Brian2's own values, and before delays are prepared."""
    first = len(device.main_queue)
    network.run(1 * second, namespace={})
    steps = device.main_queue[first:]
    setting = [step for step in steps if "run_code_object" not in step[0] and step[0] != "run_network"]
    running = [step for step in steps if "run_code_object" in step[0] or step[0] == "run_network"]
    lines = next(arguments[1] for action, arguments in running if action == "run_network")
    lines[:] = [
        line.replace(".run(1.0,", ".run(spiking::duration,") for line in lines if "command_line" not in line
    ]
    device.main_queue[first:] = [
        *setting,
        ("insert_code", f"do {{ spiking::load_request({network.name});"),
        *running,
        ("insert_code", "} while (spiking::reply_and_wait());"),
    ]


def _describe_arrays(device: Any, network: Network) -> tuple[dict[str, Any], str]:
    """The manifest of every array, and the C++ that lists them in the same order."""
    arrays: dict[str, dict[str, Any]] = {}
    table, names, wiring = [], {}, {}

    def add(
        name: str, code: str, dtype: Any, *, ndim: int = 1, offset: int = 0, any_length: bool = False
    ) -> None:
        layout = {"dtype": np.dtype(dtype).name, "ndim": ndim, "offset": offset, "any_length": any_length}
        arrays[name] = {"index": len(arrays), **layout}
        table.append(f'spiking::declare("{name}", {code});')

    pathways = [owner for owner in network.sorted_objects if isinstance(owner, SynapticPathway)]
    delays = {pathway.variables["delay"]: f"{pathway.name}.delay" for pathway in pathways}
    for owner in [*network.sorted_objects, *sorted(device.clocks, key=lambda clock: clock.name)]:
        for variable in getattr(owner, "variables", {}).values():
            if not isinstance(variable, ArrayVariable) or variable in names:
                continue
            if variable.owner.name != owner.name and variable not in delays:
                continue
            short, offset = variable.name, 0
            if short in ("_synaptic_pre", "_synaptic_post"):
                short, cells = ("i", owner.source) if short == "_synaptic_pre" else ("j", owner.target)
                offset = int(getattr(cells, "start", 0))
            names[variable] = delays.get(variable, f"{owner.name}.{short}")
            array = device.get_array_name(variable, access_data=False)
            size = "" if variable.dynamic else f", {variable.size}"
            add(
                names[variable],
                f"brian::{array}{size}, {int(not variable.constant)}",
                variable.dtype,
                ndim=getattr(variable, "ndim", 1),
                offset=offset,
                any_length=variable.dynamic and isinstance(owner, SpikeGeneratorGroup),
            )
            if isinstance(owner, _MONITORS) and (variable.dynamic or short in ("N", "count")):
                table.append("spiking::monitor_arrays.push_back(spiking::arrays.back());")
    for name, values in sorted((name, timed.values) for timed, name in device.timed_arrays.items()):
        add(f"{name}.values", f"brian::{name}_values, {values.size}, 0", np.float64)
    for synapses in network.sorted_objects:
        if isinstance(synapses, Synapses):
            wiring[synapses.name] = {
                "cells": [len(synapses.source), len(synapses.target)],
                "per_synapse": sorted(names[variable] for variable in synapses._registered_variables),
            }
    monitors = {
        monitor.name: {
            "clock": monitor.clock.name,
            "dt": monitor.clock.dt_,
            "bytes_per_sample": 8 * (1 + len(monitor.record) * len(monitor.record_variables)),
        }
        for monitor in network.sorted_objects
        if isinstance(monitor, StateMonitor)
    }
    return {"arrays": arrays, "synapses": wiring, "monitors": monitors}, "\n".join(table)


def _compute_source_digests(builder: str) -> dict[str, str]:
    """The files that decided the program: all imported code but Python's own and other libraries'."""
    ours = {"spiking", builder.partition(":")[0].partition(".")[0]}
    installed = tuple(sysconfig.get_paths()[place] for place in ("stdlib", "purelib", "platlib"))
    files = [*INCLUDE_DIRECTORY.iterdir(), *INCLUDE_DIRECTORY.with_name("templates").iterdir()]
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__")
        if file and (name == "__main__" or name.partition(".")[0] in ours or not file.startswith(installed)):
            files.append(Path(file))
    return {str(file): compute_sha256(file) for file in files if file.is_file()}


if __name__ == "__main__":
    try:
        print(json.dumps(generate(sys.argv[1], json.load(sys.stdin))))
    except Exception as error:
        print(error if isinstance(error, SpikingError) else error.__cause__ or error)
        raise
