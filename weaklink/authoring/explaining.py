"""`explain`: how each vote moved each probability."""

import logging

from weaklink.errors import ConfigError, shown_id
from weaklink.project.config import CONFIG_NAME
from weaklink.project.fitting import fit_label_model
from weaklink.project.project import Project, ProjectLike
from weaklink.reports.gold import open_gold
from weaklink.reports.labeled import Labeled, Shelf
from weaklink.reports.verdicts import Explainer, Verdict
from weaklink.text.document import Document

logger = logging.getLogger(__name__)


def explain(
    text: str | Document | None = None,
    project: ProjectLike = CONFIG_NAME,
    *,
    doc_id: str | None = None,
) -> list[Verdict]:
    """Return each candidate in a text, with every LF's vote and the steps to its probability.

    In place of a text, `doc_id` names a document of the corpus or of `evaluation.gold`.
    """
    if (text is None) == (doc_id is None):
        raise ConfigError("give either a text to explain or a document's id, with --doc.")
    project = Project.open(project)
    with project.writing():
        fit = fit_label_model(project)
        for note in fit.notes:
            logger.warning("%s", note)
        if doc_id is not None and doc_id in fit.project.corpus.entries:
            return Explainer(next(Shelf.of(fit).only([doc_id]))).verdicts(doc_id)
        doc = Document("text", text) if isinstance(text, str) else text
        doc = doc or _gold_document(fit.project, doc_id)
        labeled = Labeled(fit.model, fit.project.graph.votes([doc], fit.states))
        return Explainer(labeled).verdicts(doc.id)


def _gold_document(project: Project, doc_id: str | None) -> Document:
    gold = open_gold(project, None)
    for doc in gold.outside if gold else ():
        if doc.id == doc_id:
            return doc
    example = next(iter(project.corpus.entries))
    raise ConfigError(
        f"there is no document {doc_id!r}. The corpus's ids look like {shown_id(example)}."
    )
