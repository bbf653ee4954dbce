import json
import random
import runpy

import pytest

from weaklink.corpus import read_annotations, read_corpus, read_mentions, write_mentions
from weaklink.errors import ConfigError, InputError
from weaklink.evaluation import evaluate, read_gold
from weaklink.evaluation.pairing import pair_ids
from weaklink.text.claims import CUI_LESS, Mention, parse_fragments
from weaklink.text.document import Document

TEXT = "1 2 3 4 5 6 7 8 9 " * 5


def mentions(*written, doc="a"):
    """Make mentions from strings such as "0-5,8-9 C1 Disease"; "-" stands for no span."""
    parts = ([*each.split(), None] for each in written)
    return [
        Mention(doc, () if spans == "-" else parse_fragments(spans), cui, 1.0, kind)
        for spans, cui, kind, *_ in parts
    ]


@pytest.fixture
def gold(tmp_path):
    def write(found, name="gold.xml", ids=()):
        ids = sorted({*ids, *(mention.doc_id for mention in found)})
        pairs = [(Document(i, TEXT), [m for m in found if m.doc_id == i]) for i in ids]
        write_mentions(tmp_path / name, pairs)
        return tmp_path / name

    return write


def test_the_official_semeval_scorers_counts(data):
    predictions = data.parent / "reference/semeval-scorer/predictions"
    scores = evaluate(data / "clinical/ctakes-notes", predictions)
    assert (scores.protocol, scores.strict, scores.relaxed) == (
        "semeval",
        (250, 155, 202),
        (320, 85, 132),
    )
    assert [round(scores.to_dict()["relaxed"][f], 3) for f in ("precision", "recall", "f1")] == [
        0.79,
        0.708,
        0.747,
    ]


@pytest.fixture(scope="module")
def oracle(data):
    return runpy.run_path(str(data.parent / "reference/score.py"))


def test_dnorms_output_scores_as_the_independent_scorer_says(data, oracle):
    paths = data / "bc5cdr/CDR_TestSet.PubTator.txt", data / "bc5cdr/TestSet.DNorm.PubTator.txt"
    scores = evaluate(*paths, gold_types=["Disease"], same_as=oracle["MERGED"])
    expected = oracle["score"](*(oracle["read"](path, "Disease") for path in paths))
    for counts, name in ((scores.strict, "mention"), (scores.document, "document")):
        figures = [round(100 * x, 1) for x in (counts.precision, counts.recall, counts.f1)]
        assert figures == [*expected[name].values()]


@pytest.mark.parametrize("kind", [None, "Disease", "Chemical"])
@pytest.mark.parametrize("name", ["damaged.jsonl", "damaged.pubtator"])
def test_the_pubtator_protocol_equals_an_independent_scorer(data, oracle, tmp_path, kind, name):
    path, rng = data / "bc5cdr/CDR_DevelopmentSet.PubTator.txt", random.Random(0)
    by_doc = {doc.id: (doc, []) for doc in read_corpus(path)}
    cuis = [*list(oracle["MERGED"])[:50], CUI_LESS, "D003693"]
    for m in read_mentions(path):
        [(start, end)] = m.spans
        damage = [{}, {}, {"cui": rng.choice(cuis)}, {"spans": ((start, end - 1),)}]
        if name == "damaged.jsonl":
            damage.append({"spans": ()})
            m = m._replace(semantic_type="T047")
        by_doc[m.doc_id][1].extend(
            m._replace(**rng.choice(damage)) for _ in range(rng.randrange(3))
        )
    write_mentions(tmp_path / name, by_doc.values())
    scores = evaluate(
        path, tmp_path / name, gold_types=[kind] * bool(kind), same_as=oracle["MERGED"]
    )
    wanted, given = oracle["read"](path, kind), oracle["read"](tmp_path / name, kind)
    placed = {mention for mention in given if mention[1]}
    assert scores.strict == (len(wanted & placed), len(placed - wanted), len(wanted - placed))
    assert round(100 * scores.document.f1, 1) == oracle["score"](wanted, given)["document"]["f1"]


