"""Votes as a table: how they are stored, and what a label model reads."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from weaklink.errors import ConfigError
from weaklink.text.claims import (
    NOT_ASSESSED,
    Attributes,
    Fragments,
    Vote,
    format_fragments,
    parse_fragments,
)
from weaklink.text.document import Document, Span

if TYPE_CHECKING:
    import pandas as pd

SCHEMA = pa.schema(
    {
        "lf": pa.string(),
        "doc_id": pa.string(),
        "start": pa.int32(),  # start and end are 0 for a vote on the whole document
        "end": pa.int32(),
        "fragments": pa.string(),  # such as "19-24,28-35"; null unless there are several
        "text": pa.string(),
        "cui": pa.string(),  # null in a veto of the span, whatever it is taken to mean
        "veto": pa.bool_(),
        "score": pa.float64(),
        "link": pa.float64(),  # null unless the CUI is the vocabulary's guess: see `Vote.link`
        "semantic_type": pa.string(),
        "negated": pa.bool_(),
        "uncertain": pa.bool_(),
        "subject": pa.string(),
    }
)


@dataclass(frozen=True)
class Votes:
    """All LFs' votes on some documents, in the columns of `SCHEMA`."""

    table: pa.Table
    doc_ids: Sequence[str]
    #: The documents on which an LF did not run. That differs from its being silent on them.
    skipped: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def from_pandas(
        cls, frame: pd.DataFrame, skipped: Mapping[str, Sequence[str]] | None = None
    ) -> Votes:
        """Take votes from a DataFrame with `lf`, `doc_id`, `start`, `end` and `cui` at least."""
        if absent := {"lf", "doc_id", "start", "end", "cui"} - set(frame.columns):
            raise ConfigError(f"the votes lack the columns {sorted(absent)}. Add them.")
        defaults = dict.fromkeys(SCHEMA.names) | {"veto": False, "score": 1.0, "text": ""}
        whole = frame.assign(**{k: v for k, v in defaults.items() if k not in frame.columns})
        table = pa.Table.from_pandas(whole, SCHEMA, preserve_index=False)
        return cls(table, table["doc_id"].unique().to_pylist(), skipped or {})

    def to_pandas(self) -> pd.DataFrame:
        """Return the votes as a DataFrame."""
        return self.table.to_pandas()


def span_columns(spans: Fragments) -> tuple[int, int, str | None]:
    """Return the `start`, `end` and `fragments` that stand for a span in a table."""
    if len(spans) == 1:
        return (*spans[0], None)
    return (spans[0][0], spans[-1][1], format_fragments(spans)) if spans else (0, 0, None)


def spans_from(start: int, end: int, fragments: str | None) -> Fragments:
    """Undo `span_columns`."""
    return parse_fragments(fragments) if fragments else ((start, end),) if end else ()


def to_table(lf: str, docs: Sequence[Document], votes: Sequence[list[Vote] | None]) -> pa.Table:
    """Tabulate one LF's votes, given as a list a document."""
    casts = [cast or () for cast in votes]
    if not any(casts):
        return SCHEMA.empty_table()
    spans, cui, veto, score, kind, attributes, link = _columns(chain(*casts), len(Vote._fields))
    owners = np.arange(len(docs)).repeat([*map(len, casts)])
    texts = [
        doc.text[own[0][0] : own[0][1]] if len(own := vote.spans) == 1 else Span(doc, own).text
        for doc, cast in zip(docs, casts, strict=True)
        for vote in cast
    ]
    context: list[Any] = [pa.nulls(len(spans))] * 3
    if attributes.count(NOT_ASSESSED) < len(attributes):
        context = _columns(attributes, len(Attributes._fields))[:3]
    voter, doc_id = pa.repeat(lf, len(spans)), pa.array([doc.id for doc in docs]).take(owners)
    places = _columns(map(span_columns, spans), 3)
    columns = [voter, doc_id, *places, texts, cui, veto, score, link, kind, *context]
    return pa.table(columns, schema=SCHEMA)


def _columns(rows: Iterable[tuple[Any, ...]], width: int) -> list[list[Any]]:
    """Transpose many short rows, several times faster than `zip(*rows)` does."""
    cells = [*chain.from_iterable(rows)]
    return [cells[column::width] for column in range(width)]


def from_table(table: pa.Table) -> dict[str, list[Vote]]:
    """Undo `to_table`, giving the votes by document id."""
    doc_id, start, end, fragments, cui, veto, score, link, kind, *context = (
        table.drop_columns(["lf", "text"]).to_pydict().values()
    )
    spans, attributes = map(spans_from, start, end, fragments), map(_attributes, *context)
    rows = zip(spans, cui, veto, score, kind, attributes, link, strict=True)
    votes: dict[str, list[Vote]] = defaultdict(list)
    for own, row in zip(doc_id, rows, strict=True):
        votes[own].append(tuple.__new__(Vote, row))  # several times faster than `Vote(*row)`
    return dict(votes)


@lru_cache
def _attributes(*context: Any) -> Attributes:
    return NOT_ASSESSED if context == (None, None, None) else Attributes(*context)
