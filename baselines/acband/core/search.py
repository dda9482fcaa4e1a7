"""What all configurators share: rounds of trials, ask and tell, and replaying a journal."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from baselines.acband.core.journal import Journal
from baselines.acband.core.outcomes import Failed, Outcome, Stopped, as_outcome, status_of
from baselines.display import Displayed, Part, Table
from baselines.formats.plain import plain

_OUTAGE = 20
"""The accidents in a row at which a search with a journal stops, and keeps its budget."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One run of `config` on `instance`. All numbers count from 0."""

    id: int
    arm: int
    config: Any
    instance: Any
    epoch: int
    round: int
    """The round's number, counted over all epochs."""
    query_set: int
    play: int
    """The play's number in the whole search. Its trials share their instance and their `seed`."""
    cap: float | None = None
    """The seconds after which the run is to be stopped, where runtime is the cost."""
    seed: int | None = None
    """The seed for a randomised algorithm, in a search that may use an instance more than once."""
    repeats: int | None = None
    """The id of the trial whose accident this one makes up for."""


Runner = Callable[[Sequence[Trial]], Iterator[tuple[Trial, Any]]]
"""Runs trials, and yields each with its cost, in any order."""


@dataclass(frozen=True, repr=False)
class Result(Displayed):
    """The result of a search, with all its runs."""

    incumbent: Any
    """The best configuration, or None if no run finished."""
    arm: int | None
    history: list[tuple[Trial, Outcome]]
    """Each trial with its outcome, in the order of their ids."""

    @property
    def _failed(self) -> list[Failed]:
        """Return the failures, without the accidents that were tried again."""
        repeated = {trial.repeats for trial, _ in self.history}
        return [o for t, o in self.history if isinstance(o, Failed) and t.id not in repeated]

    @property
    def failures(self) -> int:
        return len(self._failed)

    @property
    def accidents(self) -> list[Failed]:
        """The runs that met an error from outside, and so were ranked last."""
        return [outcome for outcome in self._failed if outcome.accident]

    @property
    def is_flat(self) -> bool:
        """Whether different configurations met, and always cost the same."""
        plays: dict[int, dict[int, Outcome]] = defaultdict(dict)
        for trial, outcome in self.history:
            plays[trial.play][trial.arm] = outcome
        shared = [set(outcomes.values()) for outcomes in plays.values() if len(outcomes) > 1]
        return bool(shared) and all(len(outcomes) == 1 for outcomes in shared)

    def status(self, trial: Trial, outcome: Outcome) -> str:
        """Classify a run as "ok", "failure", "timeout", or "stopped" by a race or a cap."""
        return "stopped" if isinstance(outcome, Stopped) else status_of(outcome, is_capped=False)

    def remarks(self) -> list[str]:
        """Return what every account of this search must say: failures, and reasons for doubt."""
        lines = []
        repeated = {trial.repeats for trial, _ in self.history}
        runs = [(trial, outcome) for trial, outcome in self.history if trial.id not in repeated]
        statuses = [self.status(trial, outcome) for trial, outcome in runs]
        if failures := statuses.count("failure"):
            first = runs[statuses.index("failure")][1]
            reason = getattr(getattr(first, "failure", first), "reason", "it was rejected")
            lines.append(f"{failures} of {len(self.history)} runs failed. The first: {reason}")
        if timeouts := statuses.count("timeout"):
            lines.append(f"{timeouts} of {len(self.history)} runs reached the cutoff.")
        if self.arm is not None and self.is_flat:
            lines.append(
                "All configurations cost the same wherever they met. "
                "Check that the parameters reach the target."
            )
        if caveat := self.caveat():
            lines.append(caveat[0].upper() + caveat[1:])
        return lines

    def _parts(self) -> Iterator[Part]:
        arms = {trial.arm for trial, _ in self.history}
        yield f"The search tried {len(arms):,} configurations in {len(self.history):,} runs."
        yield from self.remarks()
        if isinstance(self.incumbent, Mapping):
            yield Table("The incumbent", [("parameter", "value"), *plain(self.incumbent).items()])
        elif self.arm is not None:
            yield f"The incumbent is {self.incumbent!r}."

    def _remedy(self) -> str:
        return "a rerun tries them again"

    def caveat(self) -> str | None:
        """Say why the incumbent is missing, or not final."""
        failed = [outcome for _, outcome in self.history if isinstance(outcome, Failed)]
        if self.arm is None and self.history and len(failed) == len(self.history):
            return f"every run failed; the first: {failed[0].reason}"
        if self.arm is None:
            return "no run finished within its limit, so there is no incumbent"
        if self.accidents:
            return (
                f"{len(self.accidents)} runs met an error and were ranked last, so the incumbent "
                f"may not be the best; {self._remedy()}. The first: {self.accidents[0].reason}"
            )
        return None


