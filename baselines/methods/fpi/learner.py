"""The fit that follows each round of play, and the choice among the network's designs."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from baselines.formats.versions import Arrays
from baselines.methods.fpi import values
from baselines.methods.fpi.network import BATCH, Design, OddsNetwork
from baselines.methods.fpi.odds import Targets, odds_loss
from baselines.methods.fpi.probe import Findings
from baselines.methods.fpi.transitions import Transitions
from baselines.policies.messages import Inputs, Layers
from baselines.problems.parameters import Parameter

DESIGNS = {
    "smooth": Design(width=64, weight_decay=0.2),
    "sparse": Design(width=32, weight_decay=0.01, input_sparsity=0.3, separate=True),
    "detailed": Design(width=64, weight_decay=0.05, input_sparsity=0.05),
}
"""The designs, in the order of preference. Under noise they are level, and smoothness pays."""
_MARGIN = 1.01
"""A later design must have a held-out loss that is lower by this factor."""
_HOPELESS = 1.03
_FIRST_FIT = 2
_LAST_FIT = 5
"""These two are multiples of a round's updates."""
_AVERAGING = 0.3
_AMPLE_EPISODES = 600
_MOST_SCARCITY = 15
_STATES_FOR_RANGES = 20_000
_BATCHES_AT_ONCE = 50
_HELD_OUT_BATCHES = 40


@dataclass(frozen=True)
class Fitting:
    """The settings of the fits; `FPI` describes them."""

    rounds: int
    updates: int
    lr: float
    softness: float


