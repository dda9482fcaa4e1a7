"""Playing a policy on every instance of a split."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from baselines.problems import spaces
from baselines.problems.actions import action_space_of, check_action
from baselines.problems.controllers import Controller
from baselines.problems.conventions import EnvError
from baselines.problems.global_state import GlobalState, borrowed_generators
from baselines.problems.player import Player, is_test, use_set
from baselines.problems.problem import Problem
from baselines.problems.progress import EpisodeProgress
from baselines.problems.randomness import stream
from dacbench_candid.algorithm.env import AlgorithmEnv

Chooser = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""A function from features [row, feature], and each row's episode, to actions [row, dimension]."""
EpisodeFigures = dict[str, dict[str, list[float]]]
"""The value at the end of each episode, by a key of the env's `info` and an instance's name."""
Progress = Callable[[float], None]
"""A function that is told the share of the work that is done."""

_EPISODES_AT_ONCE = 4096
_SEEDED_AT_ONCE = 256
_LEAST_BATCHED_EPISODES = 300
_LEAST_SERIAL_EPISODES = 10


class Step(NamedTuple):
    episode: int
    age: int
    features: np.ndarray
    action: np.ndarray
    reward: float


class Playable(Protocol):
    """A policy, as far as playing it goes."""

    plays_alike_anywhere: bool
    """Whether an episode's actions do not depend on the episodes that are played beside it."""

    def chooser(self, episodes: int) -> Chooser: ...

    def is_memoryless(self) -> bool: ...


@dataclass
class Score:
    returns: np.ndarray
    """The returns [repeat, instance], without any reward shift or scale."""
    figures: dict[str, np.ndarray] = field(default_factory=dict)
    """The numbers in the env's `info` at the end of an episode, each [repeat, instance]."""
    steps: int = 0
    longest: int = 0
    """The steps of the longest episode."""
    cut_off: int = 0
    """The number of episodes that a limit on their steps ended before they were done."""
    is_exact: bool = False
    """Whether the returns and figures are computed expectations, so that no episode was played."""

    @property
    def mean(self) -> float:
        return float(self.returns.mean())

    @property
    def per_instance(self) -> np.ndarray:
        return self.returns.mean(0)

    @property
    def info(self) -> dict[str, float]:
        """The means of the `figures`."""
        return {name: float(values.mean()) for name, values in self.figures.items()}

    def columns(self) -> dict[str, float]:
        """Return the means, named as in a curve's row."""
        means = {"return": self.mean, **self.info}
        if self.cut_off:
            means["cut_off"] = self.cut_off / self.returns.size
        return {f"mean_{name}": mean for name, mean in means.items()}

    @classmethod
    def joined(cls, parts: Sequence[Score]) -> Score:
        """Join scores whose arrays are [episode]."""
        return cls(
            np.concatenate([part.returns for part in parts]),
            _joined_figures([part.figures for part in parts], [len(p.returns) for p in parts]),
            sum(part.steps for part in parts),
            max(part.longest for part in parts),
            sum(part.cut_off for part in parts),
        )

    def folded(self, instances: int) -> Score:
        figures = {name: values.reshape(-1, instances) for name, values in self.figures.items()}
        return replace(self, returns=self.returns.reshape(-1, instances), figures=figures)


def by_instance(result: Score, problem: Problem, split: str) -> EpisodeFigures:
    """The figures that the benchmark wants reported instance by instance."""
    found: EpisodeFigures = {key: {} for key in problem.by_episode}
    for key, own in found.items():
        instances = problem.instances(split).values()
        for instance, values in zip(instances, result.figures[key].T, strict=True):
            own.setdefault(str(instance), []).extend(values.tolist())
    return found


def common_stream(seed: int) -> np.random.Generator:
    """What decides the episodes on which all methods with this seed are compared."""
    return stream(seed, "evaluate")


