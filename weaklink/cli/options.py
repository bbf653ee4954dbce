"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_CONFIG = Path("weaklink.yaml")

Config = Annotated[Path, typer.Option("--config", "-c", help="The project's config file.")]
Workers = Annotated[int, typer.Option(min=1, help="Processes to use. The output does not change.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
