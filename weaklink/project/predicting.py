"""`predict` and `export`: a model's mentions in new text, and the labels, in any format."""

import logging
import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from weaklink.corpus import output_format, read_corpus, write_mentions
from weaklink.corpus.shards import batches
from weaklink.errors import ConfigError, InputError
from weaklink.files.remote import delivered, fetched, local_form
from weaklink.files.tables import read_rows
from weaklink.files.text import EncodingError
from weaklink.parallel import Pool
from weaklink.progress import progress
from weaklink.project.config import CONFIG_NAME
from weaklink.project.finishing import by_document, describe, reshape, span_form
from weaklink.project.fit import Fit
from weaklink.project.models import Predictor, open_predictor, stored_records
from weaklink.project.project import Project, ProjectLike
from weaklink.project.shipping import open_workers
from weaklink.project.trained import is_end_model
from weaklink.text.claims import Mention
from weaklink.text.document import Document

logger = logging.getLogger(__name__)

Level = Literal["mention", "document"]
#: A file or folder of notes, several, or documents.
Notes = str | PathLike[str] | Iterable[str | PathLike[str]] | Iterable[Document]
Annotated = tuple[Document, Sequence[Mention]]


def annotate(
    notes: Notes,
    model: str = "label-model",
    project: ProjectLike = CONFIG_NAME,
    *,
    encoding: str | None = None,
    level: Level = "mention",
    rejected: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
) -> Iterator[Annotated]:
    """Yield each document with a model's mentions in it, as a stream.

    Parameters
    ----------
    notes
        Paths or fsspec URLs of notes in any corpus format, or `Document`s.
    model
        `label-model`, `majority-vote`, `union`, `lf:NAME`, or a trained end model.
    encoding
        Of the notes' files. By default, the corpus's.
    level
        With `document`, a mention for each CUI and clinical context, without a span.
    rejected
        Whether to include the candidates that the model does not accept.
    workers, scheduler
        The number of processes to use here, or the address of a Dask cluster's scheduler.
    """
    project = Project.open(project)
    predictor = _predictor(project, model)
    for note in predictor.notes:
        logger.warning("%s", note)
    pool = open_workers(project, workers, scheduler, stored_records(project, model, predictor))
    return _annotate(project, _documents(notes, project, encoding), model, level, rejected, pool)


def _annotate(
    project: Project,
    docs: Iterable[Document],
    model: str,
    level: Level,
    rejected: bool,
    workers: AbstractContextManager[Pool],
) -> Iterator[Annotated]:
    task = partial(_predict_batch, project, model, level, rejected)
    waiting: deque[list[Document]] = deque()

    def sent() -> Iterator[list[Document]]:
        for batch in batches(docs):
            waiting.append(batch)
            yield batch

    with workers as pool, progress(f"Predicting with {model}") as advance:
        for found in pool.map(task, sent()):
            yield from zip(waiting.popleft(), found, strict=True)
            advance(len(found))


@lru_cache(maxsize=1)
def _predictor(project: Project, model: str) -> Predictor:
    return open_predictor(project, model)


@lru_cache(maxsize=1)
def _form(project: Project) -> str:
    return span_form(project.config)


def _predict_batch(
    project: Project, model: str, level: Level, rejected: bool, docs: list[Document]
) -> list[Sequence[Mention]]:
    docs = [replace(doc) for doc in docs]  # the caller's own would keep their tokens for good
    found = _predictor(project, model).predict(docs, rejected=rejected)
    if not is_end_model(project, model):  # which describes its own
        found = [*map(partial(describe, vocabulary=project.vocabulary), docs, found)]
    return [_shaped(project, mentions, level, rejected) for mentions in found]


def _shaped(
    project: Project, mentions: list[Mention], level: Level, rejected: bool
) -> Sequence[Mention]:
    if level == "document":
        return by_document(mentions)
    if all(len(mention.spans) < 2 for mention in mentions):
        return mentions
    form = _form(project)
    # A rejected candidate must not widen the accepted mentions that it overlaps.
    return reshape(mentions, "covering" if rejected and form == "composite" else form)


