"""The span tagger: the probability that each run of a few tokens is a mention.

It sees where the vocabulary's names occur, but in training a share of them is hidden. So it must
also learn what a mention looks like, and then finds those that no name matches.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from weaklink.end_models.examples import (
    LIKELY,
    Example,
    TrainingSet,
    examples_of,
    shuffled_batches,
)
from weaklink.end_models.features import FeatureTable, Sentences
from weaklink.end_models.linker.dictionary import COLUMNS, VALUES, Dictionary
from weaklink.end_models.linker.pretrained import Pretrained
from weaklink.end_models.linker.spelling import SHAPE, WORD, spelling
from weaklink.end_models.names import with_names
from weaklink.end_models.network import Batch, Layers, Tensor, Trained, cross_entropy, divergence
from weaklink.end_models.settings import LinkerSettings
from weaklink.end_models.stored import Arrays

_HIDDEN = 32
_DROPOUT, _WORD_DROPOUT = 0.2, 0.15
_LEAST_AN_EPOCH = 2_000  # sentences; a small corpus is repeated
_MADE_UP = 0.5  # sentences with a name put in, for each real one that has a mention
_IMPOSSIBLE = -30.0


class Tagged(NamedTuple):
    """The log-odds of each span by first token and length, and each token's state."""

    logits: np.ndarray
    states: np.ndarray


