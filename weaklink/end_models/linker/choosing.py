"""Choosing a span's concept from the matchers' scores, as each variant does."""

from collections.abc import Mapping, Sequence
from math import log, log1p
from typing import NamedTuple

import numpy as np

from weaklink.end_models.linker.contextual import ContextualMatcher, cosines
from weaklink.end_models.linker.strings import Strings
from weaklink.end_models.settings import Variant

#: What the validator knows of a span and one of its options.
FEATURES = (
    "bias",
    "string score",
    "string score below the best",
    "is a name",
    "share of the wording's labels",
    "the labels chose another",
    "CLF probability",
    "its logarithm",
    "1NN cosine",
    "both matchers' best",
    "labels of the concept",
    "the wording's tokens",
    "the wording is short",
)
_STRING, _SHARE, _CLF, _NEAREST = 1, 4, 6, 8
_SCORES = {
    "STR": [_STRING],
    "1NN": [_NEAREST],
    "CLF": [_CLF],
    "STR_1NN": [_STRING, _NEAREST],
    "STR_CLF": [_STRING, _CLF],
}
#: The validator's weights before it has seen a label, and what it keeps near with few of them.
_PRIOR = np.array([-4.0, 2, 2, 2, 3, -2, 3, 0.2, 1, 0.5, 0.2, 0, -1])
_FROM_CONTEXT, _LEAST_PROBABILITY = 5, 0.01
_AT_ONCE = 256  # spans; each is scored against every concept
_SHORT = 6  # characters, below which an unknown wording is most likely an acronym


class Options(NamedTuple):
    """The concepts that a span may mean, and their features; shape (concepts, FEATURES)."""

    cuis: list[str]
    features: np.ndarray


class Chooser:
    """Gathers a span's options and picks one.

    Parameters
    ----------
    cuis, counts
        The concepts that labels or the contextual matcher have, and how many labels each has.
        The matcher covers the first of them.
    """

    def __init__(
        self, matcher: ContextualMatcher, cuis: Sequence[str], counts: Sequence[int]
    ) -> None:
        self._matcher, self._cuis, self._counts = matcher, cuis, counts
        self._numbers: Mapping[str, int] = {cui: number for number, cui in enumerate(cuis)}
        self.weights = _PRIOR

    def options(
        self, strings: Sequence[Strings], vectors: np.ndarray, variant: Variant = "validated"
    ) -> list[Options]:
        """Return each span's options: those of its string, and the contextual matcher's best."""
        parts = (slice(at, at + _AT_ONCE) for at in range(0, len(strings), _AT_ONCE))
        return [own for at in parts for own in self._options(strings[at], vectors[at], variant)]

    def _options(
        self, strings: Sequence[Strings], vectors: np.ndarray, variant: Variant
    ) -> list[Options]:
        matcher = self._matcher
        classified = matcher.probabilities(vectors)
        by_neighbour = cosines(vectors, matcher.means).argmax(1) if "1NN" in variant else None
        found = []
        for at, (own, vector, answers) in enumerate(zip(strings, vectors, classified, strict=True)):
            best = int(answers.argmax() if by_neighbour is None else by_neighbour[at])
            likely = np.flatnonzero(answers > _LEAST_PROBABILITY)
            likely = likely[np.argsort(-answers[likely], kind="stable")[:_FROM_CONTEXT]]
            suggested = [self._cuis[number] for number in (best, *likely)]
            cuis = list(dict.fromkeys([*own.chosen, *sorted(own.similar), *suggested]))
            rows = [self._features(cui, own, vector, answers, best) for cui in cuis]
            found.append(Options(cuis, np.array(rows)))
        return found

    def _features(
        self, cui: str, strings: Strings, vector: np.ndarray, answers: np.ndarray, best: int
    ) -> list[float]:
        _, similar, chosen = strings
        number = self._numbers.get(cui, len(self._cuis))
        covered = number < len(answers)
        classified = float(answers[number]) if covered else 0.0
        string, top = similar.get(cui, 0.0), max(similar.values(), default=0.0)
        return [
            1.0,
            1.0 if cui in chosen else string,
            string - top,
            string == 1,
            chosen.get(cui, 0) / (sum(chosen.values()) + 0.5),
            bool(chosen) and cui not in chosen,
            classified,
            log(classified + 1e-4),
            float(vector @ self._matcher.means[number]) if covered else 0.0,
            number == best and 0 < string == top,
            log1p(self._counts[number]) if number < len(self._counts) else 0.0,
            log1p(strings.wording.count(" ")),
            len(strings.wording) < _SHORT and string < 1,
        ]

    def choose(self, options: Options, variant: Variant) -> tuple[str, float]:
        """Return the best concept, and the probability that it is right if the span is a mention.

        Only the validator can tell that. The other variants accept whatever scores highest.
        """
        features = options.features
        if variant == "validated":
            logits = features @ self.weights
            best = int(logits.argmax())
            return options.cuis[best], float(1 / (1 + np.exp(-logits[best])))
        scores = features[:, _SCORES[variant]].max(1)
        ties = features[:, _SHARE] if "STR" in variant else np.zeros(len(scores))
        best = int(np.lexsort((-ties, -scores))[0])
        return options.cuis[best], float(scores[best] > 0)

    def validate(self, options: Sequence[Options], right: Sequence[str]) -> None:
        """Fit the validator, a logistic regression, on spans whose concepts are known."""
        from scipy.optimize import minimize
        from scipy.special import expit

        if not options:
            return
        features = np.concatenate([own.features for own in options])
        is_right = np.array(
            [c == cui for own, cui in zip(options, right, strict=True) for c in own.cuis]
        )

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            logits, moved = features @ weights, weights - _PRIOR
            value = (np.logaddexp(0, logits) - is_right * logits).sum() + moved @ moved / 2
            return value, (expit(logits) - is_right) @ features + moved

        self.weights = minimize(loss, _PRIOR, jac=True, method="L-BFGS-B").x
