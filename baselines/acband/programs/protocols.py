"""The ways in which a program reports its result. What none of them recognises is never a cost."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from baselines.formats.instance_lists import ANSWERS
from baselines.settings.errors import unknown

Output = Any
"""Bytes, or a file's memory map."""

SOLVED = "SUCCESS"
TIMEOUT = "TIMEOUT"
REJECTED = "REJECTED"
ABORT = "ABORT"
LIMITS = (TIMEOUT, "MEMOUT")
_STATUSES = (SOLVED, TIMEOUT, ABORT, "CRASHED", "MEMOUT", "MEMORYOUT", "KILLED", *ANSWERS)
_LONGEST_LINE = 100_000
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_SMAC_LINE = re.compile(
    rb"Result[ \t]{1,9}(?:for|of)[ \t]{1,9}(?:this[ \t]{1,9})?"
    rb"(?:SMAC|ParamILS|HAL|GGA|wrapper|algorithm[ \t]{1,9}run)[ \t]{0,9}:",
    re.I,
)
_OTHER_RESULT_LINE = re.compile(
    rb"Result for \w{1,40}[ \t]{0,9}:[ \t]{0,9}(?=[A-Za-z]{3,20}[ \t]{0,9},|\{)", re.I
)
_SMAC3_FIELD = re.compile(rb"(?m)(?:^|;)[ \t]{0,9}(?:cost|status)[ \t]{0,9}=")
_SMAC3_KEYS = ("cost", "status", "runtime", "additional_info", "cpu_time")
_SAT_LINE = re.compile(rb"(?m)^(?:s )?(?:UN)?SATISFIABLE\r?$")
_COST_WORDS = (
    "best|cost|quality|objective|obj|o|result|value|score|loss|fitness|length|makespan|energy|"
    "distance|regret|gap|minimum|optimum|final|total|mean|tour|solution|found|the|of|is"
)


class NotUnderstoodError(ValueError):
    """The message shows the line."""


@dataclass(frozen=True)
class Report:
    status: str = SOLVED
    runtime: float | None = None
    quality: float | None = None
    answer: str | None = None
    line: str = ""
    is_wrapped: bool = False
    """Whether its status counts in place of the program's exit status."""
    omits_runtime: bool = False
    """Whether it leaves the runtime to be measured, as its protocol allows."""
    minimises_quality: bool = False
    """Whether the quality is the cost even where runs are capped, as it is for irace."""


def _last_line(pattern: re.Pattern[bytes], output: Output) -> tuple[str, str] | None:
    """The last line that has the pattern, and what follows the pattern there."""
    last = None
    for last in pattern.finditer(output):  # noqa: B007
        pass
    if last is None:
        return None
    start = 1 + output.rfind(b"\n", 0, last.end() - 1)
    after = output[last.end() : last.end() + _LONGEST_LINE].partition(b"\n")[0]
    before = output[max(start, last.end() - _LONGEST_LINE) : last.end()]
    return (before + after).decode(errors="replace").strip(), after.decode(errors="replace").strip()


def final_line(output: Output) -> str:
    return output[-_LONGEST_LINE:].decode(errors="replace").strip().rpartition("\n")[2].strip()


def _number(value: Any) -> float | None:
    """None for anything but a finite number."""
    is_number = not isinstance(value, bool) and re.fullmatch(_NUMBER, str(value).strip()[:400])
    return (
        float(value)
        if is_number and len(str(value)) < 400 and math.isfinite(float(value))
        else None
    )


def _wrapped(status: Any, runtime: Any, quality: Any, line: str) -> Report:
    word = str(status).strip().upper().removeprefix("STATUSTYPE.")
    if word not in _STATUSES:
        raise NotUnderstoodError(f"its status is none of {', '.join(_STATUSES)}: {line[:200]}")
    answer = ANSWERS.get(word)
    return Report(
        SOLVED if answer else word, _number(runtime), _number(quality), answer, line, True
    )


def read_smac(out: Output, err: Output) -> Report | None:
    """SMAC 2, ParamILS and AClib: `Result for SMAC: status, runtime, length, quality, seed`."""
    lines = (_last_line(p, text) for p in (_SMAC_LINE, _OTHER_RESULT_LINE) for text in (out, err))
    found = next(filter(None, lines), None)
    if found is None:
        return None
    line, fields = found
    if fields.startswith("{"):
        try:
            content = json.loads(fields)
            return _wrapped(content["status"], content.get("runtime"), content.get("cost"), line)
        except (json.JSONDecodeError, KeyError, RecursionError):
            raise NotUnderstoodError(f"its JSON is faulty or has no status: {line[:200]}") from None
    cells = fields.split(",")
    if len(cells) < 4:
        raise NotUnderstoodError(f"it needs status, runtime, run length and quality: {line[:200]}")
    return _wrapped(cells[0], cells[1], cells[3], line)


