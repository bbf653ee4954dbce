import re
import runpy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weaklink import Attributes, Document
from weaklink.assertion import assess


def assessed(marked):
    """Assess the [bracketed] mentions of a text."""
    spans = [
        ((match.start() - 2 * count, match.end() - 2 * count - 2),)
        for count, match in enumerate(re.finditer(r"\[.*?\]", marked, re.DOTALL))
    ]
    return assess(Document("note", re.sub(r"[][]", "", marked)), spans)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Denies [fever], [chills] or [night sweats].", "yyy"),
        ("No [fever] but has a [cough].", "yn"),
        ("No [fever]. [Cough] is better.", "yn"),
        ("She doesn’t have\r\n[chest pain].", "y"),
        ("[Pneumonia] was ruled out.", "y"),
        ("[Pneumonia] was not ruled out.", "n"),
        ("Cannot exclude [pneumonia].", "n"),
        ("No change in her [asthma].", "n"),
        ("Gram-negative [sepsis].", "n"),
        ("[Non-small cell carcinoma] with [cough].", "nn"),
        ("Non-[tender], with [swelling].", "yn"),
        ("[Migraine without aura], [gout].", "nn"),
        ("[Fever]: no\n[Cough]: yes", "yn"),
        ("[Fever]: no, [cough]: yes", "yn"),
        ("[Asthma]: no [wheezing]", "ny"),
        ("[Headache] negative for [aura].", "ny"),
        ("She is [pain]-free.", "y"),
        ("[Pleural effusion], free of [infection].", "ny"),
        ("No [fever]\n\n[Cough]", "yn"),
        ("He was not found to have an [aneurysm].", "y"),
        ("[Cough], but [rales] were not noted.", "ny"),
        ("ROS: (-) [fever], (+) [cough].", "yn"),
        ("(+) [cough] (−) [fever], [chills] (+) [rash]", "nyyn"),
        ("[Fever] (-) [cough] (+) [rash] (-)", "yny"),
        ("[Fever]: (-), [cough]: (+)", "yn"),
        ("ER (-) [breast cancer]", "n"),
        ("(-)-[Nicotine] caused [tremor].", "nn"),
        ("( ) [fever]", "n"),
        ("No [fever], has [cough].", "yn"),
        ("Denies [nausea], [vomiting], feels [dizzy].", "yyn"),
        ("No [fever], has no [cough].", "yy"),
        ("[Gout], too, was excluded.", "y"),
        ("Not taking [lisinopril] for [hypertension].", "yn"),
        ("She is not on any [inhalers] for her [asthma].", "yn"),
        ("Not taking [aspirin], negative for [fever].", "yy"),
        ("No evidence for [pneumonia].", "y"),
        ("No [fever] for a week or [chills].", "yy"),
        ("She [did not have] [fever] or [cough].", "nyy"),
        ("[No evidence of disease] or [fever].", "ny"),
        ("[Lack of appetite], [nausea].", "nn"),
    ],
)
def test_negation(marked, expected):
    assert "".join("ny"[found.negated] for found in assessed(marked)) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Possible [pneumonia].", "y"),
        ("[Pneumonia] cannot be excluded.", "y"),
        ("[Asthma] vs. [bronchitis]", "yy"),
        ("R/O [MI] given [chest pain].", "yn"),
        ("In May she had [pneumonia].", "n"),
    ],
)
def test_uncertainty(marked, expected):
    assert "".join("ny"[found.uncertain] for found in assessed(marked)) == expected


@pytest.mark.parametrize(
    ("marked", "subject"),
    [
        ("Her mother had [breast cancer].", "family_member"),
        ("[Diabetes] runs in the family.", "family_member"),
        ("FAMILY HISTORY:\n[Gout].", "family_member"),
        ("His roommate has [influenza].", "other"),
        ("Mother reports that he has a [fever].", "patient"),
        ("Brought in by her mother for [fever].", "patient"),
        ("Seen with his wife for [fever].", "patient"),
        ("Family history: gout.\nExam: [rash]", "patient"),
        ("Her mother has diabetes and she has [asthma].", "patient"),
        ("Her mother has diabetes and has [asthma].", "family_member"),
        ("His mother has described congested sounds with [cough].", "patient"),
        ("Based on the sister-in-law's report, the patient had a [stroke]", "patient"),
        ("Patient and daughter also deny [weight loss]", "patient"),
        ("It was described by her parents as a [birthmark].", "patient"),
        ("According to his mother and older sister, [fever] began today.", "patient"),
        ("She lives with her father who has [dementia].", "family_member"),
        ("Born to a mother with [hepatitis B].", "family_member"),
        ("A man with family history of [gout].", "family_member"),
    ],
)
def test_subject(marked, subject):
    assert assessed(marked)[0].subject == subject


def test_a_trigger_in_the_gap_of_a_mention_counts_and_one_in_its_fragments_does_not():
    doc = Document("note", "Abdomen is not tender. Migraine without aura is intractable.")
    spans = [((0, 7), (15, 21)), (), ((23, 44), (48, 59))]
    assert assess(doc, spans) == [
        Attributes(True, False, "patient"),
        Attributes(),
        Attributes(False, False, "patient"),
    ]


WORDS = ["no", "not", " ", "\n", ".", ":", "mother", "😀", "ruled out", "FH:", "___", "-", "pain"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(WORDS), min_size=1).map(" ".join), st.data())
def test_any_span_of_any_text_is_assessed_whatever_the_order(text, data):
    pairs = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True)
    spans = [(tuple(sorted(pair)),) for pair in data.draw(st.lists(pairs, max_size=5))]
    found = assess(Document("note", text), spans)
    assert all(None not in attributes[:3] for attributes in found)
    assert assess(Document("note", text), spans[::-1]) == found[::-1]


PIECES = (
    "no|not|did not have|without|w/o|versus|mother|by|her|pain|gout|aura|,|.|has|(-)|(+)|for|taking"
).split("|")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), min_size=4).map(" ".join), st.data())
def test_a_rejected_candidate_changes_no_other_context(text, data):
    doc = Document("note", text)
    cuts = st.lists(st.integers(0, len(text)), max_size=4, unique=True).map(sorted)
    fragments = cuts.map(lambda at: tuple(zip(at[::2], at[1::2], strict=False)))
    mentions, rejected = (data.draw(st.lists(fragments, max_size=4)) for _ in range(2))
    flags = [True] * len(mentions) + [False] * len(rejected)
    # Each candidate reads as it would if it alone were accepted beside the mentions.
    alone = [assess(doc, [*mentions, candidate])[-1] for candidate in rejected]
    assert assess(doc, mentions + rejected, flags) == assess(doc, mentions) + alone


def test_only_an_accepted_name_keeps_its_trigger_to_itself():
    doc, spans = Document("note", "Seen today without fever, cough."), [((5, 24),), ((26, 31),)]
    assert [assess(doc, spans, [own, True])[1].negated for own in (True, False)] == [False, True]


def test_negation_f1_on_the_ctakes_notes(data):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "negation.py"))
    assert benchmark["score"](data / "clinical" / "ctakes-notes").f1 >= 0.9
