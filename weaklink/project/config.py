"""The settings of `weaklink.yaml`. Each field's description goes into the generated reference."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from weaklink.corpus import CorpusOptions
from weaklink.errors import InputError
from weaklink.project.yaml_file import read_yaml
from weaklink.settings import explain_invalid
from weaklink.vocabulary.options import VocabularyOptions

CONFIG_NAME = "weaklink.yaml"
CONFIG_VERSION = 1

#: What `weaklink init` writes, with a line on each for the config's comments.
DEFAULT_LFS = {
    "exact_match": "the vocabulary's names",
    "variants": "plurals, spellings, word order, adjectives",
    "synonyms": "a word swapped: renal damage, kidney disease",
    "dropped_words": "a head or a modifier left off",
    "modifiers": "salts, isomers, modes of inheritance",
    "coordination": "breast and ovarian cancer",
    "simstring": "misspellings",
    "short_forms": "acronyms that other documents define or spell out",
    "abbreviations": "short forms that the document defines",
    "one_sense": "a doubtful wording, settled by the rest of its document",
    "generic_words": "vetoes: disease, drug, severe",
    "junk_aliases": "vetoes: everyday words listed as synonyms",
    "fragments": "doubts a match that is part of a longer phrase",
    "sources": "the vocabulary's largest sources, as voters",
    "hierarchy": "related concepts in the document; classes that are too broad",
    "context": "learns the words around mentions",
}
DEFAULT_SETTINGS = {"simstring": {"misspelled_only": True}}


def _listed(value: Any) -> Any:
    return () if value is None else [value] if isinstance(value, str | Path) else value


def _located(path: Path, info: ValidationInfo) -> Path:
    if any(character < " " for character in str(path)):
        raise ValueError("in double quotes, YAML reads a backslash as an escape. Use single ones")
    try:
        expanded = path.expanduser()
    except RuntimeError:
        raise ValueError(f"{path.parts[0]} is no user's home. For your own, write ~/") from None
    return Path(os.path.normpath((info.context or {}).get("root", Path()) / expanded))


def _named_settings(entries: Any) -> Any:
    """Read `[a, {b: {x: 1}}]` as `{a: {}, b: {x: 1}}`."""
    named: dict[str, Any] = {}
    for entry in [entries] if isinstance(entries, Mapping) else _listed(entries):
        for name, settings in entry.items() if isinstance(entry, Mapping) else [(entry, None)]:
            if not isinstance(name, str):
                raise ValueError("each item is a name, or a name with settings below it")
            if name in named:
                raise ValueError(
                    f"`{name}` is listed twice. Give the second another name and `use:`"
                )
            if not isinstance(settings, Mapping | None):
                raise ValueError(
                    f"`{name}` stands where a name belongs. Indent settings below theirs"
                )
            named[name] = settings or {}
    return named


Located = Annotated[Path, AfterValidator(_located)]
Paths = Annotated[tuple[Located, ...], BeforeValidator(_listed)]
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
NamedSettings = Annotated[dict[str, dict[str, Any]], BeforeValidator(_named_settings)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return {"paths": values} if "paths" in cls.model_fields else values
        return {k: v for k, v in values.items() if v is not None or k not in cls.model_fields}


class CorpusConfig(_Section, CorpusOptions):
    """The notes to learn from. Gold annotations in these files are ignored."""

    paths: Paths = Field(min_length=1, description="Files or folders of notes.")

    @property
    def for_other_notes(self) -> CorpusOptions:
        """The same encoding and columns, for notes that may be in another format."""
        return CorpusOptions(**self.model_dump(exclude={"paths", "format"}))


class VocabularyConfig(_Section, VocabularyOptions):
    """The concepts to link to."""

    paths: Paths = Field(min_length=1, description="Files or folders, merged by id.")

    @field_validator("cuis")
    @classmethod
    def _locate_list(cls, value: Any, info: ValidationInfo) -> Any:
        return _located(value, info) if isinstance(value, Path) else value

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `Vocabulary.load`, but for the paths."""
        return {name: getattr(self, name) for name in VocabularyOptions.model_fields}


