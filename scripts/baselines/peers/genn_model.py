"""A GeNN model in float64 on the CPU back end, with short forms of the calls that the ports share."""

import math
import os
import time

import numpy as np
import pygenn

# Inversion takes one uniform number, whereas GeNN's own Poisson source takes one more than the count.
POISSON_CODE = """
scalar count = 0.0, term = {zero_probability}, remainder = gennrand_uniform() - term;
while (remainder > 0.0) {{ count += 1.0; term *= {mean} / count; remainder -= term; }}
"""
SYNAPSE_MODELS = []
"""GeNN keeps raw pointers to these, so they must outlive ``create_synapse``."""


def format_poisson_code(mean):
    """Return code that sets ``count`` to a Poisson number with this ``mean``."""
    return POISSON_CODE.format(mean=float(mean), zero_probability=math.exp(-mean))


def format_refractory_code(code):
    """Return code that counts ``refractory`` down to zero, and then runs ``code``."""
    return f"if (refractory > 0.5) refractory -= 1.0; else {{ {code} }}"


def declare_scalars(names):
    return [(name, "scalar") for name in names]


class Model:
    def __init__(self, dt=0.1):
        self.start_cpu_s = time.process_time()
        self.rng = np.random.default_rng(1)
        os.environ["CXX"] = "g++ -march=native"  # optimize_code adds -O3 -ffast-math
        self.genn = pygenn.GeNNModel("double", "project", backend="single_threaded_cpu", optimize_code=True)
        self.genn.dt, self.genn.seed = dt, 1
        self.genn.default_narrow_sparse_ind_enabled = True
        self.genn.fuse_postsynaptic_models = self.genn.fuse_pre_post_weight_update_models = True

    def add_cells(self, count, variables, code, threshold=None, reset=None, inputs=(), record=True):
        """Add a population. ``variables`` maps names to initial values, and ``inputs`` names sums."""
        name = f"cells{len(self.genn.neuron_populations)}"
        model = pygenn.create_neuron_model(
            name,
            vars=declare_scalars(variables),
            sim_code=code,
            threshold_condition_code=threshold,
            reset_code=reset,
            additional_input_vars=[(name, "scalar", 0.0) for name in inputs],
        )
        cells = self.genn.add_neuron_population(name, count, model, {}, variables)
        cells.spike_recording_enabled = record and threshold is not None
        return cells

    def connect(self, source, target, input_name, synapse, wiring=None, delay_ms=0.0):
        """Add a projection onto the input ``input_name``.

        ``synapse`` is a constant weight or the result of ``create_synapse``. ``wiring`` is a probability,
        a pair of index arrays, or None for all-to-all.
        """
        if isinstance(synapse, float):
            synapse = pygenn.init_weight_update("StaticPulseConstantWeight", {"g": synapse})
        is_random = isinstance(wiring, float)
        projection = self.genn.add_synapse_population(
            f"synapses{len(self.genn.synapse_populations)}",
            "DENSE" if wiring is None else "SPARSE",
            source,
            target,
            synapse,
            pygenn.init_postsynaptic("DeltaCurr"),
            pygenn.init_sparse_connectivity("FixedProbability", {"prob": wiring}) if is_random else None,
        )
        if isinstance(wiring, tuple):
            projection.set_sparse_connections(*wiring)
        projection.post_target_var = input_name
        projection.axonal_delay_steps = round(delay_ms / self.genn.dt)
        return projection

    def simulate(self, duration_ms, custom_update_interval_ms=None):
        """Build and run the model, and return its times and its recorded spike count."""
        step_count = max(round(duration_ms / self.genn.dt), 1)
        chunk_size = (
            round(custom_update_interval_ms / self.genn.dt) if custom_update_interval_ms else step_count
        )
        build_start_s = time.process_time()
        self.genn.build()
        build_s = time.process_time() - build_start_s
        self.genn.load(num_recording_timesteps=step_count)
        step_time = self.genn.step_time
        loop_start_s = time.process_time()
        for start in range(0, step_count, chunk_size):
            if custom_update_interval_ms:
                self.genn.custom_update("Update")
            for _ in range(min(chunk_size, step_count - start)):
                step_time()
        loop_cpu_s = time.process_time() - loop_start_s
        self.genn.pull_recording_buffers_from_device()
        recorded = [cells for cells in self.genn.neuron_populations.values() if cells.spike_recording_enabled]
        return {
            "loop_cpu_s": loop_cpu_s,
            "setup_cpu_s": loop_start_s - self.start_cpu_s - build_s,
            "spikes": sum(len(cells.spike_recording_data[0][0]) for cells in recorded),
        }


def create_synapse(variables=None, pre=None, post=None, source_variables=(), target_variables=(), **code):
    """Return a weight update with initial values by synapse, by source (``pre``) and by target (``post``).

    Its ``code`` reads the cells' ``source_variables`` and ``target_variables`` with the suffix _pre or _post.
    """
    variables, pre, post = variables or {}, pre or {}, post or {}
    source_references = {f"{name}_pre": name for name in source_variables}
    target_references = {f"{name}_post": name for name in target_variables}
    model = pygenn.create_weight_update_model(
        "synapse",
        vars=declare_scalars(variables),
        pre_vars=declare_scalars(pre),
        post_vars=declare_scalars(post),
        pre_neuron_var_refs=declare_scalars(source_references),
        post_neuron_var_refs=declare_scalars(target_references),
        **code,
    )
    SYNAPSE_MODELS.append(model)
    return pygenn.init_weight_update(model, {}, variables, pre, post, source_references, target_references)
