"""Read, validate and write instance files, in the forms that people save them."""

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

import charset_normalizer

MAX_ROWS = 5_000_000
MAX_BYTES = 500_000_000
_PREAMBLE_LINES = 100
_SEPARATORS = (";", "\t", ",", "|", " ")
_ID_NAMES = ("id", "instanceid", "instance", "index")
# Full-width characters, and the typographic minus.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("−"): ord("-")}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,4})?", re.ASCII)
# "1.000" could be 1 or 1000, so three decimals are refused.
_WHOLE_NUMBER = re.compile(r"([+-]?\d+)(?:[.,](?:0{0,2}|0{4,}))?", re.ASCII)


class InstanceFileError(ValueError):
    """An instance file cannot be read. The message names the file, the line and the cause."""


@dataclass(frozen=True)
class Column:
    name: str
    parse: Callable[[str], Any]
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    """The columns after `id`, in the order of a file without a header."""

    columns: tuple[Column, ...]
    build: Callable[..., Any]
    cells: Callable[[Any], Sequence[Any]]
    ignored: str = "(?!)"
    """Pattern of column names that carry nothing."""
    reserved: str = "(?!)"
    """Pattern of column names that, if left over, mean that the file fits other settings."""


def parse_number(text: str) -> float:
    """A decimal number, with a point or a comma, or a percentage."""
    plain = text.removesuffix("%").rstrip()
    if not _NUMBER.fullmatch(plain):
        raise ValueError("a finite number")
    plain = plain.replace(",", ".")
    return float(Decimal(plain) / 100) if text.endswith("%") else float(plain)


def parse_whole_number(text: str) -> int:
    match = _WHOLE_NUMBER.fullmatch(text)
    if not match:
        raise ValueError("a whole number without separators")
    return int(match[1])


def read_instances(path: str | Path, schema: Schema) -> dict[int, Any]:
    """The instances of a file by id. Any bad row raises `InstanceFileError`."""
    text = _read_text(Path(path))
    try:
        return _Table(text, schema, path).instances()
    except InstanceFileError as error:
        raise InstanceFileError(f"{path}{error}") from None


def write_instances(path: str | Path, instances: Mapping[int, Any], schema: Schema) -> None:
    """Write instances with a header, so that `read_instances` returns them bit for bit."""
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", *(column.name for column in schema.columns)])
        writer.writerows([key, *schema.cells(instance)] for key, instance in instances.items())


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise FileNotFoundError(f"there is no instance file at {path}")
    limit = f"{path} is past the limit of {MAX_ROWS:,} rows or {MAX_BYTES // 10**6} MB"
    if path.stat().st_size > MAX_BYTES:
        raise InstanceFileError(limit)
    data = path.read_bytes()
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_ROWS + _PREAMBLE_LINES:
        raise InstanceFileError(limit)
    text = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    if text is None or "\0" in str(text):
        raise InstanceFileError(f"{path} is not a text file; save it as CSV")
    return str(text)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _split(lines: Any, separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=False)


def _clean(cells: list[str]) -> list[str]:
    # A leading apostrophe is how a spreadsheet marks a number as text.
    cells = [cell.strip().lstrip("'") for cell in cells]
    cells = [cell if cell.isascii() else cell.translate(_TO_ASCII) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell.removesuffix("%"))) for cell in cells)


