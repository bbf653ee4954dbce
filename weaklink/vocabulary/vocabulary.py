"""`Vocabulary`: the concepts that a project can link to."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from weaklink.errors import InputError
from weaklink.files.store import content_digest, digest, read_json, stat_digest, write_json
from weaklink.progress import progress
from weaklink.settings import validated
from weaklink.text.claims import CUI_LESS, bare_cui
from weaklink.text.tokens import normalize
from weaklink.vocabulary.index_files import (
    REMEMBERED_ROWS,
    SortedRows,
    built_once,
    cache_folder,
    map_table,
)
from weaklink.vocabulary.lexicon import Lexicon
from weaklink.vocabulary.options import VocabularyOptions
from weaklink.vocabulary.semantic_types import SEMANTIC_TYPES, expand_types
from weaklink.vocabulary.source_files import vocabulary_files

_INDEX_LAYOUT = 5  # raise it when the readers, the tokeniser or the index files change
_LINK_THRESHOLD = 0.75


class Concept(NamedTuple):
    """A CUI that the vocabulary knows."""

    cui: str
    selected: bool  # whether it passes the type and CUI filters
    name_count: int  # common concepts have many names


def index_folder(key: str, root: Path | None = None) -> Path:
    """Return where the vocabulary with this `digest` is compiled: in the cache, or under `root`."""
    return (root or cache_folder()) / f"vocabularies-{_INDEX_LAYOUT}" / key


class Vocabulary:
    """Concepts with their names, types and hierarchy. `load` makes one from files.

    It is a set of memory-mapped files, so projects and processes share one copy.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        remembered = lru_cache(REMEMBERED_ROWS)
        #: Returns the concept with a CUI, also one that the filters leave out.
        self.concept = remembered(self._concept)
        #: Returns the CUI that has replaced a retired one, and any other as it is.
        self.current = remembered(self._current)
        #: Returns the one type that stands for a concept in tables and exports.
        self.semantic_type = remembered(self._semantic_type)
        #: Returns the group of a concept's `semantic_type`, such as "DISO" or "CHEM".
        self.semantic_group = remembered(self._semantic_group)
        #: Returns the concepts directly above one.
        self.parents = remembered(partial(self._listed, "parents"))
        #: Returns the concepts directly below one.
        self.children = remembered(partial(self._listed, "children"))

    @classmethod
    def load(
        cls, paths: str | PathLike[str] | Iterable[str | PathLike[str]], **options: Any
    ) -> "Vocabulary":
        """Open the index of these files, compiling it if this is the first time.

        `options` are the settings under `vocabulary:` in a config, such as `types`.
        """
        files = [Path(paths)] if isinstance(paths, str | PathLike) else list(map(Path, paths))
        settings = validated(VocabularyOptions, options, "vocabulary")
        own_cuis = _remembered_digest(settings.cuis) if isinstance(settings.cuis, Path) else None
        inputs = [(file.name, _remembered_digest(file)) for file in vocabulary_files(files)]
        chosen = settings.model_dump(mode="json", exclude_defaults=True)
        key = digest(inputs, chosen | ({"cuis": own_cuis} if own_cuis else {}))

        def build(folder: Path) -> None:
            from weaklink.vocabulary.compile import compile_terminology
            from weaklink.vocabulary.terminology import read_terminology

            with progress("Compiling the vocabulary"):
                compile_terminology(read_terminology(files, settings), settings.tuis, folder)

        return cls.at(built_once(index_folder(key), build))

    @staticmethod
    def at(folder: Path) -> "Vocabulary":
        """Open a compiled index, or return the open one with all that it has looked up."""
        return _opened(folder, (folder / "summary.json").stat().st_mtime_ns)

    def __reduce__(self) -> tuple[Callable[[Path], "Vocabulary"], tuple[Path]]:
        return self.at, (self.folder,)

    def __len__(self) -> int:
        return self._summary["concepts"]

    def __contains__(self, cui: str) -> bool:
        return bool(self._concept_rows.get(cui, "selected"))

    def __iter__(self) -> Iterator[str]:
        return iter(self.concepts["cui"].filter(self.concepts["selected"]).to_pylist())

    @property
    def digest(self) -> str:
        """A hash of the source files and the options."""
        return self.folder.name

    @cached_property
    def _summary(self) -> dict[str, Any]:
        return read_json(self.folder / "summary.json", "vocabulary")

    @property
    def sources(self) -> dict[str, int]:
        """How many names each source gives, largest first."""
        return self._summary["sources"]

    @cached_property
    def unwanted_types(self) -> frozenset[str]:
        """The types that the filter leaves out of a group, but a few kept concepts also have."""
        return frozenset(self._summary["unwanted_types"])

    @cached_property
    def lexicon(self) -> Lexicon:
        """The names of the concepts that pass the filters."""
        return Lexicon(self.folder / "selected")

    @cached_property
    def others(self) -> Lexicon:
        """The names of the concepts that the type and CUI filters leave out."""
        return Lexicon(self.folder / "others")

    @cached_property
    def concepts(self) -> pa.Table:
        """Every concept, ordered by CUI: `Concept`'s columns, name, types, parents and children."""
        return map_table(self.folder / "concepts.arrow")

    @cached_property
    def _merged(self) -> pa.Table:
        return map_table(self.folder / "merged.arrow")

    def merged_ids(self) -> dict[str, str]:
        """Return the id that replaces each retired one."""
        return dict(zip(*self._merged.select(["old", "new"]).to_pydict().values(), strict=True))

    @cached_property
    def _concept_rows(self) -> SortedRows:
        return SortedRows(self.concepts)

    @cached_property
    def _merged_rows(self) -> SortedRows:
        return SortedRows(self._merged.select(["old", "new"]))

    def _concept(self, cui: str) -> Concept | None:
        rows = self._concept_rows
        count = rows.get(cui, "name_count")
        return None if count is None else Concept(cui, rows.get(cui, "selected"), count)

    def _current(self, cui: str) -> str:
        return cui if self.concept(cui) else self._merged_rows.get(cui, "new") or cui

    def _listed(self, column: str, cui: str) -> list[str]:
        return self._concept_rows.get(cui, column) or []

    def name(self, cui: str) -> str | None:
        """Return the concept's preferred name."""
        return self._concept_rows.get(cui, "name")

    def types(self, cui: str) -> list[str]:
        """Return the concept's semantic types, as TUIs."""
        return self._listed("types", cui)

    def _semantic_type(self, cui: str) -> str | None:
        types, selected = self.types(cui), self._summary["selected_types"]
        return min([tui for tui in types if tui in selected] or types, default=None)

    def _semantic_group(self, cui: str) -> str | None:
        known = SEMANTIC_TYPES.get(self.semantic_type(cui) or "")
        return known.group if known else None

    def has_type(self, cui: str, *types: str) -> bool:
        """Say whether the concept has one of these TUIs or groups. One with no type has any."""
        own = self.types(cui)
        return not own or not _expanded(types).isdisjoint(own)

    def with_types(self, *types: str) -> set[str]:
        """Return the concepts, filtered out or not, that have one of these TUIs or groups."""
        wanted, columns = _expanded(types), self.concepts.select(["cui", "types"]).to_pydict()
        return {cui for cui, own in zip(*columns.values(), strict=True) if wanted.intersection(own)}

    def ancestors(self, cui: str) -> set[str]:
        """Return all concepts above this one."""
        return _reachable(cui, self.parents)

    def descendants(self, cui: str) -> set[str]:
        """Return all concepts below this one."""
        return _reachable(cui, self.children)

    def is_a(self, cui: str, ancestor: str) -> bool:
        """Say whether a concept is `ancestor` or lies below it."""
        return cui == ancestor or ancestor in self.ancestors(cui)

    def lookup(self, text: str) -> list[str]:
        """Return the CUIs that have this name, ignoring case, accents and hyphens."""
        return sorted({name.cui for name in self.lexicon.lookup(text)})

    def identify(self, written: str) -> str | None:
        """Return the CUI that a person has written as an id, or as a name that only it has."""
        cui = self.current(bare_cui(written))
        if cui == CUI_LESS or self.concept(cui):
            return cui
        named = self.lookup(written)
        return named[0] if len(named) == 1 else None

    def similar(self, text: str, threshold: float = _LINK_THRESHOLD) -> dict[str, float]:
        """Return the CUIs with a name like this text, best first, with the trigram cosine."""
        _, terms, similarities = self.lexicon.simstring.search([normalize(text)], threshold)
        found: dict[str, float] = {}
        for similarity, term in sorted(zip((-similarities).tolist(), terms.tolist(), strict=True)):
            for name in self.lexicon.names(term):
                found.setdefault(name.cui, min(1.0, -similarity))
        return found

    def link(self, text: str, semantic_type: str | None = None) -> dict[str, float]:
        """Return the CUIs that fit a mention's text best, with how well they do; maybe none."""

        def of_type(found: dict[str, float]) -> dict[str, float]:
            if semantic_type is None:
                return found
            return {cui: fit for cui, fit in found.items() if self.has_type(cui, semantic_type)}

        found = of_type(dict.fromkeys(self.lookup(text), 1.0)) or of_type(self.similar(text))
        best = max(found.values(), default=0)
        return {cui: fit for cui, fit in found.items() if fit == best}


@lru_cache(maxsize=8)
def _opened(folder: Path, built: int) -> Vocabulary:
    return Vocabulary(folder)


_expanded = lru_cache(expand_types)


def _reachable(start: str, neighbours: Callable[[str], list[str]]) -> set[str]:
    seen, frontier = {start}, {start}
    while frontier := {other for cui in frontier for other in neighbours(cui)} - seen:
        seen |= frontier
    return seen - {start}


def _remembered_digest(path: Path) -> str:
    """Hash a file or folder, or recall its hash if it is untouched: the UMLS is gigabytes."""
    memo = cache_folder() / "digests" / f"{stat_digest(path.resolve())}.json"
    try:
        return read_json(memo, "digest")["digest"]
    except InputError:
        write_json(memo, "digest", {"digest": (found := content_digest(path))})
        return found
