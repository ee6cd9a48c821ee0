"""Ordinary mistakes in a user's own frame, each on a simulated town whose truth is known."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import geoposs
from geoposs import GeopossWarning, InputError
from geoposs.sales import check_sales, prepare
from geoposs.sales.account import tally

HOME = {"area": 60, "built": 1970, "dwelling_type": "flat"}
NOTHING = {"set_aside": {}, "notes": [], "refusals": []}


def found_in(sales, traits=(), **options):
    prepared = prepare(sales, traits=traits, needs_point=False, **options)
    return {
        "set_aside": tally(prepared.status.counts())["set_aside"],
        "notes": prepared.findings.notes,
        "refusals": prepared.refusals + prepared.findings.objections,
    }


@pytest.fixture
def sales(town):
    return town.sales.copy()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("size", "count"), [(200, 25), (200, 100), (600, 1800), (600, 20_000)])
@pytest.mark.parametrize("seed", range(3))
def test_clean_sales_raise_no_alarm(size, count, seed):
    sales = geoposs.simulate_town(size=size, sales=count, seed=seed).sales
    assert found_in(sales, ["built"]) == NOTHING


@pytest.mark.parametrize(
    ("city", "traits"),
    [
        ("nice", ["nombre_pieces_principales", "surface_terrain"]),
        ("washington", ["LANDAREA", "BATHRM", "AYB", "GRADE", "AC", "STRUCT_D"]),
        ("cambridge", ["lot_sqft", "stories", "style"]),
    ],
)
def test_real_sales_raise_no_alarm(real_data, city, traits):
    sales = check_sales(real_data / city / "sales.parquet").sales
    found = found_in(sales, traits)
    # Each file has a few neighbours that were sold together.
    assert found.pop("set_aside").keys() <= {"seemingly one price for several homes"}
    assert found == {"notes": [], "refusals": []}


def test_a_lease_is_no_assessment_even_where_it_sets_the_prices(real_data):
    sales = check_sales(real_data / "singapore" / "sales.parquet", where="town=Queenstown").sales
    assert found_in(sales, ["remaining_lease_years"]) == NOTHING


@pytest.mark.parametrize(
    "made",
    [
        lambda s: {"x": (s["price"] / s["area"]).round()},
        lambda s: {"x": (0.02 * s["price"] + 0.05 * (s["price"] - 2e5).clip(0)).round(-1)},
        lambda s: {"x": s["price"] * np.where(s.geometry.x > s.geometry.x.median(), 0.01, 0.02)},
        lambda s: {"x": s["price"].rank()},
        lambda s: {"x": pd.qcut(s["price"], 4, labels=list("abcd"))},
        lambda s: {"x": s["price"] / s["area"] > (s["price"] / s["area"]).median()},
        lambda s: {"x": (s["price"] / s["area"]).where(s.index % 3 == 0)},
        lambda s: {"x": s["price"] / (1 + s.index % 5), "rooms": 1 + s.index % 5},
    ],
)
def test_a_trait_made_from_the_price_is_refused(town, sales, made):
    columns = made(sales)
    with pytest.raises(InputError, match=r"traits? 'x' (and 'rooms' )?gives? the price away"):
        town.streets.poss.value(sales.assign(**columns), traits=["built", *columns])


def test_an_assessed_value_helps_homes_and_leaves_the_map_alone(attached, rng, tmp_path):
    sales = geoposs.simulate_town(size=600, sales=6000).sales
    seen = rng.lognormal(0, 0.2, len(sales))  # what the assessor sees, and the file does not say
    assessed = 0.7 * sales["true_value"] * seen * rng.lognormal(0, 0.05, len(sales))
    sales = sales.assign(
        price=sales["price"] * seen, assessed=assessed.where(sales.index % 9 > 0, 0)
    )
    sold, unseen = sales[:2000], sales[2000:]
    plain = attached.poss.value(sold, traits=["built"], home=HOME)
    with pytest.warns(GeopossWarning, match="'assessed' rises with the worth of the place"):
        helped = attached.poss.value(sold, traits=["built", "assessed"], home=HOME)
    money = ["value_money", "lower_money", "upper_money"]
    pd.testing.assert_frame_equal(helped.streets[money], plain.streets[money])

    before, after = plain.homes(unseen), helped.homes(unseen)
    errors = [np.log(each["value"] / unseen["price"]).std() for each in (before, after)]
    assert errors[1] < 0.75 * errors[0]
    assert unseen["price"].between(after["lower"], after["upper"]).mean() == pytest.approx(
        0.9, abs=0.03
    )
    assert after[unseen["assessed"] == 0].equals(before[unseen["assessed"] == 0])
    helped.to_gpkg(tmp_path / "v.gpkg")
    again = geoposs.read_gpkg(tmp_path / "v.gpkg").homes(unseen)
    assert again["upper"].to_numpy() == pytest.approx(after["upper"])


@pytest.mark.parametrize(
    ("leaning", "sign"),
    [
        (lambda luck, rng: 0 * luck, None),
        (lambda luck, rng: 0.85 * luck, "within 3.[0-9]% of half"),
        (lambda luck, rng: 0.4 * luck, "when a home sells again"),
        (lambda luck, rng: np.where(rng.random(len(luck)) < 0.3, np.nan, 0), "same share"),
    ],
)
def test_an_assessment_that_follows_the_sales_is_refused(sales, rng, leaning, sign):
    resales = 0 if "within" in str(sign) else 400
    homes = sales.assign(worth=sales["true_value"] * rng.lognormal(0, 0.15, len(sales)))
    again = homes[:resales].assign(date=lambda sold: sold["date"] - pd.DateOffset(years=2))
    sold = pd.concat([homes, again], ignore_index=True).drop(columns="year")
    luck, error = rng.normal(0, [[0.1], [0.045]], (2, len(sold)))
    price = sold["worth"] * np.exp(luck)
    assessed = (sold["worth"] * np.exp(error + leaning(luck, rng))).fillna(price)
    refusals = found_in(sold.assign(price=price, assessed=0.9 * assessed), ["assessed"])["refusals"]
    assert len(refusals) == bool(sign) and all(re.search(sign, each) for each in refusals)


def test_cambridges_assessment_is_refused_only_if_it_came_after_the_sale(real_data):
    sales = geoposs.read_sales(real_data / "cambridge" / "sales.parquet", area="gross_sqft")
    assert found_in(sales, ["assessed_before"])["refusals"] == []
    assert "set after the sales" in found_in(sales, ["assessed_after"])["refusals"][0]
    advised = {each["column"] for each in prepare(sales).findings.columns}
    assert "assessed_before" in advised and not advised & {"assessed_after", "roll_id"}


def test_assessments_are_known_without_coordinates_too(sales, town, rng):
    street = sales.sjoin_nearest(town.streets).groupby(level=0)["index_right"].first()
    rows = pd.DataFrame(sales.drop(columns="geometry")).assign(
        zone=street, assessed=sales["true_value"] * rng.lognormal(0, 0.1, len(sales))
    )
    found = prepare(rows, traits=["built", "assessed"], needs_point=False).findings
    assert (found.traits, found.assessments) == (["built"], ["assessed"])


def test_a_district_or_a_latitude_is_no_trait_of_the_home(sales):
    sales = sales.assign(ward=(sales.geometry.x // 800).astype(str), north=sales.geometry.y)
    found = prepare(sales, traits=["ward", "built", "north"]).findings
    assert found.traits == ["built"] and len(found.notes) == 2


@pytest.mark.parametrize("column", ["date", "year"])
@pytest.mark.parametrize("wrong", ["2026-11-05", "2002-11-05"])
def test_a_mistyped_year_is_set_aside(sales, column, wrong):
    sales.loc[7, ["date", "year"]] = pd.Timestamp(wrong), int(wrong[:4])
    found = prepare(sales.drop(columns=column))
    assert np.flatnonzero(~found.status.used).tolist() == [7]


def test_a_year_of_building_dates_nothing(sales):
    sales["year"] = sales["built"]
    found = prepare(sales, traits=["year_in_file"]).findings
    assert (found.sales["year"] == sales["date"].dt.year).all() and "'year'" in found.notes[0]
    assert "years of building" in found_in(sales.drop(columns="date"))["refusals"][0]


@pytest.mark.parametrize("wrong", [9999, 1, 888, None])
def test_false_areas_count_as_unknown(sales, wrong):
    is_wrong = sales.index % 20 == 0
    sales.loc[is_wrong, "area"] = wrong or sales["area"] * 10.76
    unknown = prepare(sales).sales["area"].isna()
    assert unknown[is_wrong].mean() > 0.95 and not unknown[~is_wrong].any()


def test_square_feet_are_refused(town, sales):
    with pytest.raises(InputError, match="square feet"):
        town.streets.poss.value(sales.assign(area=sales["area"] * 10.76))


@pytest.mark.parametrize("metres", [400, 900, 1e7])
def test_sales_at_a_few_centres_are_refused(town, sales, metres):
    origin = sales.get_coordinates().to_numpy()[0]
    centres = sales.set_geometry(sales.translate(*-origin).set_precision(metres).translate(*origin))
    with pytest.raises(InputError, match="placed by their town or zone"):
        town.streets.poss.value(centres)
    assert not found_in(centres, keep="vague-locations")["refusals"]


def test_a_plain_tower_raises_no_alarm(sales, rng):
    tower = sales.index % 8 == 0
    sales.loc[tower, "geometry"] = sales.geometry[1].buffer(9).exterior.interpolate(0)
    sales.loc[tower, "price"] = 6e3 * sales["area"] ** 0.9 * rng.lognormal(0, 0.1, len(sales))
    assert found_in(sales) == NOTHING


def test_a_frame_of_ones_own_is_screened_as_a_file_is(sales):
    sales["k"] = np.where(sales.index < 300, 7, 8)
    sales.loc[:299, "price"] /= 250
    sales.loc[300, "price"], sales.loc[301, "dwelling_type"] = 1, "Garage"
    rows = pd.concat([sales, sales[-5:]], ignore_index=True)
    before = rows.copy()
    assert np.flatnonzero(~prepare(rows).status.used).tolist() == [*range(302), *rows.index[-5:]]
    assert not found_in(rows, keep="all")["set_aside"]
    pd.testing.assert_frame_equal(rows, before)


def test_mistakes_together_leave_the_values_right(attached, sales, valuation, rng):
    garden = rng.random(len(sales)) < 0.3
    sales = sales.assign(
        price=sales["price"] * np.where(garden, 1.12, 1),
        garden=np.where(garden, "yes", None),
        year=sales["built"],
        area=sales["area"].mask(sales.index % 20 == 0, 9999),
        built=sales["built"].astype(object).mask(sales.index == 5, "unknown"),
    )
    sales.loc[7, "date"] = pd.Timestamp("2026-11-05")
    with pytest.warns(GeopossWarning):
        found = attached.poss.value(sales, traits=["built", "garden"], home=HOME)
    assert (found.date, found.home["garden"]) == (valuation.date, "no")
    for home in (HOME, HOME | {"area": 150}):
        ours, clean = (each.at(home=home).streets["value_money"] for each in (found, valuation))
        assert (ours / clean).median() == pytest.approx(1, abs=0.025)
    homes = sales[1:3].assign(**HOME, garden=["yes", None]).drop(columns="date")
    valued = found.homes(homes.set_geometry([sales.geometry[1]] * 2, crs=sales.crs))
    assert valued["value"].iloc[0] / valued["value"].iloc[1] == pytest.approx(1.12, abs=0.025)
    assert valued["assumed"].isna().all()


def test_rents_alone_are_valued_and_called_rents(attached, sales):
    rents = sales[:200].assign(price=sales["price"] / 250, deal="to let")
    found = attached.poss.value(rents)
    assert found.summary["sales_used"] == 200 and "Typical rent" in repr(found)


def test_a_dear_district_or_a_band_of_prices_is_no_other_deal(sales):
    sales["east"] = sales.geometry.x > sales.geometry.x.quantile(0.7)
    sales["price"] *= np.where(sales["east"], 3, 1)
    sales["band"] = pd.qcut(sales["price"] / sales["area"], 5).astype(str)
    assert found_in(sales) == NOTHING


def test_hectares_are_refused(sales):
    assert "hectares" in found_in(sales.assign(area=sales["area"] / 1e3))["refusals"][0]


def test_jittered_centres_are_refused(sales, rng):
    xy = sales.get_coordinates() // 700 * 700 + rng.normal(0, 4, (len(sales), 2))
    moved = sales.set_geometry(shapely.points(xy), crs=sales.crs)
    assert "placed by their town or zone" in found_in(moved)["refusals"][0]


def test_marks_and_numbers_in_several_spellings(sales, rng):
    has = rng.random(len(sales)) < 0.3
    sales["garden"] = np.where(has, rng.choice(["Y", "Y", "yes", "x"], len(sales)), None)
    sales["built"] = sales["built"].astype(str).mask(has, "onbekend")
    mended = prepare(sales, traits=["garden", "built"]).sales
    assert mended["garden"].tolist() == np.where(has, "Y", "no").tolist()
    assert mended["built"].dtype == float and (mended["built"].isna() == has).all()


def test_the_screens_run_on_sales_that_were_read_and_then_edited(sales):
    read = geoposs.read_sales(sales)
    is_edited = np.arange(len(read)) % 10 == 0
    prepared = prepare(read.assign(price=read["price"].mask(is_edited, 1)))
    assert np.array_equal(prepared.status.used, ~is_edited)


def test_counts_and_dates_are_those_of_the_rows_that_were_given(sales):
    with pytest.warns(GeopossWarning, match="set aside 1"):
        read = geoposs.read_sales(sales.assign(price=sales["price"].mask(sales.index == 0, 0)))
    assert prepare(read).sales.attrs["read"]["rows"] == len(sales)
    late = read[read["year"] == 2024]
    account = prepare(late).sales.attrs["read"]
    assert account["sales"] == len(late) and not {"rows", "set_aside"} & account.keys()
    assert account["dates"] == [f"{day:%Y-%m-%d}" for day in late["date"].agg(["min", "max"])]


@pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")
def test_attach_and_value_use_the_same_rows_and_a_home_has_the_traits_of_its_type(attached, sales):
    """The homes stand far back from their streets, and only the houses have an area."""
    rng = np.random.default_rng(0)
    sales = sales[:500].assign(area=sales["area"].where(sales["dwelling_type"] == "house"))
    xy = sales.get_coordinates().to_numpy() + rng.normal(0, 60, (len(sales), 2))
    sales = sales.set_geometry(gpd.points_from_xy(*xy.T, crs=sales.crs))
    valuation = attached.poss.value(sales)
    counted = attached.poss.attach(sales).filter(regex=r"^own_\d").to_numpy().sum()
    assert counted == valuation.summary["sales_used"] > 0.9 * len(sales)
    assert valuation.home == {"dwelling_type": "flat"}
    flats = sales["price"][sales["dwelling_type"] == "flat"].median()
    assert valuation.streets["value_money"].median() == pytest.approx(flats, rel=0.25)
