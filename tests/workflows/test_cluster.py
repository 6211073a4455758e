"""Sweeps on a real Dask scheduler and workers, all on the loopback interface."""

import operator
import os
import re
import shutil
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster

import spiking
from spiking.parallel import cluster
from spiking.parallel.cluster import ClusterExecutor
from spiking.parallel.executor import open_executor, run_tasks
from spiking.parallel.tasks import WorkerError

LOOPBACK = "127.0.0.1"


@pytest.fixture
def scheduler(toy_lab):
    options = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    with LocalCluster(n_workers=0, host=LOOPBACK, protocol="tcp", scheduler_kwargs=options) as local_cluster:
        yield local_cluster


@pytest.fixture
def add_worker(toy_lab, scheduler, tmp_path_factory):
    """Starts a worker with a working directory and a cache of its own."""

    def start_worker(**environment):
        home = tmp_path_factory.mktemp("worker")
        options = f"--host {LOOPBACK} --nthreads 1 --no-nanny --no-dashboard --dashboard-address {LOOPBACK}:0"
        process = toy_lab.start_python(
            *("-m", "distributed.cli.dask_worker", scheduler.scheduler_address, *options.split()),
            *("--local-directory", home),
            cwd=home,
            env=os.environ | {"SPIKING_CACHE": str(home / "cache")} | environment,
        )
        return process, home / "cache"

    return start_worker


def test_cluster_matches_local_rows_after_a_worker_is_killed(toy_lab, scheduler, add_worker):
    workers = [add_worker(), add_worker()]
    np.save("image.npy", np.eye(3))
    spiking.run("toy.learn").save("learned")
    sweep = "sweep toy.clocks --vary drive=10Hz,20Hz --seeds 1-4 --input image.npy --from learned"
    steps = [f"{drive}-{seed}" for drive in (10, 20) for seed in range(1, 5)]

    def list_started_steps():
        return [step for step in toy_lab.read_steps() if step in steps]

    for step in steps:
        toy_lab.block_step(step)
    scheduler.wait_for_workers(2, timeout=180)
    command = toy_lab.start_command(
        *sweep.split(), "--scheduler", scheduler.scheduler_address, "--out", "far"
    )
    toy_lab.wait_until(lambda: len(list_started_steps()) == 2)
    Path("image.npy").rename("moved.npy")  # the workers can have seen neither file
    Path("learned").rename("moved")
    for step in list_started_steps():
        toy_lab.release_step(step)
    toy_lab.wait_until(lambda: len(list_started_steps()) == 4)
    lost_step = list_started_steps()[-1]
    os.killpg(toy_lab.wait_for_step(lost_step), signal.SIGKILL)
    for step in set(steps) - set(list_started_steps()[:2]):
        toy_lab.release_step(step)
    assert command.wait(180) == 0, command.stderr.read()

    assert list_started_steps().count(lost_step) == 2
    assert [len(list(cache.glob("binaries/*/main"))) for _, cache in workers] == [1, 1]
    local_sweep = spiking.sweep(
        "toy.clocks",
        {"drive": "10Hz,20Hz"},
        seeds=range(1, 5),
        jobs=1,
        input="moved.npy",
        start="moved",
        out="near",
    )
    assert not local_sweep.errors
    assert local_sweep.table["rate_hz"].min() > 14
    assert Path("far/sweep.csv").read_text() == Path("near/sweep.csv").read_text()


def test_consecutive_calls_do_not_share_results(scheduler):
    scheduler.scale(1)
    with Client(scheduler, set_as_default=False) as client:
        for offset in range(30):
            tasks = {"first": (1,), "second": (2,)}
            results = run_tasks("", partial(operator.add, offset), tasks, ClusterExecutor(client))
            assert results == {"first": offset + 1, "second": offset + 2}


def test_worker_death_fails_only_the_task_that_caused_it(toy_lab):
    def exit_if_negative(value):
        time.sleep(0.5)  # lets the scheduler queue the other task on this worker
        return value if value >= 0 else os._exit(1)

    options = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0", "allowed_failures": 0}
    tasks = {"fatal": (-1,), "a": (1,), "b": (2,), "c": (3,)}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, host=LOOPBACK, scheduler_kwargs=options) as local,
        open_executor(None, local) as executor,
    ):
        results = run_tasks("", exit_if_negative, tasks, executor)
    assert "died" in results.pop("fatal").cause
    assert results == {"a": 1, "b": 2, "c": 3}


def test_worker_with_other_code_stops_the_sweep(toy_lab, scheduler, add_worker, tmp_path):
    other = shutil.copytree(Path(__file__).parents[1] / "toy_lab", tmp_path / "other")
    model = other / "toy_model.py"
    model.write_text(model.read_text().replace("* parameters.gain +", "+"))
    add_worker(PYTHONPATH=f"{other}{os.pathsep}{os.environ['PYTHONPATH']}")
    with Client(scheduler, set_as_default=False) as client, pytest.raises(WorkerError, match="one version"):
        spiking.sweep("toy.clocks", form="rate", scheduler=client)
    assert not toy_lab.read_steps()


def test_sweep_waits_for_workers_and_reports_a_lost_scheduler(scheduler):
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(spiking.sweep, "toy.clocks", scheduler=scheduler.scheduler_address)
        while len(scheduler.scheduler.tasks) < 2:
            with pytest.raises(TimeoutError):
                waiting.result(0.1)
        scheduler.close()
        with pytest.raises(WorkerError, match="scheduler was lost"):
            waiting.result(120)


def test_address_without_scheduler_is_refused(toy_lab, refusal, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_S", 0.5)
    with socket.socket() as unused_socket:
        unused_socket.bind((LOOPBACK, 0))
        address = f"tcp://{LOOPBACK}:{unused_socket.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address!r}" in refusal(
            "sweep", "toy.clocks", "--scheduler", address
        )
    assert "is empty" in refusal("sweep", "toy.clocks", "--scheduler", "")


def test_documented_slurm_recipe_makes_a_job_script(tmp_path, monkeypatch):
    """Only the cluster's settings are checked: nothing is submitted."""
    from dask_jobqueue.slurm import SLURMJob

    page = (Path(__file__).parents[2] / "docs" / "sweeps.md").read_text()
    settings = eval(f"dict({re.search(r'SLURMCluster[(](.*?)[)] as', page, re.S)[1]})")
    del settings["scheduler_options"]
    script = SLURMJob(scheduler=f"tcp://{LOOPBACK}:0", **settings).job_script()
    assert "#SBATCH --cpus-per-task=8" in script
    assert "--nthreads 1" in script
    assert "SPIKING_CACHE" in script
    assert "--lifetime 55m" in script
