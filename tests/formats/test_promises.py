"""Programs and files of earlier releases keep working."""

import json
import shutil

import numpy as np
import pytest
from ConfigSpace import ConfigurationSpace
from helpers import candid
from toy_control import Follow

from baselines import load, make_settings
from baselines.acband import configure
from baselines.formats import versions
from baselines.methods.q.loop import Trainer
from baselines.runs.store import Store


def test_the_first_release_s_checkpoints_keep_their_ids_and_go_on_to_its_own_results(
    data, tmp_path
):
    """With mixers, padded heads, n-step returns, scaled inputs, and an env in mid-episode."""
    root = shutil.copytree(data / "release-1/paused", tmp_path / "paused")
    expected = json.loads((data / "release-1/finished.json").read_text())
    assert len(list(Store(root))) == len(expected) == 3
    for folder in Store(root):
        settings = folder.settings()
        trainer = Trainer(settings, [0])
        trainer.restore(0, *folder.run(0).read_checkpoint())
        assert trainer.engine.steps == 74
        list(trainer)
        np.testing.assert_allclose(
            trainer.policy(0).layers[1].ravel(), expected[settings.id], atol=2e-4
        )


def test_a_checkpoint_holds_named_arrays_without_padding():
    trainer = Trainer(make_settings("saql", {"n_actions": [4, 2]}, episodes=2, width=10), [0])
    list(trainer)
    shapes = {name: array.shape for name, array in trainer.export(0)[0].items()}
    assert shapes["online.network.heads.0.linear_0.weight"] == (10, 6)
    assert shapes["online.network.heads.1.linear_2.weight"] == (2, 7)
    assert shapes["replay.inputs"] == (20, 7)


def test_each_format_has_its_own_version(data, tmp_path):
    (folder,) = Store(data / "format-1/run")
    assert folder.run(0).result()["engine"] == "stacked" and load(folder.run(0).path).kind == "mlp"
    (tmp_path / "file").write_text('{"format_version": 2}')
    versions.RESULT.read(tmp_path / "file")
    with pytest.raises(ValueError, match="up to version 1; upgrade"):
        versions.PROGRESS.read(tmp_path / "file")


def test_the_files_of_version_2_open(data, tmp_path, in_process):
    root = shutil.copytree(data / "format-2", tmp_path / "format-2")
    before = {
        f.path.name: f.run(1).progress()["curve"]
        for f in Store(root / "run")
        if f.run(1).progress()
    }
    candid("study", root / "study.toml", "--out", root / "run")
    assert len(before) == 2
    for folder in Store(root / "run"):
        result, known = folder.run(1).result(), before.get(folder.path.name, [])
        assert result["curve"][: len(known)] == known
    kinds = {load(path, "shared_trunk:SharedTrunk").kind for path in root.glob("run/runs/*/seed-0")}
    assert kinds == {"mlp", "module", "constant", "random"}
    flags = ["--dim", 1, "--episodes", 6, "--preset", root / "tiny.toml", "--fresh-seeds", 0]
    candid("tune", "iql", *flags, "--out", root / "tuning")
    assert not (root / "tuning/search").exists()
    assert make_settings("iql", preset=root / "tuning/incumbent.toml") == make_settings(
        "iql", preset=data / "format-2/tuning/incumbent.toml"
    )


def test_the_files_of_version_3_open(data, tmp_path):
    root = shutil.copytree(data / "format-3", tmp_path / "format-3")
    expected = json.loads((root / "values.json").read_text())
    assert len(expected) == 5
    for name, value in expected.items():
        policy = load(root / f"{name}.safetensors", Follow)
        assert policy.values([0.7, 0.2], 3)["x"] == pytest.approx(value)
    space = ConfigurationSpace({"x": (0.0, 1.0)})
    options = {"runs": 40, "method": "anytime", "journal": root / "journal.jsonl"}
    with pytest.warns(UserWarning, match="could not be repeated"):
        assert configure(lambda *_: 1 / 0, space, range(5), **options).incumbent["x"] < 0.1
