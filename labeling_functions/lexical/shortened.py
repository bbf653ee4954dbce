"""Shorter ways to write the vocabulary's names, as entries for a `LooseIndex`."""

from collections import Counter

import numpy as np

from labeling_functions.lexical.english import (
    ADJECTIVE,
    CATEGORIES,
    DROPPABLE_HEADS,
    FUNCTION_WORDS,
    QUALIFIERS,
    SALTS,
    everyday_words,
)
from labeling_functions.lexical.loose import Entries
from labeling_functions.lexical.senses import EVERYDAY
from weaklink import BARRIER, Lexicon, PhraseIndex, Vocabulary, hash_words, inflected

_LONGEST = 5
_END = -1
_TELLING = 0.5  # the share of the names with some words that must be one concept's
_COVERING = 0.3  # the share of the names with a head that must lie at or under one concept


def anions(lexicon: Lexicon) -> Entries:
    """Yield "valproate" for "valproic acid"."""
    for term, words in lexicon.terms(ending_in={"acid"}):
        if len(words) > 1 and words[-2].endswith("ic"):
            yield [*words[:-2], words[-2].removesuffix("ic") + "ate"], term


class _ShortNames:
    """The terms of a few words, inflected, with "Fractures, Bone" turned round.

    Attributes
    ----------
    stems
        The distinct inflected words.
    words
        Shape (names, longest + 1): positions in `stems`, followed by `_END`.
    terms, sizes, heads
        Each name's term, its number of words, and the last of them.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        spelled, (positions, bounds) = lexicon.words.to_pylist(), lexicon.term_words
        terms = np.flatnonzero(np.isin(np.diff(bounds), range(2, _LONGEST + 2)))
        firsts, sizes = bounds[terms, None], np.diff(bounds)[terms, None].astype(np.int8)
        place = np.arange(_LONGEST + 2, dtype=np.int8)
        is_comma = np.array([word == "," for word in spelled], bool)[positions]
        commas = is_comma[firsts + place % sizes] & (place < sizes)
        is_inverted = commas.any(axis=1, keepdims=True)
        turn = is_inverted * (commas.argmax(axis=1, keepdims=True).astype(np.int8) + 1)
        words, sizes = positions[firsts + (place + turn) % sizes], sizes - is_inverted

        is_mark = np.array([not word.isalnum() and word != "" for word in spelled], bool)
        kept = (sizes[:, 0] > 1) & ~(is_mark[words] & (place < sizes)).any(axis=1)
        numbers: dict[str, int] = {}
        stem_of = np.array([numbers.setdefault(inflected(w), len(numbers)) for w in spelled], "i4")
        self.stems, self.words = list(numbers), np.where(place < sizes, stem_of[words], _END)[kept]
        self.terms, self.sizes = terms[kept], sizes[kept, 0]
        self.heads = self.words[np.arange(len(self.words)), self.sizes - 1]


def without_heads(lexicon: Lexicon) -> Entries:
    """Yield "Tay-Sachs" for "Tay-Sachs Disease": what is left must still tell the concept."""
    everyday, names = everyday_words(lexicon), _ShortNames(lexicon)
    droppable = DROPPABLE_HEADS | SALTS
    rows = np.flatnonzero(np.array([stem in droppable for stem in names.stems], bool)[names.heads])
    rests = names.words[rows]
    rests[np.arange(len(rows)), names.sizes[rows] - 1] = _END
    concepts = lexicon.term_cuis().dictionary_encode().indices.to_numpy()[names.terms]
    own, total = _count_uses(names, concepts, rests, concepts[rows])
    telling = own >= _TELLING / (names.sizes[rows] - 1) ** 2 * total
    for term, row in zip(names.terms[rows[telling]].tolist(), rests[telling].tolist(), strict=True):
        rest = [names.stems[stem] for stem in row if stem != _END]
        rare = min(everyday.get(word, 0) for word in rest) < EVERYDAY
        if rare and len("".join(rest)) > 4 and FUNCTION_WORDS.isdisjoint((rest[0], rest[-1])):
            yield rest, term


def _count_uses(
    names: _ShortNames, concepts: np.ndarray, phrases: np.ndarray, owners: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Count how often each phrase occurs in the names of its owner, and in all names."""
    hashes = np.append(hash_words(names.stems), BARRIER)
    distinct, phrase_of = np.unique(phrases, return_inverse=True, axis=0)
    bounds = np.cumsum(np.append(0, (distinct != _END).sum(axis=1)))
    index = PhraseIndex.build(hashes[distinct[distinct != _END]], bounds)
    firsts, _, found = index.find(hashes[names.words.ravel()])
    uses = np.sort(found << 32 | concepts[firsts // names.words.shape[1]])
    wanted = phrase_of << 32 | owners
    own = np.searchsorted(uses, wanted, "right") - np.searchsorted(uses, wanted)
    return own, np.bincount(found, minlength=len(distinct))[phrase_of]


def without_modifiers(vocabulary: Vocabulary) -> Entries:
    """Yield "rigidity" for "Muscle Rigidity": most names with that head must be kinds of it.

    "drug", as in "Drug Overdose", can always go, since the text names the drug itself.
    """
    lexicon = vocabulary.lexicon
    everyday, names = everyday_words(lexicon), _ShortNames(lexicon)
    own, elsewhere = lexicon.head_counts(), vocabulary.others.head_counts()
    order = np.argsort(names.heads, kind="stable")
    bounds = np.searchsorted(names.heads[order], np.arange(len(names.stems) + 1))
    cuis = lexicon.term_cuis().take(names.terms[order])
    for stem in np.flatnonzero(np.diff(bounds) > 1).tolist():
        head, (first, stop) = names.stems[stem], bounds[stem : stem + 2]
        plain = head in CATEGORIES or head in QUALIFIERS or everyday.get(head, 0) >= EVERYDAY
        if plain or len(head) < 5 or ADJECTIVE.search(head):
            continue
        rows = order[first:stop]
        pairs = np.flatnonzero(names.sizes[rows] == 2).tolist()
        after_drug = [at for at in pairs if names.stems[names.words[rows[at], 0]] == "drug"]
        is_possible = after_drug or (pairs and head not in everyday)
        if not is_possible or elsewhere.get(head, 0) > own.get(head, 0) / 4:
            continue
        concepts, under = cuis[first:stop].to_pylist(), Counter[str]()
        for cui, count in Counter(concepts).items():
            for above in (cui, *vocabulary.ancestors(cui)):
                under[above] += count
        best = max(after_drug or pairs, key=lambda at: under[concepts[at]])
        if after_drug or under[concepts[best]] >= max(2, _COVERING * len(rows)):
            yield [head], int(names.terms[rows[best]])
