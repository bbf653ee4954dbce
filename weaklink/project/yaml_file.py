"""Reading a YAML config so that every value stays text and every key keeps its line."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from weaklink.errors import InputError
from weaklink.files.text import open_text

Place = tuple[str | int, ...]

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_MOST_VALUES = 1_000_000  # aliases can make a small file stand for billions


def read_yaml(path: Path) -> tuple[Any, dict[Place, int]]:
    """Return the file's content, and the line of each key and list item.

    Scalars are strings, so that the id 007 and the name NO survive; pydantic converts them.
    `${NAME}` stands for an environment variable.
    """
    with open_text(path) as file:
        text = file.read()
    lines: dict[Place, int] = {}

    def convert(node: yaml.Node, place: Place) -> Any:
        line = lines.setdefault(place, node.start_mark.line + 1)
        if len(lines) > _MOST_VALUES or len(place) > 20:
            raise InputError(
                path, "the config is too large or refers to itself. Simplify it.", line
            )
        if isinstance(node, yaml.SequenceNode):
            return [convert(item, (*place, at)) for at, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            mapping = {}
            for key, value in node.value:
                name = str(key.value)
                lines[*place, name] = key.start_mark.line + 1
                if name in mapping:
                    raise InputError(path, f"`{name}` is set twice. Keep one.", lines[*place, name])
                mapping[name] = convert(value, (*place, name))
            return mapping
        if not getattr(node, "style", None) and node.value in ("", "~", "null"):
            return None
        try:
            return _VARIABLE.sub(lambda variable: os.environ[variable[1]], node.value)
        except KeyError as unset:
            problem = (
                f"the environment variable {unset.args[0]} is not set. Set it, or write a path."
            )
            raise InputError(path, problem, line) from None

    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "it has characters that YAML forbids"
        problem = f"this is not valid YAML: {cause}. Check the indentation and the quotes."
        raise InputError(path, problem, mark and mark.line + 1) from None
    return (convert(root, ()) if root else {}), lines
