"""Shorter ways to write the vocabulary's names, as entries for a `LooseIndex`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from labeling_functions.lexical.english import (
    CATEGORIES,
    DROPPABLE_HEADS,
    FUNCTION_WORDS,
    QUALIFIERS,
    SALTS,
    everyday_words,
)
from labeling_functions.lexical.forms import ADJECTIVE, inflected
from labeling_functions.lexical.loose import Entries
from labeling_functions.lexical.senses import EVERYDAY
from weaklink import Lexicon, Vocabulary

_LONGEST = 5
_TELLING = 0.5  # the share of the names with some words that must be one concept's
_COVERING = 0.3  # the share of the names with a head that must lie at or under one concept


def anions(lexicon: Lexicon) -> Entries:
    """Yield "valproate" for "valproic acid"."""
    for term, words in lexicon.terms(ending_in={"acid"}):
        if len(words) > 1 and words[-2].endswith("ic"):
            yield [*words[:-2], words[-2].removesuffix("ic") + "ate"], term


def _short_names(lexicon: Lexicon) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yield each short term's inflected words, with "Fractures, Bone" turned round."""
    for term, words in lexicon.terms(sizes=range(2, _LONGEST + 2)):
        if words.count(",") == 1:
            comma = words.index(",")
            words = words[comma + 1 :] + words[:comma]
        if len(words) > 1 and "".join(words).isalnum():
            yield term, tuple(map(inflected, words))


def without_heads(lexicon: Lexicon) -> Entries:
    """Yield "Tay-Sachs" for "Tay-Sachs Disease": what is left must still tell the concept."""
    everyday, concepts = everyday_words(lexicon), lexicon.term_cuis().to_pylist()
    names, droppable = list(_short_names(lexicon)), DROPPABLE_HEADS | SALTS
    users: dict[tuple[str, ...], Counter[str]] = {
        words[:-1]: Counter() for _, words in names if words[-1] in droppable
    }
    openings = {rest[0] for rest in users}
    for term, words in names:
        for first in (at for at, word in enumerate(words) if word in openings):
            for stop in range(first + 1, len(words) + 1):
                if words[first:stop] in users:
                    users[words[first:stop]][concepts[term]] += 1
    for term, words in names:
        rest = words[:-1]
        if (
            words[-1] in droppable
            and len("".join(rest)) > 4
            and FUNCTION_WORDS.isdisjoint((rest[0], rest[-1]))
        ):
            rare = min(everyday.get(word, 0) for word in rest) < EVERYDAY
            if (
                rare
                and users[rest][concepts[term]] >= _TELLING / len(rest) ** 2 * users[rest].total()
            ):
                yield rest, term


def without_modifiers(vocabulary: Vocabulary) -> Entries:
    """Yield "rigidity" for "Muscle Rigidity": most names with that head must be kinds of it.

    "drug", as in "Drug Overdose", can always go, since the text names the drug itself.
    """
    lexicon = vocabulary.lexicon
    everyday, cuis = everyday_words(lexicon), lexicon.term_cuis().to_pylist()
    own, elsewhere = lexicon.head_counts(), vocabulary.others.head_counts()
    lineage = cache(lambda cui: vocabulary.ancestors(cui) | {cui})
    by_head = defaultdict(list)
    for term, words in _short_names(lexicon):
        by_head[words[-1]].append((term, words))
    for head, names in by_head.items():
        plain = head in CATEGORIES or head in QUALIFIERS or everyday.get(head, 0) >= EVERYDAY
        if plain or len(names) < 2 or len(head) < 5 or ADJECTIVE.search(head):
            continue
        pairs = [(term, words[0]) for term, words in names if len(words) == 2]
        if not pairs or elsewhere.get(head, 0) > own.get(head, 0) / 4:
            continue
        under = Counter(above for term, _ in names for above in lineage(cuis[term]))
        best, modifier = max(pairs, key=lambda pair: (pair[1] == "drug", under[cuis[pair[0]]]))
        covering = under[cuis[best]] >= max(2, _COVERING * len(names)) and head not in everyday
        if modifier == "drug" or covering:
            yield [head], best
