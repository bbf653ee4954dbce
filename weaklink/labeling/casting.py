"""Running one LF over a batch of documents. Votes are checked, and linked if they lack a CUI."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import starmap
from numbers import Integral, Real
from operator import itemgetter
from types import GeneratorType

from weaklink.errors import LabelingError, WeaklinkError, shown_id
from weaklink.labeling.candidate import Candidate
from weaklink.labeling.decorators import NotAVerdictError
from weaklink.labeling.function import Judge, LabelingFunction
from weaklink.labeling.registry import definition_of
from weaklink.labeling.user_code import describe_error, place_of
from weaklink.text.claims import CUI_LESS, NOT_ASSESSED, Vote, bare_cui
from weaklink.text.document import Document, Span
from weaklink.time_limit import TimeIsUp, time_limit

#: Seconds that an LF may take for each document of up to this many characters.
DEFAULT_TIME_LIMIT = 120.0
_TIMED_LENGTH = 200_000
_REMEMBERED_LINKS = 100_000
_claim = itemgetter(0, 1, 2)  # of a vote: its spans, its CUI and whether it is a veto


@dataclass
class Cast:
    """One LF's votes on a batch of documents."""

    votes: list[list[Vote] | None] = field(default_factory=list)  # None where it did not run
    seconds: float = 0.0
    unknown_cuis: Counter[str] = field(default_factory=Counter)  # votes dropped, by CUI
    filtered_cuis: Counter[str] = field(default_factory=Counter)


class _BadVoteError(Exception):
    """A vote that cannot be right. The message completes "the LF ..."."""


