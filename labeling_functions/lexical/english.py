"""The word lists of `english.txt`."""

from pathlib import Path

from weaklink import labelled_phrases

_LISTED = list(labelled_phrases(Path(__file__).with_suffix(".txt")))


def _listed(label: str) -> frozenset[str]:
    return frozenset(phrase for phrase, own in _LISTED if own == label)


FUNCTION_WORDS = _listed("function")
