"""Checks of a regressor's settings, so that none is invalid or silently ignored."""

from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, is_classifier

from geoposs.errors import InputError, warn
from geoposs.learning.encoding import Encoding
from geoposs.possibility.error_functions import as_error_function

Rule = tuple[str, Callable[[Any], Any]]


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and bool(np.isfinite(float(value)))


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and int(value) >= 0


def _are_depths(value: Any) -> bool:
    depths = np.atleast_1d(np.asarray(value, object))
    return len(depths) > 0 and all(map(_is_count, depths))


def _are_signs(value: Any) -> bool:
    return isinstance(value, Mapping) and all(sign in (1, 0, -1) for sign in value.values())


def _is_regressor(value: Any) -> bool:
    has_methods = all(hasattr(value, name) for name in ("fit", "predict", "get_params"))
    if not has_methods or isinstance(value, type):
        return False
    return not (isinstance(value, BaseEstimator) and is_classifier(value))


_POSITIVE: Rule = "a number above 0", lambda value: _is_number(value) and value > 0
_FROM_ZERO: Rule = "a number from 0 up", lambda value: _is_number(value) and value >= 0
_SHARE: Rule = "above 0 and at most 1", lambda value: _is_number(value) and 0 < value <= 1
_ROUNDS: Rule = "a whole number from 1 up", lambda value: _is_count(value) and value > 0
_FLAG: Rule = "True or False", lambda value: value in (True, False)

_SHARED: dict[str, Rule] = {
    "estimator": (
        "None or a scikit-learn regressor, such as Ridge()",
        lambda value: value is None or _is_regressor(value),
    ),
    "temper": _POSITIVE,
    "smooth": _FLAG,
    "random_state": (
        "None, a whole number from 0 up or a numpy RandomState",
        lambda value: value is None or _is_count(value) or isinstance(value, np.random.RandomState),
    ),
}
_OF_OTHER_LEARNERS = {"max_iter": _ROUNDS}
_OF_XGBOOST: dict[str, Rule] = {
    "n_estimators": _ROUNDS,
    "learning_rate": _POSITIVE,
    "max_depth": ("a whole number from 0 (no limit) up, or several", _are_depths),
    "min_child_weight": _FROM_ZERO,
    "subsample": _SHARE,
    "colsample_bytree": _SHARE,
    "reg_lambda": _FROM_ZERO,
    "monotone_constraints": (
        "None or a dict that gives features 1 or -1",
        lambda value: value is None or _are_signs(value),
    ),
    "validation_fraction": (
        "at least 0 and below 1",
        lambda value: _is_number(value) and 0 <= value < 1,
    ),
    "early_stopping_rounds": (
        "None or a whole number from 0 up",
        lambda value: value is None or _is_count(value),
    ),
    "refit": _FLAG,
    "n_jobs": ("None or a whole number", lambda value: isinstance(value, Integral | None)),
}


def check_settings(regressor: BaseEstimator, client: Any) -> None:
    """Refuse settings that are invalid, and warn of those that the chosen learner cannot use."""
    settings, defaults = regressor.get_params(deep=False), type(regressor)().get_params()
    is_xgboost = settings["estimator"] is None
    used, unused = _OF_XGBOOST, _OF_OTHER_LEARNERS
    if not is_xgboost:
        used, unused = unused, used
    for name, (expected, holds) in (_SHARED | used).items():
        if not holds(settings[name]):
            raise InputError(f"{name} must be {expected}, got {settings[name]!r}.")
    as_error_function(settings["error"])
    if settings["monotone_constraints"] and not is_xgboost:
        raise InputError(
            "monotone_constraints works with XGBoost alone. Leave `estimator` out, or set the "
            "constraints on the estimator itself."
        )
    ignored = [name for name in unused if not np.array_equal(settings[name], defaults[name])]
    if client is not None and not is_xgboost:
        ignored.append("client")
    if ignored:
        learner = "XGBoost" if is_xgboost else type(settings["estimator"]).__name__
        remedy = "Use n_estimators." if is_xgboost else "Give settings to the estimator itself."
        warn(f"With {learner} as the learner, these are ignored: {', '.join(ignored)}. {remedy}")


def monotone_signs(constraints: Mapping[Any, int] | None, encoding: Encoding) -> tuple[int, ...]:
    """One sign per feature, in their order; empty without constraints."""
    if not constraints:
        return ()
    numeric = set(encoding.names) - set(encoding.categories)
    if wrong := [name for name in constraints if name not in numeric]:
        raise InputError(
            f"monotone_constraints names {wrong}, but only the numeric features can have one. "
            "Give column names, or positions from 0 if X is an array."
        )
    return tuple(int(constraints.get(name, 0)) for name in encoding.names)
