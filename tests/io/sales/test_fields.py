import numpy as np
import pandas as pd
import pytest

from geoposs.errors import GeopossWarning, InputError
from geoposs.sales import check_sales, read_homes, read_sales
from geoposs.sales.account import reading_lines

pytestmark = pytest.mark.filterwarnings("error::geoposs.errors.GeopossWarning")


def table(**columns):
    named = {"price": 2e5} if not any(name.lower().startswith("pri") for name in columns) else {}
    return pd.DataFrame({"year": [2020, 2021], "lon": 2.1, "lat": 48.1} | named | columns)


@pytest.mark.parametrize(
    ("name", "cells", "options"),
    [
        ("Area (sq ft)", [1000, 500], {}),
        ("living_area_sqft", ["1,000.0", "500"], {}),
        ("area", ["1000 sq ft", "500 SF"], {}),
        ("area", ["92.90304 m²", "500 ft²"], {}),
        ("Floor area", [1000, 500], {"area_unit": "sqft"}),
        ("SqFtTotLiving", [1000, 500], {"area": "SqFtTotLiving"}),
    ],
)
def test_areas_come_in_square_metres(name, cells, options):
    for read in (read_sales, read_homes):
        found = read(table(**{name: cells}), **options)["area"]
        assert found.tolist() == pytest.approx([92.90304, 46.45152])


def test_areas_too_large_for_square_metres_are_square_feet():
    with pytest.warns(GeopossWarning, match="square feet"):
        assert read_sales(table(living_area=[1800, 2100]))["area"].round().tolist() == [167, 195]
    assert read_sales(table(living_area=[1800, 2100]), area_unit="m2")["area"].max() == 2100
    with pytest.raises(InputError, match="area_unit"):
        read_sales(table(), area_unit="furlong")


@pytest.mark.parametrize(
    "zones", [["North", "South"], [3, 7], ["021", "045"], [75011, 75020], [101, 102]]
)
def test_a_zone_called_area_is_no_floor_area(zones):
    rows = pd.DataFrame({"price": 2e5 + np.arange(40), "year": 2020, "area": np.repeat(zones, 20)})
    rows = rows.assign(lon=2 + np.arange(40) / 1e3, lat=48.0)
    with pytest.warns(GeopossWarning, match="zone"):
        sales = read_sales(rows)
    assert "area" not in sales and "area_in_file" in sales
    assert read_sales(rows.assign(floor_area=55))["area"].eq(55).all()


@pytest.mark.parametrize(
    ("name", "cells", "currency"),
    [
        ("Price (k€)", [250, 1200], "EUR"),
        ("Price (£000s)", ["250", "1,200.0"], "GBP"),
        ("price_usd", ["250k", "$1.2M"], "USD"),
        ("Kaufpreis", ["250.000,-", "1.200.000,- €"], "EUR"),
        ("Price", ["S$250,000", "S$1,200,000"], "S$"),
        ("Price (per m2)", [5000, 12000], None),
    ],
)
def test_prices_are_whole_sums(name, cells, currency):
    rows = table(area=[50, 100]).drop(columns="price").assign(**{name: cells})
    sales = read_sales(rows)
    assert sales["price"].tolist() == [250_000, 1_200_000]
    assert sales.attrs["read"]["currency"] == currency


def test_a_price_per_area_is_taken_as_it_is_only_when_named():
    rows = table(area=[50, 100], prix_m2=[5000, 12000], prix=[250_000, 1_200_000])
    assert read_sales(rows).attrs["read"]["columns"]["price"] == "prix"
    with pytest.warns(GeopossWarning, match="price per m²"):
        assert read_sales(rows, price="prix_m2")["price"].tolist() == [5000, 12000]


def test_a_month_column_completes_the_year():
    dates = read_sales(table(month=[3, 11]))["date"]
    assert dates.tolist() == [pd.Timestamp("2020-03-01"), pd.Timestamp("2021-11-01")]


def test_a_geocoders_type_is_no_dwelling_type():
    assert "dwelling_type" not in read_sales(table(type=["street_address", "premise"]))


def test_degrees_with_a_hemisphere():
    sales = read_sales(table(lon=["0.1276° W", "E 2,5"], lat=["51°30'36\"N", "33.5 S"]))
    assert sales.get_coordinates().to_numpy().ravel() == pytest.approx([-0.1276, 51.51, 2.5, -33.5])


def test_files_may_differ_in_their_other_columns():
    first, second = table(zip=["06088", "75001"], rooms=[2, 3]), table(zip=["69001", "69002"])
    sales = read_sales([first, second.assign(lon=2.2)])
    assert sales["zip"].tolist() == ["06088", "75001", "69001", "69002"]
    assert sales["rooms"].fillna(0).tolist() == [2, 3, 0, 0]
    with pytest.raises(InputError, match="EUR and GBP"):
        read_sales([table(price=["€5", "€6"]), table(price=["£5", "£6"])])


def test_the_summary_names_columns_units_and_dates():
    rows = table(**{"Price (k€)": [250, 0], "Area (sq ft)": 900})
    lines = dict(reading_lines(check_sales(rows).sales.attrs["read"]))
    assert lines["Price"] == "'Price (k€)', in thousands (EUR)"
    assert lines["Floor area"] == "'Area (sq ft)', in sq ft, converted to m²"
    assert (lines["Date"], lines["Location"]) == ("'year', 2020", "'lon' and 'lat'")
    assert lines["Set aside"] == "1  price is zero or negative, by 'Price (k€)'"


