"""`one_sense`: within a document, a wording keeps the sense that the rest of it suggests."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from labeling_functions.lexical.loose import LooseIndex, loose_index
from labeling_functions.lexical.senses import sense_finder
from weaklink import Candidate, Document, Judge, Vote, is_symbol

_SURE = 0.9
_CAUSAL = frozenset(("induced", "associated", "related"))


class OneSense(Judge):
    """Backs a doubtful candidate, such as an acronym, whose concept is named outright elsewhere.

    It also narrows a concept for the whole document where one mention does: after
    "levodopa-induced dyskinesia", "dyskinesia" is the drug-induced kind.
    """

    family: str | None = "dictionary"
    precision: float = 0.85
    soft_vetoes = True
    alters_candidates = False
    reads: tuple[str, ...] = (
        "exact_match",
        "variants",
        "synonyms",
        "dropped_words",
        "short_forms",
        "abbreviations",
    )

    @cached_property
    def index(self) -> LooseIndex:
        """The names by their inflected words."""
        return loose_index(self.vocabulary.lexicon, "inflected")

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Vote for the senses that the document bears out."""
        yield from _borne_out(candidates)
        narrower = dict(
            filter(None, (self._caused_by_drug(c) for c in candidates if c.score >= 0.5))
        )
        for candidate in candidates:
            if (cui := narrower.get(candidate.cui, candidate.cui)) != candidate.cui:
                yield candidate.span.vote(cui, score=candidate.score)
                yield candidate.reject()

    def _caused_by_drug(self, candidate: Candidate) -> tuple[str, str] | None:
        """Return the CUI and its drug-induced kind's, if a drug is given as the cause."""
        words, tokens = candidate.doc.words, candidate.span.token_range
        if tokens.start < 2 or words[tokens.start - 1] not in _CAUSAL:
            return None
        name = ["drug", "induced", *words[tokens.start : tokens.stop]]
        senses = sense_finder(self.vocabulary).loose(self.index.get(name), " ".join(name))
        if senses and self._is_drug(words[tokens.start - 2]):
            return candidate.cui, senses[0][0]
        return None

    def _is_drug(self, word: str) -> bool:
        vocabulary = self.vocabulary
        names = vocabulary.lexicon.lookup(word) + vocabulary.others.lookup(word)
        return any(vocabulary.semantic_group(name.cui) == "CHEM" for name in names)


def _borne_out(candidates: Sequence[Candidate]) -> Iterator[Vote]:
    wordings, settled = defaultdict(set), set[int]()
    for candidate in candidates:
        if candidate.score >= _SURE:
            wordings[candidate.cui].add(candidate.text.lower())
            settled.update(candidate.span.token_range)
    for candidate in candidates:
        text, names = candidate.text, wordings.get(candidate.cui)
        if (
            not names
            or "abbreviations" in candidate.votes
            or not settled.isdisjoint(candidate.span.token_range)
        ):
            continue
        if max(candidate.vetoes.values(), default=0) >= 0.5:
            continue
        if (
            any(_abbreviates(text.lower(), n) for n in names)
            if is_symbol(text)
            else candidate.score > 0.2
        ):
            yield candidate.accept(0.85)


def _abbreviates(short: str, name: str) -> bool:
    """Say whether a name has all of an acronym's letters, and starts a word with the first."""
    letters = {letter for letter in short if letter.isalnum()}
    words = name.replace("-", " ").split()
    return short not in words and letters <= set(name) and any(w[0] == short[0] for w in words)
