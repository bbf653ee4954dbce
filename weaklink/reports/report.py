"""`Report`: a fit's figures as DataFrames, JSON or a page."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd

from weaklink.files.store import FORMAT_VERSION
from weaklink.files.text import create_text
from weaklink.plurals import counted
from weaklink.reports.scenes import Place, Scene

#: The tables that list wordings from the notes, with places where each occurs.
QUOTING = ("conflicts", "disagreements", "changes", "errors")
_QUOTES = ["wording", "rival_wording", "examples"]
_WITHHELD = "The scores on the gold come with warnings, which the report with text gives."


class Excerpts(NamedTuple):
    """The text that a page shows."""

    scenes: dict[str, dict[Place, Scene]]  # for each table of `QUOTING`
    documents: list[Scene]


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """What `report` finds. `docs/reports.md` defines each column.

    Attributes
    ----------
    summary
        Counts for the whole corpus.
    notes
        What a reader of any figure should know, such as that gold labels were used.
    warnings
        What is amiss with the gold. These may name its files and documents.
    findings
        What deserves a look, such as an LF that never fires.
    lfs
        A row for each LF.
    agreement, contradiction
        LF by LF: the share of the row's votes that the column casts too, or contradicts.
    families
        The independent sources, with their LFs and the log-odds that their votes add.
    accuracies
        A row for each LF and CUI.
    probabilities
        How many candidates each band of probability holds.
    models
        The label model beside majority vote, and beside the previous fit.
    conflicts, disagreements, changes, errors
        The commonest wordings on which LFs conflict, on which the two models differ, whose
        label the last refit changed, and on which the label model differs from the gold.
    """

    summary: dict[str, Any]
    notes: list[str]
    warnings: list[str]
    findings: list[str]
    lfs: pd.DataFrame
    agreement: pd.DataFrame
    contradiction: pd.DataFrame
    families: pd.DataFrame
    accuracies: pd.DataFrame
    probabilities: pd.DataFrame
    models: pd.DataFrame
    conflicts: pd.DataFrame
    disagreements: pd.DataFrame
    changes: pd.DataFrame
    errors: pd.DataFrame
    excerpts: Callable[[], Excerpts] | None = None
    check_output: Callable[[Path], None] = lambda path: None

    def __repr__(self) -> str:
        documents = counted(self.summary["documents"], "document")
        return f"Report({counted(len(self.lfs), 'LF')}, {documents})"

    def without_text(self) -> Self:
        """Return a report that is safe to share: it has no snippet, wording or document id."""

        def by_concept(table: pd.DataFrame) -> pd.DataFrame:
            kept = table.drop(columns=_QUOTES, errors="ignore")
            keys = [column for column in kept if column != "count"]
            summed = kept.groupby(keys, as_index=False, dropna=False)["count"].sum()
            return summed.sort_values("count", ascending=False, kind="stable", ignore_index=True)

        tables: dict[str, Any] = {name: by_concept(getattr(self, name)) for name in QUOTING}
        withheld = [_WITHHELD] if self.warnings else []
        return replace(self, excerpts=None, warnings=withheld, **tables)

    def to_dict(self) -> dict[str, Any]:
        """Return every figure as JSON-like data. A table is a list of rows."""
        content: dict[str, Any] = {"format": "weaklink.report", "version": FORMAT_VERSION}
        for name in (own.name for own in fields(self)):
            if isinstance(value := getattr(self, name), pd.DataFrame):
                square = name in ("agreement", "contradiction")
                rows = value.reset_index() if value.index.name and not square else value
                content[name] = json.loads(rows.to_json(orient="index" if square else "records"))
            elif isinstance(value, dict | list):
                content[name] = value
        return content

    def to_html(self) -> str:
        """Return a self-contained page."""
        from weaklink.reports.page import render

        return render(self)

    def write_html(self, path: str | PathLike[str]) -> Path:
        """Write the page to a file that only its owner can read, and return the path."""
        self.check_output(Path(path))
        with create_text(Path(path)) as file:
            file.write(self.to_html())
        return Path(path)

    def _repr_html_(self) -> str:
        from weaklink.reports.page import framed

        return framed(self.to_html())
