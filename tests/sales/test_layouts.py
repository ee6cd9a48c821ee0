"""Layouts of registers and websites that are easy to misread, each in several spellings."""

import gzip
import warnings

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import geoposs
from geoposs import GeopossWarning, InputError
from geoposs.cli import app
from geoposs.sales import check_sales, prepare

COUNT = 12


def sold(**columns):
    """Twelve plain sales. A list gives a column's usual cell, and then its last ones."""
    at = np.arange(COUNT)
    table = pd.DataFrame(
        {
            "price": 200_000 + 17_300 * (at * 5 % COUNT),
            "date": [f"2022-{month + 1:02}-{month + 10}" for month in at],
            "lon": 4.0011 + at / 1000,
            "lat": 50.0012 + at % 3 / 1000,
        }
    )
    for name, cells in columns.items():
        if isinstance(cells, list):
            usual = table[name].tolist() if cells[0] is ... else cells[:1] * COUNT
            cells = usual[: COUNT + 1 - len(cells)] + cells[1:]
        table[name] = cells
    return table


def notes_on(table, **options):
    return " ".join(check_sales(table, **options).sales.attrs["read"]["notes"])


def run(*line):
    return CliRunner().invoke(app, list(map(str, line)), catch_exceptions=False)


@pytest.mark.parametrize("name", ["Propertycount", "num_properties", "NO OF PARCELS"])
def test_a_count_that_is_hardly_ever_one_counts_no_parcels(name):
    assert len(check_sales(sold(**{name: [5230, 310, 310, 1]})).sales) == COUNT
    aside = check_sales(sold(**{name: [1, 3, 2]})).set_aside
    assert aside["column"].tolist() == [name] * 2


@pytest.mark.parametrize(
    "columns",
    [
        {"Residential Units": [1, 24, 60]},
        {"Anzahl Wohneinheiten": [1, 8, 30]},
        {"nb_logements": [None, 12, 40]},
        {"Address": ["4 Mill Lane", "142 Apartments at Kiln Wharf", "Apts 1-36, Forge Road"]},
    ],
)
def test_a_whole_block_is_no_home(columns):
    aside = check_sales(sold(price=[..., 6_100_000, 21_000_000], **columns)).set_aside
    assert aside["line"].tolist() == [10, 11] and set(aside["column"]) == set(columns)
    assert len(check_sales(sold(**columns)).sales) == COUNT  # flats that count their building's


@pytest.mark.parametrize("address", ["9 Dock Rd, Apt {}", "Flat {}, 9 Dock Road", "9 DOCK RD #{}"])
def test_flats_that_each_bear_the_blocks_price_are_one_deed(address):
    homes = sold(address=pd.Series([f"{n} Mill Lane" for n in range(COUNT)]))
    flats = pd.DataFrame({"address": map(address.format, range(1, 7)), "date": "2022-05-05"})
    for price, kept in ((1_400_000, COUNT), (280_000, COUNT + 6)):
        rows = pd.concat([homes.drop(columns=["lon", "lat"]), flats.assign(price=price)])
        assert len(check_sales(rows).sales) == kept


@pytest.mark.parametrize("deed", ["LegalReference", "Deed Number", "id_mutation"])
@pytest.mark.parametrize("row", ["UniqueID", "id", "transaction_id"])
def test_a_number_that_differs_in_every_row_says_nothing_of_deeds(deed, row):
    rows = sold(price=[..., *[640_000] * 3], date=[..., *["2022-12-01"] * 3])
    rows[row], rows[deed] = np.arange(COUNT), [f"D{min(n, 9)}" for n in range(COUNT)]
    assert len(check_sales(rows).sales) == COUNT - 3


@pytest.mark.parametrize(
    "columns",
    [
        {"交易標的": ["房地(土地+建物)", "土地", "車位"]},
        {"備註": [None, "親友、員工或其他特殊關係間之交易", "二等親間買賣"]},
        {"種類": ["中古マンション等", "宅地(土地)", "林地"]},
        {"sv_is_outlier": [False, True, True]},
        {"sale_filter_deed_type": ["false", "true", "true"]},
    ],
)
def test_the_files_own_word_sets_rows_aside(columns):
    aside = check_sales(sold(**columns)).set_aside
    assert aside["line"].tolist() == [10, 11] and set(aside["column"]) == set(columns)


