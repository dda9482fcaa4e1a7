"""The same program as a benchmark in Python, so that its classical rule can stand beside it."""

from baselines.acband import read_space
from dacbench_candid.external import program

Annealer = program(
    lambda instance, seed: ["./anneal", instance, str(seed)],
    read_space("space.pcs"),
    train=["train/00.tsp"],  # The command names the real sets.
)


@Annealer.rule(first=(10.0, 300.0), factor=(0.85, 1.0))
def geometric(seen: dict, first: float = 100.0, factor: float = 0.95) -> dict:
    """Kirkpatrick's cooling."""
    return {"temperature": first * factor ** seen["step"]}
