"""The half of the device that writes a project's sources."""

from pathlib import Path
from typing import Any

import numpy as np
from brian2 import prefs
from brian2.codegen.cpp_prefs import get_compiler_and_args
from brian2.codegen.generators.cpp_generator import CPPCodeGenerator, c_data_type
from brian2.core.functions import Function
from brian2.core.variables import ArrayVariable
from brian2.devices.cpp_standalone.device import CPPStandaloneDevice, CPPWriter
from brian2.devices.cpp_standalone.GSLcodeobject import GSLCPPStandaloneCodeObject
from brian2.utils.stringtools import get_identifiers

from spiking.device.arrays import ArrayLayout
from spiking.device.code_object import SpikingCodeObject, get_user_code
from spiking.device.delivery import describe_pathway
from spiking.device.exponential_euler import substitute_step_factor
from spiking.device.exponentials import FUNCTIONS, share_exponentials
from spiking.device.gsl import add_gsl_options
from spiking.device.literals import NUMBERS_FILE, Literals, lift_actions
from spiking.device.loop_body import ArrayUsage
from spiking.device.project import INCLUDE_DIRECTORY
from spiking.io.storage.writing import replace_file, report_storage_errors, report_write_errors


class _CheckedWriter(CPPWriter):
    """A writer that names the file in a write error, and records which files it generates."""

    def __init__(self, project_dir: str) -> None:
        super().__init__(project_dir)
        self.generated_files: set[str] = set()

    def write(self, filename: str, contents: Any) -> None:
        self.generated_files.add(filename)
        with report_write_errors(Path(self.project_dir, filename)):
            super().write(filename, contents)


