"""A person's answers on whether a wording means a CUI. They outlive every refit."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pydantic import BaseModel

from weaklink.files.store import read_json, reading, write_json

if TYPE_CHECKING:
    from weaklink.project.project import Project

Answers = Mapping[tuple[str, str], bool]


class _Answer(BaseModel):
    wording: str
    cui: str
    right: bool
    named: bool = False  # by the person, as the wording's right concept


def _stored(project: "Project") -> list[_Answer]:
    """Read the answers. One follows its CUI if a later vocabulary merges that into another."""
    if not (path := project.config.answers).exists():
        return []
    with reading(path):
        answers = [_Answer(**row) for row in read_json(path, "answers")["answers"]]
    for answer in answers:
        answer.cui = project.vocabulary.current(answer.cui)
    return answers


def read_answers(project: "Project") -> dict[tuple[str, str], bool]:
    """Return the verdict on each (wording, CUI) pair that has one."""
    return {(answer.wording, answer.cui): answer.right for answer in _stored(project)}


def read_corrections(project: "Project") -> dict[str, str]:
    """Return the CUI that a person named for each wording, which perhaps no LF proposes."""
    named = (answer for answer in _stored(project) if answer.named and answer.right)
    return {own.wording: own.cui for own in named if project.vocabulary.concept(own.cui)}


def add_answers(
    project: "Project", answers: Answers, corrections: Mapping[str, str] | None = None
) -> None:
    """Store verdicts and corrections at once. A new one replaces the old."""
    from weaklink.label_model.evidence import plain_wording

    corrected = {plain_wording(wording): cui for wording, cui in (corrections or {}).items()}
    with project.writing():
        by_pair = {
            (answer.wording, answer.cui): answer
            for answer in _stored(project)
            if not (answer.named and answer.wording in corrected)
        }
        for (wording, cui), right in answers.items():
            new = _Answer(wording=plain_wording(wording), cui=cui, right=right)
            by_pair.setdefault((new.wording, cui), new).right = new.right
        for wording, cui in corrected.items():
            by_pair[wording, cui] = _Answer(wording=wording, cui=cui, right=True, named=True)
        rows = [answer.model_dump(exclude_defaults=True) for answer in by_pair.values()]
        write_json(project.config.answers, "answers", {"answers": rows})
