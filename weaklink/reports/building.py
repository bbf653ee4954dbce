"""`report`: bring the fit up to date, and gather its figures."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from weaklink.errors import NotFittedError
from weaklink.evaluation import Scores
from weaklink.files.store import content_digest, digest
from weaklink.plurals import counted
from weaklink.project.config import CONFIG_NAME
from weaklink.project.fit import Fit
from weaklink.project.fitting import fit_label_model
from weaklink.project.predicting import protect_inputs
from weaklink.project.project import Project, ProjectLike
from weaklink.reports.changes import earlier_scores, find_changes
from weaklink.reports.commonest import Commonest
from weaklink.reports.comparison import Comparison
from weaklink.reports.gold import GoldPaths, open_gold
from weaklink.reports.labeled import Shelf
from weaklink.reports.report import QUOTING, Excerpts, Report
from weaklink.reports.scenes import Place, Scene, find_scenes
from weaklink.reports.survey import Survey
from weaklink.vocabulary.vocabulary import Vocabulary

_LISTED = 40  # wordings of each kind
_SHOWN_DOCUMENTS, _SHOWN_CHARACTERS = 24, 150_000
_DOUBTFUL, _ENOUGH_VOTES = 0.5, 20


def report(
    project: ProjectLike = CONFIG_NAME, *, gold: GoldPaths = None, workers: int = 1
) -> Report:
    """Fit the label model if it is out of date, and describe the fit.

    Parameters
    ----------
    gold
        Annotations to measure against, in or outside the corpus. By default they are the
        config's `evaluation.gold`; with `()` there are none. Nothing learns from them.
    """
    project = Project.open(project)
    with project.writing():
        return report_on(fit_label_model(project, workers=workers), gold, workers)


def report_on(fit: Fit, gold: GoldPaths = None, workers: int = 1) -> Report:
    """Describe a fit that is current, for a caller that holds the project's lock."""
    project, model, record = fit.project, fit.model, fit.record
    annotated = open_gold(project, gold)
    compared = Comparison(annotated, fit, workers) if annotated else None
    survey = Survey([voter.name for voter in model.voters])
    for labeled in Shelf.of(fit).everything("Surveying the votes"):
        survey.add(labeled)
    accuracies, changes = fit.accuracies(), find_changes(fit)
    lfs = _lfs(fit, survey, accuracies)
    accepted = {"label-model": record["accepted"], "majority-vote": survey.totals["majority"]}
    models = {name: {"accepted": count} for name, count in accepted.items()}
    summary = {name: record[name] for name in ("documents", "candidates", "accepted")} | {
        "votes": int(lfs["votes"].sum()),
        "concepts": accuracies["cui"].nunique(),
        "overlap": survey.share("overlapped"),
        "conflict": survey.share("conflicted"),
        "threshold": model.threshold,
        "accepted_by_both": survey.totals["accepted_by_both"],
        "since_previous_fit": changes.summary,
        "gold": None,
    }
    warnings, errors = list[str](), Commonest(["kind", "wording", "cui"])
    if annotated and compared:
        lfs, errors = lfs.join(compared.votes.by_lf()), compared.errors
        accuracies = accuracies.merge(compared.votes.by_cell(), how="left", on=["lf", "cui"])
        for name, scores in compared.scores.items():
            models[name] |= _figures(scores)
        own = compared.scores["label-model"]
        same = digest(list(map(content_digest, annotated.paths)), project.config.evaluation)
        if earlier := earlier_scores(fit, same, models["label-model"]):
            models["previous fit"] = earlier
        about = {"documents": own.documents, "protocol": own.protocol}
        summary["gold"] = about | {"errors": compared.error_counts}
        warnings = own.warnings

    listed = (survey.conflicts, survey.disagreements, changes.labels, errors)
    quoting = {
        name: _named(groups.table(_LISTED, groups.keys[0]), project.vocabulary)
        for name, groups in zip(QUOTING, listed, strict=True)
    }
    return Report(
        summary=summary,
        notes=list(fit.notes),
        warnings=warnings,
        findings=list(_findings(fit, lfs)),
        lfs=lfs,
        agreement=survey.lf_by_lf("agreed"),
        contradiction=survey.lf_by_lf("contradicted"),
        families=_families(fit),
        accuracies=accuracies,
        probabilities=survey.probabilities(),
        models=pd.DataFrame.from_dict(models, orient="index").rename_axis("model"),
        **quoting,
        excerpts=cache(partial(_excerpts, fit, compared, quoting)),
        check_output=partial(
            protect_inputs, project=project, notes=annotated.paths if annotated else []
        ),
    )