class Search(ABC):
    """Lower costs are better. A round's trials may be told in any order, and late."""

    configurations: list[Any]
    """The configuration of each arm."""
    charges_accidents = False
    """Whether it pays for an accident and tries again by itself, so that a rerun must not."""

    def __init__(self) -> None:
        self._trials: list[Trial] = []
        self._outcomes: dict[int, Outcome] = {}
        self._unasked: deque[Trial] = deque()
        self._ever_ran: set[int] = set()
        self._incumbent_arm: int | None = None
        self._rounds: Iterator[Any] | None = None
        self._awaited: set[int] = set()
        self.interrupted = False
        """Whether `run_rounds` has given up on an outage. The same call again carries on."""
        self._done = False

    @abstractmethod
    def _play_rounds(self) -> Iterator[Any]:
        """Yield the trials to wait for, and go on once they are told."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Return all that decides the trials, for a journal's first line."""

    @abstractmethod
    def summary(self) -> str:
        """Say what the search will do, in a sentence or two."""

    @abstractmethod
    def resume(self, journal: Journal) -> None:
        """Follow what the journal has decided. It must describe this search."""

    @property
    @abstractmethod
    def planned_runs(self) -> int:
        """Return the most runs that it means to make, or 0 if a budget of seconds decides."""

    def _outcome_of(self, trial: Trial, cost: Any) -> Outcome:
        return as_outcome(cost)

    @property
    def done(self) -> bool:
        if self._rounds is None:
            self._rounds = self._play_rounds()
            self._advance(self._rounds)
        return self._done

    def _advance(self, rounds: Iterator[Any]) -> None:
        while not (self._awaited or self._done):
            trials = next(rounds, None)
            self._done = trials is None
            self._awaited = {trial.id for trial in trials or () if trial.id not in self._outcomes}

    def ask(self) -> Trial | None:
        """The next trial; None when done, or while the round waits for results."""
        while not self.done and self._unasked:
            trial = self._unasked.popleft()
            if trial.id not in self._outcomes:
                return trial
        return None

    def ask_round(self) -> list[Trial]:
        """Return all trials that can run now."""
        return list(iter(self.ask, None))

    def tell(self, trial: Trial | int, cost: Any) -> None:
        """Report a cost, `Failed`, `Stopped` or an exception. NaN is a failure."""
        key = trial.id if isinstance(trial, Trial) else trial
        _ = self.done  # Opens the first round.
        if not 0 <= key < len(self._trials):
            raise ValueError(f"trial {key} has not been asked for")
        outcome = self._outcome_of(self._trials[key], cost)
        if self._outcomes.setdefault(key, outcome) != outcome:
            raise ValueError(f"trial {key} has already been told {self._outcomes[key]}")
        if not isinstance(outcome, Failed):
            self._ever_ran.add(self._trials[key].arm)
        self._awaited.discard(key)
        if self._rounds:
            self._advance(self._rounds)

    def record(self, trial: Trial, cost: Any, journal: Journal | None, prefix: str = "") -> Outcome:
        """Write the outcome to the journal, and then `tell` it."""
        outcome = self._outcome_of(trial, cost)
        if journal:
            journal.record(f"{prefix}{trial.id}", outcome, **facts_of(trial))
        self.tell(trial, outcome)
        return outcome

    def _open(self, trials: Sequence[Trial]) -> None:
        self._trials += trials
        self._unasked += trials

    @property
    def result(self) -> Result:
        if not (self.done or self.interrupted):
            raise RuntimeError(f"{self._untold()} runs have not been told")
        finished = any(isinstance(outcome, float) for outcome in self._outcomes.values())
        arm = self._incumbent_arm if finished or not self._trials else None
        history = [(t, self._outcomes[t.id]) for t in self._trials if t.id in self._outcomes]
        return Result(None if arm is None else self.configurations[arm], arm, history)

    def _untold(self) -> int:
        return len(self._trials) - len(self._outcomes)

    @property
    def incumbent(self) -> Any:
        return self.result.incumbent

    def run_rounds(
        self,
        run: Runner,
        journal: Journal | None = None,
        prefix: str = "",
        whole_plays: bool = False,
    ) -> Any:
        """Hand each round's open trials to `run`, and give the result.

        `prefix` tells this search's entries from others in the journal. Under `whole_plays`, a
        play that the journal holds only in part is run again in full.
        """
        accidents_in_a_row: set[int] = set()

        def open_trials() -> list[Trial]:
            return [] if self.interrupted else self._replay(journal, prefix, whole_plays)

        self._unasked = deque(trial for trial in self._trials if trial.id not in self._outcomes)
        while trials := open_trials():
            results = (
                run.stream(trials, open_trials, self) if isinstance(run, Stream) else run(trials)
            )
            for trial, cost in results:
                outcome = self.record(trial, cost, journal, prefix)
                if getattr(outcome, "accident", False):
                    accidents_in_a_row.add(trial.id)
                else:
                    accidents_in_a_row.clear()
                if journal and self.charges_accidents and len(accidents_in_a_row) >= _OUTAGE:
                    self.interrupted = True
        if not (self.done or self.interrupted):
            raise RuntimeError(f"{len(self._awaited)} trials came back without a cost")
        return self.result

    def recall(self, journal: Journal) -> list[tuple[Trial, Outcome]]:
        """Tell what the journal holds, and return those runs."""
        self._replay(journal, "", whole_plays=False)
        return [(t, self._outcomes[t.id]) for t in self._trials if t.id in self._outcomes]

    def _replay(self, journal: Journal | None, prefix: str, whole_plays: bool) -> list[Trial]:
        """Tell what the journal holds, and give the trials that are left to run."""
        missing: list[Trial] = []
        while trials := self.ask_round():
            for group in by_play(trials) if whole_plays else ([trial] for trial in trials):
                recorded = [self._recorded(journal, prefix, trial) for trial in group]
                if any(outcome is None for outcome in recorded):
                    missing += group
                    continue
                for trial, outcome in zip(group, recorded, strict=True):
                    self.tell(trial, outcome)
        return missing

    def _recorded(self, journal: Journal | None, prefix: str, trial: Trial) -> Outcome | None:
        run = f"{prefix}{trial.id}"
        if not (journal and journal.holds(run, **facts_of(trial))):
            return None
        accident = journal.accidents.get(run) if self.charges_accidents else None
        return journal.outcomes.get(run, accident)


class Stream(ABC):
    """A `Runner` that can take further trials while the first are running."""

    @abstractmethod
    def stream(
        self, trials: Sequence[Trial], more: Callable[[], Sequence[Trial]], search: Search | None
    ) -> Iterator[tuple[Trial, Any]]:
        """Ask for `more` after each result. Start nothing once the search is interrupted."""

    def __call__(self, trials: Sequence[Trial]) -> Iterator[tuple[Trial, Any]]:
        return self.stream(trials, list, None)


def facts_of(trial: Trial) -> dict[str, Any]:
    """Return what identifies a run. Its id alone rests on earlier outcomes and on draws."""
    facts = {"arm": trial.arm, "instance": plain(trial.instance), "config": plain(trial.config)}
    return facts | {k: v for k, v in (("cap", trial.cap), ("seed", trial.seed)) if v is not None}


def by_play(trials: Sequence[Trial]) -> list[list[Trial]]:
    plays: dict[int, list[Trial]] = {}
    for trial in trials:
        plays.setdefault(trial.play, []).append(trial)
    return list(plays.values())
