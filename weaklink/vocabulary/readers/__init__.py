"""A reader for each vocabulary format, and the choice among them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from weaklink.files.text import plain_suffix
from weaklink.vocabulary.readers.contents import Contents, NameFilter
from weaklink.vocabulary.readers.obo import read_obo
from weaklink.vocabulary.readers.rrf import read_release
from weaklink.vocabulary.readers.rrf_files import releases
from weaklink.vocabulary.readers.table import read_term_table
from weaklink.vocabulary.source_files import is_archive, kind_of, vocabulary_files


def read_contents(paths: Sequence[Path], keep: NameFilter) -> Iterator[Contents]:
    """Yield what each release, ontology or table holds, in the order of `paths`."""
    files = vocabulary_files(paths)
    with ExitStack() as archives:
        rrf = releases(files, archives)
        for file in files:
            if kind_of(file) or is_archive(file):
                yield from (read_release(release, keep) for release in rrf.get(file, []))
            elif plain_suffix(file) == ".obo":
                yield read_obo(file, keep)
            else:
                yield read_term_table(file, keep)
