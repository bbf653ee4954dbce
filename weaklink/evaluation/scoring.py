"""`evaluate`: from gold and predictions in any format to scores."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from weaklink.corpus import Annotations, CorpusOptions, read_annotations
from weaklink.corpus.detection import Paths, as_paths
from weaklink.errors import ConfigError, InputError, shown_id
from weaklink.evaluation import semantic_types
from weaklink.evaluation.pairing import offset_warnings, pair_ids
from weaklink.evaluation.protocols import PROTOCOLS, Protocol
from weaklink.evaluation.scores import Counts, Scores, bootstrap_intervals
from weaklink.evaluation.semantic_types import Fold
from weaklink.plurals import counted
from weaklink.text.claims import CUI_LESS, Mention, bare_cui

#: For each document, its gold and its predictions.
_Sides = list[tuple[list[Mention], list[Mention]]]


def evaluate(
    gold: Paths,
    predictions: Path | str | Iterable[Mention],
    *,
    protocol: str | None = None,
    gold_types: Collection[str] = (),
    cuis: Collection[str] | None = None,
    same_as: Mapping[str, str] | None = None,
    options: CorpusOptions | None = None,
    types: bool = False,
    by_type: bool = False,
    bootstrap: int = 0,
    seed: int = 0,
) -> Scores:
    """Score predictions against gold. Every prediction counts, whatever its probability.

    Parameters
    ----------
    gold
        One or more files or folders of annotations.
    predictions
        A file or folder of annotations, or the mentions themselves.
    protocol
        "semeval" or "pubtator". By default, the first for pipe files and the second for others.
    gold_types
        Score only gold of these classes, such as "Disease", and drop predictions of other ones.
    cuis
        Score only these concepts, on both sides.
    same_as
        Maps merged or synonymous ids to the one that stands for them, on both sides.
    options
        How to read the gold.
    types
        Also score spans with their semantic types.
    by_type
        Also break the scores down by type.
    bootstrap, seed
        How many times to resample the documents for 95% intervals, and from what seed.
    """
    if protocol not in (None, *PROTOCOLS):
        raise ConfigError(f"There is no protocol {protocol!r}. Use {' or '.join(PROTOCOLS)}.")
    if bootstrap < 0:
        raise ConfigError("`bootstrap` is a number of resamples, such as 1000, or 0 for none.")
    read = read_annotations(gold, options)
    protocol = protocol or ("semeval" if read.format == "pipe" else "pubtator")
    rules, fold = PROTOCOLS[protocol], semantic_types.folding_for(read.mentions)
    wanted = _of_types(gold, read.mentions, gold_types, fold)
    given, scored, warnings = _paired(gold, read, predictions, rules)
    if gold_types:
        given = semantic_types.without_other_types(given, gold_types, fold)
    if (types or by_type) and given:
        semantic_types.require_comparable(wanted, given)

    ids = _Ids(same_as, cuis, lower_case=protocol == "semeval")
    sides = _by_document(scored, ids.merged(wanted), ids.merged(given))
    spanned = [(ids.kept(rules.select(g)), ids.kept(rules.select(p))) for g, p in sides]
    sides = [(ids.kept(g), ids.kept(p)) for g, p in sides]
    counts = _count(sides, spanned, rules, fold if types or by_type else None)
    totals = {name: Counts.total(each) for name, each in counts.items()}
    if not any(total.tp + total.fn for total in totals.values()):
        problem = "no gold mention is left to score. Check that the gold has CUIs, and any filter."
        raise InputError(as_paths(gold)[0], problem)
    wider = semantic_types.wider_than_gold(_whole(sides, 0), _whole(sides, 1))
    return Scores(
        strict=totals["strict"],
        relaxed=totals["relaxed"],
        document=totals["document"],
        protocol=protocol,
        documents=len(sides),
        warnings=[*read.warnings, *warnings, *_zero_warnings(totals), *wider],
        semantic_type=totals.get("semantic_type"),
        by_type=_breakdown(sides, spanned, fold) if by_type else {},
        intervals={
            n: bootstrap_intervals(c, bootstrap, seed) for n, c in counts.items() if bootstrap
        },
    )


def read_gold(
    gold: Paths,
    *,
    gold_types: Collection[str] = (),
    cuis: Collection[str] | None = None,
    same_as: Mapping[str, str] | None = None,
    options: CorpusOptions | None = None,
) -> list[Mention]:
    """Return each gold mention once, unlinked ones too, under the filters of `evaluate`."""
    mentions, ids = read_annotations(gold, options).mentions, _Ids(same_as, cuis)
    wanted = _of_types(gold, mentions, gold_types, semantic_types.folding_for(mentions))
    return [*dict.fromkeys(ids.kept(ids.merged(wanted)))]


class _Ids:
    """Spells CUIs one way on both sides, and keeps the ones that are scored."""

    def __init__(
        self,
        same_as: Mapping[str, str] | None,
        cuis: Collection[str] | None,
        lower_case: bool = False,
    ) -> None:
        self._same_as, self._lower_case = same_as or {}, lower_case
        self._known: dict[str, str] = {}
        self._kept = None if cuis is None else {self._spelled(cui) for cui in cuis}

    def merged(self, mentions: Iterable[Mention]) -> list[Mention]:
        spelled = ((mention, self._spelled(mention.cui)) for mention in mentions)
        return [m if m.cui == cui else m._replace(cui=cui) for m, cui in spelled]

    def kept(self, mentions: list[Mention]) -> list[Mention]:
        return mentions if self._kept is None else [m for m in mentions if m.cui in self._kept]

    def _spelled(self, written: str) -> str:
        if written not in self._known:
            trail = [bare_cui(written)]
            while (cui := bare_cui(self._same_as.get(trail[-1], trail[-1]))) not in trail:
                trail.append(cui)
            cui = min(trail[trail.index(cui) :])  # the end of a chain, or the least of a cycle
            self._known[written] = cui.lower() if self._lower_case and cui != CUI_LESS else cui
        return self._known[written]


def _of_types(
    gold: Paths, mentions: list[Mention], gold_types: Collection[str], fold: Fold
) -> list[Mention]:
    for kind in gold_types:
        if not semantic_types.with_types(mentions, [kind], fold):
            present = sorted({each for m in mentions for each in fold(m.semantic_type)})
            known = f"Its types are: {', '.join(present[:30])}." if present else "It has no types."
            raise InputError(as_paths(gold)[0], f"no gold mention has the type {kind!r}. {known}")
    return semantic_types.with_types(mentions, gold_types, fold) if gold_types else mentions


def _paired(
    gold: Paths, read: Annotations, predictions: Path | str | Iterable[Mention], rules: Protocol
) -> tuple[list[Mention], set[str], list[str]]:
    """Return the predictions under the gold's ids, the documents to score, and any warnings."""
    if isinstance(predictions, str | Path):
        found = read_annotations(predictions)
    else:
        mentions = list(predictions)
        found = Annotations("", mentions, {mention.doc_id: "" for mention in mentions})
    pairs = pair_ids(read.texts, found.texts)
    if found.texts and read.texts and not pairs:
        examples = " and theirs like ".join(shown_id(next(iter(a.texts))) for a in (read, found))
        problem = f"the predictions share no document with this gold: its ids look like {examples}."
        raise InputError(as_paths(gold)[0], f"{problem} Predict on the gold's own documents.")
    renamed = ((mention, pairs.get(mention.doc_id, mention.doc_id)) for mention in found.mentions)
    given = [m if m.doc_id == name else m._replace(doc_id=name) for m, name in renamed]
    warnings = [*found.warnings, *offset_warnings(read.texts, given)]

    predicted = {mention.doc_id for mention in given}
    if rules.skips_documents_without_gold:
        scored = {mention.doc_id for mention in read.mentions}
        strays, fate = predicted - scored, "with no gold mention. SemEval's rules ignore them"
    else:
        scored = predicted | set(read.texts)
        strays, fate = predicted - set(read.texts), "not in the gold. They all count as wrong"
    if strays:
        warnings.append(f"There are predictions for {counted(len(strays), 'document')} {fate}.")
    missing = {mention.doc_id for mention in read.mentions} - set(pairs.values())
    if given and len(missing) * 4 > len(read.texts):
        share = f"{len(missing):,} of the gold's {counted(len(read.texts), 'document')}"
        warnings.append(f"There is no prediction for {share}. The mentions there count as missed.")
    return given, scored, warnings