class Caster:
    """Runs an LF so that whatever goes wrong names the LF, the document and the user's line."""

    def __init__(self, lf: LabelingFunction, limit: float = DEFAULT_TIME_LIMIT) -> None:
        self.lf, self.limit = lf, limit
        self._link = lru_cache(_REMEMBERED_LINKS)(lf.vocabulary.link)
        self._accepted: set[str] = {CUI_LESS}

    def cast(self, docs: Sequence[Document], candidates: Sequence[Sequence[Candidate]]) -> Cast:
        """Collect the LF's votes. `candidates` holds a list a document if it is a judge."""
        lf, result, started = self.lf, Cast(), time.perf_counter()
        allowance = [self.limit * (1 + len(doc.text) // _TIMED_LENGTH) for doc in docs]
        if _works_in_batches(lf):
            allowance = [sum(allowance)] * len(docs)
        try:
            with time_limit() as allow:
                allow(allowance[0])
                ballots = iter(
                    lf.review_batch(docs, candidates)
                    if isinstance(lf, Judge)
                    else lf.label_batch(docs)
                )
                for doc, seconds in zip(docs, allowance, strict=True):
                    allow(seconds)
                    votes = next(ballots)
                    result.votes.append(
                        None if votes is None else self._collect(doc, votes, result)
                    )
                for _ in ballots:  # lets a generator finish, and check what it checks last
                    raise LabelingError(f"`{lf.name}` gave more results than there are documents.")
        except WeaklinkError:
            raise
        except (Exception, TimeIsUp, SystemExit) as error:
            raise self._failure(error, docs[min(len(result.votes), len(docs) - 1)]) from None
        result.seconds = time.perf_counter() - started
        return result

    def _failure(self, error: BaseException, doc: Document) -> LabelingError:
        place, who = place_of(error, definition_of(self.lf)), f"LF `{self.lf.name}`"
        if isinstance(error, TimeIsUp):
            problem = f"was stopped after {self.limit:g} seconds on document {shown_id(doc.id)}"
            return LabelingError(f"{place}: {who} {problem}. Mend it, or raise `time_limit`.")
        if isinstance(error, NotAVerdictError):
            return LabelingError(f"{place}: {who} is a judge: return True, False or None.")
        return LabelingError(
            f"{place}: {who} failed on document {shown_id(doc.id)} with {describe_error(error)}. "
            "Mend it, or call it on that document in Python to see the whole error."
        )

    def _collect(self, doc: Document, votes: Iterable[Vote], result: Cast) -> list[Vote]:
        """Check each vote as it comes, while a generator still stands at the line that cast it."""
        kept: list[Vote] = []
        length, has_masks, accepted = len(doc.text), doc.has_masks, self._accepted
        try:
            for vote in votes:
                if type(vote) is not Vote:
                    raise _BadVoteError(
                        f"gave a {type(vote).__name__} where a vote belongs. "
                        "Yield `span.vote(cui)`, `span.veto()` or `doc.vote(cui)`"
                    )
                vote = _checked(vote, length)
                if has_masks and any(starmap(doc.is_masked, vote.spans)):
                    continue
                if vote.cui in accepted:
                    kept.append(vote)
                else:
                    kept += self._resolved(vote, doc, result)
        except _BadVoteError as error:
            frame = votes.gi_frame if isinstance(votes, GeneratorType) else None
            place = frame and f"{frame.f_code.co_filename}, line {frame.f_lineno}"
            if isinstance(self.lf, Judge) or not place:
                place = definition_of(self.lf) or place or type(self.lf).__module__
            raise LabelingError(
                f"{place}: on document {shown_id(doc.id)}, LF `{self.lf.name}` {error}."
            ) from None
        return _surest_of_each(kept)

    def _resolved(self, vote: Vote, doc: Document, result: Cast) -> Iterator[Vote]:
        """Yield the vote with a current CUI of the vocabulary, or its links if it has no CUI."""
        if vote.cui is None:
            if vote.veto:
                yield vote
                return
            links = self._link(Span(doc, vote.spans).text, vote.semantic_type) or {CUI_LESS: 1.0}
            yield from (vote._replace(cui=cui, link=fit) for cui, fit in links.items())
            return
        vocabulary, cui = self.lf.vocabulary, vote.cui
        if not (is_current := cui in vocabulary) and not vocabulary.concept(cui):
            cui = vocabulary.current(bare_cui(cui))
        if is_current or cui in vocabulary or cui == CUI_LESS:
            self._accepted.add(cui)
            yield vote if cui == vote.cui else vote._replace(cui=cui)
        elif vocabulary.concept(cui):
            result.filtered_cuis[cui] += 1
        elif self.lf.foreign_ids:
            result.unknown_cuis[cui] += 1
        else:
            shown = "an id" if cui.lower() in doc.text.lower() else cui
            raise _BadVoteError(
                f"voted for {shown}, which the vocabulary lacks. "
                "Find the concept's id with `weaklink lookup NAME`"
            )


def _surest_of_each(votes: list[Vote]) -> list[Vote]:
    """Keep one of the votes that make the same claim."""
    if len({*map(_claim, votes)}) == len(votes):
        return votes
    kept: dict[object, Vote] = {}
    for vote in votes:
        if vote.score > kept.setdefault(_claim(vote), vote).score:
            kept[_claim(vote)] = vote
    return list(kept.values())


def _works_in_batches(lf: LabelingFunction) -> bool:
    if isinstance(lf, Judge):
        return type(lf).review_batch is not Judge.review_batch
    return type(lf).label_batch is not LabelingFunction.label_batch


def _checked(vote: Vote, length: int) -> Vote:
    """Return the vote with plain numbers in it, if it is a possible one."""
    spans, cui, _, score, semantic_type, attributes, _ = vote
    reached, plain = 0, type(score) is float
    for start, end in spans:
        if type(start) is not int or type(end) is not int:
            if not (isinstance(start, Integral) and isinstance(end, Integral)):
                raise _BadVoteError("gave a span whose offsets are not whole numbers")
            plain = False
        if not reached <= start < end <= length:
            raise _BadVoteError(
                f"gave the span {start}-{end} in a text of {length} characters. "
                "A span is not empty, lies within the text and has its fragments in order"
            )
        reached = end
    if not ((plain or isinstance(score, Real)) and 0 <= score <= 1):
        raise _BadVoteError("gave a score that is not a number from 0 to 1")
    if not (isinstance(cui, str) or (cui is None and spans)):
        raise _BadVoteError(f"gave a {type(cui).__name__} as a CUI. Give one CUI, as a string")
    if attributes is not NOT_ASSESSED or semantic_type is not None:
        flags, names = attributes[:2], (semantic_type, *attributes[2:])
        if not all(flag in (None, True, False) for flag in flags):
            raise _BadVoteError("gave `negated` or `uncertain` as other than True, False or None")
        if not all(name is None or isinstance(name, str) for name in names):
            raise _BadVoteError("gave `subject` or `semantic_type` as other than a string")
    if plain and type(spans) is tuple:
        return vote
    return vote._replace(spans=tuple((int(a), int(b)) for a, b in spans), score=float(score))
