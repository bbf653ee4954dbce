"""Sentence boundaries for clinical text: prose, lists, headers and hard-wrapped lines."""

import re

_NEVER_FINAL = frozenset(
    "dr drs mr mrs ms prof st vs v e.g i.e eg ie cf al approx fig figs pt dx hx var sp spp".split()
)
_WRAP_WIDTH = 50  # a line this long may have been broken by the margin and not by the writer

# A stop or a line end. A pattern that opens with a plain set is found several times faster.
_BREAK = re.compile(r"[.!?\r\n](?:(?<=[.!?])[\"')\]]?,?\s+|(?<=[\r\n])\s*)")
# Most stops follow a word that is no abbreviation and precede a capital, and need no closer look.
_NOT_SHORT = "".join(f"(?<!{re.escape(word[-3:])})" for word in _NEVER_FINAL if len(word) > 2)
_PLAIN_STOP = re.compile(rf"(?<=[a-z]{{3}}){_NOT_SHORT}\.,?\s+[A-Z]")
_LIST_ITEM = re.compile(r"(?:[-*•·#]+|\(?(?:\d{1,2}|[a-zA-Z])[.)])\s")
_HEADER = re.compile(r"[A-Z][\w /&()'-]{0,48}:(?!\d)")
_LAST_WORD = re.compile(r"[A-Za-z](?:[A-Za-z.]*[A-Za-z])?$")
_LIST_NUMBER = re.compile(r"[\s,]*\(?\d{1,2}")
_UNFINISHED = re.compile(r"(?:,|-|\b(?:of|and|or|with|for|to|in|the|an?|no|has|is|was))$")


def sentence_starts(text: str) -> list[int]:
    r"""Return the offset at which each sentence, list item or header begins.

    >>> sentence_starts("Takes aspirin b.i.d. for chest\npain. Plan:\n1. Rest\n2. Fluids")
    [0, 37, 43, 51]
    """
    starts = [len(text) - len(text.lstrip())]
    for gap in _BREAK.finditer(text, starts[0]):
        before, after = gap.span()
        if _PLAIN_STOP.match(text, before) or (
            after < len(text) and _ends_sentence(text, starts[-1], gap)
        ):
            starts.append(after)
    return starts


def _ends_sentence(text: str, start: int, gap: re.Match[str]) -> bool:
    between, (before, after) = gap.group(), gap.span()
    line_breaks = between != ". " and max(between.count("\n"), between.count("\r"))
    if line_breaks > 1:
        return True
    if line_breaks and (_LIST_ITEM.match(text, after) or _HEADER.match(text, after)):
        return True
    if between[0] in "!?":
        return not text[after].islower()
    if between[0] == ".":
        if before - start < 8 and _LIST_NUMBER.fullmatch(text, start, before):
            return False
        last = text[max(start, before - 12) : before].rpartition(" ")[2]
        return _is_full_stop(last, text[after].isupper())
    line = text[max(0, before - _WRAP_WIDTH) : before].rpartition("\n")[2]
    if line.rstrip().endswith(":"):
        return True
    return not (
        text[after].islower() or len(line) == _WRAP_WIDTH or _UNFINISHED.search(line.rstrip())
    )


def _is_full_stop(before: str, capital_follows: bool) -> bool:
    word = before if before.isalpha() and before.isascii() else "".join(_LAST_WORD.findall(before))
    if word.lower() in _NEVER_FINAL and not word.isupper():
        return False
    abbreviated = "." in word or len(word) == 1 or word.lower() == "no"
    return capital_follows or not abbreviated
