"""The base classes of labeling functions. `decorators` makes them from plain functions."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field

from weaklink.errors import LabelingError
from weaklink.labeling.candidate import Candidate
from weaklink.text.claims import Vote
from weaklink.text.document import Document
from weaklink.vocabulary.vocabulary import Vocabulary

#: What an LF returns for each document of a batch: its votes, or None if it did not run there.
Ballots = Iterable[Iterable[Vote] | None]


class LabelingFunction(BaseModel):
    """An LF that reads documents and casts votes. A subclass defines `label` or `label_batch`.

    Its fields are its settings in the config. A `Path` setting is relative to the config, and
    the votes are cast again when what it names changes. Load a resource in a
    `functools.cached_property`, so that it loads once and only if the LF has to run.

    Parameters
    ----------
    name
        What the config, the reports and `lf:NAME` call it.
    family
        LFs that share a family count as one source. Near copies are found without this.
    precision
        The share of its surest votes that you expect to be right. It is only where the label
        model starts from.
    types
        The semantic types or groups that it looks for, if not all. Its silence on other
        concepts counts for nothing.
    """

    model_config = ConfigDict(extra="forbid", arbitrary_types_allowed=True, defer_build=True)

    name: str = ""
    family: str | None = None
    precision: Annotated[float, Field(gt=0, lt=1)] = 0.85
    types: tuple[str, ...] = ()

    #: Whether it looks for every mention, so that passing one over is evidence against it.
    exhaustive: ClassVar[bool] = False
    #: Whether its vetoes are only doubts, to be weighed. Otherwise one overturns a sure label.
    soft_vetoes: ClassVar[bool] = False
    #: Whether its CUIs come from another system. Those that the vocabulary lacks are then
    #: counted and reported, where otherwise they are an error.
    foreign_ids: ClassVar[bool] = False
    #: Whether its votes are matches of the vocabulary's names, on which the sources have a say.
    matches_names: ClassVar[bool] = False
    #: If set, cached votes are keyed on this and not on the code, so they outlive upgrades.
    version: ClassVar[str | None] = None

    def using(self, vocabulary: Vocabulary) -> Self:
        """Give the LF its vocabulary, as a project does, and return it."""
        self.__dict__["vocabulary"] = vocabulary
        return self

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The project's vocabulary, which `using` puts here."""
        raise LabelingError(f"{self.name} needs a vocabulary: call it as `lf.using(vocabulary)`.")

    @property
    def uses_gold(self) -> Sequence[Path]:
        """The gold annotations that it learns from. With any, results are not label-free."""
        return ()

    def expand(self) -> Sequence["LabelingFunction"]:
        """Return the voters that this entry of the config stands for: usually just itself."""
        return [self]

    def missing(self) -> list[str]:
        """Say what it needs and this machine lacks, such as a program, each with the fix."""
        return []

    def label(self, doc: Document) -> Iterable[Vote] | None:
        """Return the votes on a document, or None to say that the LF did not run on it."""
        raise NotImplementedError(f"{type(self).__name__} must define `label` or `label_batch`")

    def label_batch(self, docs: Sequence[Document]) -> Ballots:
        """Return what `label` would for each document. Override it to share work among them."""
        return map(self.label, docs)

    def __call__(self, doc: Document | str) -> list[Vote]:
        """Return the votes on a document or a string, for a unit test."""
        (votes,) = self.label_batch([Document("text", doc) if isinstance(doc, str) else doc])
        return list(votes or ())


class Judge(LabelingFunction):
    """An LF that reads other LFs' candidates. A subclass defines `review` or `review_batch`.

    Parameters
    ----------
    reads
        The LFs whose candidates it sees; by default, all that propose any. A judge that names
        them may also propose candidates of its own.
    """

    reads: tuple[str, ...] = ()

    #: Whether it may change its candidates, or their list. If not, it shares them, which is faster.
    alters_candidates: ClassVar[bool] = True

    def among(self, name_matchers: Iterable[str]) -> Self:
        """Say which of the LFs that it reads declare `matches_names`, as a project does."""
        self.__dict__["name_matchers"] = frozenset(name_matchers)
        return self

    @cached_property
    def name_matchers(self) -> frozenset[str]:
        """The LFs that `among` named."""
        return frozenset()

    def review(self, doc: Document, candidates: Sequence[Candidate]) -> Iterable[Vote] | None:
        """Return the votes on a document's candidates, which come in text order."""
        raise NotImplementedError(f"{type(self).__name__} must define `review` or `review_batch`")

    def review_batch(
        self, docs: Sequence[Document], candidates: Sequence[Sequence[Candidate]]
    ) -> Ballots:
        """Return what `review` would for each document. Override it to share work among them."""
        return map(self.review, docs, candidates)

    def __call__(self, candidate: Candidate) -> list[Vote]:  # type: ignore[override]
        """Return the votes on one candidate, for a unit test."""
        (votes,) = self.review_batch([candidate.doc], [[candidate]])
        return list(votes or ())


class Example(NamedTuple):
    """A document with the candidates that a fitted LF's teachers proposed in it."""

    doc: Document
    candidates: Sequence[Candidate]


class Fitted(LabelingFunction):
    """An LF that learns before it votes. To make it a judge, inherit from `Judge` too.

    What it learns is frozen with the label model, so predicting never refits it.

    Parameters
    ----------
    learns_from
        The LFs that teach it. Editing any other LF does not retrain it, and the label model
        knows that it depends on these. Of a class's default names, those not in the config
        are passed over.
    """

    learns_from: tuple[str, ...] = ()

    def fit(self, examples: Sequence[Example], folder: Path) -> None:
        """Learn from a bounded sample of the corpus, and store the result in `folder`.

        Store no pickle and no readable note text: the folder travels with the label model.
        """
        raise NotImplementedError(f"{type(self).__name__} must define `fit`")

    def fitted(self, folder: Path) -> Self:
        """Return a fresh copy that votes with what `fit` stored in `folder`."""
        copy = self.model_construct(self.model_fields_set, **settings_of(self))
        copy.__dict__["_state"] = folder
        return copy.using(self.vocabulary)

    @property
    def state(self) -> Path:
        """The folder that `fit` filled."""
        if "_state" not in self.__dict__:
            raise LabelingError(f"{self.name} has not been fitted. Run `weaklink fit-label-model`.")
        return self.__dict__["_state"]


def settings_of(lf: LabelingFunction) -> Mapping[str, object]:
    """Return an LF's settings, without the resources that it has loaded."""
    return {name: getattr(lf, name) for name in type(lf).model_fields}
