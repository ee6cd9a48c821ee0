import geopandas as gpd
import pytest

from geoposs import GeopossWarning, InputError
from geoposs.sales import check_sales, prepare, street_map
from geoposs.streets.layout import Layout


@pytest.fixture(scope="module")
def named(town):
    names = town.sales.sjoin_nearest(town.streets[["name", "geometry"]])["name"]
    return town.sales.assign(street=names.groupby(level=0).first())


def shift_of(streets, layout, sales):
    return prepare(sales, street_map(streets, layout)).placed.shift


def moved(sales, east, north):
    return sales.set_geometry(sales.translate(east, north))


@pytest.mark.parametrize(
    ("shift", "words"), [((0, 220), "2[123]0 m to the north,"), ((-400, -400), "to the south-west")]
)
def test_a_shift_is_measured_and_refused(town, named, shift, words):
    with pytest.raises(InputError, match=words):
        town.streets.poss.value(moved(named, *shift))
    with pytest.warns(GeopossWarning) as caught:
        town.streets.poss.attach(moved(named, *shift))
    assert any("off the street that they name" in str(each.message) for each in caught)


def test_true_points_rough_points_and_centres_are_no_shift(town, named):
    centres = named.set_geometry(named.geometry.set_precision(400))
    for sales in (named, moved(named, 15, 15), centres):
        assert shift_of(town.streets, Layout(town.streets), sales) is None


@pytest.mark.parametrize("city", ["nice", "cambridge"])
def test_real_sales(real_data, city):
    streets = gpd.read_parquet(real_data / city / "streets.parquet")
    layout = Layout(streets)
    sales = check_sales(real_data / city / "sales.parquet").sales.to_crs(layout.crs)
    assert shift_of(streets, layout, sales) is None
    assert "to the east" in shift_of(streets, layout, moved(sales, 550, 0))
