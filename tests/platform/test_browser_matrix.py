"""The matrix's page."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from browsing import plot
from playwright.sync_api import expect
from stored import import_result, result_of, store

from helpers import THWARTED, until
from leaklab.papers import matrix

CELL = {"attack": "writeback-timing", "victim": "sender", "defenses": ["fase-llsf"]}
ONE_ROW = "/?attack=writeback-timing&defense=fase-llsf&defense=prefence"
CLEAN = "no-leak-detected"


@pytest.fixture
def paused(site):
    """The lab, with its worker taking nothing."""
    path = f"/api/v1/workers/{site.get('workers')[0]['name']}/draining"
    site.http.put(path).raise_for_status()
    yield site
    site.clear()
    site.http.delete(path)


def cell(page, column):
    place = page.locator(".matrix th[scope=col]").all_inner_texts().index(column)
    return page.locator(".matrix tr", has_text="writeback-timing").locator("td").nth(place)


def test_a_cell_keeps_its_proper_result(site, page):
    (proper,) = store(site, result_of(CELL))
    others = [
        {"samples": 50},
        {"operations_per_request": 9},
        {"defenses": ["prefence"], "machine": "rocket-small-kernel"},
    ]
    store(site, *(result_of(CELL | other, CLEAN) for other in others))
    import_result(site, result_of(CELL, CLEAN))
    store(site, CELL)
    page.goto(ONE_ROW + "&imported=true")
    expect(cell(page, "fase-llsf").locator("a")).to_have_attribute("href", f"/runs/{proper}")
    expect(cell(page, "fase-llsf")).to_have_text(re.compile(r"^\s*leak\s.*rerun failed", re.S))
    expect(cell(page, "prefence")).to_have_attribute("title", re.compile("nothing to act on"))
    assert "writeback-timing" in plot(page, "trade-off", "plot.data[1].text[0]")


def test_an_import_is_in_the_matrix_only_when_asked_for_and_then_marked(site, page):
    import_result(site, result_of(CELL, CLEAN))
    page.goto("/")
    expect(cell(page, "fase-llsf")).to_have_text("not run")
    page.get_by_text("Narrow the matrix").click()
    page.get_by_label("imported runs").check()
    page.get_by_role("button", name="Show").click()
    page.wait_for_url("**imported=true")
    expect(cell(page, "fase-llsf")).to_have_text(re.compile("none found.*imported", re.S))


def test_a_defence_that_never_acted_shows_no_cost(site, page):
    store(site, result_of(CELL, idle=True))
    page.goto(ONE_ROW)
    expect(cell(page, "fase-llsf")).to_have_text(re.compile(r"^[^%]*never acted\s*$"))
    expect(page.locator("[data-chart]")).to_have_count(0)


def test_the_matrix_explains_itself_and_narrows_to_a_family(site, page):
    page.goto("/")
    expect(page.locator("#key")).to_contain_text("never means secure")
    expect(page.locator(".lead")).to_contain_text("control, the same run with no defence")
    page.get_by_role("link", name="write-backs").click()
    page.wait_for_url("**attack=write-backs")
    page.get_by_role("link", name="flushing").click()
    rows, columns = (page.locator(f".matrix th[scope={scope}]") for scope in ("row", "col"))
    expect(columns).to_have_text(["none", "full-flush", "fase-llsf", "fase-clsf", "fence-t"])
    expect(rows).to_contain_text(["writeback-timing", "switch-timing"])
    expect(page.get_by_role("button", name="Run these 10 cells")).to_be_visible()
    assert "did you mean" in page.request.get("/?attack=spectre").text()


def test_running_the_matrix_twice_queues_once_and_says_so(paused, page):
    store(paused, result_of(CELL))
    page.goto(ONE_ROW)
    page.get_by_role("button", name="Run the 1 missing").click()
    expect(page.locator("#notice")).to_have_text("Queued 1 run.")
    page.goto("/")
    size = len(matrix.study().specs)
    page.get_by_role("button", name="Run the matrix").click()
    expect(page.locator("#notice")).to_contain_text(f"Queued {size - 1} runs. Already under way")
    page.get_by_role("button", name="Run the matrix").click()
    expect(page.locator("#notice")).to_have_text(
        f"Nothing was queued. Already under way, and not queued twice: {size} runs."
    )
    assert paused.sql("SELECT count(*) FROM runs WHERE state = 'queued'") == [(size,)]
    expect(page.locator("#under-way")).to_contain_text(f"0 of {size - 1} runs ended")


def test_presses_at_the_same_moment_queue_once(paused):
    form = {"key": re.search(r'name="key" value="(\w+)"', paused.http.get("/").text)[1]}
    with ThreadPoolExecutor(4) as pool:
        presses = pool.map(lambda _: paused.http.post(f"/matrix{ONE_ROW[1:]}", data=form), range(4))
        assert [press.status_code for press in presses] == [303] * 4
    assert len(paused.get("runs")["items"]) == 2


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_whole_matrix_runs_from_its_button_and_each_run_has_its_page(site, page):
    page.goto("/")
    page.get_by_role("button", name="Run the matrix").click()
    queued = until(lambda: site.get("runs", tag="matrix", limit=500)["items"])
    assert len(queued) == len(matrix.study().specs)
    for run in reversed(queued):
        result = site.ended(run["id"])["result"]
        assert (result["verdict"] == "inconclusive") == (matrix.key_of(result["spec"]) in THWARTED)
        assert page.goto(f"/runs/{run['id']}").ok
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
    assert page.goto("/").ok and page.locator(".matrix .blank").count() == 0
    assert page.goto(f"/studies/{queued[0]['study_id']}").ok
    for kind in ("csv", "json", "tex"):
        assert page.request.get(f"/export/{kind}?tag=matrix").ok


def test_one_machine_has_a_matrix_of_its_own_in_which_every_pair_applies(paused, page):
    (there,) = store(paused, result_of(CELL | {"machine": "modern-server"}, CLEAN))
    page.goto(ONE_ROW)
    expect(cell(page, "fase-llsf").locator(f"a[href='/runs/{there}']")).to_have_count(0)
    page.locator("#machines").get_by_role("link", name="modern-server").click()
    expect(page.locator("h1")).to_contain_text("on modern-server")
    expect(cell(page, "fase-llsf").locator("a")).to_have_attribute("href", f"/runs/{there}")
    page.get_by_role("button", name="Run the 2 missing").click()
    expect(page.locator(".matrix td.queued")).to_have_count(2)
    expect(page.locator("h1")).to_contain_text("on modern-server")


def test_the_matrixs_button_and_links_keep_its_machine(site):
    assert 'action="/matrix?"' in site.http.get("/").text
    on_one = site.http.get("/?machine=modern-server&attack=flush-reload").text
    assert 'action="/matrix?machine=modern-server&amp;attack=flush-reload"' in on_one
    assert 'href="/?attack=flush-reload">its usual machine' in on_one
