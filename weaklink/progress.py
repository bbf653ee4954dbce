"""Progress bars on stderr, or a log line where nobody is watching."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar by some amount, out of `total` if that is known."""
    if not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        logger.info("%s", description)
        yield lambda amount: None
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bars:
        task = bars.add_task(escape(description), total=total)
        yield lambda amount: bars.advance(task, amount)
        bars.update(task, total=1, completed=1)
