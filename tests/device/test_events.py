"""Delivery, plasticity, shared state and random input against NumPy, and the loop that runs each."""

import re
from pathlib import Path

import brian2 as b2
import numpy as np
import pytest
from brian2 import Hz, cm, ms, mV, ohm, uF, um
from scipy.stats import binom

from spiking.device.samplers import compute_binomial_cdf

CELL_COUNT = 1300
TRACES = "w : 1\ndp/dt = -p/(2*ms) : 1 (event-driven)\ndq/dt = -q/(3*ms) : 1 (event-driven)"
GATING = "ds/dt = -s/(5*ms) + x*(1 - s)/ms : 1 (clock-driven)\ndx/dt = -x/ms : 1 (clock-driven)\nw : 1"
LOOP_KINDS = {
    "cells_stateupdater": "blocks",
    "cells_spike_thresholder": "blocks",
    "subgroup_step": "blocks",
    "counted_pre": "counts",
    "repeated_pre": "counts",
    "delayed_pre": "bundles",
    "plastic_pre": "batches",
    "plastic_post": "batches",
    "coupled_pre": "bundles",
    "dense_gating_stateupdater": "shared",
    "dense_gating_summed_variable_dense_gating_sum_post": "shared",
    "sparse_gating_stateupdater": "shared",
    "unequal_gating_stateupdater": "blocks",
    "recorded_gating_stateupdater": "blocks",
    "pooling_summed_variable_total_post": "column",
    "fan_out_summed_variable_fan_post": "row",
    "gaps_summed_variable_gap_post": "scalar",
    "band_summed_variable_band_post": "tiles",
    "changing_band_summed_variable_changing_band_post": "scalar",
    "paired_step": "diagonal",
    "tree_spatialstateupdater": "tree",
    "binomial_step": "blocks draws",
    "guarded_step": "blocks draws",
    "conditional_step": "scalar",
    "poisson_spike_thresholder": "blocks draws",
}


def create_gating_synapses(cells):
    synapses = {
        name: b2.Synapses(
            cells[:40],
            cells[100:140],
            f"{GATING}\n{name}_sum_post = w*s : 1 (summed)",
            on_pre="x += 1\ny_post += w",
            method="euler",
            name=name,
        )
        for name in ("dense_gating", "sparse_gating", "unequal_gating", "recorded_gating")
    }
    for name, each in synapses.items():
        each.connect("(i + j) % 3 == 0" if name == "sparse_gating" else True)
        each.w = "0.001*(i//7 + 2*j)"
    synapses["unequal_gating"].s = "0.01*j"
    return list(synapses.values())


def create_summed_synapses(cells):
    pools = b2.NeuronGroup(3, "total : 1", name="pools")
    pooling = b2.Synapses(cells, pools, "total_post = v_pre : 1 (summed)", name="pooling")
    pooling.connect(j="i//500")
    fan_out = b2.Synapses(pools, cells, "fan_post = total_pre : 1 (summed)", name="fan_out")
    fan_out.connect()
    gaps = b2.Synapses(cells, cells, "w : 1\ngap_post = w*(v_pre - v_post) : 1 (summed)", name="gaps")
    gaps.connect(j="(k*k*37 + i*11) % N_post for k in range(6)")
    bands = [
        b2.Synapses(cells, cells, f"w : 1\n{name}_post = w*v_pre : 1 (summed)", on_pre=on_pre, name=name)
        for name, on_pre in [("band", None), ("changing_band", "w += 1")]
    ]
    for each in bands:
        each.connect(j="i + k for k in range(-2, 3)", skip_if_invalid=True)
    for each in (gaps, *bands):
        each.w = "sin(i + j)"
    return [pools, pooling, fan_out, gaps, *bands]


