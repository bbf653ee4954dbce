"""Words that stand for each other, such as "renal" and "kidney", mined from the vocabulary.

Two names of one concept that differ in a single word vouch for that pair of words.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import combinations

import numpy as np

from weaklink.matching.word_keys import FILLERS
from weaklink.text.forms import derived
from weaklink.text.tokens import hash_words
from weaklink.vocabulary.lexicon import Lexicon

#: Nouns for "something is wrong with it". After a body part, any stands for any other.
AFFLICTIONS = frozenset(
    "disease disorder dysfunction damage injury impairment abnormality disturbance complication "
    "toxicity lesion defect deficit anomaly problem involvement illness condition syndrome".split()
)
#: Words for the mode of inheritance.
INHERITANCE = frozenset(
    "hereditary inherited heritable familial genetic inborn autosomal dominant recessive "
    "monogenic mendelian".split()
)

_FEWEST_CONCEPTS = 3
_LEAST_SHARE = 0.2  # of the rarer word's concepts
_MOST_ALTERNATIVES = 8


def mine(lexicon: Lexicon) -> dict[str, np.ndarray]:
    """Return the stems of the `words` that have a commoner synonym, and those, their `heads`."""
    classes = _cluster(*_count_swaps(lexicon))
    return {"words": np.array(list(classes), str), "heads": np.array(list(classes.values()), str)}


def _count_swaps(lexicon: Lexicon) -> tuple[Counter[tuple[str, str]], Mapping[str, int]]:
    """Count the concepts in whose names each pair of stems is swapped, and each stem occurs."""
    words = lexicon.words.to_pylist()
    names = sorted(set(stems := [derived(word) for word in words]))
    number_of = {stem: number for number, stem in enumerate(names)}
    stem_of = np.array([number_of[stem] for stem in stems], np.int64)
    counted = np.array([word.isalnum() and word not in FILLERS for word in words], bool)
    positions, bounds = lexicon.term_words
    term = np.arange(len(lexicon)).repeat(np.diff(bounds))[counted[positions]]
    stem = stem_of[positions[counted[positions]]]
    concept = lexicon.term_cuis().dictionary_encode().indices.to_numpy()[term].astype(np.int64)
    own = hash_words(names)[stem]
    whole = np.zeros(len(lexicon), np.uint64)
    np.add.at(whole, term, own)
    several = np.bincount(term, minlength=len(lexicon))[term] > 1
    frames = (whole[term] - own + concept.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))[
        several
    ]

    order = np.argsort(frames)
    repeated = np.diff(frames[order]) == 0  # few are, and sorting only those by stem is quick
    order = order[(np.append(repeated, False) | np.append(False, repeated))[: len(order)]]
    order = order[np.lexsort((stem[several][order], frames[order]))]
    frames, swapped, owners = frames[order], stem[several][order], concept[several][order]
    distinct = np.append(True, (frames[1:] != frames[:-1]) | (swapped[1:] != swapped[:-1]))[
        : len(frames)
    ]
    frames, swapped, owners = frames[distinct], swapped[distinct], owners[distinct]
    _, firsts, sizes = np.unique(frames, return_index=True, return_counts=True)
    usable = (sizes > 1) & (sizes <= _MOST_ALTERNATIVES)
    vouched = {
        (*pair, owners[first])
        for first, size in zip(firsts[usable].tolist(), sizes[usable].tolist(), strict=True)
        for pair in combinations(swapped[first : first + size].tolist(), 2)
    }
    uses = np.sort(concept << 32 | stem)
    spread = np.bincount(uses[np.diff(uses, prepend=-1) != 0] & 0xFFFFFFFF, minlength=len(names))
    swaps = Counter((names[one], names[other]) for one, other, _ in sorted(vouched))
    return swaps, dict(zip(names, spread.tolist(), strict=True))


def _cluster(swaps: Counter[tuple[str, str]], spread: Mapping[str, int]) -> dict[str, str]:
    """Attach each stem to the commoner one that it is most often swapped with."""
    heads = {derived(word): "diseas" for word in AFFLICTIONS} | {
        derived(word): "genet" for word in INHERITANCE
    }
    partners = defaultdict(list)
    for pair, count in swaps.items():
        rare, common = sorted(pair, key=lambda stem: (spread[stem], stem))
        plain = all(stem.isalpha() and len(stem) > 2 for stem in pair)
        if (
            plain
            and common not in heads
            and count >= max(_FEWEST_CONCEPTS, _LEAST_SHARE * spread[rare])
        ):
            partners[rare].append((count, common))
    for stem in sorted(partners, key=lambda stem: (spread[stem], stem), reverse=True):
        _, common = max(partners[stem])
        heads.setdefault(stem, heads.get(common, common))
    return heads
