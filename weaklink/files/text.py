"""Opening users' files, gzipped or not, within limits that are set well above real use."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TextIO
from zipfile import ZipFile

from weaklink.errors import ConfigError, InputError
from weaklink.files.store import atomic_file

#: The most characters in one document.
MAX_DOCUMENT = 20_000_000
#: The most characters in one line, which may hold a whole document with its escapes.
MAX_LINE = 64_000_000
#: An archive may unpack to `FREE_EXPANSION` bytes and `MAX_EXPANSION` times its own size.
#: Notes and vocabularies unpack to between 3 and 20 times theirs.
FREE_EXPANSION, MAX_EXPANSION = 100_000_000, 200

_NOT_UTF8 = "this is not UTF-8 text. Save it as UTF-8."


class EncodingError(InputError):
    """A file that is not text in the stated encoding."""


def plain_suffix(path: Path) -> str:
    """Return a file's suffix in lower case, less any ".gz".

    >>> plain_suffix(Path("NOTEEVENTS.CSV.gz"))
    '.csv'
    """
    return without_gz(path).suffix.lower()


def without_gz(path: Path) -> Path:
    """Return the path that a file would have if it were not gzipped."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open a file, unpacking it if its name ends in ".gz". Any failure is an `InputError`."""
    try:
        with path.open("rb") as file:
            yield file if without_gz(path) == path else io.BufferedReader(_Unpacked(path, file))
    except FileNotFoundError:
        raise InputError(path, "there is no such file. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(path, "this is not a whole gzip file. Copy it again.") from None
    except OSError as error:
        raise InputError(path, f"the file cannot be read ({error.strerror}).") from None


@contextmanager
def open_text(
    path: Path, encoding: str | None = None, newline: str | None = "", *, keep_bom: bool = False
) -> Iterator[TextIO]:
    """Open a text file, gzipped or not. Bytes outside `encoding` are an `InputError`.

    Line ends are left as they are, and a UTF-8 byte order mark is dropped unless `keep_bom`.
    `encoding` is the user's setting. Without one, the file must be UTF-8.
    """
    codec = codec_name("utf-8" if encoding is None else encoding)
    if _is_single_byte(codec) and _is_utf8_beyond_ascii(path):
        fix = f"Set `encoding` to utf-8, or save it as {encoding}."
        raise EncodingError(path, f"this is UTF-8 text, not {encoding}. {fix}")
    with open_bytes(path) as file:
        try:
            unmarked = "utf-8-sig" if codec == "utf-8" and not keep_bom else codec
            yield io.TextIOWrapper(file, unmarked, newline=newline)
        except UnicodeError:
            if encoding is None:
                raise EncodingError(path, _NOT_UTF8) from None
            others = "cp1252 or utf-16" if codec == "utf-8" else "utf-8"
            fix = f"Set `encoding` to its own, such as {others}, or save it as {encoding}."
            raise EncodingError(path, f"this is not {encoding} text. {fix}") from None


@contextmanager
def no_encoding_setting() -> Iterator[None]:
    """Keep errors from advising `encoding`, around a reader whose user cannot set it."""
    try:
        yield
    except EncodingError as error:
        raise EncodingError(error.path, _NOT_UTF8, error.line) from None


def _is_single_byte(codec: str) -> bool:
    return not codec.startswith("utf") and len(bytes(range(256)).decode(codec, "replace")) == 256


def _is_utf8_beyond_ascii(path: Path) -> bool:
    """Say whether a file is UTF-8 that a single-byte encoding would garble without an error."""
    with open_bytes(path) as file:
        pieces = codecs.iterdecode(iter(partial(file.read, 1 << 16), b""), "utf-8")
        try:
            return False in {piece.isascii() for piece in pieces}
        except UnicodeError:
            return False


@contextmanager
def create_text(path: Path) -> Iterator[TextIO]:
    """Write a UTF-8 file privately and atomically, gzipped if its name ends in ".gz"."""
    opener: Any = open if without_gz(path) == path else partial(gzip.open, compresslevel=3)
    with atomic_file(path) as scratch, opener(scratch, "wt", encoding="utf-8", newline="") as file:
        yield file


def codec_name(encoding: str) -> str:
    """Return Python's own name for a text encoding.

    >>> codec_name("UTF8")
    'utf-8'
    """
    try:
        "a".encode(encoding)
    except LookupError:
        fix = "Use a name such as utf-8, cp1252 or utf-16."
        raise ConfigError(f"`encoding`: {encoding!r} is not a text encoding. {fix}") from None
    return codecs.lookup(encoding).name


def read_lines(
    path: Path, encoding: str | None = None, *, keep_ends: bool = False
) -> Iterator[tuple[int, str]]:
    """Yield each line's number, from 1, and the line without its end."""
    with open_text(path, encoding) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                problem = f"the line is over the limit of {MAX_LINE:,} characters. Split it."
                raise InputError(path, problem, number)
            _refuse_nuls(path, line, encoding, number)
            yield number, line if keep_ends else line.rstrip("\r\n")


def read_note(path: Path, encoding: str | None = None) -> str:
    """Return the untouched text of a file that is one document: every character counts."""
    with open_text(path, encoding, keep_bom=True) as file:
        text = file.read(MAX_DOCUMENT + 1)
    check_document_size(path, len(text))
    _refuse_nuls(path, text, encoding)
    return text


def _refuse_nuls(path: Path, text: str, encoding: str | None, line: int | None = None) -> None:
    """UTF-16 without a byte order mark can be valid UTF-8, with a NUL between its letters."""
    if "\0" in text:
        problem = "the text has NUL characters, as UTF-16 does when it is read as something else."
        fix = "Save it as UTF-8 without them."
        if encoding:
            fix = f"Set `encoding` to its own, such as utf-16-le, or save it as {encoding}."
        raise EncodingError(path, f"{problem} {fix}", line)


def check_document_size(path: Path, characters: int, line: int | None = None) -> None:
    """Refuse a document that is over the limit."""
    if characters > MAX_DOCUMENT:
        problem = f"a document is over the limit of {MAX_DOCUMENT:,} characters. Split it."
        raise InputError(path, problem, line)


def check_zip(path: Path, archive: ZipFile) -> None:
    """Refuse a zip archive that would unpack past the limit, before reading any of it."""
    check_expansion(path, sum(member.file_size for member in archive.infolist()))


def check_expansion(path: Path, unpacked: int, packed: int | None = None) -> None:
    """Refuse `unpacked` bytes from `packed` ones (by default the whole file), if over the limit."""
    packed = path.stat().st_size if packed is None else packed
    if unpacked > FREE_EXPANSION + MAX_EXPANSION * packed:
        problem = f"the file unpacks to over {MAX_EXPANSION} times its size, which is the limit."
        raise InputError(path, f"{problem} If you trust it, unpack it first.")


class _Unpacked(io.RawIOBase):
    """A gzip stream that stops as soon as it has grown past the limit."""

    def __init__(self, path: Path, packed: BinaryIO) -> None:
        self._path, self._packed, self._stream = path, packed, gzip.GzipFile(fileobj=packed)
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._stream.readinto(buffer)
        self._size += count
        if self._size > FREE_EXPANSION:
            check_expansion(self._path, self._size, self._packed.tell())
        return count
