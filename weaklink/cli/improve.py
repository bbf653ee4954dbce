"""The commands that say what to improve next: `suggest` and `review`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import weaklink
from weaklink.cli.options import DEFAULT_CONFIG, Config
from weaklink.cli.tables import print_frame, printable
from weaklink.errors import ConfigError
from weaklink.plurals import counted

_KEYS = "[y]es  [n]o  [o]ther concept  [s]kip  [b]ack  [q]uit"


def suggest(
    limit: Annotated[int, typer.Option(min=1, help="How many of each kind.")] = 20,
    terms: Annotated[
        Path | None, typer.Option(help="Write the likely mentions here, as a term list.")
    ] = None,
    vetoes: Annotated[
        Path | None, typer.Option(help="Write the likely junk here, as a veto list.")
    ] = None,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Rank likely mentions that no LF finds, and labels that are likely junk."""
    found = weaklink.suggest(config, limit, terms=terms, vetoes=vetoes)
    print_frame(found.terms, "Likely mentions that have no label, each with the nearest concept")
    print_frame(found.vetoes, "The weakest labels. Many will be right: check each")
    for path, use in ((terms, "term_list"), (vetoes, "veto_list")):
        if path:
            entry = f"- my_{use}: {{use: {use}, path: {path}}}"
            typer.echo(f"Wrote {path}. Check every row, then add to the config's LFs: {entry}")


def review(
    limit: Annotated[int, typer.Option(min=1, help="How many questions.")] = 200,
    export: Annotated[
        Path | None, typer.Option(help="Write the questions to an .xlsx or CSV file instead.")
    ] = None,
    answers: Annotated[
        Path | None, typer.Option("--import", help="Store the answers in such a file.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="Of a CSV file of answers.")] = "utf-8",
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Answer whether wordings mean CUIs, starting with those that change the most labels."""
    if export and answers:
        raise ConfigError("--export and --import are two steps. Give one at a time.")
    if export:
        count = weaklink.write_questions(export, config, limit)
        asked = counted(count, "question")
        typer.echo(f"Wrote {asked} to {export}. It quotes notes, so keep it private.")
        typer.echo(f"Fill in `answer` and any `instead`, then: weaklink review --import {export}")
        return
    if answers:
        count = weaklink.import_answers(answers, config, encoding=encoding)
    else:
        count = _ask(weaklink.questions(config, limit).to_dict("records"), config)
    typer.echo(f"Answers saved: {count:,}. The next fit uses them: weaklink report")


def _ask(questions: list[dict[Any, Any]], config: Path) -> int:
    """Ask each question, save each answer at once, and return how many there were."""
    at, answered = 0, set()
    while at < len(questions):
        question = questions[at]
        _show(question, f"{at + 1}/{len(questions)}")
        while (key := _key()) not in ("y", "n", "o", "s", "b", "q"):
            pass
        typer.echo(key)
        if key == "q":
            break
        if key in "yno":
            wording, other = question["wording"], _choose(config) if key == "o" else None
            if key == "o" and not other:
                continue
            verdict = {(wording, question["cui"]): key == "y"}
            weaklink.answer(verdict, config, corrections={wording: other} if other else None)
            answered.add(at)
        at = max(0, at - 1) if key == "b" else at + 1
    return len(answered)


def _choose(config: Path) -> str | None:
    """Ask for the right concept, by its name or CUI."""
    vocabulary = weaklink.Project(config).vocabulary
    typer.echo("  Its name or CUI: ", nl=False)
    written = sys.stdin.readline().strip()
    found = [vocabulary.identify(written), *vocabulary.similar(written, 0.5)] if written else []
    choices = [cui for cui in dict.fromkeys(found) if cui and vocabulary.concept(cui)][:9]
    for number, cui in enumerate(choices, 1):
        typer.echo(printable(f"    {number}  {vocabulary.name(cui)} ({cui})"))
    typer.echo("  Its number, or any other key for none." if choices else "  Nothing is like it.")
    return dict(zip("123456789", choices, strict=False)).get(_key()) if choices else None


def _show(question: dict[Any, Any], number: str) -> None:
    wording, name = (
        typer.style(printable(question[key]), bold=True) for key in ("wording", "name")
    )
    typer.echo(f"\n{number}  Does {wording} mean {name} ({printable(question['cui'])})?")
    times = counted(question["count"], "time")
    typer.echo(f"  It occurs {times}, {question['accepted']:,} of them accepted.")
    for line in question["examples"]:
        typer.echo(f"    {line}")
    typer.echo(f"  {_KEYS}: ", nl=False)


def _key() -> str:
    """Return the next key press, or character of piped input. The end of input quits."""
    return (typer.getchar() if sys.stdin.isatty() else sys.stdin.read(1)).lower() or "q"
