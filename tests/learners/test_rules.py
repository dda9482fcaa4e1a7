import itertools

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from baselines.learners import (
    DDQN,
    IQL,
    QMIX,
    SADN,
    SAQL,
    SAQLVDN,
    VDN,
    Batch,
    Shape,
    SimSDQN,
    Table,
)
from baselines.learners import get_learner as get


def values(*heads):
    return Table(torch.tensor(heads)[None, :, None])


def batch(online, target, discount=0.5, **rest):
    one = torch.ones(1, 1, 1)
    return Batch(
        reward=one, discount=discount * one, next_online=online, next_target=target, **rest
    )


# Each head's online and target networks prefer different actions.
TWO_HEADS = values([0.0, 9.0], [7.0, 1.0]), values([8.0, 4.0], [2.0, 6.0])


def test_online_network_picks_the_action_that_the_target_values():
    target = DDQN().target(batch(values([0.0, 9.0]), values([8.0, 4.0])))
    assert target.item() == 3.0  # A plain maximum would give 5.


@pytest.mark.parametrize("learner", [IQL, SAQL])
def test_each_head_gets_the_whole_reward_and_its_own_value(learner):
    assert learner().target(batch(*TWO_HEADS)).flatten().tolist() == [3.0, 2.0]
    assert learner().target(batch(*TWO_HEADS, discount=0)).flatten().tolist() == [1.0, 1.0]


def test_simsdqn_inner_target_has_no_reward_no_discount_and_swapped_roles():
    assert SimSDQN().target(batch(*TWO_HEADS)).flatten().tolist() == [0.0, 2.0]


def test_vdn_adds_the_heads_and_counts_the_reward_once():
    assert VDN().target(batch(*TWO_HEADS)).item() == 1 + 0.5 * (4 + 2)


def test_saql_vdn_adds_only_advantages_to_the_first_head():
    q, action = values([1.0, 2.0], [7.0, 4.0]), torch.tensor([[[0], [1]]])
    assert SAQLVDN().predict(q, action, None).item() == 1 + (4 - 7)
    assert SAQLVDN().target(batch(values([0.0, 9.0]), values([8.0, 4.0]))).item() == 3.0


def test_qmix_target_uses_the_target_mixer_at_the_next_state_with_absolute_weights():
    learner = type("Small", (QMIX,), {"embedding": 1})()
    # At s′ = 2: w1 = (|−2|, |1|), b1 = 3, w2 = |−0.5|, b2 = 2·relu(4) + 1.
    hyper = torch.tensor([[[-1.0, 0.0, 0.0, 0.0, 2.0], [0.0, 1.0, 3.0, -0.5, 0.0]]])
    layers = {"hyper": hyper, "bias": torch.tensor([[[2.0], [1.0]]])}
    sample = batch(*TWO_HEADS, next_state=torch.full((1, 1, 1, 1), 2.0), target_mixer=layers)
    assert learner.target(sample).item() == 1 + 0.5 * ((2 * 4 + 1 * 2 + 3) * 0.5 + 9)


def value_layers(slope):
    """V(s) = slope · relu(s) + 1."""
    return {"hidden": torch.tensor([[[1.0], [0.0]]]), "value": torch.tensor([[[slope], [1.0]]])}


@pytest.mark.parametrize(("anchored", "total"), [(True, 1 + (4 - 7)), (False, 1 + 4)])
def test_sadn_fits_the_advantages_to_the_td_error_without_moving_the_value(anchored, total):
    learner, layers = get(SADN, {"anchored": anchored}), value_layers(2.0)
    layers["value"].requires_grad_()
    states = {"state": torch.full((1, 1, 1, 1), 3.0), "next_state": torch.full((1, 1, 1, 1), 2.0)}
    sample = batch(None, None, **states, mixer=layers, target_mixer=value_layers(4.0))
    prediction = learner.predict(values([1.0, 2.0], [7.0, 4.0]), torch.tensor([[[0], [1]]]), sample)
    error = (prediction - learner.target(sample)).flatten()
    y, value = 1 + 0.5 * 9, 7
    assert error.tolist() == [value - y, total - (y - value)]
    error.square().sum().backward()
    assert layers["value"].grad[0, -1].item() == 2 * (value - y)


def test_a_head_hears_the_sum_of_what_the_earlier_ones_chose():
    network = get("saql-messages", {"message_size": 1, "head_width": 1}).network(
        Shape(1, (2, 2, 2))
    )
    network.encoder = torch.nn.Identity()
    with torch.no_grad():
        network.said[:, 0] = torch.tensor([1, 2, 10, 20, 100, 200])
        network.hidden[:] = torch.tensor([[1.0], [0.0]])
        network.output[:] = torch.tensor([[1.0, -1.0], [0.0, 0.25]])
        network.output[2] *= 2
    found = network(torch.tensor([[0.5]]), torch.tensor([[1, 0, 1]]))
    assert found[0].tolist() == [[0.5, -0.25], [2.5, -2.25], [25, -24.5]]


@pytest.mark.parametrize("name", ["vdn", "qmix", "saql-vdn", "sadn"])
@given(seed=st.integers(0, 10**6))
def test_greedy_heads_maximise_the_joint_value(name, seed):
    learner, rng = get(name), torch.Generator().manual_seed(seed)

    def random(*shape):
        return torch.randn(*shape, generator=rng, dtype=torch.float64)

    prefixes = [p for m in range(3) for p in itertools.product(range(3), repeat=m)]
    tables = {prefix: random(3) for prefix in prefixes}

    def q(prefix):
        return tables[prefix if learner.heads == "sequential" else (0,) * len(prefix)]

    joint = list(itertools.product(range(3), repeat=3))
    table = torch.stack([torch.stack([q(a[:m]) for a in joint]) for m in range(3)])[None]
    mixer = {k: random(1, i + 1, o) for k, (i, o) in learner.mixer_layers(2, 3).items()}
    sample = batch(None, None, state=random(2).expand(1, 1, 27, 2), mixer=mixer)
    value = learner.predict(Table(table), torch.tensor(joint).T[None], sample)[0, -1]
    greedy = ()
    for _ in range(3):
        greedy += (q(greedy).argmax().item(),)
    assert value[joint.index(greedy)] >= value.max() - 1e-12
    assert value.min() < value.max()


@pytest.mark.parametrize(
    ("name", "message"),
    [("sqal", "did you mean 'saql'"), ("nowhere:X", "cannot load"), ("json:loads", "subclass")],
)
def test_unknown_learners_are_refused(name, message):
    with pytest.raises(ValueError, match=message):
        get(name)
