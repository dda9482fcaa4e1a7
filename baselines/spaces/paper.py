"""The Q-learners' usual search space."""

from ConfigSpace import ConfigurationSpace, Float, Integer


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
