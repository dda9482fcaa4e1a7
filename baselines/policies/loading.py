"""Reading a policy of any kind."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

from baselines.formats.versions import POLICY, Arrays, Content
from baselines.layout import Layout
from baselines.policies.base import POLICY_FILE, Policy, Shared, find_policies
from baselines.policies.fixed import ConstantPolicy, RandomPolicy
from baselines.policies.linear import LinearPolicy, SchedulePolicy
from baselines.policies.messages import MessagePolicy
from baselines.policies.mlp import QPolicy
from baselines.policies.network import NetworkPolicy
from baselines.policies.reference import ReferencePolicy
from baselines.policies.rule import RulePolicy


def load(path: str | Path, learner: Any = None) -> Any:
    """The policy in a file, or in a folder that holds exactly one.

    Args:
        learner: The learner's class, or `module:Class`, if it has a network of its own; or a
            list that has it. For a rule, its benchmark's class. A file never names code to import.
    """
    found = find_policies(path)
    if len(found) > 1:
        raise ValueError(f"{path} holds {len(found)} policies; name one, such as {found[0]}")
    arrays, facts = POLICY.read(found[0])
    if "action_space" not in facts:
        raise ValueError(f"{found[0]} is not a policy; look for {POLICY_FILE}")
    shared = facts["observation_space"], facts["action_space"], facts["origin"]
    if facts["kind"] == "module":
        return _load_module(found[0], arrays, facts, learner, shared)
    if facts["kind"] not in KINDS:
        raise ValueError(f"{found[0]} is of the kind {facts['kind']!r}; upgrade dacbench-candid")
    policy = KINDS[facts["kind"]](arrays, facts, shared)
    for brought in learner if isinstance(learner, list | tuple) else [learner]:
        policy.bind(getattr(brought, "rules", {}))
    return policy


def select(path: Path, method: str | None, seed: int | None) -> Path:
    """The one policy file under a folder that has this method and this seed."""
    found = find_policies(path)
    origins = {each: POLICY.read(each)[1].get("origin", {}) for each in found}
    runs = {
        each: (origin.get("settings", {}).get("learner", "").casefold(), origin.get("seed"))
        for each, origin in origins.items()
    }
    matches = [
        each
        for each, (own_method, own_seed) in runs.items()
        if (method is None or own_method == method.casefold()) and seed in (None, own_seed)
    ]
    if len(matches) != 1:
        methods, seeds = (sorted(set(map(str, own))) for own in zip(*runs.values(), strict=True))
        raise ValueError(
            f"{len(matches)} policies in {path} match; name one, such as {(matches or found)[0]}, "
            f"or choose with --method ({', '.join(methods)}) and --seed ({', '.join(seeds)})"
        )
    return matches[0]


def _load_mlp(arrays: Arrays, facts: Content, shared: Shared) -> Policy:
    layout = Layout.from_facts(facts["layout"])
    layers = [arrays[f"layer_{i}"] for i in range(len(layout.shapes))]
    scale = arrays["centre"], arrays["gain"]
    return QPolicy(layout, layers, *scale, *shared, facts.get("squash", False)).precise()


KINDS: dict[str, Callable[[Arrays, Content, Shared], Policy]] = {
    "constant": lambda arrays, _, shared: ConstantPolicy(arrays["indices"], *shared),
    "random": lambda _, __, shared: RandomPolicy(*shared),
    "mlp": _load_mlp,
    "linear": LinearPolicy.from_content,
    "schedule": SchedulePolicy.from_content,
    "network": NetworkPolicy.from_content,
    "messages": MessagePolicy.from_content,
    "rule": RulePolicy.from_content,
    "reference": ReferencePolicy.from_content,
}
"""What reads each kind that needs no torch."""


def _load_module(
    path: Path, arrays: Arrays, facts: Content, learner: Any, shared: Shared
) -> Policy:
    from baselines.learners import LEARNERS, Learner, get_learner
    from baselines.learners.networks import Shape, build_network, load_arrays, scale_choices
    from baselines.learners.registry import learner_name
    from baselines.policies.module import ModulePolicy

    recipe = facts["recipe"]
    layout = Layout.from_facts(facts["layout"])
    if recipe["standard"]:
        rule = Learner()
    elif learner is None and recipe["learner"] not in LEARNERS:
        raise ValueError(
            f"{path} holds the weights of {recipe['learner']}'s own network. Bring its class: "
            "load(path, learner=TheClass), or --learner module:Class"
        )
    else:
        brought = learner if isinstance(learner, list | tuple) else [learner]
        named = [
            each
            for each in (*LEARNERS, *brought)
            if each and learner_name(each) == recipe["learner"]
        ]
        rule = get_learner((named or brought)[0], recipe["settings"])
    module = build_network(rule, Shape.of(layout, recipe["activation"], recipe["layer_norm"]))
    try:
        load_arrays(module, arrays, "module.")
    except ValueError as error:
        raise ValueError(f"{path} does not fit {type(rule).__name__}'s network: {error}") from None
    scale = arrays["centre"], arrays["gain"]
    scale_choices(module, *(units[layout.n_features : -1] for units in scale))
    return ModulePolicy(layout, module, *scale, *shared, facts["squash"], recipe)
