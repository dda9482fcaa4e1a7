"""What the searches with a budget share: the accounts, second tries, and unsound answers."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from baselines.acband.core.journal import Journal
from baselines.acband.core.outcomes import Failed, Outcome, Stopped, capped_outcome
from baselines.acband.core.search import Result, Search, Trial
from baselines.acband.core.task import SearchTask
from baselines.formats.plain import plain
from baselines.spaces.configurations import describe_space

Rounds = Generator[Sequence[Trial], None, Any]


@dataclass(frozen=True, repr=False)
class SearchResult(Result):
    """The result of a search with a budget."""

    alpha: float
    """The share α: with probability 1 − δ, the random draws include one of the best α."""
    spent: float
    """Runs or seconds, as the budget counts. Accidents are included."""
    screening: list[tuple[float, int, float]]
    """Triples of the budget spent, a screened arm, and its mean cost in the screening."""
    method: str = "guided"
    guarantee: str = ""
    """A sentence on what is known to hold for this method's answer."""
    elites: list[Any] = field(default_factory=list)
    """The best configurations, the incumbent first."""
    trajectory: list[tuple[float, Any]] = field(default_factory=list)
    """Each new leader, with the budget spent by then."""
    unsound: list[str] = field(default_factory=list)
    """A line for each configuration whose answer others contradict."""
    interrupted: bool = False

    def status(self, trial: Trial, outcome: Outcome) -> str:
        # These searches stop a run only at its cap, so any other was rejected by its program.
        is_rejected = isinstance(outcome, Stopped) and trial.cap is None
        return "failure" if is_rejected else super().status(trial, outcome)

    def _remedy(self) -> str:
        if self.interrupted:
            return "so many came in a row that the search stopped, and a rerun carries on"
        return "each had a second try if the budget allowed it"

    def caveat(self) -> str | None:
        caveats = [super().caveat()]
        if self.unsound:
            caveats.append(
                f"{len(self.unsound)} configurations gave a wrong answer, and were ranked last. "
                f"The first: {self.unsound[0]}"
            )
        if self.interrupted and not any(caveats):
            caveats.append(f"runs met errors; {self._remedy()}")
        return "; ".join(filter(None, caveats)) or None


def guaranteed_share(draws: int, delta: float) -> float:
    """AC-Band's α for this many uniform draws."""
    return 1 - delta ** (1 / draws) if draws else 1.0


def sampling_guarantee(alpha: float, delta: float) -> str:
    if not alpha:
        return "That is the whole space (α = 0)."
    return (
        f"With probability {1 - delta:.0%}, the random draws alone include one of the best "
        f"{alpha:.1%} of the space (α = {alpha:.3f})."
    )


