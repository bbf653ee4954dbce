"""The commands that set a project up and take it as far as its labels."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import weaklink
from weaklink.cli.options import DEFAULT_CONFIG, Config, OptionalConfig, Scheduler, Workers, present
from weaklink.cli.report import print_report
from weaklink.cli.tables import print_comparison, print_table
from weaklink.plurals import counted

if TYPE_CHECKING:
    from weaklink.workflow import Outcome


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make the project.")],
    corpus: Annotated[list[Path], typer.Option(help="A file or folder of notes. Repeatable.")],
    vocabulary: Annotated[
        list[Path], typer.Option(help="A vocabulary's file or folder. Repeatable.")
    ],
    types: Annotated[
        str, typer.Option(help="Semantic groups or TUIs, with commas between, or all.")
    ] = "disorders,findings,drugs,procedures",
    lf: Annotated[list[str] | None, typer.Option(help="A built-in LF to add. Repeatable.")] = None,
) -> None:
    """Start a project: write a config and an example LF."""
    weaklink.init(folder, corpus, vocabulary, types=types, lfs=lf or ())
    typer.echo(f"Wrote {folder / DEFAULT_CONFIG}. Next, in that folder: weaklink fit-label-model")
    if lf:
        typer.echo("First, `weaklink doctor` there says whether the added LFs lack anything.")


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
    print_fit(weaklink.fit_label_model(config, workers=workers, scheduler=scheduler))


def print_fit(fit: "weaklink.Fit") -> None:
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
    print_outcome(weaklink.run(config, workers=workers))


def print_outcome(outcome: "Outcome") -> None:
    """Print the results of a whole run."""
    # A run's output often ends up in a log, and has the notes and warnings already.
    print_report(replace(outcome.report.without_text(), notes=[], warnings=[]))
    print_fit(outcome.fit)
    typer.echo(f"Report:     {_short(outcome.page)}")
    for folder in outcome.models.values():
        typer.echo(f"Model:      {_short(folder)}")
    if outcome.scores:
        print_comparison(outcome.scores)


def lookup(
    name: Annotated[str, typer.Argument(help="A name, or a CUI.")], config: Config = DEFAULT_CONFIG
) -> None:
    """Find the concepts that have a name, or one like it."""
    from weaklink.text.claims import bare_cui

    vocabulary = weaklink.Project(config).vocabulary
    cui = vocabulary.current(bare_cui(name))
    found = {cui: 1.0} if vocabulary.concept(cui) else vocabulary.similar(name, 0.6)
    if not found:
        typer.echo("No concept of the project's `types` has that id, or a name like it.")
        return
    rows = [[c, vocabulary.name(c), ",".join(vocabulary.types(c)), fit] for c, fit in found.items()]
    print_table(["CUI", "name", "types", "similarity"], rows[:20])


def demo(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make it.")] = Path(
        "weaklink-demo"
    ),
    workers: Workers = 1,
) -> None:
    """Make a project of synthetic notes and the Human Phenotype Ontology, and run it."""
    print_outcome(weaklink.run(weaklink.demo_project(folder), workers=workers))
    typer.echo("The notes are synthetic and model-labelled: these scores only show that it runs.")
    typer.echo(f"Next, in {folder}: edit lfs/example.py, then weaklink report --html report.html")


def doctor(config: OptionalConfig = None) -> None:
    """Show what is installed, and what each of the project's LFs lacks."""
    findings = weaklink.doctor(present(config))
    rows = [["FAULT" if f.is_fault else "", f.subject, f.state] for f in findings]
    print_table(["", "", ""], rows)
    if any(finding.is_fault for finding in findings):
        raise typer.Exit(1)
