"""Printing tables of results."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from weaklink.plurals import counted

if TYPE_CHECKING:
    import pandas as pd

    from weaklink.evaluation import Counts, Scores

_HEADERS = {
    "lf": "LF",
    "cui": "CUI",
    "name": "concept",
    "lfs": "LFs",
    "boundary_conflicts": "boundary",
    "cui_conflicts": "CUI",
    "veto_conflicts": "veto",
    "f1": "F1",
    "relaxed_f1": "relaxed F1",
    "document_f1": "document F1",
}


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None
) -> None:
    """Print a table whose cells are never read as markup. Numbers align to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(
        title=title and Text(title), box=box.SIMPLE_HEAD, title_justify="left", pad_edge=False
    )
    table.show_header = any(header)
    table.collapse_padding = True  # so that the usual tables fit 80 columns
    for at, name in enumerate(header):
        numeric = any(isinstance(row[at], int | float) for row in rows)
        table.add_column(Text(name), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def print_frame(frame: "pd.DataFrame", title: str | None = None) -> None:
    """Print a DataFrame, with its index if that has a name. An empty one prints nothing."""
    if len(frame):
        shown = frame.reset_index() if frame.index.name else frame
        shown = shown.drop(columns="examples", errors="ignore")
        header = [_HEADERS.get(name, name.replace("_", " ")) for name in map(str, shown.columns)]
        print_table(header, shown.to_dict("split")["data"], title)


def _cell(value: object) -> str:
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}"
    return printable(f"{value:,}" if type(value) is int else str(value))


def printable(text: str) -> str:
    """Blank the characters that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def print_scores(scores: "Scores") -> None:
    """Print one set of predictions' counts and figures."""

    def row(name: str, counts: "Counts") -> list[object]:
        low, high = scores.intervals.get(name, {}).get("f1", (None, None))
        interval = [] if not scores.intervals else ["" if low is None else f"{low:.3f}-{high:.3f}"]
        return [name, *counts.to_dict().values(), *interval]

    names = ("strict", "relaxed", "document", "semantic_type")
    rows = [row(name, counts) for name in names if (counts := getattr(scores, name))]
    rows += [row(f"strict, {kind}", of_type["strict"]) for kind, of_type in scores.by_type.items()]
    header = ["score", "TP", "FP", "FN", "precision", "recall", "F1"]
    title = _scope(scores)
    print_table([*header, "95% interval"] if scores.intervals else header, rows, title)


def print_comparison(scores: Mapping[str, "Scores"]) -> None:
    """Print several models' scores side by side. A model without spans has no mention scores."""
    rows = []
    for model, own in scores.items():
        spans = own.strict.tp + own.strict.fp > 0
        mention = (own.strict.precision, own.strict.recall, own.strict.f1, own.relaxed.f1)
        document = (own.document.precision, own.document.recall, own.document.f1)
        rows.append([model, *(figure if spans else None for figure in mention), *document])
    first = next(iter(scores.values()))
    header = ["model", "strict P", "R", "F1", "relaxed F1", "document P", "R", "F1"]
    print_table(header, rows, f"Scores on {_scope(first)}")


def _scope(scores: "Scores") -> str:
    return f"{counted(scores.documents, 'document')}, {scores.protocol} protocol"
