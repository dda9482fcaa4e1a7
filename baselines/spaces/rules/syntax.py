"""Parsing the expressions of irace's files, which are R's, and of `.pcs` files. Nothing is run."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

import lark

from baselines.spaces.rules.expressions import Expression, Literal, Variable, call

_DEEPEST = 60

_R = r"""
?start: either
ends: either "," either
?either: both (("|" | "||") both)*
?both: negation (("&" | "&&") negation)*
?negation: "!" negation -> negated | comparison
?comparison: sum | sum COMPARE sum -> binary
?sum: product | sum PLUS product -> binary
?product: special | product TIMES special -> binary
?special: span | special SPECIAL span -> binary
?span: signed | signed COLON signed -> binary
?signed: power | PLUS signed -> with_sign
?power: atom | atom POWER signed -> binary
?atom: NUMBER -> number | STRING -> string | NAME -> name | "(" either ")"
     | NAME "(" (either ("," either)*)? ")" -> function
COMPARE: "==" | "!=" | "<=" | ">=" | "<" | ">"
PLUS: "+" | "-"
TIMES: "*" | "/"
SPECIAL: "%in%" | "%/%" | "%%"
COLON: ":"
POWER: "^"
NUMBER.2: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?L?/
NAME: /([^\W\d]|\.)[\w.]*/ | /`[^`]+`/
STRING: /"(\\.|[^"\\])*"/ | /'(\\.|[^'\\])*'/
%ignore /\s+/
"""

# Names and values may hold signs, so arithmetic needs blanks round its operators, as in SMAC.
_PCS = r"""
?start: either
?either: both ("||" both)*
?both: comparison ("&&" comparison)*
?comparison: sum | sum COMPARE sum -> binary | sum _IN "{" word ("," word)* "}" -> among
?sum: product | sum PLUS product -> binary
?product: power | product TIMES power -> binary
?power: atom | atom POWER power -> binary
?atom: word | "(" either ")" | WORD "(" either ("," either)* ")" -> function
word: WORD
COMPARE: "==" | "!=" | "<=" | ">=" | "<" | ">"
PLUS.2: /[-+](?=[\s(])/
TIMES.2: /[*\/](?=[\s(])/
POWER.2: /\^(?=[\s(])/
_IN.2: /in(?=\s*\{)/
WORD: /[^\s,{}()|&<>=!]+/
%ignore /\s+/
"""

_CONSTANTS = {"TRUE": True, "FALSE": False, "NA": None, "Inf": float("inf")}


@lark.v_args(inline=True)
class _Builder(lark.Transformer):
    def ends(self, low: Expression, high: Expression) -> tuple[Expression, Expression]:
        return low, high

    def either(self, *parts: Expression) -> Expression:
        return call("|", *parts)

    def both(self, *parts: Expression) -> Expression:
        return call("&", *parts)

    def negated(self, part: Expression) -> Expression:
        return call("!", part)

    def binary(self, left: Expression, sign: str, right: Expression) -> Expression:
        return call(str(sign), left, right)

    def among(self, value: Expression, *options: Expression) -> Expression:
        return call("%in%", value, call("c", *options))

    def with_sign(self, sign: str, part: Expression) -> Expression:
        return call(str(sign), Literal(0.0), part)

    def function(self, name: str, *arguments: Expression) -> Expression:
        return call(str(name), *arguments)

    def number(self, text: str) -> Expression:
        return Literal(float(text.removesuffix("L")))

    def string(self, text: str) -> Expression:
        return Literal(re.sub(r"""\\(["'\\])""", r"\1", text[1:-1]))

    def name(self, text: str) -> Expression:
        return Literal(_CONSTANTS[text]) if text in _CONSTANTS else Variable(text.strip("`"))

    def word(self, text: str) -> Expression:
        return Literal(str(text))


@cache
def _parser(grammar: str) -> lark.Lark:
    starts = ["start", "ends"] if grammar is _R else ["start"]
    return lark.Lark(grammar, parser="lalr", start=starts, transformer=_Builder())


def _parse(grammar: str, text: str, start: str = "start") -> Any:
    try:
        tree = _parser(grammar).parse(text, start=start)
    except lark.UnexpectedInput as error:
        at_end = getattr(getattr(error, "token", None), "type", "") == "$END"
        rest = text[error.pos_in_stream :][:30]
        raise ValueError("it ends too early" if at_end else f"{rest!r} is not expected") from None
    level: Any = tree if isinstance(tree, tuple) else [tree]
    for _ in range(_DEEPEST):
        level = [child for node in level for child in getattr(node, "arguments", ())]
    if level:
        raise ValueError(f"it is nested more than {_DEEPEST} deep")
    return tree


def parse_r(text: str) -> Expression:
    return _parse(_R, text)


def parse_r_range(text: str) -> tuple[Expression, Expression]:
    return _parse(_R, text, "ends")


def parse_pcs(text: str) -> Expression:
    """Every word is a `Literal`: only the reader knows which ones name parameters."""
    return _parse(_PCS, text)
