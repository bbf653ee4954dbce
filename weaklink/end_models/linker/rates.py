"""How often a known wording is a mention, whatever stands around it.

A wording is known if a label has it, or if it is a form of a name. One that the corpus seldom
has is judged by the others that match a name in the same way, and that have its semantic types.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from weaklink.end_models.examples import LIKELY, Example, TrainingSet
from weaklink.end_models.features import Sentences, combine, positions
from weaklink.end_models.linker.name_forms import KINDS, NameForms
from weaklink.matching.phrases import PhraseIndex
from weaklink.text.forms import is_symbol
from weaklink.vocabulary.vocabulary import Vocabulary

_SHORT = 4  # characters
_PRIOR_USES = 0.5  # how many uses of a wording its class counts for
_PRIOR_NAMES = 2.0  # how many names that fare as expected a semantic type starts with
_SHAPES = 5  # see `_shape`


class _Uses(NamedTuple):
    """Where known wordings stand, each one's hash, and its class of match; shapes (uses,)."""

    firsts: np.ndarray
    stops: np.ndarray
    keys: np.ndarray
    classes: np.ndarray
    terms: np.ndarray  # -1 if only labels have the wording


class _Tally(NamedTuple):
    """Wordings with their class and term, their labels' summed probability, and their uses."""

    keys: np.ndarray
    classes: np.ndarray
    terms: np.ndarray
    sums: np.ndarray
    uses: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Add the parts up, to one row a wording, ordered by key."""
        keys, classes, terms, sums, uses = map(np.concatenate, zip(*parts, strict=True))
        distinct, firsts, row = np.unique(keys, return_index=True, return_inverse=True)
        totals = np.bincount(row, sums), np.bincount(row, uses)
        return cls(distinct, classes[firsts], terms[firsts], *totals)

    @property
    def says(self) -> np.ndarray:
        """How much each wording tells of those that were never seen: the rarest, the most."""
        return 1 / np.maximum(self.uses, 1)

    def priors(self) -> np.ndarray:
        """Return each class's rate, which starts from a half."""
        size = (KINDS + 1) * _SHAPES
        sums = np.bincount(self.classes, self.says * self.sums / self.uses, size)
        return (sums + 0.5) / (np.bincount(self.classes, self.says, size) + 1)

    def liking(self, priors: np.ndarray, vocabulary: Vocabulary) -> dict[str, float]:
        """Return the rates of each semantic type's names, as a share of what was expected."""
        totals: defaultdict[str, np.ndarray] = defaultdict(lambda: np.full(2, _PRIOR_NAMES))
        names = vocabulary.lexicon.names
        rates = np.stack([self.sums / self.uses, priors[self.classes]], 1) * self.says[:, None]
        for term, found_and_expected in zip(self.terms.tolist(), rates, strict=True):
            for kind in vocabulary.types(names(term)[0].cui) if term >= 0 else ():
                totals[kind] += found_and_expected
        return {kind: float(found / expected) for kind, (found, expected) in totals.items()}


class Rates:
    """The share of each known wording's uses that the labels took for a mention, by hash."""

    def __init__(self, names: NameForms, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays, self._names, self._labelled = dict(arrays), names, PhraseIndex(arrays)

    @classmethod
    def learn(
        cls, names: NameForms, vocabulary: Vocabulary, data: TrainingSet, unlabeled_weight: float
    ) -> tuple[Self, dict[str, float]]:
        """Average the labels' probabilities over each wording's uses.

        Also returns how readily the labels take each semantic type, where 1 is as usual.
        """
        wordings = Sentences.of_texts(list({text.lower(): None for text, _ in data.wordings}))
        index = PhraseIndex.build(wordings.forms, wordings.bounds).arrays
        finder = cls(names, index)
        tallies = [finder._tally(piece, unlabeled_weight) for piece in data.sample()]
        tally = _Tally.joined(tallies)
        priors = tally.priors()
        rates = (tally.sums + _PRIOR_USES * priors[tally.classes]) / (tally.uses + _PRIOR_USES)
        liking = tally.liking(priors, vocabulary)
        priors[KINDS * _SHAPES :] = 0  # such a wording is known only as the labels wrote it
        arrays = {"wordings": tally.keys, "rates": np.append(rates, 0).astype("f4")}
        return cls(names, index | arrays | {"priors": priors}), liking

    def of(self, sentences: Sentences) -> dict[tuple[int, int], tuple[float, bool]]:
        """Return each known wording's rate and whether it was counted, by first token and stop."""
        firsts, stops, keys, classes, _ = self._find(sentences)
        rows = positions(self.arrays["wordings"], keys)
        rates = np.where(rows < 0, self.arrays["priors"][classes], self.arrays["rates"][rows])
        columns = (column.tolist() for column in (firsts, stops, rates, rows >= 0))
        return {(a, b): (rate, counted) for a, b, rate, counted in zip(*columns, strict=True)}

    def _find(self, sentences: Sentences) -> _Uses:
        firsts, stops, _ = self._labelled.find(sentences.forms)
        labelled = firsts, stops, np.full(len(firsts), -1), np.full(len(firsts), KINDS)
        ways = *self._names.find(sentences), labelled
        firsts, stops, terms, kinds = map(np.concatenate, zip(*ways, strict=True))
        _, kept = np.unique(firsts << 32 | stops, return_index=True)
        kept = kept[sentences.owners[firsts[kept]] == sentences.owners[stops[kept] - 1]]
        firsts, stops, text = firsts[kept], stops[kept], sentences.text
        starts, ends = sentences.tokens.starts[firsts], sentences.tokens.ends[stops - 1]
        places = zip(starts.tolist(), ends.tolist(), strict=True)
        shapes = np.array([_shape(text[start:end]) for start, end in places], int)
        keys = combine(combine(sentences.bags(firsts, stops), sentences.forms[firsts]), shapes == 0)
        classes = kinds[kept] * _SHAPES + shapes
        return _Uses(firsts, stops, keys, classes, terms[kept])

    def _tally(self, examples: Sequence[Example], unlabeled: float) -> _Tally:
        """Count each use with its label's probability.

        A use inside a longer mention, or across its edge, tells nothing of the wording.
        """
        sentences = Sentences.of_examples(examples)
        firsts, stops, keys, classes, terms = self._find(sentences)
        labels: dict[tuple[int, int], float] = {}
        is_inside = np.zeros(len(sentences.owners) + 1, bool)  # of the gap before each token
        for first, stop, label in sentences.labelled(examples):
            if label.whole:
                labels[first, stop] = max(labels.get((first, stop), 0), label.probability)
            is_inside[first + 1 : stop] |= label.probability >= LIKELY
        places = zip(firsts.tolist(), stops.tolist(), strict=True)
        chances = np.array([labels.get(place, 0) for place in places], np.float32)
        is_gold = np.array([example.gold for example in examples])[sentences.owners[firsts]]
        weights = np.where(is_gold | (chances > 0), 1, unlabeled).astype(np.float32)
        telling = (chances >= LIKELY) | ~(is_inside[firsts] | is_inside[stops])
        columns = keys, classes, terms, chances * weights, weights
        return _Tally(*(column[telling] for column in columns))


def _shape(text: str) -> int:
    """Tell apart symbols, short words, other words, phrases, and those with a comma.

    >>> [_shape(text) for text in ("ALL", "All", "fever", "chest pain", "pain, chest")]
    [0, 1, 2, 3, 4]
    """
    if is_symbol(text):
        return 0
    return 4 if "," in text else 3 if not text.isalnum() else 1 + (len(text) > _SHORT)
