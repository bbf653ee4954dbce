"""Checking settings with pydantic, and saying in plain words what is wrong with them."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from weaklink.errors import ConfigError

Settings = TypeVar("Settings", bound=BaseModel)


def validated(model: type[Settings], values: Mapping[str, Any], owner: str) -> Settings:
    """Return `model` with these values, or raise a ConfigError that starts with `owner`."""
    try:
        return model(**values)
    except ValidationError as error:
        raise ConfigError(f"{owner}: {explain_invalid(error, model)}") from None


def explain_invalid(error: ValidationError, model: type[BaseModel] | None = None) -> str:
    """Describe the first problem, with the settings that `model` has at that place."""
    problem = error.errors()[0]
    keys = [key for key in problem["loc"] if isinstance(key, str) and key.isidentifier()]
    setting = ".".join(keys)
    if problem["type"] == "missing":
        return f"the setting `{setting}` is missing. Add it."
    if problem["type"] != "extra_forbidden":
        message = problem["msg"].removeprefix("Value error, ").rstrip(".")
        return f"`{setting}`: {message}." if setting else f"{message}."
    for key in keys[:-1]:
        field = model.model_fields.get(key) if model else None
        model = next(_models_in(field.annotation), None) if field else None
    known = sorted(set(model.model_fields) - {"function"}) if model else []
    unknown = str(problem["loc"][-1])
    guess = "".join(
        f"Did you mean `{near}`? " for near in difflib.get_close_matches(unknown, known, 1)
    )
    listed = f"The settings here are: {', '.join(known)}." if known else "Remove it."
    return (
        f"there is no setting `{setting if unknown.isidentifier() else unknown}`. {guess}{listed}"
    )


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
