"""The models that predict by running LFs: the label model, its baselines, and one LF alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import pyarrow.compute as pc

from weaklink.errors import ConfigError
from weaklink.label_model.combiner import Combiner, MajorityVote, Union
from weaklink.label_model.evidence import Voter
from weaklink.label_model.labels import to_mentions
from weaklink.labeling.function import Fitted
from weaklink.labeling.graph import Graph, States
from weaklink.project.finishing import describe_labels
from weaklink.project.fit import RECORD, Fit
from weaklink.project.project import Project
from weaklink.project.trained import is_end_model, open_trained
from weaklink.text.claims import Mention, mentions_from
from weaklink.text.document import Document

BASELINES: dict[str, type[Combiner]] = {"majority-vote": MajorityVote, "union": Union}


class Predictor(Protocol):
    """Anything that `--model` can name."""

    @property
    def notes(self) -> Sequence[str]:
        """What a reader of its results should know, such as that gold labels were used."""

    def predict(self, docs: Sequence[Document], *, rejected: bool = False) -> list[list[Mention]]:
        """Return each document's accepted mentions, and the other candidates if `rejected`.

        With `rejected`, all come with their context, which depends on which of them are accepted.
        """


class CombinedLFs:
    """All of a project's LFs, and a way to combine their votes."""

    def __init__(
        self, graph: Graph, states: States, combiner: Combiner, notes: Sequence[str]
    ) -> None:
        self.graph, self.states, self.combiner, self.notes = graph, states, combiner, notes

    def predict(self, docs: Sequence[Document], *, rejected: bool = False) -> list[list[Mention]]:
        """Run the LFs and combine their votes."""
        labels = self.combiner.label(self.graph.votes(docs, self.states))
        if rejected:
            return describe_labels(docs, labels, self.graph.vocabulary)
        return to_mentions(labels.filter(pc.field("accepted")), [doc.id for doc in docs])


class SingleLF:
    """One LF's proposals as they are, with its scores for probabilities."""

    notes: Sequence[str] = ()

    def __init__(self, graph: Graph, states: States, name: str) -> None:
        self.graph, self.states, self.name = graph, states, name

    def predict(self, docs: Sequence[Document], *, rejected: bool = False) -> list[list[Mention]]:
        """Run the LF, and those that it reads."""
        votes = self.graph.cast(docs, self.states, [self.name])[self.name]
        return [
            mentions_from(
                [
                    (doc.id, spans, cui, score, kind, attributes)
                    for spans, cui, veto, score, kind, attributes, _ in cast or ()
                    if cui and not veto
                ]
            )
            for doc, cast in zip(docs, votes, strict=True)
        ]


def open_predictor(project: Project, name: str) -> Predictor:
    """Return the model that `--model NAME` stands for."""
    if name == "label-model":
        fit = Fit(project)
        fit.require_current()
        return CombinedLFs(project.graph, fit.states, fit.model, fit.disclosures)
    if name in BASELINES:
        graph = project.graph
        voters = [Voter.of(node) for node in graph.nodes.values()]
        combiner = BASELINES[name](voters, project.vocabulary)
        return CombinedLFs(graph, _states(project, graph, list(graph.nodes)), combiner, ())
    if name.startswith("lf:"):
        lf = name.removeprefix("lf:")
        graph = project.graph_of(lf)
        if lf not in graph.nodes:
            raise ConfigError(f"the project has no LF `{lf}`. It has: {', '.join(graph.nodes)}.")
        return SingleLF(graph, _states(project, graph, [lf]), lf)
    if is_end_model(project, name):
        return open_trained(project, name)
    raise ConfigError(
        f"there is no model `{name}`. Use label-model, majority-vote, union, lf:NAME, or a "
        "trained end model: logreg, mlp, cnn, linker or a name under `end_models`. "
        "A model's folder from elsewhere loads in Python, with `weaklink.load_model`."
    )


def stored_records(project: Project, name: str, predictor: Predictor) -> list[Path]:
    """Return the records of what a model has learned. A worker that sees them has the model."""
    if not isinstance(predictor, CombinedLFs | SingleLF):
        return sorted(project.model_folder(name).glob("*.json"))
    is_fitted = predictor.states or name == "label-model"
    return [project.label_model_folder / RECORD] if is_fitted else []


def _states(project: Project, graph: Graph, names: list[str]) -> States:
    """Return the frozen state of the fitted LFs, if any of these LFs needs one."""
    if not any(isinstance(node.lf, Fitted) for node in graph.upstream(names)):
        return {}
    fit = Fit(project)
    fit.require_current()
    return fit.states
