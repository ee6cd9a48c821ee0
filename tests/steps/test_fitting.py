import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import shap
from geopandas.testing import assert_geodataframe_equal
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import geoposs
from geoposs import GeopossWarning, InputError, PossibilisticRegressor
from geoposs.datasets.town import DRIVERS
from geoposs.possibility import from_intervals
from geoposs.steps.training import rmsd
from geoposs.streets.columns import class_columns

LINEAR = make_pipeline(SimpleImputer(), Ridge())
QUICK = PossibilisticRegressor(n_estimators=15, learning_rate=0.4, early_stopping_rounds=None)


def test_every_segment_is_valued_and_the_input_is_untouched(attached, model):
    streets = attached.to_crs(4326).set_axis([f"s{row}" for row in attached.index])[::-1]
    before = streets.copy()
    valued = streets.poss.predict(model)
    assert_geodataframe_equal(streets, before)
    assert_geodataframe_equal(valued[before.columns], before)
    assert (valued["n_sales"] == 0).any()
    assert valued.eval("1 <= predicted <= 20").all()
    assert valued["residual"].equals(valued["median"] - valued["predicted"])
    assert valued["predicted"].to_numpy()[::-1] == pytest.approx(
        attached.poss.predict(model)["predicted"]
    )


def test_only_metrics_are_default_features(attached, model):
    assert set(model.features) == set(attached.filter(regex="^(fabric|function|landscape)_"))


def test_row_order_and_crs_do_not_change_the_model(attached, model):
    other = attached.sample(frac=1, random_state=1).to_crs(3857).poss.fit(seed=0)
    assert (other.predict(attached) == model.predict(attached)).all()
    assert other.scores == model.scores
    assert other.held_out.sort_index().equals(model.held_out)


def test_held_out_error_is_that_of_the_held_out_predictions_and_beats_the_mean(attached, model):
    scored = attached["n_sales"] >= 10
    expected = rmsd(model.held_out[scored], attached["median"][scored])
    assert model.scores["rmsd"] == pytest.approx(expected)
    assert model.scores["rmsd"] < 0.7 * model.scores["baseline_rmsd"]


def test_held_out_predictions_cannot_memorise_shared_sales(attached):
    """Prices are noise here, so only a leak could let a map-reading model beat the constant."""
    own = class_columns(attached, "own")
    rng = np.random.default_rng(0)
    noise = attached.copy()
    noise[own] = 5 * np.eye(20, dtype=int)[rng.integers(0, 20, len(noise))]
    noise[["x", "y"]] = noise.centroid.get_coordinates()
    memoriser = PossibilisticRegressor(max_depth=8, n_estimators=30, early_stopping_rounds=None)
    with pytest.warns(GeopossWarning, match="no better than the mean"):
        scores = noise.poss.fit(features=["x", "y"], estimator=memoriser, block_size=250).scores
    assert scores["rmsd"] > scores["baseline_rmsd"]


@pytest.mark.parametrize("method", ["paper", "sign"])
def test_other_methods_learn_too(attached, method):
    model = attached.poss.fit(method=method, estimator=QUICK)
    assert model.method == method
    assert (
        rmsd(model.predict(attached), attached["true_median"]) < 0.6 * attached["true_median"].std()
    )


def test_the_papers_method_is_the_exact_loss_on_the_attached_distributions(attached):
    model = attached.poss.fit(method="paper")
    assert (model.regressor.smooth, model.regressor.temper) == (False, 1)
    given = attached.poss.fit(method="given", estimator=model.regressor)
    assert given.predict(attached) == pytest.approx(model.predict(attached), abs=1e-4)


def test_deciles_as_targets_keep_their_order(attached, model):
    low, high = (
        attached.poss.predict(attached.poss.fit(quantile=q, estimator=QUICK)) for q in (0.1, 0.9)
    )
    middle = attached.poss.predict(model)
    means = [streets["predicted"].mean() for streets in (low, middle, high)]
    assert means[0] + 3 < means[1] < means[2] - 3
    assert abs(high["residual"][high["n_sales"] >= 10].mean()) < 1


def test_labels_of_ones_own_need_no_sales(attached):
    streets = attached.drop(columns=[*class_columns(attached, "own"), "median", "n_sales"])
    truth = streets["true_median"]
    streets[class_columns(streets, "pi")] = from_intervals(truth - 1, truth + 1)
    valued = streets.poss.predict(streets.poss.fit(method="given"))
    assert rmsd(valued["predicted"], truth) < 1.5


