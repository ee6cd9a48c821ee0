import numpy as np
import pandas as pd
import pytest
from geopandas.testing import assert_geodataframe_equal

from geoposs import GeopossWarning, InputError
from geoposs.possibility import estimate
from geoposs.sales import prepare, street_map
from geoposs.steps.ranking import raw_classes
from geoposs.streets.blocks import block_folds, spatial_blocks
from geoposs.streets.columns import class_table
from geoposs.streets.layout import Layout
from geoposs.streets.pooling import samples_of


def place_sales(streets, sales, classes, per_area=False, **options):
    return raw_classes(prepare(sales, street_map(streets), **options), classes, per_area).sales


@pytest.fixture
def row_of_streets(sketch):
    """Three segments in a row, and a fourth that runs near the first without touching it."""
    ends = ["0 0, 100 0", "100 0, 200 0", "200 0, 300 0", "0 40, 100 40"]
    return sketch(*(f"LINESTRING ({end})" for end in ends), index=[30, 10, 20, 5])


@pytest.fixture
def sales_at(sketch):
    def build(*xy, **columns):
        columns.setdefault("price", 100.0 * np.arange(1, len(xy) + 1))
        return sketch(*(place and f"POINT ({place})" for place in xy), **columns)

    return build


def test_pooling_by_hand(row_of_streets, sales_at):
    sales = sales_at("10 5", "20 5", "150 5", "250 5")
    streets = row_of_streets.poss.attach(sales, classes=4)
    assert streets.index.tolist() == [30, 10, 20, 5]
    assert class_table(streets, "own").tolist() == [
        [1, 1, 0, 0],
        [0, 0, 1, 0],
        [0, 0, 0, 1],
        [0] * 4,
    ]
    assert streets["n_sales"].tolist() == [3, 4, 2, 0]
    assert streets["median"].tolist() == pytest.approx([2, 2, 3, np.nan], nan_ok=True)
    pooled = [[1, 1, 1, 0], [1, 1, 1, 1], [0, 0, 1, 1], [0, 0, 0, 0]]
    assert class_table(streets, "pi") == pytest.approx(estimate(pooled))


def test_prices_rank_within_their_year_and_type(row_of_streets, sales_at):
    sales = sales_at(
        *["10 5"] * 6,
        price=[10, 20, 30, 40, 600, 500],
        area=[1, 4, 1, 1, 9, 1],
        year=[2020, 2020, 2021, 2021, 2021, 2021],
        dwelling_type=["flat"] * 4 + ["house"] * 2,
    )
    by_price = place_sales(row_of_streets, sales, classes=2)
    by_area = place_sales(row_of_streets, sales, classes=2, per_area=True)
    houses = place_sales(row_of_streets, sales, classes=2, dwelling_type="HOUSE")
    assert by_price["price_class"].tolist() == [1, 2, 1, 2, 2, 1]
    assert by_area["price_class"].tolist() == [2, 1, 1, 2, 1, 2]
    assert houses["status"].tolist() == ["another dwelling type"] * 4 + ["used"] * 2


def test_every_sale_is_used_or_counted(row_of_streets, sales_at):
    sales = sales_at(
        *["10 5", "20 5", "10 500", None, "10 5", "10 5", "10 5", "10 5"],
        price=[1, 2, 3, 4, 0, -5, 6, 7],
        year=[2020] * 6 + [2021, np.nan],
    )
    with pytest.warns(GeopossWarning, match="6 of 8 sales"):
        report = row_of_streets.poss.attach(sales, classes=2).attrs["attach"]
    assert report["used"] == 2
    assert report["set_aside"] == {
        "price is zero or negative": 2,
        "no readable date": 1,
        "fewer than 2 sales of its year and type": 1,
        "no location": 1,
        "more than 50 m from a street": 1,
    }


def test_a_tie_goes_to_one_segment_whatever_the_row_order(row_of_streets, sales_at):
    sales = sales_at("50 20", "100 -7")
    forwards = place_sales(row_of_streets, sales, classes=2)["segment"]
    backwards = place_sales(row_of_streets.iloc[::-1], sales, classes=2)["segment"]
    assert forwards.tolist() == backwards.tolist()
    assert forwards.notna().all()


def test_attaching_again_replaces_and_any_crs_will_do(town):
    streets, sales = town.streets.to_crs(4326), town.sales.to_crs(3857)
    before = streets.copy()
    again = streets.poss.attach(sales, classes=30).poss.attach(sales)
    assert_geodataframe_equal(again, town.streets.poss.attach(town.sales).to_crs(4326))
    assert_geodataframe_equal(streets, before)


