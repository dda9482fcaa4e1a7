"""A learner of your own: hysteretic SAQL.

When heads explore, a good choice is often blamed for a neighbour's bad one. Hysteretic
Q-learning (Matignon et al., 2007) therefore learns less from bad news than from good news.

From this folder:

    candid train saql my_learner:HystereticSAQL --seeds 3 --out ../out/mine
    candid tune my_learner:HystereticSAQL --out ../out/mine-tuned
"""

import torch

from baselines import train
from baselines.learners import SAQL, Batch, QValues


class HystereticSAQL(SAQL):
    """SAQL's heads, target and presets, with a gentler slope where the target is lower."""

    pessimism: float = 0.4  # Annotated, so it is a setting: --set pessimism=0.2

    def predict(self, q: QValues, action: torch.Tensor, batch: Batch) -> torch.Tensor:
        # All tensors are [seed, head, batch]. The loss is (predict − target)².
        chosen = q.at(action)
        weight = torch.where(self.target(batch) < chosen, self.pessimism, 1.0)
        # The same value as `chosen`, but with its gradient scaled.
        return chosen.detach() + weight * (chosen - chosen.detach())


class MaxSAQL(SAQL):
    """Most new rules need only `target`: here a plain maximum instead of double Q."""

    def target(self, batch: Batch) -> torch.Tensor:
        return batch.reward + batch.discount * batch.next_target.table.amax(-1)


if __name__ == "__main__":
    (run,) = train(HystereticSAQL, preset="tuned", episodes=1000)
    print(f"Test return: {run.final_return('test'):.2f}")
