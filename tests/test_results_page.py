"""`make results` changes its own tables, and nothing else on the page."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGE = "<!-- a -->\n{}<!-- end -->\nProse.\n<!-- b -->\n| b |\n<!-- end -->\n"


@pytest.fixture
def quality(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return runpy.run_module("benchmarks.quality")


@pytest.mark.parametrize("old", ["", "| old |\n"])
def test_a_table_is_written_once_and_the_next_section_stays(quality, old):
    assert quality["with_table"](PAGE.format(old), "a", "| new |\n") == PAGE.format("| new |\n")


def test_a_table_without_a_place_is_an_error(quality):
    with pytest.raises(SystemExit, match="<!-- c -->"):
        quality["with_table"](PAGE, "c", "| new |\n")


def test_the_page_has_one_table_for_each_section(quality):
    page = quality["RESULTS"].read_text(encoding="utf-8")
    sections = re.findall(r"<!-- (\w+) -->\n(.*?)<!-- end -->", page, re.DOTALL)
    tables = sorted((name, text.count("\n| ---")) for name, text in sections)
    assert tables == [(name, 1) for name in sorted(quality["SECTIONS"])]
