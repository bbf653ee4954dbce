"""Exports for tools that work on tokens: CoNLL columns and spaCy's DocBin."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from weaklink.corpus.formats.records import (
    UNTYPED,
    Annotated,
    NameOf,
    field,
    report_loss,
    require_spans,
)
from weaklink.errors import ConfigError
from weaklink.files.store import atomic_file
from weaklink.files.text import create_text
from weaklink.text.claims import Fragments, Mention, covering
from weaklink.text.document import Document

#: The key in a spaCy `Doc`'s `spans` and `user_data`.
SPACY_KEY = "weaklink"

_TOKEN = re.compile(r"\w+|\s+|.")


def write_conll(path: Path, annotated: Annotated, name_of: NameOf) -> None:
    """Write a line for each token: its text, start, end and a BIO tag with its CUIs."""
    overlapped = discontinuous = 0
    with create_text(path) as file:
        for document, mentions in annotated:
            require_spans(path, mentions)
            discontinuous += sum(len(mention.spans) > 1 for mention in mentions)
            text, sentences = document.text, set(document.sentence_starts)
            tokens = [(a, b) for a, b in _tokens(document, mentions) if not text[a:b].isspace()]
            tags, left_out = _tags(path, [start for start, _ in tokens], mentions)
            overlapped += left_out
            file.write(f"-DOCSTART-\t{field(path, document.id)}\t-X-\tO\n")
            for (start, end), tag in zip(tokens, tags, strict=True):
                gap = "\n" if start in sentences and tag[0] != "I" else ""
                file.write(f"{gap}{text[start:end]}\t{start}\t{end}\t{tag}\n")
            file.write("\n")
    report_loss(path, discontinuous, "of the mentions had gaps, which are now covered")
    report_loss(path, overlapped, "of the mentions overlapped a longer one, and had to be left out")


def write_docbin(path: Path, annotated: Annotated, name_of: NameOf) -> None:
    """Write spaCy documents with `ents`, a span group, `cats`, and all else in `user_data`."""
    try:
        from spacy.tokens import Doc, DocBin
        from spacy.util import filter_spans
        from spacy.vocab import Vocab
    except ImportError:
        raise ConfigError(
            "DocBin needs spaCy. In weaklink's folder: pip install '.[spacy]'"
        ) from None

    vocab, docs = Vocab(), DocBin(store_user_data=True)
    for document, mentions in annotated:
        words, spaces = _spacy_words(document, mentions)
        doc = Doc(vocab, words=words, spaces=spaces)
        spans = [
            doc.char_span(start, end, mention.semantic_type or UNTYPED, mention.cui)
            for mention in mentions
            for start, end in covering(mention.spans)
        ]
        doc.spans[SPACY_KEY] = [*filter(None, spans)]
        doc.set_ents(filter_spans(doc.spans[SPACY_KEY]))
        doc.cats = {each.cui: float(each.probability) for each in mentions if not each.spans}
        doc.user_data["doc_id"] = document.id
        doc.user_data[SPACY_KEY] = [
            {
                "spans": [[int(start), int(end)] for start, end in mention.spans],
                "cui": mention.cui,
                "probability": float(mention.probability),
                "name": name_of(mention.cui),
                **mention.attributes._asdict(),
            }
            for mention in mentions
        ]
        docs.add(doc)
    with atomic_file(path) as scratch:
        scratch.write_bytes(docs.to_bytes())


def _tokens(document: Document, mentions: Sequence[Mention]) -> list[tuple[int, int]]:
    """Cut the whole text into words, marks and white space, and again at each mention's edges."""
    ends = {match.end() for match in _TOKEN.finditer(document.text)}
    edges = {edge for mention in mentions for span in mention.spans for edge in span}
    return list(pairwise(sorted({0, *ends, *edges})))


def _spacy_words(document: Document, mentions: Sequence[Mention]) -> tuple[list[str], list[bool]]:
    words: list[str] = []
    spaces: list[bool] = []
    needed = {at for mention in mentions for a, b in mention.spans for at in (a, b - 1)}
    for start, end in _tokens(document, mentions):
        word = document.text[start:end]
        if word == " " and words and not spaces[-1] and start not in needed:
            spaces[-1] = True
        else:
            words.append(word)
            spaces.append(False)
    return words, spaces


def _tags(path: Path, starts: list[int], mentions: Sequence[Mention]) -> tuple[list[str], int]:
    """Tag the tokens, longest mention first. Also return how many mentions found no room."""
    cuis: defaultdict[Fragments, list[str]] = defaultdict(list)
    for mention in mentions:
        cuis[covering(mention.spans)].append(field(path, mention.cui, " "))
    tags, left_out = ["O"] * len(starts), 0
    for [(start, end)], ids in sorted(cuis.items(), key=lambda item: item[0][0][0] - item[0][0][1]):
        first, stop = bisect_left(starts, start), bisect_left(starts, end)
        if set(tags[first:stop]) == {"O"}:
            label = "|".join(dict.fromkeys(ids))
            tags[first:stop] = [f"B-{label}", *[f"I-{label}"] * (stop - first - 1)]
        else:
            left_out += len(ids)
    return tags, left_out
