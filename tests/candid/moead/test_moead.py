"""MOEA/D against outside oracles, plain numpy, and the published baseline."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dacbench_candid import MOEADBenchmark
from dacbench_candid.moead import Parameters, layout, minimise, reference

pytest.importorskip("numba")
STATIC = [2, 0, 0, 1]


def make(problem="WFG4", **settings):
    env = MOEADBenchmark().get_benchmark(problems=[problem], **settings)
    env.reset(seed=0)
    return env


def finish(env, action):
    steps = [env.step(action)]
    while not steps[-1][3]:
        steps.append(env.step(action))
    return steps


def dominated(points):
    differences = points[None] - points[:, None]
    return ((differences <= 0).all(-1) & (differences < 0).any(-1)).any(1)


def sparsity(points, among, skip):
    return np.sort(cdist(points, among))[:, skip : skip + 3].prod(1)


@pytest.mark.parametrize("dimension", [6, 12])
@pytest.mark.parametrize("name", layout.PROBLEMS)
def test_the_objectives_are_pymoo_s(name, dimension, monkeypatch):
    from dacbench_candid.moead.kernels.problems import evaluate_all

    options = {"k": 2} if "WFG" in name else {}
    get_problem = pytest.importorskip("pymoo.problems").get_problem
    # It wants four position variables or more, but computes with two as well.
    monkeypatch.setattr("pymoo.problems.many.wfg.WFG.validate", lambda *_: None)
    theirs = get_problem(name.lower(), n_var=dimension, n_obj=3, **options)
    rng = np.random.default_rng(0)
    corners = rng.choice([0, 0.35, 0.3505, 0.99, 1], (200, dimension))
    x = np.r_[rng.random((200, dimension)), corners]
    ours = evaluate_all(layout.PROBLEMS.index(name), x).T
    np.testing.assert_allclose(ours, theirs.evaluate(x * theirs.xu), atol=1e-6)


@pytest.mark.parametrize(("name", "published"), [("DTLZ2", 4.599), ("WFG7", 5.814)])
def test_the_baseline_reaches_the_published_figure_with_twice_the_evaluations(name, published):
    info = finish(make(name), reference("MOEA/D"))[-1][-1]
    assert 100 * info["best_igd"] == pytest.approx(published, rel=0.04)
    assert info["evaluations"] == 210 + 2 * 63_000


def test_state_and_reward_are_the_published_ones():
    import moocore

    env, figures, igds, rewards = make(), [], [], []
    box = layout.runs_of(env.state)["box"][1]
    for step in range(9):
        seen, *rest = env.step(STATIC) if step else (env.reset(seed=1)[0],)
        f, rewards = env.objectives, rewards + rest[:1]
        volume, distances = moocore.hypervolume(f, ref=box) / box.prod(), cdist(f, f)
        figures.append([volume, 1 - dominated(f).mean(), distances.mean() / distances.max()])
        igds.append(cdist(layout.true_front().T, f / [2, 4, 6]).min(1).mean())
        every = np.array(figures)
        change = every[-1] - every[-2] if step > 1 else np.zeros(3)
        clocks = 1 / 3, 1 / 12, step / 300, (step - np.argmin(igds)) / 30
        short, long = (every[-5:].mean(0), every[-5:].std(0)), (every.mean(0), every.var(0))
        assert seen == pytest.approx(
            np.hstack([clocks, every[-1], change, *short, *long]), abs=1e-5
        )
    assert rest[-1] == pytest.approx(
        {"igd": igds[-1], "best_igd": min(igds), "evaluations": 9 * 210}, rel=1e-5
    )
    assert sum(rewards) == pytest.approx(100 * (1 - min(igds) / igds[0]) ** 2, rel=1e-4)


def test_the_archive_keeps_the_sparsest_of_the_non_dominated():
    from dacbench_candid.moead.kernels import archive

    run, variables = layout.unpack(make().state)
    rng, kept = np.random.default_rng(0), np.empty((0, 3))
    for _ in range(4):
        new = rng.dirichlet([1, 1, 1], 210) * rng.choice([1, 1, 1, 1.3], (210, 1))
        archive.update(run, variables, np.tile(new, 4), new.T.copy())
        kept = np.r_[kept, new]
        kept = kept[~dominated(kept)]
        kept = kept[np.sort(np.argsort(-sparsity(kept, kept, 1))[:315])]
        assert (run["archive"].T[: run["archived"]] == kept).all()
        assert (variables[210 : 210 + len(kept), :3] == kept).all()
    assert len(kept) == 315


def test_adapting_swaps_the_ten_most_crowded_for_the_archive_s_loneliest():
    from dacbench_candid.moead.kernels import archive

    env = make()
    for _ in range(20):
        env.step([2, 0, 0, 0])
    run, variables = layout.unpack(env.state)
    run["objectives"] = before = np.random.default_rng(0).dirichlet([1, 1, 1], 210).T * 4
    stored = run["archive"].T[: run["archived"]].copy()
    archive.adapt_weights(run, variables)
    leaving = np.argsort(sparsity(before.T, before.T, 1))[:10]
    coming = stored[np.argsort(-sparsity(stored, np.delete(before.T, leaving, 0), 0))[:10]]
    assert (env.objectives[leaving] == coming).all()
    gaps = coming - run["ideal"]
    inverse, weights = 1 / np.where(gaps < 1e-15, 1, gaps), run["weights"].T
    assert weights[leaving] == pytest.approx(inverse / inverse.sum(1, keepdims=True))
    nearest = np.take_along_axis(cdist(weights, weights), run["neighbours"].astype(int), 1)
    assert nearest == pytest.approx(np.sort(cdist(weights, weights))[:, :30], abs=1e-6)


def test_the_weights_move_at_most_every_15_steps_from_15_to_255():
    env = make("DTLZ2")
    assert len(finish(env, STATIC)) == 300
    assert sorted({kept[2] // 210 for kept, _ in env.history}) == list(range(0, 270, 15))


@pytest.mark.parametrize(("hold", "steps"), [(1, 11), (4, 6)])
def test_sbx_is_charged_and_never_passes_the_budget(hold, steps):
    played = finish(make(actions="wide", cutoff=21, hold=hold), [1, 4, 0, 1])
    assert (len(played), played[-1][-1]["evaluations"]) == (steps, 22 * 210)


def test_the_log_reward_adds_up_to_the_log_of_the_gain():
    env = make(reward="LOG", cutoff=5)
    first = env.reset()[1]["igd"]
    steps = finish(env, STATIC)
    assert sum(s[1] for s in steps) == pytest.approx(np.log(first / steps[-1][-1]["best_igd"]))


def test_an_own_function_is_optimised_and_seen_exactly_as_a_built_in_one():
    from dacbench_candid.moead.kernels.problems import evaluate_all

    def controller(observation):
        seen.append(observation)
        return [0, 4 * (len(seen) % 2), 1, 1]

    seen, settings = [], {"actions": "wide"}
    front = minimise(
        lambda x: evaluate_all(2, x[None] / 2)[:, 0],
        [(0, 2)] * 6,
        controller,
        generations=20,
        **settings,
    )
    theirs, seen = seen, []
    env = make(dimension=6, state="blind", cutoff=20, **settings)
    step = env.reset(seed=0)
    for _ in theirs:
        step = env.step(controller(step[0]))
    assert np.array_equal(seen, theirs) and step[3] and front.evaluations == 21 * 210
    best = env.objectives[~dominated(env.objectives)]
    assert np.array_equal(
        np.unique(best, axis=0), front.objectives[np.lexsort(front.objectives.T[::-1])]
    )
    assert np.array_equal(evaluate_all(2, front.variables / 2).T, front.objectives)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: make("WFG1"), "one of DTLZ2, DTLZ4"),
        (lambda: make(actions="all"), "published, wide"),
        (lambda: make(dimension=2), "from 3 to"),
        (lambda: make().step(Parameters(31, "OP1", 0.5, True)), "from 6 to 30"),
        (lambda: minimise(lambda x: x[:2], [(0, 1)] * 3), "three finite numbers"),
        (lambda: minimise(lambda x: x * np.nan, [(0, 1)] * 3), "three finite numbers"),
        (lambda: minimise(lambda x: x, [(1, 0)] * 3), "lowest, highest"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
