"""What a finished search's runs say about the parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ConfigSpace import Configuration, ConfigurationSpace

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
        self._groups: list[tuple[list[Pick], np.ndarray]] = []
        """Each group's picks, with the wins of each less its losses."""
        groups = (
            play[i : i + GROUP]
            for play in by_play(list(outcomes))
            for i in range(0, len(play), GROUP)
        )
        for group in (group for group in groups if len(group) > 1):
            solved = [isinstance(outcomes[trial], float) for trial in group]
            costs = [
                outcomes[t] if ok else t.cap or np.inf for t, ok in zip(group, solved, strict=True)
            ]
            picks = [self._proposer.pick_of(trial.config) for trial in group]
            wins = pairwise.wins(costs, solved)  # type: ignore[arg-type]
            self._proposer.observe(picks, wins)
            self._groups.append((picks, np.sign(wins - wins.T).sum(1)))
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
        """Whether a parameter explains who won better than it does once the groups are shuffled."""
        decided = [(picks, wins) for picks, wins in self._groups if wins.any()]
        if not decided:
            return False
        grid = self._proposer.grid
        rng = np.random.default_rng(0)
        features = grid.features(np.array([pick for picks, _ in decided for pick in picks]))
        # The first row is what happened, and each further one is a shuffle within the groups.
        wins = np.hstack(
            [[own, *rng.permuted(np.tile(own, (_SHUFFLES, 1)), axis=1)] for _, own in decided]
        )
        slopes = (wins @ features) ** 2 * grid.prior_variance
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
