"""The parts of fitted policy iteration, each against a value that can be worked out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

torch = pytest.importorskip("torch")

from baselines.methods.fpi import race, transitions, values  # noqa: E402
from baselines.methods.fpi.behaviour import Exploration  # noqa: E402
from baselines.methods.fpi.learner import DESIGNS, _scarcity, input_places  # noqa: E402
from baselines.methods.fpi.network import BATCH, OddsNetwork, choice_basis  # noqa: E402
from baselines.methods.fpi.odds import gains_and_costs  # noqa: E402
from baselines.policies.messages import Inputs  # noqa: E402
from baselines.problems.parameters import Parameter  # noqa: E402

DIMENSIONS = [
    Parameter("a", "ordered", 0, 4),
    Parameter("b", "unordered", 0, 2),
    Parameter("c", "ordered", 0, 1),
]


def plain_log_odds(network, weights, inputs, choices):
    """The network's definition, for autograd."""
    sizes = network.parts(network.state[0])
    parts = weights.split([part.size for part in sizes])
    first, second, third, messages, hidden, output = (
        part.reshape(like.shape) for part, like in zip(parts, sizes, strict=True)
    )
    basis = torch.tensor(network.basis)

    def layer(values, matrix):
        return values @ matrix[..., :-1, :] + matrix[..., -1:, :]

    encoded = layer(layer(layer(inputs, first).relu(), second).relu(), third.mT)
    total = heard = 0
    for head, dimension in enumerate(DIMENSIONS):
        units = layer(encoded[head % len(encoded)] + heard, hidden[head]).relu()
        table = layer(units, (basis[head] @ output[head]).T)[:, : dimension.count]
        total = total + table[range(BATCH), choices[head]] - (table.amax(1) if head else 0)
        heard = heard + (basis[head] @ messages[head])[choices[head]]
    return 2 * total


@pytest.mark.parametrize("design", DESIGNS)
def test_the_written_out_gradient_is_autograd_s(design):
    rng = np.random.default_rng(0)
    network = OddsNetwork(6, DIMENSIONS, DESIGNS[design])
    network.state[0] = rng.normal(0, 0.15, network.state.shape[1])
    inputs = rng.standard_normal((BATCH, 6), np.float32)
    choices = rng.integers([[5], [3], [2]], size=(3, BATCH))
    gain, cost = rng.random((2, BATCH), np.float32)
    network.differentiate(inputs, choices, gain, cost)

    weights = torch.tensor(network.state[0], requires_grad=True)
    odds = plain_log_odds(network, weights, torch.tensor(inputs), torch.tensor(choices))
    softplus = torch.nn.functional.softplus
    (torch.tensor(gain) * softplus(-odds) + torch.tensor(cost) * softplus(odds)).mean().backward()
    np.testing.assert_allclose(network.gradient, weights.grad, atol=2e-6, rtol=1e-3)

    # The policy plays, head by head, what the network rates highest.
    greedy = network.layers(network.state[0]).choose(inputs).T
    assert (network.log_odds(inputs, greedy) >= odds.detach().numpy() - 1e-5).all()


