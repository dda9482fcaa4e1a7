"""Chooses the shipped controller among a folder's seeds, on generated validation problems.

Usage: python benchmarks/qp/choose.py DIR
"""

import json
import sys
from pathlib import Path

import pandas as pd
from measuring import compared, controlled, controllers_in, stock

from dacbench_candid.qp.generators import instances
from dacbench_candid.qp.solving import CONTROLLER_FILE

VALIDATION = instances(range(10_000, 14_200)) + instances(range(20_000, 20_700), size=4)
TARGET = Path(__file__).parents[2] / "dacbench_candid/qp" / CONTROLLER_FILE


def main(folder: str) -> None:
    problems = [(each.problem(), each.eps) for each in VALIDATION]
    theirs = [stock(*each) for each in problems]
    controllers = controllers_in(folder)
    rows = {
        name: compared([controlled(*each, controller) for each in problems], theirs)
        for name, controller in controllers.items()
    }
    table = pd.DataFrame(rows).T.sort_values(["newly unsolved", "unsolved", "effort"])
    print(table.to_string())
    content = {"format_version": 1, "constants": controllers[table.index[0]]}
    TARGET.write_text(json.dumps(content, indent=1) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