class BudgetedSearch(Search):
    """No trial is opened unless the budget would hold if every open one reached its cap."""

    method: ClassVar[str]
    charges_accidents = True

    def __init__(self, task: SearchTask) -> None:
        super().__init__()
        self.budget = task.budget
        self.seed = task.seed
        self.delta = task.delta
        self.spent = 0.0
        self.configurations = []
        self._space = task.space
        instances = task.instances
        self._instances = instances if isinstance(instances, Sequence) else list(instances)
        self._has_default = task.default is not None
        """Whether there is a default. It is then arm 0."""
        self._order: list[int] = []
        self._seeds: dict[int, int] = {}
        self._query_sets: dict[int, int] = {}
        """The query set of each play, for a search whose rounds have several."""
        self._reserved: dict[int, float] = {}
        self._largest_charge = 0.0 if task.budget.runs is None else 1.0
        self._answers: dict[int, dict[int, str]] = defaultdict(dict)
        """The answers, by the instance's place and by arm."""
        self._unsound: dict[int, dict[int, str]] = {}
        """The arms that answered wrongly, with the reason, by the instance's place."""
        self._screening: list[tuple[float, int, float]] = []
        self._trajectory: list[tuple[float, int]] = []
        self._elites: list[int] = []
        self._random_draws = self._round = self._epoch = 0
        self._journal: Journal | None = None

    def _rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])

    def _place(self, play: int) -> int:
        """Return the place of a play's instance. Each pass has a new random order."""
        size = len(self._instances)
        while len(self._order) <= play:
            rng = self._rng(1, len(self._order))
            self._order += rng.choice(size, min(size, 100_000), replace=False).tolist()
        return self._order[play]

    def _seed_of(self, play: int) -> int:
        if play not in self._seeds:
            self._seeds[play] = int(self._rng(2, play).integers(1, 2**31 - 1))
        return self._seeds[play]

    @property
    def _left(self) -> float:
        # A hair less, so that rounding in a sum of caps cannot pass the budget.
        total = self.budget.total * (1 - 1e-9 * (self.budget.unit == "seconds"))
        return total - self.spent - math.fsum(self._reserved.values())

    def _most_charged(self, cap: float | None) -> float:
        """A run without a cap is expected to cost no more than any before it."""
        return self._largest_charge if cap is None else cap

    def _outcome_of(self, trial: Trial, cost: Any) -> Outcome:
        return capped_outcome(cost, trial.cap)

    def _start(self, arm: int, play: int, cap: float | None, repeats: int | None = None) -> Trial:
        trial = Trial(
            id=len(self._trials),
            arm=arm,
            config=self.configurations[arm],
            instance=self._instances[self._place(play)],
            epoch=self._epoch,
            round=self._round,
            query_set=self._query_sets.get(play, 0),
            play=play,
            cap=cap,
            seed=self._seed_of(play),
            repeats=repeats,
        )
        self._reserved[trial.id] = self._most_charged(cap)
        self._open([trial])
        return trial

    def _await(self, trials: Sequence[Trial]) -> Generator[Sequence[Trial], None, list[Outcome]]:
        """The trials' outcomes, once they are paid for. An accident gets a second try."""
        yield trials
        outcomes = [self._settle(trial) for trial in trials]
        again = {}
        for place, (trial, outcome) in enumerate(zip(trials, outcomes, strict=True)):
            is_accident = isinstance(outcome, Failed) and outcome.accident
            if is_accident and self._most_charged(trial.cap) <= self._left:
                again[place] = self._start(trial.arm, trial.play, trial.cap, repeats=trial.id)
        yield list(again.values())
        for place, trial in again.items():
            outcomes[place] = self._settle(trial)
        return outcomes

    def _settle(self, trial: Trial) -> Outcome:
        outcome = self._outcomes[trial.id]
        del self._reserved[trial.id]
        charge = self.budget.charge(outcome, trial.cap)
        self.spent += charge
        self._largest_charge = max(self._largest_charge, charge)
        if answer := getattr(outcome, "answer", None):
            self._check_answer(trial, answer)
        return outcome

    def _run_while_affordable(
        self, wanted: Sequence[tuple[int, int, float | None]]
    ) -> Generator[Sequence[Trial], None, list[Outcome]]:
        """The outcomes of as many of these (arm, play, cap) as the budget reaches, in order."""
        outcomes: list[Outcome] = []
        while True:
            trials = []
            left = self._left
            for arm, play, cap in wanted[len(outcomes) :]:
                left -= self._most_charged(cap)
                if left < 0:
                    break
                trials.append(self._start(arm, play, cap))
            if not trials:
                return outcomes
            outcomes += yield from self._await(trials)
            self._round += 1

    def _check_answer(self, trial: Trial, answer: str) -> None:
        """The instance list's answer is right; failing that the default's, or the majority's."""
        place = self._place(trial.play)
        answers = self._answers[place]
        answers[trial.arm] = answer
        listed = getattr(trial.instance, "answer", None)
        if len({listed or answer, *answers.values()}) == 1:
            return
        trusted = listed or (answers.get(0) if self._has_default else None)
        right = trusted or Counter(answers.values()).most_common(1)[0][0]
        self._unsound[place] = {
            arm: f"{plain(self.configurations[arm])} "
            f"answered {given} on {trial.instance}, not {right}"
            for arm, given in answers.items()
            if given != right
        }

    def _is_unsound(self, arm: int) -> bool:
        return any(arm in arms for arms in self._unsound.values())

    def _set_incumbent(self, arm: int) -> None:
        if arm != self._incumbent_arm:
            self._trajectory.append((self.spent, arm))
        self._incumbent_arm = arm

    def _journalled(self, key: str, decide: Callable[[], Any]) -> Any:
        """A journal keeps a decision, since another processor or library would make another."""
        if self._journal and key in self._journal.notes:
            return self._journal.notes[key]
        decision = decide()
        if self._journal:
            self._journal.note(key, decision)
        return decision

    @property
    def planned_runs(self) -> int:
        return self.budget.runs or 0

    @property
    def leader(self) -> Any:
        """The best configuration so far; None before the first round has ended."""
        return None if self._incumbent_arm is None else self.configurations[self._incumbent_arm]

    def _alpha(self) -> float:
        return guaranteed_share(self._random_draws, self.delta)

    def _guarantee(self) -> str:
        return sampling_guarantee(self._alpha(), self.delta)

    @property
    def result(self) -> SearchResult:
        found = super().result
        if found.arm is not None and self._is_unsound(found.arm):
            found = replace(found, incumbent=None, arm=None)
        ranked = [] if found.arm is None else dict.fromkeys([found.arm, *self._elites])
        unsound = {arm: why for arms in self._unsound.values() for arm, why in arms.items()}
        # After an outage, some told runs have not been settled.
        unsettled = ((t, o) for t, o in found.history if t.id in self._reserved)
        return SearchResult(
            **vars(found),
            alpha=self._alpha(),
            spent=self.spent + sum(self.budget.charge(o, t.cap) for t, o in unsettled),
            screening=self._screening,
            method=self.method,
            guarantee=self._guarantee(),
            elites=[self.configurations[arm] for arm in ranked if arm not in unsound],
            trajectory=[(spent, self.configurations[arm]) for spent, arm in self._trajectory],
            unsound=list(unsound.values()),
            interrupted=self.interrupted,
        )

    def resume(self, journal: Journal) -> None:
        self._journal = journal

    def summary(self) -> str:
        return f"The {self.method} search: {self.budget.total:g} {self.budget.unit}."

    def describe(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "seed": self.seed,
            "space": describe_space(self._space),
            "instances": describe_space(self._instances),
            **self.budget.describe(),
        }