class Tagger:
    """A `Network` that scores every span of up to `longest` tokens inside a sentence."""

    layers: Trained

    def __init__(
        self,
        settings: LinkerSettings,
        table: FeatureTable,
        dictionary: Dictionary,
        pretrained: Pretrained | None,
    ) -> None:
        self.settings, self._table = settings, table
        self._dictionary, self._pretrained = dictionary, pretrained

    def forward(self, layers: Layers, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Run residual convolutions, then score each span from its ends, inside and match."""
        rows, facts, kinds, is_token, given = inputs
        ops, width, longest = layers.ops, self.settings.width, self.settings.longest
        state = ops.sum(layers.embedding("words", rows, len(self._table), width), axis=1)
        state += ops.sum(layers.embedding("facts", facts, COLUMNS * VALUES, width), axis=1)
        if self._pretrained:
            state += layers.dense("pretrained", given, width)
        state = layers.dropout("dropout", state, _DROPOUT)
        for at in range(self.settings.depth):
            state += layers.convolution(f"convolution{at}", state * is_token[:, None], width, 3)
        padded = ops.pad(layers.dense("parts", state, 2 * _HIDDEN), ((0, longest), (0, 0)))
        lasts, insides = padded[:, :_HIDDEN], padded[:, _HIDDEN:]
        running, spans = layers.dense("firsts", state, _HIDDEN), []
        for more in range(longest):
            running = running + insides[more : more - longest]
            spans.append(running + lasts[more : more - longest])
        matched = layers.embedding("kinds", ops.transpose(kinds), longest * VALUES, _HIDDEN)
        hidden = ops.reshape(ops.maximum(ops.stack(spans) + matched, 0), (-1, _HIDDEN))
        logits = ops.reshape(layers.dense("score", hidden, 1, bias=-4), (longest, -1))
        return ops.transpose(logits), state

    def loss(self, layers: Layers, outputs: tuple[Tensor, Tensor], *targets: Tensor) -> Tensor:
        """Return the spans' weighted cross-entropy."""
        losses = cross_entropy(layers.ops, outputs[0], targets[0]) * targets[1]
        return layers.ops.sum(losses) / self.settings.batch_size

    def tag(self, sentences: Sentences) -> Tagged:
        """Score the spans. One that leaves its sentence or touches a mask cannot be a mention."""
        inputs = self._inputs(sentences)
        logits, states = (output[inputs[3] > 0] for output in self.forward(self.layers, *inputs))
        logits[~self._possible(sentences)] = _IMPOSSIBLE
        return Tagged(logits, states)

    def arrays(self, batch: Sequence[Example], rng: np.random.Generator | None = None) -> Batch:
        """Return a batch's inputs and targets. With `rng`, some names and words are hidden."""
        sentences = Sentences.of_examples(batch)
        targets = [sentences.spread(part, 1, 0) for part in self.targets(sentences, batch)]
        return self._inputs(sentences, rng), targets

    def _inputs(
        self, sentences: Sentences, rng: np.random.Generator | None = None
    ) -> list[np.ndarray]:
        rows = self._table.rows(spelling(sentences))
        hide = (self.settings.hidden_names, rng) if rng else None
        facts, kinds = self._dictionary.match(sentences, self.settings.longest, hide)
        if rng:
            dropped = rng.random((len(rows), 1)) < _WORD_DROPOUT
            rows[:, WORD:SHAPE] *= ~(dropped & (rng.random((len(rows), SHAPE)) < 0.8))
        pretrained = self._pretrained
        given = pretrained.states(sentences) if pretrained else np.zeros((len(rows), 0), np.float32)
        parts = rows, facts, kinds, np.ones(len(rows), np.float32), given
        return [sentences.spread(part, 1, 0) for part in parts]

    def _possible(self, sentences: Sentences) -> np.ndarray:
        hashes, tokens = sentences.tokens.hashes, np.arange(sentences.bounds[-1])
        masks = np.append(np.flatnonzero(hashes == 0), len(hashes))
        limits = np.minimum(
            sentences.bounds[1:][sentences.owners], masks[masks.searchsorted(tokens)]
        )
        return tokens[:, None] + np.arange(self.settings.longest) < limits[:, None]

    def targets(
        self, sentences: Sentences, batch: Sequence[Example]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each span's probability of being a mention, and how much that counts.

        A span counts in full if it was labelled, overlaps a likely mention, or is in gold text.
        """
        longest, possible = self.settings.longest, self._possible(sentences)
        targets = np.zeros(possible.shape, np.float32)
        is_gold = np.array([example.gold for example in batch])[sentences.owners]
        sure = np.repeat(is_gold[:, None], longest, 1)
        taken = np.zeros(len(targets) + longest, bool)
        for first, stop, label in sentences.labelled(batch):
            if label.whole and stop - first <= longest:
                span = first, stop - first - 1
                targets[span], sure[span] = max(targets[span], label.probability), True
            taken[first:stop] |= label.probability >= LIKELY
        windows = np.lib.stride_tricks.sliding_window_view(taken, longest)[: len(targets)]
        sure |= np.logical_or.accumulate(windows, 1)
        weights = np.where(sure, 1, self.settings.unlabeled_weight) * possible
        return targets, weights.astype(np.float32)


class TaggerLesson:
    """A tagger with its training set, for `run_epochs`."""

    def __init__(self, tagger: Tagger, data: TrainingSet, names: Sequence[tuple[str, str]]) -> None:
        from weaklink.end_models.trainer import Trainer

        self._tagger, self._data, self._names = tagger, data, names
        self._held_out = [example for item in data.held_out for example in examples_of(*item)]
        settings = tagger.settings
        rates = settings.learning_rate, settings.embedding_rate
        self._trainer = Trainer(tagger, *tagger.arrays([Example("any")]), rates, settings.seed)

    def state(self) -> Arrays:
        """Return the network's and the optimiser's state."""
        return self._trainer.state()

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Go back to a `state`, and tag with it."""
        self._trainer.restore(state)
        self._tagger.layers = Trained(state)

    def learn(self, epoch: int, rng: np.random.Generator) -> float | None:
        """Train on the sentences, and on some with the vocabulary's names put into them."""
        tagger, examples = self._tagger, self._data.epoch(epoch)
        size = tagger.settings.batch_size
        examples *= -(-_LEAST_AN_EPOCH // len(examples))
        count = int(_MADE_UP * sum(example.has_mention for example in examples))
        examples += with_names(examples, self._names, count, rng)
        batches = shuffled_batches(examples, size, rng)
        self._trainer.learn((tagger.arrays(batch, rng) for batch in batches), len(batches), epoch)
        tagger.layers = Trained(self.state())
        loss = mentions = 0.0
        for batch in shuffled_batches(self._held_out, 4 * size, np.random.default_rng(0)):
            sentences = Sentences.of_examples(batch)
            logits, (targets, weights) = tagger.tag(sentences)[0], tagger.targets(sentences, batch)
            loss += float((divergence(logits, targets) * weights).sum(dtype=float))
            mentions += float(targets.sum())
        return loss / mentions if mentions else None
