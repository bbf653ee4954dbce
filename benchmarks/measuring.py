"""Measuring a command in a process of its own, and printing the tables of results."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

DRIVERS = Path(__file__).with_name("drivers")

#: What a measurement yields: the cells of some rows of a table.
Rows = Iterator[list[str]]

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"), "1"
)
_CACHED_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}  # as any installed package has, and the peers


class Usage(NamedTuple):
    """What a command took, with its child processes."""

    cpu: float  # seconds, user and system
    wall: float
    peak: int  # the resident bytes of its largest process, mapped files included
    printed: str

    @property
    def result(self) -> dict[str, Any]:
        """What a driver measured from within."""
        return json.loads(self.printed.splitlines()[-1])

    @property
    def gigabytes(self) -> str:
        """The peak memory, for a table."""
        return f"{self.peak / 1e9:.2f}"


def measure(*command: object, environment: Mapping[str, str] | None = None) -> Usage:
    """Run a command with one thread for each process. If it fails, so does the benchmark."""
    with tempfile.TemporaryDirectory() as scratch:
        record = Path(scratch, "usage.json")
        done = subprocess.run(
            [*map(str, (sys.executable, "-S", DRIVERS / "usage.py", record, *command))],
            env={**os.environ, **_ONE_THREAD, **_CACHED_BYTECODE, **(environment or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-3000:]}")
        return Usage(**json.loads(record.read_text()), printed=done.stdout)


def run_rows(table: type, header: Sequence[str], words: int, words_of: str) -> None:
    """Print, as Markdown, the rows of those methods of `table` that the command line names."""
    known = [name for name in vars(table) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=table.__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of: {', '.join(known)}")
    parser.add_argument("--words", type=int, default=words, help=f"of {words_of}")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(known):
        parser.error(f"there is no row {min(unknown)}. There are: {', '.join(known)}")
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        measurements = table(arguments.words, Path(scratch))
        for name in arguments.rows or known:
            started = time.monotonic()
            for row in getattr(measurements, name)():
                print("|", " | ".join(row), "|", flush=True)
            print(f"{name} took {time.monotonic() - started:.0f} seconds", file=sys.stderr)
