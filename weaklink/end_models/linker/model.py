"""`Linker`: its training, its stored form, and how its parts work together on a document."""

import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from weaklink.assertion import assess
from weaklink.end_models.epochs import run_epochs
from weaklink.end_models.examples import TrainingSet, examples_of
from weaklink.end_models.features import FeatureTable, Sentences
from weaklink.end_models.linker import lessons
from weaklink.end_models.linker.choosing import Chooser
from weaklink.end_models.linker.contextual import ContextualMatcher, MatcherLesson, Spans
from weaklink.end_models.linker.dictionary import Dictionary
from weaklink.end_models.linker.discourse import Link, conjuncts, with_short_forms, without_overlaps
from weaklink.end_models.linker.pretrained import Pretrained
from weaklink.end_models.linker.spelling import spelling
from weaklink.end_models.linker.strings import Memory, StringMatcher
from weaklink.end_models.linker.tagger import Tagger, TaggerLesson
from weaklink.end_models.model import LEAST_REPORTED, EndModel
from weaklink.end_models.names import names_of
from weaklink.end_models.network import Trained
from weaklink.end_models.settings import LinkerSettings
from weaklink.end_models.stored import Arrays
from weaklink.errors import InputError
from weaklink.text.claims import Fragments, Mention
from weaklink.text.document import Document
from weaklink.text.tokens import normalize
from weaklink.vocabulary.index_files import cache_folder
from weaklink.vocabulary.vocabulary import Vocabulary

_HASH_BITS, _FEATURES = 24, 100_000


