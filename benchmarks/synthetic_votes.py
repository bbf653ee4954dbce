"""Write a project's vocabulary, notes and LFs, such that it has a chosen number of votes.

No real corpus at hand has ten million. The words mean nothing, and all concepts are as common.
"""

import json
import shutil
from pathlib import Path

import numpy as np

from benchmarks.measuring import DRIVERS
from benchmarks.synthetic_umls import make_words

_VOTES_A_MENTION = 8  # of the ten LFs in `noisy_lfs`
_SENTENCES_A_NOTE = 50
_PLAIN_WORDS = 1000


def write_inputs(folder: Path, votes: int, cuis: int) -> None:
    """Write `vocabulary.csv`, `notes.jsonl` and `lfs/`. A sentence has two names and four words."""
    rng = np.random.default_rng(0)
    words = list(dict.fromkeys(word for word in make_words(rng) if word.isalpha()))
    plain, names = words[:_PLAIN_WORDS], words[-cuis:]
    rows = (f"C{number:07},{name},T047\n" for number, name in enumerate(names))
    (folder / "lfs").mkdir(parents=True)
    (folder / "vocabulary.csv").write_text("".join(["cui,name,tui\n", *rows]))
    shutil.copy(DRIVERS / "noisy_lfs.py", folder / "lfs")
    with (folder / "notes.jsonl").open("w") as notes:
        for number in range(votes // _VOTES_A_MENTION // (2 * _SENTENCES_A_NOTE)):
            drawn = rng.integers([len(plain), len(plain), cuis], size=(_SENTENCES_A_NOTE, 2, 3))
            sentences = (
                " ".join(f"{plain[a]} {plain[b]} {names[name]}" for a, b, name in halves)
                for halves in drawn.tolist()
            )
            text = " ".join(f"{sentence.capitalize()}." for sentence in sentences)
            notes.write(json.dumps({"id": f"note-{number}", "text": text}) + "\n")
