"""Land apart from building, in a simulated town whose plots have a known price."""

import sqlite3

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import geoposs
from geoposs.cli import app
from geoposs.valuation.land import split

pytestmark = pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")
PLOT = {"dwelling_type": "plot", "lot": 500}


@pytest.fixture(scope="module")
def homes(town):
    """With their true land, which differs 1.4 times as much by place as a home, and rises by 8%."""
    sales, rng = town.sales, np.random.default_rng(0)
    street = town.streets.sindex.nearest(sales.geometry, return_all=False)[1]
    place = (town.streets["true_value"] / town.streets["true_value"].median()).to_numpy()[street]
    lot = np.exp(rng.normal(6, 0.4, len(sales))).round()
    years = (sales["date"] - sales["date"].max()).dt.days / 365.25
    land = 50_000 * place**1.4 * (lot / 400) ** 0.6 * np.exp(0.08 * years)
    return sales.assign(lot=lot, true_land=land, price=sales["price"] * (lot / 400) ** 0.15)


@pytest.fixture(scope="module")
def plots(homes):
    rows = homes[::6]
    luck = np.random.default_rng(1).normal(0, 0.15, len(rows))
    rows = rows.assign(price=(rows["true_land"] * np.exp(luck)).round(), dwelling_type="plot")
    columns = ["price", "date", "dwelling_type", "lot", "geometry"]
    return rows.set_geometry(rows.translate(4, 4))[columns].set_axis(rows.index + len(homes))


@pytest.fixture(scope="module")
def sales(homes, plots):
    return pd.concat([homes.drop(columns=["true_land", "true_value"]), plots])


@pytest.fixture(scope="module")
def valued(attached, sales):
    return attached.poss.value(sales, traits=["built"])


@pytest.fixture(scope="module")
def regressor(sales):
    return geoposs.MarketRegressor(["built"]).fit(sales, sales["price"])


@pytest.fixture(scope="module", params=["valued", "regressor"])
def either(request):
    return request.getfixturevalue(request.param)


def test_the_planted_land_is_found_and_its_ranges_hold(either, homes):
    unsold = homes.drop(homes.index[::6])
    found = either.land(unsold)
    error = np.log(found["land"] / unsold["true_land"])
    assert abs(error.mean()) < 0.03
    assert error.std() < 0.4 * np.log(unsold["true_land"]).std()
    paid = unsold["true_land"] * np.exp(np.random.default_rng(2).normal(0, 0.15, len(unsold)))
    assert 0.86 < paid.between(found["lower"], found["upper"]).mean() < 0.94
    assert np.allclose(found["land"] + found["building"], either.homes(unsold)["value"])


def test_land_has_its_own_response_to_size_and_time(either, homes):
    def land(lot, date):
        return np.log(either.land(homes[::9].assign(lot=lot), date=date)["land"]).mean()

    usual = land(300, "2024-06-30")
    assert (land(600, "2024-06-30") - usual) / np.log(2) == pytest.approx(0.6, abs=0.08)
    assert (usual - land(300, "2021-06-30")) / 3 == pytest.approx(0.08, abs=0.02)


def test_a_building_never_moves_its_own_land(either, homes):
    rebuilt = homes[:50].assign(area=homes["area"] * 1.5, built=2020, dwelling_type="house")
    before, after = either.land(homes[:50]), either.land(rebuilt)
    assert before[["land", "lower", "upper"]].equals(after[["land", "lower", "upper"]])
    assert (after["building"] > before["building"]).all()


def test_plots_change_no_value_of_a_home(attached, valued, regressor, sales, homes):
    only = sales[: len(homes)]
    alone = attached.poss.value(only, traits=["built", "lot"])
    pd.testing.assert_frame_equal(alone.homes(homes), valued.homes(homes))
    assert np.array_equal(alone.streets["value_money"], valued.streets["value_money"])
    assert alone.summary["sales_set_aside"] == valued.summary["sales_set_aside"]
    alone = geoposs.MarketRegressor(["built", "lot"]).fit(only, only["price"])
    assert np.array_equal(alone.predict(homes), regressor.predict(homes))


def test_plots_are_counted_apart(valued, attached, town, sales, plots):
    assert set(valued.sales["status"][plots.index]) == {"used for land"}
    assert "plot" not in set(valued.used_sales["dwelling_type"])
    assert f"Plots used      {len(plots)}" in repr(valued)
    assert town.streets.poss.attach(sales)["n_sales"].equals(attached["n_sales"])


def test_homes_and_plots_are_valued_together_in_their_order(either, sales):
    mixed = sales.sample(60, random_state=0).set_axis(["a", "b"] * 30)
    mixed["dwelling_type"] = mixed["dwelling_type"].replace("plot", "Plot")
    found, is_plot = either.homes(mixed), (mixed["dwelling_type"] == "Plot").to_numpy()
    assert found.index.equals(mixed.index) and found.crs == mixed.crs and is_plot.any()
    assert np.allclose(found["value"][~is_plot], either.homes(mixed[~is_plot])["value"])
    split = either.land(mixed)
    assert np.allclose(found["value"][is_plot], split["land"][is_plot])
    assert (split["building"][is_plot] == 0).all()


