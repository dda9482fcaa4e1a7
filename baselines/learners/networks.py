"""What a learner's network is given and must keep to, and the standard one."""

from __future__ import annotations

import copy
import math
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from baselines.layout import MISSING_ACTION, Layout
from baselines.problems.randomness import stream

ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "elu": nn.ELU, "gelu": nn.GELU, "silu": nn.SiLU}
_PROBE_ROWS = 16


@dataclass(frozen=True)
class Shape:
    """The sizes of a network, and the settings `width`, `depth`, `activation`, `layer_norm`."""

    n_features: int
    counts: tuple[int, ...]
    """The choices of each head, in the order of choosing."""
    hidden: tuple[int, ...] = (120, 84)
    activation: str = "relu"
    layer_norm: bool = False
    sequential: bool = True
    """Whether a head may read the earlier choices."""
    hidden_features: tuple[int, ...] = ()
    """Entries of the state that are always 0, because a setting hides them."""
    rng: np.random.Generator = field(default_factory=lambda: stream(0, "weights"), compare=False)
    """The run's own generator. While a network is built, torch's is seeded for the run too."""

    @classmethod
    def of(cls, layout: Layout, activation: str, layer_norm: bool, seed: int = 0) -> Shape:
        sizes = layout.n_features, layout.outputs, layout.hidden
        rest = layout.heads == "sequential", layout.hidden_features, stream(seed, "weights")
        return cls(*sizes, activation, layer_norm, *rest)

    def mlp(self, inputs: int, outputs: int | None = None) -> nn.Sequential:
        """The hidden layers that the settings ask for, and a linear one if there are `outputs`."""
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        for depth, size in enumerate(self.hidden):
            layers[f"linear_{depth}"] = nn.Linear(inputs, size)
            inputs = size
            if self.layer_norm:
                layers[f"norm_{depth}"] = nn.LayerNorm(size)
            layers[f"activation_{depth}"] = ACTIVATIONS[self.activation]()
        if outputs:
            layers[f"linear_{len(self.hidden)}"] = nn.Linear(inputs, outputs)
        return nn.Sequential(layers)


def uniform(rng: np.random.Generator, shape: tuple[int, ...], fan_in: int) -> np.ndarray:
    """PyTorch's default initialisation, from the run's own generator."""
    return rng.uniform(-1, 1, shape) / math.sqrt(max(1, fan_in))


class MLPHeads(nn.Module):
    """The standard network: an MLP a head, on the state and the earlier choices' indices."""

    choice_scale: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        n = len(shape.counts)
        kind = "sequential" if shape.sequential else "independent"
        layout = Layout(
            kind,
            shape.n_features,
            shape.counts,
            tuple(range(n)),
            shape.hidden,
            shape.hidden_features,
        )
        self._columns = [np.flatnonzero(seen[:-1]).tolist() for seen in layout.visible()]
        self.heads = nn.ModuleList(
            shape.mlp(len(columns), count)
            for columns, count in zip(self._columns, shape.counts, strict=True)
        )
        scale = torch.stack([torch.zeros(n), torch.ones(n)])
        self.register_buffer("choice_scale", scale, persistent=False)
        # In this order and these shapes, on which the released runs' curves rest.
        layers = [np.zeros((n, *size), np.float32) for size in layout.shapes]
        for head, count in enumerate(shape.counts):
            fan_ins = [len(self._columns[head]), *shape.hidden]
            views = [*(layer[head] for layer in layers[:-1]), layers[-1][head, :count]]
            for view, fan_in in zip(views, fan_ins, strict=True):
                view[:] = uniform(shape.rng, view.shape, fan_in)
        named = {name: torch.from_numpy(array) for name, array in layout.split(layers).items()}
        self.load_state_dict(named, strict=False)

    def head(self, m: int, state: Tensor, choices: Tensor) -> Tensor:
        centre, gain = self.choice_scale
        inputs = torch.cat([state, (choices - centre) * gain], dim=1)
        values = self.heads[m](inputs[:, self._columns[m]])
        padding = max(self.shape.counts) - values.shape[1]
        return nn.functional.pad(values, (0, padding), value=MISSING_ACTION) if padding else values

    def forward(self, state: Tensor, choices: Tensor) -> Tensor:
        return torch.stack([self.head(m, state, choices) for m in range(len(self.heads))], dim=1)


def is_standard(module: nn.Module, shape: Shape) -> bool:
    return type(module) is MLPHeads and module.shape == shape


def head_values(module: nn.Module, m: int, state: Tensor, choices: Tensor) -> Tensor:
    """[batch, action]. The standard network computes that head alone."""
    if type(module) is MLPHeads:
        return module.head(m, state, choices)
    return module(state, choices)[:, m]


