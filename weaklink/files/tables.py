"""Tables as people save them: delimited text, Excel, Parquet and JSON Lines."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from weaklink.errors import InputError
from weaklink.files.binary_tables import parquet_rows, workbook_sheets, write_workbook
from weaklink.files.store import atomic_file
from weaklink.files.text import MAX_LINE, create_text, plain_suffix, read_lines
from weaklink.plurals import counted

JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
PARQUET_SUFFIXES = (".parquet", ".pq")
#: The suffixes that say a file is a table. `read_rows` takes any other file as delimited text.
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".xlsx", *JSON_LINES_SUFFIXES, *PARQUET_SUFFIXES)

_OTHER_SHEETS = (".xls", ".ods", ".numbers")
_HEADER_WITHIN = 200  # lines of title and comments that may stand above the header
_LONGEST_HEADER = 100_000
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

Rows = Iterator[tuple[int, dict[str, str]]]


class MissingColumnError(InputError):
    """A table that lacks a required column, and so may be a table of something else."""


def read_rows(
    path: Path,
    columns: Mapping[str, Sequence[str]],
    *,
    required: Collection[str],
    encoding: str = "utf-8",
    verbatim: bool = False,
) -> Rows:
    """Yield the line number and the cells of each row that is not empty.

    Cells are text, exactly as saved: they are not stripped. A null is "", and a list is JSON.
    A field whose column the table lacks is absent from the row.

    Parameters
    ----------
    path
        A CSV, TSV, .xlsx, Parquet or JSON Lines file, gzipped or not. Delimited text may use
        commas, tabs, semicolons or pipes, and have a title or comments above its header.
    columns
        For each field, the headers that it may have, best first. They are compared without
        case, spaces, underscores, hyphens or a leading "#".
    required
        The fields that the table must have.
    encoding
        Of a table that is text.
    verbatim
        Keep the apostrophe with which `write_sheet` stops a CSV cell from being a formula.
    """
    wanted = _Wanted(path, columns, required)
    suffix = plain_suffix(path)
    if suffix in JSON_LINES_SUFFIXES:
        return _json_rows(wanted, encoding)
    if suffix in PARQUET_SUFFIXES:
        return _parquet_rows(wanted)
    if suffix == ".xlsx":
        return _workbook_rows(wanted)
    if suffix in _OTHER_SHEETS:
        raise InputError(path, f"{suffix} files are not read. Save the sheet as .xlsx or CSV.")
    return _delimited_rows(wanted, encoding, verbatim)


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write an .xlsx, TSV or CSV file in which no text is a formula, privately and atomically.

    In delimited text, an apostrophe goes before a cell that starts as a formula does, and
    `read_rows` takes it off. Numbers are written as numbers, and None as an empty cell.
    """
    if plain_suffix(path) in (*JSON_LINES_SUFFIXES, *PARQUET_SUFFIXES, *_OTHER_SHEETS):
        raise InputError(path, "this is written as a spreadsheet. End its name in .csv or .xlsx.")
    if path.suffix.lower() == ".xlsx":
        with atomic_file(path) as scratch:
            write_workbook(scratch, chain([header], rows), shown_as=path)
        return
    with create_text(path) as file:
        file.write("\ufeff")  # without it, Excel reads the file in the system's code page
        writer = csv.writer(file, delimiter="\t" if plain_suffix(path) == ".tsv" else ",")
        writer.writerows(map(_guarded, row) for row in chain([header], rows))


def header_key(header: str) -> str:
    """Return the form under which two headers are the same.

    >>> header_key("# Subject_ID") == header_key("subject id")
    True
    """
    return re.sub(r"[\s_\ufeff-]", "", header).lstrip("#").casefold()


@dataclass
class _Wanted:
    """The columns that a caller asked for."""

    path: Path
    columns: Mapping[str, Sequence[str]]
    required: Collection[str]

    def __post_init__(self) -> None:
        self._keys = {field: [*map(header_key, names)] for field, names in self.columns.items()}

    def found_in(self, header: Sequence[str]) -> dict[str, int]:
        keys = {header_key(name): position for position, name in enumerate(header)}
        best = {f: next((k for k in ks if k in keys), None) for f, ks in self._keys.items()}
        return {field: keys[key] for field, key in best.items() if key is not None}

    def positions(self, header: Sequence[str], line: int | None = None) -> dict[str, int]:
        found, keys = self.found_in(header), [*map(header_key, header)]
        if not found.keys() >= set(self.required):
            raise self.missing(found, line)
        for field, position in found.items():
            if keys.count(keys[position]) > 1:
                problem = f"two columns have the {field} column's name. Rename or remove one."
                raise InputError(self.path, problem, line)
        return found

    def choose_header(self, choices: Sequence[Sequence[str]]) -> int:
        """Pick the header. A line of one cell may be a title, so one with more wins over it."""
        found = [self.found_in(cells) for cells in choices]
        fits = [at for at, each in enumerate(found) if each and each.keys() >= set(self.required)]
        if not fits:
            raise self.missing(max(found, key=len, default={}))
        if sum(map(bool, choices[fits[0]])) > 1:
            return fits[0]
        return next((at for at in fits if len(set(found[at].values())) > 1), fits[0])

    def missing(self, found: Collection[str], line: int | None = None) -> InputError:
        # The headers that the file does have are not shown: without a header, they are data.
        field = next(f for f in self.required or self.columns if f not in found)
        fix = f"The header must name it as one of: {', '.join(self.columns[field])}."
        return MissingColumnError(self.path, f"there is no {field} column. {fix}", line)