def test_homes_without_a_sound_split_are_flagged(either, homes):
    odd = homes[:4].assign(lot=[np.nan, 0, 900, 400], area=[60, 60, 12, 60])
    odd.loc[odd.index[3], "geometry"] = None
    with pytest.warns(geoposs.GeopossWarning, match="4 of 4 homes are flagged") as warned:
        found = either.land(odd)
    assert len(warned) == 1
    assert found["land"].isna().tolist() == [True, True, False, True]
    assert found["flag"][:2].str.startswith("no lot").all() and found["total"][:3].notna().all()
    with pytest.raises(geoposs.InputError, match="no column 'lot'"):
        either.land(homes.drop(columns="lot"))


def test_without_plots_there_is_no_split(valuation, sales, homes):
    few = sales[: len(homes) + 19]
    regressor = geoposs.MarketRegressor().fit(few, few["price"])
    assert regressor.status_.iloc[-1] == "a building plot, and land needs 20 of them"
    assert not valuation.has_land
    for ask in (valuation.land, regressor.land, lambda _: valuation.at(home=PLOT)):
        with pytest.raises(geoposs.InputError, match="without sales of bare plots"):
            ask(homes)
    assert np.isnan(regressor.predict(few[-1:])).all()


def test_plots_alone_are_a_market(attached, plots, homes):
    asked = homes[1::6].assign(dwelling_type="plot")
    regressor = geoposs.MarketRegressor().fit(plots, plots["price"])
    for model in (regressor, attached.poss.value(plots)):
        error = np.log(model.homes(asked)["value"] / asked["true_land"])
        assert error.std() < 0.6 * np.log(asked["true_land"]).std()


def test_the_map_of_land(valued, town, plots):
    land = valued.at(home=PLOT)
    truth = (town.streets["true_value"] / town.streets["true_value"].median()) ** 1.4
    error = np.log(land.streets["value_money"] / (50_000 * 1.25**0.6 * truth))
    assert abs(error.mean()) < 0.06 and error.std() < 0.6 * np.log(truth).std()
    assert land.streets["own_sales"].sum() == len(land.used_sales) == len(plots)
    assert "plot of 500 m²" in repr(land)
    assert land.homes(town.sales[:2])["flag"].tolist() == ["not a plot, so not valued"] * 2
    middles = gpd.points_from_xy(*valued.layout.centres.T, crs=valued.layout.crs)
    middles = gpd.GeoDataFrame(geometry=middles).assign(**PLOT)
    assert np.allclose(valued.homes(middles)["value"], land.streets["value_money"], rtol=1e-3)


def test_land_is_stored_and_updated(valued, homes, plots, tmp_path):
    valued.to_gpkg(tmp_path / "value.gpkg")
    stored = geoposs.read_gpkg(tmp_path / "value.gpkg")
    pd.testing.assert_frame_equal(stored.land(homes[:50]), valued.land(homes[:50]))
    maps = [each.at(home=PLOT).streets["value_money"] for each in (stored, valued)]
    assert np.allclose(*maps)
    dear = plots.set_geometry(plots.translate(-9, 0)).assign(price=plots["price"] * 1.5)
    later = stored.update(dear)
    assert later.summary["plots_used"] == 2 * len(plots)
    before, after = stored.land(homes[:200]), later.land(homes[:200])
    assert (after["land"] / before["land"]).median() == pytest.approx(1.5**0.5, abs=0.06)
    assert np.allclose(after["total"], before["total"])


def test_the_commands_give_the_same_from_a_registers_own_columns(sales, homes, town, tmp_path):
    def saved(table, name):
        points = table.to_crs(4326).geometry
        table = table.assign(lon=points.x, lat=points.y, acres=table["lot"] / 4046.8564224)
        table = table.filter(["price", "date", "area", "dwelling_type", "lon", "lat", "acres"])
        table.replace({"plot": "Vacant land"}).to_csv(tmp_path / name, index=False)
        return str(tmp_path / name)

    def run(*words):
        outcome = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        assert outcome.exit_code == 0, outcome.stderr
        return outcome.stdout

    sold, asked = saved(sales, "sales.csv"), saved(homes[:20], "homes.csv")
    town.streets.to_file(streets := tmp_path / "streets.gpkg")
    stored, layer, table = (tmp_path / name for name in ("v.gpkg", "land.gpkg", "land.csv"))
    run(
        "run",
        "--streets",
        streets,
        "--sales",
        sold,
        "--plots",
        "--metric",
        "fabric_length",
        "-o",
        stored,
    )
    assert "each home's land" in run(
        "land", stored, asked, "-o", layer, "--plot", tmp_path / "land.png"
    )
    expected = geoposs.read_gpkg(stored).land(homes[:20].drop(columns="date"))["land"]
    assert np.allclose(gpd.read_file(layer, layer="land")["land"], expected, rtol=1e-3)
    with sqlite3.connect(layer) as database:
        ((style,),) = database.execute("SELECT styleQML FROM layer_styles")
    assert "Building: " in style
    run("land", asked, "--sales", sold, "-o", table)
    assert np.allclose(pd.read_csv(table)["land"], expected, rtol=0.25)


def test_a_split_keeps_the_parcel(valued, homes):
    assert valued.land(homes[:2].assign(parcel=["A-1", "A-2"]))["parcel"].tolist() == ["A-1", "A-2"]


def test_land_with_a_range_that_says_nothing_is_flagged(homes):
    def valuer(lower):
        columns = {"value": 100.0, "lower": lower, "upper": 400.0, "date": None, "flag": None}
        return lambda frame: frame.assign(**columns)

    with pytest.warns(geoposs.GeopossWarning, match="flagged"):
        flag = split(homes[:2].assign(lot=500), valuer(50), valuer([50, 5]))["flag"]
    assert flag.isna().tolist() == [True, False] and "too few plots" in flag.iloc[1]
