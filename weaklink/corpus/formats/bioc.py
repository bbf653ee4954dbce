"""BioC, as XML and as JSON. Both pass through the dictionaries of BioC JSON."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from weaklink.corpus.formats.records import (
    UNTYPED,
    Annotated,
    NameOf,
    Record,
    class_of,
    ordered,
    read_attributes,
    read_probability,
    split_ids,
    words_at,
    written_attributes,
)
from weaklink.errors import InputError
from weaklink.files.text import (
    check_document_size,
    create_text,
    open_bytes,
    open_text,
    plain_suffix,
)
from weaklink.text.claims import Mention
from weaklink.text.document import Document

#: The most characters in a BioC JSON file, which is read whole.
MAX_JSON = 500_000_000

_ID_INFONS = ("identifier", "mesh", "cui", "umls", "concept_id", "concept", "identifiers", "omim")
_METADATA = ("patient", "note_type", "date")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CHILDREN = ("passage", "sentence", "annotation")
_COLLECTION = {"source": "weaklink", "date": "", "key": "weaklink.key"}

Node = dict[str, Any]


def read_bioc(path: Path, encoding: str) -> Iterator[Record]:
    """Yield each document with its mentions. Passages stand at their offsets, between spaces."""
    is_json = plain_suffix(path) == ".json"
    nodes = _json_documents(path, encoding) if is_json else _xml_documents(path)
    for count, (line, node) in enumerate(nodes, 1):
        try:
            record = _record(path, line, node)
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
            needs = "an id, passages that do not overlap, whole offsets and lengths"
            infons = "any probability from 0 to 1, and negated or uncertain as true or false"
            problem = f"document {count} is not valid BioC. It needs {needs}, and {infons}."
            raise InputError(path, problem, line) from None
        yield record


def write_bioc(path: Path, annotated: Annotated, name_of: NameOf) -> None:
    """Write each document as one passage: as JSON if the name ends in ".json", or else XML."""
    nodes = (_node(document, mentions, name_of) for document, mentions in annotated)
    with create_text(path) as file:
        if plain_suffix(path) == ".json":
            file.write(json.dumps(_COLLECTION)[:-1] + ', "infons": {}, "documents": [\n')
            file.writelines(",\n" * bool(at) + json.dumps(node) for at, node in enumerate(nodes))
            file.write("\n]}\n")
        else:
            file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
            file.write('<!DOCTYPE collection SYSTEM "BioC.dtd">\n<collection>\n')
            file.writelines(f"<{tag}>{value}</{tag}>\n" for tag, value in _COLLECTION.items())
            file.writelines(map(_as_xml, nodes))
            file.write("</collection>\n")


def _record(path: Path, line: int | None, node: Node) -> Record:
    parts = [part for top in node["passages"] for part in (top, *(top.get("sentences") or ()))]
    pieces, length = [], 0
    for passage in node["passages"]:
        for part in [passage] if passage.get("text") else passage.get("sentences") or ():
            offset, text = int(part["offset"]), part["text"] or ""
            if offset < length:
                raise ValueError("passages overlap")
            check_document_size(path, offset + len(text), line)
            pieces += [" " * (offset - length), text]
            length = offset + len(text)
    name = str(node["id"] if node["id"] is not None else "").strip()
    if not name:
        raise ValueError("no id")
    infons = _infons(node)
    patient, note_type, date = map(infons.get, _METADATA)
    found = [
        (mention, annotation.get("text") and str(annotation["text"]))
        for part in (node, *parts)
        for annotation in part.get("annotations") or ()
        for mention in _mentions(name, annotation)
    ]
    document = Document(name, "".join(pieces), patient, note_type, date)
    return Record(path, line, document, [each[0] for each in found], [each[1] for each in found])


def _infons(node: Node) -> dict[str, str]:
    given = (node.get("infons") or {}).items()
    return {key.lower(): str(value) for key, value in given if value is not None}


def _mentions(name: str, annotation: Node) -> list[Mention]:
    infons = _infons(annotation)
    if infons.get("compositerole") == "IndividualMention":
        return []  # BC5CDR lists the parts of a composite again, after the composite itself
    places = [(int(at["offset"]), int(at["length"])) for at in annotation.get("locations") or ()]
    spans = ordered((offset, offset + length) for offset, length in places)
    ids = next((infons[key] for key in _ID_INFONS if key in infons), "")
    kind, attributes = class_of(infons.get("type", "")), read_attributes(infons)
    probability = read_probability(infons.get("probability", ""))
    return [Mention(name, spans, cui, probability, kind, attributes) for cui in split_ids(ids)]


def _json_documents(path: Path, encoding: str) -> Iterator[tuple[None, Node]]:
    with open_text(path, encoding) as file:
        text = file.read(MAX_JSON + 1)
    if len(text) > MAX_JSON:
        raise InputError(path, f"the file is over the limit of {MAX_JSON:,} characters. Split it.")
    try:
        content = json.loads(text)
        tops = content if isinstance(content, list) else [content]
        nodes = [
            node for top in tops for node in ([top] if "passages" in top else top["documents"])
        ]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        problem = "this is not BioC JSON. If it has one note a line, end its name with .jsonl."
        raise InputError(path, problem, getattr(error, "lineno", None)) from None
    return ((None, node) for node in nodes)


def _xml_documents(path: Path) -> Iterator[tuple[int | None, Node]]:
    from lxml import etree

    with open_bytes(path) as file:
        events: Any = etree.iterparse(
            file,
            tag="document",
            resolve_entities=False,
            no_network=True,
            remove_comments=True,
            remove_pis=True,
            huge_tree=True,
        )
        try:
            for _, element in events:
                declared = element.getroottree().docinfo.internalDTD
                if (declared and declared.entities()) or [*element.iter(etree.Entity)]:
                    problem = "XML entities are not resolved. Write the characters themselves."
                    raise InputError(path, problem, element.sourceline)
                yield element.sourceline, _from_xml(path, element)
                element.clear()
        except etree.XMLSyntaxError as error:
            problem = "this is not well-formed XML in the encoding that it declares. Correct it."
            raise InputError(path, problem, error.lineno) from None
    if events.root.tag != "collection":
        raise InputError(path, "this XML is not a BioC collection. Save the notes as plain text.")


def _from_xml(path: Path, element: Any, depth: int = 0) -> Node:
    node: Node = {"infons": {}, "locations": [], **{f"{tag}s": [] for tag in _CHILDREN}}
    for child in element:
        if child.tag == "infon":
            node["infons"][child.get("key", "")] = child.text
        elif child.tag == "location":
            node["locations"].append(dict(child.attrib))
        elif child.tag in _CHILDREN and depth < len(_CHILDREN):
            node[f"{child.tag}s"].append(_from_xml(path, child, depth + 1))
        elif child.tag in ("id", "offset", "text"):
            if len(child):
                problem = f"BioC allows no tags inside <{child.tag}>. Write < as &lt;."
                raise InputError(path, problem, child.sourceline)
            node[child.tag] = child.text
    return node


def _node(document: Document, mentions: Sequence[Mention], name_of: NameOf) -> Node:
    annotations: list[Node] = [
        {
            "id": str(number),
            "infons": {
                "type": mention.semantic_type or UNTYPED,
                "identifier": mention.cui,
                **({"name": name} if (name := name_of(mention.cui)) else {}),
                "probability": repr(float(mention.probability)),
                **written_attributes(mention.attributes),
            },
            "locations": [{"offset": int(a), "length": int(b - a)} for a, b in mention.spans],
            "text": words_at(document.text, mention.spans),
        }
        for number, mention in enumerate(mentions)
    ]
    passage = {"offset": 0, "infons": {}, "text": document.text, "annotations": annotations}
    return {
        "id": document.id,
        "infons": {key: value for key in _METADATA if (value := getattr(document, key))},
        "passages": [passage | {"sentences": [], "relations": []}],
        "annotations": [],
        "relations": [],
    }


def _as_xml(node: Node) -> str:
    from lxml.builder import E
    from lxml.etree import tostring

    def legal(text: str) -> str:
        return _NOT_IN_XML.sub(" ", text)

    def infons(of: Node) -> list[Any]:
        return [E.infon(legal(value), key=key) for key, value in of["infons"].items()]

    def annotation(of: Node) -> Any:
        places = [E.location({key: str(n) for key, n in at.items()}) for at in of["locations"]]
        return E.annotation(*infons(of), *places, E.text(legal(of["text"])), id=of["id"])

    [passage] = node["passages"]
    content = (
        E.offset("0"),
        E.text(legal(passage["text"])),
        *map(annotation, passage["annotations"]),
    )
    element = E.document(E.id(legal(node["id"])), *infons(node), E.passage(*content))
    return tostring(element, encoding="unicode", pretty_print=True)
