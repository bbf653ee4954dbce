"""The Rich Release Format of the UMLS and MedGen: UTF-8, a pipe after each field, no quoting."""

from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from weaklink.errors import InputError
from weaklink.files.text import MAX_LINE
from weaklink.plurals import counted
from weaklink.vocabulary.readers.contents import (
    MAX_NAME,
    MERGED,
    PARENTS,
    TYPES,
    Contents,
    NameFilter,
    name_too_long,
    no_names,
)
from weaklink.vocabulary.readers.rrf_files import Part, Release
from weaklink.vocabulary.source_files import NAME_KINDS

# Each file's fields. Those in capitals are not read.
_FIELDS = {
    "MRCONSO": "cui lat ts LUI stt SUI ispref AUI SAUI SCUI SDUI sab TTY CODE str SRL suppress CVF",
    "MGCONSO": "cui ts stt ispref AUI SAUI SCUI SDUI sab TTY CODE str suppress",
    "NAMES": "cui str sab suppress",
    "MRSTY": "cui tui STN STY ATUI CVF",
    "MGSTY": "cui tui STN STY ATUI",
    "MRREL": "cui AUI1 STYPE1 rel cui2 AUI2 STYPE2 RELA RUI SRUI sab SL RG DIR suppress CVF",
    "MRCUI": "cui VER rel RELA MAPREASON cui2 MAPIN",
    "MERGED": "cui cui2",
}
_PREFERRED = {"ts": "P", "stt": "PF", "ispref": "Y"}
_SUPPRESSED = ["O", "E", "Y"]
_LEAST_ID = "$"  # sorts after an empty field, white space and the "#" of a header
_PARSING = csv.ParseOptions(delimiter="|", quote_char=False)


def read_release(release: Release, keep: NameFilter) -> Contents:
    """Read the names, types, parents and merged ids of one folder of RRF files."""
    names = [keep(_names(block)) for block in _name_blocks(release)]
    parents = (
        block.filter(keep.allows(block["sab"], _is_suppressed(block)))
        for block in (_links(block, "PAR") for block in _read_kinds(release, "MRREL"))
    )
    merged = (_links(block, "SY") for block in _read_kinds(release, "MRCUI", "MERGED"))
    return Contents(
        pa.concat_tables(names),
        _pairs(_read_kinds(release, "MRSTY", "MGSTY"), "tui", TYPES),
        _pairs(parents, "cui2", PARENTS),
        _pairs(merged, "cui2", MERGED),
    )


def check_release(release: Release) -> None:
    """Refuse a release that lacks a file of names, or whose first rows are malformed."""
    next(_name_blocks(release))


def _name_blocks(release: Release) -> Iterator[pa.Table]:
    kind = next((kind for kind in NAME_KINDS if kind in release), None)
    if kind is None:
        first = next(iter(release.values()))[0][0]
        raise InputError(first.path, "there is no MRCONSO.RRF beside it. Put them in one folder.")
    block = None
    for block in _read_kinds(release, kind):
        yield block
    if block is None:
        raise no_names(release[kind][0][0].path)


def _read_kinds(release: Release, *kinds: str) -> Iterator[pa.Table]:
    for kind in kinds:
        for parts in release.get(kind, []):
            yield from _read_file(parts, kind)


def _names(block: pa.Table) -> pa.Table:
    present = block.column_names
    tests = [pc.equal(block[key], value) for key, value in _PREFERRED.items() if key in present]
    return pa.table(
        {
            "cui": block["cui"],
            "name": pc.utf8_trim_whitespace(block["str"]),
            "source": block["sab"],
            "preferred": reduce(pc.and_, tests, pa.repeat(True, len(block))),
            "language": block["lat"] if "lat" in present else pa.repeat("", len(block)),
            "suppressed": _is_suppressed(block),
        }
    )


def _is_suppressed(block: pa.Table) -> pa.ChunkedArray:
    return pc.is_in(block["suppress"], pa.array(_SUPPRESSED))


