"""Turning another system's offsets into ours, and noticing when they are for another text.

Java counts an emoji twice, a file opened as text loses its carriage returns, and a tokenised copy
has other spaces. None of that changes a note, so none of it may shift a mention.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from typing import NamedTuple

import numpy as np

from weaklink import Document, InputError, Vote, cuts_a_word, shown_id

#: Where output came from, for messages: a file, a URL or a program's name.
Source = str | PathLike[str]

#: White space, control characters, the byte order mark, and what XML cannot hold.
_BLANK = np.r_[:0x21, 0x7F:0xA1, 0x2000:0x200C, 0x2028:0x2030, 0x3000, 0xFEFF, 0xFFFE, 0xFFFF]
_NOT_PLAIN = re.compile(r"[^0-9A-Za-z]+")


class Quoted(NamedTuple):
    """A vote in another system's offsets, with what that system says stands there."""

    vote: Vote
    texts: frozenset[str]  # any one of these


def other_text(source: Source, doc: Document) -> InputError:
    """Return the error for output that does not fit the document that it is filed under."""
    fix = "Run the extractor again on the text that is in the corpus."
    return InputError(
        source, f"this is output for a different text than document {shown_id(doc.id)}. {fix}"
    )


def aligned(
    votes: Sequence[Vote], seen: str, doc: Document, source: Source, *, utf16: bool = False
) -> list[Vote]:
    r"""Move votes from the text that a system saw to the document, which differs only in blanks.

    >>> doc, vote = Document("note", "😀\r\nfever"), Vote(((3, 8),), "C0015967")
    >>> aligned([vote], "😀\nfever\n", doc, "note.xmi", utf16=True)[0].spans
    ((3, 8),)
    """
    theirs, ours = _codes(seen), _codes(doc.text)
    shown, places = (np.flatnonzero(~np.isin(codes, _BLANK)) for codes in (theirs, ours))
    if not np.array_equal(theirs[shown], ours[places]):
        raise other_text(source, doc)
    bounds = _bounds(1 + (theirs > 0xFFFF) * utf16)
    offsets = [offset for vote in votes for span in vote.spans for offset in span]
    if not all(0 <= offset <= bounds[-1] for offset in offsets):
        raise other_text(source, doc)
    ranks = np.searchsorted(bounds[shown], offsets).reshape(-1, 2)
    if (ranks[:, 0] >= ranks[:, 1]).any():
        raise other_text(source, doc)
    moved = zip(places[ranks[:, 0]].tolist(), (places[ranks[:, 1] - 1] + 1).tolist(), strict=True)
    return [vote._replace(spans=tuple([next(moved) for _ in vote.spans])) for vote in votes]


def located(
    quotes: Sequence[Quoted], doc: Document, source: Source, *, reworded: float = 0.0
) -> list[Vote]:
    """Place votes whose output names no unit of offsets, by finding one in which the quotes fit.

    Up to the share `reworded` of the quotes may differ from the note, if they cover whole words.

    >>> doc, vote = Document("note", "😀 fever"), Vote(((3, 8),), "C0015967")
    >>> located([Quoted(vote, frozenset(["Fever"]))], doc, "note.json")[0].spans
    ((2, 7),)
    """
    said = {texts: set(map(_gist, texts)) for texts in {quote.texts for quote in quotes}}
    placings = []
    for place in _readings(doc.text):
        votes = [q.vote._replace(spans=tuple(map(place, q.vote.spans))) for q in quotes]
        if not all(_is_possible(vote, doc) for vote in votes):
            continue
        unlike = [
            vote
            for vote, quote in zip(votes, quotes, strict=True)
            if _gist(" ".join([doc.text[a:b] for a, b in vote.spans])) not in said[quote.texts]
        ]
        if not unlike and all(_is_trimmed(vote, doc.text) for vote in votes):
            return votes
        few = len(unlike) <= reworded * len(votes)
        if few and not any(cuts_a_word(doc.text, vote.spans) for vote in unlike):
            placings.append((len(unlike), votes))
    if not placings:
        raise other_text(source, doc)
    return min(placings, key=lambda placing: placing[0])[1]


def _readings(text: str) -> Iterator[Callable[[tuple[int, int]], tuple[int, int]]]:
    """Yield the ways in which systems count: characters, UTF-16 or bytes; CR and BOM or not."""
    yield lambda span: span
    codes = _codes(text)
    carriage_returns, mark = (codes == 13) & (np.roll(codes, -1) == 10), codes == 0xFEFF
    in_utf8 = 1 + np.searchsorted([0x80, 0x800, 0x10000], codes, side="right")
    for widths in (np.ones_like(in_utf8), 1 + (codes > 0xFFFF), in_utf8):
        for lost in (False, carriage_returns, mark, carriage_returns | mark):
            yield _reading(_bounds(np.where(lost, 0, widths)))


def _reading(bounds: np.ndarray) -> Callable[[tuple[int, int]], tuple[int, int]]:
    return lambda span: (
        int(bounds.searchsorted(span[0], side="right")) - 1,
        int(bounds.searchsorted(span[1])),
    )


def _is_possible(vote: Vote, doc: Document) -> bool:
    offsets = [0, *(offset for span in vote.spans for offset in span), len(doc.text)]
    return offsets == sorted(offsets) and all(start < end for start, end in vote.spans)


def _is_trimmed(vote: Vote, text: str) -> bool:
    return not any(text[start].isspace() or text[end - 1].isspace() for start, end in vote.spans)


def _gist(text: str) -> tuple[str, ...]:
    """Return a quote's plain words in any order. A server's charset may garble the rest."""
    return tuple(sorted(_NOT_PLAIN.sub(" ", text).lower().split()))


def _codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _bounds(widths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(widths)])
