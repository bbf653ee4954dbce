"""`junk_aliases`: a veto of names that a vocabulary lists, but that mostly mean something else."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache

from labeling_functions.lexical.english import GENETICS, everyday_words
from labeling_functions.lexical.senses import EVERYDAY
from weaklink import Candidate, Document, Judge, Name, Vote, is_symbol, words_of

_VERY_COMMON = 4.5
_REMEMBERED = 200_000


class JunkAliases(Judge):
    """Vetoes everyday words, other types' names and gene symbols that are listed as synonyms."""

    family: str | None = "vetoes"
    precision: float = 0.95
    soft_vetoes = True
    alters_candidates = False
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
        about_genes, doubt_of = not GENETICS.isdisjoint(doc.words), self.doubt
        for candidate in candidates:
            text, voters = candidate.text, candidate.votes
            explained = "abbreviations" in voters or (text.isupper() and "one_sense" in voters)
            if explained:
                continue
            if (doubt := doubt_of(text, candidate.cui)) is None:
                doubt = 0.7 * (about_genes and self._is_gene_symbol(text, candidate.cui))
            if doubt:
                yield candidate.reject(doubt)

    @cached_property
    def doubt(self) -> Callable[[str, str], float | None]:
        """How sure it is that a wording does not mean a CUI. For a symbol, the text decides."""
        return lru_cache(_REMEMBERED)(self._doubt)

    def _doubt(self, text: str, cui: str) -> float | None:
        if is_symbol(text):
            return None
        names = [name for name in self.vocabulary.lexicon.lookup(text) if name.cui == cui]
        others = self.vocabulary.others.lookup(text)
        if any(n.preferred and not n.text.isupper() for n in others) and not any(
            n.preferred for n in names
        ):
            return 1.0
        return self._doubt_of_common_words(text, cui, names)

    def _doubt_of_common_words(self, text: str, cui: str, names: list[Name]) -> float:
        vocabulary, everyday = self.vocabulary, everyday_words(self.vocabulary.lexicon)
        zipf = min([everyday.get(word, 0) for word in words_of(text)], default=0)
        if vocabulary.semantic_group(cui) == "CHEM":
            if zipf >= _VERY_COMMON or (zipf and not names):
                return 0.5  # "lead", or a common noun that only resembles a chemical's name
            if not names and vocabulary.lexicon.lookup(f"{text}s"):
                return 0.2  # a name that exists only in the plural is a class's heading
        if zipf < EVERYDAY or not names:
            return 0.0
        preferred, one_word = any(name.preferred for name in names), " " not in text
        if one_word and not preferred and any(name.text.isupper() for name in names):
            return 1.0  # an acronym that some source has put in lower case
        # Where sources could agree, an everyday wording that only one has is not to be trusted.
        alone = len(vocabulary.sources) > 1 and len({name.source for name in names}) == 1
        placed = vocabulary.types(cui) or vocabulary.parents(cui)
        if alone and not (preferred and placed):
            return 0.7 if one_word and zipf >= _VERY_COMMON else 0.3
        return 0.0

    def _is_gene_symbol(self, text: str, cui: str) -> bool:
        vocabulary = self.vocabulary
        if vocabulary.semantic_group(cui) in ("GENE", "CHEM"):
            return False
        products = (f"{text} {product}" for product in ("gene", "protein, human", "deficiency"))
        lexicons = (vocabulary.lexicon, vocabulary.others)
        return any(lexicon.lookup(product) for product in products for lexicon in lexicons)
