"""Score the negation rules on the gold spans of a corpus in the SemEval-2015 layout, and time them.

python benchmarks/negation.py $WEAKLINK_DATA/clinical/ctakes-notes
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from weaklink import Document, Mention
from weaklink.assertion import assess
from weaklink.corpus import read_annotations
from weaklink.evaluation import Counts

ROUNDS = 200


def annotated(folder: Path) -> Iterator[tuple[Document, list[Mention]]]:
    """Yield each note with its gold mentions."""
    gold = read_annotations(folder)
    for name, text in gold.texts.items():
        yield Document(name, text), [mention for mention in gold.mentions if mention.doc_id == name]


def score(folder: Path) -> Counts:
    """Compare the rules with the gold."""
    counts = Counter(
        (bool(mention.attributes.negated), found.negated)
        for doc, mentions in annotated(folder)
        for mention, found in zip(mentions, assess(doc, [m.spans for m in mentions]), strict=True)
    )
    return Counts(counts[True, True], counts[False, True], counts[True, False])


def words_per_second(folder: Path) -> float:
    """Time the rules with their sentence and section finding, on notes that are tokenised."""
    notes = [(doc, [mention.spans for mention in mentions]) for doc, mentions in annotated(folder)]
    copies = [(Document(doc.id, doc.text), spans) for doc, spans in notes * ROUNDS]
    words = sum(len(doc.text.split()) for doc, _ in copies if doc.token_arrays)
    started = time.process_time()
    for doc, spans in copies:
        assess(doc, spans)
    return words / (time.process_time() - started)


if __name__ == "__main__":
    result = score(Path(sys.argv[1]))
    print(f"negation F1 {result.f1:.1%} (tp {result.tp}, fp {result.fp}, fn {result.fn})")
    print(f"{words_per_second(Path(sys.argv[1])):,.0f} words a second")
