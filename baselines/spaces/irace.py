"""irace's `parameters.txt`. Its conditions are R expressions, which are parsed and never run."""

from __future__ import annotations

import csv
import graphlib
import itertools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from baselines.formats.text import Lines, at_line
from baselines.spaces.parameters import choice_parameter, range_parameter
from baselines.spaces.rules.expressions import (
    Expression,
    Literal,
    Variable,
    call,
    evaluate,
    variables,
)
from baselines.spaces.rules.rule import Rule
from baselines.spaces.rules.space import RuledSpace
from baselines.spaces.rules.syntax import parse_r, parse_r_range

PARAMETER_START = re.compile(r"""([^\s"']+)\s+("[^"]*"|'[^']*')\s+([icorICOR])\b\s*(,\s*log\s*)?""")
_DOMAIN = re.compile(r"""\(((?:"[^"]*"|[^|"])*)\)\s*(?:\|(.*))?""")
_R_NAME = re.compile(r"[A-Za-z.][\w.]*")
_MOST_IN_A_BOUND = 8


@dataclass
class _Declaration:
    number: int
    line: str
    name: str
    switch: str
    kind: str
    log: bool
    domain: str
    condition: str | None
    ends: tuple[Expression, ...] = ()

    @property
    def bounded_by(self) -> list[str]:
        """The parameters that its range depends on."""
        return list(dict.fromkeys(name for end in self.ends for name in variables(end)))


def read_irace(lines: Lines, digits: int | None = None) -> RuledSpace:
    """irace has no defaults: each parameter gets its first choice, or the middle of its range.

    `digits` applies unless the file's `[global]` section has its own.
    """
    sections = _sections(lines)
    for number, line in sections["global"]:
        with at_line(number, line):
            digits = _digits(line)
    declarations = _declarations(sections[""])
    names = _Names(declarations)
    parameters = _parameters(declarations, names, digits)
    rules: list[Rule] = []
    for declaration in declarations.values():
        with at_line(declaration.number, declaration.line):
            rules += _own_rules(declaration, parameters, names)
    for number, line in sections["forbidden"]:
        with at_line(number, line):
            rules.append(Rule(parse_r(names.quoted(line)), parameters, line))
    space = RuledSpace(parameters.values(), rules)
    space.move_default_into_rules()
    return space


def _sections(lines: Lines) -> dict[str, Lines]:
    sections: dict[str, Lines] = {"": [], "forbidden": [], "global": []}
    current = sections[""]
    for number, line in lines:
        if heading := re.fullmatch(r"\[\s*(\w+)\s*\]", line):
            with at_line(number, line):
                if heading[1].casefold() not in sections:
                    raise ValueError("the sections are [forbidden] and [global]")
            current = sections[heading[1].casefold()]
        else:
            current.append((number, line))
    return sections


def _digits(line: str) -> int:
    match = re.fullmatch(r"digits\s*=\s*([0-9]{1,2})", line, re.IGNORECASE)
    if not (match and 1 <= int(match[1]) <= 15):
        raise ValueError("[global] takes only digits = N, with N from 1 to 15")
    return int(match[1])


def _declarations(lines: Lines) -> dict[str, _Declaration]:
    declarations: dict[str, _Declaration] = {}
    for number, line in lines:
        with at_line(number, line):
            start = PARAMETER_START.match(line)
            rest = start and _DOMAIN.fullmatch(line, start.end())
            if not (start and rest):
                raise ValueError('it must be: name "switch" type (values), and perhaps | condition')
            name, switch, kind, log = start.groups()
            if name in declarations:
                raise ValueError(f"{name} is there twice")
            declarations[name] = _Declaration(
                number, line, name, switch[1:-1], kind.casefold(), bool(log), rest[1], rest[2]
            )
    return declarations


class _Names:
    """Lets a rule use a parameter's name that R would need in backticks."""

    def __init__(self, names: Iterable[str]) -> None:
        odd = [name for name in names if not _R_NAME.fullmatch(name) and not name.isdecimal()]
        options = "|".join(map(re.escape, sorted(odd, key=len, reverse=True))) or "(?!)"
        self._pattern = re.compile(rf""""[^"]*"|'[^']*'|`[^`]*`|(?<![\w.])({options})(?![\w.])""")

    def quoted(self, text: str) -> str:
        return self._pattern.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], text)


