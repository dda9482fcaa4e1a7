"""What turns a learner into updates: the autograd engine, and its fast twin for standard heads."""

from __future__ import annotations

from baselines.engines.autograd import AutogradEngine
from baselines.engines.base import Engine
from baselines.engines.messages import MessageEngine
from baselines.engines.stacked.engine import StackedEngine, unsupported_settings
from baselines.layout import Layout
from baselines.learners import Learner
from baselines.learners.networks import (
    Shape,
    build_network,
    check_network,
    input_layers,
    is_standard,
)
from baselines.settings.config import RunSettings
from baselines.settings.hyperparameters import Hyperparameters

__all__ = ["AutogradEngine", "Engine", "StackedEngine", "choose_engine"]


def choose_engine(
    learner: Learner, layout: Layout, settings: RunSettings, device: str = "cpu"
) -> type[Engine]:
    """The stacked engine if it can run this, else the other. Refuses a faulty network."""
    hyper = settings.hyperparameters
    lacking = _lacking_in_stacked(learner, layout, hyper)
    if lacking and settings.engine == "stacked":
        raise ValueError(f"the stacked engine cannot run {', '.join(lacking)}; set engine = auto")
    if settings.engine == "auto" and MessageEngine.runs(learner, hyper, device):
        return MessageEngine
    return AutogradEngine if lacking or settings.engine == "autograd" else StackedEngine


def _lacking_in_stacked(learner: Learner, layout: Layout, hyper: Hyperparameters) -> list[str]:
    if type(learner).network is Learner.network:  # Building it would be most of a large plan.
        return unsupported_settings(hyper)
    shape = Shape.of(layout, hyper.activation, hyper.layer_norm)
    network = build_network(learner, shape)
    if not is_standard(network, shape):
        check_network(network, shape, type(learner).__name__)
        if hyper.input_sparsity:
            input_layers(network, shape)
    return StackedEngine.lacks(network, shape, hyper)
