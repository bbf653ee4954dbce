"""A project's end models: their settings, what they learned from, and whether that still holds."""

import re
from typing import Any

from weaklink.end_models.model import KINDS, EndModel, end_model, load_model
from weaklink.end_models.settings import Settings
from weaklink.errors import ConfigError, NotFittedError, WeaklinkError
from weaklink.files.store import content_digest, digest
from weaklink.project.fit import LABELS, Fit
from weaklink.project.project import Project


def is_end_model(project: Project, name: str) -> bool:
    """Say whether `--model NAME` stands for an end model, trained or not."""
    return name in KINDS or name in project.config.end_models


def configured(project: Project, name: str) -> EndModel:
    """Return the untrained model that the config describes. `use:` gives its kind, or its name."""
    settings = dict(project.config.end_models.get(name, {}))
    try:
        if not re.fullmatch(r"\w[\w-]*", name) or name in ("label-model", "majority-vote", "union"):
            raise ConfigError(
                f"`{name}` cannot name a model. Use letters, digits and hyphens, and no name "
                "that a built-in model has."
            )
        return end_model(settings.pop("use", name), **settings)
    except ConfigError as error:
        raise ConfigError(f"{project.path}: {error}") from None


def prediction_settings(settings: Settings) -> dict[str, Any]:
    """Return the settings that apply to a model without training it again."""
    return settings.model_dump(include=settings.AT_PREDICTION)


def inputs_of(project: Project, model: EndModel) -> dict[str, str]:
    """Hash what a model would learn from if it were trained now, piece by piece."""
    settings = model.settings
    return {
        "its settings": digest(model.kind, settings.of_training()),
        "the vocabulary": project.vocabulary.digest,
        "the corpus": project.corpus.digest,
        "its gold": digest([content_digest(project.root / path) for path in settings.gold]),
        "the labels": "" if settings.gold_only else _labels_digest(Fit(project), settings.labels),
    }


def _labels_digest(fit: Fit, teacher: str) -> str:
    return fit.record["checksums"][LABELS] if teacher == "label-model" else fit.record["key"]


def open_trained(project: Project, name: str) -> EndModel:
    """Load a project's end model. If its inputs have changed since, its `notes` say so."""
    folder, wanted = project.model_folder(name), configured(project, name)
    if not folder.exists():
        raise NotFittedError(f"`{name}` has not been trained yet. Run `weaklink train {name}`.")
    model = load_model(folder, project.vocabulary, **prediction_settings(wanted.settings))
    if changed := _changes(project, wanted, model.record.get("inputs", {})):
        model.notes.append(
            f"`{name}` is out of date, as these have changed since it was trained: "
            f"{', '.join(changed)}. Run `weaklink train {name}`."
        )
    return model


def _changes(project: Project, wanted: EndModel, then: dict[str, str]) -> list[str]:
    try:
        changed = [
            name for name, now in inputs_of(project, wanted).items() if then.get(name) != now
        ]
        changed += [] if wanted.settings.gold_only else Fit(project).changes()
    except WeaklinkError:
        return ["the LFs or the label model, which no longer load"]
    if all(path.exists() for path in project.config.corpus.paths):
        changed += (
            [] if project.corpus.is_current(project.corpus_state()) else ["the corpus's files"]
        )
    return list(dict.fromkeys(changed))
