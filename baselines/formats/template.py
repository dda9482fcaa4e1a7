"""A command line with names in braces. It is split before values go in, so no shell sees one."""

from __future__ import annotations

import re
import shlex
import shutil
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from baselines.formats.shell import shell_words

SWITCH = "--{name}={value}"
_ALWAYS_OURS = {"instance", "seed", "cutoff"}
_ALL_PARAMETERS = {"parameters", "parameter_line"}
_BRACES = re.compile(r"\{([^{}]+)\}")
# Braces round anything else, such as a script's, are text unless they name a parameter.
_LOOKS_LIKE_A_NAME = re.compile(r"[A-Za-z_][\w.:-]*")


class Template:
    """`{parameters}` stands for a switch for each active parameter that has no other place.

    `{parameter_line}` is all of that as one argument, and `{instance_line}` an instance with its
    own arguments.

    Args:
        switch: How such a switch is written, such as "-{name} {value}".
        switches: For some parameters, the text that goes before the value instead. They are
            passed in this order.
    """

    def __init__(
        self,
        command: str | Sequence[str],
        switch: str = SWITCH,
        switches: Mapping[str, str] | None = None,
    ) -> None:
        try:
            self._words = (
                shlex.split(command) if isinstance(command, str) else list(map(str, command))
            )
        except ValueError as error:
            raise ValueError(f"the command cannot be split into arguments: {error}") from None
        program = self._words[0] if self._words else ""
        if not _BRACES.search(program) and not shutil.which(program):
            raise ValueError(f"the command's program {program!r} was not found")
        if "{value}" not in switch:
            raise ValueError(f"the switch is {switch!r}; it must be such as {SWITCH!r}")
        self._switch = switch
        self._switches = dict(switches or {})
        self.names = {name for word in self._words for name in _BRACES.findall(word)}
        # SMAC's wrappers count their arguments, and have a place of their own for these.
        is_for_smac = "{instance} 0 {cutoff}" in " ".join(self._words)
        self._passes_instance_arguments = not (is_for_smac or "specifics" in self.names)

    def describe(self) -> dict[str, Any]:
        return {"command": self._words, "switch": self._switch, "switches": self._switches}

    def check(self, parameters: Collection[str], given: Collection[str]) -> None:
        """Refuse a name that nothing fills."""
        known = {*parameters, *given, *_ALL_PARAMETERS, "instance_line"}
        if unknown := sorted(n for n in self.names - known if _LOOKS_LIKE_A_NAME.fullmatch(n)):
            raise ValueError(f"the command names {unknown}; allowed: {sorted(known)}")
        if clash := sorted(self.names & {*parameters} & {*given} & _ALWAYS_OURS):
            raise ValueError(
                f"{{{clash[0]}}} is ours, but a parameter has that name too; rename it"
            )
        is_part_of_a_word = any("{parameters}" in w and w != "{parameters}" for w in self._words)
        if is_part_of_a_word and "parameters" not in parameters:
            raise ValueError("{parameters} must be an argument of its own, outside any quotes")

    def check_use(self, parameters: Collection[str], instances: int) -> None:
        """Refuse a command that a parameter, or the instance, would never reach."""
        unused = [name for name in parameters if name not in self.names]
        if unused and not self.names & _ALL_PARAMETERS:
            raise ValueError(
                f"the command has no place for {unused[0]}; add {{parameters}} or {{{unused[0]}}}"
            )
        if instances > 1 and not self.names & {"instance", "instance_id", "instance_line"}:
            raise ValueError("the command has no {instance}")

    def arguments(self, config: Mapping[str, Any], given: Mapping[str, Any]) -> list[str]:
        inactive = set(getattr(config, "config_space", ())) - set(config)
        self.check({*config, *inactive}, given)
        # A parameter keeps its name against any of ours that came later.
        given = {
            k: v for k, v in given.items() if k in _ALWAYS_OURS or k not in {*config, *inactive}
        }
        instance = given.get("instance")
        values = {**config, **given}
        if hasattr(instance, "arguments"):
            values["instance"] = instance.path  # type: ignore[union-attr]
        placed = self.names - {*given}
        free = [
            name for name in {**self._switches, **config} if name in config and name not in placed
        ]
        if "parameter_line" in self.names:
            values["parameter_line"] = " ".join(self._spelled(name, config[name]) for name in free)
        values["instance_line"] = instance
        arguments: list[str] = []
        for before, word in zip(["", *self._words], self._words, strict=False):
            if word == "{parameters}" and "parameters" not in values:
                arguments += [part for name in free for part in self._words_of(name, config[name])]
            elif not inactive & set(_BRACES.findall(word)):
                arguments.append(_BRACES.sub(lambda m: str(values.get(m[1], m[0])), word))
                if "{instance}" in word and self._passes_instance_arguments:
                    arguments += getattr(instance, "arguments", [])
            elif not word.startswith("-") and re.fullmatch(r"--?[^-={}][^={}]*", before):
                arguments.pop()  # Its switch would take the next argument for its value.
        return arguments

    def _spelled(self, name: str, value: Any) -> str:
        if name in self._switches:
            return self._switches[name] + _without_exponent(value)
        return " ".join(self._words_of(name, value))

    def _words_of(self, name: str, value: Any) -> list[str]:
        if name in self._switches:
            # irace pastes both into a shell's line, so a value with blanks is several arguments.
            text = self._spelled(name, value)
            try:
                return shell_words(text)
            except ValueError:
                return text.split()
        fill = {"name": name, "value": str(value)}
        return [_BRACES.sub(lambda m: fill.get(m[1], m[0]), word) for word in self._switch.split()]


def _without_exponent(value: Any) -> str:
    """Write a value without an exponent, as irace does."""
    if isinstance(value, float):
        return np.format_float_positional(value, precision=15, fractional=False, trim="-")
    return str(value)


def switches_of(space: Mapping[str, Any]) -> dict[str, str]:
    """Those that an irace file has given its parameters, in the file's order."""
    metas = {name: each.meta for name, each in space.items() if "switch" in (each.meta or {})}
    in_order = sorted(metas, key=lambda name: metas[name].get("line", 0))
    return {name: metas[name]["switch"] for name in in_order}
