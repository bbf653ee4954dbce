"""`try_lf`: one LF on a sample, beside the others, without refitting anything."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from weaklink.corpus.shards import batches
from weaklink.errors import ConfigError, WeaklinkError
from weaklink.label_model.evidence import Evidence, Voter
from weaklink.labeling import registry
from weaklink.labeling.apply import apply_frozen
from weaklink.labeling.function import Fitted
from weaklink.labeling.graph import States, skipped_ids
from weaklink.labeling.votes import Votes, to_table
from weaklink.parallel import Pool
from weaklink.plurals import counted
from weaklink.project.applying import apply_with
from weaklink.project.config import CONFIG_NAME
from weaklink.project.fit import Fit
from weaklink.project.project import Project, ProjectLike
from weaklink.reports.conflicts import FIRM, Conflicts, both
from weaklink.reports.gold import CheckedVotes, Gold, GoldPaths, open_gold
from weaklink.reports.labeled import worded
from weaklink.reports.scenes import in_context

DEFAULT_SAMPLE = 2_000_000


@dataclass(frozen=True, repr=False, eq=False)
class Trial:
    """What an LF does on a sample.

    Attributes
    ----------
    cast
        How many votes it cast on the sample's `documents`.
    votes
        A row for each candidate that it is for or against, with its `context`, whether the vote
        is `unique` to this LF, and the LFs that it is `contradicted_by`.
    others
        For each other LF, how many of those votes it `agrees` with and `contradicts`.
    gold
        Its `precision` and `recall` on so many annotated `documents`, if there is gold.
    """

    name: str
    documents: int
    cast: int
    votes: pd.DataFrame
    others: pd.DataFrame
    gold: dict[str, float] | None

    def __repr__(self) -> str:
        votes, documents = counted(self.cast, "vote"), counted(self.documents, "document")
        return f"Trial({self.name!r}, {votes} on {documents})"

    def wordings(self) -> pd.DataFrame:
        """Return `votes` by wording and CUI, the commonest first, each with one context."""
        groups = self.votes.groupby(["vote", "wording", "cui", "name"], sort=False)
        table = groups.agg(
            count=("unique", "size"),
            unique=("unique", "sum"),
            contradicted_by=("contradicted_by", lambda own: sorted({*chain(*own)})),
            context=("context", "first"),
        )
        return table.reset_index().sort_values("count", ascending=False, kind="stable")


def try_lf(
    lf: Any,
    project: ProjectLike = CONFIG_NAME,
    *,
    gold: GoldPaths = None,
    characters: int = DEFAULT_SAMPLE,
) -> Trial:
    """Run an LF on a sample of about so many characters, drawn from across the corpus.

    `lf` is an LF or its name. It need not be in the config yet, or enabled there.
    """
    project, name = _with(lf, Project.open(project))
    with project.writing():
        names, states = _runnable(project, name)
        corpus, store = project.corpus, project.vote_store
        total = sum(entry.characters for entry in corpus.entries.values())
        step = max(1, round(total / max(characters, 1)))
        shards = dict(list(corpus.shards.items())[::step])
        store.prune(corpus.shards)
        apply_frozen(project.get_graph, names, corpus.folder, shards, store, states, Pool())

        voters, own = [Voter.of(project.graph.nodes[n]) for n in names], names.index(name)
        rows, counts = [], np.zeros((2, len(names)), int)
        for shard, doc_ids in shards.items():
            evidence = Evidence(store.votes(names, shard, doc_ids), voters, project.vocabulary)
            conflicts, sides = Conflicts(evidence), (evidence.stance > 0, evidence.stance < 0)
            counts[0] += sum(both(side, side)[own] for side in sides)
            counts[1] += conflicts.pairs()[own]
            texts = {doc.id: doc.text for doc in corpus.read(shard)}
            rows.append(_votes(evidence, conflicts, own, texts))
        votes = pd.concat(rows, ignore_index=True)
        votes.insert(5, "name", [project.vocabulary.name(cui) or "" for cui in votes["cui"]])
        others = pd.DataFrame(counts.T, pd.Index(names, name="lf"), ["agrees", "contradicts"])
        annotated = open_gold(project, gold)
        return Trial(
            name,
            sum(map(len, shards.values())),
            sum(store.stamp(name, shard).votes for shard in shards),
            votes,
            others[others.any(axis=1)].drop(name, errors="ignore"),
            _on_gold(project, name, states, annotated) if annotated else None,
        )


def _with(lf: Any, project: Project) -> tuple[Project, str]:
    """Return the project with this LF in it, and the LF's name."""
    lfs, name = project.lfs, lf
    if not isinstance(lf, str):
        lfs, name = (*lfs, lf), registry.as_lf(lf).name
    enabled = {f"labeling_functions.{name.partition('.')[0]}.enabled": True}
    project = Project(project.path, lfs=lfs, overrides=project.overrides | enabled)
    if name not in project.graph.nodes:
        raise ConfigError(f"name one of the project's LFs: {', '.join(project.graph.nodes)}.")
    return project, name


def _runnable(project: Project, name: str) -> tuple[list[str], States]:
    """Return the LFs that can vote without any being fitted, unless this one needs that."""
    graph, states = project.graph, {}
    with suppress(WeaklinkError):
        changed = (fit := Fit(project)).changes()
        states = {lf: state for lf, state in fit.states.items() if f"LF `{lf}`" not in changed}
    names = [
        lf
        for lf in graph.nodes
        if all(n.name in states for n in graph.upstream([lf]) if isinstance(n.lf, Fitted))
    ]
    if name not in names:
        return list(graph.nodes), apply_with(project, Pool()).states
    project.sync_corpus()
    return names, states


def _votes(
    evidence: Evidence, conflicts: Conflicts, own: int, texts: dict[str, str]
) -> pd.DataFrame:
    stance, names = evidence.stance, np.array([voter.name for voter in evidence.voters])
    rows, against = np.flatnonzero(stance[:, own]), conflicts.against
    backs = stance[:, own] > 0
    rivals = (against["boundary"] | against["cui"]) & (evidence.proposal[:, [own]] > 0)
    opposed = np.where(backs[:, None], rivals | (stance <= -FIRM), evidence.proposal > 0)
    alike = np.where(backs[:, None], evidence.proposal > 0, stance <= -FIRM)
    opposed[:, own] = alike[:, own] = False
    frame = worded(evidence.candidates.take(rows))
    places = zip(frame["doc_id"], frame["start"], frame["end"], strict=True)
    return frame.assign(
        vote=np.where(backs[rows], "for", "against"),
        score=np.abs(stance[rows, own]).astype(float).round(3),
        unique=~alike[rows].any(axis=1),
        contradicted_by=pd.Series([names[row].tolist() for row in opposed[rows]], dtype=object),
        context=[in_context(texts[doc_id], start, end) for doc_id, start, end in places],
    )


def _on_gold(project: Project, name: str, states: States, gold: Gold) -> dict[str, float]:
    nodes = project.graph.upstream([name])
    checked = CheckedVotes(gold, [node.name for node in nodes])
    for docs in batches(chain(project.corpus.get(gold.inside), gold.outside)):
        cast = project.graph.cast(docs, states, [name])
        table = pa.concat_tables(to_table(lf, docs, votes) for lf, votes in cast.items())
        skipped = {lf: skipped_ids(docs, votes) for lf, votes in cast.items()}
        votes = Votes(table, [doc.id for doc in docs], skipped)
        checked.add(Evidence(votes, list(map(Voter.of, nodes)), project.vocabulary))
    return {"documents": len(gold.mentions), **checked.by_lf().loc[name].to_dict()}
