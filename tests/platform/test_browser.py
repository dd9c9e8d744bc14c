import shutil

import pytest
from lab import LONG
from playwright.sync_api import expect, sync_playwright

from helpers import QUICK, leaklab, write_spec

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
MARKUP = '<img src=x onerror="document.title=1"></script>{{ 7*7 }}'

expect.set_options(timeout=120_000)


@pytest.fixture
def page(lab):
    """Fails its test on any script error, or any request that would leave the lab."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=next(filter(None, map(shutil.which, BROWSERS)))
        )
        page, problems = browser.new_page(), []
        own = (lab.url, "data:", "blob:", "file:")
        page.on("request", lambda r: r.url.startswith(own) or problems.append(r.url))
        page.on("pageerror", lambda error: problems.append(error))
        page.on(
            "console",
            lambda m: m.type != "error" or "status of 4" in m.text or problems.append(m.text),
        )
        yield page
        assert problems == []


def plot(page, name, expression):
    drawn = page.locator(f'[data-chart="{name}"] .js-plotly-plot')
    expect(drawn.locator(".main-svg").first).to_be_visible()
    return drawn.evaluate(f"plot => {expression}")


def test_sign_in_queue_watch_and_inspect(lab, page):
    page.goto(lab.url)
    page.get_by_label("Token").fill("wrong")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    page.get_by_label("Token").fill(lab.token)
    page.get_by_role("button", name="Sign in").click()

    page.get_by_label("fase-llsf FaSe").check()
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_label("Keys").fill("many")
    page.get_by_role("button", name="Queue").click()
    expect(page.get_by_role("alert")).to_contain_text('"many" is not a number')
    page.get_by_label("Keys").fill("1")
    ahead = lab.submit(LONG)
    page.get_by_role("button", name="Queue").click()
    expect(page.locator(".badge")).to_have_text("queued")
    ours = page.url

    page.goto(f"{lab.url}/runs/{ahead}")
    page.wait_for_selector("progress:not([value='0.0'])", timeout=120_000)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".badge")).to_have_text("cancelled")

    page.goto(ours)
    expect(page.locator(".badge")).to_have_text("no-leak-detected")
    expect(page.locator("h1")).to_have_text(MARKUP)
    control, defended = plot(page, "trace", "plot.data")
    assert control["coloraxis"] == defended["coloraxis"] and control["xaxis"] != defended["xaxis"]
    assert (len(control["z"]), len(control["z"][0])) == (100, 64)
    assert min(map(min, control["z"])) == 0 and min(map(min, defended["z"])) == 8
    assert plot(page, "keys", "[plot.data[0].x, plot.data.at(-1).name]") == [[64], "guessing"]


def test_a_sign_in_link_works_and_a_foreign_form_does_not(lab, page):
    page.goto(f"{lab.url}/login#token={lab.token}")
    expect(page.get_by_role("heading", name="New experiment")).to_be_visible()
    assert page.request.post(lab.url, form={"spec": "workload: context-switch"}).status == 403


def test_the_report_needs_no_server(page, tmp_path):
    study = [QUICK | {"name": MARKUP}, {"workload": "context-switch", "defenses": ["fase-llsf"]}]
    leaklab("run", write_spec(tmp_path, {"experiments": study}), "--out", tmp_path / "out")
    page.goto((tmp_path / "out" / "report.html").as_uri())
    expect(page.locator("h2").first).to_have_text(MARKUP)
    assert plot(page, "trace", "plot.data[0].type") == "heatmap"
    assert plot(page, "cost", "plot.data[0].y[0]") > 0
