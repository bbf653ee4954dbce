"""Ontologies in the OBO flat file format, such as HPO, Mondo and the Disease Ontology."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from weaklink.errors import ConfigError, InputError
from weaklink.files.text import read_lines
from weaklink.vocabulary.readers.contents import (
    MAX_NAME,
    RELATED,
    Collector,
    Contents,
    NameFilter,
    name_too_long,
    no_names,
)

_PLAIN = re.compile(r"(?:\\.|(?!\s!|\s\{[^{}=]*=)[^\\])*+")  # up to a comment or qualifiers
_SYNONYM = re.compile(r'"(?P<text>(?:\\.|[^"\\])*+)"(?P<labels>[^[]*)')
_UMLS = re.compile(r"UMLS(?:_CUI)?:\s*(CN?\d+)\b", re.IGNORECASE)
_ESCAPE = re.compile(r"\\(.)")
_SYNONYM_TAGS = {"synonym", "exact_synonym", "broad_synonym", "narrow_synonym", "related_synonym"}
_TAGS = {"id", "name", "xref", "is_a", "alt_id", "replaced_by", "is_obsolete", *_SYNONYM_TAGS}


@dataclass
class _Term:
    id: str = ""
    # Each name's text and source suffix, and whether it is the label or is retired.
    names: list[tuple[str, str, bool, bool]] = field(default_factory=list)
    cuis: list[str] = field(default_factory=list)
    links: dict[str, list[str]] = field(default_factory=dict)
    obsolete: bool = False


def read_obo(path: Path, keep: NameFilter) -> Contents:
    """Read an ontology's terms, under their own ids or their UMLS cross-references."""
    terms, choice = list(_terms(path)), keep.options.obo_ids
    live = [term for term in terms if not term.obsolete]
    ids = {term.id: _ids(term, choice) for term in live}
    if live and not any(ids.values()):
        raise ConfigError(f"`obo_ids` is umls, but no term of {path} has a CUI. Set it to own.")

    rows, parents = Collector(path), {term.id: term.links.get("is_a", []) for term in live}
    for term in live:
        alone = len(ids[term.id]) == 1  # a label that several CUIs share is none's own
        for cui in ids[term.id]:
            rows.names += [
                (cui, text, rows.source + scope, label and alone, "", suppressed)
                for text, scope, label, suppressed in term.names
            ]
            rows.parents += [(cui, parent) for parent in _nearest_ids(term.id, parents, ids)]
        for cui in ids[term.id][:1]:
            rows.merged += [(old, cui) for old in [term.id, *term.links.get("alt_id", [])]]
    for term in terms:
        if term.obsolete:
            rows.merged += [(term.id, new) for new in term.links.get("replaced_by", [])]
    if choice == "auto" and any(term.cuis for term in live):
        return rows.contents(keep)._replace(stand_ins=tuple(t.id for t in live if not t.cuis))
    return rows.contents(keep)


def check_obo(path: Path) -> None:
    """Refuse a file that lacks a first term."""
    if next(_terms(path), None) is None:
        raise no_names(path)


def _ids(term: _Term, choice: str) -> list[str]:
    if choice == "own" or (choice == "auto" and not term.cuis):
        return [term.id]
    return term.cuis


def _nearest_ids(term: str, parents: dict[str, list[str]], ids: dict[str, list[str]]) -> list[str]:
    """Return the ids of a term's parents, looking past those that are left out for want of one."""
    found, waiting, seen = [], list(parents[term]), {term}
    for parent in waiting:
        if parent not in seen:
            seen.add(parent)
            found += ids.get(parent, [parent])
            if ids.get(parent) == []:
                waiting += parents[parent]
    return found


def _terms(path: Path) -> Iterator[_Term]:
    for line, tags in _term_stanzas(path):
        term = _Term()
        for number, tag, value in tags:
            if len(value) > MAX_NAME:
                raise name_too_long(path, number)
            try:
                _read_tag(term, tag, value)
            except ValueError as error:
                raise InputError(path, f"{error}. Mend or remove the line.", number) from None
        if not term.id:
            raise InputError(path, "the term has no `id:` line. Give it one.", line)
        yield term


def _term_stanzas(path: Path) -> Iterator[tuple[int, list[tuple[int, str, str]]]]:
    """Yield the line of each `[Term]`, and the line, tag and value of its tags that we read."""
    start, tags = 0, list[tuple[int, str, str]]()
    for number, line in read_lines(path):
        tag, colon, value = line.strip().partition(":")
        if tag.startswith("["):
            if start:
                yield start, tags
            start, tags = number if tag.lower().startswith("[term]") else 0, []
        elif start and tag in _TAGS:
            tags.append((number, tag, value.strip()))
        elif start and tag and not colon and not tag.startswith("!"):
            raise InputError(path, "the line is not `tag: value`. Mend or remove it.", number)
    if start:
        yield start, tags


def _read_tag(term: _Term, tag: str, value: str) -> None:
    if tag in _SYNONYM_TAGS:
        match = _SYNONYM.match(value)
        if match is None:
            raise ValueError("the synonym is not in double quotes")
        labels = match["labels"].split()
        scope = "" if tag == "exact_synonym" or "EXACT" in labels else RELATED
        retired = "obsolete_synonym" in labels or "DEPRECATED" in labels
        term.names.append((_unescape(match["text"]), scope, False, retired))
    elif tag == "xref":
        # Mondo also lists CUIs that are related or retired, and says which are equivalent.
        if (match := _UMLS.match(value)) and ("MONDO:" not in value or ":equivalentTo" in value):
            term.cuis.append(match[1].upper())
    elif not (text := _plain(value)):
        raise ValueError(f"`{tag}:` has no value")
    elif tag == "id":
        if term.id:
            raise ValueError("the term has a second id, as if a `[Term]` line were missing")
        term.id = text
    elif tag == "name":
        term.names.append((text, "", True, False))
    elif tag == "is_obsolete":
        term.obsolete = text.lower() == "true"
    else:
        term.links.setdefault(tag, []).append(text)


def _plain(value: str) -> str:
    match = _PLAIN.match(value)
    return _unescape(match[0]) if match else ""


def _unescape(text: str) -> str:
    return _ESCAPE.sub(lambda match: " " if match[1] in "ntW" else match[1], text).strip()