def _by_document(scored: set[str], gold: list[Mention], predicted: list[Mention]) -> _Sides:
    sides: defaultdict[str, tuple[list[Mention], list[Mention]]] = defaultdict(lambda: ([], []))
    for side, mentions in enumerate((gold, predicted)):
        for mention in mentions:
            sides[mention.doc_id][side].append(mention)
    return [sides[name] for name in sorted(scored)]


def _count(
    sides: _Sides, spanned: _Sides, rules: Protocol, fold: Fold | None
) -> dict[str, list[Counts]]:
    """Count each score in each document."""
    keys = [[{(m.spans, m.cui) for m in side} for side in both] for both in spanned]
    concepts = [[{m.cui for m in side} - {CUI_LESS} for side in both] for both in sides]
    counts = {
        "strict": [Counts.of_sets(*both) for both in keys],
        "relaxed": [rules.relaxed(*both) for both in keys],
        "document": [Counts.of_sets(*both) for both in concepts],
    }
    if fold:
        typed = ([semantic_types.typed_spans(side, fold) for side in both] for both in sides)
        counts["semantic_type"] = [Counts.of_sets(*both) for both in typed]
    return counts


def _whole(documents: _Sides, side: int) -> Sequence[Mention]:
    return [mention for both in documents for mention in both[side]]


def _breakdown(sides: _Sides, spanned: _Sides, fold: Fold) -> dict[str, dict[str, Counts]]:
    parts = {
        "strict": semantic_types.linking_by_type(_whole(spanned, 0), _whole(spanned, 1), fold),
        "semantic_type": semantic_types.typing_by_type(_whole(sides, 0), _whole(sides, 1), fold),
    }
    kinds = sorted({kind for part in parts.values() for kind in part})
    return {k: {name: part.get(k, Counts()) for name, part in parts.items()} for k in kinds}


def _zero_warnings(totals: Mapping[str, Counts]) -> Iterator[str]:
    """Explain a score of zero, which is more often a mismatch than a measurement."""
    strict, document = totals["strict"], totals["document"]
    if not (document.tp + document.fp + strict.tp + strict.fp):
        yield "There are no predictions to score."
    elif not (document.tp or strict.tp):
        yield "No predicted CUI is in its document's gold. Check that both use one vocabulary."
    elif not strict.tp + strict.fp:
        yield "The predictions have no spans, so only the document scores apply."
    elif not strict.tp + strict.fn:
        yield "The gold has no spans, so only the document scores apply."
    elif not strict.tp:
        yield "No predicted span is a gold one. Check that offsets start at 0 and exclude the end."
    if "semantic_type" in totals and not totals["semantic_type"].tp:
        yield "No span has the gold's type. Check that both sides name their types alike."
