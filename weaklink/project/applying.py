"""`apply`: run the project's LFs over its corpus."""

import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING

from weaklink.labeling.apply import Applied, LFRun, apply_graph
from weaklink.labeling.votes import Votes
from weaklink.parallel import Pool
from weaklink.plurals import counted
from weaklink.project.config import CONFIG_NAME
from weaklink.project.project import Project, ProjectLike
from weaklink.project.shipping import open_workers

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)


def apply(
    project: ProjectLike = CONFIG_NAME, *, workers: int = 1, scheduler: str | None = None
) -> Applied:
    """Run the LFs whose code, settings, resources or documents have changed, and store the votes.

    They run in `workers` processes here, or on the Dask cluster whose `scheduler` has this address.
    """
    project = Project.open(project)
    with project.writing(), open_workers(project, workers, scheduler, [project.marker]) as pool:
        return apply_with(project, pool)


def apply_with(project: Project, pool: Pool) -> Applied:
    """Do what `apply` does, for a caller that holds the project's lock and a pool."""
    project.get_graph()  # a mistake in an LF shows before a large corpus is read
    corpus = project.sync_corpus()
    applied = apply_graph(
        project.get_graph, corpus, project.vote_store, project.output / "fitted", pool
    )
    for name, run in applied.runs.items():
        for warning in _warnings(
            run, len(corpus), project.graph.nodes[name].fingerprint.is_user_code
        ):
            logger.warning("LF `%s` %s", name, warning)
    return applied


def _warnings(run: LFRun, documents: int, is_user_code: bool) -> Iterator[str]:
    if run.documents_skipped:
        yield f"did not run on {run.documents_skipped} of {counted(documents, 'document')}."
    for dropped, why in (
        (run.unknown_cuis, "the vocabulary lacks"),
        (run.filtered_cuis, "the vocabulary's filters leave out"),
    ):
        if dropped:
            counts = f"{counted(dropped.total(), 'vote')} for {counted(len(dropped), 'CUI')}"
            yield f"cast {counts} that {why}. They are not used."
    if not run.votes and is_user_code:
        yield "never fires on this corpus. `weaklink lf try` shows what an LF does."


class StoredVotes:
    """The stored votes of some LFs, a shard at a time. It can be gone through more than once."""

    def __init__(self, project: Project, lfs: list[str]) -> None:
        self.project, self.lfs = project, lfs

    def __iter__(self) -> Iterator[Votes]:
        for shard, doc_ids in self.project.corpus.shards.items():
            yield self.project.vote_store.votes(self.lfs, shard, doc_ids)


def read_votes(project: ProjectLike = CONFIG_NAME) -> "pd.DataFrame":
    """Return every LF's votes on the corpus as a DataFrame, applying the LFs first if need be."""
    import pyarrow as pa

    project = Project.open(project)
    with project.writing():
        lfs = list(apply_with(project, Pool()).runs)
        return pa.concat_tables(votes.table for votes in StoredVotes(project, lfs)).to_pandas()
