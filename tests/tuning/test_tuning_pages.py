"""The folder of a seeded tuning, with its tables and what its figures show."""

import pytest
from snapshots import written

from baselines import report, tune
from baselines.methods import PolicySearch, Rung

pytestmark = pytest.mark.usefixtures("in_process")
OF_THE_SEARCH = ("incumbent.toml", "runs.csv", "search.md")


class Constant(PolicySearch):
    """It plays its setting `level`, and `idle` changes nothing."""

    rung = Rung.CONSTANT
    least_episodes = 1
    search_space = {"level": (0.0, 1.0), "idle": (0.0, 1.0)}  # noqa: RUF012
    level: float = 0.95
    idle: float = 0.5

    def search(self, episodes):
        policy = episodes.constant([self.level])
        yield policy
        episodes.play([policy], episodes.fresh(1))


@pytest.mark.parametrize(
    "search",
    [
        {"method": "ac-band", "n0": "paper", "k": 3, "runs": 40, "fresh_seeds": 0},
        {"method": ["guided", "random"], "repeats": 2, "runs": 16, "include_start": True},
    ],
    ids=["a tournament", "two searches"],
)
def test_a_tuning(search, tmp_path, figures, snapshot):
    out = tmp_path / "out"
    tune(Constant, "toy_control:Smooth", episodes=2, eval_episodes=8, out=out, **search)
    assert (out / "search.md").read_text().strip("#\n ") in (out / "summary.md").read_text()
    for name in OF_THE_SEARCH:
        (out / name).rename(tmp_path / name)
    own = [each for each in figures if "episodes" not in each.axes[0].get_xlabel()]
    assert written(tmp_path, own) == snapshot


def test_a_report_shows_the_final_returns_before_a_search(tmp_path):
    tune(Constant, "toy_control:Smooth", episodes=2, eval_episodes=2, runs=4, out=tmp_path / "out")
    page = (report(tmp_path / "out", out=tmp_path / "report").folder / "summary.md").read_text()
    assert page.index("## Final returns") < page.index("## Tuning")
