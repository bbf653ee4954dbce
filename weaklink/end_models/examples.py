"""What end models learn from: labelled sentences, kept on disk and read a few pieces at a time."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from weaklink.errors import NotFittedError
from weaklink.files.store import digest, read_table, write_table
from weaklink.text.claims import CUI_LESS, Mention
from weaklink.text.document import Document

#: A label counts as a mention from this probability, wherever a yes or a no is needed.
LIKELY = 0.4

_PIECE_CHARACTERS = 1_000_000
_PIECES_AN_EPOCH = 12
_PIECES_A_SAMPLE = 100  # about 15 million words
_MOST_HELD_OUT = 500_000  # characters
_LONGEST_SENTENCE = 1_000  # characters; a note without full stops is cut at a space
_MOST_WORDINGS = 500_000


class Labeled(NamedTuple):
    """A document and its labels. Those of `gold` are complete: all other text is no mention."""

    doc: Document
    mentions: Sequence[Mention]
    gold: bool = False


class Label(NamedTuple):
    """A mention's covering span in its sentence."""

    start: int
    end: int
    cui: str
    probability: float
    whole: bool = True  # false if the span has gaps


class Example(NamedTuple):
    """A sentence and its labels."""

    text: str
    labels: Sequence[Label] = ()
    gold: bool = False

    @property
    def has_mention(self) -> bool:
        """Whether any of its labels is likely."""
        return any(label.probability >= LIKELY for label in self.labels)


_LABEL = pa.struct(
    zip(Label._fields, (pa.int32(), pa.int32(), pa.string(), pa.float32(), pa.bool_()), strict=True)
)
_SCHEMA = pa.schema(zip(Example._fields, (pa.string(), pa.list_(_LABEL), pa.bool_()), strict=True))


def passage_starts(doc: Document) -> list[int]:
    """Return where each sentence starts, with overlong ones cut so that batches stay small."""
    starts = []
    for start, end in zip(
        doc.sentence_starts, [*doc.sentence_starts[1:], len(doc.text)], strict=True
    ):
        starts.append(start)
        while end - start > _LONGEST_SENTENCE:
            limit = start + _LONGEST_SENTENCE
            start = doc.text.rfind(" ", start + _LONGEST_SENTENCE // 2, limit) + 1 or limit
            starts.append(start)
    return starts


def examples_of(doc: Document, mentions: Sequence[Mention], gold: bool = False) -> list[Example]:
    """Cut a document into sentences. A label without a span belongs to none of them.

    >>> doc = Document("d", "No pain. Has gout.")
    >>> examples_of(doc, [Mention("d", ((13, 17),), "C0018099", 0.9)])[1].labels
    [Label(start=4, end=8, cui='C0018099', probability=0.9, whole=True)]
    """
    starts = passage_starts(doc)
    texts = [doc.text[a:b] for a, b in zip(starts, [*starts[1:], len(doc.text)], strict=True)]
    labels: list[list[Label]] = [[] for _ in starts]
    for _, spans, cui, probability, *_ in mentions:
        if spans:
            at = max(0, bisect_right(starts, spans[0][0]) - 1)
            start, end = max(0, spans[0][0] - starts[at]), spans[-1][1] - starts[at]
            whole = len(spans) == 1 and end <= len(texts[at])
            labels[at].append(Label(start, min(end, len(texts[at])), cui, probability, whole))
    return [Example(*pair, gold) for pair in zip(texts, labels, strict=True) if pair[0].strip()]


class TrainingSet:
    """Labelled documents as sentences, written to `folder`, with some patients held out.

    Attributes
    ----------
    held_out
        The documents to stop early on. No patient is on both sides.
    concepts
        How many likely mentions each CUI has in the other documents.
    wordings
        How often each (text, CUI) is a likely mention in them.
    """

    def __init__(self, labeled: Iterable[Labeled], folder: Path, share: float, seed: int) -> None:
        self.held_out: list[Labeled] = []
        self.concepts: Counter[str] = Counter()
        self.wordings: Counter[tuple[str, str]] = Counter()
        self._folder, self._pieces = folder, 0
        self._write(self._kept(labeled, share, seed))
        if not self.concepts:  # so few notes have labels that none can be spared
            self.release()
        if not self.concepts:
            raise NotFittedError(
                "there are no labels to train on: no mention of a concept is likely. "
                "See `weaklink report`, and check that the vocabulary's `types` fit the notes."
            )

    def release(self) -> None:
        """Make the held-out documents part of the rest, once they have served."""
        self._write(self.held_out)
        self.held_out = []

    def _kept(self, labeled: Iterable[Labeled], share: float, seed: int) -> Iterator[Labeled]:
        patients, room = set(), _MOST_HELD_OUT
        for item in labeled:
            patient = item.doc.patient or item.doc.id
            if room > 0 and int(digest(seed, patient)[:8], 16) < share * 16**8:
                patients.add(patient)
                self.held_out.append(item)
                room -= len(item.doc.text)
            elif patient not in patients:
                yield item

    def _write(self, labeled: Iterable[Labeled]) -> None:
        piece: list[Example] = []
        size = 0
        for item in labeled:
            piece += examples_of(*item)
            if (size := size + len(item.doc.text)) >= _PIECE_CHARACTERS:
                self._write_piece(piece)
                piece, size = [], 0
        if piece:
            self._write_piece(piece)

    def _write_piece(self, piece: list[Example]) -> None:
        for text, labels, _ in piece:
            for start, end, cui, probability, whole in labels:
                if probability >= LIKELY and cui != CUI_LESS:
                    self.concepts[cui] += 1
                if probability >= LIKELY and whole:
                    self.wordings[text[start:end], cui] += 1
        if len(self.wordings) > 2 * _MOST_WORDINGS:
            self.wordings = Counter(dict(self.wordings.most_common(_MOST_WORDINGS)))
        columns = [list(column) for column in zip(*piece, strict=True)]
        write_table(self._path(self._pieces), "examples", pa.table(columns, schema=_SCHEMA))
        self._pieces += 1

    def _path(self, piece: int) -> Path:
        return self._folder / f"{piece}.parquet"

    def _read(self, piece: int) -> list[Example]:
        columns = read_table(self._path(piece), "examples").to_pydict().values()
        return [
            Example(text, [Label(**label) for label in labels], gold)
            for text, labels, gold in zip(*columns, strict=True)
        ]

    def pieces(self) -> Iterator[list[Example]]:
        """Yield all the sentences to learn from, a piece at a time."""
        return map(self._read, self._order().tolist())

    def sample(self) -> Iterator[list[Example]]:
        """Yield the pieces or, of a large corpus, enough of them to count its wordings in."""
        return islice(self.pieces(), _PIECES_A_SAMPLE)

    def epoch(self, number: int) -> list[Example]:
        """Return all the sentences or, of a large corpus, another part of them in each epoch."""
        chosen = np.roll(self._order(), -number * _PIECES_AN_EPOCH)[:_PIECES_AN_EPOCH]
        return [example for piece in chosen.tolist() for example in self._read(piece)]

    def _order(self) -> np.ndarray:
        return np.random.default_rng(0).permutation(self._pieces)


def shuffled_batches(
    examples: Sequence[Example], size: int, rng: np.random.Generator
) -> list[list[Example]]:
    """Deal the sentences into random batches."""
    order = rng.permutation(len(examples)).tolist()
    return [[examples[at] for at in order[i : i + size]] for i in range(0, len(order), size)]
