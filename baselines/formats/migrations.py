"""Migrations from each released version of a format to the next. None is ever changed."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

Content = dict[str, Any]


def give_policy_a_kind(content: Content) -> Content:
    return {**content, "kind": "mlp"}


def name_the_engine(content: Content) -> Content:
    return {**content, "engine": "stacked"}


def tell_accidents_from_failures(content: Content) -> Content:
    """Version 1 stored an exception as a failure, in the words "TypeName: message"."""

    def entry(run: Content) -> Content:
        if not re.match(r"_?[A-Z]\w*: |could not start: ", run.get("failure", "")):
            return run
        return {("accident" if key == "failure" else key): value for key, value in run.items()}

    return {**content, "runs": list(map(entry, content["runs"]))}


def settle_accidents(content: Content) -> Content:
    """Keep version 2's rule, under which a guided search ranked an accident last and went on.

    Version 3 follows each accident with a second try, which would renumber the later runs.
    """
    runs = content["runs"]
    if content["settings"].get("method") == "guided":
        last = {run["run"]: run for run in runs if "run" in run}
        has_gone_on = any("accident" not in run for run in last.values())
        runs = [
            {("failure" if key == "accident" else key): value for key, value in run.items()}
            for run in runs
            if "accident" not in run or (has_gone_on and last[run["run"]] is run)
        ]
    return {**content, "runs": runs, "translated_rules": True}


def leave_the_fingerprint_open(content: Content) -> Content:
    """Version 4 records one. An earlier journal takes that of the command that next opens it."""
    return {**content, "fingerprint": {}}


def open_the_probes(content: Content) -> Content:
    """Version 5 records runs that repeat, and digests code otherwise. Other digests still hold."""
    kept = ("the file ", "the training set", "the set of instances", "the test instance ")
    parts = content.get("fingerprint", {})
    return {**content, "fingerprint": {k: v for k, v in parts.items() if k.startswith(kept)}}


def name_checkpoint_arrays(
    content: Content, layout: Any, mixer_layers: Mapping[str, tuple[int, int]]
) -> Content:
    """Version 1 held the stacked engine's memory: flat buffers, each part padded to 64 numbers.

    It does not say what they hold, so the caller brings the run's `Layout` and mixer.
    """
    old = dict(content["arrays"])
    steps, updates = old["counters"].tolist()
    arrays = {
        "counters": np.array([steps, updates, steps, old["episodes"][0]]),
        "envs.episodes": old["episodes"][:1],
    }
    if "env_state" in old:
        arrays["envs.state"] = old["env_state"][None]
    else:
        arrays["envs.actions"] = old["episodes"][1:]
        arrays["envs.ages"] = np.array([(len(old["episodes"]) - 1) // len(layout.n_actions)])
    shapes = [(layout.n_heads, *shape) for shape in layout.shapes]
    shapes += [(inputs + 1, outputs) for inputs, outputs in mixer_layers.values()]
    for before, after in (
        ("online", "online"),
        ("target", "target"),
        ("first_moment", "optimiser.exp_avg"),
        ("second_moment", "optimiser.exp_avg_sq"),
    ):
        parts = []
        start = 0
        for shape in shapes:
            parts.append(old[before][start : start + math.prod(shape)].reshape(shape))
            start += -(-math.prod(shape) // 64) * 64
        depth = len(layout.shapes)
        named = {f"network.{key}": value for key, value in layout.split(parts[:depth]).items()}
        named |= {
            f"mixer.{key}": part for key, part in zip(mixer_layers, parts[depth:], strict=True)
        }
        arrays |= {f"{after}.{key}": value for key, value in named.items()}
    arrays |= {f"optimiser.step.{key}": np.array([updates], np.float32) for key in named}

    size = layout.n_inputs
    records = old["replay"][:steps]
    arrays |= {
        "replay.inputs": records[:, : size - 1],
        "replay.next_inputs": records[:, size : 2 * size - 1],
        "replay.actions": records[:, 2 * size : -4],
        **dict(
            zip(
                ("replay.return", "replay.discount", "replay.span", "replay.reward"),
                records[:, -4:].T,
                strict=True,
            )
        ),
        "replay.growing": old["growing"][None],
        "replay.newest": (steps - 1 - np.arange(len(old["growing"])))[None] % len(old["replay"]),
        "scale.centre": old["centre"][:-1],
        "scale.gain": old["gain"][:-1],
        "scale.reward_shift": old["reward_shift"].ravel(),
    }
    return {**content, "arrays": arrays}