@pytest.mark.parametrize(
    ("wanted", "given", "strict", "relaxed"),
    [
        (["0-5 C1"], ["0-5 C2"], (0, 1, 1), (0, 1, 1)),
        (["0-5 C1"], ["0-5 c1"], (1, 0, 0), (1, 0, 0)),
        (["0-5 CUI-less"], ["0-5 CUI-less"], (1, 0, 0), (1, 0, 0)),
        (["0-5 C1"], ["0-5 C1", "0-5 C2"], (0, 1, 1), (0, 1, 1)),  # a span keeps its last CUI
        (["0-5 C1"], ["5-9 C1"], (0, 1, 1), (1, 0, 0)),  # touching is overlapping
        (["0-3,8-9 C1"], ["4-7 C1"], (0, 1, 1), (0, 1, 1)),
        (["0-5 C1"], ["0-5 C1", "0-3 C1"], (1, 1, 0), (1, 0, 0)),  # one extra escapes
        (["0-5 C1", "6-9 C1"], ["0-3 C1", "4-7 C1"], (0, 2, 2), (1, 1, 1)),  # the first claims both
    ],
)
def test_semeval_rules(gold, wanted, given, strict, relaxed):
    scores = evaluate(gold(mentions(*wanted), "gold.pipe"), mentions(*given))
    assert (scores.strict, scores.relaxed) == (strict, relaxed)


@pytest.mark.parametrize(
    ("wanted", "given", "strict", "relaxed", "document"),
    [
        (["0-5 C1", "0-5 C2"], ["0-5 C2", "0-5 C2"], (1, 0, 1), (1, 0, 1), (1, 0, 1)),
        (["0-5 C1", "6-9 CUI-less"], ["0-5 MESH:C1", "8-9 -1"], (1, 0, 0), (1, 0, 0), (1, 0, 0)),
        (["0-5 C1"], ["5-9 C1"], (0, 1, 1), (0, 1, 1), (1, 0, 0)),
        (["0-5 C1", "6-9 C1"], ["0-3 C1", "4-7 C1"], (0, 2, 2), (2, 0, 0), (1, 0, 0)),
        (["0-5 C1"], ["- C1", "- C2"], (0, 0, 1), (0, 0, 1), (1, 1, 0)),
    ],
)
def test_pubtator_rules(gold, wanted, given, strict, relaxed, document):
    scores = evaluate(gold(mentions(*wanted)), mentions(*given))
    assert (scores.strict, scores.relaxed, scores.document) == (strict, relaxed, document)


def test_documents_without_gold(gold):
    path = gold(mentions("0-5 C1"), ids=["b"])
    given = [m for doc in "abc" for m in mentions("0-5 C1", doc=doc)]
    counted, ignored = evaluate(path, given), evaluate(path, given, protocol="semeval")
    assert (counted.strict, ignored.strict) == ((1, 2, 0), (1, 0, 0))
    assert "1 document not in the gold" in counted.warnings[0]
    assert "2 documents with no gold mention" in ignored.warnings[0]
    assert set(read_annotations(path).texts) == {"a", "b"}


def test_filters(gold):
    path = gold(mentions("0-1 C1 Disease", "2-3 C2 Chemical", "4-5 C3 Disease"))
    given = mentions("0-1 OLD T047", "2-3 C2 Chemical", "6-7 C4")
    same_as = {"OLD": "MID", "MID": "C1"}
    assert evaluate(path, given, gold_types=["disease"], same_as=same_as).strict == (1, 1, 1)
    assert evaluate(path, given, cuis=["OLD", "C2"], same_as=same_as).strict == (2, 0, 0)
    assert evaluate(path, given, cuis=["C1"], same_as={"C1": "OLD", "OLD": "C1"}).strict == (
        1,
        0,
        0,
    )
    assert read_gold([path], gold_types=["Disease"], cuis=["C2", "C3"]) == mentions(
        "4-5 C3 Disease"
    )
    with pytest.raises(InputError, match="Its types are: Chemical, Disease"):
        evaluate(path, given, gold_types=["Disease", "Diseases"])
    with pytest.raises(InputError, match="no gold mention is left"):
        evaluate(path, given, cuis=["C9"])
    with pytest.raises(ConfigError, match="semeval or pubtator"):
        evaluate(path, given, protocol="strict")


