"""The vocabulary's names as training material."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weaklink.end_models.examples import LIKELY, Example, Label
from weaklink.vocabulary.vocabulary import Vocabulary

_MOST_CHARACTERS = 60


def best_known(vocabulary: Vocabulary, count: int) -> list[str]:
    """Return the concepts with the most names, which tend to be the commonest."""
    concepts = vocabulary.concepts.select(["cui", "selected", "name_count"])
    ranked = concepts.filter(concepts["selected"]).sort_by([("name_count", "descending")])
    return ranked["cui"][:count].to_pylist()


def names_of(vocabulary: Vocabulary, cuis: Collection[str]) -> list[tuple[str, str]]:
    """Return these concepts' (name, CUI) pairs, less acronyms, as most have other senses."""
    table = vocabulary.lexicon.table
    table = table.filter(pc.is_in(table["cui"], pa.array(list(cuis), pa.string())))
    pairs = zip(table["text"].to_pylist(), table["cui"].to_pylist(), strict=True)
    kept = {
        (_in_running_text(name), cui): None
        for name, cui in pairs
        if 3 < len(name) <= _MOST_CHARACTERS and not (name.isupper() and " " not in name)
    }
    return list(kept)


def in_prose(names: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Leave out catalogue forms such as "Failure, Renal"."""
    return [(name, cui) for name, cui in names if ", " not in name]


def _in_running_text(name: str) -> str:
    """Lower the capitals that only a heading would have.

    >>> _in_running_text("Hepatitis B Infection"), _in_running_text("HIV ENTEROPATHY")
    ('hepatitis B infection', 'hiv enteropathy')
    """
    if name.isupper():
        return name.lower()
    return " ".join(w.lower() if len(w) > 1 and w.istitle() else w for w in name.split())


def with_names(
    examples: Sequence[Example],
    names: Sequence[tuple[str, str]],
    count: int,
    rng: np.random.Generator,
    shares: np.ndarray | None = None,
) -> list[Example]:
    """Make up `count` sentences: real ones, with each mention swapped for a random (name, CUI).

    In these, nothing but a name tells of its concept. `shares` are the names' chances.
    """
    hosts = [example for example in examples if example.has_mention]
    if not (names and hosts):
        return []
    chosen = [hosts[at] for at in rng.integers(len(hosts), size=count).tolist()]
    drawn = rng.choice(len(names), sum(len(host.labels) for host in chosen), p=shares)
    supply = (names[at] for at in drawn.tolist())
    return [_swapped(host, supply) for host in chosen]


def _swapped(example: Example, names: Iterator[tuple[str, str]]) -> Example:
    """Put names in the place of a sentence's likely mentions.

    >>> _swapped(Example("Has gout.", [Label(4, 8, "gout", 0.9)]), iter([("flu", "C0021400")])).text
    'Has flu.'
    """
    text, labels, done = "", [], 0
    for label in sorted(example.labels, key=lambda label: (label.start, -label.end)):
        if label.start >= done and label.probability >= LIKELY:
            name, cui = next(names)
            text += example.text[done : label.start]
            labels.append(Label(len(text), len(text) + len(name), cui, 1.0))
            text, done = text + name, label.end
        elif label.start >= done and not _is_swapped(label, example.labels):
            shift = len(text) - done
            labels.append(label._replace(start=label.start + shift, end=label.end + shift))
    return Example(text + example.text[done:], labels, example.gold)


def _is_swapped(label: Label, labels: Sequence[Label]) -> bool:
    return any(
        other.probability >= LIKELY and other.start < label.end and label.start < other.end
        for other in labels
    )
