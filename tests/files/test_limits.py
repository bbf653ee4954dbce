"""Input past a stated limit is refused within a cap on memory and on processor time."""

import gzip
import subprocess
import sys
import zipfile

import pytest

pytest.importorskip("resource")

CAPPED = """
import resource, sys

from weaklink import Project, Vocabulary, WeaklinkError, read_corpus

read = {"config": Project, "vocabulary": Vocabulary.load}
read["corpus"] = lambda path: list(read_corpus(path))
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
spent = int(resource.getrusage(resource.RUSAGE_SELF).ru_utime)
resource.setrlimit(resource.RLIMIT_CPU, (spent + 20, spent + 20))
for kind, path in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        read[kind](path)
    except WeaklinkError as error:
        print(error)
"""
GIGABYTES = 4


def test_oversized_input_is_refused_under_caps(tmp_path):
    block = gzip.compress(b"a" * (1 << 24))
    for name in ("note.txt.gz", "notes.jsonl.gz", "terms.obo.gz"):
        (tmp_path / name).write_bytes(block * (GIGABYTES << 6))
    with zipfile.ZipFile(tmp_path / "notes.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b"")
        archive.getinfo("xl/sharedStrings.xml").file_size = GIGABYTES << 30
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 12)]
    (tmp_path / "weaklink.yaml").write_text("\n".join(["l0: &l0 x", *levels]))
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 9}">' for n in range(1, 12))
    document = (
        "<document><id>1</id><passage><offset>0</offset><text>&e11;</text></passage></document>"
    )
    (tmp_path / "notes.xml").write_text(
        f'<!DOCTYPE c [<!ENTITY e0 "a">{entities}]><collection>{document}</collection>'
    )

    kinds = {
        "note.txt.gz": "corpus",
        "notes.jsonl.gz": "corpus",
        "notes.xlsx": "corpus",
        "notes.xml": "corpus",
        "terms.obo.gz": "vocabulary",
        "weaklink.yaml": "config",
    }
    arguments = [item for name, kind in kinds.items() for item in (kind, name)]
    result = subprocess.run(
        [sys.executable, "-c", CAPPED, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr[-500:]
    refusals = result.stdout.splitlines()
    assert [refusal.split(":")[0].split(",")[0] for refusal in refusals] == list(kinds), refusals
