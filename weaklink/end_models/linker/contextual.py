"""The contextual matcher: a span's vector, scored by a classifier (CLF) or by neighbours (1NN).

The vector pools the embeddings of the span's words and affixes, and the tagger's states over it.
Trained on the names that share a concept, it learns that "renal" may stand for "kidney".
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from weaklink.end_models.features import FeatureTable, Sentences
from weaklink.end_models.linker.spelling import SHAPE, spelling
from weaklink.end_models.network import Batch, Layers, Tensor, Trained, unit
from weaklink.end_models.stored import Arrays

_WIDTH = 96
_SOFT, _SHARP = 10.0, 20.0  # multiply cosines: in training, where it generalises better, and after
_LEARNING_RATES = 0.003, 0.07
_BATCH, _RIVALS = 512, 512  # a step tells its spans' concepts from each other and from these
_FEATURE_DROPOUT, _STATE_DROPOUT = 0.15, 0.5
_CONTEXT = 0.05  # keeps the states, which are quick to learn by heart, from drowning the words
_CLASS_LENGTH = 5.0  # at first; long, so that the first steps do not undo the direction
_LEAST_STEPS = 10
_AT_ONCE = 4096


class Spans(NamedTuple):
    """Spans' rows of embeddings end to end, the bounds between them, and their pooled states."""

    rows: np.ndarray
    bounds: np.ndarray
    states: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str], states: np.ndarray, table: FeatureTable) -> Self:
        """Describe spans by their text, and their states of shape (spans, width)."""
        sentences = Sentences.of_texts(texts)
        rows = table.rows(spelling(sentences)[:, :SHAPE])
        return cls(rows, sentences.bounds, states)

    def inputs(self, chosen: np.ndarray) -> list[np.ndarray]:
        """Return some of the spans as the network takes them."""
        firsts, sizes = self.bounds[chosen], self.bounds[chosen + 1] - self.bounds[chosen]
        owners = np.repeat(np.arange(len(chosen), dtype=np.int32), sizes)
        tokens = np.arange(len(owners)) + (firsts - np.cumsum(sizes) + sizes)[owners]
        rows = self.rows[tokens]
        slots = np.where(rows > 0, owners[:, None], -1)  # an unknown feature adds nothing
        states = unit(np, self.states[chosen].astype(np.float32))
        return [rows, slots, states, np.array(len(chosen), np.int32)]


