"""weaklink's label model, and Snorkel's with a class for each CUI, on the same synthetic votes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from snorkel.labeling.model import LabelModel as SnorkelModel
from timing import dispatch, timed

import weaklink

_ACCURACIES, _COVERAGE = np.array([0.9, 0.85, 0.8, 0.75, 0.7]), 0.8
_LFS = [f"lf{number}" for number in range(len(_ACCURACIES))]
_ROWS_A_DOCUMENT, _ROWS_A_BATCH = 50, 25_000


def draw_matrix(rows: int, cuis: int, seed: int = 0) -> np.ndarray:
    """Return each LF's CUI for each mention, or -1 where it is silent; shape (rows, LFs)."""
    rng, shape = np.random.default_rng(seed), (rows, len(_LFS))
    right, wrong = rng.integers(cuis, size=(rows, 1)), rng.integers(cuis, size=shape)
    voted = np.where(rng.random(shape) < _ACCURACIES, right, wrong)
    return np.where(rng.random(shape) < _COVERAGE, voted, -1)


def as_votes(matrix: np.ndarray, first_row: int = 0) -> weaklink.Votes:
    """Give each row of the matrix a span of its own."""
    row, lf = np.nonzero(matrix >= 0)
    doc, place = np.divmod(row + first_row, _ROWS_A_DOCUMENT)
    columns = {
        "lf": np.array(_LFS)[lf],
        "doc_id": doc.astype(str),
        "start": 10 * place,
        "end": 10 * place + 5,
        "cui": np.char.add("C", matrix[row, lf].astype(str)),
    }
    return weaklink.Votes.from_pandas(pd.DataFrame(columns))


def fit_snorkel(rows: str, cuis: str) -> None:
    """Time Snorkel's fit with its default settings."""
    matrix, model = draw_matrix(int(rows), int(cuis)), SnorkelModel(int(cuis), verbose=False)
    SnorkelModel(2, verbose=False).fit(draw_matrix(100, 2), n_epochs=1, progress_bar=False)

    def fit() -> int:
        model.fit(matrix, seed=0, progress_bar=False)
        return int((matrix >= 0).sum())

    timed(fit)


def fit_weaklink(rows: str, cuis: str) -> None:
    """Time our fit, on batches as a project stores them. A small fit first finishes the imports."""
    matrix = draw_matrix(int(rows), int(cuis))

    def batches() -> Iterator[weaklink.Votes]:
        for first in range(0, len(matrix), _ROWS_A_BATCH):
            yield as_votes(matrix[first : first + _ROWS_A_BATCH], first)

    votes = list(batches())
    weaklink.LabelModel(_LFS).fit(as_votes(draw_matrix(300, 5)))

    def fit() -> int:
        weaklink.LabelModel(_LFS).fit(votes)
        return sum(len(batch.table) for batch in votes)

    timed(fit)


if __name__ == "__main__":
    dispatch([fit_snorkel, fit_weaklink])