@pytest.mark.parametrize(
    ("columns", "note"),
    [
        ({"VAT Exclusive": ["No", "Yes", "Yes"]}, "2 prices leave out the tax"),
        ({"inkl. MwSt": ["ja", "nein", "nein"]}, "2 prices leave out the tax"),
        ({"suspect_sale": [0, 1, 1]}, "'suspect_sale' flags 2"),
        ({"TYPE": ["Condo for sale", "House for sale"]}, "asking prices"),
        ({"type": ["Maison à vendre", "Appartement à vendre"]}, "asking prices"),
    ],
)
def test_a_caveat_is_told_and_costs_no_row(columns, note):
    assert note in notes_on(sold(**columns)) and check_sales(sold(**columns)).set_aside.empty


@pytest.mark.parametrize(
    ("x", "y"), [("Longtitude", "Lattitude"), ("geo_lng", "geo_lat"), ("Längengrad", "Breitengrad")]
)
def test_coordinates_are_found_under_a_near_name(x, y):
    rows = sold(address=["4 Mill Lane"])
    found = check_sales(rows.rename(columns={"lon": x, "lat": y})).sales
    assert found.geometry.equals(check_sales(rows).sales.geometry)
    assert "'a' and 'b' seem to hold" in notes_on(rows.rename(columns={"lon": "a", "lat": "b"}))


@pytest.mark.parametrize(
    "spell",
    [
        lambda at, price: f"{price:,}" if at == 3 else str(price),
        lambda at, price: f"{price:,}".replace(",", ".") if at == 3 else str(price),
        lambda at, price: f"slutpris {price:,} kr".replace(",", " "),
        lambda at, price: f"Sold for ${price:,}.00",
        lambda at, price: f"{price} k.k.",
    ],
)
def test_prices_as_websites_write_them(spell):
    prices = sold()["price"].tolist()
    rows = sold(price=pd.Series([spell(at, price) for at, price in enumerate(prices)]))
    assert check_sales(rows).sales["price"].tolist() == prices


def test_a_trait_is_read_in_any_letter_case_and_with_the_prices_decimal_mark():
    rows = sold(address=["4 Mill Lane"], BUILT=["1.974", "2.004"]).drop(columns=["lon", "lat"])
    sales = geoposs.read_sales(rows.assign(price=rows["price"].astype(str) + ",50"))
    assert set(prepare(sales, traits=["built"], needs_point=False).homes["built"]) == {1974, 2004}


def test_a_mean_that_fills_gaps_is_no_area_and_an_overflow_no_price():
    rows = pd.concat([sold(PROPERTYSQFT=700 + 90 * np.arange(COUNT))] * 2, ignore_index=True)
    rows.loc[COUNT:, "price"] += 100
    rows.loc[20:, "PROPERTYSQFT"], rows.loc[0, "price"] = np.nan, 2**31 - 1
    sales = check_sales(rows.fillna(1733.418206)).sales
    assert len(sales) == len(rows) - 1 and sales["area"].isna().sum() == 4


@pytest.mark.parametrize("surfaces", [["Paved", "Gravel"], ["asfalto", "tierra"]])
def test_a_streets_surface_is_not_its_name(surfaces):
    rows = sold(STREET=surfaces, AREA=["Northvale", "Eastwick"]).drop(columns=["lon", "lat"])
    assert check_sales(rows).sales.attrs["read"]["words"] == {"zone": ["AREA"]}


def test_a_refusal_names_its_remedy(tmp_path):
    dated = sold(date=pd.Series([f"95{month:02}17" for month in range(1, 13)]))
    with pytest.raises(InputError, match="--date-format"):
        geoposs.read_sales(dated)
    assert set(geoposs.read_sales(dated, date_format="%y%m%d")["year"]) == {1995}
    sold().to_csv(tmp_path / "bare.csv", header=False, index=False)
    with pytest.raises(InputError, match="seems to have no header"):
        geoposs.read_sales(tmp_path / "bare.csv")


@pytest.mark.parametrize(
    ("columns", "remedy"),
    [
        ({"Deed type": ["Quit Claim", "Warranty", "Warranty"]}, "not-market"),
        ({"property_type": ["Office", "House", "House"]}, "not-homes"),
    ],
)
def test_a_screen_that_takes_most_of_a_file_stops_and_names_its_column(columns, remedy):
    with pytest.raises(InputError, match=f"'{next(iter(columns))}'.*{remedy}"):
        geoposs.read_sales(sold(**columns))
    assert len(geoposs.read_sales(sold(**columns), keep=remedy)) == COUNT


@pytest.mark.parametrize("listed", ["['Ash Way', 'Elm Way']", '["Ash Way","Elm Way"]', None])
def test_a_list_of_names_gives_a_street_each_of_them(sketch, listed):
    streets = sketch("LINESTRING (0 0, 90 0)", name=[listed or ["Ash Way", "Elm Way"]])
    placed = streets.poss.place(pd.DataFrame({"street": ["Ash Way", "Elm Way"]}))
    assert placed["named_street"].tolist() == ["Ash Way", "Elm Way"]


