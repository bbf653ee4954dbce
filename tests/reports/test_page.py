"""The page in a real browser: Chromium from PATH, driven by Playwright."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from weaklink.reports.page import MOST_CELLS

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not path:
        pytest.skip("there is no Chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens HTML offline. Any error, dialog or request for another file fails the test."""
    page, trouble = browser.new_page(offline=True), []
    address = (tmp_path / "page.html").as_uri()
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happening: trouble.append(str(happening)))
    page.on("request", lambda request: request.url == address or trouble.append(request.url))

    def opened(html):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        page.goto(address)
        return page

    yield opened
    page.close()
    assert trouble == []


def test_notes_and_lf_names_stay_text(visit, report):
    page = visit(report.to_html())
    page.select_option("#document", "note-1")
    expect(page.locator("#note")).to_contain_text("</script><script>window.injected = 1</script>")
    expect(page.locator("#lfs")).to_contain_text("<img src=x onerror=alert(1)>")
    assert page.locator("img").count() == 0
    assert page.evaluate("window.injected") is None


def test_highlights_fit_after_an_emoji_and_open_to_their_votes(visit, report):
    page = visit(report.to_html())
    page.select_option("#document", "note-1")
    assert page.locator("#note mark").all_text_contents() == ["Chest ", "pain", "SOB"]
    page.locator("#note mark").last.click()
    expect(page.locator("#inspector")).to_contain_text("SOB → dyspnea")
    expect(page.locator("#inspector .chip")).to_have_text(["+ shorthand"])
    page.select_option("#document", "held-2 (gold)")
    expect(page.locator("#note mark.missed")).to_have_text(["high "])
    expect(page.locator("#note mark.wrong")).to_have_text(["fever", "heart failure"])


def test_a_conflict_opens_to_its_text_and_every_vote(visit, report):
    section = visit(report.to_html()).locator("#conflicts")
    section.get_by_role("button", name="Veto").click()
    section.locator("summary").click()
    expect(section.locator(".text")).to_contain_text("Seen in the pain clinic.")
    expect(section.locator("mark")).to_have_text(["pain"])
    expect(section.locator(".chip")).to_have_text(
        ["+ exact_match", "− <img src=x onerror=alert(1)>"]
    )
    expect(section.locator(".steps")).to_contain_text("vetoes it")


def test_tables_sort_and_search(visit, report):
    page = visit(report.to_html())
    page.locator("#lfs").get_by_role("button", name="Votes").dblclick()
    expect(page.locator("#lfs tbody th").first).to_have_text("silent")
    names = page.locator("#cells tbody td:first-child")
    page.fill("#search", "COLD")
    page.locator("#cells").get_by_role("button", name="Concept").click()
    expect(names).to_have_text(["cold sensation", "common cold"])
    page.select_option("#lf", "exact_match")
    expect(names).to_have_text(["common cold"])


def test_a_hospitals_worth_of_cells_stays_a_small_page(visit, report):
    size, draw = MOST_CELLS + 1000, np.random.default_rng(0)
    cuis = pd.Series(np.arange(size) // 5).map("C{:07}".format)
    cells = report.accuracies.sample(size, replace=True, random_state=0, ignore_index=True)
    cells = cells.assign(cui=cuis, name="concept " + cuis, votes=draw.integers(2, 999, size))
    cells.loc[123_456, ["name", "cui", "votes"]] = ["a needle", "C9", 500]
    html = replace(report, accuracies=cells).to_html()
    page = visit(html)
    assert len(html) < 10_000_000
    assert page.locator("*").count() < 2000
    page.fill("#search", "needle")
    expect(page.locator("#matches")).to_have_text("1 of 250,000 rows")


def test_the_shareable_page_works(visit, report):
    page = visit(report.without_text().to_html())
    expect(page.locator("#conflicts .row")).to_have_count(1)
    assert page.locator("#documents, mark, .row summary").count() == 0


def test_it_runs_in_a_notebooks_cell_and_leaves_the_notebook_alone(visit, report):
    page = visit(f"<meta charset=utf-8><h1>notebook</h1>{report._repr_html_()}")
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="Documents").click()
    expect(frame.locator("#note mark").first).to_be_in_viewport()
    assert page.evaluate("document.querySelector('iframe').contentDocument") is None
