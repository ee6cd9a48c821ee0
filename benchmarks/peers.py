"""Comparables, XGBoost and GPBoost as a careful analyst would use them. Each returns log prices.

Each is tuned on the latest sixth of its training sales, and then trained on all of them.
"""

from itertools import product

import geopandas as gpd
import numpy as np
import pandas as pd
import xgboost as xgb

from geoposs.market.comparables import plain_comparables

TREES = [
    {"max_depth": depth, "min_child_weight": weight, **loss}
    for depth, weight, loss in product(
        (3, 5, 8), (3, 30), ({}, {"objective": "reg:pseudohubererror", "huber_slope": 0.1})
    )
]
SHARED = {"eta": 0.05, "subsample": 0.8, "colsample_bytree": 0.8}
MOST_ROUNDS = 2500


def error(log_price: np.ndarray, predicted: np.ndarray) -> float:
    """The contest's score: the RMSE, once every method is given the market's level."""
    residual = np.asarray(log_price - predicted)
    return float(np.sqrt(np.mean((residual - np.median(residual)) ** 2)))


class Problem:
    """Features of the training sales, and of the test sales dated at the end of training."""

    def __init__(self, train: gpd.GeoDataFrame, test: gpd.GeoDataFrame, traits: list[str]) -> None:
        both = pd.concat([train, test.assign(date=train["date"].max())], ignore_index=True)
        x, y = both.geometry.x - both.geometry.x.mean(), both.geometry.y - both.geometry.y.mean()
        table = pd.DataFrame(both[["area", "dwelling_type", *traits]]).assign(
            day=(both["date"] - both["date"].min()).dt.days, x=x, y=y, rising=x + y, falling=x - y
        )
        self.sales, self.traits = both, ["area", "dwelling_type", *traits]
        self.table = pd.get_dummies(table).astype(float)
        # Trees learn the price of a square metre far more easily than that of a home.
        self.offset = np.log(both["area"].to_numpy(float))
        self.target = np.log(both["price"].to_numpy(float)) - self.offset
        self.train = np.arange(len(both)) < len(train)
        self.latest = (
            self.train & (table["day"] > table["day"][self.train].quantile(5 / 6)).to_numpy()
        )
        self.earlier = self.train & ~self.latest

    def data(self, rows: np.ndarray) -> xgb.DMatrix:
        return xgb.DMatrix(self.table[rows], self.target[rows])


def comparables(problem: Problem) -> np.ndarray:
    def valued(rows: np.ndarray, asked: np.ndarray, neighbours: int) -> np.ndarray:
        xy, days = (problem.table[rows][names].to_numpy() for names in (["x", "y"], "day"))
        sales = problem.sales[rows]
        return np.log(plain_comparables(sales, problem.traits, xy, days, asked[rows], neighbours))

    actual = (problem.target + problem.offset)[problem.latest]
    errors = {
        count: error(actual, valued(problem.train, problem.latest, count))
        for count in (5, 10, 20, 40, 80, 160)
    }
    return valued(np.ones_like(problem.train), ~problem.train, min(errors, key=errors.get))


def tuned(earlier: xgb.DMatrix, latest: xgb.DMatrix, grid: list[dict]) -> dict:
    """The settings, with their number of rounds, that foresee the latest sales best."""
    trials = []
    for settings in grid:
        settings = SHARED | settings | {"base_score": np.median(earlier.get_label())}
        booster = xgb.train(
            settings | {"disable_default_eval_metric": True},
            earlier,
            MOST_ROUNDS,
            evals=[(latest, "latest")],
            custom_metric=lambda found, data: ("error", error(data.get_label(), found)),
            early_stopping_rounds=60,
            verbose_eval=False,
        )
        trials.append((booster.best_score, settings, booster.best_iteration + 1))
    _, settings, rounds = min(trials, key=lambda trial: trial[0])
    return {"params": settings, "num_boost_round": rounds}


