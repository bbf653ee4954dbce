"""`@labeling_function` and `@judge`: LFs from plain functions."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, overload

from weaklink.labeling.candidate import Candidate
from weaklink.labeling.function import Judge, LabelingFunction
from weaklink.text.claims import Vote
from weaklink.text.document import Document


class Wrapper(LabelingFunction):
    """An LF whose logic is a function. If that has a `vocabulary` parameter, it is filled."""

    function: Callable[..., Any]

    @cached_property
    def bound(self) -> Callable[[Any], Any]:
        """The function, with only its first argument left to give."""
        if "vocabulary" in inspect.signature(self.function).parameters:
            return partial(self.function, vocabulary=self.vocabulary)
        return self.function


class FunctionProposer(Wrapper):
    """What `@labeling_function` makes."""

    def label(self, doc: Document) -> Iterable[Vote]:
        """Call the function, which may yield votes, or return several, one or none."""
        votes = self.bound(doc)
        return [votes] if isinstance(votes, Vote) else () if votes is None else votes


class FunctionJudge(Wrapper, Judge):
    """What `@judge` makes."""

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Ask the function about each candidate. Snorkel's 1, 0 and -1 are understood."""
        for candidate in candidates:
            verdict = self.bound(candidate)
            if verdict is None or isinstance(verdict, Vote):
                yield from filter(None, [verdict])
            elif verdict in (0, 1):
                yield candidate.accept() if verdict else candidate.reject()
            elif verdict != -1:
                raise NotAVerdictError


class NotAVerdictError(TypeError):
    """A judge returned something that is neither yes, no nor an abstention."""


@overload
def labeling_function(function: Callable[..., Any], /) -> LabelingFunction: ...
@overload
def labeling_function(**settings: Any) -> Callable[[Callable[..., Any]], LabelingFunction]: ...
def labeling_function(function: Callable[..., Any] | None = None, /, **settings: Any) -> Any:
    r"""Make an LF of a function that takes a document and yields votes.

    `settings` are those of `LabelingFunction`, such as `family` and `precision`.

    >>> @labeling_function
    ... def dyspnea_shorthand(doc):
    ...     for span in doc.find(r"\bSOB\b"):
    ...         yield span.vote("C0013404")
    >>> [(vote.spans, vote.cui) for vote in dyspnea_shorthand("Denies SOB.")]
    [(((7, 10),), 'C0013404')]
    """
    return _wrap(FunctionProposer, settings, function)


@overload
def judge(function: Callable[..., Any], /) -> Judge: ...
@overload
def judge(**settings: Any) -> Callable[[Callable[..., Any]], Judge]: ...
def judge(function: Callable[..., Any] | None = None, /, **settings: Any) -> Any:
    """Make an LF of a function that takes a candidate and returns True, False or None.

    >>> @judge
    ... def not_before_clinic(candidate):
    ...     return False if candidate.span.words_after(1) == ["clinic"] else None
    >>> span = next(Document("note", "Seen in the pain clinic.").find("pain"))
    >>> [vote.veto for vote in not_before_clinic(Candidate(span, "C0030193"))]
    [True]
    """
    return _wrap(FunctionJudge, settings, function)


def _wrap(
    kind: type[Wrapper], settings: dict[str, Any], function: Callable[..., Any] | None
) -> Any:
    if function is None:
        return partial(_wrap, kind, settings)
    return kind(**{"name": function.__name__, **settings}, function=function)
