"""Any table of ids and names, CTD's vocabularies among them, and a user's list of ids."""

import re
from collections.abc import Mapping
from pathlib import Path

from weaklink.errors import InputError
from weaklink.files.tables import TABLE_SUFFIXES, read_rows
from weaklink.files.text import plain_suffix, read_lines
from weaklink.vocabulary.readers.contents import (
    MAX_NAME,
    Collector,
    Contents,
    NameFilter,
    name_too_long,
    no_names,
)
from weaklink.vocabulary.semantic_types import tui_of

_CTD_IDS = ("DiseaseID", "ChemicalID")
_IDS = ("cui", "umls_cui", "concept_id", *_CTD_IDS, "id", "code", "concept_code", "identifier")
_COLUMNS = {
    "id": _IDS,
    "name": (
        *("name", "term", "str", "concept_name", "preferred_name", "DiseaseName", "ChemicalName"),
        *("label", "synonym", "alias", "string", "description"),
    ),
    "synonyms": ("synonyms", "aliases", "MESHSynonyms"),
    "more synonyms": ("CTDCuratedSynonyms",),
    "source": ("source", "sab", "vocabulary_id"),
    "type": ("tui", "tuis", "semantic_type", "semantic_types", "sty", "type", "types"),
    "language": ("language", "lat", "lang"),
    "parent": ("parent", "parents", "parent_id", "parent_ids"),
    "old ids": ("alt_id", "alt_ids", "AltDiseaseIDs"),
    "ctd": _CTD_IDS,
}
_REQUIRED = ("id", "name")
_CTD_PREFIX = re.compile(r"^(?:MESH|DO):")
_CTD_ROOTS = ("MESH:C", "MESH:D")  # "Diseases" and "Chemicals", which are not concepts of MeSH
_TUI = re.compile(r"T\d{3}")  # also those that the UMLS has since retired
_ITEM = re.compile(r"[^\s,;|]+")


def read_term_table(path: Path, keep: NameFilter) -> Contents:
    """Read a table with a row for each name or each concept. An id's first name is preferred."""
    rows, named = Collector(path), set[str]()
    for line, row in read_rows(path, _COLUMNS, required=_REQUIRED, encoding=keep.options.encoding):
        cells = {field: cell.strip() for field, cell in row.items()}
        for field in _REQUIRED:
            if not cells[field]:
                raise InputError(path, f"the row has no {field}. Fill it in or remove it.", line)
        if cells.get("ctd") in _CTD_ROOTS:
            continue
        (cui,) = _ids(cells, [cells["id"]])
        source, language = cells.get("source") or rows.source, cells.get("language", "")
        for name in [cells["name"], *_split(cells, "synonyms"), *_split(cells, "more synonyms")]:
            if len(name) > MAX_NAME:
                raise name_too_long(path, line)
            rows.names.append((cui, name, source, cui not in named, language, False))
            named.add(cui)
        rows.parents += [(cui, parent) for parent in _ids(cells, _split(cells, "parent", "|;,"))]
        rows.merged += [(old, cui) for old in _ids(cells, _split(cells, "old ids", "|;,"))]
        for kind in _types(cells):
            if keep.options.tuis is not None and not _TUI.fullmatch(kind):
                fix = "Use a TUI such as T047 or its name, rename the column, or set `types: all`."
                raise InputError(path, f"the type is not a UMLS semantic type. {fix}", line)
            rows.types.append((cui, kind))
    return rows.contents(keep)


def check_term_table(path: Path) -> None:
    """Refuse a file that lacks the header or the first row of a table of names."""
    if next(read_rows(path, _COLUMNS, required=_REQUIRED), None) is None:
        raise no_names(path)


def read_id_list(path: Path, encoding: str) -> list[str]:
    """Read the id column of a table, or the ids of a plain file in which "#" starts a comment."""
    if plain_suffix(path) in TABLE_SUFFIXES:
        rows = read_rows(path, {"id": _IDS}, required=("id",), encoding=encoding)
        return [cui for _, row in rows if (cui := row["id"].strip())]
    lines = read_lines(path, encoding)
    return [cui for _, line in lines for cui in _ITEM.findall(line.partition("#")[0])]


def _split(cells: Mapping[str, str], field: str, separators: str = "|") -> list[str]:
    if not cells.get(field):
        return []
    return [item for piece in re.split(f"[{separators}]", cells[field]) if (item := piece.strip())]


def _ids(cells: Mapping[str, str], ids: list[str]) -> list[str]:
    """Spell CTD's ids as the UMLS and the gold corpora do: `D001249`, but `OMIM:600807`."""
    return [_CTD_PREFIX.sub("", each) for each in ids] if "ctd" in cells else ids


def _types(cells: Mapping[str, str]) -> list[str]:
    """Return a row's types, as TUIs where they are the UMLS's. A type's name may hold commas."""
    spellings = [
        piece.strip()
        for item in _split(cells, "type", "|;")
        for piece in ([item] if tui_of(item) else item.split(","))
    ]
    return [tui_of(spelling) or spelling for spelling in spellings if spelling]
