"""A linear-chain CRF over the labels O, B and I.

CRFsuite trains it. Its weights are then kept as plain arrays, which are safe to open, and from
which a compiled loop gives each span's probability without making a string for each feature.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numba import njit

from labeling_functions.crf_tagger.features import BUCKETS
from weaklink import InputError, map_array, write_arrays

OUTSIDE, BEGIN, INSIDE = range(3)

_LABELS = "OBI"
_TRAINING = {"c1": 0.05, "c2": 0.3, "max_iterations": 40, "feature.possible_transitions": True}
_IMPOSSIBLE = -1e3


class Tagged(NamedTuple):
    """A text to learn from."""

    features: np.ndarray  # (tokens, features a token)
    labels: np.ndarray  # (tokens,)


def train(texts: Sequence[Tagged], folder: Path) -> None:
    """Fit a CRF, and store its weights in `folder`."""
    import pycrfsuite

    # A feature that one text alone has teaches little, and may be a patient's name.
    spread = np.bincount(np.concatenate([np.unique(text.features) for text in texts]))
    kept = np.flatnonzero(spread >= min(2, len(texts)))
    names = np.full(BUCKETS, None, object)
    names[kept] = [b"%d" % feature for feature in kept.tolist()]
    trainer = pycrfsuite.Trainer("lbfgs", _TRAINING, verbose=False)
    for features, labels in texts:
        tokens = [list(filter(None, token)) for token in names[features].tolist()]
        trainer.append(tokens, [_LABELS[label] for label in labels.tolist()])
    with tempfile.TemporaryDirectory() as scratch:
        trainer.train(file := str(Path(scratch, "model")))
        tagger = pycrfsuite.Tagger()
        with tagger.open(file):
            learned = tagger.info()

    used = sorted({int(name) for name, _ in learned.state_features})
    rows = {feature: row for row, feature in enumerate(used)}
    weights, transitions = np.zeros((len(used), 3), np.float32), np.zeros((3, 3))
    for (name, label), weight in learned.state_features.items():
        weights[rows[int(name)], _LABELS.index(label)] = weight
    for (before, after), weight in learned.transitions.items():
        transitions[_LABELS.index(before), _LABELS.index(after)] = weight
    transitions[:, [label not in learned.labels for label in _LABELS]] = _IMPOSSIBLE
    transitions[OUTSIDE, INSIDE] = _IMPOSSIBLE
    features = np.array(used, np.int32)
    write_arrays(folder, {"features": features, "weights": weights, "transitions": transitions})


class Model(NamedTuple):
    """A trained CRF."""

    weights: np.ndarray  # (BUCKETS, 3)
    transitions: np.ndarray  # (3, 3), from one label to the next

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Open what `train` stored."""
        weights = np.zeros((BUCKETS, 3), np.float32)
        try:
            weights[map_array(folder, "features")] = map_array(folder, "weights")
            return cls(weights, map_array(folder, "transitions").astype(float).reshape(3, 3))
        except (IndexError, ValueError):
            raise InputError(folder, "the tagger's weights are damaged. Fit it again.") from None

    def spans(self, features: np.ndarray, threshold: float) -> list[tuple[int, int, float]]:
        """Return the first token, the stop and the probability of each likely enough mention."""
        return _spans(features, self.weights, np.exp(self.transitions), threshold)


@njit(cache=True)
def _spans(
    features: np.ndarray, weights: np.ndarray, moves: np.ndarray, threshold: float
) -> list[tuple[int, int, float]]:
    size = len(features)
    fits = np.zeros((size, 3))
    for token in range(size):
        for feature in features[token]:
            for label in (BEGIN, INSIDE):
                fits[token, label] += weights[feature, label] - weights[feature, OUTSIDE]
    fits = np.exp(fits)

    # The forward-backward algorithm. Each step's `fits` are scaled so that `forward` sums to 1.
    forward, backward = np.zeros((size, 3)), np.zeros((size, 3))
    for token in range(size):
        for label in range(3):
            if token == 0:
                forward[token, label] = moves[OUTSIDE, label] > 0
            else:
                for before in range(3):
                    forward[token, label] += forward[token - 1, before] * moves[before, label]
            forward[token, label] *= fits[token, label]
        total = forward[token, OUTSIDE] + forward[token, BEGIN] + forward[token, INSIDE]
        for label in range(3):
            forward[token, label] /= total
            fits[token, label] /= total
    backward[size - 1 :] = 1
    for token in range(size - 1, 0, -1):
        for label in range(3):
            for before in range(3):
                step = moves[before, label] * fits[token, label] * backward[token, label]
                backward[token - 1, before] += step

    found = []
    for first in range(size):
        path, label = forward[first, BEGIN], BEGIN
        this_long = path * backward[first, BEGIN]  # that a mention starts here and gets this far
        for stop in range(first + 1, size + 1):
            if this_long < threshold:
                break
            longer = 0.0
            if stop < size:
                path *= moves[label, INSIDE] * fits[stop, INSIDE]
                longer = path * backward[stop, INSIDE]
            if this_long - longer >= threshold:
                found.append((first, stop, min(1.0, this_long - longer)))
            this_long, label = longer, INSIDE
    return found
