"""A program that speaks the line protocol, as a benchmark. `candid.h` speaks it for C and C++."""

from dacbench_candid.external.benchmark import HEADER, program
from dacbench_candid.external.connection import ProgramError

__all__ = ["HEADER", "ProgramError", "program"]
