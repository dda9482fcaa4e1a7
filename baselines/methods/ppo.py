"""Stable-Baselines3's PPO, started at the best constant."""

from __future__ import annotations

from collections.abc import Generator
from typing import Annotated, Any

import gymnasium
import numpy as np
import torch
from pydantic import Field

from baselines.engines.kernels import single_core
from baselines.formats.versions import Arrays
from baselines.methods.episodes import Episodes, ObservationStats
from baselines.methods.stages import RefineConstant
from baselines.policies.base import Policy
from baselines.policies.fixed import ConstantPolicy
from baselines.policies.network import NetworkPolicy
from baselines.policies.units import CLIP
from baselines.problems import spaces
from baselines.problems.global_state import GlobalState, borrowed_generators
from baselines.problems.randomness import env_seed
from baselines.settings.rungs import Rung

try:
    import stable_baselines3
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.vec_env import DummyVecEnv
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        'ppo needs Stable-Baselines3: run `pip install ".[ppo]"` in the checkout', name="ppo"
    ) from None

_MOST_ENVS = 8
_UNITS_AN_OUTPUT = 0.5
_DISCRETE_SPREAD = 2.0
_TYPICAL_RETURN = 10.0
_UPDATES = 60
_SHORTEST_ROLLOUT = 8
_LONGEST_ROLLOUT = 256
_MINIBATCHES = 4


class _UnitEnv(gymnasium.Env):
    """The problem with standardised inputs. An action moves the units away from the constant's."""

    def __init__(self, episodes: Episodes, start: NetworkPolicy, reward_scale: float) -> None:
        self._episodes = episodes
        self._start = start
        self._reward_scale = reward_scale
        self._player = episodes.problem.new_player()
        self._number = 0
        """The number of the episode that is being played."""
        self._actions: list[np.ndarray] = []
        """The entries that it has played so far. Playing them again restores the env."""
        self.observation_space = gymnasium.spaces.Box(-CLIP, CLIP, start.standardiser.centre.shape)
        reach = 2 / _UNITS_AN_OUTPUT
        self.action_space = gymnasium.spaces.Box(-reach, reach, (episodes.coding.size,))

    @property
    def _age(self) -> int:
        return len(self._actions)

    def _seen(self, features: np.ndarray) -> np.ndarray:
        return self._start.standardiser(features[None], np.array([self._age]))[0].astype(np.float32)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        state = self._episodes.state
        number = int(state["ppo.resets"][0])
        state["ppo.resets"] = np.array([number + 1])
        return self._seen(self._begin(number)), {}

    def _begin(self, number: int) -> np.ndarray:
        self._number = number
        self._actions = []
        seed = env_seed(self._episodes.seed, "ppo", number)
        return self._player.reset("train", number, seed, training=True)

    def _play(self, entries: np.ndarray) -> tuple[np.ndarray, float, bool, bool]:
        self._actions.append(entries)
        return self._player.step(spaces.to_action(self._episodes.problem.action_space, entries))

    def export(self) -> np.ndarray:
        """Return the episode's number, and then the entries that it has played."""
        return np.concatenate([[float(self._number)], *self._actions])

    def restore(self, exported: np.ndarray) -> tuple[np.ndarray, bool]:
        """Play the episode again. Return its observation, and whether it is at its start."""
        features = self._begin(int(exported[0]))
        for entries in exported[1:].reshape(-1, len(self._episodes.problem.actions.dimensions)):
            features, _, *flags = self._play(entries)
            if any(flags):  # An env that ignores its seed begins anew.
                features = self._begin(self._number)
                break
        return self._seen(features), not self._age

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        episodes = self._episodes
        problem = self._episodes.problem
        units = self._start.layers[-1][-1] + _UNITS_AN_OUTPUT * action
        entries = episodes.coding.actions(units[None], np.array([self._age]))[0]
        episodes.charge(steps=1, episodes=int(not self._age))
        features, reward, ended, cut = self._play(entries)
        cut = cut or self._age >= episodes.settings.max_episode_steps
        bootstraps = episodes.settings.bootstrap_truncated
        if not (problem.bootstrap_truncated if bootstraps is None else bootstraps):
            ended = ended or cut
        return self._seen(features), self._reward_scale * reward, ended, cut, {}


