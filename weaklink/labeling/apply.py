"""Applying a graph of LFs to a stored corpus, running only what has changed."""

import logging
import shutil
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

from weaklink.corpus.shards import StoredCorpus, read_shard
from weaklink.errors import InputError, LabelingError, WeaklinkError
from weaklink.files.store import atomic_folder, content_digest, digest, read_json, write_json
from weaklink.labeling.candidate import BatchVotes
from weaklink.labeling.function import Example, Fitted
from weaklink.labeling.graph import Graph, Node, States, skipped_ids
from weaklink.labeling.user_code import describe_error, place_of
from weaklink.labeling.vote_store import Stamp, VoteStore
from weaklink.labeling.votes import from_table, to_table
from weaklink.parallel import Pool
from weaklink.progress import progress

logger = logging.getLogger(__name__)

#: Fitted LFs learn from a sample of at most this size, about half a million words.
SAMPLE_CHARACTERS = 3_000_000


@dataclass
class LFRun:
    """How one LF fared on the corpus."""

    votes: int = 0
    seconds: float = 0.0  # that the votes took when they were cast
    documents_run: int = 0  # this time; the votes on the rest were cached
    documents_skipped: int = 0  # on which it cannot run, as for want of an output file
    unknown_cuis: Counter[str] = field(default_factory=Counter)
    filtered_cuis: Counter[str] = field(default_factory=Counter)
    files: dict[str, str] = field(default_factory=dict)
    digest: str = ""

    def add(self, stamp: Stamp, ran: bool) -> None:
        """Count one shard."""
        self.votes += stamp.votes
        self.seconds += stamp.seconds
        self.documents_run += stamp.documents * ran
        self.documents_skipped += len(stamp.skipped)
        self.unknown_cuis.update(stamp.unknown_cuis)
        self.filtered_cuis.update(stamp.filtered_cuis)
        self.files.update(stamp.files)
        self.digest = digest(self.digest, stamp.digest)


@dataclass
class Applied:
    """What `apply_graph` did, and where the fitted LFs' state is."""

    runs: dict[str, LFRun]
    states: dict[str, Path]

    @property
    def ran(self) -> list[str]:
        """The LFs that had to run."""
        return [name for name, run in self.runs.items() if run.documents_run]


def apply_graph(
    get_graph: Callable[[], Graph], corpus: StoredCorpus, store: VoteStore, fitted: Path, pool: Pool
) -> Applied:
    """Bring every LF's stored votes up to date. Workers get the graph by calling `get_graph`.

    LFs run in rounds, since a fitted LF must wait for its teachers' votes on the whole sample.
    """
    graph, shards = get_graph(), corpus.shards
    store.prune(shards)
    applied = Applied({name: LFRun() for name in graph.nodes}, {})
    rounds = list(_rounds(graph))
    total = len(corpus) * len(rounds)
    with progress("Applying LFs, or finding their votes cached", total) as advance:
        for ready in rounds:
            nodes = [graph.nodes[name] for name in ready]
            for node in nodes:
                if isinstance(node.lf, Fitted):
                    applied.states[node.name] = _fit(node, corpus, store, fitted)
            keys = {node.name: node.key for node in nodes}
            task = partial(_apply_to_shard, get_graph, corpus.folder, store, keys, applied.states)
            for members, stamps in zip(shards.values(), pool.map(task, shards), strict=True):
                for name, (stamp, ran) in stamps.items():
                    applied.runs[name].add(stamp, ran)
                advance(len(members))
    return applied


def _rounds(graph: Graph) -> Iterator[list[str]]:
    """Yield the LFs that can run together, each round after that of its teachers."""
    done: set[str] = set()
    while len(done) < len(graph.nodes):
        ready: list[str] = []
        for node in graph.order:
            if (
                node.name not in done
                and {*node.teachers} <= done
                and {*node.reads} <= {*done, *ready}
            ):
                ready.append(node.name)
        yield ready
        done.update(ready)


def apply_frozen(
    get_graph: Callable[[], Graph],
    lfs: Collection[str],
    corpus: Path,
    shards: Collection[str],
    store: VoteStore,
    states: States,
    pool: Pool,
) -> None:
    """Bring some LFs' stored votes on some shards up to date, without fitting any LF."""
    keys = {node.name: node.key for node in get_graph().upstream(lfs)}
    task = partial(_apply_to_shard, get_graph, corpus, store, keys, states)
    with progress("Checking the votes", len(shards)) as advance:
        for _ in pool.map(task, shards):
            advance(1)


