"""`init`: a new project, with a short commented config and an example LF."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from weaklink.corpus.detection import Paths, as_paths
from weaklink.errors import InputError
from weaklink.files.store import files_in
from weaklink.labeling import registry
from weaklink.project.config import CONFIG_NAME, CONFIG_VERSION, DEFAULT_LFS, DEFAULT_SETTINGS
from weaklink.project.project import Project
from weaklink.settings import validated
from weaklink.vocabulary.options import VocabularyOptions
from weaklink.vocabulary.readers import check_formats
from weaklink.vocabulary.semantic_types import DEFAULT_TYPES

_CONFIG = """\
# A weaklink project. Paths are relative to this file.
version: {version}

corpus:
  paths: {corpus}

vocabulary:
  paths: {vocabulary}
  types: {types}  # groups or TUIs, or `all`. A file without types passes whole.

# The functions in lfs/ are added to these. `weaklink lf list` shows what else there is.
labeling_functions:
{lfs}

# What `weaklink run` trains on the labels: logreg, mlp, cnn, linker.
end_models: [mlp]

# With annotated notes, `weaklink run` also prints scores. Nothing learns from them.
# evaluation:
#   gold: dev/
"""

_EXAMPLE = '''\
"""An example LF. Every LF in this folder is picked up: copy it, edit it or delete it."""

from collections.abc import Iterator

from weaklink import Document, Vocabulary, Vote, labeling_function


@labeling_function
def dyspnea_shorthand(doc: Document, vocabulary: Vocabulary) -> Iterator[Vote]:
    for span in doc.find(r"\\bSOB\\b"):
        for cui in vocabulary.lookup("dyspnea"):  # or name the CUI: span.vote("C0013404")
            yield span.vote(cui)
'''

_IGNORED = [
    *("output/", "answers.json", "predictions*", "labels*", "review*.csv", "review*.xlsx"),
    # Reports and exports under any name. A spreadsheet may be a term list, so it goes by its name.
    *("*.html", "*.jsonl", "*.ndjson", "*.parquet", "*.gz", "*.xml", "*.bioc*", "*.pubtator*"),
    *("*.pipe", "*.brat", "*.conll", "*.spacy"),
    "!/lfs/**/*.py",
]
_WILDCARD = re.compile(r"[*?[\\]")  # to git


def init(
    folder: str | PathLike[str],
    corpus: Paths,
    vocabulary: Paths,
    *,
    types: str | Sequence[str] = DEFAULT_TYPES,
    lfs: Sequence[str] = (),
) -> Project:
    """Write a project in `folder`, and return it. `lfs` names further built-in LFs."""
    root = Path(folder)
    if (root / CONFIG_NAME).exists():
        raise InputError(root / CONFIG_NAME, "a project is already here. Name another folder.")
    options = validated(VocabularyOptions, {"types": types}, "--types")
    entries = [f"  - {_default(name):<16}  # {about}" for name, about in DEFAULT_LFS.items()]
    entries += [_entry(name) for name in dict.fromkeys(lfs) if name not in DEFAULT_LFS]
    corpus, vocabulary = as_paths(corpus), as_paths(vocabulary)
    notes = _from(root, corpus)
    config = _CONFIG.format(
        version=CONFIG_VERSION,
        corpus=_listed(notes),
        vocabulary=_listed(_from(root, vocabulary)),
        types=_listed(options.types),
        lfs="\n".join(entries),
    )
    check_formats(vocabulary)
    (root / "lfs").mkdir(parents=True, exist_ok=True)
    if not (example := root / "lfs" / "example.py").exists():
        example.write_text(_EXAMPLE, encoding="utf-8")
    inside = ["/" + _WILDCARD.sub(r"\\\g<0>", n) for n in notes if not Path(n).is_absolute()]
    with (root / ".gitignore").open("a", encoding="utf-8") as ignored:
        lines = ["", "__pycache__/", "# These hold or quote notes.", *inside, *_IGNORED, ""]
        ignored.write("\n".join(lines))
    (root / CONFIG_NAME).write_text(config, encoding="utf-8")
    return Project(root)


def _default(name: str) -> str:
    settings = DEFAULT_SETTINGS.get(name)
    return f"{name}: {json.dumps(settings)}".replace('"', "") if settings else name


def _entry(name: str) -> str:
    """Return an LF's lines of the config, with a blank for each setting that it needs."""
    template = registry.installed(name)
    fields = template.model_fields if isinstance(template, type) else {}
    needed = [
        f"\n      {key}:  # fill this in" for key, field in fields.items() if field.is_required()
    ]
    return f"  - {name}:{''.join(needed)}" if needed else f"  - {name}"


def _from(root: Path, paths: list[Path]) -> list[str]:
    """Return existing paths as the config should hold them: relative if they lie in the project."""
    written = []
    for path in paths:
        if not files_in(path):
            raise InputError(path, "the folder is empty. Check the path.")
        whole, home = Path(os.path.abspath(path)), Path(os.path.abspath(root))  # noqa: PTH100
        if home.is_relative_to(whole):
            raise InputError(
                root, f"the project would lie inside its input {path}. Put it beside that."
            )
        written.append(
            (whole.relative_to(home) if whole.is_relative_to(home) else whole).as_posix()
        )
    return written


def _listed(values: Iterable[str]) -> str:
    plain = re.compile(r"(?!null$)[\w/.][\w/.-]*")
    quoted = (v if plain.fullmatch(v) else json.dumps(v, ensure_ascii=False) for v in values)
    return f"[{', '.join(quoted)}]"
