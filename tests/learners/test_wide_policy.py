import numpy as np
import pytest

from baselines.layout import Layout
from baselines.policies.mlp import QPolicy


@pytest.mark.parametrize("rows", [1, 300, 700])
def test_a_wide_head_takes_its_first_best_action_in_a_batch_of_any_size(rows):
    layout = Layout("joint", 6, (3,) * 8, tuple(range(8)), (12,))
    rng = np.random.default_rng(0)
    # Small whole numbers, so that values are exact and ties are common.
    first, last = (rng.integers(-2, 3, (1, *shape)).astype(float) for shape in layout.shapes)
    features = rng.integers(-2, 3, (rows, 6)).astype(float)
    policy = QPolicy(layout, [first, last], np.zeros(7), np.ones(7), {}, {})

    hidden = np.maximum(np.c_[features, np.ones(rows)] @ first[0], 0)
    best = (np.c_[hidden, np.ones(rows)] @ last[0].T).argmax(-1)
    expected = np.stack(np.unravel_index(best, layout.n_actions), -1)
    np.testing.assert_array_equal(policy.act_batch(features), expected)
