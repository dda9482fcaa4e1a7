"""Users' names in C: as identifiers, and as escaped strings."""

from __future__ import annotations

import re
import unicodedata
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


def _in_ascii(letter: str) -> str:
    """Spell a Greek letter out, drop an accent, and give any other letter its code point."""
    if letter.isascii():
        return letter
    if unicodedata.combining(letter):
        return ""
    greek = re.fullmatch(
        r"GREEK (SMALL|CAPITAL) LETTER (?:FINAL )?(\w+)", unicodedata.name(letter, "")
    )
    if greek:
        word = greek[2].lower().replace("lamda", "lambda")
        return f"_{word.capitalize() if greek[1] == 'CAPITAL' else word}_"
    return f"_u{ord(letter):04x}_" if letter.isalnum() else "_"


def identifiers(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Return identifiers that are all different, and as near to the names as C allows."""
    used = {*_TAKEN.split(), *taken}
    found = []
    for name in names:
        spelled = "".join(map(_in_ascii, unicodedata.normalize("NFKD", name)))
        identifier = re.sub(r"[^A-Za-z0-9]+", "_", spelled).strip("_") or "unnamed"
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
