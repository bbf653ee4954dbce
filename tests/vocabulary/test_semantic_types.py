import csv

import pytest
from pydantic import ValidationError

from weaklink.errors import ConfigError
from weaklink.vocabulary.options import VocabularyOptions
from weaklink.vocabulary.semantic_types import SEMANTIC_TYPES, expand_types, fold_st21pv, tui_of


def test_types_agree_with_the_published_groups_and_tree(data):
    folder = data / "vocabularies"
    rows = (line.split("|") for line in (folder / "SemGroups.txt").read_text().splitlines())
    published = {tui: (group, name) for group, _, tui, name in rows}
    assert {tui: (kind.group, kind.name) for tui, kind in SEMANTIC_TYPES.items()} == published
    with (folder / "semantic-type-tree.tsv").open() as tree:
        for row in csv.DictReader(tree, delimiter="\t"):
            assert fold_st21pv(row["tui"]) == (row["st21pv_type"] or None)


def test_every_spelling_names_its_own_type():
    assert len(SEMANTIC_TYPES) == 127
    for tui, kind in SEMANTIC_TYPES.items():
        assert tui_of(tui.lower()) == tui_of(kind.abbreviation) == tui_of(kind.name.upper()) == tui


def test_disorders_are_the_eleven_types_of_share():
    eleven = "T019 T020 T037 T046 T047 T048 T049 T050 T184 T190 T191"
    assert expand_types(["Disorders"]) == set(eleven.split())
    assert len({fold_st21pv(tui) for tui in expand_types(["st21pv"])}) == 21


def test_a_group_wins_over_an_abbreviation():
    assert expand_types(["chem"]) == expand_types(["drugs"]) > {"T103", "T121", "T200"}


def test_an_unknown_type_lists_the_known_ones():
    with pytest.raises(ConfigError, match=r"'diseases'.*disorders.*DISO"):
        VocabularyOptions(types="diseases")


def test_a_type_name_may_hold_commas():
    options = VocabularyOptions(types="T047, Amino Acid, Peptide, or Protein,Enzyme")
    assert options.tuis == {"T047", "T116", "T126"}
    assert VocabularyOptions(types="ALL").tuis is None


@pytest.mark.parametrize("setting", [{"types": []}, {"cuis": []}, {"typse": "all"}])
def test_empty_and_unknown_settings_are_refused(setting):
    with pytest.raises(ValidationError):
        VocabularyOptions(**setting)
