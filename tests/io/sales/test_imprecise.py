"""Files with addresses in place of coordinates, with ranges, and in two tables."""

import numpy as np
import pandas as pd
import pytest

from geoposs import read_osm, read_sales
from geoposs.errors import GeopossWarning, InputError
from geoposs.io.tables.numbers import to_numbers
from geoposs.io.tables.ranges import to_ranges
from geoposs.sales import read_homes
from geoposs.sales.account import reading_lines

NAN = np.nan
DEEDS = pd.DataFrame(
    {
        "parcel": ["007", "8", "9", "10", None, "007"],
        "sale_price": [210_000, 320_000, 430_000, 540_000, 250_000, 260_000],
        "sale_date": pd.date_range("2020-01-15", periods=6, freq="97D"),
        "Property Address": [f"{n} Mill Rd" for n in (1, 2, 3, 4, 5, 1)],
    }
)


def test_a_file_of_addresses_is_read_without_points(tmp_path):
    DEEDS.assign(ZIP="02139").to_csv(tmp_path / "a.csv", index=False)
    DEEDS[4:].assign(ZIP="02139", **{"Property Address": ["5 Mill Rd", "1 Elm St"]}).to_csv(
        tmp_path / "b.csv", index=False
    )
    with pytest.warns(GeopossWarning, match="already in an earlier file: 1"):
        sales = read_sales([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert sales.geometry.isna().all() and set(sales["postcode"]) == {"02139"}
    assert sales["address"].tolist() == [*DEEDS["Property Address"], "1 Elm St"]
    said = "7 sales have no point, and go by address 'Property Address', postcode 'ZIP'"
    assert ("Location", said) in reading_lines(sales.attrs["read"])
    with pytest.raises(InputError, match="no coordinates, address, street or zone"):
        read_sales(DEEDS.drop(columns="Property Address"))


def test_a_street_in_several_columns_is_put_together():
    rows = (
        DEEDS[:2]
        .drop(columns="Property Address")
        .assign(a=["N", None], b="Main", c="St", d=[4.0, 6.0])
    )
    sales = read_sales(rows, street="a,b,c", number="d")
    assert sales[["number", "street"]].to_numpy().tolist() == [["4", "N Main St"], ["6", "Main St"]]


@pytest.mark.filterwarnings("ignore::geoposs.errors.GeopossWarning")
def test_raw_dvf_gives_its_addresses(real_data):
    sales = read_sales(real_data / "raw-samples" / "dvf_raw_nice_2025s1.txt.gz")
    first = sales.iloc[0][["number", "street", "town"]]
    assert first.tolist() == ["6", "AV DE NICE", "BARCELONNETTE"]


@pytest.mark.parametrize(
    ("cell", "bounds"),
    [
        *[(cell, [700, 799]) for cell in ("700-799", "700 \u2013 799", "700 to 799", "700~799")],
        *[(cell, [NAN, 1900]) for cell in ("before 1900", "<1900", "avant 1900", "1900 or older")],
        *[(cell, [5, NAN]) for cell in ("5+", ">= 5", "5 or more", "über 5", "5以上")],
        ("01 TO 03", [1, 3]),
        ("England and Wales: 1930-1949", [1930, 1949]),
        ("1930-49", [1930, 1949]),
        ("1930s", [1930, 1939]),
        ("over £1,250,000", [1_250_000, NAN]),
        ("$250-300k", [250_000, 300_000]),
        *[(cell, [NAN, NAN]) for cell in ("-5", "2024-03", "2024-01-31", "9-3", "1e-3", "a-b")],
    ],
)
def test_ranges_as_people_write_them(cell, bounds):
    found = to_ranges(pd.Series([cell]), lambda cells: to_numbers(cells, units={"k": 1e3}))
    np.testing.assert_array_equal(np.ravel(found), bounds)


def test_ranges_in_a_file_become_bounds_in_our_units(tmp_path):
    rows = DEEDS[:3].assign(
        sale_price=["over 250,000", "180,000.00", "100,000-150,000"],
        sqft=["700-799", "1000", None],
        storey=["10 TO 12", "4", "unknown"],
        parcel=["80-96", "81-97", "82-99"],
    )
    rows.to_csv(tmp_path / "s.csv", index=False)
    sales, feet = read_sales(tmp_path / "s.csv"), 0.3048**2
    expected = {
        "price": [250_000, 180_000, 125_000],
        "price_low": [250_000, NAN, 100_000],
        "price_high": [NAN, NAN, 150_000],
        "area_low": [700 * feet, NAN, NAN],
        "area_high": [799 * feet, NAN, NAN],
        "storey_low": [10, 4, NAN],
        "storey_high": [12, 4, NAN],
    }
    np.testing.assert_allclose(sales[list(expected)], pd.DataFrame(expected))
    assert "parcel_low" not in sales and sales["storey"][0] == "10 TO 12"
    assert read_homes(tmp_path / "s.csv")["area_high"].equals(sales["area_high"])
    np.testing.assert_allclose(read_sales(sales)[list(expected)], sales[list(expected)])


def test_bounds_may_come_in_columns_of_their_own():
    rows = DEEDS[:2].assign(sqft_low=[1000, 2000], sqft_high=[1500, None])
    areas = read_sales(rows)[["area", "area_low", "area_high"]] / 0.3048**2
    np.testing.assert_allclose(areas, [[1250, 1000, 1500], [2000, 2000, NAN]])


def test_a_join_never_multiplies_or_loses_a_sale():
    roll = pd.DataFrame(
        {
            "PIN": [7, 8, 8, 9, 9, 11, None],
            "floor_area": [70, 80, 80, 90, 95, 110, 999],
            "built": [1907, 1908, 1908, 1909, 1909, 1911, 999],
            "price": 1.0,
            "sale_type": "foreclosure",
        }
    )
    with pytest.warns(GeopossWarning, match=r"3 rows matched.*1 matched several.*2, such as '10'"):
        sales = read_sales(DEEDS, join=roll, on="parcel=PIN")
    assert sales["price"].tolist() == DEEDS["sale_price"].tolist()
    np.testing.assert_array_equal(sales["area"], [70, 80, NAN, NAN, NAN, 70])
    np.testing.assert_array_equal(sales["built"], [1907, 1908, 1909, NAN, NAN, 1907])
    with pytest.raises(InputError, match=r"No row was found.*'007'.*'1907'"):
        read_sales(DEEDS, join=roll, on="parcel=built")
    with pytest.raises(InputError, match="not clear which column"):
        read_sales(DEEDS, join=roll.drop(columns="PIN"))


@pytest.mark.filterwarnings("ignore::geoposs.errors.GeopossWarning")
def test_cambridges_roll_gives_its_sales_their_traits_and_points(real_data):
    whole = pd.read_parquet(real_data / "cambridge" / "sales.parquet").dropna(subset="roll_id")
    deeds = whole[["sale_date", "price", "roll_id"]]
    roll = real_data / "cambridge" / "roll.parquet"
    sales = read_sales(deeds, join=roll, on="roll_id", keep="all")
    assert len(sales) > 0.99 * len(deeds) and sales.geometry.notna().mean() > 0.99
    np.testing.assert_array_equal(sales["year_built"], whole["year_built"][sales.index])


def test_an_extract_gives_its_address_points(tmp_path):
    tags = '<tag k="addr:street" v="Mill Road"/><tag k="addr:housenumber" v="{}"/>'
    corners = [(48, 2), (48, 2.001), (48.001, 2.001), (48.001, 2)]
    nodes = "".join(f'<node id="{n}" lat="{y}" lon="{x}"/>' for n, (y, x) in enumerate(corners, 1))
    ring = "".join(f'<nd ref="{n}"/>' for n in (1, 2, 3, 4, 1))
    (tmp_path / "t.osm").write_text(
        f'<osm version="0.6">{nodes}<node id="9" lat="48" lon="2.002">{tags.format("1;3")}</node>'
        '<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="residential"/></way>'
        f'<way id="2">{ring}<tag k="building" v="yes"/>{tags.format(5)}</way></osm>'
    )
    doors = read_osm(tmp_path / "t.osm", addresses=True)["addresses"]
    assert doors["number"].tolist() == ["1", "3", "5"]
    np.testing.assert_allclose(doors.geometry.x, [2.002, 2.002, 2.0005])
    assert "addresses" not in read_osm(tmp_path / "t.osm")
