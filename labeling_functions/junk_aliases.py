"""`junk_aliases`: a veto of names that a vocabulary lists, but that mostly mean something else."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache

from labeling_functions.lexical.english import GENETICS, everyday_words
from labeling_functions.lexical.senses import EVERYDAY
from weaklink import Candidate, Document, Judge, Vote, words_of

_VERY_COMMON = 4.5
_LONGEST_SYMBOL = 7


class JunkAliases(Judge):
    """Vetoes everyday words, other types' names and gene symbols that are listed as synonyms."""

    family: str | None = "vetoes"
    precision: float = 0.95
    reads: tuple[str, ...] = (
        "exact_match",
        "variants",
        "synonyms",
        "dropped_words",
        "simstring",
        "abbreviations",
        "short_forms",
        "one_sense",
    )

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterator[Vote]:
        """Veto each doubtful wording, unless it is a short form that the document explains."""
        about_genes = not GENETICS.isdisjoint(doc.words)
        for candidate in candidates:
            explained = candidate.text.isupper() and "one_sense" in candidate.votes
            if not explained and "abbreviations" not in candidate.votes:
                if doubt := self.doubt(candidate.text, candidate.cui, about_genes):
                    yield candidate.reject(doubt)

    @cached_property
    def doubt(self) -> Callable[[str, str, bool], float]:
        """How sure it is that a wording does not mean a CUI, in a text about genes or not."""
        return lru_cache(200_000)(self._doubt)

    def _doubt(self, text: str, cui: str, about_genes: bool) -> float:
        vocabulary, lexicon = self.vocabulary, self.vocabulary.lexicon
        if (
            len(text) <= _LONGEST_SYMBOL
            and text[1:] != text[1:].lower()
            or text[:3].isupper()
            and text[-1].isdigit()
        ):
            return 0.7 * (about_genes and self._is_gene_symbol(text, cui))
        names = [name for name in lexicon.lookup(text) if name.cui == cui]
        preferred = any(name.preferred for name in names)
        others = vocabulary.others.lookup(text)
        if not preferred and any(name.preferred and not name.text.isupper() for name in others):
            return 1.0
        everyday = everyday_words(lexicon)
        zipf = min((everyday.get(word, 0) for word in words_of(text)), default=0)
        if zipf and not names and vocabulary.semantic_group(cui) == "CHEM":
            return 0.5  # a common noun that only resembles a chemical's name
        if zipf < EVERYDAY or not names:
            return 0.0
        if zipf >= _VERY_COMMON and vocabulary.semantic_group(cui) == "CHEM":
            return 0.5  # "lead" and "water" seldom name a drug
        if not preferred and " " not in text and any(name.text.isupper() for name in names):
            return 1.0  # an acronym that some source has put in lower case
        # Where sources could agree, an everyday wording that only one has is not to be trusted.
        if len(vocabulary.sources) > 1 and len({name.source for name in names}) == 1:
            untyped_stranger = not vocabulary.types(cui) and not vocabulary.parents(cui)
            if not preferred or untyped_stranger:
                return 0.7 if zipf >= _VERY_COMMON and " " not in text else 0.3
        return 0.0

    def _is_gene_symbol(self, text: str, cui: str) -> bool:
        vocabulary = self.vocabulary
        if vocabulary.semantic_group(cui) in ("GENE", "CHEM"):
            return False
        products = (f"{text} {product}" for product in ("gene", "protein, human", "deficiency"))
        lexicons = (vocabulary.lexicon, vocabulary.others)
        return any(lexicon.lookup(product) for product in products for lexicon in lexicons)
