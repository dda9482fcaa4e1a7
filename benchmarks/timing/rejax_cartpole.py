"""Seconds a step and seed of rejax's double DQN on CartPole, on one core, without compilation.

Its arguments are SEEDS and STEPS, and it trains once for each line of input. It needs rejax 0.1.3
and gymnax 0.0.9.
"""

import os
import sys
import time

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
os.environ["JAX_PLATFORMS"] = "cpu"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

import jax  # noqa: E402
from rejax import DQN  # noqa: E402

seeds, steps = map(int, sys.argv[1:])
algorithm = DQN.create(
    env="CartPole-v1",
    agent_kwargs={"activation": "relu"},
    **{"total_timesteps": steps, "eval_freq": steps, "num_envs": 16, "num_epochs": 1},
    **{"buffer_size": 16_384, "fill_buffer": 1_024, "batch_size": 128, "ddqn": True},
    **{"learning_rate": 1e-3, "gamma": 0.99, "target_update_freq": 256, "polyak": 0.0},
    **{"eps_start": 1.0, "eps_end": 0.05, "exploration_fraction": 0.5},
)
# `create` fixes the layers at 64 and 64.
agent = algorithm.agent.clone(hidden_layer_sizes=(64, 45))
algorithm = algorithm.replace(agent=agent, eval_callback=lambda *_: ())
keys = jax.random.split(jax.random.PRNGKey(0), seeds)
train, keys = (jax.vmap(algorithm.train), keys) if seeds > 1 else (algorithm.train, keys[0])
compiled = jax.jit(train).lower(keys).compile()
for _ in sys.stdin:
    started = time.process_time()
    jax.block_until_ready(compiled(keys))
    print((time.process_time() - started) / steps / seeds, flush=True)
