"""What the benchmarks on BBOB share: their instance sets."""

from __future__ import annotations

from collections.abc import Iterable

from dacbench_candid.base.batched import BatchedBenchmark
from dacbench_candid.bbob.instances import BBOBInstance
from dacbench_candid.instance_files import Column, Schema, parse_truth, parse_whole_number

TRAINING_FUNCTIONS = (1, 2, 3, 5, 15, 16, 17, 21)
"""MetaBox's split "difficult"."""
UNSEEN_FUNCTIONS = tuple(f for f in range(1, 25) if f not in TRAINING_FUNCTIONS)

SCHEMA = Schema(
    columns=(
        Column("function", parse_whole_number, aliases=("fid",)),
        Column("number", parse_whole_number, aliases=("iid",)),
        Column("rotated", parse_truth, optional=True),
    ),
    build=lambda function, number, rotated: BBOBInstance(function, number, bool(rotated)),
    cells=lambda instance: (instance.function, instance.number, int(instance.rotated)),
    needs_header=True,
)


def _instances(functions: Iterable[int], numbers: range) -> list[BBOBInstance]:
    return [BBOBInstance(function, number) for number in numbers for function in functions]


class BBOBBenchmark(BatchedBenchmark):
    def instance_schema(self) -> Schema:
        return SCHEMA

    def built_in_instances(self, test: bool) -> dict[str, list[BBOBInstance]]:
        """None has a number that COCO's own suites use."""
        if not test:
            return {"train": _instances(TRAINING_FUNCTIONS, range(1001, 1026))}
        return {
            "test": _instances(TRAINING_FUNCTIONS, range(2001, 2014)),
            "unseen": _instances(UNSEEN_FUNCTIONS, range(2001, 2008)),
        }
