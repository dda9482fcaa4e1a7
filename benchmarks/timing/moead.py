"""A step of the MOEA/D env, with its state."""

import time

from baselines.reporting.markup import markdown
from dacbench_candid import MOEADBenchmark
from dacbench_candid.moead.layout import PROBLEMS


def steps(episodes: int = 5) -> None:
    """Random actions; the problems take turns, and the first round, which compiles, is left out."""
    env = MOEADBenchmark().get_benchmark(problems=PROBLEMS)
    times: dict[str, list[float]] = {name: [] for name in PROBLEMS}
    for _ in range((1 + episodes) * len(PROBLEMS)):
        actions, started = [env.action_space.sample() for _ in range(300)], time.process_time()
        env.reset()
        for action in actions:
            env.step(action)
        times[env.instance.problem].append((time.process_time() - started) / len(actions) * 1e3)
    rows = [["MOEA/D, ms a step", *PROBLEMS]]
    rows.append(["mean", *(f"{sum(own[1:]) / episodes:.2f}" for own in times.values())])
    rows.append(["fastest episode", *(f"{min(own[1:]):.2f}" for own in times.values())])
    print(markdown(rows), end="\n\n", flush=True)