def test_the_fit_ends_at_the_log_of_mean_gain_over_mean_cost():
    network = OddsNetwork(1, DIMENSIONS[2:], DESIGNS["detailed"])
    network.initialise(np.random.default_rng(0))
    batch = np.zeros((BATCH, 1), np.float32), np.arange(BATCH)[None] % 2
    gain = np.tile(np.float32([1, 1, 5, 0]), BATCH // 4)
    for rate in np.linspace(0.01, 0, 150).tolist():
        network.differentiate(*batch, gain, np.ones(BATCH, np.float32))
        network.descend(rate)
    assert network.log_odds(*batch)[:2] == pytest.approx(np.log([3, 0.5]), abs=0.01)


@given(st.lists(st.integers(-1000, 1000), min_size=1), st.floats(1e-3, 1e3))
def test_gain_exceeds_cost_where_the_mean_error_is_positive_at_any_scale(errors, scale):
    errors = np.array(errors, float)
    gain, cost = gains_and_costs(errors, 0.5)
    assert min(gain.min(), cost.min()) >= 0
    assert np.sign(round(gain.sum() - cost.sum(), 9)) == np.sign(errors.sum())
    np.testing.assert_allclose(gains_and_costs(scale * errors, 0.5), (gain, cost), atol=1e-9)


def test_only_ordered_choices_share_slopes():
    ordered, unordered, _ = choice_basis(DIMENSIONS)
    assert ordered[:, 1].tolist() == [-1, -0.5, 0, 0.5, 1]
    assert not unordered[:, 1:3].any()


def test_only_ordered_choices_explore_their_neighbours_most():
    dimensions = [Parameter("a", kind, 0, 9) for kind in ("ordered", "unordered")]
    exploration = Exploration(dimensions, 20_000, 0.5, np.random.default_rng(0))
    ordered, unordered = (
        np.bincount(exploration.amend(0, head, np.full(20_000, 9))) / 20_000 for head in (0, 1)
    )
    assert ordered[[0, 8, 9]] == pytest.approx([0.02, 0.32, 0.52], abs=0.012)
    assert unordered[[0, 8, 9]] == pytest.approx([0.05, 0.05, 0.55], abs=0.012)


def chain(count, ends):
    """Episodes that go from 0 to 4 in steps of 1, and pay that state's number."""
    place = np.arange(count, dtype=np.float32) % 4
    state = np.c_[place, place]
    no = np.zeros(count, bool)
    action = np.zeros((count, 1), np.int32)
    return transitions.Transitions(
        state, action, place.astype(float), state + 1, (place == 3) & ends, no, no
    )


def test_td_errors_show_only_what_the_state_does_not_foretell():
    played = chain(4_000, ends=True)
    played.reward[2_001] += 7
    errors = values.td_errors(played, np.array([1]), np.random.default_rng(0))
    assert errors[2_001] == pytest.approx(7, abs=0.02)
    assert np.abs(np.delete(errors, 2_001)).max() < 0.02


def test_values_are_discounted_only_until_episodes_end_by_themselves():
    assert [values.discount(chain(400, ends)) for ends in (False, True)] == [0.95, 1]


def test_regularisation_falls_with_the_number_of_episodes_until_they_are_ample():
    few, some, ample, more = (_scarcity(chain(4 * count, True)) for count in (5, 150, 600, 5_000))
    assert few > some > ample == more == 1


def test_a_full_memory_keeps_a_uniform_sample_in_order(monkeypatch):
    monkeypatch.setattr(transitions, "MOST_BYTES", 31 * 2_000)
    memory = transitions.Memory()
    rng = np.random.default_rng(0)
    for start in range(0, 50_000, 500):
        memory.add(chain(500, True)._replace(reward=start + np.arange(500.0)), rng)
    kept = memory.transitions.reward
    assert 1_000 <= len(kept) <= 2_000 and (np.diff(kept) > 0).all()
    assert np.histogram(kept, 5, (0, 50_000))[0] / len(kept) == pytest.approx(0.2, abs=0.04)


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(0, 2), st.booleans()), min_size=1))
def test_rows_are_grouped_exactly_where_they_repeat(rows):
    table = np.array(rows)
    examples, kinds = transitions.group_repeats(table[:, :2], table[:, 2] > 0)
    assert len(examples) == len(set(rows))
    assert (table[examples[kinds]] == table).all()


def test_the_step_is_an_input_only_under_a_fixed_horizon_that_the_env_hides():
    step = np.arange(40.0) % 8
    states = np.c_[step, np.ones(40), np.sin(np.arange(40)), np.cos(np.arange(40))]
    echoes = np.array([False, False, True])
    assert input_places(states, np.array([7, 7]), echoes).tolist() == [0, 2]
    assert input_places(states, np.array([7, 5]), echoes).tolist() == [2]
    states[:, 1] = 8 - step
    assert input_places(states, np.array([7, 7]), echoes).tolist() == [1, 2]


def test_an_input_over_many_orders_of_magnitude_is_resolved_at_its_small_end():
    states = np.logspace(-8, 4, 500)[:, None]
    seen = Inputs.fitted(states, np.array([0]))(np.array([[1e-4], [1e-2], [1e30]]))
    assert seen[1, 1] - seen[0, 1] > 0.5
    assert np.abs(seen).max() < 10


def test_the_last_fit_loses_the_race_only_to_a_clear_lead():
    luck = np.array([0, 50, -30, 10, 90.0])
    noise = np.array([9, -9, 9, -9, 5.0])
    assert race.leader(np.array([luck, luck + noise, luck - 1])) == 0
    assert race.leader(np.array([luck, luck + noise, luck + 0.5])) == 2
