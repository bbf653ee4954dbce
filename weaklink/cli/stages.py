"""The commands that take a project as far as its labels, or do the whole job."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import weaklink
from weaklink.cli.options import DEFAULT_CONFIG, Config, Scheduler, Workers
from weaklink.cli.report import print_report
from weaklink.cli.tables import print_comparison, print_table
from weaklink.plurals import counted

if TYPE_CHECKING:
    from weaklink.workflow import Outcome


def apply(
    config: Config = DEFAULT_CONFIG, workers: Workers = 1, scheduler: Scheduler = None
) -> None:
    """Run the LFs over the corpus. Only what has changed runs again."""
    runs = weaklink.apply(config, workers=workers, scheduler=scheduler).runs
    rows = []
    for name, run in runs.items():
        ran = f"ran on {counted(run.documents_run, 'document')}"
        rows.append([name, run.votes, ran if run.documents_run else "cached"])
    print_table(["LF", "votes", ""], rows)


def fit_label_model(
    config: Config = DEFAULT_CONFIG, workers: Workers = 1, scheduler: Scheduler = None
) -> None:
    """Estimate each LF's accuracy per CUI, and write probabilistic labels."""
    _print_fit(weaklink.fit_label_model(config, workers=workers, scheduler=scheduler))


def _print_fit(fit: "weaklink.Fit") -> None:
    """Print what a fit did, and where its tables are."""
    record = fit.record
    ran = f"Ran {', '.join(fit.lfs_run)}." if fit.lfs_run else "Ran no LF: all votes were cached."
    typer.echo(ran)
    typer.echo(
        f"Accepted {record['accepted']:,} of {counted(record['candidates'], 'candidate')} "
        f"in {counted(record['documents'], 'document')}."
    )
    typer.echo(f"Labels:     {_short(fit.labels_path)}\nAccuracies: {_short(fit.accuracies_path)}")
    for note in fit.notes:
        typer.echo(note)


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path.resolve()


def run(config: Config = DEFAULT_CONFIG, workers: Workers = 1) -> None:
    """Do the whole job as the config says: apply, fit, report, train, predict and score."""
    _print_outcome(weaklink.run(config, workers=workers))


def _print_outcome(outcome: "Outcome") -> None:
    """Print the results of a whole run."""
    # A run's output often ends up in a log, and has the notes and warnings already.
    print_report(replace(outcome.report.without_text(), notes=[], warnings=[]))
    _print_fit(outcome.fit)
    typer.echo(f"Report:     {_short(outcome.page)}")
    for folder in outcome.models.values():
        typer.echo(f"Model:      {_short(folder)}")
    if outcome.scores:
        print_comparison(outcome.scores)


def demo(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make it.")] = Path(
        "weaklink-demo"
    ),
    workers: Workers = 1,
) -> None:
    """Make a project of synthetic notes and the Human Phenotype Ontology, and run it."""
    _print_outcome(weaklink.run(weaklink.demo_project(folder), workers=workers))
    typer.echo("The notes are synthetic and model-labelled: these scores only show that it runs.")
    typer.echo(f"Next, in {folder}: edit lfs/example.py, then weaklink report --html report.html")
