"""A lexicon's names as bags of words, to be found in another form or word order."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from weaklink.files.store import content_digest, digest
from weaklink.matching import word_keys
from weaklink.matching.phrases import PhraseIndex
from weaklink.text import forms
from weaklink.vocabulary import word_classes
from weaklink.vocabulary.lexicon import Lexicon

#: What two words must share to count as one. Each allows all that the one before it does.
Looseness = Literal["inflected", "derived", "synonyms"]

_ORGAN_TOXICITY = re.compile(r"(?<=..o)toxic(?:it(?:y|ies))?$")  # a "nephropathy", of the kidney


class LooseNames(NamedTuple):
    """An index whose phrases are a lexicon's terms, and the key of their words."""

    terms: PhraseIndex
    key: Callable[[str], str]


@cache
def loose_names(lexicon: Lexicon, looseness: Looseness) -> LooseNames:
    """Return the lexicon's terms with their words `inflected`, `derived`, or as `synonyms`.

    The index is built once and stored. Search it with the hashes of `word_keys(key).of_text`.
    """
    key = _synonym_key(lexicon) if looseness == "synonyms" else getattr(forms, looseness)

    def build() -> dict[str, np.ndarray]:
        positions, bounds = lexicon.term_words
        hashes = word_keys.word_keys(key).of_names(lexicon.words.to_pylist())[positions]
        return PhraseIndex.build(hashes, bounds, ordered=False).arrays

    return LooseNames(PhraseIndex(lexicon.derived(f"{looseness}-{_rules()}", build)), key)


def _synonym_key(lexicon: Lexicon) -> Callable[[str], str]:
    """Return a key that replaces each word by the stem of its commonest synonym."""
    arrays = lexicon.derived(f"word-classes-{_rules()}", lambda: word_classes.mine(lexicon))
    heads = dict(zip(arrays["words"].tolist(), arrays["heads"].tolist(), strict=True))

    def key(word: str) -> str:
        stem = forms.derived(_ORGAN_TOXICITY.sub("pathy", word))
        return heads.get(stem, stem)

    return key


@cache
def _rules() -> str:
    """Return a hash of the code that the indexes depend on, to name them by."""
    files = __file__, forms.__file__, word_keys.__file__, word_classes.__file__
    return digest([content_digest(Path(file)) for file in files])[:8]
