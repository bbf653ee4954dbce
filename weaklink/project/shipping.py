"""Bringing a project to a cluster's workers, which may not see the project's own folder.

The settings and the user's LFs travel. The output folder and the vocabulary are large, so a worker
opens them by path.
"""

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from weaklink.errors import ConfigError, InputError, WorkerError
from weaklink.files.store import content_digest, files_in
from weaklink.parallel import Pool, open_pool
from weaklink.project.finishing import span_form
from weaklink.project.project import Project, replica, replicas
from weaklink.vocabulary.index_files import is_whole
from weaklink.vocabulary.vocabulary import Vocabulary

_MOST_BYTES = 200_000_000


def open_workers(
    project: Project, workers: int, scheduler: str | None, needed: Sequence[Path]
) -> AbstractContextManager[Pool]:
    """Return local processes or a cluster. A cluster's workers must see the `needed` files."""
    if scheduler is None:
        return open_pool(workers)
    if workers != 1:
        raise ConfigError("give `workers` or `scheduler`, not both. A cluster has its own workers.")
    from weaklink.cluster import open_cluster

    return open_cluster(scheduler, lambda: Shipment(project, needed).unpacked)


class Shipment:
    """A project as it is sent to a worker."""

    def __init__(self, project: Project, needed: Sequence[Path]) -> None:
        # What follows from the corpus's files is settled here, since a worker may not see them.
        config = project.config.model_copy(update={"discontinuous": span_form(project.config)})
        self.state: dict[str, Any] = project.state() | {"config": config}
        self.root, self.directory = project.root, Path.cwd()
        self.version, self.index = version("weaklink"), project.vocabulary.folder
        used = _files_of_lfs(project)
        inside = [file for file in used if file.is_relative_to(self.root)]
        self.needed = {path: content_digest(path) for path in {*needed, *used} - {*inside}}
        self.files = _packed(inside, self.root)

    @contextlib.contextmanager
    def unpacked(self) -> Iterator[None]:
        """Open the project in this process, and work in the directory that the user is in."""
        project = replicas.get(self.state["token"]) or self._open()
        directory = self._moved(self.directory, project.root)
        with contextlib.chdir(directory if directory.is_dir() else Path.cwd()):
            yield

    def _open(self) -> Project:
        if version("weaklink") != self.version:
            raise WorkerError(
                f"a worker has weaklink {version('weaklink')}, and this machine {self.version}. "
                "Install the same packages everywhere."
            )
        for path, checksum in self.needed.items():
            if content_digest(path) != checksum:
                problem = "a worker does not see this file as this machine does."
                fix = "Keep it in a folder that every machine mounts at the same path."
                raise InputError(path, f"{problem} {fix}")
        state: dict[str, Any] = self.state | {"vocabulary": self._vocabulary()}
        if not all(_holds(self.root / name, content) for name, content in self.files.items()):
            copy = tempfile.TemporaryDirectory(prefix="weaklink-")  # it lasts as the project does
            root, config = Path(copy.name).resolve(), state["config"]
            for name, content in self.files.items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(content)
            moved = {"lf_folder": self._moved(config.lf_folder, root)}
            state |= {"root": root, "config": config.model_copy(update=moved), "copy": copy}
        return replica(state)

    def _moved(self, path: Path, root: Path) -> Path:
        return root / path.relative_to(self.root) if path.is_relative_to(self.root) else path

    def _vocabulary(self) -> Vocabulary:
        """Open the sender's index or, failing that, compile one for this machine."""
        if is_whole(self.index):
            return Vocabulary.at(self.index)
        settings = self.state["config"].vocabulary
        with contextlib.suppress(InputError):
            own = Vocabulary.load(settings.paths, **settings.options)
            if own.digest == self.index.name:
                return own
        problem = "a worker sees neither this index nor the vocabulary files that it came from."
        fix = "Set WEAKLINK_CACHE to a folder that every machine mounts at the same path."
        raise InputError(self.index, f"{problem} {fix}")


def _files_of_lfs(project: Project) -> list[Path]:
    """List the LFs' folder, and what else they import, load on import or are set to read."""
    on_import = project.own_lfs.read_on_import
    used = map(Path, [*on_import, *(name for read in on_import.values() for name in read)])
    named = (path for path in project.named_by_lfs() if path.is_relative_to(project.root))
    present = filter(Path.exists, [project.config.lf_folder, *named, *used])
    return sorted({file for path in present for file in files_in(path) if file.suffix != ".pyc"})


def _packed(files: list[Path], root: Path) -> dict[Path, bytes]:
    if sum(file.stat().st_size for file in files) > _MOST_BYTES:
        problem = f"the LFs' files are over the {_MOST_BYTES // 10**6} MB that are sent to workers."
        fix = "Move the large ones to shared storage outside the project's folder."
        raise InputError(max(files, key=lambda file: file.stat().st_size), f"{problem} {fix}")
    return {file.relative_to(root): file.read_bytes() for file in files}


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content
