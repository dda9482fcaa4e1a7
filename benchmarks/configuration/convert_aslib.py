"""Makes the tables that aslib.py reads. Needs the `compare` extra.

Usage: python benchmarks/configuration/convert_aslib.py ASLIB_DATA FOLDER, where ASLIB_DATA is a
clone of github.com/coseal/aslib_data.
"""

import sys
from pathlib import Path

import arff
import pandas as pd
from aslib import SCENARIOS
from ruamel.yaml import YAML


def runtimes(scenario: Path) -> pd.DataFrame:
    """Instances × solvers, as means over repetitions. A failure holds the cutoff."""
    description = YAML(typ="safe").load(scenario / "description.txt")
    cutoff = description["algorithm_cutoff_time"]
    content = arff.loads((scenario / "algorithm_runs.arff").read_text(encoding="utf-8"))
    runs = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
    measured = runs[description["performance_measures"][0]]
    runs["seconds"] = measured.where(runs["runstatus"] == "ok", cutoff).clip(upper=cutoff)
    return runs.pivot_table("seconds", "instance_id", "algorithm")


def main(source: str, folder: str) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name in SCENARIOS:
        runtimes(Path(source, name)).to_csv(Path(folder, f"{name}.csv"))


if __name__ == "__main__":
    main(*sys.argv[1:])