@pytest.mark.parametrize("doc", ["dev/a", "a", "A.text", "data/dev/a.txt"])
def test_ids_pair_across_formats_and_folders(gold, doc):
    path = gold(mentions("0-5 C1", doc="dev/a"), "gold.pipe")
    assert evaluate(path, mentions("0-5 C1", doc=doc)).strict == (1, 0, 0)


def test_ids_that_do_not_pair_are_an_error(gold):
    path = gold([*mentions("0-5 C1", doc="dev/a"), *mentions("0-5 C1", doc="test/a")])
    with pytest.raises(InputError, match="share no document"):
        evaluate(path, mentions("0-5 C1", doc="train/a"))
    with pytest.raises(ConfigError, match="several share its name"):
        evaluate(path, mentions("0-5 C1"))


@pytest.mark.parametrize(
    ("given", "warning"),
    [
        ([], "no predictions"),
        (["0-5 D1"], "one vocabulary"),
        (["- C1"], "no spans"),
        (["2-5 C1"], "offsets start at 0"),
        (["0-5 C1", "900-905 C1"], "past the end"),
        (["0-5 C1", "1-4 C1"], "inside a word"),
    ],
)
def test_a_mismatch_is_never_silent(gold, given, warning):
    assert warning in " ".join(evaluate(gold(mentions("0-5 C1")), mentions(*given)).warnings)


def test_types_fold_only_against_st21pv_gold(gold):
    given = mentions("0-1 C9 T047", "2-3 C2 T121", "4-5 C3 T184")
    folded = gold(mentions("0-1 C1 T038", "2-3 C2 T103", "4-5 C3 T038"))
    scores = evaluate(folded, given, by_type=True)
    assert scores.semantic_type == (2, 1, 1)
    assert scores.by_type == {
        "T033": {"strict": (0, 0, 0), "semantic_type": (0, 1, 0)},
        "T038": {"strict": (1, 1, 1), "semantic_type": (1, 0, 1)},
        "T103": {"strict": (1, 0, 0), "semantic_type": (1, 0, 0)},
    }
    assert evaluate(folded, given, gold_types=["T103"]).strict == (1, 0, 0)
    full = gold(mentions("0-1 C1 T048", "2-3 C2 T109,T121"))
    assert evaluate(full, given, types=True).semantic_type == (1, 2, 2)


def test_bootstrap_intervals_match_the_binomial_and_are_seeded(gold):
    wanted = [m for doc in range(400) for m in mentions("0-5 C1", doc=str(doc))]
    path = gold(wanted)
    first, again, other = (evaluate(path, wanted[:200], bootstrap=1000, seed=s) for s in (1, 1, 2))
    assert first.intervals == again.intervals != other.intervals
    shown = json.loads(json.dumps(first.to_dict()))["strict"]["intervals"]
    assert shown["recall"] == pytest.approx([0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025], abs=0.008)
    assert shown["precision"] == [1, 1]


@pytest.mark.parametrize("asked", ["types", "by_type"])
@pytest.mark.parametrize(
    ("wanted", "given", "message"),
    [
        ("0-1 C1 T047", "0-1 C1", "vocabulary has no types"),
        ("0-1 C1", "0-1 C1 T047", "the gold has none"),
        ("0-1 C1 Disease", "0-1 C1 T047", "such as Disease, .* such as T047"),
    ],
)
def test_types_that_cannot_match_are_an_error(gold, asked, wanted, given, message):
    with pytest.raises(ConfigError, match=message):
        evaluate(gold(mentions(wanted)), mentions(given), **{asked: True})


def test_a_folder_for_each_patient_pairs_in_linear_time():
    names = [f"{patient}/note" for patient in range(20_000)]  # or 400 million comparisons
    assert pair_ids(names, [f"dev/{name}.txt" for name in names]) == {
        f"dev/{name}.txt": name for name in names
    }
