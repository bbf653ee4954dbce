"""`weaklink report` and `weaklink explain`: what a fit looks like, and why."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import weaklink
from weaklink.cli.options import DEFAULT_CONFIG, Config, Gold, Json, Workers
from weaklink.cli.tables import print_frame, print_table, printable
from weaklink.plurals import counted

if TYPE_CHECKING:
    from weaklink.reports.report import Report


_CONCEPTS_AN_LF, _LISTED = 2, 8


def report(
    html: Annotated[Path | None, typer.Option(help="Also write a self-contained page.")] = None,
    as_json: Json = False,
    gold: Gold = None,
    no_text: Annotated[
        bool, typer.Option("--no-text", help="Leave out snippets, wordings and document ids.")
    ] = False,
    config: Config = DEFAULT_CONFIG,
    workers: Workers = 1,
) -> None:
    """Show each LF's coverage, overlaps, conflicts and accuracies. Refits first if need be."""
    found = weaklink.report(config, gold=gold or None, workers=workers)
    found = found.without_text() if no_text else found
    if html:
        found.write_html(html)
    if as_json:
        typer.echo(json.dumps(found.to_dict(), indent=1))
    else:
        print_report(found)
    if html:
        typer.echo(f"Wrote {html}.", err=as_json)


def explain(
    text: Annotated[str | None, typer.Argument(help="A sentence to label.")] = None,
    doc: Annotated[str | None, typer.Option(help="The id of a document, in its place.")] = None,
    as_json: Json = False,
    config: Config = DEFAULT_CONFIG,
) -> None:
    """Show how each LF's vote moved each candidate's probability."""
    from weaklink.text.claims import format_fragments

    verdicts = weaklink.explain(text, config, doc_id=doc)
    if as_json:
        rows = [v._asdict() | {"steps": [step._asdict() for step in v.steps]} for v in verdicts]
        typer.echo(json.dumps(rows, indent=1))
        return
    for verdict in verdicts:
        place = format_fragments(verdict.spans) or "the whole document"
        claim = printable(f"{verdict.text} ({place}) -> {verdict.name or ''} {verdict.cui}")
        outcome = f"{'accepted' if verdict.accepted else 'rejected'}, {verdict.probability:.2f}"
        typer.secho(f"{claim}: {outcome}", bold=verdict.accepted)
        for source, reason, probability in verdict.steps:
            bar = "#" * round(probability * 10)
            typer.echo(printable(f"  {probability:.2f} {bar:.<10} {source}: {reason}"))
    if not verdicts:
        typer.echo("No LF proposes a candidate here.")


def print_report(found: "Report") -> None:
    """Print a report's main tables."""
    summary, lfs, gold = found.summary, found.lfs, found.summary["gold"]
    typer.echo(
        f"{counted(summary['votes'], 'vote')} on {counted(summary['documents'], 'document')}: "
        f"{summary['accepted']:,} of {counted(summary['candidates'], 'candidate')} accepted.\n"
    )
    shares = lfs[["votes", "coverage", "overlaps", "conflicts", "unique", "accuracy"]]
    print_frame(shares, "Labeling functions, with their estimated accuracy")
    details = lfs.filter(regex="_conflicts|seconds|precision|recall")
    print_frame(details, f"Conflicts by kind, run time{', and gold' if gold else ''}")
    print_frame(
        found.families.assign(lfs=found.families["lfs"].str.join(", ")),
        "Families: LFs that count as one source, and the log-odds of its votes",
    )
    cells = found.accuracies.groupby("lf", sort=False).head(_CONCEPTS_AN_LF)
    print_frame(
        cells[["lf", "cui", "name", "votes", "accuracy", "low", "high"]],
        f"Accuracy per CUI: each LF's commonest, of {len(found.accuracies):,} in --json and --html",
    )
    conflicts = found.conflicts.groupby("kind").head(_LISTED // 2).to_dict("records")
    if rows := [[c["kind"], _claim(c, ""), _claim(c, "rival_"), c["count"]] for c in conflicts]:
        print_table(["kind", "claim", "rival", "count"], rows, "Commonest conflicts")
    if not gold:
        print_frame(found.models, "Models")
    else:
        scope = counted(gold["documents"], "gold document")
        print_frame(found.models, f"Models, with strict scores on {scope}")
        typer.echo(f"Errors: {', '.join(f'{n:,} {kind}' for kind, n in gold['errors'].items())}.")
    if since := summary["since_previous_fit"]:
        causes = "".join(f"; {cause}" for cause in since["causes"])
        counts = f"{counted(since['gained'], 'label')} gained, {since['lost']:,} lost"
        typer.echo(f"Since the previous fit: {counts}{causes}.")
        print_frame(found.changes.head(_LISTED))
    for line in (*found.findings, *found.warnings, *found.notes):
        typer.echo(line)


def _claim(conflict: dict[Any, Any], side: str) -> str:
    wording, name, cui = (conflict.get(side + key) for key in ("wording", "name", "cui"))
    return f"{wording} -> {name} {cui}" if wording else f"{name} {cui}"
