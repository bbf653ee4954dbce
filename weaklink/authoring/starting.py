"""`new_lf`: an LF to edit, with its test."""

import importlib.util
import keyword
from pathlib import Path

from weaklink.authoring.catalog import list_lfs
from weaklink.errors import ConfigError, InputError
from weaklink.labeling.user_code import is_user_file
from weaklink.project.config import CONFIG_NAME
from weaklink.project.project import Project, ProjectLike

_PROPOSER = '''\
from collections.abc import Iterator

from weaklink import Document, Vote, labeling_function


@labeling_function
def {name}(doc: Document) -> Iterator[Vote]:
    """Say here what it finds."""
    for span in doc.find(r"\\bexample wording\\b", ignore_case=True):
        yield span.vote()  # or name the CUI, which `weaklink lookup NAME` finds
'''

_PROPOSER_TEST = """\
from {name} import {name}


def test_finds_the_mention():
    assert [vote.spans for vote in {name}("An example wording.")] == [((3, 18),)]


def test_is_silent_elsewhere():
    assert {name}("No complaints.") == []
"""

_JUDGE = '''\
from weaklink import Candidate, judge


@judge
def {name}(candidate: Candidate) -> bool | None:
    """Say here what it accepts (True) or rejects (False). None abstains."""
    return False if candidate.span.words_after(1) == ["clinic"] else None
'''

_JUDGE_TEST = """\
from {name} import {name}

from weaklink import Candidate, Document


def vetoes(text):
    span = next(Document("note", text).find("pain"))
    return [vote.veto for vote in {name}(Candidate(span, "C0030193"))]


def test_rejects_the_candidate():
    assert vetoes("Seen in the pain clinic.") == [True]


def test_abstains_elsewhere():
    assert vetoes("Reports pain.") == []
"""


def new_lf(name: str, project: ProjectLike = CONFIG_NAME, *, judge: bool = False) -> list[Path]:
    """Write an LF to edit and its test in the project's `lfs/` folder, and return the two files."""
    project = Project.open(project)
    reserved = name.startswith(("_", "test_", "conftest")) or name in ("judge", "labeling_function")
    if not name.isidentifier() or keyword.iskeyword(name) or reserved:
        raise ConfigError(f"`{name}` cannot name an LF. Use a name such as heart_failure.")
    if name.lower() in (lf.name.lower() for lf in list_lfs(project)):
        raise ConfigError(f"there is already an LF called `{name}`. Choose another name.")
    if (module := importlib.util.find_spec(name)) and not is_user_file(module.origin):
        raise ConfigError(f"`{name}` is the name of a Python module. Choose another name.")
    folder = project.config.lf_folder
    files = [folder / f"{name}.py", folder / f"test_{name}.py"]
    if existing := [file for file in files if file.exists()]:
        raise InputError(existing[0], "the file exists. Choose another name.")
    folder.mkdir(parents=True, exist_ok=True)
    texts = (_JUDGE, _JUDGE_TEST) if judge else (_PROPOSER, _PROPOSER_TEST)
    for file, text in zip(files, texts, strict=True):
        file.write_text(text.format(name=name), encoding="utf-8")
    return files