def test_sales_read_again_are_the_same():
    rows = table(living_area=[1000, 500], sale_date=["2020-01-31", "2021-01-31"], rooms=["2", "3"])
    sales = read_sales(rows, area_unit="sqft")
    pd.testing.assert_frame_equal(read_sales(sales), sales)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Preis (만원)", ["71,000.0", "118,500"]),
        ("取引価格（百万円）", [710, 1185]),  # noqa: RUF001
        ("Price (Cr)", [71, 118.5]),
        ("가격", ["7억 1,000", "11억8500만원"]),
        ("pris (mkr)", ["710,0", "1185"]),
        ("价格", ["7.1亿", "118500万元"]),
    ],
)
def test_asian_scales(name, cells):
    rows = table().drop(columns="price").assign(**{name: cells})
    assert read_sales(rows, price=name)["price"].tolist() == pytest.approx([710e6, 1185e6])


@pytest.mark.parametrize("name", ["전용면적(㎡)", "area_construida", "Powierzchnia", "size_sqm"])
def test_the_only_column_of_home_sizes_is_the_floor_area(name):
    rows = table(**{name: [59.8, 84.5]}, lot_area=[300.5, 410], balcony_m2=[4, 6])
    assert read_sales(rows)["area"].tolist() == [59.8, 84.5]
    assert "area" not in read_sales(rows.assign(other_m2=[70, 90]))


@pytest.mark.parametrize(
    "columns",
    [{"Area": [512.4, 2.03], "Area type": ["M", "H"]}, {"Area (ha)": [0.05, 2.03]}],
)
def test_land_is_no_floor_area(columns):
    with pytest.warns(GeopossWarning, match="hectares"):
        assert "area" not in read_sales(table(**columns))


def test_a_column_of_units_converts_each_area():
    rows = table(area=[1000, 50], area_unit=["sq ft", "m2"])
    assert read_sales(rows)["area"].round().tolist() == [93, 50]


def test_lost_areas_are_counted():
    cells = [640, "big", 9999, 9999, 9999, 1085, 860, 720, 1500, "n/a"]
    rows = pd.DataFrame({"price": 2e5 + np.arange(10), "sqft": cells, "year": 2020, "lat": 48})
    with pytest.warns(GeopossWarning, match="1 of the areas.*'big' in row 1.*3 of the.*'9999'"):
        sales = read_sales(rows.assign(lon=2 + np.arange(10) / 1e4))
    assert "known for 5 of 10" in dict(reading_lines(sales.attrs["read"]))["Floor area"]


@pytest.mark.parametrize("name", ["Date Recorded", "data_transacao"])
def test_a_column_of_days_is_found_by_its_cells(name):
    rows = table(**{name: ["2020-04-14", "2021-05-26"]}, last_updated=["2020-09-01", "2021-09-02"])
    for each in (rows, rows.drop(columns="year")):
        assert read_sales(each)["date"].dt.day.tolist() == [14, 26]


def test_a_guess_at_the_date_is_told_and_a_day_column_completes_a_month():
    with pytest.warns(GeopossWarning, match="dated by 'päivä'"):
        sales = read_sales(table(päivä=[202003, 202111], day=[12, 3]).drop(columns="year"))
    assert sales["date"].astype(str).tolist() == ["2020-03-12", "2021-11-03"]


def test_years_of_building_date_no_sale():
    years = [1893, 1925, 1961, 1978, 2004, 2019]
    rows = pd.DataFrame({"price": 2e5, "year": years, "lon": 2.1, "lat": 48.1})
    with pytest.warns(GeopossWarning, match="year of building"):
        sales = read_sales(rows)
    assert "year" not in sales and sales["year_in_file"].tolist() == years


def test_points_as_text_are_found_in_any_column_and_a_broken_one_costs_its_row():
    cells = ["POINT (-72.9 41.4)", "POINT (-72.8 41.5)", "POINT (-72."]
    sales = check_sales(pd.DataFrame({"price": 2e5, "year": 2020, "Lage": cells})).sales
    assert sales.geometry.x.tolist() == [-72.9, -72.8]
    assert sales.attrs["read"]["set_aside"] == {"no location": 1}


def test_degrees_that_a_spreadsheet_grouped_are_refused():
    with pytest.raises(InputError, match=r"'-466\.515\.331'.*thousands marks"):
        read_sales(table(lon=["-466.515.331", "-46.654.417"], lat=["-23.563.312", "-235.641.208"]))


def test_a_quarter_beside_the_year_dates_the_sale():
    rows = pd.DataFrame(
        {"price": [2e5, 3e5], "year": 2020, "Qtr": ["Q4", "2"], "lon": 4, "lat": 50}
    )
    assert read_sales(rows)["date"].astype(str).tolist() == ["2020-10-01", "2020-04-01"]


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("geo_point_2d", "48.8566, 2.3522"),
        ("Location 1", "1 Mill Lane\nParis\n(48.8566, 2.3522)"),
        ("lonlat", "2.3522,48.8566"),
        ("Location", "POINT (2.3522 48.8566)"),
    ],
)
def test_a_point_in_one_cell(name, cell):
    sales = read_sales(pd.DataFrame({"price": [2e5], "year": 2020, name: cell}))
    assert sales.get_coordinates().to_numpy().tolist() == [[2.3522, 48.8566]]
