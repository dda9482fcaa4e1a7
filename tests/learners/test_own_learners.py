"""Learners with a network, or settings, of their own."""

from typing import ClassVar, Literal

import numpy as np
import pytest
import torch
from ConfigSpace import ConfigurationSpace
from helpers import TINY, TINY_FLAGS, candid, python, untimed
from shared_trunk import Network, SharedTrunk
from torch import nn
from toy_envs import Bandit

from baselines import load, make_settings, train, tune
from baselines.engines.priorities import Priorities
from baselines.learners import IQL, SAQL, get_learner
from baselines.methods.q.loop import Trainer
from baselines.runs.store import Store

SHORT = {"episodes": 9, "lr": 0.01, **TINY}


class Knobs(SAQL):
    strength: float = 0.5
    kind: Literal["soft", "hard"] = "soft"
    fixed: ClassVar[int] = 1
    plain = 2


def test_annotated_attributes_are_validated_settings_and_part_of_the_id():
    changed = make_settings(Knobs, strength="0.25")
    assert changed.learner_settings == {"strength": 0.25, "kind": "soft"}
    assert get_learner(Knobs, changed.learner_settings).strength == 0.25 != Knobs.strength
    assert make_settings(Knobs, strength=0.5).id == make_settings(Knobs).id != changed.id
    for settings, message in [
        ({"kind": "other"}, "'soft' or 'hard'"),
        ({"strength": True}, "no true or false"),
        ({"strenght": 1}, "did you mean 'strength'"),
        ({"fixed": 2}, "unknown setting"),
        ({"plain": 3}, "unknown setting"),
    ]:
        with pytest.raises(ValueError, match=message):
            make_settings(Knobs, **settings)


def test_an_own_setting_reaches_the_rule_and_only_its_own_learner(tmp_path, in_process):
    mine = "my_learner:HystereticSAQL"
    candid(
        "train",
        "saql",
        mine,
        "--set",
        "pessimism=1",
        "--episodes",
        9,
        *TINY_FLAGS,
        "--out",
        tmp_path,
    )
    neutral, plain = (load(folder.path).layers[1] for folder in Store(tmp_path))
    # The compiled kernels may round the target differently from a rule in Python.
    assert abs(neutral - plain).max() < 1e-6
    assert abs(train(mine, episodes=9, **TINY)[0].policy.layers[1] - plain).max() > 1e-4


def test_a_changed_default_is_not_mixed_into_stored_runs(tmp_path):
    def edition(value):
        return type("Mine", (SAQL,), {"__annotations__": {"knob": float}, "knob": value})

    train(edition(0.1), out=tmp_path, **SHORT)
    with pytest.raises(ValueError, match=r"knob: was 0\.1, now 0\.2"):
        train(edition(0.2), out=tmp_path, seeds=2, **SHORT)


def test_a_shared_trunk_learns_and_its_policy_acts_the_same_in_a_new_process(tmp_path):
    options = {"lr": 0.01, "width": 24, "learning_starts": 200, "batch_size": 32, "start_e": 1.0}
    (run,) = train(SharedTrunk, Bandit, episodes=600, eval_every=600, embedding=12, **options)
    assert (run.final_return("train"), run.engine) == (1, "autograd")
    run.policy.save(path := tmp_path / "policy")
    with pytest.raises(ValueError, match="Bring its class"):
        load(path)
    rows = "__import__('numpy').random.default_rng(0).normal(size=(50, 4)) * 9"
    code = f"load({str(path)!r}, learner=SharedTrunk).act_batch({rows}).tolist()"
    elsewhere = python(f"from baselines import load; from shared_trunk import *; print({code})")
    assert elsewhere == str(run.policy.act_batch(eval(rows)).tolist())


def test_it_is_tuned_over_its_own_setting(tmp_path):
    space = ConfigurationSpace({"embedding": (2, 64)})
    found = tune(SharedTrunk, {"dim": 2}, space=space, runs=3, fresh_seeds=0, out=tmp_path, **SHORT)
    assert len({cost for _, cost in found.results["guided"].history}) == 3
    assert (
        make_settings(SharedTrunk, preset=tmp_path / "incumbent.toml").learner_settings
        == found.incumbent
    )


class Noisy(SharedTrunk):
    def network(self, shape):
        network = super().network(shape)
        network.trunk = nn.Sequential(
            network.trunk, nn.BatchNorm1d(self.embedding), nn.Dropout(0.2)
        )
        return network


COMMON = [
    {"activation": "gelu", "standardise": True},
    {"layer_norm": True},
    {"max_grad_norm": 0.01},
    {"prioritised_replay": 0.6},
    {"optimiser": "rmsprop"},
    {"loss": "huber"},
    {"depth": 1},
]


