"""Writing files so that a crash never leaves half of one, and reading versioned formats."""

from __future__ import annotations

import hashlib
import json
import os
import re
import uuid
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
import tomli

FORMAT_VERSION = 1
DATA = Path(__file__).parent / "data"
"""Shipped presets, studies and results."""


class DamagedFileError(ValueError):
    """A file of ours is cut short or altered."""


def safe_name(text: str) -> str:
    """A file name made of any text."""
    return re.sub(r"[^\w-]", "_", text)[:150]


def shipped_name(source: str | Path, names: Collection[str], folder: Path = Path()) -> str | None:
    """The one of our `names` that the text spells, in any letter case, unless it names a file."""
    if not isinstance(source, str):
        return None
    name = source.strip().casefold()
    return name if name in names and (name == source or not (folder / source).is_file()) else None


def write_atomically(path: Path, data: bytes | str) -> None:
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        with scratch.open("wb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_version(content: Mapping[str, Any], path: Path) -> None:
    version = content.get("format_version", FORMAT_VERSION)
    if version not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise ValueError(
            f"{path} has format version {version!r}, and this dacbench-candid reads version "
            f"{FORMAT_VERSION}; upgrade it"
        )


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_atomically(path, json.dumps({"format_version": FORMAT_VERSION, **content}) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise DamagedFileError(f"{path} is damaged: {error}") from None
    if not isinstance(content, dict) or "format_version" not in content:
        raise DamagedFileError(f"{path} is not a file of dacbench-candid")
    check_version(content, path)
    return content


def read_toml(path: Path) -> dict[str, Any]:
    """A file that users write; it may leave its format version out."""
    try:
        content = tomli.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8, which TOML requires; save it as UTF-8") from None
    except tomli.TOMLDecodeError as error:
        raise ValueError(f"{path}: {error}") from None
    check_version(content, path)
    content.pop("format_version", None)
    return content


def _digest(arrays: Mapping[str, np.ndarray], text: str) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode())
        digest.update(array.data)
    return digest.hexdigest()


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray], facts: Mapping[str, Any]) -> None:
    """A safetensors file with JSON facts and a checksum over both."""
    dense = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    text = json.dumps({"format_version": FORMAT_VERSION, **facts})
    metadata = {"facts": text, "sha256": _digest(dense, text)}
    write_atomically(path, safetensors.numpy.save(dense, metadata))


def read_arrays(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    try:
        with safetensors.safe_open(path, "np") as file:
            metadata = file.metadata() or {}
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise DamagedFileError(f"{path} is damaged: {error}") from None
    if metadata.get("sha256") != _digest(arrays, metadata.get("facts", "")):
        raise DamagedFileError(f"{path} is damaged: its checksum does not match")
    facts = json.loads(metadata["facts"])
    check_version(facts, path)
    return arrays, facts
