"""The candidates that some votes propose, and where each LF stands on each of them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weaklink.errors import ConfigError
from weaklink.labeling.graph import Node
from weaklink.labeling.votes import Votes
from weaklink.text.claims import CUI_LESS
from weaklink.text.tokens import hash_words
from weaklink.vocabulary.vocabulary import Vocabulary

CANDIDATE_COLUMNS = ["doc_id", "start", "end", "fragments", "text", "cui"]

#: How much of a vote's score is left when the LF marked a span and the CUI is our guess.
_GUESSED, _UNLINKED = 0.85, 0.5


class Voter(NamedTuple):
    """What a label model knows of an LF beforehand. See `LabelingFunction` for the fields."""

    name: str
    family: str | None = None
    precision: float = 0.85
    proposes: bool = True  # False for a judge, whose "yes" makes no new candidate
    exhaustive: bool = False
    types: Sequence[str] = ()
    teachers: Sequence[str] = ()
    soft_vetoes: bool = False

    @classmethod
    def of(cls, node: Node) -> Self:
        """Describe an LF of a graph."""
        lf = node.lf
        return cls(
            lf.name,
            lf.family,
            lf.precision,
            node.proposes,
            lf.exhaustive,
            lf.types,
            node.teachers,
            lf.soft_vetoes,
        )


class Evidence:
    """Votes arranged by candidate. Candidates are ordered by document, span and CUI.

    Attributes
    ----------
    candidates
        A table of `CANDIDATE_COLUMNS`. A claim about a whole document has `end` 0.
    doc, span, cui
        Each candidate's number in `votes.doc_ids`, among the spans, and in `cuis`.
    stance
        Shape (candidates, LFs): the score of a vote for the candidate, minus that of a veto of
        it, or 0. A span marked without a CUI is a vote for every candidate on it.
    proposal
        Shape (candidates, LFs): the score with which an LF put the candidate forward, or 0.
    """

    def __init__(
        self, votes: Votes, voters: Sequence[Voter], vocabulary: Vocabulary | None = None
    ) -> None:
        self.votes, self.voters, self.vocabulary = votes, voters, vocabulary
        table = votes.table
        lf = _positions(table["lf"], [voter.name for voter in voters], "LF")
        doc = _positions(table["doc_id"], votes.doc_ids, "document")
        start, end = table["start"].to_numpy(), table["end"].to_numpy()
        self.cuis, cui = _ranks(table["cui"])
        span = _group(doc, start, end, _ranks(table["fragments"])[1])
        veto, score = table["veto"].to_numpy(), table["score"].to_numpy()
        link = table["link"].fill_null(-1.0).to_numpy()

        key = span * (len(self.cuis) + 1) + cui
        proposing = np.array([voter.proposes for voter in voters], bool)[lf] & ~veto & (score > 0)
        proposing &= cui < len(self.cuis)
        keys, first = np.unique(key[proposing], return_index=True)
        rows = np.flatnonzero(proposing)[first]
        self.candidates = table.select(CANDIDATE_COLUMNS).take(rows)
        self.doc, self.start, self.end, self.cui = doc[rows], start[rows], end[rows], cui[rows]
        self.span = np.unique(span[rows], return_inverse=True)[1]
        nearest = np.searchsorted(keys, key)
        #: The candidate that each vote names, or -1.
        self.named = np.where(np.append(keys, -1)[nearest] == key, nearest, -1)

        self.proposal = np.zeros((len(rows), len(voters)), np.float32)
        unlinked = pc.equal(table["cui"], CUI_LESS).fill_null(False).to_numpy()
        fit = np.where(link < 0, 1, np.where(unlinked, _UNLINKED, _GUESSED * link))
        at = (self.named[proposing], lf[proposing])
        np.maximum.at(self.proposal, at, (score * fit)[proposing].astype(np.float32))

        whole_span = (link >= 0) | (cui == len(self.cuis))
        of_document = (end == 0) & ~whole_span
        concept = doc * (len(self.cuis) + 1) + cui
        reached = [
            _pairs(np.flatnonzero(~whole_span & ~of_document), key, keys),
            _pairs(np.flatnonzero(whole_span), span, span[rows]),
            _pairs(np.flatnonzero(of_document), concept, concept[rows]),
        ]
        vote, candidate = np.concatenate(reached, axis=1)
        sides = np.zeros((2, *self.proposal.shape), np.float32)
        at_side = (veto[vote].astype(np.intp), candidate, lf[vote])
        np.maximum.at(sides, at_side, score[vote].astype(np.float32))
        self.stance = np.where(sides[1] > 0, -sides[1], sides[0])
        self._marks = (doc[~veto], start[~veto], end[~veto], lf[~veto])
        self._untouched: dict[int, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.candidates)

    @cached_property
    def text(self) -> np.ndarray:
        """A hash of each candidate's wording. Those without text count as all different."""
        texts, text = _ranks(self.candidates["text"].fill_null(""))
        unknown = np.array([not text for text in texts], bool)[text]
        return np.where(unknown, self.span.astype(np.uint64), wording_hashes(texts)[text])

    @cached_property
    def wording(self) -> np.ndarray:
        """A hash of each candidate's wording and CUI. Errors cluster by it."""
        return self.text ^ hash_words(self.cuis)[self.cui]

    @cached_property
    def unlinked(self) -> np.ndarray:
        """Which candidates are for `CUI_LESS`."""
        return np.array([cui == CUI_LESS for cui in self.cuis], bool)[self.cui]

    def covered(self, lf: int) -> np.ndarray:
        """Say for which candidates an LF ran on the document and looks for the semantic type."""
        voter, covered = self.voters[lf], np.ones(len(self), bool)
        if skipped := set(self.votes.skipped.get(voter.name, ())):
            covered = np.array([doc_id not in skipped for doc_id in self.votes.doc_ids])[self.doc]
        if voter.types and self.vocabulary:
            typed = [self.vocabulary.has_type(cui, *voter.types) for cui in self.cuis]
            covered &= np.array(typed, bool)[self.cui]
        return covered

    def untouched(self, lf: int) -> np.ndarray:
        """Say of which candidates an LF read the span and marked no part."""
        if lf not in self._untouched:
            self._untouched[lf] = self._find_untouched(lf)
        return self._untouched[lf]

    def _find_untouched(self, lf: int) -> np.ndarray:
        doc, start, end, marker = self._marks
        own = (marker == lf) & (end > 0)
        starts, ends = (np.sort(position(doc[own], at[own])) for at in (start, end))
        begun = np.searchsorted(starts, position(self.doc, self.end))
        ended = np.searchsorted(ends, position(self.doc, self.start), "right")
        return (begun == ended) & (self.end > 0) & (self.stance[:, lf] == 0) & self.covered(lf)

    @cached_property
    def passed_over(self) -> np.ndarray:
        """Shape (candidates, LFs): an exhaustive LF left the span `untouched`."""
        passed = np.zeros(self.stance.shape, bool)
        for lf, voter in enumerate(self.voters):
            if voter.exhaustive:
                passed[:, lf] = self.untouched(lf)
        return passed

    @cached_property
    def chose_another(self) -> np.ndarray:
        """Shape (candidates, LFs): the LF gave this very span another CUI, and not this one."""
        if not len(self):
            return np.zeros(self.stance.shape, bool)
        on_span = np.maximum.reduceat(self.proposal, self.span_firsts)[self.span]
        return (on_span > 0) & (self.stance == 0) & (self.end > 0)[:, None]

    @cached_property
    def span_firsts(self) -> np.ndarray:
        """The first candidate on each span."""
        return np.flatnonzero(np.diff(self.span, prepend=-1))

    def label_matrix(self) -> np.ndarray:
        """Return the votes as Snorkel's matrix: 1 for a candidate, 0 against it, -1 silent."""
        against = (self.stance < 0) | self.passed_over | self.chose_another
        return np.where(self.stance > 0, 1, np.where(against, 0, -1))


