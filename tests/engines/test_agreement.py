"""The stacked engine against the autograd engine, and both against the papers' equations."""

import copy

import numpy as np
import pytest
import torch
from engine_play import EXTRAS, FEATURES, build, play
from torch.nn.functional import mse_loss

from baselines import make_settings
from baselines.engines import AutogradEngine, StackedEngine, kernels
from baselines.engines.messages import MessageEngine
from baselines.engines.optimisers import OPTIMISERS
from baselines.layout import Layout
from baselines.learners import DDQN, LEARNERS, MLPHeads, SAQLMessages, Shape, get_learner
from baselines.settings.hyperparameters import Hyperparameters

SEEDS = [3, 4]


def assert_same(one, other):
    assert one.keys() == other.keys()
    for arrays in (one, other):  # Where nothing is bootstrapped, the choices at s′ are not made.
        arrays["replay.next_inputs"] = (
            arrays["replay.next_inputs"] * arrays["replay.discount"][:, None]
        )
    for name in one:
        np.testing.assert_allclose(one[name], other[name], rtol=0, atol=1e-8, err_msg=name)


def check_agreement(name, n_actions, **changes):
    stacked = build(StackedEngine, name, n_actions, SEEDS, **changes)
    before, actions = copy.deepcopy(stacked.export(1)), play(stacked, range(25))
    plain = build(AutogradEngine, name, n_actions, SEEDS[1:], **changes)
    assert (play(plain, range(25))[:, 0] == actions[:, 1]).all()
    assert_same(stacked.export(1), plain.export(0))
    key = "online.network.heads.0.linear_0.weight"
    assert np.abs(stacked.export(1)[key] - before[key]).max() > 0.01


@pytest.mark.parametrize("name", [n for n in LEARNERS if "messages" not in n])
@pytest.mark.parametrize(
    ("n_actions", "changes"),
    [((4, 2, 5), {}), ((4, 2, 5), {"gamma": 0}), ((3,), {}), ((4, 2, 5), EXTRAS)],
    ids=["paper", "myopic", "one-head", "extras"],
)
def test_the_engines_agree_in_float64(name, n_actions, changes):
    check_agreement(name, n_actions, **changes)


@pytest.mark.parametrize(
    ("n_actions", "changes"),
    [
        ((4, 2, 5), {}),
        ((3, 3), {"gamma": 0, "depth": 1}),
        ((3,), {}),
        ((4, 2, 5), {**EXTRAS, "max_grad_norm": 0.5, "prioritised_replay": 0.6}),
    ],
    ids=["paper", "myopic", "one-head", "extras"],
)
def test_the_written_out_messages_agree_with_autograd(n_actions, changes):
    written, plain = (
        build(engine, "saql-messages", n_actions, [3], **changes)
        for engine in (MessageEngine, AutogradEngine)
    )
    before = copy.deepcopy(plain.export(0))
    assert (play(written, range(15)) == play(plain, range(15))).all()
    written = copy.deepcopy(written)
    assert (play(written, range(15, 25)) == play(plain, range(15, 25))).all()
    assert_same(written.export(0), plain.export(0))
    key = "online.network.hidden"
    assert np.abs(written.export(0)[key] - before[key]).max() > 0.01


@pytest.mark.parametrize("method", ["target", "predict"])
def test_messages_under_a_rule_of_one_s_own_are_left_to_autograd(method):
    settings = make_settings("saql-messages").hyperparameters
    own = type("Own", (SAQLMessages,), {method: lambda *arguments: None})
    assert MessageEngine.runs(SAQLMessages(), settings, "cpu")
    assert not MessageEngine.runs(own(), settings, "cpu")


@pytest.mark.parametrize(
    ("name", "reference"),
    [("adam", torch.optim.Adam), ("rmsprop", torch.optim.RMSprop), ("sgd", torch.optim.SGD)],
)
def test_the_optimisers_are_torch_s(name, reference):
    ours, theirs = ({k: torch.ones(5, requires_grad=True) for k in "ab"} for _ in range(2))
    optimiser = OPTIMISERS[name](ours)
    torch_s = reference(theirs.values(), lr=0.1)
    for step, used in enumerate("aabab"):
        for parameters in (ours, theirs):
            (parameters[used] * torch.arange(5.0) - step).square().sum().backward()
        with torch.no_grad():
            optimiser.step(0.1)
        torch_s.step()
        torch_s.zero_grad()
    torch.testing.assert_close(ours, theirs)
    assert (ours["b"] != 1).any()


class Conservative(DDQN):
    def predict(self, q, action, batch):
        return q.at(action) + 0.1 * q.table.logsumexp(-1)


