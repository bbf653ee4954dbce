"""Stored files: private to their owner, written whole or not at all, and versioned.

Nothing here uses pickle, so opening someone else's files runs no code.
"""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from weaklink.errors import InputError

FORMAT_VERSION = 1
_METADATA_KEY = b"weaklink"


class NewerFormatError(InputError):
    """A file from a later release. It is not damaged, so it must not be made again."""


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a private scratch file that replaces `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        raise InputError(path, "this is a folder, a pipe or a device. Name a file.")
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".partial-", suffix=path.suffix)
    os.close(handle)
    scratch = Path(name)
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a private scratch folder that replaces `path` if the block succeeds.

    No system swaps two folders in one step, so the old one is first moved aside. A reader
    calls `recover_folder`, which moves it back if the process died in between.
    """
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    scratch = Path(tempfile.mkdtemp(dir=path.parent, prefix=".partial-"))
    try:
        yield scratch
        if recover_folder(path).exists():
            shutil.rmtree(_aside(path), ignore_errors=True)
            path.rename(_aside(path))
        scratch.rename(path)
        shutil.rmtree(_aside(path), ignore_errors=True)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def recover_folder(path: Path) -> Path:
    """Return `path`, after undoing a replacement of it that was cut off halfway."""
    if not path.exists() and _aside(path).exists():
        _aside(path).rename(path)
    return path


def _aside(path: Path) -> Path:
    return path.with_name(f".previous-{path.name}")


def write_json(path: Path, kind: str, content: Mapping[str, Any]) -> None:
    """Store `content` as JSON, marked with what `kind` of file it is and the format version."""
    with atomic_file(path) as scratch:
        scratch.write_text(json.dumps(_marked(kind, content), indent=1), encoding="utf-8")


def read_json(path: Path, kind: str) -> dict[str, Any]:
    """Load what `write_json` stored."""
    with reading(path):
        return _checked(path, kind, json.loads(path.read_bytes()))


def write_table(path: Path, kind: str, table: pa.Table, **notes: Any) -> None:
    """Store `table` as Parquet with checksums. `notes` go in its metadata."""
    with table_writer(path, kind, table.schema, **notes) as writer:
        writer.write_table(table)


@contextmanager
def table_writer(
    path: Path, kind: str, schema: pa.Schema, **notes: Any
) -> Iterator[pq.ParquetWriter]:
    """Yield a writer that stores a table as `write_table` does, a piece at a time."""
    marked = schema.with_metadata({_METADATA_KEY: json.dumps(_marked(kind, notes))})
    with (
        atomic_file(path) as scratch,
        pq.ParquetWriter(scratch, marked, compression="zstd", write_page_checksum=True) as writer,
    ):
        yield writer


def read_table(path: Path, kind: str, columns: list[str] | None = None) -> pa.Table:
    """Load the table that `write_table` stored."""
    with _opened(path, kind) as file:
        return file.read(columns, use_threads=False).replace_schema_metadata()


def read_table_pieces(path: Path, kind: str) -> Iterator[pa.Table]:
    """Load, one at a time, the pieces that a `table_writer` was given."""
    with _opened(path, kind) as file:
        for piece in range(file.num_row_groups):
            yield file.read_row_group(piece, use_threads=False).replace_schema_metadata()


@contextmanager
def _opened(path: Path, kind: str) -> Iterator[pq.ParquetFile]:
    with reading(path), pq.ParquetFile(path, page_checksum_verification=True) as file:
        _checked(path, kind, json.loads(file.metadata.metadata[_METADATA_KEY]))
        yield file


def read_table_notes(path: Path, kind: str) -> dict[str, Any]:
    """Load the notes that `write_table` stored, without reading the table."""
    with reading(path):
        return _checked(path, kind, json.loads(pq.read_metadata(path).metadata[_METADATA_KEY]))


def write_arrays(folder: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Store each array as `NAME.npy`, in a folder that is itself being written atomically."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)


def map_array(folder: Path, name: str) -> np.ndarray:
    """Memory-map an array that `write_arrays` stored, so that processes share it."""
    path = folder / f"{name}.npy"
    with reading(path):
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report any failure to load the stored file at `path` as damage to it."""
    try:
        yield
    except (OSError, EOFError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        state = "damaged" if path.exists() else "missing"
        fix = "Restore it from a copy, or run the command that wrote it again."
        raise InputError(path, f"the file is {state}. {fix}") from error


def _marked(kind: str, content: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": f"weaklink.{kind}", "version": FORMAT_VERSION, **content}


def _checked(path: Path, kind: str, content: dict[str, Any]) -> dict[str, Any]:
    if content["format"] != f"weaklink.{kind}":
        raise InputError(path, f"this is not a weaklink {kind} file. Check the path.")
    if content["version"] > FORMAT_VERSION:
        raise NewerFormatError(path, "a newer weaklink wrote this file. Upgrade to open it.")
    return {key: value for key, value in content.items() if key not in ("format", "version")}


def digest(*parts: object) -> str:
    """Return a short, stable hash of JSON-like values."""
    encoded = json.dumps(parts, sort_keys=True, default=str).encode()
    return hashlib.sha256(encoded).hexdigest()[:32]


def content_digest(path: Path) -> str:
    """Return a hash of a file's bytes, or of the names and bytes of a folder's files."""
    if path.is_dir():
        return digest([(f.relative_to(path).as_posix(), content_digest(f)) for f in files_in(path)])
    if not path.exists():
        return "missing"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def stat_digest(path: Path) -> str:
    """Return a hash that changes when a file, or a folder's file, is written. It reads none."""
    stats = ((file, file.stat()) for file in files_in(path))
    return digest([(file, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in stats])


def files_in(path: Path) -> list[Path]:
    """List the visible files under a folder in name order, or a file by itself."""
    if not path.exists():
        raise InputError(path, "there is no such file or folder. Check the path.")
    if not path.is_dir():
        return [path]
    visible = (entry for entry in sorted(path.iterdir()) if not entry.name.startswith("."))
    return [file for entry in visible for file in files_in(entry)]
