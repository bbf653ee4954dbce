"""Recognising what each file of a corpus is, from its name and its first lines."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from weaklink.corpus.formats.columns import NOTE_COLUMNS
from weaklink.corpus.options import CorpusOptions, Format
from weaklink.errors import InputError
from weaklink.files.store import files_in
from weaklink.files.tables import TABLE_SUFFIXES, header_key
from weaklink.files.text import open_bytes, open_text, plain_suffix, without_gz

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]

_BY_SUFFIX: dict[str, Format] = {
    **dict.fromkeys(TABLE_SUFFIXES, "table"),
    **{".pipe": "pipe", ".ann": "brat", ".pubtator": "pubtator"},
    **{".bioc": "bioc", ".xml": "bioc", ".json": "bioc"},
}
_NOTE_SUFFIXES = ("", ".txt", ".text", ".note")
_NOT_PLAIN_TEXT = (".pdf", ".doc", ".docx", ".rtf", ".odt", ".xls", ".ods", ".zip", ".tar", ".tgz")
_ABOUT_THE_FOLDER = re.compile(r"(readme|licen[cs]e|_success)(\.\w+)?|.*\.conf|~\$.*", re.I)
_PUBTATOR = re.compile(r"[^|\t]+\|t\||[^\t]+\t\d+\t\d+\t[^\t]*\t[^\t]+\t")
_PUBTATOR_FURTHER_DOWN = re.compile(r"^(\S+)\|t\|.*\s+\1\|a\|", re.MULTILINE)
_PIPE = re.compile(r"[^|]+\.te?xt(\|\d+-\d+[,|]|\|\|\w+\|\|[\w -]+\|\|\d+\|\|\d)", re.I)
_TEXT_HEADERS = {*map(header_key, NOTE_COLUMNS["text"])}
_ID_HEADERS = {*map(header_key, NOTE_COLUMNS["id"] + NOTE_COLUMNS["patient"])}
_OTHER_ID_HEADER = re.compile(r"\w+[_ ]id", re.I)
_HEAD = 4096


class Source(NamedTuple):
    """A file of a corpus."""

    path: Path
    format: Format | None  # None for a file in a folder that is of no format we know
    name: str  # its path under the corpus folder, less the extension


def detect_format(path: Path | str, options: CorpusOptions | None = None) -> str:
    """Name the format of a file or folder: text, table, pubtator, bioc, brat or pipe.

    A folder of notes has the format of the annotations beside them.
    """
    return main_format(find_sources(Path(path), options or CorpusOptions()))


def prefers_fragments(paths: Paths, options: CorpusOptions | None = None) -> bool:
    """Say whether a corpus marks a discontinuous mention by its fragments, as SemEval and brat do.

    It reads no file, so it is quick for a corpus of any size.
    """
    if options and options.format in ("pipe", "brat"):
        return True
    files = (file for path in as_paths(paths) for file in files_in(path))
    return any(_format_by_name(f) in ("pipe", "brat") or plain_suffix(f) == ".text" for f in files)


def as_paths(paths: Paths) -> list[Path]:
    """Take one path or several."""
    return [Path(paths)] if isinstance(paths, str | PathLike) else [*map(Path, paths)]


def main_format(sources: Iterable[Source]) -> Format:
    """Return the format in which these files hold their annotations."""
    present = {source.format for source in sources}
    ranked: tuple[Format, ...] = ("pipe", "brat", "pubtator", "bioc", "table")
    return next((format for format in ranked if format in present), "text")


def find_sources(path: Path, options: CorpusOptions) -> list[Source]:
    """List a folder's files, less those about the folder itself, or a file by itself."""
    files = files_in(path)
    if path.is_dir():
        return [
            Source(file, _format_of(file, options, alone=False), _name(file.relative_to(path)))
            for file in files
            if not _ABOUT_THE_FOLDER.fullmatch(file.name)
        ]
    if plain_suffix(path) in _NOT_PLAIN_TEXT and not options.format:
        fix = "Unpack it, or save it as plain text, CSV or .xlsx."
        raise InputError(path, f"{plain_suffix(path)} files are not read. {fix}")
    return [Source(path, _format_of(path, options, alone=True), _name(Path(path.name)))]


def _name(relative: Path) -> str:
    return without_gz(relative).with_suffix("").as_posix().removesuffix(".pipe")


def _format_by_name(path: Path) -> Format | None:
    return "pipe" if ".pipe." in path.name.lower() else _BY_SUFFIX.get(plain_suffix(path))


def _format_of(path: Path, options: CorpusOptions, alone: bool) -> Format | None:
    named = _format_by_name(path)
    if options.format and (alone or options.format not in ("pipe", "brat")):
        return named if not alone and named in ("pipe", "brat") else options.format
    if named == "bioc" and not alone:
        return named if _is_bioc(path) else None
    if named or not (alone or plain_suffix(path) in _NOTE_SUFFIXES):
        return named
    with open_text(path, options.encoding, newline=None) as file:
        head = file.read(_HEAD).lstrip()
    first_line = head.partition("\n")[0]
    if _PUBTATOR.match(first_line) or ("|t|" in head and _PUBTATOR_FURTHER_DOWN.search(head)):
        return "pubtator"
    if _PIPE.match(first_line):
        return "pipe"
    return "table" if _heads_notes(first_line, options) else "text"


def _heads_notes(line: str, options: CorpusOptions) -> bool:
    """Tell the header of a table of notes, which names their text and an id, from a note's line.

    >>> [_heads_notes(line, CorpusOptions()) for line in ("MRN;Note", "Date;Note", "MRN;12")]
    [True, False, False]
    """
    cells = [cell.strip(' "') for cell in re.split(r"[\t,;|]", line)]
    keys = {*map(header_key, cells)}
    if len(cells) > 1 and options.text_column and header_key(options.text_column) in keys:
        return True
    named = {header_key(name) for name in (options.id_column, options.patient_column) if name}
    return bool(keys & _TEXT_HEADERS) and (
        bool(keys & (_ID_HEADERS | named)) or any(map(_OTHER_ID_HEADER.fullmatch, cells))
    )


def _is_bioc(path: Path) -> bool:
    with open_bytes(path) as file:
        head = file.read(_HEAD)
    return any(sign in head for sign in (b"<collection", b'"documents"', b'"passages"'))
