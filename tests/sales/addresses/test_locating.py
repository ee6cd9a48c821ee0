import warnings
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from geoposs.errors import GeopossWarning, InputError
from geoposs.sales import prepare, street_map

ORIGIN = np.array([450_000, 5_400_000])


@pytest.fixture(scope="module")
def streets(sketch):
    """Long Road, with Side Street at its middle, and two High Streets 3 km apart."""
    lines = [f"LINESTRING ({x} 0, {x + 100} 0)" for x in range(0, 400, 100)]
    lines += [
        "LINESTRING (200 0, 200 100)",
        "LINESTRING (0 0, 0 100)",
        "LINESTRING (3000 0, 3000 100)",
    ]
    return sketch(*lines, name=["Long Road"] * 4 + ["Side Street", "High Street", "High Street"])


@pytest.fixture(scope="module")
def zones(sketch):
    boxes = [
        f"POLYGON (({a} -500, {b} -500, {b} 500, {a} 500, {a} -500))"
        for a, b in ((-500, 1000), (1000, 4000))
    ]
    return sketch(*boxes, zone=["West", "East"])


def xy(placed):
    return (placed.geometry.get_coordinates().to_numpy() - ORIGIN).round().tolist()


def test_each_row_is_placed_as_well_as_it_can_be(streets, zones, sketch):
    doors = sketch("POINT (20 10)", "POINT (220 10)", street="Long Rd", number=[2, 22])
    rows = {"address": ["2 long road", "12 Long Road", "90 Long Road", None, "1 Far Way", None]}
    sales = pd.DataFrame(rows | {"zone": [None, None, None, "EAST", None, None]}, list("abcdef"))
    before = sales.copy()
    placed = streets.poss.place(sales, addresses=doors, zones=zones)
    assert placed["placed_by"].tolist()[:4] == ["address", "address", "street", "zone"]
    assert placed["segments"].tolist() == [1, 1, 4, 1, 0, 0]
    assert xy(placed[:2]) == [[20, 10], [120, 10]]
    assert placed["unplaced"].tolist()[4:] == [
        "a street name that is not on the map",
        "no location",
    ]
    assert placed.index.equals(sales.index) and placed.crs == streets.crs and sales.equals(before)


def test_sales_with_points_place_the_numbers_between_them(streets, sketch):
    sales = sketch("POINT (0 -9)", "POINT (100 -9)", None, street="Long Road", number=[1, 9, 3])
    placed = streets.poss.place(sales.to_crs(4326))
    assert placed["placed_by"].tolist() == ["point", "point", "address"]
    assert xy(placed.to_crs(streets.crs))[2] == [25, -9]


def test_namesakes_stay_a_set_unless_a_zone_tells_them_apart(streets, zones, sketch):
    sales = pd.DataFrame({"street": "High St", "number": 5, "zone": [None, "West", "East"]})
    placed = streets.poss.place(sales, zones=zones)
    assert placed["segments"].tolist() == [2, 1, 1] and xy(placed)[1:] == [[0, 50], [3000, 50]]
    by_column = streets.assign(town=["A"] * 6 + ["B"]).poss.place(sales.assign(town="b"))
    assert xy(by_column) == [[3000, 50]] * 3
    # That one of them is known to have a number 5 does not show that the other has none.
    doors = sketch("POINT (5 20)", street=["High Street"], number=[5])
    assert streets.poss.place(sales[:1], addresses=doors)["segments"].tolist() == [2]


def test_a_postcode_is_learned_from_the_other_streets_that_have_it(sketch):
    names = [
        "Ash Way",
        "Elm Way",
        "Oak Way",
        "High Street",
        "Fir Way",
        "Yew Way",
        "Box Way",
        "High Street",
    ]
    lines = [f"LINESTRING ({x} 0, {x} 100)" for x in (0, 100, 200, 300, 5000, 5100, 5200, 5300)]
    sales = pd.DataFrame({"street": names, "postcode": [1000] * 4 + [2000] * 4})
    placed = sketch(*lines, name=names).poss.place(sales)
    assert xy(placed.iloc[[3, 7]]) == [[300, 50], [5300, 50]]


