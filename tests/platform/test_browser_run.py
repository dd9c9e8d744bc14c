"""Whether a run's page can be read without the manual, in Chromium."""

from playwright.sync_api import expect
from stored import result_of, store

from helpers import QUICK

SHAPE = """each => [getComputedStyle(each, "::before").content, getComputedStyle(each).borderStyle,
    getComputedStyle(each).borderRadius].join()"""


def test_the_page_explains_its_words_and_confirms_an_expectation(site, page):
    spec = QUICK | {"defenses": ["fase-llsf"], "expect": {"verdict": "no-leak-detected"}}
    page.goto(f"/runs/{site.ended(site.submit(spec))['id']}")
    for words in (
        'never means "secure"',
        "the smallest leak that these samples would have found",
        "The same attack on the same inputs, with no defence",
        "Reading a heatmap",
        "The expectation held: verdict: no-leak-detected",
    ):
        expect(page.get_by_text(words).first).to_be_visible()

    shapes = set()
    badge = page.locator(".outcome .badge")
    for verdict in ("leak", "no-leak-detected", "inconclusive"):
        badge.evaluate("(each, verdict) => each.className = `badge ${verdict}`", verdict)
        shapes.add(badge.evaluate(SHAPE))
    assert len(shapes) == 3


def test_an_idle_defence_is_explained_and_shows_no_cost(site, page):
    spec = QUICK | {"defenses": ["prefence"], "machine": "rocket-small-kernel"}
    run = site.ended(site.submit(spec | {"expect": {"verdict": "no-leak-detected"}}))
    page.goto(f"/runs/{run['id']}")
    expect(page.locator(".outcome")).to_contain_text("rocket-small-kernel has no prefetcher")
    expect(page.locator(".warning")).to_contain_text("prefence never acted")
    expect(page.locator(".warning")).to_contain_text("a leak is no failure")
    expect(page.locator(".stats")).to_contain_text("never acted")
    expect(page.locator(".outcome .error")).to_contain_text("expected no-leak-detected, got leak")


def test_a_run_says_what_it_tested_whatever_its_name_says(site, page):
    misnamed = QUICK | {"name": "prime-probe-l1 on one-line with spt", "defenses": ["full-flush"]}
    store(site, result_of(), misnamed, revision="r7")
    page.goto("/runs")
    expect(page.locator(".subject")).to_have_text(["prime-probe-l1 on one-line with full-flush"])
    page.get_by_role("link", name=misnamed["name"]).click()
    for fact in (
        "Victim one-line",
        "Defence full-flush",
        "Machine rocket-small-kernel",
        "Revision r7",
    ):
        expect(page.locator("#facts")).to_contain_text(fact, use_inner_text=True)
    page.get_by_role("link", name="full-flush").click()
    expect(page.locator("#count")).to_contain_text("1 run,")
