"""Small engines, fed with seeded noise in place of an env."""

import numpy as np
import torch

from baselines.layout import Layout
from baselines.learners import get_learner
from baselines.settings.hyperparameters import Hyperparameters

FEATURES = 4
EXTRAS = {
    **{"standardise": True, "squash": True, "n_step": 2, "n_envs": 3, "depth": 3, "loss": "huber"},
    **{"reward_shift": "auto", "reward_scale": "auto", "lr_schedule": "linear"},
    **{"weight_decay": 0.3, "input_sparsity": 2.0, "exploration": "per-dimension"},
    "action_gap": 0.6,
}


def build(engine, name, n_actions, seeds, dtype=torch.float64, **changes):
    learner = get_learner(name)
    settings = Hyperparameters(
        **{"lr": 0.01, "batch_size": 7, "gamma": 0.9, "start_e": 0.5, "width": 10, "tau": 0.4}
        | {"target_update_freq": 3, "learning_starts": 10, "replay_size": 16, **changes}
    )
    order = tuple(range(len(n_actions)))[::-1]
    layout = Layout(learner.heads, FEATURES, n_actions, order, settings.hidden, (1,))
    return engine(learner, layout, settings, seeds, dtype=dtype)


def play(engine, steps):
    """Each seed has data of its own, whatever its neighbours."""
    actions, n = [], engine.settings.n_envs
    for step in steps:
        data = np.stack(
            [np.random.default_rng([s, step]).normal(size=(n, 10)) for s in engine.seeds]
        )
        actions.append(engine.act(data[..., :4], step / 100))
        ended = data[..., 9] > 0.5
        engine.learn(3 * data[..., 8], data[..., 4:8], ~ended, ended, step / 100)
    return np.array(actions)
