"""Write a synthetic META folder with the shape of the UMLS, to measure how compiling scales.

    python benchmarks/synthetic_umls.py FOLDER --rows 10000000

The names mean nothing. Their words follow Zipf's law, a concept has about four names that share
words, some names repeat between sources, and some rows are suppressed or not in English.
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from weaklink.vocabulary.semantic_types import SEMANTIC_TYPES

SOURCES = "SNOMEDCT_US MSH NCBI MEDCIN NCI LNC RXNORM ICD10PCS MDR MTH OMIM GO FMA HPO"
ONSETS = "b c d f g h l m n p r s t v x z br ch cr gl ph pl pr st th tr"
RHYMES = "a e i o u y al an ar ase em en er ic id in is ol om on os ul ur yl"
FILES = ("MRCONSO", "MRSTY", "MRREL", "MRCUI")
WORDS = 600_000
CONCEPTS_AT_ONCE = 10_000


def make_words(rng: np.random.Generator) -> list[str]:
    """Return words from the most frequent, which are the shortest. A few are numbers or codes."""
    syllables = [onset + rhyme for onset in ONSETS.split() for rhyme in RHYMES.split()]
    lengths = 1 + np.log10(np.arange(WORDS) + 1) * rng.uniform(0.2, 0.8, WORDS)
    picks = rng.integers(len(syllables), size=(WORDS, 6)).tolist()
    words = [
        "".join(syllables[pick] for pick in row[: int(length)])
        for row, length in zip(picks, lengths, strict=True)
    ]
    for rank in range(50, WORDS, 12):
        words[rank] = f"{words[rank][: rank % 5].upper()}{rank % 997}"
    return words


def concepts(rng: np.random.Generator) -> Iterator[list[str]]:
    """Yield the names of one concept after another, without end."""
    words, frequencies = make_words(rng), 1 / np.arange(3, WORDS + 3)
    while True:
        drawn = rng.choice(WORDS, (CONCEPTS_AT_ONCE, 24), p=frequencies / frequencies.sum())
        lengths = np.minimum(rng.negative_binomial(3, 0.47, CONCEPTS_AT_ONCE) + 1, 16)
        # As a whole name, a common word would stand for thousands of concepts.
        drawn[lengths == 1] = rng.integers(WORDS // 10, WORDS, drawn[lengths == 1].shape)
        counts = rng.geometric(0.26, CONCEPTS_AT_ONCE).tolist()
        for ranks, length, count in zip(drawn.tolist(), lengths.tolist(), counts, strict=True):
            pool = [words[rank] for rank in ranks]
            yield [synonym(pool, length, number) for number in range(count)]


def synonym(pool: list[str], length: int, number: int) -> str:
    """Return a concept's name, or the same again, inverted, or with another word."""
    first, *rest = pool[:length]
    if number in (0, 3):
        return " ".join([first, *rest]).capitalize()
    if number == 2 and rest:
        return f"{' '.join(rest)}, {first}"
    return " ".join([pool[length + number % 8] + "s" * (number // 8 % 3), *rest])


def write_meta(folder: Path, rows: int, seed: int = 0) -> None:
    """Write MRCONSO with this many rows, and MRSTY, MRREL and MRCUI to go with it."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, kinds = np.random.default_rng(seed), list(SEMANTIC_TYPES.values())
    kinds += [kind for kind in kinds if kind.group in ("CHEM", "DISO", "PROC")] * 3
    with ExitStack() as stack:
        conso, sty, rel, retired = (
            stack.enter_context((folder / f"{name}.RRF").open("w", encoding="utf-8", newline=""))
            for name in FILES
        )
        atom, sources = 0, SOURCES.split()
        for number, names in enumerate(concepts(rng), 1):
            cui, kind = f"C{2 * number:07}", kinds[number * 7919 % len(kinds)]
            for position, name in enumerate(names[: rows - atom]):
                atom += 1
                language = "SPA" if position > 3 and atom % 3 == 0 else "ENG"
                status, source = "S" if position else "P", sources[atom * atom % 101 % len(sources)]
                conso.write(
                    f"{cui}|{language}|{status}|L{atom:08}|PF|S{atom:08}|Y|A{atom:08}||{number}||"
                    f"{source}|PT|{number}|{name}|0|{'N' if atom % 12 else 'O'}|256|\n"
                )
            sty.write(f"{cui}|{kind.tui}|A1.1|{kind.name}|AT{number:08}|256|\n")
            parent = f"C{2 * (number // 8 + 1):07}"
            for first, relation, second in [(cui, "PAR", parent), (parent, "CHD", cui)]:
                rel.write(f"{first}||CUI|{relation}|{second}||CUI||R{atom:08}||MSH|MSH|||N||\n")
            if number % 10 == 0:
                retired.write(f"C{2 * number - 1:07}|2020AA|SY|||{cui}|Y|\n")
            if atom == rows:
                return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write a synthetic UMLS META folder.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--seed", type=int, default=0)
    write_meta(**vars(parser.parse_args()))
