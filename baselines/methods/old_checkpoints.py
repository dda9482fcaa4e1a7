"""Going on from a checkpoint of `static` that the second release wrote."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from baselines.policies.base import Policy


class OldBlocks:
    """Blocks of episodes, each as its mean return, its steps, its episodes and its action."""

    def __init__(self, blocks: Iterable[np.ndarray] = ()) -> None:
        self._blocks = deque(blocks)

    def take(self, policies: Sequence[Policy], size: int) -> Iterator[tuple[float, int]]:
        """Yield the mean and the steps of the first policies, while those are the next stored."""
        for policy in policies:
            if not self._blocks:
                return
            mean, steps, episodes, *action = self._blocks.popleft()
            is_its_action = np.array_equal(action, getattr(policy, "indices", ()))
            if episodes != size or np.isnan(mean) or not is_its_action:
                self._blocks.clear()
                return
            yield mean, int(steps)
