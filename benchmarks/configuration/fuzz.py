"""Mutates spaces or result lines, and prints what is neither read nor refused with a ValueError.

Usage: python benchmarks/configuration/fuzz.py spaces|results SECONDS
"""

import random
import sys
import time
import warnings
from pathlib import Path

from baselines.acband.programs import protocols
from baselines.spaces.reading import parse_space

sys.path.append(str(Path(__file__).parents[2] / "tests" / "support"))
from random_spaces import RandomSpace

PIECES = [
    *"()[]{}|&!=<>,\"'#\\ \n\t-.:%0",
    "nan",
    "inf",
    "1e999",
    "-1",
    "log",
    "%in%",
    "p0",
    "é",
    "9" * 30,
]
SPACES = [
    'a "-a " r,log (0.1, 9)\nb "-b " i (1, "a * 2")\nc "" o (x, y) | a > 1\n[global]\ndigits = 2\n',
    "a [0.1, 9] [1] l\nb [1, 50] [2] il\nc ordinal {x, y} [x]\nd real [1, 2] [1] log\n{a > b}\n",
    "hyperparameters:\n  a: {type: uniform_float, lower: 0.1, upper: 1, log: true}\n",
]
RESULTS = [
    "Result for SMAC: SAT, 1.5, 0, 7, 3",
    'Result of this algorithm run: {"status": "SUCCESS", "cost": 2, "runtime": 3}',
    "cost=0.5; runtime=2; status=SUCCESS",
    "12.5 0.3",
    "best cost: 12.5",
]


def mutated(text: str, rng: random.Random) -> str:
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        piece = rng.choice([*PIECES, "", text[rng.randrange(len(text) + 1) :][:12]])
        text = (
            text[:start] + piece * rng.choice([1, 1, 1, 2, 400]) + text[start + rng.randrange(4) :]
        )
    return text


def space(rng: random.Random) -> str:
    drawn = RandomSpace.draw(rng, rng.choice(["irace", "new pcs", "old pcs"]))
    return rng.choice([drawn.text(), rng.choice(SPACES)])


def read_result(text: str) -> None:
    for name in ("auto", *protocols.PROTOCOLS):
        try:
            protocols.read_report(name, text.encode(), b"", needs_quality=True)
        except ValueError:
            continue


def main(kind: str, seconds: str) -> None:
    draw, read = (
        (space, parse_space) if kind == "spaces" else (lambda r: r.choice(RESULTS), read_result)
    )
    rng, faults, tried, slowest = random.Random(0), {}, 0, 0.0
    warnings.simplefilter("ignore")
    end = time.monotonic() + float(seconds)
    while time.monotonic() < end:
        text, started = mutated(draw(rng), rng), time.process_time()
        try:
            read(text)
        except ValueError:
            pass
        except Exception as error:
            faults.setdefault(repr(error)[:50], text)
        tried += 1
        slowest = max(slowest, time.process_time() - started)
    print(f"{tried:,} inputs, the slowest in {slowest:.2f} s; {len(faults)} kinds of fault")
    for error, text in faults.items():
        print(error, repr(text[:300]))


if __name__ == "__main__":
    main(*sys.argv[1:])
