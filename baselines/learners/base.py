"""What a learner is, and the numbers that its rule sees."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol

from torch import Tensor, nn

from baselines.learners.networks import MLPHeads, Shape


class QValues(Protocol):
    """Action values [seed, head, batch, action]. Choices that a head lacks hold −1e30.

    `best` and `at` avoid building the table of a head with very many actions.
    """

    @property
    def table(self) -> Tensor: ...

    def best(self) -> Tensor:
        """The greedy actions [seed, head, batch]."""

    def at(self, action: Tensor) -> Tensor:
        """The values [seed, head, batch] of the given actions."""


@dataclass
class Table:
    """`QValues` held in full."""

    table: Tensor

    def best(self) -> Tensor:
        return self.table.argmax(-1)

    def at(self, action: Tensor) -> Tensor:
        return self.table.gather(-1, action.unsqueeze(-1)).squeeze(-1)


def double_q(*, select: QValues, value: QValues) -> Tensor:
    """The value of the action that `select` prefers (van Hasselt et al., 2016)."""
    return value.at(select.best())


@dataclass(kw_only=True)
class Batch:
    """Sampled transitions. Under `shared_batch` the head axis of the data has length 1."""

    reward: Tensor
    """[seed, head, batch]"""
    discount: Tensor
    """[seed, head, batch]: γ, or 0 where the step does not bootstrap."""
    next_online: QValues
    """The online network's values at the learner's `lookahead`."""
    next_target: QValues
    """The target network's values there."""
    state: Tensor | None = None
    """[seed, head, batch, feature]"""
    next_state: Tensor | None = None
    mixer: Mapping[str, Tensor] = field(default_factory=dict)
    """The layers of `mixer_layers`, each [seed, inputs + 1, outputs] with the bias last."""
    target_mixer: Mapping[str, Tensor] = field(default_factory=dict)


class Learner:
    """Subclass this, or a built-in learner, and override `target`, `predict` or `network`.

    The loss is the mean over the batch of (`predict` − `target`)², summed over heads and seeds.
    An annotated attribute with a plain default, such as `pessimism: float = 0.4`, is a setting.
    """

    heads: ClassVar[Literal["joint", "independent", "sequential"]] = "independent"
    """One head over all joint actions; or one a dimension, which may see the earlier choices."""
    lookahead: ClassVar[Literal["next-step", "next-head", "first-head"]] = "next-step"
    """Where head m's `next_*` values come from: head m at s′, after the greedy earlier choices;
    head m + 1 at s, and for the last head the first at s′; or only the first head, at s′."""
    shared_batch: ClassVar[bool] = False
    """Whether all heads learn from one minibatch, or each draws its own."""
    paper_preset: ClassVar[str] = "iql"
    """The paper's learner whose hyperparameters the `paper` preset gives this one."""
    search_space: ClassVar[Mapping[str, Any]] = {}
    """Ranges of its own settings, which `candid tune` adds to the paper's space."""

    def network(self, shape: Shape) -> nn.Module:
        """Return the module that gives all heads' values.

        Its `forward(state [batch, feature], choices [batch, head])` returns the values
        [batch, head, max(counts)]. Choices are integers, and head m may read `choices[:, :m]` only.
        """
        return MLPHeads(shape)

    def target(self, batch: Batch) -> Tensor:
        """Return the TD target, shaped like `predict`'s result. By default it is r + γ V(s′).

        An override in a subclass always runs. This default is bypassed by the fast engines, which
        have their own copy of it: the stacked engine in C, and that of `saql-messages` in numpy.
        So an edit to these lines shows reliably only under the setting `engine="autograd"`.
        """
        value = double_q(select=batch.next_online, value=batch.next_target)
        return batch.reward + batch.discount * value

    def predict(self, q: QValues, action: Tensor, batch: Batch) -> Tensor:
        """Return the value that is fitted to the target. Autograd differentiates it."""
        return q.at(action)

    def mixer_layers(self, n_features: int, n_heads: int) -> dict[str, tuple[int, int]]:
        """The (inputs, outputs) of further linear layers to train, by name."""
        return {}
