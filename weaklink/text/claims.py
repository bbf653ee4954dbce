"""Plain records of what someone claims about a text: an LF's vote, a gold or predicted mention."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, NamedTuple

#: The CUI of a mention that the vocabulary has no concept for, spelled as in SemEval.
CUI_LESS = "CUI-less"

#: `[start, end)` pairs in code points of the untouched text, ascending. A discontinuous mention
#: has several, and a claim about the whole document has none.
Fragments = tuple[tuple[int, int], ...]


class Attributes(NamedTuple):
    """The clinical context of a mention. None means "not assessed", which differs from "no"."""

    negated: bool | None = None
    uncertain: bool | None = None
    subject: str | None = None  # "patient", "family_member" or "other"
    section: str | None = None  # a name from a fixed list, never the note's own words


NOT_ASSESSED = Attributes()


class Vote(NamedTuple):
    """One claim of a labeling function. `Span.vote`, `Span.veto` and `Document.vote` make them."""

    spans: Fragments
    cui: str | None = None
    veto: bool = False
    score: float = 1.0
    semantic_type: str | None = None
    attributes: Attributes = NOT_ASSESSED
    #: Set when the LF named no CUI and `cui` is the vocabulary's guess: how well the name fits.
    link: float | None = None


class Mention(NamedTuple):
    """A concept found in a document, by an annotator or a model.

    A composite mention is several of these on one span.
    """

    doc_id: str
    spans: Fragments
    cui: str
    probability: float = 1.0
    semantic_type: str | None = None  # a TUI, or a corpus's own class such as "Disease"
    attributes: Attributes = NOT_ASSESSED


def mentions_from(rows: Iterable[tuple[Any, ...]]) -> list[Mention]:
    """Make a mention of each row of all six fields, several times faster than calling `Mention`."""
    return [*map(tuple.__new__, repeat(Mention), rows)]


def covering(spans: Fragments) -> Fragments:
    """Return the one fragment that covers all of `spans`.

    >>> covering(((19, 24), (28, 35)))
    ((19, 35),)
    """
    return ((spans[0][0], spans[-1][1]),) if spans else ()


def format_fragments(spans: Fragments) -> str:
    """Write fragments as SemEval does.

    >>> format_fragments(((19, 24), (28, 35)))
    '19-24,28-35'
    """
    return ",".join(f"{start}-{end}" for start, end in spans)


def parse_fragments(text: str) -> Fragments:
    """Read what `format_fragments` writes, raising ValueError on anything else."""
    pairs = (piece.split("-") for piece in text.split(","))
    return tuple((int(start), int(end)) for start, end in pairs)


def bare_cui(written: str) -> str:
    """Return an id as weaklink spells it: without "MESH:" or "UMLS:", or stray spaces.

    >>> bare_cui(" MESH:D003693"), bare_cui("OMIM:104300"), bare_cui("-1")
    ('D003693', 'OMIM:104300', 'CUI-less')
    """
    cui = written.strip()
    if cui[:5].upper() in ("MESH:", "UMLS:"):
        cui = cui[5:].strip()
    return CUI_LESS if cui.lower() in ("-1", "cui-less", "cuiless") else cui
