import itertools
import random

import numpy as np
import pytest

from labeling_functions.crf_tagger import CRFTagger
from labeling_functions.crf_tagger.model import Model
from weaklink import Candidate, Document, Example, InputError

FRAMES = ["She was diagnosed with {} last year.", "He suffers from {} at night."]
FILLERS = ["She went to {} last year.", "He lives near {} with Quigley."]


def invented(generator):
    return "".join(generator.choices("bdfgklmnprstaeiou", k=7))


def example(number, generator, patient=None):
    """A note in which only the context tells a mention from another unknown word."""
    mention = invented(generator)
    sentences = [generator.choice(FRAMES).format(mention)]
    sentences.append(generator.choice(FILLERS).format(invented(generator)))
    generator.shuffle(sentences)
    doc = Document(f"note-{number}", " ".join(sentences), patient)
    return Example(doc, [Candidate(next(doc.find(mention)), "C1", {"exact_match": 1.0})])


@pytest.fixture(scope="module")
def examples():
    generator = random.Random(0)
    return [example(number, generator) for number in range(80)]


@pytest.fixture
def fit(tmp_path_factory, vocabulary):
    def run(examples=(), **settings):
        lf, folder = CRFTagger(**settings).using(vocabulary), tmp_path_factory.mktemp("state")
        lf.fit(examples, folder)
        return lf.fitted(folder)

    return run


def stored(lf):
    return [file.read_bytes() for file in sorted(lf.state.rglob("*.npy"))]


def test_it_finds_what_its_teachers_never_saw(fit, examples, found):
    doc = Document("new", "He lives near Hamburg with Quigley. He suffers from vertigo at night.")
    votes = fit(examples)(doc)
    assert found(doc, votes) == [("vertigo", None)]
    assert 0.5 < votes[0].score < 1
    assert fit(examples)("") == []


def test_a_patient_s_own_votes_do_not_teach_the_model_that_tags_them(fit, examples):
    docs = [
        Document(f"own-{number}", "She went to Hamburg last year.", "p1") for number in range(40)
    ]
    wrong = [Example(doc, [Candidate(next(doc.find("Hamburg")), "C1")]) for doc in docs]
    tagger = fit(examples + wrong, masking=0)
    assert not any(map(tagger, docs))
    others = (Document("new", docs[0].text, f"p{number}") for number in range(2, 12))
    assert any(map(tagger, others))


def test_its_state_repeats_and_holds_no_words(fit, examples):
    first = stored(fit(examples))
    assert first == stored(fit(examples)) != stored(fit(examples, seed=1))
    assert not any(word in b"".join(first).lower() for word in (b"quigley", b"diagnosed"))


def test_with_nothing_to_learn_from_it_does_not_run(fit, examples):
    assert list(fit(examples[:1]).label_batch([examples[0].doc])) == [None]


def test_training_on_concept_files(fit, samples, tmp_path, found):
    for folder, name in (("txt", "ex_doc.txt"), ("concept", "ex_doc.con")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / name).write_bytes((samples / "cliner" / name).read_bytes())
    tagger, doc = fit(gold=tmp_path), Document("new", "3 . Hypertension .\n")
    assert found(doc, tagger(doc)) == [("Hypertension", None)]
    assert (tagger.uses_gold, tagger.learns_from, CRFTagger().uses_gold) == ((tmp_path,), (), ())
    with pytest.raises(InputError, match="no mention of the wanted classes"):
        fit(gold=tmp_path, classes=["Disease"])


def test_of_a_gold_corpus_it_learns_the_classes_that_the_vocabulary_has(fit, tmp_path, found):
    (file := tmp_path / "gold.pubtator").write_text(
        "".join(
            f"{n}|t|Fever after ether.\n{n}|a|Rest.\n"
            f"{n}\t0\t5\tFever\tDisease\tC0015967\n{n}\t12\t17\tether\tChemical\tD004986\n\n"
            for n in range(10)
        )
    )
    doc = Document("new", "Fever after ether.")
    assert found(doc, fit(gold=file)(doc)) == [("Fever", None)]
    assert found(doc, fit(gold=file, classes=["Chemical"])(doc)) == [("ether", None)]


@pytest.mark.parametrize("size", [1, 2, 6])
def test_span_probabilities_equal_a_sum_over_all_labellings(size):
    generator = np.random.default_rng(size)
    weights, transitions = (
        generator.normal(size=(9, 3)).astype(np.float32),
        generator.normal(size=(3, 3)),
    )
    transitions[0, 2] = -1e3
    features = generator.integers(9, size=(size, 2), dtype=np.int32)
    fits, total, expected = weights[features].sum(axis=1), 0, {}
    for labels in itertools.product(range(3), repeat=size):
        moves = sum(transitions[pair] for pair in itertools.pairwise(labels))
        total += (mass := np.exp(fits[range(size), labels].sum() + moves) * (labels[0] != 2))
        for first in (at for at in range(size) if labels[at] == 1):
            stop = next((at for at in range(first + 1, size) if labels[at] != 2), size)
            expected[first, stop] = expected.get((first, stop), 0) + mass
    spans = Model(weights, transitions).spans(features, 1e-9)
    assert {(first, stop): p for first, stop, p in spans} == pytest.approx(
        {span: mass / total for span, mass in expected.items()}, rel=1e-4
    )
