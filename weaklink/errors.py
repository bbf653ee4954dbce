"""The errors that a user can act on.

A message names the place and the fix. It never quotes note text, which is patient data.
"""

from os import PathLike

_LONGEST_ID = 80


class WeaklinkError(Exception):
    """A problem that the command line reports in a line or two, without a traceback."""


class InputError(WeaklinkError):
    """A file that is missing or cannot be read as what it claims to be.

    >>> print(InputError("notes.csv", "there is no text column. Set `text_column`.", line=1))
    notes.csv, line 1: there is no text column. Set `text_column`.
    """

    def __init__(self, path: str | PathLike[str], problem: str, line: int | None = None) -> None:
        super().__init__(path, problem, line)
        self.path, self.problem, self.line = path, problem, line

    def __str__(self) -> str:
        place = f"{self.path}, line {self.line}" if self.line else self.path
        return f"{place}: {self.problem}"


class ConfigError(WeaklinkError):
    """A setting or an argument that is unknown, missing or out of range."""


class LabelingError(WeaklinkError):
    """A labeling function that failed to load, raised, or cast an impossible vote."""


class WorkerError(WeaklinkError):
    """A worker process or a cluster that died, or is unfit for the job."""


class NotFittedError(WeaklinkError):
    """A model that is needed has not been fitted, or was fitted on other inputs."""


def shown_id(name: str) -> str:
    """Return an id for a message, unless it may be a note's text, as when columns are shifted.

    >>> shown_id("ward3/a"), shown_id("Has a fever")
    ('ward3/a', '(11 characters that may be text, so not shown)')
    """
    if len(name) > _LONGEST_ID or " " in name or not name.isprintable():
        return f"({len(name):,} characters that may be text, so not shown)"
    return name
