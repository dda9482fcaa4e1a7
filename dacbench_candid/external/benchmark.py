"""A controlled program as a declared benchmark."""

from __future__ import annotations

import math
import operator
import re
import shlex
from collections.abc import Callable, Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace

from dacbench_candid.algorithm import as_space, benchmark
from dacbench_candid.algorithm.declared import DeclaredBenchmark
from dacbench_candid.algorithm.env import UNSOLVED_FACTOR
from dacbench_candid.algorithm.formula import BIAS, formula_of, formulas_in
from dacbench_candid.external.connection import Connection, ProgramError, usual_step
from dacbench_candid.processes import require_posix

HEADER = Path(__file__).with_name("candid.h")
STEP_TIMEOUT = 60.0

Arguments = Callable[[Any, int], Sequence[str]]


class _Runs:
    """Plays episodes, and holds every one to the observations of the first."""

    def __init__(
        self,
        arguments: Arguments,
        space: ConfigurationSpace,
        timeout: float,
        worst: float | None,
        cost: str | None,
    ) -> None:
        names = sorted(name for name, parameter in space.items() if not formula_of(parameter))
        self._arguments = arguments
        self._formulas = list(formulas_in(space))
        self._reply = " ".join(f"{name.replace('%', '%%')}=%s" for name in names)
        self._values = operator.itemgetter(*names) if names else lambda _: ()
        self._timeout = timeout
        self._worst = worst
        self._cost = cost
        self._keys: list[str] | None = None
        self._usual = usual_step(())

    def _reply_form(self, chosen: Mapping[str, Any]) -> str:
        """Return the template of an episode's replies, with its formulas' weights filled in."""
        words = [self._reply] if self._reply else []
        for name in self._formulas:
            formula = chosen[name]
            numbers = {f".{term}": w for term, w in {BIAS: formula.bias, **formula.weights}.items()}
            numbers |= dict(zip((":low", ":high"), formula.within, strict=True))
            words += [f"{name}{key}={number}".replace("%", "%%") for key, number in numbers.items()]
        return " ".join(words) + "\n"

    def episode(self, instance: Any, seed: int) -> Generator[Any, Mapping[str, Any], Any]:
        arguments = self._arguments(instance, seed)
        connection = Connection(arguments, self._timeout)
        is_done = False
        step = 0
        form = ""
        total = 0.0
        seen: dict[str, float] | list[float] = dict.fromkeys(self._keys or (), 0.0)
        try:
            is_done, numbers = connection.receive()
            if is_done and self._keys is None:
                raise ProgramError("its first run took no step, so its observations are unknown")
            while not is_done:
                reward = numbers.pop("reward")
                seen = self._checked(numbers)
                while True:
                    total += reward if step else 0.0
                    chosen = yield seen, reward
                    step += 1
                    form = form or self._reply_form(chosen)
                    connection.send((form % self._values(chosen)).encode())
                    quick = connection.receive_quickly(self._usual)
                    if quick is None:
                        break
                    reward, *seen = quick
                is_done, numbers = connection.receive()
            reward = numbers.pop("reward")
            figures = numbers
        except ProgramError as error:
            if self._worst is None or self._keys is None:
                lines = "".join(f"\n  {line}" for line in connection.last_lines())
                raise ProgramError(
                    f"the program failed on the instance {instance}, with the seed {seed}, at step "
                    f"{step}: {error}\nThe command: {shlex.join(arguments)}\nIts last lines:{lines}"
                ) from None
            reward = self._worst - total
            figures = {"failed": 1.0}
            if self._cost:
                figures |= {self._cost: math.exp(-self._worst) / UNSOLVED_FACTOR, "solved": 0.0}
        finally:
            connection.close(is_done)
        if not step:  # An episode has at least one step, which here changes nothing.
            yield seen, 0.0
        return seen, reward, figures if self._worst is None else {"failed": 0.0, **figures}

    def _checked(self, observation: dict[str, float]) -> dict[str, float]:
        keys = list(observation)
        if self._keys is None:
            self._keys = keys
            self._usual = usual_step(keys)
        if keys != self._keys:
            raise ProgramError(f"its observations were {self._keys}, and are now {keys}")
        return observation


def program(
    arguments: Arguments,
    space: ConfigurationSpace | Mapping[str, Any],
    train: Sequence[Any],
    test: Any = (),
    *,
    timeout: float = STEP_TIMEOUT,
    worst: float | None = None,
    cost: str | None = None,
) -> type[DeclaredBenchmark]:
    """A benchmark that starts the program once for each episode.

    Args:
        arguments: Gives the command line for an instance and a seed.
        timeout: The seconds that it may take for one step.
        worst: The return of an episode in which it fails. Without it, that is an error.
        cost: A figure of its `done` line to minimise, as for `benchmark`.
    """
    require_posix("a program")
    if not 0 < timeout < 1e6:
        raise ValueError(f"the timeout is {timeout}; it must be seconds, above 0")
    if worst is not None and not math.isfinite(worst):
        raise ValueError(f"the worst return is {worst}; it must be a finite number")
    if cost and worst is not None and not abs(worst) < 700:
        raise ValueError(
            f"the worst return is {worst}; with a cost it is minus the cost's logarithm"
        )
    space = space if isinstance(space, ConfigurationSpace) else as_space(space)
    if not len(space):
        raise ValueError("the space has no parameters")
    for name, parameter in space.items():
        for word in (name, *getattr(parameter, "choices", getattr(parameter, "sequence", ()))):
            if not re.fullmatch(r"\S+", str(word)) or "=" in name:
                raise ValueError(
                    f"the protocol cannot carry {word!r}, which has a blank or an equals sign"
                )
    runs = _Runs(arguments, space, timeout, worst, cost)

    def Program(instance: Any, rng: np.random.Generator) -> Generator[Any, Any, Any]:
        return (yield from runs.episode(instance, int(rng.integers(1, 2**31 - 1))))

    made = benchmark(space, train, test, cost=cost)(Program)
    made.declared.update(uses_global_generators=False, command=arguments)
    return made
