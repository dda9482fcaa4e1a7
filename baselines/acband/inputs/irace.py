"""irace's `parameters.txt`. Its conditions are R expressions, which are parsed and never run."""

from __future__ import annotations

import ast
import csv
import itertools
import random
import re
from collections.abc import Mapping
from typing import Any

import ConfigSpace as cs
from ConfigSpace import forbidden

from baselines.acband.sampling import choices_of

_PARAMETER = re.compile(
    r"""([^\s"']+)\s+(["'])(.*?)\2\s+([icor])\s*(,\s*log)?\s*\((.*?)\)\s*(?:\|\s*(.+))?"""
)
_TOKEN = re.compile(
    r""""[^"]*"|'[^']*'|%in%|&&?|\|\|?|[<>=!]=|!|[-+]?\.?\d[\w.]*(?:(?<=[eE])[-+]\d+)?|[\w.]+|\S"""
)
_UNCONVERTED = re.compile(r"as\.(numeric|integer|character)\(([\w.]+)\)")
_IN_PYTHON = {"%in%": "in", "&": "and", "&&": "and", "|": "or", "||": "or", "!": "not"}
_OPPOSITE = {"Eq": "NotEq", "In": "NotIn", "Lt": "GtE", "Gt": "LtE"}
_OPPOSITE |= {value: key for key, value in _OPPOSITE.items()}
_Test = tuple[Any, str, Any]
"""A parameter, the name of a comparison, and the value or values."""


