"""What turns a learner into updates: the autograd engine, and its fast twin for standard heads."""

from __future__ import annotations

from baselines.engines.autograd import AutogradEngine
from baselines.engines.base import Engine
from baselines.engines.messages import MessageEngine
from baselines.engines.stacked.engine import StackedEngine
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

__all__ = ["AutogradEngine", "Engine", "StackedEngine", "choose_engine"]


def choose_engine(
    learner: Learner, layout: Layout, settings: RunSettings, device: str = "cpu"
) -> type[Engine]:
    """The stacked engine if it can run this, else the other. Refuses a faulty network."""
    hyper = settings.hyperparameters
    shape = Shape.of(layout, hyper.activation, hyper.layer_norm)
    network = build_network(learner, shape)
    if not is_standard(network, shape):
        check_network(network, shape, type(learner).__name__)
        if hyper.input_sparsity:
            input_layers(network, shape)
    lacking = StackedEngine.lacks(network, shape, hyper)
    if lacking and settings.engine == "stacked":
        raise ValueError(f"the stacked engine cannot run {', '.join(lacking)}; set engine = auto")
    if settings.engine == "auto" and MessageEngine.runs(learner, hyper, device):
        return MessageEngine
    return AutogradEngine if lacking or settings.engine == "autograd" else StackedEngine
