"""The commands that start a project and look into it: `init`, `lookup` and `doctor`."""

from pathlib import Path
from typing import Annotated

import typer

import weaklink
from weaklink.cli.options import DEFAULT_CONFIG, Config, OptionalConfig, present
from weaklink.cli.tables import print_table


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


def doctor(config: OptionalConfig = None) -> None:
    """Show what is installed, and check the project's inputs, LFs and trained models."""
    findings = weaklink.doctor(present(config))
    rows = [["FAULT" if f.is_fault else "", f.subject, f.state] for f in findings]
    print_table(["", "", ""], rows)
    if any(finding.is_fault for finding in findings):
        raise typer.Exit(1)
