"""The benchmarks' texts, names and queries, made from the folder that `WEAKLINK_DATA` names."""

import gzip
import json
import os
import random
import shutil
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import weaklink
from weaklink.files.store import atomic_folder
from weaklink.files.text import create_text

#: Holds the peers, their indexes and these inputs between runs. Git ignores it.
KEPT = Path(__file__).with_name(".peers")

_KINDS = {
    "abstracts": ["pubmed-abstracts.jsonl.gz"],
    "notes": ["mtsamples.csv.gz", "e3c-cases.jsonl.gz"],
}
_HELD_FOR_TRAINING = 500  # of each kind's documents; none of them is timed


def data() -> Path:
    """Return the folder of real corpora and vocabularies."""
    if not os.environ.get("WEAKLINK_DATA"):
        raise SystemExit("Set WEAKLINK_DATA to the folder with `unlabeled` and `vocabularies`.")
    return Path(os.environ["WEAKLINK_DATA"]).resolve()


def rrf() -> Path:
    """Return the vocabulary, unpacked as the peers need it."""
    if not (folder := KEPT / "inputs" / "mesh-rrf").exists():
        with atomic_folder(folder) as scratch:
            for file in (data() / "vocabularies" / "mesh-rrf").glob("*.gz"):
                with gzip.open(file) as packed, (scratch / file.stem).open("wb") as plain:
                    shutil.copyfileobj(packed, plain)
    return folder


@cache
def _distinct(kind: str) -> list[str]:
    """Return the texts of one kind without repeats, in a fixed random order."""
    found = []
    for name in _KINDS[kind]:
        options = weaklink.CorpusOptions(text_column="transcription" if ".csv" in name else "text")
        found += [doc.text for doc in weaklink.read_corpus(data() / "unlabeled" / name, options)]
    texts = list(dict.fromkeys(found))
    random.Random(0).shuffle(texts)
    return texts


def _new_texts(kind: str, words: int) -> Iterator[str]:
    if kind == "mixed":
        texts = [text for own in _KINDS for text in _distinct(own)[_HELD_FOR_TRAINING:]]
        random.Random(0).shuffle(texts)
    else:
        texts = _distinct(kind)[_HELD_FOR_TRAINING:]
    for text in texts:
        yield text
        if (words := words - len(text.split())) <= 0:
            return


def _stored(name: str, texts: Iterable[str]) -> Path:
    if not (path := KEPT / "inputs" / f"{name}.jsonl").exists():
        with create_text(path) as file:
            for number, text in enumerate(texts):
                file.write(json.dumps({"id": f"{name}-{number}", "text": text}) + "\n")
    return path


def training() -> Path:
    """Return the abstracts and notes on which every system that learns is fitted."""
    texts = (text for kind in _KINDS for text in _distinct(kind)[:_HELD_FOR_TRAINING])
    return _stored("training", texts)


def new_text(kind: str, words: int) -> Path:
    """Return about so many words of `abstracts`, `notes` or both `mixed`. No document repeats."""
    return _stored(f"{kind}-{words}", _new_texts(kind, words))


def one_note(characters: int) -> Path:
    """Return one document of this length, made of as many notes as that takes."""

    def joined() -> Iterator[str]:
        yield "\n\n".join(_new_texts("notes", characters))[:characters]

    return _stored(f"note-{characters}", joined())


def texts_of(path: Path) -> list[str]:
    """Return the texts of one of these files."""
    return [doc.text for doc in weaklink.read_corpus(path)]


def count_words(path: Path, skip: int = 0) -> int:
    """Count what white space separates, in the documents after the first `skip`."""
    return sum(len(text.split()) for text in texts_of(path)[skip:])


def names() -> Path:
    """Return the vocabulary's distinct names, in lower case."""

    def distinct() -> Iterator[str]:
        with (rrf() / "MRCONSO.RRF").open(encoding="utf-8") as lines:
            yield from sorted({line.split("|")[14].lower() for line in lines})

    return _stored("names", distinct())


def queries(kind: str, count: int) -> Path:
    """Return distinct queries: `windows` of one to five words of text, or `misspelled` names."""

    def drawn() -> Iterator[str]:
        rng, found = random.Random(0), dict[str, None]()
        source = new_text("mixed", 100_000) if kind == "windows" else names()
        texts = [text.lower() for text in texts_of(source)]
        while len(found) < count:
            text = rng.choice(texts)
            if kind == "windows":
                first = rng.randrange(len(words := text.split()))
                found[" ".join(words[first : first + rng.randint(1, 5)])] = None
            else:
                at = rng.randrange(len(text))
                found[text[:at] + rng.choice("aeinorst") + text[at + 1 :]] = None
        yield from found

    return _stored(f"{kind}-{count}", drawn())
