"""`spacy`: any spaCy pipeline, such as scispaCy's or medspaCy's, as an LF."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from weaklink import (
    Attributes,
    Ballots,
    Document,
    LabelingError,
    LabelingFunction,
    Vote,
    shown_id,
    tui_of,
)


class SpacyPipeline(LabelingFunction):
    """Votes for a spaCy pipeline's entities.

    An entity's CUIs are scispaCy's `kb_ents`, or else its `kb_id_` or `id_`. One with none is
    linked through the vocabulary. medspaCy's and negspaCy's attributes are carried over.

    Parameters
    ----------
    package
        The name of an installed pipeline.
    path
        The folder of a saved pipeline, in place of `package`.
    imports
        Modules that register the pipeline's components, such as "scispacy.linking".
    components
        Components to add at its end, each with its config.
    labels
        The entity labels to keep; by default, all.
    spans
        A key of `Doc.spans` to read in place of `Doc.ents`.
    threshold
        The least score of a scispaCy link that counts.
    """

    name: str = "spacy"
    package: str | None = None
    path: Path | None = None
    imports: tuple[str, ...] = ()
    components: dict[str, dict[str, Any]] = Field(default_factory=dict)
    labels: tuple[str, ...] = ()
    spans: str | None = None
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.7

    exhaustive: ClassVar[bool] = True
    foreign_ids: ClassVar[bool] = True
    version: ClassVar[str | None] = "1"

    @model_validator(mode="after")
    def _choose_one_way(self) -> Self:
        if bool(self.package) == bool(self.path):
            raise ValueError("give either `package` or `path`")
        return self

    def missing(self) -> list[str]:
        """Say whether spaCy, the pipeline or a module that it needs is not installed."""
        if not find_spec("spacy"):
            return ["spaCy is not installed. In weaklink's folder: pip install '.[spacy]'."]
        needed = (name.partition(".")[0] for name in (self.package, *self.imports) if name)
        return [f"{name} is not installed. Install it." for name in needed if not find_spec(name)]

    def label_batch(self, docs: Sequence[Document]) -> Ballots:
        """Run the pipeline over the notes. It does not run on one over its own `max_length`."""
        nlp = self._nlp
        parses = nlp.pipe(doc.text for doc in docs if len(doc.text) <= nlp.max_length)
        for doc in docs:
            yield self._votes(doc, next(parses)) if len(doc.text) <= nlp.max_length else None

    def _votes(self, doc: Document, parsed: Any) -> Iterator[Vote]:
        if parsed.text != doc.text:
            problem = (
                f"the pipeline of LF `{self.name}` changed the text of document {shown_id(doc.id)}"
            )
            raise LabelingError(f"{problem}, so its offsets are wrong. Remove its preprocessor.")
        if self.spans and self.spans not in parsed.spans:
            problem = f"the pipeline of LF `{self.name}` sets no spans called {self.spans!r}"
            raise LabelingError(f"{problem}. Check `spans`.")
        for entity in parsed.spans[self.spans] if self.spans else parsed.ents:
            if not self.labels or entity.label_ in self.labels:
                spans, context = ((entity.start_char, entity.end_char),), self._context(entity)
                for cui, score in self._links(entity):
                    yield Vote(spans, cui, False, score, tui_of(entity.label_), context)

    def _links(self, entity: Any) -> list[tuple[str | None, float]]:
        ranked = _extension(entity, "kb_ents") or []
        best = max((score for _, score in ranked), default=0)
        if ranked and best >= self.threshold:
            return [(cui, min(1.0, float(best))) for cui, score in ranked if score == best]
        own = entity.kb_id_ if entity.kb_id_ != "NIL" else ""
        return [(own or entity.id_ or None, 1.0)]

    def _context(self, entity: Any) -> Attributes:
        # Extensions are global and default to False, so only a component shows that they were set.
        if "medspacy_context" in self._factories:
            subject = "family_member" if entity._.is_family else "patient"
            return Attributes(entity._.is_negated, entity._.is_uncertain, subject)
        return Attributes(_extension(entity, "negex") if "negex" in self._factories else None)

    @cached_property
    def _factories(self) -> set[str]:
        return {self._nlp.get_pipe_meta(name).factory for name in self._nlp.pipe_names}

    @cached_property
    def _nlp(self) -> Any:
        if lacks := self.missing():
            raise LabelingError(f"LF `{self.name}`: {' '.join(lacks)}")
        import spacy

        try:
            for module in self.imports:
                import_module(module)
            nlp = spacy.load(self.path or self.package or "")
            for component, config in self.components.items():
                nlp.add_pipe(component, config=config)
        except (OSError, ValueError, ImportError) as error:  # it has seen no note to quote
            raise LabelingError(f"LF `{self.name}` could not load its pipeline: {error}") from None
        return nlp


def _extension(entity: Any, name: str) -> Any:
    return entity._.get(name) if entity.has_extension(name) else None
