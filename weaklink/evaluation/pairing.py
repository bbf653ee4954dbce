"""Pairing predictions with the gold's documents, and noticing when they do not belong together."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from weaklink.corpus.offsets import cuts_a_word
from weaklink.errors import ConfigError, shown_id
from weaklink.plurals import counted
from weaklink.text.claims import Mention

_EXTENSION = re.compile(r"\.te?xt(\.gz)?$")
_SUSPICIOUS_SHARE = 0.25


def pair_ids(gold: Collection[str], predicted: Collection[str]) -> dict[str, str]:
    """Map each predicted document's id to the gold's id for it, where it has one.

    Ids pair if they are equal, or else if one is the other under more folders, whatever their
    case and their ".txt" or ".text".

    >>> pair_ids(["a", "dev/b"], ["notes/a.txt", "b", "train/b"])
    {'notes/a.txt': 'a', 'b': 'dev/b'}
    """
    pairs = {name: name for name in predicted if name in gold}
    whole, under_more = defaultdict(list), defaultdict(list)
    for name in gold:
        if name not in pairs:
            *shorter, full = _endings(name)
            whole[full].append(name)
            for ending in shorter:
                under_more[ending].append(name)
    taken = set(pairs)
    for name in (name for name in predicted if name not in gold):
        endings = _endings(name)
        fits = [g for e in endings for g in whole.get(e, ())] + under_more.get(endings[-1], [])
        if len(fits) > 1 or taken.intersection(fits):
            problem = (
                f"The id {shown_id(name)} does not pair with one gold document: "
                "several share its name."
            )
            raise ConfigError(f"{problem} Predict on the same folder that holds the gold.")
        if fits:
            pairs[name] = fits[0]
            taken.add(fits[0])
    return pairs


def offset_warnings(texts: Mapping[str, str], predicted: Sequence[Mention]) -> Iterator[str]:
    """Warn of predictions that seem to have been made on other text than the gold's."""
    placed = [(text, m.spans) for m in predicted if m.spans and (text := texts.get(m.doc_id))]
    fix = "Check that they were made on the gold's own text, with the same line ends."
    if past := sum(spans[-1][1] > len(text) for text, spans in placed):
        yield f"Offsets run past the end of the text in {counted(past, 'prediction')}. {fix}"
    cut = sum(cuts_a_word(text, spans) for text, spans in placed)
    if cut > _SUSPICIOUS_SHARE * len(placed):
        share = f"{cut:,} of {counted(len(placed), 'prediction')}"
        yield f"Offsets fall inside a word in {share}. {fix}"


def _endings(name: str) -> list[str]:
    """Return a document's name under none of its folders, under one, and so on.

    >>> _endings("Dev/ward/a.txt")
    ['a', 'ward/a', 'dev/ward/a']
    """
    parts = _EXTENSION.sub("", name.lower()).replace("\\", "/").split("/")
    return ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]
