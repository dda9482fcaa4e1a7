"""The run folders of release 0.4.0 open, and their begun work ends as it would have."""

import json

import pytest

from baselines import make_settings, run_study, tune
from baselines.reporting.sources import read_results
from baselines.runs.store import Store

pytestmark = pytest.mark.filterwarnings("ignore:.*begun with")


@pytest.fixture
def release(stored_release):
    return stored_release("release-4-runs")


def expected(release):
    return json.loads((release / "expected.json").read_text())


def test_paused_runs_end_as_they_would_have_in_the_folders_that_they_had(release):
    names = [folder.path.name for folder in Store("folder")]
    run_study("study.toml", out="folder", seeds=2)
    assert [folder.path.name for folder in Store("folder")] == names
    for folder in Store("folder"):
        found = folder.run(1).result()["final_returns"]["test"]
        assert found == pytest.approx(expected(release)[folder.settings().learner], abs=1e-4)
        assert folder.description()["probes"]


def test_the_migration_states_the_values_that_the_runs_had(release):
    own = {each.settings().learner: each.settings().learner_settings for each in Store("folder")}
    assert own["aim:Mine"] == {"strength": 0.5}
    assert own["static"]["evolution_share"] == 0.6 and own["static"]["most_trials"] == 600
    assert own["linear"]["pruning_share"] == 0.08 and own["linear"]["groups"] == 4


@pytest.mark.parametrize("source", ["folder", "results.json.gz"])
def test_a_study_s_figure_still_finds_each_series(source, release):
    results = read_results([source])
    (panel,) = results.figures["study"]["panels"]
    assert {series["id"] for series in panel["series"]} == set(results.series)


def test_an_edit_that_came_with_the_upgrade_is_seen(release):
    code = release / "aim.py"
    code.write_text(code.read_text().replace("BONUS = 0.0", "BONUS = 1.0"))
    with pytest.raises(
        ValueError, match=r"test return of .* has changed: it was -0\.\d+, and is now 2"
    ):
        run_study("study.toml", out="folder", seeds=2)


def test_a_tuning_gives_its_incumbent_without_a_run(release):
    how = {"episodes": 40, "eval_episodes": 2, "runs": 3, "fresh_seeds": 0, "method": "random"}
    assert (
        tune("linear", "aim:Aim", out="tuning", **how).incumbent == expected(release)["incumbent"]
    )
    assert not (release / "tuning/search").exists()
    own = make_settings("linear", preset="tuning/incumbent.toml").learner_settings
    assert own.items() >= expected(release)["incumbent"].items()
