"""A verdict says only what the runs show."""

import numpy as np
import pytest
from made_up import results, series

from baselines import report
from baselines.reporting import comparisons, efforts, tables
from baselines.reporting.caveats import caveats
from baselines.reporting.ladder import ladder
from baselines.reporting.overview import overview
from baselines.reporting.sources import read_results
from baselines.reporting.verdicts import Outcome, Verdicts
from baselines.settings.metrics import Metric

METHODS = ("static", "schedule", "linear", "ppo", "saql", "iql")
NOISE = np.array([0.0, 0.1, -0.1, 0.05])


def said(*all_series):
    (lines,) = ladder(Verdicts(results(*all_series))).values()
    return " ".join(lines)


def test_where_nothing_helps_at_most_one_report_in_twenty_claims_a_win():
    rng = np.random.default_rng(0)

    def claims_a_win():
        made = [series(name, train=rng.normal(size=5), test=rng.normal(size=5)) for name in METHODS]
        verdicts = Verdicts(results(*made))
        on_the_ladder = Outcome.BETTER in map(verdicts.outcome, verdicts.answers)
        return on_the_ladder or "beats static" in list(verdicts.versus_static.verdict)

    wins = sum(claims_a_win() for _ in range(200))
    assert wins <= 10


@pytest.mark.parametrize(
    ("gain", "verdict"),
    [(3, "beats static"), (-3, "worse than static"), (0, "no clear difference")],
)
def test_a_method_is_judged_against_static_seed_by_seed(gain, verdict):
    by_seed = np.array([0.0, 50, 100, 150])
    made = results(series("static", test=by_seed), series("saql", test=by_seed + gain + NOISE))
    (row,) = Verdicts(made).versus_static.itertuples()
    assert (row.verdict, row.difference) == (verdict, pytest.approx(gain + NOISE.mean()))
    assert [row.low, row.high] == pytest.approx(row.difference + np.array([-0.1359, 0.1359]), 1e-3)


@pytest.mark.parametrize(
    ("held", "answer"), [(0.0, "Yes"), (3.0, "Not clearly"), (None, "Perhaps")]
)
def test_feedback_helps_only_if_the_policy_needs_its_observations(held, answer):
    linear = series("linear", test=3 + NOISE)
    if held is not None:
        linear.held = {seed: {"test": {"mean_return": held}} for seed in range(4)}
    assert f"Does feedback help? {answer}:" in said(series("static", test=[0.0] * 4), linear)


def with_costs(name, costs, solved):
    made = series(name, test=[-np.log(costs) + noise / 10 for noise in NOISE])
    made.cost = "nodes"
    for splits in made.instances.values():
        splits["test"]["mean_solved"] = solved
    return made


def test_costs_are_told_as_ratios_with_what_stays_unsolved():
    usual = with_costs("default", [100, 100, 100, 100], [1, 1, 0, 0])
    tuned = with_costs("static", [200, 50, 25, 25], [0, 1, 1, 1])
    ((_, rows),) = efforts.effort_tables("toy", [usual, tuned])
    assert rows[1:] == [
        ["default", "4", "1", "2", "0", "1"],
        ["static", "4", "0.50 [0.50, 0.50]", "1", "1", "2"],
    ]
    ratios = efforts.cost_ratios([usual, tuned], "test")["static"]
    assert np.isinf(ratios).mean() == 0.25 and ratios[:12].max() < 1.02


def test_a_tiny_ratio_keeps_its_digits():
    usual = with_costs("default", [1e6] * 4, [1] * 4)
    assert "static needs 3e-06 [3e-06, 3e-06]" in said(
        usual, with_costs("static", [3] * 4, [1] * 4)
    )


@pytest.mark.parametrize(("lost", "won", "is_clear"), [(5, 0, True), (4, 0, False), (6, 1, False)])
def test_solving_fewer_is_clear_by_a_sign_test(lost, won, is_clear):
    usual = with_costs("default", [1] * 20, [1] * (20 - won) + [0] * won)
    tuned = with_costs("static", [1] * 20, [0] * lost + [1] * (20 - lost))
    tuned.instances[0] = usual.instances[0]  # So that it is not behind in every seed.
    assert comparisons.solves_fewer(tuned, usual, "test") == is_clear


def test_a_method_that_solves_clearly_fewer_never_wins():
    usual = with_costs("default", [100] * 10, [1] * 10)
    assert "Does tuning help? Yes" in said(usual, with_costs("static", [10] * 10, [1] * 10))
    hasty = with_costs("static", [10] * 10, [0] * 5 + [1] * 5)
    assert "Does tuning help? Not with static, which solves fewer" in said(usual, hasty)


def test_a_figure_that_some_episodes_lack_gets_no_verdict():
    made = results(series("static", test=NOISE), series("saql", test=[5, 5, 5, np.nan]))
    assert list(Verdicts(made).versus_static.verdict) == ["no mean: some episodes lack it"]


def test_unequal_training_is_named():
    made = results(series("saql", 30, test=NOISE), series("iql", 10_000, test=NOISE))
    assert "10,000" in " ".join(caveats(made))
    assert not caveats(results(series("saql", test=NOISE), series("iql", test=NOISE)))


