"""A reader for each vocabulary format, and the choice among them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from weaklink.errors import InputError
from weaklink.files.store import files_in
from weaklink.files.tables import TABLE_SUFFIXES
from weaklink.files.text import plain_suffix
from weaklink.vocabulary.readers.contents import Contents, NameFilter
from weaklink.vocabulary.readers.obo import read_obo
from weaklink.vocabulary.readers.rrf import read_release
from weaklink.vocabulary.readers.rrf_files import ARCHIVE_SUFFIXES, companions, kind_of, releases
from weaklink.vocabulary.readers.table import read_term_table


def vocabulary_files(paths: Sequence[Path]) -> list[Path]:
    """List the files that reading `paths` opens: all that a compiled vocabulary depends on.

    A folder gives its vocabulary files at any depth, and an RRF file brings the files beside it
    that hold its concepts' types and relations.
    """
    files: list[Path] = []
    for path in paths:
        inside = files_in(path)
        if path.is_dir():
            files += _choose_files(path, inside)
        else:
            files += [path, *companions(path)]
    return list(dict.fromkeys(files))


def _choose_files(folder: Path, files: list[Path]) -> list[Path]:
    release = [file for file in files if kind_of(file)]
    archives = [file for file in files if file.suffix.lower() in ARCHIVE_SUFFIXES]
    others = [file for file in files if plain_suffix(file) in (".obo", *TABLE_SUFFIXES)]
    if not release + archives + others:
        fix = "Name a folder with MRCONSO.RRF, a release zip, an .obo file or a table of names."
        raise InputError(folder, f"the folder holds no vocabulary. {fix}")
    return (release or archives) + others


def read_contents(paths: Sequence[Path], keep: NameFilter) -> Iterator[Contents]:
    """Yield what each release, ontology or table holds, in the order of `paths`."""
    files = vocabulary_files(paths)
    with ExitStack() as archives:
        rrf = releases(files, archives)
        for file in files:
            if kind_of(file) or file.suffix.lower() in ARCHIVE_SUFFIXES:
                yield from (read_release(release, keep) for release in rrf.get(file, []))
            elif plain_suffix(file) == ".obo":
                yield read_obo(file, keep)
            else:
                yield read_term_table(file, keep)
