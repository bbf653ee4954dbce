"""`context`: a classifier of the words around a mention, which never sees the mention itself."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from labeling_functions.lexical.english import FUNCTION_WORDS
from weaklink import (
    Candidate,
    Document,
    Example,
    Fitted,
    Judge,
    Vote,
    longest_first,
    map_array,
    write_arrays,
)

_BUCKETS = 1 << 17
_FOLDS = 3
_REMEMBERED = 100_000
_REACH = 4
_MENTION = np.uint64(7)
_FEWEST_MENTIONS = 100
_NEGATIVES_PER_MENTION = 3
_ADJECTIVE = re.compile(r"(?:ic|ive|ous|ient)$")
_STRONG = 3.0  # the log-odds at which a vote has the score 1


class Context(Fitted, Judge):
    """Judges whether a candidate stands where mentions of its semantic group usually do.

    It learns its teachers' mentions against other phrases, with the mention masked. A candidate
    is judged by a model that saw no mention of its CUI, so this is evidence that does not come
    from the dictionary. Words are stored only as hash buckets.
    """

    family: str | None = "context"
    precision: float = 0.8
    soft_vetoes = True
    alters_candidates = False
    learns_from: tuple[str, ...] = (
        "exact_match",
        "variants",
        "synonyms",
        "abbreviations",
        "generic_words",
        "junk_aliases",
    )

    def fit(self, examples: Sequence[Example], folder: Path) -> None:
        """Fit a logistic regression for each semantic group and fold of CUIs."""
        from scipy.sparse import csr_array
        from sklearn.linear_model import LogisticRegression

        rows, groups, folds = [np.empty((0, _FEATURES), np.int64)], [], []
        for doc, candidates in examples:
            mentions = longest_first(candidates, 0.7)
            places = [c.span.token_range for c in mentions]
            others = _other_phrases(doc, candidates, _NEGATIVES_PER_MENTION * len(mentions) + 3)
            rows.append(_features(doc, places + others, places))
            groups += [self._group(c.cui) for c in mentions] + [""] * len(others)
            folds += [_fold(c.cui) for c in mentions] + [_fold(doc.words[p[-1]]) for p in others]
        features, group, fold = np.concatenate(rows), np.array(groups, str), np.array(folds)
        bounds = np.arange(0, features.size + 1, _FEATURES, dtype=np.int32)
        entries = (np.ones(features.size), features.ravel().astype(np.int32), bounds)
        matrix = csr_array(entries, (len(features), _BUCKETS))
        matrix.sum_duplicates()
        for name in sorted(set(groups) - {""}):
            sides = [group[fold != held] == name for held in range(_FOLDS)]
            if min(min(side.sum(), (~side).sum()) for side in sides) >= _FEWEST_MENTIONS:
                weights = []
                for held, side in enumerate(sides):
                    model = LogisticRegression(C=0.1, solver="liblinear", dual=True, random_state=0)
                    model.fit(matrix[fold != held], side)
                    weights.append(
                        np.append(
                            model.coef_, model.intercept_ - np.log(side.sum() / (~side).sum())
                        )
                    )
                write_arrays(folder, {name: np.array(weights, np.float16)})

    @cached_property
    def weights(self) -> np.ndarray:
        """Shape (groups * folds, buckets + 1). The last column gives even prior odds."""
        return np.concatenate([map_array(self.state, group) for group in self._groups])

    @cached_property
    def _groups(self) -> list[str]:
        return sorted(file.stem for file in self.state.glob("*.npy"))

    @cached_property
    def _model_for(self) -> Callable[[str], int | None]:
        """Gives the row of `weights` that judges a CUI, if its group has a model."""

        @lru_cache(_REMEMBERED)
        def row(cui: str) -> int | None:
            group = self._group(cui)
            return (
                self._groups.index(group) * _FOLDS + _fold(cui) if group in self._groups else None
            )

        return row

    def _group(self, cui: str) -> str:
        return self.vocabulary.semantic_group(cui) or "untyped"

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote on each candidate, with a score that grows with the classifier's log-odds."""
        model_for, teachers = self._model_for, self.learns_from
        judged = [c for c in candidates if model_for(c.cui) is not None and c.span.token_range]
        if not judged:
            return
        sure = [
            c.span.token_range
            for c in judged
            if [lf for lf, score in c.votes.items() if score >= 0.7 and lf in teachers]
        ]
        features = _features(doc, [c.span.token_range for c in judged], sure)
        rows = np.array([model_for(c.cui) for c in judged])
        sums = self.weights[rows[:, None], features].astype(np.float32).sum(axis=1)
        uses = defaultdict(list)
        for candidate, log_odds in zip(
            judged, (sums + self.weights[rows, -1]).tolist(), strict=True
        ):
            uses[candidate.text.lower(), candidate.cui].append((candidate, log_odds))
        for (wording, _), own in uses.items():
            if _ADJECTIVE.search(wording) and "exact_match" not in own[0][0].votes:
                continue  # it learned where nouns stand
            pooled = sum(log_odds for _, log_odds in own) / len(own) ** 0.75
            score = round(min(1.0, abs(pooled) / _STRONG), 3)
            yield from (c.accept(score) if pooled > 0 else c.reject(score) for c, _ in own)


_FEATURES = 2 * _REACH + 7


def _features(doc: Document, places: Sequence[range], mentions: Sequence[range]) -> np.ndarray:
    """Return the hash buckets of the words around each place; shape (places, features)."""
    tokens = doc.token_arrays
    words = np.concatenate(
        [np.zeros(_REACH, np.uint64), tokens.hashes, np.zeros(_REACH, np.uint64)]
    )
    for mention in mentions:
        words[mention.start + _REACH : mention.stop + _REACH] = _MENTION
    firsts, stops = (
        np.array([(p.start, p.stop) for p in places], np.int64).reshape(-1, 2).T + _REACH
    )
    left = words[firsts[:, None] - np.arange(1, _REACH + 1)]
    right = words[stops[:, None] + np.arange(_REACH)]
    l1, l2, r1, r2 = left[:, 0], left[:, 1], right[:, 0], right[:, 1]
    exact = np.stack([l1, r1, l2, r2, l1 * 3 + l2, r1 * 3 + r2, l1 * 3 + r1], axis=1)
    salted = np.concatenate(
        [exact + np.arange(3, 10, dtype=np.uint64), left + 1, right + 2], axis=1
    )
    return ((salted * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)).astype(np.int64) % _BUCKETS


def _other_phrases(doc: Document, candidates: Sequence[Candidate], count: int) -> list[range]:
    """Draw runs of one to three content words that no teacher marked."""
    marked = {at for candidate in candidates for at in candidate.span.token_range}
    free = [
        w.isalpha() and w not in FUNCTION_WORDS and at not in marked
        for at, w in enumerate(doc.words)
    ]
    random = np.random.default_rng(zlib.crc32(doc.id.encode()))
    firsts = random.permutation(np.flatnonzero(free))[:count].tolist()
    lengths = random.choice([1, 1, 2, 2, 3], len(firsts)).tolist()
    places = []
    for first, length in zip(firsts, lengths, strict=True):
        stop = first + 1
        while stop < min(first + length, len(free)) and free[stop]:
            stop += 1
        places.append(range(first, stop))
    return places


def _fold(key: str) -> int:
    return zlib.crc32(key.encode()) % _FOLDS
