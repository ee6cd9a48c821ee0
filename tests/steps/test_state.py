"""Columns never go stale, keep their meaning without `attrs`, and never replace a user's own."""

import pandas as pd
import pytest

import geoposs
from geoposs import GeopossWarning, InputError, PossibilisticRegressor
from geoposs.streets.columns import meaning_of
from geoposs.valuation.findings import findings

MONEY = {"value_money", "lower_money", "upper_money"}


def merged(streets):
    names = pd.DataFrame({"highway": ["primary", "residential"], "note": ["a", "b"]})
    return streets.merge(names, how="left")


def test_a_step_drops_what_it_outdates(result, model, town):
    streets = result.streets
    assert not {*MONEY, "driver", "cluster", "held_out"} & set(streets.poss.predict(model))
    for again in (streets.poss.attach(town.sales[:900]), streets.poss.segments()):
        assert not {*MONEY, "value", "predicted", "residual", "driver"} & set(again)
    assert "own_01" not in streets.poss.segments()


def test_an_export_prices_the_latest_prediction(result, attached, town):
    other = attached.poss.fit(features=["fabric_length"])
    exported = findings(result.streets.poss.predict(other), other, town.sales).streets
    expected = attached.poss.predict(other).poss.in_money(town.sales)
    assert exported["value_money"].equals(expected["value_money"])


def test_a_merge_changes_no_meaning_and_no_count(attached, town):
    with pytest.warns(GeopossWarning, match="set aside"):
        streets = attached.poss.attach(
            town.sales, per_area=True, dwelling_type="house", max_distance=30
        )
    model = merged(streets).poss.fit(quantile=0.9)
    valued = streets.poss.predict(model, level=0.8).poss.in_money(town.sales, year=2022)
    assert not merged(valued).attrs
    assert meaning_of(merged(valued)) == meaning_of(valued)
    assert (model.settings["per_area"], model.settings["dwelling_type"]) == (True, "house")
    assert (
        merged(valued)
        .poss.in_money(town.sales, year=2022)["value_money"]
        .equals(valued["value_money"])
    )
    assert (
        findings(merged(valued), model, town.sales).summary
        == findings(valued, model, town.sales).summary
    )


def test_a_model_refuses_prices_of_another_kind(attached, model, town, valuation):
    by_area = attached.poss.attach(town.sales, per_area=True)
    for streets, fitted, remedy in [
        (by_area, model, "per_area=False"),
        (attached, by_area.poss.fit(), "per_area=True"),
        (attached, valuation.model, "adjust=True"),
    ]:
        with pytest.raises(InputError, match=remedy):
            merged(streets).poss.predict(fitted)
    with pytest.raises(InputError, match="mix results"):
        pd.concat([by_area[:300], attached[300:]]).poss.fit()


def test_a_users_columns_are_kept_under_another_name(town, attached, model):
    own = {"value": 1.5, "median": 2.5, "own_21": 3, "own_2020": 4, "cluster": "a"}
    streets = attached[[*model.features, "geometry"]].assign(**own)
    with pytest.warns(GeopossWarning, match="is now 'user_"):
        found = findings(streets.poss.attach(town.sales), model, town.sales.assign(status="sold"))
    kept = [name if name == "own_2020" else f"user_{name}" for name in own]
    assert found.streets.poss.attach(town.sales)[kept].iloc[0].tolist() == list(own.values())
    assert (found.sales["user_status"] == "sold").all()


def test_fit_says_how_to_include_a_users_numbers_and_ignores_the_order_of_columns(attached, model):
    with pytest.warns(GeopossWarning, match=r"noise_db.*features=\["):
        other = attached.assign(noise_db=50.0).iloc[:, ::-1].poss.fit()
    assert (other.predict(attached) == model.predict(attached)).all()


def test_recorded_options_are_the_ones_that_were_used(attached, tmp_path):
    estimator = PossibilisticRegressor(n_estimators=20, subsample=0.5)
    attached.poss.fit(method="paper", estimator=estimator, seed=7).save(tmp_path / "model.json")
    loaded = geoposs.load_model(tmp_path / "model.json").regressor
    assert (loaded.random_state, loaded.smooth, loaded.subsample) == (7, False, 0.5)
    assert (estimator.random_state, estimator.smooth) == (0, True)


def test_a_stated_direction_holds_everywhere(attached):
    model = attached.poss.fit(directions={"fabric_length": 1})
    longer = attached.assign(fabric_length=attached["fabric_length"] + 20)
    assert (model.predict(longer) >= model.predict(attached)).all()
