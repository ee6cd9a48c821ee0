import pytest
from shapely import Point, box

from geoposs.errors import InputError
from geoposs.metrics import measure


def test_dwellings(street, layer):
    dwellings = layer(
        [Point(20, 9), Point(50, -9), Point(70, 9), box(80, 5, 90, 15), Point(50, 150)],
        count=[1, 1, 5, 3, 50],
        type_local=["Maison", "Maison", "Appartement", None, "Maison"],
        area=["120 m²", "100", "40,5", None, "300"],
        rooms=[6, 5, 2, 3, 9],
        year_built=[1918, 1945, 1946, 1991, 2000],
    )
    result = measure(street, dwellings=dwellings, metrics="stock").filter(like="stock_").iloc[0]
    assert result.to_dict() == pytest.approx(
        {
            "stock_density": 10,
            "stock_houses": 2 / 7,
            "stock_floor_area": 40.5,
            "stock_rooms": 2.5,
            "stock_built_before_1919": 0.1,
            "stock_built_1919_1945": 0.1,
            "stock_built_1946_1990": 0.5,
            "stock_built_after_1990": 0.3,
        }
    )


@pytest.mark.parametrize(
    "share",
    [
        "built_before_1919",
        "built_1919_1945",
        "built_1946_1990",
        "built_after_1990",
        "owner_occupied",
        "social",
        "second_homes",
        "vacant",
    ],
)
def test_census_shares_are_weighted_by_frontage(street, layer, share):
    areas = [box(0, 0, 100, 50), box(0, -50, 40, 0), box(40, -50, 100, 0)]
    result = measure(street, census=layer(areas, **{share: ["10%", 0.5, 1]}), metrics="stock")
    expected = 0.5 * 0.1 + 0.2 * 0.5 + 0.3 * 1
    assert result.filter(like="stock_").iloc[0].to_dict() == {
        f"stock_census_{share}": pytest.approx(expected)
    }


def test_census_counts_are_refused_as_shares(street, layer):
    with pytest.raises(InputError, match=r"column 'vacant'.*up to 1"):
        measure(street, census=layer([box(0, -50, 100, 50)], vacant=[35]), metrics="stock")
