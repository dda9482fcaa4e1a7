"""`--help` for the commands with many flags: under headings, and with an example."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from typer.core import TyperCommand

_COMMON = "Common options"
_OTHER = "Other options"
_BENCHMARK = "dim n_actions importance_decay importances size instances test_instances option"
_PROGRAM = "step_timeout worst_return cost"
_RUNNING = "workers dry_run accept_changes time_limit checkpoint_seconds scheduler device"


def _grouped(groups: Mapping[str, str], example: str) -> type[TyperCommand]:
    """`groups` has the parameters' names, by heading."""

    class Grouped(TyperCommand):
        def format_options(self, context: Any, formatter: Any) -> None:
            parameters = {each.name: each for each in self.get_params(context)}
            arguments = [n for n, each in parameters.items() if each.param_type_name == "argument"]
            sections = {"Arguments": arguments, **{h: names.split() for h, names in groups.items()}}
            placed = {name for names in sections.values() for name in names}
            sections[_OTHER] = [name for name in parameters if name not in placed]
            for heading, names in sections.items():
                if records := [parameters[name].get_help_record(context) for name in names]:
                    with formatter.section(heading):
                        formatter.write_dl(records)

        def format_epilog(self, context: Any, formatter: Any) -> None:
            with formatter.section("Example"):
                formatter.write(f"  candid {self.name} {example}\n")

    return Grouped


HELP = {
    "train": _grouped(
        {
            _COMMON: "out benchmark preset episodes seeds",
            "Training": "steps set_ bins order first_seed eval_every metric",
            "The benchmark": _BENCHMARK,
            "A program to control": f"command space {_PROGRAM}",
            "Running": _RUNNING,
        },
        "ddqn iql saql simsdqn --dim 2 --episodes 2000 --seeds 3 --out out/paper",
    ),
    "tune": _grouped(
        {
            _COMMON: "out method runs benchmark episodes",
            "The search": "space include_start repeats holdout fresh_seeds compare_random seed",
            "AC-Band": "n0 k alpha delta budget statistic race_to",
            "Each training run": "preset steps set_ bins order",
            "The benchmark": _BENCHMARK,
            "A program to control": f"command program_space {_PROGRAM}",
            "Running": _RUNNING,
        },
        "saql --dim 2 --episodes 600 --method ac-band --runs 40 --out out/search",
    ),
    "configure": _grouped(
        {
            _COMMON: "out scenario command space instances test_instances runs seconds cutoff",
            "The program": "objective switch protocol success_codes penalty memory cpu_time "
            "deterministic",
            "The search": "method default initial repeats seed explain validate",
            "AC-Band": "n0 k alpha",
            "Running": "workers accept_changes scheduler",
        },
        "--command 'solver {instance} {parameters}' --space p.pcs \\\n"
        "      --instances train --cutoff 60 --seconds 36000 --out out/solver",
    ),
}
