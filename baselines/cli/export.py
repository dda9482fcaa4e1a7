"""`candid export` and `candid header`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option


def export(
    policy: Annotated[Path, Argument(help="A policy file, or a folder that holds exactly one.")],
    out: Annotated[Path, Option(help="The file to write, such as policy.h.")],
    to: Annotated[str | None, Option(help="c or onnx.  [default: as --out ends]")] = None,
    method: Annotated[
        str | None, Option(help="In a folder of runs: the method whose policy to take.")
    ] = None,
    seed: Annotated[int | None, Option(min=0, help="In a folder of runs: its seed.")] = None,
    prefix: Annotated[str, Option(help="What a header's names begin with.")] = "policy",
) -> None:
    """Write a policy as a C header or an ONNX model, with its scaling inside."""
    from baselines.policies import export as exporting
    from baselines.policies.loading import select

    path = select(policy, method, seed)
    typer.echo(f"Wrote {exporting.export(path, out, to, prefix)} from {path}.")


def header(
    out: Annotated[Path, Option(help="The file to write, or its folder.")] = Path("candid.h"),
) -> None:
    """Write candid.h, through which a C or C++ solver is controlled."""
    from baselines.formats.files import write_atomically
    from dacbench_candid.external import HEADER

    path = out / HEADER.name if out.is_dir() else out
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, HEADER.read_bytes())
    typer.echo(f"Wrote {path}.")