def _documents(notes: Notes, project: Project, encoding: str | None) -> Iterator[Document]:
    options = project.config.corpus.for_other_notes
    if encoding:
        options = options.model_copy(update={"encoding": encoding})
    items = iter([notes] if isinstance(notes, str | PathLike | Document) else notes)
    for first in items:
        if isinstance(first, Document):
            yield first
            yield from items  # type: ignore[misc]
        else:
            with ExitStack() as copies:
                paths = [
                    copies.enter_context(fetched(path)) for path in map(_a_path, (first, *items))
                ]
                try:
                    yield from read_corpus(paths, options)
                except EncodingError as error:
                    fix = "For these notes, `--encoding` sets it; by default it is the corpus's."
                    raise EncodingError(error.path, f"{error.problem} {fix}", error.line) from None


def _a_path(notes: Any) -> str | PathLike[str]:
    """Refuse text where a path belongs, without repeating it."""
    if len(str(notes).split()) > 1 and "://" not in str(notes) and not os.path.exists(notes):  # noqa: PTH110
        raise ConfigError(
            "a path of notes does not exist. It is not shown, as it may be a note's text. "
            "For text, use `weaklink explain`, or give `weaklink.annotate` a `Document`."
        )
    return notes


def predict(
    notes: Notes,
    model: str,
    output: str | PathLike[str],
    project: ProjectLike = CONFIG_NAME,
    *,
    format: str | None = None,
    encoding: str | None = None,
    level: Level = "mention",
    rejected: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
) -> int:
    """Write what `annotate` finds to `output`, and return the number of mentions.

    `output` is a path or an fsspec URL. The format follows its suffix unless `format` names one.
    """
    project = Project.open(project)
    if isinstance(notes, str | PathLike | list | tuple):
        given = [notes] if isinstance(notes, str | PathLike) else notes
        named = [local_form(_a_path(path)) for path in given if not isinstance(path, Document)]
        protect_inputs(local_form(output), project, named)
    _check_output(local_form(output), format, rejected)
    found = annotate(
        notes,
        model,
        project,
        encoding=encoding,
        level=level,
        rejected=rejected,
        workers=workers,
        scheduler=scheduler,
    )
    with delivered(output) as path:
        written = write_mentions(path, found, format, project.vocabulary.name)
    if not written and (lf := model.removeprefix("lf:")) != model:
        logger.warning(
            "LF `%s` voted for no mention. Its vetoes, if it cast any, are not predictions: "
            "`weaklink lf try %s` shows them, and `--model label-model` applies them.",
            lf,
            lf,
        )
    return written


def export(
    output: str | PathLike[str],
    project: ProjectLike = CONFIG_NAME,
    *,
    format: str | None = None,
    level: Level = "mention",
    rejected: bool = False,
) -> int:
    """Write the label model's labels for the corpus to `output`, and return their number."""
    project = Project.open(project)
    protect_inputs(Path(output), project, [])
    _check_output(Path(output), format, rejected)
    fit = Fit(project)
    fit.require_current()
    for note in fit.disclosures:
        logger.warning("%s", note)
    labeled = fit.labeled_documents(rejected=rejected)
    shaped = ((doc, _shaped(project, mentions, level, rejected)) for doc, mentions in labeled)
    return write_mentions(Path(output), shaped, format, project.vocabulary.name)


def _check_output(output: Path, format: str | None, rejected: bool) -> None:
    """Refuse a format that would pass rejects off as labels, and a sheet such as a review's."""
    if output_format(output, format) not in ("jsonl", "parquet", "csv") and rejected:
        raise ConfigError(
            "rejected candidates need their probabilities. Use jsonl, parquet or csv."
        )
    if (
        output.suffix.lower() in (".csv", ".tsv", ".xlsx")
        and output.is_file()
        and output.stat().st_size
    ):
        try:
            next(
                read_rows(output, {"ours": ["probability", "note_nlp_id"]}, required=["ours"]), None
            )
        except InputError:
            raise InputError(
                output, "this sheet holds something else. Name another output."
            ) from None


def protect_inputs(output: Path, project: Project, notes: list[Path]) -> None:
    """Refuse an output that is, or lies in, one of these notes or of the project's inputs."""
    for source in (*notes, *project.inputs()):
        if output.resolve().is_relative_to(source.resolve()):
            raise InputError(
                output, f"this would write over or into the input {source}. Name another output."
            )
