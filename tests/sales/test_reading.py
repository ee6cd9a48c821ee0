import geopandas as gpd
import pandas as pd
import pytest
import shapely

from geoposs.data_schemas.sales import SALES
from geoposs.errors import GeopossWarning, InputError
from geoposs.sales import read_sales

pytestmark = pytest.mark.filterwarnings("error::geoposs.errors.GeopossWarning")


@pytest.fixture
def table():
    return pd.DataFrame(
        {
            "Sale price (€)": [250_000, 1_185_000.5, 98_000],
            "Date": pd.to_datetime(["2021-03-05", "2022-11-25", "2022-01-13"]),
            "Type": ["Flat", "House", "Flat"],
            "Area": [45.125, 120, 19],
            "Lon": [2.351, 2.361, 2.342],
            "Lat": [48.851, 48.861, 48.872],
        },
        index=[30, 10, 20],
    )


def as_points(table):
    points = gpd.points_from_xy(table["Lon"], table["Lat"], crs=4326)
    return gpd.GeoDataFrame(table.drop(columns=["Lon", "Lat"]), geometry=points)


WRITERS = {
    "s.csv": lambda table, path: table.to_csv(path, index=False),
    "s.csv.gz": lambda table, path: table.to_csv(
        path, sep=";", decimal=",", date_format="%d/%m/%Y"
    ),
    "wkt.csv": lambda table, path: as_points(table).to_csv(path),
    "s.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2),
    "s.parquet": lambda table, path: table.to_parquet(path),
    "geo.parquet": lambda table, path: as_points(table).to_parquet(path),
    "s.gpkg": lambda table, path: as_points(table).to_file(path),
    "s.geojson": lambda table, path: as_points(table).to_file(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_sales(table, tmp_path, name):
    WRITERS[name](table, tmp_path / name)
    sales = read_sales(tmp_path / name)
    assert sales["price"].tolist() == [250_000, 1_185_000.5, 98_000]
    assert sales["year"].tolist() == [2021, 2022, 2022]
    assert sales["date"].tolist() == table["Date"].tolist()
    assert sales["dwelling_type"].tolist() == ["Flat", "House", "Flat"]
    assert sales["area"].tolist() == [45.125, 120, 19]
    assert sales.geometry.x.tolist() == [2.351, 2.361, 2.342]
    assert sales.crs == 4326


def test_a_frame_keeps_its_labels_and_crs_and_is_not_changed(table):
    parcels = as_points(table).to_crs(2154)
    parcels.geometry = parcels.buffer(5)
    before = parcels.copy()
    sales = read_sales(parcels)
    assert (list(sales.index), sales.crs) == ([30, 10, 20], 2154)
    assert (sales.geom_type == "Point").all() and sales.within(parcels).all()
    pd.testing.assert_frame_equal(parcels, before)
    SALES.validate(sales)


def test_named_columns():
    table = pd.DataFrame({"p": [9.0], "an": [2020], "k": ["x"], "e": [652e3], "n": [6862e3]})
    sales = read_sales(table, price="P", date="an", dwelling_type="k", x="e", y="n", crs=2154)
    assert sales.iloc[0, :4].tolist() == [9.0, 2020, "x", shapely.Point(652e3, 6862e3)]
    assert sales.attrs["read"]["columns"] == {"price": "p", "date": "an", "dwelling_type": "k"}


def test_longitudes_are_never_taken_for_metres(table):
    assert read_sales(table, crs=2154).crs == 4326


def test_every_row_is_accounted_for_in_one_warning(tmp_path):
    (tmp_path / "s.csv").write_text(
        "id,date,price,type,lon,lat\n"
        "a,2020,100,Flat,2.1,48.1\n"
        "b,2020,200,Flat,2.2,48.1\n"
        "b,2020,200,Cellar,2.2,48.1\n"
        "a,2020,100,Flat,2.1,48.1\n"
        "a,2023,150,,2.1,48.1\n"  # a resale under the same id
        "c,2020,900,Flat,2.3,48.1\n"
        "c,2020,900,House,2.3,48.1\n"
        "d,2020,ask,Flat,2.4,48.1\n"
        "e,2020,0,Flat,2.4,48.1\n"
        "f,2020,-5,Flat,2.4,48.1\n"
        "g,2020,,Flat,2.4,48.1\n"
        "h,soon,100,Flat,2.4,48.1\n"
        "i,2020,100,Flat,,\n"
        "j,2020,100,Flat,0,0\n"
    )
    with pytest.warns(GeopossWarning, match="3 sales from 14 rows.*'ask' in line 9") as caught:
        sales = read_sales(tmp_path / "s.csv")
    assert len(caught) == 1
    assert sales["price"].tolist() == [100, 200, 150]
    assert sales["dwelling_type"].tolist() == ["Flat", "Flat", "unknown"]
    read = sales.attrs["read"]
    assert (read["rows"], read["sales"], read["merged"]) == (14, 3, 1)
    assert read["set_aside"] == {
        "duplicate row": 1,
        "one price for several dwellings": 2,
        "price is not a number": 1,
        "price is zero or negative": 2,
        "no price": 1,
        "no readable date": 1,
        "no location": 2,
    }


def test_rows_that_differ_in_any_column_are_not_duplicates(table):
    assert len(read_sales(table.loc[[30, 30]].assign(floor=[1, 2]))) == 2


def test_sales_without_dates_say_so(table):
    with pytest.warns(GeopossWarning, match="all years rank together"):
        assert "year" not in read_sales(table.drop(columns="Date"))


def test_files_are_not_joined_on_ids_and_their_overlap_counts_once(table):
    first = table.iloc[:2].assign(id=["1", "2"])
    second = table.iloc[1:].assign(id=["7", "1"])
    with pytest.warns(GeopossWarning):
        sales = read_sales([first, second])
    assert sales["price"].tolist() == [250_000, 1_185_000.5, 98_000]
    read = sales.attrs["read"]
    assert (read["rows"], read["set_aside"]) == (4, {"sale already in an earlier file": 1})
    with pytest.raises(InputError, match="number 2 has no date"):
        read_sales([first, second.drop(columns="Date")])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"Sale price (€)": "ask"}, {}, "None of the 3 rows.*not a number.*'ask' in row 30"),
        ({"Sale price (€)": 0}, {}, "zero or negative: 3"),
        ({"Sale price (€)": "250.000"}, {}, "decimal option"),
        ({"Lon": 35.6, "Lat": 139.7}, {}, "swapped"),
        ({"Lon": None}, {}, "no location: 3"),
        ({"e": 652e3, "n": 6862e3}, {"x": "e", "y": "n"}, "no coordinate system"),
        ({}, {"crs": "Lambert-ish"}, "is unknown"),
        ({}, {"date": "sold"}, "no column 'sold'.*Date, Type"),
        ({}, {"decimal": ";"}, "must be"),
        ({}, {"location_key": "Type"}, "needs a table"),
    ],
)
def test_bad_input_names_its_cause(table, change, options, message):
    with pytest.raises(InputError, match=message):
        read_sales(table.assign(**change), **options)