class ContextualMatcher:
    """A `Network` that scores spans against numbered concepts.

    Attributes
    ----------
    classes, means
        For each concept, its weights in the classifier and the mean vector of its training
        spans. Both have unit length.
    """

    def __init__(self, features: int, concepts: int) -> None:
        self._features = features
        self.means = np.zeros((concepts, _WIDTH), np.float32)

    def use(self, weights: Mapping[str, np.ndarray]) -> None:
        """Score with these weights from now on."""
        self.layers = Trained(weights)
        self.classes = unit(np, weights["concepts.embeddings"])

    def forward(self, layers: Layers, *inputs: Tensor) -> Tensor:
        """Return the spans' vectors."""
        rows, slots, states, count = inputs
        words = layers.pool(layers.embedding("words", rows, self._features, _WIDTH), slots, count)
        return unit(layers.ops, words + _CONTEXT * layers.dense("context", states, _WIDTH))

    def loss(self, layers: Layers, outputs: Tensor, *targets: Tensor) -> Tensor:
        """Return the cross-entropy of a softmax over some rivals, given the right one's place."""
        (rivals, right), ops = targets, layers.ops
        classes = unit(ops, layers.embedding("concepts", rivals, len(self.means), _WIDTH))
        logits = ops.matmul(_SOFT * outputs, ops.transpose(classes))
        return ops.mean(ops.sparse_categorical_crossentropy(right, logits, from_logits=True))

    def vectors(self, spans: Spans, chosen: np.ndarray | None = None) -> np.ndarray:
        """Return the vectors of all the spans, or of the `chosen`."""
        chosen = np.arange(len(spans.states)) if chosen is None else chosen
        parts = (chosen[at : at + _AT_ONCE] for at in range(0, max(len(chosen), 1), _AT_ONCE))
        return np.concatenate([self.forward(self.layers, *spans.inputs(part)) for part in parts])

    def mean_vectors(self, spans: Spans, concepts: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Return the mean direction of each concept's spans among the `chosen`."""
        vectors = self.vectors(spans, chosen)
        return unit(np, self.layers.pool(vectors, concepts[chosen], np.array(len(self.means))))

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        """Return the softmax classifier's answer; shape (spans, concepts)."""
        odds = np.exp(_SHARP * cosines(vectors, self.classes))
        return odds / odds.sum(1, keepdims=True)


def cosines(vectors: np.ndarray, concepts: np.ndarray) -> np.ndarray:
    """Return `vectors @ concepts.T`. For a few vectors, BLAS is faster with one at a time."""
    if 0 < len(vectors) <= 4:
        return np.stack([concepts @ vector for vector in vectors])
    return (concepts @ vectors.T).T.copy()


class MatcherLesson:
    """A matcher with spans and their concepts, for `run_epochs`. Some are `held` out."""

    def __init__(
        self,
        matcher: ContextualMatcher,
        spans: Spans,
        concepts: np.ndarray,
        held: np.ndarray,
        seed: int,
    ) -> None:
        from weaklink.end_models.trainer import Trainer

        self._matcher, self._spans, self._concepts = matcher, spans, concepts
        self._learned, self._held = np.flatnonzero(~held), np.flatnonzero(held)[:_AT_ONCE]
        first = np.zeros(1, int)
        self._trainer = Trainer(matcher, spans.inputs(first), [first, first], _LEARNING_RATES, seed)
        matcher.use(self.state())
        # With random embeddings, a mean vector already stands for its spans' shared words.
        means = matcher.mean_vectors(spans, concepts, self._learned)
        self._trainer.restore({"concepts.embeddings": _CLASS_LENGTH * means + 1e-3})

    def state(self) -> Arrays:
        """Return the network's and the optimiser's state."""
        return self._trainer.state()

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Go back to a `state`, and score with it."""
        self._trainer.restore(state)
        self._matcher.use(state)

    def learn_from(self, chosen: np.ndarray, epoch: int, rng: np.random.Generator) -> None:
        """Train on these spans, each without some of its features."""
        order = np.resize(rng.permutation(chosen), max(len(chosen), _LEAST_STEPS * _BATCH))
        parts = np.array_split(order, len(order) // _BATCH)
        self._trainer.learn((self._batch(part, rng) for part in parts), len(parts), epoch)
        self._matcher.use(self.state())

    def learn(self, epoch: int, rng: np.random.Generator) -> float | None:
        """Train on the spans that are not held out."""
        self.learn_from(self._learned, epoch, rng)
        if not len(self._held):
            return None
        parts = np.array_split(self._held, -(-len(self._held) // _BATCH))
        right = np.concatenate([self._probability_of_right(part) for part in parts])
        return float(-np.log(right + 0.01).mean())  # bounded, as some spans cannot be guessed

    def _batch(self, chosen: np.ndarray, rng: np.random.Generator) -> Batch:
        _, slots, states, _ = inputs = self._spans.inputs(chosen)
        slots[rng.random(slots.shape) < _FEATURE_DROPOUT] = -1
        states *= rng.random((len(states), 1)) >= _STATE_DROPOUT
        drawn = [self._concepts[chosen], rng.integers(len(self._matcher.means), size=_RIVALS)]
        rivals, right = np.unique(np.concatenate(drawn), return_inverse=True)
        return inputs, [rivals, right[: len(chosen)]]

    def _probability_of_right(self, chosen: np.ndarray) -> np.ndarray:
        answers = self._matcher.probabilities(self._matcher.vectors(self._spans, chosen))
        return answers[np.arange(len(chosen)), self._concepts[chosen]]
