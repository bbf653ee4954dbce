"""What every reader returns, and the filters that it applies as it reads."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from weaklink.errors import ConfigError, InputError
from weaklink.files.text import without_gz
from weaklink.vocabulary.options import ALL, VocabularyOptions

logger = logging.getLogger(__name__)

#: The most characters in a name. The UMLS allows 4,000.
MAX_NAME = 10_000
#: Marks the source of a synonym that is broader, narrower or only related.
RELATED = ":related"

NAMES = pa.schema(
    {"cui": pa.string(), "name": pa.string(), "source": pa.string(), "preferred": pa.bool_()}
)
TYPES = pa.schema({"cui": pa.string(), "tui": pa.string()})
PARENTS = pa.schema({"cui": pa.string(), "parent": pa.string()})
MERGED = pa.schema({"old": pa.string(), "new": pa.string()})
_UNFILTERED = pa.schema([*NAMES, ("language", pa.string()), ("suppressed", pa.bool_())])

_ENGLISH = {"EN": "ENG", "ENGLISH": "ENG"}
_MOST_LISTED = 30


class Contents(NamedTuple):
    """What one release, ontology or table holds, in the schemas of the same names."""

    names: pa.Table
    types: pa.Table
    parents: pa.Table
    merged: pa.Table
    #: The ids that stand in for a CUI that the file does not give.
    stand_ins: tuple[str, ...] = ()


class NameFilter:
    """Drops names by language, source and suppression, and remembers what the files had."""

    def __init__(self, options: VocabularyOptions) -> None:
        self.options = options
        self._languages = {_language_code(language) for language in options.languages}
        self._sources = {source.upper() for source in options.sources}
        self._excluded = {source.upper() for source in options.exclude_sources}
        self._seen_languages: set[str] = set()
        self._seen_sources: set[str] = set()  # of the names in a wanted language

    def __call__(self, names: pa.Table) -> pa.Table:
        """Filter names that also have the columns `language` ("" if unknown) and `suppressed`."""
        wanted = _passing(names["language"], self._wants_language, self._seen_languages)
        self._seen_sources.update(pc.unique(names["source"].filter(wanted)).to_pylist())
        wanted = pc.and_(wanted, self.allows(names["source"], names["suppressed"]))
        return names.select(NAMES.names).filter(pc.and_(wanted, pc.not_equal(names["name"], "")))

    def allows(self, sources: pa.ChunkedArray, suppressed: pa.ChunkedArray) -> pa.ChunkedArray:
        """Say which rows pass the source and suppression filters."""
        wanted = _passing(sources, self._wants_source, set())
        return wanted if self.options.suppressed else pc.and_not(wanted, suppressed)

    def _wants_language(self, language: str) -> bool:
        return not language or not self._languages.isdisjoint(
            (_language_code(language), ALL.upper())
        )

    def _wants_source(self, source: str) -> bool:
        spellings = {source.upper(), source.removesuffix(RELATED).upper()}
        return not spellings & self._excluded and (
            not self._sources or bool(spellings & self._sources)
        )

    def check(self, kept: int) -> None:
        """Explain a result with no names, and warn of a source that no file has."""
        sources = f"The files have the sources {listing(self._seen_sources)}."
        if not self._seen_sources:
            raise ConfigError(
                f"`languages` leaves no names. The files have {listing(self._seen_languages)}."
            )
        if not any(map(self._wants_source, self._seen_sources)):
            setting = "sources" if self._sources else "exclude_sources"
            raise ConfigError(f"`{setting}` leaves no names. {sources}")
        if not kept:
            raise ConfigError("Every name is empty or suppressed. Set `suppressed: true`.")
        if absent := (self._sources | self._excluded) - {s.upper() for s in self._seen_sources}:
            logger.warning("No name has the source %s. %s", listing(absent), sources)


@dataclass
class Collector:
    """Gathers the contents of a file that is read row by row."""

    path: Path
    names: list[tuple[str, str, str, bool, str, bool]] = field(default_factory=list)
    types: list[tuple[str, str]] = field(default_factory=list)
    parents: list[tuple[str, str]] = field(default_factory=list)
    merged: list[tuple[str, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        #: The source of a name that states none.
        self.source = without_gz(self.path).stem

    def contents(self, keep: NameFilter) -> Contents:
        """Return the rows as tables. `names` are cui, name, source, preferred, and the filters'."""
        if not self.names:
            raise no_names(self.path)
        return Contents(
            keep(_table(self.names, _UNFILTERED)),
            _table(self.types, TYPES),
            _table(self.parents, PARENTS),
            _table(self.merged, MERGED),
        )


def no_names(path: Path) -> InputError:
    """Return the error for a vocabulary file that is empty."""
    return InputError(path, "the file holds no concept with a name. Check that it is whole.")


def name_too_long(path: Path, line: int) -> InputError:
    """Return the error for a name that is over the limit."""
    problem = f"a name is over the limit of {MAX_NAME:,} characters. Shorten or remove it."
    return InputError(path, problem, line)


def listing(values: Iterable[str]) -> str:
    """List values for a message, in order, leaving off those past the first few dozen."""
    ordered = sorted(values)
    more = f" and {len(ordered) - _MOST_LISTED} more" if len(ordered) > _MOST_LISTED else ""
    return ", ".join(ordered[:_MOST_LISTED]) + more


def _table(rows: list, schema: pa.Schema) -> pa.Table:
    return pa.table([[row[at] for row in rows] for at in range(len(schema))], schema=schema)


def _language_code(language: str) -> str:
    return _ENGLISH.get(language.upper(), language.upper())


def _passing(
    column: pa.ChunkedArray, passes: Callable[[str], bool], seen: set[str]
) -> pa.ChunkedArray:
    """Test each distinct value of a column once."""
    distinct = pc.unique(column).to_pylist()
    seen.update(distinct)
    return pc.is_in(column, pa.array([value for value in distinct if passes(value)], pa.string()))
