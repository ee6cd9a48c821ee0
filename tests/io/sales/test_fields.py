import numpy as np
import pandas as pd
import pytest

from geoposs.errors import GeopossWarning, InputError
from geoposs.io.sales import check_sales, read_homes, read_sales, reading_lines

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


def test_areas_too_large_for_square_metres_are_questioned():
    with pytest.warns(GeopossWarning, match="square feet"):
        assert read_sales(table(living_area=[1800, 2100]))["area"].tolist() == [1800, 2100]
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
    assert lines["Set aside"] == "1  price is zero or negative"


def test_sales_read_again_are_the_same():
    rows = table(living_area=[1000, 500], sale_date=["2020-01-31", "2021-01-31"], rooms=["2", "3"])
    sales = read_sales(rows, area_unit="sqft")
    pd.testing.assert_frame_equal(read_sales(sales), sales)
