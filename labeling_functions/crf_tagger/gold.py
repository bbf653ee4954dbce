"""Annotated texts for the tagger to train on: i2b2's concept files, or any gold corpus."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from labeling_functions.extraction.con_files import read_concepts
from labeling_functions.extraction.output_files import OutputFiles
from weaklink import (
    CUI_LESS,
    Document,
    InputError,
    Mention,
    Vocabulary,
    files_in,
    read_annotations,
    read_note,
)


class AnnotatedText(NamedTuple):
    """A document with the fragments of each of its mentions."""

    doc: Document
    mentions: Sequence[Sequence[tuple[int, int]]]


def read_gold(path: Path, classes: Collection[str], vocabulary: Vocabulary) -> list[AnnotatedText]:
    """Read the texts of a gold corpus, with their mentions of the wanted classes."""
    if concept_files := [file for file in files_in(path) if file.suffix.lower() == ".con"]:
        texts = list(_from_concept_files(path, concept_files, classes or ("problem",)))
    else:
        texts = list(_from_corpus(path, classes, vocabulary))
    if not any(text.mentions for text in texts):
        problem = "there is no mention of the wanted classes here, with its text, to train on."
        raise InputError(path, f"{problem} Name the folder that has both, or set `classes`.")
    return texts


def _from_concept_files(
    root: Path, files: Sequence[Path], classes: Collection[str]
) -> Iterator[AnnotatedText]:
    notes = OutputFiles(root, (".txt",))
    for file in files:
        beside = file.with_suffix(".txt")
        if not (note := beside if beside.exists() else notes.find(file.stem)):
            raise InputError(file, f"there is no {beside.name} under {root}. Add it.")
        doc = Document(file.stem, read_note(note))
        concepts = read_concepts(file, doc)
        yield AnnotatedText(doc, [[(a, b)] for a, b, kind in concepts if kind in classes])


def _from_corpus(
    path: Path, classes: Collection[str], vocabulary: Vocabulary
) -> Iterator[AnnotatedText]:
    read, mentions = read_annotations(path), defaultdict(list)
    wanted = classes or _known_classes(read.mentions, vocabulary)
    for mention in read.mentions:
        if mention.spans and mention.semantic_type in wanted:
            mentions[mention.doc_id].append(mention.spans)
    for name, text in read.texts.items():
        if text:
            yield AnnotatedText(Document(name, text), mentions[name])


def _known_classes(mentions: Sequence[Mention], vocabulary: Vocabulary) -> set[str | None]:
    """Return the only class, or else those whose concepts the vocabulary mostly has."""
    balance: Counter[str | None] = Counter()
    for mention in mentions:
        known = vocabulary.current(mention.cui) in vocabulary
        balance[mention.semantic_type] += 0 if mention.cui == CUI_LESS else 1 if known else -1
    return {kind for kind, lead in balance.items() if lead >= 0 or len(balance) == 1}
