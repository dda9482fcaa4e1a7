"""Calls each scenario's runner as irace did, and compares the arguments, folders and costs.

Usage: python tests/irace/run_differential.py [COUNT]. It needs Rscript with irace on the PATH.
"""

import csv
import math
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

from scenarios import IN_R, write_scenario

from baselines.acband.programs.program import ProgramSearch
from baselines.acband.programs.scenario import default_of
from baselines.acband.programs.scenario_files import irace
from baselines.api.configuration import make_scenario

COUNT = 240
LEAST_SHARE_COMPARED = 0.85


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def take_calls(folder):
    """Two spellings count as one. irace keeps the blank before a comment in an instance list, and
    for AClib it writes 9e-04 where we write 0.0009."""
    text = (folder / "calls").read_text().replace(" >", ">")
    (folder / "calls").unlink()
    return Counter(re.sub(r"<(-?\d)e-04>", lambda m: f"<{int(m[1]) / 1e4}>", text).splitlines())


def lower_bound(run, cutoff):
    bound = run.get("bound", "NA")
    return float(bound) if bound != "NA" and float(bound) < cutoff else None


def check_cost(ours, run, cutoff):
    """irace's race overwrites the cost of a run that reaches a lower bound. We call it stopped."""
    if lower_bound(run, cutoff) and ours == math.inf:
        assert float(run["cost"]) >= float(run["bound"]), run
    elif run["recorded"] != "NA":
        assert ours == float(run["recorded"]), (ours, run)


def configuration(space, row):
    """irace's, which our space must allow. ConfigSpace keeps 13 decimals, and AClib's runs 15."""
    given = {name: row[name] for name in space if row[name] != "NA"}
    ours = dict(default_of(space, given))
    assert ours.keys() == given.keys(), (ours, given)
    reals = {name: float(given[name]) for name, value in ours.items() if isinstance(value, float)}
    assert all(abs(ours[name] - value) < 1e-12 for name, value in reals.items()), (ours, given)
    return ours | reals


def replay(folder):
    theirs = take_calls(folder)
    scenario = make_scenario(folder / "scenario.txt")
    command = ProgramSearch(scenario, folder / "out").command
    configurations = {row[".ID."]: row for row in rows(folder / "configurations.csv")}
    for run in rows(folder / "runs.csv"):
        cost = command(
            configuration(scenario.space, configurations[run["configuration"]]),
            scenario.instances[int(run["instanceID"]) - 1],
            lower_bound(run, command.cutoff),
            int(run["seed"]),
            SimpleNamespace(arm=int(run["configuration"]) - 1),
        )
        check_cost(cost, run, command.cutoff)
    ours = take_calls(folder)
    assert set(ours) == set(theirs), (sorted(theirs - ours)[:1], sorted(ours - theirs)[:1])


def outcome(folder, options):
    os.chdir(folder)
    try:
        if (folder / "error").exists():
            return "refused by irace"
        replay(folder)
    except (AssertionError, ValueError) as error:
        if any(name in str(error) for name in options.keys() & IN_R.keys()):
            return "refused by name"
        print(f"{folder.name}: {error!r}\n  {options}")
        return "different"
    return "not refused" if options.keys() & IN_R.keys() else "the same"


def check_that_every_option_is_known():
    script = 'cat(grep("^[.]", irace:::.irace.params.names, invert = TRUE, value = TRUE))'
    names = subprocess.check_output(["Rscript", "-e", script], text=True).split()
    assert set(names) <= {*irace.HONOURED, *irace.REFUSED, *irace.HARMLESS}


def main(root, count):
    check_that_every_option_is_known()
    scenarios = {root / str(seed): write_scenario(root / str(seed), seed) for seed in range(count)}
    plain = [folder for folder, options in scenarios.items() if not options.keys() & IN_R.keys()]
    subprocess.run(["Rscript", Path(__file__).with_name("record.R"), *plain], check=True)
    for folder in scenarios.keys() - plain:
        (folder / "calls").touch()
    warnings.simplefilter("ignore")
    counts = Counter(outcome(*each) for each in scenarios.items())
    print(dict(counts))
    assert not counts["different"] and not counts["not refused"]
    assert counts["the same"] + counts["refused by name"] >= LEAST_SHARE_COMPARED * count


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary).resolve(), int(sys.argv[1]) if sys.argv[1:] else COUNT)
