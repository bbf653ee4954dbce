"""The ways to supply an LF: a judge, a Snorkel LF, a plugin and an object from a notebook."""

import string

import pytest

import weaklink


def vetoed(clinic, lf):
    votes = weaklink.read_votes(clinic).query("lf == @lf")
    return sorted(zip(votes["text"], votes["veto"], strict=True))


def test_a_judge_accepts_rejects_or_abstains(clinic):
    code = """
        from weaklink import judge

        @judge
        def mine(candidate):
            if candidate.span.words_after(1) == ["clinic"]:
                return False
            return True if candidate.text == "cold" else None
    """
    clinic.write("lfs/mine.py", code)
    assert vetoed(clinic, "mine") == [("cold", False), ("pain", True)]


def test_what_a_judge_does_to_its_candidates_reaches_no_other(clinic):
    code = """
        from weaklink import judge

        @judge
        def first(candidate):
            candidate.votes.clear()

        @judge
        def second(candidate):
            return bool(candidate.votes) if candidate.text == "cold" else None
    """
    clinic.write("lfs/mine.py", code)
    assert vetoed(clinic, "second") == [("cold", False)]


def test_snorkel_lfs_judge_candidates_unchanged(clinic):
    code = """
        from snorkel.labeling import LabelingFunction, labeling_function
        from snorkel.preprocess import preprocessor

        ABSTAIN, WRONG, RIGHT = -1, 0, 1

        @preprocessor(memoize=True)
        def shout(x):
            x.loud = x.sentence.upper()
            return x

        @labeling_function(pre=[shout])
        def in_clinic(x):
            return WRONG if "CLINIC" in x.loud else ABSTAIN

        def keyword(x, words):
            return RIGHT if x["text"] in words else ABSTAIN

        lfs = [LabelingFunction("is_cold", keyword, resources={"words": ["cold"]})]
    """
    clinic.write("lfs/mine.py", code)
    assert vetoed(clinic, "in_clinic") == [("pain", True)]
    assert vetoed(clinic, "is_cold") == [("cold", False)]
    assert weaklink.apply(clinic).ran == []
    clinic.edit("lfs/mine.py", '["cold"]', '["fever"]')
    assert weaklink.apply(clinic).ran == ["is_cold"]
    clinic.edit("lfs/mine.py", "upper", "lower")
    assert weaklink.apply(clinic).ran == ["in_clinic"]
    clinic.edit("lfs/mine.py", 'x["text"]', "x.txt")
    with pytest.raises(weaklink.LabelingError, match=r"mine.py, line 16: .*no attribute 'txt'"):
        weaklink.apply(clinic)


def test_a_package_adds_lfs_by_entry_point(clinic, monkeypatch):
    plugin = """
        from weaklink import labeling_function

        @labeling_function
        def shorthand(doc):
            '''Finds SOB.'''
            return [span.vote("C01") for span in doc.find("SOB")]
    """
    clinic.write("site-packages/acme_lfs.py", plugin)
    clinic.write("site-packages/acme-1.0.dist-info/METADATA", "Name: acme\nVersion: 1.0\n")
    entries = "acme = acme_lfs:shorthand\nacme_broken = acme_lfs:absent\n"
    clinic.write(
        "site-packages/acme-1.0.dist-info/entry_points.txt",
        f"[weaklink.labeling_functions]\n{entries}",
    )
    monkeypatch.syspath_prepend(clinic.root / "site-packages")
    listed = {lf.name: lf for lf in weaklink.list_lfs(clinic)}
    assert listed["acme"][1:] == (False, "proposer", "acme", "Finds SOB.")
    assert listed["acme_broken"].kind == "broken"
    clinic.configure("[acme]")
    assert clinic.votes("acme") == [("SOB", "C01")] * 2
    clinic.configure("[acme_broken]")
    with pytest.raises(weaklink.LabelingError, match="acme_lfs:absent"):
        weaklink.apply(clinic)


def test_an_lf_from_a_notebook_is_cached_by_its_code(clinic):
    def project(pattern):
        @weaklink.labeling_function
        def mine(doc, vocabulary):
            return [span.vote(*vocabulary.lookup("dyspnea")) for span in doc.find(pattern)]

        return weaklink.Project(clinic, lfs=[mine])

    assert weaklink.apply(project("SOB")).runs["mine"].votes == 2
    assert weaklink.apply(project("SOB")).ran == []
    assert weaklink.apply(project("CHF")).runs["mine"].votes == 1


def test_a_notebooks_lf_reruns_when_a_library_object_of_its_is_made_again(clinic):
    cells = {"__name__": "__main__", "template": string.Template("SOB")}
    exec("def mine(doc): return [s.vote('C01') for s in doc.find(template.substitute())]", cells)
    project = weaklink.Project(clinic, lfs=[weaklink.labeling_function(cells["mine"])])
    assert weaklink.apply(project).runs["mine"].votes == 2
    assert weaklink.apply(project).ran == []
    cells["template"] = string.Template("CHF")
    assert weaklink.apply(project).runs["mine"].votes == 1


def test_votes_are_linked_filtered_and_kept_off_masks(make_clinic):
    clinic = make_clinic(["Has fever, zzyzx and aspirin, per [**Name 12**]."])
    code = """
        from weaklink import labeling_function

        @labeling_function
        def mine(doc):
            yield from (span.vote() for span in doc.find("fever|zzyzx"))
            yield next(doc.find("aspirin")).vote("C09")
            yield doc.span(34, 40).vote("C01")
    """
    clinic.write("lfs/mine.py", code)
    assert clinic.votes("mine") == [("fever", "C02"), ("zzyzx", "CUI-less")]
    assert weaklink.apply(clinic).runs["mine"].filtered_cuis == {"C09": 1}
