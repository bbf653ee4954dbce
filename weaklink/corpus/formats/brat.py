"""brat's standoff format: a `.ann` file beside each note."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from weaklink.corpus.formats.notes import output_folder
from weaklink.corpus.formats.records import (
    UMLS_CUI,
    UNTYPED,
    Annotated,
    NameOf,
    Record,
    class_of,
    field,
    one_line,
    ordered,
    read_attributes,
    require_spans,
    split_ids,
    words_at,
    written_attributes,
)
from weaklink.errors import InputError
from weaklink.files.text import read_lines
from weaklink.text.claims import CUI_LESS, Attributes, Fragments, Mention
from weaklink.text.document import Document

#: brat wants every id under a database's name. This one stands where an id has none.
_NO_DATABASE = "ID:"
_ATTRIBUTE_NAMES = {"negation": "negated", "speculation": "uncertain", "uncertainty": "uncertain"}
_WITHIN_A_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")


def read_brat(path: Path, document: Document, encoding: str) -> Iterator[Record]:
    """Yield the entities of a `.ann` file, with their normalisations and attributes."""
    entities: dict[str, tuple[int, str, Fragments, str | None]] = {}
    ids: defaultdict[str, list[str]] = defaultdict(list)
    noted: dict[str, list[str]] = {}
    slots: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for number, line in read_lines(path, encoding):
        if not line.strip() or line[0] in "RE*":  # relations, events and equivalences
            continue
        try:
            label, body, *tail = line.split("\t", 2)
            kind, target, *values = body.split()
            if label[0] == "T" and label not in entities:
                pairs = (piece.split() for piece in body.split(maxsplit=1)[1].split(";"))
                spans = ordered((int(start), int(end)) for start, end in pairs)
                entities[label] = number, kind, spans, tail[0] if tail else None
            elif label[0] == "N":
                ids[target] += split_ids(values[0].removeprefix(_NO_DATABASE))
            elif label[0] in "AM":
                name = _ATTRIBUTE_NAMES.get(kind.lower(), kind.lower())
                slots[target][name] = values[0] if values else "true"
                read_attributes(slots[target])
            elif label[0] == "#":  # many corpora keep their CUIs in the annotator's notes
                noted[target] = UMLS_CUI.findall("".join(tail))
            else:
                raise ValueError("an unknown or a repeated label")
        except (ValueError, IndexError, KeyError):
            problem = "the line is not a new brat annotation, such as `T1<tab>Type 3 13<tab>words`."
            raise InputError(path, f"{problem} Correct it.", number) from None
    for label, (number, kind, spans, quote) in entities.items():
        cuis = ids.get(label) or noted.get(label) or [CUI_LESS]
        joined, attributes = _rejoined(document.text, spans), read_attributes(slots[label])
        mentions = [Mention(document.id, joined, c, 1.0, class_of(kind), attributes) for c in cuis]
        yield Record(path, number, document, mentions, [quote] * len(mentions))


def write_brat(path: Path, annotated: Annotated, name_of: NameOf) -> None:
    """Write a folder that brat can open: notes, `.ann` files and `annotation.conf`."""
    kinds: set[str] = set()
    values: dict[str, set[str]] = {name: set() for name in Attributes._fields}
    with output_folder(path) as add:
        for document, mentions in annotated:
            require_spans(path, mentions)
            add(f"{document.id}.txt", document.text)
            add(f"{document.id}.ann", "".join(_lines(path, document, mentions, name_of)))
            for mention in mentions:
                kinds.add(_kind(mention))
                for name, value in written_attributes(mention.attributes).items():
                    values[name].add(value)
        add("annotation.conf", _configuration(kinds, values))


def _rejoined(text: str, spans: Fragments) -> Fragments:
    """Undo the split that brat makes in a mention at each line break."""
    joined = [spans[0]]
    for start, end in spans[1:]:
        gap = text[joined[-1][1] : start]
        wrapped = gap.isspace() and ("\n" in gap or "\r" in gap)
        joined.append((joined.pop()[0] if wrapped else start, end))
    return tuple(joined)


def _split_at_lines(text: str, spans: Fragments) -> Fragments:
    pieces = (match.span() for span in spans for match in _WITHIN_A_LINE.finditer(text, *span))
    return tuple(pieces) or spans


def _kind(mention: Mention) -> str:
    return re.sub(r"[^\w-]", "_", mention.semantic_type or UNTYPED)


def _lines(
    path: Path, document: Document, mentions: Sequence[Mention], name_of: NameOf
) -> Iterator[str]:
    attributes = 0
    for number, mention in enumerate(mentions, 1):
        spans, cui = _split_at_lines(document.text, mention.spans), field(path, mention.cui, " ")
        offsets = ";".join(f"{start} {end}" for start, end in spans)
        yield f"T{number}\t{_kind(mention)} {offsets}\t{one_line(words_at(document.text, spans))}\n"
        if cui != CUI_LESS:
            database = "" if ":" in cui else "UMLS:" if UMLS_CUI.fullmatch(cui) else _NO_DATABASE
            name = one_line(name_of(cui) or cui)
            yield f"N{number}\tReference T{number} {database}{cui}\t{name}\n"
        for slot, value in written_attributes(mention.attributes).items():
            attributes += 1
            yield f"A{attributes}\t{slot.title()} T{number} {field(path, value, ' ')}\n"


def _configuration(kinds: set[str], values: dict[str, set[str]]) -> str:
    declared = (
        f"{name.title()}\tArg:<ENTITY>, Value:{'|'.join(sorted(used))}"
        for name, used in values.items()
        if used
    )
    overlaps = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    lines = ["[entities]", *sorted(kinds), "[relations]", overlaps, "[events]", "[attributes]"]
    return "\n".join([*lines, *declared, ""])
