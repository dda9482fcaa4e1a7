from math import comb

import numpy as np
import pytest
from dacbench.benchmarks import TheoryBenchmark
from scipy.stats import chisquare, ks_2samp

from dacbench_candid import base
from dacbench_candid.oracles import oracle_of
from dacbench_candid.upstream.making import make_env
from dacbench_candid.upstream.theory.rules import improvement_chance

SMALL = {"size": 10, "action_choices": [1, 2, 4]}


def theory(**options):
    return make_env(TheoryBenchmark, None, options)


def instances(env):
    return list(env.unwrapped.instance_set.values())


def play(env, act, seed):
    """Return the rewards, the fitness at the start, the last flags and the last info."""
    seen, _ = env.reset(seed=seed)
    first, rewards, flags = seen[-1], [], ()
    while not any(flags):
        seen, reward, *flags, info = env.step(act(seen))
        rewards.append(reward)
    return rewards, first, flags, info


def test_the_chance_of_an_improvement_counts_the_flips_that_improve():
    for fitness, radius in np.ndindex(9, 9):
        counted = comb(9 - fitness - 1, radius) / comb(9, radius + 1)
        assert improvement_chance(9, fitness, radius + 1) == pytest.approx(counted, abs=1e-14)


@pytest.mark.parametrize(
    ("size", "radii", "constant", "optimum"),
    [
        (50, [1, 2, 4, 8, 16], 1251, 975.9),
        (100, list(range(1, 86, 6)), 5001, 4172.4),
        (200, [1, 41, 81, 121, 161], 20001, 18771.4),
    ],
)
def test_the_paper_s_three_tasks(size, radii, constant, optimum):
    env = theory(size=size, action_choices=radii)
    for name, expected in (("best static", constant), ("optimal", optimum)):
        exact = oracle_of(env).exact(name, instances(env))
        assert exact.figures["evaluations"] == pytest.approx([expected], abs=0.05)
        assert exact.returns == pytest.approx([size - expected], abs=0.05)


def test_dacbench_s_default_mixes_six_starts():
    env = theory()
    expected = {"optimal": -499.45, "best static": -565}
    assert oracle_of(env).references(instances(env)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("reward", ["imp_minus_evals", "imp"])
def test_the_optimal_policy_earns_its_return_in_dacbench_s_env(tmp_path, reward):
    (file := tmp_path / "starts.csv").write_text("id,size,initObj\n0,8,random\n1,8,3\n")
    env = theory(instance_set_path=str(file), action_choices=[1, 2, 4], reward_choice=reward)
    oracle = oracle_of(env)
    policy = oracle.policy("optimal", instances(env))
    with base.testing(env):
        returns = [sum(play(env, lambda s: policy(s[None], 0)[0], seed)[0]) for seed in range(300)]
    error = np.std(returns) / np.sqrt(len(returns))
    assert np.mean(returns) == pytest.approx(
        oracle.references(instances(env))["optimal"], abs=3 * error
    )


def test_the_simulation_has_the_distribution_of_dacbench_s_env():
    def act(seen):
        return 2 * (seen[..., 1] < 2) + (seen[..., 1] == 4)

    real = theory(**SMALL, simulate=False)
    played = [play(real, act, seed) for seed in range(250)]
    dynamics = theory(**SMALL).dynamics
    features, rng = np.tile([10.0, -1], (20_000, 1)), np.random.default_rng(0)
    returns, states = dynamics.play(features, lambda seen, _: act(seen)[:, None], rng)
    assert ks_2samp([sum(each[0]) for each in played], returns).pvalue > 0.01
    assert states[:, 2].max() == max(each[3]["evaluations"] for each in played) == 80
    starts = np.bincount(np.minimum([each[1] for each in played], 3))
    simulated = np.bincount(dynamics.draw_start(features, rng)[:, 1].clip(max=3))
    assert chisquare(starts, simulated / 80).pvalue > 0.01

    dynamics.test_env = True
    returns, _ = dynamics.play(features, lambda seen, _: act(seen)[:, None], rng)
    exact = oracle_of(real).exact(lambda seen: act(seen)[:, None], instances(real))
    assert returns.mean() == pytest.approx(exact.returns[0], abs=3 * returns.std() / 141)


def test_a_policy_that_cannot_flip_the_last_bit_never_finishes():
    env = theory(size=2000)
    single, double = (
        oracle_of(env).exact(lambda seen, a=a: np.full((len(seen), 1), a), instances(env)).figures
        for a in (0, 1)
    )
    assert (single["evaluations"], single["never_finishes"]) == (pytest.approx([2_000_001]), [0])
    assert (double["evaluations"], double["never_finishes"]) == ([25 * 2000**2], [1])


@pytest.mark.parametrize("simulate", [False, True])
@pytest.mark.parametrize(("options", "tested"), [({}, 800), ({"cutoff": 300}, 300)])
def test_only_training_is_cut_off_early(simulate, options, tested):
    env = theory(**SMALL, simulate=simulate, **options)
    with base.testing(env):
        _, _, flags, info = play(env, lambda _: 2, seed=0)
    assert (flags, info["evaluations"]) == ([False, True], tested)
    assert play(env, lambda _: 2, seed=0)[3]["evaluations"] == 80
    assert (oracle_of(env) is None) == bool(options)


def test_the_optimum_terminates_and_the_logged_return_is_the_return():
    rewards, _, flags, info = play(theory(size=20, simulate=False), lambda _: 0, seed=0)
    assert flags == [True, False]
    assert (info["values"]["R"], info["values"]["log_reward"]) == (sum(rewards), rewards)
    assert info["msg"].endswith(f"R={sum(rewards):.4f}")


@pytest.mark.parametrize("simulate", [False, True])
def test_the_parameter_has_its_radii_and_the_scale_free_state_is_a_share(simulate):
    env = theory(**SMALL, simulate=simulate, state="scale-free")
    assert env.unwrapped.config["config_space"]["radius"].choices == (1, 2, 4)
    assert (env.action_space.n, env.observation_space.shape) == (3, (1,))
    absolute = theory(**SMALL, simulate=simulate)
    for seed in range(5):
        assert env.reset(seed=seed)[0] == [absolute.reset(seed=seed)[0][1] / 10]


def test_a_policy_that_sees_earlier_steps_is_not_scored_exactly():
    env = theory(observation_description="n, f(x), r")
    assert oracle_of(env).exact(np.zeros_like, instances(env)) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 8}, "too small to flip 16 bits"),
        ({"size": 10**7}, "from 2 to 100,000"),
        ({"size": 50, "instance_set_path": "lo_rls_50.csv"}, "not both"),
        ({"action_choices": [1, 1]}, "distinct radii"),
        ({"action_choices": [0, 1]}, "at least 1"),
        ({"state": "free"}, "scale-free"),
        ({"simulate": "no"}, "true or false"),
        ({"size": 50, "observation_description": "n, r"}, "simulate=false"),
        ({"simulate": True, "instance_set_path": "lo_rls_50_random_with_seed.csv"}, "seed"),
    ],
)
def test_senseless_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        theory(**options)
