"""The commands restate some of the library's values, so that `--help` need not import it."""

import inspect
import re

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import weaklink
from weaklink.cli import app
from weaklink.corpus import OUTPUT_FORMATS


def option(command, name):
    found = get_command(app)
    for word in command.split():
        found = found.commands[word]
    return next(own for own in found.params if own.name == name)


@pytest.mark.parametrize(
    ("command", "name", "function", "argument"),
    [
        ("init", "types", "init", "types"),
        ("apply", "config", "apply", "project"),
        ("demo", "folder", "demo_project", "folder"),
        ("suggest", "limit", "suggest", "limit"),
        ("review", "limit", "questions", "limit"),
        ("lf try", "characters", "try_lf", "characters"),
        ("predict", "model", "annotate", "model"),
    ],
)
def test_a_command_has_its_functions_default(command, name, function, argument):
    default = inspect.signature(getattr(weaklink, function)).parameters[argument].default
    written = ",".join(default) if isinstance(default, tuple) else str(default)
    assert str(option(command, name).default) == written


def test_the_help_lists_every_output_format():
    assert set(OUTPUT_FORMATS) <= set(re.findall(r"\w+", option("export", "format").help))


def test_a_shell_completes_a_command():
    asked = {"_WEAKLINK_COMPLETE": "complete_bash", "COMP_WORDS": "weaklink fit", "COMP_CWORD": "1"}
    result = CliRunner().invoke(app, env=asked, prog_name="weaklink")
    assert result.stdout.split() == ["fit-label-model"]
