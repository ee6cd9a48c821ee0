import base64
import copy
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from geoposs import InputError, PossibilisticRegressor
from geoposs.learning.storage import (
    booster_from_dict,
    booster_to_dict,
    check_storable,
    regressor_from_dict,
    regressor_to_dict,
)
from geoposs.possibility import ErrorFunction, huber

FORMAT_1 = Path(__file__).parents[1] / "released" / "0.1.0" / "model-v1.json"


@pytest.fixture(scope="module")
def homes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"area": rng.uniform(20, 90, 80), "road": rng.choice(["a", "b"], 80)})
    return frame, 4000.5 * frame["area"] + 50_000 * (frame["road"] == "a")


@pytest.fixture
def format_1():
    return json.loads(FORMAT_1.read_text(encoding="utf-8"))


def through_json(regressor):
    return regressor_from_dict(json.loads(json.dumps(regressor_to_dict(regressor))))


@pytest.mark.parametrize("names", [["area", "road"], [0, 1], [("a", 1), ("b", 2)]], ids=str)
def test_trees_come_back_with_their_settings_and_findings(homes, names):
    frame, price = homes[0].set_axis(names, axis=1), homes[1]
    settings = {"max_depth": (1, 2), "n_estimators": np.int64(9), "error": "absolute"}
    fitted = PossibilisticRegressor(monotone_constraints={names[0]: 1}, **settings)
    back = through_json(fitted.fit(frame, price))
    assert back.predict(frame).tolist() == fitted.predict(frame).tolist()
    assert back.get_params() == fitted.get_params()
    assert vars(back).keys() == vars(fitted).keys()
    assert (back.max_depth_, back.validation_loss_) == (fitted.max_depth_, fitted.validation_loss_)


def test_a_huber_error_comes_back_and_code_does_not(homes):
    fitted = PossibilisticRegressor(error=huber(9000), n_estimators=3).fit(*homes)
    assert through_json(fitted).score(*homes) == fitted.score(*homes)
    fitted.set_params(error=ErrorFunction(lambda gap: gap**2, lambda gap: 2 * gap)).fit(*homes)
    back = through_json(fitted)
    assert back.predict(homes[0]).tolist() == fitted.predict(homes[0]).tolist()
    with pytest.raises(InputError, match="function of your own"):
        back.score(*homes)


def test_format_1_reports_the_settings_that_it_was_trained_with(format_1):
    trained = {"early_stopping_rounds": None, "learning_rate": 0.5, "max_depth": 2}
    expected = PossibilisticRegressor(n_estimators=6, **trained)
    assert regressor_from_dict(format_1).get_params() == expected.get_params()

    unusual = {"max_depth": (2, 6), "temper": np.float64(1.5), "smooth": False}
    described = repr(PossibilisticRegressor(error=huber(3.5), **unusual))
    format_1["settings"]["learner"] = " ".join(described.split())
    back = regressor_from_dict(format_1)
    assert {name: back.get_params()[name] for name in unusual} == unusual
    assert back.error.slope(np.array([100.0])) == 7


def test_an_intercept_written_as_a_list_is_read_by_every_xgboost(format_1):
    trees = format_1["trees"]
    before = copy.deepcopy(trees)
    assert trees["learner"]["learner_model_param"]["base_score"] == "[3.2840436E0]"
    booster, rows = booster_from_dict(trees), np.zeros((1, 3))
    leaves = booster.inplace_predict(rows, base_margin=np.zeros(1))
    assert booster.inplace_predict(rows) - leaves == pytest.approx(3.2840436)
    assert booster_to_dict(booster)["learner"]["learner_model_param"]["base_score"] == "3.2840436E0"
    assert trees == before


def test_damaged_trees_are_named(format_1):
    del format_1["trees"]["learner"]["gradient_booster"]
    format_1["trees"]["version"] = [3, 0, 0]
    with pytest.raises(InputError, match="damaged"):
        regressor_from_dict(format_1)
    format_1["trees"]["version"] = [99, 1, 0]
    with pytest.raises(InputError, match=r"saved by XGBoost 99\.1\.0.*xgboost>=99\.1"):
        regressor_from_dict(format_1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "learner",
    [
        make_pipeline(SimpleImputer(), StandardScaler(), Ridge(alpha=3)),
        RandomForestRegressor(3),
        HistGradientBoostingRegressor(max_iter=3),
        KNeighborsRegressor(),
        MLPRegressor(hidden_layer_sizes=(4,), max_iter=5),
    ],
    ids=lambda learner: type(learner).__name__,
)
def test_other_learners_come_back(homes, learner):
    pytest.importorskip("skops")
    regressor = PossibilisticRegressor(learner, max_iter=2)
    check_storable(regressor)
    back = through_json(regressor.fit(*homes))
    assert back.predict(homes[0]).tolist() == regressor.predict(homes[0]).tolist()
    assert repr(back) == repr(regressor)


@pytest.mark.parametrize(
    ("learner", "culprit"),
    [
        (make_pipeline(FunctionTransformer(lambda x: x), Ridge()), "lambda"),
        (make_pipeline(PCA(50), FunctionTransformer(lambda x: x), Ridge()), "lambda"),
        (GaussianProcessRegressor(), "RBF"),  # which only training creates
        (xgb.XGBRegressor(n_estimators=1), "XGBRegressor"),
    ],
)
def test_what_could_not_be_saved_is_refused_before_training(learner, culprit):
    pytest.importorskip("skops")
    with pytest.raises(InputError, match=f"cannot be saved.*{culprit}"):
        check_storable(learner)


def test_a_type_outside_the_list_is_not_loaded(homes):
    skops = pytest.importorskip("skops.io")
    stored = regressor_to_dict(PossibilisticRegressor(Ridge()).fit(*homes))
    for content in (skops.dumps([FunctionTransformer(json.dumps), Ridge()]), b"not an archive"):
        with pytest.raises(InputError, match="was not opened"):
            regressor_from_dict(stored | {"learners": base64.b64encode(content).decode()})
