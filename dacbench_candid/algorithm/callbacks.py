"""A function that calls back at each step, as a generator that yields there."""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any


def as_generator(run: Callable[..., Any]) -> Callable[..., Generator[Any, Any, Any]]:
    """Turn `run(instance, rng, control=...)` into a generator that waits inside `control`."""
    import greenlet  # Here, so that importing dacbench does not load it.

    def steps(instance: Any, rng: Any, **options: Any) -> Generator[Any, Any, Any]:
        def control(observation: Any, reward: float = 0.0, info: Any = None) -> Any:
            if greenlet.getcurrent() is not algorithm:
                raise RuntimeError("control must be called from the algorithm's own thread")
            return algorithm.parent.switch((observation, reward, info or {}))  # type: ignore[union-attr]

        algorithm = greenlet.greenlet(lambda: run(instance, rng, control=control, **options))
        try:
            given = algorithm.switch()
            while not algorithm.dead:
                given = algorithm.switch((yield given))
            return given
        finally:
            if algorithm:  # Under way: unwind it, so that its `finally` clauses run.
                algorithm.throw()

    return steps
