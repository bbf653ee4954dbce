"""`fit_label_model`: from the project's votes to its labels and per-CUI accuracies."""

import logging
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.compute as pc

from weaklink.corpus.shards import read_shard
from weaklink.errors import WeaklinkError
from weaklink.files.store import (
    NewerFormatError,
    atomic_folder,
    content_digest,
    digest,
    read_table_pieces,
    table_writer,
    write_json,
    write_table,
)
from weaklink.label_model import labels as label_table
from weaklink.label_model.accuracies import accuracy_table, tally
from weaklink.label_model.evidence import Voter
from weaklink.label_model.model import LabelModel
from weaklink.label_model.supervision import Supervision
from weaklink.labeling.apply import Applied
from weaklink.parallel import Pool
from weaklink.progress import progress
from weaklink.project.answers import read_answers
from weaklink.project.applying import StoredVotes, apply_with
from weaklink.project.config import CONFIG_NAME
from weaklink.project.finishing import describe_labels
from weaklink.project.fit import (
    ACCURACIES,
    LABELS,
    PREVIOUS_LABELS,
    PREVIOUS_RECORD,
    RECORD,
    Fit,
    identities,
)
from weaklink.project.project import Project, ProjectLike
from weaklink.project.provenance import provenance
from weaklink.project.shipping import open_workers
from weaklink.text.claims import Attributes, Mention

logger = logging.getLogger(__name__)


def fit_label_model(
    project: ProjectLike = CONFIG_NAME, *, workers: int = 1, scheduler: str | None = None
) -> Fit:
    """Apply the LFs if need be, fit the label model, and store its labels and accuracies.

    If nothing has changed since the last fit, that fit is returned.
    """
    project = Project.open(project)
    with project.writing(), open_workers(project, workers, scheduler, [project.marker]) as pool:
        applied = apply_with(project, pool)
        votes = {name: run.digest for name, run in applied.runs.items()}
        voters = [Voter.of(node) for node in project.graph.nodes.values()]
        files = dict(sorted(item for run in applied.runs.values() for item in run.files.items()))
        states = {name: folder.name for name, folder in applied.states.items()}
        inputs = (
            identities(project),
            project.corpus.digest,
            project.corpus.layout,
            list(votes.items()),
            states,
            files,
        )
        key = digest(inputs, voters, version("weaklink"), _own_code())
        if not _is_stored(project, key):
            _fit(project, voters, applied, pool, {"key": key, "files": files})
        return Fit(project, applied.ran)


def _own_code() -> list[str]:
    stages = (Path(__file__).parents[1] / stage for stage in ("label_model", "assertion"))
    return [content_digest(file) for stage in stages for file in sorted(stage.glob("*.*"))]


def _checksums(folder: Path) -> dict[str, str]:
    return {e.name: content_digest(e) for e in sorted(folder.iterdir()) if e.name != RECORD}


def _is_stored(project: Project, key: str) -> bool:
    try:
        fit = Fit(project)
    except NewerFormatError:
        raise
    except WeaklinkError:
        return False
    return fit.record["key"] == key and fit.record["checksums"] == _checksums(fit.folder)


def _fit(
    project: Project, voters: list[Voter], applied: Applied, pool: Pool, inputs: dict[str, object]
) -> None:
    settings = project.config.label_model
    model = LabelModel(
        voters,
        project.vocabulary,
        threshold=settings.threshold,
        per_cui=settings.per_cui,
        dependencies=settings.dependencies,
    )
    supervision = Supervision(_gold(project), read_answers(project))
    with progress("Fitting the label model"):
        model.fit(StoredVotes(project, list(applied.runs)), supervision)
    on_gold = [name for name, node in project.graph.nodes.items() if node.lf.uses_gold]
    of_lfs = [f"Not label-free: LF `{name}` learned from gold." for name in on_gold]

    with atomic_folder(project.label_model_folder) as folder:
        model.save(folder)
        counts = _write_labels(project, model, folder, pool)
        states = {n: f"lfs/{quote(n, safe='')}/{s.name}" for n, s in applied.states.items()}
        for name, state in applied.states.items():
            shutil.copytree(state, folder / states[name])
        with suppress(WeaklinkError):  # there is no last fit, or it is damaged
            _keep_last_fit(Fit(project), folder)
        record = {
            **inputs,
            **provenance(project),
            **counts,
            "identities": identities(project),
            "states": states,
            "notes": model.notes_ + of_lfs,
            "disclosures": supervision.notes() + of_lfs,
            "layout": project.corpus.layout,
            "gold_documents": sorted(supervision.gold),
            "lfs": {name: vars(run) for name, run in applied.runs.items()},
            "checksums": _checksums(folder),
        }
        write_json(folder / RECORD, "fit", record)


def _keep_last_fit(last: Fit, folder: Path) -> None:
    """Copy a fit's record and labels for the report, but for labels that quote a deleted note."""
    present = pa.array(list(last.project.corpus.entries))
    with table_writer(folder / PREVIOUS_LABELS, "labels", label_table.SCHEMA) as writer:
        for piece in read_table_pieces(last.labels_path, "labels"):
            writer.write_table(piece.filter(pc.is_in(piece["doc_id"], present)))
    shutil.copy(last.folder / RECORD, folder / PREVIOUS_RECORD)


def _gold(project: Project) -> dict[str, list[Mention]]:
    """Return the mentions of the corpus's documents that `label_model.gold` covers."""
    settings = project.config.label_model
    if not settings.gold:
        return {}
    from weaklink.project.gold import gold_by_document

    return gold_by_document(project, settings.gold, settings.gold_types)


def _write_labels(project: Project, model: LabelModel, folder: Path, pool: Pool) -> dict[str, int]:
    corpus, counts = project.corpus, Counter({"candidates": 0, "accepted": 0})
    results = pool.map(partial(_label_shard, project, folder), corpus.shards)

    def tallies() -> Iterator[pa.Table]:
        with (
            table_writer(folder / LABELS, "labels", label_table.SCHEMA) as writer,
            progress("Writing labels", len(corpus.shards)) as advance,
        ):
            for labels, cells in results:
                writer.write_table(labels)
                counts.update(
                    candidates=len(labels), accepted=int(labels["accepted"].to_numpy().sum())
                )
                advance(1)
                yield cells

    write_table(folder / ACCURACIES, "accuracies", accuracy_table(model, tallies()))
    return {"documents": len(corpus), **counts}


_load_once = lru_cache(maxsize=1)(LabelModel.load)  # sending it with each shard would cost more


def _label_shard(project: Project, folder: Path, shard: str) -> tuple[pa.Table, pa.Table]:
    model = _load_once(folder, project.vocabulary)
    docs = read_shard(project.output / "corpus", shard)
    doc_ids = [doc.id for doc in docs]
    evidence = model.evidence(
        project.vote_store.votes([v.name for v in model.voters], shard, doc_ids)
    )
    labels = model.label(evidence)
    described = [m for own in describe_labels(docs, labels, project.vocabulary) for m in own]
    columns = {name: labels[name] for name in labels.column_names}
    columns["semantic_type"] = [mention.semantic_type for mention in described]
    for at, name in enumerate(Attributes._fields):
        columns[name] = [mention.attributes[at] for mention in described]
    return pa.table(columns, label_table.SCHEMA), tally(evidence, labels["probability"].to_numpy())
