"""The `weaklink` command. Each subcommand is a thin wrapper on a public function.

Results go to stdout, and progress and warnings to stderr. The modules here import the rest of
weaklink only inside their commands, so that `--help` is instant.
"""

import atexit
import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer

from weaklink.cli import improve, lf, project, report, results, stages, train
from weaklink.errors import WeaklinkError

app = typer.Typer(
    name="weaklink",
    help="Weak supervision for medical entity linking: notes and a vocabulary in, a linker out.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # its tracebacks show local variables, which hold notes
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"weaklink {version('weaklink')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


for command in (
    stages.demo,
    project.init,
    stages.apply,
    stages.fit_label_model,
    report.report,
    report.explain,
    improve.suggest,
    improve.review,
    train.train,
    results.predict,
    results.export,
    results.evaluate,
    stages.run,
    train.sweep,
    train.embeddings,
    project.lookup,
    lf.setup,
    project.doctor,
):
    app.command()(command)
app.add_typer(lf.app, name="lf")


class _ToStderr(logging.Handler):
    """Writes to whatever stderr is now, so that a progress bar can keep its place."""

    def emit(self, record: logging.LogRecord) -> None:
        kind = "warning: " if record.levelno >= logging.WARNING else ""
        print(kind + record.getMessage(), file=sys.stderr)


def main() -> None:
    """Run the command line, turning foreseen errors into a short message and exit status 1."""
    for package in ("weaklink", "labeling_functions"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [_ToStderr()], False
        logger.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a file gets cp1252, which lacks Greek
        sys.stdout.reconfigure(errors="backslashreplace")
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
