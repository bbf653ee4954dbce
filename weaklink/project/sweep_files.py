"""A sweep's table and plot."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weaklink.files.store import atomic_file
from weaklink.files.tables import write_sheet

if TYPE_CHECKING:
    import pandas as pd

#: The columns after the settings. `covered_f1` is document F1 on a classifier's own CUIs.
FIGURES = ("mention_f1", "document_precision", "document_recall", "document_f1", "covered_f1")


def write_sweep(folder: Path, rows: Sequence[Mapping[str, Any]]) -> "pd.DataFrame":
    """Write `sweep.csv` and `sweep.png`, and return the table."""
    import pandas as pd

    table = pd.DataFrame(rows).astype(dict.fromkeys(FIGURES, float))
    settings = [name for name in table.columns if name not in FIGURES]
    table[settings] = table[settings].map(_written)
    cells = table.round(4).astype(object).where(table.notna(), None)
    write_sheet(folder / "sweep.csv", list(table.columns), cells.to_numpy().tolist())
    with atomic_file(folder / "sweep.png") as scratch:
        _plot(table, settings, scratch)
    return table


def described(values: Mapping[str, Any]) -> str:
    """Write a trial's values as they would be typed.

    >>> described({"model": "cnn", "filters": ["256", "64"]})
    'model=cnn, filters=[256, 64]'
    """
    return ", ".join(f"{name}={_written(value)}" for name, value in values.items())


def _written(value: Any) -> str:
    is_list = isinstance(value, list | tuple)
    return f"[{', '.join(map(_written, value))}]" if is_list else str(value)


def _plot(table: "pd.DataFrame", settings: list[str], path: Path) -> None:
    """Draw a panel for each model: the last setting across, a line for each value of the rest."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    across, models = settings[-1], table["model"].unique() if len(settings) > 1 else [None]
    series = table[settings[1:-1]].apply(lambda row: ", ".join(row), axis=1)
    lines = table.assign(series=series if len(settings) > 2 else "")
    places = {value: at for at, value in enumerate(table[across].unique())}
    colours = {value: f"C{at}" for at, value in enumerate(lines["series"].unique())}
    with rc_context({"text.parse_math": False}):
        figure = Figure((2 + 3.5 * len(models), 4), layout="constrained")
        panels = figure.subplots(1, len(models), sharey=True, squeeze=False)[0]
        drawn = {}
        for panel, model in zip(panels, models, strict=True):
            own = lines if model is None else lines[lines["model"] == model]
            for name, line in own.groupby("series", sort=False):
                points = line[across].map(places), line["document_f1"]
                (drawn[name],) = panel.plot(*points, "o-", color=colours[name])
            panel.set(
                title=model, xlabel=across, xticks=range(len(places)), xticklabels=list(places)
            )
            panel.grid(alpha=0.3)
        panels[0].set_ylabel("document F1")
        if len(settings) > 2:
            title = "\n".join(settings[1:-1])
            figure.legend(drawn.values(), drawn, title=title, loc="outside right upper")
        figure.savefig(path, dpi=110)
