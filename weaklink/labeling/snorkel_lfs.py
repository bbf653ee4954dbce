"""Snorkel's labeling functions as judges of candidates. Snorkel is not imported for this."""

import sys
from collections.abc import Callable
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from weaklink.labeling.candidate import Candidate
from weaklink.labeling.decorators import FunctionJudge


class Row(SimpleNamespace):
    """A candidate as plain data, which Snorkel's preprocessors can copy, extend and memoise."""

    def __getitem__(self, field: str) -> Any:
        return vars(self)[field]


class SnorkelJudge(FunctionJudge):
    """Gives a `snorkel.labeling.LabelingFunction` a `Row` for each candidate."""

    @cached_property
    def bound(self) -> Callable[[Any], Any]:
        """The Snorkel LF, as a function of a candidate."""
        return lambda candidate: self.function(_row(candidate))


def _row(candidate: Candidate) -> Row:
    span, doc, sentence = candidate.span, candidate.doc, candidate.span.sentence
    return Row(
        text=span.text,
        cui=candidate.cui,
        score=candidate.score,
        sentence=sentence.text,
        before=doc.text[sentence.start : span.start],
        after=doc.text[span.end : sentence.end],
        section=span.section,
        doc_id=doc.id,
        note_type=doc.note_type,
        start=span.start,
        end=span.end,
    )


def is_snorkel_lf(value: object) -> bool:
    """Say whether this is a `snorkel.labeling.LabelingFunction`."""
    core = sys.modules.get("snorkel.labeling.lf.core")
    return core is not None and isinstance(value, core.LabelingFunction)
