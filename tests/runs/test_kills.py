"""Real processes, really killed, against an uninterrupted run."""

import os
import signal
import subprocess
import sys

import pytest
from helpers import TINY, TINY_FLAGS, candid, is_running, spawn, stored_outcomes, wait_for

from baselines import train

LENGTH = {"episodes": 80, "eval_every": 20}
FLAGS = ["--episodes", 80, "--checkpoint-seconds", 0, "--set", "eval_every=20", *TINY_FLAGS]
TRAIN = ["train", "saql", "--benchmark", "toy_envs:Gated", "--seeds", 2, *FLAGS]


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    train("saql", "toy_envs:Gated", seeds=2, out=folder, **LENGTH, **TINY)
    return stored_outcomes(folder)


@pytest.fixture
def gate(tmp_path, monkeypatch):
    """While this file exists, runs stall after their third checkpoint."""
    path = tmp_path / "gate"
    path.touch()
    monkeypatch.setenv("GATE", str(path))
    yield path
    path.unlink(missing_ok=True)


def stalled(gate, count=1):
    def pids():
        found = [int(path.name.split("-")[1]) for path in gate.parent.glob("stalled-*")]
        return found if len(found) >= count else None

    return wait_for(pids)


def finish(process, status=0):
    output = process.communicate(timeout=300)[0]
    assert process.returncode == status, output
    return output


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_a_killed_run_carries_on_to_the_same_result(tmp_path, gate, uninterrupted, number, status):
    out = tmp_path / "out"
    # A test runner in the background may ignore SIGINT, and children inherit that.
    process = spawn(
        *TRAIN,
        *("--workers", 1, "--out", out),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    (worker,) = stalled(gate)
    process.send_signal(number)
    finish(process, status)
    wait_for(lambda: not is_running(worker))
    assert len(list(out.rglob("checkpoint.safetensors"))) == 2 and not stored_outcomes(out)
    # The gate stays shut: a run that began again from its first step would stall for ever.
    train("saql", "toy_envs:Gated", seeds=2, out=out, **LENGTH, **TINY)
    assert stored_outcomes(out) == uninterrupted


def test_a_killed_learner_with_its_own_network_carries_on_to_the_same_weights(tmp_path, gate):
    mine, out = "shared_trunk:SharedTrunk", tmp_path / "out"
    process = spawn("train", mine, *TRAIN[2:4], *FLAGS, "--set", "embedding=6", "--out", out)
    (worker,) = stalled(gate)
    process.kill()
    finish(process, -9)
    wait_for(lambda: not is_running(worker))
    (resumed,) = train(mine, "toy_envs:Gated", out=out, embedding=6, **LENGTH, **TINY)
    gate.unlink()
    (whole,) = train(mine, "toy_envs:Gated", embedding=6, **LENGTH, **TINY)
    assert resumed.final_returns == whole.final_returns
    assert (resumed.policy.module.choices == whole.policy.module.choices).all()


def test_a_killed_study_is_finished_by_two_processes_at_once(tmp_path, gate, uninterrupted):
    file, out = tmp_path / "mine.toml", tmp_path / "out"
    file.write_text('learners = ["saql"]\nbenchmarks = ["toy_envs:Gated"]\nseeds = 2\n')
    command = ["study", file, *FLAGS, "--out", out]
    process = spawn(*command, "--workers", 2, start_new_session=True)
    stalled(gate, 2)
    os.killpg(process.pid, signal.SIGKILL)
    finish(process, -9)
    for process in [spawn(*command, "--workers", 1) for _ in range(2)]:
        finish(process)
    assert stored_outcomes(out) == uninterrupted


def test_one_failed_setting_does_not_stop_the_rest(tmp_path):
    file, out = tmp_path / "mine.toml", tmp_path / "out"
    file.write_text(
        'learners = ["iql"]\nsteps = 60\n'
        '[[benchmarks]]\nname = "toy_envs:Broken"\ngrid = { options = [{how = "die"}, {}] }\n'
        '[[benchmarks]]\nname = "toy_envs:Ends"\n'
    )
    flags = [*TINY_FLAGS, "--set", "eval_every=60", "--workers", 1]
    output = finish(spawn("study", file, *flags, "--out", out), status=1)
    assert "worker process died" in output and "the solver broke" in output
    assert len(stored_outcomes(out)) == 1


def test_dask_with_a_killed_worker_and_one_that_joins_late(tmp_path, gate, uninterrupted):
    distributed = pytest.importorskip("distributed")
    out, workers = tmp_path / "out", []

    def start_worker(address):
        flags = "--nthreads 1 --no-nanny --no-dashboard --host 127.0.0.1".split()  # noqa: SIM905
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *flags]
        workers.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": True}
    with distributed.LocalCluster(n_workers=0, **options) as cluster:
        try:
            start_worker(cluster.scheduler_address)
            process = spawn(*TRAIN, "--scheduler", cluster.scheduler_address, "--out", out)
            assert stalled(gate) == [workers[0].pid]
            workers[0].kill()
            gate.unlink()
            start_worker(cluster.scheduler_address)
            finish(process)
            assert stored_outcomes(out) == uninterrupted
            tiny = ["--episodes", 6, "--alpha", 0.8, "--budget", 1, "--fresh-seeds", 0, *TINY_FLAGS]
            tuned = tmp_path / "tuned"
            finish(
                spawn(
                    "tune", "iql", *tiny, "--scheduler", cluster.scheduler_address, "--out", tuned
                )
            )
            assert (tuned / "incumbent.toml").exists()
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_killed_tuning_repeats_no_run_and_reaches_the_same_incumbent(tmp_path, in_process):
    search = ["--alpha", 0.6, "--k", 3, "--budget", 2, "--fresh-seeds", 0, "--workers", 1]
    command = ["tune", "iql", "--benchmark", "toy_envs:Gated", *search, *FLAGS, "--episodes", 20]
    out, journal = tmp_path / "out", tmp_path / "out" / "journal.jsonl"
    process = spawn(*command, "--out", out, start_new_session=True)
    wait_for(lambda: journal.exists() and journal.read_bytes().count(b"\n") >= 3)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    finished = {path: path.stat().st_mtime_ns for path in out.rglob("result.json")}
    candid(*command, "--out", out)
    candid(*command, "--out", tmp_path / "whole")
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    for name in ("incumbent.toml", "runs.csv"):
        assert (out / name).read_text() == (tmp_path / "whole" / name).read_text()