def test_a_shapefile_that_does_not_say_its_encoding(sketch, tmp_path):
    streets = sketch("LINESTRING (0 0, 90 0)", name=["Mühlenweg"])
    for encoding in ("UTF-8", "CP1252"):
        streets.to_file(tmp_path / f"{encoding}.shp", encoding=encoding)
        (tmp_path / f"{encoding}.cpg").unlink()
    assert geoposs.read_layer(tmp_path / "UTF-8.shp", name="streets")["name"].tolist() == [
        "Mühlenweg"
    ]
    with pytest.raises(InputError, match=r"not utf-8.*CP1252\.cpg"):
        geoposs.read_layer(tmp_path / "CP1252.shp", name="streets")


def test_a_packed_extract_is_read(tmp_path):
    nodes = "".join(f'<node id="{n}" lat="50.00{n}" lon="4.0"/>' for n in (1, 2))
    way = '<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="residential"/></way>'
    text = f'<?xml version="1.0"?><osm version="0.6">{nodes}{way}</osm>'
    (tmp_path / "town.osm.gz").write_bytes(gzip.compress(text.encode()))
    with warnings.catch_warnings(action="ignore", category=GeopossWarning):
        assert len(geoposs.read_osm(tmp_path / "town.osm.gz")["streets"]) == 1


def test_an_audit_needs_no_location(tmp_path):
    rows = sold(estimate=sold()["price"] * 0.9).drop(columns=["lon", "lat", "date"])
    rows.to_csv(tmp_path / "roll.csv", index=False)
    outcome = run("audit", tmp_path / "roll.csv", "--values", "estimate")
    assert outcome.exit_code == 0 and "0.9" in outcome.stdout


def test_check_lists_every_row_that_is_not_valued(town, tmp_path):
    rows = town.sales.to_crs(4326)[:400]
    rows = pd.DataFrame(rows[["price", "date", "area"]]).join(rows.get_coordinates())
    rows["laji"] = np.where(np.arange(400) % 20 == 1, "vuokra", "kauppa")
    rows.loc[rows["laji"] == "vuokra", "price"] /= 100
    rows.loc[0, "price"] = 0
    rows.to_csv(tmp_path / "s.csv", index=False)
    run("check", tmp_path / "s.csv", "--set-aside", tmp_path / "aside.csv")
    aside = pd.read_csv(tmp_path / "aside.csv")
    assert aside["line"].tolist() == [2, *range(3, 402, 20)]


@pytest.mark.parametrize(
    ("columns", "square_metres"),
    [
        ({"property_type": ["House", "Vacant land", "Plot"], "Lot Size (acres)": [0.2]}, 809.4),
        ({"Objekttyp": ["Haus", "Baugrundstück", "Grundstück"], "Grundstücksfläche": [600]}, 600),
        ({"type": ["house", "land", "land"], "area": [90, 700, 700]}, 700),
    ],
)
def test_plots_are_kept_with_their_lots_when_asked_for(columns, square_metres):
    assert len(check_sales(sold(**columns)).sales) == COUNT - 2
    sales = geoposs.read_sales(sold(**columns), plots=True)
    plots = prepare(sales).sales.query("dwelling_type == 'plot'")
    assert set(plots["status"]) == {"a building plot, and land needs 20 of them"}
    assert plots["lot"].round(1).tolist() == [square_metres] * 2
    assert plots.reindex(columns=["area"]).isna().all(axis=None)


def test_the_plots_of_a_french_register(real_data):
    """By its publisher's own description, with the deeds' parcels added up."""
    rows = pd.read_parquet(real_data / "land" / "sales.parquet")
    rows = rows[rows["date_mutation"].str.startswith("2022")]
    sales = check_sales(rows, plots=True).sales
    plots = sales[sales["dwelling_type"] == "plot"].set_index("sale_id")

    deeds = rows.groupby("id_mutation")
    is_building_land = (rows["nature_mutation"] == "Vente terrain à bâtir") | (
        (rows["nature_mutation"] == "Vente") & (rows["nature_culture"] == "terrains a bâtir")
    )
    is_plot = is_building_land.groupby(rows["id_mutation"]).any() & (
        deeds["type_local"].count() == 0
    )
    parcels = rows.drop_duplicates(
        ["id_mutation", "id_parcelle", "nature_culture", "surface_terrain"]
    )
    lots = parcels.groupby("id_mutation")["surface_terrain"].sum()
    assert is_plot[plots.index].all() and len(plots) > 0.9 * is_plot.sum()
    np.testing.assert_allclose(plots["lot"].fillna(0), lots[plots.index])
