import numpy as np
import pytest
from scipy import stats

from dacbench_candid import OneMaxGABenchmark
from dacbench_candid.onemax import Parameters, rules
from dacbench_candid.onemax.dynamics import OneMaxGADynamics, generation
from dacbench_candid.onemax.oracle import best_constant, solve


def bit_string_generation(size, fitness, parameters, rng):
    """The GA as a textbook states it. Gives the fitness gained and the evaluations."""
    mutants, alpha, children, beta = parameters
    parent, flips = np.arange(size) < fitness, 0
    while flips == 0:
        flips = rng.binomial(size, min(1, alpha * mutants / size))
    mutant = max((parent ^ (rng.permutation(size) < flips) for _ in range(mutants)), key=np.sum)
    crossed = [
        np.where(rng.random(size) < beta / children, mutant, parent) for _ in range(children)
    ]
    new = [child for child in crossed if (child != parent).any() and (child != mutant).any()]
    return max(np.sum(x) for x in [parent, mutant, *new]) - fitness, mutants + len(new)


@pytest.mark.parametrize(
    ("fitness", "parameters"),
    [(10, (1, 0.25, 1, 2.0)), (16, (4, 1.417, 8, 0.833)), (12, (16, 2.0, 2, 0.542))],
)
@pytest.mark.parametrize("batched", [False, True])
def test_counts_match_a_bit_string_ga_in_distribution(fitness, parameters, batched):
    rng, count, parameters = np.random.default_rng(0), 2500, Parameters(*parameters)
    plain = [bit_string_generation(20, fitness, parameters, rng) for _ in range(count)]
    if batched:
        size, fit, *rest = (np.full(count, value) for value in (20, fitness, *parameters))
        ours = np.stack(generation(size, fit, Parameters(*rest), rng), axis=1)
    else:
        ours = [generation(20, fitness, parameters, rng) for _ in range(count)]
    # The joint distribution of (gain, cost), with rare outcomes pooled.
    _, outcome = np.unique(np.r_[plain, ours], axis=0, return_inverse=True)
    outcome = outcome.ravel()
    table = np.array([np.bincount(h, minlength=outcome.max() + 1) for h in outcome.reshape(2, -1)])
    common = table.sum(0) >= 15
    table = np.c_[table[:, common], table[:, ~common].sum(1)]
    assert stats.chi2_contingency(table[:, table.any(0)]).pvalue > 0.001


def test_the_theory_policy_needs_the_published_evaluations():
    env = OneMaxGABenchmark().get_benchmark(size=100)
    assert env.reference_evaluations("theory") == pytest.approx(582.6, rel=0.01)


def test_the_exact_optimum_and_static_action_agree_with_simulation():
    solution, rng = solve(100), np.random.default_rng(0)
    assert solution.evaluations == pytest.approx(398.9, abs=0.05)
    for expected, policy in [
        (solution.evaluations, lambda seen, _: solution.actions[seen[:, 1].astype(int)]),
        (solution.constants.min(), lambda _, i: np.tile(best_constant([100]), (len(i), 1))),
    ]:
        spent = OneMaxGADynamics().play(np.full((3000, 1), 100), policy, rng)[1][:, 2]
        assert abs(spent.mean() - expected) < 3.5 * stats.sem(spent)


@pytest.mark.parametrize("name", ["optimal", "theory", "one-fifth"])
def test_playing_a_reference_policy_in_the_env_earns_its_return(name):
    env, returns = OneMaxGABenchmark().get_benchmark(size=40, seed=1), []
    for _ in range(100):
        (_, info), total, over = env.reset(), 0, False
        while not over:
            observation, reward, over, _, info = env.step(env.reference_action(name))
            total += reward
        assert observation.tolist() == [40, 40]
        assert total == 20 - (info["evaluations"] - 1)
        returns.append(total)
    assert abs(np.mean(returns) - env.reference_return(name)) < 3.5 * stats.sem(returns)


def test_the_one_fifth_rule_grows_on_failure_and_shrinks_on_success():
    assert rules.one_fifth(100, [50] * 17).mutation_offspring == round(1.5**4)
    assert rules.one_fifth(100, [50] * 17 + [51]).mutation_offspring == round(1.5**3)


def test_an_episode_is_cut_off_at_the_evaluation_limit():
    env = OneMaxGABenchmark().get_benchmark(size=20)
    assert env.reset()[1] == {"evaluations": 1}
    # Every bit flips and all are taken, so the fitness stays at 10.
    steps = [env.step([6, 6, 0, 6]) for _ in range(5)]
    assert [step[2:4] for step in steps] == [(False, False)] * 4 + [(False, True)]
    assert steps[-1][4] == {"evaluations": 321}


def test_config_space_keeps_the_order_of_the_parameters():
    assert tuple(OneMaxGABenchmark().config.config_space) == Parameters._fields
