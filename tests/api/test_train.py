import csv
import errno
import json

import pytest
from helpers import TINY, TINY_FLAGS, candid, stored_outcomes

from baselines import load, make_settings, train
from baselines.executors import InProcess
from baselines.formats import files
from baselines.runs.planning import Planner, make_tasks
from baselines.runs.running import run_tasks
from baselines.runs.store import Store
from baselines.runs.tasks import Task

pytestmark = pytest.mark.usefixtures("in_process")
SHORT = ["--episodes", 12, "--eval-every", 6, *TINY_FLAGS]


def test_train_leaves_curves_a_figure_policies_and_a_table(tmp_path):
    output = candid("train", "ddqn", "IQL", "--dim", 2, "--seeds", 2, *SHORT, "--out", tmp_path)
    rows = list(csv.DictReader((tmp_path / "curves.csv").read_text().splitlines()))
    assert list(rows[0])[:5] == ["learner", "seed", "episode", "split", "mean_return"]
    assert [tuple(row.values())[:4] for row in rows] == [
        (learner, seed, episode, split)
        for learner in ("ddqn", "iql")
        for seed in "01"
        for episode in ("6", "12")
        for split in ("train", "test")
    ]
    assert all(word in output for word in ("DDQN", "±", "optimal-1D", "8.07"))
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    folder = next(tmp_path.glob("runs/iql-*/seed-1"))
    result = json.loads((folder / "result.json").read_text())
    counts = [result[key] for key in ("format_version", "seed", "episodes", "steps", "updates")]
    assert counts == [2, 1, 12, 120, 71]
    assert len(result["final_returns"]["test"]) == 300 and "torch" in result["versions"]
    assert f"{float(rows[-1]['mean_return']):.4f}" in candid("evaluate", folder)
    with pytest.raises(ValueError, match="holds 4 policies"):
        load(tmp_path)


def test_adding_seeds_reuses_finished_ones_and_changed_settings_are_refused(tmp_path):
    command = ["train", "saql", *SHORT, "--out", tmp_path]
    candid(*command)
    (result,) = tmp_path.glob("runs/*/seed-0/result.json")
    written = result.stat().st_mtime_ns
    candid(*command, "--seeds", 2, "--dim", 5, "--n-actions", "3,3,3,3,3")
    assert result.stat().st_mtime_ns == written and len(stored_outcomes(tmp_path)) == 2
    assert "hyperparameters.gamma: was 0.908612, now 0.5" in candid(
        *command, "--set", "gamma=0.5", status=2
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sqal"], "did you mean 'saql'"),
        (["saql", "ddqn", "--dim", 20], "3,486,784,401 outputs"),
        (["saql", "--benchmark", "sigmod"], "did you mean 'sigmoid'"),
        (["saql", "--benchmark", "ToySGD"], "continuous"),
        (["saql", "--benchmark", "sigmoid", "--importance-decay", 0.3], "no setting"),
        (["saql", "--n-actions", "three"], "--n-actions is 'three'"),
        (["saql", "--episodes", 0], "'--episodes': Input should be greater than or equal to 1"),
        (["saql", "--set", "lr=fast"], "lr: Input should be a valid number"),
        (["saql", "--option", "sharpnes=2"], "no option 'sharpnes'"),
        (["saql", "--benchmark", "onemax-ga", "--metric", "evals"], "did you mean 'evaluations'"),
        (["saql", "--instances", "none.csv"], "no instance file"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, arguments, message):
    assert message in candid("train", *arguments, "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_own_instances_count_by_content_and_can_be_evaluated(tmp_path):
    mine, out = tmp_path / "mine.csv", tmp_path / "out"
    mine.write_text("5;1,5;0,25;TRUE\n8;3;1;FALSE\n")
    command = ["train", "saql", "--instances", mine, *SHORT, "--out", out]
    candid(*command)
    pictures = tmp_path / "pictures"
    assert "2 episodes" in candid("evaluate", out, "--instances", mine, "--out", pictures)
    assert [line[:2] for line in (pictures / "returns.csv").read_text().split()[1:]] == ["5,", "8,"]
    assert len(list(pictures.glob("episode-*.png"))) == 2
    assert "trained on [3, 3, 3, 3, 3]" in candid("evaluate", out, "--dim", 2, status=2)
    mine.write_text("5;1,5;0,25;TRUE\n")
    assert "instances.sha256" in candid(*command, status=2)


def test_a_user_s_env_trains_and_a_policy_file_imports_nothing(tmp_path, monkeypatch):
    candid("train", "iql", "--benchmark", "toy_envs:Bandit", *SHORT, "--out", tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "a colleague"))
    assert "name the env with --benchmark" in candid("evaluate", tmp_path, status=2)
    assert "10 episodes" in candid("evaluate", tmp_path, "--benchmark", "toy_envs:Bandit")


def test_the_ga_s_report_counts_evaluations_and_its_policy_can_be_drawn(tmp_path):
    flags = ["--benchmark", "onemax-ga", "--size", 12, "--preset", "tuned", "--steps", 60]
    output = candid("train", "saql", *flags, "--eval-every", 60, *TINY_FLAGS, "--out", tmp_path)
    assert all(word in output for word in ("mean evaluations", "theory", "one-fifth", "static"))
    assert "exactly" in candid("evaluate", tmp_path, "--draw", 1, "--out", tmp_path)
    assert (tmp_path / "parameters.png").exists()


def test_the_example_learners_train_and_differ_from_their_base(tmp_path):
    learners = ["saql", "my_learner:HystereticSAQL", "my_learner:MaxSAQL"]
    output = candid("train", *learners, *SHORT, "--set", "lr=0.01", "--out", tmp_path)
    assert "HystereticSAQL" in output
    assert len({tuple(weights) for _, weights in stored_outcomes(tmp_path).values()}) == 3


SETTINGS = {"episodes": 12, "eval_every": 3, "lr": 0.01, **TINY}


@pytest.fixture
def task(tmp_path):
    planner, store = Planner(), Store(tmp_path / "out")
    job = planner.check(make_settings("saql", **SETTINGS), [0, 1])
    planner.register(store, job)
    return make_tasks(store, [job], workers=1, checkpoint_seconds=0)[0]


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    train("saql", seeds=2, out=folder, **SETTINGS)
    return stored_outcomes(folder)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-9] + b"\xff" + data[-8:],
        lambda _: b"",
    ],
    ids=["cut", "flipped", "empty"],
)
def test_a_damaged_checkpoint_falls_back_to_the_one_before(task, uninterrupted, damage):
    Task(task.root, task.settings, task.seeds, checkpoint_seconds=0, until=9)()
    path = task.runs[0].path / "checkpoint.safetensors"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.warns(UserWarning, match="damaged"):
        task()
    assert stored_outcomes(task.root) == uninterrupted