def create_tree():
    morphology = b2.Soma(20 * um)
    morphology.axon = b2.Cylinder(length=200 * um, diameter=1 * um, n=7)
    morphology.trunk = b2.Cylinder(length=50 * um, diameter=2 * um, n=2)
    for index, name in enumerate("abc"):
        morphology.trunk[name] = b2.Cylinder(length=90 * um, diameter=0.5 * um, n=1 + 3 * index)
    equations = "Im = (1 + i)*1e-4*siemens/cm**2*(-60*mV - v) : amp/meter**2"
    tree = b2.SpatialNeuron(morphology, equations, Cm=uF / cm**2, Ri=150 * ohm * cm, name="tree")
    tree.v = "-70*mV + 10*mV*sin(i)"
    return tree


def define_event_network():
    """Deliver through each kind of loop, and change delays and wiring while spikes are in flight."""
    names = "y a b c gap fan band changing_band dense_gating_sum sparse_gating_sum unequal_gating_sum"
    equations = "dv/dt = (1 + 0.001*i)/(3*ms) : 1 (unless refractory)\nrecorded_gating_sum : 1\n"
    equations += "".join(f"{name} : 1\n" for name in names.split())
    cells = b2.NeuronGroup(
        CELL_COUNT, equations, "euler", threshold="v > 1", reset="v = 0", refractory=0.5 * ms, name="cells"
    )
    cells.v = "abs(sin(i))"
    cells[5:1100].run_regularly("c += 0.001*i", name="subgroup_step")
    counted = b2.Synapses(cells[100:], cells[7:], on_pre="v += 2.0**-12", delay=0.3 * ms, name="counted")
    counted.connect("(i + 3*j) % 11 == 0")
    repeated = b2.Synapses(cells, cells[:100], on_pre="y -= 0.25", name="repeated")
    repeated.connect("(i + j) % 2 == 0", n="1 + int(i == 7)")  # dense, but a bitmap cannot hold it
    delayed = b2.Synapses(cells, cells, "w : 1", on_pre="a += w*(1 + c_pre)", name="delayed")
    delayed.connect(i="(k*k*101 + j) % N_pre for k in range(5)")
    delayed.w, delayed.delay = "cos(i*j)", "((i + j) % 7)*0.2*ms"
    plastic = b2.Synapses(
        cells,
        cells,
        TRACES,
        on_pre="b += w*v_pre\np += 1\nw = clip(w - 0.1*q, -1, 1)",
        on_post="q += 1\nw = clip(w + 0.1*p, -1, 1)",
        delay=0.4 * ms,
        name="plastic",
    )
    plastic.connect("(i + 5*j) % 40 == 0")  # enough synapses to be packed
    coupled = b2.Synapses(cells, cells, TRACES, on_pre="p += 1\nc += 0.1*p*(1 - c)", name="coupled")
    coupled.connect(j="(i*7) % N_post")
    paired = b2.Synapses(cells[:50], cells[200:250], name="paired")
    paired.connect(i=np.arange(50), j=np.arange(50))
    paired.run_regularly("b_post += 0.01*v_pre", name="paired_step")
    gating, summed, tree = create_gating_synapses(cells), create_summed_synapses(cells), create_tree()
    monitor = b2.StateMonitor(gating[-1], "s", record=[45])
    network = b2.Network(
        cells, counted, repeated, delayed, plastic, coupled, paired, gating, summed, tree, monitor
    )
    network.run(4 * ms)
    delayed.delay = "((i*j) % 5)*0.4*ms"
    plastic.connect(i=[0, 9], j=[3, 1])
    network.run(3 * ms)
    return lambda: {
        **cells.get_states(["v", *names.split()], units=False),
        **{f"plastic.{name}": values for name, values in plastic.get_states(["w", "p", "q"]).items()},
        **{f"{each.name}.s": each.s[:] for each in gating},
        "monitor": monitor.s[:],
        "tree.v": tree.v / mV,
        "tree.Ic": tree.Ic_[:],
    }


