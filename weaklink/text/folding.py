"""Case and accent folding that keeps every character in its place."""

import re
import unicodedata

#: Stands for any combining mark: part of its word, but not of the word's identity.
MARK = "\u0300"

_GREEK = (
    "α=alpha β=beta γ=gamma δ=delta ε=epsilon ζ=zeta η=eta θ=theta ι=iota κ=kappa λ=lambda μ=mu "
    "ν=nu ξ=xi ο=omicron π=pi ρ=rho σ=sigma ς=sigma τ=tau υ=upsilon φ=phi χ=chi ψ=psi ω=omega"
)
#: Letters that ASCII spells with several, so that "β-blocker" is "beta-blocker".
SPELLINGS = {
    **dict(pair.split("=") for pair in _GREEK.split()),
    **{"ß": "ss", "æ": "ae", "œ": "oe", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", MARK: ""},
}
_LOOKALIKES = {"’": "'", "‘": "'", "ʼ": "'", "′": "'", "´": "'", "−": "-", "ø": "o", "ı": "i"}


class _Folding(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        self[code] = folded = _fold_character(chr(code))
        return folded


def _fold_character(character: str) -> str:
    lower = character.lower()[0]
    if lower.isascii() or lower in SPELLINGS or lower in _LOOKALIKES:
        return _LOOKALIKES.get(lower, lower)
    category = unicodedata.category(lower)
    if category.startswith("M") or lower == "\N{SOFT HYPHEN}":
        return MARK
    if lower.isalnum():
        base = unicodedata.normalize("NFKD", lower)[0].lower()[0]
        return base if base.isalnum() else lower
    if lower.isspace() or category == "Cf":
        return " "
    return "-" if category == "Pd" else "*"


_FOLDING = _Folding()
_NOT_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")
_SPELL = str.maketrans(SPELLINGS)


def fold(text: str) -> str:
    """Lower the case and drop accents, one character for one, so that offsets still hold.

    Any character outside ASCII that remains is part of a word.

    >>> fold("İleus – Ménière’s")
    "ileus - meniere's"
    """
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: run[0].translate(_FOLDING), text)
    return text.lower()


def spell(folded: str) -> str:
    """Spell out the Greek letters and ligatures of folded text. Offsets no longer hold.

    >>> spell(fold("TNF-Α"))
    'tnf-alpha'
    """
    return folded if folded.isascii() else folded.translate(_SPELL)
