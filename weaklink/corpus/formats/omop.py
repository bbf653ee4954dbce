"""The NOTE_NLP table of the OMOP Common Data Model, version 5.4."""

import logging
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from weaklink.corpus.formats.records import (
    Annotated,
    NameOf,
    one_line,
    words_at,
    written_attributes,
)
from weaklink.files.tables import write_sheet
from weaklink.plurals import counted
from weaklink.text.claims import Mention, format_fragments

logger = logging.getLogger(__name__)

_COLUMNS = (
    *("note_nlp_id", "note_id", "section_concept_id", "snippet", "offset", "lexical_variant"),
    *("note_nlp_concept_id", "note_nlp_source_concept_id", "nlp_system", "nlp_date"),
    *("nlp_datetime", "term_exists", "term_temporal", "term_modifiers"),
)
_LONGEST_CELL = 249  # varchar(250), less the apostrophe that `write_sheet` may add
_AROUND = 60
_NO_MATCHING_CONCEPT = 0


def write_omop(path: Path, annotated: Annotated, name_of: NameOf) -> None:
    """Write NOTE_NLP as CSV. A CUI is not an OMOP concept id, so it goes in `term_modifiers`."""
    write_sheet(path, _COLUMNS, _rows(path, annotated, name_of))


def _rows(path: Path, annotated: Annotated, name_of: NameOf) -> Iterator[list[object]]:
    from importlib.metadata import version

    now = datetime.now().replace(microsecond=0)
    system = f"weaklink {version('weaklink')}", str(now.date()), str(now)
    number = unnumbered = 0
    for document, mentions in annotated:
        unnumbered += bool(mentions) and not document.id.isdecimal()
        for mention in mentions:
            number += 1
            place: list[object] = [
                None,
                None,
                (name_of(mention.cui) or mention.cui)[:_LONGEST_CELL],
            ]
            if spans := mention.spans:
                around = document.text[max(0, spans[0][0] - _AROUND) : spans[-1][1] + _AROUND]
                words = one_line(words_at(document.text, spans))
                place = [one_line(around)[:_LONGEST_CELL], spans[0][0], words[:_LONGEST_CELL]]
            term = _exists(mention), None, _modifiers(mention)
            yield [number, document.id, None, *place, _NO_MATCHING_CONCEPT, None, *system, *term]
    if unnumbered:
        message = "%s: OMOP's note_id is an integer, unlike the id of %s. Map the ids first."
        logger.warning(message, path, counted(unnumbered, "document"))


def _exists(mention: Mention) -> str | None:
    """Say whether the patient has the condition, unless that was not assessed."""
    negated, uncertain, subject, _ = mention.attributes
    if negated or uncertain or subject not in (None, "patient"):
        return "N"
    return None if negated is None else "Y"


def _modifiers(mention: Mention) -> str:
    modifiers = {
        "cui": mention.cui,
        "probability": f"{mention.probability:.4f}",
        "spans": format_fragments(mention.spans).replace(",", ";"),
        **written_attributes(mention.attributes),
    }
    return ",".join(f"{name}={value}" for name, value in modifiers.items() if value)
