"""PubTator: a title line, an abstract line, and a line for each mention."""

import re
from collections.abc import Iterator
from pathlib import Path

from weaklink.corpus.formats.records import (
    UNTYPED,
    Annotated,
    NameOf,
    Record,
    class_of,
    field,
    one_line,
    ordered,
    report_loss,
    split_ids,
)
from weaklink.errors import InputError
from weaklink.files.text import create_text, read_lines
from weaklink.text.claims import CUI_LESS, Mention, covering
from weaklink.text.document import Document

_PASSAGE = re.compile(r"([^|\t]+)\|([ta])\|")
_TITLE_END = re.compile(r"(?<=[.?!]) (?=.)")


def read_pubtator(path: Path, encoding: str) -> Iterator[Record]:
    """Yield each document, then its mentions. Its text is the title, a space and the abstract."""
    title: Record | None = None  # held back until we know whether an abstract follows
    document = Document("", "")
    for number, line in read_lines(path, encoding):
        if not line.strip():
            continue
        passage = _PASSAGE.match(line)
        if passage and passage[2] == "a":
            if not title or title.document.id != passage[1].strip():
                problem = "an abstract line must follow the title line with the same id."
                raise InputError(path, problem, number)
            if abstract := line[passage.end() :]:
                document = Document(document.id, f"{document.text} {abstract}")
            yield title._replace(document=document)
            title = None
            continue
        if title:
            yield title
            title = None
        if passage:
            document = Document(passage[1].strip(), line[passage.end() :])
            title = Record(path, number, document)
        elif record := _annotation(path, number, line, document):
            yield record
    if title:
        yield title


def write_pubtator(path: Path, annotated: Annotated, name_of: NameOf) -> None:
    """Write each text as a title (its first sentence) and an abstract, and then its mentions."""
    discontinuous = 0
    with create_text(path) as file:
        for document, mentions in annotated:
            name, text = field(path, document.id, "|"), one_line(document.text)
            title, *abstract = _TITLE_END.split(text, maxsplit=1)
            file.write(f"{name}|t|{title}\n{name}|a|{''.join(abstract)}\n")
            for mention in mentions:
                discontinuous += len(mention.spans) > 1
                [(start, end)] = covering(mention.spans) or [(0, 0)]
                kind = field(path, mention.semantic_type or UNTYPED)
                cui = "-1" if mention.cui == CUI_LESS else field(path, mention.cui)
                file.write(f"{name}\t{start}\t{end}\t{text[start:end]}\t{kind}\t{cui}\n")
            file.write("\n")
    report_loss(path, discontinuous, "of the mentions had gaps, which are now covered")


def _annotation(path: Path, number: int, line: str, latest: Document) -> Record | None:
    cells = [cell.strip() for cell in line.split("\t")]
    if 4 <= len(cells) <= 5 and cells[1][:1].isalpha():
        return None  # a relation between two concepts
    try:
        name, start, end, quote, kind, *ids = cells
        spans = () if start == end == "0" else ordered([(int(start), int(end))])
    except ValueError:
        problem = "the line is not `id|t|title`, `id|a|abstract` or a mention."
        fix = "A mention is id, start, end, words, type and CUI, with tabs between them."
        raise InputError(path, f"{problem} {fix}", number) from None
    cuis = split_ids(ids[0] if ids else "")
    mentions = [Mention(name, spans, cui, 1.0, class_of(kind)) for cui in cuis]
    document = latest if latest.id == name else Document(name, "")
    return Record(path, number, document, mentions, [quote] * len(mentions))
