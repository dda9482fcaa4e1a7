"""Work that was stored in format version 1 carries on."""

import shutil

import pytest
from helpers import TINY_FLAGS, candid

from baselines import make_settings
from baselines.acband.methods.sampling import sample
from baselines.runs.store import Store
from baselines.tuning import old_journals as tuning

pytestmark = pytest.mark.usefixtures("in_process")


def test_a_stored_checkpoint_resumes(data, tmp_path):
    out = shutil.copytree(data / "format-1/run", tmp_path / "run")
    (folder,) = Store(out)
    before = folder.run(1).progress()["curve"]
    candid("study", data / "format-1/study.toml", "--out", out)
    after = folder.run(1).result()["curve"]
    # The rows hold their CPU times, which a run that began again would not repeat.
    assert after[:4] == before and [row["episode"] for row in after[4:]] == [12, 12]


def test_a_stored_journal_gives_its_incumbent_without_a_run(data, tmp_path):
    shutil.copy(data / "format-1/tuning/journal.jsonl", tmp_path)
    search = ["--alpha", 0.8, "--budget", 1, "--fresh-seeds", 0]
    candid("tune", "iql", "--dim", 1, "--episodes", 6, *search, *TINY_FLAGS, "--out", tmp_path)
    assert not (tmp_path / "search").exists()
    stored = make_settings("iql", preset=data / "format-1/tuning/incumbent.toml")
    assert make_settings("iql", preset=tmp_path / "incumbent.toml") == stored


def test_a_stored_journal_outlives_a_change_in_sampling(data, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "sample", lambda space, count, seed: sample(space, count, seed + 7))
    test_a_stored_journal_gives_its_incumbent_without_a_run(data, tmp_path)
