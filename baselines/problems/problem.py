"""Any env as the loop sees it: its sizes, its splits, and copies of it to play."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any, Protocol

import gymnasium
import numpy as np

from baselines.problems import spaces
from baselines.problems.actions import Actions, keyed_names, read_actions
from baselines.problems.conventions import refuse_old_gym, rules_hold
from baselines.problems.global_state import GlobalState, borrowed_generators
from baselines.problems.making import as_maker, native_vector
from baselines.problems.player import Player, allows_lockstep, is_plain, is_test, use_set
from baselines.settings.config import BenchmarkSettings, RunSettings
from baselines.settings.dacbench_imports import dacbench
from dacbench_candid.algorithm.env import AlgorithmEnv
from dacbench_candid.base import BatchedEnv, CandidEnv, Dynamics, testing
from dacbench_candid.base.oracle import Oracle
from dacbench_candid.oracles import oracle_of

EnvSource = BenchmarkSettings | gymnasium.Env | Callable[[], gymnasium.Env]

_DEFAULT_MAX_STEPS = 1_000_000
_MOST_EVALUATORS = 32
_SECONDS_FOR_COPIES = 0.5


class EpisodeWorkers(Protocol):
    def play(self, problem: Problem, plays: Sequence[Any]) -> list[Any]:
        """Call each with a copy of the problem, and give their values in order."""


class Problem:
    """An env with its sizes and its splits. As a context manager it closes the envs it has made.

    `holdout` sets the last share of the training instances aside as `validation`. Some DACBench
    envs declare the wrong observation size, so one reset measures it. Without `probe` the
    declaration is trusted, and the env is left exactly as it is.
    """

    def __init__(
        self,
        source: EnvSource,
        holdout: float = 0.0,
        probe: bool = True,
        bins: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self._made: list[Any] = []
        self._bins = bins or {}
        self._testing: ExitStack | None = None
        self.recipe = source, holdout, bins
        """What makes the same problem in another process."""
        self.workers: EpisodeWorkers | None = None
        """The workers that play whole episodes, if this process does not."""
        self._settings = source if isinstance(source, BenchmarkSettings) else None
        self.make_env = None if isinstance(source, gymnasium.Env) else as_maker(source)
        """What makes a copy of the env. None for a live env, which all episodes then share."""
        self.env: Any = source if self.make_env is None else self._new_env()
        try:
            self._inspect(holdout, probe)
        except BaseException:
            self.close()
            raise

    @classmethod
    def of(cls, settings: RunSettings, source: EnvSource | None = None) -> Problem:
        """A run's problem; `source` stands in for a benchmark that has no name."""
        source = settings.benchmark if source is None else source
        return cls(source, settings.holdout, bins=settings.bins)

    def _inspect(self, holdout: float, probe: bool) -> None:
        refuse_old_gym(self.env)
        core: Any = self.env.unwrapped
        if getattr(core, "multi_agent", False):
            raise ValueError("the learners take joint actions; set multi_agent to False")
        self.observation_space = spaces.describe(self.env.observation_space)
        self._has_instances = isinstance(core, dacbench.AbstractEnv)
        self.splits = self._find_splits(core, holdout)
        """The places of each split's instances in the env's training or test set."""
        self.player = Player(self.env, self.splits)
        self._evaluators = [self.player]
        self._copying_seconds = 0.0
        self.lockstep = self.make_env is not None and allows_lockstep(self.env)
        """Whether episodes may be under way together. Otherwise they take turns on one player."""
        self.cost: str | None = core.cost if isinstance(core, AlgorithmEnv) else None

        self.stochastic = core.dynamics.stochastic if isinstance(core, CandidEnv) else True
        bare = issubclass(type(self.env), CandidEnv)
        self.horizon: int | None = core.dynamics.horizon if bare else None
        self.dynamics: Dynamics | None = core.dynamics if is_plain(self.env) else None
        """The batched route, where the env is nothing but its dynamics."""
        self.batched: BatchedEnv | None = core if type(self.env).step is BatchedEnv.step else None
        """The env, if it steps many episodes at once, each with a seed of its own."""
        self.rules: Mapping[str, Any] = {}
        if self._has_instances and rules_hold(self.env):
            self.rules = getattr(core, "rules", {})
        self.cheap = self.dynamics is not None and not self.dynamics.costly
        """Whether hundreds of episodes take no time to speak of."""
        self.by_episode: tuple[str, ...] = core.dynamics.by_episode if bare else ()
        self.round_robin = getattr(core, "instance_updates", None) == "round_robin"
        # DACBench flags the natural end of an episode as truncated.
        self.bootstrap_truncated = getattr(core, "bootstrap_on_truncation", not self._has_instances)
        self.truncation_is_cut_off = self._has_instances and self.bootstrap_truncated
        """Whether the env truncates only an algorithm that has not finished."""
        self._features: dict[str, np.ndarray] = {}
        self.n_features = spaces.count_features(self.observation_space)
        if probe:
            with borrowed_generators():
                self.n_features = len(self.player.reset("train", 0, seed=0))
                self.player.end_episode()
        if names := self._observation_names(core):
            self.observation_space["names"] = names

    def _observation_names(self, core: Any) -> list[str]:
        names = list(getattr(core, "benchmark_info", {}).get("state_description", ()))
        if isinstance(self.env.observation_space, gymnasium.spaces.Dict):
            names = keyed_names(self.env.observation_space)
        return names if len({*names}) == len(names) == self.n_features else []

    def _find_splits(self, core: Any, holdout: float) -> dict[str, range]:
        count = 1
        if self._has_instances:
            count = len(core.training_set if core.test else core.instance_set)
        kept = count - round(count * holdout)
        if holdout and not 0 < kept < count:
            raise ValueError(f"a holdout of {holdout} cannot split {count} training instance(s)")
        splits = {"train": range(kept)}
        if holdout:
            splits["validation"] = range(kept, count)
        if self._has_instances and core.test_set:
            splits |= core.config.get("test_sets") or {"test": range(len(core.test_set))}
        return splits

    def _new_env(self) -> Any:
        assert self.make_env is not None
        # A constructor that draws must give every copy, in every process, the same problem.
        with borrowed_generators():
            GlobalState().seed(0)
            env = self.make_env()
        refuse_old_gym(env)
        self._made.append(env)
        return env

    def new_player(self) -> Player:
        """Return a player on a copy of the env, or the one player if episodes must take turns."""
        return self.copied_player() if self.lockstep else self.player

    def copied_player(self) -> Player:
        return Player(self._new_env(), self.splits)

    def evaluators(self, wanted: int) -> list[Player]:
        """Players for episodes in lockstep. Fewer, where a copy of the env is slow to make."""
        wanted = min(wanted, _MOST_EVALUATORS if self.lockstep else 1)
        while len(self._evaluators) < wanted and self._copying_seconds < _SECONDS_FOR_COPIES:
            started = time.monotonic()
            self._evaluators.append(self.new_player())
            self._copying_seconds += time.monotonic() - started
            if self._testing:
                self._testing.enter_context(testing(self._evaluators[-1].env))
        return self._evaluators[:wanted]

    @contextmanager
    def testing(self) -> Iterator[None]:
        """Lift the cut-offs that a benchmark sets for training alone, in all evaluators."""
        with ExitStack() as self._testing:
            for player in self._evaluators:
                self._testing.enter_context(testing(player.env))
            try:
                yield
            finally:
                self._testing = None

    @cached_property
    def _make_vector(self) -> Callable[[int], Any] | None:
        with borrowed_generators():
            return native_vector(self._settings) if self._settings else None

    @property
    def has_native_vector(self) -> bool:
        return self._make_vector is not None

    def new_vector(self, count: int) -> Any:
        assert self._make_vector is not None
        self._made.append(self._make_vector(count))
        return self._made[-1]

    def close(self) -> None:
        while self._made:
            self._made.pop().close()

    def __enter__(self) -> Problem:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def actions(self) -> Actions:
        return read_actions(self.env, self._bins)

    @cached_property
    def action_space(self) -> spaces.Description:
        return self.actions.description

    @cached_property
    def n_actions(self) -> tuple[int, ...]:
        """The choices in each dimension. Raises ValueError for a range that has no bins."""
        return self.actions.counts

    def dimension_names(self) -> list[str]:
        return list(self.actions.names)

    def episode_steps(self, settings: RunSettings) -> int | None:
        """The length of each of a run's episodes, if it is fixed."""
        return self.horizon and min(self.horizon, settings.max_episode_steps)

    @property
    def main_split(self) -> str:
        """The first test set, if there is one."""
        return next(filter(is_test, self.splits), "train")

    def run_splits(self, settings: RunSettings) -> list[str]:
        return [split for split in self.splits if not is_test(split) or settings.use_test_set]

    def previous_action_features(self) -> tuple[int, ...]:
        """The observation's entries that `benchmark_info["state_description"]` calls actions."""
        names = getattr(self.env.unwrapped, "benchmark_info", {}).get("state_description", [])
        if len(names) != self.n_features:
            return ()
        return tuple(i for i, name in enumerate(names) if name.casefold().startswith("action"))

    def features(self, split: str) -> np.ndarray:
        """The split's instances [instance, feature], for the batched route."""
        if split not in self._features:
            use_set(self.env, test=is_test(split))
            self._features[split] = self.env.instance_features()[self.splits[split]]
        return self._features[split]

    def instances(self, split: str) -> dict[Any, Any]:
        """Return the split's instances by their ids."""
        if not self._has_instances:
            return {0: None}
        core = self.env.unwrapped
        use_set(core, test=is_test(split))
        ids = [core.instance_id_list[place] for place in self.splits[split]]
        return {np.asarray(key).item(): core.instance_set[key] for key in ids}

    def instance_ids(self, split: str) -> list[Any]:
        return list(self.instances(split))

    def references(self, split: str, max_steps: int = _DEFAULT_MAX_STEPS) -> dict[str, float]:
        """The mean returns of the benchmark's oracles, which hold for whole episodes only."""
        oracle = self.oracle_within(max_steps)
        return oracle.references(list(self.instances(split).values())) if oracle else {}

    @cached_property
    def oracle(self) -> Oracle | None:
        """What is known exactly about the benchmark, if anything is."""
        return oracle_of(self.env)

    def oracle_within(self, max_steps: int) -> Oracle | None:
        """Return the oracle, unless `max_steps` may cut an episode short."""
        is_whole = self.oracle and max_steps >= (self.oracle.horizon or _DEFAULT_MAX_STEPS)
        return self.oracle if is_whole else None
