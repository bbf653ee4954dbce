"""The commands that train end models, compare their settings and look inside them."""

from typing import Annotated

import typer

import weaklink
from weaklink.cli.options import DEFAULT_CONFIG, Config, Workers

Model = Annotated[
    str, typer.Argument(help="logreg, mlp, cnn, linker, or a name under `end_models`.")
]


def train(model: Model, config: Config = DEFAULT_CONFIG, workers: Workers = 1) -> None:
    """Train an end model on the labels. An interrupted training resumes."""
    project = weaklink.Project(config)
    trained = weaklink.train(model, project, workers=workers)
    typer.echo(f"Model: {project.model_folder(model)}")
    for note in trained.notes:
        typer.echo(note)
