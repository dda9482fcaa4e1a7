"""Any discrete env as the loop sees it: its sizes, its splits, and starting an episode."""

from __future__ import annotations

import random
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from baselines.config import BenchmarkSettings
from baselines.training import spaces
from baselines.training.benchmarks import dacbench, make_env
from dacbench_candid.base import CandidEnv, Dynamics

EnvSource = BenchmarkSettings | gymnasium.Env | Callable[[], gymnasium.Env]


class Problem:
    """`holdout` sets the last share of the training instances aside as `validation`.

    Some DACBench envs declare the wrong observation size, so one reset measures it. Without
    `probe` the declaration is trusted, and the env is left exactly as it is.
    """

    def __init__(self, source: EnvSource, holdout: float = 0.0, probe: bool = True) -> None:
        if isinstance(source, BenchmarkSettings):
            source = partial(make_env, source)
        self.make_env = None if isinstance(source, gymnasium.Env) else source
        """None if the user gave a single env, which training and evaluation then share."""
        self.env: Any = source if isinstance(source, gymnasium.Env) else source()
        core: Any = self.env.unwrapped
        if getattr(core, "multi_agent", False):
            raise ValueError("the learners take joint actions; set multi_agent to False")
        self.action_space = spaces.describe(self.env.action_space)
        self.n_actions = tuple(spaces.action_counts(self.action_space))
        self.observation_space = spaces.describe(self.env.observation_space)
        self._has_instances = isinstance(core, dacbench.AbstractEnv)
        self.splits = self._find_splits(core, holdout)
        """For each split, the places of its instances in the env's train or test set."""

        self.stochastic = core.dynamics.stochastic if isinstance(core, CandidEnv) else True
        self.horizon: int | None = None
        self.dynamics: Dynamics | None = None
        """The batched route, where the env is nothing but its dynamics."""
        # `isinstance` would not do: DACBench's wrappers pass for the env that they wrap.
        if issubclass(type(self.env), CandidEnv):
            bare: Any = self.env
            self.horizon = bare.dynamics.horizon
            self.dynamics = bare.dynamics if _is_plain(bare) else None
        self._round_robin = getattr(core, "instance_updates", None) == "round_robin"
        # DACBench flags the natural end of an episode as truncated.
        self.bootstrap_truncated = getattr(core, "bootstrap_on_truncation", not self._has_instances)
        self._features: dict[str, np.ndarray] = {}
        self.n_features = gymnasium.spaces.flatdim(self.env.observation_space)
        if probe:
            self.n_features = len(self.reset(self.env, "train", 0, seed=0))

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
            splits["test"] = range(len(core.test_set))
        return splits

    @property
    def batched_training(self) -> bool:
        return self.dynamics is not None and not self.stochastic and self._round_robin

    def dimension_names(self) -> list[str]:
        space = getattr(self.env.unwrapped, "config", {}).get("config_space", ())
        for names in (self.action_space.get("keys", ()), space):
            if len(names) == len(self.n_actions):
                return list(map(str, names))
        return [f"dim_{m}" for m in range(len(self.n_actions))]

    def previous_action_features(self) -> tuple[int, ...]:
        """The observation's entries that `benchmark_info["state_description"]` calls actions."""
        names = getattr(self.env.unwrapped, "benchmark_info", {}).get("state_description", [])
        if len(names) != self.n_features:
            return ()
        return tuple(i for i, name in enumerate(names) if name.casefold().startswith("action"))

    def features(self, split: str) -> np.ndarray:
        """The split's instances [instance, feature], for the batched route."""
        if split not in self._features:
            _use_set(self.env, test=split == "test")
            self._features[split] = self.env.instance_features()[self.splits[split]]
        return self._features[split]

    def instance_ids(self, split: str) -> list[Any]:
        if not self._has_instances:
            return [0]
        core = self.env.unwrapped
        _use_set(core, test=split == "test")
        return [np.asarray(core.instance_id_list[place]).item() for place in self.splits[split]]

    def references(self, split: str) -> dict[str, float]:
        """The mean returns of the benchmark's oracles, where it has any."""
        if self.dynamics is None:
            return {}
        _use_set(self.env, test=split == "test")
        known = {}
        for name in self.env.reference_names:
            try:
                known[name] = float(self.env.reference_returns(name)[self.splits[split]].mean())
            except ValueError:  # Too large for an exact oracle; the learners still work.
                continue
        return known

    def reset(
        self, env: Any, split: str, episode: int, seed: int, training: bool = False
    ) -> np.ndarray:
        """Start the split's `episode`-th episode. The arguments alone decide which it is."""
        places = self.splits[split]
        place, options = places[episode % len(places)], None
        if self._has_instances:
            core = env.unwrapped
            _use_set(core, test=split == "test")
            if training and core.instance_updates == "random":
                place = places[int(np.random.default_rng([seed, 1]).integers(len(places)))]
            elif training and core.instance_updates == "no_progression":
                place = places[0]
            instance_id = core.instance_id_list[place]
            options = {"instance_id": instance_id}
            if not isinstance(core, CandidEnv):
                # DACBench's own envs drop `options` and move on from where they stand.
                core.use_next_instance(instance_id=instance_id)
                core.instance_index = place - 1
        # DACBench's `seed` also reseeds Python's global generator, which is not ours to move.
        python_state = random.getstate()
        observation, _ = env.reset(seed=seed, options=options)
        random.setstate(python_state)
        return spaces.to_features(self.observation_space, observation)

    def step(self, env: Any, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool]:
        observation, reward, terminated, truncated, _ = env.step(
            spaces.to_action(self.action_space, action)
        )
        features = spaces.to_features(self.observation_space, observation)
        return features, float(reward), bool(terminated), bool(truncated)


def _is_plain(env: CandidEnv) -> bool:
    """Whether neither a hook nor a subclass changes what the dynamics say."""
    methods = ("step", "reset", "env_step", "env_reset", "get_default_reward", "get_default_state")
    overridden = any(getattr(type(env), name) is not getattr(CandidEnv, name) for name in methods)
    return not (env.has_hooks or overridden)


def _use_set(core: Any, test: bool) -> None:
    # DACBench's own envs lose a set when told to use the one that they are using.
    if core.test != test:
        (core.use_test_set if test else core.use_training_set)()
