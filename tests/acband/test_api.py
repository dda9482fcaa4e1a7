import math
import random
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from ConfigSpace import Categorical, ConfigurationSpace, EqualsCondition, Float
from hypothesis import given
from hypothesis import strategies as st

from baselines.acband import CSE, ACBand, RecordedRace, configurator, configure
from baselines.acband.methods.candidates import ListProposer, SpaceProposer
from baselines.executors import WorkerDiedError
from baselines.formats.versions import JOURNAL

REPEATED = 3
"""The stored runs that each call repeats, to check its journal."""
GRID = [{"x": x, "kind": kind} for x in np.geomspace(1e-4, 1, 40).tolist() for kind in "abc"]


def noise(*key):
    return random.Random(repr(key)).random()


def valley(config, instance):
    return (
        abs(math.log10(config["x"]) + 3)
        + (config["kind"] != "b")
        + 0.3 * noise(config["x"], instance)
    )


def runtime(config, instance, cap):
    seconds = (1 + instance % 7) * 2 ** valley(config, instance)
    return seconds if seconds < cap else math.inf


def conditional_space():
    kind, extra = Categorical("kind", ["a", "b", "c"]), Float("extra", (0, 1))
    space = ConfigurationSpace()
    space.add(kind, extra, Float("x", (1e-4, 1), log=True), EqualsCondition(extra, kind, "a"))
    return space


@given(st.integers(1, 300), st.integers(1, 120), st.integers(1, 9), st.integers(0, 99))
@pytest.mark.slow
def test_a_budget_of_runs_is_never_exceeded(runs, size, instances, seed):
    result = configure(valley, GRID[:size], range(instances), runs=runs, seed=seed)
    assert result.spent == len(result.history) <= runs
    assert result.incumbent in GRID[:size]


@given(st.floats(1, 2000), st.floats(2, 500), st.integers(1, 120), st.integers(0, 99))
@pytest.mark.slow
def test_nor_is_a_budget_of_seconds_or_the_cutoff(seconds, cutoff, size, seed):
    paid = []

    def cost(config, instance, cap):
        paid.append(min(cap, runtime(config, instance, cap)))
        assert 0 < cap <= cutoff
        return runtime(config, instance, cap)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "no run finished")
        result = configure(cost, GRID[:size], range(20), cutoff=cutoff, seconds=seconds, seed=seed)
    assert not result.failures and sum(paid) == pytest.approx(result.spent) and sum(paid) <= seconds


@pytest.mark.parametrize("space", [GRID, conditional_space()], ids=["list", "space"])
@pytest.mark.slow
def test_the_model_s_proposals_are_better_than_random_draws(space):
    early, late = [], []
    for seed in range(4):
        costs = [
            cost for *_, cost in configure(valley, space, range(9), runs=40, seed=seed).screening
        ]
        early, late = early + costs[:17], late + costs[17:]
    assert np.mean(late) < 0.5 * np.mean(early)


def test_hard_instances_do_not_count_against_the_arms_that_met_them():
    def cost(config, instance):
        return valley(config, instance) + 1000 * noise(instance)

    for seed in range(3):
        assert valley(configure(cost, GRID, range(99), runs=80, seed=seed).incumbent, 0) < 0.6


def test_caps_grow_tenfold_and_the_fastest_solver_wins():
    def cost(solver, instance, cap):
        return (1 + instance) * (2 + solver) if (1 + instance) * (2 + solver) < cap else math.inf

    result = configure(cost, range(8), range(20), cutoff=100, seconds=20_000)
    assert sorted({trial.cap for trial, _ in result.history}) == pytest.approx([10, 10**1.5, 100])
    assert (result.incumbent, result.alpha) == (0, 0)


@pytest.mark.parametrize("budget", [{"runs": 60}, {"seconds": 4000, "cutoff": 100}])
@pytest.mark.slow
def test_the_result_does_not_depend_on_workers_or_their_order(budget):
    cost = valley if "runs" in budget else runtime
    alone = configure(cost, conditional_space(), range(9), **budget)
    with ThreadPoolExecutor(4) as pool:
        together = configure(cost, conditional_space(), range(9), executor=pool, **budget)
    search = configurator(conditional_space(), range(9), **budget)
    while not search.done:
        for trial in reversed(search.ask_round()):
            search.tell(trial, cost(trial.config, trial.instance, *filter(None, [trial.cap])))
    assert dict(alone.incumbent) == dict(together.incumbent) == dict(search.incumbent)
    assert alone.screening == together.screening == search.result.screening


