"""How the linker's trained parts work together on a document."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from weaklink.end_models.features import FeatureTable, Sentences
from weaklink.end_models.linker.choosing import Chooser
from weaklink.end_models.linker.contextual import ContextualMatcher, Spans
from weaklink.end_models.linker.dictionary import Dictionary
from weaklink.end_models.linker.discourse import (
    FAINT,
    Link,
    conjuncts,
    rank,
    reconsidered,
    with_short_forms,
    without_overlaps,
)
from weaklink.end_models.linker.name_forms import NameForms
from weaklink.end_models.linker.pretrained import Pretrained
from weaklink.end_models.linker.rates import Rates
from weaklink.end_models.linker.strings import Memory, StringMatcher, Strings
from weaklink.end_models.linker.tagger import Tagger
from weaklink.end_models.settings import LinkerSettings
from weaklink.text.claims import Fragments
from weaklink.text.document import Document
from weaklink.text.tokens import normalize
from weaklink.vocabulary.vocabulary import Vocabulary

Found = dict[tuple[Fragments, str], float]

#: The tagger's share in a span's probability, by what is known of the wording. The rate has the
#: rest. They err in different places: a rate ignores context, and a tagger forgets names.
_COUNTED, _UNCOUNTED, _UNKNOWN = 0.4, 0.6, 0.5


class _Proposal(NamedTuple):
    """A span that may be a mention, and the tagger's states over it."""

    first: int
    stop: int
    probability: float
    wording: str
    states: np.ndarray
    is_counted: bool


class Reader:
    """The tagger, the wordings' rates, the two matchers and the validator.

    `counts` has the concepts that they know by number, with how many labels each had.
    """

    rates: Rates
    liking: Mapping[str, float]
    strings: StringMatcher

    def __init__(
        self,
        settings: LinkerSettings,
        vocabulary: Vocabulary,
        counts: Mapping[str, int],
        table: FeatureTable,
        encoder: Pretrained | None,
    ) -> None:
        self.settings, self.counts, self.table = settings, counts, table
        self.names, self.encoder, cuis = NameForms(vocabulary.lexicon), encoder, list(counts)
        self._vocabulary = vocabulary
        self.tagger = Tagger(settings, table, Dictionary(vocabulary), encoder)
        self.matcher = ContextualMatcher(len(table), min(len(cuis), settings.concepts))
        self.chooser = Chooser(self.matcher, cuis, list(counts.values()))

    def remember(self, memory: Memory) -> None:
        """Link wordings by these counts from now on."""
        self.strings = StringMatcher(
            self.names, memory, list(self.counts), self.settings.similarity
        )

    def spans(self, wordings: Sequence[str], states: Sequence[np.ndarray]) -> Spans:
        """Describe spans for the contextual matcher, given the tagger's mean state over each."""
        pooled = np.array(states, np.float16).reshape(len(wordings), self.settings.width)
        return Spans.of(wordings, pooled, self.table)

    def read(self, doc: Document, least: float) -> Found:
        """Return the probability of each (fragments, CUI) that has at least `least`."""
        floor, threshold = min(least, FAINT), self.settings.threshold
        every = self._links(doc, list(self._proposals(doc, floor)), floor)
        links = reconsidered(doc, without_overlaps(every, threshold))
        links = without_overlaps(with_short_forms(doc, links), threshold)
        taken = {at for link in links if link.probability >= threshold for at in range(*link[:2])}
        found: Found = {}
        for link in links:
            if link.probability >= least:
                found[doc.token_span(link.first, link.stop).fragments, link.cui] = link.probability
                found |= self._other_members(doc, link, taken)
        return dict(sorted(found.items()))

    def _proposals(self, doc: Document, least: float) -> Iterator[_Proposal]:
        """Yield the spans that are likely enough, by a mean of the tagger's view and the rate."""
        origin = 0
        for sentences in Sentences.of_document(doc):
            logits, states = self.tagger.tag(sentences)
            views = 1 / (1 + np.exp(-logits))
            firsts, longer = np.nonzero(views >= least / _UNKNOWN)
            tagged = zip(firsts.tolist(), (firsts + longer + 1).tolist(), strict=True)
            chances = {(a, b): (_UNKNOWN * views.item(a, b - a - 1), False) for a, b in tagged}
            for (a, b), (rate, is_counted) in self.rates.of(sentences).items():
                view = views.item(a, b - a - 1) if b - a <= views.shape[1] else rate
                share = _COUNTED if is_counted else _UNCOUNTED
                chances[a, b] = rate + share * (view - rate), is_counted
            for (a, b), (chance, is_counted) in chances.items():
                if chance >= least:
                    wording = " ".join(sentences.words[a:b])
                    yield _Proposal(
                        origin + a, origin + b, chance, wording, states[a:b], is_counted
                    )
            origin += len(views)

    def _links(self, doc: Document, proposals: list[_Proposal], least: float) -> Iterator[Link]:
        """Give each span its best concept, unless it is sure to lose to one that it overlaps.

        A wording with one evident sense needs no matcher.
        """
        variant, threshold = self.settings.variant, self.settings.threshold
        preceding: dict[str, set[str]] = {span.wording: set() for span in proposals}
        for span in proposals:
            if span.first and span.probability >= FAINT:
                preceding[span.wording].add(doc.words[span.first - 1])
        doubtful: list[tuple[_Proposal, Strings]] = []
        settled, contested = set[int](), set[int]()
        for span in sorted(
            proposals, key=lambda x: rank(x.first, x.stop, x.probability, threshold)
        ):
            if not settled.isdisjoint(tokens := range(span.first, span.stop)):
                continue
            strings = self.strings.after(preceding[span.wording], span.wording)
            if variant in ("validated", "STR") and (cui := strings.evident):
                yield (link := self._link(span, cui))
                if link.probability == span.probability and contested.isdisjoint(tokens):
                    settled.update(tokens)
            else:
                doubtful.append((span, strings))
            contested.update(tokens)
        if doubtful:
            yield from (link for link in self._chosen(doubtful) if link.probability >= least)

    def _chosen(self, doubtful: Sequence[tuple[_Proposal, Strings]]) -> Iterator[Link]:
        """Link spans by both matchers."""
        (spans, strings), variant = zip(*doubtful, strict=True), self.settings.variant
        described = self.spans([span.wording for span in spans], [s.states.mean(0) for s in spans])
        options = self.chooser.options(strings, self.matcher.vectors(described), variant)
        for span, own in zip(spans, options, strict=True):
            yield self._link(span, *self.chooser.choose(own, variant))

    def _link(self, span: _Proposal, cui: str, fit: float = 1.0) -> Link:
        """Doubt a new wording if the labels mostly pass over one of its concept's types."""
        probability = span.probability * fit
        if not span.is_counted:
            probability *= min([1, *(self.liking.get(t, 1) for t in self._vocabulary.types(cui))])
        return Link(span.first, span.stop, cui, probability)

    def _other_members(self, doc: Document, link: Link, taken: Collection[int]) -> Found:
        """Return the mentions that share words with this one, where their wording is known."""
        found: Found = {}
        for readings in conjuncts(doc, link, taken):
            for spans in readings:
                wording = normalize(" ".join(doc.text[start:end] for start, end in spans))
                _, named, chosen = self.strings.known(wording)
                if senses := named | chosen:
                    found[spans, max(senses, key=senses.__getitem__)] = link.probability
                    break
        return found
