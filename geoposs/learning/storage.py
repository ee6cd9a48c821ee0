"""Fitted regressors to and from plain data that JSON can hold."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
import xgboost as xgb
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from geoposs.errors import InputError
from geoposs.learning.encoding import Encoding, Scale
from geoposs.learning.learners import learner_from_text, learner_to_text, rehearsed
from geoposs.learning.regressor import PossibilisticRegressor
from geoposs.possibility import ErrorFunction, huber
from geoposs.possibility.error_functions import huber_delta

# Code is never stored. Predicting does not need it, and scoring then asks for an error by name.
_OWN_ERROR = "a function of your own, which is not stored"
_FINDINGS = ("n_iter_", "max_depth_", "validation_loss_")


def regressor_to_dict(regressor: PossibilisticRegressor) -> dict[str, Any]:
    """All that a fitted regressor is, under keys that leave room for a model's own."""
    check_is_fitted(regressor, "n_classes_")
    encoding = regressor.encoding_
    stored = {
        "classes": regressor.n_classes_,
        "scale": regressor.scale_,
        "features": {
            "names": encoding.names,
            "categories": {str(name): known for name, known in encoding.categories.items()},
        },
        "parameters": _parameters(regressor),
        "findings": {name: vars(regressor)[name] for name in _FINDINGS if name in vars(regressor)},
    }
    stored = json.loads(json.dumps(stored, default=lambda value: np.asarray(value).tolist()))
    if regressor.estimator is None:
        return stored | {"trees": booster_to_dict(regressor.booster_)}
    return stored | {"learners": learner_to_text([regressor.estimator, regressor.estimator_])}


def regressor_from_dict(stored: dict[str, Any]) -> PossibilisticRegressor:
    """Restore what `regressor_to_dict` gave, or the regressor in a whole model of format 1."""
    parameters = stored.get("parameters") or _described(stored.get("settings", {}))
    regressor = PossibilisticRegressor(**_revived(parameters))
    if "trees" in stored:
        regressor.booster_ = booster_from_dict(stored["trees"])
        regressor.booster_.set_param("nthread", regressor.n_jobs or 0)
        regressor.n_iter_ = regressor.booster_.num_boosted_rounds()
    else:
        regressor.estimator, regressor.estimator_ = learner_from_text(stored["learners"])
    for name in stored.get("findings", {}).keys() & _FINDINGS:
        setattr(regressor, name, stored["findings"][name])

    names = list(map(_hashable, stored["features"]["names"]))
    known = stored["features"]["categories"]
    regressor.encoding_ = Encoding(names, {n: known[str(n)] for n in names if str(n) in known})
    regressor.n_features_in_ = len(names)
    if all(isinstance(name, str) for name in names):
        regressor.feature_names_in_ = np.array(names, object)
    regressor.scale_, regressor.n_classes_ = Scale(*stored.get("scale", ())), stored["classes"]
    return regressor


def check_storable(estimator: BaseEstimator | None) -> None:
    """Refuse now a learner that could not be saved once trained. None stands for XGBoost."""
    if isinstance(estimator, PossibilisticRegressor):
        estimator = estimator.estimator
    if estimator is not None:
        learner_to_text(rehearsed(estimator))


def booster_to_dict(booster: xgb.Booster) -> dict[str, Any]:
    """XGBoost's own JSON, in a form that every supported version reads alike."""
    return _with_plain_intercept(json.loads(booster.save_raw("json")))


def booster_from_dict(stored: dict[str, Any]) -> xgb.Booster:
    """Restore a booster that any supported version of XGBoost saved."""
    try:
        text = json.dumps(_with_plain_intercept(stored))
        return xgb.Booster(model_file=bytearray(text, "utf-8"))
    except (xgb.core.XGBoostError, KeyError, TypeError) as error:
        saved_by = [int(part) for part in stored.get("version", [])]
        if saved_by[:2] > [int(part) for part in xgb.__version__.split(".")[:2]]:
            raise InputError(
                f"The stored trees were saved by XGBoost {'.'.join(map(str, saved_by))}, and this "
                f"XGBoost, {xgb.__version__}, cannot read them. Upgrade it: pip install "
                f'"xgboost>={saved_by[0]}.{saved_by[1]}"'
            ) from error
        raise InputError("The stored trees are damaged. Save the model again.") from error


def _with_plain_intercept(stored: dict[str, Any]) -> dict[str, Any]:
    """XGBoost 3.1 began to write the intercept as a list, which 3.0 silently reads as 0.5."""
    model = dict(stored["learner"]["learner_model_param"])
    if "," not in model["base_score"]:
        model["base_score"] = model["base_score"].strip("[]")
    elif xgb.__version__.startswith("3.0."):
        raise InputError("These trees have several intercepts. Upgrade XGBoost to 3.1 or later.")
    return stored | {"learner": stored["learner"] | {"learner_model_param": model}}


def _parameters(regressor: PossibilisticRegressor) -> dict[str, Any]:
    parameters = regressor.get_params(deep=False)
    del parameters["estimator"]
    if isinstance(regressor.error, ErrorFunction):
        delta = huber_delta(regressor.error)
        parameters["error"] = _OWN_ERROR if delta is None else {"huber": delta}
    if isinstance(regressor.random_state, np.random.RandomState):
        parameters["random_state"] = None  # training has moved it on, so it repeats nothing
    if regressor.monotone_constraints is not None:  # as pairs, since JSON makes text of keys
        parameters["monotone_constraints"] = list(regressor.monotone_constraints.items())
    return parameters


def _revived(stored: dict[str, Any]) -> dict[str, Any]:
    parameters = {name: _hashable(value) for name, value in stored.items()}
    if isinstance(stored.get("error"), dict):
        parameters["error"] = huber(stored["error"]["huber"])
    if (pairs := stored.get("monotone_constraints")) is not None:
        parameters["monotone_constraints"] = {_hashable(name): sign for name, sign in pairs}
    return parameters


def _described(settings: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept the settings only as the regressor's repr, which need not be valid Python."""
    text = re.sub(r"np\.\w+\((.*?)\)", r"\1", settings.get("learner", ""))
    parameters: dict[str, Any] = {}
    for name in PossibilisticRegressor().get_params():
        if found := re.search(rf"\b{name}=(\(.*?\)|\[.*?\]|[^,)]*)", text):
            with suppress(ValueError, SyntaxError):
                parameters[name] = ast.literal_eval(found[1])
    if "error=ErrorFunction" in text:
        delta = re.search(r"<function _huber .*?delta=([\d.e+-]+)", text)
        parameters["error"] = {"huber": float(delta[1])} if delta else _OWN_ERROR
    return parameters


def _hashable(value: Any) -> Any:
    """JSON makes a list of a tuple."""
    return tuple(value) if isinstance(value, list) else value