def test_bad_sales_are_named(town):
    attach, sales = town.streets.poss.attach, town.sales.to_crs(4326)
    swapped = sales.set_geometry(sales.geometry.transform(lambda xy: xy[:, ::-1]))
    for bad, cause in [
        (swapped, "x and y swapped"),
        (sales.set_geometry(sales.translate(3, 0)), "does not overlap"),
        (sales.set_crs(None, allow_override=True), "sales layer has no coordinate system"),
        (sales.assign(price="on request"), "'price' must hold numbers"),
        (sales.drop(columns="price"), "no column 'price'"),
        (sales.assign(price=0), "None of the"),
        (sales.iloc[:0], "there are none"),
        (pd.DataFrame(sales.drop(columns="geometry")), "no geometry"),
    ]:
        with pytest.raises(InputError, match=cause):
            attach(bad)
    with pytest.raises(InputError, match="flat, house"):
        attach(sales, dwelling_type="castle")
    with pytest.raises(InputError, match="'area'"):
        attach(sales.drop(columns="area"), per_area=True)


def test_held_out_blocks_share_no_sale_with_training(attached):
    samples = samples_of(attached, Layout(attached))
    blocks, _ = spatial_blocks(Layout(attached).centres, samples.size > 0)
    fold = block_folds(blocks, samples.size > 0, 5, np.random.default_rng(0))
    assert (pd.Series(fold).groupby(blocks).nunique() == 1).all()

    test, lines = fold == 0, attached.geometry
    in_a_test_sample = lines.intersects(lines[test].union_all()).to_numpy()
    remaining = samples.without(test)
    assert remaining.own[in_a_test_sample].sum() == 0
    assert (remaining.own[~in_a_test_sample] == samples.own[~in_a_test_sample]).all()


def test_a_date_or_an_index_gives_the_year_too(town):
    expected = class_table(town.streets.poss.attach(town.sales), "own")
    for sales in (
        town.sales.drop(columns="year"),
        town.sales.drop(columns="year").astype({"date": str}),
        town.sales.drop(columns="date").set_index("year"),
        town.sales.set_index("year", drop=False),
    ):
        assert (class_table(town.streets.poss.attach(sales), "own") == expected).all()


@pytest.mark.parametrize(
    "tags",
    [{"tunnel": "yes"}, {"Bridge": True}, {"highway": "motorway_link"}, {"MTFCC": "S1100"}],
)
def test_no_home_fronts_a_tunnel_a_bridge_or_a_motorway(sketch, sales_at, tags):
    columns = {name: [None, tag] for name, tag in tags.items()}
    streets = sketch("LINESTRING (0 0, 100 0)", "LINESTRING (0 23, 100 23)", **columns)
    assert streets.poss.attach(sales_at(*["50 16"] * 20))["n_sales"].tolist() == [20, 0]


@pytest.mark.parametrize("family", ["deciles", "normal", "two-humped"])
def test_a_few_sales_settle_nothing_about_a_mix(sketch, sales_at, family):
    streets = sketch(*(f"LINESTRING (0 {200 * y}, 100 {200 * y})" for y in range(41)))
    places = [f"5 {200 * y + 5}" for y in [*range(20), *np.repeat(range(20, 40), 2)]]
    prices = [*range(1, 60, 3), *np.delete(range(1, 61), range(0, 60, 3))]
    found = streets.poss.attach(sales_at(*places, price=prices)).poss.deciles(family=family)
    assert found["mixed_possibility"].min() > 0.1 and found["mixed_necessity"].max() < 0.5


def test_deciles_show_where_cheap_and_dear_homes_mix(sketch, sales_at):
    streets = sketch(*(f"LINESTRING (0 {y}, 100 {y})" for y in (0, 200, 400, 600)))
    prices = [*range(10), *range(90, 100), *range(40, 60), *range(10, 40), *range(60, 90)]
    sales = sales_at(*["5 5"] * 20, *["5 205"] * 20, *["5 605"] * 60, price=np.add(prices, 1))
    mixed, even, unsold, _ = streets.poss.attach(sales).poss.deciles().itertuples()
    assert (mixed.d1, mixed.d9) == (1, 20)
    assert mixed.mixed_necessity > 0.99 > 0.5 > even.mixed_necessity
    assert (unsold.mixed_possibility, unsold.mixed_necessity) == (1, 0)
