"""Ten LFs for a project of `synthetic_votes`. Each misses some names, and mislinks some."""

from collections.abc import Iterator
from functools import cached_property
from zlib import crc32

import numpy as np

from weaklink import Document, LabelingFunction, Vote

_ACCURACIES, _COVERAGE = np.linspace(0.95, 0.75, 10).tolist(), 0.8


class Noisy(LabelingFunction):
    """Votes for the vocabulary's names, and now and then for a random concept instead."""

    accuracy: float = 1.0

    def expand(self) -> list[LabelingFunction]:
        """Return a voter of each accuracy."""
        return [
            self.model_copy(update={"name": f"noisy{number}", "accuracy": accuracy})
            for number, accuracy in enumerate(_ACCURACIES)
        ]

    @cached_property
    def cuis(self) -> list[str]:
        """Each term's CUI."""
        return self.vocabulary.lexicon.term_cuis().to_pylist()

    def label(self, doc: Document) -> Iterator[Vote]:
        """Vote independently of the other voters."""
        rng = np.random.default_rng(crc32(f"{self.name} {doc.id}".encode()))
        found = np.array(self.vocabulary.lexicon.exact.find(doc.token_arrays.hashes))
        firsts, stops, terms = found[:, rng.random(found.shape[1]) < _COVERAGE]
        wrong = rng.integers(len(self.cuis), size=len(terms))
        voted = np.where(rng.random(len(terms)) < self.accuracy, terms, wrong)
        for first, stop, term in zip(firsts.tolist(), stops.tolist(), voted.tolist(), strict=True):
            yield Vote(((doc.token_starts[first], doc.token_ends[stop - 1]),), self.cuis[term])
