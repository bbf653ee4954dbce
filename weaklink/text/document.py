"""`Document` and `Span`: what a labeling function reads."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from weaklink.text.claims import NOT_ASSESSED, Attributes, Fragments, Vote
from weaklink.text.sections import Section, find_sections
from weaklink.text.sentences import sentence_starts
from weaklink.text.tokens import MASK, PUNCTUATION, Tokens, tokenize, words_of


@dataclass(frozen=True, repr=False)
class Document:
    """A note: its id, its untouched text and its metadata.

    Tokens and sentences are computed on first use, once, and every LF shares them.

    >>> doc = Document("note-1", "Denies SOB. No fever.")
    >>> [span.sentence.text for span in doc.find("fever")]
    ['No fever.']
    """

    id: str
    text: str
    patient: str | None = None
    note_type: str | None = None
    date: str | None = None
    metadata: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __repr__(self) -> str:
        return f"Document({self.id!r}, {len(self.text)} characters)"

    @cached_property
    def token_arrays(self) -> Tokens:
        """The tokens as arrays, for matchers."""
        return tokenize(self.text)

    @cached_property
    def token_starts(self) -> list[int]:
        """Where each token starts."""
        return self.token_arrays.starts.tolist()

    @cached_property
    def token_ends(self) -> list[int]:
        """Where each token ends."""
        return self.token_arrays.ends.tolist()

    @cached_property
    def words(self) -> list[str]:
        """Each token in lower case without accents. A de-identification mask is ""."""
        return words_of(self.text, self.token_arrays)

    @cached_property
    def tokens(self) -> list[Span]:
        """Each word, number and punctuation mark."""
        return [self.span(*pair) for pair in zip(self.token_starts, self.token_ends, strict=True)]

    @cached_property
    def sentence_starts(self) -> list[int]:
        """Where each sentence starts."""
        return sentence_starts(self.text)

    @cached_property
    def sentences(self) -> list[Span]:
        """Each sentence, list item and header, without the white space after it."""
        starts = self.sentence_starts
        pieces = zip(starts, [*starts[1:], len(self.text)], strict=True)
        return [self.span(a, a + len(kept)) for a, b in pieces if (kept := self.text[a:b].rstrip())]

    @cached_property
    def sections(self) -> list[Section]:
        """Where each section starts, and its name from a fixed list. The first starts at 0."""
        return find_sections(self.text)

    @cached_property
    def _masks(self) -> tuple[list[int], list[int]]:
        starts, ends, kinds, _ = self.token_arrays
        return starts[kinds == MASK].tolist(), ends[kinds == MASK].tolist()

    @cached_property
    def has_masks(self) -> bool:
        """Whether the text has any de-identification mask."""
        return MASK in self.token_arrays.kinds.tobytes()

    def is_masked(self, start: int, end: int) -> bool:
        """Say whether a stretch of text touches a de-identification mask."""
        starts, ends = self._masks
        return bisect_right(ends, start) < bisect_left(starts, end)

    def span(self, start: int, end: int) -> Span:
        """Return the span from one character offset up to another."""
        return Span(self, ((start, end),))

    def token_span(self, first: int, stop: int) -> Span:
        """Return the span from one token up to, and not including, another."""
        return Span(self, ((self.token_starts[first], self.token_ends[stop - 1]),))

    def find(self, pattern: str | re.Pattern[str], *, ignore_case: bool = False) -> Iterator[Span]:
        """Yield each match of a regular expression, outside de-identification masks.

        If the pattern has a group named `mention`, the span is that group.
        """
        regex = re.compile(pattern, re.IGNORECASE if ignore_case else 0)
        group = regex.groupindex.get("mention", 0)
        for match in regex.finditer(self.text):
            start, end = match.span(group)
            if start < end and not self.is_masked(start, end):
                yield self.span(start, end)

    def vote(self, cui: str, *, score: float = 1.0, **attributes: Any) -> Vote:
        """Claim that the document has this concept, without saying where."""
        return Vote((), cui, False, score, None, Attributes(**attributes))


@dataclass(frozen=True, repr=False)
class Span:
    """One or more fragments of a document's text.

    >>> doc = Document("note-1", "The left ankle is swollen.")
    >>> span = next(doc.find("ankle")) + next(doc.find("swollen"))
    >>> span.fragments, span.text, span.words_before(1)
    (((9, 14), (18, 25)), 'ankle swollen', ['left'])
    """

    doc: Document
    fragments: Fragments

    def __repr__(self) -> str:
        return f"Span({self.doc.id!r}, {self.fragments})"

    def __add__(self, other: Span) -> Span:
        """Join two spans into a discontinuous one. Fragments that touch become one."""
        merged: list[tuple[int, int]] = []
        for start, end in sorted(self.fragments + other.fragments):
            if merged and not self.doc.text[merged[-1][1] : start].strip():
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            else:
                merged.append((start, end))
        return Span(self.doc, tuple(merged))

    @property
    def start(self) -> int:
        """Where the first fragment starts."""
        return self.fragments[0][0]

    @property
    def end(self) -> int:
        """Where the last fragment ends."""
        return self.fragments[-1][1]

    @property
    def text(self) -> str:
        """The fragments' text, joined by spaces."""
        if len(self.fragments) == 1:
            [(start, end)] = self.fragments
            return self.doc.text[start:end]
        return " ".join([self.doc.text[start:end] for start, end in self.fragments])

    @cached_property
    def token_range(self) -> range:
        """The positions in `Document.tokens` from the span's first token to its last."""
        doc, start, end = self.doc, self.fragments[0][0], self.fragments[-1][1]
        return range(bisect_right(doc.token_ends, start), bisect_left(doc.token_starts, end))

    @property
    def sentence(self) -> Span:
        """The sentence in which the span starts."""
        return self.doc.sentences[max(0, bisect_right(self.doc.sentence_starts, self.start) - 1)]

    @property
    def section(self) -> str | None:
        """The name of the section in which the span starts, such as "family_history"."""
        sections = self.doc.sections
        return sections[bisect_right(sections, self.start, key=lambda s: s.start) - 1].name

    def words_before(self, count: int) -> list[str]:
        """Return up to `count` folded words before the span in its sentence, in text order."""
        first = self.sentence.token_range.start
        return self._words(range(self.token_range.start - 1, first - 1, -1), count)[::-1]

    def words_after(self, count: int) -> list[str]:
        """Return up to `count` folded words after the span in its sentence."""
        return self._words(range(self.token_range.stop, self.sentence.token_range.stop), count)

    def _words(self, positions: range, count: int) -> list[str]:
        kinds, found = self.doc.token_arrays.kinds, list[str]()
        for position in positions:
            if len(found) == count:
                break
            if kinds[position] < PUNCTUATION:
                found.append(self.doc.words[position])
        return found

    def vote(
        self,
        cui: str | None = None,
        *,
        score: float = 1.0,
        semantic_type: str | None = None,
        **attributes: Any,
    ) -> Vote:
        """Claim that the span means `cui` or, without one, that it is a mention of something.

        Parameters
        ----------
        cui
            The concept. Without it, the span is linked through the vocabulary.
        score
            From 0 to 1: how sure this vote is, beside the LF's surest.
        semantic_type
            For a vote without a CUI, a TUI or a group such as "disorders" to link within.
        **attributes
            `negated`, `uncertain` or `subject`, where the LF has assessed them.
        """
        assessed = Attributes(**attributes) if attributes else NOT_ASSESSED
        return Vote(self.fragments, cui, False, score, semantic_type, assessed)

    def veto(self, cui: str | None = None, *, score: float = 1.0) -> Vote:
        """Claim that the span does not mean `cui` or, without one, that it is no mention."""
        return Vote(self.fragments, cui, True, score)