def test_missing_parts_are_named(table):
    for source, message in [
        (table.iloc[:, 1:], "price option"),
        (table.iloc[:0], "no rows"),
        (table.iloc[:, :4], "no coordinates.*locations option"),
        (as_points(table).set_crs(None, allow_override=True), "no coordinate system"),
        ([], "No sales file"),
    ]:
        with pytest.raises(InputError, match=message):
            read_sales(source)


def test_addresses_place_sales_by_several_columns(table):
    sales = table.iloc[:, :4].assign(no=[1.0, 13.0, 2.0], street=["Rue de l'Été", "B St", "Main"])
    addresses = pd.DataFrame(
        [
            ("01", "RUE DE L'ETE", 600_000, 6_800_000),
            ("1-3", "B St", 1, 1),
            ("13", "b st.", 600_100, 6_800_000),
            ("13", "b st.", 600_120, 6_800_000),
            ("2", "Main", 600_000, 6_800_000),
            ("2", "Main", 690_000, 6_800_000),  # another town's
        ],
        columns=["number", "street", "e", "n"],
    )
    options = {"locations": addresses, "x": "e", "y": "n", "crs": 2154}
    placed = read_sales(sales, location_key="no=number,street", **options)
    assert (placed.geometry.x.tolist()[:2], placed.crs) == ([600_000, 600_110], 2154)
    assert placed.geometry.iloc[2] is None
    with pytest.raises(InputError, match="not clear which column"):
        read_sales(sales, **options)
    with pytest.raises(InputError, match=r"No sale was found.*'Flat'"):
        read_sales(sales, location_key="Type=street", **options)


def test_locations_fill_only_the_gaps(table):
    sales = table.assign(postcode="A1", Lon=[2.351, None, 2.342])
    postcodes = gpd.GeoDataFrame({"pcds": ["a 1"]}, geometry=[shapely.Point(3, 48)], crs=4326)
    placed = read_sales(sales, locations=postcodes.to_crs(2154))
    assert placed.geometry.x.tolist() == pytest.approx([2.351, 3, 2.342])