def _delimited_rows(wanted: _Wanted, encoding: str, verbatim: bool) -> Rows:
    lines = read_lines(wanted.path, encoding, keep_ends=True)
    top: list[tuple[int, str]] = []
    for numbered in islice(lines, _HEADER_WITHIN):
        top.append(numbered)
        if len(numbered[1]) > _LONGEST_HEADER:
            break
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    delimiters = ",\t;|" if plain_suffix(wanted.path) == ".csv" else "\t,;|"
    splits = [_split_header(wanted, line[:_LONGEST_HEADER], delimiters) for _, line in top]
    at = wanted.choose_header([cells for cells, _ in splits])
    (header, delimiter), (number, line) = splits[at], top[at]
    padded = len(header) > 1 and line.count(delimiter + " ") == len(header) - 1
    records = _records(wanted.path, chain(top[at + 1 :], lines), delimiter, padded)
    for place, row in _under_header(wanted, number, header, records):
        if not verbatim:
            row |= {f: c[1:] for f, c in row.items() if c[:1] == "'" and _FORMULA.match(c)}
        yield place, row


def _split_header(wanted: _Wanted, line: str, delimiters: str) -> tuple[list[str], str]:
    """Split a line at the delimiter that brings out the most of the wanted headers."""
    present = [delimiter for delimiter in delimiters if delimiter in line] or [delimiters[0]]
    splits = [(next(csv.reader([line], delimiter=d, skipinitialspace=True)), d) for d in present]
    return max(splits, key=lambda split: (len(wanted.found_in(split[0])), len(split[0])))


def _records(
    path: Path, lines: Iterable[tuple[int, str]], delimiter: str, padded: bool
) -> Iterator[tuple[int, list[str]]]:
    taken: list[tuple[int, str]] = []

    def remembered() -> Iterator[str]:
        for numbered in lines:
            taken.append(numbered)
            yield numbered[1]

    reader = csv.reader(remembered(), delimiter=delimiter, strict=True, skipinitialspace=padded)
    while True:
        taken.clear()
        try:
            cells = next(reader, None)
        except csv.Error as error:
            # Databases write tabs and pipes with no quoting, so a cell may start with "a quote".
            if delimiter in ",;" or len(taken) > 1 or "expected after" not in str(error):
                problem = "a quoted cell is not closed. Close it, and double any quote inside it."
                raise InputError(path, problem, taken[0][0]) from None
            cells = taken[0][1].rstrip("\r\n").split(delimiter)
        if cells is None:
            return
        yield taken[0][0], cells


def _under_header(
    wanted: _Wanted, line: int, header: list[str], records: Iterable[tuple[int, list[str]]]
) -> Rows:
    positions = wanted.positions(header, line).items()
    named = max(at + 1 for at, name in enumerate(header) if name.strip())
    for number, cells in records:
        if not any(map(str.strip, cells)) or cells == header:
            continue
        if len(cells) < named or any(map(str.strip, cells[len(header) :])):
            if len(cells) < named and cells[0].startswith("#"):
                continue
            problem = f"the row has {counted(len(cells), 'cell')}, and the header has {named}."
            fix = "Give it every cell, and quote any that holds the delimiter."
            raise InputError(wanted.path, f"{problem} {fix}", number)
        yield number, {field: cells[at] for field, at in positions}


def _workbook_rows(wanted: _Wanted) -> Rows:
    """Read every sheet that has the header, so that no row is passed over."""
    problems, read = [], False
    for rows in workbook_sheets(wanted.path):
        top = list(islice(rows, _HEADER_WITHIN))
        try:
            at = wanted.choose_header([cells for _, cells in top])
        except InputError as error:
            problems.append(error)
            continue
        (line, header), read = top[at], True
        width = len(header)
        below = ((n, (cells + [""] * width)[:width]) for n, cells in chain(top[at + 1 :], rows))
        yield from _under_header(wanted, line, header, below)
    if not read:
        raise problems[0] if problems else wanted.missing(())


def _parquet_rows(wanted: _Wanted) -> Rows:
    for number, values in enumerate(parquet_rows(wanted.path, wanted.positions), 1):
        yield number, {field: _as_text(value) for field, value in values.items()}


def _json_rows(wanted: _Wanted, encoding: str) -> Rows:
    keys: list[str] | None = None
    for number, line in read_lines(wanted.path, encoding):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            problem = "the line is not a JSON object. JSON Lines has one whole object a line."
            raise InputError(wanted.path, problem, number)
        if [*record] != keys:
            keys = [*record]
            fields = [(field, keys[at]) for field, at in wanted.positions(keys, number).items()]
        yield number, {field: _as_text(record[key]) for field, key in fields}


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # pandas stores a column of ids with a gap in it as floats
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def _guarded(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    cell = cell.replace("\0", " ")  # which `read_lines` would take for another encoding
    return f"'{cell}" if _FORMULA.match(cell) else cell
