"""`embedding_match`, with its default encoder, which the first test downloads by name."""

import pytest

import weaklink

pytest.importorskip("transformers")

NOTES = ["Signs of cardiac failure.", "Worsening heart failure."]


def test_a_paraphrase_is_found_and_a_match_is_not_widened(make_clinic):
    clinic = make_clinic(NOTES, "[exact_match, embedding_match: {threshold: 0.75}]")
    assert clinic.votes("embedding_match") == [("cardiac failure", "C07")]


def test_a_saved_encoder_is_found_beside_the_config_and_followed_when_it_changes(make_clinic):
    clinic = make_clinic(NOTES, "[exact_match, embedding_match: {path: ours, threshold: 0.75}]")
    tokenizer, model = weaklink.load_encoder("sentence-transformers/all-MiniLM-L6-v2")
    tokenizer.save_pretrained(clinic.root / "ours")
    model.save_pretrained(clinic.root / "ours")
    assert clinic.votes("embedding_match") == [("cardiac failure", "C07")]
    # Negating every vector changes no cosine, unless the names keep their old vectors.
    for weights in model.encoder.layer[-1].output.LayerNorm.parameters():
        weights.data.neg_()
    model.save_pretrained(clinic.root / "ours")
    assert weaklink.apply(clinic).ran == ["embedding_match"]
    assert clinic.votes("embedding_match") == [("cardiac failure", "C07")]
