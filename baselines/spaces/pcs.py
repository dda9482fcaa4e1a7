"""The `.pcs` files of SMAC, ParamILS and AClib, in the old and the new syntax."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ConfigSpace import ForbiddenValueError, OrdinalHyperparameter

from baselines.formats.text import Lines, at_line
from baselines.settings.errors import unknown
from baselines.spaces.configurations import choices_of
from baselines.spaces.parameters import choice_parameter, range_parameter
from baselines.spaces.rules.expressions import Call, Expression, Literal, Variable, call
from baselines.spaces.rules.rule import Rule
from baselines.spaces.rules.space import RuledSpace
from baselines.spaces.rules.syntax import parse_pcs

_NAME = r"([^\s\[{|]+)"
_CHOICES = re.compile(
    _NAME + r"(?:\s+(categorical|ordinal|c|o))?\s*\{([^{}]*)\}\s*\[([^\]]*)\]", re.I
)
_RANGE = re.compile(
    _NAME
    + r"(?:\s+(real|integer|r|i))?\s*\[([^,\]]*),([^\]]*)\]\s*\[([^\]]*)\]\s*(log|il|li|i|l)?",
    re.I,
)
_FORMULA = re.compile(_NAME + r"\s+formula\s*\{([^{}]*)\}\s*\[([^,\]]*),([^\]]*)\]", re.I)
_CONDITION = re.compile(_NAME + r"\s*\|(.*)")
_HEADING = re.compile(r"(conditionals?|conditions?|forbiddens?|parameters?)\s*:", re.I)
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def read_pcs(lines: Lines) -> RuledSpace:
    parameters: dict[str, Any] = {}
    rule_lines = []
    for number, line in lines:
        if line.startswith("{") or _CONDITION.fullmatch(line):
            rule_lines.append((number, line))
        elif not _HEADING.fullmatch(line):
            with at_line(number, line):
                for parameter in _weights(line) or [_parameter(line)]:
                    if parameters.setdefault(parameter.name, parameter) is not parameter:
                        raise ValueError(f"{parameter.name} is there twice")
    if not parameters:
        raise ValueError("it has no parameters")
    conditions: dict[str, list[Rule]] = defaultdict(list)
    clauses = []
    for number, line in rule_lines:
        with at_line(number, line):
            if line.startswith("{"):
                clauses.append(Rule(_forbidden(line, parameters), parameters, line))
                continue
            child, text = (part.strip() for part in line.split("|", 1))
            expression = _tests(parse_pcs(text), parameters, relates_parameters=False)
            conditions[child].append(Rule(expression, parameters, text, _named(child, parameters)))
    merged = [_all_of(rules, parameters) for rules in conditions.values()]
    space = RuledSpace(parameters.values(), [*merged, *clauses])
    try:
        space.get_default_configuration()
    except ForbiddenValueError as error:
        raise ValueError(f"the default is forbidden: {str(error).partition('n: ')[2]}") from None
    return space


def _number(text: str) -> float:
    if not _NUMBER.fullmatch(text.strip()):
        raise ValueError(f"{text.strip()!r} is not a number")
    return float(text)


def _weights(line: str) -> list[Any]:
    """Read our own addition to the syntax, `NAME formula {INPUT, ...} [LOW, HIGH]`."""
    match = _FORMULA.fullmatch(line)
    if not match:
        return []
    # Not at the top: it imports DACBench, which no other space needs.
    from baselines.settings.dacbench_imports import Formula

    name, inputs, low, high = match.groups()
    return Formula(inputs.replace(",", " ").split(), (_number(low), _number(high))).weights(name)


def _parameter(line: str) -> Any:
    if match := _CHOICES.fullmatch(line):
        name, kind, listed, default = match.groups()
        values = [value.strip() for value in listed.split(",")]
        if "" in values:
            raise ValueError(f"{name} has an empty choice")
        return choice_parameter(name, values, (kind or "c")[0] in "oO", default.strip())
    if match := _RANGE.fullmatch(line):
        name, kind, low, high, default, suffix = (part or "" for part in match.groups())
        flags = suffix.casefold().replace("log", "l")
        if "i" in flags and kind.casefold().startswith("r"):
            raise ValueError(f"{name} is called both real and integer")
        whole = "i" in flags or kind.casefold().startswith("i")
        ends = _number(low), _number(high)
        return range_parameter(name, ends, whole, "l" in flags, _number(default))
    raise ValueError("it is no parameter, such as x real [0, 1] [0.5] or x categorical {a, b} [a]")


def _all_of(rules: list[Rule], parameters: Mapping[str, Any]) -> Rule:
    """Several lines for one child must all hold."""
    if len(rules) == 1:
        return rules[0]
    text = " && ".join(f"({rule.text})" for rule in rules)
    return Rule(call("&", *(rule.expression for rule in rules)), parameters, text, rules[0].child)


def _named(name: Any, parameters: Mapping[str, Any]) -> Any:
    if name not in parameters:
        raise ValueError(unknown("parameter", str(name), list(parameters)[:50]))
    return parameters[name]


def _value(word: Any, parameter: Any) -> Literal:
    choices = choices_of(parameter)
    if not choices:
        return Literal(_number(word))
    if word not in choices:
        raise ValueError(f"{word!r} is not among the choices of {parameter.name}")
    return Literal(word)


def _forbidden(line: str, parameters: Mapping[str, Any]) -> Expression:
    if not line.endswith("}"):
        raise ValueError("the clause is not closed")
    text = line[1:-1]
    if re.search(r"[=!<>]=|[<>]|&&|\|\||\sin\s*\{", text):
        return _tests(parse_pcs(text), parameters, relates_parameters=True)
    tests = []
    for assignment in text.split(","):
        name, _, word = (part.strip() for part in assignment.partition("="))
        tests.append(call("==", Variable(name), _value(word, _named(name, parameters))))
    return call("&", *tests)


def _tests(node: Any, parameters: Mapping[str, Any], relates_parameters: bool) -> Expression:
    """The parsed words as parameters and values. Only forbidden clauses relate parameters."""
    if not isinstance(node, Call) or node.function not in (*_COMPARISONS, "&", "|", "%in%"):
        raise ValueError("each part must be a comparison")
    if node.function in ("&", "|"):
        parts = (_tests(part, parameters, relates_parameters) for part in node.arguments)
        return call(node.function, *parts)
    left, right = (getattr(side, "value", "") for side in node.arguments)
    if node.function == "%in%":
        words: Any = node.arguments[1]
        values = (_value(word.value, _named(left, parameters)) for word in words.arguments)
        return call("%in%", Variable(left), call("c", *values))
    if relates_parameters and right not in choices_of(parameters.get(left)):
        return _relation(node, parameters)
    parameter = _named(left, parameters)
    value = _value(str(right), parameter)
    choices = choices_of(parameter)
    if not choices or node.function in ("==", "!="):
        return call(node.function, Variable(left), value)
    if not isinstance(parameter, OrdinalHyperparameter):
        raise ValueError(f"{left} is categorical, so its values have no order")
    place = choices.index(right)
    side = choices[:place] if node.function[0] == "<" else choices[place + 1 :]
    matching = [*side, right] if node.function.endswith("=") else side
    return call("%in%", Variable(left), call("c", *map(Literal, matching)))


def _relation(node: Call, parameters: Mapping[str, Any]) -> Expression:
    words: list[Any] = [getattr(side, "value", None) for side in node.arguments]
    if node.function in ("==", "!=") and all(choices_of(parameters.get(word)) for word in words):
        return call(node.function, *map(Variable, words))
    if node.function in ("==", "!=") and words[0] in choices_of(parameters.get(words[1])):
        return call(node.function, Variable(words[1]), Literal(words[0]))
    return _as_numbers(node, parameters)


def _as_numbers(node: Any, parameters: Mapping[str, Any]) -> Expression:
    if isinstance(node, Call):
        return call(node.function, *(_as_numbers(part, parameters) for part in node.arguments))
    if node.value not in parameters:
        if not _NUMBER.fullmatch(node.value):
            raise ValueError(f"{node.value!r} is no parameter, number or fitting choice")
        return Literal(float(node.value))
    for choice in choices_of(parameters[node.value]):
        if not _NUMBER.fullmatch(choice):
            raise ValueError(f"{node.value} is used as a number, but has the choice {choice!r}")
    return call("as.numeric", Variable(node.value))