def count_episodes(problem: Problem, split: str, episodes: int | None) -> int:
    """Count the episodes that play each instance equally often, and are at least `episodes`."""
    if episodes is None and problem.stochastic:
        episodes = _LEAST_BATCHED_EPISODES if problem.cheap else _LEAST_SERIAL_EPISODES
    count = len(problem.splits[split])
    return count * math.ceil((episodes or 1) / count)


def score_policy(
    policy: Playable,
    problem: Problem,
    split: str,
    rng: np.random.Generator,
    episodes: int | None = None,
    max_steps: int = 1_000_000,
    progress: Progress | None = None,
) -> Score:
    """Score a policy on every instance of a split: exactly if an oracle can, or else by play."""
    if exact := _exact_score(policy, problem, split, max_steps):
        return exact
    numbers = np.arange(count_episodes(problem, split, episodes))
    if problem.workers and policy.plays_alike_anywhere and problem.dynamics is None:
        seeds = rng.integers(2**32, size=len(numbers)).tolist()
        plays = [
            _Episode(policy, split, number, seed, max_steps) for number, seed in enumerate(seeds)
        ]
        played = Score.joined(problem.workers.play(problem, plays))
    else:
        choose = policy.chooser(len(numbers))
        if progress:
            choose = _counted(choose, _progress_of(problem, len(numbers), max_steps, progress))
        with problem.testing():
            played = play_many(choose, problem, split, numbers, rng, max_steps)
    return played.folded(len(problem.splits[split]))


def _exact_score(policy: Playable, problem: Problem, split: str, max_steps: int) -> Score | None:
    def act(features: np.ndarray) -> np.ndarray:
        return policy.chooser(len(features))(features, np.arange(len(features)))

    oracle = problem.oracle_within(max_steps)
    # A policy that stands for one of the oracle's references has that one's name.
    scored = getattr(policy, "reference", None) or (act if policy.is_memoryless() else None)
    if oracle is None or scored is None:
        return None
    exact = oracle.exact(scored, list(problem.instances(split).values()))
    if exact is None:
        return None
    figures = {name: values[None] for name, values in exact.figures.items()}
    return Score(exact.returns[None], figures, is_exact=True)


def _progress_of(
    problem: Problem, episodes: int, max_steps: int, report: Progress
) -> EpisodeProgress:
    own_limit = problem.horizon or getattr(problem.env.unwrapped, "n_steps", None)
    return EpisodeProgress(episodes, min(own_limit or max_steps, max_steps), report)