def test_worker_processes_give_the_same_incumbent():
    def cost(config, instance):
        return abs(config["x"] - 0.01)

    alone, apart = (configure(cost, GRID, [0], runs=12, workers=n).incumbent for n in (1, 2))
    assert alone == apart


def test_alpha_is_what_the_random_draws_guarantee():
    search = configurator(GRID, range(9), runs=100)
    assert search.epochs == [38, 8, 8, 7, 7, 7]
    assert search.alpha == pytest.approx(1 - 0.05 ** (1 / (38 + 2 + 2 + 1 + 1 + 1)))
    assert configure(valley, GRID, range(9), runs=100).alpha == search.alpha


def test_a_list_s_numbers_are_scaled_by_rank_and_its_words_are_categories():
    items = [
        {"lr": 1e-5, "by": "x"},
        {"lr": 1e-4, "by": "z", "k": 7},
        {"lr": 1.0, "by": "y", "k": 2},
    ]
    assert ListProposer(items).points([0, 1, 2]).tolist() == [[0, 0, 0.5], [0.5, 2, 1], [1, 1, 0]]


def test_a_default_runs_first_wins_ties_and_may_lie_outside_the_space():
    default = {"kind": "b", "x": 5.0}
    result = configure(
        lambda config, instance: 1, conditional_space(), [0], runs=20, default=default
    )
    assert result.history[0][0].config == result.incumbent == default


def test_repeated_instances_come_with_fresh_seeds():
    seen = set()
    configure(lambda c, i, seed: seen.add((i, seed)) or 0, range(4), ["only"], runs=40)
    assert len(seen) > 5 and {instance for instance, _ in seen} == {"only"}


def test_a_journal_resumes_with_its_own_proposals(tmp_path, monkeypatch):
    path, calls = tmp_path / "journal.jsonl", []
    whole = configure(valley, conditional_space(), range(9), runs=30, journal=path)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-2]))
    monkeypatch.setattr(SpaceProposer, "draw", None)
    resumed = configure(
        lambda *run: calls.append(run) or valley(*run),
        conditional_space(),
        range(9),
        runs=30,
        journal=path,
        accept_changes=True,
    )
    assert len(calls) == 2 + REPEATED and dict(resumed.incumbent) == dict(whole.incumbent)
    with pytest.raises(ValueError, match="seed: was 0, now 1"):
        configure(valley, conditional_space(), range(9), runs=30, seed=1, journal=path)


SEARCHES = {
    "runs": lambda f, path: configure(
        lambda c, i: f(valley, c, i), GRID, range(9), runs=40, journal=path
    ),
    "seconds": lambda f, path: configure(
        lambda c, i, cap: f(runtime, c, i, cap),
        GRID,
        range(9),
        seconds=3000,
        cutoff=99,
        journal=path,
    ),
    "published": lambda f, path: ACBand(GRID, range(9), alpha=0.3, k=3).optimize(
        lambda c, i: f(valley, c, i), path
    ),
}


@pytest.mark.parametrize("kind", SEARCHES)
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.filterwarnings("ignore:.*met an error")
def test_a_rerun_mends_a_plan_s_accidents_and_spends_no_budget_twice(kind, seed, tmp_path):
    path, calls = tmp_path / "journal.jsonl", []
    errors = [NameError("typo"), OSError(116, "Stale file handle"), WorkerDiedError()]
    # The runs use these up, so that the reruns meet none.
    rng = random.Random(seed)
    accidents = [rng.choice(errors) if rng.random() < 0.4 else None for _ in range(40)]

    def flaky(cost, *run):
        calls.append(run)
        if accidents and (error := accidents.pop()):
            raise error
        return cost(*run)

    first = SEARCHES[kind](flaky, path)
    assert any(getattr(outcome, "accident", False) for _, outcome in first.history)
    accidents.clear()
    calls.clear()
    if kind != "published":
        again = SEARCHES[kind](flaky, path)
        assert again.incumbent == first.incumbent and len(calls) <= REPEATED
        assert len(again.accidents) == len(first.accidents)
        return
    mended, undisturbed = SEARCHES[kind](flaky, path), SEARCHES[kind](flaky, None)
    assert mended.incumbent == undisturbed.incumbent
    assert [cost for _, cost in mended.history] == [cost for _, cost in undisturbed.history]


