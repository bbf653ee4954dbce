"""The pipe files of ShARe: CLEF eHealth 2013 and 2014, and SemEval 2014 and 2015."""

import re
from collections.abc import Iterator
from pathlib import Path

from weaklink.corpus.formats.notes import output_folder
from weaklink.corpus.formats.records import (
    UMLS_CUI,
    Annotated,
    NameOf,
    field,
    ordered,
    read_attributes,
    require_spans,
    split_ids,
)
from weaklink.errors import InputError
from weaklink.files.text import read_lines
from weaklink.text.claims import Mention, format_fragments, parse_fragments
from weaklink.text.document import Document

_SLOTS = {"negated": 3, "subject": 5, "uncertain": 7}
#: Course, severity, conditional, generic and body location, each with its cue: never assessed.
_DEFAULT_SLOTS = "unmarked|null|unmarked|null|false|null|false|null|null|null"
_NOTE_SUFFIX = re.compile(r"\.te?xt$", re.IGNORECASE)


def read_pipe(path: Path, encoding: str) -> Iterator[tuple[int, Mention]]:
    """Yield each line's number and mentions, whose `doc_id` is the note's name as written."""
    for number, line in read_lines(path, encoding):
        if not line.replace("|", "").strip():
            continue
        try:
            mentions = _parse(line)
        except (ValueError, IndexError, KeyError):
            layouts = "`note|3-13|CUI|no|...` (2015) or `note||type||CUI||3||13` (2013)"
            raise InputError(path, f"the line is not {layouts}. Correct it.", number) from None
        yield from ((number, mention) for mention in mentions)


def without_note_suffix(name: str) -> str:
    """Return the id of the note that a pipe line names.

    >>> without_note_suffix("00098-016139-ECHO_REPORT.text")
    '00098-016139-ECHO_REPORT'
    """
    return _NOTE_SUFFIX.sub("", name)


def write_pipes(path: Path, annotated: Annotated, name_of: NameOf) -> None:
    """Write a folder with a 19-field pipe file for each document."""
    with output_folder(path) as add:
        for document, mentions in annotated:
            require_spans(path, mentions)
            name = _note_name(document)
            add(f"{document.id}.pipe", "".join(_line(path, name, each) for each in mentions))


def _note_name(document: Document) -> str:
    """Return the name of the note's own .txt or .text file, or else one made from its id."""
    stem, file = document.id.rpartition("/")[2], document.metadata.get("file_name", "")
    is_own = _NOTE_SUFFIX.search(file) and without_note_suffix(file) == stem
    return file if is_own else f"{stem}.text"


def _parse(line: str) -> list[Mention]:
    cells = [cell.strip().removeprefix("*") for cell in line.split("|")]
    if cells[1] or "-" in cells[2]:
        cells = cells if cells[1] else [cell for cell in cells if cell]  # repeated pipes
        name, spans, ids, kind = cells[0], parse_fragments(cells[1]), cells[2], None
        slots = {slot: cells[at] for slot, at in _SLOTS.items() if at < len(cells)}
    else:
        name, kind, ids, *offsets = (cell.strip() for cell in line.rstrip("| ").split("||"))
        spans = tuple(zip(map(int, offsets[::2]), map(int, offsets[1::2]), strict=True))
        slots = {}
    if not (name and spans):
        raise ValueError("no note or no span")
    if slots.get("subject", "").lower() == "null":
        del slots["subject"]
    listed = ids.replace(",", " ").split()
    cuis = listed if listed and all(map(UMLS_CUI.fullmatch, listed)) else split_ids(ids)
    return [Mention(name, ordered(spans), cui, 1.0, kind, read_attributes(slots)) for cui in cuis]


def _line(path: Path, name: str, mention: Mention) -> str:
    negated, uncertain, subject, _ = mention.attributes
    slots = ("yes" if negated else "no", subject or "patient", "yes" if uncertain else "no")
    head = (name, format_fragments(mention.spans), mention.cui)
    cells = [*head, *(cell for value in slots for cell in (value, "null"))]
    return "|".join([*(field(path, cell, "|") for cell in cells), _DEFAULT_SLOTS]) + "\n"
