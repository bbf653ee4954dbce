"""`run`: the whole job, as a config says."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from weaklink.evaluation import Scores
from weaklink.project.config import CONFIG_NAME
from weaklink.project.fit import Fit
from weaklink.project.fitting import fit_label_model
from weaklink.project.gold import evaluate, scored_notes
from weaklink.project.predicting import predict
from weaklink.project.project import Project, ProjectLike
from weaklink.project.training import train
from weaklink.reports.building import report_on
from weaklink.reports.report import Report

logger = logging.getLogger(__name__)

_COMPARED = ("union", "majority-vote", "label-model")


@dataclass
class Outcome:
    """What `run` made. `predictions` and `scores` are by model, and empty without gold."""

    fit: Fit
    report: Report
    page: Path
    models: dict[str, Path] = field(default_factory=dict)
    predictions: dict[str, Path] = field(default_factory=dict)
    scores: dict[str, Scores] = field(default_factory=dict)


def run(project: ProjectLike = CONFIG_NAME, *, workers: int = 1) -> Outcome:
    """Fit the label model, report on it, train the end models, and score all on any gold."""
    project = Project.open(project)
    settings = project.config.evaluation
    with project.writing():
        fit = fit_label_model(project, workers=workers)
        report = report_on(fit, workers=workers)
        outcome = Outcome(fit, report, report.write_html(project.output / "report.html"))
        for name in project.config.end_models:
            train(name, project, workers=workers)
            outcome.models[name] = project.model_folder(name)
        if not settings.gold:
            return outcome
        notes = scored_notes(fit.project)
        for model in (*_COMPARED, *outcome.models):
            path = outcome.predictions[model] = project.output / "predictions" / f"{model}.jsonl"
            predict(notes, model, path, project, workers=workers)
            outcome.scores[model] = evaluate(settings.gold, path, project)
    # A model that predicts whole documents would only add that it has no spans.
    with_spans = [s for s in outcome.scores.values() if s.strict.tp or not s.document.tp]
    for warning in dict.fromkeys(w for scores in with_spans for w in scores.warnings):
        logger.warning("%s", warning)
    return outcome
