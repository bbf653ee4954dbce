"""A small generated project, in which the right answers are known."""

import json
import random
import shutil

import pytest

import weaklink

KINDS = ["logreg", "mlp", "cnn", "linker"]

VOCABULARY = """cui,name,type
C01,fever,T184
C01,pyrexia,T184
C02,cough,T184
C03,chest pain,T184
C04,pain,T184
C05,renal failure,T047
C05,kidney failure,T047
C06,renal cyst,T047
C06,kidney cyst,T047
C07,breast cancer,T191
C08,ovarian cancer,T191
C09,pneumonia,T047
C10,atrial fibrillation,T047
C11,renal abscess,T047
C12,sarcoidosis,T047
C13,aspirin,T121
"""
#: What the notes mention. They never have C11 or C12, or the name "pyrexia".
MENTIONED = {
    "fever": "C01",
    "cough": "C02",
    "chest pain": "C03",
    "pain": "C04",
    "renal failure": "C05",
    "kidney failure": "C05",
    "kidney cyst": "C06",
    "breast cancer": "C07",
    "ovarian cancer": "C08",
    "pneumonia": "C09",
    "atrial fibrillation": "C10",
}
FRAMES = [
    "She has {}",
    "He denies {}",
    "Admitted with {} last week",
    "History of {} was noted",
    "The {} improved on aspirin",
]
FILLERS = ["Vitals were stable.", "Seen with Dr. Zyxwell Quorbin today.", "Will return in a month."]

#: A careless LF makes the planted name a label, the likeliest way for it to get into a model.
CARELESS_LF = """
from weaklink import labeling_function

@labeling_function(precision=0.95)
def careless(doc):
    for span in doc.find("Vexmoor Plimth"):
        yield span.vote("C09")
"""
CONFIG = """
corpus: notes.jsonl
vocabulary: {paths: terms.csv, types: disorders}
labeling_functions: [exact_match]
end_models:
  logreg: {epochs: 3}
  mlp: {epochs: 3, layers: 32}
  cnn: {epochs: 3, embedding: 32, filters: 64}
  linker: {epochs: 3, width: 16, depth: 2, longest: 3}
evaluation: {gold: dev.txt}
"""


def notes(count, seed):
    """Yield each note's id, text and (start, end, CUI) mentions."""
    rng = random.Random(seed)
    for number in range(count):
        text, mentions = "Progress note ", []
        for _ in range(4):
            name, frame = rng.choice(list(MENTIONED)), rng.choice(FRAMES)
            start = len(text) + frame.index("{")
            mentions.append((start, start + len(name), MENTIONED[name]))
            text += frame.format(name) + rng.choice([" but ", f". {rng.choice(FILLERS)} "])
        yield (
            f"{seed}0{number}",
            text + ("Mr. Vexmoor Plimth agrees." if seed == 1 else "End."),
            mentions,
        )


def write_pubtator(path, annotated):
    with path.open("w") as file:
        for name, text, mentions in annotated:
            file.write(f"{name}|t|{text[:13]}\n{name}|a|{text[14:]}\n")
            for start, end, cui in mentions:
                file.write(f"{name}\t{start}\t{end}\t{text[start:end]}\tDisease\t{cui}\n")
            file.write("\n")


@pytest.fixture(scope="session")
def shared_project(tmp_path_factory):
    root = tmp_path_factory.mktemp("end-models")
    rows = [
        {"id": name, "text": text, "patient": f"p{at // 2}"}
        for at, (name, text, _) in enumerate(notes(80, 1))
    ]
    (root / "notes.jsonl").write_text("\n".join(map(json.dumps, rows)))
    write_pubtator(root / "gold.txt", notes(80, 1))
    write_pubtator(root / "dev.txt", notes(15, 2))
    (root / "terms.csv").write_text(VOCABULARY)
    (root / "lfs").mkdir()
    (root / "lfs" / "careless.py").write_text(CARELESS_LF)
    (root / "weaklink.yaml").write_text(CONFIG)
    return root


@pytest.fixture(scope="session")
def trained(shared_project):
    """Return the shared project's model of a kind, training it once."""
    models = {}

    def get(kind):
        if kind not in models:
            models[kind] = weaklink.train(kind, shared_project)
        return models[kind]

    return get


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def model(trained, kind):
    return trained(kind)


@pytest.fixture
def folder(model, kind, shared_project):
    return weaklink.Project(shared_project).model_folder(kind)


@pytest.fixture
def project(shared_project, trained, tmp_path):
    """A copy of the shared project, with its `logreg`, that a test may change."""
    trained("logreg")
    return shutil.copytree(shared_project, tmp_path / "project")


@pytest.fixture(scope="session")
def dev_docs():
    return [weaklink.Document(name, text) for name, text, _ in notes(15, 2)]
