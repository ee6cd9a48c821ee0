import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from geoposs.report import page
from geoposs.valuation.outputs.page import write_report

AWKWARD = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>=1+1"


@pytest.fixture(scope="module")
def report(result, tmp_path_factory):
    """A report in which the best-sampled street, and all other text from users, is awkward."""
    streets = result.streets.assign(name="Plain Street")
    streets.loc[streets["n_sales"].idxmax(), "name"] = AWKWARD
    summary = result.summary | {
        "dependencies": [["Building height", "price"], ["Setback", AWKWARD]],
        "sales_set_aside": {AWKWARD: 1234},
    }
    parameters = result.parameters | {"simulated": True}
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(
        replace(result, streets=streets, summary=summary, parameters=parameters),
        path,
        title=AWKWARD,
    )
    return path


def test_the_page_says_what_a_planner_needs(report, result):
    html = report.read_text(encoding="utf-8")
    for words in (
        "Simulated data",
        "association, not cause",
        "Single sales vary much more",
        f"off by {result.summary['rmsd']:.2f} classes",
        result.summary["drivers"][0]["label"],
        "more is cheaper",
        "Price goes directly with: <b>Building height</b>",
        "1,234",
        "noindex",
    ):
        assert words in html
    assert AWKWARD not in html


def test_a_model_that_loses_to_the_mean_is_called_so(result, tmp_path):
    summary = result.summary | {"rmsd": 5.0, "baseline_rmsd": 4.0}
    write_report(replace(result, summary=summary), tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "no better than a flat guess" in html


def test_few_sales_cannot_be_read_from_the_page(attached, unpack, tmp_path):
    attached.poss.to_report(tmp_path / "report.html")
    streets = unpack((tmp_path / "report.html").read_text(encoding="utf-8"))
    few = attached["n_sales"].between(1, page.FEWEST_SALES - 1).to_numpy()
    assert few.any()
    assert [count is None for count in streets["sales"]] == list(few)
    assert not np.reshape(streets["pi"], (len(few), -1))[few].any()
    theme = streets["themes"][0]
    assert set(np.take(theme["labels"], theme["entries"])[few]) == {"Unknown"}


def test_too_many_streets_become_pictures(town, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MOST_SEGMENTS", 100)
    town.streets.poss.to_report(tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "data:image/png" in html
    assert "<script" not in html


@pytest.fixture(scope="module")
def chromium():
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        give_up("Chromium is not installed: apt-get install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def tab(chromium, report):
    """The report, opened offline. It must ask for nothing and raise nothing."""
    tab, trouble = chromium.new_page(offline=True), []
    tab.on("pageerror", lambda error: trouble.append(error))
    tab.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    tab.on("request", lambda request: request.url.startswith("http") and trouble.append(request))
    tab.goto(report.as_uri())
    tab.wait_for_selector("#map[data-drawn]")
    yield tab
    tab.close()
    assert trouble == []


HAS_COLOUR = """colour => new Promise(requestAnimationFrame).then(() => {
    const map = document.getElementById("map");
    const { data } = map.getContext("2d").getImageData(0, 0, map.width, map.height);
    const [r, g, b] = colour.match(/\\d+/g).map(Number);
    return data.some((red, i) => i % 4 == 0 && red == r && data[i + 1] == g && data[i + 2] == b);
})"""


@pytest.mark.browser
def test_each_map_is_drawn_in_the_colours_of_its_legend(tab):
    for name in ("Uncertainty", "Main driver", "Unexplained", "Value"):
        tab.get_by_role("button", name=name).click()
        colour = tab.locator("#legend i").first.evaluate("key => key.style.backgroundColor")
        assert tab.evaluate(HAS_COLOUR, colour)


@pytest.mark.browser
def test_a_street_is_found_and_clicked_and_its_name_stays_text(tab, result):
    street = result.streets.loc[result.streets["n_sales"].idxmax()]
    tab.fill("#search", "=1+1")
    tab.press("#search", "Enter")
    card = tab.locator("#card")
    assert card.locator("h3").text_content() == AWKWARD
    card.evaluate("card => card.replaceChildren()")

    tab.click("#map")  # the search left the street in the middle
    assert card.locator("h3").text_content() == tab.text_content("h1") == AWKWARD
    shown = float(card.locator(".figure").text_content().replace(",", ""))
    assert shown == pytest.approx(street["value_money"], rel=0.005)
    assert card.locator(".bars i").count() == 20
    assert f"{abs(street['driver_effect']):.1f}" in card.locator(".effects li").first.text_content()
    assert tab.evaluate("window.ran") is None
