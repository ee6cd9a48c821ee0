"""The report in a real browser, as a reader uses it."""

import io
import re
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np
import pytest
from matplotlib.image import imread

import geoposs

pytestmark = pytest.mark.browser

AWKWARD = "</script><img src=x onerror='window.ran=1'>{{7*7}}" + "w" * 60
ACCENTED = "Rue de l'Église-Saint-Éloi"
LARGER = {"area": 100}
NO_WEBGL = "HTMLCanvasElement.prototype.getContext = () => null"
PHONE = {"viewport": {"width": 340, "height": 700}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def valued(valuation):
    """The town in euros, with two awkward names and one street that no home fronts."""
    streets = valuation.streets.copy()
    first, second, third = streets["name"].value_counts().index[:3]
    streets["name"] = streets["name"].replace({first: ACCENTED, second: AWKWARD, third: "Bypass"})
    streets["fronted"] &= streets["name"] != "Bypass"
    summary = valuation.summary | {"currency": "EUR", "sales_set_aside": {AWKWARD: 3}}
    parameters = valuation.parameters | {"sources": [AWKWARD]}
    return replace(valuation, streets=streets, summary=summary, parameters=parameters)


@pytest.fixture(scope="module")
def report(valued, town, districts, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    areas = districts.replace("Eastside", f"{AWKWARD} side")
    valued.to_report(
        path, title=AWKWARD, landscape=town.landscape, districts=areas, homes=[LARGER], sales=True
    )
    return path


@pytest.fixture(scope="module")
def desktop(opened, report):
    with opened(report, viewport={"width": 900, "height": 1000}) as tab:
        yield tab


@pytest.fixture
def atlas(desktop):
    go(desktop)
    return desktop


@pytest.fixture(scope="module")
def without_webgl(opened, report):
    with opened(report, before=NO_WEBGL) as tab:
        yield tab


@pytest.fixture
def tab(without_webgl):
    """The page with no map. Drawing one in software is slow, and the figures do not need it."""
    go(without_webgl)
    return without_webgl


def go(tab, **choices):
    """Follow a link to the same page."""
    follow = """hash => new Promise((done, fail) => {
        setTimeout(fail, 30000);
        addEventListener("hashchange", () => done(), { once: true });
        location.hash = hash;
    })"""
    tab.evaluate(follow, urlencode(choices | {"unknown": "ignored"}))


def settle(tab):
    tab.wait_for_selector('#map[aria-busy="false"]', state="attached")


def address(tab):
    return dict(parse_qsl(urlsplit(tab.evaluate("location.href")).fragment))


def numbers(text):
    found = re.findall(r"(\N{MINUS SIGN}?)€?(\d[\d,]*(?:\.\d+)?)", text)
    return [float(digits.replace(",", "")) * (-1 if minus else 1) for minus, digits in found]


def shown(tab):
    """The card's value and the ends of its range."""
    return numbers(tab.inner_text(".figure") + " " + tab.inner_text(".range b"))


def to_three_digits(values):
    return [float(f"{value:.3g}") for value in values]


def pixels(tab):
    settle(tab)
    return (255 * imread(io.BytesIO(tab.locator("#map").screenshot()))[..., :3]).round()


def count_of(picture, colour):
    return (picture == colour).all(axis=-1).sum()


def test_a_segments_card_gives_the_valuations_figures(tab, valued):
    reasons, change = valued.reasons(), valued.change(valued.date.replace(year=2023))["change"]
    for label, street in valued.streets.query("fronted").sample(6, random_state=0).iterrows():
        go(tab, segment=label)
        assert shown(tab) == to_three_digits(street[["value_money", "lower_money", "upper_money"]])
        assert (numbers(tab.inner_text(".count")) or [0]) == [street["own_sales"]]
        assert numbers(tab.inner_text(".changes b")) == pytest.approx([change[label]], abs=0.07)
        names = [
            text.split("\n")[0].lower() for text in tab.locator(".reasons th").all_inner_texts()
        ]
        typical, *parts, value = numbers(" ".join(tab.locator(".reasons td").all_inner_texts()))
        assert typical + sum(parts) == value == shown(tab)[0]
        assert typical == numbers(tab.inner_text("#lead b"))[0]
        # The last part takes up the rounding of all the others.
        assert parts == pytest.approx(reasons.loc[label, names[1:-1]].tolist(), abs=2_500)
    assert f"flat of 60 m², on {valued.date:%d %B %Y}" in tab.inner_text("#card")
    assert "built 1970" in tab.inner_text("#traits")


def test_a_card_gives_the_streets_own_measurement(tab, valued):
    streets = valued.streets.query("fronted")
    metres = streets["landscape_green_distance"]
    label = metres.idxmax()
    along = metres[streets["name"] == ACCENTED]
    for choice, expected in [
        ({"segment": label}, metres[label]),
        ({"street": ACCENTED}, along.median()),
    ]:
        go(tab, **choice)
        text = tab.inner_text(".reasons small:has-text('green space')")
        assert numbers(text) == pytest.approx([expected, metres.median()], rel=0.05)
        assert text.count("median ") >= 1 + ("street" in choice)


def test_a_public_card_has_the_figures_of_the_public_geopackage(opened, valued, tmp_path):
    valued.to_report(tmp_path / "report.html", homes=[])
    valued.to_gpkg(tmp_path / "public.gpkg", sales=False)
    public = geoposs.read_gpkg(tmp_path / "public.gpkg").streets.dropna(subset="own_sales")
    with opened(tmp_path / "report.html", before=NO_WEBGL) as tab:
        for label, street in public.query("fronted").head(5).iterrows():
            go(tab, segment=label)
            assert shown(tab)[0] == street["value_money"]
            assert shown(tab)[1:] == pytest.approx(
                [street["lower_money"], street["upper_money"]], rel=0.04
            )
            assert numbers(tab.inner_text(".count")) == [
                street["own_sales"],
                street["own_sales"] + 4,
            ]


def test_the_pace_is_that_of_change(opened, valuation, tmp_path):
    # The town rose evenly, so its streets differ only at a low level of confidence.
    loose = valuation.at(level=0.2)
    loose.to_report(tmp_path / "report.html", homes=[], sales=True)
    pace = loose.change(loose.date.replace(year=2019))["pace"][loose.streets["fronted"]]
    words = {"ahead": "clearly better", "like": "cannot be told", "behind": "clearly worse"}
    assert pace.nunique() == 3
    with opened(tmp_path / "report.html", before=NO_WEBGL) as tab:
        for label, found in pace.groupby(pace, observed=True).head(4).items():
            go(tab, segment=label)
            assert words[found.split()[0]] in tab.inner_text(".pace")


def test_the_widest_ranges_are_in_the_least_sure_band(tab, valued):
    streets = valued.streets.query("fronted")
    go(tab, show="range")
    limits = numbers(" ".join(tab.locator("#legend .ramp span").all_inner_texts()))
    widths = (streets["upper_money"] - streets["lower_money"]).quantile([0.2, 0.4, 0.6, 0.8])
    assert limits == pytest.approx((widths / 1000).tolist(), abs=1.5)


@pytest.mark.parametrize("home", [None, LARGER])
def test_streets_and_districts_are_those_of_summarise(tab, valued, districts, home):
    asked = valued.at(home=home)
    tab.select_option("#home", index=int(bool(home)))
    for name, by in [(ACCENTED, "name"), ("Westside", districts.set_index("name"))]:
        row = asked.summarise(by).loc[name]
        tab.fill("#search", name)
        tab.press("#search", "Enter")
        assert shown(tab) == to_three_digits(row[["value", "lower", "upper"]])
        assert numbers(tab.inner_text(".count")) == [row["sales"]]
        last_year, all_years = numbers(" ".join(tab.locator(".changes b").all_inner_texts()))
        assert last_year == pytest.approx(row["change"], abs=0.07)
        since = asked.change(valued.date.replace(year=2019), by=by).loc[name, "change"]
        assert all_years == pytest.approx(since, abs=0.07)
    lying = asked.streets.query("fronted")
    lying = lying["value_money"][lying.interpolate(0.5, normalized=True).within(by.geometry[name])]
    assert numbers(tab.inner_text(".stretches")) == to_three_digits([lying.min(), lying.max()])
    assert numbers(tab.inner_text(".districts tr:has-text('Westside') b")) == shown(tab)[:1]


def test_a_budget_gives_the_verdicts_of_under(tab, valued):
    budget = round(valued.at(home=LARGER).streets["value_money"].median(), -3)
    verdicts = valued.under(budget, home=LARGER)["verdict"][valued.streets["fronted"]]
    tab.select_option("#home", index=1)
    tab.fill("#budget", f"€{budget / 1000:g}k")
    tab.press("#budget", "Enter")
    shares = numbers(" ".join(tab.locator("#legend li b").all_inner_texts()))
    assert shares == pytest.approx(100 * verdicts.value_counts(True, sort=False), abs=0.51)
    choices = {key: address(tab)[key] for key in ("home", "budget", "show")}
    for label, verdict in verdicts.groupby(verdicts, observed=True).head(2).items():
        go(tab, segment=label, **choices)
        assert tab.inner_text(".verdict").lower() == f"{verdict} within a budget of €{budget:,.0f}"
    tab.fill("#budget", "a lot")
    tab.press("#budget", "Enter")
    assert "Give a number" in tab.inner_text("#no-budget")


def test_a_street_that_no_home_fronts_has_no_price(tab, valued):
    for choice in (
        {"street": "Bypass"},
        {"segment": (valued.streets["name"] == "Bypass").idxmax()},
    ):
        go(tab, **choice)
        assert "no price" in tab.inner_text("#card")
        assert "€" not in tab.inner_text("#card")


def test_search_forgives_and_says_when_nothing_matches(tab):
    for typed in ("eglise saint eloi", "L’ÉGLISE-ST", "  leglisesaint"):  # noqa: RUF001
        tab.fill("#search", typed)
        tab.press("#search", "Enter")
        assert tab.inner_text("#card h2") == ACCENTED
        assert "The whole street" in tab.inner_text("#card header")
        tab.fill("#search", "nowhere")
        assert "Nothing on this map" in tab.inner_text("#not-found")
        assert tab.locator(".figure").count() == 0


@pytest.mark.parametrize(
    "typed",
    [
        "12 rue de l'église",
        "12 bis, Rue Eglise St Eloi, Paris",
        "rue eglise 4 75011 Paris",
        "egilse",
    ],
)
def test_search_takes_addresses_and_slips(tab, typed):
    tab.fill("#search", typed)
    assert ("near match" in tab.inner_text("#found")) == (typed == "egilse")
    tab.press("#search", "Enter")
    assert tab.inner_text("#card h2") == ACCENTED


def test_the_range_for_one_home_is_that_of_homes_and_holds_the_sales(tab, valued, town):
    streets = valued.streets.query("fronted").sample(4, random_state=0)
    homes = (
        streets[[]].set_geometry(streets.interpolate(0.5, normalized=True)).assign(**valued.home)
    )
    for label, expected in valued.homes(homes).iterrows():
        go(tab, segment=label)
        assert numbers(tab.inner_text(".single b")) == pytest.approx(
            expected[["lower", "upper"]].tolist(), rel=0.02
        )
    go(tab, district="Westside")
    west = valued.used_sales.cx[: town.streets.total_bounds[::2].mean(), :]
    held = west["adjusted_price"].between(*numbers(tab.inner_text(".single b")))
    assert 0.85 < held.mean() < 0.97


def test_a_typed_area_gives_that_homes_values(tab, valued):
    labels = valued.streets.query("fronted").sample(3, random_state=1).index
    for area in (43, 77):
        expected = valued.at(home={"area": area}).streets
        for label in labels:
            go(tab, segment=label)
            tab.fill("#area", str(area))
            tab.press("#area", "Enter")
            figures = expected.loc[label, ["value_money", "lower_money", "upper_money"]]
            assert shown(tab) == pytest.approx(figures.tolist(), rel=0.015)
    assert "flat of 77 m²" in tab.inner_text("#lead") and address(tab)["area"] == "77"
    tab.fill("#area", "900")
    tab.press("#area", "Enter")
    assert "Give a size from" in tab.inner_text("#no-area") and "area" not in address(tab)


def test_the_lead_ranks_whole_streets_and_small_shares_are_not_zero(tab, valued):
    streets = valued.summarise().query("fronted")["value"]
    assert numbers(tab.inner_text("#lead"))[-2:] == to_three_digits(streets.quantile([0.1, 0.9]))
    go(tab, show="budget", budget=round(valued.streets.query("fronted")["upper_money"].min()) + 9)
    assert tab.locator("#legend li b").first.inner_text() == "under 1%"
    for typed, budget in {"1,200k": "1200000", "1,250m": "1250000", "350,5k": "350500"}.items():
        tab.fill("#budget", typed)
        tab.press("#budget", "Enter")
        assert address(tab)["budget"] == budget
    assert "3 more rows were set aside" in tab.inner_text("#trust")


def test_districts_are_sorted_by_any_column_and_back_undoes_a_choice(tab):
    def names():
        return tab.locator(".districts tbody th").all_inner_texts()

    dearest_first = names()
    tab.locator(".districts").get_by_role("button", name="Value").click()
    assert names() == dearest_first[::-1]
    tab.locator(".districts").get_by_role("button", name="District").click()
    assert names()[-1] == "Westside"
    go(tab, street=ACCENTED)
    tab.locator(".districts").get_by_role("button", name="Westside").click()
    tab.go_back()
    tab.wait_for_selector(f'#card h2:text-is("{ACCENTED}")')
    assert address(tab) == {"street": ACCENTED}


def test_a_freak_sale_is_not_listed_first_and_a_dot_keeps_its_card(opened, valued, tmp_path):
    label, sales = valued.streets["own_sales"].idxmax(), valued.sales.copy()
    freak = sales[sales["segment"] == label]["date"].idxmax()
    sales.loc[freak, ["price", "adjusted_price"]] *= 5
    sales.loc[freak, ["area", "dwelling_type", "date"]] = 60, "flat", valued.date
    replace(valued, sales=sales).to_report(tmp_path / "report.html", homes=[], sales=True)
    with opened(tmp_path / "report.html", f"#segment={label}") as tab:
        first = numbers(tab.inner_text(".sales b"))[0]
        assert first != round(sales.loc[freak, "price"])
        alike = sales[sales["price"].round() == first]
        dot = alike.to_crs(4326).geometry[alike.distance(valued.streets.geometry[label]).idxmin()]
        go(tab, segment=label, at=f"18_{dot.y}_{dot.x}")
        settle(tab)
        tab.click("#map")
        assert address(tab)["segment"] == str(label) and tab.locator(".touched").count() == 1


def test_typing_leaves_the_map_alone_and_choosing_moves_it(atlas):
    go(atlas, at="15_45.135_-11.146")
    settle(atlas)
    before = address(atlas)["at"]
    atlas.fill("#search", "egli")
    settle(atlas)
    assert address(atlas)["at"] == before
    atlas.get_by_role("option", name=ACCENTED).first.click()
    settle(atlas)
    assert address(atlas)["at"] != before
    assert address(atlas)["street"] == ACCENTED


def test_each_map_is_drawn_in_the_colours_of_its_legend(atlas):
    atlas.get_by_label("Show the whole map").click()
    for name in ("Change", "Uncertainty", "Main reason", "Value"):
        atlas.get_by_role("button", name=name, exact=True).click()
        keys = atlas.locator("#legend li:not(.unvalued) i").evaluate_all(
            "keys => keys.map((key) => key.style.backgroundColor.match(/\\d+/g).map(Number))"
        )
        picture = pixels(atlas)
        assert sum(count_of(picture, key) > 0 for key in keys) >= 3, name
    water, green = [0xB7, 0xD5, 0xE6], [0xD5, 0xE4, 0xC8]
    assert min(count_of(picture, water), count_of(picture, green)) > 100
    # Nothing but the names of streets and districts is this dark, left of the buttons.
    assert (np.abs(picture[:-40, :-60] - [0x1F, 0x1D, 0x27]).max(axis=-1) < 12).sum() > 100
    assert re.fullmatch(r"\d+\sm", atlas.inner_text(".maplibregl-ctrl-scale"))


def test_a_street_is_picked_by_mouse_or_keyboard_and_its_card_closes(atlas, valued):
    label = valued.streets["own_sales"].idxmax()
    go(atlas, segment=label)
    settle(atlas)
    atlas.get_by_label("Close").click()
    assert "segment" not in address(atlas)
    atlas.click("#map")  # the link left the segment in the middle
    assert address(atlas)["segment"] == str(label)
    drawn, card = (atlas.locator(part).bounding_box() for part in ("#map", "#card"))
    assert card["x"] >= drawn["x"] + drawn["width"] - 1
    paid = numbers(" ".join(atlas.locator(".sales b").all_inner_texts()))
    assert len(paid) == 5
    assert set(paid) <= set(valued.sales["price"].round())

    atlas.press("#map canvas", "Escape")
    assert atlas.locator(".figure").count() == 0
    atlas.press("#map canvas", "Enter")
    assert address(atlas)["segment"] == str(label)
    before = address(atlas)["at"]
    atlas.press("#map canvas", "ArrowRight")
    settle(atlas)
    assert float(address(atlas)["at"].split("_")[2]) > float(before.split("_")[2])


def test_a_link_opens_the_same_view_and_nothing_overflows_on_a_phone(atlas, opened, report):
    go(atlas, street=AWKWARD, show="budget", budget=300_000)
    atlas.select_option("#home", index=1)
    settle(atlas)
    with opened(report, f"#{urlencode(address(atlas))}", **PHONE) as phone:
        assert address(phone) == address(atlas)
        for part in ("#card", "#legend"):
            assert phone.text_content(part) == atlas.text_content(part)
        assert phone.locator("#card h2").bounding_box()["y"] < PHONE["viewport"]["height"]
        phone.click("summary")
        assert phone.evaluate("document.documentElement.scrollWidth") == 340
        beyond = """() => [...document.querySelectorAll("main :not(svg *, #map *)")]
            .filter((each) => each.getBoundingClientRect().right > 340.5).length"""
        assert phone.evaluate(beyond) == 0

        phone.locator("#map").scroll_into_view_if_needed()
        box, touch = phone.locator("#map").bounding_box(), phone.context.new_cdp_session(phone)
        y = box["y"] + box["height"] / 2
        for kind, reach in [("Start", 20), ("Move", 40), ("Move", 60), ("Move", 90), ("End", 0)]:
            fingers = [{"x": 150 + side * reach, "y": y} for side in (-1, 1) if reach]
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
        before = address(atlas)["at"]
        phone.wait_for_function("(before) => !location.hash.includes(before)", arg=before)
        assert numbers(address(phone)["at"])[0] > numbers(before)[0]


def test_the_map_is_on_the_printed_page(atlas):
    settle(atlas)
    assert b"/Subtype /Image" in atlas.pdf()
    colours = """() => {
        const copy = document.getElementById("printed");
        const { data } = copy.getContext("2d").getImageData(0, 0, copy.width, copy.height);
        return new Set(new Uint32Array(data.buffer)).size;
    }"""
    assert atlas.evaluate(colours) > 100


def test_users_text_stays_text(tab):
    go(tab, street=AWKWARD)
    assert tab.title() == tab.inner_text("h1") == tab.inner_text("#card h2") == AWKWARD
    for part in (".credit", ".districts", "#specialists"):
        assert AWKWARD in tab.text_content(part)
    tab.fill("#search", "<img src=x><b>unknown</b>")
    assert "<b>unknown</b>" in tab.inner_text("#not-found")
    go(tab, street=AWKWARD, asked=AWKWARD)
    assert AWKWARD in tab.inner_text(".asked")
    assert tab.locator("img").count() == 0
    assert tab.evaluate("window.ran") is None


def test_jargon_is_kept_for_specialists(tab):
    go(tab, street=ACCENTED)
    jargon = r"Moran|SHAP|placebo|residual|segment|possibility|class\b|\w_\w"
    assert re.findall(jargon, tab.inner_text("body")) == []
    assert "Moran" in tab.text_content("#specialists")


def test_a_browser_without_webgl_is_told_why_it_has_no_map(tab):
    assert "cannot draw the map" in tab.inner_text("#notice")


def test_the_explorer_works_in_a_notebooks_frame(opened, valued, tmp_path):
    (tmp_path / "cell.html").write_text(
        valued.explore(homes=[], sales=True)._repr_html_(), encoding="utf-8"
    )
    with opened(tmp_path / "cell.html") as tab:
        frame = tab.frames[-1]
        frame.fill("#search", ACCENTED)
        frame.press("#search", "Enter")
        settle(frame)
        assert shown(frame)[:1] == to_three_digits([valued.summarise().loc[ACCENTED, "value"]])
        assert not re.search("NaN|undefined|null", frame.inner_text("body"))


def test_the_map_opens_when_its_base_tiles_fail(opened, valued, tmp_path):
    # The browser is offline, so no request leaves it.
    view = valued.explore(homes=[], tiles="https://tiles.invalid/{z}/{x}/{y}.png")
    view.save(tmp_path / "map.html")
    with opened(tmp_path / "map.html", fetches=True) as tab:
        tab.wait_for_selector("#notice", state="hidden")
        assert len(np.unique(pixels(tab).reshape(-1, 3), axis=0)) > 100
