"""The sections of a clinical note, under names from a fixed list."""

import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from weaklink.text.phrase_lists import labelled_phrases

_SECTION_OF = dict(labelled_phrases(Path(__file__).with_name("section_headers.txt")))

_LONGEST_HEADER = 60
_HEADER_END = re.compile(r"[:\r\n][\r\n]*")
_BEFORE_HEADER = re.compile(r".*(?:[.,;]|\S\s\s)")
_LETTERS = re.compile(r"[a-z]+")
_PLAIN_HEADER = re.compile(r"[A-Z][A-Za-z /&'-]+")
#: These head a line of the family history, and not a section of their own.
_RELATIVES = re.compile(
    r"(?i)\b(?:(?:grand)?(?:mother|father|parent)|[mp]aternal|sibling|brother|sister|son|daughter"
    r"|child(?:ren)?|aunt|uncle|cousin|mom|dad|[mp]g[mf])s?\b"
)


class Section(NamedTuple):
    """A stretch of a note, from its header up to the next section."""

    start: int
    name: str | None  # None where it is not known, as before the first header


def find_sections(text: str) -> list[Section]:
    r"""Return the sections that cover a text, in order.

    >>> [section.name for section in find_sections("Seen today.\nFamily Hx: gout\nPLAN\nRest")]
    [None, 'family_history', 'plan']
    """
    sections = [Section(0, None)]
    start, current = 0, None
    for mark in _HEADER_END.finditer(text):
        end = mark.start()
        if text[end] == ":" or (end - start <= _LONGEST_HEADER and text[end - 1] != "."):
            section = _opened(text, start, end, current)
            if section and section.name != current:
                sections.append(section)
                current = section.name
        start = mark.end()
    return sections[1:] if len(sections) > 1 and sections[1].start == 0 else sections


def _opened(text: str, start: int, end: int, current: str | None) -> Section | None:
    """Return the section that the text before a colon or a line end opens, if it is a header."""
    colon = text[end] == ":"
    if not colon and text[start - 1 : start] == ":":
        return None
    first = max(start, end - _LONGEST_HEADER)
    if colon and (before := _BEFORE_HEADER.match(text, first, end)):
        first = before.end()
    header = text[first:end].strip()
    if name := _name_of(header):
        # Without a colon, a short line such as "PE" or "medications" is an item or a wrapped line.
        is_title = len(header) > 3 and not header.islower()
        return Section(first, name) if colon or is_title else None
    # Other sections have subheaders, such as "LUNGS:". A family history that ran on under one
    # would give the patient's own conditions to a relative.
    is_header = colon and _PLAIN_HEADER.fullmatch(header)
    if current == "family_history" and is_header and not _RELATIVES.search(header):
        after_gap = text.count("\n", max(0, start - 3), start) > 1 and first == start
        return Section(first, None) if after_gap or header.isupper() else None
    return None


@lru_cache(maxsize=10_000)
def _name_of(header: str) -> str | None:
    return _SECTION_OF.get(" ".join(_LETTERS.findall(header.lower())))
