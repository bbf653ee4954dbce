"""`abbreviations`: short forms that a document defines, as in "heart failure (HF)"."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from labeling_functions.lexical.english import FUNCTION_WORDS
from weaklink import Candidate, Document, Judge, Span, Vote

_IN_BRACKETS = re.compile(r"[(\[]\s?(?P<mention>[^()\[\];,\n]{2,80}?)\s?(?:[)\]]|[;,]\s)")


class Definition(NamedTuple):
    """A short form, and the words that it stands for."""

    short: Span
    long: Span


class Abbreviations(Judge):
    """Gives each use of a short form the concept of its long form, and vetoes its other senses."""

    family: str | None = "dictionary"
    precision: float = 0.9
    reads: tuple[str, ...] = ("exact_match", "simstring")

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote on every use of each short form that the document defines."""
        for short, long in definitions(doc):
            senses = {c.cui: c.score for c in candidates if c.span.fragments == long.fragments}
            for use in doc.find(rf"(?<!\w){re.escape(short.text)}s?(?!\w)"):
                yield from (use.vote(cui, score=score) for cui, score in senses.items())


def definitions(doc: Document) -> Iterator[Definition]:
    """Yield each short form that the document defines."""
    for short in doc.find(_IN_BRACKETS):
        if len(short.text) <= 10 and any(map(str.isupper, short.text)):
            words = doc.tokens[max(0, short.token_range.start - 9) : short.token_range.start - 1]
            for first in range(len(words) - 1, -1, -1):
                long = doc.span(words[first].start, words[-1].end)
                letters = ".*".join(c for c in short.text.lower() if c.isalnum())
                if re.match(letters, long.text.lower()):
                    yield Definition(short, long)
                    break
