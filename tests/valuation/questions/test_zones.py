"""A zone's own sales speak for it, where the smooth field cannot."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from scipy import linalg, sparse

import geoposs
from geoposs.market import events
from geoposs.valuation.publishing import published

pytestmark = pytest.mark.filterwarnings("ignore::geoposs.GeopossWarning")
DAY, RISE = pd.Timestamp("2022-09-14"), 0.15


@pytest.fixture(scope="module")
def planted(town):
    """The town with and without a rise of 15% within 250 m of its middle, and that zone."""
    middle = town.sales.geometry.union_all().centroid
    zone = gpd.GeoDataFrame({"name": ["middle"]}, geometry=[middle.buffer(250)], crs=town.sales.crs)
    is_raised = town.sales.within(zone.geometry[0]) & (town.sales["date"] >= DAY)
    raised = town.sales.assign(price=town.sales["price"] * (1 + RISE * is_raised))
    streets = town.streets.assign(fabric_x=1.0)
    return *(streets.poss.value(each, traits=["built"]) for each in (town.sales, raised)), zone


def test_change_index_and_summarise_follow_a_rise_within_a_sharp_border(planted):
    *both, zone = planted

    def gain(question):
        before, after = map(question, both)
        return after / before - 1

    def change(valuation):
        return 1 + valuation.change("2021-06-30", "2024-06-30", by=zone)["change"].item() / 100

    def index(valuation):
        found = valuation.index(by=zone, period="year")["index"].to_numpy()
        return found[3] / found[1]

    assert gain(change) == pytest.approx(RISE, abs=0.02)
    assert gain(index) == pytest.approx(RISE, abs=0.02)
    assert gain(lambda each: each.summarise(zone)["value"].item()) == pytest.approx(RISE, abs=0.02)
    earlier = gain(lambda each: each.at("2021-06-30").summarise(zone)["value"].item())
    assert earlier == pytest.approx(0, abs=0.02)


def test_the_three_questions_agree_on_a_zone(planted):
    _, valuation, zone = planted
    values = [
        valuation.at(day).summarise(zone)["value"].item() for day in ("2021-07-02", "2023-07-02")
    ]
    change = valuation.change("2021-07-02", "2023-07-02", by=zone)["change"].item()
    index = valuation.index(by=zone, period="year")
    assert values[1] / values[0] == pytest.approx(1 + change / 100, rel=1e-4)
    assert index["value_money"].to_numpy()[[1, 3]] == pytest.approx(values, rel=1e-3)


def test_a_stored_valuation_gives_the_same_and_a_public_one_only_the_field(planted, tmp_path):
    _, valuation, zone = planted
    valuation.to_gpkg(tmp_path / "value.gpkg")
    stored = geoposs.read_gpkg(tmp_path / "value.gpkg")
    asked = {"start": "2021-06-30", "by": zone}
    pd.testing.assert_frame_equal(stored.change(**asked), valuation.change(**asked))
    public = published(valuation)
    inside = public.streets.centroid.within(zone.geometry[0])
    mean = np.average(np.log(public.streets["value_money"]), weights=public.frontage * inside)
    assert public.summarise(zone)["value"].item() == pytest.approx(np.exp(mean))


def test_one_event_is_generalised_least_squares_under_the_dense_covariance(planted, monkeypatch):
    solved = planted[1].resolved.solved(0)
    time = planted[1].resolved.sales["time"].to_numpy()
    monkeypatch.setattr(events, "_days", lambda *_: (np.array([-2.0]), np.ones(1)))
    monkeypatch.setattr(events, "_GRADUAL", 1e-300)
    inside, posterior = np.arange(300), solved.posterior
    design = posterior.regression.design
    roots = (
        posterior.regression.root / posterior.variances[posterior.regression.term_of, None] ** 0.5
    )
    step = np.isin(np.arange(len(time)), inside) & (time >= -2)
    whole = sparse.hstack([design, step[:, None]]).toarray()
    prior = linalg.block_diag((roots.T @ roots).toarray(), events._SIZE**-2)
    with_event = linalg.solve(
        whole.T * posterior.precision @ whole + prior,
        whole.T @ (posterior.precision * solved.price),
    )
    without = design[:2] @ posterior.mean(solved.price)
    found = events.correction(solved, time, inside, design[:2], time[:2])
    assert without + found.shift == pytest.approx(whole[:2] @ with_event, abs=1e-7)


def test_the_field_solved_again_is_the_stored_one(planted):
    resolved = planted[1].resolved
    assert resolved.solved(0).residuals == pytest.approx(resolved.sales["residual"], abs=1e-6)