def plain_wording(text: str) -> str:
    """Fold a wording's case and spaces. Capitals stay if it is short: "AS" is not "as"."""
    return text if len(text) <= 5 and text.isupper() else " ".join(text.lower().split())


def wording_hashes(texts: Sequence[str]) -> np.ndarray:
    """Hash wordings, so that a model can recognise them without holding note text."""
    return hash_words([plain_wording(text) + "|" for text in texts])


def position(doc: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Place offsets of several documents on one line."""
    return (doc.astype(np.int64) << 32) + offset


def _positions(column: pa.ChunkedArray, known: Sequence[str], noun: str) -> np.ndarray:
    found = pc.index_in(column, pa.array(known, pa.string()))
    if found.null_count:
        stranger = column.filter(found.is_null())[0]
        raise ConfigError(
            f"the votes name the {noun} `{stranger}`, which is not among those given."
        )
    return found.to_numpy().astype(np.int64)


def _ranks(column: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """Return the sorted distinct strings, and each row's place among them. Nulls come last."""
    distinct = pc.unique(column).drop_null().sort()
    ranks = pc.index_in(column, distinct).fill_null(len(distinct))
    return distinct.to_pylist(), ranks.to_numpy().astype(np.int64)


def _group(*columns: np.ndarray) -> np.ndarray:
    """Give rows that agree in every column one number, rising with the columns' order."""
    order = np.lexsort(columns[::-1])
    changes = np.any([np.diff(column[order], prepend=-1) != 0 for column in columns], axis=0)
    groups = np.empty(len(order), np.int64)
    groups[order] = np.cumsum(changes) - 1
    return groups


def _pairs(votes: np.ndarray, vote_keys: np.ndarray, candidate_keys: np.ndarray) -> np.ndarray:
    """Pair these votes with every candidate that has their key; shape (2, pairs)."""
    order = np.argsort(candidate_keys, kind="stable")
    low, high = (
        np.searchsorted(candidate_keys[order], vote_keys[votes], s) for s in ("left", "right")
    )
    owner, member = expand_ranges(low, high)
    return np.stack([votes[owner], order[member]])


def expand_ranges(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List every (i, j) with `low[i] <= j < high[i]`.

    >>> [part.tolist() for part in expand_ranges(np.array([5, 0]), np.array([7, 1]))]
    [[0, 0, 1], [5, 6, 0]]
    """
    counts = np.maximum(high - low, 0)
    owner = np.repeat(np.arange(len(low)), counts)
    return owner, np.arange(len(owner)) - np.repeat(np.cumsum(counts) - counts - low, counts)
