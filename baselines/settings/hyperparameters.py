"""The Q-learners' settings."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field, PositiveInt, model_validator

from baselines.settings.base import Settings

Share = Annotated[float, Field(ge=0, le=1)]


class Hyperparameters(Settings):
    """The first six are the paper's; the rest default to the paper's behaviour.

    Ids leave out settings at their default, so a default must never change.
    """

    lr: Annotated[float, Field(gt=0)]
    batch_size: PositiveInt
    gamma: Share | Literal["auto"]
    start_e: Share
    target_update_freq: PositiveInt
    tau: Annotated[float, Field(gt=0, le=1)]

    end_e: Share = 0.01
    exploration_fraction: Annotated[float, Field(gt=0, le=1)] = 0.5
    exploration: Literal["joint", "per-dimension"] = "joint"
    learning_starts: PositiveInt = 2500
    replay_size: PositiveInt = 2500
    update_every: PositiveInt = 1
    lr_schedule: Literal["constant", "linear"] = "constant"
    standardise: bool = False
    hide_previous_action: bool = False
    width: Annotated[int, Field(ge=2)] = 120
    n_step: PositiveInt = 1
    reward_shift: float | Literal["auto"] = 0.0
    reward_scale: Annotated[float, Field(gt=0)] | Literal["auto"] = 1.0
    n_envs: Annotated[int, Field(ge=1, le=4096)] = 1
    squash: bool = False
    squash_rewards: bool = True
    depth: Annotated[int, Field(ge=1, le=100)] = 2
    activation: Literal["relu", "tanh", "elu", "gelu", "silu"] = "relu"
    layer_norm: bool = False
    loss: Literal["mse", "huber"] = "mse"
    max_grad_norm: Annotated[float, Field(gt=0)] | None = None
    optimiser: Literal["adam", "rmsprop", "sgd"] = "adam"
    weight_decay: Annotated[float, Field(ge=0)] = 0.0
    input_sparsity: Annotated[float, Field(ge=0)] = 0.0
    prioritised_replay: Share = 0.0
    priority_correction: Share = 0.4
    action_gap: Annotated[float, Field(ge=0, lt=1)] = 0.0

    @model_validator(mode="after")
    def _check_window(self) -> Hyperparameters:
        if self.n_step * self.n_envs > self.replay_size:
            raise ValueError(
                f"n_step is {self.n_step} and n_envs {self.n_envs}; their product must be at most "
                "replay_size"
            )
        if self.squash and not self.standardise:
            raise ValueError("squash works on standardised inputs; set standardise = true too")
        return self

    @property
    def hidden(self) -> tuple[int, ...]:
        """The hidden layers, in the paper's proportion of 120 to 84."""
        return self.width, *[round(0.7 * self.width)] * (self.depth - 1)
