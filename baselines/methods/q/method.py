"""Any Q-learner as a method."""

from __future__ import annotations

import contextlib
import math
import time
import warnings
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace

from baselines.engines import Engine, choose_engine
from baselines.engines.compiled import program
from baselines.engines.kernels import single_core
from baselines.engines.messages import MessageEngine
from baselines.formats import fingerprints
from baselines.formats.files import shipped_name
from baselines.layout import Layout
from baselines.learners import LEARNERS, Learner, get_learner
from baselines.learners.registry import learner_class, learner_name
from baselines.methods.base import Cost, EnvProfile, Method
from baselines.methods.q import sizing
from baselines.methods.q.automatic import automatic_order
from baselines.methods.q.loop import Trainer
from baselines.problems.envs import envs_class
from baselines.problems.problem import Problem
from baselines.settings import own_settings, presets
from baselines.settings.config import COMMON_KEYS, RUN_KEYS, BenchmarkSettings, RunSettings
from baselines.settings.errors import unknown
from baselines.settings.hyperparameters import Hyperparameters
from baselines.settings.rungs import Rung
from baselines.spaces.paper import paper_space
from dacbench_candid.ranges import ranges_as_space

# Measured: a step takes about twice its products' time, plus acting.
_TIME_PER_PRODUCT_TIME = {"stacked": 2.0, "autograd": 12.0}
_SECONDS_TO_ACT = {"stacked": 1.2e-4, "autograd": 8e-4}


