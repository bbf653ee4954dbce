"""`short_forms`: acronyms that the corpus defines or spells out in other documents."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from labeling_functions.abbreviations import definitions
from labeling_functions.lexical.english import FUNCTION_WORDS, everyday_words
from labeling_functions.lexical.senses import EVERYDAY
from weaklink import (
    Document,
    Example,
    Fitted,
    Vote,
    hash_words,
    longest_first,
    map_array,
    write_arrays,
)

_ACRONYM = re.compile(r"[A-Z](?<![\w-].)\w?[A-Z]\w{0,4}\b")
_DEFINED, _SPELLED_OUT = 1.0, 0.8
_FEWEST_SPELLINGS = 2
_AGREEMENT = 0.7


class ShortForms(Fitted):
    """Reads "DVT" as "deep vein thrombosis" if other documents define it so, or write that out.

    Notes seldom define their acronyms, and a vocabulary may lack them. The acronyms are stored
    as hashes.
    """

    family: str | None = "dictionary"
    precision: float = 0.65
    learns_from: tuple[str, ...] = ("exact_match", "variants")

    def fit(self, examples: Sequence[Example], folder: Path) -> None:
        """Count the documents that give each short form each concept, and keep the clear ones."""
        defined: dict[str, Counter[str]] = defaultdict(Counter)
        spelled: dict[str, Counter[str]] = defaultdict(Counter)
        for doc, candidates in examples:
            mentions = {c.span.fragments: c for c in longest_first(candidates, 0.9)}
            for form, long in definitions(doc):
                mention = mentions.get(long.fragments)
                defined[form.text][mention.cui if mention else ""] += 1
            for initials, cui in {(_initials(c.text), c.cui) for c in mentions.values()}:
                if len(initials) > 2:
                    spelled[initials][cui] += 1
        everyday, learned = everyday_words(self.vocabulary.lexicon), []
        for short in sorted(defined.keys() | spelled.keys()):
            counts = defined.get(short) or spelled[short]
            count, cui = max((count, cui) for cui, count in counts.items())
            enough = short in defined or count >= _FEWEST_SPELLINGS
            a_word = everyday.get(short.lower(), 0) >= EVERYDAY
            if (
                cui
                and enough
                and len(short) > 2
                and not a_word
                and count >= _AGREEMENT * counts.total()
            ):
                learned.append((short, cui, _DEFINED if short in defined else _SPELLED_OUT))
        arrays = {
            "short_forms": hash_words([short for short, _, _ in learned]),
            "cuis": np.array([cui for _, cui, _ in learned], str),
            "scores": np.array([score for _, _, score in learned]),
        }
        write_arrays(folder, arrays)

    @cached_property
    def senses(self) -> dict[int, tuple[str, float]]:
        """The CUI and score for the hash of each short form."""
        hashes, *sense = (
            map_array(self.state, n).tolist() for n in ("short_forms", "cuis", "scores")
        )
        return dict(zip(hashes, zip(*sense, strict=True), strict=True))

    def label(self, doc: Document) -> Iterator[Vote]:
        """Vote for each use of a short form that was learned."""
        found = list(_ACRONYM.finditer(doc.text))
        stems = [match[0].removesuffix("s") for match in found]
        for match, stem in zip(found, hash_words(stems).tolist(), strict=True):
            if sense := self.senses.get(stem):
                yield doc.span(*match.span()).vote(sense[0], score=sense[1])


def _initials(text: str) -> str:
    """Return a wording's initials, as an acronym would have them.

    >>> _initials("shortness of breath"), _initials("carcinoma of the oral cavity")
    ('SOB', 'COC')
    """
    words = re.findall(r"[^\W\d_]{2,}", text.lower())
    return "".join(w[0] for w in words if len(words) == 3 or w not in FUNCTION_WORDS).upper()
