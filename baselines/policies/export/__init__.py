"""A policy as a C header, or as an ONNX model."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from baselines.formats.files import write_atomically
from baselines.policies.export.kinds import check_kind
from baselines.policies.loading import load

FORMATS = {"c": (".h", ".hpp"), "onnx": (".onnx",)}


def export(policy: Any, out: str | Path, to: str | None = None, prefix: str = "policy") -> Path:
    """Write a policy, or its file or folder, for use without Python.

    Args:
        to: "c" or "onnx". By default as the name of `out` ends.
        prefix: What a header's names begin with, so that one program can hold several.
    """
    path = Path(out)
    by_suffix = [name for name, suffixes in FORMATS.items() if path.suffix.lower() in suffixes]
    wanted = to.casefold() if to else next(iter(by_suffix), None)
    if wanted not in FORMATS:
        raise ValueError(f"the format is {to or path.suffix!r}; give --to c or --to onnx")
    if path.suffix == ".safetensors" or path.is_dir():
        raise ValueError(f"{path} is a policy's file or a folder; name a file such as policy.h")
    if isinstance(policy, str | Path):
        policy = load(policy)
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", prefix):
        raise ValueError(f"the prefix is {prefix!r}; it must be a name in C")
    if (wanted, policy.kind) != ("c", "rule"):
        check_kind(policy)
    if wanted == "c":
        from baselines.policies.export.c import header

        content = header(policy, prefix).encode()
    else:
        from baselines.policies.export.onnx import model

        content = model(policy).SerializeToString()
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)
    return path