class LabelModelConfig(_Section):
    """How votes become labels. None of this needs tuning."""

    threshold: float = Field(
        default=0.4, gt=0, lt=1, description="A label is accepted from this probability."
    )
    gold: Paths = Field(
        default=(), description="Annotations of a few of the corpus's notes, to calibrate on."
    )
    gold_types: Names = Field(
        default=(), description="The classes of that gold to use, such as `Disease`."
    )
    per_cui: bool = Field(default=True, description="Whether to estimate accuracies per CUI.")
    dependencies: bool = Field(default=True, description="Whether correlated LFs count once.")


class EvaluationConfig(_Section):
    """What `weaklink run` scores the models on. It trains nothing."""

    gold: Paths = Field(default=(), description="Annotated notes.")
    text: Paths = Field(
        default=(), description="Those notes' text, if it is not with the annotations."
    )
    gold_types: Names = Field(
        default=(), description="The gold's classes to score, such as `Disease`."
    )
    protocol: Literal["semeval", "pubtator"] | None = Field(
        default=None, description="By default, the gold's format picks it."
    )


class Config(_Section):
    """A project's settings. Paths are relative to the config file."""

    version: int = Field(default=CONFIG_VERSION, description="The version of this file's format.")
    corpus: CorpusConfig
    vocabulary: VocabularyConfig
    labeling_functions: NamedSettings = Field(
        default={name: DEFAULT_SETTINGS.get(name, {}) for name in DEFAULT_LFS},
        description="LFs by name, each with any settings. Those in `lf_folder` need no listing.",
    )
    lf_folder: Located = Field(
        default=Path("lfs"), validate_default=True, description="Your own LFs."
    )
    time_limit: float = Field(
        default=120, gt=0, le=1e5, description="Seconds that an LF may take for a document."
    )
    label_model: LabelModelConfig = LabelModelConfig()
    answers: Located = Field(
        default=Path("answers.json"),
        validate_default=True,
        description="Where `review` keeps answers.",
    )
    end_models: NamedSettings = Field(
        default={}, description="What `run` trains, with any settings."
    )
    evaluation: EvaluationConfig = EvaluationConfig()
    discontinuous: Literal["auto", "fragments", "covering", "composite"] = Field(
        default="auto",
        description="How a discontinuous mention is written: as `fragments`, as its `covering` "
        "span, or as a `composite` span that also covers the mentions it shares words with. "
        "`auto` follows the corpus: fragments for SemEval and brat, composite for PubTator and "
        "BioC, covering otherwise.",
    )
    output: Located = Field(
        default=Path("output"),
        validate_default=True,
        description="The folder for all that is computed.",
    )

    @field_validator("version")
    @classmethod
    def _not_newer(cls, version: int) -> int:
        if version > CONFIG_VERSION:
            raise ValueError("this config is for a newer weaklink. Upgrade weaklink")
        return version


def load_config(path: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """Read a config. `overrides` replace values by dotted name, as `label_model.threshold`."""
    if not path.is_file():
        raise InputError(path, "there is no such config. Run `weaklink init`, or pass --config.")
    values, lines = read_yaml(path)
    if not isinstance(values, dict):
        raise InputError(path, "a config is a list of `setting: value` lines. See `weaklink init`.")
    for name, value in (overrides or {}).items():
        _override(values, name.split("."), value)
    try:
        return Config.model_validate(values, context={"root": path.absolute().parent.resolve()})
    except ValidationError as error:
        place = error.errors()[0]["loc"]
        line = next(
            (lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in lines), None
        )
        raise InputError(path, explain_invalid(error, Config), line) from None


def _override(values: dict[str, Any], keys: list[str], value: Any) -> None:
    for key in keys[:-1]:
        held = values.get(key)
        if key in ("labeling_functions", "end_models"):
            held = _named_settings(Config.model_fields[key].default if held is None else held)
        values[key] = dict(held) if isinstance(held, Mapping) else {"paths": held} if held else {}
        values = values[key]
    values[keys[-1]] = value
