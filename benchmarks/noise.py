"""LFs that carry no information, which a label model must shrug off."""

import random
from collections.abc import Iterator

from labeling_functions.exact_match import ExactMatch
from labeling_functions.simstring import SimString
from weaklink import (
    Candidate,
    Document,
    LabelingFunction,
    Vocabulary,
    Vote,
    judge,
    labeling_function,
)


def _copies(original: LabelingFunction, vocabulary: Vocabulary) -> list[LabelingFunction]:
    """Return copies as plain functions, which declare no family and the default precision."""
    label = original.using(vocabulary).label
    return [labeling_function(name=f"copy_{n}")(lambda doc: label(doc)) for n in range(3)]


def _random_proposer(vocabulary: Vocabulary) -> list[LabelingFunction]:
    cuis = list(vocabulary)

    @labeling_function
    def random_proposer(doc: Document) -> Iterator[Vote]:
        generator = random.Random(doc.id)
        yield from (t.vote(generator.choice(cuis)) for t in doc.tokens if generator.random() < 0.02)

    return [random_proposer]


@judge
def random_judge(candidate: Candidate) -> bool:
    """Toss a coin."""
    return random.Random(repr(candidate)).random() < 0.5


def _everything(vocabulary: Vocabulary) -> list[LabelingFunction]:
    (cui, *_) = vocabulary

    @labeling_function
    def every_token(doc: Document) -> Iterator[Vote]:
        return (token.vote(cui) for token in doc.tokens)

    return [every_token]


NOISE = {
    "Three copies of `exact_match`": lambda v: _copies(ExactMatch(), v),
    "Three copies of `simstring`": lambda v: _copies(SimString(misspelled_only=True), v),
    "Random CUIs on 2% of tokens": _random_proposer,
    "One CUI on every token": _everything,
    "A span without a CUI on every token": lambda _: [
        labeling_function(name="every_span")(lambda doc: [token.vote() for token in doc.tokens])
    ],
    "A judge that tosses a coin": lambda _: [random_judge],
    "A judge that accepts everything": lambda _: [judge(name="yes")(lambda _: True)],
    "A judge that rejects everything": lambda _: [judge(name="no")(lambda _: False)],
}
