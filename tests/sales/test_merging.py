"""Old sales and a download merge into exactly the sales of one clean download."""

import numpy as np
import pandas as pd
import pytest

import geoposs
from geoposs import InputError
from geoposs.sales import prepare, street_map
from geoposs.sales.linking import link
from geoposs.sales.merging import merge, read_download
from geoposs.sales.preparing import prepare_again

pytestmark = pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")
CUT = "2024-04"


@pytest.fixture(scope="module")
def small():
    return geoposs.simulate_town(size=300, sales=900)


@pytest.fixture(scope="module")
def streets(small):
    return street_map(small.streets)


@pytest.fixture(scope="module")
def register(small):
    """The town's sales as the rows of a file, each with an id, an address and a point."""
    sales = small.sales
    near = sales.sjoin_nearest(small.streets[["name", "geometry"]])["name"]
    points = sales.to_crs(4326)
    return pd.DataFrame(
        {
            "sale_id": "S" + sales.index.astype(str),
            "price": sales["price"],
            "date": sales["date"].dt.strftime("%Y-%m-%d"),
            "type": sales["dwelling_type"].astype(str),
            "area": sales["area"],
            "street": near[~near.index.duplicated()],
            "number": sales.index % 97 + 1,
            "lon": points.geometry.x,
            "lat": points.geometry.y,
        }
    )


@pytest.fixture
def saved(tmp_path):
    def save(rows):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        rows.to_csv(path, index=False)
        return path

    return save


@pytest.fixture
def first(streets, saved):
    return lambda rows, **options: prepare(geoposs.read_sales(saved(rows), **options), streets)


@pytest.fixture
def updated(streets, saved):
    def update(old, rows, as_file=True, **options):
        download = read_download(
            saved(rows) if as_file else rows, old.sales, old.reading, **options
        )
        sales, counts = merge(old.sales, download, streets, ["area", "dwelling_type"])
        return prepare_again(sales, streets, download.reading), counts

    return update


def early(rows):
    return rows[rows["date"] < CUT]


def assert_same_sales(one, other):
    pd.testing.assert_frame_equal(one.homes, other.homes, check_like=True, check_dtype=False)
    places = (each.places.assign(set=each.places["set"].factorize()[0]) for each in (one, other))
    pd.testing.assert_frame_equal(*places, atol=1e-3)
    np.testing.assert_array_equal(one.time, other.time)
    np.testing.assert_array_equal(one.weight, other.weight)


def shortened(rows):
    return rows.assign(street=rows["street"].str.replace("Street", "St.").str.upper())


def moved(rows):
    return rows.assign(lat=rows["lat"] + 32 / 111_000 * (rows.index % 10 == 0))


def masked(rows):
    return rows.assign(area=rows["area"].mask(rows.index % 33 == 0))


def corrected(column, change):
    def correct(rows):
        return rows.assign(
            **{column: rows[column].mask(rows.index % 25 == 0, change(rows[column]))}
        )

    return correct


def later_by_days(dates):
    return (pd.to_datetime(dates) - pd.Timedelta(days=9)).dt.strftime("%Y-%m-%d")


def as_it_is(rows):
    return rows


def without(*columns):
    return lambda rows: rows.drop(columns=list(columns))


#: How the first file had the rows, and how the download has them.
EDITIONS = {
    "the same": (as_it_is, as_it_is),
    "respelt": (without("lon", "lat"), lambda rows: shortened(rows).drop(columns=["lon", "lat"])),
    "gained points": (without("lon", "lat"), as_it_is),
    "gained addresses": (without("street", "number"), as_it_is),
    "moved": (as_it_is, moved),
    "masked": (masked, masked),
    "unmasked": (masked, as_it_is),
    "fiscal year": (as_it_is, lambda rows: rows.assign(year=2026)),
    "type corrected": (as_it_is, corrected("type", lambda _: "house")),
    "area corrected": (as_it_is, corrected("area", lambda area: area + 7)),
    "price corrected": (as_it_is, corrected("price", lambda price: price + 9000)),
    "date corrected": (as_it_is, corrected("date", later_by_days)),
}
IDS = {
    "ids": as_it_is,
    "no ids": without("sale_id"),
    "row numbers": lambda rows: rows.assign(sale_id=np.arange(len(rows))),
    "ids drawn anew": lambda rows: rows.assign(sale_id=f"{len(rows)}-" + rows["sale_id"]),
}


@pytest.mark.parametrize("edition", EDITIONS)
def test_a_whole_new_edition_gives_the_sales_of_that_edition(register, first, updated, edition):
    before, after = EDITIONS[edition]
    clean = first(after(register))
    for with_ids in IDS.values():
        download = with_ids(after(register)[::-1])
        merged, counts = updated(first(with_ids(before(early(register)))), download)
        assert_same_sales(merged, clean)
        assert counts["withdrawn"] == 0
    again = updated(merged, download)[1]
    assert again == {"added": 0, "corrected": 0, "withdrawn": 0, "known": len(register)}