@pytest.mark.parametrize(
    ("learner", "extra"), [(Noisy, {}), *((SAQL, each) for each in COMMON)], ids=str
)
def test_it_resumes_exactly_and_a_common_setting_has_an_effect(learner, extra, tmp_path):
    def trainer(**changes):
        settings = make_settings(learner, {"dim": 2}, eval_every=3, **SHORT, **changes)
        return Trainer(settings, [1], learner=get_learner(learner))

    first, second, plain = trainer(**extra), trainer(**extra), trainer()
    state = torch.get_rng_state()
    next(event for event in first if first.clock == 6)
    Store(tmp_path).folder(first.settings).run(0).path.mkdir(parents=True)
    run = Store(tmp_path).folder(first.settings).run(0)
    run.write_checkpoint(*first.export(0))
    second.restore(0, *run.read_checkpoint())
    list(first), list(second), list(plain)
    assert torch.equal(torch.get_rng_state(), state)
    assert untimed(first.logs[0].curve) == untimed(second.logs[0].curve)
    for name, array in first.export(0)[0].items():
        assert (array == second.export(0)[0][name]).all(), name
    assert first.engine.name == ("stacked" if {"loss", "depth"} & {*extra} else "autograd")
    if extra:
        key = "online.network.heads.0.linear_0.bias"
        assert np.abs(first.export(0)[0][key] - plain.export(0)[0][key]).max() > 1e-3
        first.policy(0).save(tmp_path / "policy")
        rows = np.random.default_rng(0).normal(size=(99, 6)) * 5
        assert (load(tmp_path / "policy").act_batch(rows) == first.policy(0).act_batch(rows)).all()


class Peeking(Network):
    def __init__(self, shape, shift):
        super().__init__(shape, 8)
        self.shift = shift
        nn.init.zeros_(self.choices)  # The leak does not show until these have been trained.

    def forward(self, state, choices):
        return super().forward(state, choices.roll(-self.shift, 1))


@pytest.mark.parametrize(
    ("base", "network", "message"),
    [
        (SAQL, lambda shape: Peeking(shape, 1), "head 1 sees its own choice"),
        (SAQL, lambda shape: Peeking(shape, 2), "head 1 sees the choice of head 2"),
        (IQL, lambda shape: Peeking(shape, 0), 'heads = "sequential"'),
        (SAQL, lambda shape: nn.Linear(9, 3), "fails on a state"),
        (SAQL, lambda shape: None, "must return a torch.nn.Module"),
    ],
)
def test_a_faulty_network_is_refused_before_anything_is_written(base, network, message, tmp_path):
    learner = type("Mine", (base,), {"network": lambda self, shape: network(shape)})
    with pytest.raises(ValueError, match=message):
        train(learner, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_engine_is_chosen_by_the_network_and_not_by_who_returns_it():
    same = type("Same", (SAQL,), {"network": lambda self, shape: SAQL.network(self, shape)})
    assert train(same, **SHORT)[0].engine == "stacked"
    with pytest.raises(ValueError, match="cannot run layer_norm"):
        train("saql", engine="stacked", layer_norm=True)


def test_priorities_draw_in_proportion_and_weigh_against_it():
    settings = make_settings("iql", prioritised_replay=1, priority_correction=1, replay_size=10)
    priorities, draws = Priorities(settings.hyperparameters, 1), np.linspace(0, 1, 800, False)[None]
    priorities.sample(draws, 7, 0)
    priorities.tell(np.arange(7)[None], np.array([[1, 1, 4, 0, 0, 0, 2]]) - 1e-3 + 1e-9)
    rows, weights = priorities.sample(draws + 1e-4, 7, 0)
    assert np.bincount(rows[0]).tolist() == [100, 100, 400, 0, 0, 0, 200]
    assert weights[0, [0, 300, 799]] == pytest.approx([1, 0.25, 0.5])


@pytest.mark.parametrize("learner", ["iql", SharedTrunk])
def test_input_sparsity_drops_the_inputs_that_do_not_matter(learner):
    options = {"lr": 0.01, "width": 16, "learning_starts": 100, "batch_size": 64, "start_e": 1.0}
    (run,) = train(
        learner,
        Bandit,
        episodes=600,
        eval_every=600,
        input_sparsity=1.2,
        lr_schedule="linear",
        **options,
    )
    first = (
        run.policy.layers[0][0]
        if learner == "iql"
        else run.policy.module.trunk[0].weight.T.detach()
    )
    norms = np.linalg.norm(np.asarray(first)[:4], axis=1)
    assert norms[:2].max() > 5 * norms[2:].max()


def test_a_rule_that_draws_gets_fresh_numbers_and_the_same_in_every_run():
    drawn = []

    class Smoothed(SAQL):
        def target(self, batch):
            drawn.append((torch.rand(1).item(), np.random.rand()))
            return super().target(batch)

    for _ in range(2):
        train(Smoothed, eval_every=1, **SHORT)
    assert drawn[:41] == drawn[41:] and len(set(drawn)) == 41
