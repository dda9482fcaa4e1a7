"""Time and peak memory beside those of another checkout, at one env a seed."""

import json
import os
import subprocess
import sys
from pathlib import Path

from baselines.reporting.markup import markdown

_PROGRAM = """
import json
from baselines import train
from timing.clock import beside_product, peak_megabytes
found = []
for seeds, episodes in ((1, 700), (8, 350)):
    timed = beside_product(lambda: train("saql", seeds=seeds, episodes=episodes))
    found += [timed["seconds"] * timed["rate"], peak_megabytes()]
print(json.dumps(found))
"""


def against(checkout: Path) -> None:
    def measure(*paths: Path) -> list[float]:
        env = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, paths))}
        command = [sys.executable, "-c", _PROGRAM]
        return json.loads(subprocess.check_output(command, env=env, cwd=Path(__file__).parents[1]))

    ours, theirs = measure(), measure(checkout.resolve())
    rows = [["5D SAQL", "time, over the other checkout's", "peak MB", "the other's"]]
    for name, i in (("1 seed", 0), ("8 seeds", 2)):
        rows.append(
            [name, f"{ours[i] / theirs[i]:.2f}", f"{ours[i + 1]:.0f}", f"{theirs[i + 1]:.0f}"]
        )
    print(markdown(rows), end="\n\n", flush=True)
