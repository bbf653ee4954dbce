"""The commands that train end models, compare settings, and look at what a model learned."""

from pathlib import Path
from typing import Annotated, Any

import typer

import weaklink
from weaklink.cli.options import DEFAULT_CONFIG, Config, Workers
from weaklink.cli.tables import print_table
from weaklink.plurals import counted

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


def sweep(
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SETTING=A,B",
            help="A dotted setting and its values, as 'end_models.*.concepts=100,500'. The star "
            "stands for each model. Repeatable.",
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(help="A model to score. Repeatable. By default, the config's end models."),
    ] = None,
    trials: Annotated[
        int | None, typer.Option(min=1, help="Try this many combinations, drawn at random.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Fixes that draw.")] = 0,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The folder for the table and the plot.")
    ] = None,
    config: Config = DEFAULT_CONFIG,
    workers: Workers = 1,
) -> None:
    """Score models on the config's gold, over a grid of settings."""
    project, grid = weaklink.Project(config), dict(map(_axis, vary or ()))
    folder = output or project.output / "sweep"
    table = weaklink.sweep(
        grid, model or (), project, trials=trials, seed=seed, output=folder, workers=workers
    )
    print_table(list(table.columns), table.to_numpy().tolist())
    if table["covered_f1"].notna().any():
        typer.echo("covered_f1 is the document F1 on the CUIs that a classifier covers.")
    typer.echo(f"Wrote sweep.csv and sweep.png in {folder}.")


def _axis(option: str) -> tuple[str, list[Any]]:
    """Read a setting and its values.

    >>> _axis("end_models.cnn.filters=[256], [256, 64]")
    ('end_models.cnn.filters', [['256'], ['256', '64']])
    """
    import yaml

    name, _, values = option.partition("=")
    try:
        return name.strip(), yaml.load(f"[{values}]", yaml.BaseLoader)
    except yaml.YAMLError:
        raise typer.BadParameter(f"write it as SETTING=A,B, and not {option}") from None


def embeddings(
    model: Annotated[str, typer.Argument(help="mlp, cnn, linker, or a name under `end_models`.")],
    near: Annotated[str | None, typer.Option(help="List the neighbours of a word or CUI.")] = None,
    count: Annotated[int, typer.Option(min=1, help="How many neighbours.")] = 10,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A Parquet file for all the vectors.")
    ] = None,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Export a model's word and concept vectors, or list neighbours among them."""
    if not (near or output):
        raise typer.BadParameter("give --near, --output or both.")
    if output and output.suffix.lower() not in (".parquet", ".pq"):
        raise typer.BadParameter("the vectors are written as Parquet: end --output in .parquet.")
    project = weaklink.Project(config)
    learned = weaklink.embeddings(model, project, output=output)
    if near:
        found = learned.neighbours(near, count).items()
        rows = [[key, project.vocabulary.name(key) or "", cosine] for key, cosine in found]
        print_table(["neighbour", "name", "cosine"], rows)
    if output:
        words, concepts = counted(len(learned.words), "word"), len(learned.concepts)
        typer.echo(f"Wrote the vectors of {words} and {counted(concepts, 'concept')} to {output}.")
