"""A set of names, compiled for matching and memory-mapped."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from weaklink.matching.phrases import PhraseIndex
from weaklink.matching.simstring import SimStringIndex
from weaklink.progress import progress
from weaklink.text.tokens import tokenize_name
from weaklink.vocabulary.index_files import (
    REMEMBERED_ROWS,
    cached_arrays,
    cell_reader,
    map_arrays,
    map_table,
)


class Name(NamedTuple):
    """One row of the vocabulary: what one source calls one concept."""

    cui: str
    text: str
    source: str
    preferred: bool


class Lexicon:
    """Names, grouped into *terms*: names that differ only in case, accents and hyphens.

    Matchers deal in term numbers, and `names` turns a number into the names behind it.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._arrays = map_arrays(folder)
        self.exact = PhraseIndex(self._arrays)
        self.names: Callable[[int], tuple[Name, ...]] = lru_cache(REMEMBERED_ROWS)(self._names)
        #: Returns the names that are some text, but for case, accents and hyphens.
        self.lookup = lru_cache(REMEMBERED_ROWS)(self._lookup)

    def __len__(self) -> int:
        return len(self._arrays["term_names"]) - 1

    @cached_property
    def table(self) -> pa.Table:
        """Every name, with the columns of `Name`, ordered by term."""
        return map_table(self._folder / "names.arrow")

    @cached_property
    def words(self) -> pa.Array:
        """Every distinct folded token of the names."""
        return map_table(self._folder / "words.arrow")["word"].chunk(0)

    @property
    def term_words(self) -> tuple[np.ndarray, np.ndarray]:
        """Each term's tokens as positions in `words`, end to end, and the bounds between terms."""
        return self._arrays["term_words"], self._arrays["term_bounds"]

    @property
    def name_bounds(self) -> np.ndarray:
        """The bounds between terms among the rows of `table`; shape (terms + 1,)."""
        return self._arrays["term_names"]

    def _names(self, term: int) -> tuple[Name, ...]:
        cui, text, source, preferred = self._name_cells
        rows = range(*self.name_bounds[term : term + 2].tolist())
        return tuple([Name(cui(row), text(row), source(row), preferred(row)) for row in rows])

    @cached_property
    def _name_cells(self) -> list[Callable[[int], Any]]:
        return [cell_reader(self.table[field].chunk(0)) for field in Name._fields]

    @cached_property
    def _word(self) -> Callable[[int], str]:
        return cell_reader(self.words)

    def _lookup(self, text: str) -> tuple[Name, ...]:
        terms = self.exact.get(tokenize_name(text).hashes)
        return self.names(terms[0]) if terms else ()

    def term_cuis(self) -> pa.Array:
        """Return the CUI of each term's first name."""
        return self.table["cui"].chunk(0).take(self.name_bounds[:-1])

    def head_counts(self) -> dict[str, int]:
        """Count the terms that end in each word, but for inverted ones like "Tests, Toxicity"."""
        positions, bounds = self.term_words
        commas = np.cumsum(np.append(0, positions == self.words.index(",").as_py()))
        heads = positions[bounds[1:] - 1][commas[bounds[1:]] == commas[bounds[:-1]]]
        counts = np.bincount(heads, minlength=len(self.words))
        return dict(zip(self.words.to_pylist(), counts.tolist(), strict=True))

    def term(self, term: int) -> list[str]:
        """Return one term's folded tokens."""
        positions, bounds = self.term_words
        return [*map(self._word, positions[bounds[term] : bounds[term + 1]].tolist())]

    def terms(self, *, ending_in: Collection[str] | None = None) -> Iterator[tuple[int, list[str]]]:
        """Yield the number and the folded tokens of each term, or of those that fit."""
        words, (positions, bounds) = self.words.to_pylist(), self.term_words
        fits = np.ones(len(self), bool)
        if ending_in is not None:
            fits &= np.array([word in ending_in for word in words], bool)[positions[bounds[1:] - 1]]
        terms = np.flatnonzero(fits)
        columns = (terms.tolist(), bounds[terms].tolist(), bounds[terms + 1].tolist())
        for term, start, stop in zip(*columns, strict=True):
            yield term, [words[position] for position in positions[start:stop].tolist()]

    @cached_property
    def simstring(self) -> SimStringIndex:
        """An index of the terms' character trigrams."""

        def build() -> Mapping[str, np.ndarray]:
            import pyarrow.compute as pc

            positions, bounds = self.term_words
            tokens = pa.LargeListArray.from_arrays(bounds, self.words.take(positions))
            space = pa.scalar(" ", self.words.type)
            return SimStringIndex.build(pc.binary_join(tokens, space)).arrays()

        return SimStringIndex(self.derived("simstring", build))

    def derived(
        self, name: str, build: Callable[[], Mapping[str, np.ndarray]]
    ) -> Mapping[str, np.ndarray]:
        """Return arrays made from the names. They are built once, stored and memory-mapped.

        `name` must change whenever `build` would give something else.
        """

        def announced() -> Mapping[str, np.ndarray]:
            names = "the other types' names" if self._folder.name == "others" else "the vocabulary"
            with progress(f"Indexing {names}, once: {name.rsplit('-', 1)[0]}"):
                return build()

        return cached_arrays(self._folder / "derived" / name, announced)
