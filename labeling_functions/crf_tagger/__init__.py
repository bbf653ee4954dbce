"""`crf_tagger`: a CRF on CliNER's design, trained on gold or on other LFs' votes."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from labeling_functions.crf_tagger.features import features_of
from labeling_functions.crf_tagger.gold import AnnotatedText, read_gold
from labeling_functions.crf_tagger.model import BEGIN, INSIDE, Model, Tagged, train
from weaklink import Document, Example, Fitted, Vote, longest_first

logger = logging.getLogger(__name__)

#: Label-free, each model learns from this many tokens at most, which takes a few seconds.
_MOST_TOKENS = 150_000


class CRFTagger(Fitted):
    """Votes for the spans that a CRF takes for mentions, with their probability as the score.

    Without `gold` it learns from other LFs. So that it does not merely repeat them, the notes are
    split into folds, each tagged by a model that never saw it, and some words are hidden from it.

    Parameters
    ----------
    gold
        Annotated corpora to train on: folders of `.con` and `.txt` files, or any gold format.
    classes
        The gold's classes to learn. By default, "problem" of `.con` files, and otherwise those
        whose concepts the vocabulary mostly has.
    folds
        How many models share the notes, without `gold`. A patient's notes stay together.
    masking
        The share of words that are hidden in training, without `gold`.
    threshold
        The least probability of a span that it votes for.
    seed
        Decides which words are hidden.
    """

    name: str = "crf_tagger"
    learns_from: tuple[str, ...] = ("exact_match", "variants", "abbreviations")
    gold: tuple[Path, ...] = ()
    classes: tuple[str, ...] = ()
    folds: Annotated[int, Field(ge=2, le=10)] = 2
    masking: Annotated[float, Field(ge=0, lt=1)] = 0.3
    threshold: Annotated[float, Field(ge=0.05, lt=1)] = 0.3
    seed: Annotated[int, Field(ge=0)] = 0

    exhaustive: ClassVar[bool] = True
    version: ClassVar[str | None] = "1"  # raise it when the features or the training change

    @field_validator("gold", mode="before")
    @classmethod
    def _allow_one_path(cls, given: object) -> object:
        return (given,) if isinstance(given, str | Path) else given

    @model_validator(mode="after")
    def _choose_teachers(self) -> Self:
        if self.gold:
            if self.learns_from and "learns_from" in self.model_fields_set:
                raise ValueError("give either `gold` or `learns_from`")
            self.learns_from = ()
        return self

    @property
    def uses_gold(self) -> tuple[Path, ...]:
        """The gold that it trains on. With any, a project is not label-free."""
        return self.gold

    def fit(self, examples: Sequence[Example], folder: Path) -> None:
        """Train one model on the gold, or one for each fold on the other folds' votes."""
        if self.gold:
            texts = (
                t for path in self.gold for t in read_gold(path, self.classes, self.vocabulary)
            )
            train([Tagged(features_of(text.doc), _labels(text)) for text in texts], folder / "0")
            return
        for fold in range(self.folds):
            others = (example for example in examples if self._fold(example.doc) != fold)
            lessons = self._lessons(others, np.random.default_rng([self.seed, fold]))
            if any(lesson.labels.any() for lesson in lessons):
                train(lessons, folder / str(fold))
            else:
                logger.warning("`%s` has too few notes with votes to tag them all.", self.name)

    def label(self, doc: Document) -> list[Vote] | None:
        """Return the likely spans, or None if the note's fold had nothing to learn from."""
        model = self._models[self._fold(doc)]
        if model is None:
            return None
        starts, ends = doc.token_arrays.starts, doc.token_arrays.ends
        return [
            Vote(((int(starts[first]), int(ends[stop - 1])),), score=probability)
            for first, stop, probability in model.spans(features_of(doc), self.threshold)
        ]

    def _fold(self, doc: Document) -> int:
        key = hashlib.sha256((doc.patient or doc.id).encode(errors="surrogatepass")).digest()
        return 0 if self.gold else int.from_bytes(key) % self.folds

    def _lessons(self, examples: Iterable[Example], random: np.random.Generator) -> list[Tagged]:
        lessons, room, pool = [], _MOST_TOKENS, list(examples)
        for at in random.permutation(len(pool)):
            doc, candidates = pool[at]
            taught = [candidate.span.fragments for candidate in longest_first(candidates)]
            labels = _labels(AnnotatedText(doc, taught))
            # A mention is hidden whole, and other words as often, or hiding would give it away.
            hidden = (random.random(len(labels) + 1) < self.masking)[np.cumsum(labels != INSIDE)]
            lessons.append(Tagged(features_of(doc, hidden)[:room], labels[:room]))
            if (room := room - len(labels)) <= 0:
                break
        return lessons

    @cached_property
    def _models(self) -> list[Model | None]:
        folders = (self.state / str(fold) for fold in range(self.folds))
        return [Model.load(folder) if folder.exists() else None for folder in folders]


def _labels(text: AnnotatedText) -> np.ndarray:
    """Return each token's label. Of mentions that overlap, the longest counts."""
    starts, ends = text.doc.token_arrays.starts, text.doc.token_arrays.ends
    labels = np.zeros(len(starts), np.uint8)
    offsets = np.array([(spans[0][0], spans[-1][1]) for spans in text.mentions if spans], np.int32)
    begins, finishes = offsets.reshape(-1, 2).T
    ranges = zip(ends.searchsorted(begins, "right"), starts.searchsorted(finishes), strict=True)
    for first, stop in sorted(ranges, key=lambda tokens: tokens[0] - tokens[1]):
        if first < stop and not labels[first:stop].any():
            labels[first], labels[first + 1 : stop] = BEGIN, INSIDE
    return labels
