"""A person's answers on whether a wording means a CUI. They outlive every refit."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from weaklink.files.store import read_json, write_json

if TYPE_CHECKING:
    from weaklink.project.project import Project

Answers = Mapping[tuple[str, str], bool]


def _rows(project: "Project") -> list[dict[str, Any]]:
    path = project.config.answers
    return read_json(path, "answers")["answers"] if path.exists() else []


def read_answers(project: "Project") -> dict[tuple[str, str], bool]:
    """Return the verdict on each (wording, CUI) pair that has one."""
    return {(row["wording"], row["cui"]): row["right"] for row in _rows(project)}


def read_corrections(project: "Project") -> dict[str, str]:
    """Return the CUI that a person named for each wording, which perhaps no LF proposes."""
    named = (row for row in _rows(project) if row.get("named") and row["right"])
    return {row["wording"]: row["cui"] for row in named if project.vocabulary.concept(row["cui"])}


def add_answers(
    project: "Project", answers: Answers, corrections: Mapping[str, str] | None = None
) -> None:
    """Store verdicts and corrections at once. A new one replaces the old."""
    from weaklink.label_model.evidence import plain_wording

    corrected = {plain_wording(wording): cui for wording, cui in (corrections or {}).items()}
    with project.writing():
        kept = (
            row for row in _rows(project) if not row.get("named") or row["wording"] not in corrected
        )
        rows = {(row["wording"], row["cui"]): row for row in kept}
        for (wording, cui), right in answers.items():
            pair = {"wording": plain_wording(wording), "cui": cui}
            rows.setdefault((pair["wording"], cui), pair)["right"] = right
        for wording, cui in corrected.items():
            rows[wording, cui] = {"wording": wording, "cui": cui, "right": True, "named": True}
        write_json(project.config.answers, "answers", {"answers": list(rows.values())})
