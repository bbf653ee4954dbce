"""Finding the frequent phrases that have no label, but look and stand like those that do.

A classifier learns the label model's accepted wordings against all other phrases, from their
words and from the words around them. Each phrase is scored by a model that did not see it.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.linear_model import LogisticRegression

from weaklink.label_model.evidence import plain_wording
from weaklink.labeling.apply import SAMPLE_CHARACTERS
from weaklink.reports.labeled import Shelf
from weaklink.reports.scenes import Place
from weaklink.text.claims import CUI_LESS
from weaklink.text.document import Document
from weaklink.text.tokens import WORD
from weaklink.vocabulary.lexicon import Lexicon
from weaklink.vocabulary.vocabulary import Vocabulary

_LONGEST, _FOLDS, _FEWEST = 3, 3, 2
_GENERIC = 10  # a lone word that this many names have counts for half
_SPACES = re.compile(r"[ \t]*\r?\n?[ \t]*|-")


@dataclass
class _Phrase:
    """The occurrences of one wording."""

    words: list[str]
    example: Place
    count: int = 0
    labeled: int = 0  # how many of them are accepted labels
    unlinked: int = 0  # how many an LF marked as mentions, finding no concept
    closing: int = 0  # how many are followed by no further content word
    documents: set[str] = field(default_factory=set)
    around: list[str] = field(default_factory=list)


def unlabeled_phrases(shelf: Shelf, vocabulary: Vocabulary) -> pd.DataFrame:
    """Return each `term` with its `count` in a sample of the corpus, its `score` and an example."""
    phrases = _collect(shelf)
    known = np.array([2 * phrase.labeled > phrase.count for phrase in phrases.values()], bool)
    counts = [*_word_counts(vocabulary.lexicon), *_word_counts(vocabulary.others)]
    rows = []
    for (term, own), score in zip(phrases.items(), _scores(phrases, known, counts), strict=True):
        if 2 * own.labeled <= own.count >= _FEWEST:
            # A modifier seldom closes a phrase, and a generic noun is part of many names.
            names = min(counts[0][word] for word in own.words) if len(own.words) == 1 else 0
            whole = min(1, 2 * own.closing / own.count) / (1 + names / _GENERIC)
            score = max(score * whole, own.unlinked / own.count)
            if score:
                rows.append((term, own.count, score, len(own.documents), [own.example]))
    table = pd.DataFrame(rows, columns=["term", "count", "score", "documents", "examples"])
    value = table["score"] ** 2 * np.sqrt(table["documents"].astype(float))
    ranked = table.iloc[np.argsort(-value.to_numpy(float), kind="stable")].head(5000)
    covered = [vocabulary.lookup(t) or vocabulary.others.lookup(t) for t in ranked["term"]]
    return ranked[~np.array(list(map(bool, covered)), bool)]


def _collect(shelf: Shelf) -> dict[str, _Phrase]:
    phrases: dict[str, _Phrase] = {}
    for labeled in shelf.only([entry.doc_id for entry in shelf.corpus.sample(SAMPLE_CHARACTERS)]):
        linked = (labeled.frame["cui"] != CUI_LESS).to_numpy()
        labels, unlinked = (defaultdict[str, set[tuple[int, int]]](set) for _ in range(2))
        for spans, rows in ((labels, labeled.accepted & linked), (unlinked, ~linked)):
            for doc_id, start, end in labeled.frame[rows].iloc[:, :3].itertuples(index=False):
                spans[doc_id].add((start, end))
        for doc in shelf.corpus.get(labeled.evidence.votes.doc_ids):
            words = ["", "", *doc.words, "", ""]
            for first, stop in _places(doc, labels[doc.id], unlinked[doc.id]):
                span = doc.token_starts[first], doc.token_ends[stop - 1]
                term = plain_wording(doc.text[span[0] : span[1]])
                if term not in phrases:
                    phrases[term] = _Phrase(doc.words[first:stop], (doc.id, *span))
                own = phrases[term]
                own.count += 1
                own.labeled += span in labels[doc.id]
                own.unlinked += span in unlinked[doc.id]
                own.documents.add(doc.id)
                l2, l1, r1, r2 = *words[first : first + 2], *words[stop + 2 : stop + 4]
                own.closing += not (r1.isalpha() or r1.isdigit()) or r1 in ENGLISH_STOP_WORDS
                own.around += (f"<{l1}", f"<<{l2}", f">{r1}", f">>{r2}")
    return {term: own for term, own in phrases.items() if own.labeled or own.count >= _FEWEST}


def _places(
    doc: Document, labels: set[tuple[int, int]], unlinked: set[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """Yield, as tokens, the marked spans and each short run of words that no label touches."""
    kinds = doc.token_arrays.kinds.tolist()
    free = [
        k == WORD and w not in ENGLISH_STOP_WORDS for k, w in zip(kinds, doc.words, strict=True)
    ]
    marked = {span: doc.span(*span).token_range for span in labels | unlinked}
    for span in labels:
        free[marked[span].start : marked[span].stop] = [False] * len(marked[span])
    places = {(tokens.start, tokens.stop) for tokens in marked.values() if tokens}
    for first in np.flatnonzero(free).tolist():
        if doc.text.endswith("-", 0, doc.token_starts[first]):  # as "like" in "flu-like syndrome"
            continue
        for last in range(first, min(first + _LONGEST, len(free))):
            gap = doc.token_ends[last - 1], doc.token_starts[last]
            if not free[last] or (last > first and not _SPACES.fullmatch(doc.text, *gap)):
                break
            places.add((first, last + 1))
    yield from sorted(places)


def _word_counts(lexicon: Lexicon) -> tuple[Counter[str], Counter[str]]:
    """Count how many of a lexicon's terms have each word, and how many end in it."""
    (positions, bounds), words = lexicon.term_words, lexicon.words.to_pylist()
    counts = (
        np.bincount(at, minlength=len(words)) for at in (positions, positions[bounds[1:] - 1])
    )
    anywhere, last = (Counter(dict(zip(words, own.tolist(), strict=True))) for own in counts)
    return anywhere, last


def _scores(
    phrases: dict[str, _Phrase], known: np.ndarray, counts: list[Counter[str]]
) -> np.ndarray:
    """Return how likely each phrase is to be a mention. With too few labels to learn from, 0."""
    folds = np.array([zlib.crc32(term.encode()) % _FOLDS for term in phrases])
    scores = np.zeros(len(phrases))
    if any(len(set(known[folds != fold])) < 2 or fold not in folds for fold in range(_FOLDS)):
        return scores

    def features(term: str, phrase: _Phrase) -> Iterator[tuple[str, float]]:
        yield from ((word, 2 / phrase.count) for word in phrase.around)
        first, last = phrase.words[0], phrase.words[-1]
        shape = f"{min(len(phrase.words), _LONGEST)} {term.isupper()}"
        yield from ((name, 1) for name in (shape, f"^{first}", f"${last}"))
        yield from ((f"-{last[-size:]}", 0.7) for size in (2, 3, 4, 5))
        for at, count in enumerate(counts):
            yield f"last {at}", np.log1p(count[last]) / 2
            yield f"rarest {at}", np.log1p(min(count[word] for word in phrase.words)) / 2

    matrix = FeatureHasher(1 << 18, input_type="pair").transform(
        features(*item) for item in phrases.items()
    )
    for fold in range(_FOLDS):
        model = LogisticRegression(C=0.3, solver="liblinear", class_weight="balanced")
        model.set_params(random_state=0).fit(matrix[folds != fold], known[folds != fold])
        scores[folds == fold] = model.predict_proba(matrix[folds == fold])[:, 1]
    return scores
