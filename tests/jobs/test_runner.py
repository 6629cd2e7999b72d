import os
import socket
import subprocess
import sys
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

import dvl
from dvl.jobs import runner


def trial_on(seed, steps=2):
    faces = dvl.load_faces(f"synthetic:people=8,images=3,seed={seed}")
    training, validation = np.arange(12), np.arange(12, 24)
    pairs = dvl.draw_pairs(faces.people, training), dvl.draw_pairs(faces.people, validation)
    return dvl.Trial("verification", faces, training, *pairs, dvl.Recipe(max_steps=steps, batch_size=8))


def test_finished_runs_are_kept_by_data_and_settings(tmp_path, monkeypatch):
    first = trial_on(0)
    (result,) = dvl.run_trials([first], tmp_path, "cpu")
    seeds = []
    monkeypatch.setattr(runner, "available_cores", lambda: 1)
    monkeypatch.setattr(runner.Parcel, "run", lambda self, device: seeds.append(self.task.seed) or {"auc": 0})
    others = [replace(first, seed=1), replace(trial_on(1), seed=0), trial_on(0, steps=3)]
    assert dvl.run_trials([trial_on(0), *others, first], tmp_path, "cpu")[::4] == [result, result]
    assert seeds == [1, 0, 0]


@pytest.mark.slow
def test_each_gpu_gets_a_worker(emulator, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "measure_speed", lambda device: (0, 0))
    on_gpu, on_cpu = (
        dvl.run_trials([trial_on(0)], tmp_path / device, device)[0] for device in ("cuda", "cpu")
    )
    assert any(name.startswith("convolution_backward_input<18") for name in emulator.launched)
    assert on_gpu["auc"] == pytest.approx(on_cpu["auc"])


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@pytest.mark.slow
def test_an_unreachable_scheduler_is_an_error(tmp_path):
    pytest.importorskip("distributed")
    with pytest.raises(dvl.DvlError, match="No Dask scheduler answers"):
        dvl.run_trials([trial_on(0)], tmp_path, scheduler=free_address())


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_numbers(tmp_path):
    distributed = pytest.importorskip("distributed")
    trials = [trial_on(seed, steps=150) for seed in range(6)]
    address, cluster = free_address(), tmp_path / "cluster"

    def start(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"})

    processes = [start("scheduler", "--port", address.rpartition(":")[2])]
    processes += [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    done_at_the_kill = []

    def kill_a_worker():
        while not list(cluster.glob("*.json")) and processes[0].poll() is None:
            time.sleep(0.01)
        processes[-1].kill()
        done_at_the_kill.append(len(list(cluster.glob("*.json"))))

    try:
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        threading.Thread(target=kill_a_worker, daemon=True).start()
        results = dvl.run_trials(trials, cluster, "cpu", scheduler=address)
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert 0 < done_at_the_kill[0] < 5
    assert results == dvl.run_trials(trials, tmp_path / "local", "cpu")
