"""A gradient step on the chosen actions' values as one compiled program, a head at a time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from baselines.engines.compiled.program import Operation, Program
from baselines.engines.kernels import fused
from baselines.engines.stacked.adam import CompiledAdam
from baselines.engines.stacked.lookahead import LookAhead
from baselines.engines.stacked.minibatch import Minibatch
from baselines.engines.stacked.networks import Networks
from baselines.engines.stacked.passes import DensePass, WidePass
from baselines.settings.hyperparameters import Hyperparameters


@dataclass(frozen=True)
class Descent:
    """A compiled gradient step. Its methods return None if the kernels cannot do a part."""

    networks: Networks
    minibatch: Minibatch
    current: DensePass
    adam: CompiledAdam
    settings: Hyperparameters

    def by_default_rule(self, ahead: LookAhead) -> Program | None:
        """The whole update, with the passes at s′ and the target r + γ V(s′)."""
        rule = [self.minibatch.reward[..., None], self.minibatch.discount[..., None]]
        return self._compile(ahead.passes, rule + [values.table for values in ahead.values])

    def towards(self, target: Tensor) -> Program | None:
        """The step towards what `target` [seed, head, batch, 1] holds at the time."""
        return self._compile([], [target, *[torch.zeros_like(target)] * 3])

    def _compile(
        self, before: Sequence[DensePass | WidePass], rule: list[Tensor]
    ) -> Program | None:
        """`rule` holds a reward, a discount, and the online and target values at s′."""
        current = self.current
        settings = self.settings
        bound, factor = (1, 1) if settings.loss == "huber" else (math.inf, 2)
        slope = Program.of(
            Operation.SLOPE,
            torch.tensor([[[[bound, factor, settings.action_gap]]]], dtype=torch.float32),
            *(current.table, self.minibatch.actions[..., None], *rule, current.slope),
        )
        passes = [*before, current]
        forward = [kernel for values in passes for kernel in values.kernels]
        whole, *rest = fused([*forward, slope, *current.backward_kernels, *self.adam.by_layer])
        if rest or not isinstance(whole, Program):
            return None
        scratch = [*current.hidden.buffers, *current.hidden.deltas, self.networks.gradient.flat]
        return Program(whole.instructions, scratch + [current.slope] + [p.table for p in passes])
