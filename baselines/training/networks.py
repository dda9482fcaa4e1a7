"""All heads of all seeds as one flat buffer, with Adam and the target network."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from baselines.training.layout import Layout
from baselines.training.randomness import stream

MISSING_ACTION = -1e30
"""The bias of an action that only pads a head. Finite, so that averaging weights is safe."""

# With every seed's row a whole number of SIMD registers, Adam rounds all seeds alike.
_ALIGNMENT = 64


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


class Weights:
    """A buffer [seed, parameter] and its views: `layers` [seed, head, ·, ·] and `mixer`."""

    def __init__(self, flat: Tensor, shapes: Sequence[tuple[int, ...]], mixer: Sequence[str]):
        self.flat = flat
        views, start = [], 0
        for shape in shapes:
            views.append(flat[:, start : start + math.prod(shape)].unflatten(1, shape))
            start += _aligned(math.prod(shape))
        n_layers = len(views) - len(mixer)
        self.layers = views[:n_layers]
        self.mixer = dict(zip(mixer, views[n_layers:], strict=True))


class Networks:
    def __init__(
        self,
        layout: Layout,
        mixer_layers: Mapping[str, tuple[int, int]],
        seeds: Sequence[int],
        device: torch.device,
        dtype: torch.dtype,
    ) -> None:
        self.layout = layout
        shapes: list[tuple[int, ...]] = [(layout.n_heads, *shape) for shape in layout.shapes]
        shapes += [(inputs + 1, outputs) for inputs, outputs in mixer_layers.values()]
        size = sum(_aligned(math.prod(shape)) for shape in shapes)

        def zeros() -> Tensor:
            return torch.zeros(len(seeds), size, device=device, dtype=dtype)

        self.online, self.target, self.gradient = (
            Weights(zeros(), shapes, list(mixer_layers)) for _ in range(3)
        )
        self.first_moment, self.second_moment = zeros(), zeros()
        self._count = torch.zeros((), device=device)
        self.updates = 0
        for index, seed in enumerate(seeds):
            self._initialise(index, stream(seed, "weights"))
        self.target.flat.copy_(self.online.flat)

    def _initialise(self, index: int, rng: np.random.Generator) -> None:
        """PyTorch's default, uniform in ±1/√fan-in, with each head's true fan-in."""

        def fill(view: Tensor, fan_in: int) -> None:
            values = rng.uniform(-1, 1, tuple(view.shape)) / math.sqrt(max(1, fan_in))
            view.copy_(torch.from_numpy(values))

        first, *middle, last = (layer[index] for layer in self.online.layers)
        visible = self.layout.visible()
        for head, outputs in enumerate(self.layout.outputs):
            fill(first[head], int(visible[head].sum()) - 1)
            first[head, np.flatnonzero(~visible[head]).tolist()] = 0
            for layer in middle:
                fill(layer[head], layer.shape[1] - 1)
            fill(last[head, :outputs], last.shape[2] - 1)
            last[head, outputs:, -1] = MISSING_ACTION
        for layer in self.online.mixer.values():
            fill(layer[index], layer.shape[1] - 1)

    def adam_step(self, lr: float) -> None:
        self.updates += 1
        # The kernel behind torch.optim.Adam(fused=True), whose Python costs more than the step.
        torch._fused_adam_(
            [self.online.flat],
            [self.gradient.flat],
            [self.first_moment],
            [self.second_moment],
            [],
            [self._count.fill_(self.updates)],
            lr=lr,
            beta1=0.9,
            beta2=0.999,
            weight_decay=0.0,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )

    def move_target(self, tau: float) -> None:
        self.target.flat.lerp_(self.online.flat, tau)

    def buffers(self) -> dict[str, Tensor]:
        """What a checkpoint holds, each [seed, parameter]."""
        return {
            "online": self.online.flat,
            "target": self.target.flat,
            "first_moment": self.first_moment,
            "second_moment": self.second_moment,
        }