def _parameters(
    declarations: Mapping[str, _Declaration], names: _Names, digits: int | None
) -> dict[str, Any]:
    for declaration in declarations.values():
        with at_line(declaration.number, declaration.line):
            if declaration.kind in "ir":
                declaration.ends = _ends(declaration, declarations, names)
    needs = {name: declaration.bounded_by for name, declaration in declarations.items()}
    try:
        order = list(graphlib.TopologicalSorter(needs).static_order())
    except graphlib.CycleError as error:
        raise ValueError(f"the ranges go in a circle: {' → '.join(error.args[1])}") from None
    parameters: dict[str, Any] = {}
    for declaration in map(declarations.__getitem__, order):
        with at_line(declaration.number, declaration.line):
            parameters[declaration.name] = _parameter(declaration, parameters, digits)
    return parameters


def _ends(
    declaration: _Declaration, declarations: Mapping[str, _Declaration], names: _Names
) -> tuple[Expression, ...]:
    try:
        ends = parse_r_range(names.quoted(declaration.domain))
        # An end in quotes is a number, or an expression of other parameters.
        ends = tuple(  # type: ignore[assignment]
            parse_r(names.quoted(end.value))
            if isinstance(end, Literal) and isinstance(end.value, str)
            else end
            for end in ends
        )
    except ValueError as error:
        raise ValueError(f"the range ({declaration.domain}) must have two ends: {error}") from None
    used = {name for end in ends for name in variables(end)}
    for name in sorted(used):
        if name not in declarations or declarations[name].kind not in "ir":
            raise ValueError(f"the range names {name}, which is no integer or real parameter")
    if len(used) > _MOST_IN_A_BOUND:
        raise ValueError(f"the range may name up to {_MOST_IN_A_BOUND} parameters")
    return ends


def _parameter(declaration: _Declaration, known: Mapping[str, Any], digits: int | None) -> Any:
    name = declaration.name
    meta = {"switch": declaration.switch, "line": declaration.number}
    if declaration.kind in "co":
        if declaration.log:
            raise ValueError("only a range can be logarithmic")
        cells = next(csv.reader([declaration.domain.strip()], skipinitialspace=True), [])
        values = [re.sub(r"^'(.*)'$", r"\1", cell.strip()) for cell in cells]
        if declaration.domain.rstrip().endswith(","):
            values.pop()
        if not values:
            raise ValueError(f"{name} has no choices")
        return choice_parameter(name, values, declaration.kind == "o", meta=meta)
    whole = declaration.kind == "i"
    rounding = {} if whole or digits is None else {"digits": digits}
    low, high = _widest_range(declaration, known)
    if whole and declaration.bounded_by:
        low = low // 1
        high = -(-high // 1)
    return range_parameter(name, (low, high), whole, declaration.log, meta=meta | rounding)


def _widest_range(declaration: _Declaration, known: Mapping[str, Any]) -> tuple[float, float]:
    """Over the corners of the ranges that it depends on."""
    names = declaration.bounded_by
    lows = []
    highs = []
    for corner in itertools.product(*((known[name].lower, known[name].upper) for name in names)):
        values = dict(zip(names, corner, strict=True))
        low, high = (evaluate(end, values) for end in declaration.ends)
        if not (isinstance(low, int | float) and isinstance(high, int | float)):
            raise ValueError(f"the range ({declaration.domain}) must be two numbers")
        lows.append(low)
        highs.append(high)
    return float(min(lows)), float(max(highs))


def _own_rules(
    declaration: _Declaration, parameters: Mapping[str, Any], names: _Names
) -> list[Rule]:
    """Return a parameter's condition, and the clause for a range that depends on others."""
    name = declaration.name
    rules = []
    tests: dict[str, Any] = {
        f"!is.na({other})": call("!", call("is.na", Variable(other)))
        for other in declaration.bounded_by
    }
    if declaration.condition is not None:
        tests[declaration.condition.strip()] = parse_r(names.quoted(declaration.condition))
    if tests:
        condition = call("&", *tests.values()) if len(tests) > 1 else next(iter(tests.values()))
        rules.append(Rule(condition, parameters, " & ".join(tests), child=parameters[name]))
    if declaration.bounded_by:
        low, high = declaration.ends
        outside = call("|", call("<", Variable(name), low), call(">", Variable(name), high))
        text = f"{name} outside ({declaration.domain})"
        rules.append(Rule(outside, parameters, text, redraws=name))
    return rules
