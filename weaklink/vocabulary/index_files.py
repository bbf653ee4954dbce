"""The files of a compiled vocabulary: flat arrays and Arrow tables that are mapped, not read.

The index is a cache, so a folder that is incomplete or damaged is built again.
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
from platformdirs import user_cache_path

from weaklink.errors import InputError
from weaklink.files.store import (
    atomic_folder,
    content_digest,
    map_array,
    read_json,
    reading,
    write_arrays,
    write_json,
)

_CONTENTS = "contents.json"


def cache_folder() -> Path:
    """Return where compiled vocabularies and downloaded tools are kept."""
    return Path(os.environ.get("WEAKLINK_CACHE") or user_cache_path("weaklink"))


def built_once(folder: Path, build: Callable[[Path], None]) -> Path:
    """Return `folder`, after having `build` fill it unless it is whole. One process builds."""
    if not _is_whole(folder):
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(folder.with_name(f".{folder.name}.lock")):
            if not _is_whole(folder):
                with atomic_folder(folder) as scratch:
                    build(scratch)
                    files = {
                        file.relative_to(scratch).as_posix(): [_stamp(file), content_digest(file)]
                        for file in scratch.rglob("*")
                        if file.is_file()
                    }
                    write_json(scratch / _CONTENTS, "index", {"files": files})
    return folder


def _is_whole(folder: Path) -> bool:
    """Check the folder's files. Only those touched since the build are read and hashed."""
    try:
        return all(
            _stamp(folder / name) == stamp or content_digest(folder / name) == checksum
            for name, (stamp, checksum) in read_json(folder / _CONTENTS, "index")["files"].items()
        )
    except (InputError, OSError, KeyError, ValueError):
        return False


def _stamp(file: Path) -> list[int]:
    status = file.stat()
    return [status.st_size, status.st_mtime_ns]


def cached_arrays(
    folder: Path, build: Callable[[], Mapping[str, np.ndarray]]
) -> Mapping[str, np.ndarray]:
    """Map the arrays in `folder`, building them first if they are not there."""
    return map_arrays(built_once(folder, lambda scratch: write_arrays(scratch, build())))


def map_arrays(folder: Path) -> Mapping[str, np.ndarray]:
    """Map every array in a folder."""
    return {file.stem: map_array(folder, file.stem) for file in folder.glob("*.npy")}


def write_mappable(path: Path, table: pa.Table) -> None:
    """Store a table as one uncompressed Arrow batch."""
    columns = [column.combine_chunks() for column in table.columns]
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_batch(pa.record_batch(columns, schema=table.schema))


def map_table(path: Path) -> pa.Table:
    """Map a table that `write_mappable` stored."""
    with reading(path):
        return pa.ipc.open_file(pa.memory_map(str(path))).read_all()
