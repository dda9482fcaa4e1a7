"""One run of the optimiser as a row of bytes, which can be copied, stored and taken up again."""

from __future__ import annotations

from typing import Any

import numpy as np

PROBLEMS = ("DTLZ2", "DTLZ4", "WFG4", "WFG5", "WFG6", "WFG7", "WFG8", "WFG9")
POPULATION = 210
MOST_NEIGHBOURS = 30
ARCHIVE = 315
RECENT = 5
"""The steps over which the state's short-term statistics are taken."""
ADAPTATION_PAUSE = 15
"""The generations before the first adaptation of the weights, and between two."""

RUN = np.dtype(
    [
        ("random", "u8"),
        ("problem", "i8"),
        ("evaluations", "i8"),
        # The next four count evaluations after the first population, but for uncharged ones.
        ("budget", "i8"),
        ("spent", "i8"),
        ("adapted_at", "i8"),
        ("improved_at", "i8"),
        ("archived", "i8"),
        ("igd", "f8"),
        ("best_igd", "f8"),
        ("first_igd", "f8"),
        ("best_hypervolume", "f8"),
        ("box", "f8", (2, 3)),  # The corners between which the hypervolume is taken.
        # Of hypervolume, non-dominated share and spread: the count, the latest values, and the
        # sums of all values and of their squares.
        ("measured", "i8"),
        ("recent", "f8", (RECENT, 3)),
        ("sums", "f8", (2, 3)),
        ("statistics", "f8", (6, 3)),
        ("ideal", "f8", (3,)),
        # Objective by objective, so that a loop over the members is vectorised.
        ("objectives", "f8", (3, POPULATION)),
        ("weights", "f8", (3, POPULATION)),
        ("archive", "f8", (3, ARCHIVE)),
        ("neighbours", "u1", (POPULATION, MOST_NEIGHBOURS)),
    ],
    align=True,
)


def row_size(dimension: int) -> int:
    return RUN.itemsize + 8 * (POPULATION + ARCHIVE) * dimension


def runs_of(state: np.ndarray) -> np.ndarray:
    """The `RUN` records [...] of rows [..., byte]."""
    state = np.ascontiguousarray(state)
    return np.ndarray(state.shape[:-1], RUN, state, strides=state.strides[:-1])


def unpack(row: np.ndarray) -> tuple[Any, np.ndarray]:
    """Views of the record and of the variables [member, dimension]; the archive's come last."""
    variables = row[RUN.itemsize :].view(np.float64).reshape(POPULATION + ARCHIVE, -1)
    return runs_of(row)[()], variables


def lattice(divisions: int) -> np.ndarray:
    """[3, point]: all (i, j, k) that sum to `divisions`, divided by it."""
    steps = range(divisions + 1)
    points = [(i, j, divisions - i - j) for i in steps for j in steps if i + j <= divisions]
    return np.ascontiguousarray(np.array(points).T / divisions)


def true_front() -> np.ndarray:
    """[3, 990]: the reference set, on the unit sphere."""
    points = lattice(43)
    return points / np.linalg.norm(points, axis=0)


def front_scale(problem: int) -> np.ndarray:
    """The extent of a problem's true front in each objective."""
    return np.array([2.0, 4.0, 6.0]) if PROBLEMS[problem].startswith("WFG") else np.ones(3)


def until_adaptation(run: Any) -> Any:
    """The generations until the weights may be adapted; a whole pause in the run's last tenth."""
    waited = (run["spent"] - run["adapted_at"]) // POPULATION
    in_time = 10 * run["spent"] < 9 * run["budget"]
    return ADAPTATION_PAUSE - np.minimum(waited, ADAPTATION_PAUSE) * in_time
