"""`Linker`: the training of its parts, one after the other, and its stored form."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from weaklink.assertion import assess
from weaklink.end_models.epochs import run_epochs
from weaklink.end_models.examples import TrainingSet, examples_of
from weaklink.end_models.features import FeatureTable, Sentences
from weaklink.end_models.linker import lessons
from weaklink.end_models.linker.contextual import MatcherLesson, Spans
from weaklink.end_models.linker.pretrained import Pretrained
from weaklink.end_models.linker.rates import Rates
from weaklink.end_models.linker.reader import Reader
from weaklink.end_models.linker.spelling import spelling
from weaklink.end_models.linker.strings import Memory
from weaklink.end_models.linker.tagger import TaggerLesson
from weaklink.end_models.model import EndModel, Saved
from weaklink.end_models.names import in_prose, names_of
from weaklink.end_models.network import Trained
from weaklink.end_models.settings import LinkerSettings
from weaklink.end_models.stored import Arrays
from weaklink.errors import InputError
from weaklink.text.claims import Mention
from weaklink.text.document import Document
from weaklink.text.tokens import hash_words
from weaklink.vocabulary.vocabulary import Vocabulary, index_folder

_HASH_BITS, _FEATURES = 24, 100_000


class Linker(EndModel):
    """A tagger and counts find spans, two matchers suggest concepts, and a validator picks."""

    kind, settings_class = "linker", LinkerSettings
    settings: LinkerSettings

    def _fit(
        self, data: TrainingSet, vocabulary: Vocabulary, workspace: Path
    ) -> dict[str, list[float | None]]:
        settings = self.settings
        counts = lessons.ranked_concepts(data, vocabulary, settings.concepts * settings.names)
        numbers = {cui: number for number, cui in enumerate(counts)}
        named = list(counts)[: settings.concepts * settings.names]
        names = lessons.distinct_names(names_of(vocabulary, named))
        table = FeatureTable.commonest(
            spelling(Sentences.of_texts([text for text, _ in (*names, *data.wordings)])),
            (spelling(Sentences.of_examples(piece)) for piece in data.pieces()),
            _HASH_BITS,
            _FEATURES,
        )
        encoder = None if settings.encoder == "cnn" else Pretrained(settings.encoder)
        self._vocabulary = vocabulary
        self._reader = reader = Reader(settings, vocabulary, counts, table, encoder)
        lesson = TaggerLesson(reader.tagger, data, in_prose(names))
        losses = run_epochs("Training the tagger", lesson, settings, workspace / "tagger")
        reader.remember(Memory.learn(data, numbers, reader.names))
        matcher_losses = self._fit_matchers(data, names, numbers, workspace / "matcher")
        data.release()
        reader.remember(Memory.learn(data, numbers, reader.names))
        weight = settings.unlabeled_weight
        reader.rates, reader.liking = Rates.learn(reader.names, vocabulary, data, weight)
        return {"tagger": losses, "matcher": matcher_losses}

    def _fit_matchers(
        self,
        data: TrainingSet,
        names: Sequence[tuple[str, str]],
        numbers: Mapping[str, int],
        checkpoint: Path,
    ) -> list[float | None]:
        settings, reader, matcher = self.settings, self._reader, self._reader.matcher
        mentions = [
            mention
            for mention in lessons.mentions_in(data.epoch(0), reader.tagger)
            if numbers.get(mention.cui, len(numbers)) < len(matcher.means)
        ]
        no_state = np.zeros(settings.width, np.float32)
        samples = [*mentions, *(lessons.Sample(name, cui, no_state) for name, cui in names)]
        concepts = np.array([numbers[sample.cui] for sample in samples], int)
        texts, spans = [sample.wording for sample in samples], self._spans(samples)
        held = lessons.held_wordings(texts, len(mentions), settings.held_out, settings.seed)
        lesson = MatcherLesson(matcher, spans, concepts, held, settings.seed)
        losses = run_epochs("Training the matcher", lesson, settings, checkpoint)
        matcher.means = matcher.mean_vectors(spans, concepts, np.flatnonzero(~held))

        new = lessons.once_each(m for m, is_held in zip(mentions, held, strict=False) if is_held)
        others = [example for item in data.held_out for example in examples_of(*item)]
        usual = lessons.once_each(lessons.mentions_in(others, reader.tagger))
        strings = [reader.strings.match_as_new(sample.wording) for sample in new]
        strings += [reader.strings.match(sample.wording) for sample in usual]
        options = reader.chooser.options(strings, matcher.vectors(self._spans(new + usual)))
        reader.chooser.validate(options, [sample.cui for sample in new + usual])

        everything = np.arange(len(samples))  # the held-out wordings have served, so learn them too
        lesson.learn_from(everything, len(losses), np.random.default_rng(settings.seed))
        matcher.means = matcher.mean_vectors(spans, concepts, everything)
        return losses

    def _spans(self, samples: Sequence[lessons.Sample]) -> Spans:
        return self._reader.spans([s.wording for s in samples], [s.state for s in samples])

    def _predict(self, doc: Document, least: float) -> list[Mention]:
        found = self._reader.read(doc, least)
        accepted = [probability >= self.settings.threshold for probability in found.values()]
        contexts = assess(doc, [spans for spans, _ in found], accepted)
        return [
            Mention(
                doc.id,
                spans,
                cui,
                round(probability, 6),
                self._vocabulary.semantic_type(cui),
                context,
            )
            for ((spans, cui), probability), context in zip(found.items(), contexts, strict=True)
        ]

    def word_vectors(self, words: Sequence[str]) -> dict[str, np.ndarray]:
        """Return the contextual matcher's vector for each of these words that it knows."""
        reader = self._reader
        rows = reader.table.rows(hash_words(list(words)))
        known = [word for word, row in zip(words, rows, strict=True) if row]
        spans = reader.spans(known, [np.zeros(self.settings.width)] * len(known))
        return dict(zip(known, reader.matcher.vectors(spans), strict=True))

    def concept_vectors(self) -> dict[str, np.ndarray]:
        """Return the mean vector of each concept's training spans."""
        return dict(zip(self._reader.counts, self._reader.matcher.means, strict=False))

    def _export(self, folder: Path) -> tuple[dict[str, Any], dict[str, Arrays]]:
        reader, place = self._reader, self._vocabulary.folder
        if self.settings.embed_vocabulary:
            reader.strings.match_as_new("any")  # builds the index, so that loading writes nothing
            hidden = shutil.ignore_patterns(".*")
            shutil.copytree(place, index_folder(place.name, folder), ignore=hidden)
        if reader.encoder:
            reader.encoder.save(folder / "encoder")
        own = {"vocabulary": place.name, "concepts": dict(reader.counts), "types": reader.liking}
        return own, {
            "words": {"buckets": reader.table.buckets},
            "memory": reader.strings.memory._asdict(),
            "rates": reader.rates.arrays,
            "tagger": reader.tagger.layers.weights,
            "matcher": reader.matcher.layers.weights | {"means": reader.matcher.means},
            "validator": {"weights": reader.chooser.weights},
        }

    def _import(self, saved: Saved) -> None:
        own, parts, folder, vocabulary = saved
        if (found := _own_vocabulary(folder, own["vocabulary"], vocabulary)) is None:
            source = self.record.get("vocabulary_source", "the same files and options")
            raise InputError(
                folder,
                "this linker needs the vocabulary that it was trained with. Pass `Vocabulary.load` "
                f"of {source}, or train it with `embed_vocabulary: true`.",
            )
        self._vocabulary = found
        self._reader = reader = Reader(
            self.settings,
            self._vocabulary,
            own["concepts"],
            FeatureTable(parts["words"]["buckets"], _HASH_BITS),
            None if self.settings.encoder == "cnn" else Pretrained(str(folder / "encoder")),
        )
        reader.remember(Memory(**parts["memory"]))
        reader.rates = Rates(reader.names, parts["rates"])
        reader.liking = own["types"]
        reader.tagger.layers = Trained(parts["tagger"])
        reader.matcher.use(parts["matcher"])
        reader.matcher.means = parts["matcher"]["means"]
        reader.chooser.weights = parts["validator"]["weights"]


def _own_vocabulary(folder: Path, key: str, given: Vocabulary | None) -> Vocabulary | None:
    """Return the vocabulary with this hash: given, embedded, or compiled on this machine."""
    if given is not None and given.digest == key:
        return given
    places = index_folder(key, folder), index_folder(key)
    return next((Vocabulary(place) for place in places if place.is_dir()), None)
