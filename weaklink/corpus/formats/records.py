"""What the formats share: the record that readers yield, and how a mention's parts are spelled."""

import logging
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from weaklink.errors import InputError, shown_id
from weaklink.text.claims import CUI_LESS, Attributes, Fragments, Mention, bare_cui
from weaklink.text.document import Document

logger = logging.getLogger(__name__)

#: What a writer takes.
Annotated = Iterable[tuple[Document, Sequence[Mention]]]
NameOf = Callable[[str], str | None]

#: Written where a format needs a class and the mention has none.
UNTYPED = "Concept"
UMLS_CUI = re.compile(r"C\d{7}")

_FLAGS = {
    **dict.fromkeys(("true", "yes", "y", "t", "1"), True),
    **dict.fromkeys(("false", "no", "n", "f", "0"), False),
    **dict.fromkeys(("", "null", "na", "n/a", "nan", "none"), None),
}
_BREAKS = dict.fromkeys(map(ord, "\t\n\v\f\r\x1c\x1d\x1e\x85\u2028\u2029"), " ")


class Record(NamedTuple):
    """A document or a part of its annotations, and where it was read."""

    path: Path
    line: int | None
    document: Document  # its text is "" where the file has none
    mentions: Sequence[Mention] = ()
    quotes: Sequence[str | None] = ()  # for each mention, the words that the file says it has


def split_ids(written: str) -> list[str]:
    """Return each id of a composite once.

    >>> split_ids("MESH:D002544|-1"), split_ids("")
    (['D002544', 'CUI-less'], ['CUI-less'])
    """
    ids = filter(None, map(bare_cui, re.split(r"[|+]", written)))
    return [*dict.fromkeys(ids)] or [CUI_LESS]


def class_of(written: str) -> str | None:
    """Read a mention's class or semantic type."""
    return None if written.strip() in ("", UNTYPED) else written.strip()


def ordered(pairs: Iterable[tuple[int, int]]) -> Fragments:
    """Sort fragments, raising ValueError for a backwards one. SemEval's scorer takes empty ones."""
    spans = tuple(sorted(pairs))
    if not all(0 <= start <= end for start, end in spans):
        raise ValueError("a fragment ends before it starts")
    return spans


def read_probability(written: str) -> float:
    """Read a probability, which is 1 if absent, raising ValueError for anything else.

    >>> read_probability("0,75"), read_probability("")
    (0.75, 1.0)
    """
    probability = float(written.strip().replace(",", ".") or 1)
    if not 0 <= round(probability, 4) <= 1:
        raise ValueError("not from 0 to 1")
    return probability


def read_attributes(cells: Mapping[str, str]) -> Attributes:
    """Read the cells named as `Attributes` are, raising KeyError for an unknown yes or no."""
    negated, uncertain, subject, section = (cells.get(f, "").strip() for f in Attributes._fields)
    flags = _FLAGS[negated.lower()], _FLAGS[uncertain.lower()]
    return Attributes(*flags, subject.lower() or None, section or None)


def written_attributes(attributes: Attributes) -> dict[str, str]:
    """Spell out the attributes that were assessed.

    >>> written_attributes(Attributes(negated=True))
    {'negated': 'true'}
    """
    assessed = ((name, value) for name, value in attributes._asdict().items() if value is not None)
    return {n: v if isinstance(v, str) else str(bool(v)).lower() for n, v in assessed}


def words_at(text: str, spans: Fragments) -> str:
    """Return a mention's words, with a space between its fragments."""
    return " ".join([text[start:end] for start, end in spans])


def one_line(text: str) -> str:
    """Put a space for each tab and line break, so that offsets still hold."""
    return text.translate(_BREAKS)


def field(path: Path, value: str, separators: str = "") -> str:
    """Return an id or a type, unless it would run into the fields or lines around it."""
    if value != one_line(value) or any(separator in value for separator in separators):
        problem = f"the id or type {shown_id(value)} holds one of this format's separators."
        raise InputError(path, f"{problem} Write JSON Lines, Parquet or BioC instead.")
    return value


def require_spans(path: Path, mentions: Iterable[Mention]) -> None:
    """Refuse predictions without a place in the text, for a format that cannot hold them."""
    if not all(mention.spans for mention in mentions):
        problem = "this format cannot hold a prediction for a whole document."
        raise InputError(path, f"{problem} Write JSON Lines, Parquet, CSV or BioC instead.")


def report_loss(path: Path, count: int, what: str) -> None:
    """Say how many mentions a format could not hold as they are."""
    if count:
        logger.warning("%s: %s %s. JSON Lines holds everything.", path, f"{count:,}", what)
