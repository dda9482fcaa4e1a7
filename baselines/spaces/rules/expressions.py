"""Expressions over parameters, as trees, and their values by R's rules.

None stands for R's NA, the value of an inactive parameter. It spreads through comparisons and
arithmetic. A rule holds only if its value is true, so NA neither activates nor forbids.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

_LONGEST_RANGE = 100_000


@dataclass(frozen=True)
class Literal:
    value: float | str | bool | None


@dataclass(frozen=True)
class Variable:
    name: str


@dataclass(frozen=True)
class Call:
    """A call of an operator or a function."""

    function: str
    arguments: tuple[Expression, ...]


Expression = Literal | Variable | Call


def call(function: str, *arguments: Expression) -> Call:
    if function not in _FUNCTIONS:
        known = ", ".join(name for name in _FUNCTIONS if name[0].isalpha())
        raise ValueError(f"the function {function} is not supported; these are: {known}")
    return Call(function, arguments)


def variables(expression: Expression) -> Iterator[str]:
    if isinstance(expression, Variable):
        yield expression.name
    elif isinstance(expression, Call):
        for argument in expression.arguments:
            yield from variables(argument)


def evaluate(expression: Expression, values: Mapping[str, Any]) -> Any:
    """Raises ValueError where R would stop, as for arithmetic on text."""
    if isinstance(expression, Literal):
        return expression.value
    if isinstance(expression, Variable):
        return values.get(expression.name)
    name = expression.function
    arguments = [evaluate(argument, values) for argument in expression.arguments]
    if name not in ("c", "%in%") and any(isinstance(argument, list) for argument in arguments):
        raise ValueError(f"{name} takes single values; to test against several, use %in%")
    try:
        return _FUNCTIONS[name](*arguments)
    except TypeError:
        raise ValueError(f"{name} cannot take {len(arguments)} arguments") from None


def holds(expression: Expression, values: Mapping[str, Any]) -> bool:
    return _truth(evaluate(expression, values)) is True


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return value if isinstance(value, str) else f"{value:.15g}"


def _truth(value: Any) -> bool | None:
    if isinstance(value, str | list):
        raise ValueError(f"{value!r} is not true or false; compare it with a value")
    return None if value is None else bool(value)


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool | None]:
    def apply(left: Any, right: Any) -> bool | None:
        if left is None or right is None:
            return None
        if isinstance(left, str) or isinstance(right, str):
            return compare(_collation_key(_text(left)), _collation_key(_text(right)))
        return compare(left, right)

    return apply


def _collation_key(text: str) -> tuple[str, str]:
    return text.casefold(), text.swapcase()


def _arithmetic(function: Callable[..., float]) -> Callable[..., float | None]:
    def apply(*arguments: Any) -> float | None:
        for text in (argument for argument in arguments if isinstance(argument, str)):
            raise ValueError(f"the choice {text!r} is text; put as.numeric() round its parameter")
        if None in arguments:
            return None
        try:
            result = function(*map(float, arguments))
        except (ArithmeticError, ValueError):
            return None
        return None if math.isnan(result) else float(result)

    return apply


def _divide(dividend: float, divisor: float) -> float:
    return dividend / divisor if divisor else dividend * math.inf


def _all(*parts: Any) -> bool | None:
    truths = list(map(_truth, parts))
    if False in truths:
        return False
    return None if None in truths else True


def _not(part: Any) -> bool | None:
    return None if _truth(part) is None else not part


def _any(*parts: Any) -> bool | None:
    return _not(_all(*map(_not, parts)))


def _combine(*parts: Any) -> list[Any]:
    return [item for part in parts for item in (part if isinstance(part, list) else [part])]


def _is_in(value: Any, options: Any) -> bool:
    """Never NA: an inactive parameter is simply not among the options."""
    if isinstance(value, list):
        raise ValueError("%in% takes a single value on its left")
    if value is None:
        return None in _combine(options)
    return any(_FUNCTIONS["=="](value, option) for option in _combine(options))


def _whole_range(first: Any, last: Any) -> list[float]:
    are_numbers = all(isinstance(end, int | float) for end in (first, last))
    if not (are_numbers and abs(last - first) <= _LONGEST_RANGE):
        raise ValueError(f"a:b takes two numbers, at most {_LONGEST_RANGE:,} apart")
    direction = 1 if last >= first else -1
    return [first + direction * place for place in range(int(abs(last - first)) + 1)]


def _as_number(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return None if math.isnan(number) else number


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "&": _all,
    "|": _any,
    "!": _not,
    "==": _comparison(operator.eq),
    "!=": _comparison(operator.ne),
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    "%in%": _is_in,
    ":": _whole_range,
    "+": _arithmetic(operator.add),
    "-": _arithmetic(operator.sub),
    "*": _arithmetic(operator.mul),
    "/": _arithmetic(_divide),
    "^": _arithmetic(math.pow),
    "%%": _arithmetic(operator.mod),
    "%/%": _arithmetic(operator.floordiv),
    "c": _combine,
    "is.na": lambda value: value is None,
    "isTRUE": lambda value: value is True,
    "xor": lambda one, other: _all(_any(one, other), _not(_all(one, other))),
    "as.numeric": _as_number,
    "as.integer": lambda value: _FUNCTIONS["trunc"](_as_number(value)),
    "as.character": lambda value: None if value is None else _text(value),
    "paste0": lambda *parts: "".join(map(_text, parts)),
    "paste": lambda *parts: " ".join(map(_text, parts)),
    "file.path": lambda *parts: "/".join(map(_text, parts)),
    "min": _arithmetic(lambda first, *others: min((first, *others))),
    "max": _arithmetic(lambda first, *others: max((first, *others))),
    "abs": _arithmetic(abs),
    "round": _arithmetic(lambda value, digits=0: round(value, int(digits))),
    "floor": _arithmetic(math.floor),
    "ceiling": _arithmetic(math.ceil),
    "trunc": _arithmetic(math.trunc),
    "sqrt": _arithmetic(math.sqrt),
    "exp": _arithmetic(math.exp),
    "log": _arithmetic(math.log),
    "log2": _arithmetic(math.log2),
    "log10": _arithmetic(math.log10),
}
