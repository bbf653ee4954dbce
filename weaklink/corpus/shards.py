"""The project's private copy of its corpus, cut into shards that do not move.

Votes are cached by shard. New and changed documents go into new shards, so the votes on all
others stay valid.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from weaklink.errors import InputError
from weaklink.files.store import (
    NewerFormatError,
    content_digest,
    digest,
    read_table,
    read_table_notes,
    write_table,
)
from weaklink.progress import progress
from weaklink.text.document import Document

BATCH_CHARACTERS = 1_000_000
_FIELDS = ("id", "text", "patient", "note_type", "date")


class Entry(NamedTuple):
    """Where one document is stored."""

    doc_id: str
    digest: str
    shard: str
    characters: int


def batches(docs: Iterable[Document], size: int = BATCH_CHARACTERS) -> Iterator[list[Document]]:
    """Group documents into lists of about `size` characters."""
    batch, filled = [], 0
    for doc in docs:
        batch.append(doc)
        filled += len(doc.text)
        if filled >= size:
            yield batch
            batch, filled = [], 0
    if batch:
        yield batch


def read_shard(folder: Path, shard: str) -> list[Document]:
    """Return the documents of one shard of the corpus in `folder`."""
    rows = read_table(folder / f"{shard}.parquet", "documents").to_pylist()
    return [Document(**{**row, "metadata": json.loads(row["metadata"])}) for row in rows]


class StoredCorpus:
    """Documents by shard or by id. `sync` brings them in line with the user's files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._index = folder / "index.parquet"
        try:
            columns = read_table(self._index, "corpus").to_pydict().values()
            self.entries = {row[0]: Entry(*row) for row in zip(*columns, strict=True)}
            self._notes = read_table_notes(self._index, "corpus")
        except NewerFormatError:
            raise
        except InputError:
            self.entries, self._notes = {}, {"source": None, "checksums": {}}

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Document]:
        for shard in self.shards:
            yield from self.read(shard)

    @property
    def shards(self) -> dict[str, list[str]]:
        """The ids of each shard's documents."""
        members = defaultdict(list)
        for entry in self.entries.values():
            members[entry.shard].append(entry.doc_id)
        return dict(members)

    @property
    def digest(self) -> str:
        """A hash of all the documents, whatever their order and shards."""
        return digest(sorted(entry.digest for entry in self.entries.values()))

    @property
    def layout(self) -> str:
        """A hash of which shard holds which documents, and of their order."""
        return digest(list(self.shards.items()))

    def read(self, shard: str) -> list[Document]:
        """Return one shard's documents."""
        return read_shard(self.folder, shard)

    def get(self, doc_ids: Collection[str]) -> Iterator[Document]:
        """Yield those of these documents that exist, reading only their shards."""
        wanted = {doc_id for doc_id in doc_ids if doc_id in self.entries}
        for shard in sorted({self.entries[doc_id].shard for doc_id in wanted}):
            yield from (doc for doc in self.read(shard) if doc.id in wanted)

    def sample(self, characters: int) -> list[Entry]:
        """Draw documents up to a total size, the same ones whatever the corpus's order.

        In a corpus with more than enough, the few highest ids are passed over. New notes tend to
        have those, so the sample stays as it is until the corpus has grown by 3 to 6%.
        """
        by_id = sorted(self.entries.values(), key=lambda entry: (len(entry.doc_id), entry.doc_id))
        step = 1 << max(0, len(by_id).bit_length() - 5)
        settled = by_id[: len(by_id) // step * step]
        is_enough = sum(entry.characters for entry in settled) >= characters
        drawn = []
        for entry in sorted(settled if is_enough else by_id, key=lambda entry: entry.digest):
            drawn.append(entry)
            if (characters := characters - entry.characters) <= 0:
                break
        return drawn

    def is_current(self, source: str) -> bool:
        """Say whether the last `sync` was with this state of the user's files."""
        return source == self._notes["source"]

    def sync(self, source: str, read: Callable[[], Iterable[Document]]) -> None:
        """Store what `read` yields, unless `source`, a hash of its files' state, is as before."""
        checksums = {
            shard: checksum
            for shard, checksum in self._notes["checksums"].items()
            if content_digest(self._path(shard)) == checksum
        }
        if self.is_current(source) and checksums == self._notes["checksums"]:
            return
        stored = {
            entry.digest: entry for entry in self.entries.values() if entry.shard in checksums
        }
        kept: dict[str, Entry] = {}

        def new_documents(advance: Callable[[float], None]) -> Iterator[Document]:
            for doc in read():
                advance(1)
                if entry := stored.get(_digest(doc)):
                    kept[doc.id] = entry
                else:
                    yield doc

        added: dict[str, Entry] = {}
        with progress("Reading the corpus") as advance:
            for batch in batches(new_documents(advance)):
                digests = [_digest(doc) for doc in batch]
                shard = digest(digests)
                checksums[shard] = self._write(shard, batch)
                for doc, own in zip(batch, digests, strict=True):
                    added[doc.id] = Entry(doc.id, own, shard, len(doc.text))
        self._drop_all_but(kept, checksums)
        self.entries = {i: kept[i] for i in self.entries if i in kept} | added
        self._notes = {"source": source, "checksums": {s: checksums[s] for s in self.shards}}
        index = pa.Table.from_pylist([entry._asdict() for entry in self.entries.values()])
        write_table(self._index, "corpus", index, **self._notes)
        for path in set(self.folder.iterdir()) - {self._index, *map(self._path, self.shards)}:
            path.unlink()

    def _drop_all_but(self, kept: Collection[str], checksums: dict[str, str]) -> None:
        """Rewrite the shards that lost some documents, so that no deleted note lingers."""
        for shard, members in self.shards.items():
            if 0 < sum(doc_id in kept for doc_id in members) < len(members):
                checksums[shard] = self._write(shard, [d for d in self.read(shard) if d.id in kept])

    def _path(self, shard: str) -> Path:
        return self.folder / f"{shard}.parquet"

    def _write(self, shard: str, docs: list[Document]) -> str:
        columns = {name: [getattr(doc, name) for doc in docs] for name in _FIELDS}
        columns["metadata"] = [json.dumps(dict(doc.metadata)) for doc in docs]
        schema = pa.schema([(name, pa.string()) for name in columns])
        write_table(self._path(shard), "documents", pa.table(columns, schema))
        return content_digest(self._path(shard))


def _digest(doc: Document) -> str:
    about = repr((doc.id, doc.patient, doc.note_type, doc.date, sorted(doc.metadata.items())))
    return hashlib.sha256(f"{about}{doc.text}".encode()).hexdigest()[:32]
