"""Events planted in a simulated town, whose prices otherwise follow one course everywhere."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
import statsmodels.formula.api as smf
from matplotlib.text import Text
from typer.testing import CliRunner

import geoposs
from geoposs import GeopossWarning, InputError
from geoposs.cli import app
from geoposs.market.impact.exposure import Event, Located, exposure
from geoposs.market.impact.imputation import Counterfactual, Figures
from geoposs.market.impact.placebos import inferred
from geoposs.valuation.questions.impact import _panel

pytestmark = pytest.mark.filterwarnings("ignore:.*(No tree|metrics predict)")
DAY, NEAR, RING = pd.Timestamp("2022-07-01"), 300, 800
ASKED = {"within": NEAR, "controls": RING, "placebos": 19}


@pytest.fixture(scope="module")
def streets():
    return geoposs.simulate_town(size=900, sales=50).streets[["geometry"]].assign(fabric_x=1.0)


@pytest.fixture(scope="module")
def sales(streets):
    """Each segment has a level of its own, and the whole town rises by 4% a year."""
    rng, count = np.random.default_rng(0), 5_000
    segment, days = rng.integers(len(streets), size=count), rng.integers(-730, 730, count)
    area = rng.lognormal(4.2, 0.3, count).round()
    price = 4_000 * area * np.exp(0.04 * days / 365 + rng.normal(0, 0.1, len(streets))[segment])
    points = streets.geometry.iloc[segment].interpolate(rng.uniform(0.2, 0.8, count), True)
    columns = {
        "price": (price * rng.lognormal(0, 0.05, count)).round(),
        "date": DAY + pd.to_timedelta(days, "D"),
        "area": area,
    }
    return gpd.GeoDataFrame(columns, geometry=points.array)


@pytest.fixture(scope="module")
def stations(streets):
    west, south, east, north = streets.total_bounds
    x, y = (
        west + np.array([0.3, 0.7]) * (east - west),
        south + np.array([0.4, 0.6]) * (north - south),
    )
    columns = {"name": ["Mill", "Quay"], "opened": ["2022-01-01", "2023-01-01"]}
    return gpd.GeoDataFrame(columns, geometry=shapely.points(x, y), crs=streets.crs)


@pytest.fixture(scope="module")
def mill(stations):
    return stations[:1]


@pytest.fixture(scope="module")
def is_near(sales, mill):
    return sales.distance(mill.geometry[0]) <= NEAR


@pytest.fixture(scope="module")
def raised(streets, sales):
    return lambda factor: streets.poss.value(sales.assign(price=sales["price"] * factor))


@pytest.fixture(scope="module")
def calm(raised):
    return raised(1)


@pytest.fixture(scope="module")
def risen(raised, sales, is_near):
    return raised(1 + 0.1 * (is_near & (sales["date"] >= DAY)))


@pytest.mark.parametrize("size", [5, 20, -10])
def test_a_planted_effect_is_recovered(raised, calm, sales, mill, is_near, size):
    valuation = raised(1 + size / 100 * (is_near & (sales["date"] >= DAY)))
    found, before = (each.impact(mill, DAY, **ASKED).iloc[0] for each in (valuation, calm))
    assert found["low"] < size < found["high"] and found["p_value"] == 0.05
    assert found["verdict"] == ("rise" if size > 0 else "fall")
    assert before["verdict"] == "no clear effect"
    added = 100 * ((100 + found["effect"]) / (100 + before["effect"]) - 1)
    assert added == pytest.approx(size, rel=0.03)
    assert [found["before"], found["after"]] == sales["date"][is_near].ge(
        DAY
    ).value_counts().sort_index().tolist()


def test_it_agrees_with_a_fixed_effects_regression_and_is_about_as_precise(calm, sales):
    """At random places and dates. The truth is zero, and the regression is the true model."""
    rng, sold, panel, found = np.random.default_rng(1), calm.used_sales, _panel(calm), []
    for place in sales.geometry[:30]:
        day = DAY + pd.Timedelta(days=rng.integers(-300, 300))
        time = np.array([(day - calm.market.latest).days / 365.25 - 1e-6])
        event = Event(np.array([place]), time, np.array([True]), np.array([150.0]), (150, 400))
        exposed = exposure(panel.located, event)
        ours = Counterfactual.of(panel, exposed).effects(np.where(exposed.is_near, 0, -1), 1)
        metres = sold.distance(place)
        table = pd.DataFrame(sold).assign(
            near=metres <= 150,
            treated=1.0 * ((metres <= 150) & (sold["date"] >= day)),
            street=sold["segment"].astype(int),
            quarter=sold["date"].dt.to_period("Q").astype(str),
        )
        formula = "np.log(price) ~ treated + near + np.log(area) + C(street) + C(quarter)"
        plain = smf.ols(formula, table[metres <= 400]).fit()
        found.append([*np.ravel(ours), plain.params["treated"], plain.bse["treated"]])
    effect, error, theirs, their_error = np.transpose(found)
    # Hausman: an efficient estimate differs from another by less than that one's standard error.
    assert np.mean((effect - theirs) ** 2) < np.mean(their_error**2)
    # Robust weights cost a little where the noise is normal. benchmarks/impact.py has real sales.
    assert np.sqrt(np.mean(effect**2) / np.mean(theirs**2)) < 1.1
    assert 0.7 < np.sqrt(np.mean((effect / error) ** 2)) < 1.3


def test_by_period_the_effect_starts_at_the_date(risen, mill):
    found = risen.impact(mill, DAY, by="period", period="year", **ASKED)
    assert found.index.tolist() == [-2, -1, 0, 1]
    assert found["effect"].to_numpy() == pytest.approx([0, 0, 10, 10], abs=2.5)
    assert found["verdict"].tolist() == ["before the event"] * 2 + ["rise"] * 2


def test_by_distance_the_effect_ends_where_it_was_planted(risen, mill):
    found = risen.impact(mill.to_crs(4326), DAY, by="distance", **ASKED)
    assert found.index.tolist() == [150, 300, 425, 550] and found.crs == 4326
    assert found["effect"].to_numpy() == pytest.approx([10, 10, 0, 0], abs=3.5)
    areas = found.to_crs(mill.crs).area.cumsum().to_numpy()
    assert areas == pytest.approx(np.pi * found.index.to_numpy() ** 2, rel=0.01)


def test_an_earlier_trend_forbids_a_conclusion(raised, sales, mill, is_near):
    years = (sales["date"] - DAY).dt.days / 365.25
    found = raised(1.06 ** (years * is_near)).impact(mill, DAY, **ASKED).iloc[0]
    assert found["low"] > 0 and found["verdict"] == "no conclusion: earlier trend"
    assert found["trend_low"] < 6 < found["trend_high"]


@pytest.mark.parametrize("by", [None, "period", "place"])
def test_too_few_sales_give_no_figure(calm, mill, by):
    found = calm.impact(mill, DAY, within=1, by=by)
    assert found["verdict"].item() == "no conclusion: too few sales"
    assert found[["effect", "low", "high", "p_value"]].isna().all(axis=None)
    texts = calm.plot(found).figure.findobj(Text)
    assert "too few homes" in " ".join(" ".join(text.get_text() for text in texts).split())


def test_places_have_their_own_dates_and_effects_however_those_are_written(raised, sales, stations):
    factor = 1.0
    for station, size in zip(stations.itertuples(), (0.2, 0.05), strict=True):
        factor *= 1 + size * (
            (sales.distance(station.geometry) <= NEAR) & (sales["date"] >= station.opened)
        )
    valuation = raised(factor)
    found = valuation.impact(stations, "opened", by="place", **ASKED)
    assert found["effect"].to_dict() == pytest.approx({"Mill": 20, "Quay": 5}, abs=2.5)
    whole = valuation.impact(stations, "opened", **ASKED)
    assert whole["effect"].item() == pytest.approx(
        np.average(found["effect"], weights=found["after"]), abs=0.5
    )
    respelled = stations.drop(columns="opened").assign(Opened=["1 Jan 2022", "1 Jan 2023"])[::-1]
    assert (
        valuation.impact(respelled, "opened", **ASKED)
        .drop(columns="geometry")
        .equals(whole.drop(columns="geometry"))
    )


def test_a_sale_that_any_place_has_reached_is_never_a_control():
    rng = np.random.default_rng(0)
    x, y, time = rng.uniform(0, [3_000, 3_000, 8], (6_000, 3)).T
    table = pd.DataFrame({"x": x, "y": y, "vagueness": 0.0, "earliest": time, "latest": time})
    shapes = shapely.points(rng.uniform(500, 2_500, (6, 2)))
    times = np.array([-1.0, 2, 3, 4, 5, 6])
    event = Event(shapes, times, times > 0, np.array([400.0]), (400, 1_200))
    exposed = exposure(Located.of(table), event)
    is_close = shapely.distance(shapely.points(x, y)[:, None], shapes) <= 400
    is_reached = (is_close & (time[:, None] >= times)).any(axis=1)
    assert (is_reached[exposed.rows] == exposed.is_treated).all()
    assert exposed.is_treated.sum() > 200 and (~exposed.is_near).sum() > 1_000


def test_a_polygon_and_a_line_find_what_their_point_does(risen, mill):
    line = gpd.GeoSeries(
        [shapely.LineString([mill.geometry[0], mill.translate(1)[0]])], crs=mill.crs
    )
    effects = [
        risen.impact(mill, DAY, **ASKED),
        risen.impact(line, DAY, **ASKED),
        risen.impact(mill.buffer(NEAR), DAY, within=0, controls=RING - NEAR, placebos=19),
    ]
    assert np.ptp([each["effect"].item() for each in effects]) < 0.2


def test_wide_placebos_widen_the_range_and_tame_ones_do_not_narrow_it():
    figures, t = Figures(np.array([0.03]), np.array([0.01])), np.linspace(0.05, 0.95, 19)[:, None]
    # The second largest of these is 4.05, and six exceed the real 3.
    assert np.ravel(inferred(figures, 4.5 * t, 0.9)) == pytest.approx([-0.0105, 0.0705, 7 / 20])
    assert np.ravel(inferred(figures, t, 0.9)) == pytest.approx([0.01355, 0.04645, 0.05], abs=1e-4)


def test_sales_known_by_their_year_alone_are_on_neither_side_in_that_year(
    streets, sales, mill, is_near
):
    years = sales["date"].dt.year
    valuation = streets.poss.value(sales.drop(columns="date").assign(year=years))
    with pytest.warns(GeopossWarning, match=f"{(is_near & (years == 2022)).sum()} sales near"):
        found = valuation.impact(mill, DAY, **ASKED)
    assert found[["before", "after"]].iloc[0].tolist() == [
        (is_near & (years < 2022)).sum(),
        (is_near & (years > 2022)).sum(),
    ]


def test_a_place_that_opened_before_the_sales_is_left_out_and_named(calm, stations):
    with pytest.warns(GeopossWarning, match="1 of the 2 places, such as Quay"):
        found = calm.impact(stations.assign(opened=[DAY, DAY.replace(2001)]), "opened", **ASKED)
    assert found["places"].item() == 1


def test_the_methods_describe_it_only_if_asked(calm, mill):
    found = calm.impact(mill, DAY, within=1)
    assert ["by imputation" in calm.methods(*each) for each in ([], [found])] == [False, True]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"date": "2031-01-01"}, "no before and after of 2031-01-01"),
        ({"date": "opening"}, "neither a date .* columns are: name, opened"),
        ({"date": "name"}, "Row 0 of the places has no certain day in 'name'"),
        ({"within": 0}, "no inside"),
        ({"within": "near"}, "distance in metres"),
        ({"controls": 100}, "further off than 500 m"),
        ({"by": "year"}, "'period', 'distance' or 'place'"),
        ({"placebos": 5}, "from 9 to"),
        ({"places": pd.DataFrame({"x": [1]})}, "read_layer"),
    ],
)
def test_a_wrong_request_names_its_remedy(calm, mill, asked, message):
    with pytest.raises(InputError, match=message):
        calm.impact(**{"places": mill, "date": DAY} | asked)


def test_a_valuation_without_its_sales_says_so(calm, mill):
    with pytest.raises(InputError, match="single sales"):
        replace(calm, sales=None).impact(mill, DAY)


def test_the_command_gives_the_methods_answer_with_a_figure_and_a_layer(
    risen, mill, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    risen.to_gpkg("value.gpkg")
    point = mill.to_crs(4326).geometry[0]
    tmp_path.joinpath("mill.csv").write_text(
        f"Name;Opened;lon;lat\nMill;2022-07-01;{point.x};{point.y}"
    )
    line = "impact value.gpkg mill.csv opened --within 300 --controls 800 --placebos 19"
    line += " -o out.gpkg --plot out.png"
    outcome = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    expected, columns = risen.impact(mill, DAY, **ASKED), ["effect", "low", "high", "p_value"]
    assert f"Rise: +{expected['effect'].item():.1f}%" in " ".join(outcome.stdout.split())
    layer = gpd.read_file("out.gpkg", layer="out")
    assert layer[columns].to_numpy() == pytest.approx(expected[columns].to_numpy(), rel=1e-3)
    assert (
        layer.to_crs(mill.crs).contains(mill.geometry[0]).all() and (tmp_path / "out.png").exists()
    )
