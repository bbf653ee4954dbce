"""Files named by an fsspec URL, such as `s3://bucket/notes`. They pass through a private copy."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Any

from weaklink.errors import InputError

_URL = re.compile(r"(?!file:|local:)[a-z][a-z0-9+]+://")
_LOCAL = re.compile(r"^(?:file|local)://")


def _is_remote(location: str | PathLike[str]) -> bool:
    return isinstance(location, str) and bool(_URL.match(location))


def local_form(location: str | PathLike[str]) -> Path:
    """Return a local file's path. That of a URL only tells whether one lies in another.

    >>> local_form("s3://bucket/notes/a.txt").is_relative_to(local_form("s3://bucket/notes"))
    True
    """
    return Path(_LOCAL.sub("", location) if isinstance(location, str) else location)


@contextmanager
def fetched(location: str | PathLike[str]) -> Iterator[Path]:
    """Yield a path as it is, or a copy of the file or folder at a URL."""
    if not _is_remote(location):
        yield local_form(location)
        return
    with _staged(str(location)) as (system, remote, local):
        with _reported(str(location)):
            system.get(remote, str(local), recursive=system.isdir(remote))
        yield local


@contextmanager
def delivered(location: str | PathLike[str]) -> Iterator[Path]:
    """Yield a path as it is, or one whose file is sent to a URL if the block succeeds."""
    if not _is_remote(location):
        yield local_form(location)
        return
    with _staged(str(location)) as (system, remote, local):
        with _reported(str(location)):
            if system.isdir(remote):
                raise InputError(_shown(str(location)), "this folder exists. Name a new output.")
        yield local
        with _reported(str(location)):
            system.put(str(local), remote, recursive=local.is_dir())


@contextmanager
def _staged(url: str) -> Iterator[tuple[Any, str, Path]]:
    """Yield the URL's file system, its path there, and a private local path of the same name."""
    import fsspec

    with _reported(url):
        system, remote = fsspec.url_to_fs(url)
    with tempfile.TemporaryDirectory(prefix="weaklink-") as scratch:
        yield system, remote, Path(scratch, PurePosixPath(remote.partition("?")[0]).name)


@contextmanager
def _reported(url: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(_shown(url), "there is no such file or folder. Check the URL.") from None
    except (ImportError, OSError, ValueError) as error:
        raise InputError(_shown(url), f"fsspec cannot reach this: {_shown(str(error))}") from None


def _shown(url: str) -> str:
    """Leave out a URL's password and query, which may be secret."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", url)