@pytest.mark.parametrize("learner", ["ddqn", Conservative])
@pytest.mark.parametrize("n_actions", [(9, 9), (11, 10, 21)])
def test_the_shortcuts_for_many_actions_change_nothing(learner, n_actions):
    check_agreement(learner, n_actions)


def test_products_cut_into_row_blocks_change_nothing():
    check_agreement("simsdqn", (3, 3), batch_size=105, width=120)


@pytest.mark.parametrize("name", ["ddqn", "simsdqn", "qmix"])
def test_the_torch_kernels_that_a_gpu_uses_agree_too(name, monkeypatch):
    monkeypatch.setattr(kernels, "on_host", lambda tensor: False)
    check_agreement(name, (11, 10, 11) if name == "ddqn" else (4, 2, 5))


@pytest.mark.parametrize(
    "engines", [(StackedEngine, AutogradEngine), (AutogradEngine, StackedEngine)]
)
def test_either_engine_takes_up_the_other_s_checkpoint(engines):
    first, second = (build(engine, "qmix", (4, 2), [3], **EXTRAS) for engine in engines)
    play(first, range(7))
    second.restore(0, first.export(0))
    assert (play(first, range(7, 12)) == play(second, range(7, 12))).all()
    assert_same(first.export(0), second.export(0))


@pytest.mark.parametrize("name", ["saql", "simsdqn"])
def test_the_autograd_engine_s_errors_are_those_of_the_paper_s_equations(name):
    engine = build(AutogradEngine, name, (3, 3), [0])
    play(engine, range(14))
    replay, online, target = engine.replay, engine.online["network"], engine.target["network"]
    records = torch.from_numpy(replay.records[0, :14]).reshape(2, 7, -1)
    errors = engine._errors(records)
    for m, own in enumerate(records):
        s, s2, a = own[:, :4], own[:, replay.next_inputs][:, :4], own[:, replay.actions].long()
        a2 = own[:, replay.next_inputs][:, [4, 4]].long()
        select, value, head, state, made = online, target, (m if name == "saql" else 0), s2, a2
        reward, discount = own[:, replay.RETURN], own[:, replay.DISCOUNT]
        if name == "simsdqn" and m == 0:
            select, value, head, state, made, reward, discount = target, online, 1, s, a, 0, 1
        best = select(state, made)[:, head].argmax(1)
        wanted = reward + discount * value(state, made)[range(7), head, best]
        expected = mse_loss(online(s, a)[range(7), m, a[:, m]], wanted)
        assert errors[m].square().mean().item() == pytest.approx(expected.item(), abs=1e-12)


@pytest.mark.parametrize(("gap", "values"), [(0, [1, 0]), (0.75, [1, -3])])
def test_the_action_gap_widens_a_bandit_s_gap_and_keeps_the_best_value(gap, values):
    """Action 0 pays 1 and action 1 nothing, so the gap of 1 becomes 1 / (1 − share)."""
    fixed = {"gamma": 0, "start_e": 1, "end_e": 1, "batch_size": 16, "lr": 0.03}
    engine = build(StackedEngine, "iql", (2,), [0], torch.float32, action_gap=gap, **fixed)
    state, ended = np.zeros((1, 1, FEATURES)), np.ones((1, 1), bool)
    for _ in range(600):
        engine.learn(1.0 - engine.act(state, 0)[..., 0], state, ~ended, ended, 0)
    assert engine._values(None, None).ravel() == pytest.approx(values, abs=0.02)


@pytest.mark.parametrize("name", ["ddqn", "simsdqn", "qmix"])
@pytest.mark.parametrize("engine", [StackedEngine, AutogradEngine])
def test_an_update_keeps_its_tensors_on_the_device(engine, name, monkeypatch):
    """The meta device holds no numbers, but like a GPU it refuses to mix with the CPU."""
    moved = []
    monkeypatch.setattr(
        OPTIMISERS["adam"], "_move", lambda _, weights, own, *rest: moved.extend(own)
    )
    learner = get_learner(name)
    settings = Hyperparameters(lr=1, batch_size=4, gamma=1, start_e=0, target_update_freq=1, tau=1)
    layout = Layout(learner.heads, FEATURES, (11, 10, 11), (0, 1, 2), settings.hidden, (1,))
    built = engine(learner, layout, settings, [0], device="meta")
    built._update(np.zeros((1, built.groups * 4)), 0.1)
    if engine is StackedEngine:
        assert built.networks.gradient.flat.is_meta
    else:
        assert [gradient.is_meta for gradient in moved] == [True] * len(
            [*built.online.parameters()]
        )


def test_each_head_starts_with_its_true_fan_in():
    for m, head in enumerate(MLPHeads(Shape(2, (3,) * 8)).heads):
        assert head[0].in_features == 2 + m
        assert head[0].weight.abs().max().item() == pytest.approx((2 + m) ** -0.5, rel=0.02)
