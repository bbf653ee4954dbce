"""`Project`: a config, with the vocabulary, LFs and stored files that it stands for."""

import logging
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from weaklink.corpus import read_corpus
from weaklink.corpus.shards import StoredCorpus
from weaklink.errors import ConfigError, InputError
from weaklink.files.store import digest, recover_folder, stat_digest
from weaklink.labeling import registry
from weaklink.labeling.function import LabelingFunction
from weaklink.labeling.graph import Graph
from weaklink.labeling.vote_store import VoteStore
from weaklink.project.answers import read_corrections
from weaklink.project.config import CONFIG_NAME, load_config
from weaklink.vocabulary.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

_STORED = ("corpus", "votes", "fitted", "label-model", "gold", "models", "checkpoints")


class Project:
    """A config file and all that follows from it. Each stage's function takes one.

    Parameters
    ----------
    config
        The config file, or the folder that holds `weaklink.yaml`.
    lfs
        LFs to add to those of the config and the `lfs/` folder, as from a notebook.
    overrides
        Settings to replace, by dotted name: `{"label_model.threshold": 0.6}`.
    """

    #: Whether it stands, in a worker, for a project that its sender has opened and checked.
    is_replica = False

    def __init__(
        self,
        config: str | PathLike[str] = CONFIG_NAME,
        *,
        lfs: Sequence[Any] = (),
        overrides: Mapping[str, Any] | None = None,
    ) -> None:
        path = Path(config)
        path = path / CONFIG_NAME if path.is_dir() else path
        self.config = load_config(path, overrides)
        self.path, self.lfs, self.overrides = path.absolute(), tuple(lfs), dict(overrides or {})
        self.root, self.output = self.path.parent.resolve(), self.config.output
        self.token = uuid.uuid4().hex

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"

    @classmethod
    def open(cls, project: "ProjectLike") -> Self:
        """Open a project afresh, so that edits to its config and its LFs are seen."""
        if isinstance(project, Project):
            return cls(project.path, lfs=project.lfs, overrides=project.overrides)
        return cls(project)

    def __reduce__(self) -> tuple[Any, ...]:
        return replica, (self.state(),)

    def state(self) -> dict[str, Any]:
        """Return what a worker needs to open the project as it is here, for `replica`."""
        names = ("token", "path", "root", "output", "config", "lfs", "overrides", "corrections")
        return {name: getattr(self, name) for name in names}

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The compiled vocabulary."""
        return Vocabulary.load(self.config.vocabulary.paths, **self.config.vocabulary.options)

    @cached_property
    def corrections(self) -> dict[str, str]:
        """The CUIs that a person named in review, by wording. An LF of this name proposes them."""
        return read_corrections(self)

    @cached_property
    def own_lfs(self) -> registry.UserLFs:
        """What the `lfs/` folder holds."""
        return registry.load_folder(self.config.lf_folder)

    @property
    def lf_templates(self) -> dict[str, registry.Template]:
        """The LFs of the `lfs/` folder and those given in Python, by name."""
        return self.own_lfs.templates | {lf.name: lf for lf in map(registry.as_lf, self.lfs)}

    @property
    def lf_entries(self) -> dict[str, dict[str, Any]]:
        """The settings of every LF: those that the config lists, and those that need no listing."""
        entries = dict(self.config.labeling_functions)
        for name in self.lf_templates:
            entries.setdefault(name, {})
        if self.corrections:
            entries.setdefault("corrections", {"use": "term_list", "terms": self.corrections})
        return entries

    @cached_property
    def graph(self) -> Graph:
        """The LFs of the config, then those of the `lfs/` folder, then those given in Python."""
        return self.graph_of(None)

    def get_graph(self) -> Graph:
        """Return `graph`. Unlike the graph, this method can be sent to a worker."""
        return self.graph

    def graph_of(self, only: str | None) -> Graph:
        """Make the graph of all LFs, or of one and what it reads if it needs no others."""
        templates, entries = self.lf_templates, self.lf_entries

        def make(name: str) -> LabelingFunction:
            settings = {k: v for k, v in entries[name].items() if k != "enabled"}
            use = settings.pop("use", name)
            template = templates.get(use) or registry.installed(use, templates)
            return registry.configure(template, name, settings, self.root)

        try:
            names = [name for name in entries if is_enabled(entries[name])]
            alone = only in names and registry.stands_alone(lf := make(only))
            lfs = [lf] if alone else list(map(make, names))
            if not lfs:
                raise ConfigError("there are no LFs. List some under `labeling_functions`.")
        except ConfigError as error:
            raise ConfigError(f"{self.path}: {error}") from None
        return Graph(
            lfs,
            self.vocabulary,
            time_limit=self.config.time_limit,
            read_on_import=self.own_lfs.read_on_import,
            root=self.root,
        )

    @cached_property
    def corpus(self) -> StoredCorpus:
        """The documents as of the last `apply`."""
        return StoredCorpus(self.output / "corpus")

    def corpus_state(self) -> str:
        """Return a hash that changes when the corpus's files or its settings do."""
        corpus = self.config.corpus
        return digest(
            [stat_digest(path.resolve()) for path in corpus.paths],
            corpus.model_dump(exclude={"paths"}),
        )

    def sync_corpus(self) -> StoredCorpus:
        """Read the user's files into `corpus`, if they have changed."""
        settings = self.config.corpus
        vars(self).pop("corpus", None)  # another run may have written it while we waited
        self.corpus.sync(self.corpus_state(), lambda: read_corpus(settings.paths, settings))
        return self.corpus

    def inputs(self) -> list[Path]:
        """List what no result may be written over: what the config names, and what is stored."""
        config = self.config
        own = (self.path, config.lf_folder, config.answers, config.vocabulary.cuis)
        gold = (*self.training_gold(), *config.evaluation.gold, *config.evaluation.text)
        paths = (*own, *config.corpus.paths, *config.vocabulary.paths, *gold, *self.named_by_lfs())
        named = [path for path in paths if isinstance(path, Path) and path != self.root]
        return named + [self.output / folder for folder in _STORED]

    def named_by_lfs(self) -> list[Path]:
        """List the files and folders that the settings of LFs name."""
        entries = self.config.labeling_functions.values()
        paths = self._as_paths(value for entry in entries for value in entry.values())
        return [path for path in paths if os.path.lexists(path) and path != self.root]

    def training_gold(self) -> list[Path]:
        """List the gold that the config lets the label model, an end model or an LF learn from."""
        entries = (*self.config.end_models.values(), *self.config.labeling_functions.values())
        return [*self.config.label_model.gold, *self._as_paths(e.get("gold") for e in entries)]

    def _as_paths(self, settings: Iterable[object]) -> list[Path]:
        """Return the path that each string among these values and lists would stand for."""
        values = (v for own in settings for v in (own if isinstance(own, list | tuple) else [own]))
        # Unlike pathlib's, this `expanduser` passes over a pattern such as "~[0-9]".
        names = (os.path.expanduser(v) for v in values if isinstance(v, str | Path))  # noqa: PTH111
        return [Path(os.path.normpath(self.root / name)) for name in names]

    @property
    def marker(self) -> Path:
        """The file that marks the output folder as ours."""
        return self.output / ".weaklink-output"

    @property
    def vote_store(self) -> VoteStore:
        """The cached votes."""
        return VoteStore(self.output / "votes")

    @property
    def label_model_folder(self) -> Path:
        """Where the fitted label model, its labels and its accuracies are."""
        return recover_folder(self.output / "label-model")

    def model_folder(self, name: str) -> Path:
        """Return where a trained end model is."""
        return recover_folder(self.output / "models" / name)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the output folder, which is private and kept out of git. Other runs wait."""
        from filelock import FileLock, Timeout

        self._claim_output()
        lock = FileLock(self.output / ".lock", is_singleton=True)
        outermost = not lock.is_locked
        try:
            lock.acquire(timeout=0)
        except Timeout:
            logger.warning("Waiting for another run in %s to finish.", self.output)
            lock.acquire()
        try:
            for leftover in list(self.output.rglob(".partial-*")) if outermost else ():
                if leftover.is_dir():
                    shutil.rmtree(leftover)
                leftover.unlink(missing_ok=True)
            yield
        finally:
            lock.release()

    def _claim_output(self) -> None:
        """Make the output folder, or check that it is ours: we delete and replace files in it."""
        if self.marker.exists():
            return
        for source in (*self.config.corpus.paths, *self.config.vocabulary.paths):
            if self.output.resolve().is_relative_to(source.resolve()):
                problem = "lies inside an input folder. Set `output` to a folder elsewhere."
                raise InputError(self.output, f"the output folder {problem}")
        self.output.mkdir(parents=True, exist_ok=True, mode=0o700)
        if any(not entry.name.startswith(".") for entry in self.output.iterdir()):
            problem = "holds files that weaklink did not write. Set `output` to a new folder."
            raise InputError(self.output, f"the output folder {problem}")
        self.output.chmod(0o700)
        (self.output / ".gitignore").write_text("*\n")
        self.marker.write_text(uuid.uuid4().hex)  # by which a worker knows that it sees this folder


#: A project, its config file, or its folder.
ProjectLike = Project | str | PathLike[str]

#: The project that this process is a worker for, by its token.
replicas: dict[str, Project] = {}


def replica(state: Mapping[str, Any]) -> Project:
    """Open a project once in each worker, so that its LFs load their resources once."""
    if state["token"] not in replicas:
        replicas.clear()
        project = replicas[state["token"]] = Project.__new__(Project)
        vars(project).update(state, is_replica=True)
    return replicas[state["token"]]


def is_enabled(settings: Mapping[str, Any]) -> bool:
    """Say whether an entry of `labeling_functions` is in use."""
    try:
        return "enabled" not in settings or TypeAdapter(bool).validate_python(settings["enabled"])
    except ValueError:
        raise ConfigError("`enabled` of an LF is neither true nor false.") from None