class QLearning(Method):
    rung = Rung.NETWORK
    common_keys = COMMON_KEYS
    needs_bins = True

    def __init__(self, learner: str | type[Learner]) -> None:
        self.name = learner_name(learner)
        self.learner = learner_class(learner)

    def own_defaults(self) -> dict[str, Any]:
        return own_settings.own_defaults(self.learner)

    def fingerprint(self) -> fingerprints.Fingerprint:
        return fingerprints.of_code(self.learner, "the learner")

    def configured(self, settings: RunSettings) -> QLearning:
        """Return the method unchanged, since the settings belong to its learner."""
        return self

    @property
    def _lineage(self) -> list[str]:
        """A learner takes the settings of the built-in one that it derives from."""
        return [self.name, *(n for n in map(learner_name, self.learner.__mro__) if n in LEARNERS)]

    def preset(self, preset: str | Path, benchmark: str) -> dict[str, Any]:
        paper = presets.paper_settings(self.learner.paper_preset)
        preset = shipped_name(preset, presets.PRESETS) or preset
        if preset == "paper":
            return paper
        path = presets.preset_file(preset, self._lineage, benchmark)
        content = presets.read_settings_file(path)
        known = (*COMMON_KEYS, *self.own_defaults())
        for key in content:
            if key not in known:
                raise ValueError(f"{path}: {unknown('setting', key, known)}")
        return {**paper, **content}

    def warn_about(self, preset: str | Path, benchmark: str) -> None:
        built_in = next((each for each in self._lineage if each in LEARNERS), self.name)
        if shipped_name(preset, ["tuned"]) and not presets.was_searched(built_in, benchmark):
            path = presets.preset_file("tuned", self._lineage, benchmark)
            warnings.warn(
                f"no settings were searched for {self.name} on {benchmark}, so tuned gives those "
                f"of {path.name}; consider the preset auto, or `candid tune`",
                stacklevel=3,
            )

    def run_settings(self, benchmark: BenchmarkSettings, values: Mapping[str, Any]) -> RunSettings:
        own = {key: value for key, value in values.items() if key not in COMMON_KEYS}
        common = {
            key: value for key, value in values.items() if key in Hyperparameters.model_fields
        }
        return RunSettings(
            learner=self.name,
            benchmark=benchmark,
            hyperparameters=Hyperparameters(**common),
            learner_settings=own_settings.completed(self.learner, own),
            **{key: value for key, value in values.items() if key in RUN_KEYS},
        )

    def tuning_space(self) -> ConfigurationSpace:
        space = paper_space()
        space.add(ranges_as_space(self.learner.search_space).values())
        return space

    def baseline_settings(self, start: RunSettings) -> tuple[str, RunSettings]:
        """Return the paper's settings, with the search's warm-up if a short run shortened that."""
        paper = Hyperparameters(**self.preset("paper", ""))
        warm_up = min(paper.learning_starts, start.hyperparameters.learning_starts)
        hyperparameters = paper.replace(learning_starts=warm_up)
        own = self.own_defaults()
        return "paper preset", start.replace(hyperparameters=hyperparameters, learner_settings=own)

    def check(self, settings: RunSettings, problem: Problem, profile: EnvProfile) -> Cost:
        sizing.check_device(profile.device, profile.here)
        hyper = settings.hyperparameters
        rule = get_learner(self.learner, settings.learner_settings)
        layout = sizing.make_layout(rule, problem, settings)
        sizing.check_memory(layout, settings, profile.device, profile.here)
        engine = choose_engine(rule, layout, settings, profile.device)
        envs_class(problem, settings, hyper.n_envs)
        steps = settings.steps or settings.budget * profile.episode_length
        if hyper.hide_previous_action and not layout.hidden_features:
            warnings.warn(
                "hide_previous_action has no effect: the env describes no entry of its "
                "observation as an action",
                stacklevel=2,
            )
        if steps < hyper.learning_starts and (settings.steps or problem.horizon):
            warnings.warn(
                f"the run ends after {steps:.0f} steps, before learning starts at step "
                f"{hyper.learning_starts}",
                stacklevel=2,
            )
        stack = (
            sizing.largest_stack(layout, problem, settings, profile.device)
            if engine.stacks_seeds
            else 1
        )
        # Batched dynamics step n envs in very roughly √n times the time of one.
        env_seconds = profile.step_seconds / (hyper.n_envs**0.5 if problem.cheap else 1)
        seconds = steps * (env_seconds + _step_seconds(layout, settings, engine))
        return Cost(seconds, sizing.memory_needed(layout, settings), stack)

    def prepare(self, settings: RunSettings, problem: Problem) -> dict[str, Any]:
        if settings.order == "auto":
            with contextlib.suppress(Exception):  # The run will meet it again, and report it.
                return {"order": automatic_order(problem, settings)}
        return {"order": None}

    def start(
        self,
        settings: RunSettings,
        seeds: Sequence[int],
        problem: Problem,
        device: str,
        prepared: Mapping[str, Any],
    ) -> Trainer:
        learner = get_learner(self.learner, settings.learner_settings)
        order = prepared.get("order")
        hidden = prepared.get("hidden_features")
        return Trainer(settings, seeds, problem, learner, device, order, hidden_features=hidden)


def _step_seconds(layout: Layout, settings: RunSettings, engine: type[Engine]) -> float:
    hyper = settings.hyperparameters
    flops = sizing.update_flops(layout, settings)
    if layout.heads == "joint":
        # Its last layer is multiplied once, not five times. The stacked engine does that at full
        # speed, or faster in bytes.
        last = 2 * hyper.batch_size * layout.hidden[-1] * layout.outputs[0]
        stacked_share = 0.3 if program.multiplies_bytes() else 0.7
        share = stacked_share if engine.name == "stacked" else 1
        flops -= (5 - share) * last
    if engine is MessageEngine:  # One encoder does most of the work for all heads.
        flops /= layout.n_heads
    flops *= (1 if hyper.gamma else 0.6) / hyper.update_every
    return (
        _SECONDS_TO_ACT[engine.name] / hyper.n_envs
        + _TIME_PER_PRODUCT_TIME[engine.name] * flops / _product_rate()
    )


@cache
def _product_rate() -> float:
    """One core's float32 operations a second."""
    matrix = np.ones((384, 384), np.float32)
    best = math.inf
    with single_core():
        for _ in range(4):
            started = time.perf_counter()
            matrix @ matrix
            best = min(best, time.perf_counter() - started)
    return 2 * len(matrix) ** 3 / best
