"""Writes random TSPLIB files into train/, small/ and large/."""

import random
from pathlib import Path

for folder, count, cities in (("train", 50, 100), ("small", 50, 100), ("large", 50, 300)):
    Path(folder).mkdir(exist_ok=True)
    rng = random.Random(folder)
    for number in range(count):
        lines = [f"NAME: {folder}{number}", "TYPE: TSP", f"DIMENSION: {cities}"]
        lines += ["EDGE_WEIGHT_TYPE: EUC_2D", "NODE_COORD_SECTION"]
        lines += [f"{i + 1} {rng.randrange(1000)} {rng.randrange(1000)}" for i in range(cities)]
        Path(folder, f"{number:02d}.tsp").write_text("\n".join([*lines, "EOF\n"]))
