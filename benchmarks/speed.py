"""Speed and memory. Run it on an idle machine; the rivals need the `compare` extra."""

import argparse
import os
import sys
from pathlib import Path

for _name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[_name] = "1"
os.environ["PYTHONWARNINGS"] = "ignore::UserWarning"  # DACBench lists its absent extras.

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["targets", "rivals", "messages", "cartpole", "ga", "moead", "workers", "scaling"]
    parser.add_argument("--only", nargs="*", choices=parts, default=parts)
    parser.add_argument(
        "--rejax", default=sys.executable, help="a Python that has rejax and gymnax"
    )
    parser.add_argument("--against", type=Path, help="another checkout, to compare with")
    flags = parser.parse_args()

    from threadpoolctl import threadpool_info
    from timing import many_envs, moead, paper_loop, releases

    from baselines.engines.compiled import program

    print("BLAS kernels:", *{pool.get("architecture") for pool in threadpool_info()} - {None})
    print("Our compiled kernels:", "in use" if program.available() else "not available", "\n")
    for name, part in {
        "targets": lambda: paper_loop.targets("rivals" in flags.only),
        "messages": paper_loop.messages,
        "cartpole": lambda: many_envs.cartpole(flags.rejax),
        "ga": many_envs.genetic_algorithm,
        "moead": moead.steps,
        "workers": paper_loop.two_workers,
        "scaling": paper_loop.scaling,
    }.items():
        if name in flags.only:
            part()
    if flags.against:
        releases.against(flags.against)