def test_a_failure_stays_but_a_forgotten_return_is_tried_again(tmp_path):
    path, calls = tmp_path / "journal.jsonl", []
    with pytest.warns(UserWarning, match="a rerun tries them again"):
        CSE(range(3), [0]).optimize(lambda arm, _: [math.nan, None, 5][arm], path)
    mended = CSE(range(3), [0]).optimize(lambda arm, _: calls.append(arm) or 1, path, True)
    assert mended.arm == 1 and calls == [*[2] * REPEATED, 1]


def test_version_1_s_stored_exceptions_are_tried_again_and_its_divergences_stay(tmp_path):
    path, calls = tmp_path / "journal.jsonl", []
    CSE(range(3), [0]).optimize(lambda arm, _: arm + 0.5, path)
    present = f'{{"format_version": {JOURNAL.version}'
    text = path.read_text().replace(present, '{"format_version": 1')
    text = text.replace('"cost": 0.5', '"failure": "ConnectionError: down"')
    path.write_text(text.replace('"cost": 1.5', '"failure": "diverged by step 9: not finite"'))
    assert CSE(range(3), [0]).optimize(lambda arm, _: calls.append(arm) or arm + 0.5, path).arm == 0
    assert calls == [2, 0] and path.read_text().startswith(present)


@pytest.mark.parametrize("guided", [False, True])
def test_a_journal_resumes_where_choices_are_functions_or_objects(tmp_path, guided):
    calls, alive = [], []

    def search():
        alive.append(moves := [lambda: 0, lambda: 1, object()])
        space = ConfigurationSpace({"rate": (0.0, 1.0), "move": moves})

        def cost(config, instance):
            calls.append(moves.index(config["move"]))
            return config["rate"] + calls[-1] % 2 + (calls[-1] == 0)

        if guided:
            found = configure(cost, space, range(9), runs=30, journal=tmp_path / "j")
        else:
            found = ACBand(space, range(21)).optimize(cost, tmp_path / "j")
        return found.arm, [moves.index(trial.config["move"]) for trial, _ in found.history]

    first, count = search(), len(calls)
    assert search() == first and len(calls) == count + REPEATED and {*calls} == {0, 1, 2}


def test_if_no_run_finishes_there_is_no_winner():
    tuner = CSE(range(3), range(2), statistic="win-frequency")
    with pytest.warns(UserWarning, match="no run finished"):
        assert tuner.optimize_races(RecordedRace([[9, 9]] * 3, cap=1)).incumbent is None
    with pytest.warns(UserWarning, match="no run finished"):
        assert configure(lambda *_: math.inf, GRID, [0], cutoff=1, seconds=50).incumbent is None


def test_huge_costs_are_ranked():
    assert CSE(range(2), range(4)).optimize(lambda arm, _: 1e308 / (1 + arm)).incumbent == 1
    assert configure(lambda arm, _: 1e308 / (1 + arm), range(2), range(4), runs=9).incumbent == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"space": "space.pcs"}, "read_space"),
        ({"instances": Path("train.txt")}, "read_instance_list"),
        ({"instances": []}, "no instances"),
        ({"runs": 0}, "runs is 0"),
        ({"runs": None}, "as runs"),
        ({"runs": None, "seconds": 9}, "needs a cutoff"),
        ({"runs": None, "seconds": math.nan, "cutoff": 1}, "seconds is nan"),
    ],
)
def test_senseless_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        configure(valley, **{"space": GRID, "instances": [0], "runs": 9, **arguments})


@pytest.mark.parametrize("arguments", [("x" * 99, range(99)), (range(99), "x" * 99)])
def test_acband_does_not_search_a_path_s_characters(arguments):
    with pytest.raises(ValueError, match="is the text"):
        ACBand(*arguments)