def _links(block: pa.Table, relation: str) -> pa.Table:
    return block.filter(pc.equal(block["rel"], relation)) if "rel" in block.column_names else block


def _pairs(blocks: Iterator[pa.Table], second: str, schema: pa.Schema) -> pa.Table:
    filled = (
        block.select(["cui", second]).filter(pc.not_equal(block[second], "")) for block in blocks
    )
    return pa.concat_tables(
        [schema.empty_table(), *(t.rename_columns(schema.names) for t in filled)]
    )


def _read_file(parts: Sequence[Part], kind: str) -> Iterator[pa.Table]:
    """Yield the rows of a file, a block at a time."""
    fields = _FIELDS[kind].split()
    for path, line, block in _blocks(parts):
        try:
            table = _parse(block, fields)
        except pa.ArrowInvalid:
            table = None
        if table and _is_regular(table):
            yield table
        elif rows := list(_checked_rows(path, line, block, kind)):  # rare, so it may be slow
            yield _parse(b"\n".join(rows), fields)


def _blocks(parts: Sequence[Part]) -> Iterator[tuple[Path, int, bytes]]:
    """Yield runs of whole lines, each with its file and first line. A part may end mid-line."""
    rest = b""
    for part in parts:
        line = 1
        for chunk in part.chunks():
            block, end, rest = (rest + chunk).rpartition(b"\n")
            if end:
                yield part.path, line, block
                line += block.count(b"\n") + 1
            if len(rest) > MAX_LINE:
                raise InputError(part.path, "the line has no end. Check that this is RRF.", line)
    yield part.path, line, rest


def _parse(block: bytes, fields: list[str]) -> pa.Table:
    wanted = [field for field in fields if field.islower()]
    if b"\r" in block:  # To Arrow it ends a line, even in the middle of a name.
        block = block.replace(b"\r\n", b"\n").rstrip(b"\r").replace(b"\r", b" ")
    reading = csv.ReadOptions(
        use_threads=False, block_size=len(block) + 1, column_names=[*fields, "end"]
    )
    types = dict.fromkeys([*wanted, "end"], pa.string())
    converting = csv.ConvertOptions(column_types=types, include_columns=list(types))
    return csv.read_csv(pa.BufferReader(block + b"\n"), reading, _PARSING, converting)


def _is_regular(rows: pa.Table) -> bool:
    """Say whether each row starts with an id, ends with a pipe, and has no name over the limit."""
    odd = pc.or_(pc.less(rows["cui"], _LEAST_ID), pc.not_equal(rows["end"], ""))
    if "str" in rows.column_names:
        odd = pc.or_(odd, pc.greater(pc.utf8_length(rows["str"]), MAX_NAME))
    return not pc.any(odd).as_py()


def _checked_rows(path: Path, first_line: int, block: bytes, kind: str) -> Iterator[bytes]:
    """Yield the rows in their regular form, less any header, or say which one is malformed."""
    fields = _FIELDS[kind].split()
    for line, row in enumerate(block.split(b"\n"), first_line):
        try:
            text = row.decode("utf-8").replace("\ufeff", "").strip()
        except UnicodeError:
            raise InputError(path, "this is not UTF-8, as RRF must be. Convert it.", line) from None
        if not text.strip("|") or text.startswith("#"):
            continue
        cells = text.split("|")
        if len(cells) < len(fields) or any(cells[len(fields) :]):
            count = counted(len(text.removesuffix("|").split("|")), "field")
            problem = f"the row has {count}, and a row of {kind} has {len(fields)}."
            raise InputError(path, f"{problem} Mend it, or copy the file again.", line)
        if cells[0] < _LEAST_ID:
            raise InputError(path, "the row does not start with an id. Mend or remove it.", line)
        if "str" in fields and len(cells[fields.index("str")]) > MAX_NAME:
            raise name_too_long(path, line)
        yield "|".join([*cells[: len(fields)], ""]).encode()
