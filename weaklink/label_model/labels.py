"""The table of labels, and its rows as mentions."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import pyarrow as pa

from weaklink.labeling.votes import SCHEMA as VOTES
from weaklink.labeling.votes import spans_from
from weaklink.text.claims import Attributes, Mention, mentions_from

SCHEMA = pa.schema(
    [
        *map(VOTES.field, ("doc_id", "start", "end", "fragments", "text", "cui")),
        ("probability", pa.float64()),
        ("accepted", pa.bool_()),
        *map(VOTES.field, ("negated", "uncertain", "subject")),
        ("section", pa.string()),
        ("semantic_type", pa.string()),
    ]
)


def to_mentions(labels: pa.Table, doc_ids: Sequence[str]) -> list[list[Mention]]:
    """Return each document's rows of a table of labels as mentions, in the table's order."""
    names = ["doc_id", "start", "end", "fragments", "cui", "probability", "semantic_type"]
    absent = [None] * len(labels)
    columns = [
        labels[name].to_pylist() if name in labels.column_names else absent
        for name in (*names, *Attributes._fields)
    ]
    attributes = cache(Attributes)
    mentions: dict[str, list[tuple[Any, ...]]] = {doc_id: [] for doc_id in doc_ids}
    for doc_id, start, end, fragments, cui, probability, kind, *context in zip(
        *columns, strict=True
    ):
        spans = spans_from(start, end, fragments)
        mentions[doc_id].append((doc_id, spans, cui, probability, kind, attributes(*context)))
    return [*map(mentions_from, mentions.values())]
