"""`review`: the (wording, CUI) pairs most worth a person's answer, and the answers' way back."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import pandas as pd

from weaklink.authoring.pairs import PAIR, count_pairs, quoted, unanswered
from weaklink.errors import ConfigError, InputError
from weaklink.files.tables import read_rows, write_sheet
from weaklink.label_model.evidence import plain_wording
from weaklink.project.answers import add_answers, read_answers
from weaklink.project.config import CONFIG_NAME
from weaklink.project.fitting import fit_label_model
from weaklink.project.predicting import protect_inputs
from weaklink.project.project import Project, ProjectLike
from weaklink.reports.labeled import Shelf
from weaklink.text.claims import CUI_LESS

DEFAULT_QUESTIONS = 200

_DOUBT = 0.1  # the model is taken to be wrong this often, however sure it is
_UNLINKED = "something that the vocabulary should have, but lacks"
_VERDICTS = dict.fromkeys(("y", "yes", "true", "1", "right", "correct"), True)
_VERDICTS |= dict.fromkeys(("n", "no", "false", "0", "wrong", "incorrect"), False)
_COLUMNS = {
    "answer": ["answer (y/n)", "answer"],
    "instead": ["instead (CUI or name)", "instead"],
    "wording": ["wording", "term"],
    "cui": ["cui"],
}


def questions(project: ProjectLike = CONFIG_NAME, limit: int = DEFAULT_QUESTIONS) -> pd.DataFrame:
    """Return the unanswered (wording, CUI) pairs whose answers should change the most labels.

    Each row has the concept's `name`, the pair's `count` in the corpus, how many of those are
    `accepted` now, their mean `probability`, the `value` that ranks it, and `examples`.
    """
    project = Project.open(project)
    with project.writing():
        shelf = Shelf.of(fit_label_model(project))
        pairs, answered = count_pairs(shelf), read_answers(project)
        pairs = _ranked(pairs, {wording for (wording, _), yes in answered.items() if yes})
        asked = unanswered(pairs, answered).head(limit)
        asked = asked[[*PAIR, "count", "accepted", "probability", "value", "examples"]]
        asked.insert(2, "name", [project.vocabulary.name(cui) or _UNLINKED for cui in asked["cui"]])
        lines = pd.Series(quoted(shelf, asked["examples"]), asked.index, object)
        return asked.assign(examples=lines).round(3).reset_index(drop=True)


def _ranked(pairs: pd.DataFrame, settled: set[str]) -> pd.DataFrame:
    """Order pairs by how many labels an answer is expected to change.

    A yes accepts the rejected occurrences and a no rejects the accepted ones. A wording's CUIs
    share the doubt, and one that is known to be right leaves little for the others.
    """
    by_wording = pairs.groupby("wording")
    share = pairs["probability"] / by_wording["probability"].transform("sum").clip(lower=1e-9)
    right = _DOUBT * share + (1 - 2 * _DOUBT) * pairs["probability"]
    right = right.where(~pairs["wording"].isin(settled), right * _DOUBT)
    rejected = pairs["weight"] - pairs["accepted_weight"]
    value = right * rejected + (1 - right) * pairs["accepted_weight"]
    return pairs.assign(value=value).sort_values("value", ascending=False, kind="stable")


def answer(
    answers: Mapping[tuple[str, str], bool],
    project: ProjectLike = CONFIG_NAME,
    *,
    corrections: Mapping[str, str] | None = None,
) -> None:
    """Store whether each (wording, CUI) pair is right. Every later fit uses the answers.

    `corrections` gives the right CUI of some wordings. An LF of that name then proposes them.
    """
    project = Project.open(project)
    judged = {cui for _, cui in answers} - {CUI_LESS}
    for cui in sorted(judged.union((corrections or {}).values())):
        if not project.vocabulary.concept(cui):
            raise ConfigError(f"the vocabulary lacks {cui}. `weaklink lookup NAME` finds a CUI.")
    add_answers(project, answers, corrections)


def write_questions(
    path: str | PathLike[str], project: ProjectLike = CONFIG_NAME, limit: int = DEFAULT_QUESTIONS
) -> int:
    """Write `questions` as a spreadsheet for a person to fill in, and return their number."""
    if Path(path).exists():
        raise InputError(path, "the file exists, and may hold answers. Name a new one.")
    protect_inputs(Path(path), Project.open(project), [])
    asked = questions(project, limit)
    columns = asked[[*PAIR, "name", "count", "examples"]].to_dict("split")["data"]
    rows = [[None, None, *row, *(examples + [None] * 2)[:3]] for *row, examples in columns]
    examples = [f"example {number}" for number in (1, 2, 3)]
    header = [names[0] for names in _COLUMNS.values()]
    write_sheet(Path(path), [*header, "concept", "count", *examples], rows)
    return len(rows)


def import_answers(
    path: str | PathLike[str], project: ProjectLike = CONFIG_NAME, *, encoding: str = "utf-8"
) -> int:
    """Store the answers in a spreadsheet, and return their number. One bad row stores none."""
    project = Project.open(project)
    answers, corrections = dict[tuple[str, str], bool](), dict[str, str]()
    required = ("wording", "cui", "answer")
    for line, row in read_rows(Path(path), _COLUMNS, required=required, encoding=encoding):
        named = row.get("instead", "").strip()
        said = row["answer"].strip().lower() or ("n" if named else "?")
        if said == "?":
            continue
        if said not in _VERDICTS:
            raise InputError(path, "the answer is neither y nor n. Mend it, or clear it.", line)
        wording = plain_wording(row["wording"].strip())
        cui = project.vocabulary.identify(row["cui"])
        if not (wording and cui):
            problem = "the wording is empty, or the vocabulary lacks the CUI. Restore the cell."
            raise InputError(path, problem, line)
        if answers.setdefault((wording, cui), _VERDICTS[said]) != _VERDICTS[said]:
            raise InputError(path, "an earlier row gives this pair the other answer.", line)
        if named:
            right = project.vocabulary.identify(named)
            if right is None or right == CUI_LESS:
                problem = "`instead` is neither a CUI of the vocabulary nor one concept's name."
                raise InputError(path, f"{problem} `weaklink lookup NAME` finds it.", line)
            if corrections.setdefault(wording, right) != right:
                raise InputError(path, "an earlier row gives this wording another `instead`.", line)
    add_answers(project, answers, corrections)
    return len(answers)
