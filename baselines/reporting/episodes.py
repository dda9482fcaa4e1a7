"""Pictures of episodes that have been played, of policies, and of instance sets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from baselines.reporting.style import drawing
from baselines.settings.dacbench_imports import registry


def draw_episode(env: Any, path: Path) -> None:
    entry = registry.entry_of(env)
    plain = registry.Picture(lambda figure, env: env.draw(figure))
    picture = (entry and entry.episode_picture) or plain
    with drawing(picture.size, path) as figure:
        picture.draw(figure, env)


def draw_policy(env: Any, policy: Callable[..., Any], path: Path) -> None:
    """If the benchmark has a picture of one."""
    entry = registry.entry_of(env)
    if picture := entry and entry.policy_picture:
        with drawing(picture.size, path) as figure:
            picture.draw(figure, env, policy)


def draw_instances(benchmark: str, instances: Sequence[Any], path: Path) -> None:
    entry = registry.find(benchmark)
    if not (picture := entry and entry.instances_picture):
        raise ValueError(f"{benchmark} has no picture of its instances")
    with drawing(picture.size, path) as figure:
        picture.draw(figure, instances)
