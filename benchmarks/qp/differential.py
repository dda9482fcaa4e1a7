"""The statuses of `qp.solve` and of the stock solver on small problems, against the truth.

Usage: python benchmarks/qp/differential.py [COUNT]
"""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests/support"))
from small_qps import verdicts

FIRST_SEED = 100_000


def main(count: str = "3000") -> None:
    found = Counter(map(verdicts, range(FIRST_SEED, FIRST_SEED + int(count))))
    for (ours, theirs, fault), times in found.most_common():
        print(f"{times:6}  ours: {ours:28}stock: {theirs:28}{fault or ''}")
    sys.exit(any(fault for *_, fault in found))


if __name__ == "__main__":
    main(*sys.argv[1:])
