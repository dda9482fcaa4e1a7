"""An evolution strategy over a policy's weights, which drops those that earn little."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace

import numpy as np

from baselines.methods.episodes import Episodes
from baselines.methods.perturbations import Correlated, Independent, Perturbations
from baselines.methods.pruning import Sensitivity, useless_terms
from baselines.policies.base import Policy

GROUP = 4
"""Two mirrored pairs of perturbations, which share an instance and a seed."""
_FINAL_SPREAD = 0.5
_DIFFERENCES_KEPT = 240
_MOST_CORRELATED = 64
"""A search with more weights has too few generations to learn how they go together."""
_PRUNING_POINT = 0.75
"""A share of the generations. The rest let the other weights make up for the dropped ones."""


class Utilities:
    """How much better each return is than the others of its group.

    A difference counts in units of the recent median difference, and as `clip` at most. So a huge
    instance counts as in a ranking, and a tiny gain counts for less than a rescue.
    """

    def __init__(self, clip: float) -> None:
        self._clip = clip
        self._sizes: deque[float] = deque(maxlen=_DIFFERENCES_KEPT)

    def __call__(self, returns: np.ndarray) -> np.ndarray:
        """Map returns to utilities. Both are [group, member]."""
        differences = returns[:, :, None] - returns[:, None, :]
        self._sizes.extend(differences[differences > 0].tolist())
        unit = np.median(self._sizes) if self._sizes else 1.0
        clipped = np.clip(differences / unit, -self._clip, self._clip)
        return clipped.sum(2) / np.sqrt(self._clip * (GROUP**2 - 1) / 3)


@dataclass(frozen=True)
class Genome:
    """The weights to search, as shares of their ranges. All arrays are vectors of one length."""

    weights: np.ndarray
    spreads: np.ndarray
    """The first perturbations' standard deviations. A weight with 0 stays as it is."""
    low: np.ndarray
    high: np.ndarray
    adapts: np.ndarray
    """Whether a weight's spread adapts where the weights are perturbed independently."""
    dropped: np.ndarray
    """The value at which a weight's term is gone. NaN for one that is no term."""
    policy_of: Callable[[np.ndarray], Policy]

    def policy(self) -> Policy:
        return self.policy_of(self.weights)

    def without(self, terms: list[int]) -> Genome:
        weights = self.weights.copy()
        weights[terms] = self.dropped[terms]
        return replace(self, weights=weights)


@dataclass(frozen=True)
class Strategy:
    """The evolution strategy. `Evolution` describes the settings."""

    rate: float = 7.0
    clip: float = 1.0
    groups: int = 4
    pruning_share: float = 0.0
    follows_ridges: bool = True

    def evolve(
        self, episodes: Episodes, start: Genome, until: float
    ) -> Generator[Policy, None, Policy]:
        """Search until that share of the budget is spent, and yield the policy as it goes."""
        genome = start
        utilities = Utilities(self.clip)
        population = GROUP * self.groups
        began = episodes.progress
        generations = max(
            1.0, episodes.left() * (until - began) / max(1e-9, 1 - began) / population
        )
        rate = self.rate / np.sqrt(max(generations, 8))
        perturbations = self._perturbations(start, generations)
        sensitivity = Sensitivity()
        will_prune = self.pruning_share > 0
        done = 0.0
        share_of_one = 1 / generations
        while done + share_of_one <= 1 + 1e-9:
            normal = episodes.rng.standard_normal((population // 2, len(genome.weights)))
            normal = np.stack([normal, -normal], axis=1).reshape(population, -1)
            shifts = perturbations.shifts(normal)
            narrowing = _FINAL_SPREAD**done
            tried = list(map(genome.policy_of, genome.weights + narrowing * shifts))
            returns = episodes.play(tried, np.repeat(episodes.fresh(self.groups), GROUP).tolist())
            if will_prune:
                sensitivity.add(perturbations.scores(normal[::2]) / narrowing, returns)
            utility = utilities(returns.reshape(self.groups, GROUP)).ravel()
            step = rate * (1 - done) * (utility[:, None] * shifts).mean(0)
            weights = perturbations.bounded(genome.weights + step, genome.low, genome.high)
            genome = replace(genome, weights=weights)
            perturbations.adapt(normal, utility, (genome.low < weights) & (weights < genome.high))
            yield genome.policy()
            share_of_one = (episodes.progress - began) / max(1e-9, until - began) - done
            if will_prune and done + share_of_one >= _PRUNING_POINT:
                will_prune = False
                terms = self._useless_terms(episodes, sensitivity, genome, start, until)
                genome = genome.without(terms)
                perturbations.freeze(terms)
            done = (episodes.progress - began) / max(1e-9, until - began)
        return genome.policy()

    def _perturbations(self, genome: Genome, generations: float) -> Perturbations:
        if self.follows_ridges and np.count_nonzero(genome.spreads) <= _MOST_CORRELATED:
            return Correlated(genome.spreads, generations)
        return Independent(genome.spreads, generations, genome.adapts)

    def _useless_terms(
        self,
        episodes: Episodes,
        sensitivity: Sensitivity,
        genome: Genome,
        start: Genome,
        until: float,
    ) -> list[int]:
        share = min(self.pruning_share, until - episodes.progress)
        count = int(share / max(1e-9, 1 - episodes.progress) * episodes.left())
        terms = np.flatnonzero(np.isfinite(genome.dropped) & (genome.spreads > 0)).tolist()
        moves = {term: genome.dropped[term] - genome.weights[term] for term in terms}

        def without(gone: list[int]) -> Policy:
            return genome.without(gone).policy()

        return useless_terms(episodes, sensitivity, moves, without, start.policy(), count)