def define_random_input():
    b2.seed(3)
    functions = {
        name: b2.BinomialFunction(1000, p, name=f"_{name}") for name, p in [("few", 0.002), ("many", 0.1)]
    }
    equations = "a : 1\nb : 1\nc : 1\ndguarded/dt = 0*Hz : 1 (unless refractory)"
    cells = b2.NeuronGroup(
        CELL_COUNT,
        equations,
        "euler",
        threshold="False",
        refractory=1 * ms,
        namespace=functions,
        name="inputs",
    )
    cells.lastspike = "-int(i % 3 > 0)*second + 1e6*second*int(i % 3 == 0)"
    cells.run_regularly("a = few()", when="end", order=1, name="binomial_step")
    cells.run_regularly("guarded += few()", when="end", order=2, name="guarded_step")
    cells.run_regularly("b = many()", when="end", order=3)
    cells.run_regularly("c = int(i < 100 and rand() < 0.5)", when="end", order=4, name="conditional_step")
    poisson = b2.PoissonGroup(CELL_COUNT, 2000 * Hz, name="poisson")
    spikes = b2.SpikeMonitor(poisson)
    b2.Network(cells, poisson, spikes).run(b2.defaultclock.dt)
    return lambda: {
        **{f"random.{name}": getattr(cells, name)[:] for name in ("a", "guarded", "b", "c")},
        "random.spikes": spikes.i[:],
    }


def define_networks(thread_count):
    b2.prefs.devices.cpp_standalone.openmp_threads = thread_count
    b2.prefs.codegen.cpp.define_macros = [("SPIKING_TRACE", None), ("SPIKING_FORCE_THREADS", None)]
    readers = [define_event_network(), define_random_input()]
    return lambda: {
        "key": b2.device.binary.key,
        "trace": (b2.device.results_dir, "stdout.txt"),
        **{name: np.array(values) for read_results in readers for name, values in read_results().items()},
    }


@pytest.fixture(scope="module")
def results(simulate_once):
    return simulate_once(lambda: define_networks(0), with_output=False)


def test_event_network_matches_numpy(results, simulate):
    for name, expected in simulate(define_event_network, "numpy").items():
        assert np.any(expected), name
        np.testing.assert_allclose(results[name], expected, rtol=1e-7, atol=1e-9, err_msg=name)


@pytest.mark.parametrize(("name", "kind"), LOOP_KINDS.items())
def test_code_object_runs_the_expected_loop(results, name, kind):
    trace = Path(*results["trace"]).read_text()
    kinds = set(re.findall(rf"^loop {name}_codeobject\w* (.*)", trace, re.MULTILINE))
    assert kinds - {"bundles"} == {kind} if kind == "counts" else kinds == {kind}


@pytest.mark.parametrize("name", ["bitmap", "equal rows"])
def test_dense_connectivity_gets_its_optimisation(results, name):
    assert f"loop {name}\n" in Path(*results["trace"]).read_text()


def test_random_input_consumes_the_stock_sequence(results):
    reference, is_active = np.random.RandomState(3), np.arange(CELL_COUNT) % 3 > 0
    np.testing.assert_array_equal(results["random.spikes"], np.flatnonzero(reference.rand(CELL_COUNT) < 0.2))
    np.testing.assert_array_equal(results["random.a"], reference.binomial(1000, 0.002, CELL_COUNT))
    guarded = results["random.guarded"]
    np.testing.assert_array_equal(guarded[is_active], reference.binomial(1000, 0.002, is_active.sum()))
    assert not guarded[~is_active].any()
    np.testing.assert_allclose(results["random.b"], reference.normal(100, 90**0.5, CELL_COUNT), rtol=1e-7)
    np.testing.assert_array_equal(
        results["random.c"], np.pad(reference.rand(100) < 0.5, (0, CELL_COUNT - 100))
    )


def test_three_threads_give_identical_results(results, simulate):
    actual = simulate(lambda: define_networks(3), with_output=False)
    for name in results.keys() - {"trace"}:
        np.testing.assert_array_equal(actual[name], results[name], err_msg=name)


@pytest.mark.parametrize(("n", "p"), [(1, 0.3), (1000, 0.002), (80, 0.0005), (20, 0.5)])
def test_binomial_cdf_matches_scipy(n, p):
    actual = compute_binomial_cdf(n, p)
    np.testing.assert_allclose(actual, binom.cdf(np.arange(len(actual)), n, p), rtol=1e-9)
