import json
import math
import random
from collections import Counter

import pytest
from ConfigSpace import Configuration, ConfigurationSpace
from hypothesis import given
from hypothesis import strategies as st

from baselines.acband import CSE, ACBand, Failed, Journal, RandomSearch, Stopped, acband_plan
from baselines.acband.core.outcomes import STATISTICS, win_frequencies
from baselines.acband.methods.published.schedule import KEEP_FUNCTIONS, sample_size


@st.composite
def acband_arguments(draw):
    alpha, k = draw(st.floats(0.1, 0.9)), draw(st.integers(2, 9))
    least = sample_size(alpha, 0.1)
    n0 = draw(st.integers(least + 1, 2 * least))
    budget = acband_plan(alpha, 0.1, k, n0).min_budget + draw(st.integers(0, 40))
    return {
        **{"space": list(range(100)), "instances": range(budget), "alpha": alpha, "delta": 0.1},
        **{"k": k, "n0": n0, "statistic": draw(st.sampled_from(STATISTICS))},
        "seed": draw(st.integers(0, 999)),
    }


def noisy(config, instance):
    return random.Random(f"{config} {instance}").choice([0, 1, 2, math.nan])


def check_invariants(tuner):
    result = tuner.optimize(lambda config, instance: config + instance)
    trials = [trial for trial, _ in result.history]
    plays = {(trial.play, trial.instance) for trial in trials}
    assert len(plays) == len({instance for _, instance in plays}) == tuner.plan.plays
    assert tuner.plan.plays <= tuner.plan.budget
    assert len(trials) == tuner.plan.runs
    assert result.incumbent == min(tuner.configurations)


@given(acband_arguments())
def test_acband_keeps_the_budget_reuses_no_instance_and_finds_the_best(arguments):
    check_invariants(ACBand(**arguments))


@given(
    st.integers(1, 30),
    st.integers(2, 9),
    st.sampled_from([*KEEP_FUNCTIONS, lambda size: max(1, size // 3)]),
    st.sampled_from(STATISTICS),
)
def test_so_does_cse(arms, k, keep, statistic):
    check_invariants(CSE(range(arms), range(150), k, keep, statistic=statistic))


@given(acband_arguments(), st.randoms(use_true_random=False))
def test_results_told_in_any_order_give_the_same_incumbent(arguments, rng):
    tuner = ACBand(**arguments)
    while not tuner.done:
        trials = tuner.ask_round()
        assert tuner.ask() is None
        for trial in random.Random(rng.random()).sample(trials, len(trials)):
            tuner.tell(trial, noisy(trial.config, trial.instance))
    assert tuner.incumbent == ACBand(**arguments).optimize(noisy).incumbent


@pytest.mark.parametrize(
    ("statistic", "winner"), [("mean", 0), ("median", 1), ("win-frequency", 2)]
)
def test_each_statistic_has_its_own_winner(statistic, winner):
    costs = [[5, 5, 5, 5, 5, 5, 5], [4, 4, 4, 4, 4, 90, 90], [0, 0, 0, 90, 90, 90, 90]]
    tuner = CSE(range(3), range(7), statistic=statistic)
    assert tuner.optimize(lambda arm, instance: costs[arm][instance]).incumbent == winner


def test_joint_winners_share_and_a_race_without_finisher_is_a_tie():
    plays = [[1.0, 1.0, 2.0], [Stopped(), Failed(), Stopped()]]
    assert win_frequencies(plays) == [0.5, 0.25, 0.25]


def test_ties_do_not_favour_a_place_in_the_list_but_the_default_wins_them():
    def tie(config, instance):
        return 0

    winners = Counter(CSE(range(4), range(1), seed=s).optimize(tie).incumbent for s in range(400))
    assert min(winners[arm] for arm in range(4)) > 70
    assert ACBand(range(99), range(21), default=-1).optimize(tie).incumbent == -1


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize("bad", [math.nan, -math.inf, None, ZeroDivisionError()])
@pytest.mark.filterwarnings("ignore:24 runs met an error")
def test_a_failure_ranks_last(statistic, bad):
    def cost(arm, instance):
        if arm < 7 and isinstance(bad, Exception):
            raise bad
        return bad if arm < 7 else 1e9

    assert CSE(range(8), range(12), k=3, statistic=statistic).optimize(cost).incumbent == 7
    with pytest.warns(UserWarning, match="every run failed"):
        assert CSE(range(7), range(12), k=3, statistic=statistic).optimize(cost).incumbent is None


def test_misuse_of_tell_is_refused():
    tuner = CSE(range(3), range(1))
    trial = tuner.ask()
    tuner.tell(trial, 1)
    tuner.tell(trial, 1)
    for arguments, message in [
        ((trial, 2), "already"),
        ((9, 1), "asked"),
        ((1, Stopped()), "races"),
    ]:
        with pytest.raises(ValueError, match=message):
            tuner.tell(*arguments)
    with pytest.raises(RuntimeError, match="2 runs"):
        _ = tuner.result


def test_random_search_spends_the_given_runs():
    tuner = RandomSearch(range(99), range(9), runs=28, repeats=2)
    assert (tuner.plan.configurations, tuner.plan.runs) == (14, 28)


def small(**changes):
    return ACBand(range(99), range(9), **{"alpha": 0.3, "k": 3, **changes})


class Counted:
    def __init__(self, cost):
        self.cost = cost
        self.calls = 0

    def __call__(self, *run):
        self.calls += 1
        return self.cost(*run)


@given(share=st.floats(0, 1))
def test_a_journal_cut_anywhere_repeats_no_finished_run(tmp_path_factory, share):
    path, cost = tmp_path_factory.mktemp("journal") / "journal.jsonl", Counted(noisy)
    whole = small().optimize(cost, path)
    data = path.read_bytes()
    path.write_bytes(kept := data[: int(share * len(data))])
    cost.calls = 0
    resumed = small().optimize(cost, path)
    missing = len(whole.history) - max(0, kept.count(b"\n") - 1)
    assert missing < cost.calls <= missing + 3  # Up to three stored runs check the journal.
    assert resumed.incumbent == whole.incumbent
    assert path.read_bytes().splitlines()[1:] == data.splitlines()[1:]


def test_a_journal_refuses_changed_settings_damage_strangers_and_a_second_writer(tmp_path):
    path = tmp_path / "journal.jsonl"
    small().optimize(noisy, path)
    with pytest.raises(ValueError, match="seed: was 0, now 1"):
        small(seed=1).optimize(noisy, path)
    with Journal(path, small().describe()), pytest.raises(ValueError, match="another process"):
        small().optimize(noisy, path)
    path.write_text(path.read_text().replace('{"run": "2"', "{oops"))
    with pytest.raises(ValueError, match="line 4 is damaged"):
        small().optimize(noisy, path)
    path.write_text("my notes")
    with pytest.raises(ValueError, match="not a tuning journal"):
        small().optimize(noisy, path)
    assert path.read_text() == "my notes"


@pytest.fixture
def begun(tmp_path):
    """A journal with three runs, and the result that its search goes on to."""
    path = tmp_path / "journal.jsonl"
    whole = in_space().optimize(distance, path)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:4]))
    return path, whole