def test_a_full_disk_fails_the_runs_and_they_carry_on_later(task, uninterrupted, monkeypatch):
    writes = iter(range(7))

    def fsync(_):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(files.os, "fsync", fsync)
        errors = [error.errno for _, error in run_tasks([task], InProcess())]
    assert errors == [errno.ENOSPC] * 2
    assert all(run.read_checkpoint() for run in task.runs)
    task()
    assert stored_outcomes(task.root) == uninterrupted
    assert not list(task.root.rglob("*.part"))


def test_python_s_train_behaves_as_the_command(tmp_path):
    rows = []
    runs = train(["iql", "saql"], out=tmp_path, callback=rows.append, **SETTINGS)
    assert [row["mean_return"] for row in rows if row["learner"] == "saql"] == [
        row["mean_return"] for row in runs[1].curve
    ]
    assert len(rows) == len((tmp_path / "curves.csv").read_text().splitlines()) - 1 == 16
    with pytest.raises(ValueError, match=r"gamma: was 0\.908612, now 0\.5"):
        train("saql", out=tmp_path, gamma=0.5, **SETTINGS)


def test_the_callback_is_live(monkeypatch):
    monkeypatch.setattr("baselines.runs.tasks._PROGRESS_SECONDS", 0)

    def stop(row):
        raise KeyboardInterrupt(row["episode"])

    with pytest.raises(KeyboardInterrupt, match="3"):
        train("iql", callback=stop, **{**SETTINGS, "episodes": 10**9})


def test_evaluate_keeps_the_policy_s_settings_under_any_spelling_of_its_benchmark(tmp_path):
    (run,) = train("iql", {"importance_decay": 0.3}, out=tmp_path, **SETTINGS)
    assert f"{run.final_return():.4f}" in candid(
        "evaluate", tmp_path, "--benchmark", "Piecewise-Linear"
    )


def test_settings_keep_infinity_and_take_no_truth_for_a_number():
    settings = make_settings("iql", {"name": "Theory", "options": {"cutoff": float("inf")}})
    stored = json.loads(json.dumps(settings.model_dump(mode="json")))
    assert type(settings).model_validate(stored) == settings
    for key in ("lr", "batch_size", "episodes", "reward_shift"):
        with pytest.raises(ValueError, match="takes no true or false"):
            make_settings("iql", **{key: True})


def test_tensorboard_s_files_are_there_while_training_goes_on(tmp_path):
    pytest.importorskip("tensorboard")
    seen = []

    def look(_):
        seen.append(sum(file.stat().st_size for file in tmp_path.glob("tensorboard/*/seed-0/*")))

    how = {"episodes": 6, "eval_every": 3, "tensorboard": True, "callback": look, **TINY}
    train("iql", {"dim": 1}, out=tmp_path, **how)
    assert 0 < seen[0] < seen[-1]
    with pytest.raises(ValueError, match="give `out`"):
        train("iql", {"dim": 1}, **how)
