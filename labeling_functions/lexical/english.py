"""The word lists of `english.txt`, and how common a word is in everyday English."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np

from weaklink import Lexicon, labelled_phrases

_RAREST = 2.0
_LISTED = list(labelled_phrases(Path(__file__).with_suffix(".txt")))


def _listed(label: str) -> list[str]:
    return [phrase for phrase, own in _LISTED if own == label]


FUNCTION_WORDS = frozenset(_listed("function"))
CATEGORIES = frozenset(_listed("category"))
DROPPABLE_HEADS = frozenset(_listed("droppable head"))
SALTS = frozenset(_listed("salt"))
ISOMERS = frozenset(_listed("isomer"))
GENETICS = frozenset(_listed("genetics"))
QUALIFIERS = frozenset(_listed("qualifier"))
#: How an adjective or a participle ends.
ADJECTIVE = re.compile(r"..(?:ic|ive|ous|al|ar|ary|ed|ing|ent|ant|ian|ile|ese|oid)$")


@cache
def everyday_words(lexicon: Lexicon) -> Mapping[str, float]:
    """Return the Zipf frequency of the 30,000 commonest words: 3 is once in a million words."""
    return _frequencies(lexicon, 3.0)


@cache
def english_words(lexicon: Lexicon) -> Mapping[str, float]:
    """Return the 90,000 commonest words: rare ones too, but none so rare as a misspelling."""
    return _frequencies(lexicon, _RAREST)


def _frequencies(lexicon: Lexicon, least: float) -> dict[str, float]:
    """Return wordfreq's list, which is kept beside the lexicon as that library is slow to load."""

    def build() -> dict[str, np.ndarray]:
        from wordfreq import get_frequency_dict

        shares = get_frequency_dict("en", "large")
        zipf = (np.log10(list(shares.values())) + 9).round(2)
        kept = zipf >= _RAREST
        return {"words": np.array([*compress(shares, kept)]), "zipf": zipf[kept]}

    arrays = lexicon.derived(f"english-words-{_RAREST}", build)
    common = arrays["zipf"] >= least
    return dict(zip(arrays["words"][common].tolist(), arrays["zipf"][common].tolist(), strict=True))
