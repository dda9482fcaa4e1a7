"""Finding the terms of a policy that training episodes show to earn little."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

import numpy as np

from baselines.methods.episodes import Episodes
from baselines.policies.base import Policy

_TOLERANCE = 0.02
"""The most that all dropped terms may earn, as a share of the policy's gain over its start."""
_STANDARD_ERRORS = 2.0
_FEWEST_BLOCKS = 4
_FEWEST_GROUPS = 16
_GENERATIONS_KEPT = 400


class Sensitivity:
    """What the evolution's own episodes say about moving the weights.

    They are far more than a pruning could afford, so they also meet the rare instances.
    """

    def __init__(self) -> None:
        self._generations: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_GENERATIONS_KEPT)

    def add(self, scores: np.ndarray, returns: np.ndarray) -> None:
        """Record a generation, whose groups each have two mirrored pairs.

        `scores` is [pair, weight], for each pair's first candidate. `returns` is [candidate].
        """
        self._generations.append(
            (scores.reshape(-1, 2, scores.shape[1]), returns.reshape(-1, 2, 2))
        )

    def affordable(self, moves: dict[int, float], allowance: float) -> list[int]:
        """Return weights that can all make their `moves` and surely lose at most `allowance`.

        The smaller moves are tried first.
        """
        if sum(len(returns) for _, returns in self._generations) < _FEWEST_GROUPS:
            return []
        scores, returns = map(np.concatenate, zip(*self._generations, strict=True))
        alone = {place: move * scores[:, :, place] for place, move in moves.items()}
        together = np.zeros(scores.shape[:2])
        chosen = []
        for place in sorted(alone, key=lambda place: np.square(alone[place]).sum()):
            if _highest_loss(together + alone[place], returns) <= allowance:
                together += alone[place]
                chosen.append(place)
        return chosen


def _highest_loss(alignments: np.ndarray, returns: np.ndarray) -> float:
    """Return an upper confidence bound on what a move loses, to second order.

    `alignments` is [group, pair]: the move times the pair's score. `returns` is [group, pair,
    candidate]. By Stein's lemma, a pair's difference estimates the slope along the move, and the
    difference between a group's pairs estimates the curvature.
    """
    slopes = (alignments * (returns[:, :, 0] - returns[:, :, 1]) / 2).mean(1)
    bends = (np.diff(alignments**2) * np.diff(returns.mean(2)))[:, 0] / 4
    losses = -(slopes + bends)
    return losses.mean() + _STANDARD_ERRORS * losses.std(ddof=1) / np.sqrt(len(losses))


def useless_terms(
    episodes: Episodes,
    sensitivity: Sensitivity,
    moves: dict[int, float],
    without: Callable[[list[int]], Policy],
    start: Policy,
    count: int,
) -> list[int]:
    """Return the terms that can go, using up to `count` episodes. In doubt, a term stays.

    `moves` has the change of each term's weight that drops it. `without` builds the policy that
    lacks some terms.
    """
    if count // 3 < _FEWEST_BLOCKS or not moves:
        return []
    blocks = episodes.fresh(count // 3)

    def mean_return(policy: Policy) -> float:
        return episodes.play([policy] * len(blocks), blocks).mean()

    whole = mean_return(without([]))
    allowance = _TOLERANCE * max(0.0, whole - mean_return(start))
    terms = sensitivity.affordable(moves, allowance)
    # The bound extrapolates, so it can miss a cliff that no perturbation has reached.
    if terms and whole - mean_return(without(terms)) <= allowance:
        return terms
    return []
