"""The scenario files of irace and of SMAC and AClib. They are parsed, and never run."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

from baselines.acband.programs.scenario import Scenario
from baselines.acband.programs.scenario_files import irace, smac
from baselines.formats.text import read_text


def read_scenario(path: str | Path, **fields: Any) -> Scenario:
    """An option that changes what is run or minimised is honoured, or else refused.

    Args:
        fields: Those of `Scenario`, in place of the file's. What they replace is not read.
    """
    path = Path(path).expanduser()
    text = read_text(path)
    tool = smac if smac.is_its_scenario(text) else irace
    try:
        options = tool.parse(text, path.parent.absolute())
        scenario = Scenario(**{**tool.scenario_fields(options, fields), **fields})
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
    if unread := options.unread():
        warnings.warn(
            f"{path}: these options only steer the search or the logs of its own tool, and have "
            f"no effect here: {', '.join(unread)}",
            stacklevel=2,
        )
    return scenario
