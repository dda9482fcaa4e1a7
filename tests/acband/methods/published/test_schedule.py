import json

import pytest
from ConfigSpace import (
    Categorical,
    ConfigurationSpace,
    EqualsCondition,
    Float,
    ForbiddenEqualsClause,
)

from baselines.acband import CSE, ACBand, acband_plan
from baselines.acband.methods.published.schedule import sample_size


def test_plans_equal_the_authors_schedules(data):
    rows = list(map(json.loads, (data / "acband_schedules.jsonl").read_text().splitlines()))
    assert len(rows) == 72
    for row in rows:
        plan = acband_plan(row["alpha"], row["delta"], row["k"], row["n0"])
        assert sample_size(row["alpha"], row["delta"]) == row["N"]
        assert [epoch.arms for epoch in plan.epochs] == row["n_e"]
        assert [1 / epoch.share for epoch in plan.epochs] == pytest.approx(row["c_e"], rel=1e-9)
        assert [len(epoch.rounds) for epoch in plan.epochs] == row["rounds"]
        assert (plan.configurations, plan.min_budget, plan.runs) == (
            row["configurations"],
            row["min_budget"],
            row["runs_at_min_budget"],
        )


def test_the_paper_s_n0_is_one_above_the_sample_size():
    assert acband_plan(n0="paper") == acband_plan(n0=60) != acband_plan()


def test_an_exact_power_does_not_round_up():
    assert [sample_size(0.1, 0.81), sample_size(0.5, 0.125), sample_size(0.5, 0.12)] == [2, 3, 4]


@pytest.mark.parametrize(
    ("keep", "arms"),
    [("winner-stays", [9, 3]), ("halving", [9, 5, 3, 2]), ("reject-one", [9, 7, 6, 5, 4, 3, 2])],
)
def test_keep_functions_count_survivors(keep, arms):
    plan = CSE(range(9), range(100), k=4, keep=keep).plan
    assert [stage.arms for stage in plan.rounds] == arms


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"budget": 20}, "budget is 20 plays, but this plan needs at least 21"),
        ({"instances": range(20)}, "at least 21 instances, and has 20"),
        ({"instances": range(10), "budget": 21}, r"needs \d+ instances, one a play, and has 10"),
        ({"space": list(range(59))}, "needs 60 different configurations"),
        ({"space": ConfigurationSpace({"a": (1, 5)})}, "needs 60 different .* gave 5"),
        ({"n0": 59}, "from 60 to 118"),
        ({"alpha": 1}, "alpha is 1"),
        ({"k": 1}, "k is 1"),
        ({"statistic": "mode"}, "statistic is 'mode'"),
    ],
)
def test_refusals_name_the_number_needed(arguments, message):
    with pytest.raises(ValueError, match=message):
        ACBand(**{"space": list(range(99)), "instances": range(99), **arguments})


def test_a_keep_function_that_keeps_all_is_refused():
    with pytest.raises(ValueError, match=r"keep\(4\) is 4"):
        CSE(range(9), range(99), k=4, keep=lambda size: size)


def test_sampling_respects_the_space_and_starts_from_the_default():
    space = ConfigurationSpace()
    kind, rate = Categorical("kind", ["a", "b", "c"]), Float("rate", (1e-6, 1), log=True)
    extra = Float("extra", (0, 1))
    space.add(
        kind, rate, extra, EqualsCondition(extra, kind, "a"), ForbiddenEqualsClause(kind, "c")
    )
    default = {"kind": "b", "rate": 0.5}
    first, again, other = (
        [dict(c) for c in ACBand(space, range(30), default=default, seed=seed).configurations]
        for seed in (0, 0, 1)
    )
    assert first == again != other
    assert first[0] == default
    assert {(c["kind"], "extra" in c) for c in first} == {("a", True), ("b", False)}
    assert 20 < sum(c["rate"] < 1e-3 for c in first) < 40
