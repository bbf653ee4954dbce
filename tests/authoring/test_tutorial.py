"""Follows docs/tutorial.md as a reader would."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from typer.testing import CliRunner

from weaklink.cli import app

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def apply_diff(block):
    lines, config = block.splitlines(), Path("weaklink.yaml")
    old, new = ("".join(f"\n{s[1:]}" for s in lines if s[0] != other) + "\n" for other in "+-")
    assert old in config.read_text()
    config.write_text(config.read_text().replace(old, new))


def run(line, monkeypatch):
    program, *arguments = shlex.split(line)
    if program == "cd":
        return monkeypatch.chdir(*arguments)
    if program == "pytest":
        return subprocess.check_output([sys.executable, "-m", "pytest", *arguments], text=True)
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert (program, result.exit_code) == ("weaklink", 0), result.output
    return result.stdout


def test_the_tutorial_leads_to_a_measured_gain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = {}
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        if kind == "sh":
            for line in block.splitlines():
                printed.setdefault(" ".join(line.split()[:2]), []).append(run(line, monkeypatch))
        elif kind == "diff":
            apply_diff(block)
        else:
            Path("terms.csv" if kind == "csv" else block.split()[1]).write_text(block)

    assert "HTN" in "".join(printed["weaklink suggest"][0].splitlines()[:10])
    assert "HTN" not in printed["weaklink explain"][0]
    assert "C0020538" in printed["weaklink lookup"][0]
    assert "[HTN]" in printed["weaklink lf"][1]
    first, second, third = (
        {
            row[1]: float(row[2])
            for row in re.finditer(r"(?m)^ (label-model|previous fit)(?: +\S+){3} +(\S+)", report)
        }
        for report in printed["weaklink report"]
    )
    assert second["previous fit"] == first["label-model"]
    assert third["label-model"] > second["label-model"] > first["label-model"] + 0.01
