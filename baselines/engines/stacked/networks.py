"""All heads of all seeds as one flat buffer, with Adam's moments and the target network."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from baselines.engines.stacked.search import ByteArgmax
from baselines.layout import MISSING_ACTION, Layout
from baselines.settings.hyperparameters import Hyperparameters

# With every seed's row a whole number of SIMD registers, Adam rounds all seeds alike.
_ALIGNMENT = 64


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


class Weights:
    """A buffer [seed, parameter] and its views: `layers` [seed, head, ·, ·] and `mixer`."""

    def __init__(
        self,
        layout: Layout,
        mixer_layers: Mapping[str, tuple[int, int]],
        like: Tensor,
        missing: float = 0,
    ) -> None:
        """`like` is [seed]. `missing` is the bias of the actions that pad a head."""
        self._layout = layout
        self._missing = missing
        shapes: list[tuple[int, ...]] = [(layout.n_heads, *shape) for shape in layout.shapes]
        shapes += [(inputs + 1, outputs) for inputs, outputs in mixer_layers.values()]
        self.flat = like.new_zeros((len(like), sum(_aligned(math.prod(s)) for s in shapes)))
        views = []
        start = 0
        for shape in shapes:
            views.append(self.flat[:, start : start + math.prod(shape)].unflatten(1, shape))
            start += _aligned(math.prod(shape))
        self.layers = views[: len(layout.shapes)]
        self.mixer = dict(zip(mixer_layers, views[len(layout.shapes) :], strict=True))

    @cached_property
    def search(self) -> ByteArgmax:
        return ByteArgmax(self.layers[-1])

    def named(self, index: int) -> dict[str, np.ndarray]:
        """One seed's arrays, as the autograd engine's modules name them."""
        heads = self._layout.split([layer[index].cpu().numpy() for layer in self.layers])
        mixer = {f"mixer.{name}": layer[index].cpu().numpy() for name, layer in self.mixer.items()}
        return {f"network.{name}": array for name, array in heads.items()} | mixer

    def load(self, index: int, named: Mapping[str, np.ndarray]) -> None:
        heads = {name.removeprefix("network."): array for name, array in named.items()}
        arrays = [
            *self._layout.join(heads, self._missing),
            *(named[f"mixer.{n}"] for n in self.mixer),
        ]
        for view, array in zip([*self.layers, *self.mixer.values()], arrays, strict=True):
            view[index] = torch.from_numpy(array)
        self.changed()

    def changed(self, actions: Tensor | None = None) -> None:
        """Call it after writing. `actions` masks the last layer's rows, if not all have changed."""
        if "search" in vars(self):
            self.search.outdate(actions)


class Networks:
    def __init__(
        self,
        layout: Layout,
        mixer_layers: Mapping[str, tuple[int, int]],
        n_seeds: int,
        device: torch.device,
        dtype: torch.dtype,
    ) -> None:
        self.layout = layout
        like = torch.zeros(n_seeds, device=device, dtype=dtype)
        self.online, self.target = (
            Weights(layout, mixer_layers, like, MISSING_ACTION) for _ in range(2)
        )
        self.gradient, self.first_moment, self.second_moment = (
            Weights(layout, mixer_layers, like) for _ in range(3)
        )
        last = self.online.layers[-1]
        self.trained = torch.zeros_like(last[..., 0], dtype=torch.bool)
        """[seed, head, action]: `WideAdam` keeps it true wherever the moments may not be 0."""
        outputs = enumerate(layout.outputs)
        self._padding = [last[:, head, n:, -1] for head, n in outputs if n < last.shape[2]]

    def regularise(self, settings: Hyperparameters, lr: float) -> None:
        """What follows Adam's step."""
        if settings.weight_decay:
            for biases in self._padding:
                biases.fill_(MISSING_ACTION)
        if settings.input_sparsity:
            inputs = self.online.layers[0][:, :, :-1]
            norms = inputs.norm(dim=-1, keepdim=True).clamp_min_(1e-30)
            inputs.mul_((1 - lr * settings.input_sparsity / norms).clamp_min_(0))

    def saved(self) -> dict[str, Weights]:
        """What a checkpoint holds, by the prefix of its arrays' names."""
        return {
            "online.": self.online,
            "target.": self.target,
            "optimiser.exp_avg.": self.first_moment,
            "optimiser.exp_avg_sq.": self.second_moment,
        }

    def restore(self, index: int, arrays: Mapping[str, np.ndarray]) -> None:
        for prefix, weights in self.saved().items():
            # The other engine has no moments before its first update.
            if named := {
                k.removeprefix(prefix): a for k, a in arrays.items() if k.startswith(prefix)
            }:
                weights.load(index, named)
        first, second = (m.layers[-1][index] for m in (self.first_moment, self.second_moment))
        self.trained[index] = first.any(-1) | second.any(-1)
