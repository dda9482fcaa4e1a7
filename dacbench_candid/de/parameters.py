"""What a controller of differential evolution sets, and what it sees."""

RANGES = {
    "CR": (0.0, 1.0),
    "F": (0.2, 1.0),
    "F_spread": (0.05, 0.5),
    "archive": (0.0, 1.0),
    "eigenbasis": (0.0, 1.0),
    "pbest": (0.02, 0.6),
    "population": (12.0, 200.0),
}
"""Sorted by name, as an action is."""
ON_A_LOG_SCALE = ("population",)
OBSERVATIONS = (
    "budget_used",
    "success",
    "F_shift",
    "CR_shift",
    "diversity",
    "value_spread",
    "stagnation",
    "condition",
    "bowl",
)
STEPS = 100
"""The steps of an episode of the benchmark, at its default budget."""
EVALUATIONS_A_DIMENSION = 2000