@pytest.mark.parametrize("ids", IDS)
@pytest.mark.parametrize("since", ["2023", CUT])
def test_one_district_leaves_the_others_as_they_are(register, first, updated, ids, since):
    is_west = register["lon"] < register["lon"].median()
    download = register[is_west & (register["date"] >= since)]
    merged, counts = updated(first(IDS[ids](early(register))), IDS[ids](download))
    assert_same_sales(merged, first(register[is_west | (register["date"] < CUT)]))
    assert counts["added"] == (download["date"] >= CUT).sum()


def test_the_first_filter_and_options_hold_for_the_download(register, first, updated):
    rows = register.rename(columns={"price": "paid", "area": "living"})
    rows = rows.assign(living=rows["living"] * 10.7639, code=np.where(rows.index % 4, "Q1", "U"))
    options = {"price": "paid", "area": "living", "area_unit": "sqft", "where": "code=Q1"}
    old = first(early(rows), **options)
    for as_file in (True, False):
        assert_same_sales(updated(old, rows, as_file)[0], first(rows, **options))
    recoded = rows.assign(code=rows["code"].mask(rows.index < 40, "U"))
    merged, counts = updated(old, recoded)
    assert_same_sales(merged, first(recoded, **options))
    assert counts["withdrawn"] == (early(rows[:40])["code"] == "Q1").sum()
    with pytest.raises(InputError, match="code"):
        updated(old, rows.drop(columns="code"))


@pytest.mark.parametrize("ids", ["ids", "no ids"])
@pytest.mark.parametrize("route", ["file", "frame", "read frame", "only those"])
def test_a_cancelled_sale_is_withdrawn(register, first, updated, saved, ids, route):
    rows = IDS[ids](register).assign(status=np.where(register.index % 30, "completed", "cancelled"))
    is_cancelled = rows["status"] == "cancelled"
    old = first(early(rows).assign(status="completed"))
    if route == "only those":
        merged, counts = updated(old, rows[is_cancelled])
        rows = early(rows)
    else:
        given = geoposs.read_sales(saved(rows)) if route == "read frame" else rows
        merged, counts = updated(old, given, as_file=route == "file")
    assert_same_sales(merged, first(rows))
    assert counts["withdrawn"] == len(early(register[is_cancelled]))


def test_a_cap_is_kept_through_monthly_downloads(register, first, updated):
    cap = register["price"].quantile(0.85).round(-3)
    rows = register.assign(price=register["price"].clip(upper=cap))
    merged = first(early(rows))
    for _, month in rows[rows["date"] >= CUT].groupby(rows["date"].str[:7]):
        merged, _ = updated(merged, month)
    assert_same_sales(merged, first(rows))
    assert (merged.homes["price_low"] == cap).sum() == (rows["price"] == cap).sum()


def test_twin_flats_stay_two_sales(register, first, updated):
    twins = register[::20].assign(sale_id=register["sale_id"] + "b")
    rows = pd.concat([register, twins], ignore_index=True)
    merged, counts = updated(first(early(register)), rows)
    assert_same_sales(merged, first(rows))
    assert counts["known"] == len(early(register))


def test_a_resale_under_the_propertys_id_is_a_new_sale(register, first, updated):
    old = early(register)
    resold = old[old["date"] < "2022"][:60].assign(date="2024-12-01", price=old["price"] * 1.1)
    merged, counts = updated(first(old), resold)
    assert counts["added"] == 60 and len(merged.rows) == len(old) + 60


def banded(count, rng):
    """Identities of sales that are known by their quarter, bands and postcode."""
    return pd.DataFrame(
        {
            "id": None,
            "day": rng.integers(8, size=count) * 91.0,
            "price": rng.integers(1, 7, size=count) * 1e5,
            "area": rng.integers(1, 5, size=count) * 30.0,
            "traits": 0,
            "x": rng.integers(4, size=count) * 1000.0,
            "y": 0.0,
            "street": np.nan,
            "address": np.nan,
        }
    )


def test_many_alike_rows_are_linked_one_to_one():
    new = banded(200_000, np.random.default_rng(0))
    old = new[new["day"] < 600].sample(frac=1, random_state=0)
    found = link(old, new)
    assert np.array_equal(np.sort(found[found >= 0]), np.arange(len(old)))
    assert np.array_equal(found >= 0, new["day"] < 600)


def test_what_cannot_be_told_is_refused(register, first, updated):
    """With few distinct prices and dates, and no ids or shared places, twins prove nothing."""
    rows = register.drop(columns="sale_id").assign(
        price=register["price"].round(-4), date=register["date"].str[:7] + "-01"
    )
    old = first(early(rows).drop(columns=["lon", "lat", "area"]))
    download = rows[rows.index % 2 == 0].drop(columns=["street", "number"])
    with pytest.raises(InputError, match="cannot be told which are the same sales"):
        updated(old, download)
