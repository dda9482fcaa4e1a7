"""Synthetic targets with a known optimum, for comparing configurators.

A target's *loss* is 0 at its optimum and 100 for a random configuration, on average. A run adds
an instance's own scale and offset, and noise. The same traits make the development suite and the
measured one; they differ in their `variant`, which draws the optimum, the weights and the rest.
"""

from __future__ import annotations

import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

INSTANCES, CUTOFF = 100, 100.0
CHOICES = "abcd"


@dataclass(frozen=True)
class Target:
    size: int
    trait: str = "plain"
    variant: int = 0

    @property
    def is_runtime(self) -> bool:
        return self.trait in ("runtime", "timeouts")

    def _rng(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng(
            [self.variant, self.size, zlib.crc32(self.trait.encode()), *purpose]
        )

    @cached_property
    def _kinds(self) -> list[str]:
        """Real, categorical and integer in turn. Each fifth is active only under one choice."""
        return [("r", "c", "r", "i", "r")[place % 5] for place in range(self.size)]

    @cached_property
    def _optimum(self) -> np.ndarray:
        position = self._rng(0).uniform(0.1, 0.9, self.size)
        choice = np.array(self._kinds) == "c"
        whole = np.array(self._kinds) == "i"
        position[choice] = self._rng(1).integers(len(CHOICES), size=choice.sum())
        position[whole] = np.round(position[whole] * 20) / 20
        return position

    @cached_property
    def _weights(self) -> np.ndarray:
        return self._rng(2).permutation(0.1 ** (1.5 * np.arange(self.size) / self.size))

    @cached_property
    def _rotation(self) -> np.ndarray:
        return np.linalg.qr(self._rng(3).normal(size=(self.size, self.size)))[0]

    def parameters(self) -> str:
        """As irace's file, which both configurators read."""
        domains = {"r": "(0, 1)", "i": "(0, 20)", "c": f"({', '.join(CHOICES)})"}
        lines = []
        for place, kind in enumerate(self._kinds):
            line = f'p{place} "--p{place} " {kind} {domains[kind]}'
            if place % 5 == 4:
                line += f' | p{place - 3} == "{CHOICES[int(self._optimum[place - 3])]}"'
            lines.append(line)
        return "\n".join(
            [*lines, 'risky "--risky " c (off, on)'] if self.trait == "timeouts" else lines
        )

    def default(self) -> dict[str, Any] | None:
        """An expert's: near the optimum in most parameters."""
        if self.trait != "expert":
            return None
        noisy = np.clip(self._optimum + self._rng(4).normal(0, 0.12, self.size), 0, 1)
        values = {"r": lambda p: round(float(noisy[p]), 4), "i": lambda p: round(20 * noisy[p])}
        values["c"] = lambda place: CHOICES[int(self._optimum[place])]
        return {f"p{place}": values[kind](place) for place, kind in enumerate(self._kinds)}

    def _distances(self, config: Mapping[str, Any]) -> np.ndarray:
        found = np.full(self.size, 0.35)  # An inactive parameter cannot help.
        for place, kind in enumerate(self._kinds):
            value = config.get(f"p{place}")
            if value is None:
                continue
            if kind == "c":
                found[place] = 0.4 * (value != CHOICES[int(self._optimum[place])])
            else:
                found[place] = float(value) / (20 if kind == "i" else 1) - self._optimum[place]
        return found

    def _raw_loss(self, config: Mapping[str, Any]) -> float:
        distances = self._distances(config)
        if self.trait == "ridges":
            return float(self._weights**2 @ (self._rotation @ distances) ** 2)
        if self.trait == "wells":
            return float(self._weights @ (1 - np.exp(-((distances / 0.12) ** 2))))
        loss = float(self._weights @ distances**2 + 0.5 * (distances[0] * distances[2]) ** 2)
        if self.trait == "deceptive":
            # The wrong branch is fair whatever the rest; the right one needs two values right.
            wrong, sharp = distances[1] != 0, distances[4] ** 2 + distances[0] ** 2
            return loss + self._weights.sum() * (0.03 if wrong else min(0.15, 0.8 * sharp))
        return loss

    @cached_property
    def _typical(self) -> float:
        rng = self._rng(5)
        draws = {
            "r": rng.random,
            "i": lambda: rng.integers(21),
            "c": lambda: rng.choice([*CHOICES]),
        }
        configs = [{f"p{p}": draws[k]() for p, k in enumerate(self._kinds)} for _ in range(500)]
        for config in configs:
            for place in range(4, self.size, 5):
                if config[f"p{place - 3}"] != CHOICES[int(self._optimum[place - 3])]:
                    del config[f"p{place}"]
        return float(np.mean([self._raw_loss(config) for config in configs]))

    def loss(self, config: Mapping[str, Any]) -> float:
        return 100 * self._raw_loss(config) / self._typical

    @cached_property
    def _scales(self) -> np.ndarray:
        return np.exp(self._rng(6).normal(0, 2.0 if self.trait == "uneven" else 0.7, INSTANCES))

    def _crashes(self, config: Mapping[str, Any]) -> bool:
        """In a tenth of the space, right beside the optimum."""
        return self.trait == "crashes" and 0.03 < abs(self._distances(config)[0]) < 0.08

    def run(self, config: Mapping[str, Any], instance: int, seed: int) -> float:
        """A cost, or a runtime without any cap. NaN is a crash."""
        loss = self.loss(config)
        noise = np.random.default_rng([seed, instance, int(loss * 1e6)]).normal()
        if self._crashes(config):
            return math.nan
        if not self.is_runtime:
            return self._scales[instance] * (100 + loss + 10 * noise)
        risky = config.get("risky") == "on"
        if risky and instance % 10 == 0:
            return math.inf
        return self._scales[instance] * 10 ** (loss / 100) * math.exp(0.3 * noise) / (1 + risky)

    def distance(self, config: Mapping[str, Any]) -> float:
        """The loss; for runtime, PAR10 over the optimum's, less 1."""
        if not self.is_runtime:
            return 100.0 if self._crashes(config) else self.loss(config)
        times = [self.run(config, i, s) for i in range(INSTANCES) for s in range(20)]
        par10 = np.mean([time if time < CUTOFF else 10 * CUTOFF for time in times])
        expected = 10 ** (self.loss(config) / 100)
        unsolved = np.mean(np.array(times) >= CUTOFF)
        return (par10 / (self._scales.mean() * math.exp(0.045)) if unsolved else expected) - 1


def suite(variant: int) -> dict[str, Target]:
    return {
        "12 parameters": Target(12, "plain", variant),
        "20, very different instances": Target(20, "uneven", variant),
        "40 parameters": Target(40, "plain", variant),
        "30, an expert's default": Target(30, "expert", variant),
        "rotated ridges": Target(12, "ridges", variant),
        "narrow wells": Target(12, "wells", variant),
        "a tenth crashes": Target(12, "crashes", variant),
        "a deceptive branch": Target(12, "deceptive", variant),
        "20, runtime": Target(20, "runtime", variant),
        "rare timeouts": Target(12, "timeouts", variant),
    }
