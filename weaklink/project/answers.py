"""A person's answers on whether a wording means a CUI. They outlive every refit."""

from collections.abc import Mapping

from weaklink.files.store import read_json, write_json
from weaklink.label_model.evidence import plain_wording
from weaklink.project.project import Project

Answers = Mapping[tuple[str, str], bool]


def read_answers(project: Project) -> dict[tuple[str, str], bool]:
    """Return the verdict on each (wording, CUI) pair that has one."""
    path = project.config.answers
    rows = read_json(path, "answers")["answers"] if path.exists() else []
    return {(row["wording"], row["cui"]): row["right"] for row in rows}


def add_answers(project: Project, answers: Answers) -> None:
    """Store verdicts at once. A new one on a pair replaces the old."""
    with project.writing():
        held = read_answers(project)
        held |= {(plain_wording(wording), cui): right for (wording, cui), right in answers.items()}
        rows = [{"wording": w, "cui": cui, "right": right} for (w, cui), right in held.items()]
        write_json(project.config.answers, "answers", {"answers": rows})
