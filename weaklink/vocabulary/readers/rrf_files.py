"""Finding the RRF files of a release: in folders or zips, whole or split, gzipped or not."""

import gzip
import lzma
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile

from weaklink.errors import InputError
from weaklink.files.text import check_expansion, check_zip, open_bytes, without_gz
from weaklink.vocabulary.source_files import NAME_KINDS, is_archive, kind_of, whole_name

_CHUNK = 1 << 22


class Part(NamedTuple):
    """An RRF file or one part of it, on disk or in an archive."""

    path: Path  # continues through any archives that hold it
    on_disk: Path
    archive: ZipFile | None = None
    member: str = ""

    def chunks(self) -> Iterator[bytes]:
        """Yield the unpacked bytes, a few megabytes at a time."""
        if self.archive is None:
            with open_bytes(self.path) as file:
                yield from iter(partial(file.read, _CHUNK), b"")
            return
        with _unzipping(self.on_disk), self.archive.open(self.member) as packed:
            stream = packed if without_gz(self.path) == self.path else gzip.GzipFile(fileobj=packed)
            while chunk := stream.read(_CHUNK):
                check_expansion(self.on_disk, stream.tell())
                yield chunk


#: For each kind of file in a release, the files of that kind, each as its parts in order.
Release = dict[str, list[list[Part]]]


def releases(files: Sequence[Path], archives: ExitStack) -> dict[Path, list[Release]]:
    """Group the RRF files among and inside `files` by folder, under the first file of each."""
    folders: dict[Path, list[Part]] = {}
    for file in files:
        if kind_of(file):
            folders.setdefault(file.parent, []).append(Part(file, file))
        elif is_archive(file):
            for part in _parts_in_archive(file, archives):
                folders.setdefault(file.parent / Path(part.member).parent, []).append(part)
        elif without_gz(file).suffix.lower() == ".rrf":
            fix = f"A file of names must be called one of {', '.join(NAME_KINDS)}, then .RRF."
            raise InputError(file, f"this RRF file's name does not say what it holds. {fix}")

    found: dict[Path, list[Release]] = {}
    for parts in folders.values():
        found.setdefault(parts[0].on_disk, []).append(_release(parts))
    zips = [*filter(is_archive, files)]
    if zips and not any(part.archive for parts in folders.values() for part in parts):
        raise InputError(zips[0], "the archive holds no MRCONSO.RRF. Unpack any other vocabulary.")
    return found


def _release(parts: list[Part]) -> Release:
    files: dict[str, dict[str, Part]] = {}
    for part in sorted(parts, key=lambda part: part.path.name):
        name = without_gz(part.path).name  # a file that lies beside its own .gz is read once
        files.setdefault(whole_name(part.path), {}).setdefault(name, part)
    release: Release = {}
    for whole, pieces in files.items():
        release.setdefault(str(kind_of(Path(whole))), []).append(_in_order(whole, pieces))
    return release


def _in_order(whole: str, pieces: dict[str, Part]) -> list[Part]:
    if whole in pieces:
        return [pieces[whole]]
    for letter, name in zip("abcdefghijklmnopqrstuvwxyz", pieces, strict=False):
        if name[-1].lower() != letter:
            problem = f"the part before it, {whole}.a{letter}, is missing. Copy it here."
            raise InputError(pieces[name].path, problem)
    return list(pieces.values())


def _parts_in_archive(file: Path, archives: ExitStack) -> Iterator[Part]:
    def enter(source: Path | IO[bytes]) -> ZipFile:
        archive = archives.enter_context(ZipFile(source))
        check_zip(file, archive)
        return archive

    with _unzipping(file):
        outer = enter(file)
        opened = {file: outer}
        for member in outer.namelist():
            if member.lower().endswith("meta.nlm"):
                opened[file / member] = enter(archives.enter_context(outer.open(member)))
    for path, archive in opened.items():
        for member in archive.namelist():
            if kind_of(Path(member)):
                yield Part(path / member, file, archive, member)


@contextmanager
def _unzipping(path: Path) -> Iterator[None]:
    try:
        yield
    # RuntimeError is how zipfile refuses a password or a compression method.
    except (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error):
        raise InputError(path, "this is not a whole, plain zip archive. Copy it again.") from None