def read_smac3(out: Output, err: Output) -> Report | None:
    """`cost=0.5; runtime=0.01; status=SUCCESS`, in which any field may be missing."""
    found = _last_line(_SMAC3_FIELD, out)
    if found is None:
        return None
    line = found[0]
    head = line.partition("additional_info")[0]  # Free text.
    pairs = [
        [part.strip() for part in field.partition("=")]
        for field in head.split(";")
        if field.strip()
    ]
    fields = {key: value for key, _, value in pairs}
    if len(fields) < len(pairs) or not all(sign and key in _SMAC3_KEYS for key, sign, _ in pairs):
        return (
            None
            if "status" not in fields
            else _refuse(f"SMAC3's keys are {', '.join(_SMAC3_KEYS)}", line)
        )
    if "status" not in fields and line != final_line(out):  # Such as a solver's progress.
        return None
    report = _wrapped(fields.get("status", SOLVED), fields.get("runtime"), fields.get("cost"), line)
    return replace(report, is_wrapped="status" in fields, omits_runtime="runtime" not in fields)


def _refuse(cause: str, line: str) -> Report:
    raise NotUnderstoodError(f"{cause}: {line[:200]}")


def _cost_and_time(text: str) -> Report | None:
    """`Inf` rejects the configuration."""
    words = text.split()
    if not 1 <= len(words) <= 2 or (len(words) == 2 and _number(words[1]) is None):
        return None
    if words[0].casefold().lstrip("+-") in ("inf", "infinity"):
        return Report(REJECTED, line=text)
    cost = _number(words[0])
    if cost is None:
        return None
    seconds = _number(words[1]) if words[1:] else None
    return Report(SOLVED, seconds, cost, line=text, minimises_quality=True)


def read_last_numbers(out: Output, err: Output) -> Report | None:
    """A last line with the cost, and perhaps the time."""
    return _cost_and_time(final_line(out))


def read_irace(out: Output, err: Output) -> Report | None:
    """irace takes all of the output, errors included, for the cost and perhaps the time.

    It stops at any other text. Here that may stand around the one line of numbers.
    """
    text = out[-_LONGEST_LINE:].decode(errors="replace")
    lines = list(filter(None, map(_cost_and_time, text.splitlines())))
    return _cost_and_time(text) or (lines[0] if len(lines) == 1 else read_last_numbers(out, err))


def read_irace_aclib(out: Output, err: Output) -> Report | None:
    """AClib's result line, as irace reads it: a timeout has a cost too."""
    report = read_smac(out, err)
    if report is None or report.status not in (SOLVED, TIMEOUT):
        return report
    return replace(report, status=SOLVED, is_wrapped=False, minimises_quality=True)


def read_number(out: Output, err: Output) -> Report | None:
    """A last line that is one number."""
    return read_last_numbers(out, err) if len(final_line(out).split()) == 1 else None


def read_named_cost(out: Output, err: Output) -> Report | None:
    """A last line such as `best cost: 12.5`, whose words say that the number is a cost."""
    *words, last = re.split(r"[\s:=]+", final_line(out))
    parts = [part for word in words for part in re.split(r"[_-]", word)]
    is_named = parts and all(re.fullmatch(_COST_WORDS, part, re.I) for part in parts)
    return read_labelled(out, err) if is_named and _number(last) is not None else None


def read_labelled(out: Output, err: Output) -> Report | None:
    """The one number on the last line, whatever stands beside it."""
    line = final_line(out)
    numbers = [n for n in map(_number, re.split(r"[\s:=;]+", line)) if n is not None]
    return (
        Report(SOLVED, None, numbers[0], line=line, minimises_quality=True)
        if len(numbers) == 1
        else None
    )


_Reader = Callable[[Output, Output], "Report | None"]

PROTOCOLS: dict[str, tuple[_Reader | None, str]] = {
    "smac": (read_smac, "it printed no line such as 'Result for SMAC: SAT, 1.5, 0, 7, 1'"),
    "smac3": (read_smac3, "it printed no line such as 'cost=7; status=SUCCESS'"),
    "irace": (read_irace, "it must print a cost, or a cost and a time"),
    "irace-aclib": (read_irace_aclib, "it printed no line 'Result of this algorithm run: {...}'"),
    "number": (read_number, "its last line must be one number"),
    "labelled": (read_labelled, "its last line must hold one number"),
    "exit": (None, ""),
}
"""Each with its reader, and the complaint if that finds nothing. `exit` reads no output."""


MERGED_OUTPUT = ("irace", "irace-aclib")
"""These read the standard output and the errors as one stream."""


def protocol_name(protocol: str) -> str:
    name = protocol.strip().casefold()
    name = {"aclib": "smac", "smac2": "smac", "paramils": "smac"}.get(name, name)
    if name not in (*PROTOCOLS, "auto"):
        raise ValueError(unknown("protocol", protocol, [*PROTOCOLS, "auto"]))
    return name


def read_report(protocol: str, out: Output, err: Output, needs_quality: bool) -> Report | None:
    """None if the program is to be judged by its exit status and the clock."""
    if protocol != "auto":
        reader, complaint = PROTOCOLS[protocol]
        return reader and (reader(out, err) or _refuse(complaint, final_line(out)))
    readers: list[_Reader] = [read_smac, read_smac3]
    if needs_quality:
        readers += [read_last_numbers, read_named_cost]
    report = next(filter(None, (reader(out, err) for reader in readers)), None)
    if report is None and needs_quality:
        cause = "its last line must hold one number, the cost; --protocol names other forms"
        return _refuse(cause, final_line(out))
    return report


def printed_answer(out: Output) -> str | None:
    """A SAT solver's own line."""
    found = _last_line(_SAT_LINE, out)
    return ANSWERS.get(found[0].removeprefix("s ")) if found else None
