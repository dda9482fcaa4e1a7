"""PPO from Stable-Baselines3 beside SAQL and the best constant action, in one figure.

Needs the `compare` extra. Usage: python ppo_beside_saql.py --out ../out/ppo
"""

import argparse
from pathlib import Path

from baselines import evaluate, report, train
from dacbench_candid import PiecewiseLinearBenchmark

BENCHMARK = "piecewise-linear"


def main(out: Path, steps: int, seeds: int) -> None:
    from stable_baselines3 import PPO

    train(["static", "saql"], BENCHMARK, preset="auto", steps=steps, seeds=seeds, out=out)
    for seed in range(seeds):
        env = PiecewiseLinearBenchmark().get_benchmark()
        # Its last step is the episode's true end, and PPO would bootstrap from a truncated one.
        env.step = ends_by_termination(env.step)
        model = PPO(
            "MlpPolicy", env, n_steps=min(2000, steps // 5), batch_size=50, seed=seed, device="cpu"
        )
        while model.num_timesteps < steps:
            model.learn(steps // 5, reset_num_timesteps=False)
            evaluate(model, BENCHMARK, seed=seed, out=out, label="PPO", step=model.num_timesteps)
    made = report(out)
    print(made.versus_static.to_string(index=False))
    print(f"The figure is {made.folder / 'curves.png'}.")


def ends_by_termination(step):
    def changed(action):
        observation, reward, terminated, truncated, info = step(action)
        return observation, reward, terminated or truncated, False, info

    return changed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=50_000)
    parser.add_argument("--seeds", type=int, default=3)
    main(**vars(parser.parse_args()))
