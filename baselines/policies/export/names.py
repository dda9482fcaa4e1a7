"""Users' names in C: as identifiers, and as escaped strings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

_TAKEN = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept
    const const_cast consteval constexpr constinit continue decltype default delete do double
    dynamic_cast else enum explicit export extern false float for friend goto if inline int long
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public
    register reinterpret_cast requires restrict return short signed sizeof static static_assert
    static_cast struct switch template this thread_local throw true try typedef typeid typename
    typeof union unsigned using virtual void volatile while xor xor_eq
    errno exp floor linux stderr stdin stdout unix
    dither_ observation shares_ step values
"""


def identifiers(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Each as near to its name as C allows, and all different."""
    used = {*_TAKEN.split(), *taken}
    found = []
    for name in names:
        identifier = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_") or "unnamed"
        # A name in capitals may be a macro's, as NAN, EOF and M_PI are.
        if identifier[0].isdigit() or (len(identifier) > 2 and identifier.isupper()):
            identifier = f"x_{identifier}"
        stem = identifier
        number = 1
        while identifier in used or identifier.startswith("policy_"):
            number += 1
            identifier = f"x{number}_{stem}"
        used.add(identifier)
        found.append(identifier)
    return found


def string(words: Sequence[str]) -> str:
    def escaped(byte: int) -> str:
        is_plain = byte < 128 and (chr(byte).isalnum() or chr(byte) in " _-+.,=:")
        return chr(byte) if is_plain else f"\\{byte:03o}"

    return '"' + "".join(map(escaped, " ".join(words).encode(errors="backslashreplace"))) + '"'
