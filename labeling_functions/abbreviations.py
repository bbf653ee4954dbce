"""`abbreviations`: short forms that a document defines, as in "heart failure (HF)"."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import compress, count
from typing import NamedTuple

from labeling_functions.lexical.english import FUNCTION_WORDS
from labeling_functions.lexical.senses import sense_finder
from weaklink import Candidate, Document, Judge, Span, Vote, words_of

_IN_BRACKETS = re.compile(r"[(\[] ?(?P<mention>[^()\[\];,\n]{1,80}?) ?(?:[)\]]|[;,]\s)")
_WORD_START, _ENDING = re.compile(r"(?<!\w)"), re.compile(r"s?(?!\w)")
_LONGEST_SHORT_FORM = 10
_LONGEST_LONG_FORM = 14  # tokens
_PART_OF_LONG_FORM = 0.4
_SURE = 0.5
_UNDEFINED = 0.3


class Definition(NamedTuple):
    """A short form, and the words that it stands for."""

    short: Span
    long: Span


class Abbreviations(Judge):
    """Gives each use of a short form the concept of its long form, and vetoes its other senses.

    A short form whose long form is no concept of the vocabulary is vetoed altogether.
    """

    family: str | None = "dictionary"
    precision: float = 0.85
    soft_vetoes = True
    alters_candidates = False
    reads: tuple[str, ...] = (
        "exact_match",
        "variants",
        "synonyms",
        "dropped_words",
        "modifiers",
        "simstring",
        "short_forms",
    )

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote on every use of each short form that the document defines."""
        if not (pairs := list(definitions(doc))):
            return
        rivals, ending_at = defaultdict(list), defaultdict(list)
        for candidate in candidates:
            rivals[candidate.span.fragments].append(candidate)
            ending_at[candidate.span.end].append(candidate)
        defined: dict[str, dict[str, float]] = {}
        for short, long in pairs:
            stem = short.text.removesuffix("s") if short.text[:-1].isupper() else short.text
            if not defined.get(stem):
                defined[stem] = self._named(long) or _senses_of(
                    long, ending_at[long.end], rivals[short.fragments]
                )
        for use, stem in _uses(doc, defined):
            senses = defined[stem]
            yield from (use.vote(cui, score=score) for cui, score in senses.items())
            yield from (c.reject() for c in rivals.get(use.fragments, ()) if c.cui not in senses)
        for candidate in candidates:  # a writer who defines short forms would have defined this one
            text = candidate.text
            if len(text) <= 4 and text.isupper() and text not in defined:
                yield candidate.reject(_UNDEFINED)

    def _named(self, long: Span) -> dict[str, float]:
        """Return the senses of a long form that is itself a name, even inside a longer one."""
        names = self.vocabulary.lexicon.lookup(long.text)
        senses = sense_finder(self.vocabulary)
        return dict(senses.rank([name for name in names if not senses.is_acronym(name)]))


def _uses(doc: Document, stems: Collection[str]) -> Iterator[tuple[Span, str]]:
    """Yield each use of a short form or of its plural: the longest, where several start alike."""
    by_opening = defaultdict(list)
    for stem in sorted(stems, key=len, reverse=True):
        for opening in {words_of(stem)[0], words_of(stem + "s")[0]}:
            by_opening[opening].append(stem)
    text, words, reached = doc.text, doc.words, 0
    for at in compress(count(), map(by_opening.__contains__, words)):
        start = doc.token_starts[at]
        if start < reached or not _WORD_START.match(text, start):
            continue
        for stem in by_opening[words[at]]:
            if text.startswith(stem, start) and (end := _ENDING.match(text, start + len(stem))):
                reached = end.end()
                yield doc.span(start, reached), stem
                break


def _senses_of(
    long: Span, ending_with_it: Sequence[Candidate], on_short_form: Sequence[Candidate]
) -> dict[str, float]:
    """Return the concepts of the longest sure candidates that end where the long form does.

    One that the vocabulary also gives the short form is certain.
    """
    heads = [c for c in ending_with_it if c.score >= _SURE]
    start = min((c.span.start for c in heads), default=0)
    share = 1.0 if start <= long.start else _PART_OF_LONG_FORM
    senses = {c.cui: c.score * share for c in heads if c.span.start == start}
    agreed = {c.cui for c in on_short_form} & {c.cui for c in heads if c.score > _SURE}
    return dict.fromkeys(sorted(agreed & senses.keys() or agreed)[:1], 1.0) or senses


def definitions(doc: Document) -> Iterator[Definition]:
    """Yield each "long form (SF)" and "SF (long form)", after Schwartz and Hearst (2003).

    >>> doc = Document("note", "A transient ischemic attack (TIA), MI (myocardial infarction).")
    >>> [(short.text, long.text) for short, long in definitions(doc)]
    [('TIA', 'transient ischemic attack'), ('MI', 'myocardial infarction')]
    """
    for inside in doc.find(_IN_BRACKETS):
        tokens = inside.token_range
        last = tokens.start - 2  # the token before the bracket
        if last < 0 or not tokens:
            continue
        if _is_short_form(inside.text):
            if long := _long_form(
                doc, inside.text, range(max(0, last - _LONGEST_LONG_FORM), last + 1)
            ):
                yield Definition(inside, long)
        elif _is_short_form((before := doc.token_span(last, last + 1)).text):
            long = _long_form(doc, before.text, tokens) if before.text.isupper() else None
            if long and long.start == inside.start:
                yield Definition(before, long)


def _is_short_form(text: str) -> bool:
    if not 2 <= len(text) <= _LONGEST_SHORT_FORM or text.count(" ") > 1 or not text[0].isalnum():
        return False
    return any(map(str.isupper, text)) or (text.isalpha() and len(text) <= 4)


def _long_form(doc: Document, short: str, window: range) -> Span | None:
    """Return the shortest end of the window that holds the short form's letters."""
    letters = [letter for letter in short.lower() if letter.isalnum()]
    words, most = doc.words, min(len(letters) + 5, 2 * len(letters) + 1)
    window = window[-most - sum(not words[at].isalnum() for at in window[-most:]) :]
    starts = [
        at for at in reversed(window) if words[at].isalnum() and words[at] not in FUNCTION_WORDS
    ]

    def initials(first: int) -> list[str]:
        return [words[at][0] for at in reversed(starts) if at >= first]

    tests = (
        lambda first: initials(first) == letters,
        lambda first: (
            words[first][0] == letters[0]
            and _in_order(letters, "".join(words[first : window.stop]))
        ),
        lambda first: len(letters) > 1 and sorted(initials(first)) == sorted(letters),
    )
    for test in tests:
        for first in filter(test, starts):
            long = doc.token_span(first, window.stop)
            if (
                long.end - long.start > len(short) + 1
                and ". " not in long.text
                and short not in long.text.split()
            ):
                return long
            break
    return None


def _in_order(letters: list[str], text: str) -> bool:
    remaining = iter(text)
    return all(letter in remaining for letter in letters)
