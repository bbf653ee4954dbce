"""weaklink through its Python interface."""

import json

import numpy as np
import psutil
from timing import dispatch, read_texts, time_searches, timed

import weaklink


def annotate(project: str, model: str, texts: str) -> None:
    """Time `annotate` on each text but the first, on which the model loads."""
    docs = (weaklink.Document(str(at), text) for at, text in enumerate(read_texts(texts)))
    first, *rest = docs
    list(weaklink.annotate([first], model, project))
    timed(lambda: sum(len(found) for _, found in weaklink.annotate(rest, model, project)))


def worker_memory(project: str, texts: str) -> None:
    """Predict with two workers, and print the most memory that one shares with no other process."""
    most = 0
    for number, _ in enumerate(weaklink.annotate(texts, "label-model", project, workers=2)):
        if number % 100 == 0:
            workers = psutil.Process().children()
            most = max(most, *(worker.memory_full_info().uss for worker in workers))
    print(json.dumps({"unshared": most}))


def search(names: str, *queries: str) -> None:
    """Index the names, and time each file of queries up to its lists of strings."""
    from weaklink.matching.simstring import SimStringIndex

    strings = np.array(read_texts(names), object)
    index = SimStringIndex.build(strings.tolist())

    def find(batch: list[str], threshold: float) -> list[list[str]]:
        matches = index.search(batch, threshold)
        bounds = np.searchsorted(matches.query, np.arange(1, len(batch)))
        return [own.tolist() for own in np.split(strings[matches.string], bounds)]

    time_searches(find, queries)


def compile_vocabulary(rrf: str, types: str = "all") -> None:
    """Compile a vocabulary with its exact and its SimString index."""
    timed(lambda: len(weaklink.Vocabulary.load(rrf, types=types).lexicon.simstring))


if __name__ == "__main__":
    dispatch([annotate, worker_memory, search, compile_vocabulary])