class Linker(EndModel):
    """A tagger finds spans, two matchers suggest concepts for each, and a validator picks one."""

    kind, settings_class = "linker", LinkerSettings
    settings: LinkerSettings

    def _fit(
        self, data: TrainingSet, vocabulary: Vocabulary, workspace: Path
    ) -> dict[str, list[float | None]]:
        settings = self.settings
        counts = lessons.ranked_concepts(data, vocabulary, settings.concepts * settings.names)
        numbers = {cui: number for number, cui in enumerate(counts)}
        covered = list(counts)[: settings.concepts]
        names = lessons.distinct_names(
            names_of(vocabulary, covered, inverted=True) * settings.names
        )
        wordings = Sentences.of_texts([text for text, _ in (*names, *data.wordings)])
        table = FeatureTable.commonest(
            spelling(wordings),
            (spelling(Sentences.of_examples(piece)) for piece in data.pieces()),
            _HASH_BITS,
            _FEATURES,
        )
        encoder = None if settings.encoder == "cnn" else Pretrained(settings.encoder)
        self._build(vocabulary, counts, table, Memory.learn(data.wordings, numbers), encoder)

        written = [(name, cui) for name, cui in names if ", " not in name]
        lesson = TaggerLesson(self._tagger, data, written)
        return {
            "tagger": run_epochs("Training the tagger", lesson, settings, workspace / "tagger"),
            "matcher": self._fit_matchers(data, names, numbers, workspace / "matcher"),
        }

    def _fit_matchers(
        self,
        data: TrainingSet,
        names: Sequence[tuple[str, str]],
        numbers: Mapping[str, int],
        checkpoint: Path,
    ) -> list[float | None]:
        settings, matcher = self.settings, self._matcher
        mentions = [
            mention
            for mention in lessons.mentions_in(data.epoch(0), self._tagger)
            if numbers.get(mention.cui, len(numbers)) < len(matcher.means)
        ]
        no_state = np.zeros(settings.width, np.float32)
        samples = [*mentions, *(lessons.Sample(name, cui, no_state) for name, cui in names)]
        concepts = np.array([numbers[sample.cui] for sample in samples], int)
        texts = [sample.wording for sample in samples]
        held = lessons.held_wordings(texts, len(mentions), settings.held_out, settings.seed)
        spans = self._spans(samples)
        lesson = MatcherLesson(matcher, spans, concepts, held, settings.seed)
        losses = run_epochs("Training the matcher", lesson, settings, checkpoint)
        matcher.means = matcher.mean_vectors(spans, concepts, np.flatnonzero(~held))

        new = lessons.once_each(m for m, is_held in zip(mentions, held, strict=False) if is_held)
        others = [example for item in data.held_out for example in examples_of(*item)]
        usual = lessons.once_each(lessons.mentions_in(others, self._tagger))
        strings = [self._strings.match_as_new(sample.wording) for sample in new]
        strings += [self._strings.match(sample.wording) for sample in usual]
        options = self._chooser.options(strings, matcher.vectors(self._spans(new + usual)))
        self._chooser.validate(options, [sample.cui for sample in new + usual])
        return losses

    def _build(
        self,
        vocabulary: Vocabulary,
        counts: Mapping[str, int],
        table: FeatureTable,
        memory: Memory,
        encoder: Pretrained | None,
    ) -> None:
        settings, cuis = self.settings, list(counts)
        self.vocabulary, self._counts, self._table = vocabulary, counts, table
        self._memory, self._encoder = memory, encoder
        self._tagger = Tagger(settings, table, Dictionary(vocabulary), encoder)
        self._strings = StringMatcher(vocabulary, memory, cuis, settings.similarity)
        self._matcher = ContextualMatcher(len(table), min(len(cuis), settings.concepts))
        self._chooser = Chooser(self._matcher, vocabulary, cuis, list(counts.values()))

    def _spans(self, samples: Sequence[lessons.Sample]) -> Spans:
        states = np.array([sample.state for sample in samples], np.float16)
        states = states.reshape(len(samples), self.settings.width)
        return Spans.of([sample.wording for sample in samples], states, self._table)

    def _predict(self, doc: Document, rejected: bool) -> list[Mention]:
        threshold = self.settings.threshold
        least = min(LEAST_REPORTED, threshold) if rejected else threshold
        links = with_short_forms(doc, without_overlaps(self._links(doc, least)))
        found: dict[tuple[Fragments, str], float] = {}
        taken = {at for link in links if link.probability >= threshold for at in range(*link[:2])}
        for link in links:
            if link.probability >= least:
                found[doc.token_span(link.first, link.stop).fragments, link.cui] = link.probability
                found |= dict(self._other_members(doc, link, taken))
        found = dict(sorted(found.items()))
        contexts = assess(doc, [spans for spans, _ in found])
        return [
            Mention(doc.id, spans, cui, probability, self.vocabulary.semantic_type(cui), context)
            for ((spans, cui), probability), context in zip(found.items(), contexts, strict=True)
        ]

    def _links(self, doc: Document, least: float) -> Iterator[Link]:
        """Yield each span that may be a mention, with its best concept."""
        variant, origin = self.settings.variant, 0
        for sentences in Sentences.of_document(doc):
            logits, states = self._tagger.tag(sentences)
            doubtful, samples = [], []
            for first, more in np.argwhere(logits >= np.log(least / (1 - least))).tolist():
                start, stop = origin + first, origin + first + more + 1
                probability = 1 / (1 + float(np.exp(-logits[first, more])))
                wording = " ".join(doc.words[start:stop])
                named, chosen = self._strings.known(wording)
                if variant in ("validated", "STR") and len(named | chosen) == 1:
                    yield Link(start, stop, next(iter(named | chosen)), probability)
                else:
                    doubtful.append((start, stop, probability))
                    pooled = states[first : first + more + 1].mean(0)
                    samples.append(lessons.Sample(wording, "", pooled))
            origin += len(logits)
            if samples:
                strings = [self._strings.match(sample.wording) for sample in samples]
                vectors = self._matcher.vectors(self._spans(samples))
                options = self._chooser.options(strings, vectors, variant)
                for (start, stop, probability), own in zip(doubtful, options, strict=True):
                    cui, fit = self._chooser.choose(own, variant)
                    if probability * fit >= least:
                        yield Link(start, stop, cui, probability * fit)

    def _other_members(
        self, doc: Document, link: Link, taken: Collection[int]
    ) -> Iterator[tuple[tuple[Fragments, str], float]]:
        """Yield the mentions that share words with this one, where their wording is a known one."""
        for readings in conjuncts(doc, link, taken):
            for spans in readings:
                wording = normalize(" ".join(doc.text[start:end] for start, end in spans))
                named, chosen = self._strings.known(wording)
                if cuis := sorted(named | chosen, key=lambda cui: -chosen.get(cui, 0)):
                    yield (spans, cuis[0]), link.probability
                    break

    def _export(self, folder: Path) -> tuple[dict[str, Any], dict[str, Arrays]]:
        if self.settings.embed_vocabulary:
            skipped = shutil.ignore_patterns("derived")
            shutil.copytree(
                self.vocabulary.folder,
                folder / "vocabulary" / self.vocabulary.digest,
                ignore=skipped,
            )
        if self._encoder:
            self._encoder.save(folder / "encoder")
        place = self.vocabulary.folder
        own = {
            "vocabulary": [place.parent.name, place.name],
            "concepts": list(self._counts.items()),
        }
        return own, {
            "words": {"buckets": self._table.buckets},
            "memory": self._memory._asdict(),
            "tagger": self._tagger.layers.weights,
            "matcher": self._matcher.layers.weights | {"means": self._matcher.means},
            "validator": {"weights": self._chooser.weights},
        }

    def _import(
        self,
        own: Mapping[str, Any],
        parts: Mapping[str, Arrays],
        folder: Path,
        vocabulary: Vocabulary | None,
    ) -> None:
        self._build(
            _own_vocabulary(folder, *own["vocabulary"], vocabulary),
            dict(own["concepts"]),
            FeatureTable(parts["words"]["buckets"], _HASH_BITS),
            Memory(**parts["memory"]),
            None if self.settings.encoder == "cnn" else Pretrained(str(folder / "encoder")),
        )
        self._tagger.layers = Trained(parts["tagger"])
        self._matcher.use(parts["matcher"])
        self._matcher.means = parts["matcher"]["means"]
        self._chooser.weights = parts["validator"]["weights"]


def _own_vocabulary(folder: Path, shelf: str, digest: str, given: Vocabulary | None) -> Vocabulary:
    """Return the vocabulary with this hash: the one given, embedded, or compiled on this machine."""
    if given is not None and given.digest == digest:
        return given
    for place in (folder / "vocabulary" / digest, cache_folder() / shelf / digest):
        if place.is_dir():
            return Vocabulary(place)
    raise InputError(
        folder,
        "this linker needs the vocabulary that it was trained with. Pass `Vocabulary.load(...)` of "
        "the same files and options, or train it with `embed_vocabulary: true`.",
    )
