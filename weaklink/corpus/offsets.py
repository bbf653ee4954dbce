"""Checking that annotations' offsets fit the text that they are said to refer to."""

from weaklink.corpus.formats.records import Record, words_at
from weaklink.errors import InputError
from weaklink.plurals import counted
from weaklink.text.claims import Fragments

_CAUSES = "Offsets count characters from 0 in the untouched text: check its line ends and encoding."
_ENOUGH_TO_JUDGE = 5


def cuts_a_word(text: str, spans: Fragments) -> bool:
    """Say whether a mention starts or ends inside a word or on white space, as shifted ones do.

    >>> cuts_a_word("chest pain", ((6, 10),)), cuts_a_word("chest pain", ((5, 9),))
    (False, True)
    """
    return any(
        text[start:end] != text[start:end].strip()
        or any(0 < at < len(text) and text[at - 1 : at + 1].isalpha() for at in (start, end))
        for start, end in spans
    )


class OffsetCheck:
    """Counts the mentions whose offsets do not give the words that the file quotes.

    Where a format quotes none, a mention that cuts a word is taken for one of those.
    """

    def __init__(self) -> None:
        self._checked = self._misfits = 0
        self._first: Record | None = None

    def add(self, record: Record) -> None:
        """Check a record's mentions, if it has their text."""
        text = record.document.text
        quotes = record.quotes or [None] * len(record.mentions)
        for mention, quote in zip(record.mentions, quotes, strict=True):
            if not (text and mention.spans):
                continue
            if max(end for _, end in mention.spans) > len(text):
                problem = f"a mention ends past the {len(text):,} characters of its document."
                raise InputError(record.path, f"{problem} {_CAUSES}", record.line)
            self._checked += 1
            found = words_at(text, mention.spans)
            if _letters(quote) != _letters(found) if quote else cuts_a_word(text, mention.spans):
                self._misfits += 1
                self._first = self._first or record

    def conclude(self) -> list[str]:
        """Return a warning if some mentions did not fit, and raise `InputError` if most did not."""
        if not self._first:
            return []
        share = f"{self._misfits:,} of {counted(self._checked, 'mention')}"
        problem = f"the offsets of {share} do not fit their words; this is the first. {_CAUSES}"
        error = InputError(self._first.path, problem, self._first.line)
        if self._misfits >= _ENOUGH_TO_JUDGE and self._misfits * 2 > self._checked:
            raise error
        return [str(error)]


def _letters(words: str) -> str:
    return "".join(filter(str.isalnum, words.lower()))