def read_irace(lines: list[tuple[int, str]]) -> cs.ConfigurationSpace:
    """irace has no defaults: each parameter gets its first choice, or the middle of its range."""
    parameters: dict[str, Any] = {}
    rules: list[tuple[int, str | None, str]] = []
    section = ""
    for number, line in lines:
        if heading := re.fullmatch(r"\[(\w+)\]", line):
            section = heading[1].casefold()
        elif section == "forbidden":
            rules.append((number, None, line))
        elif not section:
            try:
                name, parameter, condition = _parameter(line)
                if parameters.setdefault(name, parameter) is not parameter:
                    raise ValueError(f"{name} is there twice")
            except ValueError as error:
                raise ValueError(f"line {number}: {error}") from None
            rules += [(number, name, condition)] if condition else []
    conditions: list[Any] = []
    clauses: list[Any] = []
    for number, child, text in rules:
        try:
            options = _alternatives(_parse(text, parameters), parameters)
            if child:
                conditions.append(_condition(parameters[child], options))
            else:
                clauses += map(_clause, options)
        except (ValueError, SyntaxError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(
                f"line {number}: the condition {text!r} is not supported ({error})"
            ) from None
    return _space(parameters, conditions, clauses)


def _space(parameters: Mapping[str, Any], conditions: list, clauses: list) -> cs.ConfigurationSpace:
    """ConfigSpace insists on defaults that are not forbidden."""
    rng = random.Random(0)
    for tries_left in reversed(range(100)):
        space = cs.ConfigurationSpace()
        try:
            space.add(parameters.values(), conditions, clauses)
            break
        except cs.ForbiddenValueError:
            if not tries_left:
                raise
            for parameter in parameters.values():
                parameter.default_value = rng.choice(
                    choices_of(parameter) or [parameter.default_value]
                )
    return space


def _parameter(line: str) -> tuple[str, Any, str | None]:
    match = _PARAMETER.fullmatch(line)
    if not match:
        raise ValueError('it must be: name "switch" type (values), and perhaps | condition')
    name, _, switch, kind, log, domain, condition = match.groups()
    values = [cell.strip().strip("'") for cell in next(csv.reader([domain], skipinitialspace=True))]
    meta = {"switch": switch}
    if kind in "co":
        return name, cs.Categorical(name, values, ordered=kind == "o", meta=meta), condition  # type: ignore[call-overload]
    try:
        low, high = map(float, values)
    except ValueError:
        raise ValueError(f"the range ({domain}) must be two numbers") from None
    if kind == "r":
        return name, cs.Float(name, (low, high), log=bool(log), meta=meta), condition
    return name, cs.Integer(name, (int(low), int(high)), log=bool(log), meta=meta), condition


def _parse(text: str, parameters: Mapping[str, Any]) -> ast.expr:
    """As Python would write it, with parameter i as the name `p{i}`."""
    names = {name: f"p{place}" for place, name in enumerate(parameters)}
    odd = [re.escape(name) for name in names if not re.fullmatch(r"[A-Za-z_.][\w.]*", name)]
    tokens = re.findall(
        "|".join([*sorted(odd, key=len, reverse=True), _TOKEN.pattern]),
        _UNCONVERTED.sub(r"\2", text),
    )
    words = {"TRUE": "'TRUE'", "FALSE": "'FALSE'", **names, **_IN_PYTHON}
    return ast.parse(" ".join(words.get(t, t) for t in tokens), mode="eval").body


def _alternatives(
    node: ast.expr, parameters: Mapping[str, Any], negated: bool = False
) -> list[list[_Test]]:
    """The expression as alternatives, in each of which all tests must hold."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        return _alternatives(node.operand, parameters, not negated)
    if isinstance(node, ast.BoolOp):
        parts = [_alternatives(value, parameters, negated) for value in node.values]
        if isinstance(node.op, ast.Or) != negated:
            return [option for part in parts for option in part]
        return [list(itertools.chain(*options)) for options in itertools.product(*parts)]
    if not (
        isinstance(node, ast.Compare)
        and len(node.ops) == 1
        and re.fullmatch(r"p\d+", getattr(node.left, "id", ""))
    ):
        raise ValueError("each part must compare a parameter with values")
    parameter, kind = list(parameters.values())[int(node.left.id[1:])], type(node.ops[0]).__name__  # type: ignore[attr-defined]
    (right,) = node.comparators
    listed = isinstance(right, ast.Call) and getattr(right.func, "id", "") == "c"
    values = list(map(ast.literal_eval, right.args if listed else [right]))  # type: ignore[attr-defined]
    kind = _OPPOSITE[kind] if negated else kind
    if choices := choices_of(parameter):
        return [[(parameter, "In", [c for c in choices if _holds(c, kind, values)])]]
    values = list(map(float, values))
    low, high = parameter.lower, parameter.upper
    if isinstance(low, int):
        values = [int(value) if value == int(value) else value for value in values]
    if kind in ("NotIn", "NotEq"):
        return [[(parameter, "NotEq", value) for value in values]]
    if kind in ("LtE", "GtE"):
        return [[(parameter, kind[:2], values[0])], [(parameter, "Eq", values[0])]]
    return [[(parameter, kind.replace("In", "Eq"), v)] for v in values if low <= v <= high]


def _holds(choice: str, kind: str, values: list[Any]) -> bool:
    if kind in ("Eq", "In", "NotEq", "NotIn"):
        return (choice in map(str, values)) != kind.startswith("Not")
    difference = float(choice) - float(values[0])
    return {
        "Lt": difference < 0,
        "LtE": difference <= 0,
        "Gt": difference > 0,
        "GtE": difference >= 0,
    }[kind]


def _condition(child: Any, options: list[list[_Test]]) -> Any:
    kinds = {
        "In": cs.InCondition,
        "Eq": cs.EqualsCondition,
        "NotEq": cs.NotEqualsCondition,
        "Lt": cs.LessThanCondition,
        "Gt": cs.GreaterThanCondition,
    }

    def joined(conjunction: Any, parts: list[Any]) -> Any:
        return conjunction(*parts) if len(parts) != 1 else parts[0]

    if any(value == [] for tests in options for _, _, value in tests):
        raise ValueError("no value of the parameter meets it")
    each = [
        [kinds[kind](child, parent, value) for parent, kind, value in tests] for tests in options
    ]
    return joined(cs.OrConjunction, [joined(cs.AndConjunction, tests) for tests in each])


def _clause(tests: list[_Test]) -> Any:
    names = {"In": "In", "Eq": "Equals", "Lt": "LessThan", "Gt": "GreaterThan"}
    parts = [
        getattr(forbidden, f"Forbidden{names[kind]}Clause")(p, value) for p, kind, value in tests
    ]
    return cs.ForbiddenAndConjunction(*parts) if len(parts) > 1 else parts[0]
