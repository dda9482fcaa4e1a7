"""The table of docs/suite.md. Usage: python benchmarks/suite.py [DIR]"""

import sys

from baselines.reporting.markup import markdown
from baselines.reporting.scoreboard import scoreboard
from baselines.reporting.sources import read_results
from baselines.reporting.verdicts import Verdicts

LEFT_OUT = ("rank", "mean rank")


def table(source: str = "suite") -> str:
    """Return the scoreboard with a row for each task, which fits a page of the manual."""
    board = scoreboard(Verdicts(read_results([source])))
    methods = [row for row in board.table.rows if not row[0].startswith("return at")]
    return markdown([list(row) for row in zip(*methods, strict=True) if row[0] not in LEFT_OUT])


if __name__ == "__main__":
    print(table(*sys.argv[1:]))