def _lfs(fit: Fit, survey: Survey, accuracies: pd.DataFrame) -> pd.DataFrame:
    families, runs = fit.model.families_, [fit.record["lfs"][name] for name in survey.lfs]
    cells = accuracies.assign(right=accuracies["votes"] * accuracies["accuracy"])
    sums = cells.groupby("lf")[["votes", "right"]].sum()
    judging = np.array([not voter.proposes for voter in fit.model.voters])
    vetoing = (survey.totals["proposals"] == 0) & (survey.totals["coverage"] > 0)
    columns = {
        "role": np.select([judging, vetoing], ["judge", "veto"], "proposer"),
        "family": [families.names[family] for family in families.member_of],
        "votes": [run["votes"] for run in runs],
    }
    table = pd.DataFrame(columns, survey.lfs).join(survey.per_lf())
    table["accuracy"] = (sums["right"] / sums["votes"]).round(4)
    table["seconds"] = [round(run["seconds"], 3) for run in runs]
    return table.rename_axis("lf")


def _families(fit: Fit) -> pd.DataFrame:
    model, families = fit.model, fit.model.families_
    members = [
        [model.voters[lf].name for lf in families.members(at)] for at in range(len(families.names))
    ]
    against, in_favour = np.round(model.weights_, 3).T
    columns = {"lfs": members, "weight_for": in_favour, "weight_against": against}
    return pd.DataFrame(columns, families.names).rename_axis("family")


def _figures(scores: Scores) -> dict[str, float]:
    strict = {name: getattr(scores.strict, name) for name in ("precision", "recall", "f1")}
    return strict | {"relaxed_f1": scores.relaxed.f1, "document_f1": scores.document.f1}


def _named(table: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    for column in {"cui", "rival_cui"}.intersection(table.columns):
        names = [vocabulary.name(cui) or "" for cui in table[column]]
        table.insert(list(table).index(column) + 1, column.replace("cui", "name"), names)
    return table


def _findings(fit: Fit, lfs: pd.DataFrame) -> Iterator[str]:
    names, documents = list(lfs.index), fit.record["documents"]
    if silent := [f"`{name}`" for name in lfs.index[lfs["votes"] == 0]]:
        yield f"{', '.join(silent)} never {'fire' if silent[1:] else 'fires'} on this corpus."
    rows: Any = lfs.itertuples()
    for lf, original in zip(rows, fit.model.families_.originals, strict=True):
        name, run = lf.Index, fit.record["lfs"][lf.Index]
        if lf.votes and not lf.coverage:
            yield f"`{name}` votes only on spans that no LF proposes, so it changes nothing."
        elif names[original] != name:
            yield f"`{name}` nearly copies `{names[original]}`, so the two count once."
        elif lf.votes >= _ENOUGH_VOTES and lf.accuracy < _DOUBTFUL and not lf.unique:
            yield f"`{name}` is mostly outvoted, and decides no label alone."
        if skipped := run["documents_skipped"]:
            yield f"`{name}` did not run on {skipped:,} of {counted(documents, 'document')}."
        if dropped := sum(run["unknown_cuis"].values()) + sum(run["filtered_cuis"].values()):
            votes = counted(dropped, "vote")
            yield f"`{name}` cast {votes} for CUIs outside the vocabulary. These are not used."


def _excerpts(fit: Fit, gold: Comparison | None, tables: dict[str, pd.DataFrame]) -> Excerpts:
    if Fit(fit.project).record["key"] != fit.record["key"]:
        raise NotFittedError("the project has been refitted since this report. Make a new one.")
    corpus = Shelf.of(fit)
    places = {name: [p for own in table["examples"] for p in own] for name, table in tables.items()}
    on_gold = places.pop("errors")
    shown = _some_documents(corpus, list(corpus.corpus.entries), 1 if gold is None else 2)
    scenes = find_scenes(corpus, [*(p for own in places.values() for p in own), *shown])
    documents = [scenes[place] for place in shown]
    errors: dict[Place, Scene] = {}
    shelves, mentions = (gold.shelves, gold.gold.mentions) if gold else ([], {})
    for shelf, doc_ids in shelves:
        whole, members = _some_documents(shelf, doc_ids, 2), set(doc_ids)
        own = [place for place in on_gold if place[0] in members]
        errors |= find_scenes(shelf, own + whole, mentions)
        repeated = members if shelf.corpus is corpus.corpus else set()
        documents = [errors[p] for p in whole] + [d for d in documents if d.doc_id not in repeated]
    return Excerpts(dict.fromkeys(places, scenes) | {"errors": errors}, documents)


def _some_documents(shelf: Shelf, doc_ids: Sequence[str], parts: int) -> list[Place]:
    """Pick the first documents that fit one of so many parts of the page's room."""
    room, picked = _SHOWN_CHARACTERS // parts, list[Place]()
    for doc_id in doc_ids:
        if len(picked) * parts >= _SHOWN_DOCUMENTS:
            break
        if (length := shelf.corpus.entries[doc_id].characters) <= room:
            picked.append((doc_id, 0, 0))
            room -= length
    return picked
