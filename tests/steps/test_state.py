"""Columns never go stale, and never replace a user's own."""

import pytest

import geoposs
from geoposs import GeopossWarning, InputError, PossibilisticRegressor
from geoposs.steps.diagnostics import gathered


def test_a_step_drops_what_it_outdates(tables, model, town):
    streets = tables.streets
    assert not {"cluster", "held_out"} & set(streets.poss.predict(model))
    for again in (streets.poss.attach(town.sales[:900]), streets.poss.segments()):
        assert not {"predicted", "residual", "cluster"} & set(again)
    assert "own_01" not in streets.poss.segments()


def test_an_export_holds_the_predictions_of_its_own_model(tables, attached):
    other = attached.poss.fit(features=["fabric_length"])
    exported = gathered(tables.streets, other, None, 0)["streets"]
    assert (exported["predicted"] == other.predict(attached)).all()


def test_the_steps_leave_a_valuations_money_alone(valuation):
    again = valuation.streets.poss.predict(valuation.model)
    assert again["value_money"].equals(valuation.streets["value_money"])
    assert not {"value", "lower", "upper", "driver"} & set(again)


def test_a_model_refuses_prices_of_another_kind(attached, model, town, valuation):
    by_area = attached.poss.attach(town.sales, per_area=True)
    for streets, fitted, remedy in [
        (by_area, model, "per_area=False"),
        (attached, by_area.poss.fit(), "per_area=True"),
        (attached, valuation.model, "adjust=True"),
    ]:
        with pytest.raises(InputError, match=remedy):
            streets.poss.predict(fitted)


def test_a_users_columns_are_kept_under_another_name(town, attached, model):
    own = {"predicted": 1.5, "median": 2.5, "own_21": 3, "own_2020": 4, "cluster": "a"}
    streets = attached[[*model.features, "geometry"]].assign(**own)
    with pytest.warns(GeopossWarning, match="is now 'user_"):
        found = gathered(
            streets.poss.attach(town.sales), model, town.sales.assign(status="sold"), 0
        )
    kept = [name if name == "own_2020" else f"user_{name}" for name in own]
    assert found["streets"].poss.attach(town.sales)[kept].iloc[0].tolist() == list(own.values())
    assert (found["sales"]["user_status"] == "sold").all()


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
