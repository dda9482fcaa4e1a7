"""The hyperparameter spaces that `candid tune` searches."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ConfigSpace import Categorical, ConfigurationSpace, Float, Integer

from baselines.acband import read_space
from baselines.formats.files import shipped_name
from baselines.settings.errors import unknown
from baselines.settings.hyperparameters import Hyperparameters
from baselines.spaces.paper import paper_space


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
        Float("weight_decay", (1e-4, 0.3), log=True),
        Float("input_sparsity", (1e-3, 2.0), log=True),
    )
    return space


def load_space(
    source: str | Path | ConfigurationSpace, own_settings: Iterable[str] = ()
) -> ConfigurationSpace:
    """Return `paper`, `wide`, or the user's space over the common and the learner's settings."""
    if isinstance(source, ConfigurationSpace):
        space = source
        where = "the space"
    elif not isinstance(source, str | Path):
        raise ValueError("the space must be paper, wide, a file or a ConfigurationSpace")
    elif shipped := shipped_name(source, ("paper", "wide")):
        return paper_space() if shipped == "paper" else wide_space()
    elif Path(source).is_file():
        space = read_space(source)
        where = str(source)
    else:
        raise ValueError(f"the space is {str(source)!r}; it must be paper, wide or a file")
    known = [*Hyperparameters.model_fields, *own_settings]
    for name in space:
        if name not in known:
            raise ValueError(f"{where}: " + unknown("setting", name, known))
    return space
