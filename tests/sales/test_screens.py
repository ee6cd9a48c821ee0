import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geoposs.errors import GeopossWarning, InputError
from geoposs.sales import check_sales, prepare, read_sales
from geoposs.sales.status import SCREENS

PRICES = [181_000, 240_000, 199_500, 322_000, 275_000, 158_000]
NEXT_YEAR = pd.Timestamp.now().year + 1


def used(source):
    """The rows that pass the screens and that no pattern keeps out of a fit."""
    return prepare(check_sales(source).sales).sales.query("status == 'used'")


def street(**columns):
    """Six sales along a street. A pair gives a column's usual cell, and its last two."""
    plain = {
        "price": PRICES,
        "date": [f"2021-0{month}-1{month}" for month in range(1, 7)],
        "lon": 4.0 + np.arange(6) / 5000,
        "lat": 50.0,
    }
    table = pd.DataFrame(plain).astype({"price": object})
    for name, (usual, *last) in columns.items():
        cells = list(table[name][:4]) if usual is ... else [usual] * 4
        table[name] = cells + (last * 2)[:2]
    return table


@pytest.mark.parametrize(
    ("screen", "columns"),
    [
        ("impossible-dates", {"date": (..., f"{NEXT_YEAR}-06-01", "1900-01-01")}),
        ("token-prices", {"price": (..., 1, 1000)}),
        ("not-market", {"Not Full Market Price": ("No", "Yes")}),
        ("not-market", {"QUALIFIED": ("Q", "U")}),
        ("not-market", {"arms_length_flag": (True, False)}),
        ("not-market", {"Deed type": ("Warranty", "Quit Claim Deed", "SHERIFF'S DEED")}),
        ("not-market", {"GROUP_EN": ("Sales", "Mortgage", "Gifts")}),
        ("not-market", {"operación": ("Compraventa", "Hipoteca", "Donación")}),
        ("not-market", {"code": (None, "14 - Foreclosure", "01 - Family")}),
        ("not-market", {"DOC": ("DEED", "MORTGAGE", "DEED OF TRUST")}),
        ("not-homes", {"destino": ("Vivienda", "Local comercial")}),
        ("not-market", {"Non Use Code": (None, 25, 7)}),
        ("cancelled", {"해제사유발생일": ("-", "20210521", "20210802")}),
        ("cancelled", {"Stand": ("gültig", "storniert")}),
        ("not-homes", {"tipo_ocupacao": ("RESIDENCIAL", "COMERCIAL")}),
        ("not-homes", {"Primary purpose": ("RESIDENCE", "VACANT LAND", "COMMERCIAL")}),
        ("part-shares", {"Percent transferred": (100, 50, 33.3)}),
        ("part-shares", {"share": ("1/1", "1/2", "3/8")}),
        ("listings", {"MLS status": ("Closed", "Active", "Pending")}),
        ("listings", {"status": ("Sold", "For sale", "withdrawn")}),
        ("not-homes", {"use_type": ("Single Family", "Vacant Land - Residential", "OFFICE")}),
        ("not-homes", {"Type de bien": ("Maison avec terrain", "Terrain", "Local commercial")}),
        ("not-homes", {"type": ("Warehouse apartment", "44 CONDO PARKING", "Warehouses")}),
        ("several-parcels", {"Number of parcels": (1, 2, 5)}),
        ("several-parcels", {"multi_parcel": ("N", "Y")}),
        (
            "several-parcels",
            {"price": (..., 210_000), "date": (..., "2021-07-17"), "Instrument No.": (None, 7)},
        ),
        ("vague-locations", {"location_type": ("ROOFTOP", "APPROXIMATE")}),
        ("vague-locations", {"result_type": ("housenumber", "municipality")}),
    ],
)
def test_each_screen_sets_rows_aside_and_can_be_turned_off(screen, columns):
    sales, others = check_sales(street(**columns))
    assert sales["price"].tolist() == PRICES[:4]
    assert others["line"].tolist() == [4, 5]
    assert set(sales.attrs["read"]["screens"].values()) == {screen}
    assert len(check_sales(street(**columns), keep=screen).sales) == 6


