"""Choosing one joint action for each seed with the online networks."""

from __future__ import annotations

import numpy as np
import torch

from baselines.training.kernels import host_reader, mirror, run
from baselines.training.networks import Networks
from baselines.training.passes import DensePass


class Actor:
    """Also turns observations into input rows, as (value − `centre`) · `gain`."""

    def __init__(self, networks: Networks) -> None:
        self._layout = layout = networks.layout
        flat, layers = networks.online.flat, networks.online.layers
        self.inputs = torch.ones(len(flat), layout.n_inputs, dtype=flat.dtype).numpy()
        """[seed, input]: the row of the latest `observe` and `choose`."""
        self.centre, self.gain = np.zeros_like(self.inputs), np.ones_like(self.inputs)
        self.rescales = False
        inputs, upload = mirror(self.inputs, flat.device)
        groups = [slice(None)]
        if layout.heads == "sequential":
            groups = [slice(head, head + 1) for head in range(layout.n_heads)]
        passes = [
            DensePass([layer[:, heads] for layer in layers], inputs[:, None, None])
            for heads in groups
        ]
        self._passes = [(upload + p.kernels, host_reader(p.table[:, :, 0])) for p in passes]
        self._highest = np.array(layout.counts) - 1
        self._features = slice(layout.n_features)
        self._prefix = slice(layout.n_features, layout.n_features + layout.n_prefix)

    def _write(self, columns: slice | int, values: np.ndarray) -> None:
        if self.rescales:
            values = (values - self.centre[:, columns]) * self.gain[:, columns]
        self.inputs[:, columns] = values

    def observe(self, observation: np.ndarray) -> None:
        self._write(self._features, observation)

    def choose(self, explore: np.ndarray | None, random: np.ndarray | None) -> np.ndarray:
        """Choices [seed, dimension] in the order of choosing: `random` where `explore`."""
        layout = self._layout
        if explore is not None and random is not None and explore.all():
            self._write(self._prefix, random[:, : layout.n_prefix])
            return random
        if layout.heads == "sequential":
            choices = np.empty((len(self.inputs), len(self._passes)), np.int64)
            for head, (kernels, values) in enumerate(self._passes):
                run(kernels)
                choice = values()[:, 0].argmax(-1)
                if explore is not None and random is not None:
                    np.copyto(choice, random[:, head], where=explore[:, head])
                choices[:, head] = choice
                if head < len(self._passes) - 1:
                    self._write(self._prefix.start + head, choice)
        else:
            ((kernels, values),) = self._passes
            run(kernels)
            choices = values().argmax(-1)
            if layout.heads == "joint":
                choices = layout.split_joint(choices[:, 0])
            if explore is not None and random is not None:
                np.copyto(choices, random, where=explore)
        # A diverged network can prefer an action that only pads its head.
        return np.minimum(choices, self._highest, out=choices)
