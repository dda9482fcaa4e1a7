"""A learner is a head layout, a pure TD rule and a network, and perhaps a mixer."""

from baselines.learners.base import Batch, Learner, QValues, Table, double_q
from baselines.learners.factorised import QMIX, SAQLVDN, VDN
from baselines.learners.messages import SAQLMessages
from baselines.learners.networks import MLPHeads, Shape
from baselines.learners.paper import DDQN, IQL, SAQL, SimSDQN
from baselines.learners.registry import LEARNERS, get_learner
from baselines.learners.sadn import SADN

__all__ = [
    "DDQN",
    "IQL",
    "LEARNERS",
    "QMIX",
    "SADN",
    "SAQL",
    "SAQLVDN",
    "VDN",
    "Batch",
    "Learner",
    "MLPHeads",
    "QValues",
    "SAQLMessages",
    "Shape",
    "SimSDQN",
    "Table",
    "double_q",
    "get_learner",
]
