"""Which of a policy's terms earn nothing on training episodes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from baselines.methods.episodes import Episodes
from baselines.policies.base import Policy

_FEWEST_PAIRS = 4
_TERM_TOLERANCE = 0.02
_JOINT_TOLERANCE = 0.04
"""These are shares of what the policy gains over its start."""
_SCREENING_SHARE = 0.6


def _mean_and_error(losses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return losses.mean(-1), losses.std(-1, ddof=1) / np.sqrt(losses.shape[-1])


def _returns(episodes: Episodes, policies: Sequence[Policy], count: int) -> np.ndarray:
    """[policy, episode], on the same fresh episodes."""
    blocks = episodes.fresh(count // len(policies))
    every = [policy for policy in policies for _ in blocks]
    return episodes.play(every, blocks * len(policies)).reshape(len(policies), -1)


def useless_terms(
    episodes: Episodes,
    terms: Sequence[int],
    without: Callable[[list[int]], Policy],
    start: Policy,
    count: int,
) -> list[int]:
    """With `count` episodes. `terms` has the smallest first.

    Each term is left out alone, or a few together if they are many. Those that are not missed
    are then left out together, since one term can stand in for another.
    """
    screening = int(_SCREENING_SHARE * count)
    most_parts = min(len(terms), screening // _FEWEST_PAIRS - 2)
    if most_parts < 1:
        return []
    parts = [part.tolist() for part in np.array_split(terms, most_parts)]
    whole, at_start, *others = _returns(
        episodes, [without([]), start, *map(without, parts)], screening
    )
    gain = max(0.0, (whole - at_start).mean())
    losses, errors = _mean_and_error(whole - np.array(others))
    unmissed = [
        i
        for i in np.argsort(losses, kind="stable")
        if losses[i] <= _TERM_TOLERANCE * gain + errors[i]
    ]
    sizes = sorted({len(unmissed), -(-2 * len(unmissed) // 3), -(-len(unmissed) // 3)} - {0})[::-1]
    sizes = sizes[: (count - screening) // _FEWEST_PAIRS - 1]
    candidates = [[term for i in unmissed[:size] for term in parts[i]] for size in sizes]
    if not candidates:
        return []
    whole, *others = _returns(episodes, [without([]), *map(without, candidates)], count - screening)
    losses, errors = _mean_and_error(whole - np.array(others))
    passing = np.flatnonzero(losses <= _JOINT_TOLERANCE * gain + errors)
    return candidates[passing[0]] if len(passing) else []
