"""End models that an earlier release saved load, and predict as they did.

They hold hashes of tokens and word forms, and the linker a compiled vocabulary. So a change to any
of those fails here, as it would for users. See `test_stored_projects.py` for what to do.
"""

import shutil
from pathlib import Path

import pytest

import weaklink

TEXT = (
    "He denies chest pain. She has anaemias. History of cancer of the breast. She is hypertensive."
)
PROBABILITIES = {
    "logreg": {"C03": 0.999, "C14": 0.999, "C07": 0.992, "C15": 0.992},
    "mlp": {"C03": 0.926, "C14": 0.963, "C07": 0.652, "C15": 0.606},
    "cnn": {"C03": 1.0, "C14": 1.0, "C07": 1.0, "C15": 0.998},
    "linker": {"C03": 0.995, "C14": 0.596, "C07": 0.5},
}


@pytest.fixture(params=["0.1-models"])
def folder(request, tmp_path):
    return shutil.copytree(Path(__file__).parent / request.param, tmp_path / "models")


def probabilities(model):
    return {mention.cui: mention.probability for mention in model.predict(TEXT)}


@pytest.mark.parametrize("kind", PROBABILITIES)
def test_it_predicts_as_it_did(folder, kind):
    found = probabilities(weaklink.load_model(folder / kind))
    assert found == pytest.approx(PROBABILITIES[kind], abs=0.001)


def test_the_linker_s_vocabulary_still_has_the_hash_that_it_is_found_by(folder):
    vocabulary = weaklink.Vocabulary.load(folder / "terms.csv", types="disorders")
    assert list((folder / "linker").glob(f"*/{vocabulary.digest}"))
