"""A file of R assignments, as irace's scenarios are. Values are computed, and no code is run."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from baselines.acband.programs.scenario_files.options import Assignment
from baselines.formats.text import at_line
from baselines.spaces.rules.expressions import evaluate, variables
from baselines.spaces.rules.syntax import parse_r

_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?:#|```)[^\n]*|[\w. ]+|.""", re.S)
_ASSIGNMENT = re.compile(r"([A-Za-z.][\w.]*)\s*(?:=|<<?-)\s*(.*)", re.S)
_DEPTHS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_CONSTANTS = {"T": True, "F": False, "NULL": None}


def read_assignments(text: str) -> Iterator[Assignment]:
    known: dict[str, Any] = dict(_CONSTANTS)
    for number, statement in _statements(re.sub(r"\r\n?", "\n", text)):
        line = " ".join(statement.split())
        with at_line(number, line):
            match = _ASSIGNMENT.fullmatch(statement)
            if not match:
                raise ValueError("it must be name = value, and code is not run")
        try:
            known[match[1]] = _value(match[2], known)
        except ValueError as error:  # It matters only if the option does.
            known[match[1]] = error
        yield Assignment(number, line, match[1], known[match[1]])


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each with its first line's number. One goes on within brackets, and after an operator."""
    statement = ""
    depth = 0
    line = first_line = 1
    for token in _TOKEN.findall(text + "\n"):
        is_complete = depth <= 0 and not statement.rstrip().endswith(tuple("=+-*/,"))
        if token in ("\n", ";") and is_complete:
            if statement:
                yield first_line, statement.strip()
            statement = ""
            depth = 0
        elif (statement or token.strip()) and not token.startswith(("#", "```")):
            first_line = first_line if statement else line
            statement += token
            depth += _DEPTHS.get(token, 0)
        line += token.count("\n")
    if statement:
        with at_line(first_line, statement.partition("\n")[0]):
            raise ValueError("the file ends before this assignment does")


def _value(text: str, known: dict[str, Any]) -> Any:
    if re.match(r"function\b", text):
        raise ValueError("code is not run; give a value")
    expression = parse_r(text)
    for name in variables(expression):
        if name not in known:
            raise ValueError(f"{name} is not set; a value is a number, or text in quotes")
        if isinstance(known[name], ValueError):
            raise ValueError(f"it needs {name}: {known[name]}")
    return evaluate(expression, known)
