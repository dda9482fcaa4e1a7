"""The Q-learners' settings."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field, PositiveInt, model_validator

from baselines.settings.base import Settings

Share = Annotated[float, Field(ge=0, le=1)]


class Hyperparameters(Settings):
    """A preset gives the first six, as in the paper's Table 2.

    The defaults of the others give the paper's behaviour.
    """

    lr: Annotated[float, Field(gt=0)]
    """The optimiser's learning rate."""
    batch_size: PositiveInt
    """The number of transitions in a minibatch."""
    gamma: Share | Literal["auto"]
    """The discount γ. `auto` gives 1 − 1/H², where H is the length of an episode. If that varies, H
    is the mean of three random episodes."""
    start_e: Share
    """The chance ε of a random action at the start of the run."""
    target_update_freq: PositiveInt
    """The number of steps between two moves of the target network."""
    tau: Annotated[float, Field(gt=0, le=1)]
    """The share of the way that the target network moves towards the online network. 1 makes it a
    copy."""

    end_e: Share = 0.01
    """The value that ε falls to, and then keeps."""
    exploration_fraction: Annotated[float, Field(gt=0, le=1)] = 0.5
    """The share of the run over which ε falls from `start_e` to `end_e`."""
    exploration: Literal["joint", "per-dimension"] = "joint"
    """`joint` makes the whole action random with chance ε. `per-dimension` makes each dimension
    random on its own, with chance ε/2."""
    learning_starts: PositiveInt = 2500
    """The length of the warm-up, in steps. Its actions are random, and the first update follows its
    last step."""
    replay_size: PositiveInt = 2500
    """The number of recent transitions that the replay buffer keeps."""
    update_every: PositiveInt = 1
    """The number of steps between two updates. Every env's steps count."""
    lr_schedule: Literal["constant", "linear"] = "constant"
    """`constant` keeps the learning rate. `linear` lowers it to 0 over the run."""
    standardise: bool = False
    """Centre and scale each input by its mean and standard deviation in the warm-up."""
    hide_previous_action: bool = False
    """Hide the previous action from the networks. These are the entries of the observation whose
    `state_description` starts with "Action"."""
    width: Annotated[int, Field(ge=2)] = 120
    """The number of units in the first hidden layer. Later layers have 70% as many."""
    n_step: PositiveInt = 1
    """The number of rewards that a target sums before it bootstraps. There is no off-policy
    correction."""
    reward_shift: float | Literal["auto"] = 0.0
    """A number that is added to every reward for learning. `auto` subtracts a fifth of the absolute
    median reward of the warm-up. Logged returns do not change."""
    reward_scale: Annotated[float, Field(gt=0)] | Literal["auto"] = 1.0
    """A factor on every reward for learning. `auto` chooses it so that a typical discounted return
    has a size of about 10. Logged returns do not change."""
    n_envs: Annotated[int, Field(ge=1, le=4096)] = 1
    """The number of envs that one seed steps at once."""
    squash: bool = False
    """Make large inputs grow only logarithmically, so that outliers do little harm. Inputs are then
    centred and scaled by the warm-up's median and quartiles. It needs `standardise`."""
    squash_rewards: bool = True
    """Under `squash`, squash large rewards too. This changes the objective."""
    depth: Annotated[int, Field(ge=1, le=100)] = 2
    """The number of hidden layers."""
    activation: Literal["relu", "tanh", "elu", "gelu", "silu"] = "relu"
    """The hidden layers' activation: `relu`, `tanh`, `elu`, `gelu` or `silu`."""
    layer_norm: bool = False
    """Normalise each hidden layer before its activation."""
    loss: Literal["mse", "huber"] = "mse"
    """The loss on the TD error: `mse` or `huber`."""
    max_grad_norm: Annotated[float, Field(gt=0)] | None = None
    """Clip the gradient to this norm, taken over all heads together."""
    optimiser: Literal["adam", "rmsprop", "sgd"] = "adam"
    """`adam`, `rmsprop` or `sgd`, each with torch's defaults."""
    weight_decay: Annotated[float, Field(ge=0)] = 0.0
    """The rate of decoupled weight decay, as in AdamW."""
    input_sparsity: Annotated[float, Field(ge=0)] = 0.0
    """The strength of a group lasso on each input's weights. It drives the weights of useless
    inputs to 0."""
    prioritised_replay: Share = 0.0
    """The exponent α of prioritised replay (Schaul et al., 2016). With 0, all transitions are
    equally likely."""
    priority_correction: Share = 0.4
    """The exponent β of prioritised replay's importance weights at the start. It rises to 1 over
    the run."""
    action_gap: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """Lower an action's target by this share of its gap to the best action (Bellemare et al.,
    2016). It helps where one step matters little in a long episode."""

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
