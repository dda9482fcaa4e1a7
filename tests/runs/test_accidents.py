"""A result is stored; an accident is not."""

import errno
import os
import random
import signal
from pathlib import Path

import pytest
from helpers import TINY, TINY_FLAGS, candid, spawn, stored_outcomes, wait_for

from baselines import executors, make_settings, train
from baselines.formats import files
from baselines.runs import planning, running
from baselines.runs.planning import Planner
from baselines.runs.store import RunFolder, Store

TUNE = ["tune", "iql", "--benchmark", "toy_envs:Flaky", "--episodes", 80, "--runs", 8, *TINY_FLAGS]


def test_a_search_outlasts_random_accidents_and_a_rerun_changes_nothing(tmp_path, monkeypatch):
    """Exceptions, a stale file handle, a killed worker and a hung env, in real workers."""
    chaos, accidents = tmp_path / "chaos", ["raise", "raise", "stale", "die", "hang", *["none"] * 3]
    random.Random(0).shuffle(accidents)
    chaos.write_text(" ".join(accidents))
    monkeypatch.setenv("CHAOS", str(chaos))
    command = [*TUNE, "--fresh-seeds", 0, "--workers", 1, "--out"]
    output = candid(*command, tmp_path / "out", "--time-limit", 8, status=1)
    assert "met an error" in output and not chaos.read_text()
    before = {
        name: (tmp_path / "out" / name).read_text() for name in ("incumbent.toml", "runs.csv")
    }
    assert "time limit of 8 s" in (tmp_path / "out/runs.csv").read_text()
    chaos.unlink()
    monkeypatch.setattr(running.Resources, "executor", lambda *_: executors.InProcess())
    rng, fsync = random.Random(1), os.fsync

    def stale(file):
        if rng.random() < 0.1:
            raise OSError(rng.choice([errno.ESTALE, errno.EACCES]), "passing")
        fsync(file)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", stale)
        candid(*command, tmp_path / "out", status=1)
        candid(*command, tmp_path / "stale")
    candid(*command, tmp_path / "whole")
    for name, text in before.items():
        assert (tmp_path / "out" / name).read_text() == text
        assert (tmp_path / "stale" / name).read_text() == (tmp_path / "whole" / name).read_text()


def test_tune_fails_if_its_fresh_seeds_do(tmp_path, monkeypatch, in_process):
    monkeypatch.setenv("CHAOS", str(tmp_path / "chaos"))
    (tmp_path / "chaos").write_text("none none raise raise")
    assert "Failed: iql" in candid(
        *TUNE, "--runs", 2, "--fresh-seeds", 1, "--out", tmp_path, status=1
    )


@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:99])]
)
def test_a_missing_or_cut_policy_is_made_again(tmp_path, damage):
    train("iql", episodes=6, out=tmp_path, **TINY)
    before = stored_outcomes(tmp_path)
    damage(next(tmp_path.rglob("policy.safetensors")))
    with pytest.warns(UserWarning, match="missing or damaged"):
        train("iql", episodes=6, out=tmp_path, **TINY)
    assert stored_outcomes(tmp_path) == before


def test_a_result_that_shows_late_is_waited_for(tmp_path, monkeypatch):
    answers = [True, False, False]
    monkeypatch.setattr(RunFolder, "shows_result", lambda _: answers.pop())
    assert train("iql", episodes=6, out=tmp_path, **TINY)[0].curve and not answers


def test_a_file_system_without_flock_is_refused(tmp_path, monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", flock)
    with pytest.raises(OSError, match="without flock"):
        files.acquire_lock(tmp_path / "lock", timeout=5)


def test_an_env_that_raises_while_the_plan_is_made_stops_no_other(tmp_path, in_process):
    (file := tmp_path / "mine.toml").write_text(
        'learners = ["iql"]\nsteps = 60\nbenchmarks = ["toy_envs:Fragile", "toy_envs:Ends"]'
    )
    output = candid("study", file, *TINY_FLAGS, "--out", tmp_path / "out", status=1)
    assert "Fragile raised in random play" in output and len(stored_outcomes(tmp_path / "out")) == 1


def test_planning_holds_one_env_and_estimates_an_order_once(tmp_path, monkeypatch):
    estimates, closed = [], []
    monkeypatch.setattr(
        "baselines.methods.q.method.automatic_order", lambda *_: estimates.append(1) or (1, 0)
    )
    monkeypatch.setattr(planning.Problem, "close", lambda self: closed.append(self))
    planner, store = Planner(), Store(tmp_path)
    for lr in (0.1, 0.2):
        job = planner.check(
            make_settings("saql", {"dim": 2}, order="auto", lr=lr, episodes=6, **TINY), [0]
        )
        planner.register(store, job)
    assert len(estimates) == 1 and not closed
    planner.check(make_settings("saql", {"dim": 3}), [0])
    assert len(closed) == 1
    assert job.task(store, [0], "cpu", 9)()[0]["order"] == [1, 0]


def test_a_gpu_gets_one_worker_and_is_not_looked_for_on_the_submitting_host():
    assert running.Resources(workers=None, device="cuda").count == 1
    train("saql", device="cuda:7", scheduler="tcp://127.0.0.1:1", dry_run=True)
    with pytest.raises(ValueError, match="no such CUDA GPU"):
        train("saql", device="cuda:77", dry_run=True)


def test_the_memory_guard_counts_a_worker_s_own_size(monkeypatch):
    monkeypatch.setattr(planning.memory, "available", lambda: 2 * 10**9)
    assert planning.affordable_workers([Planner().check(make_settings("saql"), [0])], 64) == 4


def test_dask_workers_stop_when_the_command_does_and_their_absence_is_named(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=0, **options) as cluster:
        monkeypatch.setattr(executors, "_SECONDS_WITHOUT_WORKERS", 0.05)
        with (
            pytest.warns(UserWarning, match="has no workers") as seen,
            executors.Dask(cluster.scheduler_address),
        ):
            wait_for(lambda: any("no workers" in str(each.message) for each in seen))
        cluster.scale(1)
        # A nanny edits the environment as it starts, and a spawn at that moment can fail.
        cluster.wait_for_workers(1, timeout=120)
        flags = ["--episodes", 10**7, "--scheduler", cluster.scheduler_address, *TINY_FLAGS]
        process = spawn(
            "train",
            "shared_trunk:SharedTrunk",
            *flags,
            "--checkpoint-seconds",
            999,
            "--out",
            tmp_path,
        )
        run = RunFolder(wait_for(lambda: list(tmp_path.rglob("progress.json")))[0].parent)
        process.send_signal(signal.SIGTERM)
        assert "Stopped" in process.communicate(timeout=120)[0]
        run.lock(timeout=120).release()
        assert run.read_checkpoint()
