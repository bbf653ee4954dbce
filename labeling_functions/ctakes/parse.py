"""Reading what cTAKES writes: XMI, its forerunner XCAS, and the web services' JSON."""

import json
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

from labeling_functions.extraction.offsets import Quoted, Source, aligned, located
from weaklink import Attributes, Document, InputError, Vote, shown_id

_XMI_ID = "http://www.omg.org/XMI id"
_SOFAS = ("http:///uima/cas.ecore Sofa", "uima.cas.Sofa")
_ARRAYS = ("http:///uima/cas.ecore FSArray", "uima.cas.FSArray")
#: cTAKES's rule-based negator leaves 0 on what it does not negate, as a pipeline with none does.
_NEGATED = {"-1": True, "1": False}
_SUBJECTS = {"patient": "patient", "family_member": "family_member"}


def read_output(output: bytes, doc: Document, source: Source) -> list[Vote]:
    """Return the votes in cTAKES's output for a document, after checking that it fits the text."""
    try:
        if output.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            votes = _from_json(json.loads(output), doc, source)
        else:
            votes = _Cas(output).votes(doc, source)
    except expat.ExpatError as error:
        problem = f"this is not whole XML ({expat.errors.messages[error.code]}). Copy it again."
        raise InputError(source, problem, error.lineno) from None
    except json.JSONDecodeError as error:
        raise InputError(source, f"this is not JSON ({error.msg}).", error.lineno) from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError(source, "this is not XMI, XCAS or JSON as cTAKES writes them.") from None
    # A span comes once for each semantic group, and a CUI once for each of its source codes.
    unique = {(vote.spans, vote.cui or ""): vote for vote in votes}
    return [unique[key] for key in sorted(unique)]


class _Cas:
    """The texts, mentions and concepts of an XMI or XCAS file, which come in any order."""

    def __init__(self, xml: bytes | str) -> None:
        self.texts: dict[str, str] = {}
        self.mentions: list[dict[str, str]] = []
        self.cuis: dict[str, str] = {}
        self.arrays: dict[str, list[str]] = {}
        self._members: list[str] = []
        self._parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.StartDoctypeDeclHandler = self._refuse
        parser.Parse(xml, True)

    def _refuse(self, *_: object) -> None:
        raise ValueError("cTAKES writes no DOCTYPE, and without one there are no entities")

    def _start(self, tag: str, values: dict[str, str]) -> None:
        self._parser.CharacterDataHandler = self._add_member if tag == "i" else None
        key = values.get(_XMI_ID) or values.get("_id", "")
        if "ontologyConceptArr" in values or "_ref_ontologyConceptArr" in values:
            self.mentions.append({name.removeprefix("_ref_"): v for name, v in values.items()})
        elif "cui" in values:
            self.cuis[key] = values["cui"]
        elif tag in _ARRAYS:
            self.arrays[key] = self._members = values.get("elements", "").split()
        elif tag in _SOFAS:
            self.texts[key] = values.get("sofaString", "")

    def _add_member(self, text: str) -> None:
        self._members += text.split()

    def votes(self, doc: Document, source: Source) -> list[Vote]:
        """Return a vote for each CUI of each mention."""
        # The CDA preprocessor adds a second text, which is the one that gets annotated.
        (sofa,) = {mention["sofa"] for mention in self.mentions} or [*self.texts][-1:]
        votes = [
            Vote(((int(found["begin"]), int(found["end"])),), cui, attributes=_attributes(found))
            for found in self.mentions
            for cui in self._cuis_of(found)
        ]
        return aligned(votes, self.texts[sofa], doc, source, utf16=True)

    def _cuis_of(self, mention: dict[str, str]) -> list[str]:
        targets = mention["ontologyConceptArr"].split()
        concepts = (member for target in targets for member in self.arrays.get(target, [target]))
        return [self.cuis[concept] for concept in concepts if concept in self.cuis]


def _attributes(mention: dict[str, str]) -> Attributes:
    subject = mention.get("subject")
    # Uncertainty is 0 by default. Only a subject shows that the assertion classifiers ran.
    uncertain = True if mention.get("uncertainty") == "1" else False if subject else None
    negated = _NEGATED.get(mention.get("polarity", ""))
    return Attributes(negated, uncertain, _SUBJECTS.get(subject, "other") if subject else None)


def _from_json(reply: dict[str, Any], doc: Document, source: Source) -> list[Vote]:
    if "xml" in reply:
        return _Cas(reply["xml"]).votes(doc, source)
    if "Status" in reply:
        problem = (
            f"cTAKES reported a failure on document {shown_id(doc.id)}. See the service's log."
        )
        raise InputError(source, problem)
    quotes = [quote for mentions in reply.values() for m in mentions for quote in _quotes(m)]
    return located(quotes, doc, source)


def _quotes(mention: dict[str, Any]) -> Iterator[Quoted]:
    """Read a mention as ctakes-web-rest writes it, or ctakes-tiny-rest with `format=umls`."""
    spans = ((int(mention["begin"]), int(mention["end"])),)
    negated = True if mention.get("negated") else _NEGATED.get(str(mention.get("polarity")))
    attributes = Attributes(negated, True if mention.get("uncertain") else None)
    for concepts in (mention.get("conceptAttributes", []), *mention.get("conceptMap", {}).values()):
        for concept in concepts:
            if concept.get("cui"):
                vote = Vote(spans, concept["cui"].strip(), attributes=attributes)
                yield Quoted(vote, frozenset([mention["text"]]))
