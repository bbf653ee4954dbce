"""`weaklink lf` and `weaklink setup`: starting, listing, trying and setting up LFs."""

import os
from typing import TYPE_CHECKING, Annotated

import typer

import weaklink
from weaklink.cli.options import DEFAULT_CONFIG, Config, Gold, OptionalConfig, present
from weaklink.cli.tables import print_frame, print_table
from weaklink.plurals import counted

if TYPE_CHECKING:
    from weaklink.authoring.trying import Trial

app = typer.Typer(
    help="Start, list and try labeling functions.", no_args_is_help=True, rich_markup_mode=None
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The LF's name.")]


@app.command()
def new(
    name: Name,
    judge: Annotated[bool, typer.Option("--judge", help="One that judges candidates.")] = False,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Write an LF to edit in lfs/, with a test."""
    lf, test = map(os.path.relpath, weaklink.new_lf(name, config, judge=judge))
    typer.echo(f"Wrote {lf} and {test}. Edit them, then: weaklink lf try {name}")


@app.command("list")
def list_(config: OptionalConfig = None) -> None:
    """Show the project's LFs, and the installed ones that it could use."""
    lfs = weaklink.list_lfs(present(config))
    for used, title in ((True, "In this project"), (False, "Not in use: list one in the config")):
        rows = [
            [lf.name, lf.kind, "" if lf.source == lf.name else lf.source, lf.summary]
            for lf in lfs
            if lf.used == used
        ]
        if rows:
            print_table(["LF", "kind", "from", ""], rows, title)


@app.command("try")
def try_(
    name: Name,
    gold: Gold = None,
    show: Annotated[int, typer.Option(min=0, help="How many wordings to show.")] = 15,
    characters: Annotated[int, typer.Option(min=1, help="The sample's size.")] = 2_000_000,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Show an LF's votes in context, what only it adds, and whom it contradicts."""
    _print_trial(weaklink.try_lf(name, config, gold=gold or None, characters=characters), show)


def setup(
    lf: Annotated[str, typer.Argument(metavar="LF", help="The LF to set up, such as ctakes.")],
) -> None:
    """Download what an LF needs, such as Apache cTAKES, into weaklink's cache."""
    typer.echo(weaklink.setup_lf(lf))


def _print_trial(trial: "Trial", show: int) -> None:
    sample = counted(trial.documents, "document")
    if not trial.cast:
        typer.echo(f"`{trial.name}` never fires on {sample}. Call it on a string to see why.")
    else:
        typer.echo(
            f"`{trial.name}` on {sample}. Votes: {trial.cast:,}. Candidates that they bear on: "
            f"{len(trial.votes):,}. Unique to this LF: {trial.votes['unique'].sum():,}.\n"
        )
        table = trial.wordings()
        table = table.assign(
            concept=table["name"] + " " + table["cui"],
            contradicted_by=table["contradicted_by"].map(", ".join),
        )[["context", "vote", "concept", "count", "unique", "contradicted_by"]]
        print_frame(table.head(show), "Its commonest votes")
        rarer = table.iloc[show:].query("unique > 0").nlargest(show // 2, "unique")
        print_frame(rarer, "More that no other LF casts")
        print_frame(trial.others, "Other LFs on these votes")
    if trial.gold:
        documents, *shares = (trial.gold[key] for key in ("documents", "precision", "recall"))
        print_table(["gold documents", "precision", "recall"], [[documents, *shares]])
