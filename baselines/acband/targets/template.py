"""A command line with names in braces. It is split before values go in, so no shell sees one."""

from __future__ import annotations

import re
import shlex
import shutil
from collections.abc import Collection, Mapping, Sequence
from typing import Any

SWITCH = "--{name}={value}"
_BRACES = re.compile(r"\{([^{}]+)\}")
# Braces round anything else, such as a script's, are text unless they name a parameter.
_LOOKS_LIKE_A_NAME = re.compile(r"[A-Za-z_][\w.:-]*")


class Template:
    """`{parameters}` stands for a switch for each active parameter that has no other place.

    Args:
        switch: How such a switch is written, such as "-{name} {value}".
        switches: For some parameters, the text that goes before the value instead.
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
        self._switch, self._switches = switch, dict(switches or {})
        self.names = {name for word in self._words for name in _BRACES.findall(word)}

    def describe(self) -> dict[str, Any]:
        return {"command": self._words, "switch": self._switch, "switches": self._switches}

    def check(self, parameters: Collection[str], given: Collection[str]) -> None:
        """Refuse a name that nothing fills, and a parameter that would never reach the program."""
        known = {*parameters, *given, "parameters"}
        if unknown := sorted(n for n in self.names - known if _LOOKS_LIKE_A_NAME.fullmatch(n)):
            raise ValueError(f"the command names {unknown}; allowed: {sorted(known)}")
        if clash := sorted(self.names & {*parameters} & {*given}):
            raise ValueError(
                f"{{{clash[0]}}} is ours, but a parameter has that name too; rename it"
            )
        if "parameters" not in parameters and any(
            "{parameters}" in w != "{parameters}" for w in self._words
        ):
            raise ValueError("{parameters} must be an argument of its own, outside any quotes")

    def arguments(self, config: Mapping[str, Any], given: Mapping[str, Any]) -> list[str]:
        values = {**config, **given}
        inactive = set(getattr(config, "config_space", ())) - set(config)
        self.check({*config, *inactive}, given)
        arguments: list[str] = []
        for before, word in zip(["", *self._words], self._words, strict=False):
            if word == "{parameters}" and "parameters" not in values:
                free = (name for name in config if name not in self.names - {*given})
                arguments += [part for name in free for part in self._spell(name, config[name])]
            elif not inactive & set(_BRACES.findall(word)):
                arguments.append(_BRACES.sub(lambda m: str(values.get(m[1], m[0])), word))
            elif not word.startswith("-") and re.fullmatch(r"--?[^-={}][^={}]*", before):
                arguments.pop()  # Its switch would take the next argument for its value.
        return arguments

    def _spell(self, name: str, value: Any) -> list[str]:
        if name in self._switches:
            *words, last = re.split(r"\s+", self._switches[name].lstrip())
            return [*words, *filter(None, [f"{last}{value}"])]
        fill = {"name": name, "value": str(value)}
        return [_BRACES.sub(lambda m: fill.get(m[1], m[0]), word) for word in self._switch.split()]
