"""The paper's loop as it is usually written."""

import numpy as np

from timing.clock import beside_product


def plain_loop(steps: int = 500) -> dict:
    """5D SAQL with one nn.Module and one Adam a head: acting, replay and updates, no evaluation."""
    import torch

    from dacbench_candid import PiecewiseLinearBenchmark
    from timing.plain_saql import PlainSAQL

    env, rng = PiecewiseLinearBenchmark().get_benchmark(), np.random.default_rng(0)
    plain = PlainSAQL(9, [3] * 5, 7.75901e-5)
    replay = [torch.zeros(2500, *shape) for shape in ((9,), (5,), (), (), (9,), (5,))]
    replay[1] = replay[1].long()

    @torch.no_grad()
    def greedy(state: torch.Tensor) -> torch.Tensor:
        action = torch.zeros(1, 5, dtype=torch.long)
        for m in range(5):
            action[0, m] = plain.q(plain.heads, m, state[None], action).argmax()
        return action[0]

    state = torch.tensor(env.reset()[0]).float()

    def take(step: int) -> None:
        nonlocal state
        explore = step < 2500 or rng.random() < 0.12
        action = torch.tensor(env.action_space.sample()) if explore else greedy(state)
        seen, reward, _, over, _ = env.step(action.numpy())
        following = torch.tensor(seen).float()
        record = (state, action, reward, 0.908612 * (not over), following, greedy(following))
        for column, value in zip(replay, record, strict=True):
            column[step % 2500] = value
        state = torch.tensor(env.reset()[0]).float() if over else following
        if step >= 2500:
            plain.update([[c[rows] for c in replay] for rows in torch.randint(2500, (5, 67))])
            if step % 12 == 0:
                plain.move_target(0.619696)

    for step in range(2500):
        take(step)
    timed = beside_product(lambda: [take(2500 + step) for step in range(steps)])
    return {**timed, "step": timed["seconds"] / steps}


def stable_baselines(steps: int = 500) -> dict:
    """DQN on the 243 joint actions, with DDQN's network, batch and update rate; no evaluation."""
    import gymnasium

    from dacbench_candid import PiecewiseLinearBenchmark

    # After ours, whose hook lets DACBench be imported beside torch.
    from stable_baselines3 import DQN  # isort: skip

    class Flat(gymnasium.ActionWrapper):
        def action(self, action: int) -> tuple:
            return np.unravel_index(action, (3,) * 5)

    env = Flat(PiecewiseLinearBenchmark().get_benchmark())
    env.action_space = gymnasium.spaces.Discrete(243)
    model = DQN(
        "MlpPolicy",
        env,
        **{"learning_rate": 1e-4, "buffer_size": 2500, "learning_starts": 2500, "batch_size": 220},
        **{"train_freq": 1, "target_update_interval": 15, "tau": 0.26, "seed": 0, "device": "cpu"},
        policy_kwargs={"net_arch": [120, 84]},
    ).learn(2510)
    timed = beside_product(lambda: model.learn(steps, reset_num_timesteps=False))
    return {**timed, "step": timed["seconds"] / steps}
