"""How often a known wording is a mention, whatever stands around it.

A wording is known if a label has it, or if it is a form of a name. One that the corpus seldom
has is judged by the others that match a name in the same way.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from weaklink.end_models.examples import LIKELY, Example, TrainingSet
from weaklink.end_models.features import Sentences, combine, positions
from weaklink.end_models.linker.name_forms import KINDS, NameForms
from weaklink.end_models.stored import Arrays
from weaklink.matching.phrases import PhraseIndex
from weaklink.text.forms import is_symbol

_MOST_PIECES = 100  # about 15 million words
_SHORT = 4  # characters
_PRIOR_USES = 0.5  # how many uses of a wording its class counts for
_SHAPES = 5


class _Uses(NamedTuple):
    """Where known wordings stand, each one's hash, and its class of match; shapes (uses,)."""

    firsts: np.ndarray
    stops: np.ndarray
    keys: np.ndarray
    classes: np.ndarray


class Rates:
    """The share of each known wording's uses that the labels took for a mention, by hash."""

    def __init__(self, names: NameForms, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays, self._names, self._labelled = dict(arrays), names, PhraseIndex(arrays)

    @classmethod
    def learn(cls, names: NameForms, data: TrainingSet, unlabeled_weight: float) -> Self:
        """Average the labels' probabilities over each wording's uses."""
        wordings = Sentences.of_texts(list({text.lower(): None for text, _ in data.wordings}))
        index = PhraseIndex.build(wordings.forms, wordings.bounds).arrays
        finder = cls(names, index)
        tallies = [finder._tally(piece, unlabeled_weight) for piece in data.pieces(_MOST_PIECES)]
        return cls(names, index | _averages(*map(np.concatenate, zip(*tallies, strict=True))))

    def of(self, sentences: Sentences) -> dict[tuple[int, int], tuple[float, bool]]:
        """Return each known wording's rate and whether it was counted, by first token and stop."""
        firsts, stops, keys, classes = self._find(sentences)
        rows = positions(self.arrays["wordings"], keys)
        rates = np.where(rows < 0, self.arrays["priors"][classes], self.arrays["rates"][rows])
        places = zip(firsts.tolist(), stops.tolist(), strict=True)
        return dict(
            zip(places, zip(rates.tolist(), (rows >= 0).tolist(), strict=True), strict=True)
        )

    def _find(self, sentences: Sentences) -> _Uses:
        firsts, stops, _ = self._labelled.find(sentences.forms)
        ways = *self._names.find(sentences), (firsts, stops, np.full(len(firsts), KINDS))
        firsts, stops, kinds = map(np.concatenate, zip(*ways, strict=True))
        _, kept = np.unique(firsts << 32 | stops, return_index=True)
        kept = kept[sentences.owners[firsts[kept]] == sentences.owners[stops[kept] - 1]]
        firsts, stops, text = firsts[kept], stops[kept], sentences.text
        starts, ends = sentences.tokens.starts[firsts], sentences.tokens.ends[stops - 1]
        places = zip(starts.tolist(), ends.tolist(), strict=True)
        shapes = np.array([_shape(text[start:end]) for start, end in places], int)
        keys = combine(combine(sentences.bags(firsts, stops), sentences.forms[firsts]), shapes == 0)
        classes = kinds[kept] * _SHAPES + shapes
        return _Uses(firsts, stops, keys, classes)

    def _tally(self, examples: Sequence[Example], unlabeled: float) -> tuple[np.ndarray, ...]:
        """Return each use's key, class, probability and weight.

        A use inside a longer mention, or across its edge, tells nothing of the wording.
        """
        sentences = Sentences.of_examples(examples)
        firsts, stops, keys, classes = self._find(sentences)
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
        return keys[telling], classes[telling], chances[telling], weights[telling]


def _shape(text: str) -> int:
    """Tell apart symbols, short words, other words, phrases, and those with a comma.

    >>> [_shape(text) for text in ("ALL", "All", "fever", "chest pain", "pain, chest")]
    [0, 1, 2, 3, 4]
    """
    if is_symbol(text):
        return 0
    return 4 if "," in text else 3 if not text.isalnum() else 1 + (len(text) > _SHORT)


def _averages(
    keys: np.ndarray, classes: np.ndarray, chances: np.ndarray, weights: np.ndarray
) -> Arrays:
    """Return each wording's rate, and each class's, to which its rarest wordings add the most."""
    wordings, firsts, wording_of = np.unique(keys, return_index=True, return_inverse=True)
    sums, uses = (np.bincount(wording_of, counted) for counted in (chances * weights, weights))
    class_of, say, size = classes[firsts], 1 / np.maximum(uses, 1), (KINDS + 1) * _SHAPES
    priors = np.bincount(class_of, say * sums / uses, size) + 0.5
    priors /= np.bincount(class_of, say, size) + 1
    rates = (sums + _PRIOR_USES * priors[class_of]) / (uses + _PRIOR_USES)
    priors[KINDS * _SHAPES :] = 0  # such a wording is known only as it was written in the labels
    return {"wordings": wordings, "rates": np.append(rates, 0).astype("f4"), "priors": priors}
