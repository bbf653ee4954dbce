"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_CONFIG = Path("weaklink.yaml")

Config = Annotated[Path, typer.Option("--config", "-c", help="The project's config file.")]
Workers = Annotated[int, typer.Option(min=1, help="Processes to use. The output does not change.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Gold = Annotated[
    list[Path] | None,
    typer.Option(help="Annotations to measure against. By default, `evaluation.gold`."),
]
OptionalConfig = Annotated[
    Path | None, typer.Option("--config", "-c", help="By default ./weaklink.yaml, if there is one.")
]


def present(config: Path | None) -> Path | None:
    """Return the config for a command that also works outside a project."""
    return config or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None)