@pytest.mark.parametrize(
    "columns",
    [
        pytest.param({"price": (..., 250_000), "date": (..., "2021-07-17")}, id="chance"),
        pytest.param({"price": (55.0, 9.6, 112)}, id="thousands"),
        pytest.param({"status": ("Active", "Active")}, id="parcels on the roll"),
        pytest.param({"share": (0.04, 0.07)}, id="share of the common land"),
        pytest.param({"sale_validity": (0, 1, 14)}, id="codes"),
        pytest.param({"type": ("Flat above shop", "Landed house", "Row w/ garage")}, id="homes"),
        pytest.param({"sale_type": ("Auction", "Single family")}, id="terms"),
        pytest.param({"paid_by": ("Cash", "Mortgage")}, id="financing"),
        pytest.param({"town": ("Toledo", "Herencia", "Stornoway")}, id="towns"),
        pytest.param({"zoning": ("Residential", "Commercial")}, id="zones"),
        pytest.param({"deed": ("Sale", "Grant deed")}, id="deeds"),
    ],
)
def test_good_rows_stay(columns):
    assert len(check_sales(street(**columns)).sales) == 6


def test_listings_alone_are_refused():
    table = street(status=("Active", "Active")).assign(date=None)
    with pytest.raises(InputError, match=r"asking price.*keep option to listings"):
        read_sales(table)
    with pytest.warns(GeopossWarning, match="'date' is empty.*asking prices"):
        read_sales(table.drop(columns="status"))


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("town=york", [4]),
        ("Town == 'Leeds'", [0, 1, 2, 3]),
        (["town != Leeds|Hull", "price>0"], [4]),
        ("price >= 275000", [3, 4]),
        ("date<2021-02-13", [0, 1]),
        ("ward=7", [4, 5]),
    ],
)
def test_where(where, rows):
    table = street(Town=("Leeds", "York", "Hull"), ward=(1.0, 7.0))
    sales = check_sales(table, where=where).sales
    assert sales.index.tolist() == rows
    assert sales.attrs["read"]["set_aside"] == {"left out by the where option": 6 - len(rows)}


def test_where_does_not_hide_the_other_dwellings_of_a_deed():
    deed = {"price": (..., 500_000), "date": (..., "2021-07-17"), "deed_id": (None, "d")}
    table = street(type=("Flat", "Flat", "House"), **deed)
    assert len(check_sales(table, where="type=Flat").sales) == 4


@pytest.mark.parametrize(
    "options", [{"keep": "tokens"}, {"where": "Leeds"}, {"where": "price>dear"}, {"where": "a=1"}]
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        read_sales(street(), **options)


def test_blocks_and_chance_prices_in_real_files_stay(real_data):
    flats = check_sales(real_data / "singapore" / "sales.parquet").sales
    assert flats.attrs["read"]["set_aside"] == {}
    path = real_data / "washington" / "sales.parquet"
    houses = pd.read_parquet(path).query("QUALIFIED == 'Q'")
    # Two houses on one lot were sold together.
    alone = houses[~houses.duplicated(["SSL", "PRICE", "SALEDATE"], keep=False)]
    assert used(path)["price"].tolist() == alone["PRICE"].tolist()


ROWS = st.fixed_dictionaries(
    {
        "id": st.sampled_from(["a", "b", None]),
        "price": st.sampled_from(["200000", "350000", "1", "0", "ask", None]),
        "date": st.sampled_from(["2020-01-31", "2021", "2099-01-01", "soon", None]),
        "type": st.sampled_from(["Flat", "House", "Garage", "Shop", None]),
        "qualified": st.sampled_from(["Y", "Y", "N"]),
        "lon": st.sampled_from([2.0, 2.1, None]),
        "lat": st.just(48.0),
    }
)
GOOD = {"id": "z", "price": "250000", "date": "2020-02-20", "type": "Flat", "lon": 2.0, "lat": 48.0}


@settings(derandomize=True, max_examples=20, deadline=None)
@given(
    st.lists(st.lists(ROWS, max_size=12), min_size=1, max_size=2),
    st.lists(st.sampled_from(SCREENS), max_size=4),
    st.sampled_from([None, "type=Flat"]),
)
def test_every_row_is_used_or_counted(files, keep, where):
    tables = [pd.DataFrame([GOOD, *rows]) for rows in files]
    sales, others = check_sales(tables, keep=keep, where=where)
    read = sales.attrs["read"]
    assert len(sales) + read["merged"] + len(others) == read["rows"] == sum(map(len, tables))
    assert others["reason"].value_counts().to_dict() == read["set_aside"]
    assert (sales["price"] > 0).all() and sales.geometry.notna().all()
    if len(tables) == 1:
        assert not set(sales.index) & set(others["line"])


def market(count=200, **columns):
    rng = np.random.default_rng(0)
    area = rng.lognormal(4.2, 0.35, count).round(1)
    rows = {
        "price": (area * rng.lognormal(8.3, 0.3, count)).round(),
        "area": area,
        "date": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(700, size=count), "D"),
        "lon": 4 + rng.random(count) / 50,
        "lat": 50 + rng.random(count) / 50,
    }
    return pd.DataFrame(rows | columns)


