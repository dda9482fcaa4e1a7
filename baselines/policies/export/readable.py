"""Constants, formulas and linear policies as short C, in their user's names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from baselines.policies import equations, units
from baselines.policies.export.names import identifiers, string
from baselines.policies.fixed import ConstantPolicy
from baselines.policies.linear import LinearPolicy
from baselines.policies.rule import RulePolicy
from baselines.problems.parameters import Parameter, formulas_of, parameters_of, values_by_name

CLIP = """\
static inline double policy_clip_(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}"""
_FLOOR = """\
static inline double policy_floor_(double value) {
    return (double)((long long)value - (value < (double)(long long)value));
}"""


def _sum(constant: float, terms: Sequence[tuple[float, str]]) -> str:
    text = equations.linear_sum(
        repr(float(constant)), [(repr(float(w)), name) for w, name in terms]
    )
    if len(terms) > 1:
        return (
            text.replace(" + ", "\n        + ").replace(" - ", "\n        - ").replace("*", " * ")
        )
    return text.replace("*", " * ")


def _clipped(expression: str, low: float, high: float) -> str:
    return f"policy_clip_({expression}, {float(low)!r}, {float(high)!r})"


def formula_functions(policy: Any) -> Iterator[str]:
    """Write a function for each of the benchmark's formulas, with all its inputs as arguments."""
    formulas = formulas_of(parameters_of(policy.action_space))
    for name, terms in zip(identifiers(formulas, ["act"]), formulas.values(), strict=True):
        bias, *weights = equations.formula_weights(terms, policy.formula_values).tolist()
        inputs = identifiers(term.term for term in terms[1:])
        pairs = list(zip(weights, inputs, strict=True))
        arguments = ", ".join(f"double {each}" for each in inputs) or "void"
        unused = "".join(f"    (void){each};\n" for weight, each in pairs if not weight)
        value = _clipped(
            _sum(bias, [pair for pair in pairs if pair[0]]), terms[0].low, terms[0].high
        )
        yield f"static inline double policy_{name}({arguments}) {{\n{unused}    return {value};\n}}"


def rule_constants(policy: RulePolicy) -> str:
    """Write a rule's constants as macros, which no compiler calls unused."""
    names = identifiers((name.lower() for name in policy.own_constants), ["format_version"])
    lines = []
    spellings = (identifiers([own])[0] for own in policy.own_constants)
    for name, own, value in zip(names, spellings, policy.own_constants.values(), strict=True):
        if isinstance(value, int | float) and np.isfinite(value):
            text = f"({int(value) if isinstance(value, bool) else value!r})"
        else:
            text = string([str(value)])
        # Capitals would not tell Δ from δ.
        comment = f" /* {own} */" if name != own else ""
        lines.append(f"#define POLICY_{name.upper()} {text}{comment}")
    return "\n".join(lines)


def constant_statements(policy: ConstantPolicy, parameters: Sequence[Parameter]) -> list[str]:
    values = values_by_name(policy.action_space, policy.indices[None])
    names = identifiers(parameter.name for parameter in parameters)
    return [
        f"values[{place}] = {float(values[parameter.name][0])!r}; /* {name} */"
        for place, (parameter, name) in enumerate(zip(parameters, names, strict=True))
    ]


def linear_statements(
    policy: LinearPolicy, parameters: Sequence[Parameter]
) -> tuple[list[str], list[str]]:
    """Return helper functions and statements that do what `Coding.actions` does."""
    inputs = ["steps_taken", *identifiers(policy.input_names[1:], ["steps_taken"])]
    lines = [
        f"const double {inputs[i]} = {_clipped(f'observation[{i - 1}]' if i else 'step', *window)};"
        for i, window in policy.windows().items()
    ]

    def weighted(weights: np.ndarray) -> str:
        constant, slopes = policy.in_raw_inputs(weights)
        return _sum(constant, [(slope, inputs[i]) for i, slope in slopes.items()])

    coding = policy.coding
    outputs = {dimension.name: m for m, dimension in enumerate(coding.dimensions)}
    names = identifiers(parameter.name for parameter in parameters)
    for place, (parameter, name) in enumerate(zip(parameters, names, strict=True)):
        m = outputs[parameter.name]
        own = policy.weights[coding.outputs[m]]
        phase = units.DITHER_START + units.DITHER_A_DIMENSION * m
        lines.append(f"/* {name} */")
        if parameter.kind == "unordered":
            lines += _by_shares(place, [_clipped(weighted(each), 0, 1) for each in own], phase)
            continue
        weights = own[0] * coding.span[m]
        weights[0] += coding.start[m]
        value = weighted(weights)
        if parameter.log:
            value = f"exp({value})"
        value = _clipped(value, parameter.low, parameter.high)
        if parameter.kind != "real":
            value = f"policy_floor_({value} + policy_dither_(step, {phase!r}))"
        lines.append(f"values[{place}] = {value};")
    dither = (
        "/* Spread evenly over the steps, it rounds a discrete value up or down. */\n"
        "static inline double policy_dither_(int step, double phase) {\n"
        f"    const double turns = phase + {units.DITHER_A_STEP!r} * step;\n"
        "    return turns - policy_floor_(turns);\n}"
    )
    return [_FLOOR, dither] if coding.is_discrete.any() else [], lines


def _by_shares(place: int, shares: Sequence[str], phase: float) -> list[str]:
    """The dither picks a choice by the running sums of the shares."""
    last = len(shares) - 1
    lines = [f"double shares_[{last + 1}];"]
    for k, share in enumerate(shares):
        before = f"shares_[{k - 1}] + " if k else ""
        lines.append(f"shares_[{k}] = {before}({share} + {units.LEAST_SHARE!r});")
    lines.append(f"const double dither_ = policy_dither_(step, {phase!r}) * shares_[{last}];")
    passed = " + ".join(f"(shares_[{k}] < dither_)" for k in range(last))
    lines.append(f"values[{place}] = {passed};")
    return ["{", *(f"    {line}" for line in lines), "}"]