def xgboost(problem: Problem) -> np.ndarray:
    best = tuned(problem.data(problem.earlier), problem.data(problem.latest), TREES)
    booster = xgb.train(dtrain=problem.data(problem.train), **best)
    return booster.predict(problem.data(~problem.train)) + problem.offset[~problem.train]


def conformal_xgboost(problem: Problem, level: float = 0.9) -> np.ndarray:
    """Bounds by conformalised quantile regression (Romano et al., 2019), on the latest sales.

    The market's level is taken out of the calibration, as it is out of the test.
    """
    tail = (1 - level) / 2
    settings = SHARED | {
        "objective": "reg:quantileerror",
        "quantile_alpha": [tail, 0.5, 1 - tail],
        "max_depth": 6,
        "min_child_weight": 20,
        "eta": 0.1,
    }
    watched = problem.earlier & (np.random.default_rng(0).random(len(problem.train)) < 0.15)
    first = xgb.train(
        settings,
        problem.data(problem.earlier & ~watched),
        MOST_ROUNDS // 3,
        evals=[(problem.data(watched), "watched")],
        early_stopping_rounds=30,
        verbose_eval=False,
    )
    rounds = first.best_iteration + 1
    low, middle, high = first[:rounds].predict(problem.data(problem.latest)).T
    actual = problem.target[problem.latest]
    actual = actual - np.median(actual - middle)
    margin = np.quantile(np.maximum(low - actual, actual - high), level)
    final = xgb.train(settings, problem.data(problem.train), rounds)
    bounds = final.predict(problem.data(~problem.train)) + margin * np.array([-1, 0, 1])
    return bounds.T + problem.offset[~problem.train]


def gpboost(problem: Problem, depth: int, rounds: int) -> np.ndarray:
    return _gpboost(problem, problem.train, ~problem.train, depth, [rounds])[0]


def tuned_gpboost(problem: Problem) -> dict[str, int]:
    """The depth and the number of trees that foresee the latest sales best."""
    stops, actual = [25, 50, 100, 200], (problem.target + problem.offset)[problem.latest]
    errors = {
        (depth, rounds): error(actual, found)
        for depth in (2, 5)
        for rounds, found in zip(
            stops, _gpboost(problem, problem.earlier, problem.latest, depth, stops), strict=True
        )
    }
    return dict(zip(("depth", "rounds"), min(errors, key=errors.get), strict=True))


def _gpboost(
    problem: Problem, train: np.ndarray, test: np.ndarray, depth: int, stops: list[int]
) -> list[np.ndarray]:
    """Trees, and an exponential Gaussian process by Vecchia's approximation.

    The covariance is estimated twice, not after every tree, which is several times quicker.
    """
    import gpboost as gpb

    xy = problem.table[["x", "y"]].to_numpy() / 1000
    features = problem.table.drop(columns=["x", "y", "rising", "falling"]).to_numpy()
    settings = {"learning_rate": 0.1, "max_depth": depth, "min_data_in_leaf": 10, "verbose": -1}

    def boosted(rounds: int, earlier: gpb.Booster | None) -> gpb.Booster:
        data = gpb.Dataset(features[train], problem.target[train])
        if earlier is None:
            return gpb.train(settings, data, num_boost_round=rounds)
        left = problem.target[train] - earlier.predict(features[train], ignore_gp_model=True)
        shape = {"cov_function": "exponential", "gp_approx": "vecchia", "num_neighbors": 20}
        estimated, process = (gpb.GPModel(gp_coords=xy[train], **shape) for _ in range(2))
        estimated.fit(left - left.mean(), params={"delta_rel_conv": 1e-5})
        process.set_optim_params({"init_cov_pars": estimated.get_cov_pars().to_numpy()[0]})
        searching = settings | {"line_search_step_length": True}
        return gpb.train(searching, data, rounds, process, train_gp_model_cov_pars=False)

    booster = boosted(max(stops), boosted(max(stops) // 4, boosted(50, None)))
    return [
        booster.predict(features[test], gp_coords_pred=xy[test], num_iteration=rounds)[
            "response_mean"
        ]
        + problem.offset[test]
        for rounds in stops
    ]
