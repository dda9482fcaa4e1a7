"""Files of configurations to begin with."""

from __future__ import annotations

import json
import shlex
from pathlib import Path
from typing import Any

from ConfigSpace import ConfigurationSpace

from baselines.acband.programs.scenario import default_of
from baselines.formats.text import COMMENT_ANYWHERE, at_line, content_lines, read_text


def read_configurations(path: Path, space: ConfigurationSpace) -> list[dict[str, Any]]:
    """Read `incumbent.json`, or irace's table with names on top and NA where inactive."""
    text = read_text(path)
    if path.suffix.casefold() == ".json":
        content = json.loads(text)
        if not (isinstance(content, dict) and isinstance(content.get("configuration"), dict)):
            raise ValueError(f"{path} has no configuration")
        return [dict(default_of(space, content["configuration"]))]
    names: list[str] = []
    configurations = []
    try:
        for number, line in content_lines(text, COMMENT_ANYWHERE):
            with at_line(number, line):
                cells = shlex.split(line)
                if not names:
                    names = cells
                    continue
                if len(cells) not in (len(names), len(names) + 1):  # R writes a row's name first.
                    raise ValueError(f"it has {len(cells)} values for {len(names)} parameters")
                values = zip(names, cells[-len(names) :], strict=True)
                given = {name: cell for name, cell in values if cell not in ("NA", "<NA>")}
                configurations.append(dict(default_of(space, given)))
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
    if not configurations:
        raise ValueError(f"{path} holds no configurations")
    return configurations
