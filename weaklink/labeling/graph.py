"""A project's LFs as a graph: who reads whose candidates, and who learns from whom."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from os.path import normpath
from pathlib import Path

import pyarrow as pa

from weaklink.errors import ConfigError
from weaklink.files.store import content_digest, digest
from weaklink.labeling.candidate import BatchVotes
from weaklink.labeling.casting import DEFAULT_TIME_LIMIT, Cast, Caster
from weaklink.labeling.fingerprint import Fingerprint, fingerprint
from weaklink.labeling.function import Fitted, Judge, LabelingFunction
from weaklink.labeling.user_code import watching_reads
from weaklink.labeling.vote_store import files_unchanged
from weaklink.labeling.votes import SCHEMA, Votes, to_table
from weaklink.text.claims import Vote
from weaklink.text.document import Document
from weaklink.vocabulary.vocabulary import Vocabulary

#: The folder that holds each fitted LF's state.
States = Mapping[str, Path]


class Node:
    """One LF in the graph."""

    def __init__(self, lf: LabelingFunction, graph: "Graph") -> None:
        self.lf, self.name, self._graph = lf, lf.name, graph
        self.files_read: set[str] = set()
        self._casters: dict[Path | None, Caster] = {}

    @cached_property
    def fingerprint(self) -> Fingerprint:
        """Hashes of the LF's code, settings and resources."""
        return fingerprint(self.lf, self._graph.read_on_import)

    @cached_property
    def key(self) -> str:
        """Changes whenever the LF's votes on the same text and candidates could."""
        return digest(*self.fingerprint[:2], self._graph.vocabulary.digest, self._name_matchers)

    @cached_property
    def reads(self) -> list[str]:
        """The LFs whose candidates it reviews."""
        if not isinstance(self.lf, Judge):
            return []
        if self.lf.reads:
            return self._named("reads")
        return [name for name, node in self._graph.nodes.items() if node.proposes]

    @property
    def _name_matchers(self) -> list[str]:
        return [name for name in self.reads if self._graph.nodes[name].lf.matches_names]

    @cached_property
    def teachers(self) -> list[str]:
        """The LFs that it learns from."""
        return self._named("learns_from") if isinstance(self.lf, Fitted) else []

    @property
    def proposes(self) -> bool:
        """Whether its votes can make new candidates."""
        return not isinstance(self.lf, Judge) or bool(self.lf.reads)

    def _named(self, setting: str) -> list[str]:
        names, nodes = getattr(self.lf, setting), self._graph.nodes
        found = [n for name in names for n in nodes if name in (n, n.partition(".")[0])]
        for name in names if setting in self.lf.model_fields_set else ():
            if not any(name in (n, n.partition(".")[0]) for n in found):
                raise ConfigError(
                    f"`{setting}` of LF `{self.name}` names `{name}`, which is not one of the "
                    f"project's LFs: {', '.join(nodes)}."
                )
        return found

    def cast(self, batch: BatchVotes, states: States) -> Cast:
        """Run the LF on a batch that has the votes of the LFs that it reads, and add its own."""
        state = states.get(self.name)
        if state not in self._casters:
            lf = self.lf.fitted(state) if isinstance(self.lf, Fitted) and state else self.lf
            lf = lf.among(self._name_matchers) if isinstance(lf, Judge) else lf
            self._casters = {state: Caster(lf, self._graph.time_limit)}
        alters = isinstance(self.lf, Judge) and self.lf.alters_candidates
        candidates = (batch.unshared() if alters else batch).candidates(self.reads)
        with self.watched():
            cast = self._casters[state].cast(batch.docs, candidates)
        batch[self.name] = cast.votes
        return cast

    def file_hashes(self) -> dict[str, str]:
        """Hash the files that it has read, by paths that survive moving the project."""
        root, files = self._graph.root, sorted(Path(normpath(name)) for name in self.files_read)
        return {
            str(file.relative_to(root) if file.is_relative_to(root) else file): content_digest(file)
            for file in files
        }

    def files_unchanged(self, hashes: Mapping[str, str]) -> bool:
        """Say whether each file is as `file_hashes` once found it."""
        return files_unchanged(self._graph.root, hashes)

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Add to `files_read` the files that the user's code in the block depends on."""
        if not self.fingerprint.is_user_code:
            yield
            return
        # This hashes every LF before the block can fill a cache that another LF shares.
        own, nodes = self.fingerprint.caches, self._graph.nodes.values()
        sharing = [node for node in nodes if node.fingerprint.caches & own]
        with watching_reads(self.files_read):
            yield
        self.files_read.update(*(node.files_read for node in sharing))


class Graph:
    """LFs that are ready to run together, each after those that it depends on."""

    def __init__(
        self,
        lfs: Iterable[LabelingFunction],
        vocabulary: Vocabulary,
        *,
        time_limit: float = DEFAULT_TIME_LIMIT,
        read_on_import: Mapping[str, set[str]] | None = None,
        root: Path = Path(),
    ) -> None:
        self.vocabulary, self.time_limit, self.root = vocabulary, time_limit, root
        self.read_on_import = read_on_import or {}
        self.nodes: dict[str, Node] = {}
        for lf in (voter for entry in lfs for voter in entry.using(vocabulary).expand()):
            if lf.name.lower() in map(str.lower, self.nodes):
                raise ConfigError(f"two LFs are called `{lf.name}`. Rename one of them.")
            self.nodes[lf.name] = Node(lf.using(vocabulary), self)
        needs = {name: node.reads + node.teachers for name, node in self.nodes.items()}
        try:
            self.order = [self.nodes[name] for name in TopologicalSorter(needs).static_order()]
        except CycleError as error:
            raise ConfigError(
                f"these LFs wait for each other: {' -> '.join(error.args[1])}. "
                "Change `reads` or `learns_from` of one of them."
            ) from None

    def upstream(self, names: Collection[str]) -> list[Node]:
        """Return these LFs and all whose candidates they read, in running order."""
        wanted = set(names)
        for node in reversed(self.order):
            if node.name in wanted:
                wanted.update(node.reads)
        return [node for node in self.order if node.name in wanted]

    def cast(
        self, docs: Sequence[Document], states: States, names: Collection[str] | None = None
    ) -> dict[str, Sequence[list[Vote] | None]]:
        """Run LFs, by default all, on documents, with no cache. Return their votes by LF."""
        batch = BatchVotes(docs)
        for node in self.order if names is None else self.upstream(names):
            node.cast(batch, states)
        return dict(batch)

    def votes(self, docs: Sequence[Document], states: States) -> Votes:
        """Run all LFs on documents, with no cache. Return their votes as a table."""
        cast = self.cast(docs, states)
        tables = [SCHEMA.empty_table(), *(to_table(lf, docs, cast[lf]) for lf in self.nodes)]
        skipped = {lf: skipped_ids(docs, votes) for lf, votes in cast.items()}
        return Votes(pa.concat_tables(tables), [doc.id for doc in docs], skipped)


def skipped_ids(docs: Sequence[Document], votes: Sequence[list[Vote] | None]) -> list[str]:
    """Return the ids of the documents on which an LF did not run."""
    return [doc.id for doc, cast in zip(docs, votes, strict=True) if cast is None]
