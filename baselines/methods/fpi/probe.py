"""Twin episodes, which show whether an action changes anything but its own reward."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from baselines.methods.episodes import Episodes
from baselines.problems import spaces
from baselines.problems.global_state import borrowed_generators
from baselines.problems.randomness import env_seed, stream

_TWINS = 6
_LARGEST_SHARE = 0.05
_MOST_STEPS = 2_000


@dataclass(frozen=True)
class Findings:
    length: int
    """The steps of a random episode, or a lower bound if it was too long to wait for."""
    is_myopic: bool
    """Whether actions leave all later rewards as they are."""
    echoes: np.ndarray
    """Whether each entry of the observation only repeats earlier actions."""


class _Trace(NamedTuple):
    features: np.ndarray
    """[step, feature]: what each action was chosen from."""
    rewards: np.ndarray
    has_ended: bool


def _play(episodes: Episodes, number: int, actions: np.ndarray) -> _Trace:
    problem = episodes.problem
    seed = env_seed(episodes.seed, "probe episodes", number)
    seen = [problem.player.reset("train", number, seed, training=True)]
    rewards = []
    for action in actions:
        features, reward, *flags = problem.player.step(
            spaces.to_action(problem.action_space, action)
        )
        seen.append(features)
        rewards.append(reward)
        if any(flags):
            break
    problem.player.end_episode()
    episodes.charge(len(rewards), 1)
    return _Trace(np.array(seen[:-1]), np.array(rewards), any(flags))


@borrowed_generators()
def probe(episodes: Episodes) -> Findings:
    """Play pairs of episodes from one seed that differ only in their first actions.

    Any doubt counts as an effect, since that only costs some data. So an env that does not repeat
    for a seed, or whose episodes are too long for the probe's share, is treated in full.
    """
    settings = episodes.settings
    allowance = int(_LARGEST_SHARE * settings.budget)
    counts = np.array(episodes.problem.n_actions)
    rng = stream(episodes.seed, "probe")
    longest = min(_MOST_STEPS, settings.max_episode_steps)
    if settings.steps:
        longest = min(longest, max(1, allowance // 4))
    actions = rng.integers(counts, size=(longest, len(counts)))
    others = (actions + rng.integers(1, np.maximum(counts, 2), size=actions.shape)) % counts

    traces = [_play(episodes, 0, actions)]
    in_doubt = Findings(len(traces[0].rewards), False, np.zeros(episodes.problem.n_features, bool))
    if 2 * _TWINS * episodes.clock > allowance:
        return in_doubt
    moved = in_doubt.echoes
    for number, share in enumerate(np.linspace(0, 1, _TWINS)):
        if number:
            traces.append(_play(episodes, number, actions))
        trace = traces[-1]
        if not trace.has_ended or episodes.clock > allowance:
            return in_doubt
        changed = max(1, round(share * (len(trace.rewards) - 1)))
        twin = _play(episodes, number, np.r_[others[:changed], actions[changed:]])
        if not np.array_equal(trace.rewards[changed:], twin.rewards[changed:]):
            return in_doubt
        if trace.features.shape != twin.features.shape:
            return in_doubt
        differs = trace.features != twin.features
        # A lasting trace of the first action may lead to a reward that random play never meets.
        if number == 0 and differs[-1].any():
            return in_doubt
        moved = moved | differs.any(0)

    # All these episodes had the same actions. An entry that differs among them also tells of the
    # instance, as the last error does, and so it is kept.
    shortest = min(len(trace.rewards) for trace in traces)
    stacked = np.array([trace.features[:shortest] for trace in traces])
    return Findings(in_doubt.length, True, moved & (stacked == stacked[0]).all((0, 1)))
