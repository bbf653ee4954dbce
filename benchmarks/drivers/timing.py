"""What the drivers share. Each runs in its system's own environment, and prints one JSON line."""

import gc
import hashlib
import json
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

THRESHOLDS = (0.7, 0.5)


def read_texts(path: str) -> list[str]:
    """Return the `text` of each line of a JSON Lines file."""
    with Path(path).open(encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def _start_clock() -> float:
    gc.collect()  # or a collection that loading has made due would fall on the work
    return time.process_time()


def timed(work: Callable[[], int]) -> None:
    """Print the CPU seconds that `work` takes, and the count of results that it returns."""
    started = _start_clock()
    found = work()
    print(json.dumps({"seconds": time.process_time() - started, "found": found}))


def time_texts(count: Callable[[str], int], path: str) -> None:
    """Time a system on each text but the first, on which it may finish loading."""
    first, *rest = read_texts(path)
    count(first)
    timed(lambda: sum(map(count, rest)))


def time_searches(
    search: Callable[[list[str], float], list[list[str]]], files: Iterable[str]
) -> None:
    """Time each file of queries at each threshold, and hash the results for comparison."""
    search(["a query to finish loading on"], THRESHOLDS[0])
    runs = []
    for queries in map(read_texts, files):
        for threshold in THRESHOLDS:
            started = _start_clock()
            found = search(queries, threshold)
            seconds = time.process_time() - started
            results = hashlib.sha256(json.dumps([*map(sorted, found)]).encode()).hexdigest()
            runs.append({"seconds": seconds, "found": sum(map(len, found)), "results": results})
            del found  # or freeing it would count against the next search
    print(json.dumps({"runs": runs}))


def dispatch(commands: Iterable[Callable[..., None]]) -> None:
    """Call the function that the first argument names, with the other arguments."""
    {command.__name__: command for command in commands}[sys.argv[1]](*sys.argv[2:])
