"""Telling the user's code from libraries, and watching which files it reads."""

import os
import re
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

from weaklink.errors import WeaklinkError
from weaklink.vocabulary.index_files import cache_folder

_OWN_PACKAGES = [Path(__file__).parents[2] / name for name in ("weaklink", "labeling_functions")]
_LIBRARY_ROOTS = [Path(sysconfig.get_path("stdlib")), *_OWN_PACKAGES]
_SYSTEM_ROOTS = [Path(root) for root in ("/proc", "/sys", "/dev", "/etc", "/usr/share/zoneinfo")]
#: Errors whose message is about code and files, and so cannot quote a note.
_ERRORS_ABOUT_CODE = (WeaklinkError, NameError, ImportError, SyntaxError, ZeroDivisionError)

#: Python's own messages that hold nothing but the names of types and parameters.
_ABOUT_TYPES = re.compile(
    r"[\w.<>]+\(\) (missing \d+ required|takes|got an unexpected keyword) [\w ,':]+"
    r"|'[\w.]+' object is not \w+|unsupported operand type\(s\) for \S+ '[\w.]+' and '[\w.]+'"
    r"|\w+ index out of range|(too many|not enough) values to unpack \([\w ,]+\)"
)
_READING = frozenset({"open", "sqlite3.connect", "os.listdir", "os.scandir"})

_files_read: ContextVar[set[str] | None] = ContextVar("files_read", default=None)


@cache
def is_user_file(name: str | None) -> bool:
    """Say whether a file is the user's own, and not part of Python or an installed package."""
    if not name or name.startswith("<frozen"):
        return False
    path = Path(name)
    installed = {"site-packages", "dist-packages"}.intersection(path.parts)
    return not installed and not any(map(path.is_relative_to, _LIBRARY_ROOTS))


@contextmanager
def watching_reads(files: set[str]) -> Iterator[None]:
    """Add to `files` each data file that the block opens for reading, or tries to."""
    _install_hook()
    opened: set[str] = set()
    token = _files_read.set(opened)
    try:
        yield
    finally:
        _files_read.reset(token)
        ignored = [cache_folder(), *_SYSTEM_ROOTS]
        for path in map(Path, opened):
            if (
                _is_data(path)
                and is_user_file(str(path))
                and not any(map(path.is_relative_to, ignored))
            ):
                files.add(str(path))


def _is_data(path: Path) -> bool:
    """Say whether a file is no code, or a folder holds no code and no project at its top."""
    if path.is_dir():
        return not any(any(path.glob(kind)) for kind in ("*.py", "*/.weaklink-output"))
    return path.suffix not in (".py", ".pyc")


@cache
def _install_hook() -> None:
    def hook(event: str, args: tuple[Any, ...]) -> None:
        if event in _READING and (opened := _files_read.get()) is not None:
            writing = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
            importing = sys._getframe(1).f_code.co_filename.startswith("<frozen importlib")
            if not (writing or importing) and isinstance(args[0], str | os.PathLike):
                opened.add(str(Path(args[0]).absolute()))

    sys.addaudithook(hook)


def place_of(error: BaseException, fallback: str | None = None) -> str:
    """Return the file and line of the user's code that raised, or `fallback`, or the library's."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{error.filename}, line {error.lineno}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if is_user_file(frame.filename)]
    frame = (own or frames)[-1]
    return fallback if fallback and not own else f"{frame.filename}, line {frame.lineno}"


def describe_error(error: BaseException) -> str:
    """Name an error, with its message only if that cannot hold note text."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    message = str(error)
    if isinstance(error, AttributeError) and error.name in frame.f_code.co_names:
        return f"AttributeError: {message}"
    if isinstance(error, re.error):
        return f"an error in a regular expression, at position {error.pos}"
    if isinstance(error, OSError) and error.strerror:
        return f"{type(error).__name__}: {error.strerror}"
    is_fixed = message in frame.f_code.co_consts or _ABOUT_TYPES.fullmatch(message)
    if is_fixed or isinstance(error, _ERRORS_ABOUT_CODE):
        return f"{type(error).__name__}: {message}"
    return type(error).__name__ + (" (its message may quote the note)" if message else "")
