"""A rule as ConfigSpace's own objects, for saving a space. Only an exact translation is made."""

from __future__ import annotations

from typing import Any

import ConfigSpace as cs
from ConfigSpace import forbidden

from baselines.spaces.rules.expressions import Call, Expression, Literal, Variable, holds, variables
from baselines.spaces.rules.rule import Rule

_MOST_LISTED = 1_000


def to_native(rule: Rule) -> list[Any]:
    """The condition, or the forbidden clauses."""
    try:
        alternatives = _alternatives(rule.expression, rule)
    except LookupError:
        raise ValueError(f"ConfigSpace's own conditions cannot say {rule!r}") from None
    if rule.child is None:
        return [_joined(cs.ForbiddenAndConjunction, tests) for tests in alternatives]
    return [_joined(cs.OrConjunction, [_joined(cs.AndConjunction, t) for t in alternatives])]


def _joined(conjunction: Any, parts: list[Any]) -> Any:
    return parts[0] if len(parts) == 1 else conjunction(*parts)


def _alternatives(expression: Expression, rule: Rule) -> list[list[Any]]:
    """Split an expression into alternatives, each a list of tests that must all hold."""
    names = set(variables(expression))
    parents = [parent for parent in rule.parents if parent.name in names]
    if len(parents) == 1 and parents[0].size <= _MOST_LISTED:
        return [[_listed(expression, parents[0], rule)]]
    if not isinstance(expression, Call):
        raise LookupError
    if expression.function == "|":
        return [tests for part in expression.arguments for tests in _alternatives(part, rule)]
    if expression.function != "&":
        return [[_bounded(expression, parents, rule)]]
    product: list[list[Any]] = [[]]
    for part in expression.arguments:
        product = [[*known, *tests] for known in product for tests in _alternatives(part, rule)]
        if len(product) > _MOST_LISTED:
            raise LookupError
    return product


def _listed(expression: Expression, parent: Any, rule: Rule) -> Any:
    listed = getattr(parent, "choices", getattr(parent, "sequence", None))
    options = listed or range(parent.lower, parent.upper + 1)
    values = [value for value in options if holds(expression, {parent.name: value})]
    if not values or holds(expression, {}):
        raise LookupError
    if rule.child is None:
        return cs.ForbiddenInClause(parent, values)
    return cs.InCondition(rule.child, parent, values)


def _bounded(test: Call, parents: list[Any], rule: Rule) -> Any:
    kinds = {"<": "LessThan", ">": "GreaterThan", "==": "Equals"}
    kind = kinds[test.function]
    (left, right) = test.arguments
    if not (isinstance(left, Variable) and isinstance(right, Literal)):
        raise LookupError
    if not parents[0].legal_value(right.value):
        raise LookupError
    if rule.child is None:
        return getattr(forbidden, f"Forbidden{kind}Clause")(parents[0], right.value)
    return getattr(cs, f"{kind}Condition")(rule.child, parents[0], right.value)
