"""A Bayesian model of which configuration beats which. A lower score is better.

The score is linear in features: a smooth main effect of each parameter, the distance from the
default, and some products of two. Wins follow Bradley and Terry's model. The posterior is
Laplace's approximation, and each parameter's relevance is learned by MacKay's rule.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.special import expit

from baselines.acband.methods.anytime.grid import INACTIVE, Grid

_MOST_PAIRS = 60
_NEW_PAIRS = 10
_PAIR_EVIDENCE = 3.0
_NEWTON_STEPS = 3
_LEAST_RELEVANCE = 0.02


def loss_derivatives(scores: np.ndarray, wins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and the Hessian in scores [group, run], for wins [group, winner, loser]."""
    upset = expit(scores[:, :, None] - scores[:, None, :])
    surprise = wins * upset
    curvature = (wins + wins.transpose(0, 2, 1)) * upset * (1 - upset)
    hessian = curvature.sum(2)[:, :, None] * np.eye(scores.shape[1]) - curvature
    return surprise.sum(2) - surprise.sum(1), hessian


class RankingModel:
    """The model. Its weights are the grid features', then the distance's, then the pairs'."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._mains = len(grid.owner)
        self._relevance = np.full(len(grid.parameters), 8 / len(grid.parameters))
        self._pairs = np.zeros((2, 0), int)
        self._pair_variance = np.zeros(0)
        self._centre = np.zeros(self._mains)
        self._distance = grid.distance
        self.weights = np.zeros(self._mains + 1)
        self._variance = self._prior_variance()
        self._precision = np.diag(1 / self._variance)
        self._root = np.sqrt(self._precision)

    def _prior_variance(self) -> np.ndarray:
        mains = self._relevance[self.grid.owner] * self.grid.prior_variance
        return np.concatenate([mains, [1], self._pair_variance])

    def _inputs(self, features: np.ndarray) -> np.ndarray:
        left, right = (features[:, side] - self._centre[side] for side in self._pairs)
        return np.hstack([features, (features @ self._distance)[:, None], left * right])

    def scores(self, masked: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Return the scores [row], or [row, draw] under weights [weight, draw]."""
        return self._inputs(self.grid.features(masked)) @ (
            self.weights if weights is None else weights
        )

    def gains(self, masked: np.ndarray, baseline: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return how far each row's score is below the baseline's, and its standard deviation."""
        inputs = self._inputs(self.grid.features(np.vstack([baseline, masked])))
        differences = inputs[0] - inputs[1:]
        spread = solve_triangular(self._root, differences.T, lower=True, check_finite=False)
        return differences @ self.weights, np.linalg.norm(spread, axis=0)

    def _newton_step(
        self, inputs: np.ndarray, wins: np.ndarray, precision: np.ndarray, mean: np.ndarray
    ) -> None:
        shape = wins.shape[:2]
        gradient, hessian = loss_derivatives((inputs @ self.weights).reshape(shape), wins)
        curved = (hessian @ inputs.reshape(*shape, -1)).reshape(inputs.shape)
        self._precision = precision + inputs.T @ curved
        self._root = cholesky(self._precision, lower=True, check_finite=False)
        slope = inputs.T @ gradient.ravel() + precision @ (self.weights - mean)
        step = cho_solve((self._root, True), slope, check_finite=False)
        # Far from the optimum a full step overshoots.
        self.weights = self.weights - step / max(1, (inputs @ step).reshape(shape).std(1).mean())

    def update(self, masked: np.ndarray, wins: np.ndarray) -> None:
        """Add a few groups, with the posterior so far as their prior."""
        inputs = self._inputs(self.grid.features(masked))
        self._newton_step(inputs, wins, self._precision, self.weights)

    def refit(self, masked: np.ndarray, wins: np.ndarray) -> None:
        """Fit all groups afresh: the pairs, the weights and the relevances."""
        features = self.grid.features(masked)
        self._choose_pairs(features, wins)
        inputs = self._inputs(features)
        for _ in range(_NEWTON_STEPS):
            prior = self._prior_variance()
            self._newton_step(inputs, wins, np.diag(1 / prior), np.zeros(len(prior)))
            inverse = solve_triangular(self._root, np.eye(len(prior)), lower=True)
            self._variance = (inverse**2).sum(0)
            self._learn_relevance(determined=1 - self._variance / prior)

    def _learn_relevance(self, determined: np.ndarray) -> None:
        grid = self.grid
        mains = self._mains
        sizes = np.bincount(grid.owner, self.weights[:mains] ** 2 / grid.prior_variance)
        counts = np.bincount(grid.owner, determined[:mains])
        typical = max(np.exp(np.log(self._relevance).mean()), _LEAST_RELEVANCE)
        self._relevance = (sizes + typical) / (counts + 1)
        self._pair_variance = (self.weights[mains + 1 :] ** 2 + 0.1) / (determined[mains + 1 :] + 1)

    def _choose_pairs(self, features: np.ndarray, wins: np.ndarray) -> None:
        """Keep the pairs that have proved themselves, and add those that explain the residuals."""
        pair_weights = self.weights[self._mains + 1 :]
        kept = pair_weights**2 > 4 * self._variance[self._mains + 1 :]
        centre = features.mean(0)
        new = self._promising_pairs(features, centre, wins, _MOST_PAIRS - int(kept.sum()))
        # The centre and the distance change here. The main effects make up for both.
        mains = self._main_weights(self.weights)
        for one, other in (self._pairs, self._pairs[::-1]):
            np.add.at(mains, one, pair_weights * (centre - self._centre)[other])
        self._centre = centre
        self._distance = self.grid.distance * np.sqrt(self._relevance[self.grid.owner])
        distance_weight = self.weights[self._mains]
        mains -= distance_weight * self._distance
        unknown = np.zeros(new.shape[1])
        self.weights = np.concatenate([mains, [distance_weight], pair_weights[kept], unknown])
        self._pairs = np.hstack([self._pairs[:, kept], new])
        self._pair_variance = np.append(self._pair_variance[kept], unknown + 1)

    def _promising_pairs(
        self, features: np.ndarray, centre: np.ndarray, wins: np.ndarray, room: int
    ) -> np.ndarray:
        """Choose pairs by the score test of each product of two parameters' features."""
        scores = (self._inputs(features) @ self.weights).reshape(wins.shape[:2])
        gradient, hessian = loss_derivatives(scores, wins)
        columns = np.flatnonzero(self.grid.may_interact)
        centred = (features - centre)[:, columns]
        curvature = np.einsum("gii->gi", hessian).reshape(-1, 1)
        information = (centred**2).T @ (centred**2 * curvature)
        evidence = np.abs(centred.T @ (centred * gradient.reshape(-1, 1))) / np.sqrt(
            information + 1
        )
        evidence *= self.grid.owner[columns, None] < self.grid.owner[columns]
        evidence[tuple(np.searchsorted(columns, self._pairs))] = 0
        best = np.argsort(-evidence, axis=None)[: min(_NEW_PAIRS, room)]
        best = best[evidence.flat[best] > _PAIR_EVIDENCE]
        if not len(best):
            return np.zeros((2, 0), int)
        return columns[np.array(np.unravel_index(best, evidence.shape))]

    def _main_weights(self, weights: np.ndarray) -> np.ndarray:
        """Return the main effects' weights, with the distance folded in."""
        return weights[..., : self._mains] + weights[..., self._mains, None] * self._distance

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Weights [draw, weight] from the posterior."""
        noise = rng.standard_normal((len(self.weights), count))
        spread = solve_triangular(self._root, noise, lower=True, trans="T", check_finite=False)
        return self.weights + spread.T

    def minimise(self, weights: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """Two sweeps of coordinate descent, children first, from each start under its weights."""
        grid = self.grid
        rows = starts.copy()
        mains = self._main_weights(weights)
        one, other = np.hstack([self._pairs, self._pairs[::-1]])
        pair_weights = np.tile(weights[:, self._mains + 1 :], 2)
        masked = grid.masked(rows).copy()
        features = grid.features(masked)
        for place in [*reversed(range(len(grid.parameters)))] * 2:
            if grid.is_coupled[place]:
                rows[:, place] = self._best_coupled_level(weights, rows, place)
                masked = grid.masked(rows).copy()
                features = grid.features(masked)
                continue
            own = np.flatnonzero(grid.owner == place)
            table = grid.table[: grid.sizes[place]]
            scores = mains[:, own] @ table[:, own].T
            if (paired := grid.owner[one] == place).any():
                partners = features[:, other[paired]] - self._centre[other[paired]]
                scores += (pair_weights[:, paired] * partners) @ table[:, one[paired]].T
            rows[:, place] = scores.argmin(1)
            levels = np.where(masked[:, place] == INACTIVE, INACTIVE, rows[:, place])
            features[:, own] = grid.table[levels[:, None], own]
        return rows

    def _best_coupled_level(self, weights: np.ndarray, rows: np.ndarray, place: int) -> np.ndarray:
        grid = self.grid
        size = self.grid.sizes[place]
        tried = rows.repeat(size, 0)
        tried[:, place] = np.tile(np.arange(size), len(rows))
        inputs = self._inputs(grid.features(grid.masked(tried))).reshape(len(rows), size, -1)
        scores = np.einsum("rlw,rw->rl", inputs, weights)
        return np.where(grid.is_forbidden(tried).reshape(scores.shape), np.inf, scores).argmin(1)
