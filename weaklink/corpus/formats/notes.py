"""Notes that are a file each, and the folders of such files that we write."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from weaklink.corpus.detection import Source
from weaklink.errors import InputError, shown_id
from weaklink.files.store import (
    atomic_folder,
    content_digest,
    read_json,
    recover_folder,
    write_json,
)
from weaklink.files.text import read_note, without_gz
from weaklink.text.document import Document

_SHARE_NAME = re.compile(r"(?P<patient>\d{5})-\d{6}-(?P<note_type>[A-Z_]+)")
_UNSAFE_NAME = re.compile(r'(^|/)[./]|[\\:*?"<>|\x00-\x1f]')
_LONGEST_NAME = 255
_MANIFEST = ".weaklink.json"


def read_document(source: Source, encoding: str) -> Document:
    """Read a note. A ShARe note's name gives its patient and its type."""
    share = _SHARE_NAME.fullmatch(source.name.rpartition("/")[2])
    patient, note_type = share.groups() if share else (None, None)
    metadata = {"file_name": without_gz(source.path).name}
    text = read_note(source.path, encoding)
    return Document(source.name, text, patient, note_type, metadata=metadata)


@contextmanager
def output_folder(path: Path) -> Iterator[Callable[[str, str], None]]:
    """Yield a function that adds a file, by name and text, to a folder written atomically.

    The folder replaces one at `path` only if that holds nothing but our own unchanged output.
    """
    _check_replaceable(path)
    with atomic_folder(path.resolve()) as scratch:
        written = {}

        def add(name: str, text: str) -> None:
            too_long = any(len(part.encode()) > _LONGEST_NAME for part in name.split("/"))
            if too_long or _UNSAFE_NAME.search(name) or (scratch / name).exists():
                problem = f"the name {shown_id(name)} cannot be a file of its own in this folder."
                raise InputError(path, f"{problem} Change that document's id, or the format.")
            (scratch / name).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with open(scratch / name, "xb", opener=_open_private) as file:
                file.write(text.encode())
            written[name] = content_digest(scratch / name)

        yield add
        write_json(scratch / _MANIFEST, "export", {"files": written})
        _check_replaceable(path)


def _open_private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


def _check_replaceable(path: Path) -> None:
    if recover_folder(path.resolve()).is_file():
        raise InputError(path, "this is a file, and the format is a folder. Name a new folder.")
    manifest = path / _MANIFEST
    ours = read_json(manifest, "export")["files"] if manifest.exists() else {}
    for file in path.rglob("*"):
        if file == manifest or (file.is_dir() and not file.is_symlink()):
            continue
        name = file.relative_to(path).as_posix()
        if name not in ours or ours[name] != content_digest(file):
            problem = f"the folder holds {name}, which weaklink did not write or was edited since."
            raise InputError(path, f"{problem} Name a new or an empty folder.")
