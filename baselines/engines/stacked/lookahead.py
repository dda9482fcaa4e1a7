"""The online and the target network's values where a learner's `lookahead` says."""

from __future__ import annotations

from functools import cached_property

from baselines.engines.compiled.program import Program
from baselines.engines.kernels import Kernel, fused, run
from baselines.engines.stacked.minibatch import Minibatch
from baselines.engines.stacked.networks import Networks
from baselines.engines.stacked.passes import DensePass, WidePass
from baselines.learners import Learner, QValues, Table


class LookAhead:
    """A call brings `values` up to date with the minibatch."""

    def __init__(
        self,
        learner: Learner,
        networks: Networks,
        minibatch: Minibatch,
        current: DensePass | WidePass,
        discounts: bool,
    ) -> None:
        """`current` is the pass at s. `discounts` is false if γ = 0."""
        self._minibatch = minibatch
        self._scratch = current.hidden.buffers
        seeds, _, rows, width = minibatch.next_inputs.shape
        n_heads = networks.layout.n_heads
        flat = networks.online.flat
        heads = 1 if learner.lookahead == "first-head" else n_heads
        self._rotates = learner.lookahead == "next-head" and n_heads > 1
        self._inputs = inputs = (
            flat.new_zeros((seeds, heads, rows, width)) if self._rotates else minibatch.next_inputs
        )
        self.passes: list[DensePass | WidePass] = []
        """None where the values count for nothing."""
        if discounts or self._rotates:
            for weights in (networks.online, networks.target):
                if isinstance(current, WidePass):
                    self.passes.append(WidePass(weights, inputs))
                else:  # It keeps only its table, and is over before `current` begins.
                    layers = [layer[:, :heads] for layer in weights.layers]
                    self.passes.append(DensePass(layers, inputs, current.hidden))
        blank = Table(flat.new_zeros((seeds, heads, rows, 1)))
        self.values: list[QValues] = [*self.passes] or [blank, blank]
        """The online network's, and the target network's."""

    @cached_property
    def _kernels(self) -> list[Kernel]:
        kernels = fused([kernel for values in self.passes for kernel in values.kernels])
        if len(kernels) == 1 and isinstance(kernels[0], Program):
            return [Program(kernels[0].instructions, self._scratch)]
        return kernels

    def __call__(self) -> None:
        if not self._rotates:
            run(self._kernels)
            return
        # Network m + 1 values head m's minibatch; network 1 values the last head's at s′.
        now = self._minibatch.inputs
        self._inputs[:, 1:] = now if now.shape[1] == 1 else now[:, :-1]
        self._inputs[:, 0] = self._minibatch.next_inputs[:, -1]
        run(self._kernels)
        for values in self.passes:
            values.table.copy_(values.table.roll(-1, dims=1))
