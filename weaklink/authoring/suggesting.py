"""`suggest`: rows for a term list and for a veto list, found without labels."""

from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from weaklink.authoring.pairs import count_pairs, quoted, unanswered
from weaklink.authoring.phrases import unlabeled_phrases
from weaklink.errors import InputError
from weaklink.files.tables import write_sheet
from weaklink.project.answers import read_answers
from weaklink.project.config import CONFIG_NAME
from weaklink.project.fitting import fit_label_model
from weaklink.project.project import Project, ProjectLike
from weaklink.reports.labeled import Shelf
from weaklink.text.claims import CUI_LESS
from weaklink.text.tokens import words_of
from weaklink.vocabulary.vocabulary import Vocabulary

_NEAREST = 0.6  # a name that is less alike than this is no hint
_STEM = 4
#: What each sign multiplies the odds that a label is wrong by.
_SIGNS = {"also names a concept of another type": 4.0, "unlike the concept's name": 2.0}


class Suggestions(NamedTuple):
    """Tables whose `term` and `cui` columns are those of a term list, the likeliest rows first."""

    terms: pd.DataFrame  # likely mentions that have no label; `cui` is the nearest concept, or ""
    vetoes: pd.DataFrame  # accepted labels that are likely wrong


def suggest(
    project: ProjectLike = CONFIG_NAME,
    limit: int = 20,
    *,
    terms: str | PathLike[str] | None = None,
    vetoes: str | PathLike[str] | None = None,
) -> Suggestions:
    """Rank frequent likely mentions that no LF finds, and likely junk aliases.

    `terms` and `vetoes` name new CSV or .xlsx files to write the two tables to. These become
    LFs, which are kept in git, so they lack the examples from the notes.
    """
    paths = [None if path is None else Path(path) for path in (terms, vetoes)]
    for path in paths:
        if path and (path.exists() or paths.count(path) > 1):
            raise InputError(path, "the file exists, or is named twice. Name a new one.")
    project = Project.open(project)
    with project.writing():
        shelf, vocabulary = Shelf.of(fit_label_model(project)), project.vocabulary
        pairs = unanswered(count_pairs(shelf), read_answers(project))
        tables = [
            _linked(unlabeled_phrases(shelf, vocabulary).head(limit), vocabulary),
            _junk(pairs, vocabulary).head(limit),
        ]
        for table, path in zip(tables, paths, strict=True):
            table.insert(2, "name", [vocabulary.name(cui) or "" for cui in table["cui"]])
            places = (own[:1] for own in table.pop("examples"))
            table["example"] = [lines[0] for lines in quoted(shelf, places)]
            if path:
                listed = table.drop(columns="example")
                write_sheet(path, list(listed.columns), listed.to_dict("split")["data"])
    return Suggestions(*(table.reset_index(drop=True) for table in tables))


def _linked(phrases: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    nearest = [next(iter(vocabulary.similar(term, _NEAREST)), "") for term in phrases["term"]]
    return phrases.assign(cui=nearest)[["term", "cui", "count", "score", "examples"]].round(2)


def _junk(pairs: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    """Rank accepted pairs by how many wrong labels they are expected to make."""
    pairs = pairs[(pairs["accepted"] > 0) & (pairs["cui"] != CUI_LESS)]
    signs = [
        (bool(vocabulary.others.lookup(wording)), _unlike(wording, vocabulary.name(cui) or ""))
        for wording, cui in zip(pairs["wording"], pairs["cui"], strict=True)
    ]
    shown = np.array(signs, bool).reshape(-1, len(_SIGNS))
    right = pairs["probability"].clip(0.01, 0.99)
    odds = (1 - right) / right * np.where(shown, list(_SIGNS.values()), 1).prod(axis=1)
    why = ["; ".join(np.array(list(_SIGNS))[row]) or "weak votes" for row in shown]
    junk = pairs.assign(term=pairs["wording"], count=pairs["accepted"], why=why)
    junk["score"] = odds / (1 + odds)
    ranked = junk.iloc[np.argsort(-(junk["score"] ** 3) * junk["accepted_weight"], kind="stable")]
    return ranked[["term", "cui", "count", "score", "why", "examples"]].round(2)


def _unlike(wording: str, name: str) -> bool:
    """Say whether a wording shares no stem with a name, and is not its initials either."""
    words = words_of(name)
    shared = {word[:_STEM] for word in words} & {word[:_STEM] for word in words_of(wording)}
    return not shared and not set(wording.lower()) <= {word[:1] for word in words}
