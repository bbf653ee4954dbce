"""A project's gold annotations: scoring against them, and pairing them with its corpus."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from weaklink import evaluation
from weaklink.corpus import CorpusOptions, read_annotations
from weaklink.errors import ConfigError, InputError
from weaklink.evaluation import Scores
from weaklink.evaluation.pairing import pair_ids
from weaklink.files.tables import read_rows
from weaklink.project.project import Project, ProjectLike
from weaklink.text.claims import Mention
from weaklink.vocabulary.readers.table import read_id_list
from weaklink.vocabulary.vocabulary import Vocabulary

PathName = str | PathLike[str]


def evaluate(
    gold: PathName | Sequence[PathName],
    predictions: PathName | Iterable[Mention],
    project: ProjectLike | None = None,
    *,
    gold_types: Collection[str] | None = None,
    vocabulary: Vocabulary | None = None,
    within: Collection[str] = (),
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
    synonyms
        A table with the columns `cui` and `same_as`, of further ids that count as one.
    **options
        `protocol`, `cuis`, `types`, `by_type`, `bootstrap` and `seed`; see `docs/evaluation.md`.
    """
    golds = [Path(gold)] if isinstance(gold, str | PathLike) else list(map(Path, gold))
    opened = None if project is None else Project.open(project)
    if opened:
        vocabulary = vocabulary or opened.vocabulary
        settings = opened.config.evaluation
        gold_types = settings.gold_types if gold_types is None else gold_types
        options["protocol"] = options.get("protocol") or settings.protocol
        options["options"] = _reading_options(opened)
    same_as = vocabulary.merged_ids() if vocabulary else {}
    if synonyms:
        columns = {"cui": ["cui", "id"], "same_as": ["same_as", "synonym"]}
        rows = read_rows(Path(synonyms), columns, required=columns)
        same_as |= {row["cui"]: row["same_as"] for _, row in rows}
    if isinstance(options.get("cuis"), Path):
        options["cuis"] = read_id_list(options["cuis"], "utf-8")
    if within:
        if not vocabulary:
            raise InputError(
                golds[0], "scoring within types needs a vocabulary. Pass --vocabulary."
            )
        typed, listed = vocabulary.with_types(*within), options.get("cuis")
        if not typed:
            raise ConfigError("the vocabulary has no concept of those types. It may have no types.")
        options["cuis"] = typed if listed is None else typed.intersection(listed)
    given = Path(predictions) if isinstance(predictions, str | PathLike) else predictions
    scores = evaluation.evaluate(
        golds, given, gold_types=gold_types or (), same_as=same_as, **options
    )
    if opened and (seen := _trained_on(opened, golds)):
        warning = (
            f"The gold labels of {seen} of these documents also trained a model or an LF of this "
            "project, so its scores here are too high. Score on other documents."
        )
        return replace(scores, warnings=[*scores.warnings, warning])
    return scores


def _reading_options(project: Project) -> CorpusOptions:
    return CorpusOptions(encoding=project.config.corpus.encoding)


def _trained_on(project: Project, golds: list[Path]) -> int:
    """Count the gold's documents whose labels the project's config lets something learn from."""
    config = project.config
    used = list(config.label_model.gold)
    for settings in (*config.end_models.values(), *config.labeling_functions.values()):
        named = settings.get("gold") or []
        used += [project.root / path for path in ([named] if isinstance(named, str) else named)]
    if not (used := [path for path in used if path.exists()]):
        return 0
    options = _reading_options(project)
    trained, scored = (evaluation.annotated_ids(paths, options) for paths in (used, golds))
    return len({Path(name).name for name in trained} & {Path(name).name for name in scored})


def gold_by_document(
    project: Project, paths: Sequence[Path], gold_types: Collection[str] = ()
) -> dict[str, list[Mention]]:
    """Return the gold mentions of each corpus document that these files annotate, by its id."""
    options, corpus = _reading_options(project), project.corpus
    texts = {k: v for path in paths for k, v in read_annotations(path, options).texts.items()}
    own_id = {theirs: ours for ours, theirs in pair_ids(texts, corpus.entries).items()}
    for doc in corpus.get(own_id.values()):
        if texts.get(doc.id) not in (None, "", doc.text):
            problem = (
                f"its text of document {doc.id} is not the corpus's, so the offsets do not fit."
            )
            raise InputError(paths[0], f"{problem} Annotate the corpus's own text.")
    same_as = project.vocabulary.merged_ids()
    gold: dict[str, list[Mention]] = {doc_id: [] for doc_id in own_id.values()}
    for mention in evaluation.read_gold(
        paths, gold_types=gold_types, same_as=same_as, options=options
    ):
        if mention.doc_id in own_id:
            gold[own_id[mention.doc_id]].append(mention._replace(doc_id=own_id[mention.doc_id]))
    return gold