@torch.no_grad()
def input_layers(module: nn.Module, shape: Shape) -> list[Any]:
    """The linear layers that read the state itself."""
    heads = [each for each in module.modules() if isinstance(each, MLPHeads)]
    found: list[Any] = [head[0] for each in heads for head in each.heads]  # type: ignore[index]
    state = next(module.parameters()).new_zeros((1, shape.n_features))

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        if inputs[0] is state and layer not in found:
            found.append(layer)

    linear = (each for each in module.modules() if isinstance(each, nn.Linear))
    hooks = [layer.register_forward_pre_hook(note) for layer in linear]
    module(state, state.new_zeros((1, len(shape.counts)), dtype=torch.long))
    for hook in hooks:
        hook.remove()
    if not found:
        raise ValueError("input_sparsity needs a torch.nn.Linear that takes the state as it comes")
    return found


def scale_choices(module: nn.Module, centre: np.ndarray, gain: np.ndarray) -> None:
    """Give the standard heads' earlier choices [head − 1] the units that `standardise` found."""
    for each in module.modules():
        if isinstance(each, MLPHeads) and len(each.heads) == len(centre) + 1:
            each.choice_scale[:, :-1] = torch.from_numpy(np.stack([centre, gain]))


@contextmanager
def torch_seeded(seed: int) -> Iterator[None]:
    """Seed torch's global generator on the CPU, which dropout and initialisers draw from."""
    before = torch.get_rng_state()
    torch.default_generator.manual_seed(seed)
    try:
        yield
    finally:
        torch.set_rng_state(before)


def build_network(learner: Any, shape: Shape, seed: int = 0) -> nn.Module:
    with torch_seeded(int(stream(seed, "torch").integers(2**63))):
        module = learner.network(shape)
    if not isinstance(module, nn.Module) or not list(module.parameters()):
        raise ValueError(
            f"{type(learner).__name__}.network must return a torch.nn.Module with parameters"
        )
    return module


def load_arrays(module: nn.Module, arrays: Mapping[str, np.ndarray], prefix: str) -> None:
    state = module.state_dict()
    given = {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}
    for key in sorted(state.keys() | given.keys()):
        if key not in state or key not in given or given[key].shape != (state[key].shape or (1,)):
            raise ValueError(f"{key} is missing on one side, or has another shape")
    module.load_state_dict({k: torch.tensor(a).reshape(state[k].shape) for k, a in given.items()})


@torch.no_grad()
def check_network(module: nn.Module, shape: Shape, name: str) -> None:
    """Refuse a wrong output shape, and a head whose values depend on a choice it may not see."""
    probe = copy.deepcopy(module).eval()
    n = len(shape.counts)
    with torch_seeded(0):
        # Weights that start at 0 would hide a leak until training has moved them.
        for parameter in probe.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
        state = torch.randn(_PROBE_ROWS, shape.n_features)
        counts = torch.tensor(shape.counts)
        choices = (torch.rand(_PROBE_ROWS, n) * counts).long()

    def values(chosen: Tensor) -> Tensor:
        try:
            with torch_seeded(0):
                return probe(state, chosen)
        except Exception as error:
            raise ValueError(
                f"{name}'s network fails on a state {tuple(state.shape)} and integer choices "
                f"{tuple(chosen.shape)}: {type(error).__name__}: {error}"
            ) from error

    plain = values(choices)
    expected = (_PROBE_ROWS, n, max(shape.counts))
    if getattr(plain, "shape", None) != expected:
        raise ValueError(
            f"{name}'s network gives {tuple(getattr(plain, 'shape', ()))} for {_PROBE_ROWS} rows; "
            f"it must give {expected}: [batch, head, max(counts)]"
        )
    real = torch.arange(max(shape.counts)) < counts[:, None]
    for m in range(n):
        other = choices.clone()
        other[:, m] = (other[:, m] + 1) % counts[m]
        # The margin lets pass a sum of all choices from which the later ones are taken again.
        same = torch.isclose(values(other), plain, rtol=1e-4, atol=1e-5, equal_nan=True)
        moved = (~same & real).any(-1).any(0)[: m + 1 if shape.sequential else n].nonzero()
        if len(moved):
            head = int(moved[0])
            whose = "its own choice" if head == m else f"the choice of head {m}"
            rule = "head m may read choices[:, :m] only"
            if not shape.sequential:
                rule = 'only a learner with heads = "sequential" may read choices'
            raise ValueError(
                f"in {name}'s network, head {head} sees {whose}, which it cannot know when it "
                f"acts; {rule}"
            )
