import pytest

from weaklink import Document


@pytest.mark.parametrize(
    ("text", "section"),
    [
        ("Seen for HERE.\nPlan: rest", None),
        ("  family hx: HERE", "family_history"),
        ("HPI: well\r\n\r\nPAST MEDICAL HISTORY\r\nHERE", "past_history"),
        ("ALLERGIES:,None.,FAMILY HISTORY: , HERE", "family_history"),
        ("2. Assessment & Plan:\nHERE", "assessment"),
        ("Exam:\nLUNGS: HERE", "examination"),
        ("Family History:\n\nMOTHER: HERE", "family_history"),
        ("Family History: gout\n\nWound care: HERE", None),
        ("Plan: stop all\nmedications\nHERE", "plan"),
        ("Plan: ask about her family history: HERE", "plan"),
        ("Diagnoses:\nPE\nHERE", "diagnosis"),
    ],
)
def test_the_section_of_a_span(text, section):
    assert next(Document("note", text).find("HERE")).section == section


def test_sections_cover_the_text_from_its_start():
    assert Document("note", "").sections == [(0, None)]
    assert Document("note", "CC: cough\nPlan: rest").sections == [
        (0, "chief_complaint"),
        (10, "plan"),
    ]
