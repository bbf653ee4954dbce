"""`doctor`: what is installed, and what a project's inputs, LFs and stored models lack."""

import platform
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from weaklink.corpus import read_corpus
from weaklink.end_models.model import RECORD
from weaklink.end_models.stored import read_record
from weaklink.errors import WeaklinkError
from weaklink.plurals import counted
from weaklink.project.project import Project, ProjectLike
from weaklink.project.provenance import LIBRARIES, installed_version
from weaklink.vocabulary.index_files import cache_folder

_EXTRAS = {"spacy": "the `spacy` LF and DocBin files", "transformers": "Hugging Face encoders"}
_PROGRAMS = {"java": "a local cTAKES", "mvn": "`weaklink setup ctakes`"}


class Finding(NamedTuple):
    """One thing that was checked. An absent extra is no fault unless an LF needs it."""

    subject: str
    state: str
    is_fault: bool = False


def doctor(project: ProjectLike | None = None) -> list[Finding]:
    """Check the installation and, if one is given, a project."""
    return [*_installation(), *(_project(project) if project is not None else ())]


def _installation() -> Iterator[Finding]:
    yield Finding("python", platform.python_version())
    for name in LIBRARIES:
        found = installed_version(name)
        yield Finding(name, found or "not installed: install weaklink again", not found)
    for name, use in _EXTRAS.items():
        absent = f'not installed; for {use}, pip install ".[{name}]"'
        yield Finding(name, installed_version(name) or absent)
    for name, use in _PROGRAMS.items():
        yield Finding(name, shutil.which(name) or f"not on the PATH; only {use} needs it")
    yield Finding("cache", str(cache_folder()))


def _project(project: ProjectLike) -> Iterator[Finding]:
    try:
        project = Project.open(project)
        yield Finding("config", str(project.path))
        yield from (_corpus(project, path) for path in project.config.corpus.paths)
        yield from map(_end_model, sorted((project.output / "models").glob("[!.]*/")))
        yield Finding("vocabulary", counted(len(project.vocabulary), "concept"))
        for name, node in project.graph.nodes.items():
            lacks = node.lf.missing()
            yield Finding(f"LF {name}", "; ".join(lacks) or "ready", bool(lacks))
    except WeaklinkError as error:
        yield Finding("project", str(error), True)


def _corpus(project: Project, path: Path) -> Finding:
    try:
        next(read_corpus(path, project.config.corpus))
    except WeaklinkError as error:
        return Finding("corpus", str(error), True)
    return Finding("corpus", str(path))


def _end_model(folder: Path) -> Finding:
    try:
        read_record(folder, RECORD)
    except WeaklinkError as error:
        return Finding(f"model {folder.name}", str(error), True)
    return Finding(f"model {folder.name}", "intact")
