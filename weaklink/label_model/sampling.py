"""A bounded sample of the votes, from which families and weights are learned."""

import zlib
from collections.abc import Collection, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from weaklink.labeling.votes import SCHEMA, Votes

_MOST_VOTES = 500_000
_FEWEST_DOCUMENTS = 20
_EVERY_HASH = 1 << 32


def sample_votes(batches: Iterable[Votes], always: Collection[str]) -> tuple[Votes, bool]:
    """Gather the votes on a share of the documents, and say whether that is all of them.

    Documents are drawn by a hash of their ids, so the batching does not matter. Those in
    `always` are drawn whatever their hash.
    """
    bound = _EVERY_HASH
    doc_ids: list[str] = []
    skipped: dict[str, list[str]] = {}
    tables = [SCHEMA.empty_table()]

    def drawn(ids: Iterable[str]) -> list[str]:
        return [i for i in ids if zlib.crc32(i.encode()) < bound or i in always]

    for batch in batches:
        doc_ids += (ids := drawn(batch.doc_ids))
        tables.append(_only(batch.table, ids))
        for lf, missed in batch.skipped.items():
            skipped.setdefault(lf, []).extend(drawn(missed))
        while (
            sum(map(len, tables)) > _MOST_VOTES and len(doc_ids) > len(always) + _FEWEST_DOCUMENTS
        ):
            bound //= 2
            doc_ids = drawn(doc_ids)
            tables = [_only(table, doc_ids) for table in tables]
    return Votes(pa.concat_tables(tables), sorted(doc_ids), skipped), bound == _EVERY_HASH


def _only(table: pa.Table, doc_ids: list[str]) -> pa.Table:
    is_drawn = pc.is_in(table["doc_id"], pa.array(doc_ids, pa.string()))
    return table if pc.all(is_drawn).as_py() else table.filter(is_drawn)  # which would copy it
