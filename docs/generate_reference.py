"""Write reference.md from the commands' help and the settings' descriptions: `make reference`."""

import inspect
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from typer.main import get_command

from weaklink import LabelingFunction
from weaklink.cli import app
from weaklink.end_models.model import KINDS, model_class
from weaklink.labeling import registry
from weaklink.project.config import Config

PAGE = Path(__file__).with_name("reference.md")


def table(header: str, rows: list[list[str]]) -> Iterator[str]:
    """Yield a Markdown table, if it has rows."""
    if rows:
        yield f"| {header} |\n|{'---|' * len(rows[0])}"
        yield from (
            "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows
        )
        yield ""


def commands(group: Any, prefix: str) -> Iterator[str]:
    """Describe each command of a group."""
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
            continue
        yield f"### `{prefix} {name}`\n\n{' '.join(command.help.split())}\n"
        rows = []
        for option in command.params:
            written = (
                option.opts[0]
                if option.opts[0].startswith("-")
                else option.metavar or option.name.upper()
            )
            default = "required" if option.required else shown(option.default)
            rows.append([f"`{written}`", default, option.help or ""])
        yield from table("Argument | Default | Meaning", rows)


def shown(value: object) -> str:
    """Write a default as a config would."""
    if value is None or value is False or value in ((), {}, []):
        return "`false`" if value is False else ""
    return f"`{json.dumps(value, default=str).replace(chr(34), '')}`"


def settings(model: type[BaseModel], inherited: Mapping[str, FieldInfo] = {}) -> Iterator[str]:
    """Describe a model's settings, but for those that it inherits unchanged."""
    rows = []
    for name, field in model.model_fields.items():
        unchanged = name in inherited and field.default == inherited[name].default
        if not unchanged and not is_section(field):
            default = field.get_default(call_default_factory=True)
            default = "those of init" if name == "labeling_functions" else default
            meaning = field.description or documented(model, name)
            rows.append(
                [f"`{name}`", "required" if field.is_required() else shown(default), meaning]
            )
    yield from table("Setting | Default | Meaning", rows)


def is_section(field: FieldInfo) -> bool:
    """Say whether a setting holds further settings."""
    return isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)


def documented(model: type, name: str) -> str:
    """Return what the class's docstring, or a base's, says of a setting."""
    for base in model.__mro__:
        lines = inspect.cleandoc(vars(base).get("__doc__") or "").splitlines()
        for at, line in enumerate(lines):
            if name in line.partition(" :")[0].split(", "):
                below = lines[at + 1 :]
                count = next(
                    (n for n, text in enumerate(below) if not text.startswith(" ")), len(below)
                )
                return " ".join(text.strip() for text in below[:count])
    return ""


def summary(model: type) -> str:
    """Return the first line of a class's docstring."""
    return (model.__doc__ or "").strip().splitlines()[0]


def page() -> Iterator[str]:
    """Yield the page's lines."""
    yield "# Reference\n\n`make reference` writes this page from the code.\n\n## Commands\n"
    yield "[Python](python.md) names the function behind each."
    yield "`weaklink --install-completion` adds completion to your shell.\n"
    yield from commands(get_command(app), "weaklink")
    yield "## The config\n"
    yield "Paths are relative to the file, and `${NAME}` is an environment variable.\n"
    yield from settings(Config)
    for name, field in Config.model_fields.items():
        if is_section(field):
            yield f"### `{name}`\n\n{summary(field.annotation)}\n"
            yield from settings(field.annotation)
    yield "## Labeling functions\n"
    yield "An entry may also have `use`, to run an LF under another name, and"
    yield "`enabled: false`. Every LF has these settings:\n"
    yield from settings(LabelingFunction)
    for name in registry.installed_names():
        if (lf := registry.installed(name)).__module__.startswith("labeling_functions."):
            yield f"### `{name}`\n\n{summary(lf)}\n"
            yield from settings(lf, LabelingFunction.model_fields)
    yield "## End models\n"
    for name in KINDS:
        yield f"### `{name}`\n\n{summary(model_class(name))}\n"
        yield from settings(model_class(name).settings_class)


if __name__ == "__main__":
    PAGE.write_text("\n".join(page()), encoding="utf-8")
