"""Study files, and their shards."""

from functools import partial

from baselines.aliases import look_up

__getattr__ = partial(look_up, __name__)
