"""The pages, in a real browser."""

import os
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from ifonly.ir.rules import CheckedPolicy
from ifonly.reports.audits.auditing import sum_up
from ifonly.reports.html import write_explanations
from tests.reports.samples import MOVING, POLICY, SHORTER, option, result

MARKUP = "</script><!--<img src=x onerror=document.title=1>"
ROWS = 5000


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and os.environ.get("CI") != "true":
        pytest.skip("chromium is not on the PATH")
    assert chromium, "CI needs chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """Fails the test if the page logs an error, or asks for anything but itself."""
    page, faults = browser.new_page(viewport={"width": 1200, "height": 800}), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda each: each.is_navigation_request() or faults.append(each.url))
    yield page
    page.close()
    assert faults == []


def explained(folder, results, policy=POLICY):
    with open(folder / "page.html", "w", encoding="utf-8") as file:
        write_explanations(results, policy, file)
    return (folder / "page.html").as_uri()


@pytest.fixture(scope="module")
def audit(tmp_path_factory):
    def person(row):
        town = {"town": MARKUP if row == 7 else ("female", "male")[row % 2]}
        named = {"row": row, "id": f"A-{row:05}", "responsibility": {"debt": 0.5}}
        if row % 10 == 0:
            return result("impossible", blocked_by=["change(sex)"], **named), town
        return result(counterfactuals=[replace(SHORTER, distance=row / ROWS)], **named), town

    explainer = SimpleNamespace(policy=POLICY, route=None)
    path = tmp_path_factory.mktemp("audit") / "audit.html"
    sum_up(map(person, range(ROWS)), explainer, ["town"], ["town"], list_rows=True).save(path)
    return path.as_uri()


def test_alternatives_stand_side_by_side_and_stack_on_a_phone(page, tmp_path):
    scores = {"debt": 0.5, "duration": 1}
    page.goto(
        explained(tmp_path, [result(counterfactuals=[SHORTER, MOVING], responsibility=scores)])
    )

    for text in ("48 months → 24 months", "Lending manual, section 4.2", "sha256:aaaa"):
        expect(page.locator("main")).to_contain_text(text)
    longer, shorter = (bar.bounding_box()["width"] for bar in page.locator(".bar i").all())
    assert longer == pytest.approx(2 * shorter, abs=1)
    first, second = page.locator(".option").all()
    assert first.bounding_box()["y"] == second.bounding_box()["y"]
    page.set_viewport_size({"width": 360, "height": 700})
    assert first.bounding_box()["x"] == second.bounding_box()["x"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_table_searches_filters_sorts_and_opens(page, audit):
    page.goto(audit)
    shown, lines = page.locator("#shown"), page.locator("table.rows tbody tr")
    expect(lines).to_have_count(50)
    page.click("#next")
    expect(shown).to_have_text("51 to 100 of 5,000")

    page.fill("#search", "male")
    expect(shown).to_contain_text("of 2,499 that match")
    page.fill("#search", "change(sex")
    expect(shown).to_contain_text("of 500 that match")
    page.select_option("#status", "optimal")
    expect(shown).to_have_text("No row matches")
    page.fill("#search", "")
    page.get_by_role("button", name="Distance").dblclick()
    expect(lines.first).to_contain_text("A-04999")

    lines.first.click()
    expect(page.locator(".detail h2")).to_have_text("Row 4999 (A-04999)")
    lines.first.click()
    expect(page.locator(".detail")).to_have_count(0)


def test_an_audit_fits_a_phone_and_prints_its_folded_parts(page, audit):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(audit)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator(".headlines .impossible")).to_contain_text("10.0%")
    folded = page.locator("details").first
    height = folded.bounding_box()["height"]

    page.emulate_media(media="print")

    expect(page.locator("#search")).to_be_hidden()
    assert folded.bounding_box()["height"] > 3 * height


@pytest.mark.parametrize("rows", [1, 30])
def test_users_text_stays_text(page, tmp_path, rows):
    features = tuple(replace(each, label=MARKUP, unit=MARKUP) for each in POLICY.features)
    policy = CheckedPolicy(features, tuple(replace(x, because=MARKUP) for x in POLICY.rules))
    fields = {"id": MARKUP, "label": MARKUP, "message": MARKUP, "breaks": [MARKUP]}
    options = [option({"housing": (MARKUP, MARKUP)}), SHORTER]
    marked = result(counterfactuals=options, provenance={"options": {MARKUP: MARKUP}}, **fields)
    page.goto(explained(tmp_path, [marked] * rows, policy))
    if rows > 1:
        page.locator("table.rows td").first.click()

    expect(page.locator("article h2")).to_have_text(f"Row 0 ({MARKUP})")
    assert page.locator("img").count() == 0
