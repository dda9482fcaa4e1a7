"""The rules that every engine keeps."""

import numpy as np
import pytest
from engine_play import build, play

from baselines import make_settings
from baselines.engines import AutogradEngine, StackedEngine
from baselines.engines.stacked.engine import unsupported_settings
from baselines.methods.registry import find_method
from baselines.problems.problem import Problem
from baselines.settings.hyperparameters import Hyperparameters
from baselines.settings.presets import paper_settings


@pytest.mark.parametrize("kind", [AutogradEngine, StackedEngine])
def test_after_the_warm_up_the_target_moves_by_tau_every_target_update_freq_steps(kind):
    engine = build(kind, "saql", (3, 2), [0], learning_starts=10, target_update_freq=4, tau=0.25)

    def weights(network):
        return engine.export(0)[f"{network}.network.heads.0.linear_0.weight"].copy()

    moved_at = []
    for step in range(1, 22):
        before = weights("target")
        play(engine, [step])
        if not np.array_equal(weights("target"), before):
            moved_at.append(step)
            np.testing.assert_allclose(weights("target"), 0.75 * before + 0.25 * weights("online"))
    assert moved_at == [12, 16, 20]


def test_the_stacked_engine_refuses_a_setting_that_it_has_never_heard_of():
    class WithDropout(Hyperparameters):
        dropout: float = 0.0

    paper = paper_settings("saql")
    assert unsupported_settings(WithDropout(**paper, action_gap=0.5)) == []
    assert unsupported_settings(WithDropout(**paper, dropout=0.1)) == ["dropout"]


def test_a_stored_run_goes_on_hiding_the_inputs_that_it_hid():
    settings = make_settings("iql", {"dim": 2}, hide_previous_action=True)
    with Problem.of(settings) as problem:
        for prepared, hidden in (({}, (4, 5)), ({"hidden_features": [0, 4]}, (0, 4))):
            trainer = find_method("iql").start(settings, [0], problem, "cpu", prepared)
            assert trainer.engine.layout.hidden_features == hidden
