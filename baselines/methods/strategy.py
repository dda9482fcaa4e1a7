"""An evolution strategy over a policy's weights, which drops those that earn nothing."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace

import numpy as np

from baselines.methods.episodes import Episodes
from baselines.methods.pruning import useless_terms
from baselines.policies.base import Policy

GROUP = 4
"""Two mirrored pairs of perturbations, which share an instance and a seed."""
_FINAL_SPREAD = 0.5
_DIFFERENCES_KEPT = 240
_PATH_RATE = 0.3
_ADAPTATION = 0.12
_ADAPTING_GENERATIONS = 25
"""A longer search adapts more slowly, or noise alone would carry the spreads away."""
_WIDEST_SPREAD = 0.2
_PRUNING_POINT = 0.6
"""Of the generations. The rest let the other weights make up for the dropped ones."""


class Utilities:
    """How much better each return is than the others of its group.

    A difference counts in units of the recent median difference, and as `clip` at most. So a huge
    instance counts as in a ranking, and a tiny gain counts for less than a rescue.
    """

    def __init__(self, clip: float) -> None:
        self._clip = clip
        self._sizes: deque[float] = deque(maxlen=_DIFFERENCES_KEPT)

    def __call__(self, returns: np.ndarray) -> np.ndarray:
        """Both are [group, member]."""
        differences = returns[:, :, None] - returns[:, None, :]
        self._sizes.extend(differences[differences > 0].tolist())
        unit = np.median(self._sizes) if self._sizes else 1.0
        clipped = np.clip(differences / unit, -self._clip, self._clip)
        return clipped.sum(2) / np.sqrt(self._clip * (GROUP**2 - 1) / 3)


@dataclass(frozen=True)
class Genome:
    """The weights to search, as shares of their ranges. All arrays have their shape."""

    weights: np.ndarray
    spreads: np.ndarray
    """Of the first perturbations. A weight without any stays as it is."""
    low: np.ndarray
    high: np.ndarray
    adapts: np.ndarray
    """Whether a weight's spread grows while it keeps moving one way, and shrinks otherwise."""
    dropped: np.ndarray
    """The value at which a weight's term is gone. NaN for one that is no term."""
    policy_of: Callable[[np.ndarray], Policy]

    def policy(self) -> Policy:
        return self.policy_of(self.weights)


@dataclass(frozen=True)
class Strategy:
    rate: float = 7.0
    clip: float = 1.0
    groups: int = 4
    pruning_share: float = 0.0
    """Of the whole budget."""

    def evolve(
        self, episodes: Episodes, start: Genome, until: float
    ) -> Generator[Policy, None, Policy]:
        """Until that share of the budget is spent. Yields the policy as it goes."""
        genome = start
        utilities = Utilities(self.clip)
        population = GROUP * self.groups
        began = episodes.progress
        generations = max(
            1.0, episodes.left() * (until - began) / max(1e-9, 1 - began) / population
        )
        rate = self.rate / np.sqrt(max(generations, 8))
        adaptation = _ADAPTATION * min(1, np.sqrt(_ADAPTING_GENERATIONS / generations))
        path = np.zeros(genome.weights.shape)
        will_prune = self.pruning_share > 0
        done = 0.0
        share_of_one = 1 / generations
        while done + share_of_one <= 1 + 1e-9:
            normal = episodes.rng.standard_normal((population // 2, *genome.weights.shape))
            normal = np.stack([normal, -normal], axis=1).reshape(population, *genome.weights.shape)
            noise = genome.spreads * normal
            tried = list(map(genome.policy_of, genome.weights + _FINAL_SPREAD**done * noise))
            returns = episodes.play(tried, np.repeat(episodes.fresh(self.groups), GROUP).tolist())
            utility = utilities(returns.reshape(self.groups, GROUP)).ravel()
            direction = (utility.reshape(-1, *[1] * genome.weights.ndim) * noise).mean(0)
            weights = (genome.weights + rate * (1 - done) * direction).clip(genome.low, genome.high)
            genome = replace(genome, weights=weights)
            if genome.adapts.any():
                path, genome = _adapted(genome, path, utility, normal, adaptation)
            yield genome.policy()
            share_of_one = (episodes.progress - began) / max(1e-9, until - began) - done
            if will_prune and done + share_of_one >= _PRUNING_POINT:
                will_prune = False
                genome = self._pruned(episodes, genome, start, until)
            done = (episodes.progress - began) / max(1e-9, until - began)
        return genome.policy()

    def _pruned(self, episodes: Episodes, genome: Genome, start: Genome, until: float) -> Genome:
        share = min(self.pruning_share, until - episodes.progress) / max(
            1e-9, 1 - episodes.progress
        )
        terms = np.isfinite(genome.dropped) & (genome.spreads > 0)
        sizes = np.abs(genome.weights - genome.dropped) / np.where(terms, start.spreads, 1)
        places = sorted(np.flatnonzero(terms).tolist(), key=lambda place: sizes.flat[place])

        def without(gone: list[int]) -> Genome:
            is_gone = np.isin(np.arange(terms.size), gone).reshape(terms.shape)
            weights = np.where(is_gone, genome.dropped, genome.weights)
            return replace(genome, weights=weights, spreads=genome.spreads * ~is_gone)

        count = int(share * episodes.left())
        return without(
            useless_terms(
                episodes, places, lambda gone: without(gone).policy(), start.policy(), count
            )
        )


def _adapted(
    genome: Genome, path: np.ndarray, utility: np.ndarray, normal: np.ndarray, rate: float
) -> tuple[np.ndarray, Genome]:
    """Cumulative step-size adaptation (Hansen and Ostermeier, 2001), for each weight alone."""
    gaps = utility[::2] - utility[1::2]
    # Standard normal, if the returns do not depend on the weight.
    pull = np.tensordot(gaps, normal[::2], 1) / (np.linalg.norm(gaps) or np.inf)
    path = (1 - _PATH_RATE) * path + np.sqrt(_PATH_RATE * (2 - _PATH_RATE)) * pull
    is_inside = (genome.low < genome.weights) & (genome.weights < genome.high)
    factors = np.exp(rate * (np.abs(path) * is_inside - np.sqrt(2 / np.pi)) * gaps.any())
    spreads = np.where(
        genome.adapts, np.minimum(genome.spreads * factors, _WIDEST_SPREAD), genome.spreads
    )
    return path, replace(genome, spreads=spreads)
