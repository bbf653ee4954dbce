"""A project's gold annotations: scoring against them, and pairing them with its corpus."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from weaklink import evaluation
from weaklink.corpus import CorpusOptions, read_annotations
from weaklink.corpus.detection import Paths, as_paths, find_sources, main_format
from weaklink.corpus.formats.records import Record, one_line
from weaklink.corpus.offsets import OffsetCheck
from weaklink.errors import ConfigError, InputError, shown_id
from weaklink.evaluation import Scores
from weaklink.evaluation.pairing import pair_ids
from weaklink.files.tables import read_rows
from weaklink.files.text import no_encoding_setting
from weaklink.plurals import counted
from weaklink.project.project import Project, ProjectLike
from weaklink.text.claims import Mention, bare_cui
from weaklink.text.document import Document
from weaklink.vocabulary.readers.table import read_id_list
from weaklink.vocabulary.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

PathName = str | PathLike[str]


def evaluate(
    gold: Paths,
    predictions: PathName | Iterable[Mention],
    project: ProjectLike | None = None,
    *,
    gold_types: Collection[str] | None = None,
    vocabulary: Vocabulary | None = None,
    within: Collection[str] = (),
    cuis: PathName | Collection[str] | None = None,
    synonyms: PathName | None = None,
    **options: Any,
) -> Scores:
    """Score predictions against gold. Every prediction counts, whatever its probability.

    Parameters
    ----------
    project
        Gives the vocabulary, whose merged ids then count as one, and the `evaluation` settings.
    gold_types
        The gold's classes to score, such as "Disease".
    vocabulary
        Stands in for the project's.
    within
        Score only the concepts of these semantic types or groups.
    cuis
        Score only these concepts, or those that this file lists.
    synonyms
        A table with the columns `cui` and `same_as`, of further ids that count as one.
    **options
        `protocol`, `types`, `by_type`, `bootstrap` and `seed`; see `docs/evaluation.md`.
    """
    golds = as_paths(gold)
    opened = None if project is None else Project.open(project)
    if opened:
        vocabulary = vocabulary or opened.vocabulary
        settings = opened.config.evaluation
        gold_types = settings.gold_types if gold_types is None else gold_types
        options["protocol"] = options.get("protocol") or settings.protocol
        options["options"] = _reading_options(opened)
    same_as = vocabulary.merged_ids() if vocabulary else {}
    with no_encoding_setting():
        if synonyms:
            same_as |= _read_synonyms(Path(synonyms))
        if isinstance(cuis, str | PathLike):
            cuis = read_id_list(Path(cuis), "utf-8")
    if within:
        if not vocabulary:
            raise ConfigError("scoring within types needs a vocabulary. Pass --vocabulary.")
        if not (typed := vocabulary.with_types(*within)):
            raise ConfigError("the vocabulary has no concept of those types. It may have no types.")
        cuis = typed if cuis is None else typed & {vocabulary.current(bare_cui(c)) for c in cuis}
    given = Path(predictions) if isinstance(predictions, str | PathLike) else predictions
    scores = evaluation.evaluate(
        golds, given, gold_types=gold_types or (), cuis=cuis, same_as=same_as, **options
    )
    if opened and (seen := _trained_on(opened, golds)):
        warning = (
            f"The gold labels of {seen} of these documents also trained a model or an LF of this "
            "project, so its scores here are too high. Score on other documents."
        )
        return replace(scores, warnings=[*scores.warnings, warning])
    return scores


def _read_synonyms(path: Path) -> dict[str, str]:
    columns = {"cui": ["cui", "id"], "same_as": ["same_as", "synonym"]}
    rows = (row for _, row in read_rows(path, columns, required=columns))
    pairs = ((bare_cui(row["cui"]), bare_cui(row["same_as"])) for row in rows)
    return {cui: other for cui, other in pairs if cui and other}


def _reading_options(project: Project) -> CorpusOptions:
    return CorpusOptions(encoding=project.config.corpus.encoding)


def _as_trained(project: Project) -> Project:
    """Return the project less the end models that have not been trained."""
    models, trained = project.config.end_models, Project.open(project)
    kept = {name: models[name] for name in models if project.model_folder(name).exists()}
    trained.config = project.config.model_copy(update={"end_models": kept})
    return trained


def _trained_on(project: Project, golds: list[Path]) -> int:
    """Count the gold's documents whose labels the project's config lets something learn from."""
    if not (used := [path for path in _as_trained(project).training_gold() if path.exists()]):
        return 0
    options = _reading_options(project)

    def names(path: Path) -> set[str]:
        sources = find_sources(path, options)
        if main_format(sources) == "text":  # with annotations that only an LF reads, such as .con
            return {Path(source.name).name for source in sources}
        return {Path(name).name for name in read_annotations(path, options).texts}

    trained, scored = ({name for path in paths for name in names(path)} for paths in (used, golds))
    return len(trained & scored)


class GoldFiles:
    """Files of annotations. `texts` has each document that they cover, with its text or else ""."""

    def __init__(self, project: Project, paths: Sequence[Path]) -> None:
        self.project, self.paths, self._options = project, paths, _reading_options(project)
        self.texts = read_annotations(paths, self._options).texts

    def mentions_in(
        self, docs: Iterable[Document], gold_ids: Mapping[str, str], gold_types: Collection[str]
    ) -> dict[str, list[Mention]]:
        """Return each document's mentions, after checking that their offsets are for its text.

        `gold_ids` maps a document's id to the one that these files call it by.
        """
        same_as, by_gold_id = self.project.vocabulary.merged_ids(), defaultdict(list)
        for mention in evaluation.read_gold(
            self.paths, gold_types=gold_types, same_as=same_as, options=self._options
        ):
            by_gold_id[mention.doc_id].append(mention)
        mentions, check = {}, OffsetCheck()
        for doc in docs:
            mentions[doc.id] = [m._replace(doc_id=doc.id) for m in by_gold_id[gold_ids[doc.id]]]
            if not (text := self.texts[gold_ids[doc.id]]):
                check.add(Record(self.paths[0], None, doc, mentions[doc.id]))
            elif one_line(text).rstrip() != one_line(doc.text).rstrip():
                problem = f"its text of document {shown_id(doc.id)} is not the note's"
                fix = "Annotate the note's own text."
                raise InputError(self.paths[0], f"{problem}, so no offset fits. {fix}")
        for warning in check.conclude():
            logger.warning("%s", warning)
        return mentions


def gold_by_document(
    project: Project, paths: Sequence[Path], gold_types: Collection[str] = ()
) -> dict[str, list[Mention]]:
    """Return the gold mentions of each corpus document that these files annotate, by its id."""
    files = GoldFiles(project, paths)
    gold_ids = pair_ids(files.texts, project.corpus.entries)
    fix = "Add their text to `corpus.paths`."
    if not gold_ids:
        raise InputError(paths[0], f"none of its documents is in the corpus. {fix}")
    if absent := len(files.texts) - len(gold_ids):
        message = "%s: the corpus lacks %d of its %s, whose gold is not used. %s"
        logger.warning(message, paths[0], absent, counted(len(files.texts), "document"), fix)
    mentions = files.mentions_in(project.corpus.get(gold_ids), gold_ids, gold_types)
    return {doc_id: mentions[doc_id] for doc_id in gold_ids}


def scored_notes(project: Project) -> Sequence[Path] | list[Document]:
    """Return the notes of `evaluation.gold`: the files that hold their text, or the corpus's."""
    settings = project.config.evaluation
    if settings.text:
        return settings.text
    texts = GoldFiles(project, settings.gold).texts
    if any(texts.values()):
        return settings.gold
    return list(project.corpus.get(pair_ids(texts, project.corpus.entries)))
