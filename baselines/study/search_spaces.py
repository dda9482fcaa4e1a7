"""The hyperparameter spaces that `candid tune` searches."""

from __future__ import annotations

import json
from pathlib import Path

import yaml
from ConfigSpace import Categorical, ConfigurationSpace, Float, Integer

from baselines.config import Hyperparameters
from baselines.files import shipped_name
from baselines.messages import describe_error, unknown


def paper_space() -> ConfigurationSpace:
    """The space of Bordne et al. (2024)."""
    space = ConfigurationSpace(name="paper")
    space.add(
        Float("lr", (1e-5, 0.1), log=True),
        Integer("batch_size", (16, 256), log=True),
        Integer("target_update_freq", (10, 100), log=True),
        Float("tau", (0.1, 1.0)),
        Float("gamma", (0.9, 1.0)),
        Float("start_e", (0.01, 1.0)),
    )
    return space


def wide_space() -> ConfigurationSpace:
    """The paper's space with every γ, and the settings that the paper held fixed."""
    space = ConfigurationSpace(name="wide")
    space.add(parameter for name, parameter in paper_space().items() if name != "gamma")
    space.add(
        Float("gamma", (0.0, 1.0)),
        Categorical("standardise", [False, True]),
        Categorical("lr_schedule", ["constant", "linear"]),
        Integer("update_every", (1, 8), log=True),
        Integer("replay_size", (2_500, 100_000), log=True),
        Categorical("exploration", ["joint", "per-dimension"]),
        Categorical("hide_previous_action", [False, True]),
        Integer("width", (32, 256), log=True),
    )
    return space


def load_space(source: str | Path) -> ConfigurationSpace:
    """`paper`, `wide`, or a ConfigSpace file in JSON or YAML."""
    if shipped := shipped_name(source, ("paper", "wide")):
        return paper_space() if shipped == "paper" else wide_space()
    path = Path(source)
    if not path.is_file():
        raise ValueError(f"the space is {str(source)!r}; it must be paper, wide or a file")
    try:
        read = json.loads if path.suffix.casefold() == ".json" else yaml.safe_load
        space = ConfigurationSpace.from_serialized_dict(read(path.read_bytes()) or {})
    except Exception as error:  # ConfigSpace raises whatever its decoders run into.
        raise ValueError(f"{path} is not a ConfigSpace file: {describe_error(error)}") from None
    for name in space:
        if name not in Hyperparameters.model_fields:
            raise ValueError(f"{path}: " + unknown("setting", name, Hyperparameters.model_fields))
    if not len(space):
        raise ValueError(f"{path} has no hyperparameters")
    return space
