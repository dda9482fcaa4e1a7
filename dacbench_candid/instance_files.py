"""Read, validate and write instance files, in the forms that people save them.

One rule finds the table. Its separator is the one that yields the most numbers. Its header is
the first line that names every column. Without one, the rows start at the first line that holds
numbers, and no line above may name a column.
"""

from __future__ import annotations

import csv
import io
import itertools
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

MAX_ROWS = 5_000_000
MAX_BYTES = 500_000_000
_PREAMBLE_LINES = 100
_SEPARATORS = (";", "\t", ",", "|", " ")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,4})?\s*%?", re.ASCII)
# Full-width characters, and the typographic minus.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
_COMMENT = re.compile(r"#(\s|$)|```")
_TRUE = ("true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero")
_FALSE = ("false", "f", "no", "n", "falsch", "faux", "falso")
Row = tuple[int, list[str]]
"""A line's number and its cells."""


class InstanceFileError(ValueError):
    """An instance file cannot be read. The message names the file, the line and the cause."""


@dataclass(frozen=True)
class Column:
    name: str
    parse: Callable[[str], Any]
    aliases: tuple[str, ...] = ()
    optional: bool = False
    """Whether a file, or a row, may lack it; `build` then gets None. Such columns come last."""

    @property
    def keys(self) -> set[str]:
        return set(map(_key, (self.name, *self.aliases)))


@dataclass(frozen=True)
class Schema:
    """The columns after `id`, in the order of a file without a header."""

    columns: tuple[Column, ...]
    build: Callable[..., Any]
    cells: Callable[[Any], Sequence[Any]] = tuple
    ignored: str = "(?!)"
    """Pattern of column names that carry nothing."""
    reserved: str = "(?!)"
    """Pattern of column names that, if left over, mean that the file fits other settings."""
    surplus: int = 0
    """The numbers that may follow the columns in each row of a file without a header."""
    needs_header: bool = False


def parse_number(text: str) -> float:
    """A decimal number, with a point or a comma, or a percentage."""
    if not _NUMBER.fullmatch(text):
        raise ValueError("a finite number")
    plain = text.removesuffix("%").rstrip().replace(",", ".")
    return float(Decimal(plain) / 100) if text.endswith("%") else float(plain)


def parse_whole_number(text: str) -> int:
    # "1.000" could be 1 or 1000.
    if _NUMBER.fullmatch(text) and not re.search(r"[.,]\d{3}$|%", text):
        number = Decimal(text.replace(",", "."))
        if number == number.to_integral_value():
            return int(number)
    raise ValueError("a whole number without separators")


def parse_truth(text: str) -> bool:
    """Read true or false as people write it, and as spreadsheets do in several languages."""
    if text[0].isdigit() and (value := parse_number(text)) in (0, 1):
        return bool(value)
    if text.casefold() not in _TRUE + _FALSE:
        raise ValueError("True or False (or 1/0, yes/no)")
    return text.casefold() in _TRUE


_ID = Column("id", parse_whole_number, ("instanceid", "instance", "index"), optional=True)


def read_instances(path: str | Path, schema: Schema) -> dict[int, Any]:
    """The instances of a file by id. Any bad row raises `InstanceFileError`."""
    lines = _read_lines(Path(path))
    try:
        return _instances(
            lines, schema, lambda text: warnings.warn(f"{path}: {text}", stacklevel=4)
        )
    except InstanceFileError as error:
        raise InstanceFileError(f"{path}{error}") from None


def write_instances(path: str | Path, instances: Mapping[int, Any], schema: Schema) -> None:
    """Write instances with a header, so that `read_instances` returns them bit for bit."""
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", *(column.name for column in schema.columns)])
        writer.writerows([key, *schema.cells(instance)] for key, instance in instances.items())