def _apply_to_shard(
    get_graph: Callable[[], Graph],
    corpus: Path,
    store: VoteStore,
    keys: Mapping[str, str],
    states: States,
    shard: str,
) -> dict[str, tuple[Stamp, bool]]:
    """Return each LF's stamp on the shard, and whether it had to run.

    `keys` has each LF's `Node.key`, which a worker with a copy of the project would not arrive at.
    """
    graph, opened = get_graph(), cache(lambda: BatchVotes(read_shard(corpus, shard)))
    stamps = {}
    for node in (graph.nodes[name] for name in keys):
        read = {name: store.stamp(name, shard).digest for name in node.reads}
        key = digest(keys[node.name], read, states[node.name].name if node.name in states else None)
        stamp, _ = store.intact(node.name, shard) or (None, None)
        if stamp and stamp.key == key and node.files_unchanged(stamp.files):
            stamps[node.name] = (stamp, False)
            continue
        batch = opened()
        for name in set(node.reads) - set(batch):
            by_document = from_table(store.table(name, shard))
            batch[name] = [by_document.get(doc.id) for doc in batch.docs]
        cast = node.cast(batch, states)
        stamp = Stamp(
            key=key,
            files=node.file_hashes(),
            documents=len(batch.docs),
            votes=0,
            skipped=skipped_ids(batch.docs, cast.votes),
            seconds=cast.seconds,
            unknown_cuis=cast.unknown_cuis,
            filtered_cuis=cast.filtered_cuis,
        )
        table = to_table(node.name, batch.docs, cast.votes)
        stamps[node.name] = (store.write(node.name, shard, table, stamp), True)
    return stamps


def _fit(node: Node, corpus: StoredCorpus, store: VoteStore, root: Path) -> Path:
    """Return the folder with the LF's state, named by its content. Fit the LF if it is stale."""
    assert isinstance(node.lf, Fitted)
    sample = corpus.sample(SAMPLE_CHARACTERS)
    shards = sorted({entry.shard for entry in sample})
    taught = {name: [store.stamp(name, s).digest for s in shards] for name in node.teachers}
    key = digest(node.key, taught, [entry.digest for entry in sample])
    folder = root / quote(node.name, safe="")
    try:
        record = read_json(folder / "fit.json", "fitted-lf")
        whole = content_digest(folder / record["state"]) == record["state"]
        if whole and record["key"] == key and node.files_unchanged(record["files"]):
            return folder / record["state"]
    except (InputError, KeyError):
        pass

    examples = _examples([entry.doc_id for entry in sample], node.teachers, corpus, store)
    with progress(f"Fitting {node.name}"), atomic_folder(folder) as scratch:
        (scratch / "state").mkdir()
        try:
            with node.watched():
                node.lf.fit(examples, scratch / "state")
        except (WeaklinkError, OSError):
            raise
        except Exception as error:
            problem = f"LF `{node.name}` failed to fit with {describe_error(error)}"
            raise LabelingError(f"{place_of(error)}: {problem}. Mend it or remove it.") from None
        state = content_digest(scratch / "state")
        shutil.move(scratch / "state", scratch / state)
        record = {"key": key, "state": state, "files": node.file_hashes()}
        write_json(scratch / "fit.json", "fitted-lf", record)
    return folder / state


def _examples(
    doc_ids: Sequence[str], teachers: Sequence[str], corpus: StoredCorpus, store: VoteStore
) -> list[Example]:
    docs = sorted(corpus.get(doc_ids), key=lambda doc: doc.id)
    shards = sorted({corpus.entries[doc_id].shard for doc_id in doc_ids})
    wanted = pa.array(doc_ids)
    batch = BatchVotes(docs)
    for name in teachers:
        tables = (store.table(name, shard) for shard in shards)
        drawn = pa.concat_tables(
            table.filter(pc.is_in(table["doc_id"], wanted)) for table in tables
        )
        by_document = from_table(drawn)
        batch[name] = [by_document.get(doc.id) for doc in docs]
    return list(map(Example, docs, batch.candidates(teachers)))
