"""The LFs that there are: listing them, and setting one up."""

import inspect
import os
from pathlib import Path
from typing import NamedTuple

from weaklink.errors import LabelingError
from weaklink.labeling import registry
from weaklink.labeling.decorators import Wrapper
from weaklink.labeling.function import Fitted, Judge, LabelingFunction
from weaklink.progress import progress
from weaklink.project.config import CONFIG_NAME
from weaklink.project.project import Project, ProjectLike, is_enabled


class Listed(NamedTuple):
    """One LF that a project uses or could use."""

    name: str
    used: bool
    kind: str  # such as "proposer", "fitted judge" or "broken"
    source: str  # the user's file and line, or the installed LF's name
    summary: str


def list_lfs(project: ProjectLike | None = CONFIG_NAME) -> list[Listed]:
    """Describe a project's LFs, and then the installed ones that it does not use."""
    entries, templates, root = {}, {}, Path()
    if project is not None:
        opened = Project.open(project)
        entries, templates, root = opened.lf_entries, opened.lf_templates, opened.root
    unused = {
        name: {"enabled": False} for name in registry.installed_names() if name not in entries
    }
    listed = []
    for name, settings in (entries | unused).items():
        use = str(settings.get("use", name))
        try:
            template = templates.get(use) or registry.installed(use, templates)
        except LabelingError as error:
            listed.append(Listed(name, is_enabled(settings), "broken", use, str(error)))
            continue
        cls = template if isinstance(template, type) else type(template)
        place = registry.definition_of(template) if use in templates else None
        source = (place or use).removeprefix(f"{root}{os.sep}")
        documented = template.function if isinstance(template, Wrapper) else cls
        summary = inspect.cleandoc(getattr(documented, "_f", documented).__doc__ or "")
        listed.append(
            Listed(name, is_enabled(settings), _kind(cls), source, summary.partition("\n")[0])
        )
    return listed


def _kind(cls: type[LabelingFunction]) -> str:
    kind = "proposer"
    if issubclass(cls, Judge):
        kind = "judge, proposer" if cls.model_fields["reads"].default else "judge"
    return f"fitted {kind}" if issubclass(cls, Fitted) else kind


def setup_lf(name: str) -> str:
    """Download what an installed LF needs, such as Apache cTAKES, and say how that went."""
    fetch = getattr(registry.installed(name), "setup", None)
    if fetch is None:
        return f"`{name}` needs no set-up."
    with progress(f"Setting up {name}"):
        return fetch()
