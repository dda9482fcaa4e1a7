import numpy as np
import pytest
import torch
from twin import Twin

from baselines.config import Hyperparameters
from baselines.learners import LEARNERS, get_learner
from baselines.training import kernels
from baselines.training.layout import Layout
from baselines.training.stack import Stack

FEATURES = 4


def paired_parameters(stack, weights, seed, modules):
    """(view of the stack, parameter of the twin) for every parameter of the twin."""
    first, middle, last = (layer[seed] for layer in weights.layers)
    for m, count in enumerate(stack.layout.outputs):
        one, _, two, _, three = modules[m]
        yield from [
            (first[m, : one.in_features].T, one.weight),
            (first[m, -1], one.bias),
            (middle[m, :-1].T, two.weight),
            (middle[m, -1], two.bias),
            (last[m, :count, :-1], three.weight),
            (last[m, :count, -1], three.bias),
        ]
    for name, layer in weights.mixer.items():
        linear = getattr(modules[-1], name)
        yield from [(layer[seed, :-1].T, linear.weight), (layer[seed, -1], linear.bias)]


def batches(stack, seed):
    replay = stack.replay
    for rows in stack.update.rows[seed]:
        assert (rows // replay.capacity == seed).all()
        records = replay.records[seed, rows % replay.capacity]
        now, then = records[:, replay.inputs], records[:, replay.next_inputs]
        actions = records[:, replay.actions].long()
        reward, discount = records[:, replay.RETURN], records[:, replay.DISCOUNT]
        yield now[:, :FEATURES], actions, reward, discount, then[:, :FEATURES], then[:, FEATURES:]


def check_against_twin(name, n_actions, gamma=0.9, batch_size=7, width=10):
    learner = get_learner(name)
    settings = Hyperparameters(
        **{"lr": 0.01, "batch_size": batch_size, "gamma": gamma, "start_e": 0.5, "width": width},
        **{"target_update_freq": 3, "tau": 0.4, "learning_starts": 10, "replay_size": 16},
    )
    order = tuple(range(len(n_actions)))[::-1]
    layout = Layout(learner.heads, FEATURES, n_actions, order, settings.hidden)
    stack = Stack(learner, layout, settings, seeds=[3, 4], dtype=torch.float64)
    twins = [Twin(name, FEATURES, layout.outputs, settings.hidden, settings.lr) for _ in range(2)]

    def pairs():
        for seed, twin in enumerate(twins):
            yield from paired_parameters(stack, stack.networks.online, seed, twin.modules)
            yield from paired_parameters(stack, stack.networks.target, seed, twin.targets)

    for view, parameter in pairs():
        parameter.data.copy_(view)
    before = stack.networks.online.flat.clone()
    rng = np.random.default_rng(0)
    for step in range(1, 26):
        stack.act(rng.normal(size=(2, FEATURES)), 0.1)
        ended = rng.random(2) < 0.3
        stack.learn(rng.normal(size=2), rng.normal(size=(2, FEATURES)), ~ended, ended, 0.1)
        for seed, twin in enumerate(twins if step >= 10 else ()):
            twin.update(list(batches(stack, seed)))
            if step % 3 == 0:
                twin.move_target(settings.tau)
    assert (stack.networks.online.flat - before).abs().max() > 0.01
    for view, parameter in pairs():
        torch.testing.assert_close(view, parameter.data, rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("n_actions", [(4, 2, 5), (3,)])
@pytest.mark.parametrize("gamma", [0.9, 0.0])
def test_stacked_update_equals_the_plain_twin(name, n_actions, gamma):
    check_against_twin(name, n_actions, gamma)


@pytest.mark.parametrize("n_actions", [(9, 9), (11, 10, 21)])
def test_ddqn_s_shortcuts_for_many_actions_change_nothing(n_actions):
    check_against_twin("ddqn", n_actions)


def test_products_cut_into_row_blocks_change_nothing():
    check_against_twin("simsdqn", (3, 3), batch_size=105, width=120)


@pytest.mark.parametrize("name", LEARNERS)
def test_the_torch_kernels_that_a_gpu_uses_equal_the_twin(name, monkeypatch):
    monkeypatch.setattr(kernels, "on_host", lambda tensor: False)
    check_against_twin(name, (11, 10, 11) if name == "ddqn" else (4, 2, 5))


@pytest.mark.parametrize("name", LEARNERS)
def test_an_update_keeps_its_tensors_on_the_device(name):
    """The meta device holds no numbers, but like a GPU it refuses to mix with the CPU."""
    learner = get_learner(name)
    settings = Hyperparameters(
        lr=1, batch_size=4, gamma=1, start_e=0, target_update_freq=1, tau=1, reward_shift=1
    )
    layout = Layout(learner.heads, FEATURES, (11, 10, 11), (0, 1, 2), settings.hidden, (1,))
    stack = Stack(learner, layout, settings, [0, 1], device="meta")
    stack.update(0.1)
    assert stack.networks.updates == 1 and stack.networks.gradient.flat.is_meta


def test_each_head_starts_with_its_true_fan_in():
    settings = Hyperparameters(lr=1, batch_size=1, gamma=0, start_e=0, target_update_freq=1, tau=1)
    layout = Layout("sequential", 2, (3,) * 8, tuple(range(8)), settings.hidden)
    first = Stack(get_learner("saql"), layout, settings, [0]).networks.online.layers[0][0]
    for head in range(8):
        assert first[head].abs().max().item() == pytest.approx((2 + head) ** -0.5, rel=0.02)
        assert not first[head, 2 + head : -1].any()
