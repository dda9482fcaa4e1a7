"""The greedy policy of any torch module."""

from __future__ import annotations

import copy
import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import nn

from baselines.formats.versions import Arrays, Content
from baselines.layout import Layout
from baselines.learners.networks import head_values
from baselines.policies.base import Policy, check_width, scaled_features
from baselines.problems import spaces

_VALUES_AT_ONCE = 2**22


@dataclass
class ModulePolicy(Policy):
    kind = "module"

    layout: Layout
    module: nn.Module
    centre: np.ndarray
    gain: np.ndarray
    observation_space: spaces.Description
    action_space: spaces.Description
    origin: dict[str, Any] = field(default_factory=dict)
    squash: bool = False
    recipe: dict[str, Any] = field(default_factory=dict)
    """What builds the module again: the learner's name and own settings, and the `Shape`'s."""

    def act_batch(self, features: np.ndarray, steps: np.ndarray | None = None) -> np.ndarray:
        check_width(features, self.layout.n_features)
        size = max(1, _VALUES_AT_ONCE // (self.layout.n_heads * max(self.layout.outputs)))
        blocks = [self._choose(features[i : i + size]) for i in range(0, len(features), size)]
        return self.layout.to_env_order(np.concatenate(blocks))

    @torch.no_grad()
    def _choose(self, features: np.ndarray) -> np.ndarray:
        layout = self.layout
        n = self.layout.n_features
        scaled = scaled_features(features, self.centre, self.gain, self.squash)
        scaled = scaled * layout.visible()[0, :n]
        state = torch.from_numpy(scaled).to(next(self.module.parameters()))
        choices = torch.zeros(len(state), layout.n_heads, dtype=torch.long, device=state.device)
        self.module.eval()
        for head, count in enumerate(layout.outputs):
            choices[:, head] = head_values(self.module, head, state, choices)[:, :count].argmax(-1)
        found = choices.cpu().numpy()
        return layout.split_joint(found[:, 0]) if layout.heads == "joint" else found

    def precise(self) -> ModulePolicy:
        # It stays in float32: a user's `forward` may well create such tensors.
        return dataclasses.replace(self, module=copy.deepcopy(self.module).cpu())

    def _content(self) -> tuple[Arrays, Content]:
        arrays = {f"module.{k}": v.cpu().numpy() for k, v in self.module.state_dict().items()}
        facts = {"layout": dataclasses.asdict(self.layout), "squash": self.squash}
        return {**arrays, "centre": self.centre, "gain": self.gain}, {
            **facts,
            "recipe": self.recipe,
        }
