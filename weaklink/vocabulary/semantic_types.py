"""The 127 semantic types of the UMLS, and the names by which users select them.

`semantic_types.tsv` holds the National Library of Medicine's types and groups, MetaMap's
abbreviations, and the ancestor into which MedMentions ST21pv folds each type.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from weaklink.errors import ConfigError


class SemanticType(NamedTuple):
    """One semantic type, such as T047, `dsyn`, DISO, "Disease or Syndrome"."""

    tui: str
    abbreviation: str
    group: str
    name: str
    st21pv: str | None


def _load() -> dict[str, SemanticType]:
    lines = Path(__file__).with_suffix(".tsv").read_text(encoding="utf-8").splitlines()
    return {
        tui: SemanticType(tui, abbreviation, group, name, None if folded == "-" else folded)
        for tui, abbreviation, group, name, folded in (line.split("\t") for line in lines[1:])
    }


#: Every type, by its TUI.
SEMANTIC_TYPES = _load()

#: What a typed vocabulary is narrowed to unless the user says otherwise.
DEFAULT_TYPES = ("disorders", "findings", "drugs", "procedures")

_GROUPS = {
    group: frozenset(tui for tui, kind in SEMANTIC_TYPES.items() if kind.group == group)
    for group in sorted({kind.group for kind in SEMANTIC_TYPES.values()})
}
_ALIASES = {
    "all": frozenset(SEMANTIC_TYPES),
    "anatomy": _GROUPS["ANAT"],
    "chemicals": _GROUPS["CHEM"],
    "devices": _GROUPS["DEVI"],
    "disorders": _GROUPS["DISO"] - {"T033"},  # ShARe's eleven
    "drugs": _GROUPS["CHEM"],
    "findings": frozenset({"T033", "T034", "T184"}),  # Finding and its descendants
    "genes": _GROUPS["GENE"],
    "physiology": _GROUPS["PHYS"],
    "procedures": _GROUPS["PROC"],
    "st21pv": frozenset(tui for tui, kind in SEMANTIC_TYPES.items() if kind.st21pv),
}
_TUIS = {
    spelling.lower(): tui
    for tui, kind in SEMANTIC_TYPES.items()
    for spelling in (tui, kind.abbreviation, kind.name)
}
# Groups come last: `CHEM` and `ORGA` are also the abbreviations of single types.
_SELECTIONS = {
    **{spelling: frozenset({tui}) for spelling, tui in _TUIS.items()},
    **{name.lower(): tuis for name, tuis in (_ALIASES | _GROUPS).items()},
}


def expand_types(names: Iterable[str]) -> frozenset[str]:
    """Return the TUIs that TUIs, type names, group codes and aliases stand for, in any case.

    >>> sorted(expand_types(["Findings", "t047"]))
    ['T033', 'T034', 'T047', 'T184']
    """
    tuis: set[str] = set()
    for name in names:
        selection = _SELECTIONS.get(name.strip().lower())
        if selection is None:
            raise ConfigError(
                f"{name!r} is not a semantic type. Use one of {', '.join(_ALIASES)}; a group "
                f"({', '.join(_GROUPS)}); a TUI such as T047; or a name such as 'Sign or Symptom'."
            )
        tuis |= selection
    return frozenset(tuis)


def tui_of(spelling: str) -> str | None:
    """Return the TUI of one type, given its TUI, its name or MetaMap's abbreviation.

    >>> tui_of("sosy"), tui_of("Sign or symptom"), tui_of("Disease")
    ('T184', 'T184', None)
    """
    return _TUIS.get(spelling.strip().lower())


def fold_st21pv(tui: str) -> str | None:
    """Return which of the 21 types of MedMentions ST21pv a type counts as, if any.

    >>> fold_st21pv("T047"), fold_st21pv("T200")
    ('T038', None)
    """
    return SEMANTIC_TYPES[tui].st21pv if tui in SEMANTIC_TYPES else None
