"""Each search by its name, and what its folder shows."""

import pandas as pd
import pytest
from helpers import candid, python

from baselines import tune
from baselines.acband import configurator
from baselines.methods import PolicySearch, Rung
from baselines.tuning.options import SearchOptions
from baselines.tuning.searches import TUNING_SEEDS, make_searches, tuning_task
from baselines.tuning.spaces import load_space
from dacbench_candid import benchmark

pytestmark = [pytest.mark.renders, pytest.mark.usefixtures("in_process")]
SMALL = ["iql", "--dim", 1, "--episodes", 8, "--set", "learning_starts=20", "--fresh-seeds", 0]


@pytest.mark.parametrize("runs", [10, 11, 17, 40, 120, 999])
@pytest.mark.parametrize("k", [None, 2])
def test_ac_band_s_plan_fits_any_budget(runs, k):
    options = SearchOptions(method="ac-band", runs=runs, k=k)
    searches = make_searches(options, tuning_task(options, load_space("paper"), None))
    assert 0.6 * runs <= searches["AC-Band"].plan.runs <= runs


def test_the_paper_s_epochs_are_planned_recorded_and_drawn(tmp_path):
    flags = ["--method", "ac-band", "--n0", "paper", "--runs", 50, "--out", tmp_path]
    output = candid("tune", *SMALL, *flags, "--fresh-seeds", 0)
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert "epochs" in output and f"\n{len(runs)} runs to make" in output
    assert runs.epoch.nunique() >= 2 and set(runs.method) == {"AC-Band"}
    last = runs[runs["round"] == runs["round"].max()]
    assert set(last[~last.eliminated].arm) == set(runs[runs.incumbent].arm)
    assert last.groupby("arm").cost.mean().idxmin() == runs[runs.incumbent].arm.iloc[0]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (tmp_path / "tournament.png").exists() and page.count("<img") >= 3


def test_several_searches_get_one_budget_and_keep_their_names(tmp_path):
    flags = ["--method", "hyperband", "--method", "random", "--repeats", 2, "--runs", 6]
    assert "AC-Band" not in candid("tune", *SMALL, *flags, "--out", tmp_path)
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert set(runs.method) == {"Hyperband", "random search"}
    assert runs[runs.method == "random search"].arm.value_counts().tolist() == [2] * 3
    assert "default" not in (tmp_path / "summary.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "flags",
    [
        ["--method", "random", "--k", 3],
        ["--method", "ac-band", "--repeats", 3],
        ["--runs", 30, "--budget", "quick"],
        ["--method", "band"],
    ],
)
def test_flags_that_contradict_each_other_are_refused(flags):
    assert "Error" in candid("tune", "saql", *flags, "--dry-run", status=2)


@pytest.mark.filterwarnings("error::UserWarning")
def test_no_incumbent_is_taken_from_runs_that_never_learn(tmp_path):
    short = {"episodes": 8, "runs": 4, "fresh_seeds": 0}
    for _ in range(2):
        tune("iql", {"dim": 1}, **short, out=tmp_path)
    assert "learning_starts = 10\n" in (tmp_path / "incumbent.toml").read_text()
    with pytest.raises(ValueError, match="nothing to tune"):
        tune("iql", {"dim": 1}, **short, learning_starts=80)


def test_loading_a_policy_imports_no_configurator():
    code = "import sys; from baselines import load; print('baselines.acband' in sys.modules)"
    assert python(code) == "False"


@pytest.mark.parametrize("own", [{}, {"repeats": 2, "statistic": "median"}])
def test_random_means_the_same_search_in_tune_and_in_configure(own):
    space = load_space("paper")
    options = SearchOptions(method="random", runs=40, **own)
    (tuner,) = make_searches(options, tuning_task(options, space, None)).values()
    other = configurator(space, TUNING_SEEDS, runs=40, method="random", **own)
    asked = [[(dict(t.config), t.instance) for t in each.ask_round()] for each in (tuner, other)]
    assert asked[0] == asked[1] and len(asked[0]) == tuner.planned_runs
    assert tuner.summary() == other.summary()


@pytest.mark.parametrize("method", ["random", "ac-band"])
@pytest.mark.parametrize(("statistic", "winner"), [("mean", "steady"), ("median", "risky")])
def test_the_statistic_decides_who_wins(method, statistic, winner):
    how = {"repeats": 3} if method == "random" else {"alpha": 0.95}
    how |= {"method": method, "statistic": statistic}
    search = configurator(["steady", "risky"], range(3), runs=6, **how)
    while trial := search.ask():
        search.tell(trial, 5 if trial.config == "steady" else [1, 1, 99][trial.instance])
    assert search.incumbent == winner


def test_a_dry_run_draws_no_plan_s_worth_of_configurations():
    output = candid("tune", "iql", "--method", "random", "--runs", 10**8, "--dry-run")
    assert "20000 configurations × 5000" in output


@benchmark({"rate": (0.0, 1.0)}, train=range(8), test=range(8, 16), cost="iterations")
def Quitter(instance, rng):
    """A high rate is cheap, and above 0.7 it gives up at once on every other instance."""
    chosen = yield [0.0], 0.0
    gives_up = chosen["rate"] > 0.7 and instance % 2
    iterations = 1e-3 if gives_up else 2000 - 1000 * chosen["rate"]
    return [0.0], 0.0, {"iterations": iterations, "solved": not gives_up}


class Fixed(PolicySearch):
    rung = Rung.CONSTANT
    least_episodes = 1
    search_space = {"level": (0.0, 1.0)}  # noqa: RUF012
    level: float = 0.1

    def search(self, episodes):
        policy = episodes.constant([self.level])
        yield policy
        episodes.play([policy], episodes.fresh(1))


@pytest.mark.parametrize("method", ["guided", "ac-band"])
def test_giving_up_does_not_win_and_the_result_displays(method):
    found = tune(Fixed, Quitter, method=method, runs=10, episodes=2, preset="auto", fresh_seeds=2)
    levels = [trial.config["level"] for trial, _ in found.first.history]
    assert max(levels) > 0.7
    assert found.incumbent["level"] == max(level for level in levels if level <= 0.7)
    *_, name, shown, start = repr(found).split()
    assert (name, float(start)) == ("level", 0.1) and len(repr(found)) < 400
    assert float(shown) == pytest.approx(found.incumbent["level"], abs=0.005)
    page = found._repr_html_()
    assert page.count("<table>") == page.count("<img") == 1
