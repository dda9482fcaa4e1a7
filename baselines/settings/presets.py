"""Named settings: the paper's, our searched ones, and the rule `auto`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from baselines.formats.files import DATA
from baselines.formats.versions import PRESET
from baselines.settings.errors import unknown

PRESETS = ("paper", "tuned", "auto")
DEFAULT_EPISODES = 10_000

_SET_BY_HAND = ("onemax-ga.ddqn",)
_PAPER_KEYS = ("lr", "batch_size", "gamma", "start_e", "target_update_freq", "tau")
# Table 2 of Bordne et al. (2024).
_PAPER = {
    "ddqn": (1.00762e-4, 220, 0.934989, 0.238236, 15, 0.261362),
    "iql": (3.26799e-5, 63, 0.914793, 0.928929, 39, 0.125820),
    "saql": (7.75901e-5, 67, 0.908612, 0.460737, 12, 0.619696),
    "simsdqn": (3.08554e-4, 105, 0.969631, 0.134137, 33, 0.476515),
}


def paper_settings(learner: str) -> dict[str, Any]:
    if learner not in _PAPER:
        raise ValueError(unknown("paper_preset", learner, _PAPER))
    return dict(zip(_PAPER_KEYS, _PAPER[learner], strict=True))


def read_settings_file(path: Path) -> dict[str, Any]:
    """The flat settings of a TOML file, such as `candid tune` writes."""
    content = PRESET.read(path)
    if not content:
        raise ValueError(f"{path} holds no settings")
    return content


def preset_file(preset: str | Path, lineage: Sequence[str], benchmark: str) -> Path:
    """The file of `tuned`, of `auto`, or the user's own. `lineage` names a learner's classes."""
    if preset == "auto":
        return DATA / "presets" / "auto.toml"
    if preset != "tuned":
        if not Path(preset).is_file():
            raise ValueError(
                f"the preset is {str(preset)!r}; it must be auto, paper, tuned or a TOML file"
            )
        return Path(preset)
    files = {path.stem: path for path in (DATA / "presets").glob("*.toml")}
    searched = sorted(stem for stem in files if "." in stem)
    stems = *(f"{benchmark}.{name}" for name in lineage), benchmark, f"{benchmark}.saql"
    path = next((files[stem] for stem in stems if stem in files), None)
    if path is None or path.stem == "auto":
        raise ValueError(
            f"there is no tuned preset for {lineage[0]} on {benchmark}; use the preset auto, or "
            f"make one with `candid tune`. These exist: {', '.join(searched)}"
        )
    return path


def was_searched(learner: str, benchmark: str) -> bool:
    path = DATA / "presets" / f"{benchmark}.{learner}.toml"
    return path.is_file() and path.stem not in _SET_BY_HAND
