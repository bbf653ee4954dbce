"""A reader for each vocabulary format, and the choice among them."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from weaklink.files.tables import TABLE_SUFFIXES
from weaklink.files.text import EncodingError, plain_suffix
from weaklink.vocabulary.readers.contents import Contents, NameFilter
from weaklink.vocabulary.readers.obo import check_obo, read_obo
from weaklink.vocabulary.readers.rrf import check_release, read_release
from weaklink.vocabulary.readers.rrf_files import releases
from weaklink.vocabulary.readers.table import check_term_table, read_term_table
from weaklink.vocabulary.source_files import is_archive, kind_of, vocabulary_files

logger = logging.getLogger(__name__)


class _Source(NamedTuple):
    """A release, an ontology or a table, with the functions for its format."""

    files: Any
    read: Callable[[Any, NameFilter], Contents]
    check: Callable[[Any], None]


def read_contents(paths: Sequence[Path], keep: NameFilter) -> Iterator[Contents]:
    """Yield what each release, ontology or table holds, in the order of `paths`."""
    for source in _sources(paths):
        yield source.read(source.files, keep)


def check_formats(paths: Sequence[Path]) -> None:
    """Refuse files that are no vocabulary. Only the start of each is read."""
    for source in _sources(paths):
        try:
            source.check(source.files)
        except EncodingError as error:
            if plain_suffix(Path(error.path)) not in (*TABLE_SUFFIXES, ".txt"):
                raise
            logger.warning("%s", error)  # a table's encoding is set later, in the config


def _sources(paths: Sequence[Path]) -> Iterator[_Source]:
    files = vocabulary_files(paths)
    with ExitStack() as archives:
        rrf = releases(files, archives)
        for file in files:
            if kind_of(file) or is_archive(file):
                yield from (_Source(own, read_release, check_release) for own in rrf.get(file, []))
            elif plain_suffix(file) == ".obo":
                yield _Source(file, read_obo, check_obo)
            else:
                yield _Source(file, read_term_table, check_term_table)
