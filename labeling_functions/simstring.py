"""`simstring`: names that are spelled a little differently."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from labeling_functions.exact_match import exact_matches
from labeling_functions.lexical.english import FUNCTION_WORDS, english_words
from labeling_functions.lexical.senses import sense_finder
from labeling_functions.lexical.spans import outermost_votes
from weaklink import Document, LabelingFunction, Vote


class SimString(LabelingFunction):
    """Finds runs of words whose character trigrams are close to a name's.

    Of runs that overlap, it keeps the most similar. A match with another number of words than
    the name has lost or gained a word, which usually changes the meaning, so it scores low.

    Parameters
    ----------
    measure, threshold
        How trigrams are compared, and the least similarity.
    max_tokens
        The longest run of words.
    min_characters
        The shortest run that is searched for.
    """

    family: str | None = "dictionary"
    precision: float = 0.75
    measure: Literal["cosine", "jaccard", "dice", "overlap"] = "cosine"
    threshold: float = Field(0.7, gt=0, le=1)
    max_tokens: int = Field(5, ge=1, le=20)
    min_characters: int = Field(5, ge=1)
    misspelled_only: bool = Field(
        False,
        description="Search only the runs with a word that neither the vocabulary nor English has.",
    )

    @cached_property
    def known_words(self) -> set[str]:
        """The words that are spelled right."""
        lexicon = self.vocabulary.lexicon
        return {*lexicon.words.to_pylist(), *english_words(lexicon)}

    def label(self, doc: Document) -> Iterator[Vote]:
        """Vote for each name, and for the nearest names of each run of words that has any."""
        senses, words = sense_finder(self.vocabulary), doc.words
        firsts, stops = self._windows(doc)
        found = senses.lexicon.simstring.search_windows(
            words, firsts, stops, self.threshold, self.measure
        )
        best: dict[tuple[int, int], tuple[float, tuple[int, ...]]] = {}
        columns = (firsts[found.query], stops[found.query], found.string, found.similarity)
        for first, stop, term, similarity in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            held, terms = best.get((first, stop), (0.0, ()))
            if similarity >= held:
                best[first, stop] = (similarity, (*terms, term) if similarity == held else (term,))
        matches, taken = dict(exact_matches(doc, senses)), set[int]()
        for first, stop in sorted(best, key=lambda run: (-best[run][0], run[0] - run[1])):
            start, end = doc.token_starts[first], doc.token_ends[stop - 1]
            if taken.isdisjoint(range(first, stop)):
                similarity, terms = best[first, stop]
                score = round(
                    self._score(words[first:stop], senses.lexicon.term(terms[0]), similarity), 3
                )
                if loose := senses.loose(terms, doc.text[start:end], score):
                    taken.update(range(first, stop))
                    matches.setdefault((start, end), loose)
        return outermost_votes(doc, matches)

    def _score(self, written: list[str], name: list[str], similarity: float) -> float:
        """Trust a match most if one unknown word is a letter or two from the name's."""
        from rapidfuzz.distance import OSA

        differing = [(a, b) for a, b in zip(written, name, strict=False) if a != b]
        if (
            len(written) == len(name)
            and len(differing) == 1
            and differing[0][0] not in self.known_words
        ):
            edits = OSA.distance(*differing[0])
            if (
                edits == 1
                and len(differing[0][0]) > 5
                and not self.vocabulary.others.lookup(differing[0][0])
            ):
                return 0.8
        return similarity**6 / 2

    def _windows(self, doc: Document) -> tuple[np.ndarray, np.ndarray]:
        """Return the runs without punctuation that start and end with a content word."""
        starts, ends, _, _ = doc.token_arrays
        words = doc.words
        breaks = np.cumsum([0, *(not word.isalnum() for word in words)])
        edges = np.array(
            [w.isalnum() and w not in FUNCTION_WORDS for w in words] + [False] * self.max_tokens
        )
        firsts = np.flatnonzero(edges).repeat(self.max_tokens)
        lasts = firsts + np.arange(len(firsts)) % self.max_tokens
        firsts, lasts = firsts[edges[lasts]], lasts[edges[lasts]]
        kept = (breaks[firsts] == breaks[lasts]) & (
            ends[lasts] - starts[firsts] >= self.min_characters
        )
        if self.misspelled_only:
            known = self.known_words
            unknown = np.cumsum(
                [0, *(w not in known and len(w) > 4 and w.isalpha() for w in words)]
            )
            kept &= unknown[lasts + 1] > unknown[firsts]
        return firsts[kept], lasts[kept] + 1
