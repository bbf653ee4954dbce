"""The settings that say which part of the vocabulary files to use, and how to read them."""

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, field_validator

from weaklink.vocabulary.semantic_types import DEFAULT_TYPES, SEMANTIC_TYPES, expand_types

#: The value of `types` or `languages` that turns the filter off.
ALL = "all"

# One item of a comma-separated list. A few type names have commas of their own.
_NAMES_WITH_COMMAS = [re.escape(t.name) for t in SEMANTIC_TYPES.values() if "," in t.name]
_ITEM = re.compile("|".join([*_NAMES_WITH_COMMAS, r"[^,\s][^,]*"]), re.IGNORECASE)


class VocabularyOptions(BaseModel):
    """Filters and reading options for a vocabulary. A list may be a comma-separated string.

    Attributes
    ----------
    types
        The semantic types to link to: TUIs, type names, groups or aliases, or `all`.
    languages
        The languages to keep, as the UMLS spells them, or `all`.
    sources, exclude_sources
        The only sources to keep (any, if empty), and sources to drop.
    suppressed
        Whether to keep the names that their file marks as obsolete or suppressible.
    cuis
        The only concepts to link to: a list of ids, or a file that lists them.
    obo_ids
        Whether an OBO term goes by its `own` id or its `umls` cross-references. With `auto`, by
        its cross-references if it has any.
    encoding
        The encoding of the files.

    Examples
    --------
    >>> VocabularyOptions(types="T047, findings").types
    ('T047', 'findings')
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    types: tuple[str, ...] = DEFAULT_TYPES
    languages: tuple[str, ...] = ("ENG",)
    sources: tuple[str, ...] = ()
    exclude_sources: tuple[str, ...] = ()
    suppressed: bool = False
    cuis: tuple[str, ...] | Path | None = None
    obo_ids: Literal["auto", "own", "umls"] = "auto"
    encoding: str = "utf-8"

    @field_validator("types", "languages", "sources", "exclude_sources", mode="before")
    @classmethod
    def _split_at_commas(cls, value: Any) -> Any:
        return [item.strip() for item in _ITEM.findall(value)] if isinstance(value, str) else value

    @field_validator("types", "languages", "cuis")
    @classmethod
    def _refuse_empty(cls, value: Any) -> Any:
        if value == ():
            raise ValueError("an empty list selects nothing. List some, or leave the setting out")
        return value

    @field_validator("types")
    @classmethod
    def _check_types(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        expand_types(value)
        return value

    @property
    def tuis(self) -> frozenset[str] | None:
        """The TUIs that `types` selects, or None if the filter is off."""
        return None if ALL in map(str.lower, self.types) else expand_types(self.types)