def test_a_street_far_from_the_stated_zone_is_another_of_that_name(streets, zones):
    sales = pd.DataFrame({"street": ["Side Street"], "zone": "East"})
    assert streets.poss.place(sales, zones=zones)["placed_by"].tolist() == ["zone"]


def test_another_towns_high_street_is_not_ours(streets):
    others = [f"{name} Crescent" for name in ("Ash", "Elm", "Oak", "Fir", "Yew", "Box", "Bay")]
    names = ["Long Road", "Side Street", "High Street", "High Street", *others]
    placed = streets.poss.place(
        pd.DataFrame({"street": names, "town": ["Here"] * 3 + ["There"] * 8})
    )
    assert placed["placed_by"].notna().tolist() == [True] * 3 + [False] * 8
    foreign = pd.DataFrame({"street": [f"Rue {n} Mai" for n in range(1, 31)]})
    with pytest.raises(InputError, match="Only 0 of the sales' 30 street names"):
        streets.poss.place(foreign)


def test_a_near_match_is_flagged_and_listed(streets):
    sales = pd.DataFrame({"address": ["1 Long Rd", "1 Longs Road", "2 Long Road West", "3 Long"]})
    flag = streets.poss.place(sales)["flag"]
    assert flag.notna().tolist() == [False, True, True, True] and "only nearly" in flag[1]
    assert streets.poss.unmatched(sales)["taken_for"].tolist() == ["Long Road"] * 3
    confirmed = streets.poss.place(sales, names={"Longs Road": "Long Road"})
    assert confirmed["flag"].notna().tolist() == [False, False, True, True]
    with pytest.warns(GeopossWarning, match="3 sales name a street that matches the map's only"):
        streets.poss.attach(sales.assign(price=[10, 20, 30, 40]), classes=2)


def test_a_lone_sale_of_another_town_is_flagged(streets):
    names = ["Long Road", "Side Street", "High Street", "Long Road"]
    sales = pd.DataFrame({"street": names, "town": ["Here", "Here", "Here", "There"]})
    assert streets.poss.place(sales)["flag"].notna().tolist() == [False, False, False, True]
    with pytest.warns(GeopossWarning, match="1 sales name a town or postcode.*'there'"):
        streets.poss.attach(sales.assign(price=[10, 20, 30, 40]), classes=2)


def test_homes_are_flagged_for_another_town_or_a_near_name(valuation, town):
    names = town.streets["name"].drop_duplicates()
    homes = pd.DataFrame({"street": names, "area": 60, "built": 1970, "dwelling_type": "flat"})

    def flags(valuation, homes):
        with warnings.catch_warnings(action="ignore"):
            return valuation.homes(homes)["flag"].fillna("").str.contains("town|nearly").tolist()

    one = homes[:1]
    assert flags(valuation, one) == [False] and flags(valuation, one.assign(town="Far")) == [True]
    assert flags(valuation, one.assign(street=one["street"] + " West")) == [True]
    # The sales name no town, but so many of its streets show that it is this one.
    both = pd.concat([homes.assign(town="Here"), one.assign(town="Far")])
    assert flags(valuation, both) == [False] * len(homes) + [True]

    on = street_map(town.streets)
    sold = town.sales.assign(town="Here", postcode="02138")
    told = replace(valuation, gazetteer=prepare(sold, on).placed.streets.gazetteer)
    lines = [f"3 {names.iloc[0]}, {end}" for end in ("HERE MA", "Far 02138-1234", "Far", "Far 99")]
    by_line = pd.concat([one] * 4).drop(columns="street").assign(address=lines)
    assert flags(told, by_line) == [False, False, True, True]
    assert all(flags(told, homes.assign(town="Far")))


