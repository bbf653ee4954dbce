"""Which wordings a classifier should learn by heart, and how often."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from weaklink.end_models.examples import Example
from weaklink.end_models.features import Sentences
from weaklink.end_models.terms import SENSE, WORDING, Glossary

#: A text and its CUI.
Pair = tuple[str, str]

_SHARE_UNCOVERED = 0.2
_SELDOM = 0.25


def passed_over(
    texts: Sequence[str], glossary: Glossary, cuis: Sequence[str], pieces: Iterable[list[Example]]
) -> set[str]:
    """Return the texts whose uses the labels seldom give the glossary's sense, one of `cuis`.

    One stray label of "has" or "good condition" must not make a name of it.
    """
    sums: defaultdict[int, float] = defaultdict(lambda: 2 * _SELDOM)  # the benefit of the doubt
    uses: Counter[int] = Counter()
    for piece in pieces:
        terms = glossary.terms(Sentences.of_examples(piece))
        is_covered = (terms.hashes[:, SENSE] > 0) & (terms.hashes[:, SENSE] <= len(cuis))
        columns = (column[is_covered].tolist() for column in (terms.owners, terms.hashes))
        for sentence, hashes in zip(*columns, strict=True):
            cui, labels = cuis[hashes[SENSE] - 1], piece[sentence].labels
            sums[hashes[WORDING]] += max((a.probability for a in labels if a.cui == cui), default=0)
            uses[hashes[WORDING]] += 1
    own = Sentences.of_texts(texts)
    keys = own.bags(own.bounds[:-1], own.bounds[1:]).tolist()
    return {text for text, key in zip(texts, keys, strict=True) if sums[key] < _SELDOM * uses[key]}


def shares_of(
    wordings: Mapping[Pair, int], names: Sequence[Pair], uncovered: Sequence[Pair]
) -> dict[Pair, float]:
    """Say how often each (text, CUI) goes into a made-up sentence.

    Rare concepts get nearly as many as common ones, and short or much used texts the most.
    """
    weights: dict[Pair, float] = {pair: len(pair[0].split()) ** -2 for pair in names}
    weights |= {pair: 1 + n**0.5 for pair, n in wordings.items() if not pair[0].isupper()}
    totals: defaultdict[str, float] = defaultdict(float)
    for (_, cui), weight in weights.items():
        totals[cui] += weight
    shares = {pair: weight / totals[pair[1]] ** 0.5 for pair, weight in weights.items()}
    others = {pair: len(pair[0].split()) ** -2 for pair in uncovered}
    scale = _SHARE_UNCOVERED * sum(shares.values()) / (sum(others.values()) or 1)
    return shares | {pair: weight * scale for pair, weight in others.items() if scale}