class PPO(RefineConstant):
    """Stable-Baselines3's PPO on standardised observations, started at the best constant."""

    rung = Rung.NETWORK
    spreads_episodes = False
    plays_formulas = False
    seconds_a_step = 3e-4
    search_space = {"learning_rate": (1e-4, 3e-3), "spread": (0.05, 0.4), "discount": (0.8, 1.0)}  # noqa: RUF012

    learning_rate: Annotated[float, Field(gt=0)] = 1e-3
    """Adam's step size at the start. It falls linearly to 0."""
    spread: Annotated[float, Field(gt=0)] = 0.15
    """The standard deviation of the exploration at the start, as a share of a parameter's range."""
    discount: Annotated[float, Field(ge=0, le=1)] = 0.99
    """The weight of the next step's value in a return."""
    gae_lambda: Annotated[float, Field(ge=0, le=1)] = 0.9
    """How far advantages look ahead: 0 trusts the value network, and 1 the rewards seen."""
    n_epochs: Annotated[int, Field(ge=1)] = 8
    """The number of passes over each rollout."""
    ent_coef: Annotated[float, Field(ge=0)] = 0.0
    """The weight of the entropy bonus, which keeps the exploration wide."""
    hidden: Annotated[int, Field(ge=1)] = 64
    """The number of units in each of the two hidden layers."""

    def from_constant(
        self, episodes: Episodes, constant: ConstantPolicy, seen: ObservationStats
    ) -> Policy:
        layer = np.zeros((len(seen.standardiser.centre) + 1, episodes.coding.size))
        layer[-1] = episodes.coding.units(constant.indices[None].astype(float))[0]
        return NetworkPolicy([layer], seen.standardiser, *episodes.shared)

    def improve(
        self, episodes: Episodes, start: Any, seen: ObservationStats, until: float
    ) -> Generator[Policy, None, Policy]:
        settings = episodes.settings
        state = episodes.state
        began = episodes.progress
        state.setdefault("ppo.resets", np.array([0]))
        last = int(until * settings.budget)
        steps = (last - episodes.clock) * (1 if settings.steps else seen.length)
        player = episodes.problem.player
        count = (
            int(np.clip(steps / seen.length / 8, 1, _MOST_ENVS)) if episodes.problem.lockstep else 1
        )
        episodes_begun = -1
        own = GlobalState()
        progress = 0.0
        with single_core(), borrowed_generators():
            model = self._model(episodes, start, seen, count, steps)
        model.lr_schedule = lambda _: self.learning_rate * (1 - progress)
        if "ppo.clock" in state:
            episodes.steps, episodes.count = state["ppo.clock"].tolist()
            _restore(model, state)

        def goes_on(*_: Any) -> bool:
            own.take()  # The envs have had the global generators.
            return episodes.clock + count <= last

        while episodes.clock + count <= last:
            progress = (episodes.progress - began) / (until - began)
            with single_core(), borrowed_generators():
                # After a kill, or after an evaluation has used the one env.
                is_lent = not episodes.problem.lockstep and player.episodes_begun != episodes_begun
                if "ppo.env.0" in state and (is_lent or model._last_obs is None):
                    _restore_envs(model, state)
                own.seed(env_seed(episodes.seed, "ppo updates", episodes.steps))
                model.learn(model.n_steps * count, callback=goes_on, reset_num_timesteps=False)
                episodes_begun = player.episodes_begun
            state.update(
                _export(model), **{"ppo.clock": np.array([episodes.steps, episodes.count])}
            )
            yield _policy(model, start)
        return _policy(model, start)

    def _model(
        self,
        episodes: Episodes,
        start: NetworkPolicy,
        seen: ObservationStats,
        count: int,
        steps: float,
    ) -> Any:
        scale = _TYPICAL_RETURN / (np.median(np.abs(seen.returns)) or 1.0)
        longest = _LONGEST_ROLLOUT * _MOST_ENVS // count
        rollout = int(np.clip(steps / _UPDATES / count, _SHORTEST_ROLLOUT, longest))
        rollout -= rollout % _MINIBATCHES
        model = stable_baselines3.PPO(
            "MlpPolicy",
            DummyVecEnv([lambda: _UnitEnv(episodes, start, scale)] * count),
            n_steps=rollout,
            batch_size=rollout * count // _MINIBATCHES,
            n_epochs=self.n_epochs,
            gamma=self.discount,
            gae_lambda=self.gae_lambda,
            ent_coef=self.ent_coef,
            policy_kwargs={"net_arch": [self.hidden, self.hidden]},
            seed=env_seed(episodes.seed, "ppo networks", 0),
            device="cpu",
        )
        model.set_logger(Logger(None, []))
        spreads = self.spread * np.where(episodes.coding.is_discrete, _DISCRETE_SPREAD, 1)
        with torch.no_grad():
            model.policy.log_std.copy_(torch.from_numpy(np.log(spreads / _UNITS_AN_OUTPUT)))
        return model


def _policy(model: Any, start: NetworkPolicy) -> NetworkPolicy:
    modules = [*model.policy.mlp_extractor.policy_net, model.policy.action_net]
    layers = [
        torch.vstack([module.weight.T, module.bias]).detach().double().numpy()
        for module in modules
        if isinstance(module, torch.nn.Linear)
    ]
    layers[-1] = _UNITS_AN_OUTPUT * layers[-1]
    layers[-1][-1] += start.layers[-1][-1]
    return NetworkPolicy(
        layers, start.standardiser, start.observation_space, start.action_space, start.origin
    )


def _export(model: Any) -> Arrays:
    tensors = {f"ppo.weights.{name}": value for name, value in model.policy.state_dict().items()}
    for place, moments in model.policy.optimizer.state_dict()["state"].items():
        tensors |= {f"ppo.optimiser.{place}.{name}": value for name, value in moments.items()}
    envs = {f"ppo.env.{place}": env.export() for place, env in enumerate(model.env.envs)}
    return {name: tensor.numpy().copy() for name, tensor in tensors.items()} | envs


def _restore_envs(model: Any, arrays: Arrays) -> None:
    restored = [env.restore(arrays[f"ppo.env.{place}"]) for place, env in enumerate(model.env.envs)]
    model._last_obs, model._last_episode_starts = map(np.array, zip(*restored, strict=True))


def _restore(model: Any, arrays: Arrays) -> None:
    weights = {
        name: torch.tensor(arrays[f"ppo.weights.{name}"]) for name in model.policy.state_dict()
    }
    model.policy.load_state_dict(weights)
    optimiser = model.policy.optimizer.state_dict()
    for key in (key for key in arrays if key.startswith("ppo.optimiser.")):
        *_, place, name = key.split(".")
        value = torch.tensor(arrays[key])
        optimiser["state"].setdefault(int(place), {})[name] = (
            value.squeeze() if name == "step" else value
        )
    model.policy.optimizer.load_state_dict(optimiser)
