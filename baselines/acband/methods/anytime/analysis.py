"""What a finished search's runs say about the parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ConfigSpace import Configuration, ConfigurationSpace
from scipy.stats import rankdata

from baselines.acband.core.outcomes import Outcome
from baselines.acband.core.search import Trial, by_play
from baselines.acband.methods.anytime.comparisons import GROUP, PairwiseWins
from baselines.acband.methods.anytime.grid import Pick
from baselines.acband.methods.anytime.thompson import ThompsonProposer
from baselines.spaces.configurations import complete, key_of

_SAMPLES = 400
_MOST_RUNS = 16_000
_REFITS = 3
_SHUFFLES = 199
_LEVEL = 0.05
MOST_PARAMETERS = 300


def _known_cost(trial: Trial, outcome: Outcome) -> float:
    """Return a run's cost, or the least that it can be."""
    return outcome if isinstance(outcome, float) else trial.cap or np.inf


def _with_shuffles(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return rows of which the first is the values, and each further one is a shuffle of them."""
    return np.vstack([values, rng.permuted(np.tile(values, (_SHUFFLES, 1)), axis=1)])


class Analysis:
    """The anytime search's ranking model, fitted to the runs of any search."""

    def __init__(
        self,
        space: ConfigurationSpace,
        history: Sequence[tuple[Trial, Outcome]],
        default: Mapping[str, Any],
        incumbent: Mapping[str, Any],
    ) -> None:
        self._space = space
        self._default = default
        self._incumbent = incumbent
        self._proposer = ThompsonProposer(space, [default, incumbent])
        outcomes = dict(history[-_MOST_RUNS:])
        pairwise = PairwiseWins()
        self._plays: list[tuple[list[Pick], np.ndarray]] = []
        """Each play's picks, with their ranks on a scale from −1/2 to 1/2."""
        for play in (play for play in by_play(list(outcomes)) if len(play) > 1):
            picks = [self._proposer.pick_of(trial.config) for trial in play]
            solved = np.array([isinstance(outcomes[trial], float) for trial in play])
            costs = [_known_cost(trial, outcomes[trial]) for trial in play]
            for first in range(0, len(play) - 1, GROUP):
                group = slice(first, first + GROUP)
                wins = pairwise.wins(costs[group], solved[group].tolist())
                self._proposer.observe(picks[group], wins)
            ranks = rankdata(np.where(solved, costs, np.inf))
            self._plays.append((picks, (ranks - ranks.mean()) / len(play)))
        for _ in range(_REFITS):
            self._proposer.evidence.refit()

    def importance(self) -> dict[str, float]:
        """Return each parameter's share of the effects on the model's score, the largest first.

        The shares always sum to 1, so there are none unless some effect is more than chance.
        """
        if not self._shows_an_effect():
            return {}
        grid = self._proposer.grid
        model = self._proposer.evidence.model
        rows, others = np.random.default_rng(0).integers(
            grid.sizes, size=(2, _SAMPLES, len(grid.sizes))
        )
        scores = model.scores(grid.masked(rows))
        effects = {}
        for place, parameter in enumerate(grid.parameters):
            redrawn = np.where(np.arange(len(grid.sizes)) == place, others, rows)
            effects[parameter.name] = float(
                np.mean((model.scores(grid.masked(redrawn)) - scores) ** 2)
            )
        total = sum(effects.values()) or 1.0
        return {name: effects[name] / total for name in sorted(effects, key=lambda n: -effects[n])}

    def _shows_an_effect(self) -> bool:
        """Whether some parameter explains who won better than chance does.

        Shuffling the ranks within each play rules out noise between runs. Shuffling them among
        the configurations rules out that a few, run again and again, merely happen to differ.
        """
        decided = [(picks, ranks) for picks, ranks in self._plays if ranks.any()]
        if not decided:
            return False
        rng = np.random.default_rng(0)
        rows = np.array([pick for picks, _ in decided for pick in picks])
        by_run = np.hstack([_with_shuffles(ranks, rng) for _, ranks in decided])
        distinct, places = np.unique(rows, axis=0, return_inverse=True)
        means = np.bincount(places.ravel(), by_run[0]) / np.bincount(places.ravel())
        by_configuration = _with_shuffles(means - means.mean(), rng)
        return self._beats_chance(rows, by_run) and self._beats_chance(distinct, by_configuration)

    def _beats_chance(self, rows: np.ndarray, ranks: np.ndarray) -> bool:
        """Test the strongest parameter's effect on the real ranks against that on the shuffles."""
        grid = self._proposer.grid
        slopes = (ranks @ grid.features(rows)) ** 2 * grid.prior_variance
        effects = slopes @ (grid.owner[:, None] == np.arange(len(grid.parameters)))
        strongest = ((effects - effects.mean(0)) / (effects.std(0) + 1e-9)).max(1)
        return bool(np.mean(strongest >= strongest[0] - 1e-9) <= _LEVEL)

    def ablation_path(self, steps: int) -> list[tuple[str, Configuration]]:
        """Return the changes from the default to the incumbent, the most promising first."""
        path: list[tuple[str, Configuration]] = []
        current = complete(self._space, self._default)
        target = complete(self._space, self._incumbent)
        while key_of(current) != key_of(target):
            changes = self._single_changes(current, target)
            if len(path) == steps - 1 or not changes:
                return [*path, ("all the rest" if len(changes) != 1 else changes[0][0], target)]
            picks = [self._proposer.pick_of(configuration) for _, configuration in changes]
            path.append(
                changes[int(self._proposer.evidence.model.scores(np.array(picks)).argmin())]
            )
            current = path[-1][1]
        return path

    def _single_changes(
        self, current: Configuration, target: Configuration
    ) -> list[tuple[str, Configuration]]:
        changes = []
        for name in (name for name in current if name in target and current[name] != target[name]):
            try:
                changed = complete(self._space, {**current, name: target[name]})
            except ValueError:  # Forbidden until another has changed.
                continue
            changes.append((f"{name} = {target[name]}", changed))
        return changes
