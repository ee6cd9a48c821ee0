"""The market on points alone, as a scikit-learn estimator and as a command."""

import pickle

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold, cross_validate
from typer.testing import CliRunner

import geoposs
from geoposs.cli import app

pytestmark = pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")
KNOWN = ["area", "dwelling_type", "built", "date", "geometry"]


@pytest.fixture(scope="module")
def model(town):
    return geoposs.MarketRegressor(["built"]).fit(
        town.sales[KNOWN][400:], town.sales["price"][400:]
    )


def test_it_values_unseen_homes_nearly_as_well_as_with_streets_and_its_ranges_hold(model, town):
    unseen = town.sales[:400]
    with_streets = town.streets.assign(fabric_x=1.0).poss.value(town.sales[400:], traits=["built"])
    errors = [
        np.log(values / unseen["true_value"]).std()
        for values in (model.predict(unseen[KNOWN]), with_streets.homes(unseen)["value"])
    ]
    assert errors[0] < 1.25 * errors[1]
    unseen = geoposs.simulate_town(size=600, sales=4000).sales
    for level in (0.5, 0.9):
        bounds = model.predict_interval(unseen[KNOWN], level=level)
        held = unseen["price"].between(bounds["lower"], bounds["upper"]).mean()
        assert held == pytest.approx(level, abs=0.04)


def test_it_keeps_the_contract_of_an_estimator(model, town):
    homes = town.sales[KNOWN].set_axis([f"home {n}" for n in town.sales.index])
    before = homes.copy()
    scores = cross_validate(model, homes, town.sales["price"], cv=KFold(3))["test_score"]
    assert scores.min() > 0.7 and homes.equals(before)
    assert clone(model).get_params() == {"traits": ["built"], "keep": None, "seed": 0}
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict(homes[:9]), model.predict(homes[:9]))
    assert copy.predict_interval(homes[:9]).index.equals(homes.index[:9])
    with pytest.raises(NotFittedError):
        clone(model).predict(homes)
    with pytest.raises(geoposs.InputError, match="GeoDataFrame"):
        model.predict(np.ones((3, 2)))
    with pytest.raises(geoposs.InputError, match="one price for each home"):
        clone(model).fit(homes, [1, 2])


def test_values_depend_on_no_seed_order_or_coordinate_system(model, town):
    sales = town.sales[400:][::-1]
    other = clone(model).set_params(seed=5).fit(sales[KNOWN], sales["price"])
    homes = town.sales[KNOWN][:400]
    assert np.array_equal(other.predict(homes), model.predict(homes))
    assert model.predict(homes.to_crs(4326)) == pytest.approx(model.predict(homes), rel=1e-5)


def test_a_home_far_from_every_sale_has_a_value_a_flag_and_a_wider_range(model, town):
    homes = town.sales[KNOWN].iloc[[0, 0, 0]]
    points = [
        (point := homes.geometry.iloc[0]),
        gpd.points_from_xy([point.x + 3e4], [point.y])[0],
        None,
    ]
    found = model.homes(homes.set_geometry(points, crs=homes.crs))
    near, far, _ = np.log(found["upper"] / found["lower"])
    assert far > 1.5 * near
    assert found["flag"].tolist()[1:] == ["no sale within 1 km", "no location, so not valued"]


@pytest.mark.parametrize("known", [[], ["dwelling_type"], ["area"]])
def test_ranges_hold_where_many_sales_share_all_that_is_known_of_them(known):
    """Their left-out estimates then differ only by a trace of each one's own error."""
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0, 2000, (2, 5000))
    traits = {"dwelling_type": ["flat", "house"], "area": [40, 60, 90]}
    homes = gpd.GeoDataFrame(
        {name: rng.choice(traits[name], 5000) for name in known},
        geometry=gpd.points_from_xy(4e5 + x, 5e6 + y, crs=32631),
    )
    price = pd.Series(3000 * np.exp(0.2 * np.sin(x / 400) + rng.normal(0, 0.2, 5000)))
    price *= homes.get("area", 60)
    found = geoposs.MarketRegressor().fit(homes[:2500], price[:2500]).homes(homes[2500:])
    assert 0.86 < price[2500:].between(found["lower"], found["upper"]).mean() < 0.94


def test_ranges_are_no_wider_than_needed_in_buildings_whose_prices_are_nearly_exact():
    rng = np.random.default_rng(0)
    building, area = rng.integers(200, size=3500), rng.uniform(30, 120, 3500).round()
    x, y = rng.uniform(0, 3000, (2, 200))[:, building]
    homes = gpd.GeoDataFrame(
        {"area": area}, geometry=gpd.points_from_xy(4e5 + x, 5e6 + y, crs=32631)
    )
    price = pd.Series(
        3000 * area * rng.lognormal(0, 0.08, 200)[building] * rng.lognormal(0, 0.01, 3500)
    )
    found = geoposs.MarketRegressor().fit(homes[:1500], price[:1500]).homes(homes[1500:])
    assert 0.86 < price[1500:].between(found["lower"], found["upper"]).mean() < 0.94