def test_a_dear_town_and_large_homes_are_no_other_market():
    far = market(town=np.repeat(["a", "b"], 100))
    far.loc[100:, ["price", "lon"]] *= [12, 1.1]
    large = market(kind=np.repeat(["room", "estate"], 100))
    large.loc[100:, ["price", "area"]] *= [12, 6]
    assert len(used(far)) == len(used(large)) == 200


def test_neighbours_at_one_high_price_on_one_day_are_read_but_not_fitted():
    table = street(price=(..., 900_000), date=(..., "2021-07-17"))
    assert len(check_sales(table).sales) == 6 and used(table)["price"].tolist() == PRICES[:4]


def test_rents_alone_are_read_and_called_rents():
    table = market(deal=["rent", "sale"] * 100)
    table["price"] /= [240, 1] * 100
    rents = table[::2].drop(columns="deal").rename(columns={"price": "Monthly rent"})
    for source, where in ((table, "deal=rent"), (table[::2], None), (rents, None)):
        sales = check_sales(source, where=where).sales
        assert len(sales) == 100 and sales.attrs["read"]["rents"]


def test_loans_are_known_by_the_sales_that_they_come_with():
    sold = market(kod="A")
    lent = pd.concat([sold[:30], sold[30:50].assign(area=77.7)]).eval("price = 0.8 * price")
    sales = prepare(
        pd.concat([sold, lent.assign(kod="B")], ignore_index=True).pipe(read_sales)
    ).sales
    assert sales["status"][:200].eq("used").all()
    assert sales["status"][200:].str.contains("loan").all() and set(
        sales["status_column"][200:]
    ) == {"kod"}


def test_cancellations_are_known_by_the_contracts_that_replace_them():
    sold = market(x9="-")
    void = pd.concat([sold[:4], sold[4:10].assign(area=77.7)]).assign(x9="2023-03-04")
    sales = used(pd.concat([void, sold], ignore_index=True))
    assert sales.index.tolist() == list(range(10, 210))


@pytest.mark.parametrize(
    ("columns", "count"),
    [
        ({"roll": [2021, 2022], "doc_no": 7}, 1),
        ({"pin": 11, "row": [1, 2]}, 1),
        ({"pin": 11, "unit": ["A", "B"], "roll": [2021, 2022]}, 2),
        ({"row": [1, 2]}, 2),
    ],
)
def test_one_sale_listed_twice_and_twin_flats(columns, count):
    assert len(check_sales(market().iloc[[0, 0]].assign(**columns)).sales) == count


@pytest.mark.parametrize(("parcels", "count"), [(2, 1), (3, 0)])
def test_a_flat_with_its_parking_is_one_sale_if_every_parcel_is_listed(parcels, count):
    deed = market().iloc[[0, 0]].assign(doc_no=7, type=["Condo", "Parking"], num_parcels=parcels)
    assert len(check_sales(deed).sales) == count
