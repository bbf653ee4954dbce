"""The vocabulary's names as training material."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from weaklink.vocabulary.vocabulary import Vocabulary

_MOST_CHARACTERS = 60


def names_of(
    vocabulary: Vocabulary, cuis: Collection[str], *, inverted: bool = False
) -> list[tuple[str, str]]:
    """Return those (name, CUI) pairs of these concepts that a note might use.

    Acronyms are left out, since most have other senses. So are catalogue forms such as
    "Failure, Renal", unless `inverted`.
    """
    table = vocabulary.lexicon.table
    table = table.filter(pc.is_in(table["cui"], pa.array(list(cuis), pa.string())))
    pairs = zip(table["text"].to_pylist(), table["cui"].to_pylist(), strict=True)
    kept = {
        (_in_running_text(name), cui): None
        for name, cui in pairs
        if 3 < len(name) <= _MOST_CHARACTERS
        and not (name.isupper() and " " not in name)
        and (inverted or ", " not in name)
    }
    return list(kept)


def _in_running_text(name: str) -> str:
    """Lower the capitals that only a heading would have.

    >>> _in_running_text("Hepatitis B Infection"), _in_running_text("HIV ENTEROPATHY")
    ('hepatitis B infection', 'hiv enteropathy')
    """
    if name.isupper():
        return name.lower()
    return " ".join(w.lower() if len(w) > 1 and w.istitle() else w for w in name.split())
