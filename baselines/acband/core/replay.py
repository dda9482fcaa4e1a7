"""Repeating a few of a journal's runs, to see whether its target still does what it did."""

from __future__ import annotations

import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from baselines.acband.core.calls import Calls
from baselines.acband.core.journal import Journal
from baselines.acband.core.outcomes import Failed, Outcome, Stopped, capped_outcome
from baselines.acband.core.search import Search, Stream, Trial, facts_of
from baselines.formats import fingerprints
from baselines.formats.plain import digest, plain

Run = tuple[Trial, float]
"""A trial that finished, and its cost."""

MOST_REPEATS = 3
_FIRST_RUNS = 12
"""A new journal takes its probes from so many runs."""
_QUICK_SECONDS = 0.1
"""Runs that are quicker count as equally cheap."""


class Replay(Stream):
    """A runner that guards a journal. It repeats at most three runs, outside the budget.

    A *probe* is a stored run that gave the same cost when it was repeated. A journal without
    probes has a noisy or timed target, and only its fingerprint guards it.

    Args:
        repeats: Whether the target is known to repeat itself. With None, a new journal finds out.
    """

    def __init__(self, calls: Calls, journal: Journal, repeats: bool | None = None) -> None:
        self._calls = calls
        self._journal = journal
        self._repeats = repeats
        self._first_runs: list[Run] = []
        self._is_settled = repeats is False

    def check(self, stored: Sequence[tuple[Trial, Outcome]]) -> None:
        """Raise ValueError if the target repeated these runs once, and does not now."""
        runs = [(trial, cost) for trial, cost in stored if isinstance(cost, float)]
        probes = self._journal.probes
        if self._is_settled or not runs:
            return
        self._is_settled = True
        if probes == {}:
            return
        probed = _probed(runs, probes or {})
        if probed and not self._journal.accept_changes:
            self._refuse_differences(probed, self._run([trial for trial, _ in probed]))
        else:
            self._probe_afresh(self._cheapest(runs))

    def stream(
        self, trials: Sequence[Trial], more: Callable[[], Sequence[Trial]], search: Search | None
    ) -> Iterator[tuple[Trial, Any]]:
        for trial, cost in self._calls.stream(trials, more, search):
            outcome = capped_outcome(cost, trial.cap)
            yield trial, cost
            if isinstance(outcome, float) and not self._is_settled:
                self._first_runs.append((trial, outcome))
                if len(self._first_runs) == _FIRST_RUNS:
                    self.take_probes()

    def take_probes(self) -> None:
        """Repeat the cheapest of a new journal's runs, unless that has been done."""
        if self._is_settled or not self._first_runs:
            return
        self._is_settled = True
        runs = self._cheapest(self._first_runs)
        if not self._repeats:
            again = self._run([trial for trial, _ in runs])
            runs = [(trial, cost) for trial, cost in runs if _is_evidence(again[trial])]
            if not runs:
                return
            if not all(_agree(again[trial], cost) for trial, cost in runs):
                runs = []
        self._journal.amend(probes={_name(trial, cost): cost for trial, cost in runs})

    def _probe_afresh(self, runs: Sequence[Run]) -> None:
        """Tell a change from noise without stored probes: a change gives one new cost twice."""
        now: dict[Trial, Outcome] = {}
        for trial, cost in runs[: MOST_REPEATS - 1]:
            now |= self._run([trial])
            if not _agree(now[trial], cost):
                break
        runs = runs[: len(now)]
        last = runs[-1][0]
        if not all(map(_is_evidence, now.values())):
            self._refuse_differences(runs[-1:], now)
            return
        again = (self._run([last])[last] for _ in range(MOST_REPEATS - len(now)))
        if not all(_agree(outcome, now[last]) for outcome in again):
            self._journal.amend(probes={})
            return
        if not self._journal.accept_changes:
            self._refuse_differences(runs, now)
        costs = {_name(trial, cost): now[trial] for trial, cost in runs}
        self._journal.amend(probes={k: v for k, v in costs.items() if isinstance(v, float)})

    def _refuse_differences(self, runs: Sequence[Run], now: dict[Trial, Outcome]) -> None:
        causes = []
        for trial, cost in runs:
            run = f"{_short(trial.config)} on the instance {_short(trial.instance)}"
            if not _is_evidence(now[trial]):
                warnings.warn(
                    f"{run} could not be repeated to check {self._journal.path}: it "
                    + _told(now[trial]),
                    stacklevel=2,
                )
            elif not _agree(now[trial], cost):
                causes.append(f"{run} cost {cost:.12g}, and now {_told(now[trial])}")
        if causes:
            fingerprints.refuse(self._journal.path, causes)

    def _run(self, trials: Sequence[Trial]) -> dict[Trial, Outcome]:
        return {trial: capped_outcome(cost, trial.cap) for trial, cost in self._calls(trials)}

    def _cheapest(self, runs: Sequence[Run]) -> list[Run]:
        """Pick the quickest runs. Among equals, prefer other configurations and instances."""
        arms: Counter[int] = Counter()
        plays: Counter[int] = Counter()

        def preference(run: Run) -> tuple[float, int, int, int]:
            trial, cost = run
            seconds = getattr(cost, "seconds", None) or self._calls.seconds.get(trial)
            seconds = seconds or (cost if trial.cap else 0.0)
            return max(seconds, _QUICK_SECONDS), arms[trial.arm], plays[trial.play], trial.id

        left = list(runs)
        chosen: list[Run] = []
        while left and len(chosen) < MOST_REPEATS:
            chosen.append(min(left, key=preference))
            left.remove(chosen[-1])
            arms[chosen[-1][0].arm] += 1
            plays[chosen[-1][0].play] += 1
        return chosen


def _name(trial: Trial, stored_cost: float) -> str:
    return digest([{**facts_of(trial), "arm": None}, float(stored_cost)])


def _probed(runs: Sequence[Run], probes: dict[str, float]) -> list[Run]:
    """Find the probes among the runs, each with the cost that it should give."""
    found: dict[str, Run] = {}
    for trial, cost in runs:
        if len(found) == len(probes):
            break
        if (name := _name(trial, cost)) in probes:
            found[name] = trial, probes[name]
    return list(found.values())


def _is_evidence(outcome: Outcome) -> bool:
    """An accident says nothing about the target, and a timeout may come from a busy machine."""
    return not (isinstance(outcome, Failed) and (outcome.accident or outcome.is_timeout))


def _agree(first: Outcome, second: Outcome) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=1e-9)
    return type(first) is type(second)


def _told(outcome: Outcome) -> str:
    if isinstance(outcome, Failed):
        return f"fails ({outcome.reason})"
    return "does not finish" if isinstance(outcome, Stopped) else f"costs {outcome:.12g}"


def _short(value: Any) -> str:
    text = str(plain(value))
    return text if len(text) <= 200 else f"{text[:200]}…"
