"""What methods are judged by: the return, or a figure that the env logs."""

from __future__ import annotations

from dataclasses import dataclass

_SIGNS = {"max": 1, "higher": 1, "min": -1, "lower": -1}


@dataclass(frozen=True)
class Metric:
    column: str
    """The column of a curve that holds it, such as `mean_cost`."""
    sign: int = 1
    """1 if higher is better, and −1 if lower is."""
    is_inferred: bool = False
    """Whether the sign comes from how it moves with the return."""

    @property
    def name(self) -> str:
        return self.column.removeprefix("mean_").replace("_", " ")

    @property
    def described(self) -> str:
        if self == RETURN:
            return self.name
        how = ", going by the return" if self.is_inferred else ""
        return f"{self.name} ({'higher' if self.sign > 0 else 'lower'} is better{how})"


RETURN = Metric("mean_return")


def split_direction(text: str) -> tuple[str, int | None]:
    """Split text such as `cost:min` into the key and the sign."""
    key, colon, word = text.rpartition(":")
    sign = _SIGNS.get(word.strip().casefold()) if colon else None
    return (key, sign) if sign else (text, None)