def test_unmatched_names_can_be_corrected_and_passed_back(streets):
    sales = pd.DataFrame({"address": ["1 Zed Way", "1 Long Close", "2 LONG CLOSE", "3 Long Rd"]})
    table = streets.poss.unmatched(sales)
    assert table["sales"].tolist() == [2, 1] and table["suggestion"][0] == "Long Road"
    table["name"] = table["suggestion"]
    assert streets.poss.place(sales, names=table)["segments"].tolist() == [0, 4, 4, 4]
    again = streets.poss.unmatched(sales, names=table)
    assert again["name"].fillna("").tolist() == ["", "Long Road"]
    with pytest.raises(InputError, match=r"'Lung Rood'.*Write 'Long Road'"):
        streets.poss.place(sales, names={"Zed Way": "Lung Rood"})


def test_the_name_settles_a_corner_but_moves_no_sale_far(streets, sketch):
    names = ["Long Road", None, "High Street"]
    sales = sketch(*["POINT (195 20)"] * 3, price=[1, 2, 3], street=names)
    own = streets.poss.attach(sales, classes=2).filter(like="own_").sum(axis=1)
    assert own.tolist() == [0, 1, 0, 0, 2, 0, 0]


def test_a_geocoders_centres_stand_for_their_zones(streets, zones):
    centres = gpd.GeoDataFrame(geometry=zones.centroid.repeat(6).to_numpy(), crs=zones.crs)
    assert streets.poss.place(centres, zones=zones)["segments"].tolist() == [6] * 6 + [1] * 6
    labelled = centres.assign(postcode=np.repeat([10, 20], 6))
    assert streets.poss.place(labelled)["segments"].tolist() == [6] * 6 + [1] * 6
    assert set(streets.poss.place(centres)["placed_by"]) == {"point"}


def test_a_set_counts_in_full_only_where_it_lies_within_the_pool(streets, sketch):
    price = np.arange(1.0, 41)
    points = sketch(*["POINT (205 50)"] * 40, price=price)
    named = pd.DataFrame({"price": price, "street": "Side Street"})
    exact, short, long = (
        streets.poss.attach(sales, classes=5)
        for sales in (points, named, named.assign(street="Long Road"))
    )
    pd.testing.assert_frame_equal(short, exact)
    assert long.filter(like="own_").sum(axis=1).between(8, 12).tolist() == [True] * 4 + [False] * 3
    width = [each.filter(like="pi_").sum(axis=1) for each in (exact, long)]
    assert width[0][4] < width[1][4] < width[1][6] == 5


def test_columns_of_the_users_own_do_no_harm(streets, sketch):
    sales = sketch(*["POINT (5 50)"] * 2, price=[1, 2], placed_by="street", address=[{"a": 1}, []])
    with pytest.warns(GeopossWarning, match="'placed_by' is now 'user_placed_by'"):
        attached = streets.poss.attach(sales, classes=2)
    assert attached.attrs["attach"]["placed_by"] == {"point": 2}


def test_what_is_missing_is_named(streets):
    with pytest.raises(InputError, match="no column 'address', 'street' or 'zone'"):
        streets.poss.attach(pd.DataFrame({"price": [1, 2]}), classes=2)
    with pytest.raises(InputError, match="zones="):
        streets.poss.attach(pd.DataFrame({"price": [1, 2], "zone": "West"}), classes=2)
    with pytest.warns(GeopossWarning, match=r"1: a street name.*unmatched"):
        streets.poss.attach(
            pd.DataFrame({"price": [1, 2], "street": ["Long Rd", "Zed"]}), classes=2
        )


def test_the_register_of_nice_finds_its_streets(real_data):
    streets = gpd.read_parquet(real_data / "nice" / "streets.parquet")
    rows = gpd.read_parquet(real_data / "nice" / "sales.parquet").to_crs(streets.crs)
    rows = rows[rows.geometry.notna()]
    placed = streets.poss.place(pd.DataFrame({"street": rows["adresse_nom_voie"]}))
    lines = streets.dissolve("name").geometry.reindex(placed["named_street"].dropna())
    metres = lines.distance(rows.geometry[placed["named_street"].notna()], align=False)
    assert (placed["placed_by"] == "street").mean() > 0.93 and (metres > 250).mean() < 0.03