def test_no_configuration_of_a_small_space_enters_twice():
    space, default = ConfigurationSpace({"a": (1, 4), "b": ["x", "y"]}), {"a": 2, "b": "y"}
    search = configurator(space, range(9), runs=60, default=default)
    while trial := search.ask():
        search.tell(trial, trial.config["a"])
    assert sorted((c["a"], c["b"]) for c in search.configurations) == [
        (a, b) for a in range(1, 5) for b in "xy"
    ]


@pytest.mark.parametrize("seed", range(3))
def test_on_a_list_rare_timeouts_are_not_overlooked(seed):
    def runtime(config, instance, cap):
        seconds = math.inf if instance % 20 == 7 and config["risk"] else 3 - config["risk"] / 4
        return seconds if seconds < cap else math.inf

    listed = [{"risk": risk} for risk in range(8)]
    budget = {"cutoff": 60, "seconds": 3600, "penalty": 10}
    found = configure(runtime, listed, range(200), **budget, default=listed[0], seed=seed)
    assert found.incumbent == listed[0]


def test_a_long_search_resolves_a_real_parameter_beyond_its_first_grid():
    space = ConfigurationSpace({"x": (0.0, 1.0)})
    found = configure(lambda c, _: abs(c["x"] - 0.3230), space, range(9), runs=1500, seed=0)
    assert found.incumbent["x"] == pytest.approx(0.3230, abs=0.003)


def distance(config, instance, to=3):
    return abs(config - to)


def square(config, instance, to=3):
    return config**2


@pytest.mark.parametrize("other", [partial(square, to=3), partial(distance, to=4), math.hypot])
def test_a_journal_never_answers_for_another_cost(tmp_path, other):
    search = partial(configure, space=range(9), instances=[0], runs=20, journal=tmp_path / "j")
    for _ in range(2):
        assert search(partial(distance, to=3)).incumbent == 3
    with pytest.raises(ValueError, match=r"the target has changed|and now costs"):
        search(other)


def test_limits_of_zero_are_refused():
    with pytest.raises(ValueError, match="cap is 0"):
        RecordedRace([[1.0]], cap=0)
    with pytest.raises(ValueError, match="utility_scale"):
        configure(runtime, GRID, range(9), seconds=99, cutoff=9, method="coup", utility_scale=-0.5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"runs": 9, "cutoff": 1}, "a cutoff goes with a budget of seconds"),
        ({"runs": 9, "delta": 1}, "delta is 1"),
        ({"runs": 9, "delta": 0}, "delta is 0"),
        ({"runs": 9, "method": "coup"}, "coup minimises runtime"),
        ({"runs": 9, "method": "icar", "cutoff": 1}, "takes a cutoff, and no budget"),
        ({"runs": 9, "method": "hyperbnad"}, "did you mean 'hyperband'"),
        ({"runs": 9, "method": "hyperband", "eta": 1}, "eta must be at least 2"),
        ({"runs": 9, "method": "guided", "eta": 2}, "has no option eta"),
        ({"runs": 9, "repeats": 10}, "repeats is 10"),
    ],
)
def test_arguments_that_do_not_fit_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        configure(valley, GRID, range(9), **arguments)


@pytest.mark.parametrize(
    ("space", "arguments", "method"),
    [
        (conditional_space(), {"runs": 199}, "guided"),
        (conditional_space(), {"runs": 200}, "anytime"),
        (conditional_space(), {"runs": 200, "repeats": 2}, "guided"),
        (conditional_space(), {"runs": 200, "k": 2}, "ac-band"),
        (conditional_space(), {"seconds": 9, "cutoff": 1}, "anytime"),
        (ConfigurationSpace({"x": (1, 3)}), {"runs": 200}, "guided"),
        (GRID, {"runs": 200}, "guided"),
    ],
)
def test_the_default_method(space, arguments, method):
    assert configurator(space, range(9), **arguments).method == method


def test_a_tournament_s_journal_refuses_another_cost(tmp_path):
    CSE(range(4), range(9)).optimize(distance, tmp_path / "j")
    with pytest.raises(ValueError, match=r"the target has changed|and now costs"):
        CSE(range(4), range(9)).optimize(square, tmp_path / "j")
