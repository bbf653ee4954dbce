import pytest

from labeling_functions.spacy_pipeline import SpacyPipeline
from weaklink import Attributes, Document, LabelingError

spacy = pytest.importorskip("spacy")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    nlp, folder = spacy.blank("en"), tmp_path_factory.mktemp("pipeline")
    patterns = [
        {"label": "PROBLEM", "pattern": "chest pain", "id": "C0008031"},
        {"label": "T121", "pattern": "aspirin"},
    ]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.add_pipe("span_ruler").add_patterns([{"label": "PROBLEM", "pattern": "diabetes"}])
    nlp.to_disk(folder)
    return folder


def test_entities_with_and_without_an_id(saved, note, found):
    votes = SpacyPipeline(path=saved)(note)
    assert found(note, votes) == [("chest pain", "C0008031"), ("aspirin", None)]
    assert [vote.semantic_type for vote in votes] == [None, "T121"]
    assert {vote.attributes for vote in votes} == {Attributes()}


def test_labels_and_span_groups(saved, note, found):
    assert found(note, SpacyPipeline(path=saved, labels=["T121"])(note)) == [("aspirin", None)]
    assert found(note, SpacyPipeline(path=saved, spans="ruler")(note)) == [("diabetes", None)]
    with pytest.raises(LabelingError, match="no spans called 'typo'"):
        SpacyPipeline(path=saved, spans="typo")(note)


def test_the_best_links_above_the_threshold(saved):
    ranked = {"chest pain": [("C1", 0.9), ("C2", 0.9), ("C3", 0.8)], "aspirin": [("C4", 0.5)]}
    spacy.tokens.Span.set_extension("kb_ents", getter=lambda span: ranked[span.text])
    try:
        votes = SpacyPipeline(path=saved)("chest pain, aspirin")
    finally:
        spacy.tokens.Span.remove_extension("kb_ents")
    assert [(vote.cui, vote.score) for vote in votes] == [("C1", 0.9), ("C2", 0.9), (None, 1)]


def test_a_note_too_long_for_it_was_not_run(saved):
    docs = [Document("long", "a" * 1_000_001), Document("short", "aspirin")]
    ballots = SpacyPipeline(path=saved).label_batch(docs)
    assert [votes and len(list(votes)) for votes in ballots] == [None, 1]


def test_what_is_missing_is_named(tmp_path):
    assert SpacyPipeline(package="no_such_pipeline").missing() == [
        "no_such_pipeline is not installed. Install it."
    ]
    with pytest.raises(LabelingError, match="could not load its pipeline"):
        SpacyPipeline(path=tmp_path)("Fever.")
