"""`train`: from a project's labels to a saved end model."""

import logging
import shutil
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from weaklink import end_models
from weaklink.end_models.embeddings import Embeddings
from weaklink.end_models.examples import Labeled
from weaklink.end_models.model import RECORD, EndModel, load_model
from weaklink.end_models.settings import Settings
from weaklink.end_models.stored import read_record
from weaklink.errors import ConfigError, InputError, WeaklinkError
from weaklink.files.store import content_digest, digest
from weaklink.label_model.combiner import Union
from weaklink.label_model.evidence import Voter
from weaklink.label_model.labels import to_mentions
from weaklink.project.applying import StoredVotes
from weaklink.project.config import CONFIG_NAME
from weaklink.project.fit import Fit
from weaklink.project.fitting import fit_label_model
from weaklink.project.gold import gold_by_document
from weaklink.project.models import BASELINES
from weaklink.project.predicting import protect_inputs
from weaklink.project.project import Project, ProjectLike
from weaklink.project.provenance import provenance
from weaklink.project.trained import configured, inputs_of, open_trained, prediction_settings
from weaklink.text.claims import Mention
from weaklink.text.document import Document

logger = logging.getLogger(__name__)


def train(name: str, project: ProjectLike = CONFIG_NAME, *, workers: int = 1) -> EndModel:
    """Train an end model and save it in the project, fitting the label model first if need be.

    An interrupted training goes on from its last epoch. If nothing has changed since the last
    training, that model is returned.

    Parameters
    ----------
    name
        `logreg`, `mlp`, `cnn`, `linker`, or a name under `end_models` in the config.
    """
    project = Project.open(project)
    model = configured(project, name)
    settings = model.settings
    with project.writing():
        if not settings.gold_only:
            fit_label_model(project, workers=workers)
        project.sync_corpus()
        inputs = inputs_of(project, model)
        key = digest(inputs, version("weaklink"), _own_code())
        folder, checkpoints = project.model_folder(name), project.output / "checkpoints" / name
        if stored := _stored(project, folder, key, prediction_settings(settings)):
            logger.info("`%s` is up to date.", name)
            if read_record(folder, RECORD)["settings"] != stored.settings.model_dump(mode="json"):
                stored.save(folder)  # so that a copy has the new threshold or variant too
            return stored
        for other in set(checkpoints.glob("*")) - {checkpoints / key}:
            shutil.rmtree(other)
        try:
            model.fit(_labeled(project, settings), project.vocabulary, checkpoints / key)
        finally:  # the notes' sentences, which a rerun writes again
            shutil.rmtree(checkpoints / key / "examples", ignore_errors=True)
        model.notes = _notes(project, name, settings)
        model.record |= _provenance(project) | {"key": key, "inputs": inputs}
        model.save(folder)
        shutil.rmtree(checkpoints)
    return model


def embeddings(
    name: str, project: ProjectLike = CONFIG_NAME, *, output: str | PathLike[str] | None = None
) -> Embeddings:
    """Return a trained model's word and concept vectors, and write them to any `output`."""
    project = Project.open(project)
    model = open_trained(project, name)
    for note in model.notes:
        logger.warning("%s", note)
    learned = Embeddings(model, project.vocabulary)
    if output:
        protect_inputs(Path(output), project, [])
        learned.write(output)
    return learned


def _own_code() -> list[str]:
    return [content_digest(file) for file in sorted(Path(end_models.__file__).parent.rglob("*.py"))]


def _stored(
    project: Project, folder: Path, key: str, settings: Mapping[str, Any]
) -> EndModel | None:
    try:
        model = load_model(folder, project.vocabulary, **settings)
    except WeaklinkError:
        return None
    return model if model.record.get("key") == key else None


def _labeled(project: Project, settings: Settings) -> Iterator[Labeled]:
    """Yield the corpus with the teacher's labels, or with the gold where there is any."""
    paths = [project.root / path for path in settings.gold]
    gold = gold_by_document(project, paths, settings.gold_types) if paths else {}
    if paths and not gold:
        problem = "none of its documents is in the corpus. Add their text to `corpus.paths`."
        raise InputError(paths[0], problem)
    yield from (Labeled(doc, gold[doc.id], True) for doc in project.corpus.get(gold))
    if settings.gold_only:
        return
    if settings.labels == "label-model":
        taught = Fit(project).labeled_documents(rejected=True)
    else:
        taught = _voted(project, settings.labels)
    yield from (Labeled(doc, mentions) for doc, mentions in taught if doc.id not in gold)


def _voted(project: Project, teacher: str) -> Iterator[tuple[Document, list[Mention]]]:
    """Yield the corpus with the yes or no of a baseline or of one LF, from the stored votes."""
    nodes = project.graph.nodes
    lfs = list(nodes) if teacher in BASELINES else [teacher.removeprefix("lf:")]
    if lfs[0] not in nodes:
        raise ConfigError(f"`labels`: there is no LF `{lfs[0]}`. Use one of {', '.join(nodes)}.")
    voters = [Voter.of(nodes[name]) for name in lfs]
    combiner = BASELINES.get(teacher, Union)(voters, project.vocabulary)
    for shard, votes in zip(project.corpus.shards, StoredVotes(project, lfs), strict=True):
        docs, labels = project.corpus.read(shard), combiner.label(votes)
        found = to_mentions(labels.filter(labels["accepted"]), [doc.id for doc in docs])
        for doc, mentions in zip(docs, found, strict=True):
            yield doc, [mention._replace(probability=1.0) for mention in mentions]


def _notes(project: Project, name: str, settings: Settings) -> list[str]:
    taught = [] if settings.gold_only else Fit(project).disclosures
    return taught + [f"Not label-free: `{name}` learned from gold."] * bool(settings.gold)


def _provenance(project: Project) -> dict[str, Any]:
    """Describe the run. A model travels, and a config may quote notes, so it goes as a hash."""
    described = provenance(project)
    chosen = project.config.vocabulary
    options = chosen.model_dump(mode="json", exclude_defaults=True, exclude={"paths", "cuis"})
    source = [path.name for path in chosen.paths]
    source += [f"{name}={value!r}" for name, value in options.items()]
    source += ["your `cuis`"] * bool(chosen.cuis)
    return described | {
        "config": digest(described["config"]),
        "vocabulary_source": ", ".join(source),
    }
