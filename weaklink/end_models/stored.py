"""The form of a saved model or a checkpoint: a JSON record, and folders of plain arrays."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from weaklink.files.store import (
    content_digest,
    digest,
    read_json,
    reading,
    write_arrays,
    write_json,
)

Arrays = dict[str, np.ndarray]


def write_folder(
    folder: Path, kind: str, record: Mapping[str, Any], parts: Mapping[str, Arrays]
) -> None:
    """Write each part's arrays, then `KIND.json` with the checksums of all in the folder."""
    for name, arrays in parts.items():
        write_arrays(folder / name, arrays)
    files = {
        file.relative_to(folder).as_posix(): content_digest(file)
        for file in sorted(folder.rglob("*"))
        if file.is_file()
    }
    content = {**record, "parts": {name: list(parts[name]) for name in parts}, "files": files}
    write_json(folder / f"{kind}.json", kind, {**content, "checksum": digest(content)})


def read_record(folder: Path, kind: str) -> dict[str, Any]:
    """Load the record that `write_folder` wrote, refusing it if any file has changed since."""
    path = folder / f"{kind}.json"
    record = read_json(path, kind)
    with reading(path):
        if record.pop("checksum") != digest(record):
            raise ValueError("wrong checksum")
        if any(
            not (folder / f).resolve().is_relative_to(folder.resolve()) for f in record["files"]
        ):
            raise ValueError("a file lies outside the folder")
    for name, checksum in record["files"].items():
        with reading(folder / name):
            if content_digest(folder / name) != checksum:
                raise ValueError("wrong checksum")
    return record


def read_folder(folder: Path, kind: str) -> tuple[dict[str, Any], dict[str, Arrays]]:
    """Load the record and the arrays that `write_folder` wrote."""
    record = read_record(folder, kind)
    with reading(folder):
        return record, {
            part: {
                name: np.load(folder / part / f"{name}.npy", allow_pickle=False) for name in names
            }
            for part, names in record["parts"].items()
        }