def test_small_returns_keep_their_digits_and_names_stay_text(tmp_path):
    rows = ["learner,seed,mean_return", "<b>A</b>,0,0.0149", "![B](http://b),0,0.0051"]
    (tmp_path / "curves.csv").write_text("\n".join(rows))
    report(tmp_path / "curves.csv", out=tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("0.015", "0.005", "&lt;b&gt;A", "![B](http://b)"))
    assert "<b>" not in page and page.count(" src=") == page.count(' src="data:image/png') > 0


@pytest.mark.parametrize(
    ("column", "mishap"), [("mean_failed", "failed"), ("mean_cut_off", "cut off")]
)
def test_broken_episodes_are_counted_in_a_note(column, mishap):
    made = series("static", test=[1, 2])
    for curve, share in zip(made.curves.values(), (0.0, 0.25), strict=True):
        curve[-1][column] = share
    (note,) = caveats(results(made))
    assert note.startswith("12.5% of the test episodes of static") and mishap in note


def test_an_export_keeps_the_cost(tmp_path):
    results(with_costs("static", [1, 2], [1, 0])).export(tmp_path / "results.json")
    (read,) = read_results([tmp_path / "results.json"]).series.values()
    assert read.cost == "nodes"


@pytest.mark.parametrize(("hasty", "sound"), [("static", "linear"), ("linear", "static")])
def test_what_solves_fewer_is_the_best_in_no_table(hasty, sound):
    made = results(with_costs(hasty, [3] * 20, [0] * 20), with_costs(sound, [100] * 20, [1] * 20))
    verdicts = Verdicts(made)
    table = overview(verdicts)
    cells = dict(zip(*table.rows, strict=True))
    assert [table.rows[0][column] for _, column in table.bold] == [sound]
    assert "solves fewer" in cells[hasty] and "*" not in cells[sound]
    assert not verdicts.pairs.clearly_ahead.any()
    assert "solves fewer" in verdicts.versus_static.verdict.item()


def test_the_instances_won_are_those_on_which_the_method_is_better():
    static = series("static", test=[[0, 0, 0, 0, 0]] * 2)
    mine = series("saql", test=[[1, 1, 1, 0, -100]] * 2)
    assert Verdicts(results(static, mine)).versus_static.won.item() == (3 + 0.5) / 5
    lower = Metric("mean_return", sign=-1)
    assert comparisons.share_won(mine, static, 0, "test", lower) == (1 + 0.5) / 5


def test_our_runs_are_paired_and_only_outside_results_get_welch_s_test():
    by_seed = np.array([0.0, 50, 100, 150])
    ours, other = series("saql", test=by_seed + 3 + NOISE), series("iql", test=by_seed)
    assert Verdicts(results(ours, other)).is_clearly_ahead(ours, other, "test")
    other.stated_benchmark = ours.benchmark
    verdicts = Verdicts(results(ours, other))
    assert set(verdicts.pairs.test) == {"Welch"} and not verdicts.pairs.clearly_ahead.any()


def test_stars_and_verdicts_never_disagree():
    rng = np.random.default_rng(0)
    seen = set()
    for _ in range(15):
        made = [series(name, test=rng.normal(1.2 * i, size=5)) for i, name in enumerate(METHODS)]
        verdicts = Verdicts(results(*made))
        for claim in verdicts.against_static:
            is_starred = verdicts.is_clearly_ahead(claim.challenger, claim.holder, "test")
            assert is_starred == (verdicts.in_words(claim) == "beats static")
            seen.add(is_starred)
    assert seen == {True, False}


def test_a_policy_that_never_finishes_is_told_as_that_and_wins_nothing():
    stuck = series("saql", test=9 + NOISE)
    stuck.curves[2][-1]["mean_never_finishes"] = 1.0
    verdicts = Verdicts(results(series("static", test=[0.0] * 4), stuck))
    words = "never finishes in 1 of 4 seeds"
    assert verdicts.versus_static.verdict.item() == words
    assert f"Not with saql, which {words}" in said(*verdicts.results.series.values())
    assert ["saql", "4", words, "", ""] in next(tables.all_tables(verdicts))[1]
    table = overview(verdicts)
    assert table.rows[1][1:] == [words, "0.00 ± 0.00"] and table.bold == {(1, 2)}


def test_rounding_is_no_spread():
    made = series("static", test=[8.43, 8.43 + 2e-15, 8.43 - 2e-15])
    assert overview(Verdicts(results(made))).rows[1][1] == "8.43 ± 0.00"


def test_means_and_paired_differences_come_from_the_same_episodes():
    static = series("static", test=5 + NOISE)
    saql = series("saql", test=4 - NOISE)  # Its last evaluation had bad luck.
    saql.common = {seed: {"test": {"mean_return": 6 + 2 * own}} for seed, own in enumerate(NOISE)}
    difference = comparisons.against(saql, static).mean
    assert saql.finals("test").mean() - static.finals("test").mean() == pytest.approx(difference)
    assert difference == pytest.approx(1 + NOISE.mean())


@pytest.mark.parametrize(("source", "has_advice"), [("out/mine", True), ("suite", False)])
def test_a_failure_s_advice_is_given_only_for_the_reader_s_own_runs(source, has_advice):
    failed = series("ppo", test=NOISE)
    failed.states[0] = "raise --steps"
    failed.source = source
    notes = " ".join(caveats(results(failed)))
    assert ("raise --steps" in notes) == has_advice
    assert ("1 of 4 seeds of ppo" in notes) != has_advice
