"""PGLISSOM's training in the textbook Brian2 form, on the stock ``cpp_standalone`` device.

    python scripts/baselines/pglissom.py IN.npz OUT.npz IMAGES

Each projection is a ``Synapses`` with a summed input, and after each image every weight is updated and
divided by its cell's sum. ``IN.npz`` holds the weights, the images and the settings of both layers.
It builds in ./project, and prints the loop's CPU seconds for each 1,000 images.
"""

import json
import sys

import numpy as np
from brian2 import (
    Network,
    NeuronGroup,
    Synapses,
    TimedArray,
    defaultclock,
    device,
    linked_var,
    ms,
    set_device,
)

SOURCES = {
    "smap": {"A": "retina", "E": "smap", "I": "smap", "C": "gmap"},
    "gmap": {"A": "retina", "E": "gmap", "C": "smap"},
}

CELL = """
I_A : 1
I_E : 1
I_I : 1
I_C : 1
s_E : 1
s_I : 1
s_C : 1
v : 1
r : 1
ready : 1
V : 1
peak : 1 (linked)
"""
INTEGRATE = "v = clip((gain_a*I_A + gain_e*I_E + gain_c*I_C - gain_i*I_I - delta)/(beta - delta), 0, 1)"
FIRE = """
y = int(v > clip(fraction*peak, base_floor, inf) + tau*r and t_in_timesteps >= ready)
ready += y*(t_in_timesteps + kappa + 1 - ready)
r = r*exp(-decay_r) + y
s_E = s_E*exp(-decay_e) + y
s_I = s_I*exp(-decay_i) + y
s_C = s_C*exp(-decay_c) + y
V += y*1.0/steps
"""
CLEAR = "\n".join(f"{name} = 0" for name in ("s_E", "s_I", "s_C", "r", "ready", "V"))


def create_layer(name, size, values, image_duration):
    sums = "".join(f"S_{kind} : 1\n" for kind in SOURCES[name])
    cells = NeuronGroup(size, CELL + sums, namespace=values | {"base_floor": values["floor"]}, name=name)
    cells.run_regularly(CLEAR, dt=image_duration, when="start", order=4)
    cells.run_regularly(INTEGRATE, when="groups", order=1)
    cells.run_regularly(FIRE, when="groups", order=4)
    reducer = NeuronGroup(1, "peak : 1")
    reducer.run_regularly("peak = 0", when="groups", order=2)
    cells.peak = linked_var(reducer, "peak")
    maximum = Synapses(cells, reducer)
    maximum.connect()
    maximum.run_regularly("peak_post = clip(v_pre, peak_post, inf)", when="groups", order=3)
    return cells, reducer, maximum


def create_projection(source, target, kind, arrays, alpha, image_duration):
    name = f"{target.name}_{kind}"
    signal = "V_pre" if kind == "A" else f"s_{kind}_pre"
    synapses = Synapses(source, target, f"w : 1\nI_{kind}_post = w*{signal} : 1 (summed)", name=name)
    synapses.connect(i=arrays[f"{name}.i"], j=arrays[f"{name}.j"])
    synapses.w = arrays[f"{name}.w"]
    schedule = {"dt": image_duration, "when": "start"}
    target.run_regularly(f"S_{kind} = 0", order=0, **schedule)
    synapses.run_regularly(f"w += {alpha}*V_post*V_pre\nS_{kind}_post += w", order=1, **schedule)
    synapses.run_regularly(f"w /= S_{kind}_post", order=2, **schedule)
    return synapses


def main(input_path, output_path, image_count):
    arrays = np.load(input_path)
    settings, images = json.loads(str(arrays["settings"])), arrays["images"]
    set_device("cpp_standalone", directory="project", with_output=False)
    defaultclock.dt = 1 * ms
    image_duration = settings["gmap"]["steps"] * ms
    image_series = TimedArray(images, dt=image_duration)
    retina = NeuronGroup(images.shape[1], "V : 1", namespace={"image_series": image_series})
    retina.run_regularly("V = image_series(t, i)", dt=image_duration, when="start", order=4)
    groups, network = {"retina": retina}, Network(retina)
    for name, values in settings.items():
        objects = create_layer(name, values["side"] ** 2, values, image_duration)
        groups[name] = objects[0]
        network.add(objects)
    projections = [
        create_projection(
            groups[source],
            groups[name],
            kind,
            arrays,
            settings[name][f"alpha_{kind.lower()}"],
            image_duration,
        )
        for name, sources in SOURCES.items()
        for kind, source in sources.items()
    ]
    network.add(projections)
    # Brian2's own _last_run_time is wall time, and the benchmark compares CPU time.
    device.insert_code("before_network_run", "const std::clock_t cpu_started = std::clock();")
    device.insert_code(
        "after_network_run", "Network::_last_run_time = double(std::clock() - cpu_started) / CLOCKS_PER_SEC;"
    )
    network.run(image_count * image_duration + defaultclock.dt, namespace={})
    np.savez(output_path, **{synapses.name: synapses.w[:] for synapses in projections})
    print(json.dumps({"loop_cpu_s": device._last_run_time * 1000 / image_count}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
