"""Stretches of text to show, with the verdicts and the gold that lie in them."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from weaklink.reports.labeled import Shelf
from weaklink.reports.verdicts import Explainer, Verdict
from weaklink.text.claims import Fragments, Mention, covering
from weaklink.text.document import Document

#: A document's id and a stretch of it. With 0 for its end, it is the whole document.
Place = tuple[str, int, int]

_CONTEXT = 110  # characters on each side of a place


class Scene(NamedTuple):
    """The text around a place, which starts at `offset` in its document, and what lies in it."""

    doc_id: str
    offset: int
    text: str
    focus: tuple[int, int]
    verdicts: list[Verdict]
    gold: list[tuple[Fragments, str, str | None]] | None  # spans, CUI and name, if annotated


def in_context(text: str, start: int, end: int, reach: int = 45) -> str:
    r"""Return a stretch in brackets, with the words around it, on one line.

    >>> in_context("Denies chest pain,\nor fever.", 7, 17)
    'Denies [chest pain], or fever.'
    """
    low, high = _widened(text, start, end, reach)
    marked = f"{text[low:start]}[{text[start:end]}]{text[end:high]}" if end else text[:high]
    return " ".join("".join(c if c.isprintable() else " " for c in marked).split())


def _widened(text: str, start: int, end: int, reach: int = _CONTEXT) -> tuple[int, int]:
    """Return a stretch with some whole words on each side."""
    low, high = max(0, start - reach), end + reach
    if low:
        low = text.find(" ", low, start) + 1 or low
    if high < len(text) and (space := text.rfind(" ", end, high)) > 0:
        high = space
    return low, high


def _touch(spans: Fragments, start: int, end: int) -> bool:
    return any(a < end and start < b for a, b in spans)


def find_scenes(
    shelf: Shelf, places: Collection[Place], gold: Mapping[str, Sequence[Mention]] | None = None
) -> dict[Place, Scene]:
    """Return the scene at each place that lies on the shelf."""
    in_document: dict[str, list[Place]] = {}
    for place in dict.fromkeys(places):
        in_document.setdefault(place[0], []).append(place)
    scenes = {}
    for labeled in shelf.only(in_document):
        explainer = Explainer(labeled)
        for doc in shelf.corpus.get(labeled.evidence.votes.doc_ids):
            for place in in_document[doc.id]:
                scenes[place] = _scene(explainer, doc, *place[1:], (gold or {}).get(doc.id))
    return scenes


def _scene(
    explainer: Explainer, doc: Document, start: int, end: int, gold: Sequence[Mention] | None
) -> Scene:
    """Return the scene around a stretch of a document, or of all of it if `end` is 0."""
    verdicts = explainer.verdicts(doc.id, start, end)
    near = (m for m in gold or () if not end or _touch(m.spans, start, end))
    annotated = [(m.spans, m.cui, explainer.name_of(m.cui)) for m in near]
    low, high = 0, len(doc.text)
    if end:
        spans = [*(v.spans for v in verdicts), *(mention[0] for mention in annotated)]
        offsets = [start, end, *(at for own in spans for at in covering(own)[0])]
        low, high = _widened(doc.text, min(offsets), max(offsets))
    shown = None if gold is None else annotated
    return Scene(doc.id, low, doc.text[low:high], (start, end), verdicts, shown)
