"""The format of the package's own word lists: comma-separated phrases under `[labels]`."""

from collections.abc import Iterator
from pathlib import Path


def labelled_phrases(path: Path) -> Iterator[tuple[str, str]]:
    """Yield each phrase of a list, with the label that it stands under."""
    label = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif line and not line.startswith("#"):
            yield from ((phrase, label) for phrase in line.split(", "))
