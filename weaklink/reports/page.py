"""A report as one HTML file that loads nothing and runs only its own script."""

import base64
import hashlib
import json
import re
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from weaklink.plurals import counted
from weaklink.reports.report import QUOTING, Excerpts, Report

_ASSETS = Path(__file__).with_name("assets")
#: The page holds the LF and CUI cells with the most votes, up to this many.
MOST_CELLS = 250_000


def render(report: Report) -> str:
    """Return the page."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "count": "{:,}".format,
        "counted": counted,
        "percent": _percent,
        "code": _with_code,
    }
    style, script = ((_ASSETS / name).read_text("utf-8") for name in ("page.css", "page.js"))
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "style-src-attr 'unsafe-inline'; base-uri 'none'; form-action 'none'"
    )
    excerpts = report.excerpts() if report.excerpts else None
    return environment.get_template("page.html.jinja").render(
        report=report,
        summary=report.summary,
        has_text=excerpts is not None,
        most_cells=MOST_CELLS,
        policy=policy,
        style=Markup(style),
        script=Markup(script),
        cells=_embedded(_cells(report.accuracies)),
        lists=_embedded({name: _listed(report, name, excerpts) for name in QUOTING}),
        documents=_embedded(excerpts.documents if excerpts else []),
    )


def framed(page: str) -> str:
    """Wrap a page so that a notebook shows it, and neither can reach into the other."""
    frame = Markup(
        '<iframe title="weaklink report" sandbox="allow-scripts" srcdoc="{}" '
        'style="width: 100%; height: 80vh; border: 0"></iframe>'
    )
    return str(frame.format(page))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _embedded(data: object) -> Markup:
    """Write JSON that can stand in a script element, whatever text it holds."""
    return Markup(json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"))


def _percent(share: float, digits: int = 1) -> str:
    return "–" if pd.isna(share) else f"{share:.{digits}%}"


def _with_code(sentence: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))


def _cells(accuracies: pd.DataFrame) -> dict[str, Any]:
    """Pack the per-CUI table as columns of small integers, which a browser parses quickly."""
    cells = accuracies.sort_values("votes", ascending=False, kind="stable").head(MOST_CELLS)
    (lf, lfs), (concept, _) = (pd.factorize(cells[column]) for column in ("lf", "cui"))
    concepts = cells.drop_duplicates("cui")[["cui", "name"]].fillna("")
    shares = cells.filter(["accuracy", "low", "high", "true_accuracy"]) * 100
    numbers = shares.join(cells.filter(["votes", "gold_votes"])).round().fillna(-1).astype(int)
    columns = {name: column.tolist() for name, column in numbers.items()}
    return {
        "lfs": lfs.tolist(),
        "concepts": concepts.to_numpy().tolist(),
        "columns": {"lf": lf.tolist(), "concept": concept.tolist(), **columns},
    }


def _listed(report: Report, name: str, excerpts: Excerpts | None) -> list[dict[str, Any]]:
    rows = getattr(report, name).to_dict("records")
    if excerpts:
        scenes = excerpts.scenes[name]
        for row in rows:
            row["examples"] = [scenes[place] for place in row["examples"] if place in scenes]
    return rows
