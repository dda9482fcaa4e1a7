"""BBOB's 24 functions (Hansen, Finck, Ros and Auger, 2009), with COCO's instances."""

from dacbench_candid.bbob.benchmark import BBOBBenchmark
from dacbench_candid.bbob.instances import BBOBInstance

__all__ = ["BBOBBenchmark", "BBOBInstance"]