class Learner:
    """Fits a network of each design until a third of the rounds are over, and then the best."""

    def __init__(
        self, dimensions: Sequence[Parameter], findings: Findings, fitting: Fitting
    ) -> None:
        self._dimensions = dimensions
        self._findings = findings
        self._fitting = fitting
        self._networks: dict[str, OddsNetwork] = {}
        self._snapshots: Arrays = {}
        """The weights that are `played`, and those of an `earlier` round."""
        self.inputs: Inputs
        self.design = next(iter(DESIGNS))
        self.rounds_done = 0

    def layers(self, snapshot: str = "played") -> Layers:
        return self._networks[self.design].layers(self._snapshots[snapshot])

    def fit(self, played: Transitions, rng: np.random.Generator) -> None:
        rounds = self._fitting.rounds
        number = self.rounds_done
        is_myopic = self._findings.is_myopic
        scarcity = _scarcity(played)
        # A better policy brings later states into view, so their ranges are found anew.
        restarts = number == 0 or (not is_myopic and number in (rounds // 6, rounds // 3))
        if restarts:
            self._restart(played, rng)
        if is_myopic:
            errors = values.myopic_errors(played)
        else:
            played = values.affordable(played, self.inputs.places, rng)
            errors = values.td_errors(played, self.inputs.places, rng)

        compares = len(self._networks) > 1 and 0 < played.held_out.mean() < 1
        held_out = played.held_out & compares
        targets = Targets(played, errors, held_out, self.inputs, self._fitting.softness)
        self._descend(targets, np.flatnonzero(~held_out), self._rates(restarts), scarcity, rng)
        if compares:
            self._compare(targets, np.flatnonzero(held_out), rng)
        if number == rounds // 3:
            self._networks = {self.design: self._networks[self.design]}

        weights = self._networks[self.design].state[0]
        # The last fit ends at a rate of 0, and too far from the earlier weights for a mean.
        if rounds / 2 <= number < rounds - 1 and not is_myopic:
            weights = (1 - _AVERAGING) * self._snapshots["played"] + _AVERAGING * weights
        self._snapshots["played"] = weights.copy()
        if number == 2 * rounds // 3:
            self._snapshots["earlier"] = weights.copy()
        self.rounds_done += 1

    def _restart(self, played: Transitions, rng: np.random.Generator) -> None:
        states = played.state[rng.integers(len(played.state), size=_STATES_FOR_RANGES)]
        places = input_places(states, played.state[played.ended, 0], self._findings.echoes)
        self.inputs = Inputs.fitted(states, places)
        self._networks = {name: self._network(name) for name in self._networks or DESIGNS}
        for network in self._networks.values():
            network.initialise(rng)

    def _network(self, design: str) -> OddsNetwork:
        return OddsNetwork(len(self.inputs.gain), self._dimensions, DESIGNS[design])

    def _rates(self, restarts: bool) -> list[float]:
        """Return each update's learning rate. It falls within a round, and from round to round."""
        fitting = self._fitting
        progress = self.rounds_done / (fitting.rounds - 1)
        multiple = _FIRST_FIT if restarts else 1
        fall = 0.7
        if progress == 1:
            multiple = _LAST_FIT
            fall = 1
        within = np.linspace(1, 1 - fall, multiple * fitting.updates, endpoint=False)
        return (fitting.lr * (1 - 0.7 * progress) * within).tolist()

    def _descend(
        self,
        targets: Targets,
        pool: np.ndarray,
        rates: list[float],
        scarcity: float,
        rng: np.random.Generator,
    ) -> None:
        for start in range(0, len(rates), _BATCHES_AT_ONCE):
            own_rates = rates[start : start + _BATCHES_AT_ONCE]
            batches = targets.minibatches(rng.choice(pool, len(own_rates) * BATCH))
            for network in self._networks.values():
                for batch, rate in zip(batches, own_rates, strict=True):
                    network.differentiate(*batch)
                    network.descend(rate, scarcity)

    def _compare(self, targets: Targets, pool: np.ndarray, rng: np.random.Generator) -> None:
        """Choose the design to play by its held-out loss, and stop fitting the hopeless ones."""
        count = min(_HELD_OUT_BATCHES, -(-len(pool) // BATCH))
        batches = targets.minibatches(np.resize(rng.permutation(pool), count * BATCH))
        losses = {
            name: sum(
                odds_loss(network.log_odds(batch.inputs, batch.choices), batch.gain, batch.cost)
                for batch in batches
            )
            for name, network in self._networks.items()
        }
        lowest = min(losses.values())
        self.design = next(name for name, loss in losses.items() if loss <= _MARGIN * lowest)
        if self.rounds_done >= self._fitting.rounds // 6:
            hopeful = [name for name, loss in losses.items() if loss <= _HOPELESS * lowest]
            self._networks = {name: self._networks[name] for name in hopeful}

    def export(self) -> Arrays:
        arrays: dict[str, Any] = {"round": [self.rounds_done, list(DESIGNS).index(self.design)]}
        if self.rounds_done:
            arrays |= vars(self.inputs) | self._snapshots
        for name, network in self._networks.items():
            arrays |= {name: network.state, f"{name}.updates": [network.updates]}
        return {f"learner.{name}": np.asarray(array) for name, array in arrays.items()}

    def restore(self, arrays: Arrays) -> None:
        own = {name.removeprefix("learner."): array for name, array in arrays.items()}
        self.rounds_done, design = own["round"].tolist()
        self.design = list(DESIGNS)[design]
        if self.rounds_done:
            self.inputs = Inputs(*(own[each.name] for each in dataclasses.fields(Inputs)))
        self._snapshots = {name: own[name] for name in ("played", "earlier") if name in own}
        self._networks = {name: self._network(name) for name in DESIGNS if name in own}
        for name, network in self._networks.items():
            network.state[:] = own[name]
            network.updates = int(own[f"{name}.updates"][0])


def _scarcity(played: Transitions) -> float:
    """Return how much more to regularise than with ample data. It falls as episodes are added."""
    begun = int(np.count_nonzero(played.state[:, 0] == 0))
    return float(np.clip((_AMPLE_EPISODES / max(begun, 1)) ** 1.5, 1, _MOST_SCARCITY))


def input_places(states: np.ndarray, last_steps: np.ndarray, echoes: np.ndarray) -> np.ndarray:
    """Choose the entries of a state that vary, and do not echo an action.

    The step is one of them if all episodes end at the same step, unless the env shows it already.
    """
    useful = (states.min(0) < states.max(0)) & ~np.r_[False, echoes]
    useful[0] &= len(last_steps) > 1 and last_steps.min() == last_steps.max()
    if useful[0] and useful[1:].any():
        correlations = np.corrcoef(states[:, useful].T)[0, 1:]
        useful[0] = np.abs(correlations).max() < 1 - 1e-9
    return np.flatnonzero(useful) if useful.any() else np.array([1])
