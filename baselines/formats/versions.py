"""Each format that we define: its present version, and how it is read and written."""

from __future__ import annotations

import gzip
import hashlib
import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
import tomli
import tomli_w

from baselines.formats import migrations, old_settings
from baselines.formats.files import retry, write_atomically

Content = dict[str, Any]
Arrays = dict[str, np.ndarray]


class DamagedFileError(ValueError):
    """A file of ours is cut short or altered."""


@dataclass(frozen=True)
class Format:
    name: str
    steps: Sequence[Callable[..., Content]] = ()
    """The migrations from version 1 to 2, from 2 to 3, and so on."""

    @property
    def version(self) -> int:
        return len(self.steps) + 1

    def stamp(self, content: Mapping[str, Any]) -> Content:
        rest = {key: value for key, value in content.items() if key != "format_version"}
        return {"format_version": self.version, **rest}

    def version_of(self, content: Mapping[str, Any], path: Path | str) -> int:
        found = content.get("format_version", self.version)
        if str(found) not in map(str, range(1, self.version + 1)):
            raise ValueError(
                f"{path} has format version {found!r}, and this dacbench-candid reads a "
                f"{self.name} up to version {self.version}; upgrade it"
            )
        return int(found)

    def upgrade(self, content: Content, path: Path | str, *context: Any) -> Content:
        """Return the content as the present version would have written it."""
        for step in self.steps[self.version_of(content, path) - 1 :]:
            content = step(content, *context)
        return self.stamp(content)


class JsonFormat(Format):
    """A file whose name ends in .gz is compressed."""

    def write(self, path: Path, content: Mapping[str, Any]) -> None:
        data = json.dumps(self.stamp(content)).encode() + b"\n"
        write_atomically(path, gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)

    def read(self, path: Path) -> Content:
        try:
            data = retry(path.read_bytes)
            content = json.loads(gzip.decompress(data) if path.suffix == ".gz" else data)
        except (ValueError, RecursionError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DamagedFileError(f"{path} is damaged: {error}") from None
        if not isinstance(content, dict) or "format_version" not in content:
            raise DamagedFileError(f"{path} is not a file of dacbench-candid")
        return self.upgrade(content, path)


class TomlFormat(Format):
    """A file that users write; it may leave its format version out."""

    def write(self, path: Path, content: Mapping[str, Any]) -> None:
        write_atomically(path, tomli_w.dumps(self.stamp(content)))

    def read(self, path: Path) -> Content:
        try:
            content = tomli.loads(path.read_text(encoding="utf-8-sig"))
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8, which TOML requires; save it so") from None
        except tomli.TOMLDecodeError as error:
            raise ValueError(f"{path}: {error}") from None
        except RecursionError:
            raise ValueError(f"{path}: its lists or tables are nested too deeply") from None
        content = self.upgrade(content, path)
        del content["format_version"]
        return content


class ArraysFormat(Format):
    """A safetensors file with JSON facts, and a checksum over both."""

    def write(self, path: Path, arrays: Mapping[str, np.ndarray], facts: Mapping[str, Any]) -> None:
        dense = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        text = json.dumps(self.stamp(facts))
        metadata = {"facts": text, "sha256": _digest(dense, text)}
        write_atomically(path, safetensors.numpy.save(dense, metadata))

    def read_stored(self, path: Path) -> tuple[Arrays, Content]:
        """The file as it is, in whichever version, for `upgrade_arrays`."""

        def read() -> tuple[Arrays, dict[str, str]]:
            path.open("rb").close()  # safetensors' own errors carry no errno.
            with safetensors.safe_open(path, "np") as file:
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                return arrays, file.metadata() or {}

        try:
            arrays, metadata = retry(read)
        except safetensors.SafetensorError as error:
            raise DamagedFileError(f"{path} is damaged: {error}") from None
        if metadata.get("sha256") != _digest(arrays, metadata.get("facts", "")):
            raise DamagedFileError(f"{path} is damaged: its checksum does not match")
        facts = json.loads(metadata["facts"])
        self.version_of(facts, path)
        return arrays, facts

    def upgrade_arrays(
        self, arrays: Arrays, facts: Content, *context: Any
    ) -> tuple[Arrays, Content]:
        content = self.upgrade({**facts, "arrays": arrays}, f"the {self.name}", *context)
        return content.pop("arrays"), content

    def read(self, path: Path) -> tuple[Arrays, Content]:
        return self.upgrade_arrays(*self.read_stored(path))


def _digest(arrays: Mapping[str, np.ndarray], text: str) -> str:
    digest = hashlib.sha256(text.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype}{array.shape}".encode())
        digest.update(array.data)
    return digest.hexdigest()


CHECKPOINT = ArraysFormat("checkpoint", [migrations.name_checkpoint_arrays])
# Version 3 adds kinds, continuous actions and names, 4 formulas, and 5 further kinds.
POLICY = ArraysFormat("policy", [migrations.give_policy_a_kind, dict, dict, dict])
RESULT = JsonFormat("result", [migrations.name_the_engine])
JOURNAL = Format(
    "journal",
    [
        migrations.tell_accidents_from_failures,
        migrations.settle_accidents,
        migrations.leave_the_fingerprint_open,
        migrations.open_the_probes,
    ],
)
DESCRIPTION = JsonFormat("run description", [old_settings.state_every_setting])
PROGRESS = JsonFormat("progress file")
FIGURE = JsonFormat("figure layout")
EXPORT = JsonFormat("results file", [old_settings.state_every_exported_setting])
INCUMBENT = JsonFormat("incumbent")
# Version 2 adds a benchmark's `task` and `also`.
STUDY = TomlFormat("study file", [dict])
PRESET = TomlFormat("settings file")
