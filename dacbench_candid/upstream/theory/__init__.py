"""DACBench's Theory, which is RLS on LeadingOnes: its repairs, its oracle and a simulation."""

from dacbench_candid.upstream.theory.exact import oracle
from dacbench_candid.upstream.theory.repaired import RepairedTheory
from dacbench_candid.upstream.theory.rules import radii, random_starts
from dacbench_candid.upstream.theory.simulation import SimulatedTheoryEnv

__all__ = ["RepairedTheory", "SimulatedTheoryEnv", "oracle", "radii", "random_starts"]
