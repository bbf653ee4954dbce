"""What the linker's contextual matcher and validator learn from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from weaklink.end_models.examples import LIKELY, Example, TrainingSet, shuffled_batches
from weaklink.end_models.features import Sentences
from weaklink.end_models.linker.spelling import bag_keys
from weaklink.end_models.linker.tagger import Tagger
from weaklink.end_models.names import best_known
from weaklink.text.tokens import normalize
from weaklink.vocabulary.vocabulary import Vocabulary

_USES_OF_A_WORDING, _MOST_MENTIONS, _MOST_NAMES_OF_A_CONCEPT = 5, 100_000, 40
_MOST_HELD_WORDINGS = 1_500


class Sample(NamedTuple):
    """A mention or a name: its normalised text, its concept and the tagger's states over it."""

    wording: str
    cui: str
    state: np.ndarray


def ranked_concepts(data: TrainingSet, vocabulary: Vocabulary, wanted: int) -> dict[str, int]:
    """Count each CUI's labels, commonest first. Those with the most names fill up to `wanted`."""
    counts = Counter(data.concepts)
    for (_, cui), count in data.wordings.items():
        counts[cui] += 0 if cui in data.concepts else count  # that is, CUI-less
    ranked = dict(counts.most_common())
    for cui in best_known(vocabulary, wanted):
        if len(ranked) < wanted:
            ranked.setdefault(cui, 0)
    for mention in chain.from_iterable(item.mentions for item in data.held_out):
        if mention.probability >= LIKELY:
            ranked.setdefault(mention.cui, 0)
    return ranked


def mentions_in(examples: Sequence[Example], tagger: Tagger) -> list[Sample]:
    """Return a few uses of each likely wording in these sentences."""
    return list(islice(_mentions(examples, tagger), _MOST_MENTIONS))


def _mentions(examples: Sequence[Example], tagger: Tagger) -> Iterator[Sample]:
    uses: Counter[tuple[str, str]] = Counter()
    hosts = [example for example in examples if example.has_mention]
    for batch in shuffled_batches(hosts, 256, np.random.default_rng(0)):
        sentences = Sentences.of_examples(batch)
        (starts, ends, *_), states = sentences.tokens, tagger.tag(sentences).states
        for first, stop, label in sentences.labelled(batch):
            if label.whole and label.probability >= LIKELY:
                pair = normalize(sentences.text[starts[first] : ends[stop - 1]]), label.cui
                uses[pair] += 1
                if uses[pair] <= _USES_OF_A_WORDING:
                    yield Sample(*pair, states[first:stop].mean(0))


def distinct_names(names: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Drop the names that repeat another of their concept but for word order or endings."""
    keys = bag_keys(Sentences.of_texts([name for name, _ in names])).tolist()
    kept: dict[str, dict[int, str]] = {}
    for key, (name, cui) in sorted(zip(keys, names, strict=True), key=lambda row: len(row[1][0])):
        if len(own := kept.setdefault(cui, {})) < _MOST_NAMES_OF_A_CONCEPT:
            own.setdefault(key, name)
    return [(name, cui) for cui, own in kept.items() for name in own.values()]


def held_wordings(texts: Sequence[str], mentions: int, share: float, seed: int) -> np.ndarray:
    """Mark a share of the wordings of the first texts, which are mentions, wherever they recur.

    The matchers never learn those, so they show how a wording fares that no name or label has.
    """
    keys = bag_keys(Sentences.of_texts(texts))
    used = np.random.default_rng(seed).permutation(np.unique(keys[:mentions]))
    return np.isin(keys, used[: min(int(share * len(used)), _MOST_HELD_WORDINGS)])


def once_each(samples: Iterable[Sample]) -> list[Sample]:
    """Keep one use of each wording and concept."""
    return list({sample[:2]: sample for sample in samples}.values())
