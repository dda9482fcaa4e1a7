"""CAR++ and ICAR (Weisz et al., NeurIPS 2020), by the rules of their authors' code.

Both assume that a stopped run can be continued for free, which only a recorded table allows. A
*position* is a sampled configuration, and a *place* a sampled instance.
"""

from __future__ import annotations

import math
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from ConfigSpace import ConfigurationSpace

from baselines.acband.core.budgeted import SearchResult
from baselines.acband.methods.draws import PLACES, listed_draws
from baselines.acband.methods.sampling import sample
from baselines.spaces.configurations import Space, check_collection, check_space

_GRID = 1.1
_GRID_SUM = 10.5844  # Σ k^−1.1

_State = Enum("_State", "SEARCHING RACING PAUSED ACCEPTED REJECTED")


@dataclass(frozen=True)
class Guarantee:
    """With probability 1 − `failure`, the winner's mean, with a share `cut_off` of its runs
    capped, is within a factor 1 + `slack` of that of the best `top_share` of the space."""

    slack: float = 0.05
    cut_off: float = 0.1
    top_share: float = 0.05
    failure: float = 0.05

    def __post_init__(self) -> None:
        for name, most in (("slack", 1 / 3), ("cut_off", 0.2), ("top_share", 0.5), ("failure", 1)):
            if not 0 < getattr(self, name) < most:
                raise ValueError(
                    f"{name} is {getattr(self, name)}; it must be above 0 and below {most:.2f}"
                )


class _Table:
    """Runtimes by position and place, how far each was run, and the bound T on the best mean."""

    def __init__(self, runtime: Callable[[int, int], float], time_slice: float) -> None:
        self.runtime = runtime
        self.time_slice = time_slice
        self.bound = math.inf
        self.owner: int | None = None
        self._paid: dict[int, dict[int, float]] = defaultdict(dict)

    def pay(self, position: int, place: int, time: float) -> None:
        paid = self._paid[position]
        paid[place] = max(time, paid.get(place, 0.0))

    @property
    def spent(self) -> float:
        return math.fsum(time for paid in self._paid.values() for time in paid.values())


class _CapSearch:
    """Runs `size` places in slices, until `quota` have finished or it has taken too long."""

    def __init__(self, table: _Table, position: int, size: int, quota: int, factor: float) -> None:
        self._table = table
        self._position = position
        self._quota = quota
        self._patience = factor * size
        self._queue = deque((place, 0.0) for place in range(size))
        self._work = 0.0
        self.cap = 0.0

    def step(self) -> _State:
        table = self._table
        place, reached = self._queue.popleft()
        runtime = table.runtime(self._position, place)
        now = min(runtime, reached + table.time_slice)
        table.pay(self._position, place, now)
        self._work += now - reached
        if self._work >= self._patience * table.bound:
            return _State.REJECTED
        if runtime < reached + table.time_slice:
            self.cap = max(self.cap, runtime)
            self._quota -= 1
        else:
            self._queue.append((place, now))
        return _State.SEARCHING if self._quota else _State.RACING


class _Contender:
    def __init__(
        self, table: _Table, position: int, count: int, failure: float, wanted: Guarantee
    ) -> None:
        self._table = table
        self.position = position
        self._size = math.ceil(26 * math.log(2 * count / failure) / wanted.cut_off)
        self._events = 3 * _GRID_SUM * count / failure
        self._slack = wanted.slack
        quota = math.ceil(self._size * (1 - 0.75 * wanted.cut_off))
        self._search = _CapSearch(table, position, self._size, quota, 1.5)
        self.state = _State.SEARCHING
        self.mean = self.lower_bound = 0.0
        self._samples = self._level = 0
        self._sum = self._squares = self._reached = self._confidence = 0.0

    def step(self, may_pause: bool) -> None:
        if self.state is _State.SEARCHING:
            self.state = self._search.step()
            return
        table = self._table
        place = self._size + self._samples
        cap = self._search.cap
        runtime = table.runtime(self.position, place)
        end = self._reached + table.time_slice
        table.pay(self.position, place, min(runtime, cap, end))
        if runtime < end or cap <= end:
            self._reached = 0.0
            self._add_sample(min(runtime, cap), may_pause)
        else:
            self._reached = end

    def _add_sample(self, time: float, may_pause: bool) -> None:
        table = self._table
        self._samples += 1
        self._sum += time
        self._squares += time**2
        count = self._samples
        self.mean = self._sum / self._samples
        if count > math.floor(_GRID**self._level):
            self._level += 1
            ratio = math.floor(_GRID**self._level) / math.floor(_GRID ** (self._level - 1))
            self._confidence = ratio * math.log(self._events * self._level**_GRID)
        if count == 1:
            return
        variance = max(0.0, self._squares / count - self.mean**2)
        radius = _bernstein_radius(variance, self._search.cap, self._confidence, count)
        self.lower_bound = self.mean - radius
        table.bound = min(table.bound, self.mean + radius)
        table.owner = self.position
        if count == self._size + 1:
            if radius > self.mean:
                table.bound = min(table.bound, 2 * self.mean)
            if may_pause:
                self.state = _State.PAUSED
        if self.lower_bound > table.bound:
            self.state = _State.REJECTED
        if radius <= self._slack / 3 * (2 * self.mean - radius):
            self.state = _State.ACCEPTED


