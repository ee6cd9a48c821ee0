"""Honest but odd markets keep every sale, and spoilt ones lose only the rows that spoil them."""

import numpy as np
import pandas as pd
import pytest
import shapely

import geoposs
from geoposs import GeopossWarning, InputError
from geoposs.sales import check_sales, prepare
from geoposs.sales.account import column_in_words

pytestmark = pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")
HOME = {"area": 60, "built": 1970, "dwelling_type": "flat"}


@pytest.fixture(scope="module", params=range(2))
def seed(request):
    return request.param


@pytest.fixture(scope="module")
def clean(seed):
    return geoposs.simulate_town(size=300, sales=900, seed=seed).sales.drop(columns="true_value")


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)


def is_east(sales, share=0.3):
    return (sales.geometry.x > sales.geometry.x.quantile(1 - share)).to_numpy()


def times(sales, rows, factor, **columns):
    """With the prices of some rows multiplied, and a pair of cells for each column to mark them."""
    marks = {name: np.where(rows, *cells) for name, cells in columns.items()}
    return sales.assign(price=(sales["price"] * np.where(rows, factor, 1)).round(), **marks)


def years_of(sales):
    return ((sales["date"] - sales["date"].min()).dt.days / 365.25).to_numpy()


def with_tower(sales, rng, storeys):
    floor = np.append(rng.integers(storeys, size=80), rng.integers(3, size=len(sales) - 80))
    tower = sales.assign(floor=floor)
    tower.loc[:79, ["geometry", "dwelling_type"]] = sales.geometry[0], "flat"
    tower.loc[:79, "price"] = 6e3 * tower["area"][:80] ** 0.85 * rng.lognormal(0, 0.05, 80)
    return tower.assign(price=(tower["price"] * 1.02**floor).round())


def with_estate(sales, rng, together):
    estate = sales.copy()
    rows = estate.distance(estate.geometry[0]).nsmallest(20).index if together else range(20)
    estate.loc[rows, ["price", "area", "dwelling_type"]] = sales["price"].max() + 1000, 190, "house"
    return estate


def some(sales, rng, share):
    return rng.random(len(sales)) < share


