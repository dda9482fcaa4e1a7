"""The env that every CANDID benchmark shares: a Gymnasium face on a `Dynamics`."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from dacbench_candid.base.actions import read_action
from dacbench_candid.base.dynamics import Dynamics
from dacbench_candid.base.oracle import EnvOracle, Oracle
from dacbench_candid.base.turns import TurnTakingEnv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STEPPING = ("step", "reset", "env_step", "env_reset", "get_default_reward", "get_default_state")


class CandidEnv(TurnTakingEnv):
    """Subclasses supply the dynamics and the observation bounds; oracles and a picture if they can.

    The hooks `config.reward_function(env)` and `config.state_method(env)` can read `instance`,
    `c_step` (steps taken, the present one included) and `last_action`.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012
    bootstrap_on_truncation = False
    """Whether a learner should value the state at which an episode is cut off."""

    def __init__(self, config: Any) -> None:
        config = config.copy()
        self.dynamics = self.make_dynamics(config)
        if "observation_space" not in config and "observation_space_args" not in config:
            low, high = self.observation_bounds(config)
            config["observation_space"] = spaces.Box(low, high, dtype=np.float64)
        self.render_mode = config.get("render_mode")
        if self.render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode is {self.render_mode!r}; it must be 'rgb_array' or None")
        for hook in ("reward_function", "state_method"):
            if config.get(hook) is not None and not callable(config[hook]):
                raise ValueError(f"{hook} is {config[hook]!r}; it must be a function of the env")
        super().__init__(config)
        self.get_reward = config.get("reward_function") or type(self).get_default_reward
        self.get_state = config.get("state_method") or type(self).get_default_state
        self.state: np.ndarray = self.dynamics.start(np.array(self.instance.features(), float))
        self.history: list[tuple[np.ndarray, Any]] = []
        """The (state, action) of each step of this episode."""
        self._reward = 0.0
        self._running = False

    @staticmethod
    @abstractmethod
    def make_dynamics(config: Any) -> Dynamics:
        """The rules under `config`. Raises ValueError for a senseless setting."""

    @abstractmethod
    def observation_bounds(self, config: Any) -> tuple[np.ndarray, np.ndarray]: ...

    def draw(self, figure: Figure) -> None:
        """Draw the episode so far: by default, the choices made."""
        axes = figure.subplots()
        for m, name in enumerate(self.hp_names):
            axes.step(range(len(self.history)), [a[m] for _, a in self.history], label=name)
        axes.set(xlabel="step", ylabel="choice")
        axes.legend()

    def oracle(self) -> Oracle | None:
        """Return what scores the references on any instances, if there are references."""
        return EnvOracle(self) if self.reference_names else None

    def _reference_action(self, name: str) -> Any:
        raise NotImplementedError(f"{type(self).__name__} cannot play {name}")

    def _reference_returns(self, name: str) -> np.ndarray:
        raise NotImplementedError(f"{type(self).__name__} does not know the returns of {name}")

    def reference_action(self, name: str = "optimal") -> Any:
        """Return the action that the reference policy `name` plays now."""
        if self._check_reference(name) == "random":
            return self.action_space.sample()
        return self._reference_action(name)

    def reference_returns(self, name: str = "optimal") -> np.ndarray:
        """The expected return of the reference policy on each instance of the set in use."""
        if self.config.get("reward_function"):
            raise ValueError("the reference returns do not hold under a custom reward_function")
        return self._reference_returns(self._check_reference(name))

    def reference_return(self, name: str = "optimal") -> float:
        """The mean of `reference_returns`."""
        return float(self.reference_returns(name).mean())

    def _check_reference(self, name: str) -> str:
        if name not in self.reference_names:
            raise ValueError(f"the policy is {name!r}; it must be one of {self.reference_names}")
        return name

    @property
    def has_hooks(self) -> bool:
        """Whether the config gives a reward or a state of its own."""
        cls = type(self)
        return (self.get_reward, self.get_state) != (cls.get_default_reward, cls.get_default_state)

    @property
    def follows_dynamics(self) -> bool:
        """Whether neither a hook nor a subclass departs from the `dynamics`."""
        cls = type(self)
        overridden = any(getattr(cls, name) is not getattr(CandidEnv, name) for name in _STEPPING)
        return not (self.has_hooks or overridden)

    @property
    def last_action(self) -> np.ndarray | None:
        return self.history[-1][1] if self.history else None

    def get_default_reward(self, _: Any = None) -> float:
        return self._reward

    def get_default_state(self, _: Any = None) -> np.ndarray:
        return self.dynamics.observe(self.state).copy()

    def reset(
        self,
        seed: int | None = None,
        options: dict[str, Any] | None = None,
        *,
        instance: Any = None,
        instance_id: Any = None,
    ) -> tuple[Any, dict]:
        """Start an episode. A seed also rewinds the round robin to the first instance."""
        named = {"instance": instance, "instance_id": instance_id}
        options = {**(options or {}), **{k: v for k, v in named.items() if v is not None}}
        return (self.multi_agent_reset if self.multi_agent else self.env_reset)(seed, options)

    def step(self, action: Any) -> Any:
        return (self.multi_agent_step if self.multi_agent else self.env_step)(action)

    def env_reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, dict]:
        self.reset_(seed, options)
        self.instance = self.as_instance(self.instance)  # It may have been assigned directly.
        features = np.array(self.instance.features(), float)
        self.state = self.dynamics.draw_start(features, self.np_random)
        self.history = []
        self._running = True
        return self.get_state(self), self._info()

    def env_step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        if not self._running:
            raise RuntimeError("no episode is running; call reset first")
        indices = self._read_action(action)
        self.history.append((self._for_history(self.state), indices))
        self.state, reward, terminated, truncated = self.dynamics.advance(
            self.state, indices, self.np_random
        )
        self.c_step += 1
        self._reward = float(reward)
        self._running = not (terminated or truncated)
        paid = float(self.get_reward(self))
        return self.get_state(self), paid, bool(terminated), bool(truncated), self._info()

    def _read_action(self, action: Any) -> Any:
        return read_action(action, self.action_values)

    def _for_history(self, state: np.ndarray) -> np.ndarray:
        return state

    def _info(self) -> dict[str, Any]:
        return {name: value.item() for name, value in self.dynamics.info(self.state).items()}

    def render(self, mode: str = "rgb_array") -> np.ndarray:
        """The episode so far, as RGB bytes [height, width, 3]."""
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        if mode != "rgb_array":
            raise ValueError(f"the render mode is {mode!r}; it must be 'rgb_array'")
        figure = Figure(figsize=(6.4, 4), dpi=100, layout="constrained")
        self.draw(figure)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return np.asarray(canvas.buffer_rgba())[..., :3].copy()
