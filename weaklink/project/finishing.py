"""What is done to any model's mentions: their type and clinical context, and their spans' form."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pyarrow as pa

from weaklink.assertion import assess
from weaklink.corpus import detect_format, prefers_fragments
from weaklink.label_model.labels import to_mentions
from weaklink.project.config import Config
from weaklink.text.claims import (
    CUI_LESS,
    NOT_ASSESSED,
    Attributes,
    Fragments,
    Mention,
    covering,
    mentions_from,
)
from weaklink.text.document import Document
from weaklink.vocabulary.vocabulary import Vocabulary


def describe_labels(
    docs: Sequence[Document], labels: pa.Table, vocabulary: Vocabulary
) -> list[list[Mention]]:
    """Return each document's rows of a table of labels, accepted or not, as described mentions."""
    accepted: dict[str, list[bool]] = {doc.id: [] for doc in docs}
    for doc_id, flag in zip(
        *labels.select(["doc_id", "accepted"]).to_pydict().values(), strict=True
    ):
        accepted[doc_id].append(flag)
    pairs = zip(docs, to_mentions(labels, [doc.id for doc in docs]), strict=True)
    return [describe(doc, mentions, vocabulary, accepted[doc.id]) for doc, mentions in pairs]


def describe(
    doc: Document,
    mentions: Sequence[Mention],
    vocabulary: Vocabulary,
    accepted: Sequence[bool] | None = None,
) -> list[Mention]:
    """Fill in each mention's semantic type, and by rule the attributes that it still lacks."""
    if not mentions:
        return []
    doc_ids, spans, cuis, probabilities, kinds, given = zip(*mentions, strict=True)
    attributes, types = assess(doc, spans, accepted), [*map(vocabulary.semantic_type, cuis)]
    if given.count(NOT_ASSESSED) < len(given):
        attributes = [*map(_filled_in, given, attributes)]
    if any(kinds):
        types = [known or kind for known, kind in zip(types, kinds, strict=True)]
    return mentions_from(zip(doc_ids, spans, cuis, probabilities, types, attributes, strict=True))


def _filled_in(given: Attributes, ruled: Attributes) -> Attributes:
    return ruled._replace(**{name: own for name, own in given._asdict().items() if own is not None})


def span_form(config: Config) -> str:
    """Return how the project writes a discontinuous mention."""
    if config.discontinuous != "auto":
        return config.discontinuous
    present: list[Path] = [path for path in config.corpus.paths if path.exists()][:1]
    if present and prefers_fragments(present, config.corpus):
        return "fragments"
    composite = present and detect_format(present[0], config.corpus) in ("pubtator", "bioc")
    return "composite" if composite else "covering"


def reshape(mentions: Sequence[Mention], form: str) -> Sequence[Mention]:
    """Write discontinuous mentions as `fragments`, by their `covering` span, or as a `composite`.

    >>> both = [Mention("d", ((0, 6), (19, 25)), "breast"), Mention("d", ((11, 25),), "ovarian")]
    >>> [m.spans for m in reshape(both, "covering")], [m.spans for m in reshape(both, "composite")]
    ([((0, 25),), ((11, 25),)], [((0, 25),), ((0, 25),)])
    """
    if form == "fragments" or all(len(mention.spans) < 2 for mention in mentions):
        return mentions
    widened: dict[Fragments, Fragments] = {}
    if form == "composite":
        for group in _overlapping(mention for mention in mentions if mention.spans):
            if any(len(mention.spans) > 1 for mention in group):
                whole = ((group[0].spans[0][0], max(m.spans[-1][1] for m in group)),)
                widened |= {mention.spans: whole for mention in group}
    reshaped = [m._replace(spans=widened.get(m.spans) or covering(m.spans)) for m in mentions]
    return _likeliest(reshaped, lambda mention: (mention.spans, mention.cui))


def _overlapping(mentions: Iterable[Mention]) -> list[list[Mention]]:
    groups: list[list[Mention]] = []
    reached = 0
    for mention in sorted(mentions, key=lambda mention: mention.spans[0][0]):
        if mention.spans[0][0] >= reached:
            groups.append([])
        groups[-1].append(mention)
        reached = max(reached, mention.spans[-1][1])
    return groups


def by_document(mentions: Sequence[Mention]) -> list[Mention]:
    """Reduce mentions to one a CUI and context, so that "denies X" stays apart from "has X"."""
    linked = (mention for mention in mentions if mention.cui != CUI_LESS)
    spanless = [
        m._replace(spans=(), attributes=m.attributes._replace(section=None)) for m in linked
    ]
    return _likeliest(spanless, lambda mention: (mention.cui, mention.attributes))


def _likeliest(mentions: Iterable[Mention], key: Callable[[Mention], object]) -> list[Mention]:
    kept: dict[object, Mention] = {}
    for mention in mentions:
        if mention.probability > kept.setdefault(key(mention), mention).probability:
            kept[key(mention)] = mention
    return list(kept.values())
