"""The word lists of `english.txt`, and how common a word is in everyday English."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from weaklink import Lexicon, labelled_phrases

_LISTED = list(labelled_phrases(Path(__file__).with_suffix(".txt")))


def _listed(label: str) -> list[str]:
    return [phrase for phrase, own in _LISTED if own == label]


FUNCTION_WORDS = frozenset(_listed("function"))
FILLERS = frozenset(_listed("filler"))
AFFLICTIONS = frozenset(_listed("affliction"))
CATEGORIES = frozenset(_listed("category"))
DROPPABLE_HEADS = frozenset(_listed("droppable head"))
SALTS = frozenset(_listed("salt"))
INHERITANCE = frozenset(_listed("inheritance"))
GENETICS = frozenset(_listed("genetics"))
QUALIFIERS = frozenset(_listed("qualifier"))
#: The digit for a Roman numeral or an ordinal.
DIGITS = {word: str(at // 3 + 1) for at, word in enumerate(_listed("number"))}


@cache
def everyday_words(lexicon: Lexicon) -> Mapping[str, float]:
    """Return the Zipf frequency of the 30,000 commonest words: 3 is once in a million, 6 in a thousand.

    The list is wordfreq's. It is kept beside the lexicon, since that library is slow to import.
    """

    def build() -> dict[str, np.ndarray]:
        from wordfreq import get_frequency_dict

        shares = get_frequency_dict("en", "small")
        return {"words": np.array(list(shares)), "zipf": np.log10(list(shares.values())) + 9}

    arrays = lexicon.derived("everyday-words-1", build)
    return dict(zip(arrays["words"].tolist(), arrays["zipf"].tolist(), strict=True))
