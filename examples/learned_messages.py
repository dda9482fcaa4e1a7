"""`saql-messages` with messages that a network rewrites at each head, after Huang et al. (2020).

From this folder:

    candid train learned_messages:LearnedMessages --preset tuned --out ../out/messages
"""

import torch
from torch import nn

from baselines.learners import SAQLMessages
from baselines.learners.messages import MessageNetwork


class Network(MessageNetwork):
    """μ_m = normalise(g(encoder(s), μ_{m−1}, E_m[a_m])); E_m also tells g which head speaks."""

    def __init__(self, shape, size, head_width):
        super().__init__(shape, size, head_width)
        nn.init.normal_(self.said)
        self.rewrite = nn.Sequential(
            nn.Linear(3 * size, head_width), nn.ReLU(), nn.Linear(head_width, size)
        )

    def hear(self, encoded, said):
        messages = [torch.zeros_like(encoded)]
        for words in said:
            message = self.rewrite(torch.cat([encoded, messages[-1], words], dim=-1))
            messages.append(nn.functional.normalize(message, dim=-1))
        return encoded + torch.stack(messages)


class LearnedMessages(SAQLMessages):
    def network(self, shape):
        return Network(shape, self.message_size, self.head_width)
