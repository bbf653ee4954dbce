"""Counts of right and wrong answers, and the figures that follow from them."""

from collections.abc import Iterable, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

Intervals = dict[str, tuple[float, float]]


class Counts(NamedTuple):
    """True positives, false positives and false negatives.

    >>> Counts(tp=3, fp=1, fn=5).f1
    0.5
    """

    tp: int = 0
    fp: int = 0
    fn: int = 0

    @classmethod
    def of_sets(cls, gold: AbstractSet[Any], predicted: AbstractSet[Any]) -> "Counts":
        """Compare two sets."""
        shared = len(gold & predicted)
        return cls(shared, len(predicted) - shared, len(gold) - shared)

    @classmethod
    def total(cls, parts: Iterable["Counts"]) -> "Counts":
        """Add counts up."""
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def precision(self) -> float:
        """The share of predictions that are right, or 0 without any."""
        return self.tp / max(self.tp + self.fp, 1)

    @property
    def recall(self) -> float:
        """The share of the gold that was found."""
        return self.tp / max(self.tp + self.fn, 1)

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.tp / max(2 * self.tp + self.fp + self.fn, 1)

    def to_dict(self) -> dict[str, Any]:
        """Return the three counts and the three figures."""
        return {**self._asdict(), "precision": self.precision, "recall": self.recall, "f1": self.f1}


@dataclass(frozen=True)
class Scores:
    """Micro-averaged scores of one set of predictions.

    Attributes
    ----------
    strict, relaxed, document
        The same CUI on the same span, on an overlapping span, and anywhere in the document.
    protocol
        The name of the rules by which they were counted.
    documents
        How many documents were scored.
    warnings
        What may make the scores mean less than they seem to.
    semantic_type
        The same type on the same span, if `types` was asked for.
    by_type
        For each type, its `strict` and `semantic_type` counts, if `by_type` was asked for.
    intervals
        For each score, 95% intervals of precision, recall and F1, if `bootstrap` was asked for.
    """

    strict: Counts
    relaxed: Counts
    document: Counts
    protocol: str
    documents: int
    warnings: list[str] = field(default_factory=list)
    semantic_type: Counts | None = None
    by_type: dict[str, dict[str, Counts]] = field(default_factory=dict)
    intervals: dict[str, Intervals] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """Return the scores as `weaklink evaluate --json` prints them."""
        result: dict[str, Any] = {"protocol": self.protocol, "documents": self.documents}
        for name in ("strict", "relaxed", "document", "semantic_type"):
            if (counts := getattr(self, name)) is not None:
                result[name] = counts.to_dict()
        for name, intervals in self.intervals.items():
            result[name]["intervals"] = {figure: [*ends] for figure, ends in intervals.items()}
        if self.by_type:
            result["by_type"] = {
                kind: {name: counts.to_dict() for name, counts in scores.items()}
                for kind, scores in self.by_type.items()
            }
        return result | {"warnings": self.warnings}


def bootstrap_intervals(documents: Sequence[Counts], resamples: int, seed: int) -> Intervals:
    """Return 95% percentile intervals, from drawing whole documents with replacement."""
    counts, random = np.array(documents), np.random.default_rng(seed)
    draws = (random.integers(len(counts), size=len(counts)) for _ in range(resamples))
    totals = [Counts(*counts[drawn].sum(axis=0).tolist()) for drawn in draws]
    figures = [(total.precision, total.recall, total.f1) for total in totals]
    lows, highs = np.percentile(figures, [2.5, 97.5], axis=0).tolist()
    return dict(zip(("precision", "recall", "f1"), zip(lows, highs, strict=True), strict=True))
