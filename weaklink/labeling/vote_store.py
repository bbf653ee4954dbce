"""Cached votes: a Parquet file for each LF and shard, stamped with all that it came from."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import pyarrow as pa
import pyarrow.compute as pc

from weaklink.errors import InputError
from weaklink.files.store import content_digest, read_table, read_table_notes, write_table
from weaklink.labeling.votes import SCHEMA, Votes


class Stamp(NamedTuple):
    """What is known of one LF's votes on one shard."""

    key: str  # a hash of the LF, its fitted state and the votes that it read
    files: dict[str, str]  # a hash of each file that the user's code read
    documents: int
    votes: int
    skipped: list[str]
    seconds: float
    unknown_cuis: dict[str, int]
    filtered_cuis: dict[str, int]
    digest: str = ""  # of the votes: LFs downstream run again only if this changes


def files_unchanged(root: Path, files: Mapping[str, str]) -> bool:
    """Say whether each file still has the recorded hash."""
    return all(content_digest(root / name) == recorded for name, recorded in files.items())


class VoteStore:
    """The votes of a project's LFs on its corpus."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _path(self, lf: str, shard: str) -> Path:
        return self.folder / quote(lf, safe="") / f"{shard}.parquet"

    def table(self, lf: str, shard: str) -> pa.Table:
        """Return one LF's votes on one shard."""
        return read_table(self._path(lf, shard), "votes")

    def stamp(self, lf: str, shard: str) -> Stamp:
        """Return the stamp of one LF's votes on one shard."""
        return Stamp(**read_table_notes(self._path(lf, shard), "votes"))

    def intact(self, lf: str, shard: str) -> tuple[Stamp, pa.Table] | None:
        """Return the stamp and the votes, or None if they are missing or damaged."""
        try:
            stamp, table = self.stamp(lf, shard), self.table(lf, shard)
        except (InputError, TypeError):
            return None
        return (stamp, table) if table.schema == SCHEMA and len(table) == stamp.votes else None

    def write(self, lf: str, shard: str, table: pa.Table, stamp: Stamp) -> Stamp:
        """Store votes, and return their stamp with its count and digest filled in."""
        batches = table.combine_chunks().to_batches()
        hashed = hashlib.sha256(repr(stamp.skipped).encode())
        for batch in batches:
            hashed.update(batch.serialize())
        stamp = stamp._replace(votes=len(table), digest=hashed.hexdigest()[:32])
        write_table(self._path(lf, shard), "votes", table, **stamp._asdict())
        return stamp

    def votes(self, lfs: Iterable[str], shard: str, doc_ids: Sequence[str]) -> Votes:
        """Return several LFs' votes on one shard."""
        skipped = {lf: self.stamp(lf, shard).skipped for lf in lfs}
        tables = [SCHEMA.empty_table(), *(self.table(lf, shard) for lf in skipped)]
        return Votes(pa.concat_tables(tables), doc_ids, skipped)

    def prune(self, shards: Mapping[str, Sequence[str]]) -> None:
        """Delete the votes on documents that have left the corpus, which quote them.

        The votes of an LF that has left the config are kept: they may have taken days.
        """
        for path in self.folder.glob("*/*.parquet"):
            if path.stem not in shards:
                path.unlink()
                continue
            lf, doc_ids = unquote(path.parent.name), shards[path.stem]
            try:
                shrunk = self.stamp(lf, path.stem).documents != len(doc_ids)
            except (InputError, TypeError):
                shrunk = True
            if shrunk and (stored := self.intact(lf, path.stem)):
                stamp, table = stored
                skipped = sorted(set(stamp.skipped).intersection(doc_ids))
                kept = table.filter(pc.is_in(table["doc_id"], pa.array(doc_ids)))
                self.write(
                    lf, path.stem, kept, stamp._replace(documents=len(doc_ids), skipped=skipped)
                )
            elif shrunk:
                path.unlink()
