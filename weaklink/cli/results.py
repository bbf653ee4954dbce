"""The commands that write predictions and labels, and score them."""

import json
import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import weaklink
from weaklink.cli.options import (
    DEFAULT_CONFIG,
    Config,
    Json,
    OptionalConfig,
    Scheduler,
    Workers,
    present,
)
from weaklink.cli.tables import print_scores
from weaklink.plurals import counted

logger = logging.getLogger(__name__)


class Level(StrEnum):
    """What a row of output stands for."""

    mention = "mention"
    document = "document"


Output = Annotated[Path, typer.Option("--output", "-o", help="The file or folder to write.")]
Format = Annotated[
    str | None,
    typer.Option(
        help="jsonl, parquet, csv, pipe, pubtator, bioc, brat, conll, docbin or omop. "
        "By default, the output's suffix says."
    ),
]
LevelOption = Annotated[
    Level, typer.Option(help="With document, one row for each CUI and clinical context.")
]
Rejected = Annotated[
    bool,
    typer.Option("--rejected", help="Also write rejected candidates. Do not score such a file."),
]


def predict(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Files, folders or fsspec URLs of notes.")
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", help="The file, folder or fsspec URL to write.")
    ],
    model: Annotated[
        str, typer.Option(help="label-model, majority-vote, union, lf:NAME or a trained end model.")
    ] = "label-model",
    format: Format = None,
    encoding: Annotated[
        str | None, typer.Option(help="Of these notes. By default, the corpus's.")
    ] = None,
    level: LevelOption = Level.mention,
    rejected: Rejected = False,
    config: Config = DEFAULT_CONFIG,
    workers: Workers = 1,
    scheduler: Scheduler = None,
) -> None:
    """Find concepts in notes with a model."""
    count = weaklink.predict(
        paths,
        model,
        output,
        config,
        format=format,
        encoding=encoding,
        level=level.value,
        rejected=rejected,
        workers=workers,
        scheduler=scheduler,
    )
    typer.echo(f"Wrote {counted(count, 'prediction')} to {output}.")


def export(
    output: Output,
    format: Format = None,
    level: LevelOption = Level.mention,
    rejected: Rejected = False,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Write the corpus's labels in another format."""
    count = weaklink.export(output, config, format=format, level=level.value, rejected=rejected)
    typer.echo(f"Wrote {counted(count, 'label')} to {output}.")


def evaluate(
    gold: Annotated[list[Path], typer.Option(help="A file or folder of annotations. Repeatable.")],
    predictions: Annotated[Path, typer.Option(help="A file or folder of predictions.")],
    as_json: Json = False,
    gold_type: Annotated[
        list[str] | None, typer.Option(help="A class of the gold to score, such as Disease.")
    ] = None,
    protocol: Annotated[
        str | None, typer.Option(help="semeval or pubtator. By default, the gold's format says.")
    ] = None,
    within: Annotated[
        list[str] | None, typer.Option(help="Score only concepts of this semantic group or type.")
    ] = None,
    cuis: Annotated[
        Path | None, typer.Option(help="Score only the CUIs that this file lists.")
    ] = None,
    synonyms: Annotated[
        Path | None, typer.Option(help="A table, `cui` and `same_as`, of ids that count as one.")
    ] = None,
    types: Annotated[bool, typer.Option("--types", help="Also score semantic types.")] = False,
    by_type: Annotated[bool, typer.Option("--by-type", help="Break scores down by type.")] = False,
    bootstrap: Annotated[int, typer.Option(min=0, help="Resamples for 95% intervals.")] = 0,
    vocabulary: Annotated[
        list[Path] | None, typer.Option(help="Gives merged ids and types, outside a project.")
    ] = None,
    config: OptionalConfig = None,
) -> None:
    """Score predictions against gold: strict, relaxed and by document."""
    scores = weaklink.evaluate(
        gold,
        predictions,
        present(config),
        gold_types=gold_type or None,
        vocabulary=weaklink.Vocabulary.load(vocabulary, types="all") if vocabulary else None,
        within=within or (),
        synonyms=synonyms,
        cuis=cuis,
        protocol=protocol,
        types=types,
        by_type=by_type,
        bootstrap=bootstrap,
    )
    for warning in scores.warnings:
        logger.warning("%s", warning)
    if as_json:
        typer.echo(json.dumps(scores.to_dict(), indent=2))
    else:
        print_scores(scores)