class SourceDevice(CPPStandaloneDevice):
    """Generates code objects and the project's other sources from the device's templates.

    Attributes
    ----------
    lifts_constants
        Whether constants are read at run time, so that changing one needs no recompilation. The default is
        True. Compile-time constants may be slightly faster.
    defers_state
        Whether synaptic variables may be held in another form during a run, shared or interleaved, and
        written to their arrays only at its end. The default is True.
    """

    writer: Any
    main_queue: list[Any]

    def __init__(self) -> None:
        super().__init__()
        self.lifts_constants = True
        self.defers_state = True
        self.literals = Literals()
        self.thread_count = 0
        self.array_usages: dict[str, ArrayUsage] = {}
        self.isolated_code_objects: set[str] = set()

    @property
    def is_fast_math(self) -> bool:
        """Whether an expression may be replaced by one that differs only in rounding."""
        return "-ffast-math" in get_compiler_and_args()[1] and prefs.core.default_float_dtype == np.float64

    @property
    def global_headers(self) -> list[str]:
        """The user's headers that ``main.cpp`` and every code object include."""
        return [*self.headers, *prefs.codegen.cpp.headers]

    def code_object_class(self, codeobj_class: Any = None, fallback_pref: Any = None) -> Any:
        return codeobj_class or SpikingCodeObject

    def _has_foreign_code(self) -> bool:
        return (
            any(self.code_lines.values())
            or any(action == "insert_code" for action, _ in self.main_queue)
            or bool(self.isolated_code_objects)
            or any(get_user_code(each) is not None for each in self.code_objects.values())
        )

    def code_object(
        self,
        owner: Any,
        name: str,
        abstract_code: Any,
        variables: Any,
        template_name: str,
        *args: Any,
        **options: Any,
    ) -> Any:
        """Create a code object. Under fast math, first optimise the exponentials of a state update."""
        helpers: dict[str, Function] = {}
        if options.get("codeobj_class") is GSLCPPStandaloneCodeObject:
            options["compiler_kwds"] = add_gsl_options(options.get("compiler_kwds") or {})
        elif template_name == "stateupdate" and self.is_fast_math:
            abstract_code = {
                key: share_exponentials(substitute_step_factor(code), variables)
                for key, code in abstract_code.items()
            }
            unresolved_names = get_identifiers(abstract_code[None]) - variables.keys()
            helpers = {name: function for name, function in FUNCTIONS.items() if name in unresolved_names}
            variables = {**helpers, **variables}
        code_object = super().code_object(
            owner, name, abstract_code, variables, template_name, *args, **options
        )
        for helper in helpers:  # Brian2 pickles only code objects whose functions are its own
            code_object.variables.pop(helper, None)
        self._register_foreign_code(code_object)
        return code_object

    def _register_foreign_code(self, code_object: Any) -> None:
        """Record the arrays that other C++ may touch, and whether it needs its own translation unit."""
        name, user_code = code_object.name, get_user_code(code_object)
        if name not in self.array_usages:
            arrays = {
                self.arrays[each]
                for each in code_object.variables.values()
                if isinstance(each, ArrayVariable)
            }
            self.array_usages[name] = ArrayUsage(arrays, arrays)
            self.isolated_code_objects.add(name)
        if user_code is not None:
            usage = self.array_usages[name]
            usage.writes |= {word.removeprefix("_dynamic") for word in get_identifiers(user_code)} & {
                *self.arrays.values()
            }
            usage.is_opaque = bool(
                self.global_headers or any(code_object.compiler_kwds.values()) or "#include" in user_code
            )
            if usage.is_opaque or "#define" in user_code:
                self.isolated_code_objects.add(name)

    def generate_objects_source(
        self,
        writer: Any,
        arange_arrays: Any,
        synapses: Any,
        static_array_specs: Any,
        networks: Any,
        timed_arrays: Any,
    ) -> None:
        pathways = [describe_pathway(pathway) for each in synapses for pathway in each._pathways]
        source = SpikingCodeObject.templater.objects(
            None,
            None,
            layout=ArrayLayout(self),
            thread_count=self.literals.lift(str(max(self.thread_count, 1))),
            pathways=sorted(pathways, key=lambda pathway: pathway.name),
            support_code=CPPCodeGenerator.universal_support_code,
            array_specs=self.arrays,
            dynamic_array_specs=self.dynamic_arrays,
            dynamic_array_2d_specs=self.dynamic_arrays_2d,
            arange_arrays=arange_arrays,
            static_array_specs=static_array_specs,
            timed_arrays=timed_arrays,
            clocks=self.clocks,
            networks=networks,
            get_array_filename=self.get_array_filename,
            profiled_codeobjects=self.profiled_codeobjects,
        )
        writer.write("objects.*", source)

    def generate_main_source(self, writer: Any) -> None:
        """Write ``main.cpp`` with its numbers lifted, and the file that holds them."""
        actions, literals = self.main_queue, Literals([*self.literals.values])
        clock_arrays = {
            self.arrays[clock.variables[name]] for clock in self.clocks for name in ("t", "timestep")
        }
        self.main_queue = list(lift_actions(actions, literals, clock_arrays))
        try:
            super().generate_main_source(writer)
        finally:
            self.main_queue = actions
        replace_file(Path(writer.project_dir, NUMBERS_FILE), literals.serialize())

    def write_static_arrays(self, directory: str) -> None:
        """Write the static arrays, and install the checked writer, since this is a build's first write.

        Brian2's version uses ``ndarray.tofile``, whose errors omit the cause.
        """
        writer = _CheckedWriter(directory)
        writer.source_files, writer.header_files = self.writer.source_files, self.writer.header_files
        self.writer = writer
        for code_object in self.code_objects.values():
            for function in (
                value for value in code_object.variables.values() if isinstance(value, Function)
            ):
                self._insert_func_namespace(function, code_object, self.static_arrays)
        arrays = sorted(self.static_arrays.items())
        self.static_array_specs = [
            (name, c_data_type(array.dtype), array.size, name) for name, array in arrays
        ]
        for name, array in arrays:
            replace_file(Path(directory, "static_arrays", name), np.ascontiguousarray(array).data)

    def copy_source_files(self, writer: Any, directory: str) -> None:
        with report_storage_errors(Path(directory, "brianlib")):
            super().copy_source_files(writer, directory)
        for header in INCLUDE_DIRECTORY.iterdir():
            writer.write(f"brianlib/{header.name}", header.read_text())
        writer.generated_files |= writer.source_files  # the user's sources are added after this
