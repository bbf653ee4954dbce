"""The manual's examples run, its links lead somewhere, and its reference is current."""

import re
import runpy
import shutil
from pathlib import Path

import pytest

import weaklink

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    project = weaklink.demo_project(tmp_path_factory.mktemp("docs") / "weaklink-demo")
    weaklink.run(project)
    return project.root


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_examples_run_in_the_demo_project(page, demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo, tmp_path / demo.name))
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, f"<{page.name}>", "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "generate_reference.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == "\n".join(generator["page"]()), (
        "make reference"
    )


def test_every_public_name_loads():
    assert all(getattr(weaklink, name) is not None for name in weaklink.__all__)
