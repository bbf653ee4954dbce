"""Keys under which the forms of a word are one word. A key need not be a word itself.

Saved end models hold hashes of these keys. After a change to any rule they would silently miss
names, so such a change must raise the version of their format.
"""

import re
from functools import lru_cache

_REMEMBERED = 500_000
_LONGEST_PLURAL_ENDING = 4
_LONGEST_SYMBOL = 7
_ROMAN = "i ii iii iv v vi vii viii ix".split()
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth".split()
_DIGITS = {word: str(at) for words in (_ROMAN, _ORDINALS) for at, word in enumerate(words, 1)}


def _rules(*pairs: str) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(old), new) for old, new in (pair.split(" ") for pair in pairs)]


_PLURALS = _rules(
    r"(?<=..)ies$ y",
    r"(?<=[^u])oses$ osis",
    r"(?<=[^e]t)ases$ asis",
    r"(?<=[yi])ses$ sis",
    r"(?<=e)ses$ sis",
    r"(?<=ss|sh|ch|us)es$ ",
    r"(?<=x)es$ ",
    r"(?<=oma)ta$ ",
    r"(?<=...a)e$ ",
    r"(?<=...[bln])i$ us",
    r"(?<=..[^sui])s$ ",
)
_SPELLINGS = _rules(
    r"(?<=..)ae(?=.)|\b[ao]e(?=..)|(?<=[hfcp])[ao]e(?=.) e",
    r"(?<=..)our\b or",
    r"(?<=[bt])re$ er",
    r"sulph sulf",
    r"leuc(?=[oe]) leuk",
    r"is(?=ed$|ation$|ing$) iz",
)
# Most words need no rule, which one search can tell.
_ANY_PLURAL, _ANY_SPELLING = (
    re.compile("|".join(old.pattern for old, _ in rules)) for rules in (_PLURALS, _SPELLINGS)
)
_DIMINUTIVE = re.compile(r"(?<=..[cb])ul$")  # "ventricular" and "ventricle"
# Endings by which a noun and its adjective or participle differ. The first that fits is cut.
_DERIVATIONS = re.compile(
    r"(?<=...p)(?:sy|tic)$|(?<=...[oye])(?:sis|tic|te)$|(?<=..it)(?:is|ic)$|(?<=oma)tous$"
    r"|(?<=...[st])(?:ion|ive|ivity)$|(?<=...[ae]n)(?:cy|ce|t)$|(?<=....)(?:icity|ically|ical|ility)$"
    r"|(?<=...)(?:ic|ia|ism|ity|ian|ial|ium|ary|ous|ing|ness|ed|al|ar|us|um|[aey])$"
)


@lru_cache(_REMEMBERED)
def inflected(word: str) -> str:
    """Return the key that a word shares with its plural, its British spelling or its numeral.

    >>> [inflected(word) for word in ("tumours", "anaemias", "stenoses", "emboli", "iii")]
    ['tumor', 'anemia', 'stenosis', 'embolus', '3']
    """
    if len(word) < 4 or not word.isalpha() or word in _DIGITS:
        return _DIGITS.get(word, word)
    is_plural = _ANY_PLURAL.search(word, len(word) - _LONGEST_PLURAL_ENDING)
    for ending, replacement in _PLURALS if is_plural else ():
        word, found = ending.subn(replacement, word)
        if found:
            break
    for spelling, replacement in _SPELLINGS if _ANY_SPELLING.search(word) else ():
        word = spelling.sub(replacement, word)
    return word.removesuffix("e") if word.endswith("che") else word


@lru_cache(_REMEMBERED)
def derived(word: str) -> str:
    """Return the key that a noun shares with its adjective.

    >>> derived("necrotic") == derived("necrosis"), derived("epileptic") == derived("epilepsies")
    (True, True)
    """
    stem = inflected(word)
    stem = _DERIVATIONS.sub("", stem) if stem.isalpha() else stem
    return _DIMINUTIVE.sub("l", stem)


def is_symbol(text: str) -> bool:
    """Say whether a wording looks like an acronym or a gene's symbol.

    >>> [is_symbol(text) for text in ("CHF", "Rb1", "vWD", "Fever", "DEEP VEIN THROMBOSIS")]
    [True, True, True, False, False]
    """
    return len(text) <= _LONGEST_SYMBOL and any(c.isupper() or c.isdigit() for c in text[1:])