def test_weights_steer_the_fit(attached):
    dear = attached.assign(weight=np.where(attached["true_median"] > 12, 1.0, 1e-3))
    model = dear.poss.fit(features=["fabric_length"], sample_weight="weight", estimator=QUICK)
    assert np.median(model.predict(attached)) > 13


def test_any_regressor_is_fitted_explained_and_stored(attached, tmp_path):
    model = attached.poss.fit(estimator=PossibilisticRegressor(LINEAR, max_iter=3))
    assert model.scores["rmsd"] < 0.7 * model.scores["baseline_rmsd"]
    model.save(tmp_path / "model.json")
    assert (
        geoposs.load_model(tmp_path / "model.json").predict(attached) == model.predict(attached)
    ).all()
    few = attached.dropna(subset=model.features).head(8)
    slopes = model.regressor.estimator_[-1].coef_
    expected = slopes * (few[model.features] - few[model.features].mean())
    assert few.poss.explain(model).values == pytest.approx(expected.to_numpy(), abs=1e-3)


def test_explanations_add_up_and_equal_shaps(attached, model):
    explanation = attached.poss.explain(model)
    total = explanation.values.sum(axis=1) + explanation.base_values
    assert total == pytest.approx(model.predict(attached), rel=1e-5)
    theirs = shap.TreeExplainer(model.regressor.booster_).shap_values(explanation.data)
    assert explanation.values == pytest.approx(theirs, abs=1e-4)


def test_categories_are_explained_too(attached):
    model = attached.poss.fit(features=["name", "fabric_height"], estimator=QUICK)
    explanation = attached.poss.explain(model)
    assert np.abs(explanation.values[:, 0]).max() > 0
    assert explanation.values.sum(axis=1) + explanation.base_values == pytest.approx(
        model.predict(attached), rel=1e-4
    )


def test_a_saved_model_predicts_the_same_in_a_fresh_process(attached, model, tmp_path):
    model.save(tmp_path / "model.json")
    attached.to_parquet(tmp_path / "streets.parquet")
    script = (
        "import geopandas, geoposs;"
        "streets = geopandas.read_parquet('streets.parquet');"
        "streets.poss.predict(geoposs.load_model('model.json')).to_parquet('valued.parquet')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    columns = ["predicted", "unfamiliar"]
    loaded = pd.read_parquet(tmp_path / "valued.parquet", columns=columns)
    pd.testing.assert_frame_equal(loaded, pd.DataFrame(attached.poss.predict(model)[columns]))


def test_wrong_model_files_are_named(model, tmp_path):
    path = tmp_path / "model.json"
    model.save(path)
    newer = json.loads(path.read_text()) | {"version": 99}
    for text, cause in [(json.dumps(newer), "Upgrade"), ("[1]", "not a geoposs"), ("{", "damaged")]:
        path.write_text(text)
        with pytest.raises(InputError, match=cause):
            geoposs.load_model(path)


def test_another_town_is_valued_without_sales_and_oddities_are_flagged(model):
    town = geoposs.simulate_town(size=600, seed=5)
    streets = town.streets.poss.measure(**town.layers, metrics=model.features)
    valued = streets.poss.predict(model)
    assert valued["predicted"].corr(valued["true_value"]) > 0.6
    assert valued["unfamiliar"].mean() < 0.3

    main = model.seen[0].feature
    assert main in DRIVERS
    changed = streets.assign(**{main: 1e6}).poss.predict(model)
    assert changed["unfamiliar"].all()
    assert (changed["unfamiliar_metric"] == main).all()


def test_held_out_predictions_are_not_lent_to_a_changed_plan(attached, model):
    assert model.held_out_for(attached) is model.held_out
    assert model.held_out_for(attached.assign(fabric_height=attached["fabric_height"] + 3)) is None


def test_too_few_blocks_give_an_untested_model(attached):
    with pytest.warns(GeopossWarning, match="too few blocks"):
        model = attached.poss.fit(block_size=1e7, estimator=QUICK)
    assert model.scores == {}


def test_missing_steps_are_named(town, attached, model):
    for call, cause in [
        (lambda: town.streets.poss.attach(town.sales).poss.fit(), r"measure\(\)"),
        (lambda: town.streets.assign(fabric_x=1).poss.fit(), r"attach\(sales\)"),
        (lambda: attached.poss.fit(features=["nope"]), "nope"),
        (lambda: attached.poss.fit(method="best"), "tempered"),
        (lambda: town.streets.poss.predict(model), "same layers"),
        (lambda: attached.poss.attach(town.sales, classes=5).poss.predict(model), "classes=20"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
