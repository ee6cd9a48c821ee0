"""The report of real Nice in a browser, with districts, a back-test and listed sales."""

import io
import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from matplotlib.image import imread

import geoposs
from geoposs.sales.addresses.numbers import values_of

pytestmark = [pytest.mark.browser, pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")]

NO_WEBGL = "HTMLCanvasElement.prototype.getContext = () => null"
PHONE = {"viewport": {"width": 390, "height": 700}, "is_mobile": True, "has_touch": True}
MEDECIN = "12 avenue Jean Medecin"
WATER, INK = [0xB7, 0xD5, 0xE6], [0x1F, 0x1D, 0x27]


@pytest.fixture(scope="module")
def landscape(real_data):
    return gpd.read_parquet(real_data / "nice" / "landscape.parquet")


@pytest.fixture(scope="module")
def nice(real_data, landscape):
    streets = gpd.read_parquet(real_data / "nice" / "streets.parquet").poss.segments()
    metrics = [f"landscape_{kind}_distance" for kind in ("coast", "railway", "major_road")]
    sales = geoposs.read_sales(real_data / "nice" / "sales.parquet")
    return streets.poss.measure(landscape=landscape, metrics=metrics).poss.value(sales)


@pytest.fixture(scope="module")
def quarters(nice):
    west, south, east, north = nice.streets.total_bounds
    x, y = nice.used_sales.to_crs(nice.streets.crs).get_coordinates().median()
    boxes = shapely.box([west, x] * 2, [south] * 2 + [y] * 2, [x, east] * 2, [y] * 2 + [north] * 2)
    names = ["Sud-Ouest", "Sud-Est", "Nord-Ouest", "Nord-Est"]
    return gpd.GeoDataFrame({"name": names}, geometry=boxes, crs=nice.streets.crs)


@pytest.fixture(scope="module")
def tested(nice):
    return nice.backtest()


@pytest.fixture(scope="module")
def listing(nice, landscape, quarters, tested, tmp_path_factory):
    path = tmp_path_factory.mktemp("nice") / "listing.html"
    options = {"landscape": landscape, "districts": quarters, "backtest": tested}
    nice.to_report(path, homes=[], sales=True, **options)
    return path


@pytest.fixture(scope="module")
def public(nice, tmp_path_factory):
    """In French, and with neither a landscape nor districts."""
    nice.to_report(path := tmp_path_factory.mktemp("nice") / "fr.html", homes=[], language="fr")
    return path


@pytest.fixture(scope="module")
def tab(opened, listing):
    with opened(listing, before=NO_WEBGL) as page:
        yield page


def numbers(text):
    found = re.findall(r"(\N{MINUS SIGN}?)€?(\d[\d,]*(?:\.\d+)?)", text)
    return [float(digits.replace(",", "")) * (-1 if minus else 1) for minus, digits in found]


def three_digits(values):
    return [float(f"{value:.3g}") for value in values]


def enter(tab, box, text):
    tab.fill(box, text)
    tab.press(box, "Enter")


def settled(tab):
    tab.wait_for_selector('#map[aria-busy="false"]', state="attached", timeout=120_000)


def test_an_address_gives_the_stretch_of_homes(tab, nice):
    known = nice.gazetteer.addresses.sample(12, random_state=0)
    next_door = values_of(known["number"].astype("category")).astype(int) + 2
    typed = [
        MEDECIN,
        *(f"{n} {street}" for n, street in zip(next_door, known["street"], strict=True)),
    ]
    homes = nice.homes(pd.DataFrame({"address": typed}))
    assert set(homes["placed_by"]) == {"address", "street"}
    for text, home in zip(typed, homes.itertuples(), strict=True):
        enter(tab, "#search", text)
        if home.placed_by == "address":
            assert f"segment={home.segment}&" in tab.url, text
            street = nice.streets.loc[home.segment]
            assert numbers(tab.inner_text(".figure")) == three_digits([street["value_money"]])
            assert "lies on this stretch" in tab.inner_text(".asked")
        else:
            assert "cannot be placed, so this is the whole street" in tab.inner_text(".asked"), text


@pytest.mark.parametrize(
    ("typed", "name", "is_near"),
    [
        ("12 avenue Jean Medecin Nice", "Avenue Jean Médecin", False),
        ("Apt 4, 12 avenue Jean Medecin", "Avenue Jean Médecin", False),
        ("av. J. Médecin n° 12, 06000 Nice", "Avenue Jean Médecin", False),
        ("12 avenue Jean Medecin Cannes", "Avenue Jean Médecin", True),
        ("la promenade des anglais", "Promenade des Anglais", False),
        ("avenue gambetta", "Boulevard Gambetta", True),
        ("rte de bellet", "Route de Bellet", False),
        ("bd victor hgo", "Boulevard Victor Hugo", True),
    ],
)
def test_the_search_forgives_and_marks_a_near_match(tab, typed, name, is_near):
    tab.fill("#search", typed)
    assert ("near match" in tab.inner_text("#found li")) == is_near
    tab.press("#search", "Enter")
    assert tab.inner_text("#card h2") == name
    assert ("This is a near match" in tab.inner_text("#card")) == is_near
    assert ("number=12" in tab.url) == ("12" in typed)


def test_carriageways_are_not_added_up(tab, nice):
    enter(tab, "#search", "promenade des anglais")
    lines = nice.layout.lines[(nice.streets["name"] == "Promenade des Anglais").to_numpy()]
    end_to_end = 2 * shapely.minimum_bounding_radius(lines.union_all()) / 1000
    (shown,) = numbers(tab.inner_text("#card header p"))
    assert end_to_end < shown < 1.5 * end_to_end < lines.length.sum() / 2000


def test_districts_the_back_test_and_listed_sales_are_pythons(tab, nice, quarters, tested):
    for name, row in nice.summarise(quarters).iterrows():
        cells = numbers(tab.inner_text(f".districts tr:has-text('{name}')"))
        assert cells[:3] == three_digits(row[["value", "lower", "upper"]])
        assert cells[-1] == row["sales"]
    ours = tested.loc[("all", "all", "geoposs")]
    assert f"{ours['coverage']:.0%} sold within the 90% range" in tab.inner_text("#trust")
    enter(tab, "#search", "rue de france")
    paid = numbers(" ".join(tab.locator(".sales b").all_inner_texts()))
    on_it = nice.streets.index[nice.streets["name"] == "Rue de France"]
    sold = nice.used_sales["price"][nice.used_sales["segment"].isin(on_it)]
    assert len(paid) == 5 and set(paid) <= set(sold.round())


def test_each_driver_is_a_sentence_with_its_unit_and_a_curve_on_a_true_scale(tab, nice):
    drivers = nice.drivers(by="metric").query("supported")
    assert len(drivers) == tab.locator(".drivers li").count() > 0
    for metric, row in drivers.iterrows():
        item = tab.locator(f".drivers li:has-text('{row['label']}')")
        way = "more" if row["effect"] > 0 else "less"
        said = rf"worth {abs(row['effect']):.1f}% {way} with [\d,.]+\sm than with [\d,.]+\sm"
        assert re.search(said, item.inner_text())
        ticks = item.locator("text.effect")
        heights = [float(tick.get_attribute("y")) - 4 for tick in ticks.all()]
        scale = np.polyfit(heights, numbers(" ".join(ticks.all_text_contents())), 1)
        first = float(re.match(r"M[\d.]+,([\d.]+)", item.locator(".line").get_attribute("d"))[1])
        assert np.polyval(scale, first) == pytest.approx(
            nice.curve(metric)["effect"].iloc[0], abs=0.2
        )
    share = nice.partition().loc["form", "share"]
    assert f"foretells about {100 * share:.0f} of them" in tab.inner_text("#form")


def test_each_view_lists_its_own_streets(tab, nice):
    tab.press("body", "Escape")
    lists = {}
    for name in ("Change", "Uncertainty", "Main reason", "Value"):
        tab.get_by_role("button", name=name, exact=True).click()
        lists[name] = tab.locator(".ranking").first.locator("tr").all_inner_texts()
    assert len({tuple(rows) for rows in lists.values()}) == 4
    streets = nice.summarise().query("sales >= 5 and fronted")
    assert lists["Value"][0].startswith(streets["value"].idxmax())
    since = nice.date - pd.DateOffset(years=3)
    change = nice.change(since, by="name")["change"][streets.index]
    assert numbers(lists["Change"][0])[-1] == pytest.approx(change.max(), abs=0.3)


def test_units_are_understood_and_the_home_box_follows_the_area(tab):
    for typed in ("45 sqm", "45m2", "45 square metres", "484.4 sq ft"):
        enter(tab, "#area", typed)
        assert "area=45" in tab.url and tab.inner_text("#no-area") == ""
    assert tab.locator("#home option:checked").text_content() == "Flat of 45 m²"
    for typed in ("300000 euros", "EUR 300,000", "0.3 million", "300 thousand euros"):
        enter(tab, "#budget", typed)
        assert "budget=300000" in tab.url and tab.inner_text("#no-budget") == ""
    enter(tab, "#budget", "300000 dollars")
    assert "Give a number" in tab.inner_text("#no-budget")
    tab.evaluate("location.hash = ''")


def test_hover_back_and_print(opened, listing):
    with opened(listing, viewport={"width": 900, "height": 900}) as tab:
        opening = tab.inner_text(".maplibregl-ctrl-scale")
        enter(tab, "#search", MEDECIN)
        settled(tab)
        assert tab.inner_text(".maplibregl-ctrl-scale") != opening
        # With the whole page laid out for paper, the card ends on the first sheet.
        tab.pdf()
        tab.emulate_media(media="print")
        tab.set_viewport_size({"width": 688, "height": 900})
        card = tab.locator("#card").bounding_box()
        assert tab.locator("#printed").bounding_box()["height"] > 200
        assert tab.evaluate("scrollY") + card["y"] + card["height"] < (297 - 28) / 25.4 * 96
        tab.emulate_media(media="screen")
        tab.set_viewport_size({"width": 900, "height": 900})
        tab.fill("#search", "zzzz")
        enter(tab, "#budget", "a lot")
        for _ in range(2):
            tab.go_back()
        tab.wait_for_selector(".ranking")
        settled(tab)
        assert tab.input_value("#search") == tab.input_value("#budget") == ""
        assert "".join(tab.locator(".problem").all_inner_texts()) == ""
        assert tab.inner_text(".maplibregl-ctrl-scale") == opening
        tab.go_forward()
        tab.wait_for_selector(".asked")
        assert tab.input_value("#search") == "12 Avenue Jean Médecin"
        tab.get_by_role("button", name="Change", exact=True).click()
        settled(tab)
        tab.hover("#map")
        assert re.search(r"\d% since December 2021$", tab.inner_text("#tip"))


def test_a_phone_first_shows_the_sea_and_names_and_all_is_french(opened, public):
    with opened(public, **PHONE) as phone:
        settled(phone)
        box = phone.locator("#map").bounding_box()
        assert box["y"] + box["height"] < PHONE["viewport"]["height"]
        picture = (255 * imread(io.BytesIO(phone.locator("#map").screenshot()))[..., :3]).round()
        is_water = (picture == WATER).all(axis=-1)
        assert is_water[-20:, -100:].all() and is_water[:100].mean() < 0.01
        assert (np.abs(picture[:-40, :-60] - INK).max(axis=-1) < 24).sum() > 100
        lead = r"\(appartement de \d+ m²\) valait \d{3}\s000\s€ le 31 décembre 2024"
        assert re.search(lead, phone.inner_text("#lead"))
        enter(phone, "#search", MEDECIN)
        assert "Le numéro 12" in phone.inner_text(".asked")


def test_the_ends_of_a_public_run_of_numbers_are_no_likelier_to_have_sold(
    nice, listing, public, unpack
):
    known = nice.gazetteer.addresses.dropna(subset="x")
    sold = pd.DataFrame(
        {
            "street": pd.Index(nice.named.index.names).get_indexer(known["street"]),
            "number": values_of(known["number"].astype("category")),
            "sold": 1,
        }
    ).drop_duplicates()

    def doors_in(path):
        runs = unpack(path.read_text("utf-8"))["doors"]
        runs = pd.DataFrame({name: runs[name] for name in ("street", "first", "last", "segment")})
        doors = runs.loc[runs.index.repeat((runs["last"] - runs["first"]) // 2 + 1)]
        doors = doors.assign(number=doors["first"] + 2.0 * doors.groupby(level=0).cumcount())
        return doors.merge(sold, how="left").fillna({"sold": 0})

    def clue(doors):
        """How much likelier than the numbers around it the most telling kind of number has sold."""
        around = doors.groupby(["street", doors["number"] // 20])["sold"].transform("mean")
        side = doors.groupby(["street", doors["number"] % 2])["number"]
        kinds = [doors["number"] == doors[end] for end in ("first", "last")]
        kinds += [side.diff() != 2, side.diff(-1) != -2, doors["first"] == doors["last"]]
        return max((doors["sold"] - around)[kind].mean() for kind in kinds)

    exact, blurred = doors_in(listing), doors_in(public)
    assert clue(blurred) < 0.06 and clue(exact) > 0.15
    both = exact.query("sold == 1").merge(blurred, on=["street", "number"])
    assert len(both) > 0.7 * len(sold) and (both["segment_x"] == both["segment_y"]).mean() > 0.85


def test_the_city_rose_or_fell_only_where_the_range_of_its_change_says_so(nice, tab):
    everywhere = pd.Series("all", nice.streets.index)
    last_year = nice.change(nice.date - pd.DateOffset(years=1), by=everywhere).iloc[0]
    assert last_year["low"] < 0 < last_year["high"]
    told = tab.inner_text("#history")
    assert "on a typical street rose by" in told
    assert "In the last of those years it did not clearly rise or fall." in told
