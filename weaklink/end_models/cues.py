"""Where in a sentence a classifier's concept stands, so that its context can be assessed."""

from typing import NamedTuple, Self

import numpy as np

from weaklink.end_models.features import combine, positions
from weaklink.end_models.terms import Terms
from weaklink.text.claims import Fragments


class Cues(NamedTuple):
    """The terms of each concept's wordings, hashed with the concept's number.

    The *anchor* of a wording is its term that the fewest concepts share. A concept stands
    wherever a run of its terms holds an anchor.
    """

    keys: np.ndarray
    anchors: np.ndarray

    @classmethod
    def learn(cls, sentences: Terms, concepts: np.ndarray) -> Self:
        """Collect cues from wordings, each given as a sentence, and their concepts' numbers."""
        hashes, owners = sentences.meanings, sentences.owners
        keys, firsts, key_of = np.unique(combine(hashes, concepts[owners]), True, True)
        _, word_of, sharing = np.unique(hashes[firsts], return_inverse=True, return_counts=True)
        shared_by = sharing[word_of][key_of]
        fewest = np.full(sentences.size, len(keys))
        np.minimum.at(fewest, owners, shared_by)
        return cls(keys, np.isin(np.arange(len(keys)), key_of[shared_by == fewest[owners]]))

    def locate(self, sentences: Terms, sentence: int, concept: int) -> list[Fragments]:
        """Return the places of a concept in a sentence; maybe none."""
        first, stop = sentences.bounds[sentence : sentence + 2]
        starts, ends = sentences.starts[first:stop], sentences.ends[first:stop]
        hashes = sentences.meanings[first:stop]
        found = positions(self.keys, combine(hashes, np.array([concept]))).tolist()
        places: list[Fragments] = []
        start, anchored = 0, False
        for at, key in enumerate([*found, -1]):
            if key >= 0:
                anchored |= self.anchors[key]
                continue
            if anchored:
                places.append(((int(starts[start]), int(ends[at - 1])),))
            start, anchored = at + 1, False
        return places
