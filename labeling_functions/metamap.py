"""`metamap`: MetaMap and MetaMapLite as an LF, from fielded MMI or MetaMapLite's JSON."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from labeling_functions.extraction.offsets import Quoted, located
from labeling_functions.extraction.output_files import OutputFiles, document_ids
from weaklink import (
    Attributes,
    Document,
    InputError,
    LabelingFunction,
    Vote,
    open_text,
    read_lines,
)

_RECORD_START = re.compile(r"[^|]*\|(?:MMI|AA|UA|CONJ)\|")
_HEAD = re.compile(r"\|([A-Z]{1,2}\d{6,9})\|\[[a-z, ]*\]\|")
_POSITIONS = re.compile(r"\|[A-Za-z;_ ]*\|([\[\d][\d/,;\[\]]*)(?:\|[^|\"]*){0,2}$")
_TRIGGER_END = re.compile(r'"-[A-Za-z_/$]*-([01])(?:,(?=")|\]?$)')
_TRIGGER_MIDDLE = re.compile(r'"-[A-Za-z_]*-\d+-"')
_PIECE = re.compile(r"(\d{1,9})/(\d{1,9})")
#: MetaMap quotes an acronym by its long form, so not every quote is the note's own text.
_REWORDED = 0.5


class MetaMap(LabelingFunction):
    """Votes for the concepts that MetaMap or MetaMapLite found, with their negation.

    Parameters
    ----------
    output
        A folder with a `.mmi` or `.json` file named after each note, or one file in which each
        record has its note's id.
    """

    name: str = "metamap"
    output: Path

    exhaustive: ClassVar[bool] = True
    foreign_ids: ClassVar[bool] = True
    version: ClassVar[str | None] = "1"

    def label(self, doc: Document) -> list[Vote] | None:
        """Return MetaMap's votes, or None if it has no output for the note."""
        if not self.output.is_dir() and doc.id in self._by_record_id:
            file, quotes = self.output, self._by_record_id[doc.id]
        elif found := self._files.find(doc.id):
            file, quotes = found, [quote for _, quote in read_records(found)]
        else:
            return None
        votes = located(quotes, doc, file, reworded=0 if _is_json(file) else _REWORDED)
        return list(dict.fromkeys(votes))

    @cached_property
    def _files(self) -> OutputFiles:
        own = () if self.output.is_dir() else (Path(self.output.name.removesuffix(".gz")).suffix,)
        return OutputFiles(self.output, (".mmi", ".json", *map(str.lower, own)))

    @cached_property
    def _by_record_id(self) -> dict[str, list[Quoted]]:
        found = defaultdict(list)
        for record_id, quote in read_records(self.output):
            for doc_id in document_ids(record_id):
                found[doc_id].append(quote)
        return found


def read_records(path: Path) -> Iterator[tuple[str, Quoted]]:
    """Yield each mention of a file in MetaMap's own offsets, with the id that its record has."""
    return _from_json(path) if _is_json(path) else _from_mmi(path)


def _is_json(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(".json")


def _from_json(path: Path) -> Iterator[tuple[str, Quoted]]:
    with open_text(path) as file:
        content = file.read()
    try:
        for entity in json.loads(content):
            negated = entity.get("negated")
            attributes = Attributes(negated if isinstance(negated, bool) else None)
            for evidence in entity["evlist"]:
                start, cui = int(evidence["start"]), evidence["conceptinfo"]["cui"].strip()
                vote = Vote(((start, start + int(evidence["length"])),), cui, attributes=attributes)
                text = evidence["matchedtext"].strip()
                yield str(entity.get("docid", "")), Quoted(vote, frozenset([text]))
    except json.JSONDecodeError as error:
        raise InputError(path, f"this is not JSON ({error.msg}).", error.lineno) from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        fix = "From full MetaMap, use fielded MMI, which its -N flag writes."
        raise InputError(path, f"this is not JSON as MetaMapLite writes it. {fix}") from None


def _from_mmi(path: Path) -> Iterator[tuple[str, Quoted]]:
    for number, record in _records(path):
        record_id, kind, _ = record.split("|", 2)
        if kind == "MMI":
            try:
                yield from ((record_id, quote) for quote in _quotes(record))
            except ValueError:
                problem = "the record does not have the ten fields of MMI. Copy the file again."
                raise InputError(path, problem, number) from None


def _records(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each record with its first line's number. Quoted text may run over several lines."""
    first = 0
    lines: list[str] = []
    for number, line in read_lines(path):
        if _RECORD_START.match(line):
            yield from [(first, "\n".join(lines).rstrip())] if lines else ()
            first, lines = number, [line]
        elif lines:
            lines.append(line)
        elif line.strip() and "metamap" not in line.lower():  # MetaMap echoes its command line
            problem = "this is not fielded MMI. Run MetaMap with -N, or MetaMapLite as it comes."
            raise InputError(path, problem, number)
    yield from [(first, "\n".join(lines).rstrip())] if lines else ()


def _quotes(record: str) -> Iterator[Quoted]:
    """Read a record from both ends, since the quoted text in its middle may hold anything."""
    head, tail = _HEAD.search(record), _POSITIONS.search(record)
    if not (head and tail):
        raise ValueError
    *pieces, _ = _TRIGGER_END.split(record[head.end() : tail.start()])
    texts = [_TRIGGER_MIDDLE.split(trigger, 1)[-1] for trigger in pieces[0::2]]
    flags, groups = [flag == "1" for flag in pieces[1::2]], tail[1].strip(";").split(";")
    if not texts:
        raise ValueError
    # Where triggers and positions do not pair up, negation is known only if all agree on it.
    paired = len(groups) == len(texts)
    unpaired = (frozenset(texts), flags[0] if len(set(flags)) == 1 else None)
    for at, group in enumerate(groups):
        quoted, negated = (frozenset([texts[at]]), flags[at]) if paired else unpaired
        # "7/5,14/5" is one mention in two pieces, and "[7/5],[44/5]" is two mentions.
        for mention in group.split("],["):
            spans = sorted((int(a), int(a) + int(b)) for a, b in _PIECE.findall(mention))
            if not spans:
                raise ValueError
            yield Quoted(Vote(tuple(spans), head[1], attributes=Attributes(negated)), quoted)