def _counted(choose: Chooser, counter: EpisodeProgress) -> Chooser:
    def counting(features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        counter.step(rows)
        return choose(features, rows)

    return counting


@dataclass(frozen=True)
class _Episode:
    policy: Playable
    split: str
    number: int
    seed: int
    max_steps: int

    def __call__(self, problem: Problem) -> Score:
        episode = np.array([self.number]), [self.seed], self.max_steps
        with problem.testing():
            return play_seeded(self.policy.chooser(1), problem, self.split, *episode)


def play_seeded(
    choose: Chooser,
    problem: Problem,
    split: str,
    numbers: np.ndarray,
    seeds: Sequence[int],
    max_steps: int,
) -> Score:
    """Play each episode with its own seed. A `Dynamics` draws for all from one generator."""
    if problem.dynamics is not None:
        return play_many(choose, problem, split, numbers, np.random.default_rng(seeds), max_steps)
    if problem.batched is not None:
        blocks = (
            slice(start, start + _SEEDED_AT_ONCE) for start in range(0, len(seeds), _SEEDED_AT_ONCE)
        )
        return Score.joined(
            [
                _play_batch(choose, problem, split, numbers[b], seeds[b], max_steps, b.start)
                for b in blocks
            ]
        )

    takes_numbers = issubclass(type(problem.env), AlgorithmEnv)
    plain = spaces.plain_actions(problem.action_space) if takes_numbers else None

    def act(_: Any, seen: np.ndarray, rows: np.ndarray, __: Any) -> list[Any]:
        if plain:
            return list(map(plain, choose(seen, rows).tolist()))
        return [spaces.to_action(problem.action_space, row) for row in choose(seen, rows)]

    return _play_envs(
        act, problem, problem.evaluators(len(seeds)), split, numbers, seeds, max_steps
    )


def _play_batch(
    choose: Chooser,
    problem: Problem,
    split: str,
    numbers: np.ndarray,
    seeds: Sequence[int],
    max_steps: int,
    first_row: int,
) -> Score:
    env = problem.batched
    places = problem.splits[split]
    assert env is not None
    use_set(env, test=is_test(split))
    instances = [env.instance_set[env.instance_id_list[places[n % len(places)]]] for n in numbers]
    episodes = env.start_episodes(instances, seeds)
    returns = np.zeros(len(seeds))
    rows = np.arange(len(seeds))
    steps = age = 0
    while len(rows) and age < max_steps:
        actions = choose(episodes.observations[rows], rows + first_row)
        if problem.action_space["kind"] == "bins":
            actions = np.array([spaces.to_action(problem.action_space, row) for row in actions])
        rewards, ended = episodes.step(rows, actions)
        returns[rows] += rewards
        steps += len(rows)
        age += 1
        rows = rows[~ended]
    _check_finite(returns)
    return Score(returns, episodes.figures(), steps, age, cut_off=len(rows))


def play_many(
    choose: Chooser,
    problem: Problem,
    split: str,
    numbers: np.ndarray,
    rng: np.random.Generator,
    max_steps: int,
) -> Score:
    """Play the episodes with these numbers in lockstep. The score's arrays are [episode]."""
    if problem.dynamics is None:
        seeds = rng.integers(2**32, size=len(numbers)).tolist()
        return play_seeded(choose, problem, split, numbers, seeds, max_steps)
    features = problem.features(split)
    blocks = []
    for start in range(0, len(numbers), _EPISODES_AT_ONCE):
        own = features[numbers[start : start + _EPISODES_AT_ONCE] % len(features)]
        blocks.append(_play_dynamics(choose, problem, own, rng, max_steps, start))
    return Score.joined(blocks)


def _play_dynamics(
    choose: Chooser,
    problem: Problem,
    instances: np.ndarray,
    rng: np.random.Generator,
    max_steps: int,
    first_row: int,
) -> Score:
    dynamics = problem.dynamics
    assert dynamics is not None
    states = dynamics.draw_start(instances, rng)
    returns = np.zeros(len(states))
    rows = np.arange(len(states))
    steps = age = cut_off = 0
    while len(rows) and age < max_steps:
        state = states[rows]
        step = dynamics.advance(state, choose(dynamics.observe(state), rows + first_row), rng)
        states[rows] = step.state
        returns[rows] += step.reward
        steps += len(rows)
        age += 1
        if problem.truncation_is_cut_off:
            cut_off += int(np.count_nonzero(step.truncated & ~step.terminated))
        rows = rows[~(step.terminated | step.truncated)]
    _check_finite(returns)
    return Score(returns, dynamics.info(states), steps, age, cut_off + len(rows))


def _check_finite(returns: np.ndarray) -> None:
    if not np.isfinite(returns).all():
        raise EnvError(f"the env gave the return {returns[~np.isfinite(returns)][0]}")


def score_controller(
    controller: Controller,
    problem: Problem,
    split: str,
    rng: np.random.Generator,
    episodes: int | None = None,
    max_steps: int = 1_000_000,
    progress: Progress | None = None,
) -> Score:
    """Play a controller on a split, one episode after another, since it may remember."""
    numbers = np.arange(count_episodes(problem, split, episodes))
    own = GlobalState()
    space = action_space_of(problem.env)
    counter = progress and _progress_of(problem, len(numbers), max_steps, progress)
    seeds = rng.integers(2**32, size=len(numbers)).tolist()

    def act(players: Sequence[Player], _: Any, rows: np.ndarray, ages: Sequence[int]) -> list[Any]:
        if counter:
            counter.step(rows)
        # A controller's own draws must not change the env's.
        own.take() if ages[0] else own.seed(seeds[rows[0]] ^ 0x5EED)
        action = controller(players[0].observation, ages[0])
        if not getattr(problem.env.unwrapped, "checks_actions", False):
            check_action(space, action)
        return [action]

    with problem.testing():
        played = _play_envs(act, problem, [problem.player], split, numbers, seeds, max_steps)
    return played.folded(len(problem.splits[split]))


Act = Callable[[Sequence[Player], np.ndarray, np.ndarray, Sequence[int]], Sequence[Any]]
"""A function from the busy players, their features, episodes and steps, to the env's actions."""


def trace(
    choose: Chooser,
    problem: Problem,
    split: str,
    numbers: Sequence[int],
    seeds: Sequence[int],
    max_steps: int,
) -> list[Step]:
    """Return each step of these episodes, played one after another in the env itself."""
    steps: list[Step] = []
    actions = []

    def act(_: Any, seen: np.ndarray, rows: np.ndarray, __: Any) -> list[Any]:
        actions.append(choose(seen, rows)[0])
        return [spaces.to_action(problem.action_space, actions[-1])]

    def record(row: int, age: int, features: np.ndarray, reward: float) -> None:
        steps.append(Step(row, age, features, actions.pop(), reward))

    with problem.testing():
        _play_envs(
            act, problem, [problem.player], split, np.array(numbers), seeds, max_steps, record
        )
    return steps


@borrowed_generators()
def _play_envs(
    act: Act,
    problem: Problem,
    players: Sequence[Player],
    split: str,
    numbers: np.ndarray,
    seeds: Sequence[int],
    max_steps: int,
    record: Callable[[int, int, np.ndarray, float], None] | None = None,
) -> Score:
    """Play the episodes on the players. One that ends an episode takes the next."""
    cut_off = 0
    returns = [0.0] * len(seeds)
    ages = [0] * len(seeds)
    figures: list[dict[str, float]] = [{} for _ in seeds]
    waiting = list(range(len(seeds)))[::-1]
    idle = list(players)
    running: dict[int, Player] = {}
    latest: dict[int, np.ndarray] = {}
    while waiting or running:
        while waiting and idle:
            row = waiting.pop()
            running[row] = idle.pop()
            latest[row] = running[row].reset(split, int(numbers[row]), seeds[row])
        busy = list(running.items())
        lineup = list(running.values())
        rows = np.array(list(running))
        while len(running) == len(busy):  # Until an episode ends.
            seen = np.array(list(latest.values()))
            actions = act(lineup, seen, rows, [ages[row] for row in running])
            for (row, player), action in zip(busy, actions, strict=True):
                features, reward, terminated, truncated = player.step(action)
                if record:
                    record(row, ages[row], latest[row], reward)
                returns[row] += reward
                ages[row] += 1
                latest[row] = features
                if terminated or truncated or ages[row] >= max_steps:
                    cut_off += not terminated and (problem.truncation_is_cut_off or not truncated)
                    figures[row] = player.figures()
                    player.end_episode()
                    idle.append(running.pop(row))
                    del latest[row]
    parts = [{key: np.array([value]) for key, value in own.items()} for own in figures]
    joined = _joined_figures(parts, [1] * len(parts))
    return Score(np.array(returns), joined, sum(ages), max(ages), cut_off)


def _joined_figures(
    parts: Sequence[dict[str, np.ndarray]], sizes: Sequence[int]
) -> dict[str, np.ndarray]:
    """Join the figures that all episodes have. A program's failed episode gets NaN."""
    whole = [part for part in parts if not part.get("failed", np.zeros(1)).all()] or parts
    shared = [key for key in whole[0] if all(key in part for part in whole)]
    return {
        key: np.concatenate(
            [part.get(key, np.full(size, np.nan)) for part, size in zip(parts, sizes, strict=True)]
        )
        for key in shared
    }
