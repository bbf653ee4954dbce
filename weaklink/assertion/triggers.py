"""The phrases of `triggers.txt`, compiled into an index and a table of what each one does."""

from functools import cache
from pathlib import Path

import numpy as np

from weaklink.matching.phrases import PhraseIndex
from weaklink.text.phrase_lists import labelled_phrases
from weaklink.text.tokens import normalize

#: What a trigger can say of a mention, as bits.
NEGATED, UNCERTAIN, FAMILY_MEMBER, OTHER = 1, 2, 4, 8
#: What a word can be to the triggers around it, as bits.
STATEMENT, PREDICATE, TREATMENT, PURPOSE = 1, 2, 4, 8
RELATIVE, COMPANY, FILLER, WHO = 16, 32, 64, 128
#: The columns of the table of effects: where a trigger holds, and last the role of a word.
AFTER, BEFORE, NEXT, PREVIOUS, ENDS, ROLE = range(6)

_BITS = {
    "negated": NEGATED,
    "uncertain": UNCERTAIN,
    "family_member": FAMILY_MEMBER,
    "other": OTHER,
    "statement": STATEMENT,
    "predicate": PREDICATE,
    "treatment": TREATMENT,
    "purpose": PURPOSE,
    "relative": RELATIVE,
    "company": COMPANY,
    "filler": FILLER,
    "who": WHO,
}
_COLUMNS = {
    "after": AFTER,
    "before": BEFORE,
    "next": NEXT,
    "previous": PREVIOUS,
    "ends": ENDS,
    "role": ROLE,
}


@cache
def load_triggers() -> tuple[PhraseIndex, np.ndarray]:
    """Return the index of the triggers, and their effects as bits, of shape (triggers, 6)."""
    effects: dict[str, list[int]] = {}
    for phrase, label in labelled_phrases(Path(__file__).with_name("triggers.txt")):
        row = effects.setdefault(normalize(phrase), [0] * len(_COLUMNS))
        if label != "inert":
            for meaning, column in map(str.split, label.split(", ")):
                row[_COLUMNS[column]] |= _BITS[meaning]
    return PhraseIndex.from_strings(list(effects)), np.array(list(effects.values()), np.uint8)