class _Table:
    """Finds the separator, the first row and the place of each column; then reads the rows."""

    def __init__(self, text: str, schema: Schema, path: str | Path) -> None:
        self.schema, self.path = schema, path
        self.lines = io.StringIO(text, newline=None).readlines()
        self.header: list[str] | None = None
        self.id_place: int | None = 0
        self.places: list[int] = []
        self.width = 0
        self.separator = ","
        self.start = 0
        self.names = [{_key(n) for n in (c.name, *c.aliases)} for c in schema.columns]
        self.expected = ", ".join(["id", *(column.name for column in schema.columns)])
        self._find_layout()

    def _find_layout(self) -> None:
        top = [
            {sep: _clean(next(_split([line[:100_000]], sep), [])) for sep in _SEPARATORS}
            for line in self.lines[:_PREAMBLE_LINES]
        ]
        header = next(
            (
                (index, sep)
                for index, splits in enumerate(top)
                for sep, cells in splits.items()
                if all(names & set(map(_key, cells)) for names in self.names)
                and (sep != " " or len(cells) <= len(self.names) + 1)
            ),
            None,
        )
        for index, splits in enumerate(top):
            if header and index == header[0]:
                self.start, self.separator = index + 1, header[1]
                self._use_header(splits[self.separator], index + 1)
                return
            if self.lines[index].lstrip().startswith("#"):
                continue
            sep = self._data_separator(splits, above_header=header is not None)
            if sep and header:
                raise InstanceFileError(f", line {index + 1}: a row of data is above the header")
            if sep:
                self.start, self.separator = index, sep
                self._use_positions(splits[sep])
                return
            self._refuse_partial_header(splits, index + 1, header is not None)
        raise InstanceFileError(f": found no instances; expected the columns {self.expected}")

    def _data_separator(self, splits: dict[str, list[str]], above_header: bool) -> str | None:
        """The separator under which a line is a row of data, good or bad; None for a title."""
        for sep, cells in splits.items():
            filled = [cell for cell in cells if cell]
            numbers = _count_numbers(filled)
            leads = bool(filled) and _count_numbers(filled[:1]) == 1
            if sep == " " or above_header:
                # Without a header, a lone number is a row that is cut short.
                if leads and (numbers >= 2 or (len(filled) == 1 and not above_header)):
                    return sep
            elif len(cells) > 1 and (leads or numbers >= 2):
                return sep
        return None

    def _refuse_partial_header(self, splits: dict[str, list[str]], line: int, above: bool) -> None:
        """Reading by position under a header that we do not understand could swap columns."""
        for sep in _SEPARATORS[:-1]:
            keys = {_key(cell) for cell in splits[sep]} - {""}
            known = any(keys & names for names in [*self.names, set(_ID_NAMES)])
            if not above and len(keys) > 1 and (known or len(keys) > len(self.names)):
                missing = [
                    column.name
                    for column, names in zip(self.schema.columns, self.names, strict=True)
                    if not keys & names
                ]
                raise InstanceFileError(
                    f", line {line}: the header lacks {', '.join(missing)}; "
                    f"expected the columns {self.expected}"
                )

    def _use_positions(self, cells: list[str]) -> None:
        margin = next(place for place, cell in enumerate(cells) if cell)
        self.id_place = margin if len(cells) - margin > len(self.names) else 0
        self.width = self.id_place + 1 + len(self.names)
        self.places = list(range(self.id_place + 1, self.width))

    def _use_header(self, cells: list[str], line: int) -> None:
        self.header, self.width = cells, len(cells)
        keys = [_key(cell) for cell in cells]
        found = [[p for p, key in enumerate(keys) if key in names] for names in self.names]
        for places in found:
            if len(places) > 1:
                raise InstanceFileError(f", line {line}: {cells[places[1]]!r} repeats a column")
        self.places = [places[0] for places in found]
        self.id_place = next((keys.index(name) for name in _ID_NAMES if name in keys), None)
        if self.id_place is None and not keys[0]:
            # pandas writes its index under an empty name; an empty margin holds no ids.
            first_row = next(self._rows(), (0, [""]))[1]
            self.id_place = 0 if first_row[0] else None
        for place, key in enumerate(keys):
            if place in (*self.places, self.id_place) or not key:
                continue
            if re.fullmatch(self.schema.reserved, key):
                raise InstanceFileError(
                    f", line {line}: the column {cells[place]!r} does not fit these settings; "
                    f"expected the columns {self.expected}"
                )
            if not re.fullmatch(self.schema.ignored, key):
                warnings.warn(f"{self.path}: ignoring the column {cells[place]!r}", stacklevel=2)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        reader = _split(itertools.islice(self.lines, self.start, None), self.separator)
        end = self.start
        try:
            for raw in reader:
                line, end = end + 1, self.start + reader.line_num
                cells = _clean(raw)
                # A stray quote would swallow the following rows into one cell.
                swallowed = (_clean(row) for row in _split(self.lines[line:end], self.separator))
                if end > line and any(_count_numbers(row) >= 2 for row in swallowed):
                    raise InstanceFileError(f", line {line}: a quotation mark is not closed")
                is_comment = bool(cells) and re.match(r"#(\s|$)|```", cells[0])
                if cells and cells != self.header and not is_comment:
                    yield line, cells
        except csv.Error as error:
            raise InstanceFileError(f", line {end + 1}: {error}") from None

    def instances(self) -> dict[int, Any]:
        instances: dict[int, Any] = {}
        lines: dict[int, int] = {}
        id_column = Column("id", parse_whole_number)
        columns = list(zip(self.schema.columns, self.places, strict=True))
        for line, cells in self._rows():
            try:
                if len(cells) > self.width:
                    hint = "; decimal commas need quotes or ';'" if self.separator == "," else ""
                    raise ValueError(f"{len(cells)} cells, but {self.width} columns{hint}")
                key = len(instances)
                if self.id_place is not None:
                    key = _cell(cells, self.id_place, id_column)
                if key in instances:
                    raise ValueError(f"id {key} repeats that of line {lines[key]}")
                instances[key] = self.schema.build(*[_cell(cells, p, c) for c, p in columns])
                lines[key] = line
            except ValueError as error:
                raise InstanceFileError(f", line {line}: {error}") from None
        if not 0 < len(instances) <= MAX_ROWS:
            raise InstanceFileError(
                f": {len(instances):,} instances; 1 to {MAX_ROWS:,} are allowed"
            )
        return instances


def _cell(cells: list[str], place: int, column: Column) -> Any:
    if place >= len(cells) or not cells[place]:
        raise ValueError(f"{column.name} is missing")
    try:
        return column.parse(cells[place])
    except ValueError as error:
        raise ValueError(f"{column.name} is {cells[place][:40]!r}; it must be {error}") from None
