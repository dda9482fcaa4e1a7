"""The groups that have been judged, and the ranking model kept up with them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from baselines.acband.methods.anytime.comparisons import GROUP
from baselines.acband.methods.anytime.grid import Grid, Pick
from baselines.acband.methods.anytime.ranking_model import RankingModel

_GROWTH_BETWEEN_REFITS = 1.15
_GROUPS_KEPT = 2_000
_RECENT_RUNS = 256


class Evidence:
    def __init__(self, grid: Grid) -> None:
        self.model = RankingModel(grid)
        self.groups = 0
        self.winners: list[Pick] = []
        """The picks that have lately beaten any other."""
        self._rows: list[np.ndarray] = []
        self._wins: list[np.ndarray] = []
        self._unlearned = 0
        self._groups_at_refit = 0

    def add(self, picks: Sequence[Pick], rows: np.ndarray, wins: np.ndarray) -> None:
        missing = GROUP - len(picks)
        self._rows.append(np.vstack([rows, *[rows[0]] * missing]).astype(np.int32))
        self._wins.append(np.pad(wins, (0, missing)))
        self.winners += [pick for pick, own in zip(picks, wins, strict=True) if own.any()]
        del self.winners[:-_RECENT_RUNS], self._rows[:-_GROUPS_KEPT], self._wins[:-_GROUPS_KEPT]
        self._unlearned += 1
        self.groups += 1

    def refit(self) -> None:
        if self._rows:
            self.model.refit(np.vstack(self._rows), np.array(self._wins))
        self._groups_at_refit = self.groups

    def fitted(self) -> RankingModel:
        """Fitted afresh when the evidence has grown by a share, and updated in between."""
        if self._unlearned:
            growth = self.groups - self._groups_at_refit
            if growth >= (_GROWTH_BETWEEN_REFITS - 1) * min(self._groups_at_refit, _GROUPS_KEPT):
                self.refit()
            else:
                new = slice(-self._unlearned, None)
                self.model.update(np.vstack(self._rows[new]), np.array(self._wins[new]))
        self._unlearned = 0
        return self.model

    def surest(self, rows: np.ndarray) -> np.ndarray:
        """The rows' places by their gain over the first: its mean less one standard deviation."""
        gains, doubts = self.fitted().gains(rows, rows[0])
        return np.argsort(doubts - gains, kind="stable")