def _bernstein_radius(variance: float, cap: float, confidence: float, count: int) -> float:
    return math.sqrt(2 * variance * confidence / count) + 3 * cap * confidence / count


def _take_turns(table: _Table, contenders: Sequence[_Contender], in_batch: bool) -> int | None:
    """Return the winner's position."""
    going = (_State.SEARCHING, _State.RACING)
    active = [each for each in contenders if each.state in going]
    while active:
        for contender in active:
            contender.step(may_pause=in_batch)
        if len(active) == 1 and not in_batch:
            others = (each for each in contenders if each is not active[0])
            if all(each.lower_bound > table.bound for each in others):
                return active[0].position
        active = [each for each in active if each.state in going]
    accepted = [each for each in contenders if each.state is _State.ACCEPTED]
    return min(accepted, key=lambda each: each.mean).position if accepted else None


def _passes_precheck(table: _Table, position: int, batches: int, failure: float) -> bool:
    if position == table.owner:
        return True
    size = math.ceil(32.1 * math.log(2 * batches / failure))
    search = _CapSearch(table, position, size, math.ceil(0.8 * size), 1.9)
    state = _State.SEARCHING
    while state is _State.SEARCHING:
        state = search.step()
    if state is _State.REJECTED:
        return False
    count = 0
    total = 0.0
    squares = 0.0
    while count < size and total <= 2.99 * size * table.bound:
        time = min(table.runtime(position, size + count), search.cap)
        table.pay(position, size + count, time)
        count += 1
        total += time
        squares += time**2
    variance = max(0.0, squares / count - (total / count) ** 2)
    radius = _bernstein_radius(variance, search.cap, math.log(3 * batches / failure), count)
    return total / count - radius <= table.bound


def _draws_needed(failure: float, share: float) -> int:
    return math.ceil(math.log(failure) / math.log(1 - share))


def _batch_ends(wanted: Guarantee) -> list[int]:
    """ICAR's N_k, from k = 0 to K."""
    batches = math.ceil(math.log2(1 / (2 * wanted.top_share)))
    failure = wanted.failure / 12 / batches
    return [_draws_needed(failure, 2**k * wanted.top_share) for k in range(batches)] + [0]


def _car_plus_plus(table: _Table, count: int, wanted: Guarantee) -> int | None:
    contenders = [_Contender(table, i, count, wanted.failure / 7, wanted) for i in range(count)]
    return _take_turns(table, contenders, in_batch=False)


def _icar(table: _Table, count: int, wanted: Guarantee) -> int | None:
    ends = _batch_ends(wanted)
    failure = wanted.failure / 12
    batches = len(ends) - 1
    entered: list[_Contender] = []
    for k in reversed(range(batches)):
        batch = [
            _Contender(table, position, count, failure, wanted)
            for position in range(ends[k + 1], ends[k])
            if k == batches - 1 or _passes_precheck(table, position, batches, failure)
        ]
        _take_turns(table, batch, in_batch=True)
        entered += batch
    passed = {i for i in range(count) if _passes_precheck(table, i, batches, failure)}
    finalists = [each for each in entered if each.position in passed]
    for contender in finalists:
        if contender.state is _State.PAUSED:
            contender.state = _State.RACING
    return _take_turns(table, finalists, in_batch=False)


def replay(
    method: str,
    run: Callable[[Any, Any, float], float],
    space: Space,
    instances: Sequence[Any],
    cutoff: float,
    seed: int = 0,
    time_slice: float | None = None,
    **guarantee: float,
) -> SearchResult:
    """`run` looks a runtime up. The result's `spent` is what the method would have cost."""
    check_space(space)
    check_collection("instances", instances)
    wanted = Guarantee(**guarantee)
    time_slice = cutoff / 100 if time_slice is None else time_slice
    if not (0 < time_slice < math.inf and 0 < cutoff < math.inf and len(instances)):
        raise ValueError("there must be instances, and the cutoff and time_slice must be above 0")
    count = _draws_needed(wanted.failure / 7, wanted.top_share)
    if method == "icar":
        count = _batch_ends(wanted)[0]
    items = sample(space, count, seed) if isinstance(space, ConfigurationSpace) else space
    rows, columns = listed_draws(len(items), len(instances), seed)
    known: dict[tuple[int, int], float] = {}

    def runtime(position: int, place: int) -> float:
        cell = rows[position % len(rows)], columns[place % PLACES]
        if cell not in known:
            time = float(run(items[cell[0]], instances[cell[1]], cutoff))
            if not time > 0:
                raise ValueError(
                    f"a runtime on {instances[cell[1]]!r} is {time}; it must be above 0"
                )
            known[cell] = min(time, cutoff)
        return known[cell]

    table = _Table(runtime, time_slice)
    winner = (_icar if method == "icar" else _car_plus_plus)(table, count, wanted)
    words = (
        f"With probability {1 - wanted.failure:.0%}, its mean with the slowest "
        f"{wanted.cut_off:.0%} of runs capped is within {wanted.slack:.0%} of that of the best "
        f"{wanted.top_share:.0%} of the space."
    )
    incumbent = None if winner is None else items[rows[winner % len(rows)]]
    return SearchResult(incumbent, winner, [], wanted.top_share, table.spent, [], method, words)
