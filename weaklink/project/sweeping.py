"""`sweep`: score models over a grid of config values, or a random sample of it."""

import logging
import math
import random
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weaklink.end_models.classifier import SentenceClassifier
from weaklink.end_models.settings import LinkerSettings
from weaklink.errors import ConfigError, InputError
from weaklink.project.config import CONFIG_NAME
from weaklink.project.fitting import fit_label_model
from weaklink.project.gold import evaluate, scored_notes
from weaklink.project.predicting import annotate
from weaklink.project.project import Project, ProjectLike
from weaklink.project.sweep_files import FIGURES, described, write_sweep
from weaklink.project.trained import configured, is_end_model
from weaklink.project.training import train

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger(__name__)

_MOST_TRIALS = 10_000
_NOT_COPIED = ".lock", ".partial-*", "checkpoints", "predictions", "sweep"


def sweep(
    grid: Mapping[str, Sequence[Any]],
    models: Sequence[str] = (),
    project: ProjectLike = CONFIG_NAME,
    *,
    trials: int | None = None,
    seed: int = 0,
    output: str | PathLike[str] | None = None,
    workers: int = 1,
) -> "pd.DataFrame":
    """Score each model with each combination of values on the config's `evaluation.gold`.

    The trials run on a copy of the project's results, so its own labels and models stay as they
    are. `sweep.csv` and `sweep.png` are written after each one.

    Parameters
    ----------
    grid
        The values of each setting, by dotted name. In `end_models.*.concepts`, the star stands
        for the model of the trial.
    models
        Anything that `predict` takes. By default the config's end models, or the label model.
    trials
        Try only this many combinations, drawn at random with `seed`.
    output
        The folder for the table and the plot. By default, `sweep` in the project's output.
    """
    project = Project.open(project)
    if not project.config.evaluation.gold:
        raise InputError(project.path, "a sweep scores on `evaluation.gold`. Name some there.")
    if "output" in grid or not all(grid.values()):
        raise ConfigError("each setting of a sweep needs a value, and `output` cannot vary.")
    axes = {"model": list(models or project.config.end_models or ["label-model"]), **grid}
    if "*" in "".join(grid) and not any(is_end_model(project, name) for name in axes["model"]):
        raise ConfigError("a `*` in a setting stands for an end model, and the sweep has none.")
    chosen = _combinations(axes, trials, seed)
    for values in chosen:  # so that a slip shows now, and not hours later
        _check(project, values)
    rows = []
    with project.writing(), tempfile.TemporaryDirectory(None, ".partial-", project.output) as copy:
        ignored = shutil.ignore_patterns(*_NOT_COPIED)
        shutil.copytree(project.output, copy, ignore=ignored, dirs_exist_ok=True)
        for number, values in enumerate(chosen, 1):
            logger.info("Trial %d of %d: %s", number, len(chosen), described(values))
            scores = _score(_project_of(project, values, Path(copy)), values["model"], workers)
            rows.append({name: values[name] for name in axes} | scores)
            table = write_sweep(Path(output or project.output / "sweep"), rows)
    return table


def _combinations(
    axes: Mapping[str, Sequence[Any]], trials: int | None, seed: int
) -> list[dict[str, Any]]:
    """List combinations so that what is costly to change changes least often."""

    def stage(name: str) -> int:
        if not name.startswith("end_models."):
            return int(name == "model")
        return 2 + (name.rpartition(".")[2] in LinkerSettings.AT_PREDICTION)

    size = math.prod(map(len, axes.values()))
    count = min(size, trials or size)
    if count > _MOST_TRIALS:
        raise ConfigError(f"that is {count:,} trials. Draw up to {_MOST_TRIALS:,} with `trials`.")
    chosen = []
    for number in sorted(random.Random(seed).sample(range(size), count)):
        values = {}
        for name in sorted(axes, key=stage)[::-1]:
            number, at = divmod(number, len(axes[name]))
            values[name] = axes[name][at]
        chosen.append({name: values[name] for name in axes})
    return chosen


def _check(project: Project, values: Mapping[str, Any]) -> None:
    try:
        if is_end_model(trial := _project_of(project, values, project.output), values["model"]):
            configured(trial, values["model"])
    except (ConfigError, InputError) as error:
        problem = error.problem if isinstance(error, InputError) else str(error)
        problem = problem.removeprefix(f"{project.path}: ")
        raise ConfigError(f"the trial {described(values)} cannot run: {problem}") from None


def _project_of(project: Project, values: Mapping[str, Any], output: Path) -> Project:
    model = values["model"]
    overrides = {
        name.replace("*", model): value
        for name, value in values.items()
        if name != "model" and ("*" not in name or is_end_model(project, model))
    }
    overrides = project.overrides | overrides | {"output": str(output)}
    return Project(project.path, lfs=project.lfs, overrides=overrides)


def _score(project: Project, model: str, workers: int) -> dict[str, float | None]:
    settings, trained = project.config.evaluation, None
    if is_end_model(project, model):
        trained = train(model, project, workers=workers)
    else:
        fit_label_model(project, workers=workers)
    found = annotate(scored_notes(project), model, project, workers=workers)
    mentions = [mention for _, own in found for mention in own]
    scores = evaluate(settings.gold, mentions, project)
    for warning in scores.warnings:
        logger.warning("%s", warning)
    strict: float | None = scores.strict.f1
    document, covered = scores.document, None
    if isinstance(trained, SentenceClassifier):
        strict = None
        covered = evaluate(settings.gold, mentions, project, cuis=trained.cuis).document.f1
    figures = strict, document.precision, document.recall, document.f1, covered
    return dict(zip(FIGURES, figures, strict=True))
