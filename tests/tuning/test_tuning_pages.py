"""The whole folder of a seeded tuning, with its tables and what its figures show."""

import pytest
from helpers import candid
from snapshots import written

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_process")]


@pytest.mark.parametrize(
    "search",
    [
        ["--method", "ac-band", "--n0", "paper", "--k", 3, "--runs", 40, "--fresh-seeds", 0],
        ["--method", "guided", "--method", "random", "--repeats", 2, "--runs", 16],
    ],
    ids=["a tournament", "two searches"],
)
def test_a_tuning(search, tmp_path, figures, snapshot):
    size = ["--episodes", 48, "--set", "eval_episodes=2", "--preset", "auto", "--option", "steps=2"]
    candid("tune", "linear", "--benchmark", "toy_control:Smooth", *size, *search, "--out", tmp_path)
    assert written(tmp_path, figures) == snapshot
