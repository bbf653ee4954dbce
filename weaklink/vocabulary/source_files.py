"""Which files a vocabulary's paths stand for. Finding them reads none, and imports no reader."""

import re
from collections.abc import Sequence
from pathlib import Path

from weaklink.errors import InputError
from weaklink.files.store import files_in
from weaklink.files.tables import TABLE_SUFFIXES
from weaklink.files.text import plain_suffix, without_gz

#: The kinds of RRF file that hold names. A release's names come from the first that it has.
NAME_KINDS = ("MRCONSO", "MGCONSO", "NAMES")

_RRF_NAME = re.compile(
    r"(?:[^.].*[-_. ])?(?P<kind>MRCONSO|MRSTY|MRCUI|MRREL|MGCONSO|MGSTY|MERGED|NAMES)"
    r"(?:[-_. ].*)?\.RRF(?:\.a[a-z])?(?:\.gz)?",
    re.IGNORECASE,
)


def vocabulary_files(paths: Sequence[Path]) -> list[Path]:
    """List the files that reading `paths` opens: all that a compiled vocabulary depends on.

    A folder gives its vocabulary files at any depth, and an RRF file of names brings its other
    parts and the files beside it that hold types and relations.
    """
    files: list[Path] = []
    for path in paths:
        inside = files_in(path)
        files += _choose_files(path, inside) if path.is_dir() else [path, *_companions(path)]
    return list(dict.fromkeys(files))


def kind_of(path: Path) -> str | None:
    """Return which of the RRF files that we read a file is, by its name.

    >>> kind_of(Path("MRCONSO.RRF.aa.gz")), kind_of(Path("MRSAT.RRF"))
    ('MRCONSO', None)
    """
    match = _RRF_NAME.fullmatch(path.name)
    return match["kind"].upper() if match else None


def is_archive(path: Path) -> bool:
    """Say whether a file is a zip. A full UMLS release is a zip of zips that are named `*.nlm`."""
    return path.suffix.lower() in (".zip", ".nlm")


def whole_name(path: Path) -> str:
    """Return the name of an RRF file once its parts are unpacked and joined."""
    plain = without_gz(path)
    return plain.name if plain.suffix.lower() == ".rrf" else plain.stem


def _choose_files(folder: Path, files: list[Path]) -> list[Path]:
    release = [*filter(kind_of, files)] or [*filter(is_archive, files)]
    others = [file for file in files if plain_suffix(file) in (".obo", *TABLE_SUFFIXES)]
    if not release + others:
        fix = "Name a folder with MRCONSO.RRF, a release zip, an .obo file or a table of names."
        raise InputError(folder, f"the folder holds no vocabulary. {fix}")
    return release + others


def _companions(path: Path) -> list[Path]:
    if kind_of(path) not in NAME_KINDS:
        return []
    family = ("MRSTY", "MRCUI", "MRREL") if kind_of(path) == "MRCONSO" else ("MGSTY", "MERGED")
    beside = filter(kind_of, sorted(path.parent.iterdir()))
    return [f for f in beside if kind_of(f) in family or whole_name(f) == whole_name(path)]
