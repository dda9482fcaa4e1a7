"""examples/paper_learners.py against the autograd engine."""

import numpy as np
import paper_learners as plain
import pytest
import torch

from baselines.engines import AutogradEngine
from baselines.layout import Layout
from baselines.learners import get_learner
from baselines.problems.randomness import Uniforms
from baselines.settings.hyperparameters import Hyperparameters
from baselines.settings.presets import paper_settings
from dacbench_candid import PiecewiseLinearBenchmark

N_ACTIONS = (4, 2, 3)
WARM_UP = 8


@pytest.fixture
def float64():
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def flat(module):
    return torch.nn.utils.parameters_to_vector(module.parameters()).detach().clone()


@pytest.mark.parametrize("name", plain.PAPER)
def test_its_updates_equal_the_autograd_engine_s(name, float64):
    settings = plain.Settings(0.01, 5, 0.9, 0.0, 3, 0.4)
    hyper = Hyperparameters(**settings._asdict(), end_e=0, learning_starts=WARM_UP)
    rule = get_learner(name)
    layout = Layout(rule.heads, 4, N_ACTIONS, (0, 1, 2), hyper.hidden)
    engine = AutogradEngine(rule, layout, hyper, [3], dtype=torch.float64)
    learner = plain.Learner(name, 4, N_ACTIONS, settings)
    start = flat(engine.online)
    for heads in (learner.online, learner.target):
        torch.nn.utils.vector_to_parameters(start.clone(), heads.parameters())
    draws = Uniforms([3], "replay", layout.n_heads * settings.batch_size)

    for step, data in enumerate(np.random.default_rng(0).normal(size=(20, 1, 1, 10)), start=1):
        state, next_state = torch.tensor(data[0, 0, :8]).split(4)
        ended = data[..., 9] > 0.5
        action = engine.act(data[..., :4], 0.5)[0, 0]
        engine.learn(data[..., 8], data[..., 4:8], ~ended, ended, 0.5)
        if step > WARM_UP:
            assert learner.action(learner.greedy(state)).tolist() == action.tolist()
        choices = [np.ravel_multi_index(action, N_ACTIONS)] if name == "ddqn" else action
        learner.remember(state, torch.tensor(choices), data[0, 0, 8], next_state, ended.item())
        if step >= WARM_UP:
            rows = (draws[step - WARM_UP] * step).astype(int).reshape(layout.n_heads, -1)
            learner.update([learner.batch(each) for each in rows])
            if step % settings.target_update_freq == 0:
                learner.move_target()

    assert (flat(engine.online) - start).abs().max() > 0.05
    torch.testing.assert_close(flat(learner.online), flat(engine.online), rtol=0, atol=1e-8)
    torch.testing.assert_close(flat(learner.target), flat(engine.target), rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", plain.PAPER)
def test_it_trains_with_the_paper_s_settings(name, monkeypatch):
    assert plain.PAPER[name]._asdict() == paper_settings(name)
    monkeypatch.setattr(plain, "WARM_UP_STEPS", 15)
    env = PiecewiseLinearBenchmark().get_benchmark(dimension=2)
    learner = plain.train(name, env, episodes=2)
    assert len(learner.replay) == 20
    assert {state["step"].item() for state in learner.optimiser.state.values()} == {6}
