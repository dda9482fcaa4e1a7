"""Record minisat's CPU times for random configurations on generated formulas. Resumable.

Usage: python record.py runtimes.csv. A row is a configuration, and then its milliseconds on each
formula; a run that reaches the cutoff holds the cutoff.
"""

import argparse
import csv
import tempfile
from pathlib import Path

from formulas import write_formulas

from baselines.acband import read_space
from baselines.acband.methods.sampling import sample
from baselines.acband.programs.processes import Process
from baselines.formats.template import Template

CONFIGURATIONS, FORMULAS, VARIABLES, CUTOFF = 100, 300, 150, 1.0


def milliseconds(arguments: list[str]) -> float:
    process = Process(arguments)
    process.has_ended(wait=True)
    process.kill()
    return round(
        1000 * (min(process.cpu_seconds, CUTOFF) if process.status in (10, 20) else CUTOFF), 1
    )


def main(table: Path) -> None:
    space = read_space(Path(__file__).parents[1] / "solvers/minisat/parameters.txt")
    switches = {name: parameter.meta["switch"] for name, parameter in space.items()}
    command = f"minisat -verb=0 -cpu-lim={CUTOFF:.0f} {{parameters}} {{instance}}"
    template = Template(command, switches=switches)
    done = len(table.read_text().splitlines()) if table.exists() else 0
    with tempfile.TemporaryDirectory() as folder, table.open("a", newline="") as file:
        paths, writer = (
            write_formulas(Path(folder), VARIABLES, FORMULAS, seed=0),
            csv.writer(file, lineterminator="\n"),
        )
        if not done:
            writer.writerow([*space, *range(FORMULAS)])
        for config in sample(space, CONFIGURATIONS, seed=0)[max(0, done - 1) :]:
            times = [milliseconds(template.arguments(config, {"instance": path})) for path in paths]
            writer.writerow([*(config.get(name, "") for name in space), *times])
            file.flush()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    main(**vars(parser.parse_args()))
