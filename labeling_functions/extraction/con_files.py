"""i2b2's concept files, as CliNER reads and writes them: `c="chest pain" 4:2 4:3||t="problem"`.

Lines count from 1 and tokens from 0, and the last token is included.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from labeling_functions.extraction.offsets import other_text
from weaklink import Document, InputError, read_lines

#: For each line of a text, where each of its tokens starts and ends.
TokenTable = list[list[tuple[int, int]]]

_CONCEPT = re.compile(r'c="(.*)" (\d{1,9}):(\d{1,9}) (\d{1,9}):(\d{1,9})\|\|t="([^"]*)"(?:\|\|.*)?')
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_CLINER_TOKEN = re.compile(r"(?:(?<= )|(?<![^\r\n]))[^ ]*")
_PLAIN_TOKEN = re.compile(r"\S+")
_NUMBER = re.compile(r"[0-9]|__num__")


class Concept(NamedTuple):
    """One line of a concept file, in offsets."""

    start: int
    end: int
    kind: str  # "problem", "test" or "treatment"


def read_concepts(path: Path, doc: Document, table: TokenTable | None = None) -> list[Concept]:
    """Read a concept file, and check it against the text.

    Without a `table`, tokens are counted as CliNER does or, if that does not fit, as i2b2 does.
    """
    rows = []
    for number, line in read_lines(path):
        if match := _CONCEPT.fullmatch(line.strip()):
            rows.append(match.groups())
        elif line.strip():
            problem = 'the line does not have the form c="text" 4:2 4:3||t="problem". Mend it.'
            raise InputError(path, problem, number)
    for tokens in _token_tables(doc.text) if table is None else [table]:
        concepts = [_placed(row, tokens, doc.text) for row in rows]
        if None not in concepts:
            return sorted(filter(None, concepts))
    raise other_text(path, doc)


def _token_tables(text: str) -> Iterator[TokenTable]:
    lines = [line.span(1) for line in _LINE.finditer(text)]
    # CliNER drops leading empty lines. It splits at each space, so two make an empty token.
    first = next((at for at, (start, end) in enumerate(lines) if start < end), 0)
    for pattern, counted in ((_CLINER_TOKEN, lines[first:]), (_PLAIN_TOKEN, lines)):
        yield [[token.span() for token in pattern.finditer(text, *line)] for line in counted]


def _placed(row: tuple[str, ...], table: TokenTable, text: str) -> Concept | None:
    quoted, *numbers, kind = row
    first_line, first, last_line, last = map(int, numbers)
    if not 1 <= first_line <= last_line <= len(table):
        return None
    if first >= len(table[first_line - 1]) or last >= len(table[last_line - 1]):
        return None
    start, end = table[first_line - 1][first][0], table[last_line - 1][last][1]
    found = text[start:end]
    if not found.strip() or _as_quoted(found) != _as_quoted(quoted):
        return None
    return Concept(end - len(found.lstrip()), start + len(found.rstrip()), kind.lower())


def _as_quoted(text: str) -> str:
    """Keep what CliNER does not change: it hides tokens with digits, and letters beyond ASCII."""
    words = (word for word in re.split(r"[ \r\n]", text) if not _NUMBER.search(word))
    return re.sub(r"[^A-Za-z]", "", "".join(words)).lower()
