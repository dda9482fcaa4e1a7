"""One C99 header. Users' names appear in it only as identifiers and as escaped strings."""

from __future__ import annotations

import hashlib
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from baselines.policies.export import kinds, readable
from baselines.policies.export.names import string
from baselines.policies.export.statements import UNROLLING, Statements
from baselines.problems.parameters import Parameter, formulas_of

PREFIX = "policy"
_HEADER = """\
/* A policy, written by `candid export`. C99 or C++{libraries}. */
#ifndef {guard}
#define {guard}

{body}

#endif
"""
_ACT = """\
/* `observation` is in the order of POLICY_OBSERVATION_NAMES, and an episode's first step is 0.
 * `values` is in the order of POLICY_PARAMETER_NAMES; a choice is its index there.
 * For an observation that is not a finite number it gives 0, and leaves the values alone. */
static inline int policy_act(const double *observation, int step, double *values) {{
    (void)step;
    for (int i = 0; i < POLICY_OBSERVATIONS; i++)
        if (!(observation[i] >= -3.4028234663852886e38 && observation[i] <= 3.4028234663852886e38))
            return 0;
{statements}
    return 1;
}}"""


def _with_choices(parameter: Parameter) -> str:
    choices = ",".join(map(str, parameter.labels))
    return f"{parameter.name}={choices}" if choices else parameter.name


def _macros(observations: Sequence[str], parameters: Sequence[Parameter]) -> str:
    macros = {
        "FORMAT_VERSION": 1,
        "OBSERVATIONS": len(observations),
        "OBSERVATION_NAMES": string(observations),
        "PARAMETERS": len(parameters),
        "PARAMETER_NAMES": string(list(map(_with_choices, parameters))),
    }
    if formulas := formulas_of(parameters):
        limits = [f"{n}:low={t[0].low!r} {n}:high={t[0].high!r}" for n, t in formulas.items()]
        macros["FORMULA_LIMITS"] = string(limits)
    return "\n".join(f"#define POLICY_{name} {value}" for name, value in macros.items())


def _acting(policy: Any) -> list[str]:
    observations = kinds.observation_names(policy)
    parameters = kinds.sorted_parameters(policy)
    helpers: list[str] = []
    if policy.kind == "constant":
        lines = readable.constant_statements(policy, parameters)
    elif policy.kind == "linear" and not any(parameter.bins for parameter in parameters):
        helpers, lines = readable.linear_statements(policy, parameters)
    else:
        graph = Statements(len(observations))
        values = kinds.values(policy, graph)
        graph.for_each(values.size, f"values[i] = {values.name}[i]")
        helpers = [UNROLLING]
        lines = graph.lines
    act = _ACT.format(statements=textwrap.indent("\n".join(lines), "    "))
    return [_macros(observations, parameters), *helpers, act]


def header(policy: Any, prefix: str = PREFIX) -> str:
    """A rule's code is Python, so its header has its constants and the formulas alone."""
    parts = [readable.rule_constants(policy)] if policy.kind == "rule" else _acting(policy)
    parts[1:1] = readable.formula_functions(policy)
    if any("policy_clip_" in part for part in parts):
        parts.insert(1, readable.CLIP)
    body = "\n\n".join(filter(None, parts))
    needs_math = re.search(r"\b(exp|log|sqrt|tanh)\(", body) is not None
    if needs_math:
        body = f"#include <math.h>\n\n{body}"
    names = {"policy_": f"{prefix}_", "POLICY_": f"{prefix.upper()}_"}
    # Strings come first in the pattern, so that a user's name in one stays as it is.
    body = re.sub(
        r'"[^"\n]*"|\b(policy_|POLICY_)', lambda found: names.get(found[0], found[0]), body
    )
    return _HEADER.format(
        libraries="; link with -lm" if needs_math else "",
        guard=f"CANDID_{hashlib.sha256(body.encode()).hexdigest()[:12].upper()}_H",
        body=body,
    )