def test_quiet_or_skewed_sales_do_not_shape_the_doubt_about_an_unsold_place():
    """Each village has a normal price level. Flats sell close to it, and houses often far below."""
    rng = np.random.default_rng(0)
    level, village = rng.normal(0, 0.3, 625), np.arange(625).repeat(8)
    x, y = 4000.0 * np.array(divmod(village, 25)) + rng.uniform(0, 60, (2, 5000))
    is_flat = rng.random(5000) < 0.5
    luck = np.where(is_flat, 0.02, 0.15) * (np.log(2) - rng.exponential(size=5000))
    homes = gpd.GeoDataFrame(
        {"dwelling_type": np.where(is_flat, "flat", "house")},
        geometry=gpd.points_from_xy(4e5 + x, 5e6 + y, crs=32631),
    )
    price, is_sold = 2e5 * np.exp(level[village] + luck), village % 2 == 0
    found = geoposs.MarketRegressor().fit(homes[is_sold], price[is_sold]).homes(homes)
    for missed in (price < found["lower"], price > found["upper"]):
        assert 0.02 < missed[~is_sold & is_flat].mean() < 0.08
    down, up = np.log(found["value"] / found["lower"]), np.log(found["upper"] / found["value"])
    assert (down / up)[is_sold & ~is_flat].median() > 1.5
    assert (down / up)[~is_sold & is_flat].median() == pytest.approx(1, abs=0.1)


def test_sales_that_have_only_years_value_each_home_in_its_own_year(town):
    homes = town.sales[["area", "geometry"]].assign(year=town.sales["date"].dt.year)
    price = town.sales["price"] * 1.2 ** (homes["year"] - 2020)
    model = geoposs.MarketRegressor().fit(homes, price)
    dated = homes.assign(date=pd.to_datetime(homes["year"].astype(str) + "-07-01"))
    assert model.predict(homes) == pytest.approx(model.predict(dated.drop(columns="year")), 0.002)
    assert model.score(homes, price) > 0.8


@pytest.mark.parametrize(("ours", "theirs"), [("date", "Sale Date"), ("area", "living_area")])
def test_a_column_under_a_files_own_name_is_not_passed_over(town, ours, theirs):
    homes = town.sales[KNOWN].rename(columns={ours: theirs})
    with pytest.raises(geoposs.InputError, match=f"no column '{ours}', but '{theirs}'.*read_sales"):
        geoposs.MarketRegressor().fit(homes, town.sales["price"])


def test_a_files_area_of_zero_is_unknown_for_a_home_as_for_a_sale(town, tmp_path):
    rows = town.sales[["price", "date", "geometry"]].assign(sqft=town.sales["area"] * 10.76)
    rows.assign(sqft=rows["sqft"].mask(rows.index == 0, 0)).to_parquet(tmp_path / "sales.parquet")
    sales = geoposs.read_sales(tmp_path / "sales.parquet")
    found = geoposs.MarketRegressor().fit(sales, sales["price"]).homes(sales)
    assert found["value"].notna().all()
    assert found["assumed"].tolist().count("area") == 1


def test_the_command_gives_the_estimators_values(town, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    points = town.sales.to_crs(4326)
    table = pd.DataFrame(points[["price", *KNOWN[:-1]]]).assign(
        lon=points.geometry.x, lat=points.geometry.y
    )
    table[50:].to_csv("sales.csv", index=False)
    table[:50].drop(columns=["price", "date"]).to_csv("homes.csv", index=False)

    def run(line):
        return CliRunner().invoke(app, f"homes {line}".split())

    assert run("homes.csv --sales sales.csv --traits built -o out.gpkg").exit_code == 0
    sales = geoposs.read_sales("sales.csv")
    model = geoposs.MarketRegressor(["built"]).fit(sales, sales["price"])
    written = gpd.read_file("out.gpkg")
    assert written["value"].to_numpy() == pytest.approx(
        model.predict(points[KNOWN[:3] + KNOWN[4:]][:50]), rel=1e-5
    )
    assert written.geometry.notna().all()
    assert "need streets" in run("homes.csv --sales sales.csv --sheet a.pdf").output
    assert "--sales sales.csv" in " ".join(run("homes.csv").output.split())


def test_lucas_county_beats_the_published_process_on_both_tests(real_data):
    sales = gpd.read_parquet(real_data / "lucas" / "sales.parquet")
    sales = sales.assign(area=sales["TLA"] * 0.09290304, date=sales["sale_date"])
    traits = ["age", "rooms", "lotsize"]
    homes, split = sales[["area", "date", *traits, "geometry"]], sales["split"]
    model = geoposs.MarketRegressor(traits).fit(
        homes[split == "train"], sales["price"][split == "train"]
    )
    for test in ("interpolation", "extrapolation"):
        actual = np.log(sales["price"][split == test])
        ours = np.log(model.predict(homes[split == test]))
        theirs = sales["published_log_price"][split == test]
        assert np.isfinite(ours).all()
        assert np.mean((ours - actual) ** 2) < np.mean((theirs - actual) ** 2)
        lower, upper = np.log(model.predict_interval(homes[split == test])).to_numpy().T
        assert 0.86 < actual.between(lower, upper).mean() < 0.94