def _read_lines(path: Path) -> list[str]:
    from bs4.dammit import UnicodeDammit  # Here, so that `import dacbench` does not pay for it.

    if not path.is_file():
        raise FileNotFoundError(f"there is no instance file at {path}")
    sizes = f"{MAX_ROWS:,} lines after the first, or {MAX_BYTES // 10**6} MB"
    limit = f"{path} is past the limit of {sizes}"
    if path.stat().st_size > MAX_BYTES:
        raise InstanceFileError(limit)
    data = path.read_bytes()
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_ROWS + 1:
        raise InstanceFileError(limit)
    # Before version 4.13, an empty text comes back as None.
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise InstanceFileError(f"{path} is not a text file; save it as CSV")
    return io.StringIO(text.translate(_TO_ASCII), newline=None).readlines()


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _rows(lines: Sequence[str], separator: str, start: int = 0) -> Iterator[Row]:
    """The rows that are not empty, from the line with the index `start`."""
    reader = csv.reader(
        itertools.islice(lines, start, None), delimiter=separator, skipinitialspace=True
    )
    end = start
    try:
        for raw in reader:
            line = end + 1
            end = start + reader.line_num
            if any(_numbers(_cells(text, separator)) >= 2 for text in lines[line:end]):
                raise InstanceFileError(f", line {line}: a quotation mark is not closed")
            # A leading apostrophe is how a spreadsheet marks a number as text.
            cells = [cell.strip().lstrip("'") for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
    except csv.Error as error:
        raise InstanceFileError(f", line {end + 1}: {error}") from None


def _cells(line: str, separator: str) -> list[str]:
    return next(_rows([line[:100_000]], separator), (0, []))[1]


def _numbers(cells: Sequence[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _separator(top: Sequence[str]) -> str:
    def numbers(separator: str) -> int:
        rows = (_cells(line, separator) for line in top if not _COMMENT.match(line.lstrip()))
        # Words between numbers are a title's, not a row's.
        return sum(_numbers(cells) for cells in rows if separator != " " or _numbers(cells) >= 2)

    return max(_SEPARATORS, key=numbers)


def _find_header(top: Sequence[str], separator: str, schema: Schema) -> Row | None:
    """numpy writes a header after "# ", and with spaces whatever separates the numbers."""
    needed = [column.keys for column in schema.columns if not column.optional]
    for number, line in enumerate(top, start=1):
        for each in (separator, *_SEPARATORS):
            cells = _cells(line.lstrip("#") if _COMMENT.match(line) else line, each)
            is_sentence = each == " " and len(cells) > len(schema.columns) + 1
            if all(keys & set(map(_key, cells)) for keys in needed) and not is_sentence:
                return number, cells
    return None


def _first_row(top: Sequence[str], separator: str, schema: Schema, titled: bool) -> Row | None:
    """The first line that is data, good or bad. `titled` says that a header comes further down."""
    for number, line in enumerate(top, start=1):
        cells = _cells(line, separator)
        filled = [cell for cell in cells if cell]
        leads = _numbers(filled[:1]) == 1
        several = _numbers(filled) >= 2
        could_be_title = separator == " " and len(filled) not in (1, len(schema.columns) + 1)
        if not _COMMENT.match(line.lstrip()) and (
            (leads and several) if titled or could_be_title else (leads or several)
        ):
            return number, cells
        words = [_key(word) for word in re.split(r"[\s;,|]+", line) if _key(word)]
        named = [c for c in (_ID, *schema.columns) if c.keys & {*words, *map(_key, cells)}]
        as_wide_as_a_row = separator != " " and len(filled) > len(schema.columns)
        is_header = len(named) >= max(1, min(2, len(words) / 2)) or (
            named and len(filled) > 1 and separator != " "
        )
        leads_with_id = len(words) == len(schema.columns) + 1 and words[0] in _ID.keys
        if not titled and (is_header or leads_with_id or as_wide_as_a_row):
            missing = [c.name for c in schema.columns if c not in named and not c.optional]
            cause = f"the header lacks {', '.join(missing)}" if missing else "the header is unclear"
            raise InstanceFileError(f", line {number}: {cause}; {_expected(schema)}")
    return None


def _expected(schema: Schema) -> str:
    names = [column.name for column in schema.columns if not column.optional]
    return f"expected the columns {', '.join(names if schema.needs_header else ['id', *names])}"


def _places_by_name(header: Row, schema: Schema, warn: Callable[[str], None]) -> list[int | None]:
    (line, cells) = header
    places = []
    for column in schema.columns:
        found = [place for place, cell in enumerate(cells) if _key(cell) in column.keys]
        if len(found) > 1:
            raise InstanceFileError(f", line {line}: {cells[found[1]]!r} repeats a column")
        places.append(found[0] if found else None)
    keys = list(map(_key, cells))
    places.insert(0, next((keys.index(k) for k in (_ID.name, *_ID.aliases) if k in keys), None))
    for place, key in enumerate(keys):
        if place in places or not key or re.fullmatch(schema.ignored, key):
            continue
        if re.fullmatch(schema.reserved, key):
            raise InstanceFileError(
                f", line {line}: the column {cells[place]!r} does not fit these settings; "
                + _expected(schema)
            )
        warn(f"ignoring the column {cells[place]!r}")
    return places


def _instances(lines: list[str], schema: Schema, warn: Callable[[str], None]) -> dict[int, Any]:
    top = lines[:_PREAMBLE_LINES]
    separator = _separator(top)
    header = _find_header(top, separator, schema)
    first = _first_row(top[: header[0] - 1] if header else top, separator, schema, bool(header))
    places: list[int | None]
    if header and first:
        raise InstanceFileError(f", line {first[0]}: a row of data is above the header")
    if header:
        start = header[0]
        width = len(header[1])
        places = _places_by_name(header, schema, warn)
        # pandas writes its index under an empty name; an empty margin holds no ids.
        if places[0] is None and not _key(header[1][0]):
            places[0] = 0 if next(_rows(lines, separator, start), (0, [""]))[1][0] else None
    elif first and not schema.needs_header:
        start = first[0] - 1
        cells = first[1]
        count = 1 + sum(not column.optional for column in schema.columns)
        margin = min(next(p for p, cell in enumerate(cells) if cell), max(0, len(cells) - count))
        width = margin + count
        places = [*range(margin, margin + count)]
        places += [None] * (1 + len(schema.columns) - count)
        if 0 < len(cells) - width <= schema.surplus:
            warn(f"ignoring the last of the {len(cells)} cells in each row; {_expected(schema)}")
            width = len(cells)
    else:
        raise InstanceFileError(
            f": found no {'header' if first else 'instances'}; {_expected(schema)}"
        )

    instances: dict[int, Any] = {}
    found_at: dict[int, int] = {}
    for line, cells in _rows(lines, separator, start):
        if _COMMENT.match(cells[0]) or (header and cells == header[1]):
            continue
        try:
            # Ragged rows under a surplus are more likely a decimal comma than a further column.
            if len(cells) > width or (
                not header and len(places) <= len(cells) < width and schema.surplus
            ):
                hint = "; decimal commas need quotes or ';'" if separator == "," else ""
                raise ValueError(f"{len(cells)} cells, but {width} columns{hint}")
            key, *values = map(_cell, itertools.repeat(cells), places, (_ID, *schema.columns))
            key = len(instances) if key is None else key
            if key in instances:
                raise ValueError(f"id {key} repeats that of line {found_at[key]}")
            instances[key] = schema.build(*values)
            found_at[key] = line
        except ValueError as error:
            raise InstanceFileError(f", line {line}: {error}") from None
    if not 0 < len(instances) <= MAX_ROWS:
        raise InstanceFileError(f": {len(instances):,} instances; 1 to {MAX_ROWS:,} are allowed")
    return instances


def _cell(cells: list[str], place: int | None, column: Column) -> Any:
    blank = place is None or place >= len(cells) or not cells[place]
    if place is None or (blank and column.optional and column is not _ID):
        return None
    if blank:
        raise ValueError(f"{column.name} is missing")
    try:
        return column.parse(cells[place])
    except ValueError as error:
        raise ValueError(f"{column.name} is {cells[place][:40]!r}; it must be {error}") from None