def in_space(bounds=(0.0, 1.0)):
    return ACBand(ConfigurationSpace({"x": bounds}), range(9), alpha=0.3, k=3)


def distance(config, instance):
    return abs(config["x"] - 0.3)


def draw_differently(monkeypatch):
    seed = ConfigurationSpace.seed
    monkeypatch.setattr(ConfigurationSpace, "seed", lambda self, value: seed(self, value // 2))


def change_version(path):
    path.write_text(path.read_text().replace('"ConfigSpace": "', '"ConfigSpace": "0.'))


def test_after_an_upgrade_a_journal_carries_on_with_its_own_configurations(begun, monkeypatch):
    (path, whole), cost = begun, Counted(distance)
    draw_differently(monkeypatch)
    with pytest.raises(ValueError, match=r"configurations\.0\.x: was"):
        in_space().optimize(distance, path)  # Without an upgrade, the user has changed the space.
    change_version(path)
    with pytest.warns(UserWarning, match="other versions of the libraries"):
        resumed = in_space().optimize(cost, path, accept_changes=True)
    assert cost.calls == len(whole.history)  # Three are stored, and three check the journal.
    assert isinstance(resumed.incumbent, Configuration)
    assert [(dict(t.config), cost) for t, cost in resumed.history] == [
        (dict(t.config), cost) for t, cost in whole.history
    ]


@pytest.mark.parametrize("bounds", [(2.0, 3.0), (0.0, 2.0)])
def test_an_upgrade_does_not_excuse_a_changed_space(begun, bounds):
    path, _ = begun
    change_version(path)
    with pytest.raises(ValueError, match=r"space\.parameters\.x\.upper: was 1\.0"):
        in_space(bounds).optimize(distance, path)


@pytest.mark.parametrize("change", [{"arm": 99}, {"instance": 99}, {"config": {"x": 99}}])
def test_a_cost_is_never_credited_to_another_run(begun, change):
    path, whole = begun
    with path.open("a") as file:
        entry = json.loads(path.read_text().splitlines()[1])
        print(json.dumps({**entry, **change, "cost": -1}), file=file)
    resumed = in_space().optimize(distance, path)
    assert [cost for _, cost in resumed.history] == [cost for _, cost in whole.history]


def test_each_round_shuffles_the_arms_into_its_groups():
    """Otherwise neighbours in the list would always meet, and the last would always get a bye."""
    rivals, byes = Counter(), Counter()
    for seed in range(300):
        first_round = CSE(range(5), range(9), k=2, seed=seed).ask_round()
        groups = {trial.arm: trial.query_set for trial in first_round}
        byes.update({*range(5)} - groups.keys())
        rivals.update(arm for arm in groups if arm and groups[arm] == groups.get(0))
    assert min(byes[arm] for arm in range(5)) > 40
    assert min(rivals[arm] for arm in range(1, 5)) > 40
