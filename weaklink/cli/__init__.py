"""The `weaklink` command. Each subcommand is a thin wrapper on a public function.

Results go to stdout, and progress and warnings to stderr. The modules here import the rest of
weaklink only inside their commands, so that `--help` is instant.
"""

import atexit
import gc
import logging
import os
import sys

import typer

from weaklink.cli import improve, lf, project, report, results, setup, train
from weaklink.errors import WeaklinkError

app = typer.Typer(
    name="weaklink",
    help="Weak supervision for medical entity linking: notes and a vocabulary in, a linker out.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # its tracebacks show local variables, which hold notes
)

for command in (
    project.demo,
    project.init,
    project.apply,
    project.fit_label_model,
    report.report,
    report.explain,
    improve.suggest,
    improve.review,
    train.train,
    results.predict,
    results.export,
    results.evaluate,
    project.run,
    train.sweep,
    train.embeddings,
    project.lookup,
    setup.setup,
    project.doctor,
):
    app.command()(command)
app.add_typer(lf.app, name="lf")


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()


class _ToStderr(logging.Handler):
    """Writes to whatever stderr is now, so that a progress bar can keep its place."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


def main() -> None:
    """Run the command line, turning foreseen errors into a short message and exit status 1."""
    handler = _ToStderr()
    handler.setFormatter(_Plain())
    for package in ("weaklink", "labeling_functions"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(logging.INFO)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are too small for threads
    gc.set_threshold(50_000)  # imports and caches make many objects and few cycles
    atexit.register(gc.freeze)  # a last search for cycles would only delay the exit
    try:
        app(prog_name="weaklink")
    except WeaklinkError as error:
        sys.exit(" ".join([f"error: {error}", *getattr(error, "__notes__", ())]))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        cause = os.strerror(error.errno) if error.errno else error
        sys.exit(f"error: {place}{cause}. Earlier results are intact: mend this and run again.")
