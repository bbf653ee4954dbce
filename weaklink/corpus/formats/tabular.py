"""Tables with a row for each note, or a row for each mention."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import islice
from json.encoder import encode_basestring_ascii as quoted
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from weaklink.corpus.detection import Source
from weaklink.corpus.formats.columns import MENTION_COLUMNS, NOTE_COLUMNS
from weaklink.corpus.formats.records import (
    Annotated,
    NameOf,
    Record,
    class_of,
    ordered,
    read_attributes,
    read_probability,
    split_ids,
    words_at,
)
from weaklink.corpus.options import CorpusOptions
from weaklink.errors import InputError
from weaklink.files.store import atomic_file
from weaklink.files.tables import MissingColumnError, read_rows, write_sheet
from weaklink.files.text import create_text
from weaklink.text.claims import Attributes, Fragments, Mention, parse_fragments
from weaklink.text.document import Document

_SCHEMA = pa.schema(
    {
        "doc_id": pa.string(),
        "spans": pa.list_(pa.list_(pa.int32())),
        "cui": pa.string(),
        "probability": pa.float64(),
        **dict.fromkeys(("name", "text", "semantic_type"), pa.string()),
        **dict.fromkeys(("negated", "uncertain"), pa.bool_()),
        **dict.fromkeys(("subject", "section"), pa.string()),
    }
)
_ROWS_A_GROUP = 65_536


def read_note_table(source: Source, options: CorpusOptions) -> Iterator[Record]:
    """Yield a document for each row. Without an id column, it is named for its file and row."""
    path = source.path
    named = {f: [name] for f in NOTE_COLUMNS if (name := getattr(options, f"{f}_column"))}
    kept = {f"`{name}`": [name] for name in options.keep_columns}
    telltales = {field: MENTION_COLUMNS[field] for field in ("cui", "spans", "start")}
    columns = {**NOTE_COLUMNS, **named, **kept, **({} if "text" in named else telltales)}
    required = ["text", *named, *kept]
    rows = read_rows(path, columns, required=required, encoding=options.encoding, verbatim=True)
    try:
        for count, (line, row) in enumerate(rows, 1):
            if "cui" in row and ("spans" in row or "start" in row):
                raise MissingColumnError(path, "this is a table of mentions, not of notes.")
            name = row.get("id", f"{source.name}-{count}").strip()
            if not name and row["text"].strip():
                raise InputError(path, "the note has no id. Give it one.", line)
            patient, note_type, date = (
                row.get(field, "").strip() or None for field in ("patient", "note_type", "date")
            )
            metadata = {column: row[field] for field, [column] in kept.items()}
            yield Record(
                path, line, Document(name, row["text"], patient, note_type, date, metadata)
            )
    except MissingColumnError as error:
        fix = "The corpus settings `text_column`, `id_column` and so on name other columns."
        raise MissingColumnError(path, f"{error.problem} {fix}", error.line) from None


def read_mention_table(path: Path, options: CorpusOptions) -> Iterator[Record]:
    """Yield each row's mentions. A row without offsets speaks of its whole document."""
    ids = [*filter(None, [options.id_column]), *MENTION_COLUMNS["doc_id"]]
    columns = {**MENTION_COLUMNS, "doc_id": ids}
    for line, row in read_rows(
        path, columns, required=["doc_id", "cui"], encoding=options.encoding
    ):
        try:
            problem = "the offsets are not a start and a later end, or spans such as [[3, 13]]."
            spans = _spans(row)
            problem = "the probability is not a number from 0 to 1."
            probability = read_probability(row.get("probability", ""))
            problem = "negated and uncertain must be true, false or empty."
            attributes = read_attributes(row)
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(path, f"{problem} Correct the row.", line) from None
        if not (name := row["doc_id"].strip()):
            raise InputError(path, "the row names no document. Give it a doc_id.", line)
        kind, ids_written = class_of(row.get("semantic_type", "")), row["cui"].strip()
        if ids_written.startswith("["):
            raise InputError(
                path, "the CUI is a list. Join its ids with |, or give each a row.", line
            )
        cuis = split_ids(ids_written) if spans or ids_written else []
        mentions = [Mention(name, spans, cui, probability, kind, attributes) for cui in cuis]
        yield Record(path, line, Document(name, ""), mentions)


def write_jsonl(path: Path, annotated: Annotated, name_of: NameOf) -> None:
    """Write a line for each mention.

    This is on the path of every prediction, so lines are put together from parts encoded once.
    """

    @cache
    def concept(cui: str) -> tuple[str, str]:
        return quoted(cui), json.dumps(name_of(cui))

    @cache
    def ending(kind: str | None, attributes: Attributes) -> str:
        return json.dumps({"semantic_type": kind, **attributes._asdict()})[1:]

    with create_text(path) as file:
        for document, mentions in annotated:
            name, text, lines = quoted(document.id), document.text, []
            for _, spans, cui, probability, kind, attributes in mentions:
                if len(spans) == 1:
                    [(start, end)] = spans
                    places, words = f"[{start}, {end}]", quoted(text[start:end])
                else:
                    places = ", ".join([f"[{start}, {end}]" for start, end in spans])
                    words = quoted(words_at(text, spans)) if spans else "null"
                cui_json, name_json = concept(cui)
                lines.append(
                    f'{{"doc_id": {name}, "spans": [{places}], "cui": {cui_json}, '
                    f'"probability": {float(probability)!r}, "name": {name_json}, '
                    f'"text": {words}, {ending(kind, attributes)}\n'
                )
            file.write("".join(lines))


def write_parquet(path: Path, annotated: Annotated, name_of: NameOf) -> None:
    """Write a row for each mention, with the columns of the JSON Lines."""
    rows = _rows(annotated, name_of)
    with (
        atomic_file(path) as scratch,
        pq.ParquetWriter(scratch, _SCHEMA, compression="zstd") as out,
    ):
        while group := list(islice(rows, _ROWS_A_GROUP)):
            out.write_table(pa.table([*map(list, zip(*group, strict=True))], schema=_SCHEMA))


def write_csv(path: Path, annotated: Annotated, name_of: NameOf) -> None:
    """Write a spreadsheet. Spans are JSON, since a spreadsheet takes 3-13 for a date."""
    rows = _rows(annotated, name_of)
    write_sheet(path, _SCHEMA.names, ([name, json.dumps(at), *rest] for name, at, *rest in rows))


def _rows(annotated: Annotated, name_of: NameOf) -> Iterator[tuple[Any, ...]]:
    name_of = cache(name_of)
    for document, mentions in annotated:
        for _, spans, cui, probability, kind, attributes in mentions:
            places, words = [[int(a), int(b)] for a, b in spans], words_at(document.text, spans)
            described = name_of(cui), words or None, kind
            yield document.id, places, cui, float(probability), *described, *attributes


def _spans(row: dict[str, str]) -> Fragments:
    spans, start, end = (row.get(field, "").strip() for field in ("spans", "start", "end"))
    if spans.startswith("["):
        pairs = json.loads(spans)
        flat = len(pairs) == 2 and not isinstance(pairs[0], list)
        return ordered((_whole(a), _whole(b)) for a, b in ([pairs] if flat else pairs))
    if spans:
        return ordered(parse_fragments(spans))
    return ordered([(_whole(start), _whole(end))]) if start or end else ()


def _whole(offset: object) -> int:
    return int(str(offset).removesuffix(".0"))
