"""Each transition's TD error, with state values from least-squares TD (Bradtke and Barto, 1996).

One linear solve spans an episode of any length, which gradient steps do not.
"""

from __future__ import annotations

import numpy as np

from baselines.methods.fpi.transitions import Transitions, group_repeats
from baselines.policies.base import squashed

_RIDGES = 96
_FEWEST_KNOTS = 5
_MOST_KNOTS_ALONE = 33
_MOST_KNOTS_TOGETHER = 9
_STATES_FOR_KNOTS = 10_000
_MOST_VALUES = 15_000_000
"""The size limit for the table of the distinct transitions' features."""
_ROWS_AT_ONCE = 4_096
_DISCOUNT_WITHOUT_ENDS = 0.95
_RECENT_ENDS = 3
_AGE_DECAY = 1.0
_WEIGHT_OF_EXPLORING = 0.02
_SHARE_OF_STANDSTILLS = 0.1


class StateFeatures:
    """Ramps between each input's quantiles, and random ridges across the inputs."""

    def __init__(self, states: np.ndarray, episodes: int, rng: np.random.Generator) -> None:
        self._varies = states.min(0) < states.max(0)
        states = states[:, self._varies].astype(float)
        width = states.shape[1]
        self._mean = states.mean(0)
        self._deviation = states.std(0)
        # Few episodes support only a smooth V. A slope of the wrong sign makes progress look bad.
        most = _MOST_KNOTS_ALONE if width == 1 else _MOST_KNOTS_TOGETHER
        shares = np.linspace(0, 1, int(np.clip(episodes**0.5, _FEWEST_KNOTS, most)))
        self._knots = [np.unique(np.quantile(own, shares, method="nearest")) for own in states.T]
        ridges = _RIDGES if width > 1 else 0
        directions = rng.standard_normal((2 * width, ridges)) / max(1, 2 * width) ** 0.5
        self._directions = directions.astype(np.float32)
        self._offsets = 0.7 * rng.standard_normal(ridges, np.float32)
        self.penalty = 1e-5 if ridges else 1e-9

    def __call__(self, states: np.ndarray) -> np.ndarray:
        states = states[:, self._varies]
        ramps = [
            ((own[:, None] - knots[:-1]) / np.diff(knots)).astype(np.float32).clip(0, 1)
            for own, knots in zip(states.T, self._knots, strict=True)
        ]
        z_scores = squashed((states - self._mean) / self._deviation)
        ranks = [12**0.5 * (own.mean(1) - 0.5) for own in ramps]
        smooth = np.column_stack([z_scores, *ranks]).astype(np.float32)
        ridges = np.tanh(smooth @ self._directions + self._offsets)
        return np.hstack([np.ones((len(states), 1), np.float32), ridges, *ramps])


def affordable(played: Transitions, places: np.ndarray, rng: np.random.Generator) -> Transitions:
    """Return all transitions, or a sample if too many are distinct for one solve."""
    most = _MOST_VALUES // (_RIDGES + _MOST_KNOTS_TOGETHER * len(places))
    if len(played.reward) <= most or len(_distinct(played, places)[0]) <= most:
        return played
    return played.take(np.sort(rng.choice(len(played.reward), most, replace=False)))


def _distinct(played: Transitions, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return group_repeats(played.state[:, places], played.following[:, places], played.ended)


def _weights(played: Transitions, is_greedy: bool) -> np.ndarray:
    """Favour recent transitions, and for the greedy policy's values those without exploring."""
    recency = np.exp(np.linspace(-_AGE_DECAY, 0, len(played.reward)))
    return recency * np.where(played.explored & is_greedy, _WEIGHT_OF_EXPLORING, 1)


def discount(played: Transitions) -> float:
    """Return 1 once episodes end by themselves. Until then an undiscounted V has no meaning."""
    recent = played.ended[len(played.ended) * 3 // 4 :]
    return 1.0 if recent.sum() >= _RECENT_ENDS else _DISCOUNT_WITHOUT_ENDS


def myopic_errors(played: Transitions) -> np.ndarray:
    """Return each reward less the policy's mean reward."""
    return played.reward - np.average(played.reward, weights=_weights(played, is_greedy=True))


def shows_state(played: Transitions, places: np.ndarray) -> bool:
    """Tell whether observations often stand still. They are then taken for the true state."""
    stands_still = (played.state[:, places] == played.following[:, places]).all(1)
    return bool(stands_still.mean() > _SHARE_OF_STANDSTILLS)


def td_errors(played: Transitions, places: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return r + γ V(s′) − V(s), where V reads the entries of a state at these places."""
    states = played.state[:, places]
    following = played.following[:, places]
    # Under partial observation only the behaviour's own V can be trusted, not the greedy policy's.
    weights = _weights(played, is_greedy=shows_state(played, places))
    examples, kinds = _distinct(played, places)
    visits = np.bincount(kinds, weights)
    paid = np.bincount(kinds, weights * played.reward)
    sample = states[rng.integers(len(states), size=_STATES_FOR_KNOTS)]
    features = StateFeatures(sample, int(played.ended.sum()), rng)
    carried = np.float32(discount(played)) * ~played.ended[:, None]

    size = features(states[:1]).shape[1]
    matrix = features.penalty * visits.sum() * np.eye(size)
    vector = np.zeros(size)
    falls = []
    for start in range(0, len(examples), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        rows = examples[part]
        here = features(states[rows])
        falls.append(here - carried[rows] * features(following[rows]))
        matrix += (here.T * visits[part]) @ falls[-1]
        vector += here.T @ paid[part]
    solution = np.linalg.solve(matrix, vector)
    return played.reward - np.concatenate([fall @ solution for fall in falls])[kinds]
