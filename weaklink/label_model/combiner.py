"""The interface that all label models share, and the two baselines."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
import pyarrow as pa

from weaklink.label_model.evidence import Evidence, Voter
from weaklink.label_model.rivals import resolve
from weaklink.labeling.votes import SCHEMA, Votes
from weaklink.vocabulary.vocabulary import Vocabulary

#: F1 is highest when a label is accepted from about half of the F1 that can be reached.
DEFAULT_THRESHOLD = 0.4

_ATTRIBUTES = ("negated", "uncertain", "subject")


class Combiner:
    """Turns LFs' votes into a probability for each candidate.

    Parameters
    ----------
    voters
        The LFs: names, or `Voter`s that say more of them.
    vocabulary
        Gives the concepts' semantic types, if there is one.
    threshold
        The probability from which a candidate is accepted.
    """

    def __init__(
        self,
        voters: Sequence[Voter | str],
        vocabulary: Vocabulary | None = None,
        *,
        threshold: float = DEFAULT_THRESHOLD,
    ) -> None:
        self.voters = [Voter(voter) if isinstance(voter, str) else voter for voter in voters]
        self.vocabulary, self.threshold = vocabulary, threshold

    def fit(self, votes: Votes | Iterable[Votes]) -> Self:
        """Learn from votes, given whole or in batches. The baselines have nothing to learn."""
        return self

    def evidence(self, votes: Votes) -> Evidence:
        """Arrange votes by candidate."""
        return Evidence(votes, self.voters, self.vocabulary)

    def decide(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """Return each candidate's probability, and whether it is accepted."""
        raise NotImplementedError

    def label(self, votes: Votes | Evidence) -> pa.Table:
        """Return the candidates with `probability`, `accepted`, and the attributes LFs gave."""
        evidence = votes if isinstance(votes, Evidence) else self.evidence(votes)
        probability, accepted = self.decide(evidence)
        labels = evidence.candidates.append_column(
            "probability", pa.array(probability, pa.float64())
        )
        labels = labels.append_column("accepted", pa.array(accepted))
        for name in _ATTRIBUTES:
            labels = labels.append_column(SCHEMA.field(name), _first_given(evidence, name))
        return labels


def _first_given(evidence: Evidence, attribute: str) -> pa.ChunkedArray:
    """Return, for each candidate, the attribute from the first vote on its span that has it."""
    column = evidence.votes.table[attribute]
    given = np.flatnonzero(column.is_valid().to_numpy() & (evidence.named >= 0))[::-1]
    named = evidence.named[given]
    on_span, own = np.full(len(evidence), -1), np.full(len(evidence), -1)
    on_span[evidence.span[named]] = own[named] = given
    source = np.where(evidence.end == 0, own, on_span[evidence.span])
    return column.take(pa.array(source, mask=source < 0))


class Union(Combiner):
    """Accepts every candidate that any LF proposed, overlapping or vetoed."""

    def decide(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """Give every candidate the probability 1."""
        return np.ones(len(evidence)), np.ones(len(evidence), bool)


class MajorityVote(Combiner):
    """Gives each LF one vote, with the label model's vetoes and its resolution of overlaps.

    An LF is against a candidate if it vetoes it, gives its span another CUI or, being
    exhaustive, passes it over. A veto with a score of at least 0.5, from a rule or an LF that
    is declared to be right nine times in ten, decides alone: otherwise the many dictionary LFs
    would always outvote it.
    """

    def decide(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """Accept what more LFs are for than against."""
        matrix = evidence.label_matrix()
        yes, no = (matrix == 1).sum(axis=1), (matrix == 0).sum(axis=1)
        trusted = np.array([not v.soft_vetoes or v.precision >= 0.9 for v in self.voters], bool)
        vetoed = ((evidence.stance <= -0.5) & trusted).any(axis=1)
        share = np.where(vetoed, 0.0, (yes + 0.5) / (yes + no + 1))
        probability, accepted = resolve(evidence, np.where(share > 0.5, share, 0.0), 0.1)
        return np.where(accepted, share.round(6), probability), accepted
