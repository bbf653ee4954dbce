"""`weaklink setup`: fetching the outside program that an LF runs."""

from typing import Annotated

import typer


def setup(
    lf: Annotated[str, typer.Argument(metavar="LF", help="The LF to set up, such as ctakes.")],
) -> None:
    """Download what an LF needs, such as Apache cTAKES, into weaklink's cache."""
    from weaklink.labeling.registry import installed
    from weaklink.progress import progress

    fetch = getattr(installed(lf), "setup", None)
    if fetch is None:
        typer.echo(f"`{lf}` needs no set-up.")
        return
    with progress(f"Setting up {lf}"):
        outcome = fetch()
    typer.echo(outcome)