HONEST = {
    "a poor town next door": lambda s, r: (times(s, is_east(s), 1 / 9, ort=("b", "a")), []),
    "a poor town that is most of the file": lambda s, r: (
        times(s, is_east(s, 0.7), 1 / 9, ort=("b", "a")),
        [],
    ),
    "a poor town with no name": lambda s, r: (times(s, is_east(s), 1 / 15), []),
    "a poor town with no coordinates": lambda s, r: (
        pd.DataFrame(times(s, is_east(s), 1 / 9, ort=("b", "a")))
        .assign(street=lambda t: "S" + (s.geometry.x // 50).astype(int).astype(str) + " Road")
        .assign(
            street=lambda t: t["street"].str.replace(
                r"\d", lambda d: "abcdefghij"[int(d[0])], regex=True
            )
        )
        .drop(columns="geometry"),
        [],
    ),
    "a dear enclave": lambda s, r: (times(s, is_east(s, 0.04), 4, estate=("x", None)), []),
    "flats beside villas": lambda s, r: (
        times(s, s["dwelling_type"] == "house", 6).drop(columns="area"),
        [],
    ),
    "flats beside villas, in a column that is not known": lambda s, r: (
        times(s, s["dwelling_type"] == "house", 5)
        .drop(columns="area")
        .rename(columns={"dwelling_type": "talotyyppi"}),
        [],
    ),
    "short leases": lambda s, r: (
        times(s, some(s, r, 0.3), 1 / 10, tenure=("short", "long"), code=(1, 2)),
        ["tenure"],
    ),
    "very short leases": lambda s, r: (
        times(s, some(s, r, 0.6), 1 / 60, tenure=("short", "long")),
        ["tenure"],
    ),
    "years left on a lease": lambda s, r: (
        s.assign(left=np.where(some(s, r, 0.1), r.uniform(3, 12, 900), r.uniform(70, 125, 900)))
        .eval("price = price * (1 - 0.97**left)")
        .assign(short=lambda t: t["left"] < 20),
        ["left"],
    ),
    "prices that rise 2.3-fold a year": lambda s, r: (
        s.assign(price=s["price"] * 2.3 ** years_of(s), period=(years_of(s) < 1).astype(str)),
        [],
    ),
    "and do so for ten years": lambda s, r: (
        s.assign(date=s["date"].min() - pd.to_timedelta(730 * years_of(s), "D"))
        .assign(price=s["price"] / 2.3 ** (2 * years_of(s)) * 1e4, early=years_of(s) > 4)
        .drop(columns="year"),
        [],
    ),
    "a tower with its floors as a trait": lambda s, r: (with_tower(s, r, 40), ["floor"]),
    "a tower with its floors unused": lambda s, r: (with_tower(s, r, 40), []),
    "an estate at the top list price": lambda s, r: (with_estate(s, r, True), []),
    "one top list price all over town": lambda s, r: (with_estate(s, r, False), []),
    "a very wide market": lambda s, r: (s.assign(price=s["price"] * r.lognormal(0, 0.8, 900)), []),
    "bands of the price": lambda s, r: (
        s.assign(band=pd.cut(s["price"].rank(pct=True), [0, 0.03, 0.98, 1]).astype(str)),
        [],
    ),
}


@pytest.mark.parametrize("market", HONEST)
def test_an_honest_market_keeps_every_sale_as_it_is(clean, rng, market):
    sales, traits = HONEST[market](clean, rng)
    prepared = prepare(check_sales(sales).sales, traits=traits, needs_point=False)
    assert prepared.status.used.sum() == len(sales) and not prepared.refusals
    assert (prepared.weight == 1).all() and "price_low" not in prepared.sales
    assert prepared.findings.notes == prepared.findings.objections == []
    assert not prepared.findings.kinds or "not known" in market


def parking(sales, rows, rng, **columns):
    price = np.where(rows, rng.lognormal(10, 0.3, len(sales)).round(), sales["price"])
    return times(sales.assign(price=price), rows, 1, **columns)


SPOILT = {
    "monthly rents": lambda s, rows, r: times(s, rows, 1 / 240, laji=("vuokra", "myynti")),
    "yearly rents": lambda s, rows, r: times(s, rows, 1 / 16, c7=(2, 1)),
    "rents with a deposit": lambda s, rows, r: times(
        s, rows, 1 / 100, kaution=(r.uniform(1e3, 3e3, 900), np.nan)
    ),
    "rents with no mark": lambda s, rows, r: times(s, rows, 1 / 100),
    "yearly rents with no mark": lambda s, rows, r: times(s, rows, 1 / 20),
    "rents with no areas": lambda s, rows, r: times(s, rows, 1 / 40, k=("甲", "乙")).drop(
        columns="area"
    ),
    "rents as a type": lambda s, rows, r: times(
        s, rows, 1 / 100, dwelling_type=("vuokra", s["dwelling_type"])
    ),
    "parking with no area": lambda s, rows, r: parking(
        s, rows, r, kohde=("autopaikka", "asunto"), area=(np.nan, s["area"])
    ),
    "parking where no row has an area": lambda s, rows, r: parking(s, rows, r, k=(9, 1)).drop(
        columns="area"
    ),
    "land with its lot as the area": lambda s, rows, r: times(
        s,
        rows,
        r.uniform(0.3, 0.9, 900),
        rodzaj=("działka", "lokal"),
        area=(8 * s["area"], s["area"]),
    ),
    "whole blocks": lambda s, rows, r: times(
        s, rows, (units := r.integers(6, 200, 900)), enheter=(units, 1)
    ),
    "gifts": lambda s, rows, r: times(s, rows, r.uniform(0.05, 0.5, 900), 備考=("親族", None)),
}


@pytest.mark.parametrize("where", ["anywhere", "in the east"])
@pytest.mark.parametrize("market", SPOILT)
def test_rows_that_are_no_homes_get_no_weight(clean, rng, market, where):
    rows = some(clean, rng, 0.12) if where == "anywhere" else is_east(clean) & some(clean, rng, 0.5)
    prepared = prepare(SPOILT[market](clean, rows, rng))
    used = prepared.status.used
    # With no mark, the dearest rent may exceed the cheapest price.
    assert used[~rows].all() and used[rows].sum() <= ("no mark" in market)
    assert prepared.sales["status_column"][~used].notna().all() and not prepared.refusals


@pytest.mark.parametrize("marks", [{"laji": ("vuokra", "myynti")}, {}])
def test_rents_that_are_most_of_a_file_stop_the_run_with_a_filter_that_works(clean, rng, marks):
    rows = some(clean, rng, 0.65)
    sales = times(clean, rows, 1 / 60, **marks)
    with pytest.raises(InputError, match=f"'{next(iter(marks), 'price')}'") as refusal:
        prepare(sales).accept()
    where = str(refusal.value).split('"')[1]
    assert check_sales(sales, where=where).sales.index.tolist() == np.flatnonzero(~rows).tolist()
    assert prepare(sales, keep="other-markets").status.used.all()


def test_rents_in_a_district_or_a_period_of_their_own_get_no_weight(clean):
    for rows in (is_east(clean), years_of(clean) > 4):
        for marks in ({"laji": ("vuokra", "myynti")}, {}):
            assert (prepare(times(clean, rows, 1 / 120, **marks)).status.used == ~rows).all()


def test_a_lease_of_999_years_is_real_and_an_unknown_one_is_not(clean, rng):
    left, is_long = rng.uniform(40, 125, 900).round(), some(clean, rng, 0.2)
    sales = clean.assign(price=clean["price"] * (1 - 0.97 ** np.where(is_long, 999, left)))
    for name in ("lease", "jäljellä"):
        found = prepare(sales.assign(**{name: np.where(is_long, 999, left)}), traits=[name])
        assert found.sales[name].notna().all()
    unknown = clean.assign(price=clean["price"] * (1 - 0.97**left), x=np.where(is_long, 999, left))
    assert (prepare(unknown, traits=["x"]).sales["x"].isna() == is_long).all()


@pytest.mark.parametrize("share", [0.02, 0.1, 0.4])
def test_a_ceiling_is_still_found(clean, share):
    ceiling = clean["price"].quantile(1 - share).round(-3)
    sales = prepare(clean.assign(price=clean["price"].clip(upper=ceiling))).sales
    assert (sales["price_low"].notna() == (clean["price"] >= ceiling)).all()


def test_a_geocoders_last_resort_counts_as_one_sale(clean):
    lost = clean.index % 8 == 0
    sales = clean.set_geometry(
        clean.geometry.mask(lost, shapely.Point(clean.total_bounds[:2] + 700))
    )
    prepared = prepare(sales)
    assert prepared.status.used.all() and (prepared.findings.weight[~lost] == 1).all()
    assert prepared.findings.weight[lost].sum() == pytest.approx(1)


def with_columns(sales, rng):
    """Two that matter, and others that are noise, a place, an id, or made from the price."""
    lift, floor = some(sales, rng, 0.4), rng.integers(30, size=len(sales))
    price = (sales["price"] * np.where(lift, 1.12, 1) * 1.01**floor).round()
    return sales.assign(
        price=price,
        hissi=np.where(lift, "on", "ei"),
        kerros=floor,
        väri=rng.choice(list("abcdef"), len(sales)),
        luku=rng.random(len(sales)),
        alue=(sales.geometry.x // 500).astype(str),
        tunnus=sales.index.astype(str),
        neliöhinta=price / sales["area"],
        luokka=pd.qcut(price, 4, labels=list("abcd")),
    )


def test_the_columns_that_matter_are_listed_with_their_planted_effects(clean, rng):
    sales = with_columns(clean, rng)
    found = {e["column"]: e for e in prepare(sales, traits=["built"]).findings.columns}
    assert found.keys() == {"hissi", "kerros"}
    (lift,), (floor,) = found["hissi"]["effects"], found["kerros"]["effects"]
    assert (lift["value"], lift["against"]) == ("'on'", "'ei'")
    assert lift["per_cent"] == pytest.approx(12, abs=3.5)
    planted = 1.01 ** (int(floor["value"]) - int(floor["against"]))
    assert 1 + floor["per_cent"] / 100 == pytest.approx(planted, abs=0.07)
    assert "--traits hissi" in column_in_words(found["hissi"])


def test_a_serial_number_is_no_trait_but_a_code_may_be(clean, rng):
    sales = with_columns(clean, rng).rename(columns={"hissi": "lift_id", "kerros": "roll_id"})
    listed = [each["column"] for each in prepare(sales, traits=["built"]).findings.columns]
    chosen = prepare(sales, traits=["built", "auto"]).findings.traits
    assert listed == ["lift_id"] and chosen == ["built", "lift_id"]


def test_no_column_matters_once_it_is_shuffled(clean, rng):
    columns = with_columns(clean, rng).drop(columns=clean.columns)
    shuffled = {
        f"{name}{n}": cells.sample(frac=1, random_state=rng).array
        for name, cells in columns.items()
        for n in range(12)
    }
    wild = np.where(some(clean, rng, 0.02), rng.choice([0.1, 8], 900), 1)
    sales = clean.assign(price=clean["price"] * wild, **shuffled)
    findings = prepare(sales, traits=["built", "auto"]).findings
    assert (findings.columns, findings.traits) == ([], ["built"])


def test_auto_takes_what_helps_and_nothing_made_from_the_price(clean, rng):
    sales = with_columns(clean, rng)
    sales["laina"] = sales["price"] * rng.uniform(0.6, 0.9, 900)
    chosen = prepare(sales, traits="auto").findings.traits
    assert {"hissi", "kerros"} <= set(chosen) <= {"hissi", "kerros", "built"}


def test_relatives_in_one_district_move_no_street(attached, town, valuation, tmp_path):
    rng = np.random.default_rng(0)
    rows = is_east(town.sales) & some(town.sales, rng, 0.6)
    sales = times(town.sales, rows, 0.6, suhde=("sukulainen", None))
    with pytest.warns(GeopossWarning, match="'suhde' goes with.*kind of their own"):
        found = attached.poss.value(sales, traits=["built"], home=HOME)
    moved = np.log(found.streets["value_money"] / valuation.streets["value_money"])
    assert moved.abs().max() < 0.04 and found.summary["sales_used"] == len(sales)
    assert "--where 'suhde!=sukulainen'" in " ".join(repr(found).split())

    found.to_gpkg(tmp_path / "v.gpkg")
    homes, stored = sales[rows][:20], geoposs.read_gpkg(tmp_path / "v.gpkg")
    plain, marked = stored.homes(homes.drop(columns="suhde")), stored.homes(homes)
    assert plain["assumed"].isna().all() and marked["flag"].str.contains("suhde").all()
    assert (plain["value"] / homes["true_value"]).median() == pytest.approx(1, abs=0.05)
    assert (marked["value"] / plain["value"]).median() == pytest.approx(0.6, abs=0.03)
