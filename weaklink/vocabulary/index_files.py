"""The files of a compiled vocabulary: flat arrays and Arrow tables that are mapped, not read.

The index is a cache, so a folder that is incomplete or damaged is built again.
"""

import os
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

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
from weaklink.time_limit import off_the_clock

#: How many answers of one kind an open vocabulary keeps.
REMEMBERED_ROWS = 200_000

_CONTENTS = "contents.json"
_SIGNPOST_EVERY = 64  # rows; a list of these keys spares a search most of its reads


def cache_folder() -> Path:
    """Return where compiled vocabularies and downloaded tools are kept."""
    return Path(os.environ.get("WEAKLINK_CACHE") or user_cache_path("weaklink"))


def built_once(folder: Path, build: Callable[[Path], None]) -> Path:
    """Return `folder`, after having `build` fill it unless it is whole. One process builds."""
    if not is_whole(folder):
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with off_the_clock(), FileLock(folder.with_name(f".{folder.name}.lock")):
            if not is_whole(folder):
                with atomic_folder(folder) as scratch:
                    build(scratch)
                    files = {
                        file.relative_to(scratch).as_posix(): [_stamp(file), content_digest(file)]
                        for file in scratch.rglob("*")
                        if file.is_file()
                    }
                    write_json(scratch / _CONTENTS, "index", {"files": files})
    return folder


def is_whole(folder: Path) -> bool:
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


def cell_reader(column: pa.Array) -> Callable[[int], Any]:
    """Return a function that reads one row of a mapped column, many times faster than Arrow does.

    The column has no nulls, and holds strings, lists of them, booleans or 64-bit integers.

    >>> cell_reader(pa.array([["T047"], [], ["T033", "T184"]]))(2)
    ['T033', 'T184']
    """
    _, values, *more = (memoryview(buffer or b"") for buffer in column.buffers())
    if pa.types.is_boolean(column.type):
        return lambda row: bool(values[row >> 3] >> (row & 7) & 1)
    is_wide = pa.types.is_int64(column.type) or pa.types.is_large_string(column.type)
    numbers = np.frombuffer(values, np.int64 if is_wide else np.int32).data
    if pa.types.is_int64(column.type):
        return numbers.__getitem__
    if pa.types.is_list(column.type):
        item = cell_reader(column.values)
        return lambda row: [*map(item, range(numbers[row], numbers[row + 1]))]
    (text,) = more
    return lambda row: str(text[numbers[row] : numbers[row + 1]], "utf-8")


class SortedRows:
    """Reads the rows of a mapped table by its first column, by which it is sorted."""

    def __init__(self, table: pa.Table) -> None:
        self._cells = {name: cell_reader(table[name].chunk(0)) for name in table.column_names}
        self._key, self._rows = self._cells[table.column_names[0]], range(len(table))
        self._signposts = [*map(self._key, self._rows[::_SIGNPOST_EVERY])]
        #: Returns the number of the row with a key, if there is one.
        self.find = lru_cache(REMEMBERED_ROWS)(self._find)

    def _find(self, key: str) -> int | None:
        first = (bisect_right(self._signposts, key) - 1) * _SIGNPOST_EVERY
        if first < 0:
            return None
        stop = min(first + _SIGNPOST_EVERY, len(self._rows))
        row = bisect_right(self._rows, key, first, stop, key=self._key) - 1
        return row if self._key(row) == key else None

    def get(self, key: str, column: str) -> Any:
        """Return a cell of the row with this key, or None if there is no such row."""
        return None if (row := self.find(key)) is None else self._cells[column](row)
