"""`term_list`, `veto_list` and `regex`: LFs that are written in a spreadsheet or in the config."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import field_validator, model_validator

from labeling_functions.lexical.spans import crosses_sentences
from weaklink import (
    Candidate,
    ConfigError,
    Document,
    InputError,
    Judge,
    LabelingFunction,
    PhraseIndex,
    Vocabulary,
    Vote,
    WeaklinkError,
    read_rows,
)

_COLUMNS = {
    "term": ["term", "terms", "wording", "phrase", "text", "synonym", "abbreviation", "name"],
    "cui": ["cui", "concept id", "code", "id", "concept"],
}
_LONGEST_ACRONYM = 5
_UNKNOWN = (
    "is neither a CUI of the vocabulary nor one concept's name. `weaklink lookup NAME` finds it."
)


class Term(NamedTuple):
    """One entry of a list."""

    cui: str | None
    capitals: str | None  # those that a match must have, if the term is an acronym


def _by_wording(entries: Any) -> Any:
    """Read one wording, or a list of them, as wordings without CUIs."""
    entries = [entries] if isinstance(entries, str) else entries
    return dict.fromkeys(entries) if isinstance(entries, list | tuple) else entries


def _concept(vocabulary: Vocabulary, written: str | None) -> str | None:
    """Return the CUI that a cell gives or names, None if it is empty, and "" if there is none."""
    return (vocabulary.identify(written) or "") if written and written.strip() else None


def _capitals(text: str) -> str:
    return "".join(filter(str.isupper, text))


class _Listed(LabelingFunction):
    """A list of terms, each with or without a CUI.

    Parameters
    ----------
    path
        A CSV or .xlsx file with a term column.
    encoding
        That of the CSV file.
    terms
        Terms with their CUIs, written in the config.
    """

    path: Path | None = None
    terms: dict[str, str | None] = {}  # noqa: RUF012  (pydantic copies it)
    encoding: str = "utf-8"

    _read_terms = field_validator("terms", mode="before")(_by_wording)

    @model_validator(mode="after")
    def _has_terms(self) -> Self:
        if not (self.path or self.terms):
            raise ValueError("it needs `path`, a CSV or .xlsx file with a term column, or `terms`")
        return self

    def _entries(self) -> Iterator[tuple[str, str | None]]:
        entries: list[tuple[int | None, str, str | None]] = [(None, *e) for e in self.terms.items()]
        if self.path:
            rows = read_rows(self.path, _COLUMNS, required=["term"], encoding=self.encoding)
            entries += [(line, row["term"], row.get("cui")) for line, row in rows]
        for line, term, written in entries:
            if (cui := _concept(self.vocabulary, written)) == "":
                raise self._error(f"{written!r} {_UNKNOWN}", line)
            if term.strip():
                yield term.strip(), cui
            elif cui:
                raise self._error("there is a CUI without a term. Add the term.", line)

    def _error(self, problem: str, line: int | None) -> WeaklinkError:
        if self.path and line:
            return InputError(self.path, problem, line)
        return ConfigError(f"`terms` of LF `{self.name}`: {problem}")

    @cached_property
    def index(self) -> tuple[PhraseIndex, list[Term]]:
        """The terms. In a list that is all in capitals, only the shortest count as acronyms."""
        entries = list(self._entries())
        longer = [text for text, _ in entries if len(text) > _LONGEST_ACRONYM]
        longest = 3 if longer and all(map(str.isupper, longer)) else _LONGEST_ACRONYM
        terms = [
            Term(cui, _capitals(text) if len(text) <= longest and _capitals(text[1:]) else None)
            for text, cui in entries
        ]
        return PhraseIndex.from_strings([text for text, _ in entries]), terms

    def matches(self, doc: Document) -> Iterator[tuple[int, int, str | None]]:
        """Yield the start, end and CUI of each term in a document, by start."""
        (index, terms), tokens = self.index, doc.token_arrays
        firsts, stops, found = index.find(tokens.hashes)
        starts, ends = tokens.starts[firsts].tolist(), tokens.ends[stops - 1].tolist()
        for start, end, at in zip(starts, ends, found.tolist(), strict=True):
            cui, capitals = terms[at]
            text = doc.text[start:end]
            as_written = capitals is None or text.isupper() or _capitals(text) == capitals
            if as_written and not crosses_sentences(doc, start, end):
                yield start, end, cui


class TermList(_Listed):
    """Finds the terms of your own list, such as a CSV file saved from Excel.

    Matching ignores case, accents and hyphens, but an acronym needs its capitals. A term without
    a CUI is linked through the vocabulary.

    Parameters
    ----------
    path, encoding
        A table with the columns `term` and `cui`. A concept's name may stand for its CUI.
    terms
        Terms with their CUIs, written in the config.
    """

    precision: float = 0.99

    def label(self, doc: Document) -> Iterator[Vote]:
        """Vote for each term that is not inside a longer one."""
        kept = (-1, -1)
        for start, end, cui in sorted(self.matches(doc), key=lambda match: (match[0], -match[1])):
            if end > kept[1] or (start, end) == kept:
                kept = (start, end)
                yield Vote((kept,), cui)


class VetoList(_Listed, Judge):
    """Rejects the candidates that are, or lie inside, the terms of your own list.

    So "pain clinic" rejects the "pain" in it, and "pressure" leaves "pressure ulcer" alone. A term
    with a CUI rejects only that CUI. The settings are those of `term_list`.
    """

    precision: float = 0.99

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Veto the candidates within each term."""
        starts = [candidate.span.start for candidate in candidates]
        for start, end, cui in self.matches(doc):
            for candidate in candidates[bisect_left(starts, start) : bisect_left(starts, end)]:
                if candidate.span.end <= end and cui in (None, candidate.cui):
                    yield candidate.reject()


class Regex(LabelingFunction):
    """Finds regular expressions that are written in the config.

    Parameters
    ----------
    patterns
        Each pattern with its CUI, or a list of patterns to link through the vocabulary. If one
        has a group named `mention`, that group is the span.
    ignore_case
        Whether capitals are ignored.
    """

    patterns: dict[str, str | None]
    ignore_case: bool = False
    precision: float = 0.95

    _read_patterns = field_validator("patterns", mode="before")(_by_wording)

    @field_validator("patterns")
    @classmethod
    def _compile(cls, patterns: dict[str, str | None]) -> dict[str, str | None]:
        for pattern in patterns:
            if "\b" in pattern:
                raise ValueError(
                    'YAML reads "\\b" in double quotes as a backspace. Use single ones'
                )
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"`{pattern}` is not a regular expression: {error}") from None
        return patterns

    @cached_property
    def compiled(self) -> list[tuple[re.Pattern[str], str | None]]:
        """Each pattern with its CUI."""
        flags, compiled = re.IGNORECASE if self.ignore_case else 0, []
        for pattern, written in self.patterns.items():
            if (cui := _concept(self.vocabulary, written)) == "":
                raise ConfigError(f"`patterns` of LF `{self.name}`: {written!r} {_UNKNOWN}")
            compiled.append((re.compile(pattern, flags), cui))
        return compiled

    def label(self, doc: Document) -> Iterator[Vote]:
        """Vote for each match."""
        for pattern, cui in self.compiled:
            for span in doc.find(pattern):
                yield span.vote(cui)
