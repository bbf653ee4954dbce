"""Progress bars on stderr, or a log line where nobody is watching."""

import logging
import multiprocessing
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

logger = logging.getLogger(__name__)

_shown: list["Progress"] = []


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar by some amount, out of `total` if that is known."""
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    if is_watched and not multiprocessing.parent_process():
        with _display() as bars:
            task = bars.add_task(description, total=total)
            yield lambda amount: bars.advance(task, amount)
            bars.update(task, total=1, completed=1)
    else:
        logger.info("%s", description)
        yield lambda amount: None


@contextmanager
def _display() -> Iterator["Progress"]:
    """Yield the bars that are being shown, so that a step within a step gets one more."""
    if _shown:
        yield _shown[0]
        return
    from rich.console import Console
    from rich.progress import Progress, TextColumn, TimeElapsedColumn

    title = TextColumn("{task.description}", markup=False)
    columns = (title, *Progress.get_default_columns()[1:], TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bars:
        _shown.append(bars)
        try:
            yield bars
        finally:
            _shown.clear()
